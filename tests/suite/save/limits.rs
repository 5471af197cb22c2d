//! Input that exceeds a limit is rejected, and control characters are escaped in output.

use insta::assert_snapshot;

use crate::{
    TEAM,
    invalid_projects::{
        CONTROL_SEQUENCE, create_control_sequence_project, create_projects_over_limits, is_escaped,
    },
    save::helpers::{format_streams, redact_os_errors},
    support::{BINARY, CommandOutput, Sandbox},
};

fn run_with_memory_limit(sandbox: &Sandbox, line: &str) -> CommandOutput {
    // macOS does not support `ulimit -v`, so the command runs there without a limit.
    let limit = if cfg!(target_os = "linux") { "ulimit -v 1048576;" } else { "" };
    CommandOutput::capture(sandbox.create_command("/bin/sh").args([
        "-c",
        &format!("{limit} exec \"$0\" {line}"),
        BINARY,
    ]))
}

#[test]
fn commands_reject_override_over_limit() {
    let mut transcript = String::new();
    for sandbox in create_projects_over_limits() {
        let run = |line: &str| {
            run_with_memory_limit(&sandbox, &format!("{line} --follow-links")).assert_exit_code(1)
        };
        let output = run("set planner --team icon x");
        transcript += &redact_os_errors(&output)
            .replace("------- stderr -------\n", "")
            .replace("[exit code: 1]\n", "");
        // The cause is the last clause of the first line, and every command must report it.
        let reason = output.stderr.lines().next().unwrap().rsplit(": ").next().unwrap();
        for line in [
            "check",
            "show planner",
            "diff",
            "set planner --team icon x",
            "resolve -s .claude/skills/bmad-agent-planner",
        ] {
            // Some commands report on stdout and others on stderr.
            let text = run(line).to_string();
            assert!(
                text.contains(TEAM) && text.contains(reason),
                "{line}: expected {reason:?} in\n{text}"
            );
        }
    }
    assert_snapshot!(transcript, @"
    error: cannot read $TMP/harbor/_bmad/custom/bmad-agent-planner.toml:1: the file is larger than the limit of 2 MiB
    hint: Replace it with a readable regular file (at most 2 MiB) or directory.
    error: cannot read $TMP/harbor/_bmad/custom/bmad-agent-planner.toml:1: the nesting depth exceeds the limit of 80
    hint: Flatten the value.
    error: cannot read $TMP/harbor/_bmad/custom/bmad-agent-planner.toml:1: the nesting depth exceeds the limit of 80
    hint: Flatten the value.
    error: cannot read $TMP/harbor/_bmad/custom/bmad-agent-planner.toml:1: the nesting depth exceeds the limit of 80
    hint: Flatten the value.
    error: cannot read $TMP/harbor/_bmad/custom/bmad-agent-planner.toml:1: expected a regular file, found a pipe or device
    hint: Replace it with a readable regular file (at most 2 MiB) or directory.
    error: cannot read $TMP/harbor/_bmad/custom/bmad-agent-planner.toml:1: expected a regular file, found a pipe or device
    hint: Replace it with a readable regular file (at most 2 MiB) or directory.
    error: cannot read $TMP/harbor/_bmad/custom/bmad-agent-planner.toml:1: the path contains too many symbolic links
    hint: Replace it with a readable regular file (at most 2 MiB) or directory.
    ");
}

#[test]
fn from_file_rejects_unbounded_stream() {
    assert_snapshot!(run_with_memory_limit(&Sandbox::demo(), "set planner --team role --from-file /dev/zero").assert_exit_code(1), @"
    ------- stderr -------
    error: cannot read /dev/zero: the file is larger than the limit of 2 MiB
    [exit code: 1]
    ");
}

#[test]
fn edit_rejects_result_over_file_size_limit() {
    let sandbox =
        Sandbox::with_overrides(&[(TEAM, &format!("# {}\n", "x".repeat(2 * 1024 * 1024 - 10)))]);
    assert_snapshot!(sandbox.run_rejected("set planner --team role 'One word too many'"), @"
    ------- stderr -------
    error: bmad-agent-planner.toml would exceed the size limit of 2 MiB
    hint: Put long text in a file, and refer to it with `file:`.
    [exit code: 1]
    ");
}

#[test]
fn yaml_parser_rejects_alias_expansion_and_deep_nesting() {
    let format_level = |depth: usize| {
        format!("l{depth}: &l{depth} [{}]\n", vec![format!("*l{}", depth - 1); 9].join(", "))
    };
    let aliases =
        (1..12).map(format_level).fold("l0: &l0 [x]\n".to_owned(), |text, line| text + &line);
    let long_text =
        format!("a: &a {}\nmemories: [{}]", "x".repeat(1 << 20), vec!["*a"; 5000].join(","));
    let mut transcript = String::new();
    for bomb in [aliases, long_text, format!("a: {}", "[".repeat(100_000))] {
        let sandbox = Sandbox::with_overrides(&[
            ("bomb.agent.yaml", &bomb),
            ("../_config/agents/bmm-planner.customize.yaml", &bomb),
        ]);
        for line in ["check _bmad/custom/bomb.agent.yaml", "migrate"] {
            transcript +=
                &format_streams(&run_with_memory_limit(&sandbox, line).assert_exit_code(1));
        }
    }
    assert_snapshot!(transcript, @"
    error[unreadable]: the YAML exceeds the limit on nesting depth or alias expansion; the agent cannot be read
     --> _bmad/custom/bomb.agent.yaml:5:25
      |
    5 | l4: &l4 [*l3, *l3, *l3, *l3, *l3, *l3, *l3, *l3, *l3]
      |                         ^
      |
      = help: Reduce the nesting, and replace aliases with their values.

    Found 1 error.
    note: nothing to change; no files were written
    skipped: _bmad/_config/agents/bmm-planner.customize.yaml:5: the YAML exceeds the limit on nesting depth or alias expansion. Reduce the nesting, and replace aliases with their values.
    error[unreadable]: the YAML exceeds the limit on nesting depth or alias expansion; the agent cannot be read
     --> _bmad/custom/bomb.agent.yaml:2:30
      |
    2 | memories: [*a,*a,*a,*a,*a,*a,*a,*a,*a,*a,*a,*a,*a,*a,*a,*a,*a,*a,*a,*a,*a,*a,*a,*a,*a,*a,*a,*a,*a,*a,*a,*a,*a,*a,*a,*a,*a,*a,*a,*a,*a...
      |                              ^
      |
      = help: Reduce the nesting, and replace aliases with their values.

    Found 1 error.
    note: nothing to change; no files were written
    skipped: _bmad/_config/agents/bmm-planner.customize.yaml:2: the YAML exceeds the limit on nesting depth or alias expansion. Reduce the nesting, and replace aliases with their values.
    error[unreadable]: the YAML exceeds the limit on nesting depth or alias expansion; the agent cannot be read
     --> _bmad/custom/bomb.agent.yaml:1:259
      |
    1 | ...[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[...
      |                                                                    ^
      |
      = help: Reduce the nesting, and replace aliases with their values.

    Found 1 error.
    note: nothing to change; no files were written
    skipped: _bmad/_config/agents/bmm-planner.customize.yaml:1: the YAML exceeds the limit on nesting depth or alias expansion. Reduce the nesting, and replace aliases with their values.
    ");
}

#[test]
fn commands_escape_control_sequences() {
    let sandbox = create_control_sequence_project();
    let lines = [
        "list",
        "show planner",
        "preview planner",
        "diff",
        "diff --format markdown",
        "check",
        "check --format github",
        "migrate",
        "reset planner --team --dry-run",
        &format!("show 'no{CONTROL_SEQUENCE}'"),
        &format!("'--{CONTROL_SEQUENCE}'"),
    ];
    for line in lines {
        let output = sandbox.run(&format!("--color always {line}"));
        assert!(
            is_escaped(&output.stdout)
                && is_escaped(&output.stderr)
                && (output.stdout + &output.stderr).contains("\\u009B"),
            "{line}"
        );
    }
}
