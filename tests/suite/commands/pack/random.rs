//! Random pack versions, interleaved with random local edits.

use std::collections::BTreeSet;

use insta::assert_snapshot;

use crate::{
    TEAM,
    save::helpers::{PACK_ADD, resolve_planner_facts, write_pack_file},
    support::{Sandbox, read_directory_files},
};

/// Generates a fact of three random words and a version suffix, so that two facts are similar only
/// if they are versions of the same fact.
fn generate_fact(rng: &mut fastrand::Rng) -> String {
    let generate_word = |rng: &mut fastrand::Rng| {
        std::iter::repeat_with(|| rng.lowercase()).take(7).collect::<String>()
    };
    format!("{} {} {} 0", generate_word(rng), generate_word(rng), generate_word(rng))
}

fn generate_pack_version(rng: &mut fastrand::Rng, facts: &mut Vec<String>) -> String {
    facts.retain(|_| rng.u8(..5) > 0);
    facts.iter_mut().filter(|_| rng.u8(..4) == 0).for_each(|fact| fact.push('1'));
    for _ in 0..rng.usize(..3) {
        facts.insert(rng.usize(..=facts.len()), generate_fact(rng));
    }
    if rng.u8(..4) == 0 {
        rng.shuffle(facts);
    }
    let format_line = |fact: &String| match rng.u8(..4) {
        0 => format!("  # Why {}.\n  \"{fact}\",\n", rng.u8(..3)),
        1 => format!("  \"{fact}\", # note {}\n", rng.u8(..3)),
        _ => format!("  \"{fact}\",\n"),
    };
    let lines: String = facts.iter().map(format_line).collect();
    let icon = rng.choice(["", "icon = 'A' # theirs\n", "icon = 'B'\n"]).unwrap();
    let item = rng
        .choice([
            "",
            "\n# Ours to offer.\n[[agent.menu]]\ncode = 'X'\ndescription = 'Go'\nprompt = 'Go.'\n",
        ])
        .unwrap();
    format!("[agent]\n{icon}persistent_facts = [\n{lines}]\n{item}")
}

fn generate_local_override(rng: &mut fastrand::Rng, local_facts: &[String]) -> String {
    let quoted: Vec<String> = local_facts.iter().map(|fact| format!("\"{fact}\"")).collect();
    let list = match rng.u8(..4) {
        _ if local_facts.is_empty() => "[]".to_owned(),
        0 => format!("[{}]", quoted.join(", ")),
        1 => format!("[\n  {}\n]", quoted.join(",\n  ")),
        _ => format!("[\n  # Mine.\n  {}, # note 1\n]", quoted.join(",\n  ")),
    };
    let text = match rng.u8(..5) {
        0 if local_facts.is_empty() => "# Only a comment.\n".to_owned(),
        1 if local_facts.is_empty() => "[agent]\nrole = 'Ours'\n".to_owned(),
        0 | 1 => format!("agent.persistent_facts = {list}\n"),
        2 => format!("# Top.\n\n[agent]\nicon = 'A'\npersistent_facts = {list} # end"),
        _ => format!(
            "[agent]\npersistent_facts = {list}\n\n[[agent.menu]]\ncode = 'Y'\ndescription = 'Stay'\nprompt = 'Stay.'\n"
        ),
    };
    if rng.u8(..4) == 0 { text.replace('\n', "\r\n") } else { text }
}

#[test]
fn pack_commands_preserve_local_values_and_remove_restores_bytes() {
    let sandbox = Sandbox::with_overrides(&[]);
    let mut failures = Vec::new();
    for seed in (0..30).chain([288]) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut local_facts: Vec<String> =
            (0..rng.usize(..3)).map(|_| generate_fact(&mut rng)).collect();
        let mut pack_facts: Vec<String> = local_facts
            .iter()
            .filter(|_| rng.bool())
            .cloned()
            .chain([generate_fact(&mut fastrand::Rng::with_seed(!seed))])
            .collect();
        sandbox.clear_overrides();
        sandbox.write_override(TEAM, generate_local_override(&mut rng, &local_facts));
        let before = read_directory_files(&sandbox.override_path(""));
        let mut publish_and_run = |line: &str, rng: &mut fastrand::Rng| {
            write_pack_file(&sandbox, TEAM, generate_pack_version(rng, &mut pack_facts));
            let output = sandbox.run(line);
            assert!(output.exit_code <= 1, "seed {seed}: {output}");
            if output.exit_code == 1 {
                failures.push(format!("seed {seed}: {line}"));
            }
            pack_facts.clone()
        };
        publish_and_run(PACK_ADD, &mut rng);
        publish_and_run("pack update", &mut rng);
        sandbox.run_ok("pack remove policy");
        assert_eq!(
            sandbox.read_override(TEAM),
            String::from_utf8_lossy(&before[TEAM]),
            "seed {seed}"
        );
        assert_eq!(read_directory_files(&sandbox.override_path("")), before, "seed {seed}");

        let resolve_fact_set = || {
            BTreeSet::from_iter(
                resolve_planner_facts(&sandbox)
                    .as_array()
                    .unwrap()
                    .iter()
                    .map(|fact| fact.as_str().unwrap().to_owned()),
            )
        };
        let mut latest = publish_and_run(PACK_ADD, &mut rng);
        for _ in 0..3 {
            let pack_fact = rng
                .choice(&latest)
                .filter(|fact| !local_facts.contains(fact) && resolve_fact_set().contains(*fact));
            match (rng.u8(..3), pack_fact) {
                (0, Some(fact)) => drop(
                    sandbox.run_ok(&format!("remove planner --team persistent_facts '{fact}'")),
                ),
                (1, Some(fact))
                    if !local_facts.iter().any(|local| local.starts_with(&fact[..20])) =>
                {
                    sandbox.run_ok(&format!("replace planner --team '{fact}' '{fact} here'"));
                    local_facts.push(format!("{fact} here"));
                }
                _ => {
                    local_facts.push(generate_fact(&mut rng));
                    sandbox.run_ok(&format!(
                        "add planner --team persistent_facts '{}'",
                        local_facts.last().unwrap()
                    ));
                }
            }
            let is_forced = rng.u8(..3) == 0;
            // A forced update resolves each conflict that an earlier update reported.
            if is_forced {
                let status = sandbox.run("status --json").parse_json();
                let conflicts = status["projects"][0]["packs"][0]["conflicts"].as_array().unwrap();
                local_facts
                    .retain(|fact| conflicts.iter().all(|conflict| conflict["value"] != *fact));
            }
            latest = publish_and_run(
                if is_forced { "pack update --force" } else { "pack update" },
                &mut rng,
            );
            assert!(
                local_facts
                    .iter()
                    .chain(latest.iter().filter(|_| is_forced))
                    .all(|fact| resolve_fact_set().contains(fact)),
                "seed {seed}"
            );
        }
        sandbox.run_ok("pack remove policy");
        assert_eq!(resolve_fact_set(), BTreeSet::from_iter(local_facts), "seed {seed}");
    }
    // The commands in this snapshot exit with code 1 because of a conflict. A command that fails
    // for another reason changes the snapshot.
    assert_snapshot!(failures.join("\n"), @"
    seed 0: pack update
    seed 2: pack add ../policy --team
    seed 4: pack update
    seed 6: pack update
    seed 6: pack update
    seed 7: pack update
    seed 7: pack update
    seed 8: pack update
    seed 9: pack update
    seed 9: pack update
    seed 10: pack update
    seed 11: pack update
    seed 12: pack update
    seed 14: pack update
    seed 16: pack update
    seed 25: pack update
    seed 27: pack update
    seed 288: pack update
    ");
}
