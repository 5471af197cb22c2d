//! The paths of BMad's files, the behavior that depends on its version, and its discovery of the
//! project root.

use std::path::{Path, PathBuf};

use super::layout::Layout;
use crate::bmad::layer::{Layer, OverrideLayer};

/// The directory that marks a project root.
pub const BMAD_DIRECTORY: &str = "_bmad";
/// The directory of the override files. This path and the next five constants are relative to the
/// project root.
pub const OVERRIDE_DIRECTORY: &str = "_bmad/custom";
pub const SCRIPT_DIRECTORY: &str = "_bmad/scripts";
pub const MANIFEST: &str = "_bmad/_config/manifest.yaml";
pub const FILE_MANIFEST: &str = "_bmad/_config/files-manifest.csv";
pub const SKILL_MANIFEST: &str = "_bmad/_config/skill-manifest.csv";
pub const LEGACY_AGENTS: &str = "_bmad/_config/agents";
/// The directory of patches and forks, relative to [`OVERRIDE_DIRECTORY`].
pub const PATCH_DIRECTORY: &str = "patches";

/// A skill's defaults. This file, `ENTRY_POINT` and `WORKFLOW` are in the skill's directory.
pub const DEFAULTS_FILE: &str = "customize.toml";
pub const ENTRY_POINT: &str = "SKILL.md";
pub const WORKFLOW: &str = "workflow.md";
/// The script that merges a skill's layers. It, `CONFIG_RESOLVER` and `RENDERER` are in
/// [`SCRIPT_DIRECTORY`].
pub const RESOLVER: &str = "resolve_customization.py";
pub const CONFIG_RESOLVER: &str = "resolve_config.py";
pub const RENDERER: &str = "render_skill.py";
/// The Python modules that BMad's scripts may import from their own directory.
pub const SCRIPT_HELPERS: [&str; 1] = ["config_utils"];
/// The gitignore pattern for user files.
pub const USER_FILE_PATTERN: &str = "*.user.toml";
/// Directories in the user's home that may contain `skills/`, in addition to `.<tool>/`.
pub const NESTED_HOME_DIRECTORIES: [&str; 4] =
    [".config/agents", ".gemini/antigravity", ".gemini/antigravity-cli", ".snowflake/cortex"];
pub const CLAUDE_CODE: &str = ".claude";
pub const CLINE: &str = ".cline";
pub const MAIN_EDITOR_DIRECTORIES: [&str; 2] = [CLAUDE_CODE, ".agents"];

/// The installed release.
#[derive(Clone, Debug)]
pub struct Release {
    pub version: Option<String>,
    pub layout: &'static Layout,
}

impl Release {
    fn parse_major_minor(&self) -> Option<(u32, u32)> {
        let mut numbers = self.version.as_deref()?.split('.').map(|number| number.parse().ok());
        numbers.next()?.zip(numbers.next()?)
    }

    /// Returns whether this release is older than `version`. An unknown version counts as the
    /// latest release. BMad 7 also counts as the latest, because its modules are versioned
    /// separately.
    fn is_older_than(&self, version: (u32, u32)) -> bool {
        self.layout.has_manifests
            && self.parse_major_minor().is_some_and(|installed| installed < version)
    }

    pub fn is_newer_than_known(&self) -> bool {
        self.parse_major_minor()
            .is_some_and(|installed| installed > self.layout.newest_known_version)
    }

    /// Returns whether the resolver skips an override that it cannot read, and accepts any item
    /// key.
    pub fn has_lenient_resolver(&self) -> bool {
        self.is_older_than((6, 11))
    }

    pub fn reads_overrides(&self) -> bool {
        !self.is_older_than((6, 4))
    }

    /// Returns the project whose overrides the resolver reads for the skill in the canonical
    /// `skill_directory`. Returns `None` from 6.12 on, where the working directory determines the
    /// project.
    pub fn find_project_of_skill<'a>(
        &self,
        skill_directory: &'a Path,
        exists: impl Fn(&Path) -> bool,
    ) -> Option<&'a Path> {
        if !self.is_older_than((6, 12)) {
            return None;
        }
        skill_directory.ancestors().find(|directory| {
            [BMAD_DIRECTORY, ".git"].iter().any(|marker| exists(&directory.join(marker)))
        })
    }

    /// Returns whether the installer has the `--set` option.
    pub fn has_set_option(&self) -> bool {
        !self.is_older_than((6, 6))
    }
}

/// Joins `relative`, which uses `/` as its separator, to `root` with the platform's separator.
pub fn join_relative_path(root: &Path, relative: &str) -> PathBuf {
    relative.split('/').fold(root.to_owned(), |path, name| path.join(name))
}

/// Returns whether the file name of `path` contains `.user.`, which marks a user file.
pub fn has_user_file_name(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.contains(".user.")
}

/// Returns the paths of the team and user overrides of `target`, in merge order.
pub fn list_override_paths(root: &Path, target: &str) -> [(PathBuf, Layer); 2] {
    OverrideLayer::ALL.map(|layer| {
        (
            join_relative_path(root, OVERRIDE_DIRECTORY).join(layer.format_file_name(target)),
            layer.into(),
        )
    })
}

/// Returns the paths of the installer's layers of `config`, in merge order.
pub fn list_installer_config_paths(root: &Path, layout: &Layout) -> Vec<(PathBuf, Layer)> {
    layout
        .central_files
        .iter()
        .map(|(name, layer)| (root.join(BMAD_DIRECTORY).join(name), *layer))
        .collect()
}

/// Returns the paths of the YAML settings of `module`, in merge order. Overrides do not apply to
/// these files.
pub fn list_module_config_paths(root: &Path, module: &str) -> [PathBuf; 2] {
    ["config.yaml", "config.user.yaml"]
        .map(|name| root.join(BMAD_DIRECTORY).join(module).join(name))
}

/// Returns whether the installer overwrites the file at `path`.
pub fn is_installer_owned(root: &Path, path: &Path) -> bool {
    path.ends_with(DEFAULTS_FILE) || path.parent() == Some(&root.join(BMAD_DIRECTORY))
}

/// Returns the project root as BMad's resolver finds it: the nearest ancestor of `start` that has a
/// `_bmad/` directory, or else the nearest ancestor that has a `.git` file or directory.
///
/// `is_directory` returns `None` for a path that does not exist.
pub fn find_project_root(
    start: &Path,
    is_directory: impl Fn(&Path) -> Option<bool>,
) -> Option<&Path> {
    let project = start
        .ancestors()
        .find(|directory| is_directory(&directory.join(BMAD_DIRECTORY)) == Some(true));
    project.or_else(|| {
        start.ancestors().find(|directory| is_directory(&directory.join(".git")).is_some())
    })
}
