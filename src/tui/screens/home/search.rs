//! The search on Home, over actions, customizations, goals, targets, and the name, help and
//! value of each field.

use std::sync::Arc;

use super::{
    HomeRow,
    row_actions::FACT_GOAL,
    rows::{CustomizationRow, RowRenderer},
};
use crate::{
    bmad::{KeyPathExt, LayerStack, NodeExt, OverrideLayer, Target, get_label},
    document::{KeyPath, Node},
    guide::find_likely_goals,
    project::{Project, build_uncached_stack},
    render::{StyledLine, TextStyle},
    tui::{
        keymap::{Mode, acts_on_selection, list_bindings},
        screens::add::{AddOption, get_goal},
        views,
        views::{get_short_name, pad_to_name_column, render_target_name},
        widgets::{
            list::List,
            search::{MatchKind, Searchable, rank_candidates},
        },
    },
};

/// The result limit, which applies separately to index entries and to customizations.
const MAX_RESULTS: usize = 100;

/// If a match starts after this byte offset in its line, the excerpt omits the start of the line.
const MAX_MATCH_OFFSET: usize = 16;

/// A shorter query is more likely the start of a name than of an action.
const MIN_ACTION_QUERY_LENGTH: usize = 4;

/// A query that starts with one of these verbs describes a goal.
const GOAL_VERBS: [&str; 6] = ["add", "change", "make", "move", "new", "use"];

/// An indexed target if `key` is `None`, and otherwise one field of that target.
struct IndexEntry {
    target: Target,
    key: Option<KeyPath>,
    searchable: Searchable,
}

pub struct SearchIndex {
    /// The project at the time that it was indexed.
    project: Project,
    entries: Vec<IndexEntry>,
}

impl SearchIndex {
    /// Indexes every target of `project` and each of its fields.
    pub fn new(project: &Project) -> Self {
        let mut entries = Vec::new();
        for target in project.install.list_targets() {
            let stack = build_uncached_stack(project, target);
            let aliases = project.install.list_aliases(target);
            let target_text = collect_target_text(project, &stack);
            let target_searchable =
                Searchable::new(aliases.iter().map(String::as_str), &target_text);
            let searchable = target_searchable.clone();
            entries.push(IndexEntry { target: target.clone(), key: None, searchable });
            for (key, _) in stack.list_active_leaves(OverrideLayer::User, &KeyPath::default()) {
                let names = [key.name(), &key.to_short_string(), &get_label(&key)];
                let searchable = Searchable::new(names, &collect_field_text(&stack, &key))
                    .with_parent(&target_searchable);
                entries.push(IndexEntry { target: target.clone(), key: Some(key), searchable });
            }
        }
        Self { project: project.clone(), entries }
    }

    /// Returns whether `project` was reloaded or edited after this index was built.
    pub fn is_stale(&self, project: &Project) -> bool {
        !Arc::ptr_eq(&self.project.install, &project.install)
            || project.list_files_changed_since(&self.project).next().is_some()
            // An undo can remove a file from the draft, which only the reverse comparison detects.
            || self.project.list_files_changed_since(project).next().is_some()
    }

    /// Lists the results for `query`, best first: the target that it names exactly, the matching
    /// actions, customizations, goals and fields, and last an offer to add `query` as a fact.
    pub fn list_results(&self, query: &str, renderer: &RowRenderer) -> List<HomeRow> {
        let project = &renderer.project;
        let lowercase_query = query.to_lowercase();
        let (mut strong_matches, weak_matches) = self.rank_entries(query);
        let mut list = List::default();
        if strong_matches.first().is_some_and(|entry| entry.has_alias(project, &lowercase_query)) {
            push_entries(&mut list, &[strong_matches.remove(0)], renderer, query);
        }
        push_actions(&mut list, &lowercase_query);
        let rows = CustomizationRow::list_all(&renderer.customizations).into_iter();
        for row in rows.filter(|row| row.contains_text(&lowercase_query)).take(MAX_RESULTS) {
            list.push(
                renderer.render_customization(&row, Some(query)),
                HomeRow::Customization(row),
                Vec::new(),
            );
        }
        if is_goal_query(project, &lowercase_query) {
            push_goals(&mut list, project, query);
            push_entries(&mut list, &strong_matches, renderer, query);
        } else {
            push_entries(&mut list, &strong_matches, renderer, query);
            push_goals(&mut list, project, query);
        }
        push_entries(&mut list, &weak_matches, renderer, query);
        if get_goal(FACT_GOAL).is_available(project) {
            let line = StyledLine::new(TextStyle::Accent, "+ Add as a fact: ")
                .push(TextStyle::Plain, &format!("“{query}”"));
            list.push(line, HomeRow::AddFact, Vec::new());
        }
        list
    }

    /// Returns the strong and the weak matches for `query`, each best first. A match of several
    /// words outside the name is weak, because a long help text can contain them by chance.
    fn rank_entries(&self, query: &str) -> (Vec<&IndexEntry>, Vec<&IndexEntry>) {
        let candidates = self.entries.iter().map(|entry| &entry.searchable).enumerate();
        let mut strong_matches = Vec::new();
        let mut weak_matches = Vec::new();
        for (match_kind, index) in rank_candidates(query, candidates).into_iter().take(MAX_RESULTS)
        {
            if match_kind == MatchKind::Name || !query.contains(' ') {
                strong_matches.push(&self.entries[index]);
            } else {
                weak_matches.push(&self.entries[index]);
            }
        }
        (strong_matches, weak_matches)
    }
}

impl IndexEntry {
    /// Returns whether this entry is a target with the alias `lowercase_name`, ignoring case.
    fn has_alias(&self, project: &Project, lowercase_name: &str) -> bool {
        if self.key.is_some() {
            return false;
        }
        let aliases = project.install.list_aliases(&self.target);
        aliases.iter().any(|alias| alias.to_lowercase() == lowercase_name)
    }

    /// Renders the result row, with an excerpt if `query` matched the text and not only the names.
    fn render_row(&self, renderer: &RowRenderer, query: &str) -> StyledLine {
        let project = &renderer.project;
        let label = match &self.key {
            Some(key) => {
                let path =
                    StyledLine::new(TextStyle::Plain, &get_short_name(project, &self.target))
                        .push(TextStyle::Dim, " › ")
                        .push(TextStyle::Bold, &get_label(key));
                pad_to_name_column(path).with_side_note(&key.to_short_string())
            }
            None => render_target_name(project, &self.target),
        };
        match self.find_excerpt(project, &label, query) {
            Some(excerpt) => label.append(excerpt),
            None if self.key.is_some() => label,
            None => renderer.render_target(&self.target),
        }
    }

    /// Returns an excerpt of the entry's text around `query`, or else around the first word of
    /// `query` that is not in `label`. Returns `None` if `label` contains every word.
    fn find_excerpt(
        &self,
        project: &Project,
        label: &StyledLine,
        query: &str,
    ) -> Option<StyledLine> {
        let names = format!("{} {} {}", self.target, label.text(), label.side_note).to_lowercase();
        let word = query.split_whitespace().find(|word| !names.contains(&word.to_lowercase()))?;
        let stack = project.get_stack(&self.target);
        let text = match &self.key {
            Some(key) => collect_field_text(&stack, key),
            None => collect_target_text(project, &stack),
        };
        views::render_match_excerpt(&text, query, MAX_MATCH_OFFSET)
            .or_else(|| views::render_match_excerpt(&text, word, MAX_MATCH_OFFSET))
    }
}

/// Returns the description of the target of `stack`, and its title if it is an agent.
fn collect_target_text(project: &Project, stack: &LayerStack) -> String {
    let title = stack.merged().get("agent").and_then(|agent| agent.get_str("title"));
    format!("{}\n{}", project.install.get_description(stack.target()), title.unwrap_or_default())
}

/// Returns the help of the field `key`, followed by its merged leaf values, one on each line.
fn collect_field_text(stack: &LayerStack, key: &KeyPath) -> String {
    let mut text = stack.schema.get_help(key);
    let nodes = stack.merged().get_by_key(key).into_iter().flat_map(Node::descendants);
    for leaf in nodes.filter(|node| node.is_empty()) {
        text.push('\n');
        text.push_str(&leaf.to_text());
    }
    text
}

/// Returns whether `lowercase_query` probably describes a goal, and not a field: it has more than
/// two words or starts with a verb, and does not start with the name of a target.
fn is_goal_query(project: &Project, lowercase_query: &str) -> bool {
    let words: Vec<&str> = lowercase_query.split(' ').collect();
    let is_sentence = words.len() > 2 || GOAL_VERBS.contains(&words[0]);
    is_sentence && project.install.resolve_target(words[0]).is_err()
}

fn push_entries(
    list: &mut List<HomeRow>,
    entries: &[&IndexEntry],
    renderer: &RowRenderer,
    query: &str,
) {
    for entry in entries {
        let row = match &entry.key {
            Some(key) => HomeRow::Field(entry.target.clone(), key.clone()),
            None => HomeRow::Target(entry.target.clone()),
        };
        list.push(entry.render_row(renderer, query), row, Vec::new());
    }
}

/// Appends each action whose title has a word that starts with each word of `lowercase_query`.
fn push_actions(list: &mut List<HomeRow>, lowercase_query: &str) {
    if lowercase_query.len() < MIN_ACTION_QUERY_LENGTH {
        return;
    }
    for binding in list_bindings(Mode::Home).filter(|binding| !acts_on_selection(binding.action)) {
        let title = binding.title.to_lowercase();
        let has_word = |prefix: &str| {
            title.split(' ').any(|word| word.starts_with(prefix.trim_end_matches('s')))
        };
        if !title.is_empty() && lowercase_query.split_whitespace().all(has_word) {
            let line = StyledLine::new(TextStyle::Plain, binding.title)
                .push_tag(TextStyle::Accent, binding.keys[0]);
            list.push(line, HomeRow::Action(binding.action), Vec::new());
        }
    }
}

fn push_goals(list: &mut List<HomeRow>, project: &Project, query: &str) {
    for goal in find_likely_goals(query).filter(|goal| goal.is_available(project)) {
        for option in AddOption::list_for_goal(goal, query, project) {
            let line = StyledLine::new(TextStyle::Plain, &option.format_title())
                .push_tag(TextStyle::Accent, "goal");
            list.push(line, HomeRow::Goal(option), Vec::new());
        }
    }
}
