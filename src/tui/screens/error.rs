//! The errors that screens report in the status line.

use std::path::PathBuf;

use crate::{
    bmad::{KeyPathExt, OverrideLayer, ShippedFile, Target},
    document::KeyPath,
    error::TypedError,
    text::format_short_list,
    tui::views::get_layer_name,
};

/// An action that a screen rejects. Only the wizard displays these errors, so a message may name
/// the key to press next.
#[derive(Debug, thiserror::Error)]
pub enum ScreenError {
    #[error("cannot parse `{file_name}`; press e to fix it in your editor")]
    InvalidOverride { file_name: String },

    #[error("`{}` is not an array; press Enter to edit it", key.to_short_string())]
    NotAnArray { key: KeyPath },

    #[error("`{}` is not set in the {} layer", key.to_short_string(), get_layer_name(*layer))]
    NotSet { key: KeyPath, layer: OverrideLayer },

    #[error(
        "`{}` is set only in the {} layer; press Tab to switch to it",
        key.to_short_string(),
        get_layer_name(*other_layer)
    )]
    SetInOtherLayer { key: KeyPath, other_layer: OverrideLayer },

    #[error("cannot reorder `{}`: select an entry or item of this layer", key.to_short_string())]
    NotReorderable { key: KeyPath },

    #[error("cannot pin `{}`: BMad appends to arrays", key.to_short_string())]
    NotPinnable { key: KeyPath },

    #[error(
        "disabling `{}` would erase your text; press d to remove your override",
        key.to_short_string()
    )]
    DisableErasesOverride { key: KeyPath },

    #[error("no other target has the field `{}`", key.to_short_string())]
    NoCopyDestination { key: KeyPath },

    #[error("`{path}` does not name a single existing file; press Enter to edit the path")]
    UnresolvedPath { path: String },

    #[error("cannot edit `{path}`: it is an installed file, so press f to edit it as a patch")]
    InstalledFile { path: String },

    #[error("cannot open `{}`: it is outside the repository", path.display())]
    FileOutsideRepository { path: PathBuf },

    #[error("the patch of {file} is not applied; press ! to apply or resolve it first")]
    PatchNotApplied { file: ShippedFile },
    #[error(
        "cannot move a draft that changes both layers or existing entries; on Home, m moves one value"
    )]
    LayerNotSwitchable,

    #[error("`{}` has no editable fields", key.to_short_string())]
    NoEditableFields { key: KeyPath },

    #[error("`{field_name}` is required; enter a short identifier")]
    MissingItemCode { field_name: String },

    #[error("the form's target is no longer installed: {}", format_short_list(targets))]
    TargetsNotInstalled { targets: Vec<Target> },

    #[error("`{key}` no longer has the field `{field_name}`")]
    FormFieldRemoved { key: KeyPath, field_name: String },

    #[error("no automatic fix is available; press Enter to go to the field")]
    NoAutomaticFix,

    /// The migration skipped a value for `reason`.
    #[error("{reason}")]
    MigrationSkipped { reason: String },

    #[error("cannot migrate `{}` to {}", key.to_short_string(), format_short_list(destinations))]
    InvalidMigrationDestination { key: KeyPath, destinations: Vec<Target> },
}

impl TypedError for ScreenError {}
