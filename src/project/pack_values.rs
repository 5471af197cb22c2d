//! The overrides in a pack record, and the values that they give to each target.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
};

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use crate::{
    bmad::{NodeExt, OverrideLayer, REVIEWERS_KEY, RULES_KEY, SKILL_TABLES, Target},
    document::{Document, KeyPath, Node, NodePath, PathSegment},
    error::Result,
    merge::{MergeScope, ThreeWayMerge},
};

/// One override file of a pack, stored once, with the way in which it applied to each target.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RecordedOverride {
    /// The stem of the file in the pack. It is unique in a record.
    pub name: String,
    pub text: String,
    #[serde(rename = "applied")]
    pub applications: Vec<Application>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Application {
    pub targets: BTreeSet<Target>,
    #[serde(flatten)]
    pub adaptation: Adaptation,
}

/// The edits that fit an override to the schema of a target. They are recorded because an upgrade
/// of BMad can change that schema.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Adaptation {
    /// The new name of the `[agent]` or `[workflow]` table.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub table: Option<String>,
    /// The keys that the target does not have.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub omitted: BTreeSet<KeyPath>,
    /// The array of facts that receives the top-level `rules`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rules_field: Option<KeyPath>,
    /// Whether the rules are also paragraphs of the coding subagent's prompt.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub rules_in_prompt: bool,
}

/// What one or more packs give to one target.
#[derive(Debug)]
pub struct TargetValues {
    pub document: Document,
    /// The facts in `document` that are also paragraphs of the coding subagent's prompt.
    pub prompt_rules: IndexSet<Node>,
}

/// Targets with the same values share them.
pub type ValuesByTarget = BTreeMap<Target, Arc<TargetValues>>;

impl RecordedOverride {
    /// Creates an override whose `text` applies unchanged to `target`.
    pub fn for_target(name: &str, text: &str, target: &Target) -> Self {
        let mut recorded =
            Self { name: name.to_owned(), text: text.to_owned(), applications: Vec::new() };
        recorded.add_target(target, Adaptation::default());
        recorded
    }

    pub fn add_target(&mut self, target: &Target, adaptation: Adaptation) {
        match self.applications.iter_mut().find(|application| application.adaptation == adaptation)
        {
            Some(application) => _ = application.targets.insert(target.clone()),
            None => {
                self.applications.push(Application { targets: [target.clone()].into(), adaptation })
            }
        }
    }

    /// Adds the targets of `applications` that this override does not apply to yet.
    pub fn add_applications(&mut self, applications: Vec<Application>) {
        for Application { targets, adaptation } in applications {
            for target in &targets {
                if self.applications.iter().all(|application| !application.targets.contains(target))
                {
                    self.add_target(target, adaptation.clone());
                }
            }
        }
    }

    /// Keeps only the targets that satisfy `predicate`. Returns whether any target is left.
    pub fn retain_targets(&mut self, predicate: impl Fn(&Target) -> bool) -> bool {
        self.applications.retain_mut(|application| {
            application.targets.retain(&predicate);
            !application.targets.is_empty()
        });
        !self.applications.is_empty()
    }
}

impl Adaptation {
    /// Returns the values that `source`, an override of a pack, has after these edits.
    pub fn apply_to_document(&self, source: &Document) -> Result<TargetValues> {
        let root = source.root();
        let virtual_keys = [&RULES_KEY, &REVIEWERS_KEY].map(|key| KeyPath::from_iter([key.name()]));
        let removed_keys =
            virtual_keys.iter().chain(&self.omitted).filter(|key| root.get_by_key(key).is_some());
        let removed_paths: BTreeSet<&KeyPath> = removed_keys.collect();
        let removed_paths: Vec<NodePath> =
            removed_paths.into_iter().map(|key| root.resolve_path(key)).collect();
        let mut document = if removed_paths.is_empty() {
            source.clone()
        } else {
            source.remove_values(&removed_paths)?
        };
        if let Some(new_name) = &self.table
            && let Some(old_name) = SKILL_TABLES
                .into_iter()
                .find(|name| name != new_name && document.root().get(name).is_some())
        {
            document =
                document.rename_keys(&[(&[PathSegment::Name(old_name.to_owned())], new_name)])?;
        }
        let mut prompt_rules = IndexSet::new();
        if let Some((field, rules)) = self.rules_field.as_ref().zip(root.get(RULES_KEY.name())) {
            let path: NodePath = field.iter().cloned().map(PathSegment::Name).collect();
            document = overlay_document(
                &document,
                &Document::empty(root.layer()).set_value(&path, rules)?,
            )?;
            if self.rules_in_prompt {
                prompt_rules.extend(rules.elements().iter().cloned());
            }
        }
        Ok(TargetValues { document, prompt_rules })
    }
}

impl TargetValues {
    pub fn empty(layer: OverrideLayer) -> Self {
        Self { document: Document::empty(layer), prompt_rules: IndexSet::new() }
    }
}

/// Returns `lower` with the entries of `upper` appended, and with its other values and its items
/// replaced by those of `upper`.
fn overlay_document(lower: &Document, upper: &Document) -> Result<Document> {
    let base = &Document::empty(lower.root().layer());
    let scope = MergeScope::Subset { preserved: &BTreeSet::new(), prefers_theirs: true };
    Ok(ThreeWayMerge { ours: lower, base, theirs: upper, scope }.run()?.document)
}

/// Combines the `parts` of each target, of which a later one overrides an earlier one. Targets
/// without values are omitted.
pub fn combine_values(
    parts: impl IntoIterator<Item = (Target, Arc<TargetValues>)>,
) -> Result<ValuesByTarget> {
    let mut parts_by_target: BTreeMap<Target, Vec<Arc<TargetValues>>> = BTreeMap::new();
    for (target, values) in
        parts.into_iter().filter(|(_, values)| !values.document.root().is_empty())
    {
        parts_by_target.entry(target).or_default().push(values);
    }
    let mut cache: HashMap<Vec<*const TargetValues>, Arc<TargetValues>> = HashMap::new();
    let mut values_by_target = ValuesByTarget::new();
    for (target, parts) in &parts_by_target {
        let pointers: Vec<_> = parts.iter().map(Arc::as_ptr).collect();
        let values = match cache.get(&pointers) {
            Some(values) => values.clone(),
            None => overlay_values(parts)?,
        };
        cache.insert(pointers, values.clone());
        values_by_target.insert(target.clone(), values);
    }
    Ok(values_by_target)
}

/// Overlays the halves of the non-empty `parts` recursively. Overlaying the parts one by one would
/// take quadratic time.
fn overlay_values(parts: &[Arc<TargetValues>]) -> Result<Arc<TargetValues>> {
    if let [values] = parts {
        return Ok(values.clone());
    }
    let (lower, upper) = parts.split_at(parts.len() / 2);
    let (lower, upper) = (overlay_values(lower)?, overlay_values(upper)?);
    Ok(Arc::new(TargetValues {
        document: overlay_document(&lower.document, &upper.document)?,
        prompt_rules: &lower.prompt_rules | &upper.prompt_rules,
    }))
}
