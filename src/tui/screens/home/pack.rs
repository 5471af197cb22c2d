//! The details and the update dialog of a pack on Home.

use crate::{
    merge::ConflictPolicy,
    pack::{list_deviating_files, list_deviations},
    project::{PackRecord, Project},
    render::{StyledLine, TextStyle},
    text::format_short_list,
    tui::{
        screen::{Pane, TerminalRequest, Transition},
        screens::choice::ChoiceScreen,
        views,
        views::get_short_name,
    },
};

pub fn render_pack_pane(project: &Project, pack: &PackRecord) -> Pane<'static> {
    let deviations = list_deviations(project);
    let drifted_files = list_deviating_files(&deviations, pack);
    let target_names =
        pack.list_targets().into_iter().map(|target| get_short_name(project, target));
    let details = [
        ("Source", pack.origin.without_credentials().to_string()),
        ("Commit", pack.commit.clone().unwrap_or_default()),
        ("Targets", format_short_list(target_names)),
        ("Files", format_short_list(pack.files.keys())),
        ("Drift", format_short_list(drifted_files)),
    ];
    let lines: Vec<StyledLine> = details
        .iter()
        .filter(|(_, text)| !text.is_empty())
        .map(|(label, text)| views::render_labeled_line(label, text))
        .collect();
    Pane::new(StyledLine::new(TextStyle::Bold, &pack.name), lines)
}

/// Builds the dialog that confirms an update of `pack`. It displays the pack's source before
/// anything is fetched.
pub fn build_update_prompt(pack: &PackRecord) -> ChoiceScreen<ConflictPolicy> {
    let question = format!("Update pack {}?", pack.name);
    let details = format!(
        "Reads the pack from {}. You review the changes before they are saved.",
        pack.origin.without_credentials()
    );
    let pack = Box::new(pack.clone());
    ChoiceScreen::new(
        &question,
        move |_, _| vec![StyledLine::new(TextStyle::Plain, &details)],
        move |policy, _| {
            Ok(Transition::Back.then(Transition::ReleaseTerminal(TerminalRequest::UpdatePack(
                pack.clone(),
                policy,
            ))))
        },
    )
    .with_text_option("Update, and keep the project's changes", ConflictPolicy::Keep)
    .with_text_option("Update, and overwrite the project's changes", ConflictPolicy::Replace)
    .into_dialog()
}
