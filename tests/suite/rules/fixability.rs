//! A problem is reported as fixable only if `check --fix` applies its fix.

use super::{BUILD, assert_fixable, assert_unfixable, get_only_problem};
use crate::support::Sandbox;

#[test]
fn rename_that_causes_error_is_not_fixable() {
    let sandbox = Sandbox::with_overrides(&[(BUILD, "workflow.on_complet = ['Push.']\n")]);
    assert_unfixable(&sandbox, "unknown-field");
    let help = get_only_problem(&sandbox, "unknown-field")["help"].to_string();
    assert!(help.contains("bmad-build halts"), "{help}");
}

#[test]
fn rename_that_needs_second_fix_is_fixable() {
    let sandbox = Sandbox::with_overrides(&[(BUILD, "workflow.persistent_fact = 'Push.'\n")]);
    assert_fixable(&sandbox, "unknown-field");
}

#[test]
fn fix_blocked_by_merge_conflict_is_not_fixable() {
    let text = "[workflow]\npersistent_fact = ['a']\n\
                on_complete = '''\n<<<<<<< a\nx\n=======\ny\n>>>>>>> b\n'''\n";
    let problems = Sandbox::with_overrides(&[(BUILD, text)]).list_problems();
    assert_eq!(problems.len(), 2, "{problems:#?}");
    assert!(problems.iter().all(|problem| problem["fixable"] == false), "{problems:#?}");
}

#[cfg(unix)]
#[test]
fn ignore_rule_in_symlinked_gitignore_is_not_fixable() {
    let sandbox = Sandbox::with_overrides(&[("config.user.toml", "# user\n")]).with_git();
    sandbox.write_override("rules.txt", "*.log\n");
    let gitignore = sandbox.override_path(".gitignore");
    if gitignore.exists() {
        std::fs::remove_file(&gitignore).unwrap();
    }
    crate::support::create_symlink("rules.txt", &gitignore);
    assert_unfixable(&sandbox, "personal-file-shared");
}
