//! The grouped list of commands in the top-level help.

use clap::Command;

struct CommandGroup {
    heading: &'static str,
    names: &'static [&'static str],
}

const COMMAND_GROUPS: &[CommandGroup] = &[
    CommandGroup { heading: "Wizard", names: &["edit", "demo"] },
    CommandGroup {
        heading: "Inspect",
        names: &["guide", "find", "list", "show", "diff", "preview"],
    },
    CommandGroup {
        heading: "Modify",
        names: &["add", "set", "replace", "remove", "unset", "disable", "move", "reset"],
    },
    CommandGroup { heading: "Change BMad's own files", names: &["patch", "fork", "apply"] },
    CommandGroup {
        heading: "Check and undo",
        names: &["check", "verify", "history", "undo", "restore"],
    },
    CommandGroup {
        heading: "Share and upgrade",
        names: &["pack", "status", "import", "upgrade", "migrate"],
    },
    CommandGroup {
        heading: "Replacements for BMad's scripts",
        names: &["resolve", "resolve-config"],
    },
    CommandGroup { heading: "Setup", names: &["skill", "completions", "man"] },
];

/// The commands that `-h` lists.
const EVERYDAY_COMMANDS: &[CommandGroup] = &[CommandGroup {
    heading: "Common commands (`--help` lists all)",
    names: &[
        "guide", "find", "preview", "add", "set", "remove", "check", "undo", "patch", "apply",
        "upgrade",
    ],
}];

/// Sets a help template on `command` that lists its subcommands under the headings of
/// `COMMAND_GROUPS`, or only the common ones if `is_short`. clap itself supports only one heading
/// for subcommands.
pub fn set_grouped_help_template(command: Command, is_short: bool) -> Command {
    let heading_style = *command.get_styles().get_header();
    let name_style = *command.get_styles().get_literal();
    let mut command_list = String::new();
    for CommandGroup { heading, names } in if is_short { EVERYDAY_COMMANDS } else { COMMAND_GROUPS }
    {
        command_list += &format!("{heading_style}{heading}:{heading_style:#}\n");
        for name in *names {
            let about = command.find_subcommand(name).and_then(Command::get_about);
            let about = about.cloned().unwrap_or_default();
            command_list += &format!("  {name_style}{name:15}{name_style:#}{about}\n");
        }
        command_list.push('\n');
    }
    command.help_template(format!(
        "{{about-with-newline}}\n{{usage-heading}} {{usage}}\n\n{command_list}\
         {heading_style}Options:{heading_style:#}\n{{options}}{{after-help}}"
    ))
}
