//! Records the edits of installed files as patches and overrides.

use std::collections::BTreeMap;

use crate::{
    bmad::{OVERRIDE_DIRECTORY, ShippedFile},
    error::{Hint, Result, SuggestedAction},
    merge::{TextConflict, Versions, compare_as_conflicts},
    patch::{
        content::{Base, Content, decode_text},
        copies::{CopyState, InstalledCopy, find_project_path, list_copy_directories},
        edit_origin::merge_with_stored_changes,
        error::PatchError,
        file_state::{Expected, FileState},
        inspector::Inspector,
        merge::{PatchConflict, merge_file},
        overrides::extract_overrides,
        selection::PatchSelection,
        store::format_patch_name,
        writer::PatchWriter,
    },
    project::DivergentDirectory,
    text::truncate_text,
};

/// Saves the edits of the files in `selections`, or of all files if it is empty.
pub(super) fn save_edits(writer: &mut PatchWriter, selections: &[PatchSelection]) -> Result<()> {
    let inspector = writer.inspector;
    inspector.project.install.ensure_skills_installed()?;
    let mut files: BTreeMap<ShippedFile, Option<&PatchSelection>> = BTreeMap::new();
    if selections.is_empty() {
        files.extend(inspector.inspect_changed_files().into_iter().map(|state| (state.file, None)));
        report_unportable_files(writer);
        writer.result.notes.extend(describe_undetected_edits(inspector));
    }
    for selection in selections {
        files.extend(
            list_selected_files(inspector, selection)?
                .into_iter()
                .map(|file| (file, Some(selection))),
        );
    }

    // A template is replaced through the defaults, so those are saved first.
    let (defaults, others): (Vec<_>, Vec<_>) =
        files.into_iter().partition(|(file, _)| file.is_defaults());
    for (file, selection) in defaults.into_iter().chain(others) {
        if !writer.is_excluded(&file.skill) {
            save_file(writer, &file, selection)?;
        }
    }
    Ok(())
}

/// Reports each modified file whose path cannot be the name of a patch.
fn report_unportable_files(writer: &mut PatchWriter) {
    let project = &writer.inspector.project;
    for modified in &writer.inspector.modifications().files {
        if find_project_path(project, &modified.path).is_none() {
            writer.report_skipped(
                &format!("/{}", project.display_path(&modified.path)),
                "cannot save this file: its path is not valid on every platform, or leaves the skill",
                "Rename the file, or move it out of the skill.",
            );
        }
    }
}

/// Returns the state of each file that has an unsaved edit in some copy.
pub fn list_unsaved_edits(inspector: &Inspector) -> Vec<FileState> {
    let mut states = inspector.inspect_changed_files();
    states.retain(|state| state.has_copy(&CopyState::Edited));
    states
}

/// Returns a note for each part of the install in which edits are not detected.
pub fn describe_undetected_edits(inspector: &Inspector) -> Vec<Hint> {
    let project = &inspector.project;
    if !project.install.layout.has_manifests {
        return vec![PatchError::NoManifest.to_string().into()];
    }
    let describe = |directory: &DivergentDirectory| {
        let path = project.display_path(&directory.path);
        format!("{path} was reformatted, or is from another release, so a file in it is saved only if its path is given").into()
    };
    inspector.modifications().divergent_directories.iter().map(describe).collect()
}

fn list_selected_files(
    inspector: &Inspector,
    selection: &PatchSelection,
) -> Result<Vec<ShippedFile>> {
    let mut files = Vec::from_iter(inspector.list_files(&selection.skill));
    if list_copy_directories(&inspector.project, &selection.skill).is_empty() {
        return Err(PatchError::NoProjectCopy { skill: selection.skill.clone() }.into());
    }
    files.retain(|file| selection.contains_file(file));
    if files.is_empty() {
        return Err(
            PatchError::UnknownSelection { name: selection.to_string(), suggestion: None }.into()
        );
    }
    Ok(files)
}

/// Saves the edits of `file`. `selection` is the argument that includes it, if there is one.
fn save_file(
    writer: &mut PatchWriter,
    file: &ShippedFile,
    selection: Option<&PatchSelection>,
) -> Result<()> {
    let is_named = selection.is_some_and(|selection| selection.path.is_some());
    let state = writer.inspector.inspect(file);
    if !state.has_manifest && state.patch.is_none() {
        return if is_named { Err(PatchError::NoManifest.into()) } else { Ok(()) };
    }
    let resolves_conflict = is_named && matches!(state.expected, Expected::Conflict(_));
    let source_indices = choose_source_copies(&state, selection, resolves_conflict);
    if source_indices.is_empty() {
        let is_inaccessible = |copy: &&InstalledCopy| copy.get_access_error().is_some();
        for copy in state.copies.iter().filter(is_inaccessible) {
            writer.report_unwritten_copy(copy);
        }
        return Ok(());
    }

    let mut state = writer.inspector.inspect_with_base(file);
    if let Some(patch) = state.patch.as_ref().filter(|_| !state.has_manifest) {
        // Without a manifest, the edited copy itself was taken for the shipped text.
        state.shipped = patch.base.clone();
    }
    if source_indices.iter().any(|&index| report_patch_loss(writer, &state, &state.copies[index])) {
        return Ok(());
    }
    let Some(mut content) = merge_copies(writer, &mut state, &source_indices, is_named) else {
        return Ok(());
    };
    if let Some(remaining) = extract_overrides(writer, &state, content.as_deref())? {
        content = Some(remaining);
    }
    writer.result.needs_backup = true;
    if let Err(error) = writer.write_file(&state, content) {
        writer.report_skipped(
            &state.copies[source_indices[0]].name,
            error.to_string(),
            "Keep one version of each conflict, and delete the marker lines.",
        );
    }
    Ok(())
}

/// Reports `copy` if saving it would discard the patch of `state` in place of a merge. Returns
/// whether it was reported.
fn report_patch_loss(writer: &mut PatchWriter, state: &FileState, copy: &InstalledCopy) -> bool {
    let patch_path = format!("{OVERRIDE_DIRECTORY}/{}", format_patch_name(&state.stored_as));
    let (reason, conflicts) = match &state.expected {
        Expected::Conflict(PatchConflict::Text(_)) => return false,
        Expected::Conflict(_) if copy.is_replaceable() => {
            ("this copy has no edit, so saving it would discard the whole patch", Vec::new())
        }
        // Without a base or a patched copy, the edit may have been made on the shipped text.
        Expected::Patched(Some(patched))
            if matches!(state.shipped, Base::HashOnly(_))
                && !state.has_copy(&CopyState::Current)
                && !copy.is_replaceable() =>
        {
            let edited = decode_text(copy.content.as_deref().unwrap_or_default());
            let mut conflicts = Vec::new();
            if let (Some(patched), Some(edited)) = (decode_text(patched), edited) {
                conflicts = compare_as_conflicts(patched, edited).list_conflicts();
                conflicts.retain(|conflict| !conflict.theirs.contains(conflict.ours.trim()));
                if conflicts.is_empty() {
                    return false;
                }
                show_edit_as_ours(&mut conflicts);
            }
            ("this edit lacks text of the stored patch, which has no base for a merge", conflicts)
        }
        _ => return false,
    };
    let hint = format!(
        "Add the patch's text to this file and save again, or delete {patch_path} to discard it."
    );
    writer.report_conflicts(&copy.name, reason.to_owned(), conflicts, hint.into());
    true
}

/// Returns the indices of the copies in `state` whose content is saved. A copy that `selection`
/// names comes first.
fn choose_source_copies(
    state: &FileState,
    selection: Option<&PatchSelection>,
    resolves_conflict: bool,
) -> Vec<usize> {
    let has_only_divergent = state.copies.iter().all(|copy| copy.state == CopyState::Divergent);
    let names_file = selection.is_some_and(|selection| selection.path.is_some());
    let mut indices = Vec::new();
    for (index, copy) in state.copies.iter().enumerate() {
        let is_named_copy = selection.is_some_and(|selection| selection.names_copy(copy));
        let is_source = match &copy.state {
            CopyState::Edited => true,
            CopyState::Divergent => is_named_copy || (has_only_divergent && selection.is_some()),
            CopyState::Current => false,
            // An unapplied patch is removed by `patch remove`, not by saving the shipped text.
            CopyState::Outdated if state.shipped.matches(copy.content.as_deref()) => false,
            CopyState::Outdated => is_named_copy && names_file,
            CopyState::Inaccessible(_) => false,
        };
        if is_source {
            indices.insert(if is_named_copy { 0 } else { indices.len() }, index);
        }
    }
    // Saving an unedited file resolves each conflict with the shipped text.
    if indices.is_empty() && resolves_conflict {
        indices.extend(state.copies.iter().position(InstalledCopy::is_replaceable));
    }
    indices
}

/// Merges the copies of `state` at `source_indices` with each other and with the patch, and marks
/// the merged copies as replaceable. Returns `None` if a conflict prevents the save. If `is_named`,
/// the first copy wins its conflicts.
fn merge_copies(
    writer: &mut PatchWriter,
    state: &mut FileState,
    source_indices: &[usize],
    is_named: bool,
) -> Option<Content> {
    let first = state.copies[source_indices[0]].clone();
    let mut content = match merge_with_stored_changes(writer.inspector, state, &first) {
        Ok(content) => {
            if first.state == CopyState::Edited && content != first.content {
                let path = first.path();
                writer.add_note(format!("merged {path} with the stored changes that it lacked"));
            }
            content
        }
        Err(conflict) if is_named => resolve_conflict(writer, state, &first, &conflict),
        Err(conflict) => {
            let stored = if state.patch.is_some() { "the stored patch" } else { "BMad's update" };
            report_edit_conflict(writer, &first, stored, &conflict);
            return None;
        }
    };

    let mut merged_indices = vec![source_indices[0]];
    for &index in &source_indices[1..] {
        let copy = &state.copies[index];
        if copy.content != first.content {
            match merge_next_copy(writer.inspector, state, &content, copy) {
                Ok(merged) => content = merged,
                // `write_file` reports the copy that stays edited.
                Err(_) if is_named => continue,
                Err(conflict) => {
                    let other = format!("the edit of {}", first.path());
                    report_edit_conflict(writer, copy, &other, &conflict);
                    return None;
                }
            }
        }
        merged_indices.push(index);
    }
    for index in merged_indices {
        state.copies[index].state = CopyState::Outdated;
    }
    Some(content)
}

/// Merges the edit of `copy` into `content`, which has the edits of the preceding copies.
fn merge_next_copy(
    inspector: &Inspector,
    state: &FileState,
    content: &Content,
    copy: &InstalledCopy,
) -> std::result::Result<Content, PatchConflict> {
    let theirs = merge_with_stored_changes(inspector, state, copy)?;
    let base = state.get_expected_content().ok_or(PatchConflict::NoBase)?;
    let versions = Versions { base: &base, ours: content, theirs: &theirs };
    merge_file(&state.file, versions.map(Option::as_deref))
}

/// Resolves `conflict` with the text of `copy`, and adds a note for each change of the patch that
/// the user has not carried over.
fn resolve_conflict(
    writer: &mut PatchWriter,
    state: &FileState,
    copy: &InstalledCopy,
    conflict: &PatchConflict,
) -> Content {
    let PatchConflict::Text(merged) = conflict else {
        if state.patch.is_some() {
            writer.add_note(format!("replaced the whole stored patch with {}", copy.path()));
        }
        return copy.content.clone();
    };
    let unresolved = match &state.expected {
        Expected::Conflict(conflict) => conflict.list_text_conflicts(),
        _ => Vec::new(),
    };
    for remaining in merged.list_conflicts() {
        let is_unedited = unresolved
            .iter()
            .any(|original| original.theirs == remaining.theirs && original.ours == remaining.ours);
        if is_unedited {
            writer.add_note(format!(
                "{}:{} still has BMad's text, so the patch no longer changes it to “{}”",
                copy.path(),
                remaining.line,
                truncate_text(remaining.ours.trim()),
            ));
        }
    }
    Some(merged.resolve_with(|conflict| conflict.theirs.clone()).into_bytes())
}

/// Reports that the edit of `copy` conflicts with `other`, which describes the other version.
fn report_edit_conflict(
    writer: &mut PatchWriter,
    copy: &InstalledCopy,
    other: &str,
    conflict: &PatchConflict,
) {
    let reason = format!("this edit conflicts with {other}{}", conflict.format_cause());
    let mut conflicts = conflict.list_text_conflicts();
    show_edit_as_ours(&mut conflicts);
    let hint = Hint::from("Edit the conflicting lines in this file.")
        .with_action(SuggestedAction::SavePatch(Some(copy.path().to_owned())));
    writer.report_conflicts(&copy.name, reason, conflicts, hint);
}

/// Swaps the sides of `conflicts`. An edit is `theirs` in the merge, which provides its line
/// numbers, but is shown as "yours".
fn show_edit_as_ours(conflicts: &mut [TextConflict]) {
    conflicts.iter_mut().for_each(|each| std::mem::swap(&mut each.ours, &mut each.theirs));
}
