//! The files that a pack, an import or a draft copies together with its values.

use skilltailor::{
    bmad::{OverrideLayer, Target},
    document::KeyPath,
    draft::{Draft, Operation},
    edit::FieldAction,
};

use super::helpers::{
    PACK_ADD, format_facts_override, format_file_entry, list_attachments, write_pack_file,
};
use crate::{TEAM, support::Sandbox};

const IMPORT: &str = "import ../policy --team";
const TOKEN_BODY: &str = "q7Rk2mZp9XvB4nLc8TdW1sHy6JfG3aEu5oKi";

/// Returns a project with a sibling source directory. The source contains `files`, and its only
/// value refers to `reference`.
fn create_project_with_source(reference: &str, files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::with_overrides(&[]);
    write_pack_file(&sandbox, TEAM, format_facts_override(&[&format_file_entry(reference)]));
    for (name, content) in files {
        write_pack_file(&sandbox, name, content);
    }
    sandbox
}

#[test]
fn team_attachment_with_secret_is_not_written() {
    for command in [PACK_ADD, IMPORT] {
        let sandbox =
            create_project_with_source("a.md", &[("a.md", &format!("Use ghp_{TOKEN_BODY}."))]);
        let output = sandbox.run(command).assert_exit_code(1);
        output.assert_stderr_contains("a.md").assert_no_leak(TOKEN_BODY);
        assert_eq!(list_attachments(&sandbox), [""; 0], "{command}");
    }
}

#[test]
fn user_attachment_may_contain_secret() {
    let sandbox =
        create_project_with_source("a.md", &[("a.md", &format!("Use ghp_{TOKEN_BODY}."))]);
    sandbox.run_ok("pack add ../policy --user");
    assert_eq!(list_attachments(&sandbox), ["a.md"]);
}

#[test]
fn directory_reference_excludes_hidden_and_env_files() {
    for command in [PACK_ADD, IMPORT] {
        let files = [("docs/a.md", "A"), ("docs/.env", "A=1"), ("docs/prod.env", "A=1")];
        let sandbox = create_project_with_source("docs/", &files);
        let output = sandbox.run_ok(command);
        output.assert_stderr_contains("docs/.env").assert_stderr_contains("docs/prod.env");
        assert_eq!(list_attachments(&sandbox), ["docs/a.md"], "{command}");
    }
}

#[cfg(unix)]
#[test]
fn executable_script_stays_executable() {
    use std::{fs, os::unix::fs::PermissionsExt};

    for command in [PACK_ADD, IMPORT] {
        let sandbox = create_project_with_source(
            "bin/",
            &[("bin/a.sh", "#!/bin/sh\n"), ("bin/b.sh", "#!/bin/sh\n")],
        );
        let script = sandbox.root.join("../policy/bin/a.sh");
        fs::set_permissions(script, fs::Permissions::from_mode(0o755)).unwrap();
        sandbox.run_ok(command);
        let is_executable = |name| {
            sandbox.override_path(name).metadata().unwrap().permissions().mode() & 0o100 != 0
        };
        assert!(is_executable("bin/a.sh") && !is_executable("bin/b.sh"), "{command}");
    }
}

#[cfg(unix)]
#[test]
fn relative_pack_source_resolves_in_linked_work_tree() {
    let sandbox = create_project_with_source("a.md", &[("a.md", "One")]).with_git();
    sandbox.run_ok(PACK_ADD);
    super::helpers::commit_all(&sandbox);
    sandbox.run_git("worktree add -q ../deep/linked");
    write_pack_file(&sandbox, "a.md", "Two");
    sandbox.run_ok("--project-root ../deep/linked pack update");
    let copy = sandbox.root.join("../deep/linked/_bmad/custom/a.md");
    assert_eq!(std::fs::read_to_string(copy).unwrap(), "Two");
}

#[test]
fn unsaved_copy_is_kept_only_if_reference_resolves_to_it() {
    let set_template = |value: &str| {
        let key = KeyPath::from_iter(["workflow", "brief_template"]);
        let change = FieldAction::Set(value.into()).for_key(&key);
        Operation::change_field(&Target::from_name("bmad-brief"), OverrideLayer::Team, change)
    };
    for (new_value, expected) in [
        ("{project-root}/_bmad/custom/data.md", false),
        ("{project-root}/docs/a.md", false),
        ("file:{project-root}/_bmad/custom/a.md", true),
    ] {
        let sandbox = Sandbox::with_overrides(&[("data.md", "Template")]);
        let mut draft = Draft::new(sandbox.open_project());
        let from = sandbox.override_path("data.md");
        let copy =
            Operation::CopyFile { from, name: "a.md".to_owned(), layer: OverrideLayer::Team };
        draft.apply(vec![copy, set_template("{project-root}/_bmad/custom/a.md")]).unwrap();
        draft.apply(vec![set_template(new_value)]).unwrap();
        assert_eq!(draft.project().get_file("a.md").exists(), expected, "{new_value}");
    }
}
