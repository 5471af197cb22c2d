//! Lists the tags of another repository, and orders them by version.

use std::io;

use super::{
    error::GitError,
    remote::{HashAlgorithm, TemporaryRepository, format_failure_reason},
    settings::ConnectionSettings,
};

const TAG_NAMESPACE: &str = "refs/tags/";

/// Returns the names of the tags of the repository at `url`.
pub fn list_remote_tags(url: &str, settings: &ConnectionSettings) -> io::Result<Vec<String>> {
    let repository = TemporaryRepository::create(HashAlgorithm::Sha1)?;
    let mut command = repository.create_remote_command(settings);
    let output = command.args(["ls-remote", "--tags", "--refs", "--", url]).output()?;
    // The URL is not logged, because it can contain credentials.
    log::debug!("ran git ls-remote --tags in {:?}: {}", repository.path, output.status);
    if !output.status.success() {
        let reason = format_failure_reason(&output, "ls-remote");
        return Err(io::Error::other(GitError::FetchFailed { reason }));
    }
    // Each line is "OBJECT\tREF".
    let stdout = String::from_utf8_lossy(&output.stdout);
    let names =
        stdout.lines().filter_map(|line| line.split_once('\t')?.1.strip_prefix(TAG_NAMESPACE));
    Ok(names.map(str::to_owned).collect())
}

/// A tag name that consists of a prefix and a version, such as `policy-v1.2.0-rc.1`.
pub struct VersionTag<'a> {
    name: &'a str,
    prefix: &'a str,
    version: Version<'a>,
}

/// The fields are in comparison order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Version<'a> {
    /// The dot-separated numbers without trailing zeros, so that `1` equals `1.0.0`.
    numbers: Vec<u64>,
    is_release: bool,
    prerelease: Vec<Identifier<'a>>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Identifier<'a> {
    Number(u64),
    Text(&'a [u8]),
}

impl<'a> VersionTag<'a> {
    /// Returns `None` if the last component of `reference` has no version number.
    pub fn parse(reference: &'a str) -> Option<Self> {
        let name = reference.strip_prefix(TAG_NAMESPACE).unwrap_or(reference);
        let (prefix, version) = name.split_at(find_version_offset(name)?);
        Some(Self { name, prefix, version: Version::parse(version)? })
    }

    /// Returns the `tags` that have this prefix and a greater version, in ascending order. The
    /// result is empty if `tags` does not contain this tag.
    pub fn select_newer_tags(&self, tags: &[String]) -> Vec<String> {
        if !tags.iter().any(|tag| tag == self.name) {
            return Vec::new();
        }
        let mut newer_tags: Vec<VersionTag> = tags
            .iter()
            .filter_map(|tag| VersionTag::parse(tag))
            .filter(|tag| tag.prefix == self.prefix && tag.version > self.version)
            .collect();
        newer_tags.sort_by(|left, right| left.version.cmp(&right.version));
        newer_tags.iter().map(|tag| tag.name.to_owned()).collect()
    }
}

/// Returns the offset of the version in the last component of `name`. A digit inside a word, as in
/// `k8s-v1`, starts the version only if no other digit does.
fn find_version_offset(name: &str) -> Option<usize> {
    let component_offset = name.rfind('/').map_or(0, |offset| offset + 1);
    let mut digit_offsets =
        (component_offset..name.len()).filter(|&offset| name.as_bytes()[offset].is_ascii_digit());
    let starts_word = |&offset: &usize| {
        let prefix = &name[..offset];
        !prefix.ends_with('.')
            && !prefix.strip_suffix(['v', 'V']).unwrap_or(prefix).ends_with(char::is_alphanumeric)
    };
    digit_offsets.clone().find(starts_word).or_else(|| digit_offsets.next())
}

impl<'a> Version<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        // Build metadata does not affect the order.
        let text = text.split_once('+').map_or(text, |(version, _)| version);
        let suffix = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
        let mut numbers: Vec<u64> = text[..text.len() - suffix.len()]
            .split_terminator('.')
            .map(|number| number.parse().ok())
            .collect::<Option<_>>()?;
        while numbers.last() == Some(&0) {
            numbers.pop();
        }
        let prerelease = suffix
            .as_bytes()
            .chunk_by(|left, right| left.is_ascii_digit() == right.is_ascii_digit())
            .map(|chunk| {
                let number = String::from_utf8_lossy(chunk).parse();
                number.map_or(Identifier::Text(chunk), Identifier::Number)
            })
            .collect();
        Some(Self { numbers, is_release: suffix.is_empty(), prerelease })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn newer_tags_have_same_prefix_and_greater_version() {
        for (reference, tags, expected) in [
            ("v1.2", "v1.10 v1.1 v1.2 v1.2.0 v1.9 2.0 other-v3 latest", "v1.9 v1.10"),
            ("refs/tags/v1", "v1 v2", "v2"),
            ("v2.0-rc.2", "v2.0 v2.0-rc.1 v2.0-rc.10 v2.0-rc.2", "v2.0-rc.10 v2.0"),
            ("v2.0", "v2.0 v2.0-rc.1 v2.0+build", ""),
            ("k8s-v1", "k8s-v1 k8s-v2 k9s-v3", "k8s-v2"),
            ("team-1/v1", "team-1/v1 team-1/v2 team-2/v3", "team-1/v2"),
            ("release1.2", "release1.2 release2.0", "release2.0"),
            ("2026-09-30", "2026-09-30 2026-10-01 2025-12-31", "2026-10-01"),
            ("v1", "v1.1 v2", ""),
        ] {
            let tags: Vec<String> = tags.split(' ').map(str::to_owned).collect();
            let newer_tags = VersionTag::parse(reference).unwrap().select_newer_tags(&tags);
            assert_eq!(newer_tags.join(" "), expected, "{reference}");
        }
        assert!(VersionTag::parse("main").is_none());
    }
}
