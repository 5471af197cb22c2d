//! `duplicate-item`: two items of an array have the same key, or a key differs from an inherited
//! key only in case.
//!
//! In the first case BMad drops the earlier item. In the second case it appends the item instead of
//! replacing the inherited item.

use std::collections::{HashMap, HashSet};

use crate::{
    document::Node,
    lint::{Checker, Diagnostic, LocatedValue, Rule},
};

/// Checks the items of one array, in order.
pub struct DuplicateItemFinder<'a> {
    checker: &'a Checker<'a>,
    key_field: &'a str,
    inherited_items: &'a HashMap<&'a str, &'a Node>,
    inherited_codes_by_lowercase: HashMap<String, &'a str>,
    seen_codes: HashSet<&'a str>,
}

impl<'a> DuplicateItemFinder<'a> {
    /// `inherited_items` are indexed by the value of their `key_field`.
    pub fn new(
        checker: &'a Checker<'a>,
        key_field: &'a str,
        inherited_items: &'a HashMap<&'a str, &'a Node>,
    ) -> Self {
        let inherited_codes_by_lowercase =
            inherited_items.keys().map(|code| (code.to_lowercase(), *code)).collect();
        Self {
            checker,
            key_field,
            inherited_items,
            inherited_codes_by_lowercase,
            seen_codes: HashSet::new(),
        }
    }

    /// Records `code`, which is the key of `item`, and reports it if it collides with another key.
    pub fn check_next_item(&mut self, item: &LocatedValue, code: &'a str) -> Option<Diagnostic> {
        let key_field = self.key_field;
        let (message, help) = if !self.seen_codes.insert(code) {
            (
                format!(
                    "this file uses the {key_field} `{code}` twice, and BMad keeps only the later item"
                ),
                format!("Remove one of the items, or change its `{key_field}`."),
            )
        } else if self.inherited_items.contains_key(code) {
            return None;
        } else {
            let inherited_code = self.inherited_codes_by_lowercase.get(&code.to_lowercase())?;
            (
                format!(
                    "`{code}` differs from the inherited `{inherited_code}` only by case, so BMad lists both"
                ),
                format!("Write `{inherited_code}` to replace that item."),
            )
        };
        let key_value = item.get_member(key_field)?;
        Some(self.checker.create_diagnostic(Rule::DuplicateItem, &key_value, message, help))
    }
}
