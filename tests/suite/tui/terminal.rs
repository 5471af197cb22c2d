//! The wizard binary in a pseudo-terminal.

use std::{fs, io::Write, os::unix::fs::PermissionsExt};

use nix::sys::signal::Signal;
use serde_json::json;

use crate::{
    PLANNER, TEAM,
    support::{Sandbox, driver::labels, pty::Pty, write_file},
};

/// Starts the wizard with `args` and `environment`, and waits for its first frame.
pub(super) fn start_wizard(sandbox: &Sandbox, args: &[&str], environment: &[(&str, &str)]) -> Pty {
    let mut pty = Pty::spawn_wizard(sandbox, args, environment);
    pty.assert_shows(labels::READY);
    pty
}

#[test]
fn saved_value_matches_preview() {
    let sandbox = Sandbox::demo();
    let before = sandbox.read_override(TEAM);
    let mut pty = start_wizard(&sandbox, &[], &[]);
    pty.send_keys("/ <noor> enter").send_keys("enter <배 🚢>").assert_shows("+ 배 🚢");
    pty.send_bytes("\x1b[200~ q\r\nsecond\x1b[201~")
        .assert_shows("+ second")
        .send_keys("enter ctrl-s")
        .assert_shows(labels::REVIEW);
    pty.send_keys("enter")
        .assert_shows(labels::SAVED)
        .send_keys("q")
        .wait_until_restored()
        .assert_shows("_bmad/custom/bmad-agent-planner.toml");
    assert!(pty.wait_for_exit().success());
    assert_eq!(
        sandbox.resolve_value(PLANNER, "/agent/persistent_facts"),
        json!(["배 🚢 q\nsecond"])
    );
    sandbox.run_ok("undo");
    assert_eq!(sandbox.read_override(TEAM), before);
}

#[test]
fn redraw_preserves_row_with_variation_selector() {
    let sandbox = Sandbox::with_overrides(&[]);
    let mut pty = start_wizard(&sandbox, &[], &[]);
    let read_row = |pty: &Pty| {
        let screen = pty.emulator.screen().contents();
        screen.lines().find(|row| row.contains("bmad-agent-builder")).unwrap().to_owned()
    };
    pty.assert_shows("Problems (0)").send_keys("2").assert_shows("Tomas · Builder");
    let initial_row = read_row(&pty);
    assert!(
        initial_row.contains("🏗  Tomas    bmad-agent-builder") && initial_row.ends_with(['│', '┃']),
        "{initial_row}"
    );
    pty.send_keys("down").assert_shows("Planner").send_keys("up").assert_shows("Builder");
    assert_eq!(read_row(&pty), initial_row);
}

#[test]
fn no_color_disables_colors_but_keeps_reverse_and_bold() {
    let sandbox = Sandbox::demo();
    let read_cells = |pty: &Pty| {
        (0..24)
            .flat_map(|row| (0..80).map(move |column| (row, column)))
            .map(|(row, column)| pty.emulator.screen().cell(row, column).unwrap().clone())
            .collect::<Vec<_>>()
    };
    let plain = read_cells(&start_wizard(&sandbox, &[], &[("NO_COLOR", "1")]));
    assert!(plain.iter().all(|cell| cell.fgcolor() == vt100::Color::Default));
    assert!(
        plain.iter().filter(|cell| cell.inverse()).count() > 70
            && plain.iter().any(vt100::Cell::bold)
    );
    let themed = read_cells(&start_wizard(&sandbox, &[], &[]));
    assert!(
        themed
            .iter()
            .all(|cell| matches!(cell.fgcolor(), vt100::Color::Default | vt100::Color::Idx(1..=6))
                && cell.bgcolor() == vt100::Color::Default)
    );
    assert!(themed.iter().any(|cell| cell.fgcolor() != vt100::Color::Default));
}

#[test]
fn mouse_scrolls_and_clicks() {
    let sandbox = Sandbox::with_overrides(&[]);
    start_wizard(&sandbox, &[], &[])
        .send_keys("2")
        .send_bytes("\x1b[<65;9;7M")
        .assert_shows("Noor · Planner")
        .send_bytes("\x1b[<0;9;9M\x1b[<0;9;9M")
        .assert_shows("bmad-brief.toml");
}

#[test]
fn no_mouse_disables_mouse_reporting() {
    let sandbox = Sandbox::with_overrides(&[]);
    assert_eq!(
        start_wizard(&sandbox, &["--no-mouse"], &[]).emulator.screen().mouse_protocol_mode(),
        vt100::MouseProtocolMode::None
    );
}

#[test]
fn layout_recovers_after_resize_to_one_cell() {
    let sandbox = Sandbox::demo();
    let mut pty = start_wizard(&sandbox, &["edit", "noor", "--user"], &[]);
    pty.resize(1, 1).send_keys("down").resize(120, 40).assert_shows("╮╭ [");
}

#[test]
fn terminal_is_restored_on_suspend_and_sigterm() {
    let sandbox = Sandbox::with_overrides(&[]);
    let mut pty = start_wizard(&sandbox, &[], &[]);
    pty.send_keys("ctrl-z").wait_until_restored();
    while nix::sys::wait::waitpid(pty.pid(), Some(nix::sys::wait::WaitPidFlag::WUNTRACED)).is_err()
    {
    }
    pty.send_signal(Signal::SIGCONT)
        .assert_shows(labels::READY)
        .send_keys("2 down")
        .assert_shows("Noor · Planner");
    assert!(!pty.send_signal(Signal::SIGTERM).wait_until_restored().wait_for_exit().success());
}

/// Runs this test again in a pseudo-terminal, where a second thread panics after the first frame.
#[test]
fn terminal_is_restored_on_panic() {
    const TEST_NAME: &str = "tui::terminal::terminal_is_restored_on_panic";
    let sandbox = Sandbox::demo();
    if let Some(trigger_file) = std::env::var_os("PANIC_WHEN_EXISTS") {
        // A release build aborts on a panic.
        std::panic::set_hook(Box::new(|panic| {
            writeln!(std::io::stderr(), "{panic}").unwrap();
            std::process::exit(101);
        }));
        std::thread::spawn(move || {
            while !fs::exists(&trigger_file).unwrap() {
                std::thread::yield_now();
            }
            panic!("simulated panic");
        });
        let app = skilltailor::tui::App::new(sandbox.open_project(), None, None, true);
        drop(sandbox);
        skilltailor::tui::run_wizard(app, true).unwrap();
        return;
    }
    let (program, trigger_file) = (std::env::current_exe().unwrap(), sandbox.root.join("trigger"));
    let mut pty = Pty::spawn(
        &sandbox,
        &[program.to_str().unwrap(), "--exact", TEST_NAME, "--nocapture"],
        &[("PANIC_WHEN_EXISTS", trigger_file.to_str().unwrap())],
    );
    pty.assert_shows(labels::READY);
    write_file(&trigger_file, "");
    pty.wait_until_restored().assert_shows("simulated panic");
}

#[test]
fn external_editor_receives_terminal_and_input() {
    let sandbox = Sandbox::with_overrides(&[(TEAM, "[agent]\nrole = \"open\n")]);
    let editor = sandbox.root.join("my editor");
    write_file(
        &editor,
        "#!/bin/sh\necho \"editing with $1\"\nread -r line\nprintf '%s\\n' \"$line\" > \"$2\"\n",
    );
    fs::set_permissions(&editor, fs::Permissions::from_mode(0o755)).unwrap();
    let mut pty = start_wizard(
        &sandbox,
        &["edit", "noor", "--team"],
        &[("EDITOR", &format!("'{}' --wait", editor.display()))],
    );
    pty.assert_shows("role = \"open")
        .send_keys("e")
        .assert_shows("editing with --wait")
        .wait_until_restored()
        .send_bytes("agent.role = 'Fixed'\r")
        .assert_shows("+ Fixed");
    pty.send_keys("/ <role> enter ctrl-x")
        .wait_until_restored()
        .send_bytes("From the editor\r")
        .assert_shows("+ From the editor")
        .send_keys("enter ctrl-s enter")
        .assert_shows(labels::SAVED);
    assert_eq!(sandbox.read_override(TEAM), "agent.role = 'From the editor'\n");
}

#[test]
fn text_is_kept_if_external_editor_fails() {
    let sandbox = Sandbox::with_overrides(&[]);
    let editor = "/bin/sh -c 'echo Long thought. > \"$0\"; exit 1'";
    let mut pty = start_wizard(&sandbox, &["edit", "noor", "--team"], &[("EDITOR", editor)]);
    pty.send_keys("enter ctrl-x")
        .assert_shows("+ Long thought.")
        .send_keys("enter ctrl-s enter")
        .assert_shows(labels::SAVED);
    assert_eq!(sandbox.resolve_value(PLANNER, "/agent/persistent_facts"), json!(["Long thought."]));
}

#[test]
fn external_editor_modifies_referenced_file_directly() {
    let sandbox = Sandbox::with_overrides(&[(
        "bmad-brief.toml",
        "workflow.persistent_facts = ['file:{project-root}/terms.md']",
    )]);
    let terms = sandbox.root.join("terms.md");
    write_file(&terms, "Terms\n");
    let mut pty = open_brief_with_appending_editor(&sandbox);
    pty.send_keys("down").assert_shows("Terms").send_keys("e");
    pty.wait_until("the editor to modify terms.md", |_| {
        fs::read_to_string(&terms).unwrap() == "Terms\n## Risks\n"
    });
}

#[test]
fn external_editor_modifies_draft_copy_of_default_template() {
    let sandbox = Sandbox::with_overrides(&[]);
    let template =
        fs::read_to_string(sandbox.skill_directory("bmad-brief").join("assets/brief-template.md"))
            .unwrap();
    let mut pty = open_brief_with_appending_editor(&sandbox);
    pty.send_keys("/ <brief_template> enter esc e").assert_shows("2 unsaved");
    assert!(!sandbox.override_path("bmad-brief-brief-template.md").exists());
    pty.send_keys("ctrl-s")
        .assert_shows(".claude/skills/bmad-brief")
        .assert_shows("+ ## Risks")
        .send_keys("enter")
        .assert_shows(labels::SAVED);
    assert_eq!(sandbox.read_override("bmad-brief-brief-template.md"), template + "## Risks\n");
}

/// Opens `bmad-brief` with an `EDITOR` that appends the line `## Risks` to its file.
fn open_brief_with_appending_editor(sandbox: &Sandbox) -> Pty {
    let script = sandbox.home.join("append.sh");
    write_file(&script, "echo '## Risks' >> \"$1\"");
    let editor = format!("/bin/sh {}", script.display());
    start_wizard(sandbox, &["edit", "brief", "--team"], &[("EDITOR", &editor)])
}

#[cfg(target_os = "linux")]
#[test]
fn idle_process_does_not_wake() {
    let sandbox = Sandbox::demo();
    let pty = start_wizard(&sandbox, &[], &[]);
    let read_process_status = || {
        fs::read_to_string(format!("/proc/{}/status", pty.pid()))
            .unwrap()
            .lines()
            .filter(|line| line.contains("ctxt_switches") || line.starts_with("State"))
            .collect::<String>()
    };
    let is_idle_for_interval = |_| {
        let before = read_process_status();
        std::thread::sleep(std::time::Duration::from_millis(600));
        before.contains("sleeping") && read_process_status() == before
    };
    assert!((0..20).any(is_idle_for_interval));
}

#[test]
fn pack_update_shows_source_then_review() {
    let (sandbox, text) =
        (Sandbox::with_overrides(&[]), "agent.persistent_facts = ['We use Node 18.']");
    let file = sandbox.root.join("../policy/bmad-agent-planner.toml");
    write_file(&file, text);
    sandbox.run_ok("pack add ../policy --team");
    write_file(&file, text.replace("18", "22"));
    let mut pty = start_wizard(&sandbox, &[], &[]);
    pty.send_keys("down enter")
        .assert_shows("../policy")
        .send_keys("enter")
        .assert_shows("Node 22");
    pty.send_keys("enter").assert_shows(labels::SAVED);
    sandbox.run_ok("status");
}

#[test]
fn dumb_terminal_prints_command_hint_instead_of_wizard() {
    let sandbox = Sandbox::demo();
    let mut pty = Pty::spawn_wizard(&sandbox, &[], &[("TERM", "dumb")]);
    pty.assert_shows("skilltailor guide").wait_until_restored();
}
