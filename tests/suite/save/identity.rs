//! The state directory identifies a project independently of its path.

use std::{fs, path::PathBuf};

use crate::{
    USER,
    save::helpers::count_saves,
    support::{Sandbox, copy_tree},
};

fn rename_project(sandbox: &mut Sandbox) -> PathBuf {
    let new_root = sandbox.root.with_file_name("renamed");
    fs::rename(&sandbox.root, &new_root).unwrap();
    std::mem::replace(&mut sandbox.root, new_root)
}

#[test]
fn history_persists_after_project_rename() {
    let mut sandbox = Sandbox::with_overrides(&[]);
    sandbox.run_ok("add planner --user persistent_facts A");
    rename_project(&mut sandbox);
    assert_eq!(count_saves(&sandbox), 1);
}

#[test]
fn unrelated_project_at_old_path_has_separate_history() {
    let mut sandbox = Sandbox::with_overrides(&[]);
    sandbox.run_ok("add planner --user persistent_facts A B");
    sandbox.run_ok("set planner --user icon K");
    let old_root = rename_project(&mut sandbox);
    copy_tree(&Sandbox::with_overrides(&[]).root, &old_root);
    let new_root = std::mem::replace(&mut sandbox.root, old_root);
    sandbox.run_ok("restore");
    assert!(!sandbox.override_path(USER).exists());
    sandbox.run_ok("set planner --team icon K");
    assert_eq!(count_saves(&sandbox), 1);
    sandbox.root = new_root;
    assert_eq!(count_saves(&sandbox), 2);
}
