//! Parsers for the installer's CSV manifests in `_bmad/_config/`.

use std::collections::BTreeMap;

use super::release::ENTRY_POINT;

/// SHA-256 hashes by relative path, with `/` as the separator.
pub type FileHashes = BTreeMap<String, String>;

/// Parses `files-manifest.csv`. Its paths are relative to `_bmad/`.
pub fn parse_file_hashes(text: &str) -> FileHashes {
    let parse_row =
        |row: csv::StringRecord| Some((row.get(3)?.replace('\\', "/"), row.get(4)?.to_owned()));
    let rows = csv::Reader::from_reader(text.as_bytes()).into_records().flatten();
    rows.filter_map(parse_row).filter(|(_, hash)| !hash.is_empty()).collect()
}

/// Parses `skill-manifest.csv` into each skill's name and its path prefix in `files-manifest.csv`.
pub fn parse_skill_prefixes(text: &str) -> BTreeMap<String, String> {
    let parse_row = |row: csv::StringRecord| {
        let path = row.get(4)?.replace('\\', "/");
        let prefix = path.strip_prefix("_bmad/")?.strip_suffix(ENTRY_POINT)?;
        Some((row.get(0)?.to_owned(), prefix.to_owned()))
    };
    let rows = csv::Reader::from_reader(text.as_bytes()).into_records().flatten();
    rows.filter_map(parse_row).collect()
}

/// Returns the entries of `hashes` whose path starts with `prefix`, without that prefix.
pub fn select_hashes_by_prefix<'a>(
    hashes: &'a FileHashes,
    prefix: &str,
) -> BTreeMap<&'a str, &'a str> {
    let entries = hashes.range(prefix.to_owned()..);
    entries.map_while(|(path, hash)| Some((path.strip_prefix(prefix)?, hash.as_str()))).collect()
}
