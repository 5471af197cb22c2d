//! The prompts and actions that change shipped files: defaults, names, forks and conflicts.

use crate::{
    bmad::{NodeExt, ShippedFile, Target},
    document::{KeyPath, Node},
    draft::{Draft, Operation},
    edit::FieldAction,
    error::{Result, SuggestedAction},
    guide::suggest_fork_name,
    patch::{
        Expected, ForkRecord, Inspector, PatchConflict, PatchError, PatchOperation, PatchSelection,
        PatchStore, diff_patch_stores, format_with_markers, list_copy_directories,
        read_editable_text,
    },
    project::{Project, Skill},
    render,
    render::{StyledLine, TextStyle},
    text::is_blank,
    tui::{
        keymap::Action,
        screen::{Screen, TerminalRequest, Transition},
        screens::{
            choice::ChoiceScreen, files::FilesScreen, input::InputScreen, prompts::prompt_for_force,
        },
        session::Session,
    },
};
const PATCH_EXPLANATION: &str = "An override cannot do this, so it is saved as a patch of BMad's \
    own files, which is shared with your team and merged into each update.";

#[derive(Clone, Copy, PartialEq)]
enum RemovalAnswer {
    Disable,
    Remove,
    Cancel,
}

/// Applies `operation` to the draft, and reports `summary` if that changes it.
pub fn apply_patch_operation(
    session: &mut Session,
    operation: PatchOperation,
    summary: &str,
) -> Result<Transition> {
    if session.apply_operations(vec![Operation::Patch(operation)])? {
        session.set_status(&format!("{summary} Press Ctrl-S to review and save."));
    }
    Ok(Transition::Stay)
}

/// Builds the screen that turns its text into the operation that `build_operation` returns.
fn build_patch_input(
    title: &str,
    help: &str,
    initial_text: &str,
    build_operation: impl Fn(&str) -> PatchOperation + Clone + 'static,
) -> InputScreen {
    let build_preview_operation = build_operation.clone();
    let render_preview = move |text: &str, session: &Session| {
        let mut draft = Draft::new(session.project().clone());
        if is_blank(text) {
            return Ok(Vec::new());
        }
        draft.apply(vec![Operation::Patch(build_preview_operation(text))])?;
        let changes = diff_patch_stores(
            &PatchStore::load(session.project()),
            &PatchStore::load(draft.project()),
        );
        Ok([
            render::render_content_changes(&changes),
            render_new_forks(session.project(), draft.project()),
        ]
        .concat())
    };
    InputScreen::new(title, help, initial_text, render_preview, move |text, session| {
        apply_patch_operation(session, build_operation(text), "Draft updated.")
    })
}

/// Renders a line for each fork that `after` has and `before` does not.
fn render_new_forks(before: &Project, after: &Project) -> Vec<StyledLine> {
    let mut forks = PatchStore::load(after).forks;
    forks.retain(|skill, _| before.install.get_skill(skill).is_none());
    let render_fork = |(skill, record): (&Target, &ForkRecord)| {
        StyledLine::new(
            TextStyle::Added,
            &format!("+ {skill}, a copy of {} with its customizations", record.source),
        )
    };
    forks.iter().map(render_fork).collect()
}

/// Builds the screen that replaces the agent's name or title, which is the field `key` of `skill`.
pub fn build_rename_input(project: &Project, skill: &Target, key: &KeyPath) -> InputScreen {
    let old_text = project
        .install
        .get_schema(skill)
        .defaults
        .get_by_key(key)
        .map(|value| value.to_text().into_owned());
    let title = format!("New {} for {}", key.name(), old_text.unwrap_or_default());
    let (skill, key) = (skill.clone(), key.clone());
    let help = format!("Replaces it in the agent's text and in the roster. {PATCH_EXPLANATION}");
    build_patch_input(&title, &help, "", move |text| PatchOperation::ChangeDefault {
        skill: skill.clone(),
        change: FieldAction::Set(text.trim().into()).for_key(&key),
    })
}

/// Builds the screen that rewords `entry`, which is in the default array `key` of `skill`.
pub fn build_default_entry_input(skill: &Target, key: &KeyPath, entry: &Node) -> InputScreen {
    let (skill, key, old) = (skill.clone(), key.clone(), entry.clone());
    build_patch_input("Reword this default", PATCH_EXPLANATION, &entry.to_text(), move |text| {
        let change = FieldAction::Replace { old: old.clone(), new: text.into() }.for_key(&key);
        PatchOperation::ChangeDefault { skill: skill.clone(), change }
    })
}

/// Builds the screen that asks for the name of a fork of `source`.
pub fn build_fork_input(project: &Project, source: &Target) -> InputScreen {
    let persona_name = project.install.get_skill(source).and_then(Skill::agent_name);
    let is_agent = persona_name.is_some();
    let title = match persona_name {
        Some(name) => format!("Name of the new agent, based on {name}"),
        None => format!("Name of the new skill, based on {source}"),
    };
    let help = "The copy starts with the same customizations, and gets BMad's updates to the original. \
        It is shared with your team.";
    let source = source.clone();
    build_patch_input(&title, help, "", move |text| PatchOperation::Fork {
        source: source.clone(),
        name: suggest_fork_name(text, is_agent),
        agent_name: if is_agent { Some(text.trim().to_owned()) } else { None },
    })
}

/// Builds the dialog that confirms the removal of `entry` from the default array `key` of `skill`.
/// `disable_operation` is offered as an alternative that needs no patch.
pub fn build_default_removal_prompt(
    skill: &Target,
    key: &KeyPath,
    entry: &Node,
    disable_operation: Option<Operation>,
) -> impl Screen + use<> {
    let render_details = |answer: &RemovalAnswer, _: &Session| {
        let text = match answer {
            RemovalAnswer::Disable => {
                "An override disables the item. A disabled menu item is still listed."
            }
            RemovalAnswer::Remove | RemovalAnswer::Cancel => PATCH_EXPLANATION,
        };
        vec![StyledLine::new(TextStyle::Plain, text)]
    };
    let can_disable = disable_operation.is_some();
    let change = FieldAction::Remove(vec![entry.clone()]).for_key(key);
    let removal = PatchOperation::ChangeDefault { skill: skill.clone(), change };
    let on_select = move |answer, session: &mut Session| {
        match answer {
            RemovalAnswer::Disable => {
                _ = session.apply_operations(Vec::from_iter(disable_operation.clone()))?
            }
            RemovalAnswer::Remove => {
                _ = apply_patch_operation(session, removal.clone(), "Removed the default.")?
            }
            RemovalAnswer::Cancel => {}
        }
        Ok(Transition::Back)
    };

    let mut screen = ChoiceScreen::new("Remove this default?", render_details, on_select);
    if can_disable {
        screen = screen.with_text_option("Disable it, with an override", RemovalAnswer::Disable);
    }
    screen
        .with_text_option("Remove it, with a patch", RemovalAnswer::Remove)
        .with_text_option("Cancel", RemovalAnswer::Cancel)
        .into_dialog()
}

/// Removes the patches or the fork in `selection`, and asks before it discards an unsaved edit.
pub fn remove_patch(session: &mut Session, selection: PatchSelection) -> Result<Transition> {
    let summary = format!("Removed {selection}.");
    let build_operation = move |discards_edits| PatchOperation::Remove {
        selections: vec![selection.clone()],
        discards_edits,
    };
    apply_patch_operation(session, build_operation(false), &summary).or_else(|error| {
        prompt_for_force(error, move |session| {
            apply_patch_operation(session, build_operation(true), &summary)
        })
    })
}

/// Opens `file` in the user's editor, with conflict markers if its patch conflicts.
pub fn edit_shipped_file(session: &Session, file: &ShippedFile) -> Result<Transition> {
    let text = read_editable_text(&Inspector::try_new(session.project())?, file)?;
    Ok(Transition::ReleaseTerminal(TerminalRequest::EditShippedFile { file: file.clone(), text }))
}

/// Returns the footer label of `action`, if [`run_patch_action`] performs it.
pub fn get_patch_action_label(action: &SuggestedAction) -> Option<&'static str> {
    match action {
        SuggestedAction::SavePatch(_) => Some("keep edits"),
        SuggestedAction::ResolvePatch(_) => Some("resolve"),
        SuggestedAction::RemovePatch(_) => Some("remove patch"),
        SuggestedAction::ApplyPatches => Some("apply patches"),
        _ => None,
    }
}

/// Performs `action`, which a diagnostic about a patch or an installed file suggests.
pub fn run_patch_action(session: &mut Session, action: &SuggestedAction) -> Result<Transition> {
    let project = session.project();
    let operation = match action {
        SuggestedAction::ResolvePatch(path) => {
            let Some(file) = ShippedFile::from_project_path(path) else {
                return Ok(Transition::Stay);
            };
            return Ok(Transition::push(build_conflict_prompt(project, file)));
        }
        SuggestedAction::RemovePatch(name) => {
            return remove_patch(session, PatchSelection::resolve(project, name)?);
        }
        SuggestedAction::SavePatch(_) => PatchOperation::Save(Vec::new()),
        _ => PatchOperation::Apply,
    };
    if session.apply_operations(vec![Operation::Patch(operation)])? {
        return Ok(Transition::Dispatch(Action::Review));
    }
    Ok(Transition::Stay)
}

#[derive(Clone, Copy, PartialEq)]
enum ConflictAnswer {
    Edit,
    KeepOurs,
    KeepTheirs,
}

/// Builds the screen that shows the conflicts of the patch of `file`, and resolves them.
fn build_conflict_prompt(project: &Project, file: ShippedFile) -> impl Screen + use<> {
    let merged = match Inspector::new(project).inspect(&file).expected {
        Expected::Conflict(PatchConflict::Text(merged)) => Some(merged),
        _ => None,
    };
    let mut lines = vec![StyledLine::new(
        TextStyle::Plain,
        "Your patch and this release both changed the file.",
    )];
    lines.extend(
        merged.iter().flat_map(|merged| render::render_text_conflicts(&merged.list_conflicts())),
    );
    let has_regions = merged.is_some();
    let question = format!("Resolve the conflict in {file}");

    let on_select = move |answer, session: &mut Session| {
        let (Some(merged), false) = (&merged, answer == ConflictAnswer::Edit) else {
            return Ok(Transition::Back.then(edit_shipped_file(session, &file)?));
        };
        let text = merged.resolve_with(|conflict| {
            if answer == ConflictAnswer::KeepOurs {
                conflict.ours.clone()
            } else {
                conflict.theirs.clone()
            }
        });
        let operation = PatchOperation::from_edited_text(&file, &format_with_markers(merged), text);
        Ok(Transition::Back.then(apply_patch_operation(
            session,
            operation,
            "Resolved the conflict.",
        )?))
    };
    let screen = ChoiceScreen::new(&question, move |_, _| lines.clone(), on_select)
        .with_text_option("Combine both in your editor", ConflictAnswer::Edit);
    if !has_regions {
        return screen;
    }
    screen
        .with_text_option("Keep your lines", ConflictAnswer::KeepOurs)
        .with_text_option("Use BMad's new lines", ConflictAnswer::KeepTheirs)
}

/// Performs `Action::ListFiles` or `Action::Fork` on `skill`.
pub fn run_skill_action(action: Action, project: &Project, skill: &Target) -> Result<Transition> {
    if skill.is_config() {
        return Err(PatchError::ConfigTarget.into());
    }
    if list_copy_directories(project, skill).is_empty() {
        return Err(PatchError::NoProjectCopy { skill: skill.clone() }.into());
    }
    Ok(if action == Action::Fork {
        Transition::push(build_fork_input(project, skill))
    } else {
        Transition::push(FilesScreen::new(skill))
    })
}
