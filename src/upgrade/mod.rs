//! Runs BMad's installer, and then carries the project's customizations over to the new release.

mod baseline;
mod carry_over;
mod copied_defaults;
mod error;
mod preparation;
mod summary;

pub use baseline::Baseline;
pub use error::UpgradeError;
pub use preparation::{PreviousInstall, ensure_edits_saved};
pub use summary::{UpgradeSummary, finish_upgrade};
