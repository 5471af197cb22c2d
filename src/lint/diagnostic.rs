//! The diagnostic that a rule reports, and its fix.

use std::{collections::HashMap, ops::Range, path::PathBuf, sync::Arc};

use serde::{Deserialize, Serialize};

use super::{
    rule::{Rule, Severity},
    suppression::list_allowed_rules,
};
use crate::{
    bmad::{Layer, SourceFile, Target},
    document::{FileContent, KeyPath, Node, NodePath},
    error::{Error, Hint},
};

#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub rule: Rule,
    pub severity: Severity,
    pub file: Arc<SourceFile>,
    /// The byte range in `file`. It is empty for a diagnostic about the whole file.
    pub span: Range<usize>,
    pub message: String,
    pub help: Hint,
    /// The error that this diagnostic reports, or that prevents its fix. The front ends show the
    /// hint of that error after `help`.
    pub cause: Option<Error>,
    pub target: Option<Target>,
    /// The key of the value. It is empty for a diagnostic about the whole file.
    pub key: KeyPath,
    /// The path of the value in the document of `file`.
    pub path: NodePath,
    pub fix: Option<Fix>,
}

/// Identifies a diagnostic without its position, so that it stays valid when the file changes.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct DiagnosticId {
    pub target: Option<Target>,
    pub layer: Layer,
    pub rule: Rule,
    pub key: KeyPath,
}

/// A change to the value at [`Diagnostic::path`], or to the whole file.
#[derive(Clone, Debug, PartialEq)]
pub enum Fix {
    ReplaceValue(Node),
    RemoveValue,
    /// Moves the value to this key.
    MoveValue(KeyPath),
    /// Adds the members of this table to the item.
    AddFields(Node),
    /// Removes from a copy of the defaults every value that equals its inherited value.
    RemoveInheritedValues,
    RemoveBom,
    /// Replaces the file with this text, which merges the two sides of a git conflict.
    ResolveConflict(String),
    /// Replaces each `\'` with `'`.
    UnescapeApostrophes,
    /// Rewrites TOML 1.1 syntax as TOML 1.0.
    ConvertToml,
    /// Adds the ignore rules for user files.
    IgnoreUserFiles,
    /// Writes the setting into each `config.yaml` that mirrors it.
    UpdateConfigYaml,
}

impl Diagnostic {
    /// Creates a diagnostic about the whole `file`, with the default severity of `rule`.
    pub fn new(
        rule: Rule,
        file: &Arc<SourceFile>,
        message: impl Into<String>,
        help: impl Into<Hint>,
    ) -> Self {
        Self {
            rule,
            severity: rule.severity(),
            file: file.clone(),
            span: 0..0,
            message: message.into(),
            help: help.into(),
            cause: None,
            target: None,
            key: KeyPath::default(),
            path: NodePath::new(),
            fix: None,
        }
    }

    /// Creates a diagnostic about a directory or file at `path` whose content is not displayed.
    pub(super) fn for_path(
        rule: Rule,
        path: PathBuf,
        message: impl Into<String>,
        help: impl Into<Hint>,
    ) -> Self {
        let file = SourceFile::new(path, Layer::Default, FileContent::Missing);
        Self::new(rule, &Arc::new(file), message, help)
    }

    pub(super) fn with_span(self, span: Range<usize>) -> Self {
        Self { span, ..self }
    }

    pub(super) fn with_severity(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }

    pub(super) fn with_target(self, target: &Target) -> Self {
        Self { target: Some(target.clone()), ..self }
    }

    pub(super) fn with_cause(self, cause: Error) -> Self {
        Self { cause: Some(cause), ..self }
    }

    pub(super) fn with_fix(self, fix: impl Into<Option<Fix>>) -> Self {
        Self { fix: fix.into(), ..self }
    }

    pub fn id(&self) -> DiagnosticId {
        DiagnosticId {
            target: self.target.clone(),
            layer: self.file.layer,
            rule: self.rule,
            key: self.key.clone(),
        }
    }

    /// Returns whether the severity is `Error` or `Warning`, rather than `Note`.
    pub fn is_problem(&self) -> bool {
        self.severity != Severity::Note
    }

    pub(super) fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// Returns the number of the line on which `span` starts, counted from 1.
    pub fn line_number(&self) -> usize {
        self.file.line_number(self.span.start)
    }

    /// Returns whether an `allow` comment in the file suppresses this diagnostic.
    pub(super) fn is_suppressed(&self) -> bool {
        list_allowed_rules(&self.file, self.span.start).contains(&self.rule)
    }
}

/// Returns the diagnostics in `after` that `before` does not have. Positions are ignored, and
/// diagnostics with equal ids are matched one to one.
pub(crate) fn find_introduced_diagnostics<'a>(
    before: &[Diagnostic],
    after: &'a [Diagnostic],
) -> Vec<&'a Diagnostic> {
    let mut unmatched_counts: HashMap<DiagnosticId, usize> = HashMap::new();
    for diagnostic in before {
        *unmatched_counts.entry(diagnostic.id()).or_default() += 1;
    }
    let mut introduced = Vec::new();
    for diagnostic in after {
        match unmatched_counts.get_mut(&diagnostic.id()) {
            Some(count) if *count > 0 => *count -= 1,
            _ => introduced.push(diagnostic),
        }
    }
    introduced
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn find_introduced_matches_equal_ids_one_to_one() {
        let create_diagnostics = |rules: &[Rule]| -> Vec<Diagnostic> {
            rules.iter().map(|&rule| Diagnostic::for_path(rule, "a".into(), "", "")).collect()
        };
        for (before, after, expected) in [
            (vec![Rule::Secret], vec![Rule::Secret], vec![]),
            (vec![Rule::Secret], vec![Rule::Secret, Rule::Secret], vec![Rule::Secret]),
            (vec![Rule::Secret], vec![Rule::Syntax], vec![Rule::Syntax]),
        ] {
            let after = create_diagnostics(&after);
            let introduced = find_introduced_diagnostics(&create_diagnostics(&before), &after);
            let actual: Vec<Rule> = introduced.iter().map(|diagnostic| diagnostic.rule).collect();
            assert_eq!(actual, expected);
        }
    }
}
