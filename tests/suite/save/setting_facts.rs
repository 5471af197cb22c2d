//! Facts that repeat a setting, and become outdated after a manual edit of `config.user.toml`.

use skilltailor::{
    analysis::{FieldValues, GapFix, OutdatedFact, compute_scope, find_outdated_fact},
    bmad::{OverrideLayer, Target},
    document::{KeyPath, Node},
    edit::FieldAction,
};

use crate::{PLANNER, USER, support::Sandbox};

fn format_fact(language: &str) -> String {
    format!("Use {language} as communication_language, not the value in config.yaml.")
}

/// Creates a project whose user setting is Polish, with a fact for each of `fact_languages`.
fn create_project(fact_languages: &[&str]) -> Sandbox {
    let facts: Vec<String> = fact_languages.iter().copied().map(format_fact).collect();
    Sandbox::with_overrides(&[
        ("config.user.toml", "[core]\ncommunication_language = \"Polish\"\n"),
        (USER, &format!("[agent]\npersistent_facts = {facts:?}\n")),
    ])
    .with_git()
}

#[test]
fn gap_fix_replaces_outdated_fact() {
    let sandbox = create_project(&["German"]);
    let project = sandbox.open_project();
    let subject = FieldValues {
        stack: &project.get_stack(&Target::Config),
        layer: OverrideLayer::User,
        key: &KeyPath::from_iter(["core", "communication_language"]),
        values: &["Polish".into()],
    };
    let mut actions = Vec::new();
    for gap in compute_scope(&project, subject).unwrap().gaps {
        if let Some(GapFix::Edit { targets, change, .. }) = gap.fix
            && targets.contains(&Target::from_name(PLANNER))
        {
            actions.push(change.action);
        }
    }
    let [old, new] = ["German", "Polish"].map(|language| format_fact(language).as_str().into());
    assert_eq!(actions, [FieldAction::Replace { old, new }]);
}

#[test]
fn outdated_fact_has_no_replacement_beside_current_fact() {
    let sandbox = create_project(&["German", "Polish"]);
    let project = sandbox.open_project();
    let stack = project.get_stack(&Target::from_name(PLANNER));
    let facts: &[Node] = stack.get_entries(OverrideLayer::User, "persistent_facts");
    let outdated: Vec<_> =
        facts.iter().filter_map(|fact| find_outdated_fact(&project, facts, fact)).collect();
    assert_eq!(
        outdated,
        [OutdatedFact { setting_name: "communication_language".to_owned(), replacement: None }]
    );
}
