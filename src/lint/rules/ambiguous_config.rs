//! `ambiguous-config`: a setting that a rendered skill looks up by name occurs in two tables.
//!
//! The renderer cannot choose between the values, so the skill halts. The fix moves an override's
//! setting to the table that declares it.

use indexmap::IndexSet;

use crate::{
    bmad::{NodeExt, ROSTER, Target, TargetSchema, describe_ambiguity, group_settings_by_name},
    document::KeyPath,
    lint::{
        Checker, Diagnostic, LocatedValue, Rule,
        relocation::{Destination, add_move_fix},
    },
    project::Project,
    text::format_short_list,
};

/// Reports an undeclared `setting` whose name also occurs in another table.
pub fn check_override_setting(checker: &Checker, setting: &LocatedValue) -> Option<Diagnostic> {
    let (schema, name) = (checker.schema(), setting.key.name());
    if !schema.is_config() {
        return None;
    }
    let settings_by_name = checker
        .cache
        .settings_by_name
        .get_or_init(|| group_settings_by_name(checker.merged(), schema.layout));
    let keys = settings_by_name.get(name)?;
    if keys.len() < 2 || !keys.contains(&*setting.key) {
        return None;
    }
    let message = format_message(keys, checker.find_rendered_readers(&setting.key)?);
    let Some(declared_key) = schema.find_keys_named(name).next() else {
        return Some(checker.create_diagnostic(
            Rule::AmbiguousConfig,
            setting,
            message,
            "Keep only one of them.",
        ));
    };
    let help = format!("Move it under [{}].", declared_key.parent());
    let diagnostic = checker.create_diagnostic(Rule::AmbiguousConfig, setting, message, help);
    let destination = Destination::from_declared_key(checker, setting, declared_key);
    Some(add_move_fix(checker, diagnostic, setting, destination))
}

/// Checks the installer's files of `config`, in which two modules can define the same name.
pub fn check_installer_settings(project: &Project, config: &TargetSchema) -> Vec<Diagnostic> {
    group_settings_by_name(&config.defaults, config.layout)
        .into_iter()
        .filter_map(|(name, keys)| check_installer_setting(project, config, name, &keys))
        .collect()
}

/// Checks the setting `name`, which the installer's files define at `keys`.
fn check_installer_setting(
    project: &Project,
    config: &TargetSchema,
    name: String,
    keys: &IndexSet<KeyPath>,
) -> Option<Diagnostic> {
    if keys.len() < 2 {
        return None;
    }
    // Every agent has a `name`, so roster keys always collide. Excluding them first avoids reading
    // the text of every skill.
    let last_key = keys.iter().rfind(|key| key[0] != ROSTER)?;
    let skills = project.install.rendered_settings().get(&[name][..])?;
    let value = config.defaults.get_by_key(last_key)?;
    let file = config.files.iter().find(|file| file.layer == value.layer())?;
    let help = "An override cannot remove a setting. Delete one of them from this file, and repeat that after each update while both modules are installed.";
    let diagnostic =
        Diagnostic::new(Rule::AmbiguousConfig, file, format_message(keys, skills), help);
    Some(diagnostic.with_span(value.key_span.clone()).with_target(&Target::Config))
}

fn format_message(keys: &IndexSet<KeyPath>, halted_skills: &[Target]) -> String {
    format!("{}, so BMad cannot run {}", describe_ambiguity(keys), format_short_list(halted_skills))
}
