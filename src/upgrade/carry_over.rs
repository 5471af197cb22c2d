//! The steps of an upgrade after the installer has run.

use std::collections::BTreeSet;

use crate::{
    bmad::{FACTS_FIELD, NodeExt, OverrideId, Target, TargetSchema},
    document::{KeyPath, Node},
    draft::{Draft, Operation},
    edit::FieldAction,
    error::{Error, Result},
    legacy::load_legacy_files,
    lint::{check_bypassed_overrides, find_orphaned_files},
    migrate::Migration,
    patch::{PatchOperation, revert_patches},
    project::{OperationResult, Project},
    text::format_count,
    upgrade::{
        baseline::{Baseline, DefaultText, SettingText, list_v7_skills},
        copied_defaults::rebase_copied_default,
    },
};

/// The settings that BMad 7 drops, each with the start of the fact that replaces it.
const LANGUAGE_SETTINGS: [(&str, &str); 2] = [
    ("communication_language", "Communicate in"),
    ("document_output_language", "Write documents in"),
];
const DEFAULT_LANGUAGE: &str = "English";

/// The outcome of the steps. It describes only changes that were saved.
#[derive(Default)]
pub struct CarryOverResult {
    /// The notes and the skipped values of all steps.
    pub result: OperationResult,
    /// The errors of the steps that were rejected. The other steps still apply.
    pub errors: Vec<Error>,
    /// Whether `result` reports each patch that is not applied.
    pub has_applied_patches: bool,
    /// The skills whose overrides moved, each with its successor.
    pub migrated_skills: Vec<(Target, Target)>,
    /// The override values that now include the release's changes to their defaults.
    pub merged_values: Vec<(Target, KeyPath)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum SaveMode {
    AtEnd,
    AfterEachStep,
}

struct CarryOver {
    draft: Draft,
    save_mode: SaveMode,
    outcome: CarryOverResult,
}

/// Applies the patches of `project`. With a `baseline`, also migrates the overrides and updates the
/// values that depend on it. All steps are one save, unless that save is rejected.
pub(super) fn carry_over(
    project: &Project,
    baseline: Option<&Baseline>,
) -> Result<CarryOverResult> {
    let mut combined = CarryOver::run_steps(project.clone(), baseline, SaveMode::AtEnd);
    let Err(error) = combined.save_draft() else { return Ok(combined.outcome) };
    log::debug!("saving each step separately, because the combined save failed: {error}");
    Ok(CarryOver::run_steps(project.reload()?, baseline, SaveMode::AfterEachStep).outcome)
}

impl CarryOver {
    fn run_steps(project: Project, baseline: Option<&Baseline>, save_mode: SaveMode) -> Self {
        let mut steps =
            Self { draft: Draft::new(project), save_mode, outcome: CarryOverResult::default() };
        steps.outcome.has_applied_patches =
            steps.apply_step(Operation::Patch(PatchOperation::Apply));
        if let Some(baseline) = baseline
            && steps.draft.project().install.has_skills()
        {
            steps.migrate_overrides(baseline);
            steps.rebase_overrides(baseline);
            steps.convert_language_settings(baseline);
        }
        steps
    }

    fn save_draft(&mut self) -> Result<()> {
        if !self.draft.is_empty() {
            let backup_error = self.draft.save(&[])?.backup_error;
            self.outcome.result.notes.extend(backup_error.map(Into::into));
        }
        Ok(())
    }

    /// Applies `operation` as one step, and returns whether it was accepted.
    fn apply_step(&mut self, operation: Operation) -> bool {
        let mut applied = self.draft.apply(vec![operation]);
        if self.save_mode == SaveMode::AfterEachStep
            && let Err(error) = self.save_draft()
        {
            self.draft = Draft::new(self.draft.saved_project().clone());
            applied = Err(error);
        }
        let CarryOverResult { result, errors, .. } = &mut self.outcome;
        match applied {
            Ok(step) => {
                result.notes.extend(step.result.notes);
                result.skipped.extend(step.result.skipped);
                true
            }
            Err(error) => {
                if errors.iter().all(|other| other.to_string() != error.to_string()) {
                    errors.push(error);
                }
                false
            }
        }
    }

    fn migrate_overrides(&mut self, baseline: &Baseline) {
        let before = self.draft.project().clone();
        let Some(migration) = plan_migration(&before, baseline) else { return };
        let mut old_files = Vec::new();
        for name in before.list_file_names() {
            old_files
                .extend(OverrideId::from_file_name(name).map(|id| (id, before.get_file(name))));
        }
        self.apply_step(Operation::Migrate(migration));

        let mut migrated_skills = BTreeSet::new();
        for (id, old_file) in old_files {
            if let Some(successor) = before.install.find_successor(&id.target)
                && self.draft.project().get_file(&id.file_name()).content != old_file.content
            {
                migrated_skills.insert((id.target, successor.clone()));
            }
        }
        self.outcome.migrated_skills.extend(migrated_skills);
    }

    fn rebase_overrides(&mut self, baseline: &Baseline) {
        // A patch that conflicts with the release must not look like a change that BMad made.
        let unpatched = revert_patches(self.draft.project(), |_| true);
        for DefaultText { skill, key, text: old_default } in &baseline.defaults {
            let migrated = self.outcome.migrated_skills.iter().find(|(old, _)| old == skill);
            let target = migrated.map_or(skill, |(_, successor)| successor).clone();
            let schema = unpatched.install.get_schema(&target);
            let key = &find_current_key(&schema, key);
            let new_default = schema.defaults.get_by_key(key).and_then(Node::as_str);
            let Some(new_default) = new_default.filter(|text| text != old_default) else {
                continue;
            };

            let stack = self.draft.project().get_stack(&target);
            let rebase = rebase_copied_default(&stack, key, old_default, new_default);
            self.outcome.result.skipped.extend(rebase.conflicts);
            for (layer, text) in rebase.texts {
                let change = FieldAction::Set(text.as_str().into()).for_key(key);
                let value = (target.clone(), key.clone());
                if self.apply_step(Operation::change_field(&target, layer, change))
                    && !self.outcome.merged_values.contains(&value)
                {
                    self.outcome.merged_values.push(value);
                }
            }
        }
    }

    /// Adds a fact for each language setting to the skills that now follow BMad 7.
    fn convert_language_settings(&mut self, baseline: &Baseline) {
        let mut skills = list_v7_skills(self.draft.project());
        skills.retain(|skill| !baseline.v7_skills.contains(skill));
        for (name, instruction) in LANGUAGE_SETTINGS {
            let key = KeyPath::from_iter(["core", name]);
            let setting = baseline.settings.iter().find(|setting| setting.key == key);
            let Some(SettingText { text: language, layer, .. }) = setting else { continue };
            if language.trim().is_empty() || language.eq_ignore_ascii_case(DEFAULT_LANGUAGE) {
                continue;
            }

            let fact = format!("{instruction} {language}.");
            let mut skill_count = 0;
            for skill in &skills {
                let schema = self.draft.project().install.get_schema(skill);
                let Some(facts_key) = schema.find_keys_named(FACTS_FIELD).next() else { continue };
                let change = FieldAction::Add(vec![fact.as_str().into()]).for_key(facts_key);
                if self.apply_step(Operation::change_field(skill, *layer, change)) {
                    skill_count += 1;
                }
            }
            if skill_count > 0 {
                let skill_count = format_count(skill_count, "skill");
                let note = format!(
                    "BMad 7 ignores `{key}`, so “{fact}” is now a {layer} fact of {skill_count}"
                );
                self.outcome.result.notes.push(note.into());
            }
        }
    }
}

/// Returns the migration of `project`, or `None` if it has no file to migrate.
fn plan_migration(project: &Project, baseline: &Baseline) -> Option<Migration> {
    let mut migration = Migration { includes_deprecated: true, ..Migration::default() };
    if !baseline.reads_overrides || load_legacy_files(project).is_empty() {
        return Some(migration);
    }
    // Legacy YAML stays after its migration. A second one would restore values that were removed.
    let orphaned = find_orphaned_files(project).into_iter().map(|name| project.resolve_path(name));
    let bypassed = check_bypassed_overrides(project).into_iter().map(|each| each.file.path.clone());
    migration.files = orphaned.chain(bypassed).collect();
    if migration.files.is_empty() { None } else { Some(migration) }
}

/// Returns `key` with the name that its field has in `schema`.
fn find_current_key(schema: &TargetSchema, key: &KeyPath) -> KeyPath {
    if let [_table, field_name, item_path @ ..] = &key[..]
        && let Some(field_key) = schema.find_renamed_field(field_name)
    {
        return item_path.iter().fold(field_key.clone(), |path, segment| path.join(segment));
    }
    key.clone()
}
