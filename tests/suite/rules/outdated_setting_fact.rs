//! `config-not-read`: a user fact that contradicts its setting in the user layer of `config`.

use serde_json::{Value, json};

use super::{format_facts_override, list_diagnostics};
use crate::{PLANNER, USER, support::Sandbox};

fn format_fact(language: &str) -> String {
    format!("Use {language} as communication_language, not the value in config.yaml.")
}

/// Creates a project whose user setting is Polish, with a fact for each of `fact_languages`.
fn create_project(fact_languages: &[&str]) -> Sandbox {
    let facts: Vec<String> = fact_languages.iter().copied().map(format_fact).collect();
    let facts: Vec<&str> = facts.iter().map(String::as_str).collect();
    Sandbox::with_overrides(&[
        ("config.user.toml", "[core]\ncommunication_language = \"Polish\"\n"),
        (USER, &format_facts_override(&facts)),
        (".gitignore", "*.user.toml\n"),
    ])
    .with_git()
}

/// Returns the `config-not-read` diagnostics in the file that has the facts.
fn list_fact_diagnostics(sandbox: &Sandbox) -> Vec<Value> {
    let mut diagnostics = list_diagnostics(sandbox);
    diagnostics.retain(|diagnostic| {
        diagnostic["rule"] == "config-not-read"
            && diagnostic["file"].as_str().unwrap().ends_with(USER)
    });
    diagnostics
}

#[test]
fn check_reports_outdated_fact() {
    let diagnostics = list_fact_diagnostics(&create_project(&["German"]));
    let messages: Vec<&Value> =
        diagnostics.iter().map(|diagnostic| &diagnostic["message"]).collect();
    assert_eq!(
        json!(messages),
        json!(["this fact contradicts `communication_language` in the user layer of `config`"])
    );
}

#[test]
fn check_accepts_current_fact() {
    assert_eq!(json!(list_fact_diagnostics(&create_project(&["Polish"]))), json!([]));
}

#[test]
fn fix_leaves_only_current_fact() {
    for fact_languages in [&["German"][..], &["German", "Polish"]] {
        let sandbox = create_project(fact_languages);
        sandbox.run("check --fix");
        let facts = sandbox.resolve_value(PLANNER, "/agent/persistent_facts").to_string();
        let counts =
            ["German", "Polish"].map(|language| facts.matches(&format_fact(language)).count());
        assert_eq!(counts, [0, 1], "{fact_languages:?}");
    }
}
