//! `encoding`: a byte order mark, or text that is not UTF-8.

use crate::{TEAM, support::Sandbox};

#[test]
fn non_utf8_file_is_reported_and_not_edited() {
    let utf16: Vec<u8> = "[agent]\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let mut transcript = String::new();
    for bytes in [[b"\xff\xfe", &utf16[..]].concat(), utf16, b"agent.role = 'caf\xe9'".to_vec()] {
        let sandbox = Sandbox::with_overrides(&[]);
        sandbox.write_override(TEAM, bytes);
        assert_eq!(sandbox.list_problem_rules(), ["encoding"]);
        transcript += &sandbox.run_rejected("set planner --team icon x").to_string();
    }
    insta::assert_snapshot!(transcript, @"
    ------- stderr -------
    error: cannot read $TMP/harbor/_bmad/custom/bmad-agent-planner.toml:1: the text is not UTF-8
    hint: Save the file as UTF-8.
    [exit code: 1]
    ------- stderr -------
    error: cannot read $TMP/harbor/_bmad/custom/bmad-agent-planner.toml:1: the text contains NUL bytes, and may be UTF-16
    hint: Save the file as UTF-8.
    [exit code: 1]
    ------- stderr -------
    error: cannot read $TMP/harbor/_bmad/custom/bmad-agent-planner.toml:1: the text is not UTF-8
    hint: Save the file as UTF-8.
    [exit code: 1]
    ");
}

#[test]
fn v7_accepts_bom() {
    let sandbox = Sandbox::v7_with_overrides(&[("bmad-agent-pm.toml", "\u{feff}agent.icon = 'A'")]);
    sandbox.run_ok("check");
    sandbox.run_ok("preview pm");
    let output = sandbox.run_ok("resolve --skill .agents/skills/bmad-agent-pm --root a --root b");
    assert_eq!(output.parse_json()["agent"]["icon"], "A");
}
