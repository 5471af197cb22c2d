//! Hints for the errors of [`crate::edit`].

use crate::{
    document::ValueType,
    edit::EditError,
    error::{Error, Hint, SuggestedAction},
};

pub fn get_hint(error: &Error) -> Option<Hint> {
    Some(match error.downcast_ref::<EditError>()? {
        EditError::ReadOnlyField { alternative, .. } => {
            Hint::from(alternative.as_str()).with_action(SuggestedAction::UsePatch)
        }
        EditError::SetOnArray { .. } => SuggestedAction::AddEntry.into(),
        EditError::SetOnTable { .. } => "Specify one of its fields.".into(),
        EditError::NotAnArray { .. } => SuggestedAction::SetValue.into(),
        EditError::EntryNotFound { suggestion: Some(entry), .. }
        | EditError::DefaultEntryNotFound { suggestion: Some(entry), .. } => {
            format!("Did you mean “{entry}”?").into()
        }
        EditError::InheritedEntry { layer, .. } if layer.is_override() => {
            "Change it in the team layer.".into()
        }
        EditError::InheritedEntry { is_item: true, .. } => {
            Hint::from("An override can only replace or disable an item.")
                .with_action(SuggestedAction::UsePatch)
        }
        EditError::InheritedEntry { .. } => Hint::from("An override can only append to an array.")
            .with_action(SuggestedAction::UsePatch),
        EditError::IncompleteReviewer { .. } => {
            r#"A reviewer looks like `{ name = "Security", focus = "Look for injection." }`."#
                .into()
        }
        EditError::ReviewerNotFound { is_inherited: true, .. } => {
            SuggestedAction::DisableItem.into()
        }
        EditError::ParagraphNotFound { .. } => {
            "Specify a whole paragraph, or set the field to its new text.".into()
        }
        EditError::NotAnItem { .. } => {
            "Specify an item by its code, as in `menu.CE` or `review_layers.ID`.".into()
        }
        EditError::ConflictingItem { .. } => {
            Hint::from("A new item needs a different code.").with_action(SuggestedAction::SetValue)
        }
        EditError::InvalidValue { expected: ValueType::Table, .. } => {
            r#"Write it as an inline table: `{ name = "value", other = "value" }`."#.into()
        }
        EditError::InvalidValue { expected: ValueType::Array, .. } => {
            r#"Write it as `["one", "two"]`."#.into()
        }
        EditError::NulBytes { .. } => "Convert it to UTF-8.".into(),
        EditError::FileTooLarge { .. } => {
            "Put long text in a file, and refer to it with `file:`.".into()
        }
        _ => Hint::default(),
    })
}
