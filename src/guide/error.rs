//! The errors of copying a template.

use std::path::PathBuf;

use crate::{
    bmad::{KeyPathExt, OverrideLayer},
    document::KeyPath,
    error::TypedError,
};

#[derive(Debug, thiserror::Error)]
pub enum GuideError {
    #[error("the {layer} layer already sets `{}` to {value}", key.to_short_string())]
    TemplateAlreadyOverridden { layer: OverrideLayer, key: KeyPath, value: String },
    #[error("cannot copy the template `{value}`: the file does not exist")]
    TemplateNotFound { value: String },
    #[error("cannot copy the template {}: it is outside the repository", path.display())]
    ExternalTemplate { path: PathBuf },
}

impl TypedError for GuideError {}
