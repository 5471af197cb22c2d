//! Takes the value for a goal from the user's own description of it.

use serde::Deserialize;

use crate::{bmad::PROJECT_ROOT, guide::goals::GUIDE, text::format_sentence};
/// A query with at least this many words is a sentence that can be used as a value.
const MIN_SENTENCE_WORD_COUNT: usize = 4;
/// The words that can precede "reviewer" without being its topic.
const NON_TOPIC_WORDS: [&str; 12] =
    ["a", "an", "the", "add", "new", "another", "extra", "second", "one", "code", "to", "for"];

/// The part of a query that is the value of a goal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum QueryValue {
    /// The whole query, if it is a sentence.
    Sentence,
    /// The word after "in".
    Language,
    /// A word with a slash or a file extension.
    Path,
    /// The word before "reviewer" or "review".
    ReviewTopic,
}

impl QueryValue {
    pub fn extract_from(self, query: &str) -> Option<String> {
        let words: Vec<&str> = query
            .split_whitespace()
            .map(|word| word.trim_end_matches(['.', ',', '!', '?']))
            .collect();
        let mut pairs =
            words.windows(2).map(|pair| (pair[0].to_lowercase(), pair[1].to_lowercase()));
        match self {
            Self::Sentence if words.len() >= MIN_SENTENCE_WORD_COUNT => {
                Some(format_sentence(query.trim().trim_end_matches('.')))
            }
            Self::Sentence => None,
            Self::Language => {
                let is_language =
                    |word: &str| GUIDE.languages.iter().any(|language| language == word);
                let language =
                    words.iter().map(|word| word.to_lowercase()).rfind(|word| is_language(word))?;
                Some(capitalize_word(&language))
            }
            Self::Path => {
                let path = words.iter().rfind(|word| word.contains('/') || word.contains(".md"))?;
                Some(format!("{PROJECT_ROOT}/{}", path.trim_start_matches("./").trim_matches('/')))
            }
            Self::ReviewTopic => {
                let is_topic = |word: &str| !NON_TOPIC_WORDS.contains(&word);
                pairs
                    .find(|(topic, next)| next.starts_with("review") && is_topic(topic))
                    .map(|(topic, _)| capitalize_word(&topic))
            }
        }
    }
}

fn capitalize_word(word: &str) -> String {
    format_sentence(word).trim_end_matches('.').to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn extracts_value_of_each_kind() {
        for (kind, query, expected) in [
            (QueryValue::Sentence, "always run the linter", Some("Always run the linter.")),
            (QueryValue::Sentence, "linter", None),
            (QueryValue::Language, "write documents in german", Some("German")),
            (QueryValue::Path, "load ./docs/terms.md.", Some("{project-root}/docs/terms.md")),
            (QueryValue::ReviewTopic, "add a security reviewer to code review", Some("Security")),
            (QueryValue::ReviewTopic, "add a reviewer", None),
        ] {
            assert_eq!(kind.extract_from(query).as_deref(), expected, "{query}");
        }
    }
}
