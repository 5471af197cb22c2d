//! The context that the rules receive while they check one layer of one target.

use std::{
    cell::OnceCell,
    collections::{HashMap, HashSet},
    sync::Arc,
};

use indexmap::IndexSet;

use super::{
    diagnostic::{Diagnostic, Fix},
    load_errors::check_file_loadable,
    located_value::LocatedValue,
    rule::Rule,
    rules::{bad_item_key, merge_conflict, secret},
    visitor::check_values,
};
use crate::{
    analysis::{Placeholders, get_placeholders},
    bmad::{Layer, LayerStack, NodeExt, OverrideLayer, SourceFile, Target, TargetSchema},
    document::{KeyPath, Node},
    error::Hint,
    fs::GlobMode,
    project::Project,
};

/// An override is a copy of the defaults if it sets at least this many declared fields, and at
/// least `MIN_COPIED_PERCENT` percent of all declared fields.
const MIN_COPIED_FIELDS: usize = 3;
const MIN_COPIED_PERCENT: usize = 80;

/// Checks both override files of the target of `stack`. With `GlobMode::Skip`, this is fast enough
/// to run on each keystroke.
pub(crate) fn check_target(
    project: &Project,
    stack: &LayerStack,
    glob_mode: GlobMode,
) -> Vec<Diagnostic> {
    OverrideLayer::ALL
        .into_iter()
        .flat_map(|layer| check_layer(project, stack, layer.into(), glob_mode))
        .collect()
}

/// Checks the file of `layer` in `stack`, and omits the suppressed diagnostics.
pub(crate) fn check_layer(
    project: &Project,
    stack: &LayerStack,
    layer: Layer,
    glob_mode: GlobMode,
) -> Vec<Diagnostic> {
    let mut diagnostics = Checker::new(project, stack, layer, glob_mode).run_rules();
    diagnostics.retain(|diagnostic| !diagnostic.is_suppressed());
    for diagnostic in &mut diagnostics {
        diagnostic.target = Some(stack.target().clone());
    }
    diagnostics
}

pub(super) struct Checker<'a> {
    pub project: &'a Project,
    pub stack: &'a LayerStack,
    pub layer: Layer,
    pub glob_mode: GlobMode,
    /// Whether the file started as a copy of the skill's `customize.toml`.
    pub is_defaults_copy: bool,
    pub placeholders: Placeholders<'a>,
    pub cache: RuleCache,
}

/// Data that a rule computes on first use, and reuses for the other values of the file.
#[derive(Default)]
pub(super) struct RuleCache {
    /// The dotted names and placeholders that occur in override values.
    pub referenced_names: OnceCell<HashSet<String>>,
    pub known_placeholders: OnceCell<Vec<String>>,
    pub settings_by_name: OnceCell<HashMap<String, IndexSet<KeyPath>>>,
    /// Every alias of every possible party member, in lower case.
    pub party_member_aliases: OnceCell<HashSet<String>>,
}

impl<'a> Checker<'a> {
    fn new(project: &'a Project, stack: &'a LayerStack, layer: Layer, glob_mode: GlobMode) -> Self {
        Self {
            project,
            stack,
            layer,
            glob_mode,
            is_defaults_copy: is_defaults_copy(stack, layer),
            placeholders: get_placeholders(project, stack),
            cache: RuleCache::default(),
        }
    }

    fn run_rules(&self) -> Vec<Diagnostic> {
        let mut diagnostics = Vec::new();
        diagnostics.extend(merge_conflict::check_markers_in_strings(self));
        diagnostics.extend(check_file_loadable(self));
        let document = self.file().parsed().ok();
        let root = document.map(|document| LocatedValue::from_root(document.root()));
        if let Some(root) = &root {
            diagnostics.extend(check_values(self, root));
            if !diagnostics.iter().any(Diagnostic::is_error) {
                diagnostics.extend(bad_item_key::check_merge_succeeds(self));
            }
        }
        diagnostics.extend(secret::check_layer_secrets(self, root.as_ref()));
        diagnostics
    }

    pub fn file(&self) -> &'a Arc<SourceFile> {
        self.stack.file(self.layer)
    }

    pub fn schema(&self) -> &'a TargetSchema {
        &self.stack.schema
    }

    pub fn target(&self) -> &'a Target {
        self.stack.target()
    }

    /// Returns the merge of this layer and all lower layers.
    pub fn merged(&self) -> &'a Node {
        self.stack.merged_through(self.layer)
    }

    /// Returns the value that an override inherits at `key`. The defaults inherit nothing.
    pub fn get_inherited_value(&self, key: &[String]) -> Option<&'a Node> {
        if !self.layer.is_override() {
            return None;
        }
        self.stack.get_inherited_root(self.layer).get_by_key(key)
    }

    /// Returns whether `value` is in the `[workflow]` table of an override. An agent's values also
    /// apply to the workflows that it starts, so the agent's skill alone does not determine which
    /// steps and placeholders are valid.
    pub fn is_workflow_override(&self, value: &LocatedValue) -> bool {
        self.layer.is_override() && value.key.first().is_some_and(|table| table == "workflow")
    }

    /// Returns the rendered skills that look up the setting `key`, or `None` if there are none.
    pub fn find_rendered_readers(&self, key: &KeyPath) -> Option<&'a Vec<Target>> {
        if !self.schema().is_config() {
            return None;
        }
        let readers_by_key = self.project.install.rendered_settings();
        readers_by_key.get(&key[key.len() - 1..]).or_else(|| readers_by_key.get(key))
    }

    /// Describes the consequence of a failure of BMad's resolver for the target.
    pub fn describe_resolver_failure(&self) -> String {
        let target = self.target();
        if self.schema().is_rendered {
            format!("{target} halts")
        } else {
            format!("BMad's resolver fails, and {target} may run without any of its overrides")
        }
    }

    /// Creates a diagnostic that points at the key of `value`, or at `value` if it has no key.
    pub fn create_diagnostic(
        &self,
        rule: Rule,
        value: &LocatedValue,
        message: String,
        help: impl Into<Hint>,
    ) -> Diagnostic {
        let node = value.node;
        let span = if node.key_span.is_empty() { &node.span } else { &node.key_span };
        Diagnostic {
            span: span.clone(),
            key: KeyPath::clone(&value.key),
            path: value.build_path(),
            ..Diagnostic::new(rule, self.file(), message, help)
        }
    }

    /// Creates the fix that replaces `node` with a string that contains its source text.
    pub fn create_quoting_fix(&self, node: &Node) -> Fix {
        Fix::ReplaceValue(self.file().text()[node.span.clone()].into())
    }

    /// Creates the fix that removes the inherited values from a copy of the defaults. Returns
    /// `None` for any other file.
    pub fn create_defaults_copy_fix(&self) -> Option<Fix> {
        self.is_defaults_copy.then_some(Fix::RemoveInheritedValues)
    }
}

fn is_defaults_copy(stack: &LayerStack, layer: Layer) -> bool {
    if !layer.is_override() || stack.schema.is_config() {
        return false;
    }
    let fields = &stack.schema.fields;
    let set_count = fields.keys().filter(|key| stack.get_local(layer, key).is_some()).count();
    set_count >= MIN_COPIED_FIELDS && set_count * 100 >= fields.len() * MIN_COPIED_PERCENT
}
