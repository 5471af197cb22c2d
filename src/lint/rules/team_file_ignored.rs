//! `team-file-ignored`: git ignores a team file that is not empty.
//!
//! Its overrides are not shared with the team.

use std::sync::Arc;

use crate::{
    bmad::SourceFile,
    lint::{Diagnostic, Rule},
    privacy::GitVisibility,
};

pub fn check_team_file_not_ignored(
    file: &Arc<SourceFile>,
    visibility: &GitVisibility,
) -> Option<Diagnostic> {
    if *visibility != GitVisibility::Ignored || file.parsed().ok()?.root().is_empty() {
        return None;
    }
    let message = "git ignores this team file, so it is not shared";
    let help = "To share it, find the ignore rule with `git check-ignore -v`, and remove it.";
    Some(Diagnostic::new(Rule::TeamFileIgnored, file, message, help))
}
