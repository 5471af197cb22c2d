//! Packs: sets of overrides that a project takes from another directory or repository.
//!
//! The packs of a layer form a stack. Adding, updating and removing a pack are all one three-way
//! merge: the base is the result of the recorded stack, and "theirs" is that of the new stack.

mod contents;
mod deviations;
mod error;
mod expand;
mod files;
mod filter;
mod forced_values;
mod limits;
mod lookup;
mod operation;
mod policy;
mod prompt_rules;
mod renames;
mod source_cache;
mod stack;
mod status;
mod validation;
mod values;

pub use contents::PackContents;
pub use deviations::{
    AcceptDeviations, Deviation, DeviationKind, list_deviating_files, list_deviations,
};
pub use error::PackError;
pub use expand::expand_pack;
pub use filter::ValueFilter;
pub use lookup::find_pack;
pub use operation::PackOperation;
pub(crate) use operation::apply_pack_operations;
pub use policy::check_required_packs;
pub use source_cache::{PackSourceCache, derive_pack_name, normalize_source};
pub use stack::StackedPack;
pub use status::{DeviatingValue, PackStatus, compute_pack_statuses};
pub use validation::check_pack_contents;
