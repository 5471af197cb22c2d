//! Estimates the tokens that a target's values use on each activation.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use serde::Serialize;

use super::references::{read_referenced_file, resolve_reference};
use crate::{
    bmad::{
        Layer, LayerStack, NodeExt, Stage, estimate_tokens_from_size, estimate_tokens_from_text,
        parse_path_reference,
    },
    document::{KeyPath, Node},
    fs::GlobMode,
    project::Project,
};

/// Estimated token counts, by the layer that supplies the values.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct TokenCounts {
    pub default: u64,
    pub team: u64,
    pub user: u64,
}

impl TokenCounts {
    pub fn total(self) -> u64 {
        self.default + self.team + self.user
    }

    fn add_tokens(&mut self, layer: Layer, count: u64) {
        match layer {
            Layer::Team => self.team += count,
            Layer::User => self.user += count,
            _ => self.default += count,
        }
    }
}

/// Counts the tokens of the values in `stack` from `bottom_layer` through `top_layer`, and of the
/// files that those values load on activation. Each file is counted once.
pub fn count_tokens(
    project: &Project,
    stack: &LayerStack,
    [bottom_layer, top_layer]: [Layer; 2],
    glob_mode: GlobMode,
) -> TokenCounts {
    let mut counts = TokenCounts::default();
    let mut counted_paths = HashSet::new();
    for (key, value) in stack.merged_through(top_layer).list_leaves(&KeyPath::default()) {
        let is_activation = Stage::for_key(&key).is_activation();
        // The resolver prints every field on activation, but the renderer inserts each field into
        // the step that uses it.
        if stack.schema.is_rendered && !is_activation {
            continue;
        }
        for leaf in
            value.descendants().filter(|node| node.is_empty() && node.layer() >= bottom_layer)
        {
            let text = leaf.to_text();
            counts.add_tokens(leaf.layer(), estimate_tokens_from_text(text.as_bytes()));
            if is_activation {
                counts.add_tokens(
                    leaf.layer(),
                    count_referenced_tokens(project, stack, &text, glob_mode, &mut counted_paths),
                );
            }
        }
    }
    counts
}

/// Counts the tokens of `values` in the target of `stack`, and of the files that they load.
pub fn count_value_tokens(project: &Project, stack: &LayerStack, values: &[Node]) -> u64 {
    let mut token_count = 0;
    let mut counted_paths = HashSet::new();
    for leaf in values.iter().flat_map(Node::descendants).filter(|node| node.is_empty()) {
        let text = leaf.to_text();
        token_count += estimate_tokens_from_text(text.as_bytes());
        token_count += count_referenced_tokens(
            project,
            stack,
            &text,
            GlobMode::AllMatches,
            &mut counted_paths,
        );
    }
    token_count
}

/// Counts the tokens of the files that `text` loads, except those in `counted_paths`, to which it
/// adds them.
fn count_referenced_tokens(
    project: &Project,
    stack: &LayerStack,
    text: &str,
    glob_mode: GlobMode,
    counted_paths: &mut HashSet<PathBuf>,
) -> u64 {
    let matches = parse_path_reference(text, None)
        .and_then(|reference| resolve_reference(project, stack, reference, glob_mode));
    let files = matches.into_iter().flat_map(|matches| matches.files);
    let new_files = files.filter(|(path, _)| counted_paths.insert(path.clone()));
    new_files.map(|(path, size)| count_file_tokens(project, stack, &path, size)).sum()
}

/// Estimates from the content of the file at `path`, or from its `size` if it cannot be read.
fn count_file_tokens(project: &Project, stack: &LayerStack, path: &Path, size: u64) -> u64 {
    match read_referenced_file(project, stack.target(), path) {
        Some(bytes) => estimate_tokens_from_text(&bytes),
        None => estimate_tokens_from_size(size),
    }
}
