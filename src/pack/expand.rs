//! Decides which installed targets each override of a pack applies to, and adapts it to them.

use std::collections::{BTreeMap, BTreeSet};

use super::{PackContents, PackError, renames::resolve_skill_name};
use crate::{
    analysis::find_not_loaded_reason,
    bmad::{OverrideLayer, REVIEWERS_KEY, RULES_KEY, Target, TargetSchema},
    document::{Document, KeyPath, Node, ValueType},
    edit::{FieldAction, apply_change},
    error::Result,
    import::adapt_to_schema,
    project::{Adaptation, Project, RecordedOverride, TargetGroup},
};

#[derive(Default)]
pub struct ExpandedPack {
    /// In increasing precedence: the groups in the order of [`TargetGroup::ALL`], then the skills.
    pub overrides: Vec<RecordedOverride>,
    /// The skills that the pack has values for and that are not installed under any name.
    pub missing_skills: BTreeSet<Target>,
    /// The installed targets that were skipped because their defaults do not parse.
    pub invalid_targets: BTreeSet<Target>,
    /// The members of a group that were skipped because they are deprecated or load no override.
    pub inactive_skills: BTreeSet<Target>,
    /// The name of an override, with a key of it that none of its targets has.
    pub unknown_keys: Vec<(String, KeyPath)>,
}

pub(super) fn has_invalid_defaults(project: &Project, target: &Target) -> bool {
    project.install.is_target(target)
        && project.install.get_schema(target).files.iter().any(|file| file.parsed().is_err())
}

/// Returns whether an update changes `target`. Otherwise the target keeps its override and its part
/// of the record: its schema is unavailable in this checkout, but the skill may work in a
/// teammate's checkout.
pub(super) fn is_updatable(project: &Project, target: &Target) -> bool {
    let install = &project.install;
    let is_replaced = || {
        install.find_successor(target).is_some()
            || !install.list_replacement_skills(target).is_empty()
    };
    (install.is_target(target) || is_replaced()) && !has_invalid_defaults(project, target)
}

/// Returns the overrides that `contents` has for `layer` of the targets of `project`.
pub fn expand_pack(
    project: &Project,
    contents: &PackContents,
    layer: OverrideLayer,
) -> Result<ExpandedPack> {
    project.install.ensure_skills_installed()?;
    let mut expander = Expander { project, layer, expanded: ExpandedPack::default() };
    let mut overrides: Vec<_> = contents.overrides.iter().collect();
    overrides.sort_by_key(|(name, _)| {
        TargetGroup::from_name(name).map_or(usize::MAX, |group| group as usize)
    });
    let own_names: BTreeSet<&str> = overrides.iter().map(|(name, _)| name.as_str()).collect();
    for (name, text) in overrides {
        let document = parse_override(name, text, layer)?;
        if let Some(group) = TargetGroup::from_name(name) {
            let targets = expander.list_active_members(group);
            expander.add_override(name, &document, &targets)?;
            continue;
        }
        let skill = Target::from_name(name);
        let mut targets = resolve_skill_name(&project.install, &skill);
        if targets.is_empty() && !document.root().is_empty() {
            expander.expanded.missing_skills.insert(skill.clone());
        }
        // A pack may have a file for each name of a skill. The one for this release is used.
        targets.retain(|target| *target == skill || !own_names.contains(target.name()));
        for target in targets {
            if target == skill {
                expander.add_override(name, &document, &[target])?;
            } else {
                let adapted = adapt_to_schema(&document, &project.install.get_schema(&target));
                expander.add_override(&format!("{name}/{target}"), &adapted, &[target])?;
            }
        }
    }
    Ok(expander.expanded)
}

/// Parses the override `name` of a pack, and checks the types of its top-level arrays.
fn parse_override(name: &str, text: &str, layer: OverrideLayer) -> Result<Document> {
    let build_error =
        |message: String| PackError::InvalidOverride { name: name.to_owned(), message };
    let document =
        Document::parse(text.to_owned(), layer).map_err(|error| build_error(error.message))?;
    for (field, element_type, description) in [
        (RULES_KEY.name(), ValueType::String, "strings"),
        (REVIEWERS_KEY.name(), ValueType::Table, "tables"),
    ] {
        let is_valid = |array: &Node| {
            array.value_type() == ValueType::Array
                && array.elements().iter().all(|entry| entry.value_type() == element_type)
        };
        if !document.root().get(field).is_none_or(is_valid) {
            return Err(build_error(format!("`{field}` must be an array of {description}")).into());
        }
    }
    Ok(document)
}

struct Expander<'a> {
    project: &'a Project,
    layer: OverrideLayer,
    expanded: ExpandedPack,
}

impl Expander<'_> {
    fn list_active_members(&mut self, group: TargetGroup) -> Vec<Target> {
        let is_inactive = |target: &Target| {
            let skill = self.project.install.get_skill(target);
            skill.is_some_and(|skill| {
                skill.is_deprecated() || find_not_loaded_reason(self.project, target).is_some()
            })
        };
        let (inactive, active): (Vec<_>, _) =
            group.list_targets(&self.project.install).into_iter().partition(is_inactive);
        self.expanded.inactive_skills.extend(inactive);
        active
    }

    /// Records `document`, the override `name`, for each of `targets` that has any of its fields.
    fn add_override(&mut self, name: &str, document: &Document, targets: &[Target]) -> Result<()> {
        let root = document.root();
        let keys: Vec<KeyPath> =
            root.list_leaves(&KeyPath::default()).into_iter().map(|(key, _)| key).collect();
        let mut unknown_keys: BTreeSet<KeyPath> = keys.iter().cloned().collect();
        let mut recorded = RecordedOverride {
            name: name.to_owned(),
            text: document.text().to_owned(),
            applications: Vec::new(),
        };
        let mut reviewer_overrides: BTreeMap<String, RecordedOverride> = BTreeMap::new();
        for target in targets {
            if has_invalid_defaults(self.project, target) {
                // The schema of `target` is unknown, so it may declare any of `keys`.
                unknown_keys.clear();
                self.expanded.invalid_targets.insert(target.clone());
                continue;
            }
            let schema = self.project.install.get_schema(target);
            let adaptation = find_adaptation(&schema, root, &keys, name == target.name());
            unknown_keys.retain(|key| adaptation.omitted.contains(key));
            if adaptation.omitted.len() < keys.len() {
                recorded.add_target(target, adaptation);
            }
            if let Some(items) = self.build_reviewer_items(target, root)? {
                let create_override = || {
                    RecordedOverride::for_target(
                        &format!("{name}/reviewers/{target}"),
                        items.text(),
                        target,
                    )
                };
                reviewer_overrides
                    .entry(items.text().to_owned())
                    .or_insert_with(create_override)
                    .add_target(target, Adaptation::default());
            }
        }
        let overrides = [recorded].into_iter().chain(reviewer_overrides.into_values());
        self.expanded
            .overrides
            .extend(overrides.filter(|recorded| !recorded.applications.is_empty()));
        self.expanded
            .unknown_keys
            .extend(unknown_keys.into_iter().map(|key| (name.to_owned(), key)));
        Ok(())
    }

    /// Returns an override of `target` that has the top-level `reviewers` of `root` in each of its
    /// arrays of reviewers. Their instructions depend on the installed release.
    fn build_reviewer_items(&self, target: &Target, root: &Node) -> Result<Option<Document>> {
        let Some(reviewers) = root.get(REVIEWERS_KEY.name()) else { return Ok(None) };
        let mut stack = self.project.get_stack(target);
        if !stack.schema.look_up(&REVIEWERS_KEY).is_known() {
            return Ok(None);
        }
        for layer in OverrideLayer::ALL {
            stack = stack.with_file(stack.file(layer).with_document(Document::empty(layer)).into());
        }
        apply_change(
            &stack,
            self.layer,
            &FieldAction::Add(reviewers.elements().to_vec()).for_key(&REVIEWERS_KEY),
        )
    }
}

/// Returns the edits that fit `root`, whose leaves have `keys`, to `schema`. If `is_own_file`, the
/// author chose this target, so its tables are left for the lint rules to judge.
fn find_adaptation(
    schema: &TargetSchema,
    root: &Node,
    keys: &[KeyPath],
    is_own_file: bool,
) -> Adaptation {
    let table_rename = if is_own_file { None } else { schema.find_table_rename(root) };
    let is_known = |key: &KeyPath| match (&key[..], table_rename) {
        ([name], _) if name == RULES_KEY.name() => schema.look_up(&RULES_KEY).is_known(),
        ([name], _) if name == REVIEWERS_KEY.name() => schema.look_up(&REVIEWERS_KEY).is_known(),
        ([table, rest @ ..], Some([old_name, new_name])) if table == old_name => schema
            .look_up(
                &[new_name].into_iter().chain(rest.iter().map(String::as_str)).collect::<KeyPath>(),
            )
            .is_known(),
        _ => is_own_file || schema.look_up(key).is_known(),
    };
    let rules_field = root.get(RULES_KEY.name()).and(schema.find_facts_key()).cloned();
    Adaptation {
        table: table_rename.map(|[_, new_name]| new_name.to_owned()),
        omitted: keys.iter().filter(|key| !is_known(key)).cloned().collect(),
        rules_in_prompt: rules_field.is_some() && schema.find_handoff_key().is_some(),
        rules_field,
    }
}
