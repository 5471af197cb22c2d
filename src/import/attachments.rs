//! Copies attachments: the files in `_bmad/custom/` that imported values refer to.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use super::{ImportSource, references::ReferencedFile};
use crate::{
    bmad::{OVERRIDE_DIRECTORY, OverrideId, OverrideLayer, has_user_file_name},
    document::FileContent,
    error::Hint,
    fs::{GITIGNORE, display_path},
    merge::ConflictPolicy,
    patch::is_in_patch_directory,
    privacy::filter_user_files,
    project::{OperationResult, PACK_DIRECTORY, Project, SkippedValue, add_attachment},
    text::find_secrets,
};

/// The path components of git's metadata and of pack records.
const RESERVED_NAMES: [&str; 4] = [".git", GITIGNORE, ".gitattributes", PACK_DIRECTORY];

enum CopyAction {
    Copy(Vec<u8>),
    AlreadyPresent,
    /// The reason is appended to the file's path to form the message.
    Skip(String),
}

/// Decides whether each attachment of one import is copied.
struct CopyPolicy<'a> {
    source: &'a ImportSource,
    layer: OverrideLayer,
    conflict_policy: ConflictPolicy,
    source_user_files: HashSet<PathBuf>,
    project_user_files: HashSet<PathBuf>,
}

/// Copies each of `files` from `source` into `layer` of `project` once. A file that cannot be
/// copied is reported in `result.skipped`.
pub(super) fn copy_attachments(
    project: &mut Project,
    source: &ImportSource,
    layer: OverrideLayer,
    mut files: Vec<ReferencedFile>,
    conflict_policy: ConflictPolicy,
    result: &mut OperationResult,
) {
    let get_name = |file: &ReferencedFile| display_path(&source.directory, &file.path);
    let mut seen = HashSet::new();
    files.retain(|file| is_attachment(project, &get_name(file)) && seen.insert(file.path.clone()));

    let directory = project.override_path();
    let source_paths: Vec<PathBuf> = files.iter().map(|file| file.path.clone()).collect();
    let existing_paths: Vec<PathBuf> = files
        .iter()
        .map(|file| directory.join(get_name(file)))
        .filter(|path| project.fs().exists(path))
        .collect();
    let policy = CopyPolicy {
        source,
        layer,
        conflict_policy,
        source_user_files: source.filter_user_files(&source_paths),
        project_user_files: filter_user_files(
            project.fs(),
            directory,
            &project.install.root,
            &existing_paths,
        ),
    };

    for file in files {
        let name = get_name(&file);
        match policy.choose_action(project, &name, &file.path) {
            CopyAction::Copy(bytes) => {
                add_attachment(project, &name, layer, bytes);
                result.limit_permissions(&name, source.fs.stat(&file.path));
            }
            CopyAction::AlreadyPresent => {}
            CopyAction::Skip(reason) => result.skipped.push(SkippedValue {
                path: file.referrer_path,
                line: file.referrer_line,
                reason: format!("{OVERRIDE_DIRECTORY}/{name} {reason}"),
                short_reason: None,
                hint: Hint::default(),
                is_source_error: false,
                conflicts: Vec::new(),
            }),
        }
    }
}

impl CopyPolicy<'_> {
    /// Returns the action for the file at `source_path`, whose name in `project` would be `name`.
    fn choose_action(&self, project: &Project, name: &str, source_path: &Path) -> CopyAction {
        let skip = |reason: &str| CopyAction::Skip(reason.to_owned());
        let is_team_layer = self.layer == OverrideLayer::Team;
        let existing = project.get_file(name);
        let is_in_other_layer =
            existing.exists() && self.project_user_files.contains(&existing.path) == is_team_layer;
        if is_team_layer && self.source_user_files.contains(source_path) {
            return skip(
                "is a user file in the source project, so it was not copied to the team layer",
            );
        }
        if is_team_layer && is_in_other_layer {
            return skip("is a user file in this project, so it is not shared with the team");
        }
        let content = self.source.fs.read(source_path);
        if content == existing.content {
            return CopyAction::AlreadyPresent;
        }
        if !self.source.contains_file(source_path) {
            return skip("is a link to a file outside the source directory, so it was not copied");
        }
        let bytes = match content {
            FileContent::Bytes(bytes) => bytes,
            FileContent::Unreadable(load_error) => {
                return CopyAction::Skip(format!("cannot be copied: {}", load_error.message));
            }
            FileContent::Missing => return skip("no longer exists in the source"),
        };
        let can_replace = self.conflict_policy == ConflictPolicy::Replace
            && !is_in_other_layer
            && existing.content.bytes().is_some();
        if existing.exists() && !can_replace {
            return skip("differs between the source and this project, and was not replaced");
        }
        if is_team_layer
            && !bytes.contains(&0)
            && let Some(secret) = find_secrets(&String::from_utf8_lossy(&bytes)).first()
        {
            let kind = secret.kind;
            return CopyAction::Skip(format!(
                "contains {kind}, so it was not copied to the team layer"
            ));
        }
        CopyAction::Copy(bytes)
    }
}

/// Returns whether an import or a pack may copy the file `name` into `_bmad/custom/`. That excludes
/// overrides, which are merged, as well as git's metadata, pack records and `*.user.*` files.
pub fn is_attachment(project: &Project, name: &str) -> bool {
    let is_override =
        OverrideId::from_file_name(name).is_some_and(|id| project.install.is_target(&id.target));
    let is_reserved =
        name.to_lowercase().split('/').any(|component| RESERVED_NAMES.contains(&component));
    // A patch changes a skill or a script, so a value cannot bring one along.
    let is_patch = is_in_patch_directory(&name.to_lowercase());
    !is_override && !is_reserved && !is_patch && !has_user_file_name(Path::new(name))
}
