//! The fields of a form, and the conversion of their text into field changes.

use serde::{Deserialize, Serialize};

use super::field::FormField;
use crate::{
    bmad::{
        FieldSchema, ItemSchema, LayerStack, NodeExt, OverrideLayer, RULES_KEY,
        extract_reviewer_template, infer_field_schema, is_virtual_key,
    },
    document::{KeyPath, Node, Table, as_toml},
    edit::{FieldAction, FieldChange, get_merged_value, parse_field_value, parse_list_entry},
    error::Result,
    project::Project,
    text::list_markdown_items,
    tui::screens::error::ScreenError,
};

/// The name of the form field for a new roster entry's key.
const ROSTER_CODE_FIELD: &str = "code";

/// The action that runs when a form is submitted. Autosaved drafts store this type.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FormPurpose {
    /// Sets the field's value.
    Set,
    /// Adds an entry, an item or a roster entry.
    Add,
    /// Replaces this entry of the array.
    Replace(#[serde(with = "as_toml")] Node),
    /// Changes the members of an existing item.
    EditItem,
}

pub struct FormModel {
    pub fields: Vec<FormField>,
    /// The key of the edited field, or of the item if `purpose` is `EditItem`.
    pub key: KeyPath,
    pub purpose: FormPurpose,
    /// The schema of the array or roster, if `fields` are the members of one of its tables.
    container_schema: Option<FieldSchema>,
}

impl FormModel {
    /// Creates the fields for `key`, filled with its value in `stack` merged through `layer`.
    pub fn new(
        stack: &LayerStack,
        layer: OverrideLayer,
        key: &KeyPath,
        purpose: FormPurpose,
    ) -> Self {
        let merged_value = get_merged_value(stack, layer, key);
        let merged_value = merged_value.as_ref();
        let edits_item = matches!(purpose, FormPurpose::EditItem);
        let field_key = if edits_item { key.parent() } else { key.clone() };
        let schema = match stack.schema.look_up(&field_key).field() {
            Some(schema) => schema.clone(),
            None => infer_field_schema(key.name(), merged_value.unwrap_or(&"".into())),
        };
        let initial_value = match &purpose {
            FormPurpose::Set | FormPurpose::EditItem => merged_value,
            FormPurpose::Replace(entry) => Some(entry),
            FormPurpose::Add => None,
        };
        let Some(item_schema) = &schema.item_schema else {
            let fields = vec![build_value_field(schema, &purpose, initial_value)];
            return Self { fields, key: key.clone(), purpose, container_schema: None };
        };
        let mut fields = match initial_value {
            Some(item) => build_existing_item_fields(item_schema, item),
            None => build_new_item_fields(item_schema, stack.schema.defaults.get_by_key(key)),
        };
        if schema.is_roster() && initial_value.is_none() {
            fields.insert(0, build_roster_code_field());
        }
        // Changing the code of an inherited item would add a second item and keep the inherited
        // item.
        // The id of a virtual reviewer is derived from its name.
        if is_virtual_key(key)
            || edits_item && stack.get_inherited_root(layer).get_by_key(key).is_some()
        {
            fields.retain(|field| Some(field.name()) != item_schema.key_field.as_deref());
        }
        Self { fields, key: key.clone(), purpose, container_schema: Some(schema) }
    }

    /// Returns whether the form edits the members of a table, and not a single value.
    pub fn is_table(&self) -> bool {
        self.container_schema.is_some()
    }

    pub fn is_addition(&self) -> bool {
        matches!(self.purpose, FormPurpose::Add)
    }

    /// Returns whether the form is valid in either layer, because it edits no existing entry.
    pub fn can_switch_layer(&self) -> bool {
        matches!(self.purpose, FormPurpose::Add | FormPurpose::Set)
    }

    pub fn is_changed(&self) -> bool {
        self.fields.iter().any(FormField::is_changed)
    }

    fn is_roster(&self) -> bool {
        self.container_schema.as_ref().is_some_and(FieldSchema::is_roster)
    }

    fn item_schema(&self) -> Option<&ItemSchema> {
        self.container_schema.as_ref()?.item_schema.as_ref()
    }

    /// Returns whether `field` contains the `code` or `id` that identifies the item.
    fn is_code_field(&self, field: &FormField) -> bool {
        match self.container_schema.as_ref().and_then(FieldSchema::get_keyed_item_schema) {
            Some((_, key_field)) => field.name() == key_field,
            None => self.is_roster() && field.name() == ROSTER_CODE_FIELD,
        }
    }

    /// Returns the index of the field to focus first. This skips the code of an existing item.
    pub fn get_initial_focus(&self) -> usize {
        let skips_code = matches!(self.purpose, FormPurpose::EditItem)
            && self.fields.len() > 1
            && self.is_code_field(&self.fields[0]);
        if skips_code { 1 } else { 0 }
    }

    /// Fails if `field` is the item's code and is blank.
    pub fn validate_code(&self, field: &FormField) -> Result<()> {
        if self.is_code_field(field) && field.is_blank() {
            return Err(ScreenError::MissingItemCode { field_name: field.name().to_owned() }.into());
        }
        Ok(())
    }

    /// Returns whether Enter on the field at `index` submits the form: either it is the last field,
    /// or it is non-blank and both it and all later fields are in the item schema's `one_of` (such
    /// as `skill` and `prompt`).
    pub fn can_submit_from(&self, index: usize) -> bool {
        let remaining_fields = &self.fields[index + 1..];
        if remaining_fields.is_empty() {
            return true;
        }
        let is_alternative = |field: &FormField| {
            self.item_schema().is_some_and(|schema| schema.one_of.contains(&field.schema.name))
        };
        let field = &self.fields[index];
        is_alternative(field) && !field.is_blank() && remaining_fields.iter().all(is_alternative)
    }

    /// Returns the key of the edited item. For a new item, it uses the code typed so far.
    pub fn get_item_key(&self) -> Option<KeyPath> {
        match self.purpose {
            FormPurpose::EditItem => Some(self.key.clone()),
            FormPurpose::Add => {
                let code_field = self
                    .fields
                    .iter()
                    .find(|field| self.is_code_field(field) && !field.is_blank())?;
                Some(self.key.join(code_field.text().trim()))
            }
            FormPurpose::Set | FormPurpose::Replace(_) => None,
        }
    }

    /// Converts the text of the fields into changes to `stack`. A blank `Add` form produces no
    /// change, and a blank `Replace` form removes the entry.
    pub fn build_changes(&self, project: &Project, stack: &LayerStack) -> Result<Vec<FieldChange>> {
        let is_blank = self.fields.iter().all(FormField::is_blank);
        let action = match &self.purpose {
            FormPurpose::Set => FieldAction::Set(self.parse_value(project, stack)?),
            FormPurpose::EditItem => return self.build_member_changes(project, stack, &self.key),
            FormPurpose::Add if is_blank || !self.is_changed() => return Ok(Vec::new()),
            FormPurpose::Add => {
                for field in &self.fields {
                    self.validate_code(field)?;
                }
                if self.is_roster() {
                    let entry_key = self.key.join(self.fields[0].text().trim());
                    return self.build_member_changes(project, stack, &entry_key);
                }
                FieldAction::Add(match self.split_pasted_rules() {
                    Some(rules) => rules,
                    None => vec![self.parse_value(project, stack)?],
                })
            }
            FormPurpose::Replace(old) if is_blank => FieldAction::Remove(vec![old.clone()]),
            FormPurpose::Replace(old) => {
                FieldAction::Replace { old: old.clone(), new: self.parse_value(project, stack)? }
            }
        };
        Ok(vec![action.for_key(&self.key)])
    }

    /// Returns one rule for each item, if the form adds rules and its text is a Markdown list.
    fn split_pasted_rules(&self) -> Option<Vec<Node>> {
        let text = self.fields[0].text().trim_start();
        let starts_like_list = text.starts_with(|character: char| {
            "-*+#".contains(character) || character.is_ascii_digit()
        });
        if self.key != *RULES_KEY || !starts_like_list {
            return None;
        }
        let rules: Vec<Node> =
            list_markdown_items(text).iter().map(|rule| rule.as_str().into()).collect();
        if rules.is_empty() { None } else { Some(rules) }
    }

    /// Parses the whole form as one value: a table, the field's value, or an array entry.
    fn parse_value(&self, project: &Project, stack: &LayerStack) -> Result<Node> {
        if self.is_table() {
            return self.parse_table(project, stack);
        }
        let text = self.fields[0].normalize_text(project, stack);
        match self.purpose {
            FormPurpose::Set => parse_field_value(stack, &self.key, &text),
            _ => parse_list_entry(stack, &self.key, &text),
        }
    }

    /// Builds a table from the changed fields, on top of the replaced entry if there is one.
    fn parse_table(&self, project: &Project, stack: &LayerStack) -> Result<Node> {
        let mut table: Table = match &self.purpose {
            FormPurpose::Replace(old) => {
                old.members().map(|(name, value)| (name.clone(), value.clone())).collect()
            }
            _ => Table::default(),
        };
        for field in self.fields.iter().filter(|field| field.is_changed()) {
            if field.is_blank() {
                table.shift_remove(field.name());
            } else {
                table.insert(field.name().to_owned(), field.parse_member_value(project, stack)?);
            }
        }
        Ok(table.into())
    }

    /// Builds one change under `item_key` for each changed field. Unchanged fields are omitted, so
    /// that replaying the draft keeps external changes to them.
    fn build_member_changes(
        &self,
        project: &Project,
        stack: &LayerStack,
        item_key: &KeyPath,
    ) -> Result<Vec<FieldChange>> {
        let mut changed_fields: Vec<&FormField> =
            self.fields.iter().filter(|field| field.is_changed()).collect();
        // The code of a new roster entry is part of `item_key`, and not a member.
        if self.is_addition() {
            changed_fields.retain(|field| !self.is_code_field(field));
        }
        // The code changes last, because the other changes address the item by its old code.
        changed_fields.sort_by_key(|field| self.is_code_field(field));
        let mut changes = Vec::new();
        for field in changed_fields {
            let action = if field.is_blank() && !self.stores_blank_value(field) {
                FieldAction::Unset
            } else {
                FieldAction::Set(field.parse_member_value(project, stack)?)
            };
            changes.push(action.for_key(&item_key.join(field.name())));
        }
        Ok(changes)
    }

    /// Returns whether a blank `field` is written instead of removed. This applies to roster
    /// entries, and to the member whose empty value disables an item.
    fn stores_blank_value(&self, field: &FormField) -> bool {
        let marker = self.item_schema().and_then(|schema| schema.disabled_marker.as_ref());
        self.is_roster()
            || marker.is_some_and(|marker| marker.value.is_empty() && marker.field == field.name())
    }
}

/// Builds the only field of a form that edits a scalar value or one array entry.
fn build_value_field(
    schema: FieldSchema,
    purpose: &FormPurpose,
    value: Option<&Node>,
) -> FormField {
    let ty = match purpose {
        FormPurpose::Set => value.map_or(schema.value_type, Node::value_type),
        _ => schema.element_type.unwrap_or_default(),
    };
    let text = value.map(|value| Node::from(&*value.to_text()));
    FormField::new(FieldSchema { value_type: ty, ..schema }, text.as_ref())
}

fn build_existing_item_fields(item_schema: &ItemSchema, item: &Node) -> Vec<FormField> {
    let members = item_schema.fields.iter();
    members.map(|member| FormField::new(member.clone(), item.get(&member.name))).collect()
}

/// Builds the empty fields of a new item. A reviewer's instruction starts with the text that the
/// reviewers in `default_items` have in common.
fn build_new_item_fields(item_schema: &ItemSchema, default_items: Option<&Node>) -> Vec<FormField> {
    let default_items = default_items.map(Node::elements).unwrap_or_default();
    let build_field = |member: &FieldSchema| {
        if item_schema.requires_enabled_item && item_schema.required_fields.contains(&member.name) {
            let instructions: Vec<&str> =
                default_items.iter().filter_map(|item| item.get_str(&member.name)).collect();
            if let Some([prefix, suffix]) = extract_reviewer_template(&instructions) {
                return FormField::from_reviewer_template(member.clone(), &prefix, &suffix);
            }
        }
        FormField::new(member.clone(), None)
    };
    item_schema.fields.iter().map(build_field).collect()
}

fn build_roster_code_field() -> FormField {
    let schema = FieldSchema {
        name: ROSTER_CODE_FIELD.to_owned(),
        help: "A short identifier for the new roster entry.".to_owned(),
        ..FieldSchema::default()
    };
    FormField::new(schema, None)
}
