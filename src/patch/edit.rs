//! Changes the text or the defaults of shipped files, as patches.

use crate::{
    bmad::{DEFAULTS_FILE, Layer, ShippedFile, SourceFile, Target},
    document::{FileContent, NodePath, Patch},
    edit::{FieldAction, FieldChange, change_defaults},
    error::Result,
    fs::compute_sha256_hex,
    merge::compare_as_conflicts,
    patch::{
        content::{Content, decode_text, normalize_content},
        copies::{CopyState, InstalledCopy, list_copy_directories},
        error::PatchError,
        file_state::{Expected, FileState},
        inspector::Inspector,
        merge::{PatchConflict, format_with_markers, parse_defaults},
        persona::{is_persona_field, rename_persona},
        writer::PatchWriter,
    },
};

/// Returns the text of `file` with its patch, for the user to edit. If the patch conflicts, the
/// text has conflict markers.
pub fn read_editable_text(inspector: &Inspector, file: &ShippedFile) -> Result<String> {
    let state = inspector.inspect(file);
    ensure_writable(&state)?;
    let content = match (&state.expected, &state.patch) {
        (Expected::Conflict(PatchConflict::Text(merged)), _) => {
            return Ok(format_with_markers(merged));
        }
        (Expected::Conflict(_), Some(patch)) => {
            let [ours, theirs] = [patch.content.as_deref(), state.shipped.bytes()]
                .map(|bytes| decode_text(bytes.unwrap_or_default()));
            let (Some(ours), Some(theirs)) = (ours, theirs) else {
                return Err(PatchError::NotText { file: file.clone() }.into());
            };
            // Without a usable base, every line that differs is a conflict.
            return Ok(format_with_markers(&compare_as_conflicts(ours, theirs)));
        }
        _ => get_current_content(inspector, &state)?.unwrap_or_default(),
    };
    Ok(decode_text(&content).ok_or(PatchError::NotText { file: file.clone() })?.to_owned())
}

/// Sets `file` to `text`, if [`read_editable_text`] still returns the text with `opened_hash`.
pub(super) fn write_edited_text(
    writer: &mut PatchWriter,
    file: &ShippedFile,
    opened_hash: &str,
    text: &str,
) -> Result<()> {
    if compute_sha256_hex(read_editable_text(writer.inspector, file)?.as_bytes()) != opened_hash {
        return Err(PatchError::StaleEdit { file: file.clone() }.into());
    }
    let state = writer.inspector.inspect_with_base(file);
    writer.write_file(&state, Some(normalize_content(text.as_bytes())))
}

/// Applies `change` to the `customize.toml` of `skill`.
pub(super) fn change_default(
    writer: &mut PatchWriter,
    skill: &Target,
    change: &FieldChange,
) -> Result<()> {
    if skill.is_config() {
        return Err(PatchError::ConfigTarget.into());
    }
    let stack = writer.project.get_stack(skill);
    let schema_node = stack.schema.look_up(&change.key);
    if !schema_node.is_known() {
        return Err(stack.build_unknown_field_error(&change.key));
    }
    if let (Some(field), FieldAction::Set(value) | FieldAction::Pin(value)) =
        (schema_node.field(), &change.action)
        && (field.is_read_only || is_persona_field(&stack, &change.key))
    {
        return rename_persona(writer, skill, change.key.name(), &value.to_text());
    }

    let file = ShippedFile::new(skill, DEFAULTS_FILE);
    let state = writer.inspector.inspect_with_base(&file);
    ensure_editable(&state)?;
    let content = get_current_content(writer.inspector, &state)?
        .map_or(FileContent::Missing, FileContent::Bytes);
    let defaults = SourceFile::new(file.to_string().into(), Layer::Default, content);
    let changed = change_defaults(&stack, defaults.document()?, change)?;
    writer.write_file(&state, Some(changed.text().into()))
}

/// Replaces `old` with `new` in the text files of `skills`. In a `customize.toml`, only string
/// values change.
pub(super) fn replace_shipped_text(
    writer: &mut PatchWriter,
    skills: &[Target],
    old: &str,
    new: &str,
) -> Result<()> {
    let mut changed_count = 0;
    for skill in skills.iter().filter(|skill| !skill.is_config()) {
        if skills.len() > 1 && list_copy_directories(&writer.project, skill).is_empty() {
            writer.add_note(PatchError::NoProjectCopy { skill: skill.clone() }.to_string());
            continue;
        }
        changed_count += rewrite_skill(writer, skill, |file, text| {
            if file.is_defaults() {
                replace_in_values(text, |value| value.replace(old, new))
            } else {
                Ok(text.replace(old, new))
            }
        })?;
    }
    if changed_count == 0 && old != new {
        return Err(PatchError::TextNotFound { text: old.to_owned() }.into());
    }
    Ok(())
}

/// Returns the TOML `text` with `replace` applied to each string value.
fn replace_in_values(text: &str, replace: impl Fn(&str) -> String) -> Result<String> {
    let Some(document) = parse_defaults(text) else { return Ok(text.to_owned()) };
    let mut patch = Patch::default();
    let mut pending = vec![(NodePath::new(), document.root())];
    while let Some((path, node)) = pending.pop() {
        pending.extend(
            node.children_with_segments()
                .map(|(segment, child)| (segment.appended_to(&path), child)),
        );
        if let Some(value) = node.as_str()
            && replace(value) != value
        {
            patch.values.push((path, replace(value).as_str().into()));
        }
    }
    Ok(document.apply_patch(&patch)?.text().to_owned())
}

/// Patches each text file of `skill` that `rewrite` changes, and returns their number.
pub(super) fn rewrite_skill(
    writer: &mut PatchWriter,
    skill: &Target,
    rewrite: impl Fn(&ShippedFile, &str) -> Result<String>,
) -> Result<usize> {
    let inspector = writer.inspector;
    if list_copy_directories(&inspector.project, skill).is_empty() {
        return Err(PatchError::NoProjectCopy { skill: skill.clone() }.into());
    }
    let mut changed_count = 0;
    for file in inspector.list_files(skill) {
        let state = inspector.inspect_with_base(&file);
        let expected = state.get_expected_content().flatten();
        // A match in a copy that cannot be rewritten is an error, which `ensure_editable` returns.
        let unexplained_copies = state
            .copies
            .iter()
            .filter(|copy| copy.state == CopyState::Edited || expected.is_none())
            .filter_map(|copy| copy.content.as_ref());
        let mut texts =
            expected.iter().chain(unexplained_copies).filter_map(|bytes| decode_text(bytes));
        if texts.all(|text| rewrite(&file, text).is_ok_and(|new| new == text)) {
            continue;
        }

        ensure_editable(&state)?;
        if let Some(text) = get_current_content(inspector, &state)?.as_deref().and_then(decode_text)
        {
            writer.write_file(&state, Some(rewrite(&file, text)?.into_bytes()))?;
            changed_count += 1;
        }
    }
    Ok(changed_count)
}

/// Returns the expected content of the file of `state`.
fn get_current_content(inspector: &Inspector, state: &FileState) -> Result<Content> {
    let content = state
        .get_expected_content()
        .or_else(|| inspector.inspect_with_base(&state.file).get_expected_content());
    Ok(content.ok_or(PatchError::NoBase { file: state.file.clone() })?)
}

/// Like [`ensure_writable`], but also fails if the patch has a conflict.
pub(super) fn ensure_editable(state: &FileState) -> Result<()> {
    if matches!(state.expected, Expected::Conflict(_)) {
        let (file, path) = (state.file.clone(), state.format_copy_path());
        return Err(PatchError::UnresolvedConflict { file, path }.into());
    }
    ensure_writable(state)
}

/// Fails unless a change can be written to the copies in `state` without losing an edit.
fn ensure_writable(state: &FileState) -> Result<()> {
    for copy in &state.copies {
        let path = copy.path().to_owned();
        match &copy.state {
            CopyState::Edited => return Err(PatchError::UnsavedEdit { path }.into()),
            CopyState::Inaccessible(reason) => {
                return Err(PatchError::InaccessibleCopy { path, reason: reason.clone() }.into());
            }
            _ => {}
        }
    }
    if state.copies.is_empty() {
        return Err(PatchError::NoProjectCopy { skill: state.file.skill.clone() }.into());
    }
    if !state.copies.iter().any(InstalledCopy::is_replaceable) {
        let (file, path) = (state.file.clone(), state.format_copy_path());
        return Err(PatchError::OnlyDivergentCopies { file, path }.into());
    }
    Ok(())
}
