//! Identifies a file that BMad ships, independently of the coding tool that has a copy of it.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::BMAD_DIRECTORY;
use crate::bmad::{
    release::{DEFAULTS_FILE, SCRIPT_DIRECTORY},
    target::Target,
};

/// The name that takes the place of a skill for the files in `_bmad/scripts/`.
const SCRIPTS_NAME: &str = "_scripts";

/// A file of a skill, or one of BMad's scripts.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ShippedFile {
    pub skill: Target,
    /// Relative to the skill's directory, with `/` as the separator.
    #[serde(rename = "file")]
    pub path: String,
}

impl ShippedFile {
    pub fn new(skill: &Target, path: &str) -> Self {
        Self { skill: skill.clone(), path: path.to_owned() }
    }

    /// Parses `.<tool>/skills/<skill>/<path>` or `_bmad/scripts/<path>`, with an optional leading
    /// `/`. Returns `None` for any other path in the project.
    pub fn from_project_path(project_path: &str) -> Option<Self> {
        let project_path = project_path.strip_prefix('/').unwrap_or(project_path);
        if !project_path.split('/').all(is_portable_file_name) {
            return None;
        }
        match project_path.splitn(3, '/').collect::<Vec<_>>()[..] {
            [BMAD_DIRECTORY, "scripts", path] => Some(Self::new(&get_scripts_target(), path)),
            [tool, "skills", rest] if tool.starts_with('.') => {
                let (skill, path) = rest.split_once('/')?;
                Some(Self::new(&Target::from_name(skill), path))
            }
            _ => None,
        }
    }

    pub fn is_script(&self) -> bool {
        self.skill.name() == SCRIPTS_NAME
    }

    /// Returns whether this is a skill's `customize.toml`.
    pub fn is_defaults(&self) -> bool {
        self.path == DEFAULTS_FILE
    }
}

impl fmt::Display for ShippedFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let directory = if self.is_script() { SCRIPT_DIRECTORY } else { self.skill.name() };
        write!(f, "{directory}/{}", self.path)
    }
}

/// Returns the [`ShippedFile::skill`] of the files in `_bmad/scripts/`.
pub fn get_scripts_target() -> Target {
    Target::from_name(SCRIPTS_NAME)
}

/// Returns whether `name` is one path component on every platform, and is not git's directory.
pub fn is_portable_file_name(name: &str) -> bool {
    // Windows ignores trailing dots and spaces.
    let significant = name.trim_end_matches(['.', ' ']);
    !significant.is_empty()
        && !significant.eq_ignore_ascii_case(".git")
        && !name.contains(|character: char| character.is_control() || "/\\:".contains(character))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn from_project_path_accepts_only_skills_and_scripts() {
        for (path, expected) in [
            ("/.claude/skills/a/b/c.md", Some("a/b/c.md")),
            ("_bmad/scripts/a.py", Some("_bmad/scripts/a.py")),
            ("src/skills/a/b.md", None),
            (".git/skills/a/b.md", None),
            (".claude/skills/a", None),
            (".claude/skills/a/../../b", None),
            (".claude/skills/a/.GIT/config", None),
            (".claude/skills/a/..\\b", None),
            ("_bmad/config.toml", None),
        ] {
            let file = ShippedFile::from_project_path(path).map(|file| file.to_string());
            assert_eq!(file.as_deref(), expected, "{path}");
        }
    }
}
