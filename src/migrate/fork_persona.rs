//! Gives a fork the name and the title of the legacy agent that is migrated to it.

use crate::{
    bmad::{NodeExt, SourceFile, Target},
    document::{KeyPath, Node, Yaml},
    edit::FieldAction,
    patch::{PatchOperation, PatchStore},
    project::{OperationResult, Project},
};

/// If `skill` is a fork, patches its name and title to those in the legacy `file`. An override
/// changes them only in the roster. Adds a note to `result` for each value that is rejected.
pub(super) fn rename_fork_persona(
    project: &mut Project,
    file: &SourceFile,
    skill: &Target,
    result: &mut OperationResult,
) {
    if !PatchStore::load(project).forks.contains_key(skill) {
        return;
    }
    // The conversion of `file` reports a syntax error.
    let Ok(yaml) = Yaml::parse(&file.content) else { return };
    let Some(metadata) = yaml.get("agent").and_then(|agent| agent.get("metadata")) else { return };
    for field in ["title", "name"] {
        let key = KeyPath::from_iter(["agent", field]);
        let schema = project.install.get_schema(skill);
        let text = metadata.get_text(field).unwrap_or_default().trim();
        if text.is_empty() || schema.defaults.get_by_key(&key).and_then(Node::as_str) == Some(text)
        {
            continue;
        }
        let change = FieldAction::Set(text.into()).for_key(&key);
        let operation = PatchOperation::ChangeDefault { skill: skill.clone(), change };
        if let Err(error) = operation.apply(project, result) {
            result.notes.push(format!("{skill} keeps its {field}: {error}").into());
        }
    }
}
