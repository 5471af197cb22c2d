//! Applies random edits to randomly formatted TOML, and compares each result with a JSON model.
//!
//! The documents contain comments, CRLF line endings, inline tables and dotted keys.

use std::{panic::RefUnwindSafe, slice};

use fastrand::Rng;
use serde_json::{Value, json};
use skilltailor::{
    document::{Document, KeyPath, Node, NodePath, PathSegment, SourceId, ValueType},
    error::Result,
};

use super::for_each_seed;
use crate::support::random::{TEXTS, Writer};

const EDITS_PER_SEQUENCE: usize = 8;

fn for_each_document(run_iteration: impl Fn(&Document, &mut Rng) + RefUnwindSafe) {
    for_each_seed(|rng| {
        let text = Writer::new(rng, false).generate_document();
        let document = Document::parse(text.clone(), SourceId::default())
            .unwrap_or_else(|error| panic!("{error:?} in\n{text}"));
        run_iteration(&document, rng);
    });
}

/// Returns the path of each descendant of `node`, whose own path is `path`.
fn list_descendant_paths(node: &Node, path: &[PathSegment]) -> Vec<NodePath> {
    let mut paths = Vec::new();
    for (segment, child) in node.children_with_segments() {
        let child_path = segment.appended_to(path);
        paths.extend(list_descendant_paths(child, &child_path));
        paths.push(child_path);
    }
    paths
}

/// Returns a random node of `document` that satisfies `predicate`, with its path.
fn choose_node<'a>(
    document: &'a Document,
    rng: &mut Rng,
    predicate: impl Fn(&Node) -> bool,
) -> Option<(NodePath, &'a Node)> {
    let get_node = |path: &NodePath| document.root().get_by_path(path).unwrap();
    let mut paths = list_descendant_paths(document.root(), &[]);
    paths.retain(|path| predicate(get_node(path)));
    let path = rng.choice(paths)?;
    let node = get_node(&path);
    Some((path, node))
}

fn is_container(node: &Node) -> bool {
    matches!(node.value_type(), ValueType::Array | ValueType::Table)
}

fn has_table_element(node: &Node) -> bool {
    node.elements().iter().any(|element| element.value_type() == ValueType::Table)
}

fn generate_string(rng: &mut Rng) -> Node {
    rng.choice(TEXTS).unwrap().into()
}

fn generate_table(rng: &mut Rng) -> Node {
    [("code", "NEW"), ("prompt", rng.choice(TEXTS).unwrap())].into_iter().collect()
}

/// Generates an element that `array` can contain without a change to its syntax.
fn generate_element(array: &Node, rng: &mut Rng) -> Node {
    if has_table_element(array) { generate_table(rng) } else { generate_string(rng) }
}

/// Parses `document` with `toml_edit` alone, so that the model is independent of the tested code.
fn parse_model(document: &Document) -> Value {
    toml_edit::de::from_str(&document.text().replace("\r\n", "\n")).unwrap()
}

fn get_model_value<'a>(model: &'a mut Value, path: &[PathSegment]) -> &'a mut Value {
    path.iter().fold(model, |value, segment| match segment {
        PathSegment::Name(name) => &mut value[name],
        PathSegment::Index(index) => &mut value[index],
    })
}

/// Removes the value at `path` from `model`, and each table member that becomes empty.
fn remove_from_model(model: &mut Value, path: &[PathSegment]) {
    let Some((last, parent_path)) = path.split_last() else { return };
    let is_parent_empty = match (get_model_value(model, parent_path), last) {
        (Value::Object(table), PathSegment::Name(name)) => {
            table.remove(name);
            table.is_empty()
        }
        (Value::Array(elements), PathSegment::Index(index)) => {
            elements.remove(*index);
            elements.is_empty()
        }
        _ => panic!("the model has no value at {path:?}"),
    };
    if is_parent_empty && matches!(parent_path.last(), Some(PathSegment::Name(_))) {
        remove_from_model(model, parent_path);
    }
}

fn is_subsequence(needle: &str, haystack: &str) -> bool {
    let mut remaining = haystack.bytes();
    needle.bytes().all(|byte| remaining.any(|other| other == byte))
}

/// Returns the edited document, after checking that the edit at `path` kept the line endings.
#[track_caller]
fn unwrap_edit(before: &Document, result: Result<Document>, path: &[PathSegment]) -> Document {
    let after = result.unwrap_or_else(|error| panic!("{error} at {path:?} in\n{}", before.text()));
    if before.text().contains('\r') {
        let text = after.text();
        assert_eq!(text.matches("\r\n").count(), text.matches('\n').count(), "{text:?}");
    }
    after
}

/// Applies one random edit that removes no value to both `document` and `model`.
fn apply_random_edit(document: &Document, model: &mut Value, rng: &mut Rng) -> Document {
    let Some((path, node)) = choose_node(document, rng, |_| true) else { return document.clone() };
    let model_value = get_model_value(model, &path);
    let length = node.elements().len();
    let result = match node.value_type() {
        ValueType::Array if length > 1 && rng.bool() => {
            let index = rng.usize(..length - 1);
            model_value.as_array_mut().unwrap().swap(index, index + 1);
            document.swap_with_next(&path, index)
        }
        ValueType::Array => {
            let (index, element) = (rng.usize(..=length), generate_element(node, rng));
            model_value.as_array_mut().unwrap().insert(index, json!(element));
            document.insert_elements(&[(path.clone(), [(index, vec![element])].into())])
        }
        ValueType::Table => {
            let (name, value) = (format!("key {}", rng.u64(..)), generate_string(rng));
            model_value[&name] = json!(value);
            document.set_value(&PathSegment::Name(name).appended_to(&path), &value)
        }
        _ => {
            let value = generate_string(rng);
            *model_value = json!(value);
            document.set_value(&path, &value)
        }
    };
    unwrap_edit(document, result, &path)
}

fn list_sorted_comments(document: &Document) -> Vec<&str> {
    let mut comments: Vec<&str> = document.list_comments().collect();
    comments.sort_unstable();
    comments
}

#[test]
fn edit_sequence_matches_model_and_keeps_every_comment() {
    for_each_document(|original, rng| {
        let mut document = original.clone();
        let mut model = parse_model(original);
        for _ in 0..EDITS_PER_SEQUENCE {
            document = apply_random_edit(&document, &mut model, rng);
            assert_eq!(parse_model(&document), model, "{}", original.text());
            assert_eq!(list_sorted_comments(&document), list_sorted_comments(original));
        }
    });
}

#[test]
fn replacing_scalar_changes_no_other_byte() {
    for_each_document(|before, rng| {
        let Some((path, old)) = choose_node(before, rng, |node| !is_container(node)) else {
            return;
        };
        let value = generate_string(rng);
        let after = unwrap_edit(before, before.set_value(&path, &value), &path);
        let mut expected = parse_model(before);
        *get_model_value(&mut expected, &path) = json!(value);
        assert_eq!(parse_model(&after), expected);
        assert!(after.text().starts_with(&before.text()[..old.span.start]));
        assert!(after.text().ends_with(&before.text()[old.span.end..]));
    });
}

#[test]
fn adding_value_only_inserts_bytes_and_removing_it_restores_text() {
    for_each_document(|before, rng| {
        let (container_path, container) = match choose_node(before, rng, is_container) {
            Some(chosen) if rng.usize(..8) > 0 => chosen,
            _ => (NodePath::new(), before.root()),
        };
        let mut expected = parse_model(before);
        let mut path = container_path.clone();
        let result = if container.value_type() == ValueType::Array {
            let element = generate_element(container, rng);
            get_model_value(&mut expected, &path).as_array_mut().unwrap().push(json!(element));
            path.push(PathSegment::Index(container.elements().len()));
            before.append_elements(&container_path, &[element])
        } else {
            if rng.bool() {
                path.push(PathSegment::Name("new table".to_owned()));
            }
            path.push(PathSegment::Name("new_key".to_owned()));
            let value = match rng.usize(..3) {
                0 => generate_string(rng),
                1 => vec![generate_string(rng)].into(),
                _ => vec![generate_table(rng)].into(),
            };
            *get_model_value(&mut expected, &path) = json!(value);
            before.set_value(&path, &value)
        };
        let after = unwrap_edit(before, result, &path);
        assert_eq!(parse_model(&after), expected);
        assert!(before.list_comments().eq(after.list_comments()));

        // Removing the value also deletes its container or table header, unless the container has
        // another inline value.
        let has_other_value = !container.elements().is_empty()
            || container.members().any(|(_, member)| {
                member.value_type() != ValueType::Table && !has_table_element(member)
            });
        if has_other_value || container_path.is_empty() {
            assert!(is_subsequence(before.text(), after.text()), "{:?}", after.text());
            let restored = unwrap_edit(&after, after.remove_values(slice::from_ref(&path)), &path);
            assert_eq!(restored.text(), before.text(), "via {:?}", after.text());
        }
    });
}

#[test]
fn removing_value_only_deletes_bytes_and_keeps_other_comments() {
    for_each_document(|before, rng| {
        let Some((path, removed)) = choose_node(before, rng, |_| true) else { return };
        let after = unwrap_edit(before, before.remove_values(slice::from_ref(&path)), &path);
        let mut expected = parse_model(before);
        remove_from_model(&mut expected, &path);
        assert_eq!(parse_model(&after), expected);
        assert!(is_subsequence(after.text(), before.text()));

        let assert_kept = |comment: &str| {
            assert!(
                after.text().contains(comment),
                "lost {comment} at {path:?} in\n{}",
                before.text()
            );
        };
        let start = removed.descendants().map(|node| node.span.start).min().unwrap();
        let end = removed.descendants().map(|node| node.span.end).max().unwrap();
        for comment in before.list_comments().filter(|comment| comment.starts_with("# above")) {
            if !(start..end).contains(&before.text().find(comment).unwrap()) {
                assert_kept(comment);
            }
        }
        // A path without array indices identifies the same value before and after the removal.
        for kept_path in list_descendant_paths(after.root(), &[]) {
            if kept_path.iter().all(|segment| segment.name().is_some())
                && let Some(node) = before.root().get_by_path(&kept_path)
                && node.value_type() == ValueType::String
                && let Some(comment) = before.get_comments(node).trailing
            {
                assert_kept(&comment);
            }
        }
    });
}

#[test]
fn batch_removal_equals_sequential_removal() {
    for_each_document(|before, rng| {
        let Some((array_path, array)) = choose_node(before, rng, |node| node.elements().len() > 1)
        else {
            return;
        };
        let mut paths = Vec::new();
        for index in 0..array.elements().len() {
            if rng.bool() {
                paths.push(PathSegment::Index(index).appended_to(&array_path));
            }
        }
        let mut sequential = before.clone();
        for path in paths.iter().rev() {
            sequential =
                unwrap_edit(&sequential, sequential.remove_values(slice::from_ref(path)), path);
        }
        let batched = unwrap_edit(before, before.remove_values(&paths), &array_path);
        assert_eq!(parse_model(&batched), parse_model(&sequential));
    });
}

#[test]
fn swapping_twice_restores_text() {
    for_each_document(|before, rng| {
        let Some((path, _)) = choose_node(before, rng, |node| node.elements().len() > 1) else {
            return;
        };
        let swapped = unwrap_edit(before, before.swap_with_next(&path, 0), &path);
        let mut expected = parse_model(before);
        get_model_value(&mut expected, &path).as_array_mut().unwrap().swap(0, 1);
        assert_eq!(parse_model(&swapped), expected);
        let restored = unwrap_edit(&swapped, swapped.swap_with_next(&path, 0), &path);
        assert_eq!(restored.text(), before.text());
    });
}

#[test]
fn key_round_trips_through_its_display_form() {
    for_each_seed(|rng| {
        let key: KeyPath = (0..rng.usize(1..4)).map(|_| rng.choice(TEXTS).unwrap()).collect();
        assert_eq!(key.to_string().parse::<KeyPath>().unwrap(), key);
    });
}
