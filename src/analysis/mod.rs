//! Read-only queries about a project: scope, activation, token counts and references.

mod activation;
mod choices;
mod copies;
mod error;
mod loading;
mod origins;
mod overview;
mod path_completion;
mod placeholders;
mod references;
mod required_files;
mod scope;
mod setting_facts;
mod tokens;
mod virtual_values;

pub use activation::{
    Activation, ActivationField, ActivationItem, ActivationValue, FoundFile, ReferencedFiles,
    Section, build_activation,
};
pub use choices::{list_choices, list_member_aliases};
pub use copies::{
    NonLoadingCause, NonLoadingCopy, find_home_copies, find_non_loading_copies,
    get_coding_tool_name,
};
pub use error::AnalysisError;
pub use loading::{NotLoadedReason, find_halt_reason, find_not_loaded_reason};
pub use origins::{Origin, TracedField, TracedValue, trace_fields};
pub use overview::{
    TargetDiff, TargetSummary, diff_targets, list_or_infer_overridden_targets, select_targets,
    summarize_targets,
};
pub use path_completion::{
    anchor_to_project_root, complete_path, find_fuzzy_matches, list_project_files,
    strip_project_root,
};
pub use placeholders::{Placeholders, get_placeholders};
pub use references::{
    is_external_file, is_in_skill_directory,
    prefetch::build_glob_prefetch,
    read_referenced_file,
    referrers::{find_referenced_files, find_referrer, has_direct_reference},
    resolve_reference, resolve_single_file,
    resolver::{ReferenceResolver, References, split_at_markdown_links},
};
pub use required_files::find_missing_files;
pub use scope::{
    FieldValues, GapFix, GapKind, Recipients, Scope, ScopeGap,
    aggregate::{compute_change_scopes, merge_scopes},
    compute_merged_setting_scope, compute_scope, is_field_unused, list_menu_skills,
};
pub use setting_facts::{OutdatedFact, find_outdated_fact};
pub use tokens::{TokenCounts, count_tokens, count_value_tokens};
pub use virtual_values::{convert_override, merge_facts_into_rules};
