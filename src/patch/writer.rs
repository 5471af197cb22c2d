//! Writes a patch together with the installed copies of its file.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    bmad::{OverrideLayer, Target},
    document::FileContent,
    edit::{FieldChange, apply_change},
    error::{Hint, Result, SuggestedAction},
    fs::compute_sha256_hex,
    merge::TextConflict,
    patch::{
        content::{Base, Content},
        copies::{
            CopyState, InstalledCopy, list_copy_directories, list_external_copies, write_copy,
        },
        error::PatchError,
        file_state::FileState,
        fork_record::ForkRecord,
        format::FilePatch,
        inspector::Inspector,
        merge::count_conflict_markers,
        store::{format_fork_name, format_patch_name},
    },
    project::{OperationResult, Project, SkippedValue},
};

const EXECUTABLE_MODE: u32 = 0o755;

/// Collects the unsaved changes of one operation.
pub(super) struct PatchWriter<'a> {
    /// The project before the operation.
    pub inspector: &'a Inspector,
    pub project: Project,
    pub result: OperationResult,
    excluded_skills: BTreeSet<Target>,
}

impl<'a> PatchWriter<'a> {
    pub fn new(inspector: &'a Inspector, result: OperationResult) -> Self {
        Self {
            inspector,
            project: inspector.project.clone(),
            result,
            excluded_skills: BTreeSet::new(),
        }
    }

    /// Reports each of `skills` as skipped, with the reason why its patches would halt it.
    pub fn exclude_halting_skills(&mut self, skills: BTreeMap<Target, String>) {
        for (skill, reason) in skills {
            let name = self.locate_change(&skill);
            let error = PatchError::HaltsSkill { skill: skill.clone(), reason };
            self.report_skipped(&name, error.to_string(), "Correct the edit, or remove the patch.");
            self.exclude_skill(skill);
        }
    }

    /// Makes the rest of the operation skip `skill`.
    pub fn exclude_skill(&mut self, skill: Target) {
        self.excluded_skills.insert(skill);
    }

    /// Returns the name of an edited copy in `skill`, or else of one of its stored files.
    fn locate_change(&self, skill: &Target) -> String {
        let files = self.inspector.list_files(skill);
        let states: Vec<FileState> =
            files.iter().map(|file| self.inspector.inspect(file)).collect();
        if let Some(copy) = states.iter().find_map(|state| state.find_copy(&CopyState::Edited)) {
            return copy.name.clone();
        }
        let patched = states.iter().filter(|state| state.patch.is_some());
        // A patch that is already applied is the least likely cause.
        match patched.min_by_key(|state| !state.has_copy(&CopyState::Outdated)) {
            Some(state) => format_patch_name(&state.stored_as),
            None => format_fork_name(skill),
        }
    }

    pub fn is_excluded(&self, skill: &Target) -> bool {
        self.excluded_skills.contains(skill)
    }

    /// Stores `content` as the patch of the file of `state`, and writes it to each copy whose
    /// content is stored elsewhere. Reports every other copy that differs.
    pub fn write_file(&mut self, state: &FileState, content: Content) -> Result<()> {
        let shipped_marker_count =
            count_conflict_markers(state.shipped.bytes().unwrap_or_default());
        if count_conflict_markers(content.as_deref().unwrap_or_default()) > shipped_marker_count {
            return Err(PatchError::ConflictMarker { file: state.file.clone() }.into());
        }

        let is_executable = self.is_executable(state);
        if state.shipped.matches(content.as_deref()) {
            self.delete_patch(state);
        } else {
            let patch =
                FilePatch { base: state.shipped.clone(), content: content.clone(), is_executable };
            self.store_patch(state, &patch);
        }

        for copy in &state.copies {
            if copy.is_replaceable() {
                write_copy(&mut self.project, copy, content.as_deref());
                if is_executable {
                    self.result.permission_limits.push((copy.name.clone(), EXECUTABLE_MODE));
                }
            } else if copy.content != content {
                self.report_unwritten_copy(copy);
            }
        }
        if !state.has_copy(&CopyState::Edited) {
            self.record_fork_file(state);
        }
        Ok(())
    }

    /// If the file of `state` belongs to a fork, records the version from which it was built.
    fn record_fork_file(&mut self, state: &FileState) {
        let (skill, path) = (&state.file.skill, &state.file.path);
        if let (Some(mut record), Base::Known(bytes)) = (self.load_fork(skill), &state.shipped) {
            record.files.insert(path.clone(), compute_sha256_hex(bytes));
            self.store_fork(skill, &record);
        }
    }

    /// Returns the record of the fork `skill`, with the changes of this operation.
    fn load_fork(&self, skill: &Target) -> Option<ForkRecord> {
        self.inspector.store.forks.get(skill)?;
        ForkRecord::parse(self.project.get_file(&format_fork_name(skill)).content.bytes()?).ok()
    }

    pub fn store_fork(&mut self, skill: &Target, record: &ForkRecord) {
        if self.load_fork(skill).as_ref() != Some(record) {
            let content = FileContent::Bytes(record.format().into_bytes());
            self.project.set_content(&format_fork_name(skill), content);
        }
    }

    /// Adds `text` to the notes of the result, unless it is already there.
    pub fn add_note(&mut self, text: String) {
        if !self.result.notes.iter().any(|note| note.text == text) {
            self.result.notes.push(text.into());
        }
    }

    /// Returns whether a new copy of the file of `state` should be an executable script.
    fn is_executable(&self, state: &FileState) -> bool {
        let mut names: Vec<String> = state.copies.iter().map(|copy| copy.name.clone()).collect();
        if let Some(record) = self.inspector.get_fork(&state.file.skill) {
            let directories = list_copy_directories(&self.project, &record.source);
            names.extend(
                directories.iter().map(|directory| format!("/{directory}/{}", state.file.path)),
            );
        }
        let is_executable_script = |name: &String| {
            let file = self.project.get_saved_file(name);
            let mode = self.project.fs().stat(&file.path).and_then(|metadata| metadata.mode);
            file.content.bytes().is_some_and(|bytes| bytes.starts_with(b"#!"))
                && mode.is_some_and(|mode| mode & 0o100 != 0)
        };
        match &state.patch {
            // The stored flag must not change with the platform that applies the patch.
            Some(patch) => patch.is_executable,
            None => names.iter().any(is_executable_script),
        }
    }

    fn store_patch(&mut self, state: &FileState, patch: &FilePatch) {
        if state.stored_as != state.file {
            self.delete_patch(state);
        } else if state.patch.as_ref() == Some(patch) {
            return;
        }
        for path in list_external_copies(&self.project, &state.file.skill) {
            self.add_note(format!("{path} is not patched: it is outside this project's skills"));
        }
        let text = patch.format(&state.file);
        self.project
            .set_content(&format_patch_name(&state.file), FileContent::Bytes(text.into_bytes()));
    }

    pub fn delete_patch(&mut self, state: &FileState) {
        if state.patch.is_some() {
            self.delete_stored_file(&format_patch_name(&state.stored_as));
        }
    }

    pub fn delete_stored_file(&mut self, name: &str) {
        self.result.needs_backup = true;
        self.project.set_content(name, FileContent::Missing);
    }

    /// Reports why `copy` does not get the expected content.
    pub fn report_unwritten_copy(&mut self, copy: &InstalledCopy) {
        match &copy.state {
            CopyState::Current | CopyState::Outdated => {}
            CopyState::Edited => {
                let action = SuggestedAction::SavePatch(Some(copy.path().to_owned()));
                let reason = if self.project.install.layout.has_manifests {
                    "this copy has an unsaved edit, so it was not changed"
                } else {
                    "this copy was edited or updated after it was patched, so it was not changed"
                };
                self.report_skipped(&copy.name, reason, action);
            }
            CopyState::Divergent => self.add_note(format!(
                "{} was not changed: it was reformatted, or is from another release",
                copy.path()
            )),
            CopyState::Inaccessible(reason) => self.report_skipped(
                &copy.name,
                format!("cannot patch this copy: {reason}"),
                "Replace it with a regular file, or delete it.",
            ),
        }
    }

    /// Reports `conflicts` in the file `name`. `reason` states which two versions conflict.
    pub fn report_conflicts(
        &mut self,
        name: &str,
        reason: String,
        conflicts: Vec<TextConflict>,
        hint: Hint,
    ) {
        let line = conflicts.first().map_or(1, |first| first.line);
        let skipped = SkippedValue::new(&self.project.get_file(name), 0, reason);
        self.result.skipped.push(SkippedValue { line, hint, conflicts, ..skipped });
    }

    pub fn report_skipped(&mut self, name: &str, reason: impl Into<String>, hint: impl Into<Hint>) {
        let skipped = SkippedValue::new(&self.project.get_file(name), 0, reason);
        self.result.skipped.push(SkippedValue { hint: hint.into(), ..skipped });
    }

    /// Applies `change` to the team override of `target`.
    pub fn change_team_override(&mut self, target: &Target, change: &FieldChange) -> Result<()> {
        let layer = OverrideLayer::Team;
        if let Some(document) = apply_change(&self.project.get_stack(target), layer, change)? {
            self.project.set_document(target, layer, document);
        }
        Ok(())
    }
}
