//! Deletes patches and forks.

use crate::{
    bmad::{OVERRIDE_DIRECTORY, OverrideLayer, ROSTER, Target},
    document::KeyPath,
    edit::FieldAction,
    error::Result,
    patch::{
        content::Base,
        copies::CopyState,
        error::PatchError,
        file_state::{Expected, FileState},
        persona::restore_roster_entry,
        selection::PatchSelection,
        store::format_fork_name,
        writer::PatchWriter,
    },
    project::list_overriding_layers,
};

/// Deletes the patches and forks in `selections`. Fails on an unsaved edit of a patched file,
/// unless `discards_edits`.
pub(super) fn remove_patches(
    writer: &mut PatchWriter,
    selections: &[PatchSelection],
    discards_edits: bool,
) -> Result<()> {
    let inspector = writer.inspector;
    for selection in selections {
        if selection.path.is_none() && inspector.store.forks.contains_key(&selection.skill) {
            remove_fork(writer, &selection.skill, discards_edits)?;
            continue;
        }

        let mut states = inspector.inspect_patches(|_| true);
        states.retain(|state| {
            selection.contains_file(&state.file) || selection.contains_file(&state.stored_as)
        });
        if states.is_empty() {
            return Err(PatchError::NoPatch { selection: selection.to_string() }.into());
        }
        for state in states {
            remove_patch(writer, inspector.inspect_with_base(&state.file), discards_edits)?;
        }
    }
    Ok(())
}

fn remove_patch(
    writer: &mut PatchWriter,
    mut state: FileState,
    discards_edits: bool,
) -> Result<()> {
    if discards_edits {
        mark_edits_replaceable(&mut state);
    }
    let Expected::Patched(patched) = &state.expected else {
        // The patch was not applied, so the copies contain nothing of it.
        writer.delete_patch(&state);
        return Ok(());
    };
    ensure_no_unsaved_edit(&state)?;
    let Some(shipped) = state.shipped.to_content() else {
        if !discards_edits {
            return Err(PatchError::CannotRestore { file: state.file }.into());
        }
        writer.delete_patch(&state);
        let note = format!("{} stays modified until BMad's installer runs again", state.file);
        writer.result.notes.push(note.into());
        return Ok(());
    };
    if state.file.is_defaults() {
        restore_roster_entry(writer, &state.file.skill, patched.as_deref(), shipped.as_deref())?;
    }
    writer.write_file(&state, shipped)
}

/// Deletes the fork `skill`, its patches, its installed copies and its roster entry.
fn remove_fork(writer: &mut PatchWriter, skill: &Target, discards_edits: bool) -> Result<()> {
    let inspector = writer.inspector;
    writer.delete_stored_file(&format_fork_name(skill));
    if inspector.get_fork(skill).is_none() {
        // The copies cannot be rebuilt without the source, or belong to a skill that BMad ships.
        inspector
            .inspect_patches(|other| other == skill)
            .iter()
            .for_each(|state| writer.delete_patch(state));
        writer.result.notes.push(format!("kept the installed copies of {skill}").into());
        return Ok(());
    }

    for file in inspector.list_files(skill) {
        let mut state = inspector.inspect(&file);
        if discards_edits {
            mark_edits_replaceable(&mut state);
        }
        ensure_no_unsaved_edit(&state)?;
        state.shipped = Base::Missing;
        writer.write_file(&state, None)?;
    }
    let roster_key = KeyPath::from_iter([ROSTER, skill]);
    if writer
        .project
        .get_stack(&Target::Config)
        .get_local(OverrideLayer::Team, &roster_key)
        .is_some()
    {
        writer.change_team_override(&Target::Config, &FieldAction::Unset.for_key(&roster_key))?;
    }
    for layer in list_overriding_layers(&writer.project, skill) {
        let note = format!(
            "kept {OVERRIDE_DIRECTORY}/{}, which no skill reads now",
            layer.format_file_name(skill)
        );
        writer.result.notes.push(note.into());
    }
    Ok(())
}

fn mark_edits_replaceable(state: &mut FileState) {
    for copy in state.copies.iter_mut().filter(|copy| copy.state == CopyState::Edited) {
        copy.state = CopyState::Outdated;
    }
}

fn ensure_no_unsaved_edit(state: &FileState) -> Result<()> {
    match state.find_copy(&CopyState::Edited) {
        Some(copy) => Err(PatchError::RemovalDiscardsEdit { path: copy.path().to_owned() }.into()),
        None => Ok(()),
    }
}
