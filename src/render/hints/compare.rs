//! Hints for the errors of [`crate::compare`].

use crate::{
    compare::CompareError,
    error::{Error, Hint},
};

pub fn get_hint(error: &Error) -> Option<Hint> {
    match error.downcast_ref::<CompareError>()? {
        CompareError::MissingGitObjects { commit, .. } => {
            // A diff makes git fetch, in one request, every blob that differs from the work tree.
            let command = match commit {
                Some(commit) => format!("git diff --shortstat {commit}"),
                None => "git diff --shortstat".to_owned(),
            };
            Some(
                format!("In a partial clone, run `{command}` to fetch the missing objects.").into(),
            )
        }
        CompareError::NotInRepository { .. } | CompareError::Git(_) => None,
    }
}
