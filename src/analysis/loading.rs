//! Determines why BMad does not load a target's overrides, or halts while rendering a skill.

use std::{fmt, path::PathBuf};

use super::required_files::find_missing_files;
use crate::{
    bmad::{
        DEFAULTS_FILE, Layer, LayerStack, LoadMechanism, Target, describe_disabled_reviewers,
        find_field_halt_reason, look_up_settings,
    },
    project::Project,
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NotLoadedReason {
    /// The installed release, which has this version, predates overrides.
    TooOld(String),
    /// The resolver uses this directory as the project root, because it contains the skill.
    OtherProject(PathBuf),
    /// The skill's text never loads its customization.
    NeverRequested,
}

impl fmt::Display for NotLoadedReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooOld(version) => write!(f, "BMad {version} is too old to read overrides"),
            Self::OtherProject(root) => write!(
                f,
                "this release infers the project root from the skill's directory, so it reads the overrides in {}",
                root.display()
            ),
            Self::NeverRequested => write!(f, "the skill's text never loads its {DEFAULTS_FILE}"),
        }
    }
}

/// Returns why BMad does not load the overrides of `target`, or `None` if it does.
pub fn find_not_loaded_reason(project: &Project, target: &Target) -> Option<NotLoadedReason> {
    let release = project.install.release();
    let Some(skill) = project.install.get_skill(target).filter(|skill| skill.is_customizable())
    else {
        if release.reads_overrides() {
            return None;
        }
        return Some(NotLoadedReason::TooOld(release.version.clone().unwrap_or_default()));
    };
    let instructions = skill.text();
    if instructions.load_mechanism == LoadMechanism::Never {
        return Some(NotLoadedReason::NeverRequested);
    }
    if instructions.load_mechanism != LoadMechanism::Resolver || instructions.passes_project_root()
    {
        return None;
    }
    let skill_directory = project.fs().resolve_symlinks(skill.directory());
    let inferred_root =
        release.find_project_of_skill(&skill_directory, |path| project.fs().exists(path))?;
    if inferred_root == project.install.root {
        return None;
    }
    Some(NotLoadedReason::OtherProject(inferred_root.to_owned()))
}

/// Returns why BMad's renderer halts on `stack` merged through `layer`. Returns `None` if it does
/// not halt, or if the target is not a rendered skill.
pub fn find_halt_reason(project: &Project, stack: &LayerStack, layer: Layer) -> Option<String> {
    if !stack.schema.is_rendered {
        return None;
    }
    let instructions = project.install.get_skill(stack.target())?.text();
    if let Some(path) = find_missing_files(project, stack).first() {
        return Some(format!("{} is missing", project.display_path(path)));
    }
    let config = project.get_stack(&Target::Config);
    if let Err(error) = config.ensure_loadable(layer) {
        return Some(error.to_string());
    }
    if let Err(reason) =
        look_up_settings(instructions, config.merged_through(layer), project.install.layout)
    {
        return Some(reason);
    }
    find_field_halt_reason(instructions, stack, layer)
        .or_else(|| describe_disabled_reviewers(stack, layer))
}
