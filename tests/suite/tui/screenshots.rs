//! Snapshots of each screen, and the screenshot in the README.

use std::{fmt::Write, fs};

use ratatui::{
    buffer::Buffer,
    style::{Color, Modifier},
};
use unicode_width::UnicodeWidthStr;

use crate::support::{Sandbox, driver::TuiDriver};

#[test]
fn screens_match_snapshots() {
    for (width, height) in [(80, 24), (120, 40)] {
        let sandbox = Sandbox::demo();
        sandbox.write_override("bmad-roadmap.toml", "[workflow]\non_complet = \"Mail it.\"\n");
        // The activation view would expand `{project-root}` to the temporary directory's path.
        sandbox.write_override(
            "../bmm/config.yaml",
            "user_name: Captain\nplanning_artifacts: out/plans\n",
        );
        let mut driver = TuiDriver::with_size(&sandbox, width, height);
        let scripts = [
            "",
            "x",
            "esc 2 down",
            "!",
            "h",
            "esc a",
            "enter",
            "esc esc 2 enter",
            "enter <Boats leave on time.>",
            "enter v",
            "v",
            "v",
            "v / <RK> enter enter",
            "esc ?",
            "esc ctrl-s",
            "q",
            "enter enter",
        ];
        let screens = scripts.map(|script| {
            format!("after: {script}\n{}\n", driver.send_keys(script).draw_screen_text())
        });
        insta::assert_snapshot!(format!("screens_{width}x{height}"), screens.join("\n"));
    }
}

const CELL_WIDTH: usize = 9;
const CELL_HEIGHT: usize = 19;

fn render_svg(buffer: &Buffer) -> String {
    let (width, height) = (
        usize::from(buffer.area.width) * CELL_WIDTH + 20,
        usize::from(buffer.area.height) * CELL_HEIGHT + 20,
    );
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {width} {height}\" font-family=\"Menlo, Consolas, 'DejaVu Sans Mono', monospace\" font-size=\"15\">\n<rect width=\"100%\" height=\"100%\" rx=\"8\" fill=\"#1c1f26\"/>\n"
    );
    for (row, cells) in buffer.content.chunks(buffer.area.width.into()).enumerate() {
        let mut column = 0;
        for run in cells.chunk_by(|a, b| {
            a.style() == b.style() && a.symbol().width() == 1 && b.symbol().width() == 1
        }) {
            let (cell, x, y) = (&run[0], 10 + column * CELL_WIDTH, 10 + row * CELL_HEIGHT);
            column += run.len();
            let has_modifier = |modifier| cell.modifier.contains(modifier);
            let mut fill = match cell.fg {
                Color::Red => "#f07178",
                Color::Green => "#98c379",
                Color::Yellow => "#e5c07b",
                Color::Blue => "#61afef",
                Color::Magenta => "#c678dd",
                Color::Cyan => "#56b6c2",
                _ if has_modifier(Modifier::DIM) => "#7f8694",
                _ => "#d7dae0",
            };
            if has_modifier(Modifier::REVERSED) {
                writeln!(
                    svg,
                    "<rect x=\"{x}\" y=\"{y}\" width=\"{}\" height=\"{}\" fill=\"{fill}\"/>",
                    run.len() * CELL_WIDTH,
                    CELL_HEIGHT
                )
                .unwrap();
                fill = "#1c1f26";
            }
            let text: String = run.iter().map(|cell| cell.symbol()).collect();
            if !text.trim().is_empty() {
                let weight =
                    if has_modifier(Modifier::BOLD) { " font-weight=\"bold\"" } else { "" };
                let decoration = if has_modifier(Modifier::UNDERLINED) {
                    " text-decoration=\"underline\""
                } else {
                    ""
                };
                let (length, text) =
                    (text.width() * CELL_WIDTH, text.replace('&', "&amp;").replace('<', "&lt;"));
                writeln!(
                    svg,
                    "<text x=\"{x}\" y=\"{}\" textLength=\"{length}\" xml:space=\"preserve\" fill=\"{fill}\"{weight}{decoration}>{text}</text>",
                    y + 14
                )
                .unwrap();
            }
        }
    }
    svg + "</svg>\n"
}

/// `INSTA_UPDATE=always cargo test` regenerates `docs/wizard.svg`.
#[test]
fn readme_screenshot_matches_home_screen() {
    let sandbox = Sandbox::demo();
    sandbox.run_ok("add all-agents --team persistent_facts 'Tickets live in Jira.'");
    sandbox.run_ok("add build,builder --team rules 'Fares are in cents.' 'Never log names.'");
    sandbox.run_ok(
        "add build --team reviewers '{ name = \"Security\", focus = \"Look for injection.\" }'",
    );
    sandbox.run_ok("set brief,roadmap,build --team on_complete 'Post a summary to Slack.'");
    let mut driver = TuiDriver::with_size(&sandbox, 120, 24);
    driver.send_keys("/ <in cents> esc esc").assert_selects("Fares are in cents.");
    let (path, svg) = (
        concat!(env!("CARGO_MANIFEST_DIR"), "/docs/wizard.svg"),
        render_svg(&driver.draw_buffer()),
    );
    if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        fs::write(path, &svg).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap() == svg, "docs/wizard.svg is out of date");
}
