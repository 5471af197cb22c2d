//! Applies a change to one field, and detects a field that BMad would not read.

use serde::{Deserialize, Serialize};

use super::DraftError;
use crate::{
    bmad::{NodeExt, OverrideLayer, SchemaNode, Target, TargetSchema},
    edit::{FieldAction, FieldChange, apply_change},
    error::{Error, Result},
    lint::{Diagnostic, Rule},
    project::Project,
};

/// Whether a value may be written to a field that BMad does not read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum UnknownFieldPolicy {
    #[serde(rename = "refuse")]
    Reject,
    Allow,
}

impl UnknownFieldPolicy {
    /// Returns the policy for `changes` to fields that the user picked from a list. A listed field
    /// that is not in `schema` is already in an override, so changing it is allowed.
    pub fn for_listed_fields(schema: &TargetSchema, changes: &[FieldChange]) -> Self {
        let is_known = |change: &FieldChange| schema.find_equivalent_key(&change.key).is_some();
        if changes.iter().all(is_known) { Self::Reject } else { Self::Allow }
    }
}

/// The fields of an [`Operation::Change`](super::Operation::Change).
#[derive(Clone, Copy)]
pub(super) struct FieldOperation<'a> {
    pub target: &'a Target,
    pub layer: OverrideLayer,
    pub change: &'a FieldChange,
    pub unknown_field_policy: UnknownFieldPolicy,
}

impl FieldOperation<'_> {
    pub fn apply(self, project: &mut Project) -> Result<()> {
        let Self { target, layer, change, .. } = self;
        let writes_value = change.action.writes_value();
        let removes_from_orphan =
            !writes_value && project.get_file(&layer.format_file_name(target)).exists();
        if !project.install.is_target(target) && !removes_from_orphan {
            return Err(DraftError::TargetNotInstalled { target: target.clone() }.into());
        }
        let stack = project.get_stack(target);
        for defaults_file in &stack.schema.files {
            defaults_file.document()?;
        }
        let key = &change.key;
        let schema_node = stack.schema.look_up(key);
        let is_unknown = !schema_node.is_known() && stack.merged().get_by_key(key).is_none();
        let would_halt =
            stack.schema.halts_on_undeclared() && matches!(schema_node, SchemaNode::Unknown);
        if is_unknown && (would_halt || !writes_value) {
            return Err(stack.build_unknown_field_error(key));
        }
        match apply_change(&stack, layer, change) {
            Ok(Some(document)) => project.set_document(target, layer, document),
            Ok(None) => {}
            // The unknown key is the likely cause, unless the file does not parse.
            Err(_) if is_unknown && stack.file(layer).parsed().is_ok() => {
                return Err(stack.build_unknown_field_error(key));
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }

    /// Returns an error if `diagnostics`, the target's diagnostics after the change, show that BMad
    /// would not read the written value. A custom field counts as read if another value refers to
    /// it.
    pub fn find_unknown_field_error(
        self,
        before: &Project,
        diagnostics: &[Diagnostic],
    ) -> Option<Error> {
        let diagnostic = diagnostics.iter().find(|diagnostic| {
            matches!(diagnostic.rule, Rule::UnknownField | Rule::MisplacedField)
                && diagnostic.file.layer == self.layer
                && self.is_cause_of(diagnostic)
        })?;
        let key = &self.change.key;
        let stack = before.get_stack(self.target);
        let error = match stack.schema.look_up(key) {
            SchemaNode::Field(_) | SchemaNode::Item { .. } => DraftError::IgnoredValue {
                message: diagnostic.message.clone(),
                help: diagnostic.help.clone(),
            },
            _ => DraftError::UnknownField {
                target: self.target.clone(),
                key: key.clone(),
                defining_layer: stack.merged().get_by_key(key).map(|value| value.layer()),
                cause: stack.build_unknown_field_error(key),
            },
        };
        Some(error.into())
    }

    /// Returns whether this change writes the key that `diagnostic` reports, or a key under it.
    fn is_cause_of(self, diagnostic: &Diagnostic) -> bool {
        let key = &self.change.key;
        if key.starts_with(&diagnostic.key) {
            return true;
        }
        if !diagnostic.key.starts_with(key) {
            return false;
        }
        match &self.change.action {
            FieldAction::Add(entries) => {
                entries.iter().any(|entry| entry.get(diagnostic.key.name()).is_some())
            }
            _ => true,
        }
    }
}
