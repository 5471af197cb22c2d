//! `runtime-missing`: `_bmad/scripts` is missing, or no skills are installed.
//!
//! BMad cannot load overrides in this checkout, or most rules have no schema to check against.

use crate::{
    bmad::BMAD_DIRECTORY,
    lint::{
        Diagnostic, Rule, reinstall_hint::build_reinstall_hint,
        whole_project::has_customizable_skills,
    },
    project::Project,
};

pub fn check_runtime_installed(project: &Project) -> Option<Diagnostic> {
    let install = &project.install;
    let mut problems = Vec::new();
    if !install.has_runtime() {
        problems.push("`_bmad/scripts` is missing, so BMad cannot load any override here");
    }
    if !has_customizable_skills(project) {
        problems.push("no skills are installed, so the rules that need them were skipped");
    }
    if problems.is_empty() || !install.release().reads_overrides() {
        return None;
    }
    let help = build_reinstall_hint(project, "");
    Some(Diagnostic::for_path(
        Rule::RuntimeMissing,
        install.root.join(BMAD_DIRECTORY),
        problems.join(", and "),
        help,
    ))
}
