//! Commands that transfer values neither lose nor duplicate comments.

use serde_json::json;
use skilltailor::draft::Draft;

use crate::{
    save::helpers::{BUILD, RENAMED_BUILD, count_comments, count_comments_in_text},
    support::Sandbox,
};

const RANDOM_COMMENT_COUNT: usize = 12;

fn generate_comment(rng: &mut fastrand::Rng) -> String {
    if rng.u8(..3) == 0 {
        String::new()
    } else {
        format!(" # c{};", rng.usize(..RANDOM_COMMENT_COUNT))
    }
}

/// Generates a `workflow` table in a random layout. `list_name` is the name of its list of facts.
fn generate_override(rng: &mut fastrand::Rng, list_name: &str) -> String {
    let generate_gap = |rng: &mut fastrand::Rng| match rng.u8(..4) {
        0 | 1 => " ".to_owned(),
        2 => format!("{}\n  ", generate_comment(rng)),
        _ => format!("\n {}\n  ", generate_comment(rng)),
    };
    let mut list = format!("{list_name} = [");
    for (entry, separator) in [("A", ","), ("B", ","), ("C", rng.choice(["", ","]).unwrap())] {
        let quote = rng.choice(["'", "'", "'''\n"]).unwrap();
        list += &format!("{}{quote}{entry}{}{separator}", generate_gap(rng), quote.trim_end());
    }
    list += &format!("{}]", generate_gap(rng));
    let mut pairs = vec![list, "on_complete = 'Old'".to_owned()];
    pairs.extend(rng.choice([None, Some("unknown_field = 1".to_owned())]).unwrap());
    rng.shuffle(&mut pairs);
    if rng.bool() {
        return format!("workflow = {{ {} }}{}\n", pairs.join(", "), generate_comment(rng));
    }
    let lines: String =
        pairs.iter().map(|pair| format!("{pair}{}\n", generate_comment(rng))).collect();
    format!("[workflow]{}\n{lines}", generate_comment(rng))
}

#[test]
fn deduplication_preserves_repeated_comment() {
    let format_override =
        |entries: &str| format!("[workflow]\npersistent_facts = [\n  'A', # legal\n{entries}]\n");
    for (files, command) in [
        (&[(BUILD, &*format_override("  'B',\n  'B', # legal\n"))][..], "check --fix"),
        (&[(BUILD, &format_override("")), (RENAMED_BUILD, &format_override(""))], "migrate"),
    ] {
        let sandbox = Sandbox::with_overrides(files);
        sandbox.run_ok(command);
        assert_eq!(sandbox.read_override(BUILD).matches("# legal").count(), 2, "{command}");
    }
}

#[test]
fn migrate_does_not_copy_comment_of_conflicting_line() {
    let source = "workflow = { on_complete = 'Old', persistent_facts = ['A'] } # c0;\n";
    let sandbox = Sandbox::with_overrides(&[
        (RENAMED_BUILD, source),
        (BUILD, "workflow.on_complete = 'New'\n"),
    ]);
    sandbox.run("migrate").assert_exit_code(1);
    assert_eq!(count_comments(&sandbox, 1), [1]);
}

#[test]
fn migrate_join_does_not_copy_comment_of_remaining_line() {
    let source = "workflow = { unknown_field = 1, on_complete = 'Old' } # c0;\n";
    let sandbox = Sandbox::with_overrides(&[
        (RENAMED_BUILD, source),
        (BUILD, "workflow.on_complete = 'New'\n"),
    ]);
    sandbox.run("migrate --join").assert_exit_code(1);
    assert_eq!(count_comments(&sandbox, 1), [1]);
}

#[test]
fn fix_does_not_copy_comment_of_remaining_line() {
    let source = "workflow = { persistent_facts = ['A'], persistent_fact = [\n'B'] } # c0;\n";
    let sandbox = Sandbox::with_overrides(&[(BUILD, source)]);
    sandbox.run_ok("check --fix");
    assert_eq!(
        sandbox.resolve_value("bmad-build", "/workflow/persistent_facts"),
        json!(["A", "B"])
    );
    assert_eq!(count_comments(&sandbox, 1), [1]);
}

/// The wizard can also move a single entry of a list.
#[test]
fn entry_move_conserves_count_of_each_comment() {
    let sandbox = Sandbox::with_overrides(&[]);
    for seed in 0..300 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let source = generate_override(&mut rng, "persistent_facts");
        sandbox.write_override("bmad-build.user.toml", &source);
        let entry = json!(rng.choice(["A", "B", "C"]).unwrap()).to_string();
        let edit = json!({"move": {
            "target": "bmad-build", "key": "workflow.persistent_facts", "entry": [entry],
            "to": "team", "force": true,
        }});
        let mut draft = Draft::new(sandbox.open_project());
        draft.apply(vec![serde_json::from_value(edit).unwrap()]).unwrap();
        let texts = [BUILD, "bmad-build.user.toml"]
            .map(|name| draft.project().get_file(name).text().into_owned());
        assert_eq!(
            count_comments_in_text(&texts.concat(), RANDOM_COMMENT_COUNT),
            count_comments_in_text(&source, RANDOM_COMMENT_COUNT),
            "seed {seed}: {entry}\n{source}"
        );
    }
}

#[test]
fn transfers_conserve_count_of_each_comment() {
    let sandbox = Sandbox::with_overrides(&[]);
    let user_build = "bmad-build.user.toml";
    for seed in 0..100 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (name, list_name, command) = match seed % 5 {
            0 => (RENAMED_BUILD, "persistent_facts", "migrate"),
            1 => (RENAMED_BUILD, "persistent_facts", "migrate --join"),
            2 => (BUILD, "persistent_fact", "check --fix"),
            3 => (user_build, "persistent_facts", "move build on_complete --to team"),
            _ => (user_build, "persistent_facts", "move build persistent_facts --to team"),
        };
        let mut source = generate_override(&mut rng, list_name);
        if name == BUILD {
            // The destination list exists, so the fix merges instead of renaming.
            source = source.replace("on_complete = 'Old'", "persistent_facts = ['B']");
        }
        let destinations =
            ["", "workflow.on_complete = 'New' # c0;\n", "workflow.persistent_facts = ['B']\n"];
        sandbox.clear_overrides();
        sandbox.write_override(BUILD, rng.choice(destinations).unwrap());
        sandbox.write_override(name, &source);
        let expected = count_comments(&sandbox, RANDOM_COMMENT_COUNT);
        let output = sandbox.run(command);
        assert!(output.exit_code < 2, "seed {seed}: {}", output.stderr);
        assert_eq!(
            count_comments(&sandbox, RANDOM_COMMENT_COUNT),
            expected,
            "seed {seed}: {command}\n{source}\n{}",
            output.stdout
        );
    }
}
