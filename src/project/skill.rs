//! One installed skill. Each of its files is read on first use.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use super::{
    detection::has_module_record,
    skill_files::{get_coding_tool_directory, read_defaults, read_instructions},
    unused_fields::find_unused_fields,
};
use crate::{
    bmad::{
        DEFAULTS_FILE, ENTRY_POINT, Layer, Layout, RENDERER, SKILL_TABLES, SkillText, SourceFile,
        Target, TargetSchema, V7, contains_word, parse_description,
    },
    document::{KeyPath, Node},
    fs::{CachedFs, map_in_parallel},
    text::list_short_names,
};

#[derive(Debug)]
pub struct Skill {
    fs: CachedFs,
    /// The layout that applies if the skill has no `bmod.toml`.
    fallback_layout: &'static Layout,
    pub target: Target,
    /// The skill's directory for each coding tool (such as `.claude/skills/<name>`), highest
    /// precedence first. Never empty.
    pub copies: Vec<PathBuf>,
    defaults: OnceLock<Option<Arc<SourceFile>>>,
    schema: OnceLock<Arc<TargetSchema>>,
    outline: OnceLock<Outline>,
    text: OnceLock<SkillText>,
    unused_fields: OnceLock<HashSet<KeyPath>>,
}

/// A summary of `SKILL.md`. It is cached instead of the full text, which would use too much memory
/// if cached for every skill.
#[derive(Debug)]
struct Outline {
    description: String,
    is_rendered: bool,
}

/// The data of a skill that can be preloaded. Each variant includes the data of the preceding
/// variants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SkillPart {
    /// Enough of `customize.toml` to distinguish an agent from a workflow.
    Kind,
    /// The parsed `customize.toml`.
    Defaults,
    /// The description in `SKILL.md`, and whether the skill is rendered.
    Outline,
}

impl Skill {
    pub(super) fn new(
        target: Target,
        copies: Vec<PathBuf>,
        fs: &CachedFs,
        fallback_layout: &'static Layout,
    ) -> Self {
        Self {
            fs: fs.clone(),
            fallback_layout,
            target,
            copies,
            defaults: OnceLock::new(),
            schema: OnceLock::new(),
            outline: OnceLock::new(),
            text: OnceLock::new(),
            unused_fields: OnceLock::new(),
        }
    }

    /// The `customize.toml` of the first copy that has one.
    pub fn defaults(&self) -> Option<&Arc<SourceFile>> {
        self.defaults.get_or_init(|| read_defaults(&self.fs, &self.copies).map(Arc::new)).as_ref()
    }

    /// Whether any copy has a `customize.toml`.
    pub fn is_customizable(&self) -> bool {
        self.defaults().is_some()
    }

    /// Reads the `customize.toml` of every copy that has one.
    pub fn load_all_defaults(&self) -> impl Iterator<Item = Arc<SourceFile>> {
        let load_defaults = |copy: &PathBuf| {
            let path = copy.join(DEFAULTS_FILE);
            match self.defaults() {
                Some(cached) if cached.path == path => cached.clone(),
                _ => Arc::new(self.fs.load_file(path, Layer::Default)),
            }
        };
        self.copies.iter().map(load_defaults).filter(|file| file.exists())
    }

    /// The directory of the copy that provides the defaults, or of the first copy if none does.
    pub fn directory(&self) -> &Path {
        self.defaults().and_then(|file| file.path.parent()).unwrap_or(&self.copies[0])
    }

    /// The layout that this skill was written for, with the BOM rule of the installed scripts.
    pub fn layout(&self) -> &'static Layout {
        if self.fallback_layout.is_templated || !has_module_record(&self.fs, self.directory()) {
            return self.fallback_layout;
        }
        V7.with_accepts_bom(self.fallback_layout.accepts_bom)
    }

    /// Lists the coding tool directories in `root`, such as `.claude`, that have a copy of this
    /// skill.
    pub fn list_coding_tool_directories<'a>(
        &'a self,
        root: &'a Path,
    ) -> impl Iterator<Item = &'a str> {
        self.copies
            .iter()
            .filter(move |copy| copy.ancestors().nth(3) == Some(root))
            .filter_map(|copy| get_coding_tool_directory(copy))
    }

    /// Whether the defaults have the top-level `table`, which is `agent` or `workflow`.
    pub fn has_table(&self, table: &str) -> bool {
        self.get_default_table(table).is_some()
    }

    /// Like [`Self::has_table`], but also true if the defaults do not parse, unless their text has
    /// only the other table's header.
    pub(super) fn may_have_table(&self, table: &str) -> bool {
        if self.has_table(table) {
            return true;
        }
        let Some(file) = self.defaults().filter(|file| file.parsed().is_err()) else {
            return false;
        };
        let text = file.text();
        let has_header = |name: &str| text.contains(&format!("[{name}]"));
        has_header(table) || !SKILL_TABLES.into_iter().any(has_header)
    }

    /// Lists the names of the fields in the `agent` and `workflow` tables of the defaults.
    pub fn list_field_names(&self) -> impl Iterator<Item = &String> {
        let tables = SKILL_TABLES.into_iter().filter_map(|table| self.get_default_table(table));
        tables.flat_map(Node::members).map(|(name, _)| name)
    }

    fn get_default_table(&self, table: &str) -> Option<&Node> {
        self.defaults()?.get_top_level_value(table)
    }

    /// The name of an agent's persona, such as "John".
    pub fn agent_name(&self) -> Option<&str> {
        self.get_default_table("agent")?.get_str("name")
    }

    /// The skill's name without its prefixes, such as `pm` for `bmad-agent-pm`.
    pub fn short_names(&self) -> impl Iterator<Item = &str> {
        list_short_names(&self.target)
    }

    /// Whether `name` is a short name of this skill or, case-insensitively, its persona's name.
    pub(super) fn has_alias(&self, name: &str) -> bool {
        self.short_names().any(|get_short_name| get_short_name == name)
            || self
                .agent_name()
                .is_some_and(|persona| persona.to_lowercase() == name.to_lowercase())
    }

    pub(crate) fn schema(&self) -> Arc<TargetSchema> {
        self.schema.get_or_init(|| self.build_schema()).clone()
    }

    /// Builds the schema without caching it.
    pub(super) fn build_schema(&self) -> Arc<TargetSchema> {
        let files = self.defaults().cloned().into_iter().collect();
        Arc::new(TargetSchema::new(&self.target, files, self.is_rendered(), self.layout()))
    }

    fn outline(&self) -> &Outline {
        self.outline.get_or_init(|| {
            let text = self.fs.read_text(&self.directory().join(ENTRY_POINT));
            Outline { description: parse_description(&text), is_rendered: text.contains(RENDERER) }
        })
    }

    pub fn description(&self) -> String {
        self.outline().description.clone()
    }

    pub fn is_deprecated(&self) -> bool {
        self.description().to_lowercase().starts_with("deprecated")
    }

    /// Whether BMad's renderer substitutes the values into this skill's text.
    pub fn is_rendered(&self) -> bool {
        self.outline().is_rendered
    }

    /// The text of the skill's Markdown files.
    pub fn text(&self) -> &SkillText {
        self.text.get_or_init(|| read_instructions(&self.fs, self.directory(), self.layout()))
    }

    /// Caches the skill's text and its unused fields. Returns whether the text was not cached yet.
    pub(super) fn preload_text(&self) -> bool {
        let was_cached = self.text.get().is_some();
        self.unused_fields();
        !was_cached
    }

    /// Whether `word` occurs in the skill's text or in its defaults.
    pub fn contains_word(&self, word: &str) -> bool {
        self.text().contains_word(word)
            || self.defaults().is_some_and(|file| contains_word(&file.text(), word))
    }

    /// The fields that the skill declares but never reads.
    pub fn unused_fields(&self) -> &HashSet<KeyPath> {
        self.unused_fields.get_or_init(|| find_unused_fields(&self.fs, self))
    }

    fn is_preloaded(&self, part: SkillPart) -> bool {
        match part {
            SkillPart::Kind | SkillPart::Defaults => self.defaults.get().is_some(),
            SkillPart::Outline => self.outline.get().is_some(),
        }
    }

    /// Reads, parses and caches `part`.
    fn preload_part(&self, part: SkillPart) {
        if part == SkillPart::Kind {
            self.get_default_table("agent");
            return;
        }
        if let Some(file) = self.defaults() {
            // The file caches the result, including any error.
            _ = file.parsed();
        }
        if part == SkillPart::Outline {
            self.outline();
        }
    }
}

/// Caches `part` of each of `skills`, on several threads.
pub(super) fn preload_in_parallel<'a>(skills: impl Iterator<Item = &'a Skill>, part: SkillPart) {
    let unloaded: Vec<&Skill> = skills.filter(|skill| !skill.is_preloaded(part)).collect();
    map_in_parallel(&unloaded, |skill| skill.preload_part(part));
}
