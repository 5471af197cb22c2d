//! Derives a template for a new reviewer's instruction from the default reviewers' instructions.

/// Returns the text before and the text after the reviewer-specific part of `instructions`.
///
/// A paragraph belongs to the template if at least two instructions contain it. If there is only
/// one instruction, the template has every paragraph except the second. The longest resulting
/// template is returned.
pub fn extract_reviewer_template(instructions: &[&str]) -> Option<[String; 2]> {
    let instructions: Vec<Vec<&str>> =
        instructions.iter().map(|text| text.trim().split("\n\n").collect()).collect();
    let templates =
        instructions.iter().filter_map(|paragraphs| build_template(paragraphs, &instructions));
    templates.max_by_key(|[prefix, suffix]| prefix.len() + suffix.len())
}

/// Returns the common text before and after the first reviewer-specific paragraph in `paragraphs`.
fn build_template(paragraphs: &[&str], instructions: &[Vec<&str>]) -> Option<[String; 2]> {
    let is_common = |index: usize| {
        if instructions.len() == 1 {
            return index != 1;
        }
        instructions.iter().filter(|other| other.contains(&paragraphs[index])).count() > 1
    };
    let specific_index = (0..paragraphs.len()).find(|&index| !is_common(index))?;
    let prefix = paragraphs[..specific_index].iter().map(|paragraph| format!("{paragraph}\n\n"));
    let suffix = (specific_index..paragraphs.len())
        .filter(|&index| is_common(index))
        .map(|index| format!("\n\n{}", find_shortest_variant(paragraphs[index], instructions)));
    Some([prefix.collect(), suffix.collect()])
}

/// Returns the shortest paragraph of `instructions` with the same first sentence as `paragraph`.
/// That paragraph contains the least reviewer-specific text.
fn find_shortest_variant<'a>(paragraph: &str, instructions: &[Vec<&'a str>]) -> &'a str {
    let first_sentence = paragraph.split_inclusive(". ").next().unwrap_or_default();
    let variants = instructions.iter().flatten().filter(|other| other.starts_with(first_sentence));
    variants.min_by_key(|variant| variant.len()).copied().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn template_keeps_common_paragraphs() {
        for (instructions, expected) in [
            (&["A\n\nx\n\nZ", "A\n\ny\n\nZ"][..], Some(["A\n\n", "\n\nZ"])),
            (&["A\n\nx\n\nZ"], Some(["A\n\n", "\n\nZ"])),
            (&["A"], None),
        ] {
            let expected = expected.map(|parts| parts.map(str::to_owned));
            assert_eq!(extract_reviewer_template(instructions), expected);
        }
    }
}
