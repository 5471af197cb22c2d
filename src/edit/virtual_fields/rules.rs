//! A rule is a persistent fact that is also a paragraph of the coding subagent's prompt. Both are
//! needed, because the subagent gets no facts and a small change uses no subagent.

use std::{cmp::Reverse, collections::HashSet};

use indexmap::IndexSet;

use crate::{
    bmad::{LayerStack, NodeExt, OverrideLayer, RULES_KEY},
    document::{KeyPath, Node},
    edit::{
        change::{FieldAction, FieldChange},
        error::EditError,
        paragraphs::{
            add_paragraph, contains_paragraph, remove_paragraph, replace_paragraph,
            split_paragraphs,
        },
    },
    error::Result,
    text::{is_blank, normalize_line_endings},
};

const FILE_PREFIX: &str = "file:";
/// The text before and after the path, in the paragraph for a `file:` rule.
const READ_INSTRUCTION: [&str; 2] = ["Before you start, read `", "` and follow it."];

/// Returns the paragraph of the subagent's prompt for `rule`. The subagent does not know `file:`.
pub fn format_rule_paragraph(rule: &str) -> String {
    let rule = normalize_line_endings(rule.trim());
    match rule.strip_prefix(FILE_PREFIX) {
        Some(path) => READ_INSTRUCTION.join(path),
        None => rule.to_string(),
    }
}

/// The inverse of [`format_rule_paragraph`].
pub fn parse_rule_paragraph(paragraph: &str) -> String {
    let [prefix, suffix] = READ_INSTRUCTION;
    match paragraph.strip_prefix(prefix).and_then(|rest| rest.strip_suffix(suffix)) {
        Some(path) => format!("{FILE_PREFIX}{path}"),
        None => paragraph.to_owned(),
    }
}

/// What a layer's copy of the subagent's prompt adds to the inherited prompt.
pub(super) struct SplitPrompt {
    pub rules: Vec<Node>,
    /// Whether the copy differs from the shipped prompt only by added paragraphs.
    pub has_only_rules: bool,
}

/// Splits the subagent's prompt in `root`, an override in `layer`. Returns its key too, or `None`
/// if `root` does not set it.
pub(super) fn split_handoff<'a>(
    stack: &'a LayerStack,
    layer: OverrideLayer,
    root: &Node,
) -> Option<(&'a KeyPath, SplitPrompt)> {
    let key = stack.schema.find_handoff_key()?;
    let prompt = root.get_by_key(key)?.as_str()?;
    let inherited = get_text(stack.get_inherited_root(layer), key);

    // A fact may consist of several paragraphs, and is still one rule.
    let facts = stack.schema.find_facts_key().and_then(|key| root.get_by_key(key));
    let mut rules = facts.map_or(&[][..], Node::elements).to_vec();
    rules.retain(|fact| {
        let paragraph = to_paragraph(fact);
        contains_paragraph(prompt, &paragraph) && !contains_paragraph(inherited, &paragraph)
    });

    let remainder = remove_paragraphs(prompt, rules.iter().map(to_paragraph).collect());
    let inherited_paragraphs = collect_paragraphs(inherited);
    let mut others: IndexSet<String> = split_paragraphs(&remainder).into_iter().collect();
    others.retain(|paragraph| !inherited_paragraphs.contains(paragraph));
    let has_only_rules = !(rules.is_empty() && others.is_empty())
        && collect_paragraphs(get_text(&stack.schema.defaults, key))
            .is_subset(&collect_paragraphs(prompt))
        && others.iter().all(|paragraph| contains_paragraph(prompt, paragraph));
    if has_only_rules {
        rules.extend(others.iter().map(|paragraph| {
            let mut rule = Node::from(parse_rule_paragraph(paragraph).as_str());
            rule.source = layer.into();
            rule
        }));
    }
    Some((key, SplitPrompt { rules, has_only_rules }))
}

fn get_text<'a>(root: &'a Node, key: &KeyPath) -> &'a str {
    root.get_by_key(key).and_then(Node::as_str).unwrap_or_default()
}

fn to_paragraph(rule: &Node) -> String {
    format_rule_paragraph(&rule.to_text())
}

fn collect_paragraphs(prompt: &str) -> HashSet<String> {
    split_paragraphs(prompt).into_iter().collect()
}

/// Returns `prompt` without `paragraphs`. The longest is removed first, because it may contain
/// another one.
fn remove_paragraphs(prompt: &str, mut paragraphs: Vec<String>) -> String {
    paragraphs.sort_by_key(|paragraph| Reverse(paragraph.len()));
    paragraphs.iter().fold(prompt.to_owned(), |prompt, paragraph| {
        remove_paragraph(&prompt, paragraph).unwrap_or(prompt)
    })
}

fn add_paragraphs(prompt: &str, paragraphs: &[String]) -> String {
    paragraphs.iter().fold(prompt.to_owned(), |prompt, paragraph| add_paragraph(&prompt, paragraph))
}

/// Returns the rules that `layer` of `stack` adds to the subagent's prompt.
fn list_prompt_rules(stack: &LayerStack, layer: OverrideLayer) -> Vec<Node> {
    let split = stack.get_local(layer, &[]).and_then(|root| split_handoff(stack, layer, root));
    split.map(|(_, prompt)| prompt.rules).unwrap_or_default()
}

fn list_rule_paragraphs(stack: &LayerStack, layer: OverrideLayer) -> Vec<String> {
    list_prompt_rules(stack, layer).iter().map(to_paragraph).collect()
}

/// Edits the rules in one layer's prompt for the subagent.
struct PromptEditor<'a> {
    stack: &'a LayerStack,
    layer: OverrideLayer,
    key: &'a KeyPath,
    prompt: String,
    /// The paragraph of each rule that the layer has after the edits so far.
    paragraphs: Vec<String>,
    /// The paragraph of each team rule, if `layer` is the user layer.
    team_paragraphs: Vec<String>,
}

impl<'a> PromptEditor<'a> {
    /// Returns `None` if the target of `stack` has no such prompt.
    fn new(stack: &'a LayerStack, layer: OverrideLayer) -> Option<Self> {
        let key = stack.schema.find_handoff_key()?;
        let prompt = get_text(stack.merged_through(layer), key).to_owned();
        let paragraphs = list_rule_paragraphs(stack, layer);
        let team_paragraphs = match layer {
            OverrideLayer::Team => Vec::new(),
            OverrideLayer::User => list_rule_paragraphs(stack, OverrideLayer::Team),
        };
        Some(Self { stack, layer, key, prompt, paragraphs, team_paragraphs })
    }

    /// Returns the rules of both layers that contain `paragraph`, or equal it.
    fn list_containing_rules(&self, paragraph: &str) -> Vec<String> {
        let rules = self.paragraphs.iter().chain(&self.team_paragraphs);
        rules.filter(|rule| contains_paragraph(rule, paragraph)).cloned().collect()
    }

    fn has_rule(&self, rule: &Node) -> bool {
        !self.list_containing_rules(&to_paragraph(rule)).is_empty()
    }

    fn add_rule(&mut self, rule: &Node) {
        self.paragraphs.push(to_paragraph(rule));
    }

    fn remove_rule(&mut self, rule: &Node) {
        if self.has_rule(rule) {
            self.withdraw_paragraphs(&[to_paragraph(rule)]);
        }
    }

    /// Removes `withdrawn`. Each rule that contains one is removed too, and `finish` appends it again.
    fn withdraw_paragraphs(&mut self, withdrawn: &[String]) {
        self.paragraphs.retain(|paragraph| !withdrawn.contains(paragraph));
        let containing = withdrawn.iter().flat_map(|text| self.list_containing_rules(text));
        self.prompt =
            remove_paragraphs(&self.prompt, containing.chain(withdrawn.to_vec()).collect());
    }

    /// Replaces the rule `old` with `new`, in the same position where possible.
    fn replace_rule(&mut self, old: &Node, new: &Node) {
        let (old_text, new_text) = (to_paragraph(old), to_paragraph(new));
        if self.paragraphs.contains(&old_text)
            && self.list_containing_rules(&old_text).len() == 1
            && !contains_paragraph(&self.prompt, &new_text)
        {
            self.prompt = replace_paragraph(&self.prompt, &old_text, &new_text);
            self.paragraphs.retain(|paragraph| *paragraph != old_text);
        } else {
            self.remove_rule(old);
        }
        self.add_rule(new);
    }

    /// Returns the change that writes the prompt, with every rule of this layer and of the team.
    /// A copy that has only the inherited paragraphs, in any order, is removed.
    fn finish(self) -> Option<FieldChange> {
        let Self { stack, layer, key, prompt, paragraphs, team_paragraphs } = self;
        let prompt = add_paragraphs(&prompt, &[team_paragraphs, paragraphs].concat());
        let inherited = get_text(stack.get_inherited_root(layer), key);
        if collect_paragraphs(&prompt) != collect_paragraphs(inherited) {
            return Some(FieldAction::Set(prompt.as_str().into()).for_key(key));
        }
        stack.get_local(layer, key).map(|_| FieldAction::Unset.for_key(key))
    }
}

/// Returns the changes of the facts and of the subagent's prompt that perform `action` on `rules`.
pub(super) fn expand_rule_change(
    stack: &LayerStack,
    layer: OverrideLayer,
    action: &FieldAction,
) -> Result<Vec<FieldChange>> {
    let facts_key =
        stack.schema.find_facts_key().ok_or_else(|| stack.build_unknown_field_error(&RULES_KEY))?;
    let local_facts = stack.get_local(layer, facts_key).map_or(&[][..], Node::elements);
    let prompt_rules = list_prompt_rules(stack, layer);
    let is_only_in_prompt =
        |rule: &Node| prompt_rules.contains(rule) && !local_facts.contains(rule);

    let fact_action = match action {
        FieldAction::Add(rules) if rules.iter().any(|rule| is_blank(&rule.to_text())) => {
            return Err(EditError::BlankRule.into());
        }
        FieldAction::Remove(rules) => {
            // A rule that is in neither field is removed from the facts, which reports it.
            let mut facts = rules.clone();
            facts.retain(|rule| !is_only_in_prompt(rule));
            if facts.is_empty() { None } else { Some(FieldAction::Remove(facts)) }
        }
        FieldAction::Replace { old, new } if is_only_in_prompt(old) => {
            Some(FieldAction::Add(vec![new.clone()]))
        }
        FieldAction::Set(_) | FieldAction::Pin(_) | FieldAction::Disable => {
            return Err(EditError::SetOnArray { key: facts_key.clone() }.into());
        }
        _ => Some(action.clone()),
    };
    let mut changes = Vec::from_iter(fact_action.map(|action| action.for_key(facts_key)));

    let Some(mut editor) = PromptEditor::new(stack, layer) else { return Ok(changes) };
    match action {
        FieldAction::Add(rules) => rules.iter().for_each(|rule| editor.add_rule(rule)),
        FieldAction::Replace { old, new } => editor.replace_rule(old, new),
        FieldAction::Remove(rules) if rules.iter().any(|rule| editor.has_rule(rule)) => {
            rules.iter().for_each(|rule| editor.remove_rule(rule));
        }
        FieldAction::Unset if !prompt_rules.is_empty() => {
            prompt_rules.iter().for_each(|rule| editor.remove_rule(rule));
        }
        _ => return Ok(changes),
    }
    changes.extend(editor.finish());
    Ok(changes)
}

/// Returns the change that rewords the rules in the subagent's prompt of `layer`, and keeps its
/// inherited text. `reword` returns the new text of a rule, if it has one. Returns `None` if no rule
/// changes, or if the prompt has other edits.
pub fn reword_prompt_rules(
    stack: &LayerStack,
    layer: OverrideLayer,
    mut reword: impl FnMut(&str) -> Result<Option<String>>,
) -> Result<Option<FieldChange>> {
    let split = stack.get_local(layer, &[]).and_then(|root| split_handoff(stack, layer, root));
    let (Some((_, SplitPrompt { rules, has_only_rules: true })), Some(mut editor)) =
        (split, PromptEditor::new(stack, layer))
    else {
        return Ok(None);
    };
    let mut is_changed = false;
    for rule in &rules {
        match reword(&rule.to_text())? {
            Some(text) if is_blank(&text) => editor.remove_rule(rule),
            Some(text) => editor.replace_rule(rule, &text.as_str().into()),
            None => continue,
        }
        is_changed = true;
    }
    Ok(if is_changed { editor.finish() } else { None })
}

/// Returns the team's paragraphs that the user's prompt in `stack` hides, and that prompt with them
/// added. Returns `None` if it hides none.
pub fn find_missing_team_rules(stack: &LayerStack) -> Option<(Vec<String>, String)> {
    let prompt =
        stack.get_local(OverrideLayer::User, stack.schema.find_handoff_key()?)?.as_str()?;
    let mut missing = list_rule_paragraphs(stack, OverrideLayer::Team);
    missing.retain(|paragraph| !contains_paragraph(prompt, paragraph));
    if missing.is_empty() {
        return None;
    }
    let completed = add_paragraphs(prompt, &missing);
    Some((missing, completed))
}

/// Returns the change that keeps the user's prompt in `stack` current with the team's rules, which
/// were those of `old_stack`. The user's prompt replaces the team's, so it must repeat them.
pub fn rebase_user_prompt(old_stack: &LayerStack, stack: &LayerStack) -> Option<FieldChange> {
    stack.get_local(OverrideLayer::User, stack.schema.find_handoff_key()?)?.as_str()?;
    let [mut withdrawn, current] =
        [old_stack, stack].map(|stack| list_rule_paragraphs(stack, OverrideLayer::Team));
    if withdrawn == current {
        return None;
    }
    withdrawn.retain(|paragraph| !current.contains(paragraph));

    // A withdrawn paragraph stays if the user has the same rule as a fact.
    let facts =
        stack.schema.find_facts_key().and_then(|key| stack.get_local(OverrideLayer::User, key));
    let own: Vec<String> = facts.into_iter().flat_map(Node::elements).map(to_paragraph).collect();
    withdrawn.retain(|paragraph| !own.contains(paragraph));
    let mut editor = PromptEditor::new(stack, OverrideLayer::User)?;
    editor.paragraphs.retain(|paragraph| own.contains(paragraph));
    editor.withdraw_paragraphs(&withdrawn);
    editor.finish()
}

/// Returns whether the user's prompt in `stack` repeats each paragraph that the team's prompt has
/// gained since `old_stack`, and none that it has lost.
pub fn is_user_prompt_rebased(old_stack: &LayerStack, stack: &LayerStack) -> bool {
    let Some(key) = stack.schema.find_handoff_key() else { return false };
    let [old, new, user] = [
        old_stack.merged_through(OverrideLayer::Team),
        stack.merged_through(OverrideLayer::Team),
        stack.merged(),
    ]
    .map(|root| collect_paragraphs(get_text(root, key)));
    old.symmetric_difference(&new).all(|text| user.contains(text) == new.contains(text))
}
