//! Creates a fork: a new skill that is stored as its source plus patches.

use indexmap::IndexMap;

use crate::{
    bmad::{NodeExt, OVERRIDE_DIRECTORY, OverrideLayer, ROSTER, ShippedFile, Target},
    document::{KeyPath, Node},
    edit::FieldAction,
    error::Result,
    patch::{
        apply::update_fork_record, content::Base, copies::list_copy_directories,
        edit::ensure_editable, error::PatchError, fork_record::ForkRecord, inspector::Inspector,
        persona::ensure_valid_persona_text, store::is_valid_skill_name, writer::PatchWriter,
    },
    project::{Skill, list_overriding_layers},
};

/// Creates the skill `name` from `source`, with its patches and overrides. `agent_name` replaces
/// the name of an agent's persona.
pub(super) fn create_fork(
    writer: &mut PatchWriter,
    source: &Target,
    name: &str,
    agent_name: Option<&str>,
) -> Result<()> {
    let skill = Target::from_name(name);
    let source_agent_name =
        writer.project.install.get_skill(source).and_then(Skill::agent_name).map(str::to_owned);
    ensure_forkable(writer.inspector, source, name)?;
    if let Some(agent_name) = agent_name {
        ensure_valid_persona_text(&writer.project, &skill, "name", agent_name)?;
        if source_agent_name.is_none() {
            return Err(PatchError::NoPersonaField {
                skill: source.clone(),
                field: "name".to_owned(),
            }
            .into());
        }
    }

    let record = ForkRecord::new(source, agent_name.map(str::to_owned));
    writer.store_fork(&skill, &record);
    let inspector = Inspector::try_new(&writer.project)?;
    let mut fork_writer = PatchWriter::new(&inspector, writer.result.clone());
    for file in inspector.list_files(source) {
        let source_state = inspector.inspect_with_base(&file);
        ensure_editable(&source_state)?;
        if matches!(source_state.shipped, Base::HashOnly(_)) {
            return Err(PatchError::NoBase { file }.into());
        }
        let content = source_state.get_expected_content().flatten();
        let content =
            content.map(|bytes| record.derive_file(&skill, &bytes, source_agent_name.as_deref()));
        fork_writer
            .write_file(&inspector.inspect(&ShippedFile::new(&skill, &file.path)), content)?;
    }
    update_fork_record(&mut fork_writer, &skill);
    (writer.project, writer.result) = (fork_writer.project, fork_writer.result);

    copy_overrides(writer, source, &skill)?;
    if source_agent_name.is_some() {
        add_roster_entry(writer, source, &skill, agent_name)?;
    }
    if let (Some(shared_name), None) = (source_agent_name, agent_name) {
        writer.add_note(format!("{source} and {skill} are both named {shared_name}"));
    }
    Ok(())
}

fn ensure_forkable(inspector: &Inspector, source: &Target, name: &str) -> Result<()> {
    let project = &inspector.project;
    if source.is_config() {
        return Err(PatchError::ConfigTarget.into());
    }
    if !is_valid_skill_name(name) {
        return Err(PatchError::InvalidSkillName { name: name.to_owned() }.into());
    }
    let skill = Target::from_name(name);
    let is_stored = inspector.store.forks.contains_key(&skill)
        || inspector.list_patched_files().any(|file| file.skill == skill)
        || project.install.get_shipped_hashes(&skill).is_some()
        || project.install.get_new_name(name).is_some();
    if let Some(other) = project.install.resolve_skill(name).ok().or(is_stored.then_some(skill)) {
        return Err(PatchError::NameInUse { name: name.to_owned(), skill: other }.into());
    }
    if let Some(record) = inspector.store.forks.get(source) {
        return Err(PatchError::ForkOfFork {
            skill: source.clone(),
            original: record.source.clone(),
        }
        .into());
    }
    if list_copy_directories(project, source).is_empty() {
        return Err(PatchError::NoProjectCopy { skill: source.clone() }.into());
    }
    Ok(())
}

/// Copies each override of `source` to `fork`, unless `fork` already has one in that layer.
fn copy_overrides(writer: &mut PatchWriter, source: &Target, fork: &Target) -> Result<()> {
    for layer in list_overriding_layers(&writer.project, source) {
        let name = layer.format_file_name(fork);
        if writer.project.get_file(&name).exists() {
            writer.add_note(format!("kept the existing {OVERRIDE_DIRECTORY}/{name}"));
            continue;
        }
        let file = writer.project.get_file(&layer.format_file_name(source));
        writer.project.set_document(fork, layer, file.document()?.clone());
        writer.result.limit_permissions(&name, writer.project.fs().stat(&file.path));
    }
    Ok(())
}

/// Adds `fork` to the roster, with the fields of `source` and the name `agent_name`.
fn add_roster_entry(
    writer: &mut PatchWriter,
    source: &Target,
    fork: &Target,
    agent_name: Option<&str>,
) -> Result<()> {
    let project = writer.project.clone();
    let config = project.get_stack(&Target::Config);
    let roster_entry = config
        .merged_through(OverrideLayer::Team)
        .get_by_key(&KeyPath::from_iter([ROSTER, source]));
    let mut fields: IndexMap<&str, Node> = IndexMap::new();
    let source_stack = project.get_stack(source);
    for name in ["name", "title", "icon"] {
        fields.extend(
            source_stack.get_field(OverrideLayer::Team, name).map(|value| (name, value.clone())),
        );
    }
    fields.extend(
        roster_entry
            .into_iter()
            .flat_map(Node::members)
            .map(|(name, value)| (name.as_str(), value.clone())),
    );
    fields.extend(agent_name.map(|name| ("name", name.into())));
    for (name, value) in fields {
        let key = KeyPath::from_iter([ROSTER, fork, name]);
        writer.change_team_override(&Target::Config, &FieldAction::Set(value).for_key(&key))?;
    }
    Ok(())
}
