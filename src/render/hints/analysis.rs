//! Hints for the errors of [`crate::analysis`].

use crate::{
    analysis::AnalysisError,
    error::{Error, Hint, SuggestedAction},
};

pub fn get_hint(error: &Error) -> Option<Hint> {
    match error.downcast_ref::<AnalysisError>()? {
        AnalysisError::RendererHalts { .. } => Some(SuggestedAction::ListProblems.into()),
    }
}
