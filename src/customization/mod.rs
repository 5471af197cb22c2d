//! A customization is one value in one layer, grouped across all targets that have it.
//!
//! Customizations are derived from the override files, and are never stored.

mod collect;

use std::{collections::HashSet, path::PathBuf, sync::Arc};

pub use collect::{collect_customizations, find_shared_customization, list_customizations};
use serde::{Serialize, Serializer};

use crate::{
    analysis::count_value_tokens,
    bmad::{
        FACTS_FIELD, FieldSchema, NodeExt, OverrideLayer, PathReference, REVIEWERS_KEY, RULES_KEY,
        Target, parse_path_reference,
    },
    document::{KeyPath, Node},
    draft::{MoveValue, Operation, UnknownFieldPolicy},
    edit::{FieldAction, list_real_keys},
    project::Project,
    text::compute_similarity,
};

/// The minimum `compute_similarity` of two sentences that are near duplicates.
const MIN_DUPLICATE_SIMILARITY: f64 = 0.7;
/// The maximum number of near duplicates that fit on the screen. An edit must not change a
/// duplicate that is not displayed.
const MAX_NEAR_DUPLICATES: usize = 3;
const MAX_SOURCE_LINE_CHARS: usize = 200;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Customization {
    /// The key without its `agent.` or `workflow.` prefix, so that it is the same for agents and
    /// workflows.
    pub key: Arc<str>,
    #[serde(serialize_with = "serialize_as_json")]
    pub value: Node,
    pub layer: OverrideLayer,
    pub targets: Vec<Target>,
    /// The pack that added the value to at least one of `targets`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pack: Option<String>,
    /// For each of `targets`: the full key, and whether the value is an entry of an array.
    #[serde(skip)]
    pub locations: Vec<(KeyPath, bool)>,
}

/// The location of a customization in one target.
struct Occurrence<'a> {
    target: &'a Target,
    key: &'a KeyPath,
    /// Whether the value is an entry of the array at `key`, and not the whole value of `key`.
    is_entry: bool,
}

/// Serializes `value` as JSON, converting the TOML values that have no JSON equivalent.
fn serialize_as_json<S: Serializer>(value: &Node, serializer: S) -> Result<S::Ok, S::Error> {
    value.to_json().serialize(serializer)
}

impl Customization {
    /// The layer, the short key and the value, which identify a customization regardless of its
    /// targets.
    pub fn identity(&self) -> (OverrideLayer, &str, &Node) {
        (self.layer, &self.key, &self.value)
    }

    pub fn is_rule(&self) -> bool {
        self.locations[0].0 == *RULES_KEY
    }

    /// Returns a word for the kind of value, such as `rule` or `reviewer`.
    pub fn classify_value(&self, project: &Project) -> &'static str {
        let (key, _) = &self.locations[0];
        let schema = project.install.get_schema(&self.targets[0]);
        let field_key = schema.find_enclosing_field(key);
        let field = schema.look_up(&field_key).field();
        match field_key.name() {
            _ if field.is_some_and(|field| field.is_path) => "template",
            _ if self.parse_path_reference(project).is_some() => "file",
            _ if field_key == *REVIEWERS_KEY
                || schema.list_reviewer_arrays().any(|(key, _)| *key == field_key) =>
            {
                "reviewer"
            }
            _ if field.is_some_and(FieldSchema::is_roster) => "roster",
            _ if schema.is_config() => "setting",
            "rules" => "rule",
            FACTS_FIELD => "fact",
            "principles" => "principle",
            "menu" => "menu",
            "communication_style" => "tone",
            "role" | "identity" | "icon" => "persona",
            "on_complete"
            | "external_handoffs"
            | "activation_steps_prepend"
            | "activation_steps_append" => "step",
            _ => "value",
        }
    }

    /// Estimates the tokens of the value in its first target, and of the files that it loads.
    pub fn count_tokens(&self, project: &Project) -> u64 {
        let stack = project.get_stack(&self.targets[0]);
        let (key, _) = &self.locations[0];
        let mut value = &self.value;
        // The stored item of a reviewer surrounds its focus with the instructions of its list.
        if key.starts_with(&REVIEWERS_KEY) {
            let real_keys = list_real_keys(&stack.schema, key);
            let stored_item = real_keys.iter().find_map(|key| stack.get_local(self.layer, key));
            value = stored_item.unwrap_or(value);
        }
        count_value_tokens(project, &stack, std::slice::from_ref(value))
    }

    fn get_occurrence(&self, index: usize) -> Occurrence<'_> {
        let (key, is_entry) = &self.locations[index];
        Occurrence { target: &self.targets[index], key, is_entry: *is_entry }
    }

    fn list_occurrences(&self) -> impl Iterator<Item = Occurrence<'_>> {
        (0..self.targets.len()).map(|index| self.get_occurrence(index))
    }

    /// Whether any scalar in the value contains `text`, case-insensitively.
    pub fn contains_text(&self, text: &str) -> bool {
        let text = text.to_lowercase();
        let mut scalars = self.value.descendants().filter(|node| node.is_empty());
        scalars.any(|scalar| scalar.to_text().to_lowercase().contains(&text))
    }

    /// Returns the `candidates` that have a similar sentence in the same field and layer of other
    /// targets, most similar first. Each target occurs in at most one result.
    pub fn find_near_duplicates<'a>(&self, candidates: &'a [Self]) -> Vec<&'a Self> {
        let Some(sentence) = self.value.as_str().filter(|text| text.contains(' ')) else {
            return Vec::new();
        };
        let mut covered_targets: HashSet<&Target> = self.targets.iter().collect();
        let mut similar_candidates = Vec::new();
        for candidate in candidates {
            if candidate.layer == self.layer
                && candidate.key == self.key
                && !candidate.has_any_target(&covered_targets)
                && let Some(candidate_text) = candidate.value.as_str()
            {
                let similarity = compute_similarity(sentence, candidate_text);
                if similarity >= MIN_DUPLICATE_SIMILARITY {
                    similar_candidates.push((similarity, candidate));
                }
            }
        }
        similar_candidates.sort_by(|(a, _), (b, _)| b.total_cmp(a));
        let mut duplicates = Vec::new();
        for (_, candidate) in similar_candidates {
            if duplicates.len() < MAX_NEAR_DUPLICATES && !candidate.has_any_target(&covered_targets)
            {
                covered_targets.extend(&candidate.targets);
                duplicates.push(candidate);
            }
        }
        duplicates
    }

    fn has_any_target(&self, targets: &HashSet<&Target>) -> bool {
        self.targets.iter().any(|target| targets.contains(target))
    }

    /// Returns the first file that contains the value, and the value's longest source line. A
    /// search of the git history for that line finds the value's author.
    pub fn find_source_line(&self, project: &Project) -> (PathBuf, String) {
        let file = project.get_stack(&self.targets[0]).file(self.layer).clone();
        let text = file.text();
        let source = text.get(self.value.span.clone()).filter(|source| !source.is_empty());
        // A rule that is only a paragraph of a prompt has no span of its own.
        let lines = source.or(self.value.as_str()).unwrap_or_default().lines();
        let longest_line = lines.max_by_key(|line| line.len()).unwrap_or_default();
        (file.path.clone(), longest_line.chars().take(MAX_SOURCE_LINE_CHARS).collect())
    }

    /// Parses the value as a path, if it is a template or a `file:` entry.
    pub fn parse_path_reference(&self, project: &Project) -> Option<PathReference<'_>> {
        let Occurrence { target, key, .. } = self.get_occurrence(0);
        let schema = project.install.get_schema(target);
        parse_path_reference(self.value.as_str()?, schema.look_up(key).field())
    }

    /// Returns a copy with `target` as its only target, or `None` if `target` is missing the value.
    pub fn restrict_to_target(&self, target: &Target) -> Option<Self> {
        let index = self.targets.iter().position(|candidate| candidate == target)?;
        Some(Self {
            targets: vec![target.clone()],
            locations: vec![self.locations[index].clone()],
            ..self.clone()
        })
    }

    /// Returns the key that the value would have in `target`, if `target` has an equivalent field.
    pub fn find_key_in_target(&self, project: &Project, target: &Target) -> Option<KeyPath> {
        project.install.get_schema(target).find_equivalent_key(self.get_occurrence(0).key)
    }

    /// Returns the operations that replace the value with `new_value` in every target. An array
    /// entry keeps its index.
    pub fn build_replace_operations(&self, new_value: &Node) -> Vec<Operation> {
        let build_replacement = |Occurrence { target, key, is_entry }| {
            let action = if is_entry {
                FieldAction::Replace { old: self.value.clone(), new: new_value.clone() }
            } else {
                FieldAction::Set(new_value.clone())
            };
            self.build_change_operation(target, key, action)
        };
        self.list_occurrences().map(build_replacement).collect()
    }

    /// Returns the operations that move the value to the other layer in every target. Each has
    /// `force` as its [`MoveValue::force`].
    pub fn build_move_operations(&self, force: bool) -> Vec<Operation> {
        let build_move = |occurrence: Occurrence| {
            Operation::Move(MoveValue {
                target: occurrence.target.clone(),
                key: occurrence.key.clone(),
                entry: if occurrence.is_entry { Some(self.value.clone()) } else { None },
                to: self.layer.other(),
                force,
            })
        };
        self.list_occurrences().map(build_move).collect()
    }

    /// Returns the operations after which exactly `new_targets` have the value. If `new_targets` is
    /// empty, they remove it from every target.
    pub fn build_retarget_operations(
        &self,
        project: &Project,
        new_targets: &[Target],
    ) -> Vec<Operation> {
        let mut operations = Vec::new();
        for Occurrence { target, key, is_entry } in self.list_occurrences() {
            if !new_targets.contains(target) {
                let action = if is_entry {
                    FieldAction::Remove(vec![self.value.clone()])
                } else {
                    FieldAction::Unset
                };
                operations.push(self.build_change_operation(target, key, action));
            }
        }
        for target in new_targets.iter().filter(|target| !self.targets.contains(target)) {
            operations.extend(self.build_add_operation(project, target));
        }
        operations
    }

    /// Returns the operation that adds the value to `target`, if `target` has an equivalent field.
    fn build_add_operation(&self, project: &Project, target: &Target) -> Option<Operation> {
        let key = self.find_key_in_target(project, target)?;
        let stack = project.get_stack(target);
        // The value is appended to a hook, so that the hook's existing steps are kept.
        let is_hook =
            stack.schema.look_up(&key).field().is_some_and(|field| field.is_string_or_list);
        let is_string = stack.merged().get_by_key(&key).and_then(Node::as_str).is_some();
        let action = if is_hook || (self.get_occurrence(0).is_entry && !is_string) {
            FieldAction::Add(vec![self.value.clone()])
        } else {
            FieldAction::Set(self.value.clone())
        };
        Some(self.build_change_operation(target, &key, action))
    }

    fn build_change_operation(
        &self,
        target: &Target,
        key: &KeyPath,
        action: FieldAction,
    ) -> Operation {
        Operation::Change {
            target: target.clone(),
            layer: self.layer,
            change: action.for_key(key),
            unknown_field_policy: UnknownFieldPolicy::Allow,
        }
    }
}
