//! The state that every command receives.

use super::{args::GlobalArgs, output::Output};
use crate::{
    error::Result,
    fs::Environment,
    project::{Project, ProjectOptions},
};

/// The global options and the output streams of the running command.
pub struct Context {
    pub options: ProjectOptions,
    pub output: Output,
    pub is_mouse_enabled: bool,
}

impl Context {
    pub fn new(args: GlobalArgs) -> Self {
        let options = ProjectOptions {
            project_root: args.project_root,
            skills_root: args.skills_root,
            extra_roots: args.extra_roots,
            follows_links: args.follow_links,
            ..ProjectOptions::new(Environment::from_process())
        };
        Self { options, output: Output::new(args.color), is_mouse_enabled: !args.no_mouse }
    }

    /// Opens the project that the global options select. The project's memory is deliberately
    /// leaked.
    pub fn open_project(&self) -> Result<Project> {
        let project = Project::open(&self.options)?;
        // The process exits after the command, and freeing each skill would only delay the exit.
        std::mem::forget(project.clone());
        Ok(project)
    }
}
