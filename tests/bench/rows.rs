//! The rows of the main table: one for each command and for each kind of key.

use std::{fs, process::Command};

use crate::{
    fixtures::{
        Fixture, add_outdated_pack, build_lister_command, build_resolver_command,
        build_resolver_command_for, commit_and_change_fact, create_history, delete_state,
        write_pack,
    },
    measure::{
        measure_command_peak_megabytes, measure_median, read_wizard_peak_megabytes, start_wizard,
        time_command, time_first_frame, time_key,
    },
    support::{BINARY, Sandbox},
};

/// The keys that open the Editor on the agent with many facts, in the team layer.
const OPEN_AGENT: &str = "/ <bmad-agent-pm> enter";

pub struct Row {
    pub name: &'static str,
    /// Measures one fixture and returns the text of its cell.
    pub measure_cell: Box<dyn Fn(&Fixture) -> String>,
}

type CommandBuilder = fn(&Sandbox) -> Command;

impl Row {
    fn new(name: &'static str, measure_cell: impl Fn(&Fixture) -> String + 'static) -> Self {
        Self { name, measure_cell: Box::new(measure_cell) }
    }

    /// A row with the median wall time of the command that `build_command` returns.
    fn for_baseline(name: &'static str, build_command: CommandBuilder) -> Self {
        Self::new(name, move |fixture| {
            let median = measure_median(|| time_command(&mut build_command(&fixture.sandbox)));
            format!("{median:.2} ms")
        })
    }

    /// A row with the result of `measure_milliseconds` and its speedup over a baseline. The
    /// baseline is measured again for each cell, so that both run under the same machine load.
    fn with_speedup(
        name: &'static str,
        build_baseline: CommandBuilder,
        measure_milliseconds: impl Fn(&Fixture) -> f64 + 'static,
    ) -> Self {
        Self::new(name, move |fixture| {
            let milliseconds = measure_milliseconds(fixture);
            let baseline = measure_median(|| time_command(&mut build_baseline(&fixture.sandbox)));
            format!("{milliseconds:.2} ms, {:.1}x", baseline / milliseconds)
        })
    }

    /// A row that times `command_line` against the resolver.
    fn for_command(name: &'static str, command_line: &'static str) -> Self {
        Self::for_command_after(name, command_line, |_| {})
    }

    /// Like `for_command`, but runs `set_up` untimed before each sample.
    fn for_command_after(
        name: &'static str,
        command_line: &'static str,
        set_up: fn(&Fixture),
    ) -> Self {
        Self::with_speedup(name, build_resolver_command, move |fixture| {
            measure_command(fixture, command_line, set_up)
        })
    }

    /// A row that times `command_line` against the command that `build_baseline` returns.
    fn for_command_against(
        name: &'static str,
        command_line: &'static str,
        build_baseline: CommandBuilder,
    ) -> Self {
        Self::with_speedup(name, build_baseline, move |fixture| {
            measure_command(fixture, command_line, |_| {})
        })
    }

    /// A row that sends `script` to the wizard and then times `key`. `undo_key` follows each sample.
    fn for_key(
        name: &'static str,
        script: &str,
        key: &'static str,
        undo_key: &'static str,
    ) -> Self {
        let script = script.to_owned();
        Self::with_speedup(name, build_resolver_command, move |fixture| {
            let mut pty = start_wizard(&fixture.sandbox, &script, "");
            measure_median(|| time_key(&mut pty, key, undo_key))
        })
    }
}

/// Returns the median wall time of `command_line` in milliseconds, with `OTHER` replaced by the
/// path of the second install. Runs `set_up` before each sample, and restores the overrides after.
fn measure_command(fixture: &Fixture, command_line: &str, set_up: fn(&Fixture)) -> f64 {
    let sandbox = &fixture.sandbox;
    let original_files = sandbox.read_override_files();
    let other_root = fixture.other_sandbox.root.to_str().unwrap();
    let args = shlex::split(&command_line.replace("OTHER", other_root)).unwrap();
    measure_median(|| {
        set_up(fixture);
        let elapsed = time_command(sandbox.create_command(BINARY).args(&args));
        if sandbox.read_override_files() != original_files {
            sandbox.clear_overrides();
            original_files.iter().for_each(|(name, bytes)| sandbox.write_override(name, bytes));
        }
        elapsed
    })
}

pub fn list_rows() -> Vec<Row> {
    let groups =
        [list_baseline_rows(), list_command_rows(), list_wizard_rows(), list_memory_rows()];
    groups.into_iter().flatten().collect()
}

fn list_baseline_rows() -> Vec<Row> {
    vec![
        Row::for_baseline("An empty process", |sandbox| sandbox.create_command("/bin/true")),
        Row::for_baseline("BMad's resolver", build_resolver_command),
        Row::for_baseline("BMad's lister", build_lister_command),
    ]
}

fn list_command_rows() -> Vec<Row> {
    vec![
        Row::for_command("`resolve`", "resolve --skill .claude/skills/bmad-prd"),
        Row::for_command_against(
            "`resolve`, the file of facts",
            "resolve --skill .claude/skills/bmad-agent-pm",
            |sandbox| build_resolver_command_for(sandbox, "bmad-agent-pm"),
        ),
        Row::for_command("`resolve-config`", "resolve-config -p ."),
        Row::for_command_against("`list` ¹", "list", build_lister_command),
        Row::for_command_against("`list --json` ¹", "list --json", build_lister_command),
        Row::for_command("`show`", "show bmad-agent-pm"),
        Row::for_command("`preview`", "preview bmad-agent-pm"),
        Row::for_command("`diff`", "diff"),
        Row::for_command("`diff --against`", "diff --against OTHER"),
        Row::for_command("`check`", "check"),
        Row::for_command_after("`check --fix`", "check --fix", |Fixture { sandbox, .. }| {
            sandbox.write_override(
                "bmad-agent-pm.user.toml",
                sandbox.read_override("bmad-agent-pm.toml"),
            );
        }),
        Row::for_command("`set`", "set bmad-agent-pm --team role Ours"),
        Row::for_command("`add`, to every agent", "add all-agents --team persistent_facts New."),
        Row::for_command(
            "`remove`",
            "remove bmad-prd --team persistent_facts 'file:{project-root}/**/terms.md'",
        ),
        Row::for_command("`unset`", "unset bmad-agent-pm --team persistent_facts"),
        Row::for_command("`disable`", "disable bmad-build --team review_layers.blind-hunter"),
        Row::for_command("`move`", "move bmad-agent-pm persistent_facts --to user"),
        Row::for_command("`reset`", "reset bmad-agent-pm --team"),
        Row::for_command_after("`undo`", "undo", |Fixture { sandbox, .. }| {
            sandbox.run_ok("set bmad-agent-pm --team role Ours");
        }),
        Row::for_command_after("`undo N`", "undo 1", |Fixture { sandbox, .. }| {
            delete_state(sandbox);
            sandbox.run_ok("set bmad-agent-pm --team role Ours");
            sandbox.run_ok("add bmad-agent-pm --team persistent_facts New.");
        }),
        Row::for_command("`set --json`", "set bmad-agent-pm --team role Ours --json"),
        Row::for_command("`import`", "import OTHER --team"),
        Row::for_command("`find`", "find rule"),
        Row::for_command("`replace`", "replace all --team schedule timetable"),
        Row::for_command("`guide`", "guide always run the linter"),
        Row::with_speedup("`history`, of 50 saves", build_resolver_command, |fixture| {
            create_history(&fixture.sandbox, 50);
            measure_median(|| time_command(fixture.sandbox.create_command(BINARY).arg("history")))
        }),
        Row::for_command_after("`restore`", "restore", |Fixture { sandbox, .. }| {
            sandbox.run_ok("set bmad-prd --user on_complete Mine.");
            fs::remove_file(sandbox.override_path("bmad-prd.user.toml")).unwrap();
        }),
        Row::for_command_after("`pack add`", "pack add ../policy --team", |fixture| {
            write_pack(&fixture.sandbox, 5, "Rule 0");
        }),
        Row::for_command_after("`pack remove`", "pack remove policy", add_outdated_pack),
        Row::for_command_after("`pack update`", "pack update", add_outdated_pack),
        Row::for_command_after("`check --require`", "check --require ../policy", |fixture| {
            add_outdated_pack(fixture);
            fixture.sandbox.run_ok("pack update");
        }),
        Row::for_command_after("`status`", "status", |fixture| {
            add_outdated_pack(fixture);
            fixture.sandbox.run_ok("pack update");
        }),
        Row::for_command_after("`diff --base`", "diff --base HEAD", commit_and_change_fact),
        Row::for_command_after("`check --staged`", "check --staged", commit_and_change_fact),
        Row::for_command_after("`migrate`", "migrate", |fixture| {
            fixture
                .sandbox
                .write_override("bmad-quick-dev.toml", fixture.other_sandbox.read_override("old"));
        }),
        Row::for_command_after(
            "`migrate --to`",
            "migrate _bmad/custom/bmad-investigate.toml --to bmad-agent-pm,bmad-prd",
            |fixture| {
                fixture.sandbox.write_override(
                    "bmad-investigate.toml",
                    fixture.other_sandbox.read_override("old"),
                );
            },
        ),
        Row::for_command("`verify`", "verify"),
        Row::for_command("`skill`", "skill"),
        Row::for_command_after("`demo`", "demo ../sample", |fixture| {
            fs::remove_dir_all(fixture.sandbox.root.join("../sample")).ok();
        }),
    ]
}

fn list_wizard_rows() -> Vec<Row> {
    let in_editor = |script: &str| format!("{OPEN_AGENT} {script}");
    vec![
        Row::with_speedup("First frame ¹", build_lister_command, |fixture| {
            measure_median(|| time_first_frame(&fixture.sandbox))
        }),
        Row::for_key("Key: move on Home", "down down", "down", "up"),
        Row::for_key("Key: search", "/ <conflu>", "<e>", "ctrl-h"),
        Row::for_key("Key: move in the Editor", OPEN_AGENT, "down", "up"),
        Row::for_key("Key: type a fact", &in_editor("enter <We host>"), "<x>", ""),
        Row::for_key("Key: type, in the file diff", &in_editor("v enter <We host>"), "<x>", ""),
        Row::for_key(
            "Key: type, in the activation view",
            &in_editor("v v v enter <We host>"),
            "<x>",
            "",
        ),
        Row::with_speedup("Key: type in a 20 KB prompt", build_resolver_command, move |fixture| {
            let script = in_editor("/ <menu> enter <X> enter <Crews> enter enter");
            let line =
                "Read the schedule, and list each sailing that has no crew yet. 배편을 확인한다.\n";
            let mut pty = start_wizard(&fixture.sandbox, &script, &line.repeat(230));
            measure_median(|| time_key(&mut pty, "<x>", ""))
        }),
        Row::for_key("Key: type a setting", "/ <config planning_artifacts> enter enter", "<x>", ""),
        Row::for_key("Key: remove on Home", "", "d", "u"),
        Row::for_key("Key: remove an entry", &in_editor("down"), "d", "u"),
        Row::for_key("Key: open Review", &in_editor("down d"), "ctrl-s", "esc"),
        Row::for_key("Key: open a customization", "", "enter", "esc"),
        Row::for_key("Key: open its targets", "", "w", "esc"),
        Row::with_speedup("Key: open History", build_resolver_command, |fixture| {
            create_history(&fixture.sandbox, 10);
            let mut pty = start_wizard(&fixture.sandbox, "", "");
            measure_median(|| time_key(&mut pty, "h", "esc"))
        }),
        Row::for_key("Key: sort by tokens", "", "s", "s"),
        Row::for_key("Key: list the actions", "", "x", "esc"),
        Row::for_key("Key: list the targets of a rule", "a", "enter", "esc"),
        Row::for_key("Key: type a rule", "a enter enter <Never log>", "<x>", ""),
        Row::for_key("Key: open the Guide", "", "g", "esc"),
        Row::for_key("Key: open Problems", "", "!", "esc"),
    ]
}

fn list_memory_rows() -> Vec<Row> {
    vec![
        Row::new("Peak memory: a draft of 200 edits", |Fixture { sandbox, .. }| {
            let mut pty = start_wizard(sandbox, &format!("{OPEN_AGENT} down"), "");
            for _ in 0..200 {
                time_key(&mut pty, "d", "");
            }
            format!("{:.0} MB", read_wizard_peak_megabytes(&pty))
        }),
        Row::new("Peak memory: wizard, `check`", |Fixture { sandbox, .. }| {
            let script = format!("/ <confluence> esc {OPEN_AGENT} v v v enter");
            let pty = start_wizard(sandbox, &script, &"Long text. ".repeat(2000));
            let wizard_megabytes = read_wizard_peak_megabytes(&pty);
            let check_megabytes = measure_command_peak_megabytes(sandbox, "check");
            format!("{wizard_megabytes:.0} MB, {check_megabytes:.0} MB")
        }),
    ]
}
