//! `copies-differ`: two copies of a skill have different defaults.
//!
//! Each coding tool reads its own copy, so the merged values depend on the coding tool.

use std::sync::Arc;

use crate::{
    analysis::{find_home_copies, get_coding_tool_name},
    bmad::{SourceFile, Target},
    document::Document,
    lint::{Diagnostic, Rule},
    project::{Project, Skill},
};

/// Reports `file` if its values differ from those in `reference`. Both are defaults of `skill`.
pub fn compare_defaults(
    project: &Project,
    skill: &Skill,
    reference: &SourceFile,
    file: &Arc<SourceFile>,
) -> Option<Diagnostic> {
    if reference.parsed().ok().map(Document::root) == file.parsed().ok().map(Document::root) {
        return None;
    }
    let message = format!(
        "these defaults differ from {}, so the result depends on the coding tool",
        project.display_path(&reference.path)
    );
    let help = "Reinstall the skill for every coding tool.";
    Some(Diagnostic::new(Rule::CopiesDiffer, file, message, help).with_target(&skill.target))
}

/// Reports, on `override_file`, each differing copy of `target` in the home directory that a coding
/// tool prefers to the project's copy.
pub fn check_home_copies(
    project: &Project,
    target: &Target,
    override_file: &Arc<SourceFile>,
) -> Vec<Diagnostic> {
    let Some(skill) = project.install.get_skill(target) else { return Vec::new() };
    let mut diagnostics = Vec::new();
    for copy in find_home_copies(project, skill) {
        let message = format!(
            "{} runs the copy in {} instead of the project's, and its defaults differ",
            get_coding_tool_name(&copy),
            copy.display()
        );
        let help = "Remove that copy, or install the same release there.";
        diagnostics.push(Diagnostic::new(Rule::CopiesDiffer, override_file, message, help));
    }
    diagnostics
}
