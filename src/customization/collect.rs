//! Groups the values in a project's override files into customizations.

use std::{cmp::Reverse, sync::Arc};

use foldhash::HashMap;
use indexmap::IndexSet;

use super::Customization;
use crate::{
    analysis::{convert_override, merge_facts_into_rules},
    bmad::{FACTS_FIELD, KeyPathExt, NodeExt, OverrideLayer, Target},
    document::{Document, KeyPath, Node},
    edit::list_real_keys,
    error::Result,
    merge::{format_value_id, visit_leaf_values},
    pack::StackedPack,
    project::{PackRecord, Project, list_overridden_targets, list_valid_packs},
};

/// Returns the customizations of every installed target, as [`collect_customizations`] does.
pub fn list_customizations(project: &Project) -> Result<Vec<Customization>> {
    Ok(collect_customizations(project, list_overridden_targets(project)?))
}

/// Returns the customizations of `targets`, sorted by descending target count. An override file
/// that does not parse is skipped.
pub fn collect_customizations(project: &Project, targets: Vec<Target>) -> Vec<Customization> {
    let mut collector = Collector::default();
    for target in &targets {
        for layer in OverrideLayer::ALL {
            let file = project.get_file(&layer.format_file_name(target));
            match file.parsed() {
                Ok(document) => collector.add_override(
                    target,
                    layer,
                    &convert_override(project, target, layer, document.root()),
                ),
                Err(_) => log::debug!("skipping {:?}, which does not parse", file.path),
            }
        }
    }
    let mut records = list_valid_packs(project);
    records.sort_by_key(|record| record.position);
    for record in records {
        match StackedPack::load(project, record) {
            Ok(pack) => {
                for (target, values) in &pack.values {
                    collector.assign_pack(project, &pack.record, target, &values.document);
                }
            }
            Err(error) => {
                log::debug!("skipping the invalid values of a pack: {:?}", error.to_string())
            }
        }
    }
    let mut customizations = merge_facts_into_rules(
        collector.customizations,
        |customization| &customization.locations[0].0,
        |customization| (customization.layer, customization.value.clone()),
        merge_fact,
    );
    customizations.sort_by_key(|customization| Reverse(customization.targets.len()));
    customizations
}

/// Adds the targets of `fact` to `rule`, which has the same text and layer.
fn merge_fact(rule: &mut Customization, fact: Customization) {
    let targets: IndexSet<Target> = fact.targets.into_iter().chain(rule.targets.clone()).collect();
    rule.locations = vec![rule.locations[0].clone(); targets.len()];
    rule.targets = Vec::from_iter(targets);
    // The fact has a span in the file of the first target.
    rule.value = fact.value;
    rule.pack = fact.pack.or(rule.pack.take());
}

/// Returns the customization for `value` at `key` in `layer`, if it is a rule or at least two
/// targets have it.
pub fn find_shared_customization(
    project: &Project,
    layer: OverrideLayer,
    key: &KeyPath,
    value: &Node,
) -> Option<Customization> {
    let mut targets = list_overridden_targets(project).ok()?;
    targets.retain(|target| {
        let file = project.get_file(&layer.format_file_name(target));
        file.parsed().is_ok_and(|document| document.root().descendants().any(|node| node == value))
    });

    let short_key = key.to_short_string();
    collect_customizations(project, targets).into_iter().find(|customization| {
        let is_rule = customization.is_rule() && short_key == FACTS_FIELD;
        (customization.layer, &customization.value) == (layer, value)
            && (is_rule || customization.targets.len() > 1 && *customization.key == short_key)
    })
}

#[derive(Default)]
struct Collector {
    customizations: Vec<Customization>,
    /// The index in `customizations` for each layer, short key and value.
    indices: HashMap<(OverrideLayer, Arc<str>, Node), usize>,
}

impl Collector {
    /// Adds each value in `root`, which is the override of `target` in `layer`.
    fn add_override(&mut self, target: &Target, layer: OverrideLayer, root: &Node) {
        // The entries of an array have the same key, which is formatted only once.
        let mut previous_key = KeyPath::default();
        let mut short_key: Arc<str> = Arc::default();
        visit_leaf_values(root, &[], &KeyPath::default(), &mut |_, key, value, is_entry| {
            if *key != previous_key {
                previous_key = key.clone();
                short_key = key.to_short_string().into();
            }
            let customization = self.get_or_insert_customization(layer, &short_key, value);
            if customization.targets.last() != Some(target) {
                customization.targets.push(target.clone());
                customization.locations.push((key.clone(), is_entry));
            }
        });
    }

    /// Returns the customization with this identity. If it does not exist, inserts it without
    /// targets.
    fn get_or_insert_customization(
        &mut self,
        layer: OverrideLayer,
        short_key: &Arc<str>,
        value: &Node,
    ) -> &mut Customization {
        let index =
            *self.indices.entry((layer, short_key.clone(), value.clone())).or_insert_with(|| {
                self.customizations.push(Customization {
                    key: short_key.clone(),
                    value: value.clone(),
                    layer,
                    targets: Vec::with_capacity(1),
                    pack: None,
                    locations: Vec::with_capacity(1),
                });
                self.customizations.len() - 1
            });
        &mut self.customizations[index]
    }

    /// Sets `pack` as the source of each customization that it added to `target`.
    fn assign_pack(
        &mut self,
        project: &Project,
        pack: &PackRecord,
        target: &Target,
        document: &Document,
    ) {
        let preexisting_ids = pack.preexisting.get(&pack.layer.format_file_name(target));
        let root = convert_override(project, target, pack.layer, document.root());
        visit_leaf_values(&root, &[], &KeyPath::default(), &mut |_, key, value, _| {
            let identity = (pack.layer, key.to_short_string().into(), value.clone());
            let Some(&index) = self.indices.get(&identity) else { return };
            let customization = &mut self.customizations[index];
            // The record identifies a rule or a reviewer by the real fields that store it.
            let is_preexisting = preexisting_ids.is_some_and(|ids| {
                list_real_keys(&project.install.get_schema(target), key).iter().any(|key| {
                    let mut values = document.root().get_by_key(key).into_iter().chain([value]);
                    values.any(|value| ids.contains(&format_value_id(key, value)))
                })
            });
            if !is_preexisting && customization.targets.contains(target) {
                customization.pack = Some(pack.name.clone());
            }
        });
    }
}
