//! The files of all layers of one target, and their lazily merged values.

use std::sync::{Arc, OnceLock};

use super::{
    BmadError, Layer, NodeExt, OverrideLayer, SKILL_TABLES, SourceFile, Target, TargetSchema,
    key_resolution, merge_values,
};
use crate::{
    document::{KeyPath, Node},
    error::{Error, Result},
};

/// A target's defaults, team override and user override. Clones share their cached merges.
#[derive(Clone, Debug)]
pub struct LayerStack {
    pub schema: Arc<TargetSchema>,
    team: Arc<SourceFile>,
    user: Arc<SourceFile>,
    cache: Arc<MergeCache>,
}

#[derive(Debug, Default)]
struct MergeCache {
    through_team: OnceLock<MergeResult>,
    through_user: OnceLock<MergeResult>,
}

#[derive(Debug)]
struct MergeResult {
    merged: Node,
    invalid_item_key: Option<Node>,
}

impl LayerStack {
    pub fn new(schema: Arc<TargetSchema>, team: Arc<SourceFile>, user: Arc<SourceFile>) -> Self {
        Self { schema, team, user, cache: Arc::default() }
    }

    /// Returns a stack in which `file` replaces the override of its layer.
    pub fn with_file(&self, file: Arc<SourceFile>) -> Self {
        if file.layer == Layer::Team {
            Self::new(self.schema.clone(), file, self.user.clone())
        } else {
            Self::new(self.schema.clone(), self.team.clone(), file)
        }
    }

    /// Returns whether `other` has the same schema and files, by pointer equality.
    pub fn has_same_files(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.schema, &other.schema)
            && self.files().zip(other.files()).all(|(left, right)| Arc::ptr_eq(left, right))
    }

    pub fn target(&self) -> &Target {
        &self.schema.target
    }

    /// Returns the file of each layer, in merge order.
    pub fn files(&self) -> impl DoubleEndedIterator<Item = &Arc<SourceFile>> {
        self.schema.files.iter().chain([&self.team, &self.user])
    }

    /// Returns the file of `layer`, or the team file if the target has no such layer.
    pub fn file(&self, layer: impl Into<Layer>) -> &Arc<SourceFile> {
        let layer = layer.into();
        self.files().find(|file| file.layer == layer).unwrap_or(&self.team)
    }

    /// Returns the value of `key` in the file of `layer` alone, without any merge.
    pub fn get_local(&self, layer: impl Into<Layer>, key: &[String]) -> Option<&Node> {
        self.file(layer).parsed().ok()?.root().get_by_key(key)
    }

    /// Returns the cached merge of `layer` and all lower layers, or `None` if `layer` has no
    /// overrides.
    fn get_merge_result(&self, layer: Layer) -> Option<&MergeResult> {
        let cached = match layer.as_override()? {
            OverrideLayer::Team => &self.cache.through_team,
            OverrideLayer::User => &self.cache.through_user,
        };
        let overrides = self.get_local(layer, &[]).filter(|root| !root.is_empty())?;
        Some(cached.get_or_init(|| {
            let mut merged = self.get_inherited_root(layer).clone();
            let invalid_item_key = merge_values(&mut merged, overrides);
            MergeResult { merged, invalid_item_key }
        }))
    }

    /// Returns the merge of `layer` and all lower layers. A file that does not parse counts as
    /// empty; call [`Self::ensure_loadable`] to detect such a file.
    pub fn merged_through(&self, layer: impl Into<Layer>) -> &Node {
        let layer = layer.into();
        self.get_merge_result(layer)
            .map_or_else(|| self.get_inherited_root(layer), |result| &result.merged)
    }

    /// Returns the merged values that `layer` overrides.
    pub fn get_inherited_root(&self, layer: impl Into<Layer>) -> &Node {
        if layer.into() == Layer::User {
            self.merged_through(Layer::Team)
        } else {
            &self.schema.defaults
        }
    }

    /// Returns the merge of all layers.
    pub fn merged(&self) -> &Node {
        self.merged_through(Layer::User)
    }

    /// Returns the field `name` of `[agent]` or `[workflow]`, merged through `layer`.
    pub fn get_field(&self, layer: impl Into<Layer>, name: &str) -> Option<&Node> {
        let merged = self.merged_through(layer);
        SKILL_TABLES.iter().find_map(|table| merged.get(table)?.get(name))
    }

    /// Returns the entries of the array field `name`, merged through `layer`.
    pub fn get_entries(&self, layer: impl Into<Layer>, name: &str) -> &[Node] {
        self.get_field(layer, name).map_or(&[], Node::elements)
    }

    /// Returns the leaf values under `key`, merged through `layer`. Obsolete settings are omitted
    /// unless an override sets them.
    pub fn list_active_leaves(
        &self,
        layer: impl Into<Layer>,
        key: &KeyPath,
    ) -> Vec<(KeyPath, &Node)> {
        let Some(subtree) = self.merged_through(layer).get_by_key(key) else { return Vec::new() };
        let mut leaves = subtree.list_leaves(key);
        leaves.retain(|(key, value)| value.layer().is_override() || !self.schema.is_obsolete(key));
        leaves
    }

    /// Returns the settings in `file`, BMad 6's `_bmad/config.user.toml`, that would change the
    /// merged configuration if this release read that file. Obsolete settings are omitted.
    pub fn list_unread_settings<'a>(&self, file: &'a SourceFile) -> Vec<(KeyPath, &'a Node)> {
        if self.files().any(|layer_file| layer_file.layer == Layer::InstallerUser) {
            return Vec::new();
        }
        let Ok(document) = file.parsed() else {
            log::debug!("ignoring the settings in {:?}: it does not parse", file.path);
            return Vec::new();
        };
        let mut settings = document.root().list_leaves(&KeyPath::default());
        settings.retain(|(key, value)| {
            let current = self.merged().get_by_key(key);
            !self.schema.is_obsolete(key)
                && current.is_none_or(|current| current != *value && !current.layer().is_override())
        });
        settings
    }

    /// Returns the value of the `review` field, merged through `layer`, if that mode never selects
    /// the array `lenses_key`, such as `workflow.quick_lenses`.
    pub fn find_excluding_review_mode(
        &self,
        layer: impl Into<Layer>,
        lenses_key: &KeyPath,
    ) -> Option<&str> {
        let layer = layer.into();
        let lens_set = lenses_key.get(1)?.strip_suffix("_lenses")?;
        let review_mode = self.get_field(layer, "review")?.as_str()?;
        let route = self.get_field(layer, "route").and_then(Node::as_str);
        let selected_set = match (review_mode, route) {
            ("auto", Some("oneshot")) => "quick",
            ("auto", Some("full")) => "thorough",
            ("auto", _) => return None,
            _ => review_mode,
        };
        if selected_set == lens_set { None } else { Some(review_mode) }
    }

    /// Parses `text` as a key, and adds any leading tables that it omits. A field of `[agent]` or
    /// `[workflow]` takes precedence over a field of any other table. `text` may also be
    /// a virtual field, or the label of a field.
    pub fn resolve_key(&self, text: &str) -> Result<KeyPath> {
        key_resolution::resolve_text(self, text)
    }

    /// Returns the error for `key`, which the target does not declare, with a suggested
    /// alternative.
    pub fn build_unknown_field_error(&self, key: &KeyPath) -> Error {
        let suggestion = key_resolution::find_field_suggestion(self, key);
        BmadError::UnknownField { target: self.target().clone(), key: key.clone(), suggestion }
            .into()
    }

    /// Returns an item's `code` or `id` on which BMad fails when it merges `layer`.
    pub fn find_invalid_item_key(&self, layer: impl Into<Layer>) -> Option<&Node> {
        self.get_merge_result(layer.into())?.invalid_item_key.as_ref()
    }

    /// Returns an error if BMad cannot load the layers through `layer`. In that case the merged
    /// values must not be displayed, because BMad does not use them.
    pub fn ensure_loadable(&self, layer: impl Into<Layer>) -> Result<()> {
        let top_layer = layer.into();
        self.ensure_readable(top_layer)?;
        for layer in [Layer::Team, Layer::User].into_iter().filter(|&layer| layer <= top_layer) {
            if let Some(node) = self.find_invalid_item_key(layer) {
                let file = self.file(node.layer());
                let (path, line) = (file.path.clone(), file.line_number(node.span.start));
                return Err(
                    BmadError::InvalidItemKey { path, line, value: node.to_string() }.into()
                );
            }
        }
        Ok(())
    }

    /// Like [`Self::ensure_loadable`], but accepts any item key, as releases before 6.11 do.
    pub fn ensure_readable(&self, layer: impl Into<Layer>) -> Result<()> {
        let layer = layer.into();
        for file in self.files().filter(|file| file.layer <= layer) {
            if let Some(error) = self.schema.layout.find_load_error(file) {
                return Err(file.build_load_error(&error));
            }
        }
        let mut nodes = self.merged_through(layer).descendants();
        let Some(node) = nodes.find(|node| !node.is_json_compatible()) else { return Ok(()) };
        let file = self.file(node.layer());
        let (path, line) = (file.path.clone(), file.line_number(node.span.start));
        Err(BmadError::NotJsonCompatible { path, line, value: node.to_string() }.into())
    }
}
