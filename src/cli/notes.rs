//! The notes that several read-only commands print about overrides that BMad does not load.

use super::output::Output;
use crate::{
    bmad::Target,
    error::Error,
    patch::{Inspector, PatchListing},
    project::Project,
    render::Frontend,
};

/// Prints a note if `project` has no installed skills.
pub fn print_missing_skills_note(output: &mut Output, project: &Project) {
    if !project.install.has_skills() {
        output.print_note("no skills are installed, so only the override files are shown");
    }
}

/// Prints a note that `orphan` has overrides but is not installed.
pub fn print_orphan_note(output: &mut Output, orphan: &Target) {
    output.print_note(&format!(
        "{orphan} is not installed, so BMad does not read its overrides; run \
         `skilltailor migrate` to migrate them"
    ));
}

/// Prints each of the non-fatal `errors` as a note, with its hint.
pub fn print_error_notes(output: &mut Output, errors: &[Error]) {
    for error in errors {
        output.print_note(&Frontend::Cli.format_error_after_colon(error));
    }
}

/// Lists the patches and forks of the skills that pass `is_included`, and prints a note if a stored
/// file is invalid.
pub fn list_patches(
    output: &mut Output,
    project: &Project,
    is_included: impl Fn(&Target) -> bool,
) -> PatchListing {
    let inspector = Inspector::new(project);
    print_error_notes(output, inspector.store.ensure_valid(project).err().as_slice());
    PatchListing::new(&inspector, is_included)
}
