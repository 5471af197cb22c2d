//! `missing-prefix`: a fact that is a path without `file:`.

use super::{assert_fixable, assert_no_problems, format_facts_override};
use crate::{
    TEAM,
    support::{Sandbox, write_file},
};

#[test]
fn path_fact_gets_file_prefix() {
    for (fact, path) in [
        ("{project-root}/docs/decisions/fares.md", "docs/decisions/fares.md"),
        ("./docs/decisions/fares.md", "docs/decisions/fares.md"),
        ("docs/decisions/*.md", "docs/decisions/*.md"),
        ("docs/house style.md", "docs/house style.md"),
    ] {
        let sandbox = Sandbox::with_overrides(&[(TEAM, &format_facts_override(&[fact]))]);
        write_file(&sandbox.root.join("docs/house style.md"), "Style.");
        assert_fixable(&sandbox, "missing-prefix");
        assert_eq!(
            sandbox.read_override(TEAM),
            format_facts_override(&[&format!("file:{{project-root}}/{path}")])
        );
    }
}

#[test]
fn prose_fact_needs_no_file_prefix() {
    let facts = [
        "Node.js",
        "CI/CD",
        "docs",
        "docs/decisions",
        "{project-root}/docs is for people.",
        "Read docs/decisions/fares.md",
    ];
    assert_no_problems(&Sandbox::with_overrides(&[(TEAM, &format_facts_override(&facts))]));
}
