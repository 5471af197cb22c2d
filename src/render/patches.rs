//! Renders patches, forks, their conflicts, and matches in shipped text.

use std::ops::Range;

use crate::{
    bmad::diff_values,
    document::Node,
    merge::TextConflict,
    patch::{
        Base, ContentChange, PatchListing, PatchStatus, PatchSummary, ShippedMatch, decode_text,
        parse_defaults,
    },
    render::{
        sections::Section,
        styled_line::{StyledLine, TextStyle, render_multiline},
        value_diff::{render_replacement, render_value_diffs},
    },
};

/// The number of characters that a match shows before and after the search text.
const MATCH_CONTEXT_LENGTH: usize = 60;

/// Renders one line for each fork and each patch in `listing`.
pub fn render_patch_listing(listing: &PatchListing) -> Vec<StyledLine> {
    let render_line = |status: PatchStatus, name: &str, detail: &str| {
        let style =
            if status == PatchStatus::Applied { TextStyle::Dim } else { TextStyle::Warning };
        StyledLine::with_prefix(style, &format!("{:13}", status.to_string()))
            .push(TextStyle::Bold, name)
            .push(TextStyle::Dim, &format!("  {detail}"))
    };
    let forks = listing
        .forks
        .iter()
        .map(|fork| render_line(fork.status, &fork.skill, &format!("fork of {}", fork.source)));
    let patches = listing.patches.iter().map(|PatchSummary { change, status }| {
        render_line(*status, &change.file.to_string(), &format_change_size(change))
    });
    forks.chain(patches).collect()
}

/// Renders `listing` under a heading, after a blank line. Returns no lines if it is empty.
pub fn render_patch_section(listing: &PatchListing) -> Vec<StyledLine> {
    if listing.is_empty() {
        return Vec::new();
    }
    let heading = [StyledLine::default(), StyledLine::new(TextStyle::Accent, "Patches")];
    heading.into_iter().chain(render_patch_listing(listing)).collect()
}

/// Returns the number of added and removed lines of `change`, or what it does to the whole file.
pub fn format_change_size(change: &ContentChange) -> String {
    match (&change.before, &change.after) {
        (Base::Missing, _) => "new file".to_owned(),
        (_, Base::Missing) => "deleted".to_owned(),
        (Base::Known(_), Base::Known(bytes)) if decode_text(bytes).is_some() => {
            let [removed, added] = change.list_changed_lines();
            format!("+{} -{}", added.len(), removed.len())
        }
        _ => "whole file".to_owned(),
    }
}

/// Renders the changed values of a `customize.toml`, or the changed lines of any other file.
pub fn render_content_change(change: &ContentChange) -> Vec<StyledLine> {
    let render_note = |text: &str| vec![StyledLine::new(TextStyle::Dim, &format!("  {text}"))];
    if change.after == Base::Missing {
        return render_note("the file is deleted");
    }
    if [&change.before, &change.after].iter().any(|version| matches!(version, Base::HashOnly(_))) {
        return render_note("the shipped text is not available, so the whole file is replaced");
    }
    let texts = [&change.before, &change.after]
        .map(|version| decode_text(version.bytes().unwrap_or_default()));
    let [Some(before), Some(after)] = texts else { return render_note("a binary file") };

    if change.before == Base::Missing && after.is_empty() {
        return render_note("an empty file");
    }
    if change.file.is_defaults()
        && let (Some(old), Some(new)) = (parse_defaults(before), parse_defaults(after))
        && old.root() != new.root()
    {
        let mut lines = render_value_diffs(&diff_values(old.root(), new.root()));
        lines.iter_mut().for_each(|line| line.origin = None);
        return lines;
    }
    let [before, after] =
        [before, after].map(|text| Node::from(text.strip_suffix('\n').unwrap_or(text)));
    let removed = if change.before == Base::Missing { Vec::new() } else { vec![before] };
    let mut lines = render_replacement("", &removed, &[after]);
    lines.iter_mut().for_each(|line| line.origin = None);
    lines
}

/// Renders each of `changes` under the name of its file.
pub fn render_content_changes(changes: &[ContentChange]) -> Vec<StyledLine> {
    let mut lines = Vec::new();
    for change in changes {
        if !lines.is_empty() {
            lines.push(StyledLine::default());
        }
        lines.push(
            StyledLine::new(TextStyle::Accent, &change.file.to_string())
                .push(TextStyle::Dim, " · Patch"),
        );
        lines.extend(render_content_change(change));
    }
    lines
}

/// Returns the section of a report for `change`.
pub fn build_patch_section(change: &ContentChange) -> Section {
    Section::Diff {
        title: format!("{} (patch)", change.file),
        lines: render_content_change(change),
    }
}

/// Returns a section for each fork and each patch in `listing`.
pub fn build_listing_sections(listing: &PatchListing) -> Vec<Section> {
    let forks = listing.forks.iter().map(|fork| Section::Diff {
        title: format!("{} (fork)", fork.skill),
        lines: vec![StyledLine::new(TextStyle::Added, &format!("+ a copy of {}", fork.source))],
    });
    forks.chain(listing.patches.iter().map(|patch| build_patch_section(&patch.change))).collect()
}

/// Renders the three versions of each of `conflicts`.
pub fn render_text_conflicts(conflicts: &[TextConflict]) -> Vec<StyledLine> {
    let mut lines = Vec::new();
    for TextConflict { line, base, ours, theirs } in conflicts {
        if conflicts.len() > 1 {
            lines.push(StyledLine::new(TextStyle::Dim, &format!("  line {line}")));
        }
        for (label, style, text) in [
            ("  base    ", TextStyle::Dim, base),
            ("  yours   ", TextStyle::Team, ours),
            ("  theirs  ", TextStyle::Plain, theirs),
        ] {
            lines.extend(render_multiline(
                label,
                style,
                if text.is_empty() { "(nothing)" } else { text },
            ));
        }
    }
    lines
}

/// Renders the location of `found`, and its line shortened to the surroundings of `query`.
pub fn render_shipped_match(found: &ShippedMatch, query: &str) -> StyledLine {
    let characters: Vec<char> = found.text.trim().chars().collect();
    let lowercase = found.text.trim().to_lowercase();
    let offset = lowercase.find(&query.to_lowercase()).unwrap_or(0);
    let start = lowercase[..offset].chars().count().min(characters.len());
    let end = (start + query.chars().count()).min(characters.len());
    let (context_start, context_end) = (
        start.saturating_sub(MATCH_CONTEXT_LENGTH),
        (end + MATCH_CONTEXT_LENGTH).min(characters.len()),
    );

    let collect_text = |range: Range<usize>| characters[range].iter().collect::<String>();
    let format_ellipsis = |is_cut: bool| if is_cut { "…" } else { "" };
    StyledLine::new(TextStyle::Accent, &format!("{}:{}: ", found.file, found.line))
        .push(TextStyle::Dim, format_ellipsis(context_start > 0))
        .push(TextStyle::Plain, &collect_text(context_start..start))
        .push(TextStyle::Match, &collect_text(start..end))
        .push(TextStyle::Plain, &collect_text(end..context_end))
        .push(TextStyle::Dim, format_ellipsis(context_end < characters.len()))
}
