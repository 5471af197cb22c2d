//! Passes the git settings of a project's repository to a fetch in a temporary repository.

use std::{env, path::Path, process::Command};

use super::run_git;

/// The settings that determine how git connects to a remote, as keys and values in git's order.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct ConnectionSettings(Vec<(String, String)>);

impl ConnectionSettings {
    /// Reads the settings that apply in `repository`, including those of `includeIf` sections. The
    /// result is empty if git fails.
    pub fn load(repository: &Path) -> Self {
        match run_git(repository, &["config", "--list", "-z", "--show-scope", "--includes"]) {
            Ok(stdout) => Self::parse(&stdout),
            Err(error) => {
                log::debug!("cannot read the git settings of {repository:?}: {error}");
                Self::default()
            }
        }
    }

    fn parse(stdout: &str) -> Self {
        let mut entries = Vec::new();
        // Each setting has two records: "SCOPE" and "KEY\nVALUE". A key without a value is true.
        let mut records = stdout.split_terminator('\0');
        while let (Some(scope), Some(record)) = (records.next(), records.next()) {
            let (key, value) = record.split_once('\n').unwrap_or((record, "true"));
            // A CI checkout stores a token for its own repository in such a header. The token
            // would replace the user's credentials for the source, or be sent to another host.
            let is_repository_token =
                matches!(scope, "local" | "worktree") && key.ends_with(".extraheader");
            if is_connection_key(key) && !is_repository_token {
                entries.push((key.to_owned(), value.to_owned()));
            }
        }
        Self(entries)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns the effective value of the lowercase `key`, unless it is unset or blank.
    pub(super) fn get_value(&self, key: &str) -> Option<&str> {
        let (_, value) = self.0.iter().rfind(|(candidate, _)| candidate == key)?;
        Some(value.trim()).filter(|value| !value.is_empty())
    }

    /// Makes `command` use these settings instead of `inherited`, which git reads by itself. They
    /// are passed in the environment, because other users can read a process's arguments.
    pub(super) fn apply_to_command(&self, command: &mut Command, inherited: &Self) {
        if self == inherited {
            return;
        }
        // These keys accumulate their values, and an empty value clears the list.
        let list_resets = inherited
            .0
            .iter()
            .filter(|(key, _)| key.ends_with(".helper") || key.ends_with(".extraheader"))
            .map(|(key, _)| (key, ""));
        let entries = self.0.iter().map(|(key, value)| (key, value.as_str()));
        let mut entry_count: usize =
            env::var("GIT_CONFIG_COUNT").ok().and_then(|text| text.parse().ok()).unwrap_or(0);
        for (key, value) in list_resets.chain(entries) {
            command.env(format!("GIT_CONFIG_KEY_{entry_count}"), key);
            command.env(format!("GIT_CONFIG_VALUE_{entry_count}"), value);
            entry_count += 1;
        }
        command.env("GIT_CONFIG_COUNT", entry_count.to_string());
    }
}

fn is_connection_key(key: &str) -> bool {
    ["credential.", "http.", "url."].iter().any(|section| key.starts_with(section))
        || ["core.askpass", "core.gitproxy", "core.sshcommand", "protocol.version", "ssh.variant"]
            .contains(&key)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parse_keeps_only_connection_settings() {
        let stdout = "global\0http.sslverify\0global\0http.extraheader\nA: b\0\
            local\0http.https://example.com/.extraheader\nAuthorization: token\0\
            local\0core.hookspath\nhooks\0local\0protocol.ext.allow\nalways\0\
            local\0core.sshcommand\nssh -i key\0";
        let expected = [
            ("http.sslverify", "true"),
            ("http.extraheader", "A: b"),
            ("core.sshcommand", "ssh -i key"),
        ];
        assert_eq!(
            ConnectionSettings::parse(stdout).0,
            expected.map(|(key, value)| (key.to_owned(), value.to_owned()))
        );
    }
}
