//! The errors of [`crate::privacy`].

use crate::error::{ForceableCheck, TypedError};

/// Each `path` is relative to the project root.
#[derive(Debug, thiserror::Error)]
pub enum PrivacyError {
    #[error("cannot keep user files out of git: {path} is a symlink, which git does not follow")]
    IgnoreFileIsSymlink { path: String },
    #[error("git tracks {path}, so this user change would be shared")]
    UserFileTracked { path: String },
    #[error("git does not ignore {path}, so this user change could be committed")]
    UserFileNotIgnored { path: String },
}

impl TypedError for PrivacyError {
    fn forceable_check(&self) -> Option<ForceableCheck> {
        match self {
            Self::IgnoreFileIsSymlink { .. } => None,
            Self::UserFileTracked { .. } | Self::UserFileNotIgnored { .. } => {
                Some(ForceableCheck::SharesUserFile)
            }
        }
    }
}
