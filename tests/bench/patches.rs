//! The rows for patches and forks, with patch-package as the baseline of `apply`.

use std::{collections::BTreeMap, fs, process::Command};

use crate::{
    fixtures::build_resolver_command,
    measure::{measure_median, time_command},
    support::{
        BINARY, CommandOutput, Sandbox,
        lab::{LATEST, get_patch_package_script},
        read_directory_files, write_file,
    },
};

const SKILL_ROOTS: [&str; 3] = [".claude/skills", ".agents/skills", ".cline/skills"];
const PATCH_COUNT: usize = 14;
const APPENDED_LINE: &[u8] = b"\nName the owner of each change.\n";
/// The number of edits per save. More would make the skills directory look reformatted.
const EDITS_PER_SAVE: usize = 35;
const PACKAGE_DIRECTORY: &str = "node_modules/skills";

type CellMeasurer = fn() -> String;

pub struct Row {
    pub name: &'static str,
    pub measure_cell: CellMeasurer,
}

/// An install in which each of `shipped_files` has a saved and committed patch.
struct PatchedInstall {
    sandbox: Sandbox,
    /// The unpatched content, by path in a skills directory.
    shipped_files: BTreeMap<String, Vec<u8>>,
}

impl PatchedInstall {
    fn new(patch_count: usize) -> Self {
        let sandbox = Sandbox::install_bmad(LATEST);
        let mut files = Vec::from_iter(read_directory_files(&sandbox.skill_directory("")));
        // An edited template would become an override.
        files.retain(|(path, _)| !path.contains("template") && !path.contains("/assets/"));
        files.retain(|(path, _)| path.ends_with(".md") || path.ends_with(".py"));
        assert!(files.len() >= patch_count, "only {} files can be patched", files.len());
        let stride = files.len() / patch_count;
        let files = Vec::from_iter(files.into_iter().step_by(stride).take(patch_count));
        for chunk in files.chunks(EDITS_PER_SAVE) {
            for (path, bytes) in chunk {
                write_file(&sandbox.skill_directory(path), [bytes, APPENDED_LINE].concat());
            }
            let paths = chunk.iter().map(|(path, _)| format!("{}/{path}", SKILL_ROOTS[0]));
            sandbox.run_ok(&format!("patch save {}", Vec::from_iter(paths).join(" ")));
        }
        let listing = sandbox.run_ok("patch list --json").parse_json();
        assert_eq!(listing["patches"].as_array().unwrap().len(), patch_count);
        sandbox.run_git("add -A");
        sandbox.run_git("commit -qm patches");
        Self { sandbox, shipped_files: files.into_iter().collect() }
    }

    /// Writes each shipped file, followed by `suffix`, to each of `directories`.
    fn write_copies(&self, directories: &[&str], suffix: &[u8]) {
        for directory in directories {
            for (path, bytes) in &self.shipped_files {
                write_file(&self.sandbox.root.join(directory).join(path), [bytes, suffix].concat());
            }
        }
    }

    /// Returns the median wall time of `command_line`. Runs `set_up` before each sample.
    fn measure_command(&self, command_line: &str, set_up: impl Fn(&Self)) -> f64 {
        measure_median(|| {
            set_up(self);
            time_command(self.sandbox.create_command(BINARY).args(command_line.split(' ')))
        })
    }

    /// Returns the median wall time of patch-package, which patches one copy of the same files.
    fn measure_patch_package(&self) -> f64 {
        let (sandbox, package) = (&self.sandbox, self.sandbox.root.join(PACKAGE_DIRECTORY));
        write_file(&sandbox.root.join("package.json"), r#"{"name":"clinic"}"#);
        write_file(&package.join("package.json"), r#"{"name":"skills","version":"1.0.0"}"#);
        self.write_copies(&[PACKAGE_DIRECTORY], b"");
        sandbox.run_git("add -f node_modules");
        self.write_copies(&[PACKAGE_DIRECTORY], APPENDED_LINE);
        let diff = sandbox.run_git("diff node_modules").stdout;
        write_file(&sandbox.root.join("patches/skills+1.0.0.patch"), diff);

        // A version manager's shim would add to the baseline.
        let node = CommandOutput::capture(Command::new("node").args(["-p", "process.execPath"]));
        let mut command = sandbox.create_command(node.stdout.trim());
        command.arg(get_patch_package_script()).arg("--error-on-fail");
        let milliseconds = measure_median(|| {
            self.write_copies(&[PACKAGE_DIRECTORY], b"");
            time_command(&mut command)
        });
        assert!(
            self.shipped_files
                .iter()
                .all(|(path, bytes)| { fs::read(package.join(path)).unwrap().len() > bytes.len() })
        );
        milliseconds
    }
}

/// Times `apply` after a reinstall, against patch-package.
fn measure_apply(patch_count: usize) -> String {
    let install = PatchedInstall::new(patch_count);
    let milliseconds =
        install.measure_command("apply", |install| install.write_copies(&SKILL_ROOTS, b""));
    let baseline = install.measure_patch_package();
    format!(
        "{milliseconds:.2} ms, {:.1}x patch-package's {baseline:.0} ms",
        baseline / milliseconds
    )
}

/// Times `command_line` with `PATCH_COUNT` patches, against BMad's resolver.
fn measure_against_resolver(command_line: &str, set_up: fn(&PatchedInstall)) -> String {
    let install = PatchedInstall::new(PATCH_COUNT);
    let milliseconds = install.measure_command(command_line, set_up);
    let baseline = measure_median(|| time_command(&mut build_resolver_command(&install.sandbox)));
    format!("{milliseconds:.2} ms, {:.1}x the resolver", baseline / milliseconds)
}

/// Replaces every patch with an unsaved edit of one copy. The edit is unique, because a copy that
/// equals an earlier patch is outdated, not edited.
fn convert_patches_to_edits(install: &PatchedInstall) {
    fs::remove_dir_all(install.sandbox.override_path("patches")).unwrap();
    install.write_copies(&SKILL_ROOTS[1..], b"");
    install.write_copies(&SKILL_ROOTS[..1], format!("\n# {}\n", fastrand::u64(..)).as_bytes());
}

fn delete_untracked_files(install: &PatchedInstall) {
    install.sandbox.run_git("reset -q --hard");
    install.sandbox.run_git("clean -qfd");
}

pub fn list_rows() -> Vec<Row> {
    let rows: [(&str, CellMeasurer); 8] = [
        ("`apply`, 14 patches", || measure_apply(PATCH_COUNT)),
        ("`apply`, 140 patches", || measure_apply(10 * PATCH_COUNT)),
        ("`apply`, 14 patches, nothing to do", || measure_against_resolver("apply", |_| {})),
        ("`patch save`, 14 patches", || {
            measure_against_resolver("patch save", convert_patches_to_edits)
        }),
        ("`patch list`, 14 patches", || measure_against_resolver("patch list", |_| {})),
        ("`fork`, 14 patches", || {
            measure_against_resolver("fork architect second --name Greta", delete_untracked_files)
        }),
        ("`find --shipped`, 14 patches", || {
            measure_against_resolver("find commit --shipped", |_| {})
        }),
        ("`check`, 14 patches", || measure_against_resolver("check", |_| {})),
    ];
    rows.into_iter().map(|(name, measure_cell)| Row { name, measure_cell }).collect()
}
