//! The top-level parser, and the groups of arguments that several commands share.
//!
//! A struct that derives `Args` has no doc comment, because clap would use it as the help text of
//! each command that includes the struct.

use std::path::PathBuf;

use clap::{Args, ColorChoice, Parser, ValueHint};

use super::{commands::Command, error::CliError};
use crate::{
    bmad::{OverrideLayer, RULES_KEY},
    document::{FileContent, decode_utf8},
    error::Result,
    fs::read_user_input,
    merge::ConflictPolicy,
    text::{list_markdown_items, strip_final_newline},
};

pub const TARGET_HELP: &str = "A skill's name or short name, an agent's name, or `config`";
pub const TARGETS_HELP: &str = "Comma-separated targets, or a group: `all`, `all-agents`, `all-workflows`, `all-code`, `all-documents` or `all-reviews`";
pub const KEY_HELP: &str = "A field's key or label, `rules` or `reviewers`; an item is selected by its code, as in `menu.RK`";

const AFTER_HELP: &str = "\
Examples:
  skilltailor
  skilltailor add all-code --team rules \"Amounts are in cents.\"
  skilltailor check

TARGET is a skill's name, with or without `bmad-` or `bmad-agent-`, an agent's name, or `config`.
TARGETS is a comma-separated list, which may include the groups `all`, `all-agents`,
`all-workflows`, `all-code`, `all-documents` and `all-reviews`.
KEY is a dotted key, in which an item is selected by its code: `menu.RK.description`.

Exit status: 0 on success; 1 on failure, or if `check` finds a problem; 2 on a usage error.";

const LOGGING_HELP: &str = "Set SKILLTAILOR_LOG=debug to print debug logs to standard error.";

/// Customize BMad Method agents and workflows, and check that each change takes effect.
///
/// Opens the wizard if no command is given.
#[derive(Debug, Parser)]
#[command(
    name = "skilltailor",
    version,
    after_help = AFTER_HELP,
    after_long_help = format!("{AFTER_HELP}\n\n{LOGGING_HELP}"),
    infer_long_args = true
)]
pub struct Cli {
    #[command(flatten)]
    pub(super) global: GlobalArgs,
    #[command(subcommand)]
    pub(super) command: Option<Command>,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Global options")]
pub struct GlobalArgs {
    /// The directory that contains _bmad/ [default: the nearest ancestor]
    #[arg(short, long, global = true, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub project_root: Option<PathBuf>,
    /// Search only this directory for skills
    #[arg(long, global = true, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub skills_root: Option<PathBuf>,
    /// Also search this directory for skills (can be repeated)
    #[arg(long = "extra-root", global = true, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub extra_roots: Vec<PathBuf>,
    /// Follow committed symlinks that point outside the repository
    #[arg(long, global = true)]
    pub follow_links: bool,
    /// When to use color
    #[arg(
        long,
        global = true,
        value_name = "WHEN",
        default_value = "auto",
        overrides_with = "color"
    )]
    pub color: ColorChoice,
    /// Disable mouse input in the wizard
    #[arg(long, global = true)]
    pub no_mouse: bool,
}

// An optional `--team` or `--user`.
#[derive(Debug, Default, Args)]
#[group(id = "layer", multiple = false)]
pub struct LayerArgs {
    /// Use the team layer, which is shared through git
    #[arg(long)]
    team: bool,
    /// Use the user layer, which git ignores
    #[arg(long)]
    user: bool,
}

impl LayerArgs {
    pub fn layer(&self) -> Option<OverrideLayer> {
        if self.team {
            Some(OverrideLayer::Team)
        } else if self.user {
            Some(OverrideLayer::User)
        } else {
            None
        }
    }
}

// The flags of every command that writes files.
#[derive(Clone, Copy, Debug, Default, Args)]
pub struct WriteModeArgs {
    /// Show the changes without writing any file
    #[arg(long)]
    pub dry_run: bool,
    /// Print the result or the error as JSON
    #[arg(long)]
    pub json: bool,
}

// The flags of a command whose safety checks can be skipped.
#[derive(Clone, Copy, Debug, Default, Args)]
pub struct SaveArgs {
    #[command(flatten)]
    pub mode: WriteModeArgs,
    /// Skip safety checks, such as those for an unknown field or a conflicting value
    #[arg(long)]
    pub force: bool,
}

impl SaveArgs {
    pub fn without_force(mode: WriteModeArgs) -> Self {
        Self { mode, force: false }
    }

    /// Returns the policy for an incoming value that conflicts with a value in the project.
    pub fn conflict_policy(self) -> ConflictPolicy {
        if self.force { ConflictPolicy::Replace } else { ConflictPolicy::Keep }
    }
}

// The flags of a command that writes to one layer, for which `--team` or `--user` is required.
#[derive(Debug, Args)]
#[command(mut_group("layer", |group| group.required(true)))]
pub struct LayerWriteArgs {
    #[command(flatten)]
    layer: LayerArgs,
    #[command(flatten)]
    pub save: SaveArgs,
}

impl LayerWriteArgs {
    pub fn layer(&self) -> OverrideLayer {
        if self.layer.team { OverrideLayer::Team } else { OverrideLayer::User }
    }
}

// The flags of a command that writes to one layer, or with `--patch` to the shipped files.
#[derive(Debug, Args)]
pub struct PatchableWriteArgs {
    #[command(flatten)]
    pub write: LayerWriteArgs,
    /// Change BMad's own files, as a patch that is shared through git
    #[arg(long, group = "layer")]
    pub patch: bool,
}

#[derive(Debug, Args)]
pub struct ValueFileArgs {
    /// Read the last VALUE from this file, or from standard input if PATH is `-`
    #[arg(long, value_name = "PATH", value_hint = ValueHint::FilePath)]
    from_file: Option<PathBuf>,
}

impl ValueFileArgs {
    /// Reads the file of `--from-file`, without its final newline. Returns `None` without the flag.
    pub fn read_value(&self) -> Result<Option<String>> {
        let Some(path) = &self.from_file else { return Ok(None) };
        let bytes = read_user_input(path)
            .map_err(|source| CliError::ReadValueFile { path: path.clone(), source })?;
        let content = FileContent::Bytes(bytes);
        let text = decode_utf8(&content)
            .map_err(|error| CliError::DecodeValueFile { path: path.clone(), error })?;
        Ok(Some(strip_final_newline(text)))
    }
}

// The arguments of `add` and `remove`.
#[derive(Debug, Args)]
pub struct EntryArgs {
    #[arg(help = TARGETS_HELP)]
    pub targets: String,
    #[arg(help = KEY_HELP)]
    pub key: String,
    /// Strings, or inline tables for an array of tables. Put `--` first if one starts with `-`
    #[arg(
        value_name = "VALUE",
        required_unless_present = "from_file",
        allow_negative_numbers = true
    )]
    values: Vec<String>,
    #[command(flatten)]
    pub destination: PatchableWriteArgs,
    #[command(flatten)]
    value_file: ValueFileArgs,
}

impl EntryArgs {
    /// Returns the `VALUE` arguments, followed by the content of `--from-file`. For `rules`, each
    /// item of a Markdown list in that file is a value.
    pub fn read_values(&self) -> Result<Vec<String>> {
        let mut values = self.values.clone();
        if let Some(text) = self.value_file.read_value()? {
            let items =
                if self.key == RULES_KEY.name() { list_markdown_items(&text) } else { Vec::new() };
            values.extend(if items.is_empty() { vec![text] } else { items });
        }
        Ok(values)
    }
}
