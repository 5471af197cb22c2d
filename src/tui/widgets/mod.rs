//! The components that screens are built from. They do not depend on BMad concepts.

pub mod list;
pub mod paint;
pub mod search;
pub mod text_box;
pub mod wrap;
