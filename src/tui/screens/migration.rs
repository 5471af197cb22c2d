//! The Migration screen: one prompt for each value that cannot be migrated automatically.

use super::{
    choice::ChoiceScreen,
    error::ScreenError,
    prompts::{TargetPrompt, TargetSelection, build_target_prompt},
};
use crate::{
    bmad::{Target, get_label},
    draft::Operation,
    error::Result,
    migrate::{Migration, UnmigratedValue, find_unmigrated_values},
    project::{Project, SkippedValue},
    render::{StyledLine, TextStyle},
    text::format_sentence,
    tui::{keymap::Action, screen::Transition, session::Session},
};

/// The resolution for a value that the migration skipped.
#[derive(Clone, Copy, PartialEq)]
enum Resolution {
    /// Keep the value, and discard the conflicting value.
    KeepValue,
    /// Discard the value, and keep the conflicting value.
    KeepConflictingValue,
    JoinHooks,
    MoveValue,
    MoveFile,
    Discard,
    Skip,
}

/// The answers given so far. Each prompt owns a copy, and the draft changes only after the last
/// answer, so Esc undoes one answer.
#[derive(Clone, Default)]
struct MigrationProgress {
    operations: Vec<Operation>,
    /// The values that the user chose to leave in their files.
    skipped_by_user: Vec<UnmigratedValue>,
}

/// The result of the answers given so far.
struct MigrationPreview {
    project: Project,
    skipped_values: Vec<SkippedValue>,
}

/// Migrates all old overrides, and prompts for each value that needs a decision.
pub fn start_migration(session: &mut Session) -> Result<Transition> {
    MigrationProgress::default().continue_migration(session)
}

fn build_full_migration() -> Migration {
    Migration { includes_deprecated: true, ..Migration::default() }
}

impl MigrationProgress {
    fn with_operations(&self, operations: Vec<Operation>) -> Self {
        let mut progress = self.clone();
        progress.operations.extend(operations);
        progress
    }

    /// Previews the operations so far. Fails if the draft would reject them.
    fn preview_operations(&self, session: &Session) -> Result<MigrationPreview> {
        let dry_run = session.draft.dry_run(&self.operations);
        match dry_run.rejection {
            Some(error) => Err(error),
            None => Ok(MigrationPreview {
                project: dry_run.project,
                skipped_values: dry_run.result.skipped,
            }),
        }
    }

    /// Prompts for the next unresolved value. If there is none, applies the operations to the
    /// draft and opens Review.
    fn continue_migration(mut self, session: &mut Session) -> Result<Transition> {
        // One answer may unblock other values, so the full migration runs again after each.
        self.operations.push(Operation::Migrate(build_full_migration()));
        let preview = self.preview_operations(session)?;
        let mut unresolved = find_unmigrated_values(&preview.project, &build_full_migration());
        unresolved.retain(|value| !self.skipped_by_user.contains(value));
        if !unresolved.is_empty() {
            return Ok(Transition::push(self.build_resolution_prompt(&preview, &unresolved)));
        }
        if session.apply_operations(self.operations)? {
            Ok(Transition::Home.then(Transition::Dispatch(Action::Review)))
        } else {
            Ok(Transition::Home)
        }
    }

    /// Builds the prompt for the first of the `unresolved` values.
    fn build_resolution_prompt(
        self,
        preview: &MigrationPreview,
        unresolved: &[UnmigratedValue],
    ) -> ChoiceScreen<Resolution> {
        let value = unresolved[0].clone();
        let title =
            format!("Migration: {} · {} remaining", get_label(&value.key), unresolved.len());
        let options = list_resolutions(&preview.project, &value, unresolved);
        let details = render_value_details(&preview.project, &value, &preview.skipped_values);
        let mut screen = ChoiceScreen::new(
            &title,
            move |_, _| details.clone(),
            move |resolution, session| self.apply_resolution(resolution, &value, session),
        );
        for (resolution, label) in options {
            screen = screen.with_text_option(&label, resolution);
        }
        screen
    }

    fn apply_resolution(
        &self,
        resolution: Resolution,
        value: &UnmigratedValue,
        session: &mut Session,
    ) -> Result<Transition> {
        let project = session.project();
        let operations = match resolution {
            Resolution::KeepValue => {
                Vec::from_iter(value.conflicting_value.as_deref().map(Operation::discard_value))
            }
            Resolution::KeepConflictingValue | Resolution::Discard => {
                vec![Operation::discard_value(value)]
            }
            Resolution::JoinHooks => build_join_operations(project, value),
            Resolution::MoveValue => {
                let migration = value.to_value_migration(project);
                return Ok(self.prompt_for_destinations(project, value, migration));
            }
            Resolution::MoveFile => {
                let migration = value.to_file_migration(project);
                return Ok(self.prompt_for_destinations(project, value, migration));
            }
            Resolution::Skip => {
                let mut progress = self.clone();
                progress.skipped_by_user.push(value.clone());
                return progress.continue_migration(session);
            }
        };
        self.with_operations(operations).continue_migration(session)
    }

    /// Asks for the destinations of `migration`, which moves `value` or its whole file.
    fn prompt_for_destinations(
        &self,
        project: &Project,
        value: &UnmigratedValue,
        migration: Migration,
    ) -> Transition {
        let prompt = TargetPrompt {
            question: &format!("Migrate from {}: select a destination", value.skill),
            candidates: list_destinations(project, value, &migration),
            selection: TargetSelection::Multiple,
            recommendation: None,
        };
        let key = value.key.clone();
        let find_field = move |project: &Project, target: &Target| {
            project.install.get_schema(target).find_equivalent_key(&key)
        };
        let progress = self.clone();
        let value = value.clone();
        let on_submit = move |destinations, session: &mut Session| {
            let migration = Migration { destinations, joins_hooks: true, ..migration.clone() };
            progress.move_to_destinations(&value, migration, session)
        };
        Transition::push(build_target_prompt(project, prompt, find_field, on_submit))
    }

    /// Continues with `migration`, which moves `value`. Fails if it would change no file.
    fn move_to_destinations(
        &self,
        value: &UnmigratedValue,
        migration: Migration,
        session: &mut Session,
    ) -> Result<Transition> {
        let destinations = migration.destinations.clone();
        let progress = self.with_operations(vec![Operation::Migrate(migration)]);
        let before = self.preview_operations(session)?;
        let after = progress.preview_operations(session)?;
        if after.project.list_files_changed_since(&before.project).next().is_some() {
            return progress.continue_migration(session);
        }
        let error = match after.skipped_values.first() {
            Some(skipped) => ScreenError::MigrationSkipped { reason: skipped.reason.clone() },
            None => {
                ScreenError::InvalidMigrationDestination { key: value.key.clone(), destinations }
            }
        };
        Err(error.into())
    }
}

/// Lists the resolutions for `value`, which is one of the `unresolved` values, with their labels.
fn list_resolutions(
    project: &Project,
    value: &UnmigratedValue,
    unresolved: &[UnmigratedValue],
) -> Vec<(Resolution, String)> {
    let mut options = Vec::new();
    if value.is_hook() && project.install.find_successor(&value.skill).is_some() {
        options.push((Resolution::JoinHooks, "Join the hooks, to run in sequence".to_owned()));
    }
    if let Some(conflicting) = &value.conflicting_value {
        options.push((Resolution::KeepValue, format!("Keep the value from {}", value.skill)));
        let label = format!("Keep the conflicting value from {}", conflicting.skill);
        options.push((Resolution::KeepConflictingValue, label));
    }
    options.push((Resolution::MoveValue, "Move the value to…".to_owned()));
    let file_value_count =
        unresolved.iter().filter(|other| other.file_name() == value.file_name()).count();
    if file_value_count > 1 && !project.install.is_target(&value.skill) {
        let label = format!("Move all {file_value_count} values of this file to…");
        options.push((Resolution::MoveFile, label));
    }
    if value.conflicting_value.is_none() {
        options.push((Resolution::Discard, "Discard the value".to_owned()));
    }
    options.push((Resolution::Skip, "Skip: leave the value in its file".to_owned()));
    options
}

/// Builds the operations that append `hook` to the hook of its successor skill. If the conflicting
/// hook also belongs to a replaced skill, a second operation appends that hook.
fn build_join_operations(project: &Project, hook: &UnmigratedValue) -> Vec<Operation> {
    let build_operation = |hook: &UnmigratedValue| {
        Operation::Migrate(Migration { joins_hooks: true, ..hook.to_file_migration(project) })
    };
    let mut operations = vec![build_operation(hook)];
    if let Some(conflicting) = &hook.conflicting_value
        && project.install.find_successor(&conflicting.skill).is_some()
    {
        operations.push(build_operation(conflicting));
    }
    operations
}

/// Lists the targets to which `migration` can move `value`. The skills that replace the value's
/// own skill are first.
fn list_destinations(
    project: &Project,
    value: &UnmigratedValue,
    migration: &Migration,
) -> Vec<Target> {
    let install = &project.install;
    let moves_whole_file = migration.only_value.is_none();
    let is_destination = |target: &&Target| {
        if **target == value.skill || **target == Target::Config {
            return false;
        }
        moves_whole_file || install.get_schema(target).find_equivalent_key(&value.key).is_some()
    };
    let mut targets: Vec<Target> =
        install.list_targets().into_iter().filter(is_destination).cloned().collect();
    let replacements = install.list_replacement_skills(&value.skill);
    targets.sort_by_key(|target| {
        replacements.iter().position(|skill| skill == target).unwrap_or(replacements.len())
    });
    targets
}

/// Renders `value` with the value that it conflicts with, or else with its reason from
/// `skipped_values`.
fn render_value_details(
    project: &Project,
    value: &UnmigratedValue,
    skipped_values: &[SkippedValue],
) -> Vec<StyledLine> {
    let mut lines = render_value("Value", value);
    if let Some(conflicting) = &value.conflicting_value {
        lines.extend(render_value("Conflicting value", conflicting));
        lines.push(StyledLine::new(TextStyle::Dim, "Both values migrate to the same field."));
        return lines;
    }
    let file = project.get_file(&value.file_name());
    let line_number = file.line_number(value.value.span.start);
    let skipped = skipped_values
        .iter()
        .find(|skipped| skipped.path == file.path && skipped.line == line_number);
    if let Some(skipped) = skipped {
        let reason = skipped.short_reason.as_ref().unwrap_or(&skipped.reason);
        lines.push(StyledLine::new(TextStyle::Dim, &format_sentence(reason)));
    }
    lines
}

fn render_value(title: &str, value: &UnmigratedValue) -> Vec<StyledLine> {
    let heading = format!("{title} in {}", value.file_name());
    let mut lines = vec![StyledLine::new(TextStyle::Bold, &heading)];
    for text in value.value.to_text().lines() {
        lines.push(StyledLine::new(value.layer.into(), text));
    }
    lines.push(StyledLine::default());
    lines
}
