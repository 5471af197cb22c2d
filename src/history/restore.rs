//! Restores lost files from their backups.

use super::{generation_merge::merge_generation, lost_files::find_lost_files};
use crate::{
    bmad::OverrideLayer,
    error::{Hint, Result, SuggestedAction},
    project::{OperationResult, Project, SkippedValue, add_attachment},
    state::{LostFile, format_error_with_hint},
};

/// Merges each lost generation of `layer` into its file, as an unsaved change to `project`. A
/// conflict keeps the current value, and is added to `result` as a skipped value.
pub fn restore_lost_files(
    project: &mut Project,
    layer: OverrideLayer,
    result: &mut OperationResult,
) -> Result<()> {
    let lost_files = find_lost_files(project)?;
    result.notes.extend(lost_files.errors.iter().map(|error| format_error_with_hint(error).into()));
    for LostFile { name, generation } in lost_files.files {
        if generation.layer() != layer {
            continue;
        }
        let file = project.get_file(&name);
        let merge = merge_generation(&name, &generation, &file);
        for conflict in merge.conflicts {
            let hint = build_conflict_hint(layer);
            result.skipped.push(SkippedValue { hint, ..SkippedValue::new(&file, 0, conflict) });
        }
        if let Some(bytes) = merge.bytes {
            add_attachment(project, &name, layer, bytes);
            result.permission_limits.extend(generation.mode.map(|mode| (name, mode)));
        }
    }
    Ok(())
}

fn build_conflict_hint(layer: OverrideLayer) -> Hint {
    // `DiscardBackups` applies only to the user layer. The text of `RestoreTeamFiles` also explains
    // how to discard a team backup.
    let action = match layer {
        OverrideLayer::User => SuggestedAction::DiscardBackups,
        OverrideLayer::Team => SuggestedAction::RestoreTeamFiles,
    };
    Hint::from("The current value and the backup are kept.").with_action(action)
}
