//! Groups the diagnostics that report the same cause in several targets.

use std::collections::HashMap;

use super::{diagnostic::Diagnostic, rule::Rule};
use crate::text::format_list;

pub struct DiagnosticGroup {
    /// The first diagnostic. Its message names every target of the group.
    pub primary: Diagnostic,
    pub others: Vec<Diagnostic>,
}

/// Groups `diagnostics`. The groups are in the order of their first diagnostics.
pub fn group_by_cause(diagnostics: Vec<Diagnostic>) -> Vec<DiagnosticGroup> {
    let mut groups: Vec<DiagnosticGroup> = Vec::new();
    let mut group_indices: HashMap<String, usize> = HashMap::new();
    for diagnostic in diagnostics {
        if let Some(key) = build_grouping_key(&diagnostic) {
            let index = *group_indices.entry(key).or_insert(groups.len());
            // A second diagnostic in the same target needs a second edit, so it stays separate.
            if let Some(group) = groups.get_mut(index)
                && group.others.last().unwrap_or(&group.primary).target != diagnostic.target
            {
                group.others.push(diagnostic);
                continue;
            }
        }
        groups.push(DiagnosticGroup { primary: diagnostic, others: Vec::new() });
    }
    for DiagnosticGroup { primary, others } in &mut groups {
        if others.is_empty() {
            continue;
        }
        let members = [&*primary].into_iter().chain(&*others);
        let targets = format_list(members.filter_map(|member| member.target.as_ref()), "and");
        primary.message += &format!(" (in {targets})");
    }
    groups
}

/// Returns a key that is equal for diagnostics that differ only in their target. Returns `None` if
/// `diagnostic` is specific to its file.
fn build_grouping_key(diagnostic: &Diagnostic) -> Option<String> {
    let Diagnostic { rule, severity, message, help, file, path, .. } = diagnostic;
    let target = diagnostic.target.as_ref()?;
    let value = match rule {
        Rule::BrokenInstall | Rule::NotLoaded => String::new(),
        Rule::Secret => return None,
        _ if path.is_empty() => return None,
        _ => file.parsed().ok()?.root().get_by_path(path)?.to_string(),
    };
    let message = message.replace(&format!("{target} "), "");
    Some(format!("{rule} {severity} {} {value} {message} {}", file.layer, help.text))
}
