//! Hints for the errors of [`crate::state`].

use crate::{
    error::{Error, Hint},
    state::StateError,
};

pub fn get_hint(error: &Error) -> Option<Hint> {
    error.downcast_ref::<StateError>()?.get_hint_text().map(Hint::from)
}
