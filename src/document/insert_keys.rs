//! Inserts new keys and table sections, in the formatting style of the adjacent keys and sections.

use std::collections::{BTreeMap, HashMap};

use indexmap::IndexMap;

use super::{
    Document, DocumentError, Node, NodePath, PathSegment, SourceText, Splice, Syntax, ValueType,
    format::{
        QuoteStyle, format_dotted_key, format_header_key, format_key, format_multiline,
        format_single_line,
    },
};
use crate::error::Result;

/// The name and the value of a table member.
type Member<'a> = (&'a String, &'a Node);

/// Inserts `values`, whose keys must not exist yet, and any missing parent tables.
pub(super) fn insert_keys(document: &Document, values: &[(NodePath, &Node)]) -> Result<Document> {
    let mut expected = document.root.clone();
    let mut members_by_table = IndexMap::new();
    for (path, value) in values {
        *expected.get_or_insert_mut(path)? = (*value).clone();
        let Some((PathSegment::Name(name), table_path)) = path.split_last() else {
            return Err(DocumentError::MissingValue { path: path.clone() }.into());
        };
        flatten_member(&document.root, table_path, (name, value), &mut members_by_table);
    }
    let mut inserter = KeyInserter::new(document);
    for (table_path, members) in members_by_table {
        inserter.add_members(&table_path, members);
    }
    document.apply_splices(inserter.into_splices(), &expected)
}

/// Adds a member of the table at `table_path` to `members_by_table`. A non-empty table is replaced
/// by its own members, recursively, unless it is inside an inline value.
fn flatten_member<'a>(
    root: &Node,
    table_path: &[PathSegment],
    (name, value): Member<'a>,
    members_by_table: &mut IndexMap<NodePath, Vec<Member<'a>>>,
) {
    let is_inside_inline = list_nodes_on_path(root, table_path).into_iter().any(Node::is_inline);
    if value.value_type() != ValueType::Table || value.is_empty() || is_inside_inline {
        members_by_table.entry(table_path.to_vec()).or_default().push((name, value));
        return;
    }
    let child_path = PathSegment::Name(name.clone()).appended_to(table_path);
    for member in value.members() {
        flatten_member(root, &child_path, member, members_by_table);
    }
}

/// Returns `root` and the node at each prefix of `path`, up to the first missing node.
fn list_nodes_on_path<'a>(root: &'a Node, path: &[PathSegment]) -> Vec<&'a Node> {
    (0..=path.len()).map_while(|depth| root.get_by_path(&path[..depth])).collect()
}

fn is_array_of_tables(value: &Node) -> bool {
    !value.is_empty()
        && value.elements().iter().all(|element| element.value_type() == ValueType::Table)
}

/// Formats `tables` as `[[path]]` sections, with the indentation and the quotes of `sibling`.
pub(super) fn format_array_of_tables(
    text: &SourceText,
    path: &[PathSegment],
    tables: &[Node],
    sibling: Option<&Node>,
) -> String {
    let header_indent = sibling.map_or("", |table| text.get_indent(table.span.start));
    let first_value = sibling.and_then(|table| table.list_inline_values().first().copied());
    let (indent, quote_style) = match first_value {
        Some(value) => (
            text.get_indent(value.key_span.start),
            QuoteStyle::from_source(&text[value.span.clone()]),
        ),
        None => (header_indent, QuoteStyle::Basic),
    };
    let header = format!("{header_indent}[[{}]]\n", format_header_key(path));
    let format_section =
        |table: &Node| header.clone() + &format_member_lines(table.members(), quote_style, indent);
    tables.iter().map(format_section).collect::<Vec<_>>().join("\n")
}

/// Formats each of `members` as a `key = value` line.
fn format_member_lines<'a>(
    members: impl Iterator<Item = Member<'a>>,
    quote_style: QuoteStyle,
    indent: &str,
) -> String {
    let format_line = |(name, value): Member| {
        format!("{indent}{} = {}\n", format_key(name), format_multiline(value, quote_style, indent))
    };
    members.map(format_line).collect()
}

/// Returns the splice that inserts `section` at `offset`. The splice adds at most one blank line as
/// a separator, which a later removal of the section deletes.
pub(super) fn build_section_splice(text: &SourceText, offset: usize, section: String) -> Splice {
    let separated = if text.is_empty() {
        section
    } else if offset == 0 || text.find_blank_line_before(offset).is_some() {
        section + "\n"
    } else if offset == text.len() || text.find_blank_line_at(offset).is_some() {
        format!("\n{section}")
    } else {
        section
    };
    Splice::insert(offset, separated)
}

/// Collects the text for all new keys, so that the document is spliced once.
struct KeyInserter<'a> {
    document: &'a Document,
    /// The new `key = value` lines in existing sections.
    line_splices: Vec<Splice>,
    /// Each inline table with its new `key = value` pairs, by the offset of the table.
    inline_pairs: BTreeMap<usize, (&'a Node, Vec<String>)>,
    /// The new sections, by insertion offset.
    sections: BTreeMap<usize, Vec<String>>,
    /// Caches the last inline value of each table, so that many insertions take linear time.
    last_values: HashMap<*const Node, Option<&'a Node>>,
}

impl<'a> KeyInserter<'a> {
    fn new(document: &'a Document) -> Self {
        Self {
            document,
            line_splices: Vec::new(),
            inline_pairs: BTreeMap::new(),
            sections: BTreeMap::new(),
            last_values: HashMap::new(),
        }
    }

    /// Adds `members` to the table at `table_path`, which may be missing.
    fn add_members(&mut self, table_path: &[PathSegment], members: Vec<Member>) {
        let text = &self.document.text;
        let nodes = list_nodes_on_path(&self.document.root, table_path);
        // The new keys are written under the header, or in the braces, of `container`. The keys are
        // dotted if the table at `table_path` is nested inside `container`.
        let container_depth =
            nodes.iter().rposition(|node| node.syntax != Syntax::Dotted).unwrap_or_default();
        let container = nodes[container_depth];
        let deepest_table = nodes[nodes.len() - 1];
        let format_relative_key = |name: &String| {
            let parents = table_path[container_depth..].iter().filter_map(PathSegment::name);
            format_dotted_key(parents.chain([name]))
        };
        if container.is_inline() {
            let (_, pairs) =
                self.inline_pairs.entry(container.span.start).or_insert((container, Vec::new()));
            for (name, value) in members {
                pairs.push(format!(
                    "{} = {}",
                    format_relative_key(name),
                    format_single_line(value)
                ));
            }
            return;
        }

        let table_exists = nodes.len() > table_path.len();
        let is_inside_array = table_path.iter().any(|segment| segment.name().is_none());
        let (arrays_of_tables, inline_members): (Vec<Member>, Vec<Member>) = members
            .into_iter()
            .partition(|(_, value)| !is_inside_array && is_array_of_tables(value));
        let needs_header = container.syntax == Syntax::Implicit
            || (!table_exists && deepest_table.syntax == Syntax::Header && !is_inside_array);
        if !needs_header {
            for (name, value) in inline_members {
                self.add_line(container, deepest_table, &format_relative_key(name), value);
            }
        } else if !inline_members.is_empty() {
            // `[[a.b]]` sections alone do not require an `[a]` header.
            let offset = if table_exists {
                text.find_comment_block_above(text.find_subtree_lines(container).start).start
            } else if is_inside_array {
                text.find_subtree_lines(container).end
            } else {
                text.len()
            };
            let lines = format_member_lines(inline_members.into_iter(), QuoteStyle::Basic, "");
            self.add_section(offset, format!("[{}]\n{lines}", format_header_key(table_path)));
        }
        for (name, array) in arrays_of_tables {
            let path = PathSegment::Name(name.clone()).appended_to(table_path);
            self.add_section(
                text.len(),
                format_array_of_tables(text, &path, array.elements(), None),
            );
        }
    }

    fn add_section(&mut self, offset: usize, section: String) {
        self.sections.entry(offset).or_default().push(section);
    }

    /// Adds `key = value` after the last key of `table`. If `table` has no key, the line is the
    /// first under the header of `container`.
    fn add_line(&mut self, container: &Node, table: &'a Node, key: &str, value: &Node) {
        let text = &self.document.text;
        let last_value = *self
            .last_values
            .entry(table)
            .or_insert_with(|| table.list_inline_values().last().copied());
        let mut separator = " = ";
        let mut quote_style = QuoteStyle::Basic;
        let (offset, indent) = if let Some(last) = last_value {
            if last.key_span.end + 1 == last.span.start {
                separator = "=";
            }
            quote_style = QuoteStyle::from_source(&text[last.span.clone()]);
            (text.find_line_end(last.span.end), text.get_indent(last.key_span.start))
        } else if std::ptr::eq(container, &self.document.root) {
            // The root has no header, so its keys precede the first section.
            let offset = container.children().next().map_or(text.len(), |section| {
                text.find_comment_block_above(text.find_subtree_lines(section).start).start
            });
            (offset, "")
        } else {
            (text.find_line_end(container.span.end), text.get_indent(container.span.start))
        };
        let value = format_multiline(value, quote_style, indent);
        self.line_splices
            .push(Splice::insert(offset, format!("{indent}{key}{separator}{value}\n")));
    }

    /// Returns the splices, with new lines before new sections. At the same offset, the opposite
    /// order would put a key under the new section's header.
    fn into_splices(self) -> Vec<Splice> {
        let mut splices = self.line_splices;
        for (table, pairs) in self.inline_pairs.into_values() {
            let pairs = pairs.join(", ");
            splices.push(match table.list_inline_values().last() {
                Some(last) => Splice::insert(last.span.end, format!(", {pairs}")),
                None => Splice::replace(table.span.clone(), format!("{{ {pairs} }}")),
            });
        }
        for (offset, sections) in self.sections {
            splices.push(build_section_splice(&self.document.text, offset, sections.join("\n")));
        }
        splices
    }
}
