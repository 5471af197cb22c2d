//! Checks that the modules in `src` follow the dependency levels in `docs/architecture.md`.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use crate::support::read_directory_files;

/// Returns the path relative to `src`, the top-level module and the text of each source file,
/// except for `main.rs` and `lib.rs`.
fn read_source_files() -> Vec<(String, String, String)> {
    let mut files = read_directory_files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"));
    files.retain(|file, _| !["main.rs", "lib.rs"].contains(&file.as_str()));
    let decode_file = |(file, bytes): (String, Vec<u8>)| {
        let module = file.split(['/', '.']).next().unwrap().to_owned();
        (file, module, String::from_utf8(bytes).unwrap())
    };
    files.into_iter().map(decode_file).collect()
}

/// Returns the level of each top-level module, from the table in `docs/architecture.md`.
fn parse_module_levels() -> BTreeMap<&'static str, u8> {
    let mut levels = BTreeMap::new();
    for line in include_str!("../../docs/architecture.md").lines() {
        let cells: Vec<&str> = line.split('|').collect();
        if let Some(level) = cells.get(1).and_then(|cell| cell.trim().parse::<u8>().ok()) {
            levels.extend(cells[2].split('`').skip(1).step_by(2).map(|module| (module, level)));
        }
    }
    levels
}

/// Returns the top-level modules that `source` refers to as `crate::a` or `crate::{a, b}`.
fn find_used_modules(source: &str) -> BTreeSet<&str> {
    fn get_first_word(text: &str) -> &str {
        text.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap()
    }
    let mut modules = BTreeSet::new();
    for path in source.split("crate::").skip(1) {
        modules.insert(get_first_word(path));
        let mut brace_depth = 0;
        for (offset, c) in path.char_indices() {
            brace_depth += i32::from(c == '{') - i32::from(c == '}');
            if brace_depth <= 0 {
                break;
            }
            if brace_depth == 1 && "{,".contains(c) {
                modules.insert(get_first_word(&path[offset + 1..]));
            }
        }
    }
    modules.remove("");
    modules
}

#[test]
fn find_used_modules_parses_nested_multiline_and_inline_paths() {
    let source = "use crate::{cli::{Cli, main}, draft};\nuse crate::{\n    check,\n};\nfn f() { crate::wizard::run(a, b) }";
    assert_eq!(find_used_modules(source), BTreeSet::from(["check", "cli", "draft", "wizard"]));
}

#[test]
fn modules_import_only_from_lower_levels() {
    let levels = parse_module_levels();
    for (file, module, source) in read_source_files() {
        let level = levels.get(&*module).unwrap_or_else(|| {
            panic!("docs/architecture.md has no level for the module `{module}` of {file}")
        });
        for dependency in find_used_modules(&source) {
            assert!(
                dependency == module || levels[dependency] < *level,
                "{file} uses `{dependency}`, whose level is not below {level}"
            );
        }
    }
}

#[test]
fn core_modules_contain_no_cli_command_or_flag() {
    let levels = parse_module_levels();
    // The reimplementations of BMad's scripts name those scripts' flags, so their level is exempt.
    let is_core = |module: &str| levels[module] < levels["stand_ins"];
    let source_files = read_source_files().into_iter();
    for (file, _, source) in source_files.filter(|(_, module, _)| is_core(module)) {
        let code: String =
            source.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
        for cli_term in [
            "`skilltailor ",
            "`set`",
            "`add`",
            "`disable`",
            "`undo`",
            "--force",
            "-root.",
            "--follow",
        ] {
            assert!(
                !code.contains(cli_term),
                "{file} contains the CLI term {cli_term:?}; use a `SuggestedAction` instead"
            );
        }
    }
}
