//! Merges a release's changes into the override values that were copied from a default.

use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::{
    bmad::{KeyPathExt, LayerStack, NodeExt, OverrideLayer, SchemaNode},
    document::{KeyPath, Node},
    merge::{TextConflict, Versions, merge_text_by_words},
    project::SkippedValue,
};

/// The new text of a value, `None` if it needs no change, or the conflicts.
type MergeOutcome = Result<Option<String>, Vec<TextConflict>>;

/// The values of one key that must change, and those that conflict.
#[derive(Default)]
pub(super) struct Rebase {
    pub texts: Vec<(OverrideLayer, String)>,
    pub conflicts: Vec<SkippedValue>,
}

/// Merges the change from `old_default` to `new_default` into the values of `key` in `stack`.
pub(super) fn rebase_copied_default(
    stack: &LayerStack,
    key: &KeyPath,
    old_default: &str,
    new_default: &str,
) -> Rebase {
    let is_item_field = matches!(stack.schema.look_up(key), SchemaNode::ItemField { .. });
    let mut rebase = Rebase::default();
    // The old and the new text of each value from which a layer may have been copied, nearest first.
    let mut sources = vec![(old_default, new_default.to_owned())];
    for layer in OverrideLayer::ALL {
        let Some(local) = stack.get_local(layer, key) else { continue };
        let Some(ours) = local.as_str() else { continue };
        let Some((base, theirs)) = sources.iter().find(|(base, _)| is_copy_of(ours, base)) else {
            continue;
        };
        // An item must repeat its unchanged fields, whereas any other equal value was pinned.
        if ours == *base && !is_item_field {
            continue;
        }

        match merge_value_text(Versions { base, ours, theirs }) {
            Ok(None) => {}
            Ok(Some(text)) => {
                rebase.texts.push((layer, text.clone()));
                sources.insert(0, (ours, text));
            }
            Err(conflicts) => {
                let reason = format!(
                    "`{}` was copied from a default, and this release changes the same words",
                    key.to_short_string()
                );
                let hint =
                    "The value is unchanged. Copy the parts of the new default that you need.";
                rebase.conflicts.push(SkippedValue {
                    hint: hint.into(),
                    conflicts,
                    ..SkippedValue::new(stack.file(layer), local.span.start, reason)
                });
            }
        }
    }
    rebase
}

/// Returns the strings in `root` and in its items, which replace an inherited value.
pub(super) fn list_replacing_values(root: &Node) -> Vec<(KeyPath, &str)> {
    let mut values = Vec::new();
    for (key, value) in root.list_leaves(&KeyPath::default()) {
        for item in value.elements() {
            if let Some(code) = item.code() {
                values.extend(item.list_leaves(&key.join(code)));
            }
        }
        values.push((key, value));
    }
    values.into_iter().filter_map(|(key, value)| Some((key, value.as_str()?))).collect()
}

/// Returns the length of the longest sequence of words that `left` and `right` share.
fn count_common_words(left: &str, right: &str) -> usize {
    let [left, right] = [left, right].map(|text| Vec::from_iter(text.split_whitespace()));
    let operations = capture_diff_slices(Algorithm::Myers, &left, &right);
    let equal = operations.iter().filter(|operation| operation.tag() == DiffTag::Equal);
    equal.map(|operation| operation.old_range().len()).sum()
}

/// Returns whether `text` equals `source`, or keeps more than half of its words. A `source` of one
/// word is a name or a path, which cannot be merged.
fn is_copy_of(text: &str, source: &str) -> bool {
    let word_count = source.split_whitespace().count();
    text == source || (word_count > 1 && count_common_words(text, source) * 2 > word_count)
}

/// Returns the number of words that must be inserted or deleted to turn `left` into `right`.
fn compute_word_distance(left: &str, right: &str) -> usize {
    left.split_whitespace().chain(right.split_whitespace()).count()
        - 2 * count_common_words(left, right)
}

/// Merges three versions of a string value. Text that ours only appends stays at the end, even if
/// theirs changes the last line.
fn merge_value_text(versions: Versions<&str>) -> MergeOutcome {
    let Versions { base, ours, theirs } = versions;
    // A blank default disables a feature, which the user has chosen to configure.
    if base == theirs || ours == theirs || theirs.trim().is_empty() {
        return Ok(None);
    }
    if ours == base {
        return Ok(Some(theirs.to_owned()));
    }
    // A teammate's upgrade may have merged the team value already.
    let is_nearer_to_theirs =
        compute_word_distance(ours, theirs) < compute_word_distance(ours, base);
    if is_nearer_to_theirs && ours.starts_with(theirs.trim_end()) {
        return Ok(None);
    }
    if let Some(appended) = ours.strip_prefix(base.trim_end())
        && appended.starts_with('\n')
    {
        return Ok(Some(format!("{}{appended}", theirs.trim_end())));
    }

    let terminated = versions.map(|text| format!("{}\n", text.trim_end()));
    let merged = merge_text_by_words(Versions {
        base: &terminated.base,
        ours: &terminated.ours,
        theirs: &terminated.theirs,
    });
    match merged.to_clean_text() {
        Some(text) if text == terminated.ours => Ok(None),
        Some(text) => Ok(Some(format!("{}{}", text.trim_end(), &ours[ours.trim_end().len()..]))),
        None if is_nearer_to_theirs && contains_change(versions) => Ok(None),
        None => Err(merged.list_conflicts()),
    }
}

/// Returns whether the shortest edit from base to ours passes through theirs.
fn contains_change(Versions { base, ours, theirs }: Versions<&str>) -> bool {
    compute_word_distance(base, theirs) + compute_word_distance(theirs, ours)
        <= compute_word_distance(base, ours)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn is_copy_of_rejects_unrelated_prose() {
        let source = "Review the change, and report the problems that the tests do not cover.";
        for (text, expected) in [
            ("Review the change, and report the risks that the tests do not cover.", true),
            ("Read the report, and cover the changes that these reviewers do not test.", false),
            ("", false),
        ] {
            assert_eq!(is_copy_of(text, source), expected, "{text}");
        }
    }

    #[test]
    fn merge_value_text_applies_change_once() {
        for (base, ours, theirs, expected) in [
            ("a b\n", "a b\n\nz\n", "a c\n", Some("a c\n\nz\n")),
            ("a b\n", "a b\nc\n\nz\n", "a b\nc\n", None),
            ("a b\nc\n", "a b\nc\n\nz\n", "a b\n", Some("a b\n\nz\n")),
            ("a b c d", "z b c d", "a b c e", Some("z b c e")),
            ("a b c d", "z b c e", "a b c e", None),
            ("a b c d", "a b c z", "", None),
        ] {
            let merged = merge_value_text(Versions { base, ours, theirs }).unwrap();
            assert_eq!(merged.as_deref(), expected, "{ours:?}");
        }
    }
}
