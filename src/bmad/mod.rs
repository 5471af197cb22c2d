//! A model of BMad: its releases, targets, layers, merge, schema and placeholders. This module does
//! no I/O.

mod config_yaml;
mod diff;
mod error;
mod field_docs;
mod front_matter;
mod installer;
mod instructions;
mod items;
mod key_resolution;
mod layer;
mod layer_stack;
mod layout;
mod manifest;
mod merge;
mod metadata;
mod modules;
mod placeholder;
mod release;
mod renderer;
mod reviewer_template;
mod schema;
mod shipped_file;
mod source_file;
mod stages;
mod steps;
mod target;
mod tokens;
mod virtual_fields;

pub use config_yaml::{SettingEdit, edit_setting, format_setting_fact, parse_settings};
pub use diff::{Hunk, ValueDiff, diff_values, index_items_by_code};
pub use error::{BmadError, FieldSuggestion};
pub use field_docs::{get_description, get_example, get_label};
pub use front_matter::{parse_description, parse_listed_description};
pub use installer::{CORE_SETTINGS, Installer, RestoreOptions};
pub use instructions::{LoadMechanism, SettingSource, SkillText};
pub use items::{KeyPathExt, NodeExt, SKILL_TABLES};
pub use layer::{Layer, OverrideLayer};
pub use layer_stack::LayerStack;
pub use layout::{Layout, V6, V7, V7_WITH_V6_SKILLS, detect_layout_from_script};
pub use manifest::{FileHashes, parse_file_hashes, parse_skill_prefixes, select_hashes_by_prefix};
pub use merge::merge_values;
pub use metadata::{Choices, FieldSchema, ItemSchema, METADATA};
pub use modules::{DIRECTORY_PREFIX, Modules, RECORD_FILE, RETIRED_FILE, ROSTER_FILE};
pub use placeholder::{
    BUILT_IN_PLACEHOLDERS, PROJECT_ROOT, PathReference, SKILL_ROOT, contains_word,
    expand_placeholders, expand_placeholders_in_prose, find_placeholders, parse_path_reference,
    parse_skill_reference, prose::find_placeholders_in_prose,
};
pub use release::{
    BMAD_DIRECTORY, CLAUDE_CODE, CLINE, CONFIG_RESOLVER, DEFAULTS_FILE, ENTRY_POINT, FILE_MANIFEST,
    LEGACY_AGENTS, MAIN_EDITOR_DIRECTORIES, MANIFEST, NESTED_HOME_DIRECTORIES, OVERRIDE_DIRECTORY,
    PATCH_DIRECTORY, RENDERER, RESOLVER, Release, SCRIPT_DIRECTORY, SCRIPT_HELPERS, SKILL_MANIFEST,
    USER_FILE_PATTERN, find_project_root, has_user_file_name, is_installer_owned,
    join_relative_path, list_installer_config_paths, list_module_config_paths, list_override_paths,
};
pub use renderer::{
    describe_ambiguity, describe_disabled_reviewers, find_field_halt_reason, find_setting_problem,
    group_settings_by_name, is_invalid_blank, look_up_settings,
};
pub use reviewer_template::extract_reviewer_template;
pub use schema::{
    MODULES, ROSTER, SchemaNode, TargetSchema, infer_field_schema, infer_item_schema,
};
pub use shipped_file::{ShippedFile, get_scripts_target, is_portable_file_name};
pub use source_file::SourceFile;
pub use stages::{FACTS_FIELD, Stage};
pub use steps::{count_copied_steps, find_required_files, is_ordered_step};
pub use target::{OverrideId, Target};
pub use tokens::{estimate_tokens_from_size, estimate_tokens_from_text};
pub use virtual_fields::{REVIEWERS_KEY, RULES_KEY, VIRTUAL_TABLE, is_virtual_key};
