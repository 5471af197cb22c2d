//! Concatenates hooks, such as `on_complete`, when two overrides set the same hook.

use crate::{
    bmad::{LayerStack, METADATA, NodeExt, OverrideId},
    document::{Comments, KeyPath, Node},
    error::Result,
    merge::LeafValue,
    project::Project,
    text::{find_secrets, is_blank},
};

pub(super) fn is_hook(key: &KeyPath) -> bool {
    key.len() == 2 && METADATA.string_or_list.iter().any(|name| name == key.name())
}

/// Returns the non-blank steps of `hook`, which is a string or an array of strings.
fn list_steps(hook: &Node) -> Vec<&Node> {
    let nodes = [hook].into_iter().chain(hook.elements());
    nodes.filter(|step| step.as_str().is_some_and(|text| !is_blank(text))).collect()
}

/// Returns whether `leaf` is a step that can be appended to a hook of `stack`. A step that contains
/// a secret is not joinable, so it is skipped like any other value with a secret.
pub(super) fn is_joinable(stack: &LayerStack, leaf: &LeafValue) -> bool {
    is_hook(&leaf.key)
        && stack.schema.look_up(&leaf.key).is_known()
        && leaf.value.as_str().is_some_and(|text| find_secrets(text).is_empty())
}

/// Appends `step` with its `comments` to the hook in `destination`, unless the hook contains it.
///
/// A string hook stays a string, with one paragraph per step, because a rendered skill does not
/// accept an array.
pub(super) fn append_step(
    project: &mut Project,
    destination: &OverrideId,
    step: &LeafValue,
    comments: Comments,
) -> Result<()> {
    let stack = project.get_stack(&destination.target);
    let document = stack.file(destination.layer).document()?;
    let hook = stack.get_local(destination.layer, &step.key);
    let mut steps = hook.map(list_steps).unwrap_or_default();
    let text = step.value.to_text();
    let paragraph = format!("\n\n{text}\n\n");
    let contains_step = |other: &&Node| format!("\n\n{}\n\n", other.to_text()).contains(&paragraph);
    if is_blank(&text) || steps.iter().any(contains_step) {
        return Ok(());
    }
    let path = document.root().resolve_path(&step.key);
    let is_nonempty_array = hook.is_some_and(|hook| !hook.is_empty());
    let joined = if is_nonempty_array {
        document.append_elements(&path, std::slice::from_ref(&step.value))?
    } else {
        steps.push(&step.value);
        let paragraphs: Vec<String> =
            steps.iter().map(|step| step.to_text().trim_end().to_owned()).collect();
        document.set_value(&path, &paragraphs.join("\n\n").as_str().into())?
    };
    // A value has at most one trailing comment, so the step's trailing comment becomes a leading
    // comment.
    let leading = comments.leading.into_iter().chain(comments.trailing).collect();
    let commented = joined.add_comments(&[(path, Comments { leading, trailing: None })])?;
    project.set_document(&destination.target, destination.layer, commented);
    Ok(())
}
