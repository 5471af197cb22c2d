//! Edits one override document: applies a [`FieldChange`] to a layer, and returns the new document.

mod change;
mod defaults;
mod editor;
mod error;
mod items;
mod lists;
mod paragraphs;
mod parse_value;
mod protected_spans;
mod replace_text;
mod virtual_fields;

pub use change::{Direction, FieldAction, FieldChange};
pub use defaults::{change_defaults, restore_empty_arrays};
pub(crate) use editor::apply_change;
pub use error::EditError;
pub use lists::build_inherited_entry_error;
pub use paragraphs::{contains_paragraph, split_paragraphs};
pub use parse_value::{parse_field_value, parse_list_entry, parse_typed_value};
pub use replace_text::TextReplacement;
pub(crate) use virtual_fields::is_user_prompt_rebased;
pub use virtual_fields::{
    extract_virtual_fields, find_missing_team_rules, format_rule_paragraph, get_merged_value,
    list_real_keys, parse_reviewer, parse_rule_paragraph, rebase_user_prompt,
};
