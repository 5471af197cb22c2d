//! Lists the checks that forcing a change would skip, so that the user can review them all before
//! forcing it.

use indexmap::{IndexMap, IndexSet};

use super::{Draft, DraftError};
use crate::{bmad::Target, error::Error, privacy::list_sharing_errors, project::SkippedValue};

/// Returns the checks that `forced_draft` skipped, and the checks that its save would skip.
pub fn list_skipped_checks(forced_draft: &Draft) -> Vec<Error> {
    let mut checks: Vec<Error> =
        forced_draft.results().flat_map(|result| result.skipped_checks.clone()).collect();
    checks.extend(list_sharing_errors(forced_draft.project()));
    checks
}

/// Returns the conflicts among `skipped_values` that `forced_draft` resolves by overwriting.
pub fn list_overwritten_values(
    skipped_values: &[SkippedValue],
    forced_draft: &Draft,
) -> Vec<Error> {
    let still_skipped: IndexSet<&String> = forced_draft
        .results()
        .flat_map(|result| &result.skipped)
        .map(|value| &value.reason)
        .collect();
    skipped_values
        .iter()
        .filter(|value| !still_skipped.contains(&value.reason))
        .map(|value| DraftError::ConflictingValue { description: value.reason.clone() }.into())
        .collect()
}

/// Returns one error for `rejection` and the other failed `checks`, without duplicates.
pub fn combine_check_errors(rejection: Error, checks: &[Error]) -> Error {
    let rejected_checks = match rejection.downcast_ref() {
        Some(DraftError::FailedChecks { checks }) => &checks[..],
        _ => std::slice::from_ref(&rejection),
    };
    let mut distinct_checks: IndexMap<String, &Error> = IndexMap::new();
    for check in rejected_checks.iter().chain(checks) {
        distinct_checks.entry(check.to_string()).or_insert(check);
    }
    let mut checks = group_unknown_fields(distinct_checks.into_values());
    if checks.len() == 1 { checks.remove(0) } else { DraftError::FailedChecks { checks }.into() }
}

/// Replaces the `checks` for one unknown field in several targets with a single error.
fn group_unknown_fields<'a>(checks: impl Iterator<Item = &'a Error>) -> Vec<Error> {
    let mut grouped: Vec<Error> = Vec::new();
    // For each field, the index of its first error in `grouped`, and the targets without the field.
    let mut groups: IndexMap<String, (usize, IndexSet<Target>)> = IndexMap::new();
    for check in checks {
        if let Some(DraftError::UnknownField { target, key, .. }) = check.downcast_ref() {
            // The top-level table differs between agents, workflows and `config`.
            let field = if key.len() > 1 { key[1..].join(".") } else { key.to_string() };
            let (_, targets) = groups.entry(field).or_insert((grouped.len(), IndexSet::new()));
            if targets.insert(target.clone()) && targets.len() > 1 {
                continue;
            }
        }
        grouped.push(check.clone());
    }
    for (field, (index, targets)) in groups {
        if targets.len() > 1 {
            let first_error = grouped[index].clone();
            let targets = targets.into_iter().collect();
            grouped[index] = DraftError::UnknownFieldInGroup { field, targets, first_error }.into();
        }
    }
    grouped
}
