//! Override files that exceed a limit or contain terminal control sequences.

use crate::{
    invalid_projects::{create_control_sequence_project, create_projects_over_limits, is_escaped},
    support::driver::TuiDriver,
};

#[test]
fn override_over_limit_shows_load_error() {
    for sandbox in create_projects_over_limits() {
        TuiDriver::new(&sandbox).send_keys("/ <noor> enter").assert_shows("cannot load");
    }
}

#[test]
fn screens_escape_control_sequences() {
    let sandbox = create_control_sequence_project();
    let mut driver = TuiDriver::new(&sandbox);
    for script in ["", "!", "esc / <noor> enter", "v", "v", "v", "/ <icon> enter"] {
        assert!(is_escaped(&driver.send_keys(script).draw_screen_text()), "{script}");
    }
    driver.assert_shows("\\u001B]0;x");
}
