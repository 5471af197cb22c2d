//! The JSON that a writing command prints with `--json`. Its keys are a public interface.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use serde::Serialize;

use super::diagnostics::{DiagnosticJson, convert_diagnostics_to_json};
use crate::{
    analysis::{Scope, ScopeGap},
    bmad::{OverrideLayer, ShippedFile, Target, ValueDiff},
    draft::{Draft, find_newly_drifted_packs},
    lint::Diagnostic,
    merge::TextConflict,
    patch::ContentChange,
    preview::{
        FileAction, LayerChange, compute_draft_scopes, compute_token_changes, list_file_changes,
        list_layer_changes, list_patch_changes,
    },
    project::{OperationResult, Project, SkippedValue},
    render::{self, Frontend},
};

/// The changes that a command saved, or would save without `--dry-run`.
#[derive(Default, Serialize)]
pub struct SaveReport {
    files: Vec<FileJson>,
    changes: Vec<ChangeJson>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    patches: Vec<PatchChangeJson>,
    #[serde(rename = "reach")]
    scopes: Vec<ScopeJson>,
    /// The change in tokens for each target.
    tokens: BTreeMap<Target, i64>,
    #[serde(rename = "findings")]
    pub diagnostics: Vec<DiagnosticJson>,
    #[serde(rename = "left")]
    skipped_values: Vec<SkippedValueJson>,
    notes: Vec<String>,
}

impl SaveReport {
    /// Builds the report of `draft`. `printed_notes` were already printed to standard error.
    pub fn new(
        draft: &Draft,
        result: &OperationResult,
        printed_notes: Vec<String>,
        diagnostics: Vec<Diagnostic>,
    ) -> Self {
        let mut notes = IndexSet::<String>::from_iter(printed_notes);
        notes.extend(result.notes.iter().map(|note| Frontend::Cli.format_hint(note)));
        for pack_name in find_newly_drifted_packs(draft) {
            notes.insert(render::format_drift_warning(&pack_name));
        }
        notes.extend(render::format_previous_directory_warnings(draft));

        let project = draft.project();
        let layer_changes = list_layer_changes(draft);
        Self {
            files: list_file_changes(draft)
                .into_iter()
                .map(|change| FileJson { path: change.path, action: change.action })
                .collect(),
            changes: layer_changes.iter().flat_map(convert_layer_change_to_json).collect(),
            patches: list_patch_changes(draft).iter().map(PatchChangeJson::new).collect(),
            scopes: compute_draft_scopes(draft, &layer_changes)
                .iter()
                .map(ScopeJson::new)
                .collect(),
            tokens: compute_token_changes(draft, &layer_changes),
            diagnostics: convert_diagnostics_to_json(&project.install.root, diagnostics),
            skipped_values: result
                .skipped
                .iter()
                .map(|skipped| SkippedValueJson::new(project, skipped))
                .collect(),
            notes: notes.into_iter().collect(),
        }
    }

    /// Appends the entries of `other`, which is the report of another project.
    pub fn append(&mut self, other: Self) {
        self.files.extend(other.files);
        self.changes.extend(other.changes);
        self.patches.extend(other.patches);
        self.scopes.extend(other.scopes);
        self.tokens.extend(other.tokens);
        self.diagnostics.extend(other.diagnostics);
        self.skipped_values.extend(other.skipped_values);
        self.notes.extend(other.notes);
    }
}

#[derive(Serialize)]
struct FileJson {
    path: String,
    action: FileAction,
}

#[derive(Serialize)]
struct ChangeJson {
    #[serde(flatten)]
    diff: ValueDiff,
    target: Target,
    layer: OverrideLayer,
    /// Whether the user layer overrides the changed value.
    #[serde(rename = "hidden")]
    is_overridden: bool,
}

fn convert_layer_change_to_json(change: &LayerChange) -> impl Iterator<Item = ChangeJson> {
    change.diffs.iter().map(|diff| ChangeJson {
        diff: diff.clone(),
        target: change.target.clone(),
        layer: change.layer,
        is_overridden: change.overridden_keys.contains(&diff.key),
    })
}

#[derive(Serialize)]
struct ScopeJson {
    #[serde(rename = "reaches")]
    recipients: String,
    #[serde(rename = "misses")]
    gaps: Vec<ScopeGapJson>,
}

impl ScopeJson {
    fn new(scope: &Scope) -> Self {
        let gaps = scope.gaps.iter().map(ScopeGapJson::new).collect();
        Self { recipients: render::format_recipients(scope), gaps }
    }
}

#[derive(Serialize)]
struct ScopeGapJson {
    #[serde(rename = "whom")]
    description: String,
    #[serde(rename = "to_reach")]
    fix_command: Option<String>,
}

impl ScopeGapJson {
    fn new(gap: &ScopeGap) -> Self {
        Self {
            description: render::format_gap(&gap.kind),
            fix_command: render::format_gap_fix(gap),
        }
    }
}

#[derive(Serialize)]
struct SkippedValueJson {
    file: String,
    line: usize,
    message: String,
    hint: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    conflicts: Vec<TextConflict>,
}

impl SkippedValueJson {
    fn new(project: &Project, skipped: &SkippedValue) -> Self {
        Self {
            file: project.display_path(&skipped.path),
            line: skipped.line,
            message: skipped.reason.clone(),
            hint: Frontend::Cli.format_hint(&skipped.hint),
            conflicts: skipped.conflicts.clone(),
        }
    }
}

/// The lines that a patch removes from a shipped file, and those that it adds.
#[derive(Serialize)]
pub struct PatchChangeJson {
    #[serde(flatten)]
    file: ShippedFile,
    removed: Vec<String>,
    added: Vec<String>,
}

impl PatchChangeJson {
    pub fn new(change: &ContentChange) -> Self {
        let [removed, added] =
            change.list_changed_lines().map(|lines| lines.into_iter().map(str::to_owned).collect());
        Self { file: change.file.clone(), removed, added }
    }
}
