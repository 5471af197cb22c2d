//! The tests that require only the Rust toolchain. The fixture is the sample project in
//! `assets/demo`.
#![allow(clippy::disallowed_methods, reason = "tests set files up and look at them directly")]

#[path = "../support/mod.rs"]
mod support;

mod architecture;
mod cached_fs;
mod commands;
mod docs;
mod document;
mod fuzz;
#[cfg(unix)]
mod git;
#[cfg(unix)]
mod invalid_projects;
mod patch_helpers;
mod rules;
mod save;
mod scope;
mod tui;
mod windows;

const PLANNER: &str = "bmad-agent-planner";
const TEAM: &str = "bmad-agent-planner.toml";
const USER: &str = "bmad-agent-planner.user.toml";
