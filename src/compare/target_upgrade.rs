//! Computes the effects of an upgrade on one target.

use super::upgrade::{Effect, EffectKind};
use crate::{
    bmad::{Layer, LayerStack, NodeExt, OverrideLayer, SchemaNode, Target, ValueDiff, diff_values},
    document::{KeyPath, Node, ValueType},
    error::{Hint, SuggestedAction},
    fs::GlobMode,
    lint::{Diagnostic, Rule, Severity, check_layer, find_introduced_diagnostics},
    project::Project,
    text::{format_list, truncate_text},
};

/// Returns the effects on `target` of the upgrade from `current` to `upgraded`, which have the same
/// overrides. Overrides in layers above `max_layer` are ignored.
pub(super) fn compare_target(
    current: &Project,
    upgraded: &Project,
    target: &Target,
    max_layer: OverrideLayer,
) -> Vec<Effect> {
    let mut override_layers = OverrideLayer::ALL.to_vec();
    override_layers.retain(|&layer| layer <= max_layer && current.has_override(target, layer));
    let upgrade = TargetUpgrade {
        target,
        current,
        upgraded,
        old_stack: current.get_stack(target),
        new_stack: upgraded.get_stack(target),
        override_layers,
    };
    if !upgraded.install.is_target(target) {
        return vec![upgrade.describe_removed_target()];
    }
    if !current.install.is_target(target) {
        return vec![upgrade.describe_added_target()];
    }
    let mut effects = Vec::from_iter(upgrade.detect_deprecation());
    for &layer in &upgrade.override_layers {
        effects.extend(upgrade.compare_overridden_fields(layer));
        effects.extend(upgrade.find_new_problems(layer));
    }
    effects.extend(upgrade.compare_defaults());
    if max_layer == OverrideLayer::User {
        effects.extend(upgrade.find_dropped_user_settings());
    }
    effects
}

struct TargetUpgrade<'a> {
    target: &'a Target,
    current: &'a Project,
    upgraded: &'a Project,
    old_stack: LayerStack,
    new_stack: LayerStack,
    /// The layers that have an override of `target`.
    override_layers: Vec<OverrideLayer>,
}

impl TargetUpgrade<'_> {
    fn create_effect(&self, kind: EffectKind, message: impl Into<Hint>) -> Effect {
        Effect { target: self.target.clone(), kind, message: message.into(), diffs: Vec::new() }
    }

    fn format_override_files(&self) -> String {
        format_list(
            self.override_layers.iter().map(|layer| layer.format_file_name(self.target)),
            "and",
        )
    }

    /// Returns a sentence that names the skill that replaces the target after the upgrade.
    fn describe_successor(&self) -> String {
        let install = &self.upgraded.install;
        if let Some(successor) = install.find_successor(self.target) {
            return format!("{successor} replaces it.");
        }
        let candidates = install.list_replacement_skills(self.target);
        if candidates.is_empty() {
            return "It has no successor.".to_owned();
        }
        format!(
            "It has no successor, but the closest replacement is {}.",
            format_list(candidates, "or")
        )
    }

    fn describe_removed_target(&self) -> Effect {
        let successor_sentence = self.describe_successor();
        if self.override_layers.is_empty() {
            let message = format!("It can no longer be customized. {successor_sentence}");
            return self.create_effect(EffectKind::SkillRemoved, message);
        }
        let files = self.format_override_files();
        let mut message =
            Hint::from(format!("No skill reads {files} after the upgrade. {successor_sentence}"));
        if self.upgraded.install.find_successor(self.target).is_some() {
            message.action = Some(SuggestedAction::Migrate);
        }
        self.create_effect(EffectKind::Orphaned, message)
    }

    fn describe_added_target(&self) -> Effect {
        if self.override_layers.is_empty() {
            return self.create_effect(EffectKind::SkillAdded, "It is new.");
        }
        let message = format!("It reads {} after the upgrade.", self.format_override_files());
        self.create_effect(EffectKind::StartsApplying, message)
    }

    /// Returns an effect if the target has overrides and becomes deprecated.
    fn detect_deprecation(&self) -> Option<Effect> {
        let is_deprecated = |project: &Project| {
            project.install.get_skill(self.target).is_some_and(|skill| skill.is_deprecated())
        };
        if self.override_layers.is_empty()
            || !is_deprecated(self.upgraded)
            || is_deprecated(self.current)
        {
            return None;
        }
        let message = format!(
            "It is deprecated, and agents' menus bypass {}. {}",
            self.format_override_files(),
            self.describe_successor()
        );
        Some(self.create_effect(EffectKind::Bypassed, message))
    }

    /// Returns the effects on the fields and items that the override in `layer` sets.
    fn compare_overridden_fields(&self, layer: OverrideLayer) -> Vec<Effect> {
        let Some(root) = self.old_stack.get_local(layer, &[]) else { return Vec::new() };
        let (old_schema, new_schema) = (&self.old_stack.schema, &self.new_stack.schema);
        let mut effects = Vec::new();
        for (key, value) in root.list_leaves(&KeyPath::default()) {
            let is_removed =
                old_schema.look_up(&key).is_known() && !new_schema.look_up(&key).is_known();
            // If the skill halts on the removed field, `find_new_problems` reports the halt
            // instead.
            if is_removed && !new_schema.halts_on_undeclared() {
                let message =
                    format!("The field `{key}` is removed, so its {layer} override has no effect.");
                effects.push(self.create_effect(EffectKind::FieldRemoved, message));
                continue;
            }
            let codes = value.elements().iter().filter_map(Node::code);
            effects.extend(codes.filter_map(|code| self.compare_item(layer, &key.join(code))));
        }
        effects
    }

    /// Returns an effect if the upgrade adds or removes the default item at `key`, which the
    /// override in `layer` also has.
    fn compare_item(&self, layer: OverrideLayer, key: &KeyPath) -> Option<Effect> {
        let old_default = self.old_stack.schema.defaults.get_by_key(key);
        let new_default = self.new_stack.schema.defaults.get_by_key(key);
        match (old_default, new_default) {
            (None, Some(item)) => {
                let label =
                    item.get_str("description").or(item.get_str("name")).unwrap_or(key.name());
                let message =
                    format!("The {layer} item `{key}` starts replacing a default item: {label}");
                Some(self.create_effect(EffectKind::StartsReplacing, message))
            }
            (Some(_), None) => {
                let message = format!(
                    "The {layer} item `{key}` stops replacing a default item, and is added instead."
                );
                Some(self.create_effect(EffectKind::StopsReplacing, message))
            }
            _ => None,
        }
    }

    /// Returns the errors and warnings that the upgrade introduces in the override in `layer`.
    fn find_new_problems(&self, layer: OverrideLayer) -> Vec<Effect> {
        let before = check_with_skill_text(self.current, &self.old_stack, layer);
        let after = check_with_skill_text(self.upgraded, &self.new_stack, layer);
        let mut effects = Vec::new();
        for diagnostic in find_introduced_diagnostics(&before, &after) {
            let Diagnostic { rule, severity, key, message, help, .. } = diagnostic;
            // `compare_overridden_fields` reports a removed field.
            let is_removed_field =
                *rule == Rule::UnknownField && self.old_stack.schema.look_up(key).is_known();
            // A reference to a step that the upgrade removes is a problem, even if its severity is
            // `Note`.
            let is_problem = diagnostic.is_problem() || *rule == Rule::UnknownStep;
            // The other install is missing this project's files, so `MissingFile` is a false positive.
            if !is_problem || is_removed_field || *rule == Rule::MissingFile {
                continue;
            }
            let halts_skill = *severity == Severity::Error
                && (self.new_stack.schema.is_rendered
                    || matches!(rule, Rule::HaltsSkill | Rule::AmbiguousConfig));
            let kind = if halts_skill { EffectKind::Halts } else { EffectKind::NewProblem };
            effects.push(
                self.create_effect(kind, format!("In the {layer} layer, {message}. {}", help.text)),
            );
        }
        effects
    }

    fn compare_defaults(&self) -> Vec<Effect> {
        let diffs = diff_values(&self.old_stack.schema.defaults, &self.new_stack.schema.defaults);
        let (overridden_diffs, effective_diffs): (Vec<_>, Vec<_>) =
            diffs.into_iter().partition(|diff| self.is_overridden(diff));
        let mut effects = Vec::new();
        if !overridden_diffs.is_empty() {
            let message = "These defaults change, but the project still overrides them:";
            effects.push(Effect {
                diffs: overridden_diffs,
                ..self.create_effect(EffectKind::HiddenDefaultChanges, message)
            });
        }
        // The defaults of `config` are each project's installer answers, which an upgrade keeps.
        if !effective_diffs.is_empty() && !self.target.is_config() {
            let effect = if self.override_layers.is_empty() {
                self.create_effect(EffectKind::DefaultChanges, "These defaults change:")
            } else {
                self.create_effect(
                    EffectKind::CustomizedDefaultChanges,
                    "These defaults change, and the project does not override them:",
                )
            };
            effects.push(Effect { diffs: effective_diffs, ..effect });
        }
        effects
    }

    /// Returns whether an override replaces the default that `diff` changes. An override of an
    /// array only appends, so it overrides no entry.
    fn is_overridden(&self, diff: &ValueDiff) -> bool {
        if !self.new_stack.schema.look_up(&diff.key).is_known() {
            return false;
        }
        // An override replaces an item as a whole, except in the roster.
        let replaced_key = match self.old_stack.schema.look_up(&diff.key) {
            SchemaNode::ItemField { list, depth, .. } if !list.is_roster() => &diff.key[..depth],
            _ => &diff.key[..],
        };
        self.override_layers
            .iter()
            .filter_map(|&layer| self.old_stack.get_local(layer, replaced_key))
            .any(|local| local.value_type() != ValueType::Array || !diff.is_array())
    }

    /// Returns an effect for each setting of the installer's user file that the new release
    /// ignores.
    fn find_dropped_user_settings(&self) -> Vec<Effect> {
        let mut files = self.old_stack.schema.files.iter();
        let Some(file) = files.find(|file| file.layer == Layer::InstallerUser) else {
            return Vec::new();
        };
        let mut effects = Vec::new();
        for (key, value) in self.new_stack.list_unread_settings(file) {
            let message = format!(
                "`_bmad/config.user.toml` is no longer read, so `{key}` is no longer {}.",
                truncate_text(&value.to_string())
            );
            effects.push(self.create_effect(EffectKind::FieldRemoved, message));
        }
        effects
    }
}

/// Loads the text of the skill of `stack`, and checks the override in `layer`. With
/// `GlobMode::Skip`, the rules check placeholders and steps only against text that is already
/// loaded.
fn check_with_skill_text(
    project: &Project,
    stack: &LayerStack,
    layer: OverrideLayer,
) -> Vec<Diagnostic> {
    if let Some(skill) = project.install.get_skill(stack.target()) {
        skill.text();
    }
    check_layer(project, stack, layer.into(), GlobMode::Skip)
}
