//! The values of an install that the installer replaces, and that an upgrade needs afterwards.

use std::{io::ErrorKind, path::Path};

use serde::{Deserialize, Serialize};

use crate::{
    bmad::{Layer, NodeExt, OverrideLayer, Target},
    document::KeyPath,
    error::Result,
    fs::read_user_input,
    patch::revert_patches,
    project::{Project, list_overridden_targets, list_settings},
    upgrade::{copied_defaults::list_replacing_values, error::UpgradeError},
};

/// The name of the baseline in a backup directory.
pub(super) const BASELINE_FILE: &str = "baseline.json";
const FORMAT_VERSION: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub struct Baseline {
    version: u32,
    /// The version of BMad.
    pub release: Option<String>,
    /// The unpatched string defaults of each skill that has an override.
    pub(super) defaults: Vec<DefaultText>,
    /// The merged settings that the release reads.
    pub(super) settings: Vec<SettingText>,
    /// Whether the release reads overrides, and so has stopped reading legacy YAML.
    pub(super) reads_overrides: bool,
    /// The skills that already follow BMad 7.
    pub(super) v7_skills: Vec<Target>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct DefaultText {
    pub skill: Target,
    pub key: KeyPath,
    pub text: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct SettingText {
    pub key: KeyPath,
    pub text: String,
    /// The override layer that has the same audience as the file that sets the value.
    pub layer: OverrideLayer,
}

impl Baseline {
    pub fn from_project(project: &Project) -> Result<Self> {
        let unpatched = revert_patches(project, |_| true);
        let mut defaults = Vec::new();
        for skill in list_overridden_targets(project)?.iter().filter(|target| !target.is_config()) {
            let schema = unpatched.install.get_schema(skill);
            for (key, text) in list_replacing_values(&schema.defaults) {
                defaults.push(DefaultText { skill: skill.clone(), key, text: text.to_owned() });
            }
        }

        let config_schema = project.install.get_schema(&Target::Config);
        let mut settings = Vec::new();
        for (key, value) in list_settings(project) {
            if !config_schema.is_obsolete(&key) {
                let is_user_value = matches!(value.layer(), Layer::InstallerUser | Layer::User);
                let layer = if is_user_value { OverrideLayer::User } else { OverrideLayer::Team };
                settings.push(SettingText { key, text: value.to_text().into_owned(), layer });
            }
        }
        Ok(Self {
            version: FORMAT_VERSION,
            release: project.install.release().version.clone(),
            defaults,
            settings,
            reads_overrides: project.install.customizable_skills().next().is_some(),
            v7_skills: list_v7_skills(project),
        })
    }

    /// Reads the baseline that an earlier upgrade stored in `backup_directory`.
    pub fn from_backup(backup_directory: &Path) -> Result<Self> {
        let path = backup_directory.join(BASELINE_FILE);
        let to_error = |reason| UpgradeError::InvalidBaseline { path: path.clone(), reason };
        let bytes = read_user_input(&path).map_err(|error| match error.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory => {
                UpgradeError::NotABackup { path: backup_directory.to_owned() }
            }
            _ => to_error(error.to_string()),
        })?;
        let baseline: Self =
            serde_json::from_slice(&bytes).map_err(|error| to_error(error.to_string()))?;
        if baseline.version != FORMAT_VERSION {
            return Err(to_error(format!("version {} is not supported", baseline.version)).into());
        }
        Ok(baseline)
    }

    pub(super) fn to_bytes(&self) -> Vec<u8> {
        serde_json::to_vec_pretty(self).expect("a baseline has no map with non-string keys")
    }
}

/// Returns the customizable skills of `project` that follow BMad 7.
pub(super) fn list_v7_skills(project: &Project) -> Vec<Target> {
    let skills = project.install.customizable_skills();
    skills.filter(|skill| !skill.layout().has_manifests).map(|skill| skill.target.clone()).collect()
}
