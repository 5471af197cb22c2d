//! Notes about the effects of a migration that its diff does not show.

use std::{
    cell::LazyCell,
    collections::{BTreeSet, HashMap},
};

use crate::{
    bmad::{
        KeyPathExt, METADATA, OverrideId, OverrideLayer, Stage, Target, V6,
        list_installer_config_paths,
    },
    document::{KeyPath, Node},
    error::Hint,
    merge::is_similar,
    project::{Project, SkippedValue},
    text::{truncate_pair, truncate_text},
};

/// The maximum number of entry pairs to compare in one array. The number of pairs is quadratic.
const MAX_COMPARISONS: usize = 2500;
/// The maximum number of similar pairs to report for one array.
const MAX_SIMILAR_PAIRS: usize = 10;

pub(super) fn describe_removed_default(file_name: &str, key: &KeyPath) -> Hint {
    let key = key.to_short_string();
    format!("removed `{key}` from {file_name}: it only repeated the old default").into()
}

/// Returns a note for each hook among `keys`, which now runs with `new_skill` instead of
/// `old_skill`. There are no notes if the skill was only renamed.
pub(super) fn describe_hook_timing<'a>(
    old_skill: &Target,
    new_skill: &Target,
    keys: impl Iterator<Item = &'a KeyPath>,
) -> Vec<Hint> {
    let is_only_renamed = METADATA.only_renamed.iter().any(|name| name == old_skill.name())
        && METADATA.renames[old_skill.name()] == new_skill.name();
    if is_only_renamed {
        return Vec::new();
    }
    let mut notes = BTreeSet::new();
    for key in keys {
        let (past_event, present_event) = match Stage::for_key(key) {
            Stage::Completion => ("finished", "finishes"),
            Stage::PrependSteps | Stage::AppendSteps => ("started", "starts"),
            _ => continue,
        };
        notes.insert(format!(
            "`{}` ran when {old_skill} {past_event}, and now runs each time {new_skill} {present_event}",
            key.to_short_string()
        ));
    }
    notes.into_iter().map(Hint::from).collect()
}

/// Returns a note for each pair of similar entries that came from different files of `before` and
/// are in one changed array of `targets` in `after`.
pub(super) fn describe_similar_entries(
    before: &Project,
    after: &Project,
    targets: &[Target],
) -> Vec<Hint> {
    let origins = LazyCell::new(|| index_string_origins(before));
    let mut notes = Vec::new();
    for target in targets {
        let (old_stack, new_stack) = (before.get_stack(target), after.get_stack(target));
        for layer in OverrideLayer::ALL {
            let Some(root) = new_stack.get_local(layer, &[]) else { continue };
            for (key, value) in root.list_leaves(&KeyPath::default()) {
                if value.elements().is_empty() || old_stack.get_local(layer, &key) == Some(value) {
                    continue;
                }
                for (first, second) in find_similar_pairs(value.elements(), &origins) {
                    let [first, second] = truncate_pair(first, second);
                    notes.push(
                        format!("{target} now has two similar entries: {first} and {second}")
                            .into(),
                    );
                }
            }
        }
    }
    notes
}

/// Returns the pairs of `entries` that are similar but not equal, and that are not in one run of
/// entries from the same file. `origins` maps each string to its file.
fn find_similar_pairs<'a>(
    entries: &'a [Node],
    origins: &HashMap<String, String>,
) -> Vec<(&'a Node, &'a Node)> {
    let entries: Vec<(&Node, &String)> =
        entries.iter().filter_map(|entry| Some((entry, origins.get(entry.as_str()?)?))).collect();
    let mut pairs = Vec::new();
    let mut comparison_count = 0;
    let mut run_start = 0;
    for (index, &(entry, origin)) in entries.iter().enumerate() {
        if origin != entries[run_start].1 {
            run_start = index;
        }
        for &(earlier, _) in &entries[..run_start] {
            if comparison_count == MAX_COMPARISONS || pairs.len() == MAX_SIMILAR_PAIRS {
                return pairs;
            }
            comparison_count += 1;
            if earlier != entry && is_similar(earlier, entry) {
                pairs.push((earlier, entry));
            }
        }
    }
    pairs
}

/// Maps each string in the overrides of `project` to the name of the last file that contains it.
fn index_string_origins(project: &Project) -> HashMap<String, String> {
    let mut origins = HashMap::new();
    for name in project.list_file_names() {
        if OverrideId::from_file_name(name).is_none() {
            continue;
        }
        let file = project.get_file(name);
        let Ok(document) = file.parsed() else { continue };
        for text in document.root().descendants().filter_map(Node::as_str) {
            origins.insert(text.to_owned(), name.to_owned());
        }
    }
    origins
}

/// Returns a skipped value for each of the overrides `names` that BMad's cleanup command would
/// delete, because it still exists and its `bmad-` skill is not installed.
pub(super) fn list_files_deleted_by_cleanup(
    project: &Project,
    names: &[String],
) -> Vec<SkippedValue> {
    let Some(command) = project.install.layout.cleanup_command else { return Vec::new() };
    let reason = format!("BMad's cleanup command, {command}, would delete this file");
    let mut skipped = Vec::new();
    for name in names {
        let Some(OverrideId { target, .. }) = OverrideId::from_file_name(name) else { continue };
        let file = project.get_file(name);
        if file.exists()
            && target.starts_with("bmad-")
            && project.install.get_skill(&target).is_none()
        {
            skipped.push(SkippedValue::new(&file, 0, &reason));
        }
    }
    skipped
}

/// Returns a note for each setting in BMad 6's `config.user.toml` that this release no longer
/// reads. That file belongs to the installer, so it is not changed.
pub(super) fn describe_obsolete_settings(project: &Project) -> Vec<Hint> {
    let Some((path, layer)) = list_installer_config_paths(&project.install.root, &V6).pop() else {
        return Vec::new();
    };
    let file = project.install.load_file(path, layer);
    let path = project.display_path(&file.path);
    let mut notes = Vec::new();
    for (key, value) in project.get_stack(&Target::Config).list_unread_settings(&file) {
        let value = truncate_text(&value.to_string());
        notes.push(Hint::from(format!(
            "{path} is no longer read. To keep `{key}` = {value}, set it in the user layer of `config`"
        )));
    }
    notes
}
