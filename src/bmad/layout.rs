//! The differences between the installation layouts of BMad 6 and BMad 7.

use crate::{
    bmad::{layer::Layer, source_file::SourceFile},
    document::{KeyPath, LoadError},
};

#[derive(Debug, PartialEq, Eq)]
pub struct Layout {
    /// The major and minor version of the newest release whose behavior is known.
    pub newest_known_version: (u32, u32),
    pub installer_command: &'static str,
    /// The program and the arguments that install the latest release.
    pub upgrade_command: &'static [&'static str],
    /// Whether `_bmad/_config/` contains manifests of the installed files.
    pub has_manifests: bool,
    /// The installer's files of the `config` target, in merge order. Each pair is a file name in
    /// `_bmad/` and its layer.
    pub central_files: &'static [(&'static str, Layer)],
    pub accepts_bom: bool,
    /// Whether the renderer uses Jinja. That renderer halts on an undeclared key, accepts a value
    /// of any type that matches the default's, accepts an ambiguous setting whose values are equal,
    /// and copies a skill's `assets/`.
    pub is_templated: bool,
    /// Whether the roster takes `name`, `title` and `icon` from each agent's skill, so that
    /// `config` cannot change them.
    pub has_roster_from_skills: bool,
    /// Settings that an upgraded project may still contain, but that no skill reads.
    obsolete_settings: &'static [&'static str],
    /// Settings that the renderer reads although no installer writes them.
    pub optional_settings: &'static [&'static str],
    /// The command that deletes obsolete settings, and the overrides of skills that are not
    /// installed.
    pub cleanup_command: Option<&'static str>,
}

pub static V6: Layout = Layout {
    newest_known_version: (6, 12),
    installer_command: "npx bmad-method install",
    upgrade_command: &["npx", "bmad-method@latest", "install"],
    has_manifests: true,
    central_files: &[("config.toml", Layer::Installer), ("config.user.toml", Layer::InstallerUser)],
    accepts_bom: false,
    is_templated: false,
    has_roster_from_skills: false,
    obsolete_settings: &[],
    optional_settings: &[],
    cleanup_command: None,
};

/// The layout of BMad 7, whose prereleases report version 6.13.
pub static V7: Layout = Layout {
    newest_known_version: (6, 13),
    installer_command: "npx skills add bmad-code-org/BMAD-METHOD",
    upgrade_command: &["npx", "skills", "add", "bmad-code-org/BMAD-METHOD"],
    has_manifests: false,
    central_files: &[("config.toml", Layer::Installer)],
    accepts_bom: true,
    is_templated: true,
    has_roster_from_skills: true,
    obsolete_settings: &[
        "core.user_name",
        "core.communication_language",
        "core.document_output_language",
        "modules.bmm.user_skill_level",
        "modules.bmm.planning_artifacts",
        "modules.bmm.implementation_artifacts",
        "modules.bmm.project_knowledge",
    ],
    optional_settings: &["core.active_initiative"],
    cleanup_command: Some("migrate_v6.py --clean"),
};

/// The layout of a project with BMad 7's scripts and some BMad 6 skills. Those skills still read
/// the settings that are obsolete in BMad 7.
pub static V7_WITH_V6_SKILLS: Layout = Layout { obsolete_settings: &[], ..V7 };

/// Each layout with the opposite value of `accepts_bom`.
static BOM_VARIANTS: [Layout; 3] = [
    Layout { accepts_bom: true, ..V6 },
    Layout { accepts_bom: false, ..V7 },
    Layout { accepts_bom: false, ..V7_WITH_V6_SKILLS },
];

/// Detects the layout from the source `text` of the script that loads the central configuration.
/// Returns `None` if `text` is not such a script.
pub fn detect_layout_from_script(text: &str) -> Option<&'static Layout> {
    let text = text.replace('\'', "\"");
    let user_file_count = text.matches("\"config.user.toml\"").count();
    if user_file_count == 0 {
        return None;
    }
    // BMad 6 and 7 both read `custom/config.user.toml`, and only BMad 6 reads
    // `_bmad/config.user.toml`.
    let override_count = text.matches("\"custom\" / \"config.user.toml\"").count();
    let layout = if user_file_count > override_count { &V6 } else { &V7 };
    Some(layout.with_accepts_bom(text.contains("utf-8-sig")))
}

impl Layout {
    pub fn with_accepts_bom(&'static self, accepts_bom: bool) -> &'static Self {
        let expected = Self { accepts_bom, ..*self };
        let mut layouts = [&V6, &V7, &V7_WITH_V6_SKILLS].into_iter().chain(&BOM_VARIANTS);
        layouts.find(|layout| **layout == expected).unwrap_or(self)
    }

    /// Returns the error with which BMad fails to load `file`, if any.
    pub fn find_load_error(&self, file: &SourceFile) -> Option<LoadError> {
        match file.parsed() {
            Err(error) => Some(error.clone()),
            Ok(_) if file.has_bom() && !self.accepts_bom => Some(LoadError::byte_order_mark()),
            Ok(_) => None,
        }
    }

    pub fn obsolete_settings(&self) -> impl Iterator<Item = KeyPath> {
        self.obsolete_settings.iter().map(|key| key.split('.').collect())
    }
}
