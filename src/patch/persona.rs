//! Changes an agent's name or title, which its text, its defaults and the roster all repeat.

use crate::{
    bmad::{DEFAULTS_FILE, LayerStack, NodeExt, OverrideLayer, ROSTER, ShippedFile, Target},
    document::{KeyPath, Node},
    edit::FieldAction,
    error::Result,
    patch::{
        content::{decode_text, replace_word},
        edit::rewrite_skill,
        error::PatchError,
        merge::parse_defaults,
        writer::PatchWriter,
    },
    project::Project,
    text::is_blank,
};

const PERSONA_FIELDS: [&str; 2] = ["name", "title"];

/// Returns whether `key` is the name or the title of the agent of `stack`, and has a default.
pub(super) fn is_persona_field(stack: &LayerStack, key: &KeyPath) -> bool {
    let default = stack.schema.defaults.get_by_key(key).and_then(Node::as_str);
    PERSONA_FIELDS.iter().any(|field| *key == KeyPath::from_iter(["agent", field]))
        && default.is_some_and(|text| !is_blank(text))
}

/// Replaces the value of `agent.<field>` with `new_text` everywhere in `skill`, and in the roster.
pub(super) fn rename_persona(
    writer: &mut PatchWriter,
    skill: &Target,
    field: &str,
    new_text: &str,
) -> Result<()> {
    ensure_valid_persona_text(&writer.project, skill, field, new_text)?;
    let state = writer.inspector.inspect_with_base(&ShippedFile::new(skill, DEFAULTS_FILE));
    let defaults = state.get_expected_content().flatten();
    let Some(old_text) = defaults.and_then(|bytes| parse_persona_field(&bytes, field)) else {
        if state.copies.is_empty() {
            return Err(PatchError::NoProjectCopy { skill: skill.clone() }.into());
        }
        return Err(
            PatchError::NoPersonaField { skill: skill.clone(), field: field.to_owned() }.into()
        );
    };
    rewrite_skill(writer, skill, |_, text| Ok(replace_word(text, &old_text, new_text, "_")))?;
    set_roster_field(writer, skill, field, new_text)
}

/// Fails if `text` cannot be the `field` of the agent `skill`.
pub(super) fn ensure_valid_persona_text(
    project: &Project,
    skill: &Target,
    field: &str,
    text: &str,
) -> Result<()> {
    if !is_valid_persona_text(text) {
        return Err(PatchError::InvalidPersonaText {
            field: field.to_owned(),
            text: text.to_owned(),
        }
        .into());
    }
    match project.install.resolve_target(text) {
        Ok(other) if field == "name" && other != *skill => {
            Err(PatchError::NameInUse { name: text.to_owned(), skill: other }.into())
        }
        _ => Ok(()),
    }
}

/// Sets `field` in the roster entry of `skill` to `text`, if the roster has an entry for it.
fn set_roster_field(
    writer: &mut PatchWriter,
    skill: &Target,
    field: &str,
    text: &str,
) -> Result<()> {
    let config = writer.project.get_stack(&Target::Config);
    let key = KeyPath::from_iter([ROSTER, skill, field]);
    // BMad 7 takes a shipped agent's entry from its skill, but a fork has an entry of its own.
    let is_derived = writer.project.install.layout.has_roster_from_skills
        && !writer.inspector.store.forks.contains_key(skill);
    let has_entry = config.merged_through(OverrideLayer::Team).get_by_key(&key.parent()).is_some();
    if is_derived || !has_entry {
        return Ok(());
    }
    let is_inherited = config.schema.defaults.get_by_key(&key).and_then(Node::as_str) == Some(text);
    let action = if is_inherited { FieldAction::Unset } else { FieldAction::Set(text.into()) };
    writer.change_team_override(&Target::Config, &action.for_key(&key))
}

/// Reverts the roster fields of `skill` that have the value in the `patched` defaults to the value
/// in the `shipped` defaults.
pub(super) fn restore_roster_entry(
    writer: &mut PatchWriter,
    skill: &Target,
    patched: Option<&[u8]>,
    shipped: Option<&[u8]>,
) -> Result<()> {
    for field in PERSONA_FIELDS {
        let config = writer.project.get_stack(&Target::Config);
        let roster_value =
            config.get_local(OverrideLayer::Team, &KeyPath::from_iter([ROSTER, skill, field]));
        if let [Some(patched), Some(shipped)] =
            [patched, shipped].map(|bytes| parse_persona_field(bytes?, field))
            && patched != shipped
            && roster_value.and_then(Node::as_str) == Some(&patched)
        {
            set_roster_field(writer, skill, field, &shipped)?;
        }
    }
    Ok(())
}

/// Returns whether `text` can replace an agent's name or title inside a TOML string and inside the
/// YAML front matter, without escaping.
pub(super) fn is_valid_persona_text(text: &str) -> bool {
    !is_blank(text)
        && !text
            .contains(|character: char| character.is_control() || "\"\\:#{}".contains(character))
}

/// Returns the non-blank `agent.<field>` in `defaults`, the content of a `customize.toml`.
pub(super) fn parse_persona_field(defaults: &[u8], field: &str) -> Option<String> {
    let document = parse_defaults(decode_text(defaults)?)?;
    let text = document.root().get("agent")?.get_str(field)?;
    if is_blank(text) { None } else { Some(text.to_owned()) }
}
