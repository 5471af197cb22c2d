//! Replacements for BMad 6.12's three scripts. They reproduce the scripts' behavior, including
//! where that differs from how skilltailor itself finds a project and its skills.

mod error;
mod listing;
mod resolve;

use std::path::Path;

pub use error::StandInError;
pub use listing::{SkillListing, list_skills};
pub use resolve::{resolve_config, resolve_skill, select_keys};

use crate::{
    bmad::Layout,
    fs::CachedFs,
    project::{detect_script_layout, detect_skill_layout},
};

/// Returns the layout of the scripts in `project_root`. If that layout is unknown, returns the
/// layout of the skill in `skill_directory`.
fn detect_layout(
    fs: &CachedFs,
    project_root: Option<&Path>,
    skill_directory: &Path,
) -> &'static Layout {
    project_root
        .and_then(|root| detect_script_layout(fs, root))
        .unwrap_or_else(|| detect_skill_layout(fs, skill_directory))
}
