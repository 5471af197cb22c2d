//! Recognizes and loads legacy YAML files.

use std::path::Path;

use crate::{
    bmad::{LEGACY_AGENTS, Layer, OVERRIDE_DIRECTORY, SourceFile, join_relative_path},
    fs::GitStatus,
    project::{Project, query_git_status},
};

/// Returns `<stem>` if the file at `path` is named `<stem>.agent.yaml`.
pub(super) fn get_agent_stem(path: &Path) -> Option<&str> {
    strip_yaml_extension(path)?.strip_suffix(".agent")
}

/// Returns `<stem>` if the file at `path` is named `<stem>.customize.yaml`.
pub(super) fn get_customization_stem(path: &Path) -> Option<&str> {
    strip_yaml_extension(path)?.strip_suffix(".customize")
}

fn strip_yaml_extension(path: &Path) -> Option<&str> {
    let name = path.file_name()?.to_str()?;
    name.strip_suffix(".yaml").or_else(|| name.strip_suffix(".yml"))
}

pub fn is_agent_file(path: &Path) -> bool {
    get_agent_stem(path).is_some()
}

pub fn is_customization_file(path: &Path) -> bool {
    get_customization_stem(path).is_some()
}

/// Loads the project's `*.customize.yaml` files. With `is_team_only` it omits untracked files,
/// whose `memories` may be private.
pub fn load_legacy_files(project: &Project) -> Vec<SourceFile> {
    let mut files = Vec::new();
    for relative_path in [LEGACY_AGENTS, OVERRIDE_DIRECTORY] {
        let directory = join_relative_path(&project.install.root, relative_path);
        let Ok(entries) = project.fs().list_directory(&directory) else {
            log::debug!("skipping {directory:?}, which cannot be listed");
            continue;
        };
        for (name, _) in entries {
            let path = directory.join(name);
            if is_customization_file(&path) {
                files.push(project.fs().load_file(path, Layer::Default));
            }
        }
    }
    if project.install.options.is_team_only {
        files.retain(|file| is_tracked(project, file));
    }
    files
}

/// Whether git tracks `file`.
pub(super) fn is_tracked(project: &Project, file: &SourceFile) -> bool {
    let real_path = project.fs().resolve_symlinks(&file.path);
    query_git_status(project, &[real_path]).iter().any(|info| info.status == GitStatus::Tracked)
}
