//! Patches and forks across upgrades between real releases, with `git merge-file` as the oracle.

use std::{collections::BTreeMap, fs, path::Path};

use fastrand::Rng;
use skilltailor::{
    bmad::{ShippedFile, Target},
    patch::{Inspector, PatchStatus, format_patch_name},
};

use crate::support::{
    CommandOutput, Sandbox,
    lab::{LATEST, RELEASES},
    read_directory_files, write_file,
};

const SKILL_ROOTS: [&str; 3] = [".claude/skills", ".agents/skills", ".cline/skills"];
/// The number of edited files per install. Many more would make it look reformatted.
const MAX_EDIT_COUNT: usize = 55;

/// The Markdown files of an install, by path in the skills directory.
type Texts = BTreeMap<String, String>;

struct Edit {
    file: ShippedFile,
    base: String,
    edited: String,
}

#[derive(Debug, Default)]
struct MergeCounts {
    edit_count: usize,
    merged_count: usize,
    git_merged_count: usize,
}

fn read_markdown_files(sandbox: &Sandbox) -> Texts {
    let files = read_directory_files(&sandbox.skill_directory("")).into_iter();
    let markdown = files.filter(|(path, _)| path.ends_with(".md"));
    markdown.map(|(path, bytes)| (path, String::from_utf8(bytes).unwrap())).collect()
}

/// Inserts, extends, deletes or rewords one non-blank line of `text`.
fn edit_random_line(rng: &mut Rng, text: &str) -> String {
    let mut lines: Vec<String> = text.split('\n').map(str::to_owned).collect();
    let indices = Vec::from_iter((0..lines.len()).filter(|&index| !lines[index].trim().is_empty()));
    let index = rng.choice(indices).unwrap();
    let marker = format!("Zq{}", rng.u32(..));
    match rng.usize(..4) {
        0 => lines.insert(index + 1, format!("Ask {marker} first.")),
        1 => lines[index] += &format!(" Ask {marker} first."),
        2 => _ = lines.remove(index),
        _ => {
            let mut words: Vec<&str> = lines[index].split(' ').collect();
            let word_index = rng.usize(..words.len());
            words[word_index] = &marker;
            lines[index] = words.join(" ");
        }
    }
    lines.join("\n")
}

/// Edits a random sample of `candidates` in a random editor's copy, and runs `patch save`. Returns
/// the edits that became patches.
fn save_random_edits(sandbox: &Sandbox, rng: &mut Rng, candidates: &Texts) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (path, base) in rng.choose_multiple(candidates, MAX_EDIT_COUNT) {
        let (skill, file_path) = path.split_once('/').unwrap();
        let edited = edit_random_line(rng, base);
        write_file(&sandbox.root.join(rng.choice(SKILL_ROOTS).unwrap()).join(path), &edited);
        let file = ShippedFile::new(&Target::from_name(skill), file_path);
        edits.push(Edit { file, base: base.clone(), edited });
    }
    sandbox.run_ok("patch save");

    let custom_files = sandbox.read_override_files();
    edits.retain(|edit| {
        let is_patch = custom_files.contains_key(&format_patch_name(&edit.file));
        let is_template = custom_files.values().any(|bytes| bytes == edit.edited.as_bytes());
        assert!(is_patch || is_template, "the edit of {} was not saved", edit.file);
        is_patch
    });
    edits
}

/// Returns the result of `git merge-file`, or `None` if it conflicts.
fn merge_with_git(sandbox: &Sandbox, edit: &Edit, shipped: &str) -> Option<String> {
    let mut command = sandbox.create_command("git");
    command.args(["merge-file", "-p", "ours", "base", "theirs"]).current_dir(&sandbox.home);
    for (name, text) in [("ours", &*edit.edited), ("base", &edit.base), ("theirs", shipped)] {
        write_file(&sandbox.home.join(name), text);
    }
    let output = CommandOutput::capture(&mut command);
    assert!(output.exit_code < 128, "{output}");
    (output.exit_code == 0).then_some(output.stdout)
}

/// Asserts that `merged` has each word that `edit` adds, and no conflict marker.
fn assert_contains_edit(merged: &str, edit: &Edit) {
    let mut markers = edit.edited.split_whitespace().filter(|word| word.starts_with("Zq"));
    assert!(markers.all(|marker| merged.contains(marker)), "{} lost its edit", edit.file);
    assert!(!merged.contains("<<<<<<<") && !merged.contains(">>>>>>>"), "{}", edit.file);
}

/// Runs `upgrade`, which must install the `shipped` files, and asserts that each of `edits` is then
/// either applied or reported.
fn assert_applied_or_reported(
    sandbox: &Sandbox,
    edits: &[Edit],
    shipped: &Texts,
    upgrade: impl FnOnce() -> CommandOutput,
    counts: &mut MergeCounts,
) {
    let old_patches = sandbox.read_override_files();
    let output = upgrade();
    let new_patches = sandbox.read_override_files();
    let project = sandbox.open_project();
    let states = Inspector::new(&project).inspect_patches(|_| true);
    let mut unapplied_count = 0;
    for edit in edits {
        let successor = project.install.find_successor(&edit.file.skill);
        let renamed = successor.map(|skill| ShippedFile::new(skill, &edit.file.path));
        let state = states.iter().find(|state| state.stored_as == edit.file);
        let state =
            state.or_else(|| states.iter().find(|state| Some(&state.file) == renamed.as_ref()));
        // A patch is dropped if the release has the same change.
        let file = state.map_or(&edit.file, |state| &state.file);
        let path = format!("{}/{}", file.skill, file.path);
        let copies =
            SKILL_ROOTS.map(|root| fs::read_to_string(sandbox.root.join(root).join(&path)).ok());
        assert!(copies.iter().all(|copy| *copy == copies[0]), "the copies of {file} differ");
        let git_merged = shipped.get(&path).and_then(|text| merge_with_git(sandbox, edit, text));
        let status = state.map_or(PatchStatus::Applied, |state| state.status());

        if git_merged.is_some() {
            assert!(copies[0] == git_merged, "{file} ({status}) differs from git's merge");
        }
        if status == PatchStatus::Applied {
            assert_contains_edit(copies[0].as_ref().expect(&path), edit);
            counts.merged_count += 1;
        } else {
            let name = format_patch_name(&edit.file);
            assert_ne!(status, PatchStatus::NotApplied, "{file}\n{output}");
            assert!(copies[0].as_ref() == shipped.get(&path), "{file} is not the shipped file");
            assert!(new_patches.get(&name) == old_patches.get(&name), "{name} was not kept");
            let is_reported = output.stderr.contains(&path) || output.stderr.contains(&name);
            assert!(is_reported, "{file} is not reported:\n{}", output.stderr);
            unapplied_count += 1;
        }
        counts.edit_count += 1;
        counts.git_merged_count += usize::from(git_merged.is_some());
    }
    output.assert_exit_code(i32::from(unapplied_count > 0));
}

#[test]
fn random_edits_are_applied_or_reported_after_each_upgrade() {
    for (seed, old_release) in RELEASES.into_iter().enumerate() {
        // The latest release is reinstalled.
        let new_release = RELEASES.get(seed + 1).unwrap_or(&LATEST);
        let sandbox = Sandbox::install_bmad(old_release);
        let mut rng = Rng::with_seed(seed as u64);
        let edits = save_random_edits(&sandbox, &mut rng, &read_markdown_files(&sandbox));
        // An update keeps the deprecated shims that a fresh install omits.
        let unpatched = Sandbox::install_bmad(old_release);
        unpatched.upgrade_to(new_release);
        let shipped = read_markdown_files(&unpatched);
        let upgrade = || sandbox.run_upgrade(new_release);
        assert_applied_or_reported(
            &sandbox,
            &edits,
            &shipped,
            upgrade,
            &mut MergeCounts::default(),
        );
    }
}

/// Run with `--nocapture` to print both merge rates.
#[test]
#[expect(clippy::print_stdout, reason = "the manual quotes these rates")]
fn more_edits_merge_than_with_git() {
    let new_install = Sandbox::install_bmad("6.11.0");
    let mut changed = read_markdown_files(&new_install);
    new_install.upgrade_to(LATEST);
    let shipped = read_markdown_files(&new_install);
    changed.retain(|path, text| shipped.get(path).is_some_and(|new_text| new_text != text));

    // Copying the installer's output is faster than running it for each seed.
    let script =
        r#"rm -r .claude .agents .cline; cp -R "$0"/.claude "$0"/.agents "$0"/.cline "$0"/_bmad ."#;
    let args = ["upgrade", "--", "sh", "-ec", script, new_install.root.to_str().unwrap()];
    let mut counts = MergeCounts::default();
    for seed in 0..6 {
        let sandbox = Sandbox::install_bmad("6.11.0");
        let edits = save_random_edits(&sandbox, &mut Rng::with_seed(seed), &changed);
        let upgrade = || sandbox.run_with_args(&args);
        assert_applied_or_reported(&sandbox, &edits, &shipped, upgrade, &mut counts);
    }
    println!("{counts:?}");
    assert!(
        counts.edit_count >= 300 && counts.merged_count > counts.git_merged_count,
        "{counts:?}"
    );
}

/// Returns the concatenated files that BMad's renderer produces for `skill`.
fn render_skill(sandbox: &Sandbox, skill: &str) -> String {
    let stdout = sandbox.run_renderer(skill).assert_exit_code(0).stdout;
    let entry_path = Path::new(stdout.trim().strip_prefix("read and follow ").unwrap());
    let files = read_directory_files(entry_path.parent().unwrap());
    files.into_values().map(|bytes| String::from_utf8(bytes).unwrap()).collect()
}

#[test]
fn patched_build_and_its_fork_render_after_upgrade() {
    let sandbox = Sandbox::install_bmad("6.11.0");
    sandbox.run_ok("fork build hotfix");
    for skill in ["bmad-build", "hotfix"] {
        let path = sandbox.skill_directory(skill).join("step-02-plan.md");
        let text = fs::read_to_string(&path).unwrap();
        write_file(&path, text.replacen("\n## ", &format!("\nZq step of {skill}.\n\n## "), 1));
        sandbox.run_ok("patch save");
        sandbox.run_ok(&format!("add {skill} --team persistent_facts 'Zq fact of {skill}.'"));
    }
    sandbox.run_upgrade(LATEST).assert_exit_code(0);
    for skill in ["bmad-build", "hotfix"] {
        let text = render_skill(&sandbox, skill);
        assert!(text.contains(&format!("Zq step of {skill}.")), "{skill}");
        assert!(text.contains(&format!("Zq fact of {skill}.")), "{skill}");
        assert!(text.contains("{diff_file}") && !text.contains("{diff_output}"), "{skill}");
    }
}
