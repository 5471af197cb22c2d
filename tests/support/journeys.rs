//! End-to-end wizard scenarios at 80×24, run on the sample project and on a real install.

use serde_json::json;
use skilltailor::bmad::Target;

use super::{Sandbox, driver::TuiDriver};

/// The skills and fields that the scenarios edit, which differ between installs.
pub struct ScenarioTargets {
    pub agent_name: &'static str,
    pub agent: &'static str,
    pub other_agent: &'static str,
    /// A workflow with a template, and that template's field.
    pub document: (&'static str, &'static str),
    pub brief: &'static str,
    pub review_layer: &'static str,
    /// Whether other lists have `review_layer` too, so that the wizard asks which to change.
    pub is_reviewer_shared: bool,
}

fn get_last_entry(list: serde_json::Value) -> serde_json::Value {
    list.as_array().and_then(|entries| entries.last().cloned()).unwrap_or_default()
}

/// Runs each scenario from the home screen to the saved file, and asserts its keystroke count.
pub fn run_scenarios(sandbox: &Sandbox, targets: &ScenarioTargets) {
    let ScenarioTargets {
        agent_name,
        agent,
        other_agent,
        document: (document, template),
        brief,
        review_layer,
        is_reviewer_shared,
    } = targets;
    let run_scenario = |key_count: usize, script: &str, expected_preview: &str| {
        let mut driver = TuiDriver::new(sandbox);
        driver.send_keys(script).assert_shows(expected_preview).save();
        assert_eq!(driver.key_count, key_count, "{script}");
    };

    run_scenario(
        6,
        &format!("/ <{agent_name}> enter enter <Fares change in May.> enter"),
        "+ Fares change in May.",
    );
    assert_eq!(
        get_last_entry(sandbox.resolve_value(agent, "/agent/persistent_facts")),
        "Fares change in May."
    );

    run_scenario(
        7,
        "g / <remember> enter enter <We host in the EU.> enter",
        "+ We host in the EU.",
    );
    for agent in [agent, other_agent] {
        assert_eq!(
            get_last_entry(sandbox.resolve_value(agent, "/agent/persistent_facts")),
            "We host in the EU."
        );
    }

    run_scenario(
        9,
        &format!("g / <tone> enter / <{agent_name}> enter ctrl-u <Terse.> enter"),
        "+ Terse.",
    );
    assert_eq!(sandbox.resolve_value(agent, "/agent/communication_style"), "Terse.");
    assert!(!sandbox.read_override(&format!("{agent}.toml")).contains("Terse."));

    let item = "<GL> enter <Glossary> enter enter <One.> ctrl-j <Two.> ctrl-j <Three.> enter";
    run_scenario(13, &format!("g / <add a menu> enter / <{agent_name}> enter {item}"), "menu.GL");
    assert_eq!(
        get_last_entry(sandbox.resolve_value(agent, "/agent/menu")),
        json!({"code": "GL", "description": "Glossary", "prompt": "One.\nTwo.\nThree."})
    );

    let has_multiple_templates = sandbox
        .open_project()
        .get_stack(&Target::from_name(document))
        .schema
        .fields
        .keys()
        .filter(|key| key.name().ends_with("_template"))
        .count()
        > 1;
    let copy_name = format!("{document}-{}.md", template.replace('_', "-"));
    run_scenario(
        8 + usize::from(has_multiple_templates),
        &format!(
            "g / <template> enter / <{document}> enter {} enter",
            if has_multiple_templates { "enter" } else { "" }
        ),
        &copy_name,
    );
    assert_eq!(
        sandbox.resolve_value(document, &format!("/workflow/{template}")),
        format!("{{project-root}}/_bmad/custom/{copy_name}")
    );
    assert!(sandbox.read_override(&copy_name).contains("# "));

    run_scenario(
        9,
        &format!("g / <publish> enter / <{brief}> enter enter <Publish it to the wiki.> enter"),
        "+ Publish it to the wiki.",
    );
    assert_eq!(
        sandbox.resolve_value(brief, "/workflow/external_handoffs"),
        json!(["Publish it to the wiki."])
    );

    run_scenario(
        6 + usize::from(*is_reviewer_shared),
        &format!(
            "/ <build review layers> enter down space {}",
            if *is_reviewer_shared { "enter" } else { "" }
        ),
        &format!("review_layers.{review_layer}"),
    );
    assert_eq!(
        sandbox.resolve_value("bmad-build", "/workflow/review_layers/0"),
        json!({"id": review_layer, "instruction": ""})
    );

    let member = "<gull> enter <Gull> enter <🐦> enter <Lookout> enter <Sees trouble early.> enter enter enter";
    run_scenario(14, &format!("g / <party> enter enter enter {member}"), "party_members.gull");
    assert_eq!(
        get_last_entry(sandbox.resolve_value("bmad-party-mode", "/workflow/party_members"))["persona"],
        "Sees trouble early."
    );

    run_scenario(6, &format!("/ <{agent_name} style> enter tab d"), "- Terse.");
    assert_ne!(sandbox.resolve_value(agent, "/agent/communication_style"), "Terse.");

    sandbox.clear_overrides();
    sandbox.write_override(
        &format!("{agent}.toml"),
        "# From a teammate.\n[agent]\nrole = \"Guards the scope.\"\n",
    );
    TuiDriver::new(sandbox)
        .send_keys("o")
        .assert_shows("+ Guards the scope.")
        .assert_shows("skills (1)")
        .assert_selects(agent);
}
