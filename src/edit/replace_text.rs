//! Replaces plain text in all local values of one layer.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::{
    EditError, apply_change, protected_spans::ProtectedSpans, virtual_fields::reword_prompt_rules,
};
use crate::{
    bmad::{LayerStack, NodeExt, OverrideLayer, TargetSchema},
    document::{Document, KeyPath, Node, NodePath, Patch, PathSegment},
    error::Result,
    text::is_blank,
};

/// The fields that contain an item's code or refer to one. They are never changed.
const CODE_FIELDS: [&str; 5] = ["code", "id", "members", "after", "default_party"];

/// Replaces `old` with `new` in every value, except where that would split a protected span.
///
/// An item keeps its code. An entry that becomes blank, or equal to another entry, is removed.
#[derive(Clone, Copy)]
pub struct TextReplacement<'a> {
    pub old: &'a str,
    pub new: &'a str,
    /// Returns whether a word is the name of an installed skill.
    pub is_skill: &'a dyn Fn(&str) -> bool,
    /// The maximum size of a file, in bytes.
    pub max_size: u64,
}

pub struct ReplacementResult {
    /// The edited document, or `None` if no match was replaced.
    pub document: Option<Document>,
    /// The number of matches that were skipped because they split a protected span.
    pub protected_count: usize,
}

impl TextReplacement<'_> {
    pub fn apply_to_layer(
        self,
        stack: &LayerStack,
        layer: OverrideLayer,
    ) -> Result<ReplacementResult> {
        let document = stack.file(layer).document()?;
        let mut visitor = ReplacementVisitor {
            replacement: self,
            schema: &stack.schema,
            layer,
            new_values: Vec::new(),
            removed_paths: Vec::new(),
            output_size: 0,
            protected_count: 0,
        };
        let inherited = stack.get_inherited_root(layer);
        visitor.visit_children(document.root(), Some(inherited), &[], &KeyPath::default())?;

        // The subagent's prompt quotes each rule and rewrites `file:`, so it may not match `old`.
        let protected_count = visitor.protected_count;
        let facts_key = stack.schema.find_facts_key().cloned().unwrap_or_default();
        let prompt_change =
            reword_prompt_rules(stack, layer, |rule| visitor.replace_matches(rule, &facts_key))?;

        let ReplacementVisitor { new_values, removed_paths, .. } = visitor;
        if new_values.is_empty() && removed_paths.is_empty() {
            return Ok(ReplacementResult { document: None, protected_count });
        }
        let patch = Patch { values: new_values, removals: removed_paths, ..Patch::default() };
        let edited = document.apply_patch(&patch)?;
        let mut edited = edited.append_lost_comments(&[document], &[])?;
        if let Some(change) = prompt_change {
            let stack = stack.with_file(Arc::new(stack.file(layer).with_document(edited.clone())));
            edited = apply_change(&stack, layer, &change)?.unwrap_or(edited);
        }
        Ok(ReplacementResult { document: Some(edited), protected_count })
    }
}

/// Collects the edits that a [`TextReplacement`] makes in one document.
struct ReplacementVisitor<'a> {
    replacement: TextReplacement<'a>,
    schema: &'a TargetSchema,
    layer: OverrideLayer,
    new_values: Vec<(NodePath, Node)>,
    removed_paths: Vec<NodePath>,
    /// The total size of the changed values, in bytes.
    output_size: u64,
    protected_count: usize,
}

impl ReplacementVisitor<'_> {
    /// Visits the table or array `node`, which is at `path` and `key`. `inherited` is the value of
    /// `key` in the lower layers.
    fn visit_children(
        &mut self,
        node: &Node,
        inherited: Option<&Node>,
        path: &[PathSegment],
        key: &KeyPath,
    ) -> Result<()> {
        let mut unchanged_entries: HashSet<&str> =
            inherited.into_iter().flat_map(Node::elements).filter_map(Node::as_str).collect();
        let mut changed_entries = Vec::new();
        for (segment, child) in node.children_with_segments() {
            let field_name = segment.name().cloned();
            let field_name = field_name.as_deref();
            if field_name.is_some_and(|name| CODE_FIELDS.contains(&name)) {
                continue;
            }
            let child_path = segment.appended_to(path);
            let child_key = field_name.or(child.code()).map_or(key.clone(), |name| key.join(name));
            let Some(text) = child.as_str() else {
                let inherited_child = field_name.and_then(|name| inherited?.get(name));
                self.visit_children(child, inherited_child, &child_path, &child_key)?;
                continue;
            };
            match self.replace_matches(text, &child_key)? {
                Some(new_text) if field_name.is_none() && new_text != text => {
                    changed_entries.push((child_path, text, new_text));
                }
                Some(new_text) => self.new_values.push((child_path, new_text.as_str().into())),
                None => {
                    unchanged_entries.insert(text);
                }
            }
        }
        // Entries that were already equal stay duplicates, because a step may be repeated
        // intentionally. Entries that become equal are deduplicated.
        let mut original_texts: HashMap<String, &str> = HashMap::default();
        for (entry_path, text, new_text) in changed_entries {
            let is_redundant = is_blank(&new_text)
                || unchanged_entries.contains(&*new_text)
                || *original_texts.entry(new_text.clone()).or_insert(text) != text;
            if is_redundant {
                self.removed_paths.push(entry_path);
            } else {
                self.new_values.push((entry_path, new_text.as_str().into()));
            }
        }
        Ok(())
    }

    /// Returns `text`, a value of `key`, with its matches replaced, or `None` if no match is
    /// replaceable.
    fn replace_matches(&mut self, text: &str, key: &KeyPath) -> Result<Option<String>> {
        let TextReplacement { old, new, is_skill, max_size } = self.replacement;
        if !text.contains(old) {
            return Ok(None);
        }
        let spans = ProtectedSpans::new(text, self.schema.look_up(key).field(), is_skill);
        let (matches, protected_matches): (Vec<_>, Vec<_>) = text
            .match_indices(old)
            .map(|(start, _)| start..start + old.len())
            .partition(|range| spans.is_replaceable(range));
        self.protected_count += protected_matches.len();
        if matches.is_empty() {
            return Ok(None);
        }
        // The size is checked before the string is allocated.
        let kept_size = (text.len() - matches.len() * old.len()) as u64;
        self.output_size += kept_size + matches.len() as u64 * new.len() as u64;
        if self.output_size > max_size {
            let file_name = self.layer.format_file_name(&self.schema.target);
            return Err(EditError::FileTooLarge { file_name, max_size }.into());
        }
        let mut new_text = String::new();
        let mut offset = 0;
        for range in matches {
            new_text.extend([&text[offset..range.start], new]);
            offset = range.end;
        }
        Ok(Some(new_text + &text[offset..]))
    }
}
