//! Compares the output of BMad's resolver and renderer with skilltailor's preview.

use std::path::Path;

use serde_json::Value;

use super::{
    VerificationOutcome,
    runner::ScriptRunner,
    sandbox::ScriptResult,
    values::{
        contains_override_values, find_first_difference, list_literal_lines, list_override_texts,
    },
};
use crate::{
    analysis::{find_halt_reason, find_not_loaded_reason},
    bmad::{CONFIG_RESOLVER, Layer, LayerStack, NodeExt, RENDERER, RESOLVER, Stage},
    project::{Project, Skill, list_files_with_suffix},
    text::truncate_text,
};

/// The text that the renderer writes into a skill whose review layers are all disabled.
const NO_REVIEWER_INSTRUCTION: &str = "No active review layers. HALT";

/// Verifies the target of `stack`. `skill` is `None` for `config`. An `Err` contains the message
/// for [`VerificationOutcome::Failed`].
pub fn verify_target(
    runner: &ScriptRunner,
    stack: &LayerStack,
    skill: Option<&Skill>,
) -> ScriptResult<VerificationOutcome> {
    let mut warning = compare_resolver_output(runner, stack, skill)?;
    if let Some(skill) = skill
        && skill.is_rendered()
    {
        compare_renderer_output(runner, stack, skill)?;
        if let Some(reason) = find_halt_reason(runner.project, stack, Layer::User) {
            warning.get_or_insert(format!(
                "the renderer succeeded, although skilltailor predicted a halt: {reason}"
            ));
        }
    }
    if let Some(reason) = find_not_loaded_reason(runner.project, stack.target()) {
        warning.get_or_insert(format!("the resolver succeeded, but {reason}"));
    }
    Ok(warning.map_or(VerificationOutcome::Passed, VerificationOutcome::Warning))
}

/// Runs the resolver, and fails if it does not load the overrides of `stack`. Returns a warning if
/// it loads them, but its output differs from the preview.
fn compare_resolver_output(
    runner: &ScriptRunner,
    stack: &LayerStack,
    skill: Option<&Skill>,
) -> ScriptResult<Option<String>> {
    let project = runner.project;
    let (script_name, output) = match skill {
        Some(skill) => (RESOLVER, runner.run_skill_script(RESOLVER, skill, skill.directory())?),
        None => (CONFIG_RESOLVER, runner.run_config_resolver()?),
    };
    reject_skipped_files(project, stack, script_name, &output.stderr)?;
    let actual: Value = serde_json::from_str(&output.stdout)
        .map_err(|_| "the resolver's output is not valid JSON")?;
    if let Some(file) = stack.files().find(|file| file.parsed().is_err()) {
        let path = project.display_path(&file.path);
        return Ok(Some(format!(
            "not compared: {script_name} reads {path}, but skilltailor cannot parse it"
        )));
    }
    let Some(key) = find_first_difference(&serde_json::json!(stack.merged()), &actual) else {
        return Ok(None);
    };
    let message = format!("the resolver's value for `{}` differs from the preview", key.join("."));
    if contains_override_values(&actual, stack.merged()) {
        return Ok(Some(format!("the overrides are loaded, but {message}")));
    }
    match find_not_loaded_reason(project, stack.target()) {
        Some(reason) => Err(format!("{message}: {reason}")),
        None => Err(message),
    }
}

/// Fails if `stderr` reports that `script_name` skipped a file of `stack`. The resolvers of older
/// releases skip such a file, and still exit with code 0.
fn reject_skipped_files(
    project: &Project,
    stack: &LayerStack,
    script_name: &str,
    stderr: &str,
) -> ScriptResult<()> {
    for file in stack.files() {
        let path = project.display_path(&file.path);
        if stderr
            .lines()
            .any(|line| line.contains("failed to") && line.replace('\\', "/").contains(&path))
        {
            return Err(match stack.schema.layout.find_load_error(file) {
                Some(error) => format!("{script_name} skips {path}: {}", error.message),
                None => format!("{script_name} skips {path}"),
            });
        }
    }
    Ok(())
}

/// Runs the renderer for each copy of `skill`. Fails if a run fails, if the rendered skill would
/// halt, or if an override's text is missing from the rendered skill.
fn compare_renderer_output(
    runner: &ScriptRunner,
    stack: &LayerStack,
    skill: &Skill,
) -> ScriptResult<()> {
    let rendered_text = render_skill(runner, skill)?;
    if rendered_text.contains(NO_REVIEWER_INSTRUCTION) {
        return Err(
            "the renderer succeeded, but the skill halts: no review layer is enabled".into()
        );
    }
    for directory in runner.list_other_rendered_copies(skill) {
        runner.run_skill_script(RENDERER, skill, directory).map_err(|message| {
            format!("{message} (in {})", runner.project.display_path(directory))
        })?;
    }
    // The merge is incomplete if skilltailor cannot parse a layer.
    if stack.files().any(|file| file.parsed().is_err()) {
        return Ok(());
    }
    for key in skill.text().list_rendered_fields() {
        // A template can omit a field from a run, unless the field is loaded on activation.
        if stack.schema.layout.is_templated && !Stage::for_key(&key).is_activation() {
            continue;
        }
        let Some(field) = stack.merged().get_by_key(&key) else { continue };
        let mut lines = list_override_texts(field).into_iter().flat_map(list_literal_lines);
        if let Some(line) = lines.find(|line| !rendered_text.contains(line)) {
            return Err(format!(
                "the rendered skill is missing \"{}\" from `{key}`",
                truncate_text(&line)
            ));
        }
    }
    Ok(())
}

/// Runs the renderer for `skill`, and returns the concatenated Markdown files that it wrote.
fn render_skill(runner: &ScriptRunner, skill: &Skill) -> ScriptResult<String> {
    let stdout = runner.run_skill_script(RENDERER, skill, skill.directory())?.stdout;
    // The output ends with the path of the rendered entry point.
    let output_directory = stdout
        .find(&*runner.sandbox.root().to_string_lossy())
        .and_then(|offset| Path::new(stdout[offset..].trim_end()).parent())
        .ok_or("the renderer did not print the path of its output")?;
    let fs = runner.project.install.options.create_fs();
    let relative_paths = list_files_with_suffix(&fs, output_directory, ".md");
    Ok(relative_paths.iter().map(|path| fs.read_text(&output_directory.join(path))).collect())
}
