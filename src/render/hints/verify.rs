//! Hints for the errors of [`crate::verify`].

use crate::{
    error::{Error, Hint},
    verify::VerifyError,
};

pub fn get_hint(error: &Error) -> Option<Hint> {
    match error.downcast_ref::<VerifyError>()? {
        VerifyError::MissingScripts { reinstall_hint } => Some(reinstall_hint.as_str().into()),
        VerifyError::MissingInterpreter { .. } => {
            Some("Install uv: bmad-build halts without it.".into())
        }
        VerifyError::SandboxWrite { .. } => None,
    }
}
