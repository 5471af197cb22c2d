//! Customize agents and workflows for BMad Method. `docs/architecture.md` describes the modules.
//!
//! This crate has no stable library API. Items are public only because the binary or the tests use
//! them.

pub mod analysis;
pub mod bmad;
pub mod cli;
pub mod compare;
pub mod customization;
pub mod document;
pub mod draft;
pub mod edit;
pub mod error;
pub mod fs;
pub mod git;
pub mod guide;
pub mod history;
pub mod import;
pub mod legacy;
pub mod lint;
pub mod merge;
pub mod migrate;
pub mod pack;
pub mod patch;
pub mod preview;
pub mod privacy;
pub mod project;
pub mod render;
pub mod stand_ins;
pub mod state;
pub mod text;
pub mod tui;
pub mod upgrade;
pub mod verify;
