//! Flags that choose how device code is compiled.

use super::{Flags, Words, refused};
use crate::driver::failure::Result;
use crate::spelling::listed;

/// `-gpu=` options that tune NVHPC's own code generation, or ask for what is done anyway. Each may have a value after a
/// colon, and a form that starts with `no`.
const TUNING: &str = "autocollapse beta ccnative charstring fermi gvmode interceptdeallocations keep keepbin keepgpu \
    keepptx kepler llvm loadcache lto madconst maxwell native nvvm O0 O1 O2 O3 pascal pin pinned rdc required safecache \
    stacklimit time tripcount unroll volta wait";
/// The options that are off unless they are named, so that their `no` forms have nothing to do.
const OFF: &str = "autocompare debug deepcopy fastmath implicitsections lineinfo ptxinfo redundant zeroinit";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct GpuFlags {
    /// Compute capabilities, as in `80`. Empty for the default.
    pub architectures: Vec<u32>,
    pub no_fma: bool,
    /// Denormal numbers of single precision count as zero.
    pub flushes: bool,
    /// Whether the emulator checks each access of a kernel, or none. On a GPU that is compute-sanitizer's job.
    pub checks_memory: Option<bool>,
    /// Each region is compared with its own statements on the host.
    pub verifies: bool,
    pub warnings_are_errors: bool,
    /// NVIDIA's, as in `cublas`.
    pub libraries: Vec<String>,
    /// For nvcc as they stand.
    pub others: Vec<String>,
}

impl GpuFlags {
    /// nvcc's flags for how numbers are rounded.
    pub fn arithmetic(&self) -> impl Iterator<Item = String> {
        [self.no_fma.then_some("-fmad=false"), self.flushes.then_some("-ftz=true")]
            .into_iter()
            .flatten()
            .map(str::to_owned)
    }

    fn read_option(&mut self, option: &str) -> Result {
        let registers = option.strip_prefix("maxregcount:").and_then(|digits| digits.parse::<u32>().ok());
        if let Some(architecture) = architecture(option) {
            self.architectures.push(architecture);
        } else if let Some(registers) = registers {
            self.others.push(format!("-maxrregcount={registers}"));
        } else {
            match option {
                "fma" | "nofma" => self.no_fma = option == "nofma",
                "flushz" | "noflushz" => self.flushes = option == "flushz",
                "autocompare" => self.verifies = true,
                "memcheck" | "nomemcheck" => self.checks_memory = Some(option == "memcheck"),
                "fastmath" => self.others.push("-use_fast_math".to_owned()),
                "lineinfo" => self.others.push("-lineinfo".to_owned()),
                "debug" => self.others.push("-G".to_owned()),
                "ptxinfo" => self.others.push("-Xptxas=-v".to_owned()),
                "ccall" | "ccall-major" => self.architectures.extend([75, 80, 86, 89, 90]),
                _ if is_tuning(option) => {}
                _ => return Err(refused(&format!("-gpu={option}"), way_forward(option))),
            }
        }
        Ok(())
    }
}

/// Letters after the number name a variant, or with one digit a whole generation.
fn architecture(option: &str) -> Option<u32> {
    let name = ["cc", "sm_", "compute_"].iter().find_map(|prefix| option.strip_prefix(prefix))?;
    let number = name.trim_end_matches(['a', 'f', 'x', '+']).parse().ok()?;
    Some(if number < 10 { number * 10 } else { number })
}

fn is_tuning(option: &str) -> bool {
    let name = option.split(':').next().unwrap_or(option);
    let is_toolkit = name.trim_start_matches("cuda").chars().all(|character| matches!(character, '0'..='9' | '.'));
    let is_negated = name.strip_prefix("no").is_some_and(|name| listed(TUNING, name) || listed(OFF, name));
    listed(TUNING, name) || is_toolkit || is_negated
}

fn way_forward(option: &str) -> &'static str {
    match option {
        "deepcopy" => "name the components in data clauses, or use -gpu=managed",
        "implicitsections" => "write the sections out: `a(:n)` for `a(n)`",
        "zeroinit" => "give the `create` and `copyout` clauses the modifier `zero:`",
        "redundant" => "use --verify, which runs each region on the host too",
        _ if option.starts_with("gfx") => "name an NVIDIA generation, such as sm_80",
        _ => "leave it out",
    }
}

impl Flags {
    /// A list with commas.
    pub(super) fn read_gpu_options(&mut self, options: &str) -> Result {
        let mut others = options.split(',').map(str::trim).filter(|option| !self.startup.read_memory(option));
        others.try_for_each(|option| self.gpu.read_option(option))
    }

    pub(super) fn read_gpu(&mut self, word: &str, words: &mut Words) -> Result<bool> {
        let (name, joined) = word.split_once('=').unwrap_or((word, ""));
        let mut value = || if word == name { words.operand_of(name) } else { Ok(joined.to_owned()) };
        match (name, joined) {
            ("-gpu", options) => self.read_gpu_options(options)?,
            ("-arch" | "--offload-arch" | "--cuda-gpu-arch", _) => self.read_gpu_options(&value()?)?,
            ("-gencode" | "--generate-code", _) => {
                self.gpu.architectures.extend(value()?.split([',', '=']).find_map(architecture));
            }
            ("-Xopenmp-target", _) => {
                let flag = words.operand_of(word)?;
                self.gpu.architectures.extend(flag.split_once('=').and_then(|(_, name)| architecture(name)));
            }
            ("--verify", "") => self.gpu.verifies = true,
            ("-Werror", "all-warnings") => self.gpu.warnings_are_errors = true,
            _ => return Ok(false),
        }
        Ok(true)
    }
}
