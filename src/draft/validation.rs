//! Applies operations to a copy of the draft's project, and validates the outcome.

use std::collections::{BTreeSet, HashSet};

use super::{
    Draft, DraftError, Operation, UnknownFieldPolicy,
    requirements::{Requirements, Validation},
    settings::propagate_settings,
};
use crate::{
    bmad::{Layer, OverrideId, OverrideLayer, SourceFile, Target},
    edit::{EditError, apply_change, rebase_user_prompt},
    error::{Error, ErrorKind, Result},
    fs::{GlobMode, SIZE_LIMIT},
    lint::{self, Diagnostic, Severity},
    privacy::is_user_file,
    project::{OperationResult, Project, update_linked_overrides},
    text::find_secrets,
};

/// The result of a dry run. `project` can be previewed even if the operations are rejected.
#[derive(Debug)]
pub struct DryRun {
    pub project: Project,
    pub result: OperationResult,
    /// The new diagnostics in the changed targets. Globs are not expanded for them.
    pub introduced: Vec<Diagnostic>,
    /// The error with which the draft would reject the operations, if any.
    pub rejection: Option<Error>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum RunMode {
    Apply,
    /// The operations were applied before. A value to remove may be missing, because another
    /// process has removed it since.
    Replay,
}

/// Applies `operations` to a copy of the project of `draft`, and validates the outcome.
pub(super) fn run_operations(draft: &Draft, operations: &[Operation], mode: RunMode) -> DryRun {
    let reverted_saves = draft.list_reverted_saves();
    let mut run = DryRun {
        project: draft.project.clone(),
        result: OperationResult { reverted_saves, ..OperationResult::default() },
        introduced: Vec::new(),
        rejection: None,
    };
    let applied = run.apply_operations(operations, mode);
    for copy in draft.iter_requirements().filter_map(|requirements| requirements.copied_file) {
        copy.discard_if_unreferenced(&mut run.project);
    }
    let requirements: Vec<Requirements> = operations.iter().map(Operation::requirements).collect();
    run.rejection = applied
        .and_then(|()| run.update_derived_files(&draft.project, &requirements))
        .and_then(|()| run.validate_changes(&draft.project, &requirements))
        .err();
    run
}

impl DryRun {
    /// Returns the changed project and the result, or the rejection.
    pub(super) fn into_result(self) -> Result<(Project, OperationResult)> {
        match self.rejection {
            Some(error) => Err(error),
            None => Ok((self.project, self.result)),
        }
    }

    fn apply_operations(&mut self, operations: &[Operation], mode: RunMode) -> Result<()> {
        for operation in operations {
            match operation.apply(&mut self.project, &mut self.result) {
                Err(error)
                    if mode == RunMode::Replay && error.kind() == ErrorKind::ValueNotFound =>
                {
                    log::debug!("skipping a replayed operation: its value no longer exists");
                }
                outcome => outcome?,
            }
        }
        Ok(())
    }

    /// Updates the files that are derived from the files changed since `before`: each
    /// `config.yaml`, the facts that repeat a setting, the user's copy of the team's rules, and
    /// symlinked overrides.
    fn update_derived_files(
        &mut self,
        before: &Project,
        requirements: &[Requirements],
    ) -> Result<()> {
        self.project.refresh_install(before);
        propagate_settings(&mut self.project, before, requirements, &mut self.result)?;
        if !requirements.iter().any(|each| each.restores_files) {
            update_user_prompts(&mut self.project, before)?;
        }
        // An undo restores each linked file from the save's record.
        if self.result.undone_save.is_none() {
            update_linked_overrides(&mut self.project, before);
        }
        Ok(())
    }

    /// Fails if the changes since `before` exceed the size limit, introduce an error or a secret,
    /// or write a field that BMad would not read.
    fn validate_changes(&mut self, before: &Project, requirements: &[Requirements]) -> Result<()> {
        let requires = |validation| requirements.iter().any(|each| each.validation == validation);
        let skips_validation = requirements.iter().all(|each| each.validation == Validation::Skip);
        if skips_validation || self.result.undone_save.is_some() {
            return Ok(());
        }
        let mut targets = BTreeSet::new();
        let mut other_files = Vec::new();
        for (name, file) in self.project.list_files_changed_since(before) {
            if file.content.bytes().is_some_and(|bytes| bytes.len() as u64 > SIZE_LIMIT) {
                let file_name = name.to_owned();
                return Err(EditError::FileTooLarge { file_name, max_size: SIZE_LIMIT }.into());
            }
            match OverrideId::from_file_name(name) {
                Some(id) if before.install.is_target(&id.target) => {
                    targets.insert(id.target);
                }
                _ => other_files.push((name.to_owned(), file.clone())),
            }
        }
        let mut unknown_field_error = None;
        for target in &targets {
            let error = self.check_target(before, target, requirements);
            unknown_field_error = unknown_field_error.or(error);
        }

        if let Some(new_error) =
            self.introduced.iter().find(|each| each.severity == Severity::Error)
        {
            let (message, help) = (new_error.message.clone(), new_error.help.clone());
            if requires(Validation::RejectPackErrors) {
                let file_name =
                    new_error.file.path.file_name().unwrap_or_default().display().to_string();
                return Err(DraftError::PackIntroducesError { file_name, message, help }.into());
            }
            if !requires(Validation::AllowNewErrors) {
                return Err(DraftError::IntroducesError { message, help }.into());
            }
        }
        if !requires(Validation::AllowNewErrors) {
            for (name, file) in &other_files {
                ensure_no_new_secret(&self.project, before, name, file)?;
            }
        }
        unknown_field_error.map_or(Ok(()), Err)
    }

    /// Records the diagnostics that are new in `target` since `before`. Returns the first error for
    /// an unknown field that is not allowed, and records the allowed unknown fields as skipped
    /// checks.
    fn check_target(
        &mut self,
        before: &Project,
        target: &Target,
        requirements: &[Requirements],
    ) -> Option<Error> {
        let diagnostics =
            lint::check_target(&self.project, &self.project.get_stack(target), GlobMode::Skip);
        if diagnostics.is_empty() {
            return None;
        }
        let old_diagnostics = lint::check_target(before, &before.get_stack(target), GlobMode::Skip);
        self.introduced.extend(
            lint::find_introduced_diagnostics(&old_diagnostics, &diagnostics).into_iter().cloned(),
        );

        let mut first_error = None;
        for field in requirements.iter().filter_map(|each| each.written_field) {
            if field.target == target
                && let Some(error) = field.find_unknown_field_error(before, &diagnostics)
            {
                match field.unknown_field_policy {
                    UnknownFieldPolicy::Allow => self.result.skipped_checks.push(error),
                    UnknownFieldPolicy::Reject => first_error = first_error.or(Some(error)),
                }
            }
        }
        first_error
    }
}

/// Fails if `file`, the new content of `name`, is a team file in `_bmad/custom/` with a secret that
/// it did not contain in `before`. Overrides are covered by the `secret` rule instead.
fn ensure_no_new_secret(
    project: &Project,
    before: &Project,
    name: &str,
    file: &SourceFile,
) -> Result<()> {
    let is_text = file.content.bytes().is_some_and(|bytes| !bytes.contains(&0));
    if !is_text || file.layer == Layer::User || !file.path.starts_with(project.override_path()) {
        return Ok(());
    }
    let text = file.text();
    let secrets = find_secrets(&text);
    if secrets.is_empty() {
        return Ok(());
    }
    let old_file = before.get_file(name);
    let old_text = old_file.text();
    let old_secrets: HashSet<&str> =
        find_secrets(&old_text).into_iter().map(|secret| &old_text[secret.span]).collect();
    // `is_user_file` runs git, so it is called last.
    if let Some(secret) =
        secrets.iter().find(|secret| !old_secrets.contains(&text[secret.span.clone()]))
        && !is_user_file(project, name)
    {
        return Err(DraftError::SecretInTeamFile {
            path: project.display_path(&file.path),
            line: file.line_number(secret.span.start),
            secret_kind: secret.kind,
        }
        .into());
    }
    Ok(())
}

/// Updates the user's prompt for the coding subagent of each team override that has changed since
/// `before`.
fn update_user_prompts(project: &mut Project, before: &Project) -> Result<()> {
    let ids: Vec<OverrideId> = project
        .list_files_changed_since(before)
        .filter_map(|(name, _)| OverrideId::from_file_name(name))
        .collect();
    for OverrideId { target, .. } in ids.iter().filter(|id| id.layer == OverrideLayer::Team) {
        let stack = project.get_stack(target);
        if let Some(change) = rebase_user_prompt(&before.get_stack(target), &stack)
            && let Some(document) = apply_change(&stack, OverrideLayer::User, &change)?
        {
            project.set_document(target, OverrideLayer::User, document);
        }
    }
    Ok(())
}
