//! Selects the values and files of a pack that are forced or accepted.

use serde::{Deserialize, Serialize};

use crate::{
    bmad::{FACTS_FIELD, KeyPathExt, RULES_KEY, Target},
    document::KeyPath,
};

/// The default filter selects everything.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ValueFilter {
    /// If empty, every target is selected.
    pub targets: Vec<Target>,
    /// A dotted key, with or without its `agent` or `workflow` table, or the name of a file.
    pub key: Option<String>,
}

impl ValueFilter {
    pub fn selects_all(&self) -> bool {
        *self == Self::default()
    }

    pub(super) fn selects_value(&self, target: &Target, key: &KeyPath) -> bool {
        let is_under = |prefix: &String| {
            let is_rule_field = |name: &str| [FACTS_FIELD, RULES_KEY.name()].contains(&name);
            let mut suffixes = [key.to_string(), key.to_short_string()]
                .into_iter()
                .filter_map(|text| Some(text.strip_prefix(prefix)?.to_owned()));
            suffixes.any(|suffix| suffix.is_empty() || suffix.starts_with('.'))
                || (is_rule_field(prefix) && is_rule_field(key.name()))
        };
        (self.targets.is_empty() || self.targets.contains(target))
            && self.key.as_ref().is_none_or(is_under)
    }

    pub(super) fn selects_file(&self, name: &str) -> bool {
        self.targets.is_empty() && self.key.as_ref().is_none_or(|key| key == name)
    }
}
