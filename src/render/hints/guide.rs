//! Hints for the errors of [`crate::guide`].

use crate::{
    error::{Error, Hint, SuggestedAction},
    guide::GuideError,
};

pub fn get_hint(error: &Error) -> Option<Hint> {
    let hint = match error.downcast_ref::<GuideError>()? {
        GuideError::TemplateAlreadyOverridden { .. } => "Edit that file, or choose another.".into(),
        GuideError::TemplateNotFound { .. } => "Choose an existing file.".into(),
        GuideError::ExternalTemplate { .. } => SuggestedAction::FollowLinks.into(),
    };
    Some(hint)
}
