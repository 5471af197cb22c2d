//! The files that BMad's installer wrote: the skills, the central configuration and the manifests.

use std::{
    collections::{BTreeMap, HashMap},
    path::{Path, PathBuf},
    sync::{Arc, Mutex, OnceLock},
};

use indexmap::{IndexMap, IndexSet};

use super::{
    ProjectError,
    detection::detect_install_layout,
    git_status::is_link_to_user_file,
    modifications::{ManifestComparison, Modifications},
    options::ProjectOptions,
    reinstall::infer_restore_options,
    settings::{SettingsReader, find_settings_readers},
    skill::{Skill, SkillPart, preload_in_parallel},
    skill_roots::collect_skill_copies,
    targets::{
        SelectedTarget, TargetGroup, TargetKind, build_unknown_target_error, find_similar_name,
    },
};
use crate::{
    bmad::{
        DEFAULTS_FILE, FILE_MANIFEST, FileHashes, Installer, Layer, Layout, MANIFEST, METADATA,
        Modules, Release, SCRIPT_DIRECTORY, SourceFile, Target, TargetSchema, get_scripts_target,
        has_user_file_name, join_relative_path, list_installer_config_paths,
        list_module_config_paths, parse_file_hashes, parse_settings, select_hashes_by_prefix,
    },
    document::{FileContent, KeyPath, Yaml},
    error::Result,
    fs::{CachedFs, display_path, lock_mutex},
    project::detection::read_skill_prefixes,
    text::format_list,
};

/// The maximum length of a chain of renames. A module's list of retired skills may have a cycle.
const MAX_RENAMES: usize = 20;
const MAX_LISTED_PATHS: usize = 12;

/// A BMad install. Each cached field is computed on first use.
#[derive(Debug)]
pub struct Install {
    pub fs: CachedFs,
    pub root: PathBuf,
    pub options: ProjectOptions,
    pub layout: &'static Layout,
    /// The installed modules. Empty in the layout of BMad 6.
    pub modules: Modules,
    skills: BTreeMap<String, Skill>,
    config_schema: OnceLock<Arc<TargetSchema>>,
    release: OnceLock<Release>,
    rendered_settings: OnceLock<BTreeMap<KeyPath, Vec<Target>>>,
    settings_readers: OnceLock<Vec<SettingsReader>>,
    file_hashes: OnceLock<FileHashes>,
    skill_prefixes: OnceLock<BTreeMap<String, String>>,
    /// The hash of each shipped `customize.toml`, by skill name.
    defaults_hashes: OnceLock<HashMap<String, String>>,
    manifest_comparison: OnceLock<ManifestComparison>,
    yaml_settings: Mutex<HashMap<PathBuf, Arc<BTreeMap<String, String>>>>,
}

impl Install {
    /// Finds the skills of the project at `root`, and detects its layout. The skill directory
    /// `preferred_copy` takes precedence over the other copies of its skill.
    pub(super) fn open(
        options: &ProjectOptions,
        fs: CachedFs,
        root: PathBuf,
        preferred_copy: Option<&Path>,
    ) -> Result<Self> {
        for path in options.skills_root.iter().chain(&options.extra_roots) {
            if !fs.is_directory(&options.environment.resolve_path(path)) {
                return Err(ProjectError::MissingSkillsDirectory { path: path.clone() }.into());
            }
        }
        Ok(Self::scan(options, fs, root, preferred_copy))
    }

    /// Like [`Self::open`], but does not require the skills directories in `options` to exist.
    pub(super) fn scan(
        options: &ProjectOptions,
        fs: CachedFs,
        root: PathBuf,
        preferred_copy: Option<&Path>,
    ) -> Self {
        let fs = fs.restricted_to(&root);
        let skill_roots = options.find_skill_roots(&fs, &root);
        let skill_copies = collect_skill_copies(&fs, &skill_roots, preferred_copy);
        let detected = detect_install_layout(&fs, &root, &skill_copies);
        let skills = skill_copies
            .into_iter()
            .map(|(name, copies)| {
                let layout = detected.get_fallback_layout(&name);
                let skill = Skill::new(Target::from_name(&name), copies, &fs, layout);
                (name, skill)
            })
            .collect();
        Self {
            fs,
            root,
            options: options.clone(),
            layout: detected.layout,
            modules: detected.modules,
            skills,
            config_schema: OnceLock::new(),
            release: OnceLock::new(),
            rendered_settings: OnceLock::new(),
            settings_readers: OnceLock::new(),
            file_hashes: OnceLock::new(),
            skill_prefixes: OnceLock::new(),
            defaults_hashes: OnceLock::new(),
            manifest_comparison: OnceLock::new(),
            yaml_settings: Mutex::default(),
        }
    }

    /// Reads the file at `path`. With `is_team_only`, a user file is treated as missing.
    pub fn load_file(&self, path: PathBuf, layer: Layer) -> SourceFile {
        if self.options.is_team_only
            && (has_user_file_name(&path) || is_link_to_user_file(&self.fs, &self.root, &path))
        {
            log::debug!("skipping the user file {path:?}, because only the team layer is loaded");
            return SourceFile::new(path, layer, FileContent::Missing);
        }
        let content = self.fs.read_override(&path);
        SourceFile::new(path, layer, content)
    }

    // Skills

    pub fn get_skill(&self, name: &str) -> Option<&Skill> {
        self.skills.get(name)
    }

    /// All skills, sorted by name.
    pub fn skills(&self) -> impl Iterator<Item = &Skill> {
        self.skills.values()
    }

    /// The skills that have a `customize.toml`.
    pub fn customizable_skills(&self) -> impl Iterator<Item = &Skill> {
        self.skills().filter(|skill| skill.is_customizable())
    }

    /// Whether any customizable skill is installed.
    pub fn has_skills(&self) -> bool {
        self.customizable_skills().next().is_some()
    }

    /// Fails if no skill was found because a skills directory cannot be listed.
    pub fn ensure_skills_listable(&self) -> Result<()> {
        if self.has_skills() {
            return Ok(());
        }
        match self.fs.read_failures().iter().find(|(path, _)| path.ends_with("skills")) {
            Some((directory, error)) => Err(error.to_directory_error(directory)),
            None => Ok(()),
        }
    }

    /// Fails unless a customizable skill is installed.
    pub fn ensure_skills_installed(&self) -> Result<()> {
        if self.has_skills() {
            return Ok(());
        }
        self.ensure_skills_listable()?;
        let installer_command = self.layout.installer_command;
        Err(ProjectError::NoSkills { root: self.root.clone(), installer_command }.into())
    }

    /// Reads and caches `part` of every skill, in parallel.
    pub fn preload_skill_part(&self, part: SkillPart) {
        preload_in_parallel(self.skills(), part);
    }

    /// Reads and caches the defaults of the skills for which `is_included` is true, in parallel.
    pub fn preload_defaults(&self, is_included: impl Fn(&Skill) -> bool) {
        let skills = self.skills().filter(|skill| is_included(skill));
        preload_in_parallel(skills, SkillPart::Defaults);
    }

    /// Calls [`Self::preload_skill_part`], and returns all skills.
    pub fn preload_skills(&self, part: SkillPart) -> impl Iterator<Item = &Skill> {
        self.preload_skill_part(part);
        self.skills()
    }

    /// Reads and caches the files that linting `target` needs. Returns whether there was a cache
    /// miss.
    pub fn preload_target(&self, target: &Target) -> bool {
        if let Some(skill) = self.get_skill(target) {
            return skill.preload_text();
        }
        let was_cached = self.settings_readers.get().is_some();
        self.settings_readers();
        self.rendered_settings();
        !was_cached
    }

    // Targets

    /// Whether `target` is `config` or an installed, customizable skill.
    pub fn is_target(&self, target: &Target) -> bool {
        target.is_config() || self.get_skill(target).is_some_and(Skill::is_customizable)
    }

    /// Lists the agents, then the workflows, and then `config`.
    pub fn list_targets(&self) -> Vec<&Target> {
        self.preload_skill_part(SkillPart::Kind);
        let (agents, workflows): (Vec<&Skill>, Vec<&Skill>) =
            self.customizable_skills().partition(|skill| skill.has_table("agent"));
        let skills = agents.into_iter().chain(workflows);
        skills.map(|skill| &skill.target).chain([&Target::Config]).collect()
    }

    pub fn get_target_kind(&self, target: &Target) -> TargetKind {
        match self.get_skill(target) {
            Some(skill) if skill.has_table("agent") => TargetKind::Agents,
            Some(_) => TargetKind::Workflows,
            None => TargetKind::Project,
        }
    }

    /// Returns the schema of `target`. It has no fields if `target` is not installed.
    pub fn get_schema(&self, target: &Target) -> Arc<TargetSchema> {
        if target.is_config() {
            return self.config_schema.get_or_init(|| self.load_config_schema()).clone();
        }
        match self.get_skill(target) {
            Some(skill) => skill.schema(),
            None => Arc::new(TargetSchema::new(target, Vec::new(), false, self.layout)),
        }
    }

    fn load_config_schema(&self) -> Arc<TargetSchema> {
        let files = list_installer_config_paths(&self.root, self.layout)
            .into_iter()
            .map(|(path, layer)| Arc::new(self.load_file(path, layer)));
        Arc::new(TargetSchema::new(&Target::Config, files.collect(), false, self.layout))
    }

    pub fn get_description(&self, target: &Target) -> String {
        match self.get_skill(target) {
            Some(skill) => skill.description(),
            None => "Output directories, languages, roster and other central settings.".to_owned(),
        }
    }

    /// Returns the full name of `target`, its short names and, for an agent, its persona's name.
    pub fn list_aliases(&self, target: &Target) -> Vec<String> {
        let mut aliases = vec![target.to_string()];
        if let Some(skill) = self.get_skill(target) {
            aliases.extend(skill.short_names().chain(skill.agent_name()).map(str::to_owned));
        }
        aliases
    }

    /// Like [`Self::resolve_target`], but also accepts a skill that has no `customize.toml`.
    pub fn resolve_skill(&self, name: &str) -> Result<Target> {
        self.resolve_target(name).or_else(|error| match error.downcast_ref() {
            Some(ProjectError::NotCustomizable { skill }) => Ok(skill.clone()),
            _ => Err(error),
        })
    }

    /// Returns the only target that has `name` as its full name or as an alias.
    pub fn resolve_target(&self, name: &str) -> Result<Target> {
        let target = Target::from_name(name);
        if self.is_target(&target) {
            return Ok(target);
        }
        self.ensure_skills_installed()?;
        self.preload_skill_part(SkillPart::Kind);
        let mut candidates: Vec<Target> = self
            .customizable_skills()
            .filter(|skill| skill.has_alias(name))
            .map(|skill| skill.target.clone())
            .collect();
        match candidates.len() {
            0 => Err(build_unknown_target_error(self, name).into()),
            1 => Ok(candidates.remove(0)),
            _ => Err(ProjectError::AmbiguousTarget { name: name.to_owned(), candidates }.into()),
        }
    }

    /// Returns the target with the alias that is most similar to `name`, if any is similar.
    pub fn suggest_target(&self, name: &str) -> Option<&Target> {
        let mut targets_by_alias: IndexMap<String, &Target> = IndexMap::new();
        for target in self.list_targets() {
            targets_by_alias
                .extend(self.list_aliases(target).into_iter().map(|alias| (alias, target)));
        }
        let aliases: Vec<&str> = targets_by_alias.keys().map(String::as_str).collect();
        Some(targets_by_alias[find_similar_name(name, &aliases)?])
    }

    /// Resolves a comma-separated `list` of target names and group names, without duplicates.
    pub fn select_targets(&self, list: &str) -> Result<Vec<SelectedTarget>> {
        let mut is_explicit_by_target: IndexMap<Target, bool> = IndexMap::new();
        for name in list.split(',').map(str::trim) {
            let Some(group) = TargetGroup::from_name(name) else {
                is_explicit_by_target.insert(self.resolve_target(name)?, true);
                continue;
            };
            self.ensure_skills_installed()?;
            for target in group.list_targets(self) {
                is_explicit_by_target.entry(target).or_insert(false);
            }
        }
        let entries = is_explicit_by_target.into_iter();
        Ok(entries.map(|(target, is_explicit)| SelectedTarget { target, is_explicit }).collect())
    }

    /// Like [`Self::select_targets`], but `list` may also name skills that have no `customize.toml`.
    pub fn select_skills(&self, list: &str) -> Result<Vec<Target>> {
        let mut skills = IndexSet::new();
        for name in list.split(',').map(str::trim) {
            if TargetGroup::from_name(name).is_some() {
                skills
                    .extend(self.select_targets(name)?.into_iter().map(|selected| selected.target));
            } else {
                skills.insert(self.resolve_skill(name)?);
            }
        }
        Ok(Vec::from_iter(skills))
    }

    // Renamed skills

    /// Returns the next name of the retired skill `name`, which is empty if the skill was removed.
    /// Returns `None` if the skill is not retired.
    pub fn get_new_name(&self, name: &str) -> Option<&str> {
        self.modules.retired.get(name).or_else(|| METADATA.renames.get(name)).map(String::as_str)
    }

    /// Returns the names that the skill `name` has in later releases, oldest first.
    pub fn list_later_names(&self, name: &str) -> impl Iterator<Item = &str> + use<'_> {
        let get_next = |name: &str| self.get_new_name(name).filter(|next| !next.is_empty());
        std::iter::successors(get_next(name), move |name| get_next(name)).take(MAX_RENAMES)
    }

    /// Returns the installed targets that replace the removed skill `name`, best match first.
    pub fn list_replacement_skills(&self, name: &str) -> Vec<Target> {
        let all_names = [name].into_iter().chain(self.list_later_names(name));
        let latest_replacements =
            all_names.filter_map(|name| METADATA.replacement_skills.get(name)).last();
        latest_replacements
            .into_iter()
            .flatten()
            .map(|name| Target::from_name(name))
            .filter(|target| self.is_target(target))
            .collect()
    }

    /// Returns the newest installed skill to which the skill `name` was renamed.
    pub fn find_successor(&self, name: &str) -> Option<&Target> {
        self.list_later_names(name)
            .filter(|later_name| *later_name != name)
            .filter_map(|later_name| Some(&self.get_skill(later_name)?.target))
            .last()
    }

    // The release and its manifests

    pub fn release(&self) -> &Release {
        self.release.get_or_init(|| {
            let version = self.read_version();
            log::debug!("detected the BMad release {version:?}");
            Release { version, layout: self.layout }
        })
    }

    fn read_version(&self) -> Option<String> {
        if !self.layout.has_manifests {
            return self.modules.version.clone();
        }
        self.read_manifest().get("installation")?.get_text("version").map(str::to_owned)
    }

    /// Reads the installer's `manifest.yaml`. The result is empty if the file is missing or
    /// invalid.
    pub(super) fn read_manifest(&self) -> Yaml {
        let path = join_relative_path(&self.root, MANIFEST);
        Yaml::parse(&self.fs.read(&path)).unwrap_or_else(|error| {
            log::debug!("skipping the invalid manifest {path:?}: {}", error.message);
            Yaml::default()
        })
    }

    /// Whether `_bmad/scripts/` exists.
    pub fn has_runtime(&self) -> bool {
        self.fs.is_directory(&join_relative_path(&self.root, SCRIPT_DIRECTORY))
    }

    /// Returns the SHA-256 of the shipped `customize.toml` of `skill`, if the manifest lists it.
    pub fn get_shipped_hash(&self, skill: &str) -> Option<&String> {
        if !self.layout.has_manifests {
            return None;
        }
        let hashes = self.defaults_hashes.get_or_init(|| {
            let to_entry = |(path, hash): (&String, &String)| {
                let skill_name = path.strip_suffix(DEFAULTS_FILE)?.rsplit('/').nth(1)?;
                Some((skill_name.to_owned(), hash.clone()))
            };
            self.file_hashes().iter().filter_map(to_entry).collect()
        });
        hashes.get(skill)
    }

    /// Returns the SHA-256 of each shipped file of `skill` by relative path, or `None` if the
    /// manifest does not cover the installed skill.
    pub fn get_shipped_hashes(&self, skill: &Target) -> Option<BTreeMap<&str, &str>> {
        if !self.layout.has_manifests {
            return None;
        }
        let prefix = if *skill == get_scripts_target() {
            "scripts/"
        } else if self.get_skill(skill).is_some_and(|skill| !skill.layout().has_manifests) {
            return None;
        } else {
            self.skill_prefixes().get(skill.name())?
        };
        let hashes = select_hashes_by_prefix(self.file_hashes(), prefix);
        if hashes.is_empty() { None } else { Some(hashes) }
    }

    /// Returns the SHA-256 of the file `path` of `skill` in BMad 6's manifest, even if BMad 7 has
    /// replaced the skill.
    pub fn get_v6_file_hash(&self, skill: &Target, path: &str) -> Option<&str> {
        let prefix = self.skill_prefixes().get(skill.name())?;
        select_hashes_by_prefix(self.file_hashes(), prefix).get(path).copied()
    }

    /// The prefix of each shipped skill's paths in [`Self::file_hashes`], by skill name.
    pub(super) fn skill_prefixes(&self) -> &BTreeMap<String, String> {
        self.skill_prefixes.get_or_init(|| read_skill_prefixes(&self.fs, &self.root))
    }

    /// The hash of every shipped file, from the installer's file manifest.
    pub(super) fn file_hashes(&self) -> &FileHashes {
        self.file_hashes.get_or_init(|| {
            parse_file_hashes(&self.fs.read_text(&join_relative_path(&self.root, FILE_MANIFEST)))
        })
    }

    /// Returns the shipped files that differ from the manifest. A file for which `is_patched` is
    /// true does not count towards a divergent directory.
    ///
    /// The first call reads every shipped file, and `Project::detect_external_changes` does not
    /// cover those reads.
    pub fn find_modifications(&self, is_patched: impl Fn(&Path) -> bool) -> Modifications {
        let comparison = self.manifest_comparison.get_or_init(|| ManifestComparison::new(self));
        comparison.classify_files(is_patched)
    }

    /// Collects the arguments with which BMad's installer would reinstall this project.
    pub fn build_installer(&self) -> Installer<'_> {
        let directory = if self.options.environment.working_directory == self.root {
            ".".to_owned()
        } else {
            self.root.display().to_string()
        };
        let [core_config, _] = list_module_config_paths(&self.root, "core");
        Installer {
            release: self.release(),
            directory,
            core_settings: self.load_yaml_settings(core_config),
            restore_options: infer_restore_options(self),
        }
    }

    /// Formats a hint with the installer's command and the local changes that it would overwrite.
    /// This hashes every shipped file, so it is too slow to call during an edit.
    pub fn format_reinstall_hint(&self) -> String {
        let command = self.build_installer().format_restore_command();
        let mut hint = format!("To restore BMad's files, run `{command}`.");
        if !self.layout.has_manifests {
            hint += " Then run the setup of its `bmad` skill.";
        }
        let modifications = self.find_modifications(|_| false);
        let paths = modifications.list_paths_lost_on_reinstall();
        if paths.is_empty() {
            return hint;
        }
        format!("{hint} That erases the local changes in {}.", self.format_paths(&paths))
    }

    /// Formats `paths` as a list of at most `MAX_LISTED_PATHS` project-relative paths.
    pub fn format_paths(&self, paths: &[&PathBuf]) -> String {
        let (listed, omitted) = paths.split_at(paths.len().min(MAX_LISTED_PATHS));
        let mut names: Vec<_> = listed.iter().map(|path| display_path(&self.root, path)).collect();
        if !omitted.is_empty() {
            names.push(format!("{} more", omitted.len()));
        }
        format_list(names, "and")
    }

    // Settings

    /// Maps each setting that BMad's renderer looks up to the skills that use it.
    pub fn rendered_settings(&self) -> &BTreeMap<KeyPath, Vec<Target>> {
        self.rendered_settings.get_or_init(|| {
            self.preload_skill_part(SkillPart::Outline);
            let mut skills_by_key: BTreeMap<KeyPath, Vec<Target>> = BTreeMap::new();
            for skill in self.skills().filter(|skill| skill.is_rendered()) {
                for key in skill.text().list_rendered_settings() {
                    skills_by_key.entry(key).or_default().push(skill.target.clone());
                }
            }
            skills_by_key
        })
    }

    /// The settings that each skill reads. The first call reads the text of every skill.
    pub fn settings_readers(&self) -> &[SettingsReader] {
        self.settings_readers.get_or_init(|| find_settings_readers(self))
    }

    /// Returns the settings in the module's YAML file at `path`, as it is on disk.
    pub(super) fn load_yaml_settings(&self, path: PathBuf) -> Arc<BTreeMap<String, String>> {
        if let Some(settings) = lock_mutex(&self.yaml_settings).get(&path) {
            return settings.clone();
        }
        // The mutex is not held during the read, so another thread may insert the entry first.
        let file = self.load_file(path, Layer::Installer);
        let settings = Arc::new(parse_settings(&file.content));
        lock_mutex(&self.yaml_settings).entry(file.path).or_insert(settings).clone()
    }
}
