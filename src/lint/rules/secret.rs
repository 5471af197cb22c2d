//! `secret`: a shared file contains a token with a well-known format, or a private key.
//!
//! Everyone with access to the repository can read it. The message never includes the secret.

use std::{collections::BTreeMap, sync::Arc};

use crate::{
    bmad::{Layer, SourceFile},
    lint::{Checker, Diagnostic, LocatedValue, Rule},
    text::{Secret, find_secrets},
};

const HELP: &str =
    "Remove it, and revoke it if it was ever pushed. Refer to an environment variable instead.";

/// Reports the secrets in the text of `file`, which does not have to be TOML.
pub fn check_file_secrets(file: &Arc<SourceFile>) -> Vec<Diagnostic> {
    find_secrets(&file.text()).into_iter().map(|secret| diagnose_secret(file, secret)).collect()
}

/// Reports the secrets in the values and comments of a layer other than the user's. `root` is
/// `None` if the file does not parse.
pub fn check_layer_secrets(checker: &Checker, root: Option<&LocatedValue>) -> Vec<Diagnostic> {
    if checker.layer == Layer::User {
        return Vec::new();
    }
    let secrets = find_secrets(&checker.file().text());
    let mut secrets_by_offset: BTreeMap<usize, Secret> =
        secrets.into_iter().map(|secret| (secret.span.start, secret)).collect();
    let mut diagnostics = Vec::new();
    if let Some(root) = root
        && !secrets_by_offset.is_empty()
    {
        take_secrets_in_value(checker, root, &mut secrets_by_offset, &mut diagnostics);
    }
    diagnostics.extend(
        secrets_by_offset.into_values().map(|secret| diagnose_secret(checker.file(), secret)),
    );
    diagnostics
}

/// Removes from `secrets_by_offset` each secret inside a string under `value`, and appends to
/// `diagnostics` a diagnostic with the key of that string.
fn take_secrets_in_value(
    checker: &Checker,
    value: &LocatedValue,
    secrets_by_offset: &mut BTreeMap<usize, Secret>,
    diagnostics: &mut Vec<Diagnostic>,
) {
    if value.node.as_str().is_some() {
        while let Some((&offset, secret)) = secrets_by_offset.range(value.node.span.clone()).next()
        {
            let diagnostic =
                checker.create_diagnostic(Rule::Secret, value, format_message(secret), HELP);
            diagnostics.push(diagnostic.with_span(secret.span.clone()));
            secrets_by_offset.remove(&offset);
        }
    }
    for child in value.children() {
        take_secrets_in_value(checker, &child, secrets_by_offset, diagnostics);
    }
}

fn diagnose_secret(file: &Arc<SourceFile>, secret: Secret) -> Diagnostic {
    Diagnostic::new(Rule::Secret, file, format_message(&secret), HELP).with_span(secret.span)
}

fn format_message(secret: &Secret) -> String {
    format!("this is {}, and everyone with access to this file can read it", secret.kind)
}
