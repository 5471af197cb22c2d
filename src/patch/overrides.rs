//! Moves the parts of an edit that an override can express to the team layer.

use std::{collections::HashSet, path::Path};

use crate::{
    analysis::find_not_loaded_reason,
    bmad::{
        Layer, LayerStack, NodeExt, OVERRIDE_DIRECTORY, OverrideLayer, PROJECT_ROOT, ShippedFile,
        merge_values,
    },
    document::{Document, Insertions, KeyPath, Node, Patch, ValueType},
    edit::{FieldAction, restore_empty_arrays},
    error::Result,
    patch::{
        content::decode_text,
        file_state::{Expected, FileState},
        merge::parse_defaults,
        writer::PatchWriter,
    },
    project::{add_attachment, choose_template_name},
};

/// Writes the expressible parts of `edited`, the new content of the file of `state`, to the team
/// override. Returns the content that the file must keep, or `None` if nothing was moved.
pub(super) fn extract_overrides(
    writer: &mut PatchWriter,
    state: &FileState,
    edited: Option<&[u8]>,
) -> Result<Option<Vec<u8>>> {
    // The edit is compared with the patched file, so that a stored patch stays a patch.
    let (Some(Some(previous)), Some(edited)) = (state.get_expected_content(), edited) else {
        return Ok(None);
    };
    let stack = writer.project.get_stack(&state.file.skill);
    let loads_overrides = writer.project.install.is_target(stack.target())
        && find_not_loaded_reason(&writer.project, stack.target()).is_none()
        && stack.file(OverrideLayer::Team).parsed().is_ok();
    if !loads_overrides || matches!(state.expected, Expected::Conflict(_)) || previous == edited {
        return Ok(None);
    }

    if !state.file.is_defaults() {
        let is_extracted =
            state.patch.is_none() && extract_template(writer, &stack, &state.file, edited)?;
        return Ok(if is_extracted { Some(previous) } else { None });
    }
    match [&previous[..], edited].map(|bytes| parse_defaults(decode_text(bytes)?)) {
        [Some(previous), Some(edited)] => extract_values(writer, &stack, &previous, &edited),
        _ => Ok(None),
    }
}

/// If a field of `stack` selects `file` as a template, stores `edited` in `_bmad/custom/` and sets
/// the field to it. Returns whether it did.
fn extract_template(
    writer: &mut PatchWriter,
    stack: &LayerStack,
    file: &ShippedFile,
    edited: &[u8],
) -> Result<bool> {
    let is_template = |key: &&KeyPath| {
        let value = stack.merged_through(OverrideLayer::Team).get_by_key(key);
        let default = value.filter(|value| value.layer() == Layer::Default).and_then(Node::as_str);
        default.is_some_and(|path| path.trim_start_matches("{skill-root}/") == file.path)
    };
    let mut keys = stack
        .schema
        .fields
        .iter()
        .filter(|(_, field)| field.is_path)
        .map(|(key, _)| key)
        .filter(is_template);
    let (Some(key), None) = (keys.next(), keys.next()) else { return Ok(false) };
    // Instructions that name the file itself would still read the shipped text.
    let skill = writer.project.install.get_skill(&file.skill);
    if skill.is_some_and(|skill| skill.text().contains_word(&file.path)) {
        return Ok(false);
    }

    let name = choose_template_name(&writer.project, &file.skill, key, Path::new(&file.path));
    add_attachment(&mut writer.project, &name, OverrideLayer::Team, edited.to_vec());
    let value = format!("{PROJECT_ROOT}/{OVERRIDE_DIRECTORY}/{name}");
    writer
        .change_team_override(&file.skill, &FieldAction::Set(value.as_str().into()).for_key(key))?;
    Ok(true)
}

/// A skill's defaults and its team override.
struct Layers {
    defaults: Document,
    team: Document,
}

impl Layers {
    fn merge_values(&self) -> Node {
        let mut merged = self.defaults.root().clone();
        merge_values(&mut merged, self.team.root());
        merged
    }

    /// Moves the change of the default `key` from `old` to `new` into the team override. The caller
    /// must check that the merged values stay the same.
    fn move_change(&self, key: &KeyPath, old: &Node, new: &Node) -> Result<Self> {
        let path = self.defaults.root().resolve_path(key);
        if new.value_type() != ValueType::Array || old.value_type() != ValueType::Array {
            let team = match self.team.root().get_by_key(key) {
                Some(_) => {
                    return Ok(Self { defaults: self.defaults.clone(), team: self.team.clone() });
                }
                None => self.team.set_value(&path, new)?,
            };
            return Ok(Self { defaults: self.defaults.set_value(&path, old)?, team });
        }

        let mut patch = Patch::default();
        let mut moved_entries = Vec::new();
        let old_entries: HashSet<&Node> = old.elements().iter().collect();
        for (segment, entry) in
            new.children_with_segments().filter(|(_, entry)| !old_entries.contains(entry))
        {
            moved_entries.push(entry.clone());
            match entry.code().and_then(|code| old.get_by_key(&[code.to_owned()])) {
                Some(old_item) => patch.values.push((segment.appended_to(&path), old_item.clone())),
                None => patch.removals.push(segment.appended_to(&path)),
            }
        }
        // The entries preceded those of the team, and keep that position.
        let team = match self.team.root().get_by_key(key) {
            Some(_) => {
                self.team.insert_elements(&[(path, Insertions::from([(0, moved_entries)]))])?
            }
            None => self.team.append_elements(&path, &moved_entries)?,
        };
        Ok(Self {
            defaults: restore_empty_arrays(&self.defaults, self.defaults.apply_patch(&patch)?)?,
            team,
        })
    }
}

/// Moves each change from `previous` to `edited` into the team override of `stack`, if the merged
/// values stay the same. Returns the text of the defaults with the remaining changes.
fn extract_values(
    writer: &mut PatchWriter,
    stack: &LayerStack,
    previous: &Document,
    edited: &Document,
) -> Result<Option<Vec<u8>>> {
    let team = stack.file(OverrideLayer::Team).document()?;
    let mut layers = Layers { defaults: edited.clone(), team: team.clone() };
    let expected = layers.merge_values();
    for (key, new) in edited.root().list_leaves(&KeyPath::default()) {
        let Some(old) = previous.root().get_by_key(&key) else { continue };
        if old == new || stack.schema.look_up(&key).field().is_none_or(|field| field.is_read_only) {
            continue;
        }
        match layers.move_change(&key, old, new) {
            Ok(moved) if moved.merge_values() == expected => layers = moved,
            _ => log::debug!("an override cannot express the change of `{key}`"),
        }
    }
    if layers.team.root() == team.root() {
        return Ok(None);
    }

    let keeps_comments = previous
        .list_comments()
        .all(|comment| edited.list_comments().any(|other| other == comment));
    let remaining = if layers.defaults.root() == previous.root() && keeps_comments {
        previous
    } else {
        &layers.defaults
    };
    let team = layers.team.append_lost_comments(&[edited], &[remaining, previous])?;
    writer.project.set_document(stack.target(), OverrideLayer::Team, team);
    Ok(Some(remaining.text().into()))
}
