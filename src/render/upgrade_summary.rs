//! Renders the summary with which `upgrade` ends.

use std::ffi::OsString;

use crate::{
    bmad::KeyPathExt,
    patch::{PatchListing, PatchStatus},
    render::styled_line::{StyledLine, TextStyle},
    text::{format_count, format_list, format_short_list, quote_shell_argument},
    upgrade::UpgradeSummary,
};

/// Renders `summary`. `installer` is the command that the user gave, and is empty for the default.
pub fn render_upgrade_summary(summary: &UpgradeSummary, installer: &[OsString]) -> Vec<StyledLine> {
    let UpgradeSummary { previous, steps, listing, .. } = summary;
    let migrated = steps.migrated_skills.iter().map(|(old, new)| format!("{old} → {new}"));
    let merged = steps
        .merged_values
        .iter()
        .map(|(target, key)| format!("`{}` of {target}", key.to_short_string()));
    let backup_path = previous.backup_directory.display().to_string();

    let mut rows = vec![
        ("Kept", format_patch_counts(listing, |status| status == PatchStatus::Applied)),
        ("Migrated", format_short_list(migrated)),
        ("Merged", format_short_list(merged)),
        ("Backup", backup_path.clone()),
    ];
    if summary.is_installed {
        let remaining = match summary.count_remaining() {
            0 => "nothing".to_owned(),
            count => format!("{}, listed above", format_count(count, "problem")),
        };
        rows.push(("Left", remaining));
    } else {
        rows.push(("Left", format_patch_counts(listing, |status| status != PatchStatus::Applied)));
        rows.push(("Retry", format_retry_command(&backup_path, installer)));
    }

    let title = StyledLine::new(TextStyle::Bold, &format_title(summary));
    let mut lines = vec![StyledLine::default(), title];
    for (label, text) in rows.into_iter().filter(|(_, text)| !text.is_empty()) {
        lines.push(
            StyledLine::with_prefix(TextStyle::Accent, &format!("{label:>10}  "))
                .push(TextStyle::Plain, &text),
        );
    }
    lines
}

fn format_retry_command(backup_path: &str, installer: &[OsString]) -> String {
    let mut command = format!("skilltailor upgrade --resume {}", quote_shell_argument(backup_path));
    if !installer.is_empty() {
        command += " --";
    }
    for argument in installer {
        command += &format!(" {}", quote_shell_argument(&argument.to_string_lossy()));
    }
    command
}

fn format_title(summary: &UpgradeSummary) -> String {
    let [old_version, new_version] = [&summary.previous.baseline.release, &summary.release]
        .map(|version| version.as_deref().unwrap_or("unknown"));
    if !summary.is_installed {
        "The upgrade is incomplete".to_owned()
    } else if old_version == new_version {
        format!("BMad {new_version} (same version)")
    } else {
        format!("BMad {old_version} → {new_version}")
    }
}

/// Formats the numbers of patches and forks in `listing` whose status passes `is_included`.
fn format_patch_counts(listing: &PatchListing, is_included: fn(PatchStatus) -> bool) -> String {
    let patch_count = listing.patches.iter().filter(|patch| is_included(patch.status)).count();
    let fork_count = listing.forks.iter().filter(|fork| is_included(fork.status)).count();
    let counts =
        [(patch_count, "patch"), (fork_count, "fork")].into_iter().filter(|(count, _)| *count > 0);
    format_list(counts.map(|(count, noun)| format_count(count, noun)), "and")
}
