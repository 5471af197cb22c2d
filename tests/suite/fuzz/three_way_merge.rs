//! Fuzzes the three-way merge with two randomly edited copies of a random document.

use fastrand::Rng;
use serde_json::{Value, json};
use skilltailor::{
    bmad::Layer,
    document::{Document, Node, NodePath, PathSegment, ValueType},
    merge::{MergeResult, MergeScope, ThreeWayMerge},
};

use super::for_each_seed;
use crate::support::random::Writer;

/// An edited copy of the base document.
struct Side {
    document: Document,
    /// The strings that the edits added. Each string is unique across both sides of the merge.
    added_values: Vec<String>,
}

fn list_paths(node: &Node, parent: &[PathSegment]) -> Vec<NodePath> {
    let mut paths = Vec::new();
    for (segment, child) in node.children_with_segments() {
        let path = segment.appended_to(parent);
        paths.extend(list_paths(child, &path));
        paths.push(path);
    }
    paths
}

/// Applies up to four random edits to `base`. Each added value starts with `side_name`.
fn generate_side(base: &Document, side_name: &str, rng: &mut Rng) -> Side {
    let mut document = base.clone();
    let mut added_values = Vec::new();
    for edit_index in 0..rng.usize(..5) {
        let Some(path) = rng.choice(list_paths(document.root(), &[])) else { break };
        let text = format!("{side_name} value {edit_index}");
        let value = Node::from(text.as_str());
        let node = document.root().get_by_path(&path).unwrap();
        let has_tables = node.elements().iter().any(|entry| entry.value_type() == ValueType::Table);
        let result = match node.value_type() {
            _ if has_tables || rng.usize(..4) == 0 => document.remove_values(&[path]),
            ValueType::Array => document.append_elements(&path, &[value]),
            ValueType::Table => document.set_value(
                &PathSegment::Name(format!("key{edit_index}")).appended_to(&path),
                &value,
            ),
            _ => document.set_value(&path, &value),
        };
        document = result.unwrap();
        added_values.push(text);
    }
    added_values.retain(|text| document.text().contains(text));
    Side { document, added_values }
}

fn merge_sides(ours: &Document, base: &Document, theirs: &Document) -> MergeResult {
    ThreeWayMerge { ours, base, theirs, scope: MergeScope::WholeFile }.run().unwrap_or_else(
        |error| {
            panic!(
                "{error}\nbase:\n{}\nours:\n{}\ntheirs:\n{}",
                base.text(),
                ours.text(),
                theirs.text()
            )
        },
    )
}

/// Parses `document` with toml_edit alone, independently of the code under test.
fn parse_to_json(document: &Document) -> Value {
    let mut data = toml_edit::de::from_str(&document.text().replace("\r\n", "\n")).unwrap();
    remove_empty_containers(&mut data);
    data
}

/// Removes the empty arrays and tables from `data`. An empty container overrides no value, so the
/// merge treats it as absent.
fn remove_empty_containers(data: &mut Value) {
    if let Value::Object(table) = data {
        table.values_mut().for_each(remove_empty_containers);
        table.retain(|_, value| *value != json!([]) && *value != json!({}));
    }
}

/// Calls `test` with the base, our side and their side, once for each seed.
fn for_each_merge_input(test: impl Fn(&Document, &Side, &Side) + std::panic::RefUnwindSafe) {
    for_each_seed(|rng| {
        let base =
            Document::parse(Writer::new(rng, false).generate_document(), Layer::Team).unwrap();
        let ours = generate_side(&base, "our", rng);
        let theirs = generate_side(&base, "their", rng);
        test(&base, &ours, &theirs);
    });
}

#[test]
fn merge_keeps_our_text_if_theirs_adds_no_change() {
    for_each_merge_input(|base, ours, _| {
        for theirs in [base, &ours.document] {
            let result = merge_sides(&ours.document, base, theirs);
            assert_eq!(result.document.text(), ours.document.text(), "base:\n{}", base.text());
            assert!(result.conflicts.is_empty());
        }
    });
}

#[test]
fn merge_returns_their_data_if_ours_is_unchanged() {
    for_each_merge_input(|base, _, theirs| {
        let result = merge_sides(base, base, &theirs.document);
        assert_eq!(
            parse_to_json(&result.document),
            parse_to_json(&theirs.document),
            "{}",
            base.text()
        );
        assert!(result.conflicts.is_empty());
    });
}

#[test]
fn merge_keeps_each_added_value_or_reports_conflict() {
    for_each_merge_input(|base, ours, theirs| {
        let result = merge_sides(&ours.document, base, &theirs.document);
        let merged = parse_to_json(&result.document).to_string();
        for value in &ours.added_values {
            assert!(merged.contains(value), "lost {value:?} from:\n{}", ours.document.text());
        }
        let conflicting_values = result.conflicts.iter().flat_map(|conflict| &conflict.theirs);
        let reported: String = conflicting_values.map(Node::to_string).collect();
        for value in &theirs.added_values {
            assert!(
                merged.contains(value) || reported.contains(value),
                "lost {value:?} from:\n{}\nours:\n{}",
                theirs.document.text(),
                ours.document.text()
            );
        }
    });
}
