//! After an edit of each field, BMad's resolver returns the previewed values.

use serde_json::json;
use skilltailor::{
    self,
    bmad::{FieldSchema, LayerStack, NodeExt, OverrideLayer},
    document::{KeyPath, Node, Value, ValueType},
    draft::{Draft, Operation},
    edit::{FieldAction, FieldChange},
};

use crate::support::{
    Sandbox,
    driver::TuiDriver,
    journeys::{ScenarioTargets, run_scenarios},
    lab::LATEST,
};

/// Returns a value of the type of `field` that differs from `current`.
fn create_different_value(
    field: &FieldSchema,
    current: Option<&Node>,
    layer: OverrideLayer,
) -> Node {
    match (field.value_type, current.map(|node| &node.value)) {
        (ValueType::Boolean, flag) => {
            Value::Boolean(!matches!(flag, Some(Value::Boolean(true)))).into()
        }
        (ValueType::Integer, _) => Value::Integer(layer as i64 + 1).into(),
        (ValueType::Array, _) => vec![Node::from("pm")].into(),
        _ => format!("{layer}'s \"{}\" 값\\\nsecond line", field.name).as_str().into(),
    }
}

/// Returns changes to `field`. For a list of items, they set each field of one default item and of
/// one new item.
fn create_changes(
    stack: &LayerStack,
    key: &KeyPath,
    field: &FieldSchema,
    layer: OverrideLayer,
) -> Vec<FieldChange> {
    let current = stack.merged_through(layer).get_by_key(key);
    let Some(item_schema) = &field.item_schema else {
        let entry = || format!("{layer} entry").as_str().into();
        return vec![
            if field.value_type == ValueType::Array {
                FieldAction::Add(vec![entry()])
            } else {
                FieldAction::Set(create_different_value(field, current, layer))
            }
            .for_key(key),
        ];
    };
    let fields = || {
        item_schema.fields.iter().filter(|member| {
            Some(&member.name) != item_schema.key_field.as_ref() && member.name != "skill"
        })
    };
    if item_schema.key_field.is_none() && !field.is_roster() {
        return vec![
            FieldAction::Add(vec![Node::from(
                fields()
                    .map(|member| {
                        (member.name.clone(), create_different_value(member, None, layer))
                    })
                    .collect::<skilltailor::document::Table>(),
            )])
            .for_key(key),
        ];
    }
    let default_code = current.and_then(|list| {
        list.elements()
            .first()
            .and_then(Node::code)
            .or(list.members().next().map(|(code, _)| code.as_str()))
    });
    let codes = default_code.map(str::to_owned).into_iter().chain([format!("new-{layer}")]);
    codes
        .flat_map(|code| {
            fields().map(move |member| {
                FieldAction::Set(create_different_value(member, None, layer))
                    .for_key(&key.join(&code).join(&member.name))
            })
        })
        .collect()
}

fn assert_resolver_matches_preview(release: &str) {
    let sandbox = Sandbox::install_bmad(release);
    let mut draft = Draft::new(sandbox.open_project());
    let install = draft.project().install.clone();
    for target in install.list_targets() {
        for (key, field) in
            install.get_schema(target).fields.iter().filter(|(_, field)| !field.is_read_only)
        {
            for layer in OverrideLayer::ALL {
                let changes = create_changes(&draft.project().get_stack(target), key, field, layer);
                let applied = draft
                    .apply(
                        changes
                            .into_iter()
                            .map(|change| Operation::change_field(target, layer, change))
                            .collect(),
                    )
                    .unwrap();
                assert!(applied.has_changed, "{target} {key} {layer}");
                let preview = json!(draft.project().get_stack(target).merged());
                draft.save(&[]).unwrap();
                assert_eq!(
                    sandbox.resolve_value(target, "").to_string(),
                    preview.to_string(),
                    "{target} {key} {layer}"
                );
            }
        }
    }
    if release == LATEST {
        sandbox.run_renderer("bmad-build").assert_exit_code(0);
    }
}

#[test]
fn resolver_matches_preview_on_6_5() {
    assert_resolver_matches_preview("6.5.0");
}

#[test]
fn resolver_matches_preview_on_6_10() {
    assert_resolver_matches_preview("6.10.0");
}

#[test]
fn resolver_matches_preview_on_6_12() {
    assert_resolver_matches_preview(LATEST);
}

#[test]
fn wizard_scenarios_save_expected_values() {
    let targets = ScenarioTargets {
        agent_name: "john",
        agent: "bmad-agent-pm",
        other_agent: "bmad-agent-dev",
        document: ("bmad-prd", "prd_template"),
        brief: "bmad-product-brief",
        review_layer: "blind-hunter",
        is_reviewer_shared: true,
    };
    let sandbox = Sandbox::install_bmad(LATEST);
    run_scenarios(&sandbox, &targets);
    TuiDriver::new(&sandbox).send_keys("/ <confluence>").assert_shows("external_handoffs");
}
