//! Migrates one override of a renamed or removed skill to its destination targets.

use std::{
    collections::{BTreeSet, HashSet},
    sync::Arc,
};

use super::{
    Migration,
    hooks::{append_step, is_hook, is_joinable},
    notes::{describe_hook_timing, describe_removed_default},
};
use crate::{
    bmad::{LayerStack, NodeExt, OverrideId, OverrideLayer, SourceFile, Target},
    document::{Document, FileContent, Node, NodePath},
    error::{Hint, Result, SuggestedAction},
    import::{
        IncomingFile, SourceConflicts, ValidatedValue, adapt_to_schema,
        skip_values_without_successor,
    },
    merge::{ConflictPolicy, LeafValue, MergeOutcome, collect_all_leaf_values},
    project::{OperationResult, Project, SkippedValue, is_link_to_user_file},
    text::is_blank,
};

pub(super) struct MigrationSource<'a> {
    migration: &'a Migration,
    /// The project before the migration started.
    original: &'a Project,
    /// The old skill, and the layer of `file`.
    pub id: OverrideId,
    pub file: Arc<SourceFile>,
    pub leaves: Vec<LeafValue>,
    pub destinations: Vec<Destination>,
}

/// A target that receives the values of a [`MigrationSource`].
pub(super) struct Destination {
    pub target: Target,
    /// The source document, with the table and field names of `target`.
    document: Document,
    /// The leaves of `document`. Each has the same index as in [`MigrationSource::leaves`].
    pub leaves: Vec<LeafValue>,
}

/// The migration action for one value and one destination.
#[derive(Clone, Copy, PartialEq)]
enum ValueAction {
    Merge,
    /// The value is a hook that conflicts. It is reported as skipped, with a hint to join it.
    SuggestJoin,
    Join,
    /// The value only repeats the old default, and is removed without being merged.
    Discard,
    /// [`Migration::only_value`] selects another value.
    Ignore,
}

/// The result of migrating a source to one destination.
struct DestinationResult {
    /// The indices of the leaves that the destination now contains or does not need.
    migrated_indices: BTreeSet<usize>,
    /// The values that failed validation, which another target may accept.
    rejected: Vec<SkippedValue>,
    conflicts: Vec<SkippedValue>,
}

impl<'a> MigrationSource<'a> {
    /// Loads the override `name` from `project`. Returns the reason as a skipped value if the file
    /// cannot be migrated. `original` is the project before the migration started.
    pub fn load(
        original: &'a Project,
        project: &Project,
        name: &str,
        migration: &'a Migration,
    ) -> std::result::Result<Self, Box<SkippedValue>> {
        let install = &project.install;
        let file = project.get_file(name);
        let skip_file = |reason: &str| Err(Box::new(SkippedValue::new(&file, 0, reason)));
        let Some(id) = OverrideId::from_file_name(name) else {
            return skip_file(
                "invalid override name: rename it to `<skill>.toml` or `<skill>.user.toml`",
            );
        };
        if id.layer == OverrideLayer::Team
            && is_link_to_user_file(project.fs(), &install.root, &file.path)
        {
            return skip_file("not migrated to the team layer: it is a link to a user file");
        }
        let mut targets = migration.destinations.clone();
        if targets.is_empty() {
            let successor = install.find_successor(&id.target);
            targets.extend(successor.filter(|successor| install.is_target(successor)).cloned());
        } else {
            targets.retain(|target| *target != id.target && !target.is_config());
        }
        if targets.is_empty() && install.is_target(&id.target) {
            return skip_file(&format!("{} reads this file, and has no successor", id.target));
        }
        let document = file
            .parsed()
            .map_err(|load_error| Box::new(SkippedValue::from_load_error(&file, load_error)))?;
        let mut destinations = Vec::new();
        for target in targets {
            log::debug!("migrating {name:?} to {target}");
            let document = adapt_to_schema(document, &install.get_schema(&target));
            destinations.push(Destination {
                leaves: collect_all_leaf_values(&document),
                document,
                target,
            });
        }
        let leaves = collect_all_leaf_values(document);
        Ok(Self { migration, original, id, file, leaves, destinations })
    }

    pub fn list_targets(&self) -> Vec<Target> {
        self.destinations.iter().map(|destination| destination.target.clone()).collect()
    }

    /// Returns whether the leaf at `index` had no effect, because it equals the old skill's default.
    fn repeats_old_default(&self, destination: &Destination, index: usize) -> bool {
        let leaf = &self.leaves[index];
        if leaf.is_entry {
            return false;
        }
        let install = &self.original.install;
        let equals_default =
            match install.get_schema(&self.id.target).defaults.get_by_key(&leaf.key) {
                Some(old_default) => *old_default == leaf.value,
                // The old default is unknown. A blank value is assumed to equal it, unless it would
                // clear a default of the destination.
                None => {
                    let schema = install.get_schema(&destination.target);
                    let new_default = schema.defaults.get_by_key(&destination.leaves[index].key);
                    leaf.value.as_str().is_some_and(is_blank)
                        && new_default.is_none_or(|default| is_blank(&default.to_text()))
                }
            };
        equals_default && !self.overrides_team_value(leaf)
    }

    /// Returns whether `leaf` is a user value that overrides a different team value of the old skill.
    fn overrides_team_value(&self, leaf: &LeafValue) -> bool {
        if self.id.layer != OverrideLayer::User {
            return false;
        }
        let team_file =
            self.original.get_file(&OverrideLayer::Team.format_file_name(&self.id.target));
        let Ok(team_document) = team_file.parsed() else { return false };
        team_document.root().get_by_key(&leaf.key).is_some_and(|value| *value != leaf.value)
    }

    /// Adds the values that could conflict with those of another source to `source_conflicts`.
    pub fn register_values(&self, source_conflicts: &mut SourceConflicts) {
        for destination in &self.destinations {
            for (index, leaf) in destination.leaves.iter().enumerate() {
                let is_joined = self.migration.joins_hooks && is_hook(&leaf.key);
                if !is_joined && !self.repeats_old_default(destination, index) {
                    source_conflicts.add_value(&destination.target, &self.file, leaf);
                }
            }
        }
    }

    /// Merges the values into each destination, and removes the migrated values from the source
    /// file.
    pub fn migrate_values(
        &self,
        project: &mut Project,
        source_conflicts: &SourceConflicts,
        result: &mut OperationResult,
    ) -> Result<()> {
        if self.destinations.is_empty() {
            let mut skipped =
                skip_values_without_successor(&self.file, self.file.document()?, &self.id.target);
            if let Some(last) = skipped.last_mut() {
                last.hint = self.suggest_other_destinations(project);
            }
            result.skipped.extend(skipped);
            return Ok(());
        }
        let before = project.clone();
        let mut migrated_indices = BTreeSet::new();
        let mut receiving_targets = Vec::new();
        let mut skipped = Vec::new();
        let mut last_rejected_index = None;
        for destination in &self.destinations {
            let outcome = self.migrate_to_destination(
                project,
                destination,
                source_conflicts,
                &mut result.notes,
            )?;
            if !outcome.migrated_indices.is_empty() || self.leaves.is_empty() {
                receiving_targets.push(&destination.target);
            }
            migrated_indices.extend(outcome.migrated_indices);
            if !outcome.rejected.is_empty() {
                skipped.extend(outcome.rejected);
                last_rejected_index = Some(skipped.len() - 1);
            }
            skipped.extend(outcome.conflicts);
        }
        if migrated_indices.len() == self.leaves.len() {
            // Each skipped value was migrated to another destination, so none is lost.
            result.notes.extend(skipped.into_iter().map(|value| Hint::from(value.reason)));
        } else {
            let suggests_join =
                skipped.iter().any(|value| value.hint.action == Some(SuggestedAction::JoinHooks));
            if let Some(index) = last_rejected_index
                && !suggests_join
            {
                skipped[index].hint = self.suggest_other_destinations(project);
            }
            result.skipped.extend(skipped);
        }
        if receiving_targets.is_empty() {
            return Ok(());
        }
        self.remove_migrated_values(&before, project, &migrated_indices, &receiving_targets)
    }

    /// Removes the leaves at `migrated_indices` from the source file, and deletes the file if it
    /// becomes empty. Comments that would be lost since `before` are added to `receiving_targets`.
    fn remove_migrated_values(
        &self,
        before: &Project,
        project: &mut Project,
        migrated_indices: &BTreeSet<usize>,
        receiving_targets: &[&Target],
    ) -> Result<()> {
        let layer = self.id.layer;
        let document = self.file.document()?;
        let remainder = if migrated_indices.len() == self.leaves.len() {
            Document::empty(layer)
        } else {
            let paths: Vec<NodePath> =
                migrated_indices.iter().map(|&index| self.leaves[index].path.clone()).collect();
            document.remove_leading_comments(&paths)?.remove_values(&paths)?
        };
        for target in receiving_targets {
            let name = layer.format_file_name(target);
            let (old_file, new_file) = (before.get_file(&name), project.get_file(&name));
            let commented = new_file
                .document()?
                .append_lost_comments(&[document, old_file.document()?], &[&remainder])?;
            if commented.text() != new_file.text() {
                project.set_document(target, layer, commented);
            }
        }
        if remainder.root().is_empty() {
            project.set_content(&self.id.file_name(), FileContent::Missing);
        } else {
            project.set_file(&self.id.file_name(), self.file.with_document(remainder));
        }
        Ok(())
    }

    /// Returns a hint to migrate this file to a replacement skill that is not a destination yet.
    fn suggest_other_destinations(&self, project: &Project) -> Hint {
        let tried_targets = self.list_targets();
        let candidates = project.install.list_replacement_skills(&self.id.target);
        let untried = candidates.iter().filter(|candidate| !tried_targets.contains(candidate));
        let path = project.display_path(&self.file.path);
        SuggestedAction::MigrateTo { path, destinations: untried.map(Target::to_string).collect() }
            .into()
    }

    /// Returns the action for `value`, the leaf at `index` of `destination`, whose layer stack is
    /// `stack`.
    fn choose_action(
        &self,
        stack: &LayerStack,
        destination: &Destination,
        index: usize,
        value: &ValidatedValue,
    ) -> ValueAction {
        if let Some(selected) = &self.migration.only_value
            && !selected.matches_leaf(&self.leaves[index])
        {
            return ValueAction::Ignore;
        }
        let local = stack.get_local(self.id.layer, &value.leaf.key);
        let is_rejected = value.rejection.is_some();
        let is_blocked = is_rejected || local.is_some_and(|local| *local != value.leaf.value);
        // In the user layer, an old default could override a team value from another skill.
        if self.repeats_old_default(destination, index)
            && (is_blocked || self.id.layer == OverrideLayer::User)
        {
            return ValueAction::Discard;
        }
        if !is_blocked || !is_joinable(stack, &value.leaf) {
            return ValueAction::Merge;
        }
        let replaces_blank_hook =
            !is_rejected && local.and_then(Node::as_str).is_some_and(is_blank);
        if self.migration.joins_hooks || replaces_blank_hook {
            ValueAction::Join
        } else {
            ValueAction::SuggestJoin
        }
    }

    /// Merges the values into `destination`, and adds notes about their effect to `notes`.
    fn migrate_to_destination(
        &self,
        project: &mut Project,
        destination: &Destination,
        source_conflicts: &SourceConflicts,
        notes: &mut Vec<Hint>,
    ) -> Result<DestinationResult> {
        let Destination { target, document, leaves } = destination;
        let incoming = IncomingFile {
            file: &self.file,
            document,
            target,
            conflict_policy: ConflictPolicy::Keep,
        };
        let stack = project.get_stack(target);
        let mut actions = Vec::new();
        let mut values_to_merge = Vec::new();
        for (index, value) in
            incoming.validate_values(project, source_conflicts).into_iter().enumerate()
        {
            let action = self.choose_action(&stack, destination, index, &value);
            if matches!(action, ValueAction::Merge | ValueAction::SuggestJoin) {
                values_to_merge.push(value);
            }
            actions.push(action);
        }
        let merged = incoming.merge_values(project, values_to_merge)?;
        let mut rejected = merged.rejected;
        let mut conflicts = add_conflict_hints(merged.conflicts);
        if actions.contains(&ValueAction::SuggestJoin)
            && let Some(last) = conflicts.last_mut().or(rejected.last_mut())
        {
            last.hint = SuggestedAction::JoinHooks.into();
        }

        let merged_paths: HashSet<NodePath> = merged.merged_paths.into_iter().collect();
        let mut migrated_indices = BTreeSet::new();
        let mut joined_steps = Vec::new();
        for (index, (leaf, action)) in leaves.iter().zip(actions).enumerate() {
            match action {
                ValueAction::Discard => {
                    notes.push(describe_removed_default(&self.id.file_name(), &leaf.key));
                }
                ValueAction::Join => joined_steps.push((leaf, document.get_comments(&leaf.value))),
                _ if merged_paths.contains(&leaf.path) => {}
                _ => continue,
            }
            migrated_indices.insert(index);
        }
        let migrated_paths: Vec<NodePath> =
            migrated_indices.iter().map(|&index| leaves[index].path.clone()).collect();
        let step_comments = joined_steps.iter_mut().map(|(_, comments)| comments);
        document.discard_remaining_comments(&migrated_paths, step_comments)?;
        for (step, comments) in joined_steps {
            append_step(project, &incoming.destination(), step, comments)?;
        }

        let effective_keys = migrated_indices
            .iter()
            .filter(|&&index| !self.repeats_old_default(destination, index))
            .map(|&index| &leaves[index].key);
        notes.extend(describe_hook_timing(&self.id.target, target, effective_keys));
        Ok(DestinationResult { migrated_indices, rejected, conflicts })
    }
}

/// Returns the values in `conflicts`. In each run of consecutive conflicts of the same kind, the
/// last value gets a remediation hint.
fn add_conflict_hints(conflicts: Vec<(SkippedValue, MergeOutcome)>) -> Vec<SkippedValue> {
    let mut skipped = Vec::new();
    let mut conflicts = conflicts.into_iter().peekable();
    while let Some((mut value, outcome)) = conflicts.next() {
        let kind = std::mem::discriminant(&outcome);
        if conflicts.peek().is_none_or(|(_, next)| std::mem::discriminant(next) != kind) {
            value.hint = Hint::from(match outcome {
                MergeOutcome::OutOfOrder => {
                    "Put the steps in the same order in both files, then migrate again."
                }
                MergeOutcome::Superseded => "Remove one of the two items, then migrate again.",
                _ => "Remove one of the two values, then migrate again.",
            });
        }
        skipped.push(value);
    }
    skipped
}
