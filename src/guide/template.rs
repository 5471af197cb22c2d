//! Copies a workflow's template into `_bmad/custom/`, so that the user can edit it.

use std::path::PathBuf;

use super::GuideError;
use crate::{
    analysis::{is_external_file, resolve_single_file},
    bmad::{
        FieldSchema, LayerStack, NodeExt, OVERRIDE_DIRECTORY, OverrideLayer, PROJECT_ROOT, Target,
        parse_path_reference,
    },
    document::{KeyPath, Node},
    draft::Operation,
    edit::FieldAction,
    error::Result,
    project::{Project, choose_template_name},
};

/// Returns the operations that copy the current template of the field `key` in `target`, and set
/// that field in `layer` to the copy. Also returns the copy's file name.
pub fn build_template_copy_operations(
    project: &Project,
    target: &Target,
    key: &KeyPath,
    layer: OverrideLayer,
) -> Result<(Vec<Operation>, String)> {
    let stack = project.get_stack(target);
    let value = stack
        .merged_through(layer)
        .get_by_key(key)
        .map(Node::to_text)
        .unwrap_or_default()
        .into_owned();
    if stack.get_local(layer, key).is_some() {
        return Err(GuideError::TemplateAlreadyOverridden { layer, key: key.clone(), value }.into());
    }
    let Some(template_path) = resolve_template(project, &stack, &value) else {
        return Err(GuideError::TemplateNotFound { value }.into());
    };
    if is_external_file(project, target, &template_path) {
        let path = project.fs().resolve_symlinks(&template_path);
        return Err(GuideError::ExternalTemplate { path }.into());
    }
    let name = choose_template_name(project, target, key, &template_path);
    let new_value = format!("{PROJECT_ROOT}/{OVERRIDE_DIRECTORY}/{name}").as_str().into();
    let operations = vec![
        Operation::CopyFile { from: template_path, name: name.clone(), layer },
        Operation::change_field(target, layer, FieldAction::Set(new_value).for_key(key)),
    ];
    Ok((operations, name))
}

/// Returns the existing file that `value`, the value of a template field in `stack`, refers to.
fn resolve_template(project: &Project, stack: &LayerStack, value: &str) -> Option<PathBuf> {
    let path_field = FieldSchema { is_path: true, ..FieldSchema::default() };
    let reference = parse_path_reference(value, Some(&path_field))?;
    resolve_single_file(project, stack, reference)
}
