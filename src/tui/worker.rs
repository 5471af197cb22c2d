//! The worker thread, which runs git, globs, lints and other slow reads off the UI thread.
//!
//! A clone of a [`Project`] shares its caches with the original. Most jobs therefore return no
//! data: they fill those caches, and the screen then calls the same core function without waiting.

use std::{
    panic::{self, AssertUnwindSafe},
    path::PathBuf,
    sync::mpsc::{self, Sender},
    thread,
    time::Instant,
};

use super::token_table::TokenTable;
use crate::{
    analysis::{build_activation, list_menu_skills, list_project_files},
    bmad::{OverrideLayer, SourceFile, Target},
    fs::GlobMode,
    lint::{self, Diagnostic},
    privacy::get_visibilities,
    project::{Project, SkillPart},
};

/// The usual stack size of a main thread, on which the CLI commands run the same core functions.
const STACK_SIZE: usize = 8 * 1024 * 1024;

/// A read-only operation that is too slow for the UI thread.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Job {
    /// Reads the skill instructions that the scopes of these targets' fields depend on.
    Scope(Vec<Target>),
    /// Expands the globs in the values of these targets.
    Globs(Vec<Target>),
    /// Queries the git status of the files that the draft changes.
    GitStatus,
    /// Finds the commit that added `text` to `file`.
    Authorship { file: PathBuf, text: String },
    /// Reads the defaults and the description of every skill, which the search on Home indexes.
    SearchIndex,
    /// Lists the files of the project, for path completion.
    ProjectFiles,
    /// Counts the tokens of every skill, and of the files that customizations load.
    TokenCounts,
    /// Runs every lint rule on the project.
    Lint,
    /// Checks whether any file or git output that the project has read has changed since it was
    /// read.
    StalenessCheck,
}

impl Job {
    /// Returns whether an edit of the draft invalidates the result. Reloading the project
    /// invalidates the result of every job.
    pub(super) fn depends_on_draft(&self) -> bool {
        matches!(self, Self::Globs(_) | Self::GitStatus | Self::TokenCounts | Self::Lint)
    }

    /// Returns the name of the variant. The log must not contain the text of `Authorship`.
    pub(super) fn name(&self) -> &'static str {
        match self {
            Self::Scope(_) => "Scope",
            Self::Globs(_) => "Globs",
            Self::GitStatus => "GitStatus",
            Self::Authorship { .. } => "Authorship",
            Self::SearchIndex => "SearchIndex",
            Self::ProjectFiles => "ProjectFiles",
            Self::TokenCounts => "TokenCounts",
            Self::Lint => "Lint",
            Self::StalenessCheck => "StalenessCheck",
        }
    }
}

/// Identifies the state of the project that a job ran on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct ProjectRevision {
    /// The number of times that the project has been reloaded from disk.
    pub reload_count: u64,
    /// The number of times that the files of the draft have changed.
    pub edit_count: u64,
}

pub(super) struct JobRequest {
    pub job: Job,
    /// A clone of the project with the draft applied.
    pub project: Project,
    pub revision: ProjectRevision,
}

#[derive(Debug)]
pub(super) enum JobOutput {
    /// The result is in the caches of the project.
    Cached,
    ProjectFiles(Vec<String>),
    Diagnostics(Vec<Diagnostic>),
    TokenCounts(TokenTable),
    Staleness {
        is_stale: bool,
    },
}

pub(super) struct FinishedJob {
    pub job: Job,
    /// The `revision` of the request.
    pub revision: ProjectRevision,
    /// `Err` contains the payload of a panic, which the UI thread resumes.
    pub output: thread::Result<JobOutput>,
}

/// A handle to the worker thread. Dropping it ends the thread after the current job.
pub(super) struct Worker {
    requests: Sender<JobRequest>,
}

impl Worker {
    /// Starts the thread, which calls `on_finished` after each job.
    pub fn spawn(on_finished: impl Fn(FinishedJob) + Send + 'static) -> Self {
        let (requests, receiver) = mpsc::channel();
        let process_requests = move || {
            for JobRequest { job, project, revision } in receiver {
                let start_time = Instant::now();
                let output = panic::catch_unwind(AssertUnwindSafe(|| run_job(&job, &project)));
                log::debug!("job {} took {:?}", job.name(), start_time.elapsed());
                on_finished(FinishedJob { job, revision, output });
            }
        };
        thread::Builder::new()
            .name("worker".to_owned())
            .stack_size(STACK_SIZE)
            .spawn(process_requests)
            .expect("cannot start the worker thread");
        Self { requests }
    }

    pub fn submit_job(&self, request: JobRequest) {
        self.requests.send(request).expect("the worker thread runs until its handle is dropped");
    }
}

fn run_job(job: &Job, project: &Project) -> JobOutput {
    match job {
        Job::Scope(targets) => {
            targets.iter().for_each(|target| load_instructions(project, target));
        }
        Job::Globs(targets) => targets.iter().for_each(|target| expand_globs(project, target)),
        Job::GitStatus => load_git_status(project),
        Job::Authorship { file, text } => project.fs().load_authorship(file, text),
        Job::SearchIndex => project.install.preload_skill_part(SkillPart::Outline),
        Job::ProjectFiles => return JobOutput::ProjectFiles(list_project_files(project)),
        Job::TokenCounts => return JobOutput::TokenCounts(TokenTable::compute(project)),
        Job::Lint => return JobOutput::Diagnostics(lint::check_project(project)),
        Job::StalenessCheck => {
            return JobOutput::Staleness { is_stale: project.detect_external_changes().is_some() };
        }
    }
    JobOutput::Cached
}

/// Caches the instructions of `target`, and the defaults and overrides of the skills on its menu.
fn load_instructions(project: &Project, target: &Target) {
    project.install.preload_target(target);
    let stack = project.get_stack(target);
    for skill in list_menu_skills(&stack, OverrideLayer::User) {
        project.get_stack(&skill);
    }
}

/// Caches the directory listings that the Activation view of `target` needs, in either layer.
fn expand_globs(project: &Project, target: &Target) {
    let stack = project.get_stack(target);
    for layer in OverrideLayer::ALL {
        // The view repeats this call, and displays the result or the error.
        build_activation(project, &stack, layer, GlobMode::AllMatches).ok();
    }
}

/// Caches the output of the git calls that `preview::list_file_changes` makes.
fn load_git_status(project: &Project) {
    let files: Vec<&SourceFile> = project
        .list_changed_files()
        .map(|(_, file)| &**file)
        .filter(|file| file.exists())
        .collect();
    get_visibilities(project, &files);
}
