//! The errors and warnings in the targets that a draft changes.

use std::{
    collections::{BTreeSet, HashMap},
    path::PathBuf,
};

use crate::{
    bmad::Target,
    draft::Draft,
    fs::GlobMode,
    lint::{self, Diagnostic, Rule, Severity},
    project::Project,
    text::format_count,
};

/// Returns the errors and warnings in the targets that `draft` changes, except those that the scope
/// of the change already describes.
pub fn list_problems(draft: &Draft) -> Vec<Diagnostic> {
    check_changed_targets(draft, draft.project())
}

/// Returns the warnings that `draft` introduces, and every error in the targets that it changes. An
/// existing error is included because it may prevent the change from taking effect.
pub fn list_new_problems(draft: &Draft) -> Vec<Diagnostic> {
    let (errors, warnings): (Vec<Diagnostic>, Vec<Diagnostic>) =
        list_problems(draft).into_iter().partition(|problem| problem.severity == Severity::Error);
    let mut problems = summarize_secrets(draft.project(), errors);
    if !warnings.is_empty() {
        let old_problems = check_changed_targets(draft, draft.saved_project());
        problems.extend(
            lint::find_introduced_diagnostics(&old_problems, &warnings).into_iter().cloned(),
        );
    }
    problems
}

/// Returns the problems that `project` has in the targets that `draft` changes.
fn check_changed_targets(draft: &Draft, project: &Project) -> Vec<Diagnostic> {
    let targets: BTreeSet<Target> =
        draft.list_changed_overrides().into_iter().map(|id| id.target).collect();
    // A glob without matches is only a note, so globs are not expanded.
    targets
        .iter()
        .flat_map(|target| lint::check_target(project, &project.get_stack(target), GlobMode::Skip))
        .filter(|diagnostic| diagnostic.is_problem() && !diagnostic.rule.is_scope_rule())
        .collect()
}

/// Keeps only the first `secret` diagnostic of each file in `diagnostics`, and adds its location
/// and the file's number of secrets to its message. The secret may be in a file that the draft does
/// not change, and a save prints no source excerpt.
fn summarize_secrets(project: &Project, diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let mut secret_counts: HashMap<PathBuf, usize> = HashMap::new();
    for secret in diagnostics.iter().filter(|diagnostic| diagnostic.rule == Rule::Secret) {
        *secret_counts.entry(secret.file.path.clone()).or_default() += 1;
    }
    let mut summarized = Vec::new();
    for mut diagnostic in diagnostics {
        if diagnostic.rule == Rule::Secret {
            let Some(count) = secret_counts.remove(&diagnostic.file.path) else { continue };
            let path = project.display_path(&diagnostic.file.path);
            diagnostic.message =
                format!("{path}:{}: {}", diagnostic.line_number(), diagnostic.message);
            if count > 1 {
                diagnostic.message +=
                    &format!(" (the file contains {})", format_count(count, "secret"));
            }
        }
        summarized.push(diagnostic);
    }
    summarized
}
