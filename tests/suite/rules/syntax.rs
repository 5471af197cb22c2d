//! `syntax`: invalid TOML, and TOML 1.1.

use fastrand::Rng;
use skilltailor::{
    bmad::Layer,
    document::{Document, Node},
};

use super::{BRIEF, assert_fixable, diagnose_override, format_diagnostic, get_only_problem};
use crate::{
    PLANNER, TEAM,
    support::{Sandbox, write_file},
};

#[test]
fn message_describes_behavior_of_installed_release() {
    let sandbox = Sandbox::with_overrides(&[(TEAM, "x = ")]);
    // BMad's latest resolver script fails on the file, and the resolver of BMad 6.10 skips the
    // file.
    insta::assert_snapshot!(sandbox.run_rejected("check"), @"
    error[syntax]: string values must be quoted, expected literal string; BMad's resolver fails, and bmad-agent-planner may run without any of its overrides
     --> _bmad/custom/bmad-agent-planner.toml:1:5
      |
    1 | x = 
      |     ^
      |
      = help: Fix the TOML syntax at this position.

    ------- stderr -------
    Found 1 error.
    [exit code: 1]
    ");
    write_file(
        &sandbox.root.join("_bmad/_config/manifest.yaml"),
        "installation:\n  version: 6.10\n",
    );
    insta::assert_snapshot!(sandbox.run_rejected("check"), @"
    error[syntax]: string values must be quoted, expected literal string; BMad skips this whole file
     --> _bmad/custom/bmad-agent-planner.toml:1:5
      |
    1 | x = 
      |     ^
      |
      = help: Fix the TOML syntax at this position.

    ------- stderr -------
    Found 1 error.
    [exit code: 1]
    ");
}

#[test]
fn non_breaking_space_is_identified() {
    let text = "[workflow]\non_complete =\u{a0}\"Push.\"\n";
    insta::assert_snapshot!(diagnose_override(BRIEF, text, "syntax"), @"
    unexpected non-breaking, full-width or zero-width space; BMad's resolver fails, and bmad-brief may run without any of its overrides
    help: Replace it with an ASCII space.
    ");
}

#[test]
fn escaped_apostrophe_is_fixed_only_in_basic_string() {
    let text = "\u{feff}workflow.on_complete = \"The crew\\'s \\\\'rota.\" # Don\\'t\nworkflow.persistent_facts = ['a\\']\n";
    let sandbox = Sandbox::with_overrides(&[(BRIEF, text)]);
    sandbox.run_ok("check --fix");
    assert_eq!(
        sandbox.read_override(BRIEF),
        "workflow.on_complete = \"The crew's \\\\'rota.\" # Don\\'t\nworkflow.persistent_facts = ['a\\']\n"
    );
}

#[test]
fn toml_1_1_is_rewritten_with_its_comments() {
    let text = "[agent]\nicon = \"\\x41\\e\\\\e\"\nmenu = [\n  { # first\n    code = 'X', # second\n    description = 'D',\n    prompt = 'P',\n  }, # last\n]\n";
    let sandbox = Sandbox::with_overrides(&[(TEAM, text)]);
    insta::assert_snapshot!(format_diagnostic(&get_only_problem(&sandbox, "syntax")), @r"
    the escape sequence `\x` is TOML 1.1 syntax, which requires Python 3.15 or later; on earlier versions, BMad's resolver fails, and bmad-agent-planner may run without any of its overrides
    help: Write `\u00XX` for a character, or `\\` for a backslash.
    ");
    assert_fixable(&sandbox, "syntax");
    let expected = "[agent]\nicon = \"\\u0041\\u001B\\\\e\"\nmenu = [\n  # first\n  # second\n  { code = 'X', description = 'D', prompt = 'P' }, # last\n]\n";
    assert_eq!(sandbox.read_override(TEAM), expected);
    assert_eq!(sandbox.resolve_value(PLANNER, "/agent/icon"), "A\u{1b}\\e");
}

fn generate_padding(rng: &mut Rng) -> &'static str {
    rng.choice(["", " ", "\t", "\n", "\n\n  ", " # note, }\n", "# note \\e\n"]).unwrap()
}

fn generate_toml_1_1_value(rng: &mut Rng, depth: usize) -> String {
    const SCALARS: [&str; 8] = [
        "1",
        "true",
        r#""\e\\e\\\x7f""#,
        r"'\e\x'",
        "\"\"\"a,\n\\xe9 \\\n}\"\"\"",
        "'''\n#,\n'''",
        "\"é,\"",
        "-1.5e3",
    ];
    if depth == 0 || rng.u8(..3) == 0 {
        return rng.choice(SCALARS).unwrap().to_owned();
    }
    let is_table = rng.bool();
    let mut text = String::from(if is_table { "{" } else { "[" });
    let count = rng.usize(..4);
    for index in 0..count {
        text += generate_padding(rng);
        if is_table {
            text += &format!("\"\\x6b{index}\".a = ");
        }
        text += &generate_toml_1_1_value(rng, depth - 1);
        text += generate_padding(rng);
        if index + 1 < count || rng.bool() {
            text.push(',');
        }
    }
    text + generate_padding(rng) + if is_table { "}" } else { "]" }
}

#[test]
fn toml_1_1_conversion_preserves_data_and_comments() {
    for seed in 0..2000 {
        let mut rng = Rng::with_seed(seed);
        let line_ending = if rng.bool() { "\n" } else { "\r\n" };
        let value = generate_toml_1_1_value(&mut rng, 4);
        let text = format!("[table]\nkey = {value}").replace('\n', line_ending);
        let document = Document::from_toml_1_1(&text, Layer::Team.into())
            .unwrap_or_else(|| panic!("seed {seed}: {text}"));
        let converted = document.text();
        let reparsed = Document::parse(converted.to_owned(), Layer::Team).unwrap();
        assert_eq!(
            reparsed.root().get("table").unwrap().get("key"),
            Some(&Node::parse(&value).unwrap()),
            "seed {seed}"
        );
        assert_eq!(
            converted.matches("# note").count(),
            text.matches("# note").count(),
            "seed {seed}"
        );
        assert_eq!(
            converted.matches(line_ending).count(),
            converted.matches('\n').count(),
            "seed {seed}"
        );
        assert_eq!(
            Document::from_toml_1_1(converted, Layer::Team.into()).unwrap().text(),
            converted,
            "seed {seed}"
        );
    }
}
