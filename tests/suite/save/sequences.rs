//! Random sequences of writing commands, on files with duplicates, comments and renamed skills.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::{Sandbox, write_file};

const SEED_COUNT: u64 = 60;
const COMMANDS_PER_SEED: usize = 8;
const STEPS: &str = "activation_steps_prepend";
const FACTS: &str = "persistent_facts";

type Files = BTreeMap<String, Vec<u8>>;

#[derive(Default)]
struct OutcomeCounts {
    total: usize,
    succeeded: usize,
    /// The number of runs that exited with code 0 and changed a file.
    saved: usize,
}

/// Generates an override whose values and comments all contain `owner`, to identify their layer.
fn generate_override(rng: &mut Rng, owner: &str) -> String {
    let generate_comment = |rng: &mut Rng| {
        if rng.bool() { format!(" # {owner} note {}", rng.u8(..2)) } else { String::new() }
    };
    let mut text = format!("#{}\n[workflow]\n", generate_comment(rng));
    for name in [STEPS, if rng.usize(..4) == 0 { "persistant_facts" } else { FACTS }] {
        let entries = (0..rng.usize(1..4))
            .map(|_| (format!("'{owner} {}'", rng.u8(..3)), generate_comment(rng)))
            .collect::<Vec<_>>();
        if rng.bool() {
            let lines: String =
                entries.iter().map(|(entry, comment)| format!("  {entry},{comment}\n")).collect();
            text += &format!("{name} = [\n{lines}]\n");
        } else {
            let all: Vec<&str> = entries.iter().map(|(entry, _)| entry.as_str()).collect();
            text += &format!("{name} = [{}]{}\n", all.join(", "), entries[0].1);
        }
    }
    if rng.bool() {
        text += &format!("on_complete = '{owner} hook {}'{}\n", rng.u8(..2), generate_comment(rng));
    }
    if rng.bool() {
        text += &format!(
            "\n[[workflow.review_layers]]\nid = '{owner}{}'{}\ninstruction = '{owner}'\n",
            rng.u8(..2),
            generate_comment(rng)
        );
    }
    text
}

fn generate_command(rng: &mut Rng) -> String {
    let (layer, owner) = rng.choice([("team", "ours"), ("user", "mine")]).unwrap();
    let (list, entry) = (rng.choice([STEPS, FACTS]).unwrap(), format!("'{owner} {}'", rng.u8(..4)));
    let key = rng.choice([STEPS, FACTS, "on_complete", "review_layers", "workflow"]).unwrap();
    match rng.usize(..12) {
        0 => format!("set build --{layer} on_complete {entry}"),
        1 => format!("add build --{layer} {list} {entry}"),
        2 => format!("remove build --{layer} {list} {entry}"),
        3 => format!("unset build --{layer} {key}"),
        4 => format!("disable build --{layer} review_layers.style"),
        5 => format!("reset build --{layer}"),
        6 => "migrate".to_owned(),
        7 => "check --fix".to_owned(),
        8 | 9 => format!("import import_source --{layer}"),
        _ => format!("move build {key} --to {layer}"),
    }
}

fn select_file_contents<'a>(
    files: &'a Files,
    matches_name: impl Fn(&str) -> bool + 'a,
) -> impl Iterator<Item = &'a str> {
    files
        .iter()
        .filter(move |(name, _)| matches_name(name))
        .map(|(_, bytes)| str::from_utf8(bytes).unwrap())
}

fn count_matches(files: &Files, text: &str) -> usize {
    select_file_contents(files, |_| true).map(|file| file.matches(text).count()).sum()
}

fn parse_steps(file: Option<&Vec<u8>>) -> Vec<Value> {
    let data: Value = toml_edit::de::from_slice(file.map_or(&[], |bytes| bytes)).unwrap();
    data["workflow"][STEPS].as_array().cloned().unwrap_or_default()
}

fn is_subsequence(part: &[Value], whole: &[Value]) -> bool {
    let mut rest = whole.iter();
    part.iter().all(|step| rest.any(|other| other == step))
}

/// Asserts that `command`, which transfers values, loses no value or comment and keeps step order.
fn assert_transfer_invariants(command: &str, before: &Files, after: &Files, import_source: &Files) {
    for owner in ["ours", "mine"] {
        for comment in (0..2).map(|number| format!("# {owner} note {number}")) {
            assert!(
                count_matches(after, &comment) >= count_matches(before, &comment),
                "{comment} is lost"
            );
        }
        for value in ["0", "1", "2", "3", "hook 0", "hook 1"].map(|end| format!("{owner} {end}")) {
            assert!(
                count_matches(before, &value) == 0 || count_matches(after, &value) > 0,
                "{value} is lost"
            );
        }
    }
    for suffix in ["toml", "user.toml"] {
        let (new, old) = (format!("bmad-build.{suffix}"), format!("bmad-quick-dev.{suffix}"));
        let [steps_before, steps_after] = [before, after].map(|files| parse_steps(files.get(&new)));
        let resolved = [
            if suffix == "toml" { Vec::new() } else { parse_steps(after.get("bmad-build.toml")) },
            steps_after.clone(),
        ]
        .concat();
        match command.split(' ').next().unwrap() {
            "migrate" => {
                let is_migrated = parse_steps(after.get(&old)).is_empty();
                assert!(
                    is_subsequence(&steps_before, &steps_after)
                        && (!is_migrated
                            || is_subsequence(&parse_steps(before.get(&old)), &resolved))
                );
            }
            "import" => {
                assert!(
                    is_subsequence(&steps_before, &steps_after)
                        && (steps_before == steps_after
                            || is_subsequence(&parse_steps(import_source.get(&new)), &resolved))
                )
            }
            _ => {}
        }
    }
}

fn run_sequence(seed: u64, statistics: &mut BTreeMap<String, OutcomeCounts>) {
    let mut rng = Rng::with_seed(seed);
    let sandbox = Sandbox::with_overrides(&[]);
    let mut import_source = Files::new();
    for (suffix, owner) in [("toml", "ours"), ("user.toml", "mine")] {
        import_source
            .insert(format!("bmad-build.{suffix}"), generate_override(&mut rng, owner).into());
        for skill in ["bmad-build", "bmad-quick-dev"] {
            if rng.usize(..4) > 0 {
                sandbox.write_override(
                    &format!("{skill}.{suffix}"),
                    generate_override(&mut rng, owner),
                );
            }
        }
    }
    import_source.iter().for_each(|(name, bytes)| {
        write_file(&sandbox.root.join("import_source").join(name), bytes)
    });

    let mut previous_states: Vec<Files> = Vec::new();
    for _ in 0..COMMANDS_PER_SEED {
        let command = generate_command(&mut rng);
        let (before, resolved) =
            (sandbox.read_override_files(), sandbox.resolve_value("bmad-build", "/workflow"));
        let output = sandbox.run(&command);
        let (after, resolved_after) =
            (sandbox.read_override_files(), sandbox.resolve_value("bmad-build", "/workflow"));
        let subcommand = command.split(' ').next().unwrap();
        let outcome = std::panic::catch_unwind(|| {
            assert!(output.exit_code <= 1);
            if ["move", "migrate", "import", "check"].contains(&subcommand) {
                assert_transfer_invariants(&command, &before, &after, &import_source);
            }
            if subcommand == "move" {
                assert_eq!(resolved_after, resolved);
            }
            if subcommand == "check" {
                let dedup_steps = |workflow: &Value| {
                    let mut steps = workflow[STEPS].as_array().unwrap().clone();
                    steps.dedup();
                    steps
                };
                let is_in_one_layer = parse_steps(before.get("bmad-build.user.toml")).is_empty();
                assert!(
                    !is_in_one_layer
                        || json!(dedup_steps(&resolved_after)) == json!(dedup_steps(&resolved))
                );
            }
            let is_team = |name: &str| !name.contains(".user.");
            let count_user_text = |files: &Files| {
                select_file_contents(files, is_team)
                    .map(|text| text.matches("mine").count())
                    .sum::<usize>()
            };
            let is_explicitly_shared =
                command.ends_with("--to team") || count_user_text(&before) > 0;
            assert!(
                is_explicitly_shared || count_user_text(&after) == 0,
                "a team file contains user-layer text"
            );
        });
        let format_files = |files: &Files| {
            select_file_contents(files, |_| true).collect::<Vec<_>>().join("\n----\n")
        };
        assert!(
            outcome.is_ok(),
            "seed {seed}: {command}\n{}\n{}\n====\n{}",
            output.stderr,
            format_files(&before),
            format_files(&after)
        );
        let counts = statistics.entry(subcommand.to_owned()).or_default();
        counts.total += 1;
        counts.succeeded += usize::from(output.exit_code == 0);
        counts.saved += usize::from(output.exit_code == 0 && after != before);
        if after != before {
            previous_states.push(before);
        }
    }
    while let Some(files) = previous_states.pop() {
        sandbox.run_ok("undo");
        assert_eq!(sandbox.read_override_files(), files, "seed {seed}");
    }
}

#[test]
fn random_commands_preserve_data_and_undo_restores_bytes() {
    let mut statistics = BTreeMap::new();
    for seed in 0..SEED_COUNT {
        run_sequence(seed, &mut statistics);
    }

    // The invariants are trivially true of a command that changes no file.
    let saved_count: usize = statistics.values().map(|counts| counts.saved).sum();
    assert!(
        saved_count * 3 >= SEED_COUNT as usize * COMMANDS_PER_SEED,
        "only {saved_count} commands saved"
    );
    let mut table = String::new();
    for (subcommand, OutcomeCounts { total, succeeded, saved }) in statistics {
        assert!(saved > 0, "`{subcommand}` never saved");
        table += &format!("{subcommand}: {total} runs, {succeeded} succeeded, {saved} saved\n");
    }
    // The seeds are fixed, so a lower count means that a valid edit is now rejected, for example
    // because a splice failed verification.
    insta::assert_snapshot!(table, @"
    add: 36 runs, 36 succeeded, 21 saved
    check: 38 runs, 5 succeeded, 3 saved
    disable: 48 runs, 48 succeeded, 38 saved
    import: 77 runs, 41 succeeded, 33 saved
    migrate: 48 runs, 31 succeeded, 14 saved
    move: 81 runs, 50 succeeded, 50 saved
    remove: 38 runs, 13 succeeded, 13 saved
    reset: 39 runs, 39 succeeded, 36 saved
    set: 40 runs, 40 succeeded, 40 saved
    unset: 35 runs, 35 succeeded, 25 saved
    ");
}
