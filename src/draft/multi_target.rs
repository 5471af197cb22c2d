//! Prepares one change to several targets.

use super::{Draft, DraftError, Operation, UnknownFieldPolicy};
use crate::{
    bmad::{KeyPathExt, LayerStack, NodeExt, OverrideLayer, SchemaNode, Target, is_virtual_key},
    edit::FieldChange,
    error::{Error, ErrorKind, Result},
    patch::PatchOperation,
    project::{OperationResult, Project, SelectedTarget, copy_changes_from},
};

/// Validated operations on several targets, and the project that they produce.
pub(super) struct MultiTargetChange {
    pub operations: Vec<Operation>,
    pub project: Project,
    pub result: OperationResult,
    /// Each skipped target, with the error that the change caused in that target.
    pub skipped: Vec<(Target, Error)>,
}

#[derive(Clone, Copy)]
struct UnknownFieldPolicies {
    explicit_target: UnknownFieldPolicy,
    group_member: UnknownFieldPolicy,
}

/// Validates the changes that `build_changes` returns for each of `targets`, without changing
/// `draft`. See [`Draft::change_targets`].
pub(super) fn prepare_change(
    draft: &Draft,
    targets: &[SelectedTarget],
    layer: OverrideLayer,
    policy: UnknownFieldPolicy,
    build_changes: &impl Fn(&LayerStack) -> Result<Vec<FieldChange>>,
) -> Result<MultiTargetChange> {
    // An unknown field is written to a group only if no member declares it. Otherwise the members
    // without the field are skipped.
    let mut policies =
        UnknownFieldPolicies { explicit_target: policy, group_member: UnknownFieldPolicy::Reject };
    let mut change = run_for_each_target(draft, targets, layer, policies, build_changes)?;
    if policy == UnknownFieldPolicy::Allow && change.skipped.len() == targets.len() {
        policies.group_member = UnknownFieldPolicy::Allow;
        change = run_for_each_target(draft, targets, layer, policies, build_changes)?;
    }
    if !targets.is_empty() && change.skipped.len() == targets.len() {
        // A target that has the field explains the failure better than one that does not.
        let mut kinds = change.skipped.iter().map(|(_, error)| error.kind());
        let index = kinds.position(|kind| kind == ErrorKind::ValueNotFound).unwrap_or(0);
        return Err(change.skipped.swap_remove(index).1);
    }
    Ok(change)
}

/// Runs the changes for each of `targets` separately, and combines the outcomes. Targets have
/// separate files, so this takes linear time.
fn run_for_each_target(
    draft: &Draft,
    targets: &[SelectedTarget],
    layer: OverrideLayer,
    policies: UnknownFieldPolicies,
    build_changes: &impl Fn(&LayerStack) -> Result<Vec<FieldChange>>,
) -> Result<MultiTargetChange> {
    let mut combined = MultiTargetChange {
        operations: Vec::new(),
        project: draft.project.clone(),
        result: OperationResult::default(),
        skipped: Vec::new(),
    };
    for SelectedTarget { target, is_explicit } in targets {
        let stack = draft.project.get_stack(target);
        let policy = if *is_explicit { policies.explicit_target } else { policies.group_member };
        let changes = build_changes(&stack);
        let is_item_missing =
            changes.iter().flatten().any(|change| changes_missing_item(&stack, layer, change));
        let outcome = changes.and_then(|changes| {
            let to_operation = |change| Operation::Change {
                target: target.clone(),
                layer,
                change,
                unknown_field_policy: policy,
            };
            let operations: Vec<Operation> = changes.into_iter().map(to_operation).collect();
            let (project, result) = draft.dry_run(&operations).into_result()?;
            Ok((operations, project, result))
        });
        match outcome {
            Ok((operations, project, result)) => {
                combined.operations.extend(operations);
                combined.result.notes.extend(result.notes);
                combined.result.skipped_checks.extend(result.skipped_checks);
                copy_changes_from(&mut combined.project, &project, &draft.project);
            }
            Err(error) if !is_explicit && (is_item_missing || is_field_missing(&stack, &error)) => {
                log::debug!("skipping the group member {target}: the change does not apply to it");
                combined.skipped.push((target.clone(), error));
            }
            Err(error) => return Err(error),
        }
    }
    Ok(combined)
}

/// Returns the operations that apply the result of `build_changes` to the defaults of `targets`. A
/// group member without the field or the entry is skipped, unless all targets are.
pub(super) fn build_default_changes(
    draft: &Draft,
    targets: &[SelectedTarget],
    build_changes: &impl Fn(&LayerStack) -> Result<Vec<FieldChange>>,
) -> Result<Vec<Operation>> {
    let mut operations = Vec::new();
    let mut first_error = None;
    for SelectedTarget { target, is_explicit } in targets {
        let stack = draft.project.get_stack(target);
        let outcome = build_changes(&stack).and_then(|changes| {
            if let Some(change) = changes.iter().find(|change| is_virtual_key(&change.key)) {
                let key = change.key.to_short_string();
                return Err(DraftError::VirtualFieldInPatch { key }.into());
            }
            let to_operation = |change| {
                Operation::Patch(PatchOperation::ChangeDefault { skill: target.clone(), change })
            };
            let operations: Vec<Operation> = changes.into_iter().map(to_operation).collect();
            if !is_explicit {
                draft.dry_run(&operations).into_result()?;
            }
            Ok(operations)
        });
        match outcome {
            Ok(target_operations) => operations.extend(target_operations),
            Err(error)
                if !is_explicit && (target.is_config() || is_field_missing(&stack, &error)) =>
            {
                first_error.get_or_insert(error);
            }
            Err(error) => return Err(error),
        }
    }
    match first_error {
        Some(error) if operations.is_empty() => Err(error),
        _ => Ok(operations),
    }
}

/// Returns whether `error` means that the target of `stack` has no such field or value, or is not
/// installed.
fn is_field_missing(stack: &LayerStack, error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::NoSuchField | ErrorKind::ValueNotFound)
        || !stack.schema.is_installed()
}

/// Returns whether `change` is to a field of an item that the target of `stack` does not have.
fn changes_missing_item(stack: &LayerStack, layer: OverrideLayer, change: &FieldChange) -> bool {
    let SchemaNode::ItemField { depth, .. } = stack.schema.look_up(&change.key) else {
        return false;
    };
    stack.file(layer).parsed().is_ok() && stack.merged().get_by_key(&change.key[..depth]).is_none()
}
