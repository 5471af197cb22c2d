//! Computes the suggestions for a form field: its choices, or completions of a path, a placeholder
//! or a skill name.

use std::ops::Range;

use indexmap::IndexSet;

use super::field::FormField;
use crate::{
    analysis::{
        complete_path, find_fuzzy_matches, get_placeholders, list_choices, strip_project_root,
    },
    bmad::{Choices, FACTS_FIELD, LayerStack, PROJECT_ROOT},
    project::Project,
};

pub const FILE_PREFIX: &str = "file:";
const SKILL_PREFIX: &str = "skill:";

/// A `{` this many bytes or more before the cursor is not completed as a placeholder.
const MAX_PLACEHOLDER_LENGTH: usize = 40;

#[derive(Debug)]
pub struct Suggestion {
    pub value: String,
    pub description: String,
}

impl Suggestion {
    fn from_value(value: String) -> Self {
        Self { value, description: String::new() }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SuggestionKind {
    /// Each option completes a placeholder or a skill name.
    #[default]
    Completion,
    /// The text is a path or may become one, and each option is a file or directory.
    Path,
    /// Each option is a complete value of the field.
    Choice,
}

#[derive(Debug, Default)]
pub struct Suggestions {
    pub kind: SuggestionKind,
    pub options: Vec<Suggestion>,
    /// The byte range of the field's text that an option replaces.
    pub replaced_range: Range<usize>,
    pub highlighted_index: Option<usize>,
}

impl Suggestions {
    pub fn highlighted_option(&self) -> Option<&Suggestion> {
        self.options.get(self.highlighted_index?)
    }

    /// Returns whether Tab can insert an option. Options of kind `Choice` do not count.
    pub fn has_completions(&self) -> bool {
        self.kind != SuggestionKind::Choice && !self.options.is_empty()
    }
}

/// The data that suggestions come from.
pub struct SuggestionSource<'a> {
    pub project: &'a Project,
    pub stack: &'a LayerStack,
    /// The paths of the project's files. Empty until they have been listed.
    pub project_files: &'a [String],
    /// Whether the target's skill text is cached. ListWidget its placeholders requires that text.
    pub is_skill_text_cached: bool,
}

impl SuggestionSource<'_> {
    /// Computes the suggestions for the text before the cursor in `field`.
    pub fn compute_suggestions(&self, field: &FormField) -> Suggestions {
        if let Some(choices) = &field.schema.choices {
            return self.suggest_choices(field, choices);
        }
        let line_start = field.text_box.current_line_range().start;
        let before_cursor = &field.text()[line_start..field.text_box.cursor()];
        let is_first_line = line_start == 0;
        if let Some(offset) = find_unclosed_placeholder(before_cursor) {
            return filter_completions(field, line_start + offset, self.list_placeholders());
        }
        if is_first_line && before_cursor.starts_with(SKILL_PREFIX) {
            let skills = self.list_choice_options(&Choices::Skill);
            return filter_completions(field, SKILL_PREFIX.len(), skills);
        }
        if let Some(offset) = before_cursor.rfind(PROJECT_ROOT) {
            if is_first_line && offset == 0 {
                let file_entries = self.suggest_file_entries(field);
                if !file_entries.options.is_empty() {
                    return file_entries;
                }
            }
            return self.suggest_paths(field, line_start + offset);
        }
        if is_first_line && before_cursor.starts_with(FILE_PREFIX) {
            return self.suggest_paths(field, FILE_PREFIX.len());
        }
        if is_first_line && field.schema.is_path && field.is_changed() {
            return self.suggest_paths(field, 0);
        }
        self.suggest_file_entries(field)
    }

    fn list_choice_options(&self, choices: &Choices) -> Vec<Suggestion> {
        let choices = list_choices(self.project, self.stack, choices);
        choices.into_iter().map(|(value, description)| Suggestion { value, description }).collect()
    }

    fn list_placeholders(&self) -> Vec<Suggestion> {
        if !self.is_skill_text_cached {
            return Vec::new();
        }
        let names = get_placeholders(self.project, self.stack).list_available_names();
        names.into_iter().map(|name| Suggestion::from_value(format!("{{{name}}}"))).collect()
    }

    /// Suggests the `choices` that match the cursor's line in `field`.
    fn suggest_choices(&self, field: &FormField, choices: &Choices) -> Suggestions {
        let text = field.text();
        let line = field.text_box.current_line_range();
        let query = text[line.clone()].trim().to_lowercase();
        let is_exact_match = |option: &Suggestion| option.value.to_lowercase() == query;
        let mut options = self.list_choice_options(choices);

        // After an exact match in a short list, the options stay unfiltered, so that the arrow keys
        // can still select the others.
        let keeps_all_options =
            !field.is_array() && *choices != Choices::Skill && options.iter().any(is_exact_match);
        if field.is_changed() && !keeps_all_options {
            options.retain(|option| {
                option.value.to_lowercase().contains(&query)
                    || (field.is_array() && option.description.to_lowercase().contains(&query))
            });
        }
        if field.is_array() {
            let other_lines = text[..line.start].lines().chain(text[line.end..].lines());
            let other_entries: Vec<&str> = other_lines.collect();
            options.retain(|option| !other_entries.contains(&option.value.as_str()));
        }

        let mut highlighted_index = None;
        if field.is_changed() || !field.is_array() {
            highlighted_index = options.iter().position(is_exact_match);
        }
        if field.is_changed() && !query.is_empty() && !options.is_empty() {
            highlighted_index = highlighted_index.or(Some(0));
        }
        let kind = SuggestionKind::Choice;
        Suggestions { kind, options, replaced_range: line, highlighted_index }
    }

    /// Suggests paths for the text of `field` between the byte offset `start` and the cursor.
    fn suggest_paths(&self, field: &FormField, start: usize) -> Suggestions {
        let replaced_range = start..field.text_box.cursor();
        let input = &field.text()[replaced_range.clone()];
        let relative_path = strip_project_root(input);
        let is_searchable = !relative_path.is_empty()
            && !input.contains(['*', '~'])
            && !relative_path.contains('{')
            && !relative_path.ends_with('/');
        let mut paths: IndexSet<String> = complete_path(self.project, input).into_iter().collect();
        if is_searchable && !self.project_files.iter().any(|file| file == relative_path) {
            paths.extend(find_fuzzy_matches(self.project_files, input));
        }
        // A bare file name is a search query, so Enter inserts the best match. A path with a
        // directory may name a file that does not exist yet.
        let is_bare_name = is_searchable && !input.contains('/') && field.is_changed();
        Suggestions {
            kind: SuggestionKind::Path,
            highlighted_index: if is_bare_name && !paths.is_empty() { Some(0) } else { None },
            options: paths.into_iter().map(Suggestion::from_value).collect(),
            replaced_range,
        }
    }

    /// Suggests `file:` entries for a fact that is the path of a project file. Without the prefix,
    /// BMad would treat the path as text and not load the file.
    fn suggest_file_entries(&self, field: &FormField) -> Suggestions {
        let text = field.text().trim();
        if field.name() != FACTS_FIELD || !field.is_changed() || !is_possible_path(text) {
            return Suggestions::default();
        }
        let suffix = strip_project_root(text);
        let options: Vec<Suggestion> = self
            .project_files
            .iter()
            .filter(|path| has_path_suffix(path, suffix))
            .map(|path| Suggestion {
                value: format!("{FILE_PREFIX}{PROJECT_ROOT}/{path}"),
                description: "load this file".to_owned(),
            })
            .collect();
        let is_prose = text.contains(". ");
        Suggestions {
            kind: if is_prose { SuggestionKind::Completion } else { SuggestionKind::Path },
            highlighted_index: if options.is_empty() { None } else { Some(0) },
            options,
            replaced_range: 0..field.text().len(),
        }
    }
}

/// Keeps the `options` that extend the text of `field` between byte offset `start` and the cursor.
fn filter_completions(
    field: &FormField,
    start: usize,
    mut options: Vec<Suggestion>,
) -> Suggestions {
    let replaced_range = start..field.text_box.cursor();
    let prefix = &field.text()[replaced_range.clone()];
    options.retain(|option| option.value.starts_with(prefix) && option.value != prefix);
    Suggestions { options, replaced_range, ..Suggestions::default() }
}

/// Returns the byte offset of the `{` of an unfinished placeholder at the end of `text`.
fn find_unclosed_placeholder(text: &str) -> Option<usize> {
    let offset = text.rfind('{')?;
    let placeholder = &text[offset..];
    if placeholder.len() >= MAX_PLACEHOLDER_LENGTH || placeholder.contains(['}', ' ']) {
        return None;
    }
    Some(offset)
}

/// Returns whether `text` contains a `/` or a non-final `.`, and is not a URL.
fn is_possible_path(text: &str) -> bool {
    text.trim_end_matches('.').contains(['/', '.']) && !text.contains("://")
}

/// Returns whether the last components of `path` equal `suffix`.
fn has_path_suffix(path: &str, suffix: &str) -> bool {
    path.strip_suffix(suffix).is_some_and(|parent| parent.is_empty() || parent.ends_with('/'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_only_unclosed_placeholders() {
        let too_long = format!("{{{}", "a".repeat(MAX_PLACEHOLDER_LENGTH));
        for (text, expected) in [
            ("{", Some(0)),
            ("Read {proj", Some(5)),
            ("{a}/{b", Some(4)),
            ("{a}", None),
            ("{ a", None),
            (&too_long, None),
        ] {
            assert_eq!(find_unclosed_placeholder(text), expected, "{text}");
        }
    }

    #[test]
    fn distinguishes_paths_from_sentences_and_urls() {
        for (text, expected) in
            [("rules.md", true), ("docs/a", true), ("Be brief.", false), ("file://a.md", false)]
        {
            assert_eq!(is_possible_path(text), expected, "{text}");
        }
    }

    #[test]
    fn path_suffix_matches_whole_components() {
        for (suffix, expected) in [("docs/api.md", true), ("api.md", true), ("pi.md", false)] {
            assert_eq!(has_path_suffix("docs/api.md", suffix), expected, "{suffix}");
        }
    }
}
