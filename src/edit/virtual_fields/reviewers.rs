//! A reviewer is `{ id, name, focus }`. Each array of reviewers stores it as an item whose
//! instruction surrounds the focus with the text that the array's default items share.

use crate::{
    bmad::{
        LayerStack, NodeExt, OverrideLayer, REVIEWERS_KEY, TargetSchema, extract_reviewer_template,
        find_placeholders,
    },
    document::{KeyPath, Node, Table},
    edit::{
        change::{FieldAction, FieldChange},
        error::EditError,
    },
    error::Result,
    text::is_blank,
};

const INSTRUCTION_FIELD: &str = "instruction";
const FOCUS_FIELD: &str = "focus";

/// One array of reviewers of a skill.
struct ReviewerArray<'a> {
    key: &'a KeyPath,
    /// `id` or `code`.
    code_field: &'a str,
    /// The text before and after the focus in an instruction.
    template: [String; 2],
}

impl<'a> ReviewerArray<'a> {
    fn new(schema: &'a TargetSchema, key: &'a KeyPath) -> Option<Self> {
        let (item_schema, code_field) = schema.look_up(key).field()?.get_keyed_item_schema()?;
        let defaults = schema.defaults.get_by_key(key).map_or(&[][..], Node::elements);
        let instructions: Vec<&str> =
            defaults.iter().filter_map(|item| item.get_str(INSTRUCTION_FIELD)).collect();
        // The instruction of a lens is followed by the skill itself, which has the content.
        let mut template = <[String; 2]>::default();
        if item_schema.requires_enabled_item {
            template = extract_reviewer_template(&instructions).unwrap_or_default();
            let mut placeholders =
                instructions.iter().flat_map(|text| find_placeholders(text)).map(|(_, name)| name);
            if let Some(name) = placeholders.find(|name| name.starts_with("diff"))
                && !template.concat().contains(name)
            {
                template[1] += &format!("\n\nThe change to review: {{{name}}}");
            }
        }
        Some(Self { key, code_field, template })
    }

    fn format_instruction(&self, focus: &str) -> Node {
        self.template.join(focus).as_str().into()
    }

    /// Converts the virtual `reviewer` to an item of this array.
    fn build_item(&self, reviewer: &Node) -> Result<Node> {
        let id = get_reviewer_id(reviewer)?;
        let mut item = Table::from([(self.code_field.to_owned(), id.as_str().into())]);
        for (name, value) in reviewer.members().filter(|(name, _)| *name != "id") {
            let (name, value) = self.convert_member(name, value);
            item.insert(name.to_owned(), value);
        }
        if !item.contains_key(INSTRUCTION_FIELD) {
            return Err(EditError::IncompleteReviewer { field: FOCUS_FIELD }.into());
        }
        Ok(item.into())
    }

    /// Converts a member of a virtual reviewer to the member of an item.
    fn convert_member<'b>(&self, name: &'b str, value: &Node) -> (&'b str, Node)
    where
        'a: 'b,
    {
        match name {
            "id" => (self.code_field, value.clone()),
            FOCUS_FIELD if is_blank(&value.to_text()) => (INSTRUCTION_FIELD, "".into()),
            FOCUS_FIELD => (INSTRUCTION_FIELD, self.format_instruction(&value.to_text())),
            _ => (name, value.clone()),
        }
    }
}

/// Returns the `id` of `reviewer`, or else one that is derived from its `name`.
fn get_reviewer_id(reviewer: &Node) -> Result<String> {
    let name = reviewer.get_str("name").unwrap_or_default().to_lowercase();
    let words: Vec<&str> = name
        .split(|character: char| !character.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    match reviewer.get_str("id") {
        Some(id) => Ok(id.to_owned()),
        None if words.is_empty() => Err(EditError::IncompleteReviewer { field: "name" }.into()),
        None => Ok(words.join("-")),
    }
}

/// Converts `item` of the array `key` to a virtual reviewer, whose focus is empty if the item is
/// disabled. Returns `None` if its instruction does not follow the array's template.
pub fn parse_reviewer(schema: &TargetSchema, key: &KeyPath, item: &Node) -> Option<Node> {
    let array = ReviewerArray::new(schema, key)?;
    let instruction = item.get_str(INSTRUCTION_FIELD)?;
    let [prefix, suffix] = &array.template;
    let focus = if is_blank(instruction) {
        ""
    } else {
        instruction.strip_prefix(prefix)?.trim_end().strip_suffix(suffix)?
    };

    let mut reviewer = Table::from([("id".to_owned(), item.get(array.code_field)?.clone())]);
    reviewer.extend(item.get("name").map(|name| ("name".to_owned(), name.clone())));
    // Any other member, such as `when`, is specific to the array.
    if item.members().count() != reviewer.len() + 1 {
        return None;
    }
    reviewer.insert(FOCUS_FIELD.to_owned(), focus.into());
    let mut reviewer = Node::from(reviewer);
    reviewer.source = item.source;
    reviewer.span = item.span.clone();
    Some(reviewer)
}

/// Returns the changes of each array of reviewers that make `change` in `layer`.
pub(super) fn expand_reviewer_change(
    stack: &LayerStack,
    layer: OverrideLayer,
    change: &FieldChange,
) -> Result<Vec<FieldChange>> {
    let mut changes = Vec::new();
    for (key, _) in stack.schema.list_reviewer_arrays() {
        let Some(array) = ReviewerArray::new(&stack.schema, key) else { continue };
        let local_root = stack.get_local(layer, &[]);
        let has_item = |root: Option<&Node>, id: &str| {
            root.is_some_and(|root| root.get_by_key(&key.join(id)).is_some())
        };
        let is_loaded = |id: &str| has_item(Some(stack.merged_through(layer)), id);

        match (&change.key[REVIEWERS_KEY.len()..], &change.action) {
            ([], FieldAction::Add(reviewers)) => {
                let items = reviewers.iter().map(|reviewer| array.build_item(reviewer));
                changes.push(FieldAction::Add(items.collect::<Result<_>>()?).for_key(key));
            }
            ([], FieldAction::Remove(reviewers)) => {
                let ids =
                    reviewers.iter().filter_map(|reviewer| reviewer.as_str().or(reviewer.code()));
                changes.extend(
                    ids.filter(|id| has_item(local_root, id))
                        .map(|id| FieldAction::Unset.for_key(&key.join(id))),
                );
            }
            ([], FieldAction::Replace { old, new }) => {
                changes.extend(
                    old.code()
                        .filter(|id| has_item(local_root, id))
                        .map(|id| FieldAction::Unset.for_key(&key.join(id))),
                );
                changes.push(FieldAction::Add(vec![array.build_item(new)?]).for_key(key));
            }
            ([], FieldAction::Unset) => changes.push(FieldAction::Unset.for_key(key)),
            ([], _) => return Err(EditError::SetOnArray { key: key.clone() }.into()),
            ([id], FieldAction::Set(reviewer) | FieldAction::Pin(reviewer)) => {
                let mut reviewer: Table =
                    reviewer.members().map(|(name, value)| (name.clone(), value.clone())).collect();
                reviewer.entry("id".to_owned()).or_insert(id.as_str().into());
                // A reviewer that is only disabled is not added to an array that never had it.
                if is_loaded(id) || reviewer.get(FOCUS_FIELD) != Some(&"".into()) {
                    changes.push(
                        FieldAction::Set(array.build_item(&reviewer.into())?)
                            .for_key(&key.join(id)),
                    );
                }
            }
            ([id], FieldAction::Unset) if !has_item(local_root, id) => {}
            ([id], action) if is_loaded(id) => changes.push(action.clone().for_key(&key.join(id))),
            ([id, name], FieldAction::Set(value) | FieldAction::Pin(value)) => {
                let (name, value) = array.convert_member(name, value);
                if is_loaded(id) || !has_reviewer(stack, layer, id) {
                    changes.push(FieldAction::Set(value).for_key(&array.key.join(id).join(name)));
                }
            }
            ([id, name], FieldAction::Unset) if is_loaded(id) => {
                let (name, _) = array.convert_member(name, &"".into());
                changes.push(FieldAction::Unset.for_key(&key.join(id).join(name)));
            }
            _ => {}
        }
    }
    if changes.is_empty() {
        let id = match (&change.action, change.key.get(REVIEWERS_KEY.len())) {
            (FieldAction::Remove(reviewers), None) => reviewers.first().map(|reviewer| {
                reviewer.code().map_or_else(|| reviewer.to_text().into_owned(), str::to_owned)
            }),
            (_, id) => id.cloned(),
        };
        let id = id.unwrap_or_default();
        let is_inherited = has_reviewer(stack, layer, &id);
        return Err(EditError::ReviewerNotFound {
            target: stack.target().clone(),
            layer,
            id,
            is_inherited,
        }
        .into());
    }
    Ok(changes)
}

/// Returns whether any array of reviewers in `stack`, merged through `layer`, has the item `id`.
fn has_reviewer(stack: &LayerStack, layer: OverrideLayer, id: &str) -> bool {
    let mut arrays = stack.schema.list_reviewer_arrays();
    arrays.any(|(key, _)| stack.merged_through(layer).get_by_key(&key.join(id)).is_some())
}
