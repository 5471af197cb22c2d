//! Detects from a skill's Markdown which overrides, settings and files it loads. The result is
//! "unknown" where the text is inconclusive.

use std::ops::Range;

use indexmap::IndexSet;

use super::{
    layout::Layout,
    placeholder::{contains_word, find_word},
    release::{CONFIG_RESOLVER, OVERRIDE_DIRECTORY, RENDERER, RESOLVER, WORKFLOW},
    stages::{Stage, order_stages},
};
use crate::{bmad::items::SKILL_TABLES, document::KeyPath};

/// The Markdown files of a skill.
#[derive(Debug, Default)]
pub struct SkillText {
    /// The concatenated files, starting with `SKILL.md`.
    text: String,
    /// The range of `SKILL.md` in `text`.
    entry_point: Range<usize>,
    /// The range of `workflow.md` in `text`.
    workflow: Range<usize>,
    pub load_mechanism: LoadMechanism,
    /// Whether the files other than `SKILL.md` are Jinja templates.
    is_templated: bool,
    optional_settings: &'static [&'static str],
    /// The sources from which the model reads settings, or `None` if they are unknown.
    pub setting_sources: Option<Vec<SettingSource>>,
}

/// How a skill loads its overrides.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LoadMechanism {
    /// `render_skill.py` substitutes the overrides into the skill's text.
    Renderer,
    /// The model runs `resolve_customization.py`.
    Resolver,
    /// The skill's text names neither script, but may load the overrides in another way.
    #[default]
    Unknown,
    /// The skill's text contains no instruction that could load the overrides.
    Never,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SettingSource {
    /// A module's `config.yaml`, to which overrides do not apply.
    Yaml { module: String, reads_user_file: bool },
    /// The listed tables of the merged `config`, or all tables if the list is empty.
    Central(Vec<String>),
}

impl SettingSource {
    /// Returns whether this source provides `key` from the merged `config`.
    pub fn provides_from_central_config(&self, key: &KeyPath) -> bool {
        let Self::Central(tables) = self else { return false };
        tables.is_empty()
            || tables.iter().any(|table| key.starts_with(&table.split('.').collect::<KeyPath>()))
    }
}

impl SkillText {
    /// `entry_point` is the text of `SKILL.md`. `other_files` has the relative path and the text of
    /// each other Markdown file.
    pub fn new(
        entry_point: &str,
        other_files: impl IntoIterator<Item = (String, String)>,
        layout: &Layout,
    ) -> Self {
        let mut skill_text = Self {
            text: entry_point.to_owned(),
            entry_point: 0..entry_point.len(),
            is_templated: layout.is_templated,
            optional_settings: layout.optional_settings,
            ..Self::default()
        };
        for (name, text) in other_files {
            skill_text.text.push('\n');
            let start = skill_text.text.len();
            skill_text.text += &text;
            if name == WORKFLOW {
                skill_text.workflow = start..skill_text.text.len();
            }
        }
        skill_text.load_mechanism = skill_text.detect_load_mechanism();
        skill_text.setting_sources = skill_text.detect_setting_sources();
        skill_text
    }

    pub fn entry_point(&self) -> &str {
        &self.text[self.entry_point.clone()]
    }

    /// Returns the text of the file that contains the activation steps: `SKILL.md` or
    /// `workflow.md`.
    pub fn get_activation_text(&self) -> &str {
        let (entry_point, workflow) = (self.entry_point(), &self.text[self.workflow.clone()]);
        let has_hooks =
            |text: &str| text.contains("activation_steps") || text.contains("persistent_facts");
        if self.load_mechanism == LoadMechanism::Renderer
            || (!has_hooks(entry_point) && has_hooks(workflow))
        {
            workflow
        } else {
            entry_point
        }
    }

    /// Returns the stages of a run, in the order in which the activation mentions them.
    pub fn list_stages(&self) -> Vec<Stage> {
        order_stages(self.get_activation_text())
    }

    pub fn contains_word(&self, name: &str) -> bool {
        contains_word(&self.text, name)
    }

    /// Returns whether the text mentions the setting `name`, other than as a YAML key at the start
    /// of a line.
    pub fn uses_setting(&self, name: &str) -> bool {
        let mut offset = 0;
        while let Some(index) = find_word(&self.text[offset..], name) {
            let before = self.text[..offset + index].trim_end_matches([' ', '\t']);
            offset += index + name.len();
            let is_line_start = before.is_empty() || before.ends_with('\n');
            if !is_line_start || !self.text[offset..].starts_with(':') {
                return true;
            }
        }
        false
    }

    /// Returns whether the text runs the resolver or the renderer with `uv run`.
    pub fn uses_uv(&self) -> bool {
        let mut commands =
            self.find_suffixes_after("uv run").filter_map(|rest| rest.lines().next());
        commands.any(|line| line.contains(RESOLVER) || line.contains(RENDERER))
    }

    /// Returns the rest of the text after each occurrence of `marker`.
    fn find_suffixes_after<'a>(&'a self, marker: &'a str) -> impl Iterator<Item = &'a str> {
        memchr::memmem::find_iter(self.text.as_bytes(), marker)
            .map(|offset| &self.text[offset + marker.len()..])
    }

    pub fn contains_text(&self, text: &str) -> bool {
        self.find_suffixes_after(text).next().is_some()
    }

    fn detect_load_mechanism(&self) -> LoadMechanism {
        let indicators = [
            // Matches "customize" and "customization", with either initial case.
            "ustomiz",
            OVERRIDE_DIRECTORY,
            "{agent.",
            "{workflow.",
            "[agent]",
            "[workflow]",
            "persistent_facts",
            "activation_steps",
            // The instructions may continue in a file that was not read.
            "{project-root}/",
            ".xml",
            ".yaml",
            ".txt",
        ];
        if self.entry_point().contains(RENDERER) {
            LoadMechanism::Renderer
        } else if self.contains_text(RESOLVER) {
            LoadMechanism::Resolver
        } else if self.entry_point.is_empty()
            || indicators.iter().any(|indicator| self.contains_text(indicator))
        {
            LoadMechanism::Unknown
        } else {
            LoadMechanism::Never
        }
    }

    /// Returns the arguments of each invocation of `script`. A mention without a `--` option is not
    /// an invocation.
    fn list_script_arguments<'a>(&'a self, script: &'a str) -> impl Iterator<Item = Vec<&'a str>> {
        let split_arguments = |rest: &'a str| {
            rest.split(['`', '\n']).next().unwrap_or_default().split_whitespace().collect()
        };
        self.find_suffixes_after(script).map(split_arguments).filter(|arguments: &Vec<&str>| {
            arguments.iter().any(|argument| argument.starts_with("--"))
        })
    }

    /// Returns whether the skill passes `--project-root` to the script that loads its overrides.
    pub fn passes_project_root(&self) -> bool {
        self.load_mechanism == LoadMechanism::Renderer
            || self
                .list_script_arguments(RESOLVER)
                .any(|arguments| arguments.contains(&"--project-root"))
    }

    fn detect_setting_sources(&self) -> Option<Vec<SettingSource>> {
        // The renderer substitutes settings into the text, so the model reads no settings file.
        if self.load_mechanism == LoadMechanism::Renderer {
            return Some(Vec::new());
        }
        let reads_user_file = self.contains_text("config.user.yaml");
        let parse_module_name = |rest: &str| {
            let (module, file) = rest.split_once('/')?;
            let is_name = module.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
            if is_name && file.starts_with("config.yaml") { Some(module.to_owned()) } else { None }
        };
        let modules: IndexSet<String> =
            self.find_suffixes_after("_bmad/").filter_map(parse_module_name).collect();
        let mut sources: Vec<SettingSource> = modules
            .into_iter()
            .map(|module| SettingSource::Yaml { module, reads_user_file })
            .collect();
        for arguments in self.list_script_arguments(CONFIG_RESOLVER) {
            let keys = arguments
                .windows(2)
                .filter(|pair| pair[0] == "--key")
                .map(|pair| pair[1].to_owned());
            sources.push(SettingSource::Central(keys.collect()));
        }
        if sources.is_empty() && self.contains_text(CONFIG_RESOLVER) {
            sources.push(SettingSource::Central(Vec::new()));
        }
        let may_read_settings = || {
            self.entry_point.is_empty()
                || ["config.yaml", "config.toml", "config_source"]
                    .iter()
                    .any(|name| self.contains_text(name))
        };
        if sources.is_empty() && may_read_settings() { None } else { Some(sources) }
    }

    /// Returns each substring between `opening` and `closing` in the files that the renderer reads.
    fn find_delimited_substrings<'a>(
        &'a self,
        opening: &'a str,
        closing: &'a str,
    ) -> impl Iterator<Item = &'a str> {
        let sources = if self.load_mechanism == LoadMechanism::Renderer {
            &self.text[self.entry_point.end..]
        } else {
            ""
        };
        sources.split(opening).skip(1).filter_map(move |rest| Some(rest.split_once(closing)?.0))
    }

    /// Returns each key or path between `opening` and `closing` in the files that the renderer
    /// reads.
    fn find_substitution_tokens<'a>(
        &'a self,
        opening: &'a str,
        closing: &'a str,
    ) -> impl Iterator<Item = &'a str> {
        let is_identifier =
            |token: &&str| token.chars().all(|c| c.is_ascii_alphanumeric() || "_./-".contains(c));
        self.find_delimited_substrings(opening, closing).filter(is_identifier)
    }

    /// Returns the dotted names in all Jinja expressions and statements, including those in
    /// branches that are not taken.
    fn list_template_names(&self) -> impl Iterator<Item = &str> {
        let code = self
            .find_delimited_substrings("{{", "}}")
            .chain(self.find_delimited_substrings("{%", "%}"));
        code.flat_map(|code| code.split(|c: char| !c.is_ascii_alphanumeric() && !"_.".contains(c)))
    }

    /// Returns the keys of the settings that the renderer substitutes. A setting that is looked up
    /// by name alone has a key of one segment.
    pub fn list_rendered_settings(&self) -> IndexSet<KeyPath> {
        let keys: Vec<&str> = if self.is_templated && self.load_mechanism == LoadMechanism::Renderer
        {
            let referenced =
                self.list_template_names().filter_map(|name| name.strip_prefix("config."));
            referenced.chain(self.optional_settings.iter().copied()).collect()
        } else {
            let tokens = self.find_substitution_tokens("{{", "}}");
            tokens
                .filter_map(|token| token.strip_prefix("config.").or(token.strip_prefix('.')))
                .collect()
        };
        keys.into_iter().map(|key| key.split('.').collect()).collect()
    }

    /// Returns the keys of the fields that the renderer substitutes.
    pub fn list_rendered_fields(&self) -> IndexSet<KeyPath> {
        if self.is_templated {
            let keys = self.list_template_names().map(|name| name.split('.').collect::<KeyPath>());
            return keys
                .filter(|key| key.len() > 1 && SKILL_TABLES.contains(&key[0].as_str()))
                .collect();
        }
        self.find_substitution_tokens("{workflow.", "}")
            .map(|name| ["workflow"].into_iter().chain(name.split('.')).collect())
            .collect()
    }

    /// Returns the relative paths of the skill's files that the renderer requires.
    pub fn list_rendered_files(&self) -> IndexSet<&str> {
        if self.load_mechanism != LoadMechanism::Renderer {
            return IndexSet::new();
        }
        [WORKFLOW]
            .into_iter()
            .chain(self.find_substitution_tokens("[[bmad-snapshot:", "]]"))
            .collect()
    }

    /// Returns the names of the Python scripts that `SKILL.md` runs from `directory`, such as
    /// `_bmad/scripts/`.
    pub fn list_scripts_in<'a>(&'a self, directory: &'a str) -> IndexSet<&'a str> {
        let take_file_name = |rest: &'a str| {
            rest.split(|c: char| !c.is_ascii_alphanumeric() && !"_-.".contains(c)).next()
        };
        let names = self
            .entry_point()
            .split(directory)
            .skip(1)
            .filter_map(take_file_name)
            .map(|name| name.trim_end_matches('.'));
        names.filter(|name| name.ends_with(".py")).collect()
    }
}
