//! Traces each merged value to its file and line, and to the values that it overrides.
//!
//! These types are serialized as the JSON output of the `show` command.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use serde::Serialize;

use crate::{
    bmad::{Layer, LayerStack, NodeExt},
    document::{KeyPath, Node, ValueType},
    project::Project,
};

/// A value, with the location of its definition.
#[derive(Debug, Serialize)]
pub struct Origin<'a> {
    pub value: &'a Node,
    pub layer: Layer,
    pub file: Arc<str>,
    pub line: usize,
}

#[derive(Debug, Serialize)]
pub struct TracedValue<'a> {
    #[serde(flatten)]
    pub origin: Origin<'a>,
    /// The values for the same key in lower layers, highest layer first.
    #[serde(rename = "hides")]
    pub overridden: Vec<Origin<'a>>,
    /// `None` unless the value is an array.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub entries: Option<Vec<TracedValue<'a>>>,
}

#[derive(Debug, Serialize)]
pub struct TracedField<'a> {
    pub key: KeyPath,
    pub help: String,
    #[serde(flatten)]
    pub value: TracedValue<'a>,
}

/// Traces the fields of `stack` whose keys start with `key_prefix`.
pub fn trace_fields<'a>(
    project: &Project,
    stack: &'a LayerStack,
    key_prefix: &KeyPath,
) -> Vec<TracedField<'a>> {
    let display_paths =
        stack.files().map(|file| (file.layer, project.display_path(&file.path).into())).collect();
    let tracer = Tracer { stack, display_paths };
    let trace_field = |(key, value): (KeyPath, &'a Node)| TracedField {
        help: stack.schema.get_help(&key),
        value: tracer.trace_value(&key, value),
        key,
    };
    stack.list_active_leaves(Layer::User, key_prefix).into_iter().map(trace_field).collect()
}

struct Tracer<'a> {
    stack: &'a LayerStack,
    /// The path of each layer's file, formatted once.
    display_paths: BTreeMap<Layer, Arc<str>>,
}

impl<'a> Tracer<'a> {
    fn find_origin(&self, value: &'a Node) -> Origin<'a> {
        let file = self.stack.file(value.layer());
        Origin {
            value,
            layer: value.layer(),
            file: self.display_paths[&file.layer].clone(),
            line: file.line_number(value.span.start),
        }
    }

    /// Traces `value`, which is the merged value of `key`.
    fn trace_value(&self, key: &KeyPath, value: &'a Node) -> TracedValue<'a> {
        let files = self.stack.files().rev();
        let layer_values: Vec<&Node> =
            files.filter_map(|file| self.stack.get_local(file.layer, key)).collect();
        let mut traced = self.trace_overridden(value, layer_values.iter().copied());
        if value.value_type() == ValueType::Array {
            traced.entries = Some(self.trace_entries(value, &layer_values));
        }
        traced
    }

    /// Traces each entry of the merged `array`. An item overrides the items with the same code in
    /// `layer_arrays`, which are ordered from the highest layer to the lowest.
    fn trace_entries(&self, array: &'a Node, layer_arrays: &[&'a Node]) -> Vec<TracedValue<'a>> {
        let index_by_code = |array: &&'a Node| {
            array.elements().iter().filter_map(|item| Some((item.code()?, item))).collect()
        };
        let layer_items: Vec<HashMap<&str, &Node>> =
            layer_arrays.iter().map(index_by_code).collect();
        let trace_entry = |entry: &'a Node| {
            let versions = layer_items.iter().filter_map(|items| items.get(entry.code()?).copied());
            self.trace_overridden(entry, versions)
        };
        array.elements().iter().map(trace_entry).collect()
    }

    /// Traces `value`, which overrides the elements of `versions` that are in a lower layer.
    fn trace_overridden(
        &self,
        value: &'a Node,
        versions: impl Iterator<Item = &'a Node>,
    ) -> TracedValue<'a> {
        let overridden = versions
            .filter(|version| version.layer() < value.layer())
            .map(|version| self.find_origin(version))
            .collect();
        TracedValue { origin: self.find_origin(value), overridden, entries: None }
    }
}
