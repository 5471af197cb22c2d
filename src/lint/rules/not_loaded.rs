//! `not-loaded`: the installed skill, or one coding tool's copy of it, does not load its overrides.
//!
//! The override is valid but has no effect.

use std::sync::Arc;

use crate::{
    analysis::{NonLoadingCause, NotLoadedReason, find_non_loading_copies, find_not_loaded_reason},
    bmad::{
        DEFAULTS_FILE, ENTRY_POINT, LayerStack, OverrideLayer, RESOLVER, SCRIPT_DIRECTORY,
        SourceFile, Target,
    },
    lint::{Diagnostic, Rule},
    project::Project,
};

/// Reports the file of each of `layers` if the target of `stack` does not load overrides.
pub fn check_overrides_loaded(
    project: &Project,
    stack: &LayerStack,
    layers: &[OverrideLayer],
) -> Vec<Diagnostic> {
    let Some(reason) = find_not_loaded_reason(project, stack.target()) else { return Vec::new() };
    let install = &project.install;
    let help = match reason {
        NotLoadedReason::TooOld(_) => format!("Upgrade BMad: {}", install.layout.installer_command),
        NotLoadedReason::OtherProject(_) => {
            format!(
                "Upgrade BMad to 6.12 or later, or install the skills in {}.",
                install.root.display()
            )
        }
        NotLoadedReason::NeverRequested => {
            format!("Edit the skill's {ENTRY_POINT} to run {SCRIPT_DIRECTORY}/{RESOLVER} first.")
        }
    };
    let message = format!("BMad does not load this override: {reason}");
    layers
        .iter()
        .map(|&layer| Diagnostic::new(Rule::NotLoaded, stack.file(layer), &message, help.as_str()))
        .collect()
}

/// Reports, on `override_file`, each coding tool's copy of `target` that does not load overrides.
pub fn check_coding_tool_copies(
    project: &Project,
    target: &Target,
    override_file: &Arc<SourceFile>,
) -> Vec<Diagnostic> {
    let mut diagnostics = Vec::new();
    for copy in find_non_loading_copies(project, target) {
        let cause = match copy.cause {
            NonLoadingCause::MissingDefaults => "it has no",
            NonLoadingCause::NoResolverCall => "its text never loads",
        };
        let directory = project.display_path(copy.path.parent().unwrap_or(&copy.path));
        let message = format!(
            "the {target} copy in {directory} does not load this override: {cause} {DEFAULTS_FILE}"
        );
        let help = "Delete that copy, or install the current version of the skill there.";
        diagnostics.push(Diagnostic::new(Rule::NotLoaded, override_file, message, help));
    }
    diagnostics
}
