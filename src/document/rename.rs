//! Renames keys, including their occurrences in table headers.

use super::{Document, Node, PathSegment, SourceText, Splice, Syntax, format::format_key};
use crate::error::Result;

pub(super) fn rename_keys(
    document: &Document,
    renames: &[(&[PathSegment], &str)],
) -> Result<Document> {
    let mut expected = document.root.clone();
    let mut splices = Vec::new();
    for &(path, new_name) in renames {
        let node = document.require_node(path)?;
        if let Some((PathSegment::Name(old_name), parent_path)) = path.split_last()
            && let Some(table) = expected.get_or_insert_mut(parent_path)?.members_mut()
        {
            table.swap_remove(old_name);
            table.entry(new_name.to_owned()).or_insert_with(|| node.clone());
        }
        for offset in find_key_offsets(&document.text, node) {
            splices
                .push(Splice::replace(offset..offset + node.key_span.len(), format_key(new_name)));
        }
    }
    document.apply_splices(splices, &expected)
}

/// Returns the offset of the key of `node`, and of its occurrence in each descendant's header.
fn find_key_offsets(text: &SourceText, node: &Node) -> Vec<usize> {
    let key = &text[node.key_span.clone()];
    let mut offsets: Vec<usize> = node
        .descendants()
        .filter(|descendant| descendant.syntax == Syntax::Header)
        .filter_map(|table| Some(table.span.start + text[table.span.clone()].find(key)?))
        .collect();
    if !offsets.contains(&node.key_span.start) {
        offsets.push(node.key_span.start);
    }
    offsets
}
