//! One text box of a form, with the schema of the value that it edits.

use crate::{
    analysis::anchor_to_project_root,
    bmad::{Choices, FieldSchema, LayerStack},
    document::{Node, ValueType},
    edit::parse_typed_value,
    error::Result,
    project::Project,
    text::is_blank,
    tui::widgets::text_box::TextBox,
};

const REVIEWER_TEMPLATE_HELP: &str = "At the cursor, describe what this reviewer checks. The \
    surrounding text comes from the default reviewers.";

pub struct FormField {
    pub schema: FieldSchema,
    pub text_box: TextBox,
    initial_text: String,
}

impl FormField {
    /// Creates a text box that contains `value`. An array has one entry on each line.
    pub fn new(mut schema: FieldSchema, value: Option<&Node>) -> Self {
        let initial_text = match value {
            Some(array) if array.value_type() == ValueType::Array => {
                array.elements().iter().map(Node::to_text).collect::<Vec<_>>().join("\n")
            }
            Some(value) => value.to_text().into_owned(),
            None => String::new(),
        };
        if schema.value_type == ValueType::Boolean {
            schema.choices = Some(Choices::OneOf(vec!["true".to_owned(), "false".to_owned()]));
        }
        Self { schema, text_box: TextBox::new(&initial_text), initial_text }
    }

    /// Creates the text box for a new reviewer's instruction, with the cursor between `prefix` and
    /// `suffix`.
    pub fn from_reviewer_template(schema: FieldSchema, prefix: &str, suffix: &str) -> Self {
        let initial_text = format!("{prefix}{suffix}");
        Self {
            schema: FieldSchema { help: REVIEWER_TEMPLATE_HELP.to_owned(), ..schema },
            text_box: TextBox::new(&initial_text).with_cursor(prefix.len()),
            initial_text,
        }
    }

    pub fn name(&self) -> &str {
        &self.schema.name
    }

    pub fn text(&self) -> &str {
        self.text_box.text()
    }

    pub fn is_changed(&self) -> bool {
        self.text() != self.initial_text
    }

    pub fn is_blank(&self) -> bool {
        is_blank(self.text())
    }

    pub fn is_array(&self) -> bool {
        self.schema.value_type == ValueType::Array
    }

    /// Returns whether the schema declares this field optional.
    pub fn is_optional(&self) -> bool {
        self.schema.is_optional
    }

    /// Returns the text, with a path inside the project rewritten to start with `{project-root}`.
    pub fn normalize_text(&self, project: &Project, stack: &LayerStack) -> String {
        anchor_to_project_root(project, stack, self.text(), &self.schema)
            .unwrap_or_else(|| self.text().to_owned())
    }

    /// Parses the text as the value of an item's member. An array has one entry on each line.
    pub fn parse_member_value(&self, project: &Project, stack: &LayerStack) -> Result<Node> {
        let name = self.name();
        let text = self.normalize_text(project, stack);
        if !self.is_array() {
            let text = if matches!(name, "code" | "id") { text.trim() } else { &text };
            return parse_typed_value(self.schema.value_type, name, text);
        }
        let element_type = self.schema.element_type.unwrap_or_default();
        let mut entries = Vec::new();
        for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
            entries.push(parse_typed_value(element_type, name, line)?);
        }
        Ok(entries.into())
    }
}
