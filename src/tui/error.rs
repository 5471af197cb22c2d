//! The errors of the wizard, outside its screens.

use std::io;

use crate::error::TypedError;

#[derive(Debug, thiserror::Error)]
pub enum TuiError {
    #[error("cannot read from or write to the terminal: {source}")]
    TerminalIo { source: io::Error },
}

impl TypedError for TuiError {}
