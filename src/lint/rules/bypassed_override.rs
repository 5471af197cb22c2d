//! `bypassed-override`: an override belongs to a deprecated skill whose successor is installed.
//!
//! The override applies only when the skill is started by its old name, and agents' menus use the
//! new name.

use crate::{
    bmad::OverrideId,
    error::SuggestedAction,
    lint::{Diagnostic, Rule},
    project::Project,
};

/// Returns the diagnostics of this rule that are not suppressed.
pub fn check_bypassed_overrides(project: &Project) -> Vec<Diagnostic> {
    let names = project.list_file_names().into_iter();
    let diagnostics = names.filter_map(|name| check_file_bypassed(project, name));
    diagnostics.filter(|diagnostic| !diagnostic.is_suppressed()).collect()
}

/// Reports the override file `name` if its skill is deprecated and has a successor.
fn check_file_bypassed(project: &Project, name: &str) -> Option<Diagnostic> {
    let install = &project.install;
    let OverrideId { target, layer } = OverrideId::from_file_name(name)?;
    if !install.is_target(&target) {
        return None;
    }
    let successor = install.find_successor(&target)?;
    if !project.has_override(&target, layer) || !install.get_skill(&target)?.is_deprecated() {
        return None;
    }
    let file = project.get_file(name);
    let message = format!(
        "agents' menus call {successor} and bypass {name}, which only the deprecated {target} reads"
    );
    let action = SuggestedAction::MigrateFile(project.display_path(&file.path));
    Some(Diagnostic::new(Rule::BypassedOverride, &file, message, action).with_target(&target))
}
