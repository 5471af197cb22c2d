//! Ranks search results: matches in a name first, then matches in the text, then fuzzy matches.

use memchr::memmem::Finder;
use nucleo_matcher::{
    Matcher, Utf32Str,
    pattern::{AtomKind, CaseMatching, Normalization, Pattern},
};

/// How a candidate matches the query. The variants are ordered from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum MatchKind {
    Name,
    Text,
    Fuzzy,
}

/// The lowercased names and text of a search candidate.
#[derive(Clone, Debug, Default)]
pub struct Searchable {
    names: Vec<String>,
    /// The names of the parent and of this candidate, separated by spaces.
    qualified_names: String,
    text: String,
    /// Whether the candidate has a parent candidate, such as the skill of a field.
    has_parent: bool,
}

impl Searchable {
    pub fn new<'a>(names: impl IntoIterator<Item = &'a str>, text: &str) -> Self {
        let names: Vec<String> = names.into_iter().map(str::to_lowercase).collect();
        let qualified_names = names.join(" ");
        Self { names, qualified_names, text: text.to_lowercase(), has_parent: false }
    }

    /// Lets a query combine the names of `parent` with this candidate's own names or text.
    pub fn with_parent(self, parent: &Self) -> Self {
        let qualified_names = format!("{} {}", parent.qualified_names, self.qualified_names);
        Self { qualified_names, has_parent: true, ..self }
    }
}

/// The sort key of a match. The derived order, by variant and then by field, sorts the best match
/// first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum SortKey {
    Name { has_parent: bool, precision: NamePrecision, shortest_name_length: usize },
    Text { words_outside_names: usize },
    Fuzzy { has_parent: bool, score: std::cmp::Reverse<u32> },
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum NamePrecision {
    Exact,
    AllWordsInOneName,
    WordsInSeveralNames,
}

impl SortKey {
    fn kind(&self) -> MatchKind {
        match self {
            Self::Name { .. } => MatchKind::Name,
            Self::Text { .. } => MatchKind::Text,
            Self::Fuzzy { .. } => MatchKind::Fuzzy,
        }
    }
}

struct QueryMatcher<'a> {
    query: &'a str,
    words: Vec<Finder<'a>>,
    fuzzy_pattern: Pattern,
    fuzzy_matcher: Matcher,
    utf32_buffer: Vec<char>,
}

impl<'a> QueryMatcher<'a> {
    /// `query` must be trimmed and lowercased.
    fn new(query: &'a str) -> Self {
        Self {
            query,
            words: query.split_whitespace().map(Finder::new).collect(),
            fuzzy_pattern: Pattern::new(
                query,
                CaseMatching::Ignore,
                Normalization::Smart,
                AtomKind::Fuzzy,
            ),
            fuzzy_matcher: Matcher::default(),
            utf32_buffer: Vec::new(),
        }
    }

    fn count_matching_words(&self, text: &str) -> usize {
        self.words.iter().filter(|word| contains_word(text, word)).count()
    }

    /// Returns the sort key of `candidate`, or `None` if it does not match the query.
    fn compute_sort_key(&mut self, candidate: &Searchable) -> Option<SortKey> {
        let Searchable { names, qualified_names, text, has_parent } = candidate;
        let has_parent = *has_parent;
        if names.iter().any(|name| name == self.query) {
            let precision = NamePrecision::Exact;
            return Some(SortKey::Name { has_parent, precision, shortest_name_length: 0 });
        }
        let words_outside_names = self.words.len() - self.count_matching_words(qualified_names);
        if words_outside_names == 0 {
            let word_count =
                names.iter().map(|name| self.count_matching_words(name)).max().unwrap_or(0);
            // The parent's name alone does not match a child.
            if word_count > 0 {
                let precision = if word_count == self.words.len() {
                    NamePrecision::AllWordsInOneName
                } else {
                    NamePrecision::WordsInSeveralNames
                };
                let shortest_name_length = names.iter().map(String::len).min().unwrap_or(0);
                return Some(SortKey::Name { has_parent, precision, shortest_name_length });
            }
        } else if self
            .words
            .iter()
            .all(|word| contains_word(qualified_names, word) || contains_word(text, word))
        {
            return Some(SortKey::Text { words_outside_names });
        }
        let scores = names.iter().filter_map(|name| {
            let name = Utf32Str::new(name, &mut self.utf32_buffer);
            self.fuzzy_pattern.score(name, &mut self.fuzzy_matcher)
        });
        Some(SortKey::Fuzzy { has_parent, score: std::cmp::Reverse(scores.max()?) })
    }
}

/// Returns whether `word` is a substring of `text`.
fn contains_word(text: &str, word: &Finder) -> bool {
    word.find(text.as_bytes()).is_some()
}

/// Returns the kind of match and the index of each of the `candidates` that matches `query`, best
/// first.
pub fn rank_candidates<'a>(
    query: &str,
    candidates: impl Iterator<Item = (usize, &'a Searchable)>,
) -> Vec<(MatchKind, usize)> {
    let query = query.trim().to_lowercase();
    let mut matcher = QueryMatcher::new(&query);
    let mut matches: Vec<(SortKey, usize)> = candidates
        .filter_map(|(index, candidate)| Some((matcher.compute_sort_key(candidate)?, index)))
        .collect();
    matches.sort_unstable();
    matches.into_iter().map(|(sort_key, index)| (sort_key.kind(), index)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn name_matches_precede_text_matches_and_fuzzy_matches() {
        let skill = Searchable::new(["planner"], "Has a role");
        let candidates = [
            Searchable::new(["reorder-later"], ""),
            skill.clone(),
            Searchable::new(["role"], "").with_parent(&skill),
        ];
        for (query, expected) in [
            ("Role", vec![(MatchKind::Name, 2), (MatchKind::Text, 1), (MatchKind::Fuzzy, 0)]),
            ("planner", vec![(MatchKind::Name, 1)]),
            ("planner role", vec![(MatchKind::Name, 2), (MatchKind::Text, 1)]),
            ("xyz", vec![]),
        ] {
            assert_eq!(rank_candidates(query, candidates.iter().enumerate()), expected, "{query}");
        }
    }
}
