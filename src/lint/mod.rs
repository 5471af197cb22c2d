//! Finds the problems that keep an override from taking effect, and fixes them.
//!
//! The same rules serve the `check` command, the wizard's warnings and the validation of edits.
//! Each rule has one file in `rules/`. `visitor` calls the rules that check the values of one file,
//! and `whole_project` calls the project-level rules.

mod checker;
mod custom_fields;
mod diagnostic;
mod error;
mod explicit_paths;
mod fix;
mod grouping;
mod installed_files;
mod load_errors;
mod located_value;
mod reinstall_hint;
mod relocation;
mod rule;
mod rules;
mod shared_files;
mod suppression;
mod unmerged;
mod unsaved_edits;
mod visitor;
mod whole_project;

use checker::Checker;
pub(crate) use checker::{check_layer, check_target};
pub(crate) use diagnostic::find_introduced_diagnostics;
pub use diagnostic::{Diagnostic, DiagnosticId, Fix};
pub use error::LintError;
pub use explicit_paths::{
    check_defaults, check_legacy_agent, check_paths, is_checkable, should_check_project,
};
pub use fix::apply_fixes;
pub use grouping::{DiagnosticGroup, group_by_cause};
use located_value::LocatedValue;
pub use rule::{Rule, Severity};
pub use rules::{
    bypassed_override::check_bypassed_overrides,
    orphaned_file::{find_orphaned_files, list_orphans},
};
pub use suppression::is_allowed_duplicate;
pub use whole_project::{check_project, check_project_ignoring};
