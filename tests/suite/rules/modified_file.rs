//! `modified-file` and `edited-defaults`: installed files that differ from the manifest.

use std::fs;

use serde_json::Value;

use super::{BRIEF, FACT, append_line, create_project_with_manifests, list_diagnostics};
use crate::support::{read_directory_files, write_file};

#[test]
fn modified_files_are_one_warning() {
    let sandbox = create_project_with_manifests(&[]);
    append_line(&sandbox, ".cline/skills/bmad-build/make.md", "Local.");
    append_line(&sandbox, "_bmad/scripts/render_skill.py", "# Local.");
    write_file(&sandbox.skill_directory("bmad-brief").join("assets/extra.md"), "Local.");
    fs::remove_file(sandbox.skill_directory("bmad-roadmap").join("assets/roadmap-template.md"))
        .unwrap();
    assert_eq!(sandbox.list_problem_rules(), ["modified-file"]);
    insta::assert_snapshot!(sandbox.run("check"), @"
    warning[modified-file]: the next run of BMad's installer reverts 4 modified files: edited .cline/skills/bmad-build/make.md and _bmad/scripts/render_skill.py; added .claude/skills/bmad-brief/assets/extra.md; deleted .claude/skills/bmad-roadmap/assets/roadmap-template.md
    --> .claude/skills/bmad-brief/assets/extra.md
     = help: To restore BMad's files, run `npx bmad-method@6.12.0 install --directory . --yes`. That erases the local changes in .claude/skills/bmad-brief/assets/extra.md, .cline/skills/bmad-build/make.md and _bmad/scripts/render_skill.py. Run `skilltailor patch save` to keep the edits.

    ------- stderr -------
    Found 1 warning.
    [exit code: 1]
    ");
}

#[test]
fn line_endings_caches_and_absent_skills_are_not_modifications() {
    let sandbox = create_project_with_manifests(&[]);
    for (path, bytes) in read_directory_files(&sandbox.skill_directory("")) {
        write_file(
            &sandbox.skill_directory(&path),
            String::from_utf8(bytes).unwrap().replace('\n', "\r\n"),
        );
    }
    fs::remove_dir_all(sandbox.skill_directory("bmad-roadmap")).unwrap();
    for path in ["bmad-roadmap/__pycache__/a.pyc", "bmad-brief/.DS_Store", "bmad-brief/a.md.bak"] {
        write_file(&sandbox.skill_directory(path), "x");
    }
    sandbox.write_override("../scripts/local.py", "x");
    assert_eq!(list_diagnostics(&sandbox), [Value::Null; 0]);
}

#[cfg(unix)]
#[test]
fn modification_scan_does_not_follow_symlink_out_of_project() {
    let sandbox = create_project_with_manifests(&[]);
    write_file(&sandbox.home.join("assets/brief-template.md"), "Other.");
    write_file(&sandbox.home.join("assets/private.md"), "Other.");
    let assets = sandbox.root.join(".cline/skills/bmad-brief/assets");
    fs::remove_dir_all(&assets).unwrap();
    crate::support::create_symlink(sandbox.home.join("assets"), &assets);
    assert_eq!(sandbox.list_problem_rules(), super::NO_RULES);
}

#[test]
fn edited_defaults_and_required_file_are_reported_once() {
    let sandbox = create_project_with_manifests(&[("bmad-build.toml", FACT)]);
    append_line(&sandbox, ".claude/skills/bmad-brief/customize.toml", "# Local.");
    fs::remove_file(sandbox.root.join(".cline/skills/bmad-build/workflow.md")).unwrap();
    assert_eq!(sandbox.list_problem_rules(), ["edited-defaults", "broken-install"]);
}

#[test]
fn divergent_directory_is_one_note() {
    let sandbox = create_project_with_manifests(&[]);
    for path in read_directory_files(&sandbox.skill_directory("")).keys() {
        append_line(&sandbox, &format!(".claude/skills/{path}"), "");
    }
    append_line(&sandbox, ".claude/skills/bmad-brief/customize.toml", "[other]\nkey = 1");
    let diagnostics = list_diagnostics(&sandbox);
    assert_eq!(diagnostics.len(), 1, "{diagnostics:#?}");
    assert_eq!([&diagnostics[0]["rule"], &diagnostics[0]["severity"]], ["modified-file", "note"]);
    sandbox.write_override(BRIEF, FACT);
    assert_eq!(sandbox.list_problem_rules(), ["copies-differ"]);
}

#[test]
fn installer_hint_names_files_that_it_erases() {
    let sandbox = create_project_with_manifests(&[]);
    append_line(&sandbox, ".cline/skills/bmad-build/make.md", "Local.");
    append_line(&sandbox, ".claude/skills/bmad-brief/customize.toml", "# Local.");
    let problem = &sandbox.list_problems()[0];
    assert_eq!(problem["rule"], "edited-defaults");
    assert!(problem["help"].as_str().unwrap().contains(".cline/skills/bmad-build/make.md"));
}
