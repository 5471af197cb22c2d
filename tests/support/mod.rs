//! Helpers shared by the test suite, the conformance suite and the benchmark.
#![allow(dead_code, reason = "each test target uses a subset")]

pub mod driver;
pub mod examples;
pub mod journeys;
pub mod lab;
mod output;
#[cfg(unix)]
pub mod pty;
pub mod random;

use std::{
    collections::BTreeMap,
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

pub use output::CommandOutput;
use serde_json::Value;
use skilltailor::{
    fs::{Environment, canonicalize, compute_sha256_hex, display_path, unpack_demo},
    project::{Project, ProjectOptions},
};

/// The binary under test. `SKILLTAILOR_BINARY` lets the benchmark use the packaged one.
pub const BINARY: &str = match option_env!("SKILLTAILOR_BINARY") {
    Some(shipped) => shipped,
    None => env!("CARGO_BIN_EXE_skilltailor"),
};

/// A temporary project, with an empty home directory next to it.
pub struct Sandbox {
    _temp_directory: tempfile::TempDir,
    pub root: PathBuf,
    pub home: PathBuf,
    /// Whether child processes get the real `PATH`, and so can run git and Python.
    pub has_system_path: bool,
}

pub fn write_file(path: &Path, bytes: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, bytes).unwrap();
}

pub fn create_symlink(target: impl AsRef<Path>, link_path: &Path) {
    fs::create_dir_all(link_path.parent().unwrap()).unwrap();
    #[cfg(unix)]
    std::os::unix::fs::symlink(target, link_path).unwrap();
    #[cfg(windows)]
    std::os::windows::fs::symlink_file(target, link_path).unwrap();
}

pub fn read_directory_files(directory: &Path) -> BTreeMap<String, Vec<u8>> {
    let files = walkdir::WalkDir::new(directory)
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file());
    files
        .map(|file| (display_path(directory, file.path()), fs::read(file.path()).unwrap()))
        .collect()
}

pub fn copy_tree(from: &Path, to: &Path) {
    read_directory_files(from)
        .into_iter()
        .for_each(|(name, bytes)| write_file(&to.join(name), bytes));
}

impl Sandbox {
    pub fn empty(name: &str) -> Self {
        let directory = tempfile::tempdir().unwrap();
        let base = canonicalize(directory.path());
        let (root, home) = (base.join(name), base.join("home"));
        [&root, &home].iter().for_each(|directory| fs::create_dir_all(directory).unwrap());
        Self { _temp_directory: directory, root, home, has_system_path: false }
    }

    /// The sample project, with its overrides.
    pub fn demo() -> Self {
        let sandbox = Self::empty("harbor");
        unpack_demo(Some(sandbox.root.clone())).unwrap();
        sandbox
    }

    /// The sample project with these overrides, and no others.
    pub fn with_overrides(files: &[(&str, &str)]) -> Self {
        let sandbox = Self::demo();
        sandbox.clear_overrides();
        files.iter().for_each(|(name, text)| sandbox.write_override(name, text));
        sandbox
    }

    /// The sample project with `overrides`, both CSV manifests, and a copy of its skills in `.cline`.
    pub fn with_manifests(overrides: &[(&str, &str)]) -> Self {
        let sandbox = Self::with_overrides(overrides);
        sandbox.write_manifests();
        copy_tree(&sandbox.skill_directory(""), &sandbox.root.join(".cline/skills"));
        sandbox
    }

    /// Records the current skills and scripts as the shipped ones.
    fn write_manifests(&self) {
        let mut skills = "id,name,text,module,path\n".to_owned();
        let mut files = "a,b,c,d,e\n".to_owned();
        for (path, bytes) in read_directory_files(&self.skill_directory("")) {
            files += &format!(",,,bmm/{path},{}\n", compute_sha256_hex(&bytes));
            if let Some(name) = path.strip_suffix("/SKILL.md") {
                skills += &format!("{name},{name},,bmm,_bmad/bmm/{path}\n");
            }
        }
        for (name, bytes) in read_directory_files(&self.root.join("_bmad/scripts")) {
            files += &format!(",,,scripts/{name},{}\n", compute_sha256_hex(&bytes));
        }
        self.write_override("../_config/skill-manifest.csv", skills);
        self.write_override("../_config/files-manifest.csv", files);
    }

    /// Simulates BMad's installer, with a release that is the sample project after `edit_release`.
    /// Replaces the manifests, the scripts, and each coding tool's copy of the shipped skills.
    pub fn install_release(&self, edit_release: impl FnOnce(&Self)) {
        let release = Self::with_overrides(&[]);
        edit_release(&release);
        release.write_manifests();
        for directory in ["_bmad/_config", "_bmad/scripts"] {
            copy_tree(&release.root.join(directory), &self.root.join(directory));
        }
        let tool_directories = [".claude/skills", ".cline/skills"].map(|path| self.root.join(path));
        for directory in tool_directories.iter().filter(|directory| directory.exists()) {
            for skill in fs::read_dir(release.skill_directory("")).unwrap().flatten() {
                let copy = directory.join(skill.file_name());
                if copy.exists() {
                    fs::remove_dir_all(&copy).unwrap();
                }
                copy_tree(&skill.path(), &copy);
            }
        }
    }

    /// Reads the file at `path`, which is relative to the project root.
    #[track_caller]
    pub fn read_file(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    #[track_caller]
    pub fn append_to_file(&self, path: &str, text: &str) {
        write_file(&self.root.join(path), self.read_file(path) + text);
    }

    /// Replaces the first occurrence of `old` in the file at `path`. Panics if there is none.
    #[track_caller]
    pub fn replace_in_file(&self, path: &str, old: &str, new: &str) {
        let text = self.read_file(path);
        assert!(text.contains(old), "{path} lacks {old:?}:\n{text}");
        write_file(&self.root.join(path), text.replacen(old, new, 1));
    }

    /// Returns the status of each patch and then of each fork, from `patch list`.
    #[track_caller]
    pub fn list_patch_statuses(&self) -> Vec<String> {
        let listing = self.run_ok("patch list --json").parse_json();
        let entries = ["patches", "forks"].into_iter().filter_map(|key| listing[key].as_array());
        entries.flatten().map(|entry| entry["status"].as_str().unwrap().to_owned()).collect()
    }

    /// A project in the layout of BMad 7, with these overrides.
    pub fn v7_with_overrides(files: &[(&str, &str)]) -> Self {
        let sandbox = Self::empty("ferry");
        copy_tree(
            &Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/suite/fixtures/bmad-7"),
            &sandbox.root,
        );
        files.iter().for_each(|(name, text)| sandbox.write_override(name, text));
        sandbox
    }

    pub fn clear_overrides(&self) {
        fs::remove_dir_all(self.override_path("")).unwrap();
        self.write_override(".gitignore", "*.user.toml\n");
    }

    pub fn override_path(&self, name: &str) -> PathBuf {
        self.root.join("_bmad").join("custom").join(name)
    }

    pub fn skill_directory(&self, name: &str) -> PathBuf {
        let tool = if self.root.join(".agents/skills/bmod-method").exists() {
            ".agents"
        } else {
            ".claude"
        };
        self.root.join(tool).join("skills").join(name)
    }

    pub fn write_override(&self, name: &str, bytes: impl AsRef<[u8]>) {
        write_file(&self.override_path(name), bytes);
    }

    #[track_caller]
    pub fn read_override(&self, name: &str) -> String {
        fs::read_to_string(self.override_path(name))
            .unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn read_override_files(&self) -> BTreeMap<String, Vec<u8>> {
        read_directory_files(&self.override_path(""))
    }

    /// Returns the complete environment of a child process.
    pub fn build_environment(&self) -> Vec<(&'static str, OsString)> {
        let path =
            if self.has_system_path { std::env::var_os("PATH").unwrap() } else { OsString::new() };
        let state = self.home.join(".local").join("state");
        let home = [("HOME", &self.home), ("USERPROFILE", &self.home), ("APPDATA", &state)]
            .map(|(name, directory)| (name, directory.into()));
        let system = ["SystemRoot", "TEMP"]
            .into_iter()
            .filter_map(|name| Some((name, std::env::var_os(name)?)));
        [("PATH", path), ("LANG", "C.UTF-8".into())].into_iter().chain(home).chain(system).collect()
    }

    pub fn create_command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command
            .env_clear()
            .envs(self.build_environment())
            .current_dir(&self.root)
            .stdin(Stdio::null());
        command
    }

    pub fn run_with_args(&self, args: &[&str]) -> CommandOutput {
        CommandOutput::capture(self.create_command(BINARY).args(args))
    }

    /// Runs skilltailor with arguments that are quoted as in a shell.
    pub fn run(&self, line: &str) -> CommandOutput {
        CommandOutput::capture(self.create_command(BINARY).args(shlex::split(line).unwrap()))
    }

    #[track_caller]
    pub fn run_ok(&self, line: &str) -> CommandOutput {
        self.run(line).assert_exit_code(0)
    }

    /// Runs `line`, and asserts that it exits 1 and changes no file in `_bmad/custom/`.
    #[track_caller]
    pub fn run_rejected(&self, line: &str) -> CommandOutput {
        let before = self.read_override_files();
        let output = self.run(line).assert_exit_code(1);
        assert_eq!(self.read_override_files(), before, "`{line}` changed a file");
        output
    }

    pub fn build_project_options(&self) -> ProjectOptions {
        let state = Some(self.home.join(".local/state"));
        ProjectOptions::new(Environment {
            working_directory: self.root.clone(),
            home_directory: None,
            state_directory: state,
            ..Environment::default()
        })
    }

    pub fn open_project(&self) -> Project {
        Project::open(&self.build_project_options()).unwrap()
    }

    /// Runs BMad's resolver on a real install, or skilltailor's replacement on a sample project.
    pub fn run_resolver(&self, target: &str) -> CommandOutput {
        let (script, command, args) = match target {
            "config" => (
                "resolve_config.py",
                "resolve-config",
                [OsString::from("--project-root"), self.root.clone().into()],
            ),
            _ => (
                "resolve_customization.py",
                "resolve",
                [OsString::from("--skill"), self.skill_directory(target).into()],
            ),
        };
        if self.skill_directory("bmad-customize").exists() {
            CommandOutput::capture(self.build_script_command(script).args(args))
        } else {
            CommandOutput::capture(self.create_command(BINARY).arg(command).args(args))
        }
    }

    /// Returns the value at the JSON `pointer` in the resolver's output, or null.
    #[track_caller]
    pub fn resolve_value(&self, target: &str, pointer: &str) -> Value {
        self.run_resolver(target)
            .assert_exit_code(0)
            .parse_json()
            .pointer(pointer)
            .cloned()
            .unwrap_or_default()
    }

    /// Returns the errors and warnings that `check` reports.
    pub fn list_problems(&self) -> Vec<Value> {
        let findings =
            self.run("check --format json").parse_json()["findings"].as_array().unwrap().clone();
        findings.into_iter().filter(|finding| finding["severity"] != "note").collect()
    }

    pub fn list_problem_rules(&self) -> Vec<String> {
        self.list_problems()
            .iter()
            .map(|finding| finding["rule"].as_str().unwrap().to_owned())
            .collect()
    }
}
