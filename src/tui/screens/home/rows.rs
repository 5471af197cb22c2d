//! Renders the rows of Home, in aligned columns.

use std::{cell::OnceCell, collections::HashMap, fmt, ops::Deref, rc::Rc, sync::Arc};

use foldhash::HashSet;

use super::patches::StoredChange;
use crate::{
    analysis::strip_project_root,
    bmad::{OverrideLayer, Target, get_label},
    customization::Customization,
    pack::{Deviation, list_deviating_files, list_deviations},
    project::{PackRecord, Project, TargetGroup},
    render::{self, StyledLine, TextStyle, format_customization_summary},
    text::format_count,
    tui::{
        session::Session,
        token_table::TokenTable,
        views::{
            self, fit_to_width, get_layer_name, get_short_name, pad_to_width, render_target_name,
        },
        worker::Job,
    },
};

const TYPE_COLUMN_WIDTH: usize = "principle ".len();
const SCOPE_COLUMN_WIDTH: usize = 12;
const TOKEN_COLUMN_WIDTH: usize = 5;

/// If a match starts after this byte offset in its line, the excerpt omits the start of the line.
const MAX_MATCH_OFFSET: usize = 24;

/// One element of a shared list of customizations.
#[derive(Clone)]
pub struct CustomizationRow {
    pub all: Rc<[Customization]>,
    index: usize,
}

impl CustomizationRow {
    pub fn list_all(customizations: &Rc<[Customization]>) -> Vec<Self> {
        (0..customizations.len()).map(|index| Self { all: customizations.clone(), index }).collect()
    }
}

impl Deref for CustomizationRow {
    type Target = Customization;

    fn deref(&self) -> &Customization {
        &self.all[self.index]
    }
}

/// Rows are equal regardless of their targets and index, so that the cursor follows a value.
impl PartialEq for CustomizationRow {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl fmt::Debug for CustomizationRow {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.deref().fmt(formatter)
    }
}

/// A snapshot of the data that the rows need, so that the list can render them lazily.
pub struct RowRenderer {
    pub project: Project,
    pub customizations: Rc<[Customization]>,
    token_table: Arc<TokenTable>,
    problem_counts: HashMap<Target, usize>,
    change_counts: OnceCell<HashMap<Target, usize>>,
    deviations: OnceCell<Vec<Deviation>>,
    /// Whether the worker has read the defaults of every skill, which define the target groups.
    are_defaults_cached: bool,
}

impl RowRenderer {
    pub fn new(session: &Session, customizations: Rc<[Customization]>) -> Self {
        let problems = session.diagnostics.iter().filter(|diagnostic| diagnostic.is_problem());
        Self {
            project: session.project().clone(),
            customizations,
            token_table: session.token_table.clone(),
            problem_counts: count_targets(problems.filter_map(|problem| problem.target.as_ref())),
            change_counts: OnceCell::new(),
            deviations: OnceCell::new(),
            are_defaults_cached: session.is_job_complete(&Job::SearchIndex),
        }
    }

    /// Renders the row of `customization`, highlighting the first match of `query` if given.
    pub fn render_customization(
        &self,
        customization: &Customization,
        query: Option<&str>,
    ) -> StyledLine {
        let value_type = customization.classify_value(&self.project);
        let mut line =
            render_typed_row(TextStyle::Dim, value_type, self.render_summary(customization, query));
        if let Some(pack_name) = &customization.pack {
            line = line.with_side_note(&format!("pack {pack_name} "));
        }
        let token_count = self.token_table.get_customization_tokens(&self.project, customization);
        push_columns(line, &self.format_scope(customization), customization.layer, token_count)
    }

    /// Renders the summary of `customization`. If `query` matches only a member of its table,
    /// appends an excerpt of that member.
    fn render_summary(&self, customization: &Customization, query: Option<&str>) -> StyledLine {
        let summary = format_short_summary(&self.project, customization);
        let find_match = |text: &str| views::render_match_excerpt(text, query?, MAX_MATCH_OFFSET);
        if let Some(excerpt) = find_match(&summary) {
            return excerpt;
        }
        let line = StyledLine::new(TextStyle::Plain, &views::format_first_line(&summary));
        match customization.value.members().find_map(|(_, value)| find_match(&value.to_text())) {
            Some(excerpt) => line.push(TextStyle::Dim, " · ").append(excerpt),
            None => line,
        }
    }

    /// Names the targets of `customization`: one target, a group, or else their count.
    fn format_scope(&self, customization: &Customization) -> String {
        let (project, targets) = (&self.project, &customization.targets);
        if let [target] = &targets[..] {
            return get_short_name(project, target);
        }
        if !self.are_defaults_cached {
            return render::describe_targets(project, targets);
        }
        let target_set: HashSet<&Target> = targets.iter().collect();
        let is_whole_group = |group: &TargetGroup| {
            let is_member = |target: &Target| group.contains_target(&project.install, target);
            let has_field =
                |target: &Target| customization.find_key_in_target(project, target).is_some();
            let mut other_targets = project
                .install
                .list_targets()
                .into_iter()
                .filter(|target| !target_set.contains(target));
            targets.iter().all(is_member)
                && !other_targets.any(|target| is_member(target) && has_field(target))
        };
        let mut groups =
            TargetGroup::BY_PURPOSE.into_iter().chain(TargetGroup::ALL.into_iter().rev());
        match groups.find(is_whole_group) {
            Some(group) => group.name().trim_start_matches("all-").to_owned(),
            None => render::describe_targets(project, targets),
        }
    }

    pub fn render_stored_change(&self, change: &StoredChange) -> StyledLine {
        let line = render_typed_row(
            TextStyle::Dim,
            change.kind(),
            StyledLine::new(TextStyle::Plain, &change.format_summary()),
        );
        push_columns(
            line,
            &get_short_name(&self.project, change.skill()),
            OverrideLayer::Team,
            None,
        )
    }

    pub fn render_pack(&self, pack: &PackRecord) -> StyledLine {
        let mut name = StyledLine::new(TextStyle::Plain, &pack.name);
        if !list_deviating_files(
            self.deviations.get_or_init(|| list_deviations(&self.project)),
            pack,
        )
        .is_empty()
        {
            name = name.push(TextStyle::Warning, " drifted");
        }
        let scope = format_count(pack.list_targets().len(), "target");
        push_columns(render_typed_row(TextStyle::Dim, "pack", name), &scope, pack.layer, None)
    }

    /// Renders the name of `target`, and its counts of problems, customizations and tokens.
    pub fn render_target(&self, target: &Target) -> StyledLine {
        let mut line = render_target_name(&self.project, target);
        if let Some(count) = self.problem_counts.get(target) {
            line = line.push_tag(TextStyle::Warning, &format!("⚠ {count}"));
        }
        let change_counts = self.change_counts.get_or_init(|| {
            count_targets(
                self.customizations.iter().flat_map(|customization| &customization.targets),
            )
        });
        if let Some(&count) = change_counts.get(target) {
            line = line.push_tag(TextStyle::Team, &format_count(count, "change"));
        }
        line.push_tag(
            TextStyle::Dim,
            &format_token_column(self.token_table.get_skill_tokens(target)),
        )
    }
}

fn count_targets<'a>(targets: impl Iterator<Item = &'a Target>) -> HashMap<Target, usize> {
    let mut counts = HashMap::new();
    for target in targets {
        *counts.entry(target.clone()).or_default() += 1;
    }
    counts
}

/// Summarizes `customization` without the words that the type column already shows.
pub fn format_short_summary(project: &Project, customization: &Customization) -> String {
    if let Some(reference) = customization.parse_path_reference(project) {
        return strip_project_root(reference.text).to_owned();
    }
    let summary = format_customization_summary(project, customization);
    let label_prefix = format!("{}: ", get_label(&customization.locations[0].0.parent()));
    summary.strip_prefix(&label_prefix).unwrap_or(&summary).to_owned()
}

/// Renders `label` in the type column, followed by `summary`.
pub fn render_typed_row(style: TextStyle, label: &str, summary: StyledLine) -> StyledLine {
    StyledLine::new(style, &pad_to_width(label, TYPE_COLUMN_WIDTH)).append(summary)
}

fn push_columns(
    line: StyledLine,
    scope: &str,
    layer: OverrideLayer,
    token_count: Option<u64>,
) -> StyledLine {
    line.push_tag(TextStyle::Plain, &format!(" {}", fit_to_width(scope, SCOPE_COLUMN_WIDTH)))
        .push_tag(layer.into(), get_layer_name(layer))
        .push_tag(TextStyle::Dim, &format_token_column(token_count))
}

/// Formats `token_count` with at most three digits, aligned to the right. `None` is blank.
fn format_token_column(token_count: Option<u64>) -> String {
    let text = match token_count {
        None => String::new(),
        Some(count @ 0..1000) => count.to_string(),
        Some(count @ 1000..9950) => format!("{:.1}k", count as f64 / 1e3),
        Some(count @ 9950..999_500) => format!("{:.0}k", count as f64 / 1e3),
        Some(count) => format!("{:.0}M", count as f64 / 1e6),
    };
    format!("{text:>TOKEN_COLUMN_WIDTH$}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn token_column_abbreviates_thousands() {
        for (count, expected) in
            [(6, "    6"), (5230, " 5.2k"), (9950, "  10k"), (999_500, "   1M")]
        {
            assert_eq!(format_token_column(Some(count)), expected);
        }
    }
}
