//! Times each command and screen against BMad's scripts, and prints Markdown tables. Each argument
//! selects the rows whose name contains it. `docs/performance.md` has the method and the results.
#![allow(clippy::disallowed_methods, reason = "the benchmark creates and reads files directly")]
#![expect(clippy::print_stdout, reason = "the program's output is a table on stdout")]

#[cfg(target_os = "linux")]
mod fixtures;
#[cfg(target_os = "linux")]
mod large_repository;
#[cfg(target_os = "linux")]
mod measure;
#[cfg(target_os = "linux")]
mod patches;
#[cfg(target_os = "linux")]
mod rows;
#[cfg(target_os = "linux")]
#[path = "../support/mod.rs"]
mod support;

#[cfg(target_os = "linux")]
fn main() {
    let args: Vec<String> = std::env::args().skip(1).filter(|arg| arg != "--bench").collect();
    if let Some(peak_kilobytes) = measure::run_memory_probe(&args) {
        return println!("{peak_kilobytes}");
    }
    let is_selected = |row_name: &str| args.iter().all(|filter| row_name.contains(filter));
    let mut selected_rows = rows::list_rows();
    selected_rows.retain(|row| is_selected(row.name));
    if !selected_rows.is_empty() {
        print_main_table(&selected_rows);
    }
    let mut patch_rows = patches::list_rows();
    patch_rows.retain(|row| is_selected(row.name));
    if !patch_rows.is_empty() {
        println!("\n| | Real install, three editors |\n|---|--:|");
    }
    for row in patch_rows {
        println!("| {} | {} |", row.name, (row.measure_cell)());
    }
    if is_selected(large_repository::ROW_NAME) {
        println!("\n{}", large_repository::measure_key_latency());
    }
}

/// Measures each of `rows` on each fixture, and prints the row as soon as it is complete.
#[cfg(target_os = "linux")]
fn print_main_table(rows: &[rows::Row]) {
    let fixtures = fixtures::create_fixtures();
    let names: Vec<&str> = fixtures.iter().map(|fixture| fixture.name).collect();
    println!("| | {} |\n|---|--:|--:|--:|", names.join(" | "));
    for row in rows {
        let cells: Vec<String> = fixtures.iter().map(&row.measure_cell).collect();
        println!("| {} | {} |", row.name, cells.join(" | "));
    }
}

#[cfg(not(target_os = "linux"))]
fn main() {
    println!(
        "The benchmark requires Linux, because it installs BMad as the conformance suite does."
    );
    std::process::exit(1);
}
