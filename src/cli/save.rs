//! The steps that all writing commands share: build a draft, save it, and print the result.

use std::{path::Path, process::ExitCode};

use super::{
    args::{LayerWriteArgs, SaveArgs, WriteModeArgs},
    context::Context,
    output::Output,
    save_report::SaveReport,
};
use crate::{
    bmad::LayerStack,
    cli::args::PatchableWriteArgs,
    draft::{
        Draft, Operation, UnknownFieldPolicy, combine_check_errors, find_newly_drifted_packs,
        list_overwritten_values, list_skipped_checks,
    },
    edit::FieldChange,
    error::{Error, ForceableCheck, Result},
    history::recover_interrupted_save,
    preview::{
        compute_draft_scopes, compute_token_changes, list_file_changes, list_layer_changes,
        list_new_problems, list_patch_changes,
    },
    project::{
        OperationResult, Project, ProjectOptions, SkippedValue, select_targets_with_orphans,
    },
    render::{
        self, Frontend, SaveState, StyledLine, TextStyle, hints::get_hint,
        render_condensed_changes, render_condensed_files, render_text_conflicts,
        render_token_changes,
    },
    text::format_short_list,
};

/// Whether operations enforce or skip the checks that `--force` can bypass.
#[derive(Clone, Copy, PartialEq, Eq)]
enum CheckMode {
    Enforce,
    Skip,
}

/// Recovers an interrupted save in the project of `options`, except in a dry run. Call it before
/// the project is opened, so that the draft is computed from consistent files.
pub fn recover_save(
    output: &mut Output,
    options: &ProjectOptions,
    mode: WriteModeArgs,
) -> Result<()> {
    if !mode.dry_run
        && let Some(recovery) = recover_interrupted_save(options)?
    {
        output.print_note(&recovery.message);
    }
    Ok(())
}

/// Applies `operations` to `project`, saves the draft and prints the result.
pub fn save_operations(
    context: &mut Context,
    project: &Project,
    operations: &[Operation],
    args: SaveArgs,
) -> Result<ExitCode> {
    build_and_save_draft(&mut context.output, args, |check_mode| {
        let operations = match check_mode {
            CheckMode::Enforce => operations.to_vec(),
            CheckMode::Skip => operations.iter().cloned().map(Operation::into_forced).collect(),
        };
        let mut draft = Draft::new(project.clone());
        let step = draft.apply(operations)?;
        Ok((draft, step.result))
    })
}

/// Applies the changes that `build_changes` returns to each target in the comma-separated
/// `target_list`, saves the draft and prints the result.
pub fn save_field_changes(
    context: &mut Context,
    target_list: &str,
    args: &LayerWriteArgs,
    build_changes: impl Fn(&LayerStack) -> Result<Vec<FieldChange>>,
) -> Result<ExitCode> {
    let project = context.open_project()?;
    let targets = select_targets_with_orphans(&project, target_list)?;
    build_and_save_draft(&mut context.output, args.save, |check_mode| {
        let unknown_field_policy = match check_mode {
            CheckMode::Enforce => UnknownFieldPolicy::Reject,
            CheckMode::Skip => UnknownFieldPolicy::Allow,
        };
        let mut draft = Draft::new(project.clone());
        let (step, skipped_targets) =
            draft.change_targets(&targets, args.layer(), unknown_field_policy, &build_changes)?;
        let mut result = step.result;
        if !skipped_targets.is_empty() {
            let names = format_short_list(skipped_targets);
            let note = format!("skipped {names}: no such field, or the target cannot be loaded");
            result.notes.push(note.into());
        }
        Ok((draft, result))
    })
}

/// Like [`save_field_changes`], but with `--patch`, applies the changes to the shipped defaults.
pub fn save_field_or_default_changes(
    context: &mut Context,
    target_list: &str,
    args: &PatchableWriteArgs,
    build_changes: impl Fn(&LayerStack) -> Result<Vec<FieldChange>>,
) -> Result<ExitCode> {
    if !args.patch {
        return save_field_changes(context, target_list, &args.write, build_changes);
    }
    let project = context.open_project()?;
    let targets = project.install.select_targets(target_list)?;
    build_and_save_draft(&mut context.output, args.write.save, |_| {
        let mut draft = Draft::new(project.clone());
        let step = draft.change_defaults(&targets, &build_changes)?;
        Ok((draft, step.result))
    })
}

/// Saves the draft that `build_draft` returns, and prints the result. If `--force` would change the
/// outcome, the output lists every check that `--force` would skip.
fn build_and_save_draft(
    output: &mut Output,
    args: SaveArgs,
    build_draft: impl Fn(CheckMode) -> Result<(Draft, OperationResult)>,
) -> Result<ExitCode> {
    let build_forced_draft = || match build_draft(CheckMode::Skip) {
        Ok((draft, _)) => Some(draft),
        Err(_) => {
            log::debug!("cannot list the checks that `--force` skips: the forced operation fails");
            None
        }
    };
    let check_mode = if args.force { CheckMode::Skip } else { CheckMode::Enforce };
    let (draft, mut result) = build_draft(check_mode)
        .map_err(|error| add_other_failed_checks(error, &[], build_forced_draft))?;

    if !args.force
        && !result.skipped.is_empty()
        && let Some(forced_draft) = build_forced_draft()
        && !list_overwritten_values(&result.skipped, &forced_draft).is_empty()
    {
        for check in list_skipped_checks(&forced_draft) {
            let description = format!("{check}. {}", get_hint(&check).text).trim_end().to_owned();
            result
                .notes
                .push(format!("`--force` would also skip this check: {description}").into());
        }
    }
    save_draft_and_report(output, draft, &result, args)
        .map_err(|error| add_other_failed_checks(error, &result.skipped, build_forced_draft))
}

/// If `error` is the failure of a forceable check, combines it with the other checks that `--force`
/// would skip, including the conflicts among `skipped_values`.
fn add_other_failed_checks(
    error: Error,
    skipped_values: &[SkippedValue],
    build_forced_draft: impl Fn() -> Option<Draft>,
) -> Error {
    if error.forceable_check().is_none() {
        return error;
    }
    let Some(forced_draft) = build_forced_draft() else { return error };
    let mut checks = list_overwritten_values(skipped_values, &forced_draft);
    checks.extend(list_skipped_checks(&forced_draft));
    combine_check_errors(error, &checks)
}

/// Saves `draft`, and prints its changes and `result`. The exit code is 1 if a value was skipped.
pub fn save_draft_and_report(
    output: &mut Output,
    draft: Draft,
    result: &OperationResult,
    args: SaveArgs,
) -> Result<ExitCode> {
    let draft = save_draft(output, draft, args)?;
    let diagnostics = list_new_problems(&draft);
    if args.mode.json {
        let report = SaveReport::new(&draft, result, output.take_printed_notes(), diagnostics);
        output.print_json(&report)?;
    } else {
        output.print_lines(&render_draft(&draft, args.mode));
        for diagnostic in &diagnostics {
            output.print_message(&Frontend::Cli.render_diagnostic(diagnostic));
        }
        print_operation_result(output, &draft.project().install.root, result);
    }
    Ok(if result.skipped.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Writes `draft` and returns it as it was read back from disk. A dry run only validates it.
pub fn save_draft(output: &mut Output, mut draft: Draft, args: SaveArgs) -> Result<Draft> {
    let skipped_checks = if args.force { &ForceableCheck::ALL[..] } else { &[] };
    if args.mode.dry_run {
        draft.prepare_writes(skipped_checks)?;
    } else if draft.step_count() > 0 {
        let save_result = draft.save(skipped_checks)?;
        if let Some(backup_error) = &save_result.backup_error {
            output.print_note(backup_error);
        }
        draft = save_result.draft;
    }
    if draft.is_empty() {
        output.print_note("nothing to change; no files were written");
    }
    Ok(draft)
}

/// Renders the merged diff, the files, the warnings and the scopes of `draft`. A dry run also
/// includes the diff of each file.
pub fn render_draft(draft: &Draft, mode: WriteModeArgs) -> Vec<StyledLine> {
    if draft.is_empty() {
        return Vec::new();
    }
    let file_changes = list_file_changes(draft);
    let layer_changes = list_layer_changes(draft);
    let mut lines = render_condensed_changes(draft, &layer_changes, Frontend::Cli);
    if !lines.is_empty() {
        lines.push(StyledLine::default());
    }
    let patch_changes = list_patch_changes(draft);
    if !patch_changes.is_empty() {
        lines.extend(render::render_content_changes(&patch_changes));
        lines.push(StyledLine::default());
    }
    if mode.dry_run {
        lines.extend(render::render_file_diffs(&file_changes));
        lines.push(StyledLine::default());
        lines.push(StyledLine::new(TextStyle::Bold, "Dry run: no files were written. Would:"));
        lines.extend(render_condensed_files(file_changes, SaveState::Pending));
    } else {
        lines.extend(render_condensed_files(file_changes, SaveState::Done));
    }
    for pack_name in find_newly_drifted_packs(draft) {
        lines.push(StyledLine::warning(&render::format_drift_warning(&pack_name)));
    }
    for warning in render::format_previous_directory_warnings(draft) {
        lines.push(StyledLine::warning(&warning));
    }
    lines.extend(render::render_scopes(&compute_draft_scopes(draft, &layer_changes)));
    lines.extend(render_token_changes(&compute_token_changes(draft, &layer_changes)));
    lines
}

/// Prints the notes and the skipped values of `result`, with paths relative to `root`.
pub fn print_operation_result(output: &mut Output, root: &Path, result: &OperationResult) {
    for note in &result.notes {
        output.print_note(&Frontend::Cli.format_hint(note));
    }
    for skipped in &result.skipped {
        output.print_message(&render::render_skipped_value(root, skipped));
        output.print_messages(&render_text_conflicts(&skipped.conflicts));
        output.print_hint(&skipped.hint);
    }
}
