//! Builds the Editor's list from the fields, entries and items of a target.

use foldhash::{HashMap, HashSet};

use super::field_row::FieldRow;
use crate::{
    bmad::{ItemSchema, KeyPathExt, Layer, LayerStack, NodeExt, ROSTER, SchemaNode, get_label},
    document::{KeyPath, Node, ValueType},
    lint::{Diagnostic, Severity},
    render::{StyledLine, TextStyle},
    tui::{
        keymap::Action,
        views::{format_first_line, pad_to_width},
        widgets::list::List,
    },
};

const MAX_LABEL_WIDTH: usize = 26;
const ADD_LABEL: &str = "  + add";

/// The members that can describe an item in its row, in order of preference.
const ITEM_DESCRIPTION_FIELDS: [&str; 3] = ["name", "method_name", "description"];

/// The unsaved, origin and severity markers of a row.
#[derive(Clone, Copy, Default)]
struct RowMarkers {
    is_unsaved: bool,
    /// The layer that sets the value. Only override layers are displayed.
    origin: Option<Layer>,
    /// The severity of the row's most severe problem.
    severity: Option<Severity>,
}

struct FieldListBuilder<'a> {
    stack: &'a LayerStack,
    layer: Layer,
    /// The values on disk, merged through `layer`.
    saved_values: &'a Node,
    /// The most severe problem at or under each key.
    severity_by_key: HashMap<&'a [String], Severity>,
    /// The problem at each byte offset in each layer's file. Entries have no key of their own.
    severity_by_offset: HashMap<(Layer, usize), Severity>,
    list: List<FieldRow>,
}

/// Builds the rows for `stack` merged through `layer`. Marks the rows that differ from
/// `saved_stack`, and those that have a problem in `diagnostics`.
pub fn build_field_list(
    stack: &LayerStack,
    saved_stack: &LayerStack,
    layer: Layer,
    diagnostics: &[Diagnostic],
) -> List<FieldRow> {
    let mut builder = FieldListBuilder {
        stack,
        layer,
        saved_values: saved_stack.merged_through(layer),
        severity_by_key: HashMap::default(),
        severity_by_offset: HashMap::default(),
        list: List::default(),
    };
    for diagnostic in diagnostics.iter().filter(|diagnostic| diagnostic.is_problem()) {
        builder.record_problem(diagnostic);
    }
    let roster_key = KeyPath::default().join(ROSTER);
    let has_roster =
        stack.schema.look_up(&roster_key).field().is_some_and(|field| field.is_roster());
    let mut fields = stack.list_active_leaves(layer, &KeyPath::default());
    if has_roster {
        fields.retain(|(key, _)| !key.starts_with(&roster_key));
    }
    let label_widths = fields.iter().map(|(key, _)| get_label(key).chars().count());
    let label_width = label_widths.max().unwrap_or_default().min(MAX_LABEL_WIDTH);
    for (key, value) in &fields {
        builder.push_field(key, value, label_width);
    }
    if has_roster {
        builder.push_roster(&roster_key);
    }
    if !stack.schema.is_config() {
        for (action, label, description) in [
            (Action::ListFiles, "Files", "change the skill's own steps and text"),
            (Action::Fork, "Fork", "create a new skill from this one"),
        ] {
            let line = StyledLine::new(TextStyle::Bold, &pad_to_width(label, label_width))
                .push(TextStyle::Accent, &format!("  {description}"));
            builder.list.push(
                add_markers(line, RowMarkers::default()),
                FieldRow::Command(action),
                vec![label.to_owned()],
            );
        }
    }
    builder.list
}

impl<'a> FieldListBuilder<'a> {
    fn record_problem(&mut self, diagnostic: &'a Diagnostic) {
        let location = (diagnostic.file.override_layer().into(), diagnostic.span.start);
        self.severity_by_offset.insert(location, diagnostic.severity);
        for depth in 1..=diagnostic.key.len() {
            let severity =
                self.severity_by_key.entry(&diagnostic.key[..depth]).or_insert(diagnostic.severity);
            // `Severity` is ordered from most to least severe, so `min` keeps the most severe.
            *severity = diagnostic.severity.min(*severity);
        }
    }

    /// Appends the row of the field `key`, and the rows of its entries if `value` is an array.
    fn push_field(&mut self, key: &KeyPath, value: &Node, label_width: usize) {
        let label = render_field_label(key, label_width);
        let row = FieldRow::Field(key.clone());
        let is_unsaved = self.saved_values.get_by_key(key) != Some(value);
        let markers = RowMarkers { is_unsaved, ..RowMarkers::default() };
        if value.value_type() == ValueType::Array {
            if value.is_empty() {
                self.push_keyed_row(label.push(TextStyle::Accent, ADD_LABEL), row, markers);
            } else {
                self.push_keyed_row(label, row, markers);
                self.push_array_entries(key, value);
            }
            return;
        }
        let summary = format!("  {}", format_first_line(&value.to_text()));
        let line = if value.as_str() == Some("") {
            label.push(TextStyle::Dim, "  (empty)")
        } else {
            label.push(TextStyle::Plain, &summary)
        };
        self.push_keyed_row(line, row, RowMarkers { origin: Some(value.layer()), ..markers });
    }

    /// Appends a row for each entry of `array`, which is the value at `key`, and a "+ add" row.
    fn push_array_entries(&mut self, key: &KeyPath, array: &Node) {
        // `None` if the array is unchanged, which avoids hashing its entries.
        let saved_entries: Option<HashSet<&Node>> = match self.saved_values.get_by_key(key) {
            Some(saved_array) if saved_array == array => None,
            Some(saved_array) => Some(saved_array.elements().iter().collect()),
            None => Some(HashSet::default()),
        };
        for entry in array.elements() {
            let is_unsaved = saved_entries.as_ref().is_some_and(|saved| !saved.contains(entry));
            let markers = RowMarkers { is_unsaved, ..RowMarkers::default() };
            if let Some(item_key) = entry.code().map(|code| key.join(code))
                && matches!(self.stack.schema.look_up(&item_key), SchemaNode::Item { .. })
            {
                self.push_item(item_key, entry, markers);
            } else {
                self.push_entry(key, entry, markers);
            }
        }
        self.push_add_row(key);
    }

    fn push_roster(&mut self, roster_key: &KeyPath) {
        let label = StyledLine::new(TextStyle::Bold, &get_label(roster_key)).with_side_note(ROSTER);
        self.push_keyed_row(label, FieldRow::Field(roster_key.clone()), RowMarkers::default());
        let roster = self.stack.merged_through(self.layer).get_by_key(roster_key);
        for (code, entry) in roster.into_iter().flat_map(Node::members) {
            let key = roster_key.join(code);
            let is_unsaved = self.saved_values.get_by_key(&key) != Some(entry);
            self.push_item(key, entry, RowMarkers { is_unsaved, ..RowMarkers::default() });
        }
        self.push_add_row(roster_key);
    }

    /// Appends the row for `entry` of the array at `key`. It is rendered only once it is visible,
    /// because an array can have thousands of entries.
    fn push_entry(&mut self, key: &KeyPath, entry: &Node, mut markers: RowMarkers) {
        markers.origin = Some(entry.layer());
        markers.severity = self.severity_by_offset.get(&(entry.layer(), entry.span.start)).copied();
        let row = FieldRow::Entry(key.clone(), entry.clone());
        let entry = entry.clone();
        let render_row = move || {
            let summary = format!("  {}", format_first_line(&entry.to_text()));
            add_markers(StyledLine::new(TextStyle::Plain, &summary), markers)
        };
        self.list.push_lazily(render_row, row, Vec::new());
    }

    fn push_item(&mut self, key: KeyPath, item: &Node, mut markers: RowMarkers) {
        markers.origin = item.descendants().map(|node| node.layer()).max();
        self.push_keyed_row(self.render_item(&key, item), FieldRow::Item(key), markers);
    }

    fn push_add_row(&mut self, key: &KeyPath) {
        let line = StyledLine::new(TextStyle::Accent, ADD_LABEL);
        let row = FieldRow::Add(key.clone());
        self.list.push(add_markers(line, RowMarkers::default()), row, Vec::new());
    }

    /// Appends a field or item `row`, which a search finds by its key. In the team layer, the row
    /// is tagged if the user layer extends or replaces its value.
    fn push_keyed_row(&mut self, content: StyledLine, row: FieldRow, mut markers: RowMarkers) {
        let key = row.key();
        markers.severity = self.severity_by_key.get(&key[..]).copied();
        let mut line = add_markers(content, markers);
        if self.layer == Layer::Team
            && let Some(user_value) = self.stack.get_local(Layer::User, key)
        {
            let tag = match user_value.value_type() {
                ValueType::Array => "+ User",
                ValueType::Table if user_value.code().is_none() => "+ User",
                _ => "overridden by User",
            };
            line = line.push_tag(TextStyle::User, tag);
        }
        let search_names = vec![key.name().to_owned(), key.to_short_string(), get_label(key)];
        self.list.push(line, row, search_names);
    }

    /// Renders `item` with a checkbox if BMad disables such items with an empty string, and
    /// otherwise with its code.
    fn render_item(&self, key: &KeyPath, item: &Node) -> StyledLine {
        let schema = &self.stack.schema;
        let item_schema =
            schema.look_up(&key.parent()).field().and_then(|array| array.item_schema.as_ref());
        let description = ITEM_DESCRIPTION_FIELDS
            .into_iter()
            .find_map(|name| item.get(name).or_else(|| schema.defaults.get_by_key(key)?.get(name)))
            .map(|value| format_first_line(&value.to_text()))
            .unwrap_or_default();
        let code = key.name();
        let is_disabled = item_schema.is_some_and(|schema| schema.is_disabled(item));
        if !item_schema.is_some_and(ItemSchema::is_disabled_by_blank) {
            let style = if is_disabled { TextStyle::Dim } else { TextStyle::Plain };
            return StyledLine::new(TextStyle::Accent, &format!("  {}", pad_to_width(code, 3)))
                .push(style, &format!("  {description}"));
        }
        let (label, side_note) =
            if description.is_empty() { (code, "") } else { (description.as_str(), code) };
        let line = if is_disabled {
            StyledLine::new(TextStyle::Dim, &format!("  [ ] {label}"))
        } else {
            StyledLine::new(TextStyle::Added, "  [x] ").push(TextStyle::Plain, label)
        };
        line.with_side_note(side_note)
    }
}

/// Renders the label of `key` padded to `width`, with the key as a side note if it differs.
fn render_field_label(key: &KeyPath, width: usize) -> StyledLine {
    let label = get_label(key);
    let short_key = key.to_short_string();
    let line = StyledLine::new(TextStyle::Bold, &pad_to_width(&label, width));
    if label.eq_ignore_ascii_case(&short_key) { line } else { line.with_side_note(&short_key) }
}

fn add_markers(content: StyledLine, markers: RowMarkers) -> StyledLine {
    let prefix = if markers.is_unsaved { "* " } else { "  " };
    let mut line = StyledLine::new(TextStyle::Warning, prefix).append(content);
    if let Some(severity) = markers.severity {
        let symbol = if severity == Severity::Error { "✗" } else { "⚠" };
        line = line.push_tag(severity.into(), symbol);
    }
    line.origin = markers.origin.filter(|layer| layer.is_override());
    line
}
