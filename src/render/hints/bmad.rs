//! Hints for the errors of [`crate::bmad`].

use crate::{
    bmad::{BmadError, FieldSuggestion, Target},
    error::{Error, Hint, SuggestedAction},
    text::format_list,
};

pub fn get_hint(error: &Error) -> Option<Hint> {
    Some(match error.downcast_ref::<BmadError>()? {
        BmadError::Load { cause, .. } => Hint::clone(&cause.hint),
        BmadError::UnknownField { target, suggestion, .. } => suggest_field(target, suggestion),
        BmadError::InvalidItemKey { .. }
        | BmadError::NotJsonCompatible { .. }
        | BmadError::AmbiguousKey { .. } => Hint::default(),
    })
}

fn suggest_field(target: &Target, suggestion: &FieldSuggestion) -> Hint {
    match suggestion {
        FieldSuggestion::OnlyInOverride => {
            "An override sets it, but the defaults do not declare it.".into()
        }
        FieldSuggestion::NoReviewerArray => {
            "This skill has no array of reviewers. Add what to look for to its `rules` instead."
                .into()
        }
        FieldSuggestion::SimilarKey(key) => format!("Did you mean `{key}`?").into(),
        FieldSuggestion::SiblingNames(names) if names.is_empty() => {
            SuggestedAction::ListFields(target.to_string()).into()
        }
        FieldSuggestion::SiblingNames(names) => {
            format!("Available names: {}.", format_list(names, "and")).into()
        }
    }
}
