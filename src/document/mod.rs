//! TOML and YAML with source spans, and TOML edits that preserve all unrelated text.
//!
//! `toml_edit` parses and locates values, but never prints a file: its printer reformats headers,
//! drops CRLF and moves comments. Each edit is a batch of text splices instead. The result is
//! parsed again in full, and is rejected unless it contains exactly the expected data.

pub mod as_toml;
mod comments;
mod content;
mod error;
mod format;
mod insert_elements;
mod insert_keys;
mod node;
mod parse;
mod patch;
mod path;
mod remove;
mod rename;
mod reorder;
mod set;
mod source_text;
mod syntax_errors;
mod toml_1_0;
mod yaml;

pub use comments::Comments;
pub use content::{BOM, FileContent, UnmergedStages, decode_utf8};
pub use error::{DocumentError, LoadError, LoadErrorKind};
use node::Syntax;
pub use node::{Node, SourceId, Table, Value, ValueType};
pub use patch::{Insertions, Patch};
pub use path::{KeyPath, NodePath, PathSegment};
use source_text::{SourceText, Splice};
pub use syntax_errors::unescape_apostrophes;
pub use yaml::{Yaml, YamlValue};

use crate::error::Result;

/// An immutable, parsed TOML 1.0 file. Each edit returns a new document.
///
/// An edit parses the text a fixed number of times, however many values it changes. Pass all values
/// in one call, because a call for each value takes quadratic time.
#[derive(Clone, Debug)]
pub struct Document {
    text: SourceText,
    root: Node,
}

impl Document {
    pub fn empty(source: impl Into<SourceId>) -> Self {
        let root = Node { source: source.into(), syntax: Syntax::Header, ..Table::new().into() };
        Self { text: SourceText::default(), root }
    }

    /// Parses `text` as TOML 1.0, and marks each value with `source`.
    pub fn parse(
        text: String,
        source: impl Into<SourceId>,
    ) -> std::result::Result<Self, LoadError> {
        parse::parse_document(text, source.into())
    }

    /// Returns `text` as TOML 1.0, with the same data and comments. Returns `None` if `text` is not
    /// valid TOML 1.1, or contains a date or time that Python rejects.
    pub fn from_toml_1_1(text: &str, source: SourceId) -> Option<Self> {
        let expected = parse::parse_toml_1_1(text, source).ok()?;
        let document = Self::parse(toml_1_0::convert_to_toml_1_0(text), source).ok()?;
        (document.root == expected).then_some(document)
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn root(&self) -> &Node {
        &self.root
    }

    /// Applies the steps of `patch`, in the order of its fields.
    pub fn apply_patch(&self, patch: &Patch) -> Result<Self> {
        let values: Vec<_> = patch.values.iter().map(|(path, node)| (path.clone(), node)).collect();
        let renames: Vec<_> =
            patch.renames.iter().map(|(path, name)| (path.as_slice(), name.as_str())).collect();
        self.set_values(&values)?
            .insert_elements(&patch.insertions)?
            .rename_keys(&renames)?
            .remove_values(&patch.removals)
    }

    /// Sets the value at `path`, and creates any missing parent tables.
    pub fn set_value(&self, path: &[PathSegment], value: &Node) -> Result<Self> {
        self.set_values(&[(path.to_vec(), value)])
    }

    /// Sets each of `values` at its path, and creates any missing parent tables.
    pub fn set_values(&self, values: &[(NodePath, &Node)]) -> Result<Self> {
        set::set_values(self, values)
    }

    /// Appends `elements` to the array at `path`, which is created if it is missing.
    pub fn append_elements(&self, path: &[PathSegment], elements: &[Node]) -> Result<Self> {
        if elements.is_empty() {
            return Ok(self.clone());
        }
        let Some(array) = self.root.get_by_path(path) else {
            return self.set_value(path, &elements.to_vec().into());
        };
        let insertions = Insertions::from([(array.elements().len(), elements.to_vec())]);
        self.insert_elements(&[(path.to_vec(), insertions)])
    }

    /// Inserts elements into each of `arrays`, which must exist.
    pub fn insert_elements(&self, arrays: &[(NodePath, Insertions)]) -> Result<Self> {
        insert_elements::insert_elements(self, arrays)
    }

    /// Renames the key at each path in `renames`. The value stays in the same table.
    pub fn rename_keys(&self, renames: &[(&[PathSegment], &str)]) -> Result<Self> {
        rename::rename_keys(self, renames)
    }

    /// Removes the values at `paths`, and each array or table that becomes empty as a result.
    /// Missing paths are ignored.
    pub fn remove_values(&self, paths: &[NodePath]) -> Result<Self> {
        remove::remove_values(self, paths)
    }

    /// Swaps the elements at `index` and `index + 1` of the array at `path`. Trailing comments move
    /// with their elements, and leading comments do not.
    pub fn swap_with_next(&self, path: &[PathSegment], index: usize) -> Result<Self> {
        reorder::swap_with_next(self, path, index)
    }

    /// Returns every comment, with its `#`, in source order.
    pub fn list_comments(&self) -> impl Iterator<Item = &str> {
        self.text.list_comments_in(0..self.text.len())
    }

    /// Returns the comments adjacent to `node`. A comment block on the first line is the file's
    /// header, and belongs to no value.
    pub fn get_comments(&self, node: &Node) -> Comments {
        comments::get_adjacent_comments(&self.text, node)
    }

    /// Returns the nearest comment block above `node`, even across blank lines, and its trailing
    /// comment.
    pub fn find_description(&self, node: &Node) -> Comments {
        comments::find_description(&self.text, node)
    }

    /// Returns whether `earlier_offset` is on the last line of `node`, and not after its end.
    pub fn shares_last_line(&self, earlier_offset: usize, node: &Node) -> bool {
        earlier_offset <= node.span.end && self.text.is_same_line(earlier_offset, node.span.end)
    }

    /// Returns whether the value at `path` shares no line with another value, and does not start on
    /// the first line of the file.
    pub fn is_on_own_lines(&self, path: &[PathSegment]) -> bool {
        comments::is_on_own_lines(self, path)
    }

    /// Adds each of `comments` to the value at its path. A trailing comment is written above the
    /// value if the end of its line is occupied.
    pub fn add_comments(&self, comments: &[(NodePath, Comments)]) -> Result<Self> {
        comments::add_comments(self, comments)
    }

    /// Removes each of `comments` that is adjacent to the value at its path.
    pub fn remove_comments(&self, comments: &[(NodePath, Comments)]) -> Result<Self> {
        comments::remove_comments(self, comments)
    }

    /// Removes the comment lines directly above the values at `paths`.
    pub fn remove_leading_comments(&self, paths: &[NodePath]) -> Result<Self> {
        comments::remove_leading_comments(self, paths)
    }

    /// Clears each trailing comment in `comments` that remains in this document after the values at
    /// `removed` are removed. Copying `comments` then creates no duplicate comment.
    pub fn discard_remaining_comments<'a>(
        &self,
        removed: &[NodePath],
        comments: impl Iterator<Item = &'a mut Comments>,
    ) -> Result<()> {
        comments::discard_remaining_comments(self, removed, comments)
    }

    /// Appends each comment of `originals` that is in neither this document nor `others`.
    pub fn append_lost_comments(&self, originals: &[&Self], others: &[&Self]) -> Result<Self> {
        let lost = comments::find_lost_comments(originals, &[&[self], others].concat());
        comments::append_comments(self, &lost)
    }

    /// Appends each comment that is in `new` but not in `old`, unless this document already
    /// contains it.
    pub fn append_new_comments(&self, new: &Self, old: &Self) -> Result<Self> {
        comments::append_new_comments(self, new, old)
    }

    fn require_node(&self, path: &[PathSegment]) -> Result<&Node> {
        let node = self.root.get_by_path(path);
        node.ok_or_else(|| DocumentError::MissingValue { path: path.to_vec() }.into())
    }

    /// Applies `splices` in one batch, parses the result, and checks that its data is `expected`.
    fn apply_splices(&self, splices: Vec<Splice>, expected: &Node) -> Result<Self> {
        if splices.is_empty() && self.root == *expected {
            return Ok(self.clone());
        }
        let Some(text) = self.text.apply_splices(splices) else {
            log::debug!("rejected an edit: its splices overlap");
            return Err(DocumentError::UnsafeEdit.into());
        };
        match Self::parse(text, self.root.source) {
            Ok(document) if document.root == *expected => return Ok(document),
            Ok(_) => log::debug!("rejected an edit: the result differs from the expected data"),
            Err(error) => log::debug!("rejected an edit: syntax error at {:?}", error.span),
        }
        Err(DocumentError::UnsafeEdit.into())
    }
}
