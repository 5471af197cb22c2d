//! Three packs with random versions, interleaved with local edits and renames of a skill.

use std::{collections::BTreeSet, iter::repeat_with};

use serde_json::json;

use super::stack::{get_pack_status, rename_skill, write_source};
use crate::support::Sandbox;

const PACKS: [&str; 3] = ["org", "dept", "app"];
const SKILL_NAMES: [&str; 2] = ["bmad-quick-dev", "bmad-build"];

fn generate_fact(rng: &mut fastrand::Rng) -> String {
    repeat_with(|| rng.lowercase()).take(16).collect()
}

struct Model {
    sandbox: Sandbox,
    rng: fastrand::Rng,
    skill: &'static str,
    /// Facts that several packs and the project may have.
    shared_facts: Vec<String>,
    pack_facts: [Vec<String>; 3],
    pack_hooks: [Option<String>; 3],
    local_facts: BTreeSet<String>,
    /// The project's edits of the packs' values. Only a forced update may overwrite them.
    reworded_facts: BTreeSet<String>,
    local_hook: Option<String>,
}

impl Model {
    fn publish_version(&mut self, index: usize) {
        let (rng, facts) = (&mut self.rng, &mut self.pack_facts[index]);
        facts.retain(|_| rng.u8(..3) > 0);
        facts.extend([generate_fact(rng), rng.choice(&self.shared_facts).unwrap().clone()]);
        *facts = Vec::from_iter(BTreeSet::from_iter(facts.drain(..)));
        self.pack_hooks[index] =
            rng.choice([None, Some("One."), Some("Two.")]).unwrap().map(str::to_owned);
        let hook = self.pack_hooks[index]
            .iter()
            .map(|hook| format!("on_complete = '{hook}'\n"))
            .collect::<String>();
        // One pack uses the old name of the skill, and one uses a group with rules.
        let (name, text) = match index {
            2 => ("all-code", format!("rules = {facts:?}\n[workflow]\n{hook}")),
            _ => (SKILL_NAMES[index], format!("[workflow]\npersistent_facts = {facts:?}\n{hook}")),
        };
        write_source(&self.sandbox, &format!("{}/{name}.toml", PACKS[index]), text);
    }

    fn resolve_facts(&self) -> BTreeSet<String> {
        serde_json::from_value(self.sandbox.resolve_value(self.skill, "/workflow/persistent_facts"))
            .unwrap()
    }

    fn add_local_fact(&mut self, fact: String) {
        self.sandbox.run_ok(&format!("add {} --team persistent_facts {fact}", self.skill));
        self.local_facts.insert(fact);
    }

    fn choose_pack_fact(&mut self) -> Option<String> {
        self.rng.choice(&(&self.resolve_facts() - &self.local_facts) - &self.reworded_facts)
    }

    fn assert_local_values_are_kept(&self, seed: u64) {
        let expected_facts = &self.local_facts | &self.reworded_facts;
        assert!(self.resolve_facts().is_superset(&expected_facts), "seed {seed}");
        if let Some(hook) = &self.local_hook {
            let actual = self.sandbox.resolve_value(self.skill, "/workflow/on_complete");
            assert_eq!(actual, json!(hook), "seed {seed}");
        }
    }

    fn remove_local_edits(&self) {
        for fact in &self.reworded_facts {
            self.sandbox.run_ok(&format!("remove {} --team rules {fact}", self.skill));
        }
        if self.local_hook.is_some() {
            self.sandbox.run_ok(&format!("unset {} --team on_complete", self.skill));
        }
    }

    fn run_random_step(&mut self) {
        let index = self.rng.usize(..PACKS.len());
        match self.rng.u8(..8) {
            0 => {
                let fact = generate_fact(&mut self.rng);
                self.add_local_fact(fact);
            }
            1 => {
                if let Some(fact) = self.choose_pack_fact() {
                    self.sandbox.run_ok(&format!("remove {} --team rules {fact}", self.skill));
                }
            }
            2 if self.skill == SKILL_NAMES[0] => {
                rename_skill(&self.sandbox, SKILL_NAMES[0], SKILL_NAMES[1]);
                self.skill = SKILL_NAMES[1];
                self.sandbox.run_ok("migrate");
            }
            3 => {
                if let Some(fact) = self.choose_pack_fact() {
                    let reworded = format!("{}{}", &fact[..14], self.rng.u8(10..100));
                    self.sandbox
                        .run_ok(&format!("replace {} --team {fact} {reworded}", self.skill));
                    self.reworded_facts.insert(reworded);
                }
            }
            4 => {
                let hook = generate_fact(&mut self.rng);
                self.sandbox.run_ok(&format!("set {} --team on_complete {hook}", self.skill));
                self.local_hook = Some(hook);
            }
            _ => {
                self.publish_version(index);
                let name = self.rng.choice(["", PACKS[index]]).unwrap();
                let output = self.sandbox.run(&format!("pack update {name}"));
                // An update exits 1 if it conflicts with a local edit.
                if self.reworded_facts.is_empty() && self.local_hook.is_none() {
                    output.assert_exit_code(0);
                }
            }
        }
    }
}

#[test]
fn stack_keeps_local_values_and_converges() {
    for seed in 0..10 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut model = Model {
            sandbox: Sandbox::with_overrides(&[]),
            skill: SKILL_NAMES[0],
            shared_facts: repeat_with(|| generate_fact(&mut rng)).take(3).collect(),
            rng,
            pack_facts: Default::default(),
            pack_hooks: Default::default(),
            local_facts: BTreeSet::new(),
            reworded_facts: BTreeSet::new(),
            local_hook: None,
        };
        rename_skill(&model.sandbox, SKILL_NAMES[1], SKILL_NAMES[0]);
        model.add_local_fact(model.shared_facts[0].clone());
        for (index, name) in PACKS.iter().enumerate() {
            model.publish_version(index);
            model.sandbox.run_ok(&format!("pack add ../{name} --team"));
        }
        for _ in 0..8 {
            model.run_random_step();
            model.assert_local_values_are_kept(seed);
        }
        model.remove_local_edits();

        let sandbox = &model.sandbox;
        sandbox.run_ok("pack update --force");
        let converged_files = sandbox.read_override_files();
        sandbox.run_ok("pack update");
        assert_eq!(sandbox.read_override_files(), converged_files, "seed {seed}");
        let expected_facts =
            model.pack_facts.iter().flatten().chain(&model.local_facts).cloned().collect();
        assert_eq!(model.resolve_facts(), expected_facts, "seed {seed}");
        let expected_hook = model.pack_hooks.iter().flatten().last().cloned().unwrap_or_default();
        assert_eq!(
            sandbox.resolve_value(model.skill, "/workflow/on_complete"),
            json!(expected_hook),
            "seed {seed}"
        );
        for index in 0..PACKS.len() {
            let status = get_pack_status(sandbox, index);
            assert_eq!([&status["behind"], &status["drifted"]], [&json!(false); 2], "seed {seed}");
        }
        for name in PACKS {
            sandbox.run_ok(&format!("pack remove {name}"));
        }
        assert_eq!(model.resolve_facts(), model.local_facts, "seed {seed}");
        assert!(
            !sandbox
                .read_override(&format!("{}.toml", model.skill))
                .contains("implementation_handoff"),
            "seed {seed}"
        );
    }
}
