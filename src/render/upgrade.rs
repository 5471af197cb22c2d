//! Builds the report of `diff --against`: the effects of another BMad release on the overrides.

use indexmap::IndexSet;

use super::{
    frontend::Frontend, sections::Section, styled_line::StyledLine, value_diff::render_value_diffs,
};
use crate::{
    bmad::Target,
    compare::{Effect, EffectKind},
    text::{format_count, format_list},
};

/// Returns a summary and a section for each target of `effects`, or no sections if `effects` is
/// empty. In `effects`, the effects on overrides must precede all other effects.
pub fn build_upgrade_sections(effects: &[Effect]) -> Vec<Section> {
    if effects.is_empty() {
        return Vec::new();
    }
    let mut sections = vec![Section::Summary(format_upgrade_summary(effects))];
    for group in effects.chunk_by(|left, right| left.affects_override() == right.affects_override())
    {
        let heading =
            if group[0].affects_override() { "Effects on overrides" } else { "Other changes" };
        sections.push(Section::Heading(heading));
        for target_effects in group.chunk_by(|left, right| left.target == right.target) {
            let mut lines = Vec::new();
            for effect in target_effects {
                lines.push(StyledLine::warning(&Frontend::Cli.format_hint(&effect.message)));
                lines.extend(render_value_diffs(&effect.diffs));
            }
            sections.push(Section::Diff { title: target_effects[0].target.to_string(), lines });
        }
    }
    sections
}

/// Names the targets that would halt or be orphaned, and counts the `effects`.
fn format_upgrade_summary(effects: &[Effect]) -> String {
    let override_effects: Vec<&Effect> =
        effects.iter().filter(|effect| effect.affects_override()).collect();
    let other_changes = format_count(effects.len() - override_effects.len(), "other change");
    if override_effects.is_empty() {
        return format!("The upgrade does not affect any override, and has {other_changes}.");
    }

    let mut summary = String::new();
    for (kind, description) in [
        (EffectKind::Halts, "An override halts"),
        (EffectKind::Orphaned, "BMad no longer reads the overrides of"),
    ] {
        let targets: IndexSet<&Target> = override_effects
            .iter()
            .filter(|effect| effect.kind == kind)
            .map(|effect| &effect.target)
            .collect();
        if !targets.is_empty() {
            summary += &format!("{description} {}. ", format_list(targets, "and"));
        }
    }
    let affected_targets: IndexSet<&Target> =
        override_effects.iter().map(|effect| &effect.target).collect();
    format!(
        "{summary}The upgrade has {} on the overrides of {}, and {other_changes}.",
        format_count(override_effects.len(), "effect"),
        format_count(affected_targets.len(), "target")
    )
}
