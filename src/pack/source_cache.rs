//! Locates, fetches and caches the sources of packs.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{PackContents, PackError};
use crate::{
    bmad::OverrideLayer,
    error::Result,
    fs::{CachedFs, Environment, OnceMap, display_path},
    git::{ConnectionSettings, FetchedCommit, VersionTag, fetch_commit, list_remote_tags},
    import::ImportSource,
    project::{PackOrigin, Project},
};

/// Each source is fetched once, even if several projects use it, unless their git settings differ.
#[derive(Default)]
pub struct PackSourceCache {
    /// The opened sources by absolute origin.
    sources: HashMap<(PackOrigin, ConnectionSettings), Result<OpenedSource>>,
    /// The tags by repository address.
    tags: HashMap<(String, ConnectionSettings), Result<Vec<String>>>,
    /// The git settings by the root of a project's repository.
    settings: OnceMap<PathBuf, ConnectionSettings>,
}

#[derive(Clone)]
struct OpenedSource {
    source: ImportSource,
    /// The fetched commit, or `None` for a directory that is read in place.
    commit: Option<String>,
}

impl PackSourceCache {
    pub fn is_cached(&self, project: &Project, origin: &PackOrigin) -> bool {
        self.sources.contains_key(&self.build_source_key(project, origin))
    }

    /// Returns the absolute `origin`, and the git settings with which `project` fetches it.
    fn build_source_key(
        &self,
        project: &Project,
        origin: &PackOrigin,
    ) -> (PackOrigin, ConnectionSettings) {
        let absolute_origin = resolve_origin(project, origin);
        if is_fetched(origin)
            && let Some(repository) = project.fs().find_repository(&project.install.root)
        {
            let load_settings = || ConnectionSettings::load(&repository);
            return (
                absolute_origin,
                self.settings.get_or_compute(repository.clone(), load_settings),
            );
        }
        (absolute_origin, ConnectionSettings::default())
    }

    /// Returns the tags of the source that have the prefix of `origin`'s tag and a greater version,
    /// in ascending order. The result is empty if the ref is not a tag.
    pub fn list_newer_tags(
        &mut self,
        project: &Project,
        origin: &PackOrigin,
    ) -> Result<Vec<String>> {
        let Some(tracked_tag) = origin.reference.as_deref().and_then(VersionTag::parse) else {
            return Ok(Vec::new());
        };
        let (absolute_origin, settings) = self.build_source_key(project, origin);
        let (address, _) =
            split_source(&project.install.options.create_fs(), &absolute_origin.source);
        let tags =
            self.tags.entry((address, settings)).or_insert_with_key(|(address, settings)| {
                list_remote_tags(address, settings).map_err(|cause| {
                    let public_source = origin.without_credentials().source;
                    let message = cause.to_string().replace(&origin.source, &public_source);
                    PackError::FetchFailed { message }.into()
                })
            });
        Ok(tracked_tag.select_newer_tags(tags.as_ref().map_err(Clone::clone)?))
    }

    /// Returns the current contents of the pack at `origin` for `layer`, fetching it if necessary.
    pub fn read_contents(
        &mut self,
        project: &Project,
        origin: &PackOrigin,
        layer: OverrideLayer,
    ) -> Result<PackContents> {
        let mut public_origin = origin.without_credentials();
        let key = self.build_source_key(project, origin);
        let opened = self.sources.entry(key).or_insert_with_key(|(absolute_origin, settings)| {
            open_source(project, absolute_origin, settings)
        });
        let OpenedSource { source, commit } =
            opened.clone().map_err(|cause| PackError::UnreachableSource {
                origin: public_origin.to_string(),
                reason: cause.to_string().replace(&origin.source, &public_origin.source),
                cause,
            })?;
        let real_directory = source.fs.resolve_symlinks(&source.directory);
        if real_directory == project.fs().resolve_symlinks(project.override_path()) {
            return Err(PackError::SourceIsProject.into());
        }
        if Path::new(&origin.source).has_root() {
            let install = &project.install;
            public_origin.source =
                normalize_source(&origin.source, &install.options.environment, &install.root);
        }
        PackContents::read(project, &source, layer, public_origin.clone(), commit).map_err(
            |cause| {
                let directory_prefix =
                    format!("{}{}", source.directory.display(), std::path::MAIN_SEPARATOR);
                let reason = cause.to_string().replace(&directory_prefix, "");
                PackError::InvalidPack { origin: public_origin.to_string(), reason, cause }.into()
            },
        )
    }
}

/// Returns whether `source` has a colon before any slash, which is git's test for a URL. A Windows
/// drive letter does not count.
fn is_url(source: &str) -> bool {
    source.split_once(':').is_some_and(|(start, _)| start.len() > 1 && !start.contains(['/', '\\']))
}

/// Converts `source`, as the user typed it, to the form that a record stores: a path relative to
/// `project_root`. A URL and a `~/` path are unchanged.
pub fn normalize_source(source: &str, environment: &Environment, project_root: &Path) -> String {
    if is_url(source) || Path::new(source).starts_with("~") {
        return source.to_owned();
    }
    let path = environment.resolve_path(Path::new(source));
    // On Windows, a path on another drive has no relative form.
    if path.components().next() != project_root.components().next() {
        return display_path(Path::new(""), &path);
    }
    let relative_path = pathdiff::diff_paths(&path, project_root).unwrap_or(path);
    let relative = display_path(Path::new(""), &relative_path);
    if relative.starts_with("..") { relative } else { format!("./{relative}") }
}

/// Returns the default name of the pack at `origin`: the name of its directory or repository.
pub fn derive_pack_name(project: &Project, origin: &PackOrigin) -> String {
    let source = resolve_origin(project, origin).without_credentials().source;
    let is_meaningful = |component: &&str| !["", ".git", "_bmad", "custom"].contains(component);
    let component = source.rsplit(['/', '\\', ':']).find(is_meaningful).unwrap_or_default();
    let name =
        component.trim_end_matches(".git").replace(|c: char| !c.is_alphanumeric() && c != '_', "-");
    name.trim_matches('-').to_owned()
}

/// Returns `origin` with its path made absolute. A URL is unchanged.
fn resolve_origin(project: &Project, origin: &PackOrigin) -> PackOrigin {
    if is_url(&origin.source) {
        return origin.clone();
    }
    let source = resolve_source_path(project, Path::new(&origin.source)).display().to_string();
    PackOrigin { source, ..origin.clone() }
}

/// Resolves `path` against the project root.
///
/// A path such as `../policy` was recorded in one checkout. If it does not exist relative to a
/// linked work tree, it is resolved against the project's root in the main work tree.
fn resolve_source_path(project: &Project, path: &Path) -> PathBuf {
    let install = &project.install;
    let resolve_against = |root: &Path| {
        Environment { working_directory: root.to_owned(), ..install.options.environment.clone() }
            .resolve_path(path)
    };
    let resolved = resolve_against(&install.root);
    if !path.starts_with("..") {
        return resolved;
    }
    let fs = install.options.create_fs();
    if !fs.exists(&resolved)
        && let Some(main_root) = find_root_in_main_work_tree(&fs, &install.root)
    {
        let fallback = resolve_against(&main_root);
        if fs.exists(&fallback) {
            log::debug!("the pack source {resolved:?} does not exist; using {fallback:?}");
            return fallback;
        }
    }
    resolved
}

/// Returns the directory of the main work tree that corresponds to `project_root`, or `None` if
/// `project_root` is not in a linked work tree.
fn find_root_in_main_work_tree(fs: &CachedFs, project_root: &Path) -> Option<PathBuf> {
    let work_tree = fs.find_repository(project_root)?;
    // In a linked work tree, `.git` is a file that points to `<main>/.git/worktrees/<name>`.
    let pointer = String::from_utf8(fs.read_optional(&work_tree.join(".git"))?).ok()?;
    let git_directory = work_tree.join(pointer.strip_prefix("gitdir:")?.trim());
    let worktrees_directory = git_directory.parent()?;
    if !worktrees_directory.ends_with(".git/worktrees") {
        return None;
    }
    let main_work_tree = worktrees_directory.parent()?.parent()?;
    Some(main_work_tree.join(project_root.strip_prefix(&work_tree).ok()?))
}

/// Returns whether `origin` is fetched with git, as a URL or a path with a ref is.
fn is_fetched(origin: &PackOrigin) -> bool {
    is_url(&origin.source) || origin.reference.is_some()
}

/// Splits the absolute `source` into the address of its repository and a subdirectory of that.
fn split_source<'a>(fs: &CachedFs, source: &'a str) -> (String, &'a Path) {
    let path = Path::new(source);
    // A path may be a subdirectory of the repository that has the ref, unless it is a bare
    // repository.
    let is_in_work_tree = !is_url(source) && !fs.is_file(&path.join("HEAD"));
    if is_in_work_tree && let Some(root) = fs.find_repository(path) {
        return (root.display().to_string(), path.strip_prefix(root).unwrap_or(Path::new("")));
    }
    (source.to_owned(), Path::new(""))
}

/// Opens the absolute `origin`, and fetches it with `settings` if necessary.
fn open_source(
    project: &Project,
    origin: &PackOrigin,
    settings: &ConnectionSettings,
) -> Result<OpenedSource> {
    let fs = project.install.options.create_fs();
    if !is_fetched(origin) {
        let source = ImportSource::open(&fs, Path::new(&origin.source))?;
        return Ok(OpenedSource { source, commit: None });
    }
    let (address, subdirectory) = split_source(&fs, &origin.source);
    let FetchedCommit { file_system: tree, root, commit_id: commit } =
        fetch_commit(&address, origin.reference.as_deref(), settings)
            .map_err(|cause| PackError::FetchFailed { message: cause.to_string() })?;
    let fetched_fs = CachedFs::new(Arc::new(tree));
    let mut directory = root.clone();
    directory.extend(subdirectory);
    if !fetched_fs.is_directory(&directory)
        || !fetched_fs.resolve_symlinks(&directory).starts_with(root)
    {
        return Err(PackError::DirectoryNotInCommit { commit }.into());
    }
    Ok(OpenedSource { source: ImportSource::open(&fetched_fs, &directory)?, commit: Some(commit) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn url_has_colon_before_any_slash() {
        for (source, expected) in [
            ("https://example.com/policy", true),
            ("git@example.com:policy.git", true),
            ("../policy", false),
            ("./a:b", false),
            ("C:\\policy", false),
        ] {
            assert_eq!(is_url(source), expected, "{source:?}");
        }
    }
}
