//! The projects that the benchmark measures, and the BMad scripts that serve as baselines.

use std::{fs, process::Command};

use crate::support::{Sandbox, copy_tree, lab::LATEST, write_file};

/// An override with one fact, whose glob matches files anywhere in the project.
pub const GLOB_OVERRIDE: &str =
    "[workflow]\npersistent_facts = [\"file:{project-root}/**/terms.md\"]\n";

pub struct Fixture {
    pub name: &'static str,
    pub sandbox: Sandbox,
    /// A second install, to import from and to compare with.
    pub other_sandbox: Sandbox,
}

/// Formats an override whose `table` has `fact_count` facts, each of which mentions `owner`.
pub fn format_facts(table: &str, fact_count: usize, owner: &str) -> String {
    let format_entry = |number: usize| {
        format!(
            "  \"Rule {number} of {owner}: each change to a schedule names its owner and its way back.\", # agreed\n"
        )
    };
    let entries: String = (0..fact_count).map(format_entry).collect();
    format!("# Kept by the platform team.\n[{table}]\npersistent_facts = [\n{entries}]\n")
}

/// Installs BMad with `copy_count` copies of each customizable skill, and writes overrides that
/// give one agent `fact_count` facts.
fn create_fixture(name: &'static str, copy_count: usize, fact_count: usize) -> Fixture {
    let sandbox = Sandbox::install_bmad(LATEST);
    let other_sandbox = Sandbox::install_bmad(LATEST);
    for skill in sandbox.open_project().install.customizable_skills() {
        for copy_number in 1..copy_count {
            let copy_name = format!("{}-{copy_number}", skill.target);
            copy_tree(skill.directory(), &sandbox.skill_directory(&copy_name));
            copy_tree(skill.directory(), &other_sandbox.skill_directory(&copy_name));
        }
    }
    sandbox.write_override("bmad-agent-pm.toml", format_facts("agent", fact_count, "ours"));
    sandbox.write_override("bmad-agent-pm.user.toml", "[agent]\nicon = \"🩺\"\n");
    sandbox.write_override("bmad-prd.toml", GLOB_OVERRIDE);
    sandbox
        .write_override("bmad-build.toml", "[workflow]\non_complete = \"Open a pull request.\"\n");
    sandbox.write_override("config.toml", "[core]\ndocument_output_language = \"English\"\n");
    write_file(&sandbox.root.join("docs/terms.md"), "Terms");
    other_sandbox.write_override("bmad-agent-pm.toml", format_facts("agent", fact_count, "theirs"));
    other_sandbox.write_override("old", format_facts("workflow", fact_count, "old"));
    Fixture { name, sandbox, other_sandbox }
}

pub fn create_fixtures() -> [Fixture; 3] {
    [
        create_fixture("Real install, 200 facts", 1, 200),
        create_fixture("540 skills", 20, 200),
        create_fixture("2,000 facts", 1, 2000),
    ]
}

/// Builds the command that runs BMad's resolver on `skill`.
pub fn build_resolver_command_for(sandbox: &Sandbox, skill: &str) -> Command {
    let mut command = sandbox.build_script_command("resolve_customization.py");
    command.args(["--skill", &format!(".claude/skills/{skill}")]);
    command
}

/// Builds the default baseline: BMad's resolver on a skill with a small override.
pub fn build_resolver_command(sandbox: &Sandbox) -> Command {
    build_resolver_command_for(sandbox, "bmad-prd")
}

/// Builds the command that runs BMad's script for listing customizable skills.
pub fn build_lister_command(sandbox: &Sandbox) -> Command {
    let mut command = sandbox.build_list_script_command();
    command.args(["--project-root", "."]);
    command
}

/// Writes the pack `../policy`, which has `fact_count` facts for every agent.
pub fn write_pack(sandbox: &Sandbox, fact_count: usize, first_fact_name: &str) {
    let text = format_facts("agent", fact_count, "the pack").replace("Rule 0", first_fact_name);
    write_file(&sandbox.root.join("../policy/all-agents.toml"), text);
}

/// Adds a pack of five facts, and then rewords one fact and removes one in the pack's source.
pub fn add_outdated_pack(Fixture { sandbox, .. }: &Fixture) {
    write_pack(sandbox, 5, "Rule 0");
    sandbox.run_ok("pack add ../policy --team --force");
    write_pack(sandbox, 4, "Rule zero");
}

/// Commits every file, and then changes one fact in the working tree.
pub fn commit_and_change_fact(Fixture { sandbox, .. }: &Fixture) {
    sandbox.run_git("add -A");
    sandbox.run_git("commit -q --allow-empty -m base");
    sandbox.run_ok("replace bmad-agent-pm --team 'Rule 7 ' 'Rule seven '");
}

/// Deletes the state directory, which contains the history and the backups.
pub fn delete_state(sandbox: &Sandbox) {
    fs::remove_dir_all(sandbox.home.join(".local")).ok();
}

/// Replaces the history with `save_count` saves. Each pair of saves rewords a fact and reverts it.
pub fn create_history(sandbox: &Sandbox, save_count: usize) {
    delete_state(sandbox);
    for number in 0..save_count / 2 {
        for (old, new) in [("Rule", "Law"), ("Law", "Rule")] {
            sandbox.run_ok(&format!(
                "replace bmad-agent-pm --team '{old} {number} ' '{new} {number} '"
            ));
        }
    }
}
