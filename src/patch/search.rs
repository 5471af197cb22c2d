//! Searches the text of the installed skills.

use serde::Serialize;

use crate::{
    bmad::{ShippedFile, join_relative_path},
    fs::{FileKind, map_in_parallel},
    patch::content::decode_text,
    project::{Project, Skill, is_ignored_name},
};

/// A line of a shipped file that contains the search text.
#[derive(Clone, Debug, Serialize)]
pub struct ShippedMatch {
    #[serde(flatten)]
    pub file: ShippedFile,
    pub line: usize,
    pub text: String,
}

/// Returns the lines that contain `query`, in any case, in the primary copy of each skill.
pub fn search_shipped_text(project: &Project, query: &str) -> Vec<ShippedMatch> {
    let query = query.to_lowercase();
    let skills: Vec<&Skill> = project.install.skills().collect();
    let search_skill = |skill: &&Skill| {
        let fs = &project.install.fs;
        let mut matches = Vec::new();
        let Ok(directory) = fs.resolve_allowed_path(skill.directory()) else { return matches };
        for (path, kind) in fs.list_files_unrecorded(&directory, is_ignored_name) {
            if kind != FileKind::File {
                continue;
            }
            let bytes =
                fs.read_unrecorded(&join_relative_path(&directory, &path)).unwrap_or_default();
            for (index, line) in decode_text(&bytes).unwrap_or_default().lines().enumerate() {
                if line.to_lowercase().contains(&query) {
                    let file = ShippedFile::new(&skill.target, &path);
                    matches.push(ShippedMatch { file, line: index + 1, text: line.to_owned() });
                }
            }
        }
        matches
    };
    map_in_parallel(&skills, search_skill).into_iter().flatten().collect()
}
