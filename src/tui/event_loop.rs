//! The event loop, which sleeps on one channel until input or a job result arrives.

use std::{
    io::{self, BufWriter, Stdout},
    time::{Duration, Instant},
};

use crossterm::event::Event;
use ratatui::{Terminal, backend::CrosstermBackend};

use super::{
    app::App,
    error::TuiError,
    input::{Input, InputWaiter},
    screen::TerminalRequest,
    terminal::{self, TerminalOptions},
    worker::FinishedJob,
};
use crate::{error::Result, render::StyledLine};

/// The time without input after which the draft is autosaved and deferred jobs start.
const IDLE_TIMEOUT: Duration = Duration::from_millis(250);
/// Large enough for a whole frame, so that each frame takes one write.
const OUTPUT_BUFFER_SIZE: usize = 64 * 1024;

/// A message that wakes the UI thread.
pub(super) enum LoopEvent {
    /// An event is ready to read. Transfers the [`Input`] back from the input thread.
    InputReady(io::Result<Input>),
    JobFinished(FinishedJob),
}

/// Runs the wizard until the user quits. Returns the lines that list the written files.
pub fn run_wizard(mut app: App, captures_mouse: bool) -> Result<Vec<StyledLine>> {
    let options = TerminalOptions { captures_mouse };
    app.restore_previous_session();
    terminal::install_panic_hook();
    let result = run_in_terminal(&mut app, options);
    if result.is_err() {
        app.write_autosave();
    }
    terminal::restore_terminal();
    result.map_err(|source| TuiError::TerminalIo { source })?;
    Ok(app.finish_session())
}

fn run_in_terminal(app: &mut App, options: TerminalOptions) -> io::Result<()> {
    terminal::spawn_signal_thread(options, app.draft_writer().clone())?;
    terminal::enter_full_screen(options)?;
    let output = BufWriter::with_capacity(OUTPUT_BUFFER_SIZE, io::stdout());
    let mut event_loop = EventLoop {
        terminal: Terminal::new(CrosstermBackend::new(output))?,
        input_waiter: InputWaiter::spawn(app.scheduler().event_sender().clone())?,
        app,
        options,
    };
    event_loop.run_until_quit()
}

struct EventLoop<'a> {
    app: &'a mut App,
    terminal: Terminal<CrosstermBackend<BufWriter<Stdout>>>,
    input_waiter: InputWaiter,
    options: TerminalOptions,
}

impl EventLoop<'_> {
    fn run_until_quit(&mut self) -> io::Result<()> {
        let mut input = Input::open()?;
        loop {
            self.draw_frame()?;
            self.app.start_background_work();
            input = self.wait_for_input(input)?;
            self.handle_available_input(&mut input)?;
            // This thread owns `input` here, so no other thread can read the keys that are meant
            // for the shell or for an external program.
            match self.app.take_request() {
                None => {}
                Some(TerminalRequest::Quit) => return Ok(()),
                Some(TerminalRequest::Suspend) => {
                    self.app.write_autosave();
                    terminal::suspend_process_group()?;
                }
                Some(request) => self.run_external_program(&request)?,
            }
        }
    }

    /// Handles job results and the idle timeout until `input` has an event, and then returns
    /// `input`.
    fn wait_for_input(&mut self, input: Input) -> io::Result<Input> {
        self.input_waiter.start_waiting(input);
        let mut idle_deadline = Some(Instant::now() + IDLE_TIMEOUT);
        loop {
            let needs_redraw = match self.app.scheduler().receive_event(idle_deadline) {
                Some(LoopEvent::InputReady(input)) => return input,
                Some(LoopEvent::JobFinished(finished_job)) => {
                    self.app.handle_finished_job(finished_job)
                }
                None => {
                    idle_deadline = None;
                    self.app.handle_idle_timeout()
                }
            };
            if needs_redraw {
                self.draw_frame()?;
            }
        }
    }

    /// Handles the pending events of `input` without blocking. Stops early if an event produces a
    /// `TerminalRequest`.
    fn handle_available_input(&mut self, input: &mut Input) -> io::Result<()> {
        let mut was_resized = false;
        while !self.app.has_request() {
            match input.try_read_event(self.app.accepts_line_breaks())? {
                None => break,
                Some(Event::Resize(..)) => was_resized = true,
                Some(event) => {
                    // The lock is not held while reading, which can block on a closed terminal.
                    let _signal_guard = terminal::defer_signal_handling();
                    self.app.handle_event(event);
                    self.app.stage_autosave();
                }
            }
        }
        if was_resized { self.clear_screen() } else { Ok(()) }
    }

    fn run_external_program(&mut self, request: &TerminalRequest) -> io::Result<()> {
        self.app.write_autosave();
        terminal::restore_terminal();
        self.app.run_external_program(request);
        self.app.stage_autosave();
        terminal::enter_full_screen(self.options)?;
        self.clear_screen()
    }

    fn draw_frame(&mut self) -> io::Result<()> {
        self.terminal.draw(|frame| self.app.draw(frame))?;
        Ok(())
    }

    /// Clears the terminal, so that the next frame redraws every cell.
    fn clear_screen(&mut self) -> io::Result<()> {
        let size = self.terminal.size()?;
        self.terminal.resize(size.into())
    }
}
