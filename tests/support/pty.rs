//! Runs the binary in a pseudo-terminal, and parses its output with a terminal emulator.

use std::{
    io::{Read, Write},
    num::NonZeroU16,
    sync::mpsc::{self, Receiver},
    time::{Duration, Instant},
};

use nix::{sys::signal::Signal, unistd::Pid};
use portable_pty::{Child, CommandBuilder, ExitStatus, MasterPty, PtySize, native_pty_system};

use super::{
    BINARY, Sandbox,
    driver::{ScriptStep, parse_script},
};

const TIMEOUT: Duration = Duration::from_secs(30);

pub struct Pty {
    child: Box<dyn Child + Send + Sync>,
    master: Box<dyn MasterPty + Send>,
    input: Box<dyn Write + Send>,
    /// Each chunk of output, with the time at which it was read.
    pub output: Receiver<(Instant, Vec<u8>)>,
    pub emulator: vt100::Parser,
    pub started: Instant,
}

fn to_pty_size(columns: u16, rows: u16) -> PtySize {
    PtySize { rows, cols: columns, ..PtySize::default() }
}

fn to_nonzero(number: u16) -> NonZeroU16 {
    NonZeroU16::new(number).unwrap()
}

impl Pty {
    pub fn spawn_wizard(sandbox: &Sandbox, args: &[&str], environment: &[(&str, &str)]) -> Self {
        Self::spawn(sandbox, &[&[BINARY], args].concat(), environment)
    }

    pub fn spawn(sandbox: &Sandbox, argv: &[&str], environment: &[(&str, &str)]) -> Self {
        let pair = native_pty_system().openpty(to_pty_size(80, 24)).unwrap();
        let mut command = CommandBuilder::from_argv(argv.iter().map(Into::into).collect());
        command.env_clear();
        command.cwd(&sandbox.root);
        command.env("TERM", "xterm-256color");
        sandbox.build_environment().into_iter().for_each(|(name, value)| command.env(name, value));
        environment.iter().for_each(|(name, value)| command.env(name, value));
        let (sender, output) = mpsc::channel();
        let mut reader = pair.master.try_clone_reader().unwrap();
        std::thread::spawn(move || {
            let mut buffer = vec![0; 65536];
            while let Ok(count @ 1..) = reader.read(&mut buffer) {
                sender.send((Instant::now(), buffer[..count].to_vec())).ok();
            }
        });
        let (input, emulator) = (
            pair.master.take_writer().unwrap(),
            vt100::Parser::new(to_nonzero(24), to_nonzero(80), 0),
        );
        let started = Instant::now();
        let child = pair.slave.spawn_command(command).unwrap();
        Self { child, master: pair.master, input, output, emulator, started }
    }

    pub fn send_bytes(&mut self, bytes: &str) -> &mut Self {
        self.input.write_all(bytes.as_bytes()).unwrap();
        self
    }

    pub fn send_keys(&mut self, script: &str) -> &mut Self {
        for step in parse_script(script) {
            let name = match step {
                ScriptStep::Key(name) => name,
                ScriptStep::Text(text) => {
                    self.send_bytes(text);
                    continue;
                }
            };
            match (name, name.strip_prefix("ctrl-")) {
                (_, Some(letter)) => {
                    self.send_bytes(&char::from(letter.as_bytes()[0] & 0x1f).to_string())
                }
                ("enter", _) => self.send_bytes("\r"),
                ("tab", _) => self.send_bytes("\t"),
                // A bare ESC byte followed by another key would be parsed as Alt plus that key.
                ("esc", _) => self.send_bytes("\x1b[27u"),
                ("up", _) => self.send_bytes("\x1b[A"),
                ("down", _) => self.send_bytes("\x1b[B"),
                _ => self.send_bytes(name),
            };
        }
        self
    }

    pub fn process_output(&mut self, bytes: &[u8]) {
        self.emulator.process(bytes);
    }

    #[track_caller]
    pub fn wait_until(
        &mut self,
        description: &str,
        condition: impl Fn(&vt100::Screen) -> bool,
    ) -> &mut Self {
        while !condition(self.emulator.screen()) {
            let Ok((_, bytes)) = self.output.recv_timeout(TIMEOUT) else {
                panic!(
                    "timed out waiting for {description}; screen:\n{}",
                    self.emulator.screen().contents()
                );
            };
            self.process_output(&bytes);
        }
        self
    }

    #[track_caller]
    pub fn assert_shows(&mut self, text: &str) -> &mut Self {
        self.wait_until(text, |screen| screen.contents().contains(text))
    }

    pub fn resize(&mut self, columns: u16, rows: u16) -> &mut Self {
        self.master.resize(to_pty_size(columns, rows)).unwrap();
        self.emulator.screen_mut().set_size(to_nonzero(rows), to_nonzero(columns));
        self
    }

    pub fn pid(&self) -> Pid {
        Pid::from_raw(self.child.process_id().unwrap() as i32)
    }

    pub fn send_signal(&mut self, signal: Signal) -> &mut Self {
        nix::sys::signal::kill(self.pid(), signal).unwrap();
        self
    }

    /// Waits until the alternate screen, mouse reporting, bracketed paste and raw mode are off, and
    /// the cursor is visible.
    #[track_caller]
    pub fn wait_until_restored(&mut self) -> &mut Self {
        self.wait_until("the terminal to be restored", |screen| {
            let has_mouse = screen.mouse_protocol_mode() != vt100::MouseProtocolMode::None;
            !screen.alternate_screen()
                && !screen.hide_cursor()
                && !screen.bracketed_paste()
                && !has_mouse
        });
        let is_canonical_mode = || {
            self.master
                .get_termios()
                .unwrap()
                .local_flags
                .contains(nix::sys::termios::LocalFlags::ICANON)
        };
        let deadline = Instant::now() + TIMEOUT;
        while !is_canonical_mode() {
            assert!(Instant::now() < deadline, "the terminal is still in raw mode");
            std::thread::yield_now();
        }
        self
    }

    pub fn wait_for_exit(&mut self) -> ExitStatus {
        self.child.wait().unwrap()
    }
}

impl Drop for Pty {
    fn drop(&mut self) {
        if self.child.try_wait().is_ok_and(|status| status.is_none()) {
            nix::sys::signal::kill(self.pid(), Signal::SIGKILL).ok();
            self.child.wait().ok();
        }
    }
}
