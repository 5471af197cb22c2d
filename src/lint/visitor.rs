//! Traverses the values of one file along the target's schema, and calls the rules on each.
//!
//! One cause should produce one diagnostic, so the traversal of a value usually stops at the first
//! rule that reports it.

use std::collections::HashMap;

use super::{
    checker::Checker,
    custom_fields::{contains_known_name, infer_custom_field_schema, is_custom_field},
    diagnostic::Diagnostic,
    located_value::LocatedValue,
    rules::{
        ambiguous_config, bad_item_key, conditional_reviewers, config_not_read,
        duplicate_entry::DuplicateEntryFinder, duplicate_item::DuplicateItemFinder, empty_list,
        halts_skill, hidden_rule, incomplete_item, machine_path, misplaced_field, missing_file,
        missing_prefix, missing_skill, read_only_field, same_as_inherited, unknown_choice,
        unknown_field, unknown_placeholder, unknown_step, unresolved_placeholder,
        unsupported_value, unused_field, wrong_type,
    },
};
use crate::{
    bmad::{
        Choices, FieldSchema, ItemSchema, Layer, NodeExt, SchemaNode, is_ordered_step,
        parse_path_reference, parse_skill_reference,
    },
    document::{Node, ValueType},
    text::is_blank,
};

/// Checks every value under `root`, which is the root table of the file of `checker`.
pub(super) fn check_values(checker: &Checker, root: &LocatedValue) -> Vec<Diagnostic> {
    let mut visitor = Visitor { checker, diagnostics: Vec::new() };
    visitor.visit_table(root);
    visitor.diagnostics
}

struct Visitor<'a> {
    checker: &'a Checker<'a>,
    diagnostics: Vec<Diagnostic>,
}

impl Visitor<'_> {
    /// Records `diagnostics`, and returns whether there were any.
    fn report_all(&mut self, diagnostics: impl IntoIterator<Item = Diagnostic>) -> bool {
        let previous_count = self.diagnostics.len();
        self.diagnostics.extend(diagnostics);
        self.diagnostics.len() > previous_count
    }

    /// Reports `value` if `field` does not accept its type, and returns whether it did so.
    fn report_invalid_type(&mut self, value: &LocatedValue, field: &FieldSchema) -> bool {
        if !value.node.is_json_compatible() {
            return self.report_all(unsupported_value::check_json_compatible(self.checker, value));
        }
        self.report_all(wrong_type::check_type(self.checker, value, field))
    }

    /// Visits the members of the root, or of a table that the schema declares.
    fn visit_table(&mut self, table: &LocatedValue) {
        let checker = self.checker;
        let schema = checker.schema();
        for member in table.members() {
            match schema.look_up(&member.key) {
                SchemaNode::Field(field) => {
                    if !self.report_all(unused_field::check_field_used(checker, &member)) {
                        self.visit_field(&member, field, checker.get_inherited_value(&member.key));
                    }
                }
                SchemaNode::Table if member.is_table() => self.visit_table(&member),
                SchemaNode::Table => {
                    self.report_invalid_type(&member, &create_field_schema(ValueType::Table));
                }
                _ => {
                    let first_index = self.diagnostics.len();
                    self.visit_undeclared(&member, &schema.list_member_names(&table.key));
                    halts_skill::escalate_undeclared_key_diagnostics(
                        checker,
                        &mut self.diagnostics[first_index..],
                    );
                }
            }
        }
    }

    /// Visits a `value` whose key the schema does not declare. `sibling_names` are the names that
    /// the schema declares in the same table.
    fn visit_undeclared(&mut self, value: &LocatedValue, sibling_names: &[&str]) {
        let checker = self.checker;
        if self.report_all(unsupported_value::check_json_compatible(checker, value))
            || self.report_all(ambiguous_config::check_override_setting(checker, value))
        {
            return;
        }
        let is_custom = is_custom_field(checker, &value.key);
        if value.is_table() && (is_custom || contains_known_name(checker, value)) {
            if !is_custom
                && self.report_all(misplaced_field::check_header(checker, value, sibling_names))
            {
                return;
            }
            for member in value.members() {
                self.visit_undeclared(&member, &[]);
            }
        } else if is_custom {
            let field = infer_custom_field_schema(checker, value);
            self.visit_field(value, &field, checker.get_inherited_value(&value.key));
        } else {
            let diagnostic = unknown_field::check_outdated_name(checker, value)
                .or_else(|| misplaced_field::check_parent_table(checker, value))
                .or_else(|| unknown_field::check_unknown_name(checker, value, sibling_names));
            self.report_all(diagnostic);
        }
    }

    /// Visits the `value` of a field of a table, which BMad merges with `inherited`.
    fn visit_field(&mut self, value: &LocatedValue, field: &FieldSchema, inherited: Option<&Node>) {
        if self.report_invalid_type(value, field) {
            return;
        }
        match (value.node.value_type(), &field.item_schema) {
            (ValueType::Table, Some(item_schema)) => self.visit_roster(value, item_schema),
            (ValueType::Array, _) => {
                self.visit_array(value, field, inherited.map_or(&[], Node::elements));
            }
            _ if self.checker.schema().is_config() => self.visit_setting(value, field),
            _ => self.visit_scalar(value, field, inherited),
        }
    }

    fn visit_scalar(
        &mut self,
        value: &LocatedValue,
        field: &FieldSchema,
        inherited: Option<&Node>,
    ) {
        let checker = self.checker;
        if self.report_all(halts_skill::check_blank_field(checker, value)) {
            return;
        }
        if inherited == Some(value.node) {
            self.report_all(same_as_inherited::check_repeated_value(checker, value));
        } else if !self.report_all(read_only_field::check_field_writable(checker, value, field)) {
            self.visit_text(value, field);
            if field.is_handoff {
                self.report_all(hidden_rule::check_team_rules(checker, value));
            }
        }
    }

    fn visit_setting(&mut self, setting: &LocatedValue, field: &FieldSchema) {
        if self.report_all(halts_skill::check_setting_value(self.checker, setting)) {
            return;
        }
        let previous_count = self.diagnostics.len();
        self.visit_text(setting, field);
        if self.diagnostics.len() == previous_count {
            self.report_all(config_not_read::check_setting_applied(self.checker, setting));
        }
    }

    fn visit_roster(&mut self, roster: &LocatedValue, item_schema: &ItemSchema) {
        for agent in roster.members() {
            if self.report_all(ambiguous_config::check_override_setting(self.checker, &agent))
                || self.report_invalid_type(&agent, &create_field_schema(ValueType::Table))
            {
                continue;
            }
            self.visit_item(&agent, item_schema, None);
            self.report_all(read_only_field::check_roster_agent(self.checker, &agent));
        }
    }

    fn visit_array(&mut self, array: &LocatedValue, field: &FieldSchema, inherited: &[Node]) {
        let checker = self.checker;
        self.report_all(empty_list::check_empty_array(checker, array, inherited));
        if let Some((item_schema, key_field)) = field.get_keyed_item_schema() {
            self.visit_keyed_array(array, item_schema, key_field, inherited);
            return;
        }
        if checker.layer == Layer::Default {
            self.report_all(bad_item_key::check_consistent_keys(checker, array));
        }
        let mut duplicates = DuplicateEntryFinder::new(checker, array.node, inherited);
        for (index, entry) in array.entries().enumerate() {
            if !self.report_all(duplicates.check_next_entry(index, &entry)) {
                self.visit_entry(&entry, field);
            }
        }
    }

    /// Visits an `array` whose items BMad merges with the `inherited` items by their `key_field`.
    fn visit_keyed_array(
        &mut self,
        array: &LocatedValue,
        item_schema: &ItemSchema,
        key_field: &str,
        inherited: &[Node],
    ) {
        let checker = self.checker;
        let inherited_items: HashMap<&str, &Node> =
            inherited.iter().filter_map(|item| Some((item.get_str(key_field)?, item))).collect();
        let mut duplicates = DuplicateItemFinder::new(checker, key_field, &inherited_items);
        let first_index = self.diagnostics.len();
        for item in array.entries() {
            if self.report_invalid_type(&item, &create_field_schema(ValueType::Table)) {
                continue;
            }
            let Some(code) = item.node.get_str(key_field).filter(|code| !is_blank(code)) else {
                self.report_all(bad_item_key::diagnose_item_key(checker, &item, key_field));
                continue;
            };
            self.report_all(duplicates.check_next_item(&item, code));
            let replaced_item = inherited_items.get(code).copied();
            if replaced_item == Some(item.node) {
                self.report_all(same_as_inherited::check_repeated_value(checker, &item));
            } else {
                self.visit_item(&item, item_schema, replaced_item);
            }
        }

        let has_error = self.diagnostics[first_index..].iter().any(Diagnostic::is_error);
        let excluding_mode = checker.stack.find_excluding_review_mode(checker.layer, &array.key);
        if has_error || excluding_mode.is_some() {
            return;
        }
        let merged = checker.merged().get_by_key(&array.key).map_or(&[][..], Node::elements);
        if inherited_items.values().any(|item| !item_schema.is_disabled(item)) {
            self.report_all(halts_skill::check_enabled_item(checker, array, item_schema, merged));
        }
        self.report_all(conditional_reviewers::check_reviewer_conditions(
            checker,
            array,
            item_schema,
            merged,
        ));
    }

    /// Visits an `entry` of an array that BMad merges by appending.
    fn visit_entry(&mut self, entry: &LocatedValue, array_field: &FieldSchema) {
        let checker = self.checker;
        if let Some(expected_type) = array_field.element_type
            && entry.node.value_type() != expected_type
            && self.report_invalid_type(entry, &create_field_schema(expected_type))
        {
            return;
        }
        if let Some(item_schema) = &array_field.item_schema {
            self.visit_item(entry, item_schema, None);
        } else if entry.node.as_str().is_none() {
            self.report_all(unsupported_value::check_json_compatible(checker, entry));
        } else if !self.report_all(halts_skill::check_blank_entry(checker, entry)) {
            self.visit_text(entry, array_field);
        }
    }

    /// Visits the fields of `item`. An item inherits no field from `replaced_item`, which only
    /// determines which fields are missing and which are unchanged.
    fn visit_item(
        &mut self,
        item: &LocatedValue,
        item_schema: &ItemSchema,
        replaced_item: Option<&Node>,
    ) {
        let checker = self.checker;
        let mut misspelled_name = None;
        if let Some(incomplete) =
            incomplete_item::check_required_fields(checker, item, item_schema, replaced_item)
        {
            self.diagnostics.push(incomplete.diagnostic);
            misspelled_name = incomplete.misspelled_name;
        }
        let field_names: Vec<&str> = item_schema.field_names().collect();
        for member in item.members() {
            let name = member.key.name();
            if misspelled_name.as_deref() == Some(name) {
                continue;
            }
            if let Some(field) = item_schema.get_field(name) {
                if replaced_item.and_then(|replaced| replaced.get(name)) != Some(member.node) {
                    self.visit_item_field(&member, field, item_schema);
                }
            } else if item_schema.is_inferred
                && checker.schema().find_keys_named(name).next().is_none()
            {
                // An inferred schema may omit valid fields.
                self.report_all(unsupported_value::check_json_compatible(checker, &member));
            } else {
                self.visit_undeclared(&member, &field_names);
            }
        }
    }

    fn visit_item_field(
        &mut self,
        value: &LocatedValue,
        field: &FieldSchema,
        item_schema: &ItemSchema,
    ) {
        let checker = self.checker;
        if self.report_invalid_type(value, field) {
            return;
        }
        if value.node.as_str().is_some_and(is_blank) {
            self.report_all(halts_skill::check_blank_item_field(checker, value, item_schema));
            return;
        }
        match field.value_type {
            ValueType::Array => value.entries().for_each(|entry| self.visit_entry(&entry, field)),
            ValueType::Table => {
                self.report_all(unsupported_value::check_json_compatible(checker, value));
            }
            _ => self.visit_text(value, field),
        }
    }

    /// Checks the references in the text of the scalar `value`: steps, placeholders, choices, files
    /// and skills.
    fn visit_text(&mut self, value: &LocatedValue, field: &FieldSchema) {
        let checker = self.checker;
        let text = value.node.to_text();
        self.report_all(unknown_step::check_step_references(checker, value, &text));
        self.report_all(config_not_read::check_setting_fact(checker, value));
        let diagnostic = unknown_placeholder::check_placeholder_names(checker, value, &text)
            .or_else(|| unresolved_placeholder::check_placeholders_resolve(checker, value, &text))
            .or_else(|| machine_path::check_portable_paths(checker, value, &text, field))
            .or_else(|| missing_prefix::check_file_prefix(checker, value, &text));
        if self.report_all(diagnostic) || !checker.schema().is_installed() {
            return;
        }
        if let Some(Choices::Skill) = &field.choices {
            let name = text.split_whitespace().next().unwrap_or_default();
            self.report_all(missing_skill::check_skill_installed(checker, value, name));
        } else if let Some(choices) = &field.choices {
            self.report_all(unknown_choice::check_choice(checker, value, choices, &text));
        } else if let Some(reference) = parse_path_reference(&text, Some(field)) {
            self.report_all(missing_file::check_path_reference(checker, value, reference));
        } else if let Some(name) = parse_skill_reference(&text) {
            self.report_all(missing_skill::check_skill_installed(checker, value, name));
        } else if value.key.name() == "prompt" || is_ordered_step(&value.key, value.node) {
            self.report_all(missing_file::check_files_read_by_step(checker, value, &text));
        }
    }
}

/// Creates a schema whose only constraint is `value_type`.
fn create_field_schema(value_type: ValueType) -> FieldSchema {
    FieldSchema { value_type, ..FieldSchema::default() }
}
