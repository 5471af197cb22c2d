//! Compares the stored patches and forks with the installed copies.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
    sync::OnceLock,
};

use indexmap::IndexSet;

use crate::{
    bmad::{DEFAULTS_FILE, ENTRY_POINT, ShippedFile, Target},
    error::Result,
    fs::run_with_prefetch,
    patch::{
        base_search::BaseSearch,
        content::{Base, normalize_content},
        copies::{
            CopyState, InstalledCopy, find_project_path, is_v7_copy, list_copy_directories,
            list_copy_files, read_copies,
        },
        earlier_versions::EarlierVersions,
        file_state::{Expected, FileState, compute_expected},
        fork_record::ForkRecord,
        format::FilePatch,
        persona::parse_persona_field,
        store::PatchStore,
    },
    project::{
        Install, Modifications, Project, Skill, ensure_overrides_listable, has_expected_hash,
        is_compared_path,
    },
};

/// A snapshot of a project with its patch store. It does not see later changes to the project.
#[derive(Debug)]
pub struct Inspector {
    pub project: Project,
    pub store: PatchStore,
    /// The key in `store.patches` of each patched file. The two differ for a renamed skill.
    stored_files: BTreeMap<ShippedFile, ShippedFile>,
    base_search: BaseSearch,
    earlier_versions: EarlierVersions,
    modifications: OnceLock<Modifications>,
}

impl Inspector {
    /// Loads the patch store of `project`. Invalid stored files are left out.
    pub fn new(project: &Project) -> Self {
        let store = PatchStore::load(project);
        let mut stored_files = BTreeMap::new();
        for (stored_as, patch) in &store.patches {
            let renamed = find_renamed_file(project, stored_as, patch).filter(|file| {
                !store.patches.contains_key(file) && !stored_files.contains_key(file)
            });
            stored_files.insert(renamed.unwrap_or_else(|| stored_as.clone()), stored_as.clone());
        }
        Self {
            project: project.clone(),
            store,
            stored_files,
            base_search: BaseSearch::default(),
            earlier_versions: EarlierVersions::default(),
            modifications: OnceLock::new(),
        }
    }

    /// Like [`Self::new`], but fails if a stored file is invalid.
    pub fn try_new(project: &Project) -> Result<Self> {
        ensure_overrides_listable(project)?;
        let inspector = Self::new(project);
        inspector.store.ensure_valid(project)?;
        Ok(inspector)
    }

    pub fn list_patched_files(&self) -> impl Iterator<Item = &ShippedFile> {
        self.stored_files.keys()
    }

    /// Returns the state of each patched file whose skill passes `is_included`.
    pub fn inspect_patches(&self, is_included: impl Fn(&Target) -> bool) -> Vec<FileState> {
        let files = self.list_patched_files().filter(|file| is_included(&file.skill));
        files.map(|file| self.inspect(file)).collect()
    }

    /// Returns the state of each file that is patched, belongs to a fork, or differs from the
    /// manifest outside a divergent directory. This hashes every shipped file.
    pub fn inspect_changed_files(&self) -> Vec<FileState> {
        let mut files = self.list_stored_files();
        for modified in &self.modifications().files {
            files.extend(find_project_path(&self.project, &modified.path).map(|(_, file)| file));
        }
        files.iter().map(|file| self.inspect(file)).collect()
    }

    /// Returns the state of each file that is patched, belongs to a fork, or has an earlier patch
    /// in git. No other file can have an outdated copy.
    pub(super) fn inspect_managed_files(&self) -> Vec<FileState> {
        let files = self.list_stored_files();
        let list_earlier_files = || self.earlier_versions.list_patched_files(&self.project);
        let mut states: Vec<FileState> = run_with_prefetch(
            || _ = list_earlier_files(),
            || files.iter().map(|file| self.inspect(file)).collect(),
        );
        states.extend(list_earlier_files().difference(&files).map(|file| self.inspect(file)));
        states
    }

    /// Lists the files that are patched or belong to a fork.
    fn list_stored_files(&self) -> BTreeSet<ShippedFile> {
        let fork_files = self.store.forks.keys().flat_map(|fork| self.list_files(fork));
        self.list_patched_files().cloned().chain(fork_files).collect()
    }

    /// The installed files that differ from the manifest. The first call hashes every shipped file.
    pub fn modifications(&self) -> &Modifications {
        self.modifications.get_or_init(|| {
            self.project.install.find_modifications(|path| self.is_patched_copy(path))
        })
    }

    /// Returns whether the copy at `path` is the result of a current or an earlier patch of the
    /// installed release.
    fn is_patched_copy(&self, path: &Path) -> bool {
        let project = &self.project;
        let Some((project_path, file)) = find_project_path(project, path) else { return false };
        let Some(shipped) = get_manifest_entry(&project.install, &file) else { return false };
        let produces_copy = |patch: &FilePatch| {
            let copy = project.get_file(&format!("/{project_path}"));
            patch.content == copy.content.bytes().map(normalize_content)
                && patch.base.is_same_version(&shipped)
        };
        self.store.patches.get(&file).is_some_and(produces_copy)
            || self.earlier_versions.list_patches(project, &file).iter().any(produces_copy)
    }

    /// Lists the files of `skill` that are shipped, patched or present in a copy.
    pub fn list_files(&self, skill: &Target) -> BTreeSet<ShippedFile> {
        let mut paths = BTreeSet::new();
        for directory in list_copy_directories(&self.project, skill) {
            paths.extend(list_copy_files(&self.project, &directory));
        }
        let hashes = self.project.install.get_shipped_hashes(skill).unwrap_or_default();
        paths.extend(hashes.into_keys().filter(|path| is_compared_path(path)).map(str::to_owned));
        if let Some(record) = self.store.forks.get(skill) {
            paths.extend(record.files.keys().cloned());
        }
        if let Some(record) = self.get_fork(skill) {
            paths.extend(self.list_files(&record.source).into_iter().map(|file| file.path));
        }
        let patched = self.list_patched_files().filter(|file| file.skill == *skill).cloned();
        paths.iter().map(|path| ShippedFile::new(skill, path)).chain(patched).collect()
    }

    /// Returns the record of the fork `skill`, with the current name of its source. Returns `None`
    /// if `skill` is not a fork, or if the fork cannot be built.
    pub fn get_fork(&self, skill: &Target) -> Option<ForkRecord> {
        let install = &self.project.install;
        let mut record = self.store.forks.get(skill)?.clone();
        if is_retired(install, &record.source) {
            record.source =
                install.find_successor(&record.source).unwrap_or(&record.source).clone();
        }
        let can_build = install.get_skill(&record.source).is_some()
            && !self.store.forks.contains_key(&record.source)
            && install.get_shipped_hashes(skill).is_none()
            && !list_copy_directories(&self.project, &record.source).is_empty();
        if can_build { Some(record) } else { None }
    }

    /// Returns why the fork `skill`, for which [`Self::get_fork`] returns `None`, cannot be built.
    pub fn describe_orphaned_fork(&self, skill: &Target) -> String {
        if self.project.install.get_shipped_hashes(skill).is_some() {
            format!("cannot build the fork {skill}: BMad ships a skill with that name")
        } else {
            format!("cannot build the fork {skill}: its source is not installed in this project")
        }
    }

    /// Returns the state of `file`. If `file` has no patch, the shipped text is taken only from an
    /// unmodified copy.
    pub fn inspect(&self, file: &ShippedFile) -> FileState {
        let stored_as = self.stored_files.get(file).unwrap_or(file).clone();
        let patch = self.stored_files.get(file).map(|key| self.store.patches[key].clone());
        let fork = self.get_fork(&file.skill);
        let directories = match &fork {
            Some(record) => list_fork_directories(&self.project, &file.skill, record),
            None => list_copy_directories(&self.project, &file.skill),
        };
        let mut state = FileState {
            file: file.clone(),
            patch,
            stored_as,
            shipped: Base::Missing,
            has_manifest: true,
            expected: Expected::Shipped,
            copies: read_copies(&self.project, &directories, &file.path),
        };

        if let Some(record) = &fork {
            state.shipped = self.derive_shipped(file, record);
        } else if let Some(shipped) = get_manifest_entry(&self.project.install, file) {
            state.shipped = self.find_shipped_text(&state, shipped);
        } else {
            state.has_manifest = false;
            state.shipped = self.infer_shipped(&state);
        }
        state.expected = match &state.patch {
            None => Expected::Shipped,
            Some(_) if state.copies.is_empty() => Expected::Orphaned,
            Some(patch) => compute_expected(file, patch, &state.shipped),
        };

        for index in 0..state.copies.len() {
            if state.copies[index].state == CopyState::Edited {
                state.copies[index].state = self.classify_copy(&state, &state.copies[index]);
            }
        }
        state
    }

    /// Like [`Self::inspect`], but searches every source for the shipped text.
    pub fn inspect_with_base(&self, file: &ShippedFile) -> FileState {
        let mut state = self.inspect(file);
        if let Base::HashOnly(hash) = &state.shipped
            && let Some(bytes) = self.search_shipped_text(&state, hash)
        {
            state.shipped = Base::Known(bytes);
        }
        state
    }

    /// Returns `shipped`, the manifest's entry for the file of `state`, with its text if the patch
    /// or a copy has it. The slower sources are searched only if the patch must be merged.
    fn find_shipped_text(&self, state: &FileState, shipped: Base) -> Base {
        let Base::HashOnly(hash) = &shipped else { return shipped };
        let patch_base = state.patch.as_ref().map(|patch| &patch.base);
        if let Some(bytes) = state.find_local_version(hash) {
            return Base::Known(bytes.to_vec());
        }
        if patch_base.is_some_and(|base| *base != shipped)
            && let Some(bytes) = self.search_shipped_text(state, hash)
        {
            return Base::Known(bytes);
        }
        shipped
    }

    /// Searches earlier patches, npm's cache and git's history for the version with `hash` of the
    /// file of `state`.
    pub(super) fn search_shipped_text(&self, state: &FileState, hash: &str) -> Option<Vec<u8>> {
        let earlier_patches = self.list_earlier_patches(state);
        let mut earlier_bases = earlier_patches.iter().filter_map(|patch| patch.base.bytes());
        match earlier_bases.find(|bytes| has_expected_hash(bytes, hash)) {
            Some(bytes) => Some(bytes.to_vec()),
            None => self.base_search.find_text(&self.project, &state.file, &state.copies, hash),
        }
    }

    /// Returns the versions in git of the patch of the file of `state`.
    pub(super) fn list_earlier_patches(&self, state: &FileState) -> Vec<FilePatch> {
        self.earlier_versions.list_patches(&self.project, &state.stored_as)
    }

    /// Returns the unpatched `file` of the fork with this `record`.
    pub fn derive_shipped(&self, file: &ShippedFile, record: &ForkRecord) -> Base {
        let get_source =
            |path: &str| self.inspect_with_base(&ShippedFile::new(&record.source, path)).shipped;
        match get_source(&file.path) {
            Base::Known(bytes) => {
                let agent_name = record
                    .agent_name
                    .as_ref()
                    .and_then(|_| parse_persona_field(get_source(DEFAULTS_FILE).bytes()?, "name"));
                Base::Known(record.derive_file(&file.skill, &bytes, agent_name.as_deref()))
            }
            Base::HashOnly(source_hash) => {
                Base::HashOnly(record.files.get(&file.path).cloned().unwrap_or(source_hash))
            }
            Base::Missing => Base::Missing,
        }
    }

    /// Infers the shipped version of a file that no manifest lists, from the first copy in `state`.
    fn infer_shipped(&self, state: &FileState) -> Base {
        let first_copy = state.copies.first().and_then(|copy| copy.content.as_deref());
        let installed = Base::from_content(first_copy.map(<[u8]>::to_vec));
        let Some(patch) = &state.patch else { return installed };
        let contains_patch = matches!(
            compute_expected(&state.file, patch, &installed),
            Expected::Patched(content) if content.as_deref() == first_copy
        );
        let is_earlier_patch = || {
            let patches = self.list_earlier_patches(state);
            patches.iter().any(|earlier| earlier.content.as_deref() == first_copy)
        };
        let is_patched = contains_patch && !self.is_replaced_by_v7(state, patch);
        if is_patched || is_earlier_patch() { patch.base.clone() } else { installed }
    }

    /// Returns whether `patch` was made on BMad 6's version of the file of `state`, and BMad 7 has
    /// since replaced that file.
    fn is_replaced_by_v7(&self, state: &FileState, patch: &FilePatch) -> bool {
        let is_v7 = |copy: &InstalledCopy| is_v7_copy(&self.project, &state.file, copy);
        let v6_hash = self.project.install.get_v6_file_hash(&state.file.skill, &state.file.path);
        state.copies.first().is_some_and(is_v7)
            && v6_hash.is_some_and(|hash| patch.base.is_same_version(&Base::HashOnly(hash.into())))
            && !state.copies.iter().any(|copy| is_v7(copy) && copy.content == patch.content)
    }

    fn classify_copy(&self, state: &FileState, copy: &InstalledCopy) -> CopyState {
        let content = copy.content.as_deref();
        if state.is_expected(content) {
            return CopyState::Current;
        }
        // A skill must not get a file from another major release.
        let is_v7 = |copy| is_v7_copy(&self.project, &state.file, copy);
        let is_fork = self.store.forks.contains_key(&state.file.skill);
        if !is_fork && is_v7(copy) != is_v7(&state.copies[0]) {
            return CopyState::Divergent;
        }
        if state.shipped.matches(content) && state.shipped != Base::Missing {
            return CopyState::Outdated;
        }
        if !self.is_divergent(state, copy) {
            let is_stored = self.is_stored_version(state, content);
            return if is_stored { CopyState::Outdated } else { CopyState::Edited };
        }
        // A copy from another release must stay as it is, because its skill's other files are not
        // updated either.
        if self.is_patched_copy(&self.project.resolve_path(&copy.name)) {
            CopyState::Outdated
        } else {
            CopyState::Divergent
        }
    }

    /// Returns whether `copy` may differ for a reason other than an edit.
    fn is_divergent(&self, state: &FileState, copy: &InstalledCopy) -> bool {
        if !state.has_manifest {
            return state.patch.is_none();
        }
        let path = self.project.resolve_path(&copy.name);
        !self.store.forks.contains_key(&state.file.skill)
            && self.modifications().is_in_divergent_directory(&path)
    }

    /// Returns whether `content` can be rebuilt from the current or a committed version of the
    /// stored files. A pull or a checkout changes those, but not the copies if git ignores them.
    fn is_stored_version(&self, state: &FileState, content: Option<&[u8]>) -> bool {
        let is_result_of = |patch: &FilePatch| patch.content.as_deref() == content;
        let is_version_of = |patch: &FilePatch| is_result_of(patch) || patch.base.matches(content);
        if state.shipped.matches(content) || state.patch.iter().any(is_version_of) {
            return true;
        }
        let skill = &state.file.skill;
        if let Some(record) = self.store.forks.get(skill) {
            let Some(bytes) = content else { return true };
            let is_built_from = |record: &ForkRecord| {
                record
                    .files
                    .get(&state.file.path)
                    .is_some_and(|hash| has_expected_hash(bytes, hash))
            };
            if is_built_from(record)
                || self.earlier_versions.list_forks(&self.project, skill).iter().any(is_built_from)
            {
                return true;
            }
        }
        self.list_earlier_patches(state).iter().any(is_result_of)
    }
}

/// Returns the manifest's hash of `file`, or `None` if the manifest does not cover its skill.
pub fn get_manifest_entry(install: &Install, file: &ShippedFile) -> Option<Base> {
    let hashes = install.get_shipped_hashes(&file.skill)?;
    Some(
        hashes
            .get(file.path.as_str())
            .map_or(Base::Missing, |hash| Base::HashOnly((*hash).to_owned())),
    )
}

/// Returns whether `skill` is not installed, or is only a deprecated shim.
fn is_retired(install: &Install, skill: &Target) -> bool {
    install.get_new_name(skill).is_some()
        && install.get_skill(skill).is_none_or(Skill::is_deprecated)
}

/// Returns the file to which `patch` moves, if BMad has renamed the skill of `file`.
pub fn find_renamed_file(
    project: &Project,
    file: &ShippedFile,
    patch: &FilePatch,
) -> Option<ShippedFile> {
    let install = &project.install;
    if !is_retired(install, &file.skill) {
        return None;
    }
    // A patch that was made on the deprecated shim itself stays there.
    let is_patch_of_shim = install.get_skill(&file.skill).is_some()
        && get_manifest_entry(install, file)
            .is_none_or(|shipped| patch.base.is_same_version(&shipped));
    if is_patch_of_shim {
        return None;
    }
    Some(ShippedFile::new(install.find_successor(&file.skill)?, &file.path))
}

/// Returns the directory of the fork `skill` beside each copy of its source.
fn list_fork_directories(
    project: &Project,
    skill: &Target,
    record: &ForkRecord,
) -> IndexSet<String> {
    let sources = list_copy_directories(project, &record.source);
    // A coding tool may link to another tool's copy of the source, and still needs the fork.
    let links =
        project.install.get_skill(&record.source).into_iter().flat_map(|source| &source.copies);
    let siblings = links.filter_map(|copy| {
        let (path, _) =
            find_project_path(project, &copy.with_file_name(skill.name()).join(ENTRY_POINT))?;
        Some(path.rsplit_once('/')?.0.to_owned())
    });
    let parents = sources.iter().filter_map(|source| Some(source.rsplit_once('/')?.0));
    parents.map(|parent| format!("{parent}/{skill}")).chain(siblings).collect()
}
