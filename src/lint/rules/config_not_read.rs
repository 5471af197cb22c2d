//! `config-not-read`: an overridden setting is not applied to skills that read a `config.yaml`.
//!
//! BMad does not merge overrides into those files. The fix writes the value into them, unless that
//! would share a user value through git.

use crate::{
    analysis::{FieldValues, GapFix, GapKind, compute_scope, find_outdated_fact},
    bmad::{FACTS_FIELD, OverrideLayer, Target, format_setting_fact},
    document::Yaml,
    edit::FieldAction,
    error::SuggestedAction,
    fs::GitStatus,
    lint::{
        Checker, Diagnostic, Fix, LocatedValue, Rule, Severity,
        rules::config_mismatch::includes_config_yaml,
    },
    project::{ConfigYaml, Project, has_different_yaml_value},
    text::format_list,
};

/// Reports the skills that read another value of `setting` from a `config.yaml`.
pub fn check_setting_applied(checker: &Checker, setting: &LocatedValue) -> Vec<Diagnostic> {
    if !has_different_yaml_value(checker.project, &setting.key, &setting.node.to_text()) {
        return Vec::new();
    }
    let values = FieldValues {
        stack: checker.stack,
        layer: checker.file().override_layer(),
        key: &setting.key,
        values: std::slice::from_ref(setting.node),
    };
    let Some(scope) = compute_scope(checker.project, values) else { return Vec::new() };
    let mut diagnostics = Vec::new();
    for gap in &scope.gaps {
        match &gap.kind {
            GapKind::ConfigYaml(skills, _) => {
                diagnostics.push(diagnose_outdated_yaml(
                    checker,
                    setting,
                    skills,
                    gap.fix.as_ref(),
                ));
            }
            // `check_setting_fact` reports an outdated fact.
            GapKind::SharedConfigYaml(_) if matches!(&gap.fix, Some(GapFix::Edit { change, .. }) if matches!(change.action, FieldAction::Replace { .. })) =>
                {}
            GapKind::SharedConfigYaml(skills) => {
                diagnostics.push(diagnose_shared_yaml(checker, setting, skills, gap.fix.as_ref()));
            }
            _ => {}
        }
    }
    diagnostics
}

/// Reports that `skills` read a `config.yaml` that does not have the value of `setting`.
fn diagnose_outdated_yaml(
    checker: &Checker,
    setting: &LocatedValue,
    skills: &[Target],
    gap_fix: Option<&GapFix>,
) -> Diagnostic {
    let project = checker.project;
    let is_team_only = project.install.options.is_team_only;
    let files = ConfigYaml::list_files_for_setting(project, &setting.key);
    // A git-ignored file may validly contain a user value, which a team-only check cannot verify.
    let is_known_outdated = |file: &ConfigYaml| {
        file.get_git_status(project) != Some(GitStatus::Ignored)
            && file.compute_updated_content(project, setting.key.name()).is_some()
    };
    let mut reason = "their `config.yaml` has another value".to_owned();
    let mut fix = None;
    let help = if let Some(parse_error) = describe_invalid_yaml(project, &files, skills) {
        reason = parse_error;
        "Correct that file first."
    } else if gap_fix.is_none() {
        "Edit the value in the module's `config.yaml` or `config.user.yaml`."
    } else if is_team_only && !files.iter().any(is_known_outdated) {
        "Git ignores that file, so it may have a user value. Run a check that includes the user layer."
    } else {
        fix = Some(Fix::UpdateConfigYaml);
        "Write the value into `config.yaml`. BMad's installer reverts that file on each run."
    };
    let message = format_message(setting, skills, &reason);
    let diagnostic =
        checker.create_diagnostic(Rule::ConfigNotRead, setting, message, help).with_fix(fix);
    // Untracked files are generated per checkout, so a commit cannot fix them.
    if is_team_only
        && files.iter().all(|file| file.get_git_status(project) != Some(GitStatus::Tracked))
    {
        return diagnostic.with_severity(Severity::Note);
    }
    diagnostic
}

/// Describes the first of `files` that does not parse and that one of `skills` reads.
fn describe_invalid_yaml(
    project: &Project,
    files: &[ConfigYaml],
    skills: &[Target],
) -> Option<String> {
    files.iter().find_map(|yaml| {
        let file = project.get_file(&yaml.name());
        let error = Yaml::parse(&file.content).err()?;
        let mut readers = project.install.settings_readers().iter();
        if !readers.any(|reader| {
            skills.contains(&reader.skill) && includes_config_yaml(&reader.sources, yaml)
        }) {
            return None;
        }
        Some(format!("{} cannot be read ({})", project.display_path(&file.path), error.message))
    })
}

/// Reports that `skills` read a shared `config.yaml`, which must not contain the user `setting`.
fn diagnose_shared_yaml(
    checker: &Checker,
    setting: &LocatedValue,
    skills: &[Target],
    gap_fix: Option<&GapFix>,
) -> Diagnostic {
    let reason = "git does not ignore their `config.yaml`, so it cannot have a user setting";
    let message = format_message(setting, skills, reason);
    if let Some(GapFix::Edit { targets, .. }) = gap_fix {
        let action = SuggestedAction::AddUserFact {
            targets: targets.iter().map(Target::to_string).collect(),
            fact: format_setting_fact(&setting.key, setting.node).to_text().into_owned(),
        };
        return checker.create_diagnostic(Rule::ConfigNotRead, setting, message, action);
    }
    let help = "These skills have no field for facts. Move the setting to the team layer, or add `config.yaml` to a `.gitignore`.";
    checker
        .create_diagnostic(Rule::ConfigNotRead, setting, message, help)
        .with_severity(Severity::Note)
}

fn format_message(setting: &LocatedValue, skills: &[Target], reason: &str) -> String {
    format!("`{}` is not applied to {}: {reason}", setting.key, format_list(skills, "and"))
}

/// Reports a user `fact` that states an earlier value of a user setting.
pub fn check_setting_fact(checker: &Checker, fact: &LocatedValue) -> Option<Diagnostic> {
    if fact.key.name() != FACTS_FIELD {
        return None;
    }
    let facts = checker.stack.get_entries(OverrideLayer::User, FACTS_FIELD);
    let outdated = find_outdated_fact(checker.project, facts, fact.node)?;
    let message =
        format!("this fact contradicts `{}` in the user layer of `config`", outdated.setting_name);
    let (help, fix) = match outdated.replacement {
        Some(replacement) => {
            ("Update the fact to the current value.", Fix::ReplaceValue(replacement))
        }
        None => ("Remove it: another fact has the current value.", Fix::RemoveValue),
    };
    Some(checker.create_diagnostic(Rule::ConfigNotRead, fact, message, help).with_fix(Some(fix)))
}
