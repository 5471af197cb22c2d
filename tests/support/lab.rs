//! Installs BMad releases from npm, by running each release's installer offline.

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::{LazyLock, Mutex},
};

use super::{BINARY, CommandOutput, Sandbox, copy_tree};

pub const LATEST: &str = "6.12.0";
pub const RELEASES: [&str; 5] = ["6.5.0", "6.8.0", "6.10.0", "6.11.0", LATEST];

/// The path of the Python executable. A version manager's shim would dominate the scripts' run
/// time.
static PYTHON: LazyLock<PathBuf> = LazyLock::new(|| {
    CommandOutput::capture(
        Command::new("python3").args(["-c", "import sys, tomllib; print(sys.executable)"]),
    )
    .assert_exit_code(0)
    .stdout
    .trim()
    .into()
});

/// Returns the cache directory `name` under `target/`, calling `populate` if the directory is
/// missing or incomplete.
fn get_or_create_cache(name: &str, populate: impl FnOnce(&Path)) -> PathBuf {
    static CACHE_LOCK: Mutex<()> = Mutex::new(());
    let _guard = CACHE_LOCK.lock();
    let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join("bmad").join(name);
    if !directory.join("done").exists() {
        fs::remove_dir_all(&directory).ok();
        fs::create_dir_all(&directory).unwrap();
        populate(&directory);
        fs::write(directory.join("done"), "").unwrap();
    }
    directory
}

/// Installs the npm `package` in the cache directory `name` if necessary, and returns the directory.
fn install_npm_package(name: &str, package: &str) -> PathBuf {
    get_or_create_cache(name, |prefix| {
        let flags = ["--ignore-scripts", "--no-audit", "--no-fund", package];
        CommandOutput::capture(
            Command::new("npm").args(["install", "--prefix"]).arg(prefix).args(flags),
        )
        .assert_exit_code(0);
    })
}

/// Returns the directory of the npm package `bmad-method@version`, downloading it if necessary.
pub fn get_package_directory(version: &str) -> PathBuf {
    install_npm_package(&format!("package-{version}"), &format!("bmad-method@{version}"))
        .join("node_modules/bmad-method")
}

/// Returns the path of patch-package's entry script, downloading the package if necessary.
pub fn get_patch_package_script() -> PathBuf {
    install_npm_package("patch-package", "patch-package@8.0.1")
        .join("node_modules/patch-package/index.js")
}

/// Returns the program and the arguments that run the installer in `package` on `root`, offline.
fn build_installer_argv(package: &Path, root: &Path, extra_args: &[&str]) -> Vec<String> {
    let script = package.join("tools/installer/bmad-cli.js");
    let home = format!("HOME={}", root.parent().unwrap().display());
    let launcher = ["env", &home, "npm_config_offline=true", "unshare", "-rn", "node"];
    let command = [script.to_str().unwrap(), "install", "--directory", root.to_str().unwrap()];
    let default_args =
        ["--modules", "bmm", "--tools", "claude-code,cursor,cline", "--user-name", "Sam", "--yes"];
    [&launcher[..], &command, &default_args, extra_args]
        .concat()
        .into_iter()
        .map(Into::into)
        .collect()
}

fn run_installer(package: &Path, root: &Path, extra_args: &[&str]) {
    let argv = build_installer_argv(package, root, extra_args);
    let mut installer = Command::new(&argv[0]);
    installer.args(&argv[1..]).current_dir(root).stdin(Stdio::null());
    CommandOutput::capture(&mut installer).assert_exit_code(0);
}

/// If the example `line` runs `upgrade`, replaces its installer with a program that changes nothing.
pub fn replace_installer_with_stub(line: &str) -> String {
    if !line.starts_with("skilltailor upgrade") {
        return line.to_owned();
    }
    let command = line.split(" #").next().unwrap().split(" -- ").next().unwrap();
    format!("{command} -- {} --version", shlex::try_quote(BINARY).unwrap())
}

impl Sandbox {
    /// Returns a new git repository with an unmodified install of BMad `version`.
    pub fn install_bmad(version: &str) -> Self {
        let package = get_package_directory(version);
        let cache = get_or_create_cache(&format!("install-{version}"), |directory| {
            // Install outside the checkout, which the installer would detect as the project root.
            let temporary = Self::empty("clinic");
            run_installer(&package, &temporary.root, &[]);
            copy_tree(&temporary.root, &directory.join("clinic"));
        });
        let sandbox = Self::empty("clinic");
        copy_tree(&cache.join("clinic"), &sandbox.root);
        sandbox.with_git()
    }

    /// Initializes a git repository in the project root, and gives commands the system `PATH`.
    pub fn with_git(mut self) -> Self {
        self.has_system_path = true;
        self.run_git("init -q");
        self
    }

    pub fn run_git(&self, line: &str) -> CommandOutput {
        let identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"];
        CommandOutput::capture(self.create_command("git").args(identity).args(line.split(' ')))
            .assert_exit_code(0)
    }

    pub fn upgrade_to(&self, version: &str) {
        run_installer(&get_package_directory(version), &self.root, &["--action", "update"]);
    }

    /// Runs `skilltailor upgrade` with the installer of BMad `version`.
    pub fn run_upgrade(&self, version: &str) -> CommandOutput {
        let package = get_package_directory(version);
        let argv = build_installer_argv(&package, &self.root, &["--action", "update"]);
        CommandOutput::capture(self.create_command(BINARY).args(["upgrade", "--"]).args(argv))
    }

    /// Runs the `npx bmad-method@version` commands in `command_line` offline, from the cached
    /// package.
    pub fn run_installer_commands(&self, version: &str, command_line: &str) {
        for command in command_line.split(" && ") {
            let arguments = command.strip_prefix(&format!("npx bmad-method@{version} ")).unwrap();
            let mut installer = self.create_command("unshare");
            installer
                .args(["-rn", "node"])
                .arg(get_package_directory(version).join("tools/installer/bmad-cli.js"));
            installer.args(shlex::split(arguments).unwrap()).env("npm_config_offline", "true");
            CommandOutput::capture(installer.stdin(Stdio::null())).assert_exit_code(0);
        }
    }

    pub fn build_python_command(&self, script: &Path) -> Command {
        let mut command = self.create_command(&*PYTHON);
        command.arg("-B").arg(script);
        command
    }

    pub fn build_script_command(&self, name: &str) -> Command {
        self.build_python_command(&self.root.join("_bmad/scripts").join(name))
    }

    pub fn build_list_script_command(&self) -> Command {
        self.build_python_command(
            &self.skill_directory("bmad-customize").join("scripts/list_customizable_skills.py"),
        )
    }

    pub fn run_renderer(&self, skill: &str) -> CommandOutput {
        CommandOutput::capture(
            self.build_script_command("render_skill.py")
                .arg("--project-root")
                .arg(&self.root)
                .arg("--skill")
                .arg(self.skill_directory(skill)),
        )
    }
}
