//! Builds the example changes of a goal, from the targets and the words of a query.

use indexmap::IndexMap;

use crate::{
    bmad::{FieldSchema, LayerStack, OverrideLayer, REVIEWERS_KEY, Target, get_example, get_label},
    document::{KeyPath, Node},
    draft::{Draft, Operation},
    edit::{FieldAction, FieldChange, parse_field_value, parse_list_entry},
    guide::{
        goals::Goal,
        ranking::{find_named_group, find_named_target},
    },
    patch::PatchOperation,
    project::Project,
};
/// An example of how to accomplish a goal in a project.
pub enum GoalExample {
    /// Shows the values and files that this target loads on activation.
    ShowCost(Target),
    Patch(Box<PatchOperation>),
    /// Searches the shipped files for this text.
    SearchShipped(String),
    /// Applies `change` to `layer` of `targets`, which is the name of a target or a group.
    Change {
        targets: String,
        layer: OverrideLayer,
        change: Box<FieldChange>,
    },
}

/// Returns the examples for `goal`. They use the target or group that `query` names, and its words.
pub fn list_goal_examples(project: &Project, goal: &Goal, query: &str) -> Vec<GoalExample> {
    let mut candidates = goal.list_targets(project);
    let named_target = find_named_target(project, goal, query, &candidates).cloned();
    let group = match &named_target {
        Some(_) => None,
        None => find_named_group(project, query, &candidates)
            .map(|(group, _)| group)
            .or(goal.default_group()),
    };
    let is_selected = |target: &Target| match group {
        Some(group) => group.contains_target(&project.install, target),
        None => Some(target) == named_target.as_ref(),
    };
    candidates.sort_by_cached_key(|target| !is_selected(target));

    if let Some(patch) = goal.patch {
        return Vec::from_iter(
            candidates.iter().find_map(|skill| patch.build_example(project, skill, query)),
        );
    }
    if goal.shows_cost {
        return candidates.into_iter().take(1).map(GoalExample::ShowCost).collect();
    }

    // Each distinct field gets one example, in the first target that accepts it.
    let draft = Draft::new(project.clone());
    let mut examples: IndexMap<String, GoalExample> = IndexMap::new();
    for (target, key) in candidates.iter().flat_map(|target| goal.find_fields(project, target)) {
        let label = get_label(&key);
        if examples.contains_key(&label) {
            continue;
        }
        let Some(change) = build_example_change(goal, &project.get_stack(&target), &key, query)
        else {
            continue;
        };
        let (layer, _) = goal.recommend_layer(&key);
        if draft
            .dry_run(&[Operation::change_field(&target, layer, change.clone())])
            .rejection
            .is_some()
        {
            log::debug!("skipping the example for `{key}`, which {target} rejects");
            continue;
        }
        let targets = group
            .filter(|_| is_selected(&target))
            .map_or(target.name(), |group| group.name())
            .to_owned();
        examples.insert(label, GoalExample::Change { targets, layer, change: change.into() });
    }
    // A field whose label the query mentions comes first.
    examples.sort_by_cached_key(|label, _| !mentions_label(query, label));
    examples.into_values().collect()
}

/// Returns whether `query` contains the first word of `label`.
pub fn mentions_label(query: &str, label: &str) -> bool {
    label.split(' ').next().is_some_and(|word| query.to_lowercase().contains(&word.to_lowercase()))
}

/// Returns the change that adds or sets `key` in `stack`, with the value in `query` or else an
/// example value. Returns `None` if there is no value of the field's type.
fn build_example_change(
    goal: &Goal,
    stack: &LayerStack,
    key: &KeyPath,
    query: &str,
) -> Option<FieldChange> {
    let text = match goal.extract_value(query) {
        Some(topic) if *key == *REVIEWERS_KEY => {
            let focus = format!("Look for {} problems.", topic.to_lowercase());
            Node::from_iter([("name", topic.as_str()), ("focus", &focus)]).to_string()
        }
        Some(text) if key.name() != "finalize_reviewers" => text,
        _ => goal.example.as_deref().or(get_example(key))?.to_owned(),
    };
    let action = if stack.schema.look_up(key).field().is_some_and(FieldSchema::is_appendable) {
        FieldAction::Add(vec![parse_list_entry(stack, key, &text).ok()?])
    } else {
        FieldAction::Set(parse_field_value(stack, key, &text).ok()?)
    };
    Some(action.for_key(key))
}
