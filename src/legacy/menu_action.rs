//! Converts the action of a legacy menu item to a `skill` or a `prompt`.

use super::convert::Converter;
use crate::{bmad::BMAD_DIRECTORY, document::Yaml, project::Install};

/// The keys that name a workflow file. If an item has several, only the first in this array is
/// used.
const WORKFLOW_KEYS: [&str; 4] = ["exec", "workflow", "route", "validate-workflow"];
/// The keys that name an input file of the action.
const INPUT_KEYS: [&str; 4] = ["tmpl", "data", "checklist", "document"];
/// The other keys that the conversion supports.
const BASIC_KEYS: [&str; 5] = ["trigger", "description", "input", "type", "action"];

/// The action of a converted menu item.
pub(super) enum MenuAction {
    Skill(String),
    Prompt(String),
}

impl MenuAction {
    pub fn field_name(&self) -> &'static str {
        match self {
            Self::Skill(_) => "skill",
            Self::Prompt(_) => "prompt",
        }
    }

    pub fn value(&self) -> &str {
        match self {
            Self::Skill(value) | Self::Prompt(value) => value,
        }
    }
}

/// The reason why a menu item cannot be migrated.
#[derive(Debug, thiserror::Error)]
enum ActionError {
    #[error("it has no action")]
    MissingAction,
    #[error("its prompt #{id} is not in this file")]
    MissingPrompt { id: String },
    #[error("no installed skill replaces {path}")]
    MissingWorkflow { path: String },
    #[error("BMad no longer runs YAML workflows such as {path}")]
    YamlWorkflow { path: String },
}

/// Converts the action of `item`, and reports to `converter` each part that is skipped. `trigger`
/// identifies the item in those reports.
pub(super) fn convert_action(
    converter: &mut Converter,
    item: &Yaml,
    trigger: &str,
) -> Option<MenuAction> {
    let prompts = converter.body.get("prompts").map_or(&[][..], Yaml::elements);
    let action = build_action(&converter.project.install, item, prompts);
    let mut skipped_keys = list_unsupported_keys(item);
    if matches!(action, Ok(MenuAction::Skill(_))) {
        // An item that runs a skill cannot pass inputs to it.
        skipped_keys.extend(INPUT_KEYS.into_iter().filter(|key| item.get_text(key).is_some()));
    }
    for key in skipped_keys {
        converter.report_skipped(
            item,
            format!("`{key}` of the menu item `{trigger}` has no equivalent field"),
        );
    }
    match action {
        Ok(action) => Some(action),
        Err(error) => {
            converter
                .report_skipped(item, format!("cannot migrate the menu item `{trigger}`: {error}"));
            None
        }
    }
}

/// Returns a skill if `item` only runs a workflow that an installed skill replaces. Otherwise
/// combines the workflow, the `action` and the inputs of `item` into a prompt.
fn build_action(
    install: &Install,
    item: &Yaml,
    prompts: &[Yaml],
) -> Result<MenuAction, ActionError> {
    let action_text = item.get_text("action");
    let mut lines = Vec::new();
    if let Some(path) = find_workflow_key(item).and_then(|key| item.get_text(key)) {
        match convert_workflow_path(install, path)? {
            MenuAction::Skill(name) if action_text.is_none() => return Ok(MenuAction::Skill(name)),
            MenuAction::Skill(name) => lines.push(format!("Run the {name} skill.")),
            MenuAction::Prompt(text) => lines.push(text),
        }
    }
    if let Some(text) = action_text {
        lines.push(resolve_prompt_reference(text, prompts)?.to_owned());
    }
    for key in INPUT_KEYS {
        if let Some(path) = item.get_text(key) {
            let purpose = if key == "tmpl" { "template" } else { key };
            lines.push(format!("Use {path} as the {purpose}."));
        }
    }
    if lines.is_empty() {
        return Err(ActionError::MissingAction);
    }
    Ok(MenuAction::Prompt(lines.join("\n")))
}

fn find_workflow_key(item: &Yaml) -> Option<&'static str> {
    WORKFLOW_KEYS.into_iter().find(|key| item.get_text(key).is_some())
}

/// Returns the keys of `item` that the conversion does not use, or whose value is not a scalar.
fn list_unsupported_keys(item: &Yaml) -> Vec<&str> {
    let workflow_key = find_workflow_key(item);
    let mut keys = Vec::new();
    for (key, value) in item.pairs().iter().filter(|(_, value)| !value.is_blank()) {
        let Some(key) = key.as_scalar() else { continue };
        let is_supported =
            BASIC_KEYS.contains(&key) || INPUT_KEYS.contains(&key) || workflow_key == Some(key);
        if !is_supported || value.as_scalar().is_none() {
            keys.push(key);
        }
    }
    keys
}

/// If `action` is `#<id>`, returns the content of that entry in `prompts`. Otherwise returns
/// `action`.
fn resolve_prompt_reference<'a>(
    action: &'a str,
    prompts: &'a [Yaml],
) -> Result<&'a str, ActionError> {
    let Some(id) = action.strip_prefix('#').filter(|id| !id.contains(char::is_whitespace)) else {
        return Ok(action);
    };
    prompts
        .iter()
        .find(|prompt| prompt.get_text("id") == Some(id))
        .and_then(|prompt| prompt.get_text("content"))
        .ok_or_else(|| ActionError::MissingPrompt { id: id.to_owned() })
}

/// Returns the installed skill that replaces the workflow file at `path`, or else a prompt that
/// tells the model to follow the file.
fn convert_workflow_path(install: &Install, path: &str) -> Result<MenuAction, ActionError> {
    let path = path.replace('\\', "/");
    let mut components = path.rsplit('/');
    let file_name = components.next().unwrap_or_default();
    let directory_name = components.next().unwrap_or_default();
    let (stem, extension) = file_name.rsplit_once('.').unwrap_or((file_name, ""));
    // A shipped workflow is in `_bmad/<module>/workflows/`.
    if let Some((_, path_in_bmad)) = path.split_once("bmad/")
        && let Some((module, _)) = path_in_bmad.split_once("/workflows/")
        && module != "custom"
        && !module.contains('/')
    {
        let workflow_name = stem.strip_prefix("workflow-").unwrap_or(directory_name);
        if let Some(skill) = find_workflow_skill(install, module, workflow_name) {
            return Ok(MenuAction::Skill(skill));
        }
        if !install.fs.exists(&install.root.join(BMAD_DIRECTORY).join(path_in_bmad)) {
            return Err(ActionError::MissingWorkflow { path });
        }
    }
    if matches!(extension, "yaml" | "yml") {
        return Err(ActionError::YamlWorkflow { path });
    }
    Ok(MenuAction::Prompt(format!("Read {path} and follow it.")))
}

/// Returns the name of the installed skill that replaces the workflow `workflow_name` of `module`.
fn find_workflow_skill(install: &Install, module: &str, workflow_name: &str) -> Option<String> {
    let mut names =
        vec![format!("bmad-{module}-{workflow_name}"), format!("{module}-{workflow_name}")];
    // Only BMad's own modules omit the module from the names of their skills.
    if matches!(module, "core" | "bmm") {
        names.push(format!("bmad-{workflow_name}"));
    }
    names.iter().find_map(|name| {
        let skill =
            install.find_successor(name).or_else(|| Some(&install.get_skill(name)?.target))?;
        Some(skill.to_string())
    })
}
