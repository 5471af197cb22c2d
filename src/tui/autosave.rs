//! Autosaves the draft to the state directory, so that it persists after a crash or a signal.
//! The manual documents the file format.

use std::{
    collections::BTreeMap,
    io,
    path::PathBuf,
    sync::{Arc, Mutex},
};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    screen::Transition,
    screens::form::{FormScreen, FormState},
    session::Session,
};
use crate::{
    bmad::KeyPathExt,
    document::KeyPath,
    draft::Operation,
    fs::lock_mutex,
    state::DraftFile,
    text::{format_list, format_sentence},
};

const FORMAT_VERSION: u32 = 1;

/// The content of a draft file.
#[derive(Serialize, Deserialize)]
struct DraftSnapshot {
    version: u32,
    /// The operations of each undo step.
    steps: Arc<Vec<Vec<Operation>>>,
    /// The state of the form whose typed text was not in the draft yet.
    #[serde(rename = "open")]
    form: Option<FormState>,
    /// The search query on Home, which the user may have intended to add as a fact.
    #[serde(default, rename = "search")]
    query: Option<String>,
    /// The text on disk of each override file that `steps` change, by file name.
    #[serde(default, rename = "bases")]
    base_texts: Arc<BTreeMap<String, String>>,
}

/// The fields of [`DraftSnapshot`] that change only with the session's revision. They are cached
/// so that typing a character does not copy them.
struct CachedSteps {
    revision: u64,
    steps: Arc<Vec<Vec<Operation>>>,
    base_texts: Arc<BTreeMap<String, String>>,
}

/// The operation that the next flush performs.
enum PendingWrite {
    Delete,
    Write { snapshot: Box<DraftSnapshot>, state_directory: Option<PathBuf>, project_root: PathBuf },
}

#[derive(Default)]
struct WriterState {
    pending: Option<PendingWrite>,
    draft_file: Option<DraftFile>,
    /// The content of `draft_file`, which is used to skip an identical write.
    written_json: Value,
}

/// Writes the staged draft to the state directory, from any thread.
#[derive(Clone, Default)]
pub(super) struct DraftWriter {
    state: Arc<Mutex<WriterState>>,
}

impl DraftWriter {
    fn set_pending(&self, pending: PendingWrite) {
        lock_mutex(&self.state).pending = Some(pending);
    }

    /// Performs the pending write or deletion, if there is one.
    pub fn flush(&self) -> io::Result<()> {
        let mut state = lock_mutex(&self.state);
        match state.pending.take() {
            Some(PendingWrite::Delete) => {
                if let Some(draft_file) = std::mem::take(&mut *state).draft_file {
                    draft_file.delete_draft();
                }
            }
            Some(PendingWrite::Write { snapshot, state_directory, project_root }) => {
                let json = serde_json::to_value(snapshot)?;
                if json == state.written_json {
                    return Ok(());
                }
                let draft_file = match state.draft_file.take() {
                    Some(draft_file) => draft_file,
                    None => DraftFile::create(state_directory.as_deref(), &project_root)?,
                };
                state.draft_file.insert(draft_file).write_draft(&json)?;
                state.written_json = json;
            }
            None => {}
        }
        Ok(())
    }
}

#[derive(Default)]
pub(super) struct DraftAutosaver {
    writer: DraftWriter,
    cached_steps: Option<CachedSteps>,
}

impl DraftAutosaver {
    pub fn writer(&self) -> &DraftWriter {
        &self.writer
    }

    /// Restores into `session` a draft that no running wizard has locked, and returns the
    /// transition that reopens its form or search. Adds each unreadable draft to `warnings`.
    pub fn restore_draft(
        &mut self,
        session: &mut Session,
        warnings: &mut Vec<String>,
    ) -> Transition {
        let install = session.project().install.clone();
        let state_directory = install.options.environment.state_directory.as_deref();
        for draft_file in DraftFile::find_abandoned_drafts(state_directory, &install.root) {
            match draft_file.read_draft(FORMAT_VERSION) {
                Ok(snapshot) => return self.replay_snapshot(session, draft_file, snapshot),
                Err(error) => warnings.push(format!(
                    "{} The draft was moved to {}",
                    format_sentence(&error.to_string()),
                    draft_file.quarantine_draft().display()
                )),
            }
        }
        Transition::Stay
    }

    /// Replays `snapshot` on the current files. If any part fails, quarantines `draft_file` so
    /// that a later autosave does not overwrite it.
    fn replay_snapshot(
        &mut self,
        session: &mut Session,
        draft_file: DraftFile,
        snapshot: DraftSnapshot,
    ) -> Transition {
        let DraftSnapshot { steps, form, query, base_texts, .. } = snapshot;
        let conflicting_keys = session.draft.find_conflicts_since(&base_texts, &steps);
        let mut errors = Vec::new();
        for operations in steps.iter() {
            if let Err(error) = session.draft.replay(operations.clone()) {
                errors.push(error);
            }
        }
        let mut transition = match query {
            Some(query) => Transition::Home.then(Transition::Search(query)),
            None => Transition::Stay,
        };
        if let Some(form_state) = form {
            match FormScreen::restore_from_state(session, form_state) {
                Ok(form) => transition = Transition::push(form),
                Err(error) => errors.push(error),
            }
        }
        session.invalidate_screens();
        match errors.first() {
            Some(error) => session.set_warning(&format!(
                "Cannot restore part of the unsaved draft: {error}. The whole draft was moved to {}",
                draft_file.quarantine_draft().display()
            )),
            None => {
                report_restored_draft(session, &conflicting_keys);
                lock_mutex(&self.writer.state).draft_file = Some(draft_file);
            }
        }
        transition
    }

    /// Stages the draft of `session`, the open `form` and Home's search `query` for the next flush.
    pub fn stage_draft(
        &mut self,
        session: &Session,
        form: Option<FormState>,
        query: Option<String>,
    ) {
        if session.draft.step_count() == 0 && form.is_none() && query.is_none() {
            self.writer.set_pending(PendingWrite::Delete);
            return;
        }
        self.cached_steps.take_if(|cached| cached.revision != session.revision);
        let cached = self.cached_steps.get_or_insert_with(|| CachedSteps {
            revision: session.revision,
            steps: session.draft.list_operations().into(),
            base_texts: session.draft.collect_base_texts().into(),
        });
        let snapshot = DraftSnapshot {
            version: FORMAT_VERSION,
            steps: cached.steps.clone(),
            form,
            query,
            base_texts: cached.base_texts.clone(),
        };
        let install = &session.project().install;
        self.writer.set_pending(PendingWrite::Write {
            snapshot: Box::new(snapshot),
            state_directory: install.options.environment.state_directory.clone(),
            project_root: install.root.clone(),
        });
    }

    /// Deletes the autosaved draft immediately.
    pub fn delete_draft(&mut self) {
        self.writer.set_pending(PendingWrite::Delete);
        if let Err(error) = self.writer.flush() {
            log::debug!("cannot delete the autosaved draft: {error}");
        }
    }
}

/// Sets the status line after a draft is restored. `conflicting_keys` changed both in the draft
/// and on disk.
fn report_restored_draft(session: &mut Session, conflicting_keys: &[KeyPath]) {
    if conflicting_keys.is_empty() {
        session.set_status("Restored the unsaved draft and applied it to the current files.");
        return;
    }
    let keys = format_list(conflicting_keys.iter().map(KeyPath::to_short_string), "and");
    session.set_warning(&format!(
        "Restored the unsaved draft. Conflict: {keys} also changed on disk. Press Ctrl-S to review \
         the result."
    ));
}
