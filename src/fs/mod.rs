//! File access: cached reads, the symlink policy, globs, atomic writes, locks and the environment.
//!
//! A project reads its files through a [`CachedFs`], which records each result and can therefore
//! detect external changes.
#![allow(clippy::disallowed_methods, reason = "this module performs I/O for the rest of the crate")]

mod cached_fs;
mod demo;
mod disk;
mod editor;
mod environment;
mod error;
mod file_system;
mod git;
mod glob;
mod ignore_rules;
mod lock;
mod once_map;
mod overlay;
mod parallel;
mod paths;
mod programs;
mod read_set;
mod signals;
mod symlink_policy;
mod symlinks;
mod walk;
mod write;

pub use cached_fs::CachedFs;
pub use demo::unpack_demo;
pub use disk::{DiskFs, SIZE_LIMIT, build_size_limit_error, read_user_input};
pub use editor::{edit_file, edit_text};
pub use environment::{Environment, canonicalize};
pub use error::FsError;
pub use file_system::{DirectoryEntries, FileKind, FileMetadata, FileSystem};
pub use git::{Authorship, GitPathInfo, GitStatus, create_git_command, run_git_process};
pub use glob::{FileMatches, GlobMode, is_glob};
pub use ignore_rules::{GITIGNORE, IgnoreRules};
pub use lock::SaveLock;
pub use once_map::{OnceMap, lock_mutex};
pub use overlay::{UnsavedOverlayFs, list_descendants, list_overlaid_directory};
pub use parallel::{map_in_parallel, run_with_prefetch};
pub use paths::{compute_sha256_hex, display_path, is_safe_relative_path};
pub use programs::{create_command, run_on_terminal};
pub use signals::defer_signals;
pub use walk::{WalkAction, WalkEntry, WalkOutcome, walk_directory};
pub use write::{
    FileWrite, TEMPORARY_FILE, clean_directories, is_outside_custom, is_shipped_copy,
    write_files_atomically,
};
