//! The record of which jobs have completed for the current state of the project.

use std::{collections::HashSet, sync::Arc};

use super::worker::{Job, ProjectRevision};
use crate::project::Project;

#[derive(Debug)]
pub(super) struct CompletedJobs {
    /// The project at `revision`.
    project: Project,
    revision: ProjectRevision,
    /// A job with several targets is stored as one job for each target.
    jobs: HashSet<Job>,
}

impl CompletedJobs {
    pub fn new(project: Project) -> Self {
        Self { project, revision: ProjectRevision::default(), jobs: HashSet::new() }
    }

    pub fn revision(&self) -> ProjectRevision {
        self.revision
    }

    /// Advances the revision if `project` was reloaded or edited since the last call, and removes
    /// the jobs whose results are now stale.
    pub fn update_project(&mut self, project: &Project) {
        if !Arc::ptr_eq(&self.project.install, &project.install) {
            self.revision.reload_count += 1;
            self.jobs.clear();
        } else if !has_same_unsaved_files(&self.project, project) {
            self.revision.edit_count += 1;
            self.jobs.retain(|job| !job.depends_on_draft());
        }
        self.project = project.clone();
    }

    /// Returns whether the result of `job`, which ran at `revision`, is still valid.
    pub fn is_result_current(&self, job: &Job, revision: ProjectRevision) -> bool {
        if job.depends_on_draft() {
            revision == self.revision
        } else {
            revision.reload_count == self.revision.reload_count
        }
    }

    pub fn contains(&self, job: &Job) -> bool {
        split_by_target(job).iter().all(|part| self.jobs.contains(part))
    }

    pub fn insert(&mut self, job: &Job) {
        self.jobs.extend(split_by_target(job));
    }

    pub fn remove(&mut self, job: &Job) {
        for part in split_by_target(job) {
            self.jobs.remove(&part);
        }
    }
}

/// Compares the unsaved files of two projects by pointer, so the cost does not depend on their size.
fn has_same_unsaved_files(old: &Project, new: &Project) -> bool {
    old.pending.len() == new.pending.len()
        && old.pending.iter().all(|(name, old_file)| {
            new.pending.get(name).is_some_and(|new_file| Arc::ptr_eq(old_file, new_file))
        })
}

/// Returns one job for each target of `job`, or `job` itself if it has no list of targets.
fn split_by_target(job: &Job) -> Vec<Job> {
    match job {
        Job::Scope(targets) => {
            targets.iter().map(|target| Job::Scope(vec![target.clone()])).collect()
        }
        Job::Globs(targets) => {
            targets.iter().map(|target| Job::Globs(vec![target.clone()])).collect()
        }
        _ => vec![job.clone()],
    }
}
