//! Detects from an install's files whether it has the layout of BMad 6 or of BMad 7.

use std::{collections::BTreeMap, path::Path};

use super::skill_roots::SkillCopies;
use crate::{
    bmad::{
        CONFIG_RESOLVER, DIRECTORY_PREFIX, Layer, Layout, Modules, RECORD_FILE, RETIRED_FILE,
        ROSTER_FILE, SCRIPT_DIRECTORY, SKILL_MANIFEST, V6, V7, V7_WITH_V6_SKILLS,
        detect_layout_from_script, join_relative_path, parse_skill_prefixes,
    },
    fs::CachedFs,
};

/// The layout of an install, with the data that determines the layout of each of its skills.
pub(super) struct DetectedLayout {
    pub layout: &'static Layout,
    /// The installed modules. Empty in the layout of BMad 6.
    pub modules: Modules,
    /// The skills in BMad 6's manifest. Read only in the layout of BMad 7.
    manifest_skills: BTreeMap<String, String>,
}

impl DetectedLayout {
    /// Returns the layout of the skill `name` for a copy that has no `bmod.toml`.
    pub fn get_fallback_layout(&self, name: &str) -> &'static Layout {
        if self.manifest_skills.contains_key(name) {
            V6.with_accepts_bom(self.layout.accepts_bom)
        } else {
            self.layout
        }
    }
}

/// Detects the layout of the project at `root` from the installed scripts. If the scripts are
/// missing or unrecognized, falls back to the module records among `skills`.
pub(super) fn detect_install_layout(
    fs: &CachedFs,
    root: &Path,
    skills: &SkillCopies,
) -> DetectedLayout {
    let modules = read_modules(fs, root, skills);
    let mut layout = detect_script_layout(fs, root).unwrap_or_else(|| {
        log::debug!("no recognized script in {SCRIPT_DIRECTORY}; checking for module records");
        if modules.is_some() { &V7 } else { &V6 }
    });
    log::debug!("detected the layout of BMad {}", layout.newest_known_version.0);
    if layout.has_manifests {
        return DetectedLayout {
            layout,
            modules: Modules::default(),
            manifest_skills: BTreeMap::new(),
        };
    }
    let manifest_skills = read_skill_prefixes(fs, root);
    let mut copies = manifest_skills.keys().filter_map(|name| skills.get(name)).flatten();
    if let Some(copy) = copies.find(|copy| copy.starts_with(root) && !has_module_record(fs, copy)) {
        log::debug!("the install also has skills of BMad 6, such as {copy:?}");
        layout = V7_WITH_V6_SKILLS.with_accepts_bom(layout.accepts_bom);
    }
    DetectedLayout { layout, modules: modules.unwrap_or_default(), manifest_skills }
}

/// Returns the layout that the scripts in `_bmad/scripts/` implement, if their text identifies it.
pub fn detect_script_layout(fs: &CachedFs, root: &Path) -> Option<&'static Layout> {
    let directory = join_relative_path(root, SCRIPT_DIRECTORY);
    ["config_utils.py", CONFIG_RESOLVER].into_iter().find_map(|name| {
        let bytes = fs.read_optional(&directory.join(name))?;
        detect_layout_from_script(&String::from_utf8_lossy(&bytes))
    })
}

/// Returns the layout of the release that shipped the skill in `skill_directory`.
pub fn detect_skill_layout(fs: &CachedFs, skill_directory: &Path) -> &'static Layout {
    if has_module_record(fs, skill_directory) { &V7 } else { &V6 }
}

/// Reads BMad 6's skill manifest. Returns each skill's path prefix in the file manifest, by name.
pub(super) fn read_skill_prefixes(fs: &CachedFs, root: &Path) -> BTreeMap<String, String> {
    parse_skill_prefixes(&fs.read_text(&join_relative_path(root, SKILL_MANIFEST)))
}

/// Whether `skill_directory` contains BMad 7's `bmod.toml`.
pub(super) fn has_module_record(fs: &CachedFs, skill_directory: &Path) -> bool {
    fs.exists(&skill_directory.join(RECORD_FILE))
}

/// Reads the module records among `skills`. Returns `None` if no record applies to the project at
/// `root`.
fn read_modules(fs: &CachedFs, root: &Path, skills: &SkillCopies) -> Option<Modules> {
    let list_with_prefix = |prefix: &'static str| {
        let matching = skills.iter().filter(move |(name, _)| name.starts_with(prefix));
        matching.map(|(_, copies)| &copies[0])
    };
    let module_directories: Vec<_> = list_with_prefix(DIRECTORY_PREFIX).collect();
    if module_directories.is_empty() {
        return None;
    }
    let repository_root = fs.find_repository(root).unwrap_or_else(|| root.to_owned());
    let has_local_skills = list_with_prefix("bmad-").any(|path| path.starts_with(&repository_root));
    let mut modules = None;
    for directory in module_directories {
        let load_file = |name: &str| fs.load_file(directory.join(name), Layer::Default);
        let record = load_file(RECORD_FILE);
        if record.parsed().is_ok_and(|document| document.root().get("bmod").is_none()) {
            log::debug!("skipping {directory:?}, which has no module record");
        } else if has_local_skills && !directory.starts_with(&repository_root) {
            // BMad 7 in the home directory does not apply to a project that has its own skills.
            log::debug!("skipping the module {directory:?}, which is outside the repository");
        } else {
            let files = [record, load_file(RETIRED_FILE), load_file(ROSTER_FILE)];
            modules.get_or_insert_with(Modules::default).add_module(files);
        }
    }
    modules
}
