//! A user's folder, and commands run in it.

use std::ffi::OsStr;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use tempfile::TempDir;
use walkdir::WalkDir;

/// Sums 0 to 999 on the device and prints `499500`.
pub const SUM_C: &str = r#"#include <stdio.h>
int main(void) {
  long sum = 0;
#pragma acc parallel loop reduction(+:sum)
  for (int i = 0; i < 1000; i++) sum += i;
  printf("%ld\n", sum);
}
"#;

pub struct Project {
    folder: TempDir,
    variables: Vec<(String, PathBuf)>,
}

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    pub fn new(files: &[(&str, &str)]) -> Self {
        // The name checks that no path is split, or read by a shell, on its way to a compiler.
        Self { folder: TempDir::with_prefix("my $project's, ").unwrap(), variables: Vec::new() }.holding(files)
    }

    /// For build tools, which cannot work under the usual name.
    pub fn plainly_named(files: &[(&str, &str)]) -> Self {
        Self { folder: TempDir::new().unwrap(), variables: Vec::new() }.holding(files)
    }

    pub fn holding(self, files: &[(&str, &str)]) -> Self {
        files.iter().for_each(|(name, text)| self.write(name, text));
        self
    }

    pub fn with(mut self, variable: &str, value: impl Into<PathBuf>) -> Self {
        self.variables.push((variable.to_owned(), value.into()));
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    /// Puts a shell script on the `PATH` of later commands.
    pub fn install(&self, name: &str, script: &str) {
        let name = format!("bin/{name}");
        self.write(&name, format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(self.path(&name), fs::Permissions::from_mode(0o755)).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(name)).unwrap()).into_owned()
    }

    pub fn files(&self) -> Vec<String> {
        let entries = WalkDir::new(self.path("")).sort_by_file_name().into_iter().map(Result::unwrap);
        let files = entries.filter(|entry| entry.file_type().is_file());
        files.map(|entry| entry.path().strip_prefix(self.path("")).unwrap().display().to_string()).collect()
    }

    /// Runs a command line, split as a shell would split it, with the binaries under test on the `PATH`.
    pub fn run(&self, line: &str) -> Ran {
        self.run_words(&shlex::split(line).unwrap())
    }

    pub fn run_words(&self, words: &[impl AsRef<OsStr>]) -> Ran {
        let binaries = Path::new(env!("CARGO_BIN_EXE_pragmalift")).parent().unwrap();
        let inherited = env::var_os("PATH").unwrap_or_default();
        let folders = [self.path("bin"), binaries.to_owned()].into_iter().chain(env::split_paths(&inherited));
        let program = [binaries.join(words[0].as_ref()), self.folder.path().join(words[0].as_ref())]
            .into_iter()
            .find(|path| path.is_file());
        let output = Command::new(program.as_deref().map_or(words[0].as_ref(), Path::as_os_str))
            .args(&words[1..])
            .current_dir(self.path(""))
            .env("PATH", env::join_paths(folders).unwrap())
            .env("PRAGMALIFT_CACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"))
            .envs(self.variables.iter().cloned())
            .output()
            .unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Ran { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

impl Ran {
    /// Gives what it printed.
    #[track_caller]
    pub fn succeeds(self) -> String {
        assert_eq!(self.code, Some(0), "\n{}{}", self.stdout, self.stderr);
        self.stdout
    }

    #[track_caller]
    pub fn fails_with(&self, parts: &[&str]) {
        assert_eq!(self.code, Some(1), "\n{}{}", self.stdout, self.stderr);
        assert!(!self.stderr.contains("panicked"), "{}", self.stderr);
        for part in parts {
            assert!(self.stderr.contains(part), "`{part}` is not in:\n{}", self.stderr);
        }
    }
}

pub fn in_repository(name: &str) -> String {
    format!("{}/{name}", env!("CARGO_MANIFEST_DIR"))
}
