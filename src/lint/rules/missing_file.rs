//! `missing-file`: a `file:` entry, a template path or a step refers to a file that does not exist.
//!
//! The skill runs without that content. The severity is `Note` if the file may be created later.

use crate::{
    analysis::resolve_reference,
    bmad::{PROJECT_ROOT, PathReference, SKILL_ROOT, find_required_files},
    lint::{Checker, Diagnostic, LocatedValue, Rule, Severity, rules::points_at_personal},
};

/// Checks that `reference`, which is the path or glob in `value`, matches a file.
pub fn check_path_reference(
    checker: &Checker,
    value: &LocatedValue,
    reference: PathReference,
) -> Option<Diagnostic> {
    let path = reference.text;
    if is_omitted_by_renderer(checker, path) {
        let message = format!(
            "{path} is not available: the renderer resolves {SKILL_ROOT} to its copy of the skill, which has only the Markdown files"
        );
        let help = format!("Put the file in the project, and start its path with {PROJECT_ROOT}/");
        return Some(checker.create_diagnostic(Rule::MissingFile, value, message, help));
    }
    if !checker.layer.is_override() && !is_shipped_with_skill(checker, reference) {
        return None;
    }
    let matches = resolve_reference(checker.project, checker.stack, reference, checker.glob_mode)?;
    if matches.is_incomplete {
        return None;
    }
    if let Some((file, _)) = matches.files.first() {
        if matches.is_glob {
            return None;
        }
        return points_at_personal::check_referenced_file(checker, value, file);
    }
    let has_match = |text: &str| {
        let matches = resolve_reference(
            checker.project,
            checker.stack,
            PathReference { text, ..reference },
            checker.glob_mode,
        );
        matches.is_some_and(|matches| !matches.files.is_empty())
    };
    // Prose may follow the path.
    if path
        .split_once(' ')
        .is_some_and(|(first_word, _)| first_word.contains('.') && has_match(first_word))
    {
        return None;
    }

    let mut candidates = ["/_bmad/custom/", "/"]
        .into_iter()
        .map(|directory| format!("{PROJECT_ROOT}{directory}{}", path.trim_start_matches("./")));
    let help = match candidates.find(|candidate| has_match(candidate)) {
        Some(candidate) => {
            format!("A bare path is relative to the skill's directory. Write {candidate}")
        }
        None if matches.is_glob => "The entry loads nothing until a file matches.".to_owned(),
        None => format!(
            "Create the file, or correct the path. A path in the project starts with {PROJECT_ROOT}/"
        ),
    };
    if matches.is_glob {
        let message = format!("no file matches {path} yet");
        return Some(
            checker
                .create_diagnostic(Rule::MissingFile, value, message, help)
                .with_severity(Severity::Note),
        );
    }
    Some(checker.create_diagnostic(
        Rule::MissingFile,
        value,
        format!("the file {path} does not exist"),
        help,
    ))
}

/// Reports each missing file that the step or prompt `text` reads. The severity is `Note`, because
/// an earlier step or workflow may create the file.
pub fn check_files_read_by_step(
    checker: &Checker,
    value: &LocatedValue,
    text: &str,
) -> Vec<Diagnostic> {
    if !checker.layer.is_override() {
        return Vec::new();
    }
    let mut diagnostics = Vec::new();
    for path in find_required_files(text) {
        let matches = resolve_reference(
            checker.project,
            checker.stack,
            PathReference { text: path, is_bare: false },
            checker.glob_mode,
        );
        if matches.is_some_and(|matches| matches.files.is_empty() && !matches.is_glob) {
            let message = format!("this value reads {path}, which does not exist");
            let help = "Create the file, or correct the path.";
            let diagnostic = checker.create_diagnostic(Rule::MissingFile, value, message, help);
            diagnostics.push(diagnostic.with_severity(Severity::Note));
        }
    }
    diagnostics
}

/// Returns whether `path` names a file of a rendered skill that the renderer does not copy.
fn is_omitted_by_renderer(checker: &Checker, path: &str) -> bool {
    let schema = checker.schema();
    schema.is_rendered
        && path.starts_with(SKILL_ROOT)
        && !path.ends_with(['*', '/'])
        && !path.contains(".md")
        && !(schema.layout.is_templated && path.starts_with("{skill-root}/assets/"))
}

/// Returns whether `reference` in a skill's defaults names a file that the skill must contain. The
/// author cannot know the files of a user's project, and a `customize.toml` without a `SKILL.md` is
/// not a complete skill.
fn is_shipped_with_skill(checker: &Checker, reference: PathReference) -> bool {
    let path = reference.text;
    if !(path.starts_with(SKILL_ROOT) || (reference.is_bare && !path.starts_with('{'))) {
        return false;
    }
    let skill = checker.project.install.get_skill(checker.target());
    skill.is_some_and(|skill| !skill.text().entry_point().is_empty())
}
