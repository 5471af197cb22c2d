//! The scope of a value: its recipients, its stage, and the cases in which it is not applied.

pub(super) mod aggregate;
mod gaps;
mod reviewers;
mod roster;
mod setting;

use std::path::PathBuf;

use indexmap::IndexSet;

use self::{
    gaps::{find_direct_start_gap, find_one_shot_gap, find_shim_gap, find_subagent_gap},
    reviewers::find_reviewer_gap,
    roster::compute_roster_scope,
    setting::compute_setting_scope,
};
use super::{
    copies::find_home_copies,
    loading::{NotLoadedReason, find_not_loaded_reason},
};
use crate::{
    bmad::{
        LayerStack, LoadMechanism, NodeExt, OverrideLayer, ROSTER, Stage, Target, contains_word,
        is_virtual_key,
    },
    document::{KeyPath, Node},
    edit::{FieldChange, list_real_keys},
    project::Project,
};

#[derive(Clone, Debug, PartialEq)]
pub struct Scope {
    pub recipients: Recipients,
    /// `None` for a setting, and for a merged scope whose values have different stages.
    pub stage: Option<Stage>,
    pub gaps: Vec<ScopeGap>,
}

/// The skills that receive a value, or the reason why no skill receives it.
#[derive(Clone, Debug, PartialEq)]
pub enum Recipients {
    /// These agents, and the workflows that they start.
    Agents(Vec<Target>),
    /// These workflows, whether they are started directly or by an agent.
    Workflows(Vec<Target>),
    /// The skills that read a setting from `config`.
    Readers(Vec<Target>),
    /// Party mode, which is the only reader of the roster.
    Party,
    /// No recipients, because BMad does not load the overrides of this skill.
    NotLoaded(Target, NotLoadedReason),
    /// No recipients, because this skill never reads this field.
    Unused(Target, KeyPath),
    /// No recipients, because this array of lenses does not run while `review` has this value.
    Unselected(KeyPath, String),
}

impl Recipients {
    /// Whether the value has no recipients.
    pub fn is_empty(&self) -> bool {
        matches!(self, Self::NotLoaded(..) | Self::Unused(..) | Self::Unselected(..))
    }
}

/// A case in which a value is not applied, although the user may expect it to be.
#[derive(Clone, Debug, PartialEq)]
pub struct ScopeGap {
    pub kind: GapKind,
    pub fix: Option<GapFix>,
}

/// The skills or runs that do not receive a value.
#[derive(Clone, Debug, PartialEq)]
pub enum GapKind {
    /// These workflows on an agent's menu, when the user starts them without the agent.
    DirectStarts(Vec<Target>),
    /// The coding subagent, whose whole prompt is this handoff field.
    Subagent(KeyPath),
    /// The runs that use this other array of reviewers.
    OtherReviewers(KeyPath),
    /// These deprecated aliases of the skill, which pass their own value for the field.
    Shims(Vec<Target>),
    /// These skills, which read this different value from a `config.yaml`.
    ConfigYaml(Vec<Target>, String),
    /// These skills, whose `config.yaml` is shared and so cannot contain a user setting.
    SharedConfigYaml(Vec<Target>),
    /// Small changes, which the main agent implements without this handoff field.
    OneShot(KeyPath),
    /// The default party, which contains only the members of this group.
    DefaultParty(String),
    /// The coding tool that runs this different copy of the skill.
    OtherCopy(PathBuf),
}

/// The change that removes a [`ScopeGap`].
#[derive(Clone, Debug, PartialEq)]
pub enum GapFix {
    /// Apply `change` to the override of each of `targets` in `layer`.
    Edit { targets: Vec<Target>, layer: OverrideLayer, change: Box<FieldChange> },
    /// Apply the fix of `config-not-read`, which rewrites each `config.yaml`.
    UpdateConfigYaml,
}

/// The `values` that `layer` sets for the field or item `key` in `stack`. If `values` is empty, a
/// scope is computed for an arbitrary value.
#[derive(Clone, Copy)]
pub struct FieldValues<'a> {
    pub stack: &'a LayerStack,
    pub layer: OverrideLayer,
    pub key: &'a KeyPath,
    pub values: &'a [Node],
}

impl<'a> FieldValues<'a> {
    /// Returns the value of `key` in `stack`, merged through `layer`.
    fn get_merged_value(&self, key: &KeyPath) -> Option<&'a Node> {
        self.stack.merged_through(self.layer).get_by_key(key)
    }

    /// Returns the fix that applies `change` to `targets` in `layer`. Returns `None` if there are
    /// no targets, or no values to apply.
    fn build_fix(&self, targets: Vec<Target>, change: FieldChange) -> Option<GapFix> {
        if self.values.is_empty() || targets.is_empty() {
            return None;
        }
        Some(GapFix::Edit { targets, layer: self.layer, change: change.into() })
    }
}

/// Returns the scope of `field_values`, or `None` if it cannot be determined.
pub fn compute_scope(project: &Project, field_values: FieldValues) -> Option<Scope> {
    if is_virtual_key(field_values.key) {
        let keys = list_real_keys(&field_values.stack.schema, field_values.key);
        let scope =
            compute_skill_scope(project, FieldValues { key: keys.first()?, ..field_values })?;
        // A virtual field is written to each route, so a new value has none of these gaps.
        let is_covered = |kind: &GapKind| {
            field_values.values.is_empty()
                && matches!(kind, GapKind::Subagent(_) | GapKind::OtherReviewers(_))
        };
        return Some(Scope {
            gaps: scope.gaps.into_iter().filter(|gap| !is_covered(&gap.kind)).collect(),
            ..scope
        });
    }
    if !field_values.stack.schema.is_config() {
        return compute_skill_scope(project, field_values);
    }
    if field_values.key.first()? == ROSTER {
        compute_roster_scope(project, field_values.key)
    } else {
        compute_setting_scope(project, field_values)
    }
}

/// Returns the scope of the setting `key`, whose merged value in `stack` is `value`.
pub fn compute_merged_setting_scope(
    project: &Project,
    stack: &LayerStack,
    key: &KeyPath,
    value: &Node,
) -> Option<Scope> {
    // Scope gaps are reported only for an override, not for a value that the installer wrote.
    let (layer, values) = match value.layer().as_override() {
        Some(layer) => (layer, std::slice::from_ref(value)),
        None => (OverrideLayer::Team, &[][..]),
    };
    compute_scope(project, FieldValues { stack, layer, key, values })
}

/// Like [`compute_scope`], for a field of an agent or a workflow.
fn compute_skill_scope(project: &Project, field_values: FieldValues) -> Option<Scope> {
    let FieldValues { stack, key, .. } = field_values;
    let skill = project.install.get_skill(stack.target())?;
    if !stack.schema.look_up(key).is_known() {
        return None;
    }
    let field_key = stack.schema.find_enclosing_field(key);
    if let Some(recipients) = find_reason_not_applied(project, field_values, &field_key) {
        return Some(Scope { recipients, stage: None, gaps: Vec::new() });
    }
    if skill.text().load_mechanism == LoadMechanism::Unknown {
        return None;
    }
    let mut gaps = Vec::new();
    let recipients = if key[0] == "agent" {
        gaps.extend(find_direct_start_gap(project, field_values));
        Recipients::Agents(vec![skill.target.clone()])
    } else {
        gaps.extend(find_subagent_gap(field_values));
        gaps.extend(find_one_shot_gap(field_values));
        gaps.extend(find_reviewer_gap(field_values));
        gaps.extend(find_shim_gap(project, field_values, &field_key));
        Recipients::Workflows(vec![skill.target.clone()])
    };
    if let Some(copy) = find_home_copies(project, skill).into_iter().next() {
        gaps.push(ScopeGap { kind: GapKind::OtherCopy(copy), fix: None });
    }
    Some(Scope { recipients, stage: Some(Stage::for_key(key)), gaps })
}

/// Returns why `field_values` does not apply to its own skill, or `None` if it does. `field_key` is the
/// key of the field that contains `field_values`.
fn find_reason_not_applied(
    project: &Project,
    field_values: FieldValues,
    field_key: &KeyPath,
) -> Option<Recipients> {
    let FieldValues { stack, layer, key, .. } = field_values;
    let target = stack.target();
    if let Some(reason) = find_not_loaded_reason(project, target) {
        return Some(Recipients::NotLoaded(target.clone(), reason));
    }
    if is_field_unused(project, stack, field_key) {
        return Some(Recipients::Unused(target.clone(), field_key.clone()));
    }
    if let Some(review_mode) = stack.find_excluding_review_mode(layer, field_key) {
        return Some(Recipients::Unselected(field_key.clone(), review_mode.to_owned()));
    }
    if stack
        .schema
        .look_up(key)
        .field()
        .is_some_and(|field| field.is_for_roster && !field.is_read_only)
    {
        return Some(Recipients::Party);
    }
    None
}

/// Whether the skill of `stack` never reads the field `key`. Unless the skill is rendered, a
/// reference to the field in another value counts as a read.
pub fn is_field_unused(project: &Project, stack: &LayerStack, key: &KeyPath) -> bool {
    let Some(skill) = project.install.get_skill(stack.target()) else { return false };
    if !skill.unused_fields().contains(key) {
        return false;
    }
    if stack.schema.is_rendered {
        return true;
    }
    let dotted_key = key.to_string();
    !stack
        .merged()
        .descendants()
        .filter_map(Node::as_str)
        .any(|text| contains_word(text, &dotted_key))
}

/// Returns the skills on the menu of `agent`, merged through `layer`.
pub fn list_menu_skills(agent: &LayerStack, layer: OverrideLayer) -> IndexSet<Target> {
    let items = agent.get_entries(layer, "menu").iter();
    items.filter_map(|item| item.get_str("skill")).map(Target::from_name).collect()
}
