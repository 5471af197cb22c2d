//! Migrates the overrides of renamed or removed skills, and legacy YAML, to the files that the
//! installed BMad release reads.

mod error;
mod fork_persona;
mod hooks;
mod migration;
mod notes;
mod renamed_fields;
mod source;
mod unmigrated;

pub use error::MigrateError;
pub use migration::Migration;
pub use unmigrated::{UnmigratedValue, find_unmigrated_values};
