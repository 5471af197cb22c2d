//! `read-only-field`: a field whose override has no effect.

use super::CONFIG;
use crate::support::Sandbox;

#[test]
fn v7_roster_name_in_config_is_reported() {
    let sandbox = Sandbox::v7_with_overrides(&[
        ("bmad-agent-pm.toml", "agent.name = 'Pilot'"),
        (CONFIG, "agents.bmad-agent-pm.name = 'Skipper'"),
    ]);
    insta::assert_snapshot!(sandbox.run_rejected("check"), @"
    warning[read-only-field]: the roster takes this value from bmad-agent-pm, so `agents.bmad-agent-pm.name` has no effect
     --> _bmad/custom/config.toml:1:22
      |
    1 | agents.bmad-agent-pm.name = 'Skipper'
      |                      ^^^^
      |
      = help: Set `name` in bmad-agent-pm. Run `skilltailor edit bmad-agent-pm` to open it in the wizard.

    ------- stderr -------
    Found 1 warning.
    [exit code: 1]
    ");
}
