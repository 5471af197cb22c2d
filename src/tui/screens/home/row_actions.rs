//! The actions on the selected row of Home, and their labels in the footer.

use super::{
    HomeRow, customization_actions::handle_customization_action, pack::build_update_prompt,
    patches::StoredChange,
};
use crate::{
    bmad::{OverrideLayer, Target},
    document::KeyPath,
    error::Result,
    project::Project,
    tui::{
        keymap::Action,
        screen::Transition,
        screens::{
            add::get_goal,
            editor::open_target,
            guide::start_goal,
            migration::start_migration,
            patching::run_skill_action,
            problems::{
                find_merge_conflict, get_problem_action_label, handle_problem_action,
                resolve_merge_conflict,
            },
        },
        session::Session,
    },
};

pub const FACT_GOAL: &str = "fact";

impl HomeRow {
    /// Performs `action` on this row. `query` is the search that found the row, or is empty.
    pub(super) fn handle_action(
        &self,
        action: Action,
        query: &str,
        session: &mut Session,
    ) -> Result<Transition> {
        match (self, action) {
            (Self::Customization(row), _) => {
                handle_customization_action(action, row, &row.all, session)
            }
            (Self::StoredChange(change), _) => change.handle_action(action, session),
            (Self::Problem(index) | Self::KeepEdits(index), _) => {
                handle_problem_action(action, &session.diagnostics[*index].clone(), session)
            }
            (Self::Target(target), Action::ListFiles | Action::Fork) => {
                run_skill_action(action, session.project(), target)
            }
            (Self::Target(target), Action::Open) => Ok(open_target(session, target, None)),
            (Self::Field(target, key), Action::Open) => {
                Ok(open_target(session, target, Some(key.clone())))
            }
            (Self::FirstStep(option) | Self::Goal(option), Action::Open) => {
                option.start(query, session)
            }
            (Self::Action(action), Action::Open) => {
                Ok(Transition::Dispatch(Action::Clear).then(Transition::Dispatch(*action)))
            }
            (Self::AddFact, Action::Open) => {
                start_goal(get_goal(FACT_GOAL), query, Some(query.to_owned()), session)
            }
            (Self::Pack(pack), Action::Open) => Ok(Transition::push(build_update_prompt(pack))),
            (Self::UnloadedFile(path), Action::Open) => {
                match find_merge_conflict(session, path).cloned() {
                    Some(conflict) => resolve_merge_conflict(session, &conflict),
                    None => start_migration(session),
                }
            }
            _ => Ok(Transition::Unhandled),
        }
    }

    /// Returns the verb for `action` on this row, or `None` if the action does not apply to it.
    pub(super) fn get_action_label(
        &self,
        action: Action,
        session: &Session,
    ) -> Option<&'static str> {
        Some(match (self, action) {
            (Self::Problem(index) | Self::KeepEdits(index), _) => {
                return get_problem_action_label(action, session.diagnostics.get(*index)?, session);
            }
            (Self::Customization(_), Action::Open | Action::OpenExternalEditor) => "edit",
            (Self::Customization(_) | Self::StoredChange(_), Action::Remove) => "remove",
            (Self::Customization(_), Action::SelectTargets) => "targets",
            (Self::Customization(_), Action::MoveToOtherLayer) => "move",
            (Self::Customization(row), Action::UnifyDuplicates)
                if !row.find_near_duplicates(&row.all).is_empty() =>
            {
                "unify"
            }
            (Self::StoredChange(change), Action::OpenExternalEditor)
                if matches!(**change, StoredChange::Patch(_)) =>
            {
                "edit"
            }
            (Self::Target(target), Action::ListFiles) if !target.is_config() => "files",
            (Self::Target(target), Action::Fork) if !target.is_config() => "fork",
            (Self::UnloadedFile(path), Action::Open)
                if find_merge_conflict(session, path).is_some() =>
            {
                "resolve"
            }
            (Self::UnloadedFile(_), Action::Open) => "migrate",
            (Self::Pack(_), Action::Open) => "update",
            (Self::Save(_), Action::Open) => "revert",
            (
                Self::FirstStep(_) | Self::Goal(_) | Self::AddFact | Self::Action(_),
                Action::Open,
            ) => "start",
            (_, Action::Open) => "open",
            _ => return None,
        })
    }
}

/// Returns the first key in the user override of `target`, or else in its team override.
pub fn find_first_overridden_key(project: &Project, target: &Target) -> Option<KeyPath> {
    let stack = project.get_stack(target);
    [OverrideLayer::User, OverrideLayer::Team].into_iter().find_map(|layer| {
        let leaves = stack.get_local(layer, &[])?.list_leaves(&KeyPath::default());
        leaves.into_iter().next().map(|(key, _)| key)
    })
}
