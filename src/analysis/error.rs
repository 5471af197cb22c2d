//! The errors of the queries in this module.

use crate::{bmad::Target, error::TypedError};

#[derive(Debug, thiserror::Error)]
pub enum AnalysisError {
    /// BMad's renderer would stop with an error, so the model receives no instructions.
    #[error("{target} halts: {reason}")]
    RendererHalts { target: Target, reason: String },
}

impl TypedError for AnalysisError {}
