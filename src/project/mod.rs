//! A snapshot of a project: its BMad install, its override files, and any unsaved changes to them.

mod config_yaml;
mod detection;
mod error;
mod git_status;
mod install;
mod modifications;
mod operation_result;
mod options;
mod override_directory;
mod overrides;
mod pack_record;
mod pack_values;
mod pending;
mod plugins;
mod prefetch;
mod reinstall;
mod reverse_delta;
mod settings;
mod skill;
mod skill_files;
mod skill_roots;
mod snapshot;
mod targets;
mod unused_fields;

pub use config_yaml::ConfigYaml;
pub use detection::{detect_script_layout, detect_skill_layout};
pub use error::ProjectError;
pub use git_status::{is_link_to_user_file, query_git_status};
pub use install::Install;
pub use modifications::{
    DivergentDirectory, ModificationKind, Modifications, ModifiedFile, has_expected_hash,
    is_compared_path, is_ignored_name,
};
pub use operation_result::{OperationResult, SkippedValue};
pub use options::ProjectOptions;
pub use overrides::{
    build_uncached_stack, ensure_overrides_listable, is_probable_override, list_overridden_targets,
    list_overriding_layers, list_targets_in_file_names, load_effective_stack,
};
pub use pack_record::{
    IdsByFile, PACK_DIRECTORY, PackOrigin, PackRecord, StoredContent, hash_file_content,
    list_user_pack_files, list_valid_packs, load_pack_records, load_packs,
};
pub use pack_values::{
    Adaptation, Application, RecordedOverride, TargetValues, ValuesByTarget, combine_values,
};
pub use pending::{
    add_attachment, choose_template_name, copy_changes_from, update_linked_overrides,
};
pub use prefetch::build_git_prefetch;
pub use reverse_delta::{ReverseDelta, apply_reverse_delta, compute_reverse_delta};
pub use settings::{
    Setting, SettingsReader, get_setting_module, has_different_yaml_value, is_same_setting,
    list_setting_names, list_settings, load_settings_from, load_yaml_settings,
};
pub use skill::{Skill, SkillPart};
pub use skill_files::{get_coding_tool_directory, list_files_with_suffix, read_instructions};
pub use skill_roots::list_skill_directories;
pub use snapshot::Project;
pub use targets::{
    SelectedTarget, TargetGroup, TargetKind, resolve_orphan, select_targets_with_orphans,
};
