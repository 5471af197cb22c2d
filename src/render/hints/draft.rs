//! Hints for the errors of [`crate::draft`].

use indexmap::IndexSet;

use crate::{
    bmad::Layer,
    draft::DraftError,
    error::{Error, ForceableCheck, Hint, SuggestedAction},
};

pub fn get_hint(error: &Error) -> Option<Hint> {
    let hint = match error.downcast_ref::<DraftError>()? {
        DraftError::FailedChecks { checks } => {
            return Some(combine_hints(checks, error.forceable_check()));
        }
        DraftError::UnknownField { defining_layer: Some(layer), .. } => match layer {
            Layer::User => "Only the user override sets it.".into(),
            Layer::Team => "Only the team override sets it.".into(),
            _ => "An installed file still sets it, but this BMad release does not read it.".into(),
        },
        DraftError::UnknownField { cause, .. } | DraftError::ReplayFailed { cause, .. } => {
            super::get_hint(cause)
        }
        DraftError::UnknownFieldInGroup { targets, first_error, .. } => {
            match super::get_hint(first_error).text.as_str() {
                "" => Hint::default(),
                text => format!("{text} (This hint is for {}.)", targets[0]).into(),
            }
        }
        DraftError::IgnoredValue { help, .. }
        | DraftError::IntroducesError { help, .. }
        | DraftError::PackIntroducesError { help, .. } => help.clone(),
        DraftError::SecretInTeamFile { .. } => {
            "Remove the secret, and revoke it if it was ever pushed. Nothing was changed.".into()
        }
        DraftError::CopySourceUnreadable { load_error, .. } => Hint::clone(&load_error.hint),
        DraftError::MoveOfItemField { item_key, .. } => format!("Move `{item_key}`.").into(),
        DraftError::VirtualFieldInPatch { .. } => {
            "Use the team layer, or name the field that the skill's defaults have.".into()
        }
        DraftError::DuplicateItem { .. } => "Remove one of the two items first.".into(),
        DraftError::TextNotFound { .. } => "The match is case-sensitive.".into(),
        DraftError::TextOnlyInProtectedSpans { .. } => {
            "To replace a placeholder, prefix, path or skill name, specify its full text.".into()
        }
        DraftError::RecoveryNeedsReview { .. } => {
            "Nothing else was written. Review the files, and save again.".into()
        }
        DraftError::SavedContentDiffers { .. } | DraftError::SavedValuesDiffer { .. } => {
            "Another process may be writing to the project.".into()
        }
        _ => Hint::default(),
    };
    Some(match error.forceable_check() {
        Some(check) => hint.with_action(SuggestedAction::Force(check)),
        None => hint,
    })
}

/// Joins the distinct hints of the errors in `checks`. `common_check` is `Some` if every error is a
/// failure of that check.
fn combine_hints(checks: &[Error], common_check: Option<ForceableCheck>) -> Hint {
    let texts: IndexSet<String> = checks
        .iter()
        .map(|check| super::get_hint(check).text)
        .filter(|text| !text.is_empty())
        .collect();
    // The wizard uses one confirmation prompt to force a save of several shared user files.
    let action = match common_check {
        Some(check @ ForceableCheck::SharesUserFile) => SuggestedAction::Force(check),
        _ => SuggestedAction::ForceAll,
    };
    Hint::from(Vec::from_iter(texts).join(" ")).with_action(action)
}
