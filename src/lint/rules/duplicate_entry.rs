//! `duplicate-entry`: an entry equals an inherited entry, or an earlier entry of the same array.
//!
//! BMad appends arrays, so it loads the entry twice. The fix removes the entry, unless it is a step
//! that may be meant to run again.

use foldhash::HashMap;

use crate::{
    bmad::{Layer, NodeExt, count_copied_steps, is_ordered_step},
    document::Node,
    lint::{Checker, Diagnostic, Fix, LocatedValue, Rule},
};

/// Checks the entries of one array, in order.
pub struct DuplicateEntryFinder<'a> {
    checker: &'a Checker<'a>,
    entries: &'a [Node],
    /// The number of leading entries that are a copy of the inherited steps.
    copied_count: usize,
    /// The layer of the latest occurrence of each entry so far.
    seen_layers: HashMap<&'a Node, Layer>,
}

impl<'a> DuplicateEntryFinder<'a> {
    pub fn new(checker: &'a Checker<'a>, array: &'a Node, inherited: &'a [Node]) -> Self {
        let entries = array.elements();
        let copied_count = count_copied_steps(inherited, &Vec::from_iter(entries));
        let mut seen_layers: HashMap<&Node, Layer> =
            inherited.iter().map(|entry| (entry, entry.layer())).collect();
        seen_layers.reserve(entries.len());
        Self { checker, entries, copied_count, seen_layers }
    }

    /// Records `entry`, which is at `index` of the array, and reports it if it has occurred before.
    pub fn check_next_entry(&mut self, index: usize, entry: &LocatedValue) -> Option<Diagnostic> {
        let checker = self.checker;
        let previous_layer = self.seen_layers.insert(&self.entries[index], checker.layer)?;
        // `unsupported-value` takes precedence.
        if !entry.node.is_json_compatible() {
            return None;
        }
        let is_inherited = previous_layer != checker.layer;
        let location = if is_inherited {
            format!("the {previous_layer} layer")
        } else {
            "this file".to_owned()
        };
        let message = format!("this entry is already in {location}, so BMad loads it twice");
        let is_consecutive =
            index < self.copied_count || (index > 0 && self.entries[index - 1] == *entry.node);
        let (help, fix) = if checker.is_defaults_copy && is_inherited {
            (
                "Keep only the values that differ from `customize.toml`.",
                Some(Fix::RemoveInheritedValues),
            )
        } else if is_consecutive || !is_ordered_step(&entry.key, entry.node) {
            ("Remove it.", Some(Fix::RemoveValue))
        } else {
            (
                "Remove it, or mark it with `# skilltailor: allow(duplicate-entry)` if the step should run again.",
                None,
            )
        };
        Some(checker.create_diagnostic(Rule::DuplicateEntry, entry, message, help).with_fix(fix))
    }
}
