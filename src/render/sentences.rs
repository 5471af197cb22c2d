//! Describes changes, saves and groups of targets in one line of text each.

use std::time::SystemTime;

use indexmap::IndexSet;

use super::frontend::Frontend;
use crate::{
    bmad::{KeyPathExt, NodeExt, ShippedFile, Target, get_label},
    document::{Node, ValueType},
    edit::list_real_keys,
    history::{Save, SavedFile},
    patch::{identify_changed_file, parse_fork_name, parse_patch_name},
    preview::{GroupedChange, collapse_list_changes, group_changes},
    project::{Project, Skill, TargetKind},
    state::to_unix_seconds,
    text::{format_count, format_short_list, truncate_text},
};

/// Returns the name of a single target, or a count of `targets` such as "5 agents".
pub fn describe_targets(project: &Project, targets: &[Target]) -> String {
    if let [target] = targets {
        return target.to_string();
    }
    let install = &project.install;
    let are_all_of_kind = |kind: TargetKind| {
        targets
            .iter()
            .all(|target| install.is_target(target) && install.get_target_kind(target) == kind)
    };
    let noun = if are_all_of_kind(TargetKind::Agents) {
        "agent"
    } else if are_all_of_kind(TargetKind::Workflows) {
        "workflow"
    } else {
        "skill"
    };
    format_count(targets.len(), noun)
}

/// Describes `change` in an imperative sentence that names its targets and its layer.
pub fn describe_change(project: &Project, change: &GroupedChange, frontend: Frontend) -> String {
    let description = describe_change_without_layer(project, change, frontend);
    // The description of a move already names the destination layer.
    if change.is_move {
        return description;
    }
    format!("{description} ({})", frontend.get_layer_name(change.layer.into()))
}

/// Describes `change` like [`describe_change`], but without the layer in parentheses.
pub fn describe_change_without_layer(
    project: &Project,
    change: &GroupedChange,
    frontend: Frontend,
) -> String {
    let action = describe_action(project, change, frontend);
    let targets = match (frontend, &change.targets[..]) {
        (Frontend::Tui, [Target::Config]) => "the project".to_owned(),
        (Frontend::Tui, [target]) => {
            let agent_name = project.install.get_skill(target).and_then(Skill::agent_name);
            agent_name.unwrap_or(target).to_owned()
        }
        _ => describe_targets(project, &change.targets),
    };
    format!("{action}, for {targets}")
}

/// Describes the effect of `change` on its field, such as `Add “text” to principles`.
fn describe_action(project: &Project, change: &GroupedChange, frontend: Frontend) -> String {
    let GroupedChange { key, layer, is_list, removed, added, targets, is_move } = change;
    let schema = project.install.get_schema(&targets[0]);
    let default_value =
        list_real_keys(&schema, key).iter().find_map(|key| schema.defaults.get_by_key(key));
    let describe_with =
        |preposition| describe_subject(change, default_value, frontend, preposition);
    let subject = describe_with("in");

    if removed.is_empty() && added.is_empty() {
        return format!("Reorder {subject}");
    }
    let is_item = is_item_change(change);
    if *is_move {
        let destination = frontend.get_layer_name((*layer).into());
        if is_item {
            return format!("Move {subject} to {destination}");
        }
        return format!("Move {} in {subject} to {destination}", describe_values(added));
    }
    if is_item {
        return match (&removed[..], &added[..]) {
            _ if change.disables_item(project) => format!("Disable {subject}"),
            ([], _) if default_value.is_none() => format!("Add {}", describe_with("to")),
            (_, []) if default_value.is_some() => format!("Reset {subject}"),
            (_, []) => format!("Remove {}", describe_with("from")),
            _ => format!("Change {subject}"),
        };
    }
    match (&removed[..], &added[..]) {
        ([], _) if *is_list => format!("Add {} to {subject}", describe_values(added)),
        ([], _) => format!("Set {subject} to {}", describe_values(added)),
        (_, []) => format!("Remove {} from {subject}", describe_values(removed)),
        _ => {
            let (old, new) = (describe_values(removed), describe_values(added));
            format!("Change {old} to {new} in {subject}")
        }
    }
}

/// Whether `change` adds, removes or modifies a whole item.
fn is_item_change(change: &GroupedChange) -> bool {
    let mut values = change.removed.iter().chain(&change.added);
    !change.is_list && values.all(|value| value.value_type() == ValueType::Table)
}

/// Names the field or item that `change` modifies. The CLI uses keys, and the wizard uses labels,
/// with `preposition` between an item and its array.
fn describe_subject(
    change: &GroupedChange,
    default_value: Option<&Node>,
    frontend: Frontend,
    preposition: &str,
) -> String {
    let key = &change.key;
    if !is_item_change(change) {
        return match frontend {
            Frontend::Cli => key.to_short_string(),
            Frontend::Tui => get_label(key),
        };
    }
    let mut versions = change.added.iter().chain(&change.removed).chain(default_value);
    let item_name = versions.find_map(|item| item.get_str("name"));
    match (frontend, item_name) {
        (Frontend::Cli, Some(name)) => {
            format!("“{}” ({})", truncate_text(name), key.to_short_string())
        }
        (Frontend::Cli, None) => key.to_short_string(),
        (Frontend::Tui, _) => {
            let name = item_name.unwrap_or(key.name());
            format!("“{}” {preposition} {}", truncate_text(name), get_label(&key.parent()))
        }
    }
}

/// Returns a single value in quotes, or a count of `values` such as "3 entries".
fn describe_values(values: &[Node]) -> String {
    match values {
        [value] => quote_text(&value.to_text()),
        _ => format_count(values.len(), "entry"),
    }
}

/// Returns `text` in quotes, with its whitespace collapsed and truncated if it is long.
fn quote_text(text: &str) -> String {
    let single_line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    format!("“{}”", truncate_text(&single_line))
}

/// Lists the changes of values in `save`.
pub fn list_save_changes(project: &Project, save: &Save) -> Vec<GroupedChange> {
    let file_versions = save
        .files
        .iter()
        .filter_map(|file| Some((&*file.name, [&*file.before, file.after.as_deref()?])));
    group_changes([project; 2], file_versions)
}

/// Describes `save` by its first change, or by its file names if no value change is known.
pub fn describe_save(project: &Project, save: &Save, frontend: Frontend) -> String {
    let changes = collapse_list_changes(list_save_changes(project, save));
    if let Some(description) = describe_patch_save(save, changes.is_empty()) {
        return description;
    }
    match &changes[..] {
        [] => format!("Change {}", format_short_list(save.files.iter().map(|file| &file.name))),
        [change] => describe_change(project, change, frontend),
        [first, ..] => format!(
            "{}: {}, …",
            format_count(changes.len(), "change"),
            describe_change(project, first, frontend)
        ),
    }
}

/// Describes `save` if it changes a fork or a patch. If `includes_copies`, also describes a save
/// that changes only installed copies.
fn describe_patch_save(save: &Save, includes_copies: bool) -> Option<String> {
    let is_deleted = |file: &SavedFile| file.after.as_ref().is_some_and(|after| !after.exists());
    for file in &save.files {
        match parse_fork_name(&file.name) {
            Some(fork) if is_deleted(file) => return Some(format!("Remove the fork {fork}")),
            Some(fork) if !file.before.exists() => return Some(format!("Create the fork {fork}")),
            _ => {}
        }
    }
    let patches: Vec<&SavedFile> =
        save.files.iter().filter(|file| parse_patch_name(&file.name).is_some()).collect();
    if !patches.is_empty() {
        let verb = if patches.iter().all(|file| is_deleted(file)) {
            "Remove the patch of"
        } else {
            "Patch"
        };
        let files = patches.iter().filter_map(|file| parse_patch_name(&file.name));
        return Some(format!("{verb} {}", format_short_list(files)));
    }
    let copies: IndexSet<ShippedFile> =
        save.files.iter().filter_map(|file| identify_changed_file(&file.name)).collect();
    if copies.is_empty() || !includes_copies {
        return None;
    }
    Some(format!("Update the installed copies of {}", format_short_list(copies)))
}

/// Formats the time since `timestamp`, which is in Unix seconds, such as "7 days ago".
pub fn format_age(timestamp: u64) -> String {
    format_elapsed_seconds(to_unix_seconds(SystemTime::now()).saturating_sub(timestamp))
}

fn format_elapsed_seconds(seconds: u64) -> String {
    for (unit_seconds, unit_name) in [(86_400, "day"), (3600, "hour"), (60, "minute")] {
        if seconds >= unit_seconds {
            return format!("{} ago", format_count((seconds / unit_seconds) as usize, unit_name));
        }
    }
    "just now".to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn format_elapsed_seconds_uses_largest_unit() {
        for (seconds, expected) in
            [(59, "just now"), (60, "1 minute ago"), (7200, "2 hours ago"), (86_400, "1 day ago")]
        {
            assert_eq!(format_elapsed_seconds(seconds), expected);
        }
    }
}
