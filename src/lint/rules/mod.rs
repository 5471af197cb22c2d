//! One file for each rule, named after its id, with its documentation, message, check and fix.
//!
//! A `check_*` function returns the diagnostics that apply, if any. A `diagnose_*` function creates
//! the diagnostic for a problem that its caller has detected.

pub mod agent_schema;
pub mod agent_shortcut;
pub mod ambiguous_config;
pub mod bad_item_key;
pub mod broken_install;
pub mod bypassed_override;
pub mod conditional_reviewers;
pub mod config_mismatch;
pub mod config_not_read;
pub mod copies_differ;
pub mod duplicate_entry;
pub mod duplicate_item;
pub mod edited_defaults;
pub mod empty_list;
pub mod encoding;
pub mod halts_skill;
pub mod hidden_rule;
pub mod incomplete_item;
pub mod interrupted_save;
pub mod large_context;
pub mod legacy_file;
pub mod lost_file;
pub mod machine_path;
pub mod merge_conflict;
pub mod misplaced_field;
pub mod missing_file;
pub mod missing_prefix;
pub mod missing_skill;
pub mod modified_file;
pub mod not_loaded;
pub mod orphaned_file;
pub mod outside_link;
pub mod patch_state;
pub mod personal_file_shared;
pub mod points_at_personal;
pub mod read_only_field;
pub mod runtime_missing;
pub mod same_as_inherited;
pub mod secret;
pub mod syntax;
pub mod team_file_ignored;
pub mod unknown_choice;
pub mod unknown_field;
pub mod unknown_placeholder;
pub mod unknown_release;
pub mod unknown_step;
pub mod unreadable;
pub mod unresolved_placeholder;
pub mod unsupported_value;
pub mod unused_field;
pub mod wrong_type;
