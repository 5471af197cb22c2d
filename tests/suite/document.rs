//! Strict TOML parsing, BMad's merge, and edits whose formatting `toml_edit` alone would not
//! preserve.

use serde_json::json;
use skilltailor::{
    bmad::{Layer, NodeExt, merge_values},
    document::{Document, KeyPath, Node, NodePath, Patch, PathSegment},
};

fn parse_document(text: &str) -> Document {
    Document::parse(text.to_owned(), Layer::Team).unwrap()
}

fn resolve_path(document: &Document, key: &str) -> NodePath {
    document.root().resolve_path(&key.parse::<KeyPath>().unwrap())
}

fn parse_value(text: &str) -> Node {
    Node::parse(text).unwrap()
}

#[test]
fn parse_rejects_invalid_toml_and_names_cause() {
    for (text, cause) in [
        ("a = { b = 1, }", "TOML 1.1"),
        ("a = { b = 1,\n c = 2 }", "TOML 1.1"),
        ("a = { b = 1 # no\n}", "TOML 1.1"),
        ("a = \"\\e\"", "TOML 1.1"),
        ("\"\\x41\" = 1", "TOML 1.1"),
        ("a = 07:32", "TOML 1.1"),
        ("a = 23:59:60", "out of range"),
        ("a = 0000-01-01", "out of range"),
        ("\u{feff}a = 1", "byte order mark"),
        ("a = \"open\nb = 1", "not closed"),
        ("a = \"\"\"open\nb = 1", "not closed"),
        ("a = \"D:\\work\\plans\"", "backslash"),
        ("```toml\na = 1\n```\n", "code fence"),
        ("a = “curly”", "curly quotes"),
        ("a =\u{a0}1", "space"),
        ("a = 1\rb = 2\r", "carriage return"),
        ("<<<<<<< ours\na = 1\n=======\na = 2\n>>>>>>> theirs\n", "conflict marker"),
    ] {
        let error = Document::parse(text.to_owned(), Layer::Team).expect_err(text);
        assert!(error.message.contains(cause), "{text:?}: {}", error.message);
    }
}

#[test]
fn parse_accepts_toml_1_0_that_resembles_toml_1_1() {
    let document =
        parse_document("a = { b = [\n1, # fine\n], c = \"\"\"\n\"\"\" }\nd = \"\\\\e\"\ne = '\\x'");
    assert_eq!(json!(document.root()), json!({"a": {"b": [1], "c": ""}, "d": "\\e", "e": "\\x"}));
}

#[test]
fn parse_converts_unescaped_crlf_in_string_to_lf() {
    assert_eq!(
        json!(parse_document("a = \"\"\"x\r\ny\\r\\n\"\"\"\r\nb = '''\r\nx\r\n'''").root()),
        json!({"a": "x\ny\r\n", "b": "x\n"})
    );
}

#[test]
fn parse_orders_keys_by_first_occurrence() {
    let document = parse_document("[[agent.menu]]\n[other]\n[agent]\nicon = 1");
    assert_eq!(
        json!(document.root()).to_string(),
        r#"{"agent":{"menu":[{}],"icon":1},"other":{}}"#
    );
}

#[test]
fn arrays_merge_by_key_only_when_every_element_has_it() {
    for (base, overrides, expected, has_invalid_key) in [
        ("[1]", "[1, 2]", "[1, 1, 2]", false),
        ("[1]", "[]", "[1]", false),
        ("[1]", "'text'", "'text'", false),
        ("{ a = 1, b = 2 }", "{ b = 3 }", "{ a = 1, b = 3 }", false),
        (
            "[{ code = 'A', x = 1 }, { code = 'B' }]",
            "[{ code = 'a' }, { code = 'A' }]",
            "[{ code = 'A' }, { code = 'B' }, { code = 'a' }]",
            false,
        ),
        ("[{ code = 'A', id = 'x' }]", "[{ id = 'x' }]", "[{ id = 'x' }]", false),
        (
            "[{ code = 'A' }]",
            "[{ code = 'A' }, { x = 1 }]",
            "[{ code = 'A' }, { code = 'A' }, { x = 1 }]",
            false,
        ),
        ("[]", "[{ code = 7 }]", "[{ code = 7 }]", true),
        ("'text'", "[{ code = 7 }]", "[{ code = 7 }]", false),
    ] {
        let mut result = parse_value(base);
        assert_eq!(
            merge_values(&mut result, &parse_value(overrides)).is_some(),
            has_invalid_key,
            "{base} + {overrides}"
        );
        assert_eq!(result, parse_value(expected), "{base} + {overrides}");
    }
}

#[test]
fn set_preserves_surrounding_text() {
    for (before, key, new_value, expected) in [
        ("", "a.x", "1", "[a]\nx = 1\n"),
        ("# only words\n", "a.x", "1", "# only words\n\n[a]\nx = 1\n"),
        (
            "[ 'a' ]\n# why\nx  =  'old'\t# how\n",
            "a.x",
            "\"new\"",
            "[ 'a' ]\n# why\nx  =  'new'\t# how\n",
        ),
        ("a.x = 1\nb = 2\na.y = 3", "a.z", "4", "a.x = 1\nb = 2\na.y = 3\na.z = 4"),
        (
            "[a]\r\n\tx=1\r\n\r\n[b]\r\n",
            "a.y",
            "'l1\\l2'",
            "[a]\r\n\tx=1\r\n\ty=\"l1\\\\l2\"\r\n\r\n[b]\r\n",
        ),
        (
            "[a]\r\nx = 1\r\n",
            "a.y",
            "\"one\\ntwo\"",
            "[a]\r\nx = 1\r\ny = \"\"\"\r\none\r\ntwo\"\"\"\r\n",
        ),
        ("a = { x = 1 } # tight\n", "a.y", "[2]", "a = { x = 1, y = [2] } # tight\n"),
        (
            "# top\n\n# on m\n[[a.m]]\nc = 1\n",
            "a.x",
            "1",
            "# top\n\n[a]\nx = 1\n\n# on m\n[[a.m]]\nc = 1\n",
        ),
        ("[a]\nx = 1\n", "a.m", "[{ code = 'K' }]", "[a]\nx = 1\n\n[[a.m]]\ncode = \"K\"\n"),
    ] {
        let document = parse_document(before);
        assert_eq!(
            document
                .set_value(&resolve_path(&document, key), &parse_value(new_value))
                .unwrap()
                .text(),
            expected
        );
    }
}

#[test]
fn append_matches_format_of_existing_elements() {
    for (before, expected) in [
        ("l = []", "l = [\n  \"n\",\n]"),
        ("l = ['a']", "l = ['a', 'n']"),
        ("l = [\"a\",\"b\",]", "l = [\"a\",\"b\",\"n\",]"),
        ("l = [\n\t\"a\" # on a\n]", "l = [\n\t\"a\", # on a\n\t\"n\"\n]"),
        (
            "l = [\n    \"a\", # on a\n    # later\n]",
            "l = [\n    \"a\", # on a\n    \"n\",\n    # later\n]",
        ),
        ("l = [\n  # none yet\n]", "l = [\n  # none yet\n  \"n\",\n]"),
    ] {
        let document = parse_document(before);
        assert_eq!(
            document.append_elements(&resolve_path(&document, "l"), &["n".into()]).unwrap().text(),
            expected
        );
    }
}

#[test]
fn remove_deletes_only_comments_of_removed_value() {
    let build_element_paths = |document: &Document, index| {
        vec![
            resolve_path(document, "t.l")[..]
                .iter()
                .cloned()
                .chain([PathSegment::Index(index)])
                .collect(),
        ]
    };
    for (before, index, expected) in [
        (
            "[t]\nl = [\n  # head\n  1, # one\n  2, # two\n]\n",
            0,
            "[t]\nl = [\n  # head\n  2, # two\n]\n",
        ),
        ("[t]\nl = [\n  1, # one\n  2 # two\n]\n", 1, "[t]\nl = [\n  1 # one\n]\n"),
        ("[t]\nl = [1, 2, 3] # all\n", 1, "[t]\nl = [1, 3] # all\n"),
        ("# top\n[t]\nl = [\n  # head\n  1, # one\n]\n", 0, "# top\n  # head\n"),
        (
            "# top\n\n[[t.l]] # one\n# inside\nc = 1\n\n# two\n[[t.l]]\nc = 2\n",
            0,
            "# top\n\n# two\n[[t.l]]\nc = 2\n",
        ),
    ] {
        let document = parse_document(before);
        assert_eq!(
            document.remove_values(&build_element_paths(&document, index)).unwrap().text(),
            expected
        );
    }
    let document = parse_document("# top\nt.x = 1 # gone\nt.y = 2\n");
    assert_eq!(
        document.remove_values(&[resolve_path(&document, "t.x")]).unwrap().text(),
        "# top\nt.y = 2\n"
    );
    assert_eq!(
        document.remove_values(&[resolve_path(&document, "t.no.such")]).unwrap().text(),
        document.text()
    );
}

#[test]
fn swap_moves_trailing_comments_but_not_leading_comments() {
    for (before, expected) in [
        ("l = [\n  # head\n  1, # one\n  2\n]", "l = [\n  # head\n  2,\n  1 # one\n]"),
        (
            "# top\n[[l]]\nc = 1 # one\n\n[[l]]\nc = 2\n",
            "# top\n[[l]]\nc = 2\n\n[[l]]\nc = 1 # one\n",
        ),
    ] {
        let document = parse_document(before);
        assert_eq!(
            document.swap_with_next(&resolve_path(&document, "l"), 0).unwrap().text(),
            expected
        );
    }
}

#[test]
fn apply_patch_sets_inserts_renames_and_removes() {
    let document = parse_document("a = 1 # kept\nb = [2]\nc = 3\nd = 4\n");
    let patch = Patch {
        values: vec![(resolve_path(&document, "a"), parse_value("5"))],
        insertions: vec![(resolve_path(&document, "b"), [(0, vec![parse_value("6")])].into())],
        renames: vec![(resolve_path(&document, "c"), "e".to_owned())],
        removals: vec![resolve_path(&document, "d")],
    };
    assert_eq!(document.apply_patch(&patch).unwrap().text(), "a = 5 # kept\nb = [6, 2]\ne = 3\n");
}

#[test]
fn edit_of_wrong_container_type_names_path_and_types() {
    let document = parse_document("a.b = 'text'\n");
    let error = document.set_value(&resolve_path(&document, "a.b.c"), &"x".into()).unwrap_err();
    assert_eq!(error.to_string(), "cannot edit `a.b`: expected a table, found a string");
    let error =
        document.append_elements(&resolve_path(&document, "a.b"), &["x".into()]).unwrap_err();
    assert_eq!(error.to_string(), "cannot edit `a.b`: expected an array, found a string");
}

#[test]
fn remove_of_dotted_table_keeps_comment_of_enclosing_inline_table() {
    let document = parse_document("a = { b.c = 1 } # about a\n");
    assert_eq!(
        document.remove_values(&[resolve_path(&document, "a.b")]).unwrap().text(),
        "# about a\n"
    );
}
