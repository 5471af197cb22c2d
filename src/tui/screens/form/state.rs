//! The serializable state of an open form, which is autosaved with the draft.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::FormPurpose;
use crate::{
    bmad::{OverrideLayer, Target},
    document::KeyPath,
};

#[derive(Serialize, Deserialize)]
pub struct FormState {
    pub(super) targets: Vec<Target>,
    pub(super) layer: OverrideLayer,
    pub(super) key: KeyPath,
    pub(super) purpose: FormPurpose,
    /// The text of each changed field, by field name.
    #[serde(rename = "texts")]
    pub(super) changed_texts: BTreeMap<String, String>,
    #[serde(rename = "at")]
    pub(super) focused_field_name: String,
}
