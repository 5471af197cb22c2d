//! The options for adding a customization, including the import of rules from Markdown files.

use std::rc::Rc;

use super::{
    choice::{ChoiceScreen, SelectionMode},
    editor::EditorScreen,
    guide::{prompt_for_targets, start_goal},
    prompts::{TargetPrompt, TargetSelection, build_target_prompt},
};
use crate::{
    bmad::{NodeExt, RULES_KEY, Target},
    document::{KeyPath, Node},
    edit::FieldAction,
    error::Result,
    guide::{GUIDE, Goal, RuleFile, find_named_target, find_rule_files},
    project::Project,
    render::{self, StyledLine, TextStyle},
    text::{format_count, format_short_list},
    tui::{keymap::Action, screen::Transition, session::Session, views::format_first_line},
};

const RULE_GOAL: &str = "code-rule";
const REVIEWER_GOAL: &str = "reviewer";

/// A query about reviewers that contains one of these asks to disable a reviewer.
const DISABLE_WORDS: [&str; 8] =
    ["disabl", "remov", "delet", "drop", "skip", "without", " off", "fewer"];

#[derive(Clone, Debug, PartialEq)]
pub enum AddOption {
    Goal(&'static Goal),
    ImportRules(Rc<[RuleFile]>),
    DisableReviewer,
}

impl AddOption {
    /// Lists the options that most projects start with: a rule, a reviewer and an import.
    pub fn list_common(project: &Project) -> Vec<Self> {
        let goals = [RULE_GOAL, REVIEWER_GOAL].map(get_goal).into_iter();
        let mut options: Vec<Self> =
            goals.filter(|goal| goal.is_available(project)).map(Self::Goal).collect();
        let files = find_rule_files(project);
        if !files.is_empty() && get_goal(RULE_GOAL).is_available(project) {
            options.push(Self::ImportRules(files.into()));
        }
        options
    }

    /// Lists the options that the search offers for `goal`, best match for `query` first.
    pub fn list_for_goal(goal: &'static Goal, query: &str, project: &Project) -> Vec<Self> {
        let mut options = vec![Self::Goal(goal)];
        if goal.id == REVIEWER_GOAL && !list_reviewed_skills(project).is_empty() {
            let query = query.to_lowercase();
            let asks_to_disable = DISABLE_WORDS.iter().any(|word| query.contains(word));
            options.insert(usize::from(!asks_to_disable), Self::DisableReviewer);
        }
        options
    }

    pub fn format_title(&self) -> String {
        match self {
            Self::DisableReviewer => "Disable a reviewer".to_owned(),
            Self::Goal(goal) => goal.title.clone(),
            Self::ImportRules(files) => {
                format!(
                    "Import rules from {}",
                    format_short_list(files.iter().map(|file| &file.path))
                )
            }
        }
    }

    pub fn format_description(&self) -> String {
        match self {
            Self::Goal(goal) => goal.description.clone(),
            Self::DisableReviewer => {
                "List the reviewers of a workflow, to disable one or to enable it again.".to_owned()
            }
            Self::ImportRules(files) => {
                let count = format_count(files.iter().map(|file| file.rules.len()).sum(), "bullet");
                format!(
                    "Select from {count}, and add each as a rule of the skills that you choose."
                )
            }
        }
    }

    /// Opens the first prompt of the option. `query` is the search that found it, or is empty.
    pub fn start(&self, query: &str, session: &mut Session) -> Result<Transition> {
        match self {
            Self::Goal(goal) if query.is_empty() => start_goal(goal, "", None, session),
            Self::Goal(goal) => start_goal(goal, query, goal.extract_value(query), session),
            Self::DisableReviewer => Ok(prompt_for_reviewed_skill(query, session)),
            Self::ImportRules(files) => Ok(Transition::push(build_rule_checklist(files))),
        }
    }
}

/// Returns the goal with this `id` in `assets/goals.toml`.
pub fn get_goal(id: &str) -> &'static Goal {
    GUIDE.goals.iter().find(|goal| goal.id == id).expect("assets/goals.toml defines the goal")
}

/// Builds the dialog that lists the common options, and then every other available goal.
pub fn build_add_prompt(project: &Project) -> ChoiceScreen<AddOption> {
    let mut options = AddOption::list_common(project);
    for goal in GUIDE.goals.iter().filter(|goal| goal.is_available(project)) {
        for option in AddOption::list_for_goal(goal, "", project) {
            if !options.contains(&option) {
                options.push(option);
            }
        }
    }
    let mut screen = ChoiceScreen::new(
        "Select a goal",
        |option: &AddOption, _| {
            vec![StyledLine::new(TextStyle::Plain, &option.format_description())]
        },
        |option, session| option.start("", session),
    );
    for option in options {
        let title = option.format_title();
        screen = screen.with_option(StyledLine::new(TextStyle::Plain, &title), option, vec![title]);
    }
    screen.into_dialog()
}

/// Lists the skills that have a list of reviewers.
fn list_reviewed_skills(project: &Project) -> Vec<Target> {
    let mut targets = get_goal(REVIEWER_GOAL).list_targets(project);
    targets.retain(|target| {
        project.install.get_schema(target).list_reviewer_arrays().next().is_some()
    });
    targets
}

/// Lists the key of each item in the reviewer lists of `skill`.
fn list_reviewer_keys(project: &Project, skill: &Target) -> Vec<KeyPath> {
    let stack = project.get_stack(skill);
    let mut keys = Vec::new();
    for (array_key, _) in stack.schema.list_reviewer_arrays() {
        let items = stack.merged().get_by_key(array_key).map_or(&[][..], Node::elements);
        keys.extend(items.iter().filter_map(NodeExt::code).map(|code| array_key.join(code)));
    }
    keys
}

/// Prompts for a skill, unless there is only one, and opens the Editor on its reviewers. The
/// cursor starts on the skill and the reviewer that `query` names.
fn prompt_for_reviewed_skill(query: &str, session: &mut Session) -> Transition {
    let goal = get_goal(REVIEWER_GOAL);
    let query_words = query.to_lowercase().replace('-', " ");
    let open_reviewers = move |skill: &Target, session: &mut Session| {
        session.switch_to_recommended_layer(goal.layer);
        session.set_status("Select a reviewer, and press Space to disable or enable it.");
        let keys = list_reviewer_keys(session.project(), skill);
        let is_named = |key: &&KeyPath| query_words.contains(&key.name().replace('-', " "));
        let key = keys.iter().find(is_named).or(keys.first()).cloned();
        Transition::push_on_home(EditorScreen::new(vec![skill.clone()], key))
    };
    let project = session.project();
    let candidates = list_reviewed_skills(project);
    if let [skill] = &candidates[..] {
        return open_reviewers(skill, session);
    }
    let named_skill = Vec::from_iter(find_named_target(project, goal, query, &candidates).cloned());
    let prompt = TargetPrompt {
        question: "Disable a reviewer: select a target",
        candidates,
        selection: TargetSelection::Single,
        recommendation: None,
    };
    let screen = build_target_prompt(
        project,
        prompt,
        |_, _| None,
        move |skills, session| Ok(open_reviewers(&skills[0], session)),
    );
    Transition::push(screen.with_cursor_on(&named_skill))
}

/// Builds the checklist of the bullets in `files`. The row of a file selects all its bullets.
fn build_rule_checklist(files: &Rc<[RuleFile]>) -> ChoiceScreen<Vec<String>> {
    let render_details = {
        let files = files.clone();
        move |rules: &Vec<String>, _: &Session| {
            let mut lines = match &rules[..] {
                [rule] => render::render_multiline("", TextStyle::Plain, rule),
                _ => Vec::new(),
            };
            let file = files.iter().find(|file| file.rules.contains(&rules[0]));
            lines.extend(file.map(|RuleFile { path, readers, .. }| {
                let text = format!(
                    "{path} is already loaded by {readers}. A rule also applies in other tools, \
                     and only in the skills that you choose."
                );
                StyledLine::new(TextStyle::Dim, &text)
            }));
            lines
        }
    };
    let on_submit = |options: Vec<Vec<String>>, session: &mut Session| {
        let rules: Vec<Node> = options.iter().flatten().map(|rule| rule.as_str().into()).collect();
        let goal = get_goal(RULE_GOAL);
        prompt_for_targets(goal, "", session, move |targets, session| {
            session.switch_to_recommended_layer(goal.layer);
            session
                .change_targets(&targets, &[FieldAction::Add(rules.clone()).for_key(&RULES_KEY)])?;
            Ok(Transition::Home.then(Transition::Dispatch(Action::Review)))
        })
    };
    let mut screen = ChoiceScreen::with_selection_mode(
        "Select the rules to import",
        SelectionMode::Multiple,
        render_details,
        on_submit,
    );
    for file in files.iter() {
        if file.rules.len() > 1 {
            let line = StyledLine::new(
                TextStyle::Bold,
                &format!("All {} in {}", file.rules.len(), file.path),
            );
            screen = screen.with_option(line, file.rules.clone(), Vec::new());
        }
        for rule in &file.rules {
            screen = screen.with_text_option(&format_first_line(rule), vec![rule.clone()]);
        }
    }
    screen
        .with_group_expansion(|rules| rules.iter().map(|rule| vec![rule.clone()]).collect())
        .with_cursor_on(&files[0].rules[..1].to_vec())
}
