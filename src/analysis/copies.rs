//! Finds the secondary copies of a skill that a coding tool runs, and that behave differently from
//! the primary copy, which is `Skill::directory`.

use std::path::{Path, PathBuf};

use crate::{
    bmad::{
        CLAUDE_CODE, CLINE, DEFAULTS_FILE, ENTRY_POINT, Layer, LoadMechanism, RENDERER, RESOLVER,
        Target,
    },
    document::Document,
    project::{Project, Skill, get_coding_tool_directory, read_instructions},
};

/// A copy of a skill in the project that does not load overrides.
#[derive(Debug)]
pub struct NonLoadingCopy {
    pub path: PathBuf,
    pub cause: NonLoadingCause,
}

#[derive(Clone, Copy, Debug)]
pub enum NonLoadingCause {
    /// The copy has no `customize.toml`.
    MissingDefaults,
    /// The copy's text runs neither the resolver nor the renderer.
    NoResolverCall,
}

/// Returns the name of the coding tool that runs `home_copy`, a result of [`find_home_copies`].
pub fn get_coding_tool_name(home_copy: &Path) -> &'static str {
    if get_coding_tool_directory(home_copy) == Some(CLINE) { "Cline" } else { "Claude Code" }
}

/// Returns the copies of `skill` in the home directory that a coding tool runs instead of the
/// project's copy, and whose defaults differ.
pub fn find_home_copies(project: &Project, skill: &Skill) -> Vec<PathBuf> {
    let options = &project.install.options;
    if options.is_team_only {
        return Vec::new();
    }
    let claude_directory = options.environment.claude_directory();
    let cline_directory = options.environment.home_directory.as_ref().map(|home| home.join(CLINE));
    [(CLAUDE_CODE, claude_directory), (CLINE, cline_directory)]
        .into_iter()
        .filter_map(|(editor, directory)| find_home_copy(project, skill, editor, &directory?))
        .collect()
}

/// Returns the copy of `skill` in `user_directory`, if it shadows another copy in the coding tool
/// directory `editor` and has defaults that differ from the primary copy's.
fn find_home_copy(
    project: &Project,
    skill: &Skill,
    editor: &str,
    user_directory: &Path,
) -> Option<PathBuf> {
    let skills_directory = user_directory.join("skills");
    let home_copy =
        list_secondary_copies(skill).find(|copy| copy.parent() == Some(&skills_directory))?;
    let shadows_other_copy = skill
        .copies
        .iter()
        .any(|copy| copy != home_copy && get_coding_tool_directory(copy) == Some(editor));
    if !shadows_other_copy {
        return None;
    }
    let home_defaults = project.fs().load_file(home_copy.join(DEFAULTS_FILE), Layer::Default);
    let home_values = home_defaults.parsed().ok().map(Document::root);
    let primary_values = skill.defaults()?.parsed().ok().map(Document::root);
    if home_values == primary_values {
        return None;
    }
    Some(home_copy.clone())
}

/// Returns the secondary copies of `target` in the project that do not load overrides. For the
/// primary copy, see `find_not_loaded_reason`.
pub fn find_non_loading_copies(project: &Project, target: &Target) -> Vec<NonLoadingCopy> {
    let Some(skill) = project.install.get_skill(target).filter(|skill| skill.is_customizable())
    else {
        return Vec::new();
    };
    list_secondary_copies(skill)
        .filter(|copy| copy.starts_with(&project.install.root))
        .filter_map(|copy| {
            let cause = find_non_loading_cause(project, skill, copy)?;
            Some(NonLoadingCopy { path: copy.clone(), cause })
        })
        .collect()
}

/// Returns why the secondary `copy` of `skill` does not load overrides, or `None` if it does.
fn find_non_loading_cause(
    project: &Project,
    skill: &Skill,
    copy: &Path,
) -> Option<NonLoadingCause> {
    let fs = project.fs();
    // No coding tool runs a directory without a `SKILL.md`.
    let bytes = fs.read_optional(&copy.join(ENTRY_POINT))?;
    if !fs.exists(&copy.join(DEFAULTS_FILE)) {
        return Some(NonLoadingCause::MissingDefaults);
    }
    let entry_point = String::from_utf8_lossy(&bytes);
    if entry_point.contains(RESOLVER) || entry_point.contains(RENDERER) {
        return None;
    }
    // If the primary copy does not load overrides either, the two copies do not differ.
    if skill.text().load_mechanism == LoadMechanism::Never {
        return None;
    }
    match read_instructions(fs, copy, skill.layout()).load_mechanism {
        LoadMechanism::Never => Some(NonLoadingCause::NoResolverCall),
        _ => None,
    }
}

fn list_secondary_copies(skill: &Skill) -> impl Iterator<Item = &PathBuf> {
    skill.copies.iter().filter(|copy| *copy != skill.directory())
}
