//! TOML values with their source spans.

use std::{
    borrow::Cow,
    collections::BTreeMap,
    fmt,
    hash::{Hash, Hasher},
    ops::Range,
    sync::Arc,
};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize, Serializer, ser::Error as _};

use super::{
    DocumentError, KeyPath, LoadError, PathSegment, format::format_single_line, parse::parse_value,
};

/// Identifies the document that a value was parsed from, so that it can be traced through a merge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SourceId(pub u8);

pub type Table = IndexMap<String, Node>;

/// The data of a node. Clones share their contents, so a merge or an edit copies only the nodes
/// that it changes.
#[derive(Clone, Debug)]
pub enum Value {
    String(Arc<str>),
    Integer(i64),
    Float(f64),
    Boolean(bool),
    Datetime(Arc<str>),
    Array(Arc<Vec<Node>>),
    Table(Arc<Table>),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ValueType {
    #[default]
    String,
    Integer,
    Float,
    Boolean,
    Datetime,
    Array,
    Table,
}

impl fmt::Display for ValueType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::String => "a string",
            Self::Integer => "an integer",
            Self::Float => "a number",
            Self::Boolean => "a boolean",
            Self::Datetime => "a date or time",
            Self::Array => "an array",
            Self::Table => "a table",
        })
    }
}

/// The TOML syntax that defines a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Syntax {
    /// A scalar, `[…]` or `{…}`.
    Inline,
    /// A table under its own `[header]` or `[[header]]`, or the root.
    Header,
    /// A table defined by dotted keys.
    Dotted,
    /// A table that occurs only in the headers of its subtables, or an array of `[[header]]`
    /// tables.
    Implicit,
}

/// A value and its position in a document. Equality and hashing use only the data.
#[derive(Clone, Debug)]
pub struct Node {
    pub value: Value,
    pub source: SourceId,
    /// The byte range of the last segment of the key. For an array element, it equals `span`.
    pub key_span: Range<usize>,
    /// The byte range of the value, or of only the header if the value is a table with a header.
    pub span: Range<usize>,
    pub(super) syntax: Syntax,
}

impl Node {
    /// Parses `text` as one TOML value, as written after `key = `.
    pub fn parse(text: &str) -> Result<Self, LoadError> {
        parse_value(text)
    }

    pub fn value_type(&self) -> ValueType {
        match self.value {
            Value::String(_) => ValueType::String,
            Value::Integer(_) => ValueType::Integer,
            Value::Float(_) => ValueType::Float,
            Value::Boolean(_) => ValueType::Boolean,
            Value::Datetime(_) => ValueType::Datetime,
            Value::Array(_) => ValueType::Array,
            Value::Table(_) => ValueType::Table,
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Value::String(text) = &self.value { Some(text) } else { None }
    }

    fn as_table(&self) -> Option<&Table> {
        if let Value::Table(table) = &self.value { Some(table) } else { None }
    }

    /// Returns the elements of an array, or an empty slice for any other type.
    pub fn elements(&self) -> &[Node] {
        if let Value::Array(elements) = &self.value { elements } else { &[] }
    }

    /// Returns the members of a table, or an empty iterator for any other type.
    pub fn members(&self) -> impl DoubleEndedIterator<Item = (&String, &Node)> {
        self.as_table().into_iter().flatten()
    }

    /// Returns the elements of an array, or the member values of a table.
    pub fn children(&self) -> impl DoubleEndedIterator<Item = &Node> {
        self.elements().iter().chain(self.members().map(|(_, node)| node))
    }

    /// Returns each child with the path segment that selects it.
    pub fn children_with_segments(&self) -> impl Iterator<Item = (PathSegment, &Node)> {
        let elements = self
            .elements()
            .iter()
            .enumerate()
            .map(|(index, node)| (PathSegment::Index(index), node));
        elements.chain(self.members().map(|(name, node)| (PathSegment::Name(name.clone()), node)))
    }

    /// Returns this node and all nested nodes, in pre-order.
    pub fn descendants(&self) -> impl Iterator<Item = &Node> {
        let mut stack = vec![self];
        std::iter::from_fn(move || {
            let node = stack.pop()?;
            stack.extend(node.children().rev());
            Some(node)
        })
    }

    /// Returns each value in this subtree that is not a table, with its full key. `key` is the key
    /// of this node. Arrays are not traversed.
    pub fn list_leaves(&self, key: &KeyPath) -> Vec<(KeyPath, &Node)> {
        match self.value_type() {
            ValueType::Table => self
                .members()
                .flat_map(|(name, member)| member.list_leaves(&key.join(name)))
                .collect(),
            _ => vec![(key.clone(), self)],
        }
    }

    /// Returns whether this is a scalar, `[…]` or `{…}`, as opposed to a table defined by headers
    /// or dotted keys.
    pub fn is_inline(&self) -> bool {
        self.syntax == Syntax::Inline
    }

    /// Returns whether this node has no children, which is true of every scalar.
    pub fn is_empty(&self) -> bool {
        self.children().next().is_none()
    }

    pub fn get(&self, name: &str) -> Option<&Node> {
        self.as_table()?.get(name)
    }

    pub fn get_str(&self, name: &str) -> Option<&str> {
        self.get(name)?.as_str()
    }

    pub fn get_by_path(&self, path: &[PathSegment]) -> Option<&Node> {
        path.iter().try_fold(self, |node, segment| match segment {
            PathSegment::Name(name) => node.get(name),
            PathSegment::Index(index) => node.elements().get(*index),
        })
    }

    /// Returns the node at `path`, and inserts an empty table for each missing key on that path.
    pub(super) fn get_or_insert_mut(
        &mut self,
        path: &[PathSegment],
    ) -> Result<&mut Node, DocumentError> {
        let mut node = self;
        for (depth, segment) in path.iter().enumerate() {
            let found = node.value_type();
            let build_type_error = |expected| DocumentError::TypeMismatch {
                path: path[..depth].to_vec(),
                expected,
                found,
            };
            node = match segment {
                PathSegment::Name(name) => {
                    let table =
                        node.members_mut().ok_or_else(|| build_type_error(ValueType::Table))?;
                    table.entry(name.clone()).or_insert_with(|| Table::new().into())
                }
                PathSegment::Index(index) => {
                    let elements =
                        node.elements_mut().ok_or_else(|| build_type_error(ValueType::Array))?;
                    elements.get_mut(*index).ok_or_else(|| DocumentError::MissingValue {
                        path: path[..=depth].to_vec(),
                    })?
                }
            };
        }
        Ok(node)
    }

    /// Returns the values of the `key = value` pairs written directly in this table, including
    /// those with dotted keys, in source order.
    pub(super) fn list_inline_values(&self) -> Vec<&Node> {
        let mut values = Vec::new();
        for (_, member) in self.members() {
            match member.syntax {
                Syntax::Inline => values.push(member),
                Syntax::Dotted => values.extend(member.list_inline_values()),
                Syntax::Header | Syntax::Implicit => {}
            }
        }
        values.sort_by_key(|value| value.span.start);
        values
    }

    pub(super) fn elements_mut(&mut self) -> Option<&mut Vec<Node>> {
        if let Value::Array(elements) = &mut self.value {
            Some(Arc::make_mut(elements))
        } else {
            None
        }
    }

    pub(super) fn members_mut(&mut self) -> Option<&mut Table> {
        if let Value::Table(table) = &mut self.value { Some(Arc::make_mut(table)) } else { None }
    }

    /// Returns whether JSON can represent this value. Children are not checked.
    pub fn is_json_compatible(&self) -> bool {
        match self.value {
            Value::Datetime(_) => false,
            Value::Float(number) => number.is_finite(),
            _ => true,
        }
    }

    /// Converts this value to JSON, or to its TOML text if it contains a date, `inf` or `nan`.
    pub fn to_json(&self) -> serde_json::Value {
        serde_json::to_value(self).unwrap_or_else(|_| self.to_string().into())
    }

    /// Returns the content of a string, or the TOML text of any other value.
    pub fn to_text(&self) -> Cow<'_, str> {
        self.as_str().map_or_else(|| self.to_string().into(), Cow::from)
    }
}

impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        match (&self.value, &other.value) {
            (Value::String(left), Value::String(right))
            | (Value::Datetime(left), Value::Datetime(right)) => {
                Arc::ptr_eq(left, right) || left == right
            }
            (Value::Integer(left), Value::Integer(right)) => left == right,
            (Value::Float(left), Value::Float(right)) => {
                left == right || (left.is_nan() && right.is_nan())
            }
            (Value::Boolean(left), Value::Boolean(right)) => left == right,
            (Value::Array(left), Value::Array(right)) => Arc::ptr_eq(left, right) || left == right,
            (Value::Table(left), Value::Table(right)) => Arc::ptr_eq(left, right) || left == right,
            _ => false,
        }
    }
}

impl Eq for Node {}

impl Hash for Node {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match &self.value {
            Value::String(text) | Value::Datetime(text) => text.hash(state),
            Value::Integer(number) => number.hash(state),
            Value::Float(number) if number.is_nan() => {}
            Value::Float(number) => number.abs().to_bits().hash(state),
            Value::Boolean(flag) => flag.hash(state),
            Value::Array(elements) => elements.hash(state),
            Value::Table(table) => table.iter().collect::<BTreeMap<_, _>>().hash(state),
        }
    }
}

impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format_single_line(self))
    }
}

impl Serialize for Node {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.value {
            Value::String(text) => serializer.serialize_str(text),
            Value::Integer(number) => serializer.serialize_i64(*number),
            Value::Float(number) if number.is_finite() => serializer.serialize_f64(*number),
            Value::Boolean(flag) => serializer.serialize_bool(*flag),
            Value::Array(elements) => serializer.collect_seq(elements.iter()),
            Value::Table(table) => serializer.collect_map(table.iter()),
            Value::Float(_) | Value::Datetime(_) => {
                Err(S::Error::custom(format!("cannot represent {self} in JSON")))
            }
        }
    }
}

impl From<Value> for Node {
    fn from(value: Value) -> Self {
        Self {
            value,
            source: SourceId::default(),
            key_span: 0..0,
            span: 0..0,
            syntax: Syntax::Inline,
        }
    }
}

impl From<&str> for Node {
    fn from(text: &str) -> Self {
        Value::String(text.into()).into()
    }
}

impl From<Table> for Node {
    fn from(table: Table) -> Self {
        Value::Table(table.into()).into()
    }
}

impl From<Vec<Node>> for Node {
    fn from(elements: Vec<Node>) -> Self {
        Value::Array(elements.into()).into()
    }
}

impl<'a> FromIterator<(&'a str, &'a str)> for Node {
    fn from_iter<I: IntoIterator<Item = (&'a str, &'a str)>>(members: I) -> Self {
        members
            .into_iter()
            .map(|(name, text)| (name.to_owned(), text.into()))
            .collect::<Table>()
            .into()
    }
}
