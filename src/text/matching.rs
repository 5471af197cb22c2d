//! Approximate matching: edit distance for names, and a similarity score for prose.

/// Longer names are truncated, because the edit distance takes quadratic time.
const MAX_COMPARED_CHARACTERS: usize = 200;
const WORD_SEPARATORS: [char; 3] = ['-', '_', ' '];

/// Returns one short name for each of the prefixes `bmad-agent-` and `bmad-` that `skill` starts
/// with. A short name is `skill` without that prefix.
pub fn list_short_names(skill: &str) -> impl Iterator<Item = &str> {
    ["bmad-agent-", "bmad-"].into_iter().filter_map(|prefix| skill.strip_prefix(prefix))
}

/// Returns the edit distance between two names, ignoring case and word separators. A transposition
/// of adjacent characters is one edit.
pub fn compute_edit_distance(left: &str, right: &str) -> usize {
    let normalize_name = |name: &str| {
        let characters = name.chars().take(MAX_COMPARED_CHARACTERS);
        characters.filter(|c| !WORD_SEPARATORS.contains(c)).collect::<String>().to_lowercase()
    };
    strsim::osa_distance(&normalize_name(left), &normalize_name(right))
}

/// Returns the name in `names` that `input` is a typo of, or `None` if zero or several names match.
pub fn find_typo_correction<'a>(
    input: &str,
    names: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let max_distance = if input.len() < 8 { 1 } else { 2 };
    let mut matches =
        names.into_iter().filter(|name| compute_edit_distance(input, name) <= max_distance);
    match (matches.next(), matches.next()) {
        (Some(name), None) => Some(name),
        _ => None,
    }
}

/// Returns the name in `names` to suggest for `input`. A name within two edits is preferred, then a
/// substring match in either direction, then any name within one edit per three bytes of `input`.
pub fn find_nearest_name<'a>(
    input: &str,
    names: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let mut ranked_names = Vec::new();
    for name in names {
        let distance = compute_edit_distance(input, name);
        let is_substring =
            input.len().min(name.len()) > 3 && (name.contains(input) || input.contains(name));
        if is_substring || distance <= input.len().div_ceil(3) {
            let sort_key = (distance > 2, !is_substring, distance);
            ranked_names.push((sort_key, name));
        }
    }
    ranked_names.into_iter().min().map(|(_, name)| name)
}

/// Like [`find_nearest_name`], but ignores the `bmad-` and `bmad-agent-` prefixes, which would make
/// all skill names similar.
pub fn find_nearest_skill<'a>(
    input: &str,
    names: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let names: Vec<&str> = names.into_iter().collect();
    let short_names = names.iter().map(|name| strip_skill_prefix(name));
    let nearest = find_nearest_name(strip_skill_prefix(input), short_names)?;
    names.into_iter().find(|name| strip_skill_prefix(name) == nearest)
}

fn strip_skill_prefix(skill: &str) -> &str {
    list_short_names(skill).next().unwrap_or(skill)
}

/// Returns whether `input` is so similar to `expected` that it can be corrected without
/// confirmation.
///
/// A single word, or a short word within a name, is one edit away from many real words. It must
/// therefore match exactly, apart from case and separators.
pub fn is_certain_typo(input: &str, expected: &str) -> bool {
    let distance = compute_edit_distance(input, expected);
    if distance == 0 {
        return true;
    }
    let input_words: Vec<&str> = input.split(WORD_SEPARATORS).collect();
    let expected_words: Vec<&str> = expected.split(WORD_SEPARATORS).collect();
    if expected_words.len() == 1 {
        return false;
    }
    if input_words.len() != expected_words.len() {
        return distance == 1;
    }
    input_words.into_iter().zip(expected_words).all(|(input_word, expected_word)| {
        compute_edit_distance(input_word, expected_word) == 0
            || (expected_word.len() > 4
                && find_typo_correction(input_word, [expected_word]).is_some())
    })
}

/// Returns whether `name` matches `pattern`, which may have `*` at its start or at its end.
pub fn matches_wildcard(pattern: &str, name: &str) -> bool {
    pattern == name
        || pattern.strip_prefix('*').is_some_and(|suffix| name.ends_with(suffix))
        || pattern.strip_suffix('*').is_some_and(|prefix| name.starts_with(prefix))
}

/// Returns the Sørensen–Dice coefficient of the character bigrams of `left` and `right`, from 0 to
/// 1. Case and whitespace are ignored.
///
/// `strsim::sorensen_dice` divides by the byte length, so it scores all Korean text as dissimilar.
pub fn compute_similarity(left: &str, right: &str) -> f64 {
    let (left, right) = (list_sorted_bigrams(left), list_sorted_bigrams(right));
    let mut unmatched = right.iter().peekable();
    let mut common_count = 0;
    for bigram in &left {
        while unmatched.next_if(|other| *other < bigram).is_some() {}
        if unmatched.next_if_eq(&bigram).is_some() {
            common_count += 1;
        }
    }
    f64::from(2 * common_count) / (left.len() + right.len()).max(1) as f64
}

/// Returns each pair of adjacent characters in `text`, packed into one integer for fast sorting.
fn list_sorted_bigrams(text: &str) -> Vec<u64> {
    let characters: Vec<char> =
        text.to_lowercase().chars().filter(|c| !c.is_whitespace()).collect();
    let mut bigrams: Vec<u64> =
        characters.windows(2).map(|pair| u64::from(pair[0]) << 32 | u64::from(pair[1])).collect();
    bigrams.sort_unstable();
    bigrams
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn compute_similarity_counts_character_bigrams() {
        for (left, right, expected) in
            [("A b c", "abc", 1.0), ("abc", "abd", 0.5), ("가나다", "가나라", 0.5), ("", "", 0.0)]
        {
            assert_eq!(compute_similarity(left, right), expected, "{left} {right}");
        }
    }

    #[test]
    fn is_certain_typo_rejects_edits_to_short_words() {
        for (input, name, expected) in [
            ("Persistent-Facts", "persistent_facts", true),
            ("persistant_facts", "persistent_facts", true),
            ("rule", "role", false),
            ("open_plat", "open_plan", false),
        ] {
            assert_eq!(is_certain_typo(input, name), expected, "{input}");
        }
    }
}
