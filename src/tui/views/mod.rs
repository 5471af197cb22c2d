//! Rendering that several screens share.

mod fields;
mod preview;
mod targets;
mod text;

pub use fields::{
    MAX_SCOPE_TARGETS, render_field_help, render_field_title, render_file_preview,
    render_help_with_scope,
};
pub use preview::{render_layer_overrides, render_preview_pane, render_view_tabs};
pub use targets::{
    get_layer_name, get_sharing_label, get_short_name, pad_to_name_column, render_target_header,
    render_target_name, render_target_title, render_target_with_description,
};
pub use text::{
    find_case_insensitive_match, fit_to_width, format_first_line, pad_to_width,
    render_labeled_line, render_match_excerpt,
};
