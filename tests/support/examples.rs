//! The examples in the table of rules in `docs/checks.md`, and in `--help`.

use std::fs;

use clap::CommandFactory;
use skilltailor::cli::Cli;

use super::{CommandOutput, Sandbox, create_symlink, write_file};

pub struct Example {
    pub rule: String,
    severity: String,
    pub setup: String,
    has_fix: bool,
}

/// Parses the table of rules in `docs/checks.md`.
pub fn list_rule_examples() -> Vec<Example> {
    let page = include_str!("../../docs/checks.md");
    let rows = page
        .lines()
        .filter(|line| line.starts_with("| `"))
        .map(|line| line.split('|').map(str::trim).collect::<Vec<_>>());
    let parse_row = |cells: Vec<&str>| Example {
        rule: cells[1].replace('`', ""),
        severity: cells[2].to_owned(),
        setup: cells[4].to_owned(),
        has_fix: !cells[5].is_empty(),
    };
    rows.filter(|cells| cells.len() == 7).map(parse_row).collect()
}

impl Example {
    /// Whether the example needs stored state or a required pack. The tests of recovery and of
    /// `check --require` cover these examples.
    pub fn needs_external_files(&self) -> bool {
        self.setup.contains("state directory") || self.setup.contains("--require")
    }

    pub fn needs_git(&self) -> bool {
        self.setup.contains(".gitignore")
    }

    /// Sets up the example in `sandbox`, and asserts that `check` reports its rule and no other.
    pub fn assert_reports_rule(&self, sandbox: &Sandbox) {
        let mut command = "check --format json".to_owned();
        for clause in self.setup.split("; ") {
            let parts: Vec<&str> = clause.split('`').collect();
            let path = if parts[1].contains('/') {
                sandbox.root.join(parts[1])
            } else {
                sandbox.override_path(parts[1])
            };
            let text = parts.get(3).unwrap_or(&"").replace(" ⏎ ", "\n");
            match parts[2].trim() {
                ":" => write_file(&path, text),
                "with a BOM" => write_file(&path, "\u{feff}"),
                "as a directory" => fs::create_dir(&path).unwrap(),
                "as a link to" => create_symlink(sandbox.root.join(&text), &path),
                "absent" => fs::remove_dir_all(&path).or_else(|_| fs::remove_file(&path)).unwrap(),
                "with a token" => write_file(&path, format!("# {}", create_fake_token())),
                "with conflict markers" => {
                    write_file(&path, "<<<<<<< ours\nA\n=======\nB\n>>>>>>> theirs\n")
                }
                "of 100 KB" => write_file(&path, "Ferry log\n".repeat(10_000)),
                "listing the hash" => write_file(
                    &path,
                    format!(
                        "type,name,module,path,hash\ntoml,customize,bmm,{}/customize.toml,{text}\n",
                        parts[5]
                    ),
                ),
                other => panic!("unknown setup clause {other:?} in the example for {}", self.rule),
            }
            if parts[1].ends_with(".agent.yaml") {
                command += &format!(" _bmad/custom/{}", parts[1]);
            }
        }
        let diagnostics =
            sandbox.run(&command).parse_json()["findings"].as_array().unwrap().clone();
        let matching: Vec<_> =
            diagnostics.iter().filter(|diagnostic| diagnostic["rule"] == *self.rule).collect();
        // A whole legacy agent would not fit in a table, so the `agent-shortcut` example also has
        // schema errors.
        assert!(
            !matching.is_empty()
                && (matching.len() == diagnostics.len() || self.rule == "agent-shortcut"),
            "{}: {diagnostics:#?}",
            self.rule
        );
        assert_eq!(
            (matching[0]["severity"].as_str().unwrap(), matching[0]["fixable"] == true),
            (&*self.severity, self.has_fix),
            "{}",
            self.rule
        );
        if self.has_fix {
            sandbox.run_ok("check --fix");
        }
    }
}

/// Builds a GitHub token at run time, so that secret scanners do not flag this repository.
pub fn create_fake_token() -> String {
    format!("ghp_{}", "k7Qe2Zr9T".repeat(4))
}

/// Runs the `skilltailor` command `line`, without any output redirection.
pub fn run_example(sandbox: &Sandbox, line: &str) -> CommandOutput {
    sandbox.run(line.strip_prefix("skilltailor").unwrap().split(" > ").next().unwrap())
}

/// Asserts that `line` exits 0, or fails only because the wizard needs a terminal.
#[track_caller]
pub fn assert_example_succeeds(sandbox: &Sandbox, line: &str) {
    let output = run_example(sandbox, line);
    let needs_terminal = output.exit_code == 2 && output.stderr == sandbox.run("").stderr;
    assert!(
        output.exit_code == 0 || needs_terminal,
        "`{line}` exits {}: {}",
        output.exit_code,
        output.stderr
    );
}

/// Returns the examples in `--help`. Panics if a command has none.
pub fn list_help_examples() -> Vec<String> {
    let cli = Cli::command();
    let list_command_examples = |command: &clap::Command| {
        let help = command.get_after_help().unwrap().to_string();
        let lines: Vec<String> =
            help.lines().filter_map(|line| line.strip_prefix("  ")).map(str::to_owned).collect();
        assert!(!lines.is_empty());
        lines
    };
    cli.get_subcommands().chain([&cli]).flat_map(list_command_examples).collect()
}

/// Like `assert_example_succeeds`, but first adds the values that some examples remove.
#[track_caller]
pub fn assert_example_succeeds_with_overrides(sandbox: &Sandbox, line: &str) {
    sandbox.run_ok("add all-agents --team persistent_facts 'We host in the EU.'");
    sandbox.run_ok("set build --user on_complete Push.");
    assert_example_succeeds(sandbox, line);
}
