//! Imports one layer's overrides from another project or directory.
//!
//! Moves, migrations and packs share `merge_into_layer` with imports. Packs also share
//! [`ImportSource`] and `ReferenceFinder`.

mod attachments;
mod error;
mod incoming_file;
mod merge_into_layer;
mod overrides;
mod references;
mod source;
mod source_conflicts;

pub use attachments::is_attachment;
pub use error::ImportError;
pub(crate) use incoming_file::{
    IncomingFile, ValidatedValue, adapt_to_schema, apply_atomically, skip_values_without_successor,
};
pub(crate) use merge_into_layer::{MergeStrategy, merge_into_layer};
pub(crate) use overrides::import_overrides;
pub(crate) use references::{ReferenceFinder, format_excluded_files};
pub use source::ImportSource;
pub(crate) use source_conflicts::SourceConflicts;
