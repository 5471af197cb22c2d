//! Compares the overrides with another git revision or another BMad release.

mod blame;
mod branch;
mod error;
mod packs;
mod patch_upgrade;
mod revisions;
mod target_upgrade;
mod upgrade;

pub use blame::{Attribution, TeamBlame};
pub use branch::{BranchDiff, ChangedFile, compare_with_base};
pub use error::CompareError;
pub use packs::{PackChange, PackChangeKind, PackVersion};
pub use revisions::{ensure_git_objects_present, open_staged_project};
pub use upgrade::{Effect, EffectKind, UpgradeDiff, compare_installs};
