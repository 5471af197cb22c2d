//! The goals in `assets/goals.toml`. Each maps a user's task to the fields that implement it.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::{
    bmad::{NodeExt, OverrideLayer, ROSTER, Target, VIRTUAL_TABLE},
    document::KeyPath,
    guide::{patch_goals::PatchGoal, query_values::QueryValue},
    project::{Project, TargetGroup},
    text::matches_wildcard,
};

pub static GUIDE: LazyLock<Guide> = LazyLock::new(|| {
    toml_edit::de::from_str(include_str!("../../assets/goals.toml"))
        .expect("assets/goals.toml should match the `Guide` struct")
});

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Guide {
    #[serde(rename = "goal")]
    pub goals: Vec<Goal>,
    pub(super) languages: Vec<String>,
}

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Goal {
    pub id: String,
    pub title: String,
    pub description: String,
    /// The words and phrases in a query that indicate this goal.
    #[serde(rename = "keywords")]
    pub keywords: Vec<String>,
    /// Like the keywords, but with a lower weight.
    pub(super) weak_keywords: Vec<String>,
    /// Wildcard patterns for the names of the skill fields that implement this goal.
    field_patterns: Vec<String>,
    /// Wildcard patterns for the dotted keys of the settings that implement this goal.
    setting_patterns: Vec<String>,
    /// An example value that replaces the field's own example.
    pub(super) example: Option<String>,
    /// The initial text of the input field.
    pub initial_text: String,
    /// The part of a query that is probably the value to write.
    query_value: Option<QueryValue>,
    /// Whether the last step shows the values and files that are loaded on activation, instead of
    /// changing a field.
    pub shows_cost: bool,
    /// Whether the last step offers to copy the current template.
    pub copies_template: bool,

    /// Whether one change can be applied to several targets.
    pub allows_multiple_targets: bool,
    /// The name of the group to which the change applies, unless the user names a target.
    group: Option<String>,
    /// The settings for which the team layer is recommended instead of `layer`.
    team_settings: Vec<String>,
    /// The change to shipped files that implements this goal, if no field does.
    pub patch: Option<PatchGoal>,
    /// The recommended layer.
    pub layer: OverrideLayer,
    /// The reason for recommending `layer`, as a clause.
    pub layer_reason: String,
    /// Advice on choosing a target, for when several kinds of target have a matching field.
    #[serde(rename = "target_advice")]
    pub target_advice: Option<String>,
    /// Whether `config` is listed before the skills.
    lists_config_first: bool,
    /// Whether an agent's entry in the roster is offered in addition to its fields.
    includes_roster_entry: bool,
}

impl Goal {
    /// Returns the fields that implement this goal for `target`, best match first. Each key is
    /// paired with the target that has it, which is `config` for a roster entry.
    pub fn find_fields(&self, project: &Project, target: &Target) -> Vec<(Target, KeyPath)> {
        let schema = project.install.get_schema(target);
        let patterns =
            if target.is_config() { &self.setting_patterns } else { &self.field_patterns };
        let mut fields = Vec::new();
        for pattern in patterns {
            let virtual_key = KeyPath::from_iter([VIRTUAL_TABLE, pattern]);
            if schema.look_up(&virtual_key).is_known() {
                fields.push((target.clone(), virtual_key));
            }
            for (key, field) in &schema.fields {
                let name = if target.is_config() { &key.to_string() } else { key.name() };
                if !field.is_read_only && matches_wildcard(pattern, name) {
                    fields.push((target.clone(), key.clone()));
                }
            }
        }
        if self.includes_roster_entry && !schema.layout.has_roster_from_skills && !fields.is_empty()
        {
            let roster_key = KeyPath::from_iter([ROSTER, target]);
            if project.get_stack(&Target::Config).merged().get_by_key(&roster_key).is_some() {
                fields.push((Target::Config, roster_key));
            }
        }
        fields
    }

    fn supports_target(&self, project: &Project, target: &Target) -> bool {
        match self.patch {
            Some(patch) => patch.supports_target(project, target),
            None => !self.find_fields(project, target).is_empty(),
        }
    }

    /// Whether any installed target has a field that implements this goal.
    pub fn is_available(&self, project: &Project) -> bool {
        project
            .install
            .list_targets()
            .into_iter()
            .any(|target| self.supports_target(project, target))
    }

    /// Returns the targets that have a field that implements this goal.
    pub fn list_targets(&self, project: &Project) -> Vec<Target> {
        let mut targets = project.install.list_targets();
        targets.retain(|target| self.supports_target(project, target));
        if self.lists_config_first {
            targets.sort_by_key(|target| !target.is_config());
        }
        targets.into_iter().cloned().collect()
    }

    pub fn default_group(&self) -> Option<TargetGroup> {
        TargetGroup::from_name(self.group.as_deref()?)
    }

    /// Returns the recommended layer for the field `key`, and the reason as a clause.
    pub fn recommend_layer(&self, key: &KeyPath) -> (OverrideLayer, &str) {
        if self.team_settings.contains(&key.to_string()) {
            (OverrideLayer::Team, "everyone reads the same documents")
        } else {
            (self.layer, &self.layer_reason)
        }
    }

    /// Returns the part of `query` that is the value for this goal, with its prefix.
    pub fn extract_value(&self, query: &str) -> Option<String> {
        Some(format!("{}{}", self.initial_text, self.query_value?.extract_from(query)?))
    }
}
