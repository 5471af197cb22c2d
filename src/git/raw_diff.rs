//! Parses the output of git's `--raw -z --no-renames` diff format.

/// The change to one file.
pub(super) struct RawChange<'a> {
    pub old_mode: &'a str,
    pub new_mode: &'a str,
    pub old_id: &'a str,
    pub new_id: &'a str,
    pub status: &'a str,
    /// Relative to the repository.
    pub path: &'a str,
}

pub(super) fn parse_raw_diff(stdout: &str) -> Vec<RawChange<'_>> {
    let mut changes = Vec::new();
    // Each file has two records: ":OLD_MODE NEW_MODE OLD_ID NEW_ID STATUS" and its path.
    let mut records = stdout.split_terminator('\0');
    while let (Some(header), Some(path)) = (records.next(), records.next()) {
        let fields: Vec<&str> = header.trim_start_matches(['\n', ':']).split(' ').collect();
        if let [old_mode, new_mode, old_id, new_id, status] = fields[..] {
            changes.push(RawChange { old_mode, new_mode, old_id, new_id, status, path });
        }
    }
    changes
}
