//! Matches a free-text query against the goals, the targets and the target groups.

use std::cmp::Reverse;

use super::{
    goals::{GUIDE, Goal},
    target_groups::list_target_groups,
};
use crate::{
    bmad::{Target, get_label},
    project::{Project, TargetGroup},
};

/// The score for each word of a matching keyword. Each word of a weak keyword scores 1.
const KEYWORD_WEIGHT: usize = 3;
/// The minimum length of a stem that matches as a prefix of a word, so that "ex" does not match
/// "export".
const MIN_PREFIX_STEM_LEN: usize = 4;
/// The minimum length of a stem that also matches its plural, so that "we" does not match "wes".
const MIN_PLURAL_STEM_LEN: usize = 3;
const MAX_LIKELY_GOALS: usize = 3;
/// The words of a group's title that a query need not contain.
const STOP_WORDS: [&str; 3] = ["Skills", "that", "a"];

/// Returns every goal with its score for `query`, highest first. Ties keep their original order.
pub fn rank_goals(query: &str) -> Vec<(&'static Goal, usize)> {
    let query = query.to_lowercase();
    let query_words: Vec<&str> =
        query.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let count_matches = |keywords: &[String]| -> usize {
        keywords.iter().map(|keyword| count_matched_words(keyword, &query_words)).sum()
    };
    let compute_score = |goal: &Goal| {
        KEYWORD_WEIGHT * count_matches(&goal.keywords) + count_matches(&goal.weak_keywords)
    };
    let mut goals: Vec<_> = GUIDE.goals.iter().map(|goal| (goal, compute_score(goal))).collect();
    goals.sort_by_key(|(_, score)| Reverse(*score));
    goals
}

/// Returns the top-ranked goals for `query` that have at least the score of one keyword.
pub fn find_likely_goals(query: &str) -> impl Iterator<Item = &'static Goal> {
    let top_goals = rank_goals(query).into_iter().take(MAX_LIKELY_GOALS);
    top_goals.filter(|(_, score)| *score >= KEYWORD_WEIGHT).map(|(goal, _)| goal)
}

/// Returns the number of words in `keyword` if they occur consecutively in `query_words`, or else
/// 0.
fn count_matched_words(keyword: &str, query_words: &[&str]) -> usize {
    let stems: Vec<&str> = keyword.split(' ').collect();
    let is_match = query_words
        .windows(stems.len())
        .any(|words| words.iter().zip(&stems).all(|(word, stem)| has_stem(word, stem)));
    if is_match { stems.len() } else { 0 }
}

/// Whether `word` is `stem`, its plural, or a longer word that starts with `stem`. The last two
/// cases require `MIN_PLURAL_STEM_LEN` and `MIN_PREFIX_STEM_LEN` bytes in `stem`, respectively.
fn has_stem(word: &str, stem: &str) -> bool {
    match word.strip_prefix(stem) {
        None => false,
        Some("") => true,
        Some("s") => stem.len() >= MIN_PLURAL_STEM_LEN,
        Some(_) => stem.len() >= MIN_PREFIX_STEM_LEN,
    }
}

/// Returns the first of `targets` with the longest alias that occurs in `query`. The labels of the
/// settings for `goal` count as aliases of `config`.
pub fn find_named_target<'a>(
    project: &Project,
    goal: &Goal,
    query: &str,
    targets: &'a [Target],
) -> Option<&'a Target> {
    // Labels say "directory", but a query may use the name of the key, as in `output_folder`.
    let query = normalize_words(query).replace(" folder ", " directory ");
    let find_longest_match = |target: &'a Target| {
        let mut aliases = project.install.list_aliases(target);
        if target.is_config() {
            aliases.extend(goal.find_fields(project, target).iter().map(|(_, key)| get_label(key)));
        }
        let matching_aliases =
            aliases.iter().filter(|alias| query.contains(&normalize_words(alias)));
        Some((target, matching_aliases.map(String::len).max()?))
    };
    let matches = targets.iter().filter_map(find_longest_match);
    matches.min_by_key(|(_, length)| Reverse(*length)).map(|(target, _)| target)
}

/// Lower-cases `text` and delimits its words with spaces, so that a substring match is a
/// whole-word match.
fn normalize_words(text: &str) -> String {
    format!(" {} ", text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), " "))
}

/// Returns the group of `targets` whose title words all occur in `query`. If several
/// groups match, it chooses the title with the most words.
pub fn find_named_group(
    project: &Project,
    query: &str,
    targets: &[Target],
) -> Option<(TargetGroup, Vec<Target>)> {
    let query = query.to_lowercase();
    let list_stems = |group: TargetGroup| list_title_stems(group.title());
    let groups = list_target_groups(project, targets).into_iter();
    let named_groups =
        groups.filter(|(group, _)| list_stems(*group).iter().all(|stem| query.contains(stem)));
    named_groups.max_by_key(|(group, _)| list_stems(*group).len())
}

/// Returns the lower-case words of `title`, without stop words and without a trailing `s` or `e`.
fn list_title_stems(title: &str) -> Vec<String> {
    let words = title.split(' ').filter(|word| !STOP_WORDS.contains(word));
    words.map(|word| word.to_lowercase().trim_end_matches(['s', 'e']).to_owned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keyword_matches_consecutive_stems() {
        for (keyword, query, expected) in [
            ("translat", "translate it", 1),
            ("ex", "export it", 0),
            ("adr", "load adrs", 1),
            ("pull request", "open pull requests", 2),
            ("pull request", "request a pull", 0),
        ] {
            let query_words: Vec<&str> = query.split(' ').collect();
            assert_eq!(
                count_matched_words(keyword, &query_words),
                expected,
                "{keyword} in {query}"
            );
        }
    }
}
