//! Adding rules and then removing them, in any order, restores the override files.

use skilltailor::{
    bmad::{OverrideLayer, RULES_KEY, Target},
    draft::{Draft, Operation},
    edit::FieldAction,
    project::Project,
};

use super::for_each_seed;
use crate::support::Sandbox;

const OVERRIDE: &str = "# Our build.\n[workflow]\non_complete = \"Ship.\" # Always.\n";
/// Rules that overlap, or that need quoting in TOML or in the prompt's block quote.
const RULES: [&str; 9] = [
    "One.",
    "Two.",
    "One.\n\nTwo.",
    "List:\n- a\n  - b",
    "> Quoted.",
    "  padded \n",
    "a\r\nb",
    "say \"\"\" and C:\\new 🏗️",
    "file:{project-root}/README.md",
];

#[test]
fn removing_added_rules_restores_overrides() {
    let sandbox = Sandbox::with_overrides(&[("bmad-build.toml", OVERRIDE)]);
    let project = std::panic::AssertUnwindSafe(sandbox.open_project());
    let target = Target::from_name("bmad-build");
    for_each_seed(|rng| {
        let mut rules = rng.choose_multiple(RULES, 3);
        rng.shuffle(&mut rules);
        let mut rules: Vec<_> =
            rules.into_iter().map(|rule| (rule, OverrideLayer::ALL[rng.usize(..2)])).collect();
        let mut draft = Draft::new(Project::clone(&project));
        for build_action in [FieldAction::Add, FieldAction::Remove] {
            for &(rule, layer) in &rules {
                let change = build_action(vec![rule.into()]).for_key(&RULES_KEY);
                draft.apply(vec![Operation::change_field(&target, layer, change)]).unwrap();
            }
            rng.shuffle(&mut rules);
        }
        let get_text = |name| draft.project().get_file(name).text().to_string();
        assert_eq!(get_text("bmad-build.toml"), OVERRIDE, "{rules:?}");
        assert_eq!(get_text("bmad-build.user.toml"), "", "{rules:?}");
    });
}
