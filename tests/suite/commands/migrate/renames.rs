//! `migrate` for the override files of renamed skills.

use crate::{
    save::helpers::strip_add_suggestions,
    support::{Sandbox, copy_tree, write_file},
};

const BUILD: &str = "bmad-build.toml";

#[test]
fn migrate_renames_whole_file_within_its_layer() {
    let text = "# Mine.\r\n[workflow]\r\npersistent_facts = [ 'Lint.' ] # always\r\n";
    let sandbox = Sandbox::with_overrides(&[("bmad-quick-dev.user.toml", text)]);
    let before = sandbox.read_override_files();
    sandbox.run_ok("migrate");
    assert_eq!(sandbox.read_override("bmad-build.user.toml"), text);
    assert_eq!(sandbox.read_override_files().len(), 2);
    insta::assert_snapshot!(sandbox.run_ok("migrate"), @"
    ------- stderr -------
    note: nothing to change; no files were written
    ");
    sandbox.run_ok("undo");
    assert_eq!(sandbox.read_override_files(), before);
}

#[test]
fn migrate_merges_several_files_with_their_comments() {
    let sandbox = Sandbox::with_overrides(&[
        (BUILD, "[workflow]\npersistent_facts = [\n  \"One.\",\n]\n"),
        (
            "bmad-dev-story.toml",
            "# Top.\n\n[workflow]\npersistent_facts = [\n  # Audit.\n  \"Two.\", # two\n  \"One.\", # again\n]\n",
        ),
        ("bmad-quick-dev.toml", "[workflow]\npersistent_facts = [\"Two.\"]\n"),
    ]);
    sandbox.run_ok("migrate");
    assert_eq!(
        sandbox.read_override(BUILD),
        "[workflow]\npersistent_facts = [\n  \"One.\",\n  # Audit.\n  \"Two.\", # two\n]\n\n# Top.\n# again\n"
    );
    assert_eq!(sandbox.read_override_files().len(), 2);
}

#[test]
fn migrate_skips_conflicting_and_invalid_values() {
    let skipped = "[workflow]\n# Tagging.\non_complete = \"Tag.\"\ngone = 1\nactivation_steps_append = \"Not a list.\"\n";
    let sandbox = Sandbox::with_overrides(&[
        ("bmad-dev-story.toml", &format!("{skipped}persistent_facts = [\"Lint.\"]\n")),
        ("bmad-quick-dev.toml", "workflow.on_complete = 'Push.'\n"),
        ("bmad-investigate.toml", "workflow.persistent_facts = ['Logs.']\n"),
    ]);
    // The output names "Tag.", "Push.", `workflow.gone`, "Not a list." and "Logs.".
    insta::assert_snapshot!(strip_add_suggestions(&sandbox.run("migrate").assert_exit_code(1)), @r#"
    bmad-build · Team
    persistent_facts
    + Lint.  [team]

    created _bmad/custom/bmad-build.toml  [team, no git repository]
    changed _bmad/custom/bmad-dev-story.toml  [team, no git repository]
    Applies to bmad-build, on activation.
    Not applied to the coding subagent, whose only prompt is `implementation_handoff`.
    Cost: about +2 tokens per run of bmad-build.
    ------- stderr -------
    skipped: _bmad/custom/bmad-dev-story.toml:3: workflow.on_complete = "Tag.": bmad-quick-dev.toml sets it to "Push." for bmad-build
    skipped: _bmad/custom/bmad-dev-story.toml:4: workflow.gone = 1: bmad-build has no field `workflow.gone`, so the value has no effect
    skipped: _bmad/custom/bmad-dev-story.toml:5: workflow.activation_steps_append = "Not a list.": `workflow.activation_steps_append` must be an array, but is a string; bmad-build halts
    hint: Use `--join` to concatenate the hooks.
    skipped: _bmad/custom/bmad-investigate.toml:1: workflow.persistent_facts = "Logs.": no installed skill replaces bmad-investigate
    hint: Run `skilltailor migrate _bmad/custom/bmad-investigate.toml --to bmad-build` to migrate it. To delete it, use `unset` or `reset` with the old skill name.
    skipped: _bmad/custom/bmad-quick-dev.toml:1: workflow.on_complete = "Push.": bmad-dev-story.toml sets it to "Tag." for bmad-build
    hint: Use `--join` to concatenate the hooks.
    [exit code: 1]
    "#);
    assert_eq!(sandbox.read_override("bmad-dev-story.toml"), skipped);
    assert_eq!(sandbox.read_override(BUILD), "[workflow]\npersistent_facts = [\n  \"Lint.\",\n]\n");

    sandbox.run_ok("set build --team on_complete Push.");
    insta::assert_snapshot!(sandbox.run("migrate").assert_exit_code(1), @r#"
    deleted _bmad/custom/bmad-quick-dev.toml  [team]
    ------- stderr -------
    skipped: _bmad/custom/bmad-dev-story.toml:4: workflow.gone = 1: bmad-build has no field `workflow.gone`, so the value has no effect
    skipped: _bmad/custom/bmad-dev-story.toml:5: workflow.activation_steps_append = "Not a list.": `workflow.activation_steps_append` must be an array, but is a string; bmad-build halts
    skipped: _bmad/custom/bmad-dev-story.toml:3: `workflow.on_complete` is "Push." in _bmad/custom/bmad-build.toml, but "Tag." here
    hint: Use `--join` to concatenate the hooks.
    skipped: _bmad/custom/bmad-investigate.toml:1: workflow.persistent_facts = "Logs.": no installed skill replaces bmad-investigate
    hint: Run `skilltailor migrate _bmad/custom/bmad-investigate.toml --to bmad-build` to migrate it. To delete it, use `unset` or `reset` with the old skill name.
    [exit code: 1]
    "#);
    assert!(!sandbox.override_path("bmad-quick-dev.toml").exists());
}

#[test]
fn migrate_skips_deprecated_skill_unless_file_is_named() {
    let sandbox = Sandbox::with_overrides(&[(
        "bmad-editorial-review.toml",
        "workflow.review_output_path = 'out' # here\n",
    )]);
    let skill = sandbox.skill_directory("bmad-editorial-review");
    write_file(&skill.join("customize.toml"), "workflow.review_output_path = ''");
    write_file(
        &skill.join("SKILL.md"),
        "---\ndescription: DEPRECATED, use review\n---\nRead customize.toml.",
    );
    write_file(
        &sandbox.skill_directory("bmad-review").join("customize.toml"),
        "workflow.report_path = ''",
    );
    let before = sandbox.read_override_files();
    insta::assert_snapshot!(sandbox.run_ok("migrate"), @"
    ------- stderr -------
    note: nothing to change; no files were written
    note: agents' menus call bmad-review and bypass bmad-editorial-review.toml, which only the deprecated bmad-editorial-review reads, so it was not migrated. Run `skilltailor migrate _bmad/custom/bmad-editorial-review.toml` to migrate it.
    ");
    assert_eq!(sandbox.read_override_files(), before);

    // The reported scope excludes the deprecated skill.
    insta::assert_snapshot!(sandbox.run_ok("migrate _bmad/custom/bmad-editorial-review.toml"), @r#"
    bmad-editorial-review · Team
    review_output_path
    - out  [team]
    + ""  [default]

    bmad-review · Team
    report_path
    - ""  [default]
    + out  [team]

    deleted _bmad/custom/bmad-editorial-review.toml  [team]
    created _bmad/custom/bmad-review.toml  [team, no git repository]
    Cost: about -1 to +1 tokens per run of each of 2 skills.
    "#);
    assert_eq!(sandbox.read_override("bmad-review.toml"), "workflow.report_path = 'out' # here\n");
}

#[test]
fn migrate_is_idempotent_and_selects_effective_duplicate_item() {
    let format_reviewer =
        |text: &str| format!("[[workflow.review_layers]]\nid = 'x'\ninstruction = '{text}'\n");
    let sandbox = Sandbox::with_overrides(&[
        ("bmad-quick-dev.toml", &(format_reviewer("shadowed") + &format_reviewer("effective"))),
        ("bmad-create-prd.toml", "workflow.board = 'A'"),
        ("bmad-create-prd.user.toml", "workflow.persistent_facts = ['Ask {workflow.board}.']"),
        ("bmad-edit-prd.toml", "workflow.on_complete = ['a']"),
        ("bmad-validate-prd.toml", "workflow.on_complete = 'b'"),
    ]);
    copy_tree(&sandbox.skill_directory("bmad-brief"), &sandbox.skill_directory("bmad-prd"));
    sandbox.run("migrate").assert_exit_code(1);
    insta::assert_snapshot!(sandbox.run_rejected("migrate"), @r#"
    ------- stderr -------
    note: nothing to change; no files were written
    skipped: _bmad/custom/bmad-edit-prd.toml:1: workflow.on_complete = "a": bmad-validate-prd.toml sets it to "b" for bmad-prd
    hint: Use `--join` to concatenate the hooks.
    skipped: _bmad/custom/bmad-quick-dev.toml:1: `workflow.review_layers.x` is { id = "x", instruction = "effective" } in _bmad/custom/bmad-build.toml, but { id = "x", instruction = "shadowed" } here
    hint: Remove one of the two values, then migrate again.
    skipped: _bmad/custom/bmad-validate-prd.toml:1: workflow.on_complete = "b": bmad-edit-prd.toml sets it to "a" for bmad-prd
    hint: Use `--join` to concatenate the hooks.
    [exit code: 1]
    "#);
    assert_eq!(
        [
            sandbox.resolve_value("bmad-build", "/workflow/review_layers/2/instruction"),
            sandbox.resolve_value("bmad-prd", "/workflow/board"),
            sandbox.resolve_value("bmad-prd", "/workflow/on_complete")
        ],
        ["effective", "A", ""]
    );
}

#[cfg(unix)]
#[test]
fn migrate_preserves_values_with_symlink_between_old_and_new_name() {
    for (file, link) in [(BUILD, "bmad-quick-dev.toml"), ("bmad-quick-dev.toml", BUILD)] {
        let sandbox = Sandbox::with_overrides(&[(file, "workflow.on_complete = 'Push.'\n")]);
        crate::support::create_symlink(file, &sandbox.override_path(link));
        sandbox.run_ok("migrate");
        sandbox.run_ok("check");
        assert_eq!(sandbox.resolve_value("bmad-build", "/workflow/on_complete"), "Push.");
    }
}
