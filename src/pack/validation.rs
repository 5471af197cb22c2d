//! Validates the source of a pack against a project, without changing either.

use std::{collections::HashSet, path::Path, sync::Arc};

use super::{PackContents, expand_pack};
use crate::{
    bmad::{NodeExt, OverrideLayer, REVIEWERS_KEY, RULES_KEY, SourceFile},
    document::{Document, FileContent, KeyPath},
    error::Result,
    fs::GlobMode,
    lint::{self, Diagnostic, Rule, Severity},
    patch::{FilePatch, is_in_patch_directory},
    project::{Project, TargetGroup},
    text::find_nearest_name,
};

const LAYER: OverrideLayer = OverrideLayer::Team;

/// Returns the problems that `contents`, the pack in `directory`, would have in `project`. They are
/// located in the pack's files.
pub fn check_pack_contents(
    project: &Project,
    contents: &PackContents,
    directory: &Path,
) -> Result<Vec<Diagnostic>> {
    let expanded = expand_pack(project, contents, LAYER)?;
    let create_file = |name: &str, bytes: &[u8]| {
        Arc::new(SourceFile::new(directory.join(name), LAYER, FileContent::Bytes(bytes.to_vec())))
    };
    let get_override = |name: &str| {
        let stem = name.split('/').next().unwrap_or_default();
        let text =
            contents.overrides.iter().find(|(other, _)| other == stem).map_or("", |(_, text)| text);
        create_file(&LAYER.format_file_name(stem), text.as_bytes())
    };
    let mut diagnostics = Vec::new();
    for skill in &expanded.missing_skills {
        let message = format!("no installed skill is named {skill}");
        let mut diagnostic = Diagnostic::new(
            Rule::MissingSkill,
            &get_override(skill),
            message,
            "This file is skipped in this project.",
        );
        let groups = TargetGroup::ALL.map(TargetGroup::name);
        let suggestion = project
            .install
            .suggest_target(skill)
            .map(|target| target.name())
            .or_else(|| find_nearest_name(skill, groups));
        match suggestion.filter(|_| project.install.get_new_name(skill).is_none()) {
            Some(name) => diagnostic.help = format!("Did you mean {name}?").into(),
            // The skill may belong to a module or a release that other projects have.
            None => diagnostic.severity = Severity::Note,
        }
        diagnostics.push(diagnostic);
    }
    for (name, key) in &expanded.unknown_keys {
        diagnostics.push(diagnose_unknown_key(project, &get_override(name), key));
    }
    for name in &contents.rejected_patches {
        let message = "a pack may patch only the Markdown and TOML of a skill";
        diagnostics.push(Diagnostic::new(
            Rule::UnsupportedValue,
            &create_file(name, &[]),
            message,
            "Remove this file from the pack.",
        ));
    }
    let mut candidate = project.clone();
    for (name, bytes) in &contents.files {
        candidate.set_content(name, FileContent::Bytes(bytes.clone()));
        if is_in_patch_directory(name)
            && let Err(error) = FilePatch::parse(bytes)
        {
            diagnostics.push(Diagnostic::new(
                Rule::Syntax,
                &create_file(name, bytes),
                error.reason,
                "Create the patch again.",
            ));
        }
    }

    let mut reported = HashSet::new();
    for recorded in &expanded.overrides {
        let file = get_override(&recorded.name);
        let source = Document::parse(recorded.text.clone(), LAYER)
            .map_err(|error| file.build_load_error(&error))?;
        for application in &recorded.applications {
            let document = application.adaptation.apply_to_document(&source)?.document;
            for target in &application.targets {
                let stack = candidate.get_stack(target);
                let stack =
                    stack.with_file(stack.file(LAYER).with_document(document.clone()).into());
                let problems =
                    lint::check_layer(&candidate, &stack, LAYER.into(), GlobMode::Skip).into_iter();
                // A group file may have a field that only some of its skills use.
                let is_relevant = |problem: &Diagnostic| {
                    problem.is_problem()
                        && problem.file.layer == LAYER
                        && (recorded.name == target.name() || !problem.rule.is_scope_rule())
                };
                for problem in problems.filter(is_relevant) {
                    let span =
                        if document.text() == file.text() { problem.span.clone() } else { 0..0 };
                    if reported.insert((
                        file.path.clone(),
                        problem.rule,
                        problem.key.get(1..).map(<[_]>::to_vec),
                        span.clone(),
                    )) {
                        diagnostics.push(Diagnostic {
                            file: file.clone(),
                            span,
                            fix: None,
                            ..problem
                        });
                    }
                }
            }
        }
    }
    Ok(diagnostics)
}

/// Reports `key` of the override `file`, which none of its skills has.
fn diagnose_unknown_key(project: &Project, file: &Arc<SourceFile>, key: &KeyPath) -> Diagnostic {
    let skills = project.install.customizable_skills();
    let names: HashSet<&str> = skills
        .flat_map(|skill| skill.list_field_names())
        .map(String::as_str)
        .chain([RULES_KEY.name(), REVIEWERS_KEY.name()])
        .collect();
    let mut names = Vec::from_iter(names);
    names.sort_unstable();
    let help = match find_nearest_name(key.name(), names) {
        Some(name) if name != key.name() => format!("Did you mean `{name}`?"),
        _ => "Move it to the file of a skill that has this field.".to_owned(),
    };
    let message = format!("no skill that this file applies to has the field `{key}`");
    let span = file
        .parsed()
        .ok()
        .and_then(|document| document.root().get_by_key(key))
        .map(|value| value.span.clone());
    Diagnostic {
        span: span.unwrap_or_default(),
        key: key.clone(),
        ..Diagnostic::new(Rule::UnknownField, file, message, help)
    }
}
