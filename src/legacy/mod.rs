//! The YAML agents and customizations of BMad before 6.2, which later releases do not read.

mod convert;
mod files;
mod menu;
mod menu_action;
mod migrate;
mod schema;
mod trigger;
mod validate;

pub use files::{is_agent_file, is_customization_file, load_legacy_files};
pub use migrate::{choose_migration_layer, has_unmigrated_values, migrate_legacy_file};
pub use validate::{SchemaViolation, validate_agent};
