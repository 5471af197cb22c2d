//! Copies a project into a sandbox, and runs its BMad scripts in the sandbox as its skills would.

use std::{
    ffi::OsStr,
    path::{Path, PathBuf},
};

use super::sandbox::{Interpreter, ScriptOutput, ScriptResult, ScriptSandbox};
use crate::{
    bmad::{
        BMAD_DIRECTORY, CONFIG_RESOLVER, ENTRY_POINT, RENDERER, SCRIPT_DIRECTORY,
        join_relative_path,
    },
    error::Result,
    project::{Project, Skill, list_files_with_suffix},
};

pub struct ScriptRunner<'a> {
    pub project: &'a Project,
    pub sandbox: ScriptSandbox,
}

impl<'a> ScriptRunner<'a> {
    /// Creates a sandbox with the configuration, the overrides and the scripts of `project`.
    pub fn new(project: &'a Project) -> Result<Self> {
        let install = &project.install;
        let packages: &[&str] = if install.layout.is_templated { &["jinja2"] } else { &[] };
        let runner = Self { project, sandbox: ScriptSandbox::new(packages)? };
        runner.copy_directory(&install.root.join(BMAD_DIRECTORY))?;
        // These two directories may be symlinks, which the copy of their parent directory does not
        // follow.
        runner.copy_directory(project.override_path())?;
        runner.copy_directory(&join_relative_path(&install.root, SCRIPT_DIRECTORY))?;
        // uv reads this file to select the interpreter.
        runner.copy_file(&install.root.join(".python-version"))?;
        Ok(runner)
    }

    /// Copies the file at `path` into the sandbox, unless it is missing or unreadable.
    fn copy_file(&self, path: &Path) -> Result<()> {
        match self.project.fs().read_optional(path) {
            Some(bytes) => self.sandbox.write_file(path, &bytes),
            None => Ok(()),
        }
    }

    /// Copies `directory` into the sandbox, except for the renderer's earlier output in `render/`.
    fn copy_directory(&self, directory: &Path) -> Result<()> {
        for relative_path in list_files_with_suffix(self.project.fs(), directory, "") {
            if !relative_path.starts_with("render/") {
                self.copy_file(&join_relative_path(directory, &relative_path))?;
            }
        }
        Ok(())
    }

    /// Returns the directories of the other copies of `skill` that are in the project and run the
    /// renderer.
    pub fn list_other_rendered_copies<'s>(&self, skill: &'s Skill) -> Vec<&'s Path> {
        skill
            .copies
            .iter()
            .map(PathBuf::as_path)
            .filter(|copy| {
                *copy != skill.directory() && copy.starts_with(&self.project.install.root)
            })
            .filter(|copy| self.project.fs().read_text(&copy.join(ENTRY_POINT)).contains(RENDERER))
            .collect()
    }

    /// Copies `skill`, and its other copies that run the renderer, into the sandbox.
    pub fn copy_skill(&self, skill: &Skill) -> Result<()> {
        let fs = self.project.fs();
        for directory in
            [skill.directory()].into_iter().chain(self.list_other_rendered_copies(skill))
        {
            let real_directory = fs.resolve_symlinks(directory);
            // An older resolver finds the project root by searching the skill's ancestors for these
            // markers.
            for ancestor in real_directory.ancestors() {
                for marker in [ancestor.join(BMAD_DIRECTORY), ancestor.join(".git")] {
                    if fs.exists(&marker) {
                        self.sandbox.create_directory(&marker)?;
                    }
                }
            }
            self.copy_directory(&real_directory)?;
        }
        Ok(())
    }

    pub fn run_config_resolver(&self) -> ScriptResult<ScriptOutput> {
        let root = self.sandbox.map_path(&self.project.install.root);
        self.run_script(
            CONFIG_RESOLVER,
            Interpreter::Uv,
            &["--project-root".as_ref(), root.as_ref()],
        )
    }

    /// Runs `script_name` for the copy of `skill` in `directory`, with the interpreter and the
    /// arguments that the skill's instructions use.
    pub fn run_skill_script(
        &self,
        script_name: &str,
        skill: &Skill,
        directory: &Path,
    ) -> ScriptResult<ScriptOutput> {
        let root = self.sandbox.map_path(&self.project.install.root);
        let directory = self.sandbox.map_path(&self.project.fs().resolve_symlinks(directory));
        let mut arguments = Vec::new();
        if script_name == RENDERER || (skill.text().passes_project_root() && !skill.is_rendered()) {
            arguments.extend([OsStr::new("--project-root"), root.as_os_str()]);
        }
        arguments.extend([OsStr::new("--skill"), directory.as_os_str()]);
        let interpreter =
            if skill.text().uses_uv() { Interpreter::Uv } else { Interpreter::Python };
        self.run_script(script_name, interpreter, &arguments)
    }

    fn run_script(
        &self,
        script_name: &str,
        interpreter: Interpreter,
        arguments: &[&OsStr],
    ) -> ScriptResult<ScriptOutput> {
        let root = self.sandbox.map_path(&self.project.install.root);
        let script_path = join_relative_path(&root, SCRIPT_DIRECTORY).join(script_name);
        self.sandbox
            .run_interpreter(interpreter, &[&[script_path.as_os_str()], arguments].concat(), &root)
            .map_err(|message| format!("{script_name} failed: {message}"))
    }
}
