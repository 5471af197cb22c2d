//! Moves the unsaved changes of a draft from one layer to the other.

use super::{Draft, Operation};
use crate::{bmad::OverrideLayer, edit::FieldAction, error::Result};

/// Returns the layer of `draft`, if each of its operations writes a new value or file to that
/// layer. Any other operation, such as a removal, has no equivalent in the other layer.
pub fn find_switchable_layer(draft: &Draft) -> Option<OverrideLayer> {
    let operations = || draft.steps.iter().flat_map(|step| &step.operations);
    let is_copied = |file_name: &str| {
        operations().any(
            |operation| matches!(operation, Operation::CopyFile { name, .. } if name == file_name),
        )
    };
    let mut layers = operations().map(|operation| match operation {
        Operation::Change { layer, change, .. }
            if matches!(
                change.action,
                FieldAction::Add(_) | FieldAction::Set(_) | FieldAction::Disable
            ) =>
        {
            Some(*layer)
        }
        Operation::CopyFile { layer, .. } => Some(*layer),
        Operation::RewriteFile { name, layer, .. } if is_copied(name) => Some(*layer),
        _ => None,
    });
    let first_layer = layers.next()??;
    if layers.all(|layer| layer == Some(first_layer)) { Some(first_layer) } else { None }
}

/// Returns a draft with the steps of `draft`, applied to `new_layer`. `draft` must have a
/// [switchable layer](find_switchable_layer).
pub fn replay_in_layer(draft: &Draft, new_layer: OverrideLayer) -> Result<Draft> {
    let mut new_draft = Draft::new(draft.saved.clone());
    for mut operations in draft.list_operations() {
        for operation in &mut operations {
            if let Operation::Change { layer, .. }
            | Operation::CopyFile { layer, .. }
            | Operation::RewriteFile { layer, .. } = operation
            {
                *layer = new_layer;
            }
        }
        // Unlike `apply`, this keeps a step without effect, so that switching back restores it.
        let (project, result) = new_draft.dry_run(&operations).into_result()?;
        new_draft.push_step(operations, project, result)?;
    }
    Ok(new_draft)
}
