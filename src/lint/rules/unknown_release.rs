//! `unknown-release`: the installed BMad is newer than every release that this tool supports.
//!
//! The other rules assume the newest known release, so their results may be wrong.

use crate::{
    bmad::BMAD_DIRECTORY,
    error::SuggestedAction,
    lint::{Diagnostic, Rule},
    project::Project,
    text::truncate_text,
};

pub fn check_release_known(project: &Project) -> Option<Diagnostic> {
    let release = project.install.release();
    if !release.is_newer_than_known() {
        return None;
    }
    let version = truncate_text(release.version.as_deref()?);
    let (major, minor) = release.layout.newest_known_version;
    let message = format!(
        "BMad {version} is newer than any release that skilltailor supports, so it is checked as {major}.{minor}"
    );
    let directory = project.install.root.join(BMAD_DIRECTORY);
    Some(Diagnostic::for_path(Rule::UnknownRelease, directory, message, SuggestedAction::Verify))
}
