//! Fixtures and queries that the tests of several writing commands share.

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};
use skilltailor::fs::compute_sha256_hex;

use crate::{
    PLANNER, TEAM, USER,
    support::{CommandOutput, Sandbox, write_file},
};

pub const BUILD: &str = "bmad-build.toml";
pub const BRIEF: &str = "bmad-brief.toml";
pub const RENAMED_BUILD: &str = "bmad-quick-dev.toml";
pub const PACK_ADD: &str = "pack add ../policy --team";
pub const MODULE_CONFIG: &str = "_bmad/bmm/config.yaml";
pub const SECRET: &str = "tide-private";

/// Test cases, each with the existing steps, the incoming steps and the expected merge result.
pub const STEP_MERGES: [(&str, &str, &str); 5] = [
    ("", "test rebase test", "test rebase test"),
    ("test", "test rebase test", "test rebase test"),
    ("use", "fetch use", "fetch use"),
    ("a c e", "b c d", "a b c e d"),
    ("rebase test", "test rebase test", "test rebase test"),
];

pub fn format_facts_override(entries: &[&str]) -> String {
    format!("[agent]\npersistent_facts = {}\n", json!(entries))
}

pub fn format_file_entry(name: &str) -> String {
    format!("file:{{project-root}}/_bmad/custom/{name}")
}

pub fn resolve_planner_facts(sandbox: &Sandbox) -> Value {
    sandbox.resolve_value(PLANNER, "/agent/persistent_facts")
}

pub fn write_pack_file(sandbox: &Sandbox, name: &str, content: impl AsRef<[u8]>) {
    write_file(&sandbox.root.join("../policy").join(name), content);
}

pub fn list_attachments(sandbox: &Sandbox) -> Vec<String> {
    let names = sandbox.read_override_files().into_keys();
    names.filter(|name| !name.starts_with('.') && !name.ends_with(".toml")).collect()
}

pub fn create_hook_sandbox(text: &str) -> Sandbox {
    Sandbox::with_overrides(&[(BUILD, &format!("workflow.on_complete = {}", json!(text)))])
}

/// Counts each of the comments `# c0;` to `# c{comment_count - 1};` in all overrides.
pub fn count_comments(sandbox: &Sandbox, comment_count: usize) -> Vec<usize> {
    let text =
        String::from_utf8(sandbox.read_override_files().into_values().flatten().collect()).unwrap();
    count_comments_in_text(&text, comment_count)
}

pub fn count_comments_in_text(text: &str, comment_count: usize) -> Vec<usize> {
    (0..comment_count).map(|index| text.matches(&format!("# c{index};")).count()).collect()
}

/// Returns the state subdirectory `kind` of the project, which must never have been moved.
pub fn get_state_directory(sandbox: &Sandbox, kind: &str) -> PathBuf {
    let key = compute_sha256_hex(sandbox.root.as_os_str().as_encoded_bytes());
    sandbox.home.join(".local/state/skilltailor").join(kind).join(&key[..16])
}

pub fn get_history_path(sandbox: &Sandbox, name: &str) -> PathBuf {
    get_state_directory(sandbox, "history").join(name)
}

pub fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

pub fn count_saves(sandbox: &Sandbox) -> usize {
    sandbox.run_ok("history --json").parse_json()["saves"].as_array().unwrap().len()
}

pub fn has_diagnostic_for_rule(sandbox: &Sandbox, flags: &str, rule: &str) -> bool {
    let report = sandbox.run(&format!("check --format json {flags}")).parse_json();
    report["findings"].as_array().unwrap().iter().any(|finding| finding["rule"] == rule)
}

pub fn commit_all(sandbox: &Sandbox) {
    sandbox.run_git("add -A");
    sandbox.run_git("commit -q --allow-empty -m commit");
}

pub fn create_repository() -> Sandbox {
    let sandbox =
        Sandbox::with_overrides(&[(TEAM, "[agent]\npersistent_facts = [\"A\"]\n")]).with_git();
    commit_all(&sandbox);
    sandbox
}

pub fn import_attachment(sandbox: &Sandbox, bytes: &[u8]) {
    let source = sandbox.home.join("import");
    write_file(&source.join("notes.md"), bytes);
    write_file(
        &source.join(USER),
        "agent.persistent_facts = ['file:{project-root}/_bmad/custom/notes.md']",
    );
    sandbox.run_with_args(&["import", "--user", source.to_str().unwrap()]).assert_exit_code(0);
}

/// Adds a change of `MODULE_CONFIG` from `before` to `after` to the record at `path`.
pub fn add_module_config_entry(path: &Path, before: Option<&str>, after: &str) {
    let mut record = read_json(path);
    let hash = compute_sha256_hex(after.as_bytes());
    let entry =
        json!({"path": MODULE_CONFIG, "before": before, "after": after, "after_sha256": hash});
    record["files"].as_array_mut().unwrap().push(entry);
    write_file(path, record.to_string());
}

pub fn format_steps_override(list: &str) -> String {
    format!(
        "[workflow]\nactivation_steps_prepend = {}\n",
        json!(list.split_whitespace().collect::<Vec<_>>())
    )
}

pub fn resolve_steps(sandbox: &Sandbox) -> String {
    let steps = sandbox.resolve_value("bmad-build", "/workflow/activation_steps_prepend");
    steps.as_array().unwrap().iter().filter_map(Value::as_str).collect::<Vec<_>>().join(" ")
}

pub fn format_hook_override(text: &str) -> String {
    format!("[workflow]\non_complete = {text}\n")
}

pub fn format_multiline_facts(entries: &[impl AsRef<str>]) -> String {
    let lines: String =
        entries.iter().map(|entry| format!("  \"{}\",\n", entry.as_ref())).collect();
    format!("[agent]\npersistent_facts = [\n{lines}]\n")
}

/// Runs each of `lines` with `run_rejected`, and concatenates the commands and their output.
#[track_caller]
pub fn collect_rejections(sandbox: &Sandbox, lines: &[&str]) -> String {
    let mut transcript = String::new();
    for line in lines {
        transcript += &format!("$ {line}\n{}", format_streams(&sandbox.run_rejected(line)));
    }
    transcript
}

/// Runs the command `line`, and asserts that it exits with code 0 and changes no file in
/// `_bmad/custom/`.
#[track_caller]
pub fn run_noop(sandbox: &Sandbox, line: &str) -> CommandOutput {
    let before = sandbox.read_override_files();
    let output = sandbox.run_ok(line);
    assert_eq!(sandbox.read_override_files(), before, "`{line}` changed a file");
    output
}

/// Formats stdout and stderr of `output` for a snapshot of several commands, without the stream
/// separator and the exit code.
pub fn format_streams(output: &CommandOutput) -> String {
    output.to_string().replace("------- stderr -------\n", "").replace("[exit code: 1]\n", "")
}

/// Returns a project whose team layer has two menu items with the code `BR`.
pub fn create_duplicate_menu_code() -> Sandbox {
    let format_item = |text: &str| {
        format!("[[agent.menu]]\ncode = 'BR'\ndescription = '{text}'\nskill = 'bmad-brief'\n")
    };
    Sandbox::with_overrides(&[(TEAM, &(format_item("shadowed") + &format_item("effective")))])
}

/// Returns a project in a repository, with no git on `PATH` and a file as its state directory.
#[cfg(unix)]
pub fn create_project_without_git_or_state() -> Sandbox {
    let sandbox = Sandbox::demo();
    write_file(&sandbox.home.join(".local"), "not a directory");
    fs::create_dir(sandbox.root.join(".git")).unwrap();
    sandbox
}

/// Formats `output` with each message of the operating system replaced by `$OS_ERROR`.
#[cfg(unix)]
pub fn redact_os_errors(output: &CommandOutput) -> String {
    let messages = (1..128).map(|code| std::io::Error::from_raw_os_error(code).to_string());
    messages.fold(output.to_string(), |text, message| {
        let description = message.split(" (os error").next().unwrap();
        text.replace(&message, "$OS_ERROR").replace(description, "$OS_ERROR")
    })
}

/// Returns the summary of each save, newest first, one per line.
pub fn list_save_summaries(sandbox: &Sandbox) -> String {
    let history = sandbox.run_ok("history --json").parse_json();
    let saves = history["saves"].as_array().unwrap().iter();
    saves.map(|save| save["summary"].as_str().unwrap()).collect::<Vec<_>>().join("\n")
}

pub fn create_project_with_pack() -> Sandbox {
    let sandbox = Sandbox::with_overrides(&[]);
    write_pack_file(&sandbox, TEAM, format_facts_override(&["Kept."]));
    sandbox.run_ok(PACK_ADD);
    sandbox
}

/// Replaces the name of the project's state directory, which is a hash of a temporary path.
pub fn redact_project_id(sandbox: &Sandbox, text: &str) -> String {
    let directory = get_state_directory(sandbox, "history");
    text.replace(directory.file_name().unwrap().to_str().unwrap(), "$PROJECT_ID")
}

/// Formats `output` without the lines that suggest a `skilltailor add` command, whose arguments are
/// quoted differently on Windows.
pub fn strip_add_suggestions(output: &CommandOutput) -> String {
    let text = output.to_string();
    text.split_inclusive('\n').filter(|line| !line.contains("skilltailor add ")).collect()
}
