//! Renders typed results as styled lines and Markdown. The commands print the same lines that the
//! wizard draws.

mod activation;
mod branch;
mod command;
mod condensed;
mod customizations;
mod escape;
mod file_diff;
mod frontend;
pub mod hints;
mod layers;
mod patches;
mod plan;
mod scope;
mod sections;
mod sentences;
mod styled_line;
mod targets;
mod upgrade;
mod upgrade_summary;
mod value_diff;
mod word_diff;

pub use activation::{render_activation, render_token_table};
pub use branch::{ChangeKind, build_branch_sections, classify_change, format_branch_summary};
pub use command::{format_change_command, format_patch_command};
pub use condensed::{render_condensed_changes, render_condensed_files, render_token_changes};
pub use customizations::{format_customization_summary, render_customization};
pub use escape::{escape_controls, sanitize_text};
pub use file_diff::render_file_diff;
pub use frontend::Frontend;
pub use hints::get_diagnostic_hint;
pub use layers::{render_layers, render_layers_with_sources};
pub use patches::{
    build_listing_sections, format_change_size, render_content_change, render_content_changes,
    render_patch_listing, render_patch_section, render_shipped_match, render_text_conflicts,
};
pub use plan::{
    SaveState, format_drift_warning, format_previous_directory_warnings, render_file_changes,
    render_file_diffs, render_layer_changes, render_layer_warnings, render_skipped_value,
};
pub use scope::{
    format_gap, format_gap_fix, format_recipients, format_stage, render_scope_gaps, render_scopes,
};
pub use sections::{Section, format_markdown, render_sections};
pub use sentences::{
    describe_change, describe_change_without_layer, describe_save, describe_targets, format_age,
    list_save_changes,
};
pub use styled_line::{StyledLine, TextStyle, mask_lines, render_multiline};
pub use targets::render_targets;
pub use upgrade::build_upgrade_sections;
pub use upgrade_summary::render_upgrade_summary;
pub use value_diff::render_value_diffs;
