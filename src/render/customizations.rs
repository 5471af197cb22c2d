//! Renders customizations for `find` and for the wizard's Home screen.

use super::{
    sentences::describe_targets,
    styled_line::{StyledLine, TextStyle, render_multiline},
};
use crate::{
    bmad::{NodeExt, get_label},
    customization::Customization,
    edit::list_real_keys,
    project::Project,
    text::{format_list, format_thousands},
};

/// Summarizes `customization`: an item by its name, an array entry or a sentence by its text, and
/// any other value as `label: value`.
pub fn format_customization_summary(project: &Project, customization: &Customization) -> String {
    let Customization { key, value, targets, locations, .. } = customization;
    let (full_key, is_list_entry) = &locations[0];
    let schema = project.install.get_schema(&targets[0]);

    let get_default_name = || {
        let real_keys = list_real_keys(&schema, full_key);
        real_keys.iter().find_map(|key| schema.defaults.get_by_key(key)?.get_str("name"))
    };
    let item_name = value
        .get_str("name")
        .or(value.get_str("description"))
        .or_else(get_default_name)
        .or(value.code());
    if let Some(name) = item_name {
        let list_key = full_key.parent();
        let item_schema =
            schema.look_up(&list_key).field().and_then(|field| field.item_schema.as_ref());
        if item_schema.is_some_and(|item_schema| item_schema.is_disabled(value)) {
            return format!("{name}: disabled");
        }
        return format!("{}: {name}", get_label(&list_key));
    }

    if let Some(text) = value.as_str() {
        let is_sentence = text.trim().contains(' ') && !schema.is_config();
        if *is_list_entry || is_sentence {
            return text.to_owned();
        }
    }
    if schema.is_config() && key.starts_with("agents.") {
        return format!("{key}: {}", value.to_text());
    }
    format!("{}: {}", get_label(full_key), value.to_text())
}

/// Renders the summary of `customization`, followed by a line with its key, targets, `token_count`
/// and pack.
pub fn render_customization(
    project: &Project,
    customization: &Customization,
    token_count: u64,
) -> Vec<StyledLine> {
    let Customization { key, layer, targets, pack, .. } = customization;
    let target_list = match &targets[..] {
        [target] => target.to_string(),
        _ => format!("{}: {}", describe_targets(project, targets), format_list(targets, "and")),
    };
    let unit = if token_count == 1 { "token" } else { "tokens" };
    let mut details = format!("{key} · {target_list} · {} {unit}", format_thousands(token_count));
    if let Some(pack_name) = pack {
        details += &format!(" · pack {pack_name}");
    }
    let mut lines = render_multiline(
        "",
        TextStyle::Plain,
        &format_customization_summary(project, customization),
    );
    lines.push(
        StyledLine::with_prefix(TextStyle::Dim, "  ")
            .push(TextStyle::Dim, &details)
            .with_origin((*layer).into()),
    );
    lines
}
