//! Builds the report of `diff --base`: the team customizations that a branch removes, changes and
//! adds.

use serde::Serialize;

use super::{
    condensed::render_grouped_values,
    file_diff::render_file_diff,
    frontend::Frontend,
    sections::Section,
    sentences::describe_change_without_layer,
    styled_line::{StyledLine, TextStyle},
};
use crate::{
    bmad::Target,
    compare::{BranchDiff, PackChange, PackChangeKind, PackVersion},
    preview::GroupedChange,
    project::Project,
    render::patches::build_patch_section,
    text::{format_count, format_list},
};

/// The effect of a branch on one customization. The serialized names are part of the public JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum ChangeKind {
    #[serde(rename = "lost")]
    Removed,
    #[serde(rename = "changed")]
    Changed,
    #[serde(rename = "gained")]
    Added,
}

impl ChangeKind {
    /// All kinds, in report order. Removals come first, because they are the most important to
    /// review.
    const ALL: [Self; 3] = [Self::Removed, Self::Changed, Self::Added];

    fn heading(self) -> &'static str {
        match self {
            Self::Removed => "Removed",
            Self::Changed => "Changed",
            Self::Added => "Added",
        }
    }
}

pub fn classify_change(change: &GroupedChange) -> ChangeKind {
    match (&change.removed[..], &change.added[..]) {
        ([_, ..], []) => ChangeKind::Removed,
        ([], [_, ..]) => ChangeKind::Added,
        _ => ChangeKind::Changed,
    }
}

fn filter_changes(branch: &BranchDiff, kind: ChangeKind) -> Vec<&GroupedChange> {
    branch.changes.iter().filter(|change| classify_change(change) == kind).collect()
}

/// Returns the number of changes of each kind in `branch`, and their effect on token counts.
pub fn format_branch_summary(branch: &BranchDiff) -> String {
    if branch.is_empty() {
        return "No team customization changed.".to_owned();
    }
    let mut counts = Vec::new();
    for kind in [PackChangeKind::Removed, PackChangeKind::Changed, PackChangeKind::Added] {
        let pack_count = branch.packs.iter().filter(|pack| pack.kind == kind).count();
        if pack_count > 0 {
            counts.push(format!("{} {}", format_count(pack_count, "pack"), get_pack_verb(kind)));
        }
    }
    for kind in ChangeKind::ALL {
        let change_count = filter_changes(branch, kind).len();
        if change_count > 0 {
            let verb = kind.heading().to_lowercase();
            counts.push(format!("{} {verb}", format_count(change_count, "customization")));
        }
    }
    if !branch.patches.is_empty() {
        counts.push(format!("{} changed", format_count(branch.patches.len(), "patch")));
    }
    if !branch.files.is_empty() {
        counts.push(format!("{} edited", format_count(branch.files.len(), "file")));
    }
    format!("{}. Tokens on activation: {}.", format_list(counts, "and"), format_token_range(branch))
}

/// Formats the minimum and maximum change in token count among the targets of `branch`.
fn format_token_range(branch: &BranchDiff) -> String {
    let (Some(min), Some(max)) =
        (branch.token_deltas.values().min(), branch.token_deltas.values().max())
    else {
        return "no change".to_owned();
    };
    let skill_count = format_count(branch.token_deltas.len(), "skill");
    if min == max {
        format!("about {min:+}, in {skill_count}")
    } else {
        format!("about {min:+} to {max:+}, in {skill_count}")
    }
}

/// Returns the summary of `branch`, its packs, its changes grouped by kind, and
/// the diffs of its other files.
pub fn build_branch_sections(project: &Project, branch: &BranchDiff) -> Vec<Section> {
    let mut sections = vec![Section::Summary(format_branch_summary(branch))];
    if !branch.packs.is_empty() {
        sections.push(Section::Heading("Packs"));
    }
    sections.extend(branch.packs.iter().map(build_pack_section));
    for kind in ChangeKind::ALL {
        let changes = filter_changes(branch, kind);
        if !changes.is_empty() {
            sections.push(Section::Heading(kind.heading()));
        }
        for change in changes {
            let title = describe_change_without_layer(project, change, Frontend::Cli);
            sections.push(Section::Diff { title, lines: render_change(project, change) });
        }
    }
    if !branch.patches.is_empty() {
        sections.push(Section::Heading("Patches"));
    }
    sections.extend(branch.patches.iter().map(build_patch_section));
    if !branch.files.is_empty() {
        sections.push(Section::Heading("Files"));
    }
    for file in &branch.files {
        let mut lines = render_file_diff(&file.before, &file.after);
        if !file.targets.is_empty() {
            lines.push(render_target_list(&file.targets));
        }
        sections.push(Section::Diff { title: file.path.clone(), lines });
    }
    sections
}

fn get_pack_verb(kind: PackChangeKind) -> &'static str {
    match kind {
        PackChangeKind::Removed => "removed",
        PackChangeKind::Changed => "changed",
        PackChangeKind::Added => "added",
    }
}

/// Returns the old and the new origin of the pack in `change`.
fn build_pack_section(change: &PackChange) -> Section {
    let render_version = |style, marker: &str, version: &PackVersion| {
        StyledLine::new(style, &format!("{marker} {}", format_pack_version(version)))
    };
    let mut lines = Vec::new();
    if change.before == change.after {
        lines.extend(change.after.iter().map(|new| render_version(TextStyle::Plain, " ", new)));
        lines.push(StyledLine::new(TextStyle::Dim, "  the content of its record changed"));
    } else {
        lines.extend(change.before.iter().map(|old| render_version(TextStyle::Removed, "-", old)));
        lines.extend(change.after.iter().map(|new| render_version(TextStyle::Added, "+", new)));
    }
    Section::Diff { title: format!("Pack {} {}", change.name, get_pack_verb(change.kind)), lines }
}

fn format_pack_version(version: &PackVersion) -> String {
    let Some(mut text) = version.source.clone() else { return "(invalid record)".to_owned() };
    if let Some(reference) = &version.reference {
        text += &format!(" at {reference}");
    }
    if let Some(commit) = &version.commit {
        text += &format!(" (commit {commit})");
    }
    text
}

/// Renders the old and new values of `change`, followed by its targets.
fn render_change(project: &Project, change: &GroupedChange) -> Vec<StyledLine> {
    // The title already says that an item is disabled.
    let is_described = change.disables_item(project) && change.removed.is_empty();
    let mut lines = if is_described { Vec::new() } else { render_grouped_values(project, change) };
    lines.push(render_target_list(&change.targets));
    lines
}

fn render_target_list<'a>(targets: impl IntoIterator<Item = &'a Target>) -> StyledLine {
    StyledLine::new(TextStyle::Dim, &format!("  in {}", format_list(targets, "and")))
}
