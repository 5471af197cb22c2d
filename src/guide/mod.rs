//! The goals that the guide offers, and their ranking for a query.

mod error;
mod examples;
mod goals;
mod patch_goals;
mod query_values;
mod ranking;
mod rule_files;
mod target_groups;
mod template;

pub use error::GuideError;
pub use examples::{GoalExample, list_goal_examples};
pub use goals::{GUIDE, Goal, Guide};
pub use patch_goals::{PatchGoal, find_search_word, suggest_fork_name};
pub use ranking::{find_likely_goals, find_named_group, find_named_target, rank_goals};
pub use rule_files::{RuleFile, find_rule_files};
pub use target_groups::{list_agents_with_menu_skill, list_target_groups};
pub use template::build_template_copy_operations;
