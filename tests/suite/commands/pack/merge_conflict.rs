//! `check --fix` on a pack record with a git conflict.

use serde_json::json;

use super::{RECORD, stack::write_source};
use crate::{
    TEAM,
    save::helpers::{format_facts_override, resolve_planner_facts},
    support::{CommandOutput, Sandbox},
};

#[test]
fn fix_merges_record_so_that_update_removes_values_of_both_sides() {
    let sandbox = Sandbox::with_overrides(&[]).with_git();
    let write_pack = |facts: &[&str]| {
        write_source(&sandbox, &format!("policy/{TEAM}"), format_facts_override(facts));
    };
    sandbox.run_ok("add planner --team persistent_facts Local.");
    for (facts, pack_command, git_command) in [
        (&["Base."][..], "pack add ../policy --team", "checkout -qb side"),
        (&["Base.", "Use TLS."], "pack update", "checkout -q -"),
        (&["Base.", "Host in the EU."], "pack update", "status"),
    ] {
        write_pack(facts);
        sandbox.run_ok(pack_command);
        sandbox.run_git("add -A");
        sandbox.run_git("commit -q -m change");
        sandbox.run_git(git_command);
    }
    let identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"];
    CommandOutput::capture(sandbox.create_command("git").args(identity).args(["merge", "side"]))
        .assert_exit_code(1);
    assert!(sandbox.read_override(RECORD).contains("<<<<<<<"));

    sandbox.run_ok("check --fix");
    let record = sandbox.read_override(RECORD);
    assert!(record.contains("Use TLS.") && record.contains("Host in the EU."), "{record}");
    write_pack(&["Base."]);
    sandbox.run_ok("pack update");
    assert_eq!(resolve_planner_facts(&sandbox), json!(["Local.", "Base."]));
}
