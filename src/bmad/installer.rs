//! Formats command lines for BMad's installer, with the options that the installed release
//! supports.

use std::{collections::BTreeMap, sync::Arc};

use super::release::Release;
use crate::text::quote_shell_argument;

/// The settings for which the installer of every release has a command-line option.
pub const CORE_SETTINGS: [&str; 4] =
    ["user_name", "communication_language", "document_output_language", "output_folder"];

pub struct Installer<'a> {
    pub release: &'a Release,
    /// The project root, relative to the user's working directory.
    pub directory: String,
    /// The settings in the `core` module's `config.yaml`.
    pub core_settings: Arc<BTreeMap<String, String>>,
    pub restore_options: RestoreOptions,
}

/// The options that the installer cannot recover from the project's files. They are empty for a
/// complete install.
#[derive(Debug, Default)]
pub struct RestoreOptions {
    /// Without `--action update`, the installer ignores `tools` for an existing install.
    pub is_update: bool,
    pub tools: Vec<&'static str>,
    pub modules: Vec<String>,
    /// `module.name=value` for each answer that the installer would reset to its default.
    pub settings: Vec<String>,
}

impl Installer<'_> {
    /// Formats the installer command with `options`. The command pins the installed version,
    /// because `npx` would otherwise upgrade BMad.
    fn format_command(&self, options: &[&str]) -> String {
        let package = match self.release.version.as_deref() {
            Some(version) if is_safe_version(version) => format!("bmad-method@{version}"),
            _ => "bmad-method".to_owned(),
        };
        let arguments = [&["--directory", self.directory.as_str(), "--yes"], options].concat();
        let quoted: Vec<String> = arguments.into_iter().map(quote_shell_argument).collect();
        format!("npx {package} install {}", quoted.join(" "))
    }

    /// Formats the command that restores the installed files and keeps every installer answer.
    pub fn format_restore_command(&self) -> String {
        let layout = self.release.layout;
        if !layout.has_manifests {
            return layout.installer_command.to_owned();
        }
        let RestoreOptions { is_update, tools, modules, settings } = &self.restore_options;
        let (tools, modules) = (tools.join(","), modules.join(","));
        let mut arguments = if *is_update { vec!["--action", "update"] } else { Vec::new() };
        for (option, value) in [("--tools", &tools), ("--modules", &modules)] {
            if !value.is_empty() {
                arguments.extend([option, value]);
            }
        }
        if settings.is_empty() || !self.release.has_set_option() {
            return self.format_command(&arguments);
        }
        arguments.extend(settings.iter().flat_map(|setting| ["--set", setting]));
        // The second run copies the `core` settings to each module's `config.yaml`.
        format!("{} && {}", self.format_command(&arguments), self.format_command(&[]))
    }
}

/// Returns whether npm reads `version` as a version number. `version` comes from an untrusted file
/// in the repository, and `npx` would run any URL, alias or tarball that it names.
fn is_safe_version(version: &str) -> bool {
    let numbers = version.split_once('-').map_or(version, |(numbers, _)| numbers);
    version.starts_with(|c: char| c.is_ascii_digit())
        && numbers.chars().all(|c| c.is_ascii_digit() || c == '.')
        && version.chars().all(|c| c.is_ascii_alphanumeric() || ".-".contains(c))
        && !version.ends_with("gz")
        && !version.ends_with(".tar")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn is_safe_version_rejects_other_package_specifiers() {
        for (version, expected) in [
            ("6.12.0", true),
            ("6.0.0-beta.1", true),
            ("latest", false),
            ("6.0.0-a.tgz", false),
            ("6/x", false),
        ] {
            assert_eq!(is_safe_version(version), expected, "{version}");
        }
    }
}
