//! Projects with invalid overrides, for the tests of both the commands and the wizard.

use std::{fs, os::unix::fs::symlink, path::Path};

use crate::{
    TEAM,
    support::{Sandbox, write_file},
};

pub const CONTROL_SEQUENCE: &str = "\u{1b}]0;x\u{7}\u{9b}2J\u{202e}";

/// Yields one project for each limit that `TEAM` can exceed.
pub fn create_projects_over_limits() -> impl Iterator<Item = Sandbox> {
    let create_functions: [fn(&Path); 7] = [
        |path| fs::File::create(path).unwrap().set_len(64 << 20).unwrap(),
        |path| write_file(path, format!("a = {}", "[".repeat(100_000))),
        |path| write_file(path, format!("a = {}", "{a=".repeat(100_000))),
        |path| write_file(path, format!("{}a = 1", "a.".repeat(100_000))),
        |path| nix::unistd::mkfifo(path, nix::sys::stat::Mode::S_IRWXU).unwrap(),
        |path| symlink("/dev/zero", path).unwrap(),
        |path| symlink(path, path).unwrap(),
    ];
    create_functions.into_iter().map(|create_file| {
        let sandbox = Sandbox::with_overrides(&[]);
        create_file(&sandbox.override_path(TEAM));
        sandbox
    })
}

/// Returns a project with `CONTROL_SEQUENCE` in values, keys, descriptions and file names.
pub fn create_control_sequence_project() -> Sandbox {
    let value =
        CONTROL_SEQUENCE.chars().map(|c| format!("\\u{:04x}", u32::from(c))).collect::<String>();
    let sandbox = Sandbox::with_overrides(&[
        (
            TEAM,
            &format!(
                "[agent]\nicon = \"{value}\"\n\"{value}\" = 1 # \u{9b}\npersistent_facts = [\"file:{value}\"]"
            ),
        ),
        (&format!("bmad-{CONTROL_SEQUENCE}.toml"), &format!("x = {CONTROL_SEQUENCE}")),
    ]);
    write_file(
        &sandbox.skill_directory(CONTROL_SEQUENCE).join("customize.toml"),
        format!("[agent]\nname = \"{value}\""),
    );
    write_file(
        &sandbox.skill_directory(CONTROL_SEQUENCE).join("SKILL.md"),
        format!("---\ndescription: {CONTROL_SEQUENCE}\n---\n"),
    );
    sandbox
}

pub fn is_escaped(text: &str) -> bool {
    !text.contains(['\u{7}', '\u{9b}', '\u{202e}']) && !text.contains("\u{1b}]")
}
