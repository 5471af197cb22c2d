//! `orphaned-file`: an override file that no skill reads.

use super::diagnose_override;

#[test]
fn yaml_extension_suggests_toml_name() {
    let text = "workflow: {}";
    insta::assert_snapshot!(diagnose_override("bmad-brief.yaml", text, "orphaned-file"), @"
    no skill reads bmad-brief.yaml: the name does not exactly match an installed skill
    help: Did you mean bmad-brief.toml? If not, install the skill, or remove the file.
    ");
}

#[test]
fn short_name_suggests_full_name() {
    let text = "agent.icon = 'x'";
    insta::assert_snapshot!(diagnose_override("planner.user.toml", text, "orphaned-file"), @"
    no skill reads planner.user.toml: the name does not exactly match an installed skill
    help: Did you mean bmad-agent-planner.user.toml? If not, install the skill, or remove the file.
    ");
}

#[test]
fn skill_without_defaults_is_reported() {
    let text = "workflow.x = 1";
    insta::assert_snapshot!(diagnose_override("bmad-help.toml", text, "orphaned-file"), @"
    no skill reads bmad-help.toml: bmad-help has no `customize.toml`
    help: Customize an agent or a workflow that has one instead.
    ");
}

#[test]
fn dissimilar_name_suggests_installing_skill() {
    let text = "agent.icon = 'x'";
    insta::assert_snapshot!(diagnose_override("bmad-tea.toml", text, "orphaned-file"), @"
    no skill reads bmad-tea.toml: the name does not match an installed skill
    help: Remove the file, or install the skill. Run `skilltailor list` to list the targets.
    ");
}
