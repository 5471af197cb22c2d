//! One module for each command, with its help text, its arguments and its `run` function.
//!
//! clap builds the arguments of a subcommand only when it is invoked (`defer`), which shortens
//! startup. The top-level help needs the summary of every command, so the summaries are `ABOUT`
//! constants and not doc comments.

mod add;
mod apply;
mod check;
mod completions;
mod demo;
mod diff;
mod disable;
mod edit;
mod find;
mod fork;
mod guide;
mod history;
mod import;
mod list;
mod man;
mod migrate;
mod move_value;
mod pack;
mod patch;
mod preview;
mod remove;
mod replace;
mod reset;
mod resolve;
mod resolve_config;
mod restore;
mod set;
mod show;
mod skill;
mod status;
mod undo;
mod unset;
mod upgrade;
mod verify;

use std::process::ExitCode;

use clap::Subcommand;

use super::{
    args::{EntryArgs, WriteModeArgs},
    context::Context,
    save::recover_save,
};
use crate::{cli::args::SaveArgs, error::Result};

#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub enum Command {
    #[command(about = edit::ABOUT, after_help = edit::EXAMPLES)]
    Edit(edit::EditArgs),
    #[command(about = demo::ABOUT, after_help = demo::EXAMPLES)]
    Demo(demo::DemoArgs),
    #[command(about = list::ABOUT, after_help = list::EXAMPLES)]
    List(list::ListArgs),
    #[command(about = find::ABOUT, after_help = find::EXAMPLES)]
    Find(find::FindArgs),
    #[command(about = guide::ABOUT, after_help = guide::EXAMPLES)]
    Guide(guide::GuideArgs),
    #[command(about = show::ABOUT, after_help = show::EXAMPLES)]
    Show(show::ShowArgs),
    #[command(about = diff::ABOUT, after_help = diff::EXAMPLES)]
    Diff(diff::DiffArgs),
    #[command(about = preview::ABOUT, after_help = preview::EXAMPLES)]
    Preview(preview::PreviewArgs),
    #[command(about = set::ABOUT, after_help = set::EXAMPLES)]
    Set(set::SetArgs),
    #[command(about = add::ABOUT, after_help = add::EXAMPLES)]
    Add(EntryArgs),
    #[command(about = remove::ABOUT, after_help = remove::EXAMPLES)]
    Remove(EntryArgs),
    #[command(about = replace::ABOUT, after_help = replace::EXAMPLES)]
    Replace(replace::ReplaceArgs),
    #[command(about = unset::ABOUT, after_help = unset::EXAMPLES)]
    Unset(unset::UnsetArgs),
    #[command(about = disable::ABOUT, after_help = disable::EXAMPLES)]
    Disable(disable::DisableArgs),
    #[command(about = move_value::ABOUT, after_help = move_value::EXAMPLES)]
    Move(move_value::MoveArgs),
    #[command(about = reset::ABOUT, after_help = reset::EXAMPLES)]
    Reset(reset::ResetArgs),
    #[command(subcommand, about = patch::ABOUT, after_help = patch::EXAMPLES)]
    Patch(patch::PatchCommand),
    #[command(about = fork::ABOUT, after_help = fork::EXAMPLES)]
    Fork(fork::ForkArgs),
    #[command(about = apply::ABOUT, after_help = apply::EXAMPLES)]
    Apply(SaveArgs),
    #[command(about = upgrade::ABOUT, after_help = upgrade::EXAMPLES)]
    Upgrade(upgrade::UpgradeArgs),
    #[command(about = import::ABOUT, after_help = import::EXAMPLES)]
    Import(import::ImportArgs),
    #[command(subcommand, about = pack::ABOUT, after_help = pack::EXAMPLES)]
    Pack(pack::PackCommand),
    #[command(about = status::ABOUT, after_help = status::EXAMPLES)]
    Status(status::StatusArgs),
    #[command(about = migrate::ABOUT, long_about = migrate::LONG_ABOUT, after_help = migrate::EXAMPLES)]
    Migrate(migrate::MigrateArgs),
    #[command(about = undo::ABOUT, after_help = undo::EXAMPLES)]
    Undo(undo::UndoArgs),
    #[command(about = history::ABOUT, after_help = history::EXAMPLES)]
    History(history::HistoryArgs),
    #[command(about = restore::ABOUT, after_help = restore::EXAMPLES)]
    Restore(restore::RestoreArgs),
    #[command(about = check::ABOUT, after_help = check::EXAMPLES)]
    Check(check::CheckArgs),
    #[command(about = verify::ABOUT, long_about = verify::LONG_ABOUT, after_help = verify::EXAMPLES)]
    Verify,
    #[command(about = resolve::ABOUT, after_help = resolve::EXAMPLES)]
    Resolve(resolve::ResolveArgs),
    #[command(about = resolve_config::ABOUT, after_help = resolve_config::EXAMPLES)]
    ResolveConfig(resolve::KeyFilterArgs),
    #[command(about = completions::ABOUT, after_help = completions::EXAMPLES)]
    Completions(completions::CompletionsArgs),
    #[command(about = man::ABOUT, after_help = man::EXAMPLES)]
    Man,
    #[command(about = skill::ABOUT, after_help = skill::EXAMPLES)]
    Skill(skill::SkillArgs),
}

/// Without a subcommand, `skilltailor` opens the wizard.
impl Default for Command {
    fn default() -> Self {
        Self::Edit(edit::EditArgs::default())
    }
}

impl Command {
    /// Returns the write mode of a command that saves a draft. Returns `None` for `check`, which
    /// recovers an interrupted save itself, in each of its projects.
    fn write_mode(&self) -> Option<WriteModeArgs> {
        match self {
            Self::Set(args) => Some(args.destination.write.save.mode),
            Self::Add(args) => Some(args.destination.write.save.mode),
            Self::Remove(args) => Some(args.destination.write.save.mode),
            Self::Replace(args) => Some(args.destination.write.save.mode),
            Self::Unset(args) => Some(args.write.save.mode),
            Self::Disable(args) => Some(args.write.save.mode),
            Self::Move(args) => Some(args.save.mode),
            Self::Reset(args) => Some(args.write.save.mode),
            Self::Patch(command) => command.write_mode(),
            Self::Fork(args) => Some(args.save.mode),
            Self::Apply(args) => Some(args.mode),
            Self::Upgrade(_) => Some(upgrade::SAVE_ARGS.mode),
            Self::Skill(args) if args.install => Some(WriteModeArgs::default()),
            Self::Import(args) => Some(args.write.save.mode),
            Self::Pack(command) => Some(command.write_mode()),
            Self::Migrate(args) => Some(args.save.mode),
            Self::Undo(args) => Some(args.save.mode),
            Self::Restore(args) => Some(args.save.mode),
            _ => None,
        }
    }
}

/// Runs `command`. If `command` writes files, recovers any interrupted save first.
pub fn run_command(context: &mut Context, command: Command) -> Result<ExitCode> {
    if let Some(mode) = command.write_mode() {
        recover_save(&mut context.output, &context.options, mode)?;
    }
    match &command {
        Command::Edit(args) => edit::run(context, args),
        Command::Demo(args) => demo::run(context, args),
        Command::List(args) => list::run(context, args),
        Command::Find(args) => find::run(context, args),
        Command::Guide(args) => guide::run(context, args),
        Command::Show(args) => show::run(context, args),
        Command::Diff(args) => diff::run(context, args),
        Command::Preview(args) => preview::run(context, args),
        Command::Set(args) => set::run(context, args),
        Command::Add(args) => add::run(context, args),
        Command::Remove(args) => remove::run(context, args),
        Command::Replace(args) => replace::run(context, args),
        Command::Unset(args) => unset::run(context, args),
        Command::Disable(args) => disable::run(context, args),
        Command::Move(args) => move_value::run(context, args),
        Command::Reset(args) => reset::run(context, args),
        Command::Patch(subcommand) => patch::run(context, subcommand),
        Command::Fork(args) => fork::run(context, args),
        Command::Apply(args) => apply::run(context, args),
        Command::Upgrade(args) => upgrade::run(context, args),
        Command::Import(args) => import::run(context, args),
        Command::Pack(subcommand) => pack::run(context, subcommand),
        Command::Status(args) => status::run(context, args),
        Command::Migrate(args) => migrate::run(context, args),
        Command::Undo(args) => undo::run(context, args),
        Command::History(args) => history::run(context, args),
        Command::Restore(args) => restore::run(context, args),
        Command::Check(args) => check::run(context, args),
        Command::Verify => verify::run(context),
        Command::Resolve(args) => resolve::run(context, args),
        Command::ResolveConfig(args) => resolve_config::run(context, args),
        Command::Completions(args) => completions::run(context, args),
        Command::Man => man::run(context),
        Command::Skill(args) => skill::run(context, args),
    }
}
