//! Finds the fields that a skill declares but never reads.

use std::collections::HashSet;

use super::{skill::Skill, skill_files::list_files_with_suffix};
use crate::{
    bmad::{LoadMechanism, SkillText, Stage, contains_word},
    document::{KeyPath, Node},
    fs::CachedFs,
};

/// Phrases with which a skill tells the model to use the fields that it does not name.
const CATCH_ALL_PHRASES: [&str; 5] =
    ["other field", "other fields", "every field", "all fields", "remaining fields"];
/// The extensions of the files other than Markdown that may refer to a field.
const SUPPORT_FILE_EXTENSIONS: [&str; 6] = [".py", ".js", ".sh", ".xml", ".yaml", ".txt"];

/// Returns the keys of the unused fields of `skill`, or an empty set if the skill's text is
/// inconclusive.
pub(super) fn find_unused_fields(fs: &CachedFs, skill: &Skill) -> HashSet<KeyPath> {
    let schema = skill.schema();
    let instructions = skill.text();
    let declared_keys =
        schema.fields.iter().filter(|(_, field)| !field.is_for_roster).map(|(key, _)| key);
    if instructions.load_mechanism == LoadMechanism::Renderer {
        let rendered_keys = instructions.list_rendered_fields();
        let is_rendered = |key: &KeyPath| {
            rendered_keys.iter().any(|other| other.starts_with(key) || key.starts_with(other))
        };
        return declared_keys.filter(|key| !is_rendered(key)).cloned().collect();
    }
    if instructions.load_mechanism != LoadMechanism::Resolver {
        return HashSet::new();
    }
    let (mentioned_keys, mut unused_keys): (Vec<&KeyPath>, Vec<&KeyPath>) =
        declared_keys.partition(|key| is_field_mentioned(instructions, key));
    // If the text names no field at all, the model uses every field that the resolver prints.
    let uses_all_fields = mentioned_keys.is_empty()
        || CATCH_ALL_PHRASES.iter().any(|phrase| instructions.contains_word(phrase));
    if uses_all_fields || unused_keys.is_empty() {
        return HashSet::new();
    }
    let default_values = schema.defaults.descendants().filter_map(Node::as_str).map(str::to_owned);
    let support_file_texts = list_files_with_suffix(fs, skill.directory(), "")
        .into_iter()
        .filter(|name| SUPPORT_FILE_EXTENSIONS.iter().any(|extension| name.ends_with(extension)))
        .map(|name| fs.read_text(&skill.directory().join(name)));
    for text in default_values.chain(support_file_texts) {
        unused_keys.retain(|key| !contains_word(&text, key.name()));
    }
    unused_keys.into_iter().cloned().collect()
}

/// Whether `instructions` name the field `key`, or a nested table that contains it. The word
/// "persona" names all persona fields.
fn is_field_mentioned(instructions: &SkillText, key: &KeyPath) -> bool {
    let segments = if key.len() > 1 { &key[1..] } else { &key[..] };
    if segments.iter().any(|segment| instructions.contains_word(segment)) {
        return true;
    }
    Stage::for_key(key) == Stage::Persona
        && ["persona", "Persona"].iter().any(|word| instructions.contains_word(word))
}
