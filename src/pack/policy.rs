//! Checks that a project's team layer loads the values of required packs, without trusting the
//! project's pack records.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    path::{Path, PathBuf},
};

use super::{
    PackContents, expand_pack, prompt_rules::is_missing_from_prompt, stack::format_leaf_id,
};
use crate::{
    analysis::{find_not_loaded_reason, is_field_unused},
    bmad::{
        DEFAULTS_FILE, KeyPathExt, LayerStack, OverrideLayer, ShippedFile, Target, contains_word,
    },
    document::{KeyPath, Node},
    error::Result,
    lint::{Diagnostic, Rule},
    merge::{LeafValue, collect_all_leaf_values, format_value_id, visit_leaf_values},
    patch::{
        Inspector, PatchStore, format_patch_name, is_in_patch_directory, list_unsaved_edits,
        revert_patches,
    },
    privacy::filter_user_files,
    project::{
        PackRecord, Project, TargetGroup, TargetValues, combine_values, hash_file_content,
        list_files_with_suffix,
    },
    text::{format_list, mask_secrets, truncate_text},
};

const LAYER: OverrideLayer = OverrideLayer::Team;
/// The only script of BMad that takes no part in loading an override.
const UNRELATED_SCRIPT: &str = "memlog.py";

/// Reports each value and file of `packs` that the team layer of `project` does not load. A later
/// pack overrides an earlier one.
pub fn check_required_packs(project: &Project, packs: &[PackContents]) -> Result<Vec<Diagnostic>> {
    // A patch must not exempt a skill by removing a field or its membership of a group.
    let PatchStore { patches, forks, .. } = PatchStore::load(project);
    let shipped = revert_patches(project, |skill| !forks.contains_key(skill));
    let mut parts = Vec::new();
    let mut inactive_skills = BTreeSet::new();
    let mut files = BTreeMap::new();
    for contents in packs {
        let expanded = expand_pack(&shipped, contents, LAYER)?;
        inactive_skills
            .extend(expanded.inactive_skills.into_iter().chain(expanded.invalid_targets));
        parts.extend(
            PackRecord { overrides: expanded.overrides, ..PackRecord::default() }
                .expand_values()?,
        );
        files.extend(&contents.files);
    }
    let origins = format_list(packs.iter().map(|contents| &contents.origin), "and");
    let inspector = Inspector::new(project);
    let edited_files: BTreeSet<ShippedFile> =
        list_unsaved_edits(&inspector).into_iter().map(|state| state.file).collect();
    let edited_skills = list_edited_skills(project, &inspector);
    let checker = PolicyChecker {
        project,
        shipped,
        edited_skills,
        help: format!("It is required by {origins}."),
    };

    let mut diagnostics = Vec::new();
    let mut required_names: Vec<String> = files.keys().map(|name| (*name).clone()).collect();
    for (target, values) in combine_values(parts)? {
        diagnostics.extend(checker.check_target(&target, &values));
        required_names.push(LAYER.format_file_name(&target));
    }
    diagnostics.extend(checker.check_files_are_shared(&required_names));
    // An edit cannot be reverted as a patch can, and it may have removed a field of a group file.
    let mut overrides = packs.iter().flat_map(|contents| &contents.overrides);
    if overrides.any(|(name, _)| TargetGroup::from_name(name).is_some()) {
        let edited_defaults =
            edited_files.iter().filter(|file| file.path == DEFAULTS_FILE).map(|file| &file.skill);
        for skill in edited_defaults.filter(|skill| !inactive_skills.contains(*skill)) {
            let message = format!(
                "the `customize.toml` of {skill} is modified, so its required values are unknown"
            );
            diagnostics.push(checker.create_diagnostic(&LAYER.format_file_name(skill), message));
        }
    }
    for skill in inactive_skills
        .iter()
        .filter(|skill| checker.edited_skills.contains(skill) || forks.contains_key(*skill))
    {
        let message = format!("{skill} is modified, and is deprecated or loads no override");
        diagnostics.push(checker.create_diagnostic(&LAYER.format_file_name(skill), message));
    }
    for file in patches
        .keys()
        .chain(&edited_files)
        .filter(|file| file.is_script() && file.path != UNRELATED_SCRIPT)
    {
        let message = format!("{file} is modified, so the values that BMad loads are unknown");
        diagnostics.push(checker.create_diagnostic(&format_patch_name(file), message));
    }
    for (name, bytes) in files {
        let actual_hash = project.get_file(name).content.bytes().map(hash_file_content);
        if actual_hash != Some(hash_file_content(bytes)) {
            let kind = if is_in_patch_directory(name) { "patch" } else { "file" };
            let state = if actual_hash.is_some() { "is modified" } else { "is missing" };
            diagnostics.push(
                checker.create_diagnostic(name, format!("the required {kind} {name} {state}")),
            );
        }
    }
    Ok(diagnostics)
}

/// Lists the skills with an installed file that differs from the manifest.
fn list_edited_skills(project: &Project, inspector: &Inspector) -> HashSet<Target> {
    let modifications = inspector.modifications();
    let directories: HashSet<&Path> =
        modifications.files.iter().flat_map(|file| file.path.ancestors()).collect();
    let is_edited = |copy: &PathBuf| {
        directories.contains(copy.as_path()) || modifications.is_in_divergent_directory(copy)
    };
    project
        .install
        .skills()
        .filter(|skill| skill.copies.iter().any(is_edited))
        .map(|skill| skill.target.clone())
        .collect()
}

struct PolicyChecker<'a> {
    project: &'a Project,
    /// `project` without its patches.
    shipped: Project,
    edited_skills: HashSet<Target>,
    help: String,
}

impl PolicyChecker<'_> {
    fn create_diagnostic(&self, file_name: &str, message: String) -> Diagnostic {
        Diagnostic::new(
            Rule::PolicyViolation,
            &self.project.get_file(file_name),
            message,
            self.help.clone(),
        )
    }

    /// Reports each existing file in `names` that git ignores, or that is a symlink to a user file.
    fn check_files_are_shared(&self, names: &[String]) -> Vec<Diagnostic> {
        let project = self.project;
        let directory = project.override_path();
        let paths: Vec<PathBuf> = names.iter().map(|name| directory.join(name)).collect();
        let user_files = filter_user_files(project.fs(), directory, &project.install.root, &paths);
        names
            .iter()
            .zip(&paths)
            .filter(|(name, path)| user_files.contains(*path) && project.get_file(name).exists())
            .map(|(name, _)| {
                let message = format!(
                    "the required file {name} is not shared: git ignores it, or it links to a user file"
                );
                self.create_diagnostic(name, message)
            })
            .collect()
    }

    fn check_target(&self, target: &Target, values: &TargetValues) -> Vec<Diagnostic> {
        let stack = self.project.get_stack(target);
        let mut loaded_ids = HashSet::new();
        if stack.ensure_loadable(LAYER).is_ok() {
            visit_leaf_values(
                stack.merged_through(LAYER),
                &[],
                &KeyPath::default(),
                &mut |_, key, value, _| {
                    loaded_ids.insert(format_value_id(key, value));
                },
            );
        }
        let mut ignored_fields: BTreeMap<KeyPath, bool> = BTreeMap::new();
        let mut is_ignored = |key: &KeyPath| {
            let field = self.shipped.install.get_schema(target).find_enclosing_field(key);
            *ignored_fields
                .entry(field)
                .or_insert_with_key(|field| self.is_field_disabled(&stack, field))
        };
        let mut diagnostics = Vec::new();
        let prompt_key = self.shipped.install.get_schema(target).find_handoff_key().cloned();
        for leaf in collect_all_leaf_values(&values.document) {
            let prompt_key =
                prompt_key.as_ref().filter(|_| values.prompt_rules.contains(&leaf.value));
            let reason = if !loaded_ids.contains(&format_leaf_id(&leaf)) {
                "the team layer does not load it".to_owned()
            } else if prompt_key.is_some() && is_missing_from_prompt(&stack, LAYER, &leaf.value) {
                "the coding subagent's prompt does not contain it".to_owned()
            } else if let Some(key) =
                [&leaf.key].into_iter().chain(prompt_key).find(|key| is_ignored(key))
            {
                format!("the skill is modified, and no longer uses `{}`", key.to_short_string())
            } else {
                continue;
            };
            diagnostics.push(self.diagnose_value(&stack, &leaf, &reason));
        }
        diagnostics
    }

    fn diagnose_value(&self, stack: &LayerStack, leaf: &LeafValue, reason: &str) -> Diagnostic {
        let target = stack.target();
        let value = truncate_text(&mask_secrets(&leaf.value.to_string()));
        let message =
            format!("{target} must have {value} in `{}`, but {reason}", leaf.key.to_short_string());
        let span = stack
            .get_local(LAYER, &leaf.key)
            .map(|local: &Node| local.span.clone())
            .unwrap_or_default();
        Diagnostic {
            target: Some(target.clone()),
            key: leaf.key.clone(),
            span,
            ..self.create_diagnostic(&LAYER.format_file_name(target), message)
        }
    }

    /// Returns whether a patch or an edit stops the skill of `stack` from using `field`. A field that
    /// BMad itself never uses is not the project's fault.
    fn is_field_disabled(&self, stack: &LayerStack, field: &KeyPath) -> bool {
        let target = stack.target();
        let is_unused = |project: &Project| {
            find_not_loaded_reason(project, target).is_some()
                || is_field_unused(project, &project.get_stack(target), field)
        };
        if !self.edited_skills.contains(target) {
            return is_unused(self.project) && !is_unused(&self.shipped);
        }
        // Each coding tool reads its own copy of the skill.
        let fs = self.project.fs();
        let mentions_field = |directory: &PathBuf| {
            let files = list_files_with_suffix(fs, directory, ".md").into_iter();
            let mut contents = files.filter_map(|name| fs.read_optional(&directory.join(name)));
            contents.any(|bytes| contains_word(&String::from_utf8_lossy(&bytes), field.name()))
        };
        let copies = self.project.install.get_skill(target).map_or(&[][..], |skill| &skill.copies);
        let mention_count = copies.iter().filter(|copy| mentions_field(copy)).count();
        is_unused(self.project) || (1..copies.len()).contains(&mention_count)
    }
}
