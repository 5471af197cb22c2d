//! Detects and masks access tokens and private keys by their format.

use std::{borrow::Cow, ops::Range};

/// The format of one provider's access tokens.
struct TokenFormat {
    kind: &'static str,
    prefixes: &'static [&'static str],
    /// The minimum number of characters after the prefix.
    min_length: usize,
}

const TOKEN_FORMATS: [TokenFormat; 12] = [
    TokenFormat {
        kind: "a GitHub token",
        prefixes: &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"],
        min_length: 36,
    },
    TokenFormat { kind: "a GitLab token", prefixes: &["glpat-"], min_length: 20 },
    TokenFormat { kind: "an Anthropic key", prefixes: &["sk-ant-"], min_length: 32 },
    TokenFormat { kind: "an OpenAI key", prefixes: &["sk-"], min_length: 40 },
    TokenFormat { kind: "an AWS access key", prefixes: &["AKIA", "ASIA"], min_length: 16 },
    TokenFormat { kind: "a Google API key", prefixes: &["AIza"], min_length: 35 },
    TokenFormat {
        kind: "a Slack token",
        prefixes: &["xoxb-", "xoxp-", "xoxa-", "xoxs-", "xapp-"],
        min_length: 24,
    },
    TokenFormat { kind: "a Stripe key", prefixes: &["sk_live_", "rk_live_"], min_length: 24 },
    TokenFormat { kind: "an npm token", prefixes: &["npm_"], min_length: 36 },
    TokenFormat { kind: "a PyPI token", prefixes: &["pypi-AgE"], min_length: 50 },
    TokenFormat { kind: "a Hugging Face token", prefixes: &["hf_"], min_length: 34 },
    TokenFormat { kind: "an Atlassian token", prefixes: &["ATATT3"], min_length: 50 },
];
/// The end of the header line of a PEM private key.
pub const KEY_HEADER_END: &str = "PRIVATE KEY-----";
/// The minimum number of consecutive base64 characters after a header that identifies a key.
const MIN_KEY_LINE_LENGTH: usize = 40;

pub struct Secret {
    /// A description with its article, such as "a GitHub token".
    pub kind: &'static str,
    /// The byte range of the secret, without the public prefix or header.
    pub span: Range<usize>,
}

/// Returns the secrets in `text`, ordered by offset.
pub fn find_secrets(text: &str) -> Vec<Secret> {
    let mut secrets: Vec<Secret> = find_tokens(text).chain(find_private_keys(text)).collect();
    secrets.sort_by_key(|secret| secret.span.start);
    secrets
}

/// Replaces each byte of each secret in `text` with `*`, except newlines. Offsets and line numbers
/// do not change.
pub fn mask_secrets(text: &str) -> Cow<'_, str> {
    let mut masked = Cow::from(text);
    for Secret { span, .. } in find_secrets(text) {
        let asterisks =
            text[span.clone()].bytes().map(|byte| if byte == b'\n' { '\n' } else { '*' });
        masked.to_mut().replace_range(span, &asterisks.collect::<String>());
    }
    masked
}

fn find_tokens(text: &str) -> impl Iterator<Item = Secret> {
    find_long_words(text.as_bytes()).filter_map(move |Range { start, end }| {
        // The letter of an escape sequence such as `\n` is not part of the word.
        let start = if text[..start].ends_with('\\') { start + 1 } else { start };
        TOKEN_FORMATS.iter().find_map(|format| {
            let body = find_token_body(&text[start..end], format)?;
            Some(Secret { kind: format.kind, span: end - body.len()..end })
        })
    })
}

/// Returns the part of `word` after the prefix, if `word` ends with a token of this `format`.
fn find_token_body<'a>(word: &'a str, format: &TokenFormat) -> Option<&'a str> {
    // A prefix may follow a digit, as in "Bearer%20sk-", but not a letter, as in "task-".
    let (_, body) = format
        .prefixes
        .iter()
        .filter_map(|prefix| word.split_once(prefix))
        .find(|(before, _)| !before.ends_with(char::is_alphabetic))?;
    (body.len() >= format.min_length && is_likely_random(body)).then_some(body)
}

/// Returns the ranges of the words that are long enough to be a token. The search skips ahead by
/// that length, so it does not examine most bytes of ordinary prose.
fn find_long_words(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    const MIN_WORD_LENGTH: usize = 20;
    let is_separator = |byte: &u8| !byte.is_ascii_alphanumeric() && !b"_-".contains(byte);
    let mut start = 0;
    std::iter::from_fn(move || {
        while let Some(separator_index) =
            text.get(start..start + MIN_WORD_LENGTH)?.iter().rposition(is_separator)
        {
            start += separator_index + 1;
        }
        let end =
            text[start..].iter().position(is_separator).map_or(text.len(), |length| start + length);
        let word = start..end;
        start = end;
        Some(word)
    })
}

/// Returns whether `text` appears to be random, as opposed to a documentation example or a long
/// name of plain words.
fn is_likely_random(text: &str) -> bool {
    let is_example = ["example", "xxxxxx", "000000", "your"]
        .iter()
        .any(|marker| text.to_lowercase().contains(marker));
    let is_random_part = |part: &str| {
        let has_byte = |predicate: fn(&u8) -> bool| part.as_bytes().iter().any(predicate);
        part.len() >= 10 && (has_byte(u8::is_ascii_digit) || has_byte(u8::is_ascii_uppercase))
    };
    !is_example && text.split(['-', '_']).any(is_random_part)
}

fn find_private_keys(text: &str) -> impl Iterator<Item = Secret> {
    let is_base64 = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/=".contains(byte);
    memchr::memmem::find_iter(text.as_bytes(), KEY_HEADER_END).filter_map(move |offset| {
        let start = offset + KEY_HEADER_END.len();
        let body = text[start..].split("-----").next()?;
        let mut runs = body.as_bytes()[..body.len().min(200)].split(|byte| !is_base64(byte));
        let is_key = runs.any(|run| run.len() >= MIN_KEY_LINE_LENGTH);
        let is_header = text[..offset].rsplit("-----").next()?.starts_with("BEGIN");
        (is_header && is_key)
            .then_some(Secret { kind: "a private key", span: start..start + body.len() })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mask_secrets_masks_only_random_tokens() {
        let body = "aB3d".repeat(10);
        for (prefix, is_masked) in
            [("ghp_", true), ("Bearer%20sk-", true), ("task-", false), ("ghp_example", false)]
        {
            let expected_body = if is_masked { "*".repeat(40) } else { body.clone() };
            assert_eq!(
                mask_secrets(&format!("{prefix}{body}")),
                format!("{prefix}{expected_body}")
            );
        }
    }
}
