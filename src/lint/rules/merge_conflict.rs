//! `merge-conflict`: a file has a git conflict that causes no syntax error.
//!
//! BMad loads conflict markers inside a string or a template as text, and a modify/delete conflict
//! leaves no markers at all. If git's index still contains both sides of the conflict, the fix
//! merges them.

use std::{ops::Range, sync::Arc};

use crate::{
    bmad::{LayerStack, OverrideLayer, SourceFile},
    lint::{
        Checker, Diagnostic, Fix, Rule,
        shared_files::SharedFile,
        unmerged::{
            Resolution, add_override_fix, add_text_fix, merge_override, read_modify_delete_versions,
        },
    },
    project::{Project, query_git_status},
    text::quote_shell_argument,
};

const OPENING_MARKER: &str = "<<<<<<<";
const MARKER_HELP: &str =
    "Choose the text to keep, and remove the markers. If they are an example, indent them.";

/// Checks an override that parses, in which markers can occur only inside multi-line strings.
pub fn check_markers_in_strings(checker: &Checker) -> Option<Diagnostic> {
    if !checker.layer.is_override() {
        return None;
    }
    let file = checker.file();
    let span = find_markers(file.parsed().ok()?.text())?;
    let message = "a multi-line string contains merge conflict markers, which BMad loads as text";
    let diagnostic =
        Diagnostic::new(Rule::MergeConflict, file, message, MARKER_HELP).with_span(span);
    Some(add_override_fix(checker.project, checker.stack, diagnostic))
}

/// Reports the override of `layer` if one side of a merge modified it and the other deleted it.
/// This runs git.
pub fn check_modify_delete(
    project: &Project,
    stack: &LayerStack,
    layer: OverrideLayer,
) -> Option<Diagnostic> {
    let (fs, file) = (project.fs(), stack.file(layer));
    if !file.exists()
        || !fs.exists(&file.path)
        || !query_git_status(project, &[fs.resolve_symlinks(&file.path)]).pop()?.is_unmerged
    {
        return None;
    }
    let versions = read_modify_delete_versions(project, file)?;
    let mut diagnostic = diagnose_modify_delete(project, file).with_target(stack.target());
    match merge_override(stack, layer.into(), &versions)? {
        Resolution::Merged(document) if document.root() == file.parsed().ok()?.root() => {
            return None;
        }
        Resolution::Merged(document) => {
            diagnostic.help =
                "Merge by value: remove the deleted values, and keep the added ones.".into();
            diagnostic.fix = Some(Fix::ResolveConflict(document.text().to_owned()));
        }
        Resolution::Conflicted(description) => diagnostic.message += &format!(": {description}"),
    }
    Some(diagnostic)
}

/// Checks a `shared` file that is not an override for markers, and for a modify/delete conflict.
pub fn check_shared_file(project: &Project, shared: &SharedFile) -> Option<Diagnostic> {
    let file = &shared.file;
    let diagnostic = if let Some(span) = find_markers(&file.text()) {
        let message = "this file contains merge conflict markers";
        add_text_fix(
            project,
            Diagnostic::new(Rule::MergeConflict, file, message, MARKER_HELP).with_span(span),
        )
    } else if shared.is_unmerged && read_modify_delete_versions(project, file).is_some() {
        diagnose_modify_delete(project, file)
    } else {
        return None;
    };
    // These diagnostics have no target, so the key distinguishes the `DiagnosticId`s of two files.
    Some(Diagnostic { key: [shared.name.as_str()].into_iter().collect(), ..diagnostic })
}

fn diagnose_modify_delete(project: &Project, file: &Arc<SourceFile>) -> Diagnostic {
    let path = quote_shell_argument(&project.display_path(&file.path));
    let message = "one side of a merge deleted this file, and the other modified it";
    let help = format!("Keep it with `git add {path}`, or delete it with `git rm {path}`.");
    Diagnostic::new(Rule::MergeConflict, file, message, help)
}

/// Returns the span of the first opening marker in `text`, if the other two markers follow it. A
/// line of `=` alone is the underline of a Markdown heading.
fn find_markers(text: &str) -> Option<Range<usize>> {
    let mut offsets = memchr::memmem::find_iter(text.as_bytes(), OPENING_MARKER);
    let start = offsets.find(|&offset| offset == 0 || text[..offset].ends_with('\n'))?;
    let mut lines = text[start..].lines();
    let is_complete = lines.any(|line| line.starts_with("======="))
        && lines.any(|line| line.starts_with(">>>>>>>"));
    is_complete.then_some(start..start + OPENING_MARKER.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn find_markers_requires_complete_unindented_set() {
        for (text, expected) in [
            ("a\n<<<<<<< x\n=======\n>>>>>>> y\n", Some(2..9)),
            (" <<<<<<< x\n=======\n>>>>>>> y\n", None),
            ("<<<<<<< x\nTitle\n=======\n", None),
        ] {
            assert_eq!(find_markers(text), expected, "{text:?}");
        }
    }
}
