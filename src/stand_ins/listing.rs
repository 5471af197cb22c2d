//! Replaces `list_customizable_skills.py`.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use serde::Serialize;

use super::{detect_layout, error::StandInError};
use crate::{
    bmad::{
        DEFAULTS_FILE, ENTRY_POINT, Layer, OVERRIDE_DIRECTORY, SKILL_TABLES, join_relative_path,
        list_override_paths, parse_listed_description,
    },
    document::FileContent,
    error::Result,
    fs::{CachedFs, map_in_parallel},
    project::{ProjectOptions, list_skill_directories},
};

/// The JSON output of the script, which sorts its keys.
#[derive(Debug, Default, Serialize)]
pub struct SkillListing {
    agents: Vec<ListedSkill>,
    #[serde(rename = "custom_dir")]
    override_directory: String,
    errors: Vec<String>,
    project_root: String,
    scanned_roots: Vec<String>,
    workflows: Vec<ListedSkill>,
}

#[derive(Debug, Serialize)]
struct ListedSkill {
    description: String,
    has_team_override: bool,
    has_user_override: bool,
    install_path: String,
    name: String,
    skills_root: String,
    /// The name of the skill's top-level table: `agent` or `workflow`.
    #[serde(rename = "surface")]
    table_name: &'static str,
    team_override_path: String,
    user_override_path: String,
}

/// The result of inspecting one directory in a skills root.
enum Inspection {
    /// The directory is not customizable, or is a valid copy of a skill that is already listed.
    Skipped,
    /// The defaults file at this path does not parse.
    InvalidDefaults(PathBuf),
    Skill {
        name: String,
        defaults_path: PathBuf,
        defaults: FileContent,
        /// One entry for each `[agent]` or `[workflow]` table in the defaults.
        entries: Vec<ListedSkill>,
    },
}

/// Lists the customizable skills in the skills roots of `options`. If several roots have a skill,
/// the first copy is listed.
pub fn list_skills(options: &ProjectOptions) -> Result<SkillListing> {
    let fs = options.create_fs();
    let root = match options.explicit_root() {
        Some(root) => root,
        None => options.find_root(&fs)?,
    };
    if !fs.is_directory(&root) {
        return Err(StandInError::RootNotDirectory { path: root }.into());
    }
    let mut listing = SkillListing {
        override_directory: format_path(&join_relative_path(&root, OVERRIDE_DIRECTORY)),
        project_root: format_path(&root),
        ..SkillListing::default()
    };
    // The messages in `listing.errors` match the messages of BMad's script.
    let mut listed_defaults = HashMap::new();
    for skills_root in options.find_skill_roots(&fs, &root) {
        if !fs.is_directory(&skills_root) {
            listing.errors.push(format!("skills root does not exist: {}", skills_root.display()));
            continue;
        }
        listing.scanned_roots.push(format_path(&skills_root));
        let directories = list_skill_directories(&fs, &skills_root);
        let inspections = map_in_parallel(&directories, |(directory, _)| {
            inspect_directory(&fs, &root, directory, &listed_defaults)
        });
        for inspection in inspections {
            match inspection {
                Inspection::Skipped => {}
                Inspection::InvalidDefaults(path) => {
                    listing.errors.push(format!("failed to parse {}", path.display()));
                }
                Inspection::Skill { name, defaults_path, defaults, entries } => {
                    listing.add_entries(entries, &defaults_path);
                    listed_defaults.insert(name, defaults);
                }
            }
        }
    }
    Ok(listing)
}

impl SkillListing {
    /// Adds the `entries` of one skill, or an error for `defaults_path` if there are none.
    fn add_entries(&mut self, entries: Vec<ListedSkill>, defaults_path: &Path) {
        if entries.is_empty() {
            self.errors
                .push(format!("no [agent] or [workflow] block in {}", defaults_path.display()));
        }
        for entry in entries {
            match entry.table_name {
                "agent" => self.agents.push(entry),
                _ => self.workflows.push(entry),
            }
        }
    }
}

/// Inspects the skill in `directory`. `listed_defaults` maps the name of each skill that is already
/// listed to the content of its defaults file.
fn inspect_directory(
    fs: &CachedFs,
    project_root: &Path,
    directory: &Path,
    listed_defaults: &HashMap<String, FileContent>,
) -> Inspection {
    let name = directory.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let file = fs.load_file(directory.join(DEFAULTS_FILE), Layer::Default);
    let has_defaults = file.content.bytes().is_some() || fs.is_file(&file.path);
    // An identical copy of a listed skill needs no parsing.
    if !has_defaults || listed_defaults.get(&name) == Some(&file.content) {
        return Inspection::Skipped;
    }
    if file.has_bom() && !detect_layout(fs, Some(project_root), directory).accepts_bom {
        return Inspection::InvalidDefaults(file.path);
    }
    let Ok(document) = file.parsed() else { return Inspection::InvalidDefaults(file.path) };
    if listed_defaults.contains_key(&name) {
        return Inspection::Skipped;
    }
    let [(team_path, _), (user_path, _)] = list_override_paths(project_root, &name);
    let build_entry = |table_name: &'static str| ListedSkill {
        description: parse_listed_description(&fs.read_text(&directory.join(ENTRY_POINT)))
            .to_owned(),
        has_team_override: fs.is_file(&team_path),
        has_user_override: fs.is_file(&user_path),
        install_path: format_path(directory),
        name: name.clone(),
        skills_root: format_path(directory.parent().unwrap_or(directory)),
        table_name,
        team_override_path: format_path(&team_path),
        user_override_path: format_path(&user_path),
    };
    let entries = SKILL_TABLES
        .into_iter()
        .filter(|table_name| document.root().get(table_name).is_some())
        .map(build_entry)
        .collect();
    Inspection::Skill { name, defaults_path: file.path, defaults: file.content, entries }
}

fn format_path(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}
