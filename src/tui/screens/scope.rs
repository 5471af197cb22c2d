//! Scope details, which the screens omit until the worker has read the skill text that they need.

use crate::{
    analysis::FieldValues,
    bmad::Target,
    project::Project,
    render::StyledLine,
    tui::{
        session::{Session, View},
        views,
        views::MAX_SCOPE_TARGETS,
        worker::Job,
    },
};

/// Lists the jobs that load the data for the scope of a field in `targets`. Returns no jobs if
/// there are more than `MAX_SCOPE_TARGETS` targets, because the scope is then omitted.
pub fn list_scope_jobs(targets: &[Target]) -> Vec<Job> {
    if targets.len() > MAX_SCOPE_TARGETS {
        return Vec::new();
    }
    vec![Job::Scope(targets.to_vec())]
}

/// Returns whether the scope of a field in `targets` can be computed without I/O.
pub fn is_scope_ready(session: &Session, targets: &[Target]) -> bool {
    targets.len() <= MAX_SCOPE_TARGETS && session.is_job_complete(&Job::Scope(targets.to_vec()))
}

/// Lists the jobs for the field help and the preview pane of `target`.
pub fn list_preview_jobs(session: &Session, target: &Target) -> Vec<Job> {
    let mut jobs = vec![Job::Scope(vec![target.clone()])];
    if session.view == View::Activation {
        jobs.push(Job::Globs(vec![target.clone()]));
    }
    jobs
}

/// Renders the help text of `field` in `project`, and its scope if `Job::Scope` has completed.
pub fn render_help_with_cached_scope(
    session: &Session,
    project: &Project,
    field: FieldValues,
) -> Vec<StyledLine> {
    if is_scope_ready(session, std::slice::from_ref(field.stack.target())) {
        views::render_help_with_scope(project, field)
    } else {
        views::render_field_help(field.stack, field.key)
    }
}
