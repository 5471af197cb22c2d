//! `large-context`: a target's overrides add many tokens each time it starts.
//!
//! Those tokens cost money, and leave less of the model's context for the task.

use crate::{
    analysis::count_tokens,
    bmad::{Layer, LayerStack},
    fs::GlobMode,
    lint::{Diagnostic, Rule},
    project::Project,
    text::format_thousands,
};

/// The number of tokens that the overrides of one target may add without a note.
const MAX_ADDED_TOKENS: u64 = 20_000;

/// Reports the override file that adds more tokens, if the team and user files together exceed
/// `MAX_ADDED_TOKENS`.
pub fn check_token_count(project: &Project, stack: &LayerStack) -> Option<Diagnostic> {
    let tokens = count_tokens(project, stack, [Layer::Team, Layer::User], GlobMode::AllMatches);
    let added_tokens = tokens.team + tokens.user;
    if added_tokens <= MAX_ADDED_TOKENS {
        return None;
    }
    let file = stack.file(if tokens.user > tokens.team { Layer::User } else { Layer::Team });
    let message = format!(
        "overrides add about {} tokens each time {} starts",
        format_thousands(added_tokens),
        stack.target()
    );
    let help =
        "Replace the `file:` entry of a large file with a fact that says when to read that file.";
    Some(Diagnostic::new(Rule::LargeContext, file, message, help))
}
