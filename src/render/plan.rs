//! Renders the effect of a draft: the files that it writes and the merged values that it changes.

use std::{
    collections::{BTreeSet, HashSet},
    path::Path,
};

use super::{
    file_diff::render_file_diff,
    frontend::Frontend,
    hints::get_hint,
    styled_line::{StyledLine, TextStyle},
    value_diff::render_value_diffs,
};
use crate::{
    bmad::{KeyPathExt, Layer, OverrideLayer, ShippedFile, get_scripts_target},
    draft::Draft,
    fs::{GITIGNORE, display_path},
    patch::parse_patch_name,
    preview::{
        CopyGroup, FileAction, FileChange, LayerChange, PreviousDirectory,
        find_previous_directories, group_copy_changes,
    },
    privacy::GitVisibility,
    project::SkippedValue,
    text::{format_count, format_list},
};

/// Whether the files have been written. It selects the verb tense: "create" or "created".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SaveState {
    Pending,
    Done,
}

/// Renders a line for each of `changes`, with its action, path, symlink destination and git
/// visibility.
pub fn render_file_changes(changes: &[FileChange], state: SaveState) -> Vec<StyledLine> {
    let mut lines = Vec::new();
    let mut git_errors = BTreeSet::new();
    for change in changes.iter().filter(|change| change.shipped_copy.is_none()) {
        let mut line = render_file_action(change.action, state).push(TextStyle::Bold, &change.path);
        if let Some(destination) = &change.destination {
            line = line.push(TextStyle::Plain, &format!(" → {destination}"));
        }
        lines.push(push_visibility_tag(line, change));
        if let Some(GitVisibility::Unknown(error)) = &change.visibility {
            git_errors.insert(error);
        }
    }
    lines.extend(group_copy_changes(changes).iter().map(|group| render_copy_group(group, state)));
    for error in git_errors {
        let text = format!("cannot determine whether these files are shared: {error}");
        lines.push(StyledLine::new(TextStyle::Dim, &text));
    }
    lines
}

/// Renders one line for the installed copies in `group`.
fn render_copy_group(group: &CopyGroup, state: SaveState) -> StyledLine {
    let subject = match group.paths.first() {
        Some(path) if group.paths.len() == 1 => ShippedFile::new(&group.skill, path).to_string(),
        _ => format!("{} of {}", format_count(group.paths.len(), "file"), group.skill),
    };
    let line = render_file_action(group.action, state).push(TextStyle::Bold, &subject);
    if group.skill == get_scripts_target() {
        return line;
    }
    line.push(TextStyle::Plain, &format!(" in {}", format_list(&group.tool_directories, "and")))
}

fn render_file_action(action: FileAction, state: SaveState) -> StyledLine {
    let (style, verb) = match (action, state) {
        (FileAction::Created, SaveState::Pending) => (TextStyle::Added, "create "),
        (FileAction::Created, SaveState::Done) => (TextStyle::Added, "created "),
        (FileAction::Changed, SaveState::Pending) => (TextStyle::Accent, "change "),
        (FileAction::Changed, SaveState::Done) => (TextStyle::Accent, "changed "),
        (FileAction::Deleted, SaveState::Pending) => (TextStyle::Removed, "delete "),
        (FileAction::Deleted, SaveState::Done) => (TextStyle::Removed, "deleted "),
    };
    StyledLine::with_prefix(style, verb)
}

/// Adds a tag to `line` that states whether git shares the file of `change`.
fn push_visibility_tag(line: StyledLine, change: &FileChange) -> StyledLine {
    if change.after.path.ends_with(GITIGNORE) {
        return line.push_tag(TextStyle::Dim, "excludes user files from git");
    }
    let (style, text) = match &change.visibility {
        Some(GitVisibility::Shared) => (TextStyle::Team, "shared"),
        Some(GitVisibility::NotShared) => (TextStyle::User, "not shared"),
        Some(GitVisibility::Tracked(_)) => (TextStyle::Warning, "shared: git already tracks it"),
        Some(GitVisibility::NotIgnored(_)) => (TextStyle::Warning, "git does not ignore it"),
        Some(GitVisibility::Ignored) => (TextStyle::Warning, "not shared: git ignores it"),
        Some(GitVisibility::NoRepository) => (TextStyle::Team, "team, no git repository"),
        Some(GitVisibility::OtherRepository(root)) => {
            (TextStyle::Warning, &*format!("shared through {}", root.display()))
        }
        Some(GitVisibility::Unknown(_)) | None if change.after.layer == Layer::User => {
            (TextStyle::User, "user")
        }
        Some(GitVisibility::Unknown(_)) | None => (TextStyle::Team, "team"),
    };
    line.push_tag(style, text)
}

/// Renders the diff of the merged values for each of `changes`, under its target and layer.
pub fn render_layer_changes(changes: &[LayerChange], frontend: Frontend) -> Vec<StyledLine> {
    let mut lines = Vec::new();
    for change in changes {
        if !lines.is_empty() {
            lines.push(StyledLine::default());
        }
        let layer_label = match change.layer {
            OverrideLayer::Team => " · Team",
            OverrideLayer::User => " · User",
        };
        lines.push(
            StyledLine::new(TextStyle::Accent, &change.target).push(TextStyle::Dim, layer_label),
        );
        if change.diffs.is_empty() {
            lines.push(StyledLine::new(
                TextStyle::Dim,
                "  the file changes, but the merged values do not",
            ));
        }
        lines.extend(render_value_diffs(&change.diffs));
        lines.extend(render_layer_warnings(change, frontend));
    }
    lines
}

/// Renders a warning if the user layer overrides `change`, and a warning if BMad cannot load
/// `change.target`.
pub fn render_layer_warnings(change: &LayerChange, frontend: Frontend) -> Vec<StyledLine> {
    let mut lines = Vec::new();
    if !change.overridden_keys.is_empty() {
        let keys = change.overridden_keys.iter().map(|key| format!("`{}`", key.to_short_string()));
        lines.push(StyledLine::warning(&format!(
            "The user layer overrides {}, so this change does not apply to you.",
            format_list(keys, "and")
        )));
    }
    if let Some(error) = &change.load_error {
        let hint = frontend.format_hint(&get_hint(error));
        let text = format!("BMad cannot load {}: {error}. {hint}", change.target);
        lines.push(StyledLine::warning(&text));
    }
    lines
}

/// Renders the path and the unified diff of each of `changes`, except for stored patches.
pub fn render_file_diffs<'a>(changes: impl IntoIterator<Item = &'a FileChange>) -> Vec<StyledLine> {
    let mut lines = Vec::new();
    let mut seen_copies = HashSet::new();
    for change in changes {
        // The copies of a shipped file usually change in the same way.
        let is_repeated = change
            .shipped_copy
            .as_ref()
            .is_some_and(|copy| !seen_copies.insert((&copy.file, change.before.content.bytes())));
        // A stored patch contains its whole base, and `render_content_changes` shows its effect.
        let custom_name = change.path.rsplit_once("_bmad/custom/").map(|(_, name)| name);
        if is_repeated || custom_name.and_then(parse_patch_name).is_some() {
            continue;
        }
        if !lines.is_empty() {
            lines.push(StyledLine::default());
        }
        lines.push(StyledLine::new(TextStyle::Accent, &change.path));
        lines.extend(render_file_diff(&change.before, &change.after));
    }
    lines
}

/// Renders the location of `skipped` relative to `root`, and the reason that it was skipped.
pub fn render_skipped_value(root: &Path, skipped: &SkippedValue) -> StyledLine {
    let location = format!("{}:{}: ", display_path(root, &skipped.path), skipped.line);
    StyledLine::with_prefix(TextStyle::Warning, "skipped: ")
        .push(TextStyle::Bold, &location)
        .push(TextStyle::Plain, &skipped.reason)
}

/// Returns the warning for a change to a value that the pack `pack_name` added.
pub fn format_drift_warning(pack_name: &str) -> String {
    format!("This change differs from pack `{pack_name}`. Only a forced update overwrites it.")
}

/// Returns a warning for each previous output directory that still contains files after `draft`.
pub fn format_previous_directory_warnings(draft: &Draft) -> Vec<String> {
    let format_directory = |PreviousDirectory { key, path, file_count }| {
        format!(
            "The previous directory of `{key}`, {path}, still contains {}. Existing files are not \
             moved.",
            format_count(file_count, "file")
        )
    };
    find_previous_directories(draft).into_iter().map(format_directory).collect()
}
