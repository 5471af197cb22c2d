//! Formats hints for each front end: with commands and flags for the CLI, and with key bindings for
//! the wizard.

use super::{
    command::format_command,
    hints::get_hint,
    styled_line::{StyledLine, TextStyle},
};
use crate::{
    bmad::{FACTS_FIELD, Layer, OverrideLayer, Target},
    error::{Error, ForceableCheck, Hint, SuggestedAction},
    lint::Diagnostic,
    text::{format_list, format_sentence, quote_shell_argument},
};

/// The user interface that displays a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Frontend {
    Cli,
    Tui,
}

impl Frontend {
    /// Returns the display name of `layer`. The CLI's names match its `--team` and `--user` flags.
    pub fn get_layer_name(self, layer: Layer) -> &'static str {
        match (layer, self) {
            (Layer::Default, _) => "default",
            (Layer::Installer, _) => "installer",
            (Layer::InstallerUser, Self::Cli) => "installer-user",
            (Layer::InstallerUser, Self::Tui) => "installer",
            (Layer::Team, Self::Cli) => "team",
            (Layer::Team, Self::Tui) => "Team",
            (Layer::User, Self::Cli) => "user",
            (Layer::User, Self::Tui) => "User",
        }
    }

    /// Returns the text of `hint`, followed by its suggested action in this front end's terms.
    pub fn format_hint(self, hint: &Hint) -> String {
        let action_text = match (&hint.action, self) {
            (None, _) => String::new(),
            (Some(action), Self::Cli) => format_cli_action(action),
            (Some(action), Self::Tui) => format_tui_action(action),
        };
        format!("{} {action_text}", hint.text).trim().to_owned()
    }

    /// Like [`Self::format_error`], but the first letter is not capitalized, for use after a colon.
    pub fn format_error_after_colon(self, error: &Error) -> String {
        format!("{error}. {}", self.format_hint(&get_hint(error))).trim().to_owned()
    }

    /// Returns the message of `error` as a sentence, followed by its hint.
    pub fn format_error(self, error: &Error) -> String {
        let message = format_sentence(&error.to_string());
        let hint = self.format_hint(&get_hint(error));
        format!("{message} {hint}").trim().to_owned()
    }

    /// Renders the severity, message and help of `diagnostic` on one line.
    pub fn render_diagnostic(self, diagnostic: &Diagnostic) -> StyledLine {
        let Diagnostic { severity, message, help, .. } = diagnostic;
        StyledLine::with_prefix((*severity).into(), &format!("{severity}: "))
            .push(TextStyle::Plain, &format!("{message}. {}", self.format_hint(help)))
    }
}

/// Returns a sentence that names the command or flag that performs `action`.
fn format_cli_action(action: &SuggestedAction) -> String {
    let text = match action {
        SuggestedAction::SetValue => "Use `set` to change it.",
        SuggestedAction::AddEntry => "Use `add` or `remove` to change its entries.",
        SuggestedAction::DisableItem => "Use `disable` to disable the item.",
        SuggestedAction::ListFields(target) => {
            &format!("Run `skilltailor show {}` to list its fields.", quote_shell_argument(target))
        }
        SuggestedAction::ListTargets => "Run `skilltailor list` to list the targets.",
        SuggestedAction::ListProblems => "Run `skilltailor check` to list the problems.",
        SuggestedAction::EditTarget(target) => &format!(
            "Run `skilltailor edit {}` to open it in the wizard.",
            quote_shell_argument(target)
        ),
        SuggestedAction::Migrate => {
            "Run `skilltailor migrate` to migrate it and list any conflicts."
        }
        SuggestedAction::MigrateFile(path) => {
            &format!("Run `skilltailor migrate {}` to migrate it.", quote_shell_argument(path))
        }
        SuggestedAction::MigrateTo { path, destinations } => {
            &format_migrate_to_action(path, destinations)
        }
        SuggestedAction::MigrateToFork(path) => &format!(
            "Create an agent with `skilltailor fork AGENT NEW --name NAME`, and then run `skilltailor migrate {} --to NEW`.",
            quote_shell_argument(path)
        ),
        SuggestedAction::JoinHooks => "Use `--join` to concatenate the hooks.",
        SuggestedAction::Import => "Use `skilltailor import` for overrides from another project.",
        SuggestedAction::PopStash => {
            "If the save is stashed, run `git stash pop` first. To revert an earlier save, run \
             `skilltailor undo N`."
        }
        SuggestedAction::CompleteSave => {
            "Run `skilltailor check --fix`, or any other command that writes, to complete the save."
        }
        SuggestedAction::RestoreUserFiles => {
            "Run `skilltailor restore`, or `skilltailor restore --discard` to delete the backups."
        }
        SuggestedAction::RestoreTeamFiles => {
            "Run `skilltailor restore --team`, or add `--discard` to delete the backups."
        }
        SuggestedAction::DiscardBackups => {
            "Run `skilltailor restore --discard` to delete the backup."
        }
        SuggestedAction::ListHistory => "Run `skilltailor history` to list the saves.",
        SuggestedAction::UsePatch => "Use `--patch` to change the shipped file instead.",
        SuggestedAction::SavePatch(None) => "Run `skilltailor patch save` to keep the edits.",
        SuggestedAction::SavePatch(Some(path)) => {
            &format!("Run `skilltailor patch save {}` to keep it.", quote_shell_argument(path))
        }
        SuggestedAction::ResolvePatch(path) => &format!(
            "Edit the conflicting lines, and run `skilltailor patch save {}`. Or resolve it in the wizard.",
            quote_shell_argument(path)
        ),
        SuggestedAction::RemovePatch(file) => {
            &format!("Run `skilltailor patch remove {}` to delete it.", quote_shell_argument(file))
        }
        SuggestedAction::ApplyPatches => "Run `skilltailor apply` to update the installed files.",
        SuggestedAction::ListPatches => "Run `skilltailor patch list` to list the patches.",
        SuggestedAction::SetSettings { is_user_layer, settings } => {
            let layer = if *is_user_layer { OverrideLayer::User } else { OverrideLayer::Team };
            let arguments =
                settings.iter().flat_map(|(key, value)| [key.clone(), value.clone()]).collect();
            &format!("Run: {}", format_command("set", Target::Config.name(), layer, arguments))
        }
        SuggestedAction::AddUserFact { targets, fact } => {
            let arguments = vec![FACTS_FIELD.to_owned(), fact.clone()];
            let command = format_command("add", &targets.join(","), OverrideLayer::User, arguments);
            &format!("Run: {command}")
        }
        SuggestedAction::Verify => "Run `skilltailor verify` to check what BMad's scripts load.",
        SuggestedAction::TryDemo => "Run `skilltailor demo` to try a sample project.",
        SuggestedAction::SetSkillsRoot => {
            "If the skills are in another directory, pass it with `--skills-root`."
        }
        SuggestedAction::AddSkillsRoot => {
            "If the skill is in another directory, pass that directory with `--extra-root`."
        }
        SuggestedAction::FollowLinks => "If you trust the link, pass `--follow-links`.",
        SuggestedAction::Force(ForceableCheck::UnknownField | ForceableCheck::SharesUserFile) => {
            "Use `--force` to write it anyway."
        }
        SuggestedAction::Force(ForceableCheck::ReplacesValue) => {
            "Use `--force` to replace the existing value."
        }
        SuggestedAction::Force(ForceableCheck::ChangesMergedValue) => {
            "Use `--force` to move it anyway."
        }
        SuggestedAction::Force(ForceableCheck::NoBackup) => {
            "Use `--force` to delete the file without a backup."
        }
        SuggestedAction::Force(ForceableCheck::RemovesPatch) => {
            "Use `--force` to remove the patch anyway."
        }
        SuggestedAction::ForceAll => "Use `--force` to skip all of these checks.",
    };
    text.to_owned()
}

/// Suggests migrating the file at `path` to the first of `destinations`, and lists the others.
fn format_migrate_to_action(path: &str, destinations: &[String]) -> String {
    let destination = match destinations.first() {
        Some(first) => quote_shell_argument(first),
        None => "TARGETS".to_owned(),
    };
    let alternatives = if destinations.len() > 1 {
        format!(" (or choose {})", format_list(&destinations[1..], "or"))
    } else {
        String::new()
    };
    format!(
        "Run `skilltailor migrate {} --to {destination}` to migrate it{alternatives}. To delete \
         it, use `unset` or `reset` with the old skill name.",
        quote_shell_argument(path)
    )
}

/// Returns a sentence that names the wizard's key for `action`, or the command if no key exists.
fn format_tui_action(action: &SuggestedAction) -> String {
    let text = match action {
        SuggestedAction::SetValue => "Press Enter on the field to change it.",
        SuggestedAction::AddEntry => "Press `a` to add an entry, or `d` to remove one.",
        SuggestedAction::DisableItem => "Press `d` on the item to disable it.",
        SuggestedAction::ListProblems => "Press `!` to list the problems.",
        SuggestedAction::Migrate
        | SuggestedAction::MigrateFile(_)
        | SuggestedAction::MigrateTo { .. }
        | SuggestedAction::JoinHooks => "Press Enter on it in Problems (`!`) to migrate it.",
        SuggestedAction::PopStash => {
            "If the save is stashed, run `git stash pop` first. Press `h` to list earlier saves."
        }
        SuggestedAction::CompleteSave => {
            "Press Enter on it in Problems (`!`) to complete the save."
        }
        SuggestedAction::RestoreUserFiles | SuggestedAction::RestoreTeamFiles => {
            "Press Enter on it in Problems (`!`) to restore the backups."
        }
        SuggestedAction::ListHistory => "Revert the later save first.",
        SuggestedAction::SavePatch(_) => "Press Enter on it in Problems (`!`) to save the edit.",
        SuggestedAction::ResolvePatch(_) => "Press Enter on it in Problems (`!`) to resolve it.",
        SuggestedAction::RemovePatch(_) => "Press `d` on it on Home to remove it.",
        SuggestedAction::ApplyPatches => "Press Enter on it in Problems (`!`) to apply it.",
        // The wizard already displays fields and targets, and prompts before it skips a check.
        SuggestedAction::ListFields(_)
        | SuggestedAction::ListTargets
        | SuggestedAction::ListPatches
        | SuggestedAction::UsePatch
        | SuggestedAction::EditTarget(_)
        | SuggestedAction::Force(_)
        | SuggestedAction::ForceAll => "",
        // The wizard has no key for these actions.
        SuggestedAction::Import
        | SuggestedAction::MigrateToFork(_)
        | SuggestedAction::SetSettings { .. }
        | SuggestedAction::AddUserFact { .. }
        | SuggestedAction::DiscardBackups
        | SuggestedAction::Verify
        | SuggestedAction::TryDemo
        | SuggestedAction::SetSkillsRoot
        | SuggestedAction::AddSkillsRoot
        | SuggestedAction::FollowLinks => &format_cli_action(action),
    };
    text.to_owned()
}
