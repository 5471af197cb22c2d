//! The prompts that several screens share:  target selection and confirmations.

mod confirmation;

mod targets;

pub use confirmation::{build_quit_prompt, prompt_for_force};
pub use targets::{
    TargetPrompt, TargetSelection, add_target_options, build_target_prompt,
    skip_targets_ignoring_field,
};
