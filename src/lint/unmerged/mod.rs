//! Resolves a git conflict from the versions in the index: an override by value, and any other file
//! by lines.

mod pack_record;
mod text_merge;
mod values;

use std::collections::HashSet;

pub(super) use pack_record::add_pack_record_fix;
use text_merge::merge_text;
use values::merge_conflicting_string;

use super::diagnostic::{Diagnostic, Fix};
use crate::{
    bmad::{Layer, LayerStack, SourceFile},
    document::{Document, Node, NodePath, UnmergedStages, decode_utf8},
    merge::{MergeResult, MergeScope, ThreeWayMerge},
    project::Project,
    text::format_short_list,
};

const MARKERS: [&str; 4] = ["<<<<<<<", "|||||||", "=======", ">>>>>>>"];
const BOM: char = '\u{feff}';
const MANUAL_MERGE_HELP: &str = "Choose the text to keep, and remove the markers.";

/// The inputs of a three-way merge.
pub(super) struct Versions<T> {
    base: T,
    ours: T,
    theirs: T,
}

impl<T> Versions<T> {
    fn map<'a, U>(&'a self, convert: impl Fn(&'a T) -> U) -> Versions<U> {
        let Self { base, ours, theirs } = self;
        Versions { base: convert(base), ours: convert(ours), theirs: convert(theirs) }
    }

    fn try_map<'a, U>(&'a self, convert: impl Fn(&'a T) -> Option<U>) -> Option<Versions<U>> {
        let Versions { base, ours, theirs } = self.map(convert);
        Some(Versions { base: base?, ours: ours?, theirs: theirs? })
    }
}

pub(super) enum Resolution {
    Merged(Document),
    /// A description of the values that cannot be merged.
    Conflicted(String),
}

/// Adds the fix, or the reason that no fix is available, to a `diagnostic` about the conflict
/// markers in an override.
pub(super) fn add_override_fix(
    project: &Project,
    stack: &LayerStack,
    mut diagnostic: Diagnostic,
) -> Diagnostic {
    let Some(versions) = read_conflict_versions(project, &diagnostic.file) else {
        return diagnostic;
    };
    if is_manually_edited(&diagnostic.file.text(), &versions) {
        return add_edited_file_help(diagnostic);
    }
    match merge_override(stack, diagnostic.file.layer, &versions) {
        Some(Resolution::Merged(document)) => {
            diagnostic.help = "Merge the two sides by value: their changes do not overlap.".into();
            diagnostic.fix = Some(Fix::ResolveConflict(document.text().to_owned()));
        }
        Some(Resolution::Conflicted(description)) => {
            diagnostic.message += &format!(". Both sides changed the same value: {description}");
            diagnostic.help = MANUAL_MERGE_HELP.into();
        }
        None => log::debug!("cannot merge the index versions of {:?}", diagnostic.file.path),
    }
    diagnostic
}

/// Like [`add_override_fix`], for a text file that is not an override.
pub(super) fn add_text_fix(project: &Project, mut diagnostic: Diagnostic) -> Diagnostic {
    let Some(versions) = read_conflict_versions(project, &diagnostic.file) else {
        return diagnostic;
    };
    if is_manually_edited(&diagnostic.file.text(), &versions) {
        return add_edited_file_help(diagnostic);
    }
    let Some(merged) = merge_text(&versions.map(String::as_str)) else {
        diagnostic.help = MANUAL_MERGE_HELP.into();
        return diagnostic;
    };
    let mut text = restore_line_endings(&merged, &diagnostic.file);
    if diagnostic.file.has_bom() {
        text.insert(0, BOM);
    }
    diagnostic.help = "Merge the two sides by paragraph: their changes do not overlap.".into();
    diagnostic.with_fix(Fix::ResolveConflict(text))
}

fn add_edited_file_help(diagnostic: Diagnostic) -> Diagnostic {
    let help = "Finish the merge manually: the file was edited after the merge, and a fix would discard those edits.";
    Diagnostic { help: help.into(), ..diagnostic }
}

/// Returns the versions of `file` if git's index contains both sides of a conflict.
fn read_conflict_versions(project: &Project, file: &SourceFile) -> Option<Versions<String>> {
    let UnmergedStages { base, ours, theirs } = read_stages(project, file)?;
    // A file that both sides added has no base.
    Some(Versions { base: base.unwrap_or_default(), ours: ours?, theirs: theirs? })
}

/// Returns the versions of a modify/delete conflict if `file` still equals the modified side, which
/// is returned as `ours`. The deleted side is empty.
pub(super) fn read_modify_delete_versions(
    project: &Project,
    file: &SourceFile,
) -> Option<Versions<String>> {
    let UnmergedStages { base, ours, theirs } = read_stages(project, file)?;
    let (base, modified) = (base?, ours.xor(theirs)?);
    if normalize_text(&file.text()) != modified {
        return None;
    }
    Some(Versions { base, ours: modified, theirs: String::new() })
}

/// Returns the normalized texts of `file` in git's index. Returns `None` if `file` is not UTF-8,
/// because git's output is decoded as UTF-8.
fn read_stages(project: &Project, file: &SourceFile) -> Option<UnmergedStages> {
    decode_utf8(&file.content).ok()?;
    let UnmergedStages { base, ours, theirs } = project.fs().read_unmerged_stages(&file.path)?;
    let normalize_stage = |text: Option<String>| text.as_deref().map(normalize_text);
    Some(UnmergedStages {
        base: normalize_stage(base),
        ours: normalize_stage(ours),
        theirs: normalize_stage(theirs),
    })
}

/// Removes the byte order mark from `text`, and converts CRLF to LF.
fn normalize_text(text: &str) -> String {
    text.trim_start_matches(BOM).replace("\r\n", "\n")
}

/// Converts the normalized `text` to the line endings of `file`.
fn restore_line_endings(text: &str, file: &SourceFile) -> String {
    if file.text().contains("\r\n") { text.replace('\n', "\r\n") } else { text.to_owned() }
}

/// Merges the `versions` of the override in `layer`. Returns `None` if any version does not parse.
pub(super) fn merge_override(
    stack: &LayerStack,
    layer: Layer,
    versions: &Versions<String>,
) -> Option<Resolution> {
    let documents = versions.try_map(|text| {
        Document::parse(restore_line_endings(text, stack.file(layer)), layer).ok()
    })?;
    let Versions { base, ours, theirs } = &documents;
    let MergeResult { document, conflicts } =
        ThreeWayMerge { ours, base, theirs, scope: MergeScope::WholeFile }.run().ok()?;
    let inherited = stack.get_inherited_root(layer);
    let mut merged_strings = Vec::new();
    let mut unresolved = Vec::new();
    for conflict in &conflicts {
        if let (Some(ours), Some(theirs)) = (&conflict.ours, &conflict.theirs)
            && let Some(merged) = merge_conflicting_string(
                &conflict.key,
                ours,
                theirs,
                &documents,
                inherited,
                &document,
            )
        {
            merged_strings.push(merged);
        } else {
            unresolved.push(conflict.format_description("one side", "the other"));
        }
    }
    if !unresolved.is_empty() {
        return Some(Resolution::Conflicted(format_short_list(unresolved)));
    }
    let new_values: Vec<(NodePath, &Node)> =
        merged_strings.iter().map(|(path, string)| (path.clone(), string)).collect();
    document.set_values(&new_values).ok().map(Resolution::Merged)
}

/// Returns whether `text` differs from git's merge output for `versions`. That output has every
/// line that a side added or that both sides kept, and no other text except markers and lines of a
/// version.
fn is_manually_edited(text: &str, versions: &Versions<String>) -> bool {
    let actual_lines = collect_lines(text);
    let Versions { base, ours, theirs } = versions.map(|version| collect_lines(version));
    let has_new_line = actual_lines.iter().any(|line| {
        ![&base, &ours, &theirs].iter().any(|version| version.contains(line))
            && !MARKERS.iter().any(|marker| line.starts_with(marker))
    });
    let has_deleted_line = ours.union(&theirs).any(|line| {
        let is_expected = !base.contains(line) || (ours.contains(line) && theirs.contains(line));
        is_expected && !actual_lines.contains(line)
    });
    has_new_line || has_deleted_line
}

fn collect_lines(text: &str) -> HashSet<&str> {
    text.lines().map(|line| line.trim_start_matches(BOM)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn is_manually_edited_detects_added_and_deleted_lines() {
        let versions = Versions { base: "a\n", ours: "a\nb\n", theirs: "a\nc\n" };
        let versions = versions.map(|text| (*text).to_owned());
        for (text, expected) in [
            ("a\n<<<<<<< x\nb\n=======\nc\n>>>>>>> y\n", false),
            ("a\n<<<<<<< x\nb\nnew\n=======\nc\n>>>>>>> y\n", true),
            ("a\n<<<<<<< x\n=======\nc\n>>>>>>> y\n", true),
        ] {
            assert_eq!(is_manually_edited(text, &versions), expected, "{text:?}");
        }
    }
}
