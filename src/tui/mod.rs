//! The terminal wizard.
//!
//! The keymap turns keys into actions, screens turn actions into operations on the draft, and
//! drawing does not modify the session. Slow I/O runs on the thread in [`worker`].

mod app;
mod autosave;
mod column;
mod completed_jobs;
mod draw;
mod error;
mod event_loop;
mod external_programs;
pub mod input;
pub mod keymap;
mod recovery;
mod scheduler;
pub mod screen;
mod screen_stack;
pub mod screens;
pub mod session;
mod terminal;
mod token_table;
pub mod views;
pub mod widgets;
pub mod worker;

pub use app::App;
pub use error::TuiError;
pub use event_loop::run_wizard;
pub use keymap::{Binding, KEY_GROUPS};
