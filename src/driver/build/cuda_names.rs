//! Keeps plain C++ meaning what it meant once it is compiled as CUDA, which has macros and global names of its own.

use std::collections::BTreeSet;

use askama::Template;
use bstr::ByteSlice;
use itertools::Itertools;

use super::Translated;
use super::lexical::{names, without_comments_and_literals};

use crate::source::{Edit, Span};
use crate::spelling::listed;

/// These would lead nvcc down other `#if` branches than the analysis took.
const COMPILER_MACROS: [&str; 3] = ["__CUDACC__", "__NVCC__", "__CUDA_ARCH__"];
/// Portable code defines these away, and the generated code needs them.
const KEYWORDS: [&str; 6] = ["__host__", "__device__", "__global__", "__shared__", "__constant__", "__forceinline__"];
const VECTOR_ELEMENTS: &str = "char uchar short ushort int uint long ulong longlong ulonglong float double";
const FUNCTIONS: &str = "max min umax umin llmax llmin norm rnorm norm3d rsqrt rcbrt rhypot sinpi cospi erfinv erfcinv erfcx \
    normcdf normcdfinv saturate";

/// The names that both CUDA and the program use. CUDA's are changed, since changing the program's would break its links
/// with other files.
#[derive(Debug, Default)]
pub struct ClashingNames(BTreeSet<String>);

#[derive(Template)]
#[template(path = "cuda_names.h", escape = "none")]
struct Wrapper<'a> {
    header: &'a str,
    first_pass: bool,
    names: &'a BTreeSet<String>,
}

impl ClashingNames {
    /// Headers, by name, to stand before CUDA's own. nvcc makes two passes, each through a header of its own.
    pub fn headers(&self) -> Vec<(&'static str, String)> {
        let wrap = |(header, first_pass)| (header, Wrapper { header, first_pass, names: &self.0 }.to_string());
        [("cuda_runtime.h", true), ("crt/host_runtime.h", false)]
            .into_iter()
            .filter(|_| !self.is_empty())
            .map(wrap)
            .collect()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// Renames CUDA's macros in the user's text, and notes the global names that it needs for itself.
pub fn separate(translated: &mut Translated, includes_cuda: bool) {
    let Translated { translation, files, clashing, .. } = translated;
    for file in files.iter().map(|(_, id)| *id).unique() {
        let code = without_comments_and_literals(&translation.sources[file].bytes);
        for range in names(&code) {
            let name = code[range.clone()].to_str_lossy();
            let is_qualified =
                || ["::", ".", "->"].iter().any(|joint| code[..range.start].trim_ascii_end().ends_with_str(joint));
            if COMPILER_MACROS.contains(&&*name) || (!includes_cuda && KEYWORDS.contains(&&*name)) {
                translation.edits.push(Edit::new(Span::new(file, range), format!("PL_HOST_BUILD{name}")));
            } else if is_taken(&name, includes_cuda) && !is_qualified() {
                clashing.0.insert(name.into_owned());
            }
        }
    }
}

/// Code that includes CUDA's headers means CUDA's vector types.
fn is_taken(name: &str, includes_cuda: bool) -> bool {
    let is_function = [Some(name), name.strip_suffix('f')].into_iter().flatten().any(|name| listed(FUNCTIONS, name));
    is_function || (is_vector(name) && !includes_cuda)
}

/// `uint3` has to stay, since nvcc's own code gives it as the type of `threadIdx`.
fn is_vector(name: &str) -> bool {
    let element = name.trim_start_matches("make_").strip_suffix(['1', '2', '3', '4']);
    name != "uint3" && element.is_some_and(|element| listed(VECTOR_ELEMENTS, element))
}
