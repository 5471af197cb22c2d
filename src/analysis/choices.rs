//! The valid values of a field that has a fixed set of choices.

use crate::{
    bmad::{Choices, Layer, LayerStack, NodeExt, ROSTER, Target},
    document::Node,
    project::Project,
    text::list_short_names,
};

/// Expands `choices` for the target of `stack`. Returns each value with its description, which may
/// be empty.
pub fn list_choices(
    project: &Project,
    stack: &LayerStack,
    choices: &Choices,
) -> Vec<(String, String)> {
    match choices {
        Choices::OneOf(values) => {
            values.iter().map(|value| (value.clone(), String::new())).collect()
        }
        Choices::Range([min, max]) => {
            (*min..=*max).map(|number| (number.to_string(), String::new())).collect()
        }
        Choices::Skill => {
            let skills = project.install.skills();
            skills.map(|skill| (skill.target.to_string(), skill.description())).collect()
        }
        Choices::PartyMember => list_party_members(project, stack),
        Choices::PartyGroup => list_party_groups(project, stack),
    }
}

/// Returns the code and name of each party group. The empty code selects all installed agents.
fn list_party_groups(project: &Project, stack: &LayerStack) -> Vec<(String, String)> {
    let mut groups = vec![(String::new(), "the installed agents".to_owned())];
    let module_groups = &project.install.modules.groups;
    for group in module_groups.iter().chain(stack.get_entries(Layer::User, "party_groups")) {
        if let Some(code) = group.code() {
            groups.push((code.to_owned(), group.get_str("name").unwrap_or_default().to_owned()));
        }
    }
    groups
}

/// Returns the code and name of each possible party member, with the members from overrides first.
fn list_party_members(project: &Project, stack: &LayerStack) -> Vec<(String, String)> {
    let config = project.get_stack(&Target::Config);
    let roster = config.merged().get(ROSTER).into_iter().flat_map(Node::members);
    let mut members: Vec<_> = roster.map(|(code, member)| (code.as_str(), member)).collect();
    let module_members = &project.install.modules.members;
    for member in module_members.iter().chain(stack.get_entries(Layer::User, "party_members")) {
        if let Some(code) = member.code() {
            members.push((code, member));
        }
    }
    members.sort_by_key(|(_, member)| !member.layer().is_override());
    members
        .into_iter()
        .map(|(code, member)| (code.to_owned(), get_member_name(project, code, member)))
        .collect()
}

/// Returns the `name` in the agent skill for `code` if there is one, or else the `name` in
/// `member`.
fn get_member_name(project: &Project, code: &str, member: &Node) -> String {
    if let Some(skill) = project.install.modules.find_member_skill(code) {
        let stack = project.get_stack(&Target::from_name(skill));
        if let Some(name) = stack.get_field(Layer::User, "name").and_then(Node::as_str) {
            return name.to_owned();
        }
    }
    member.get_str("name").unwrap_or_default().to_owned()
}

/// Returns the lower-case aliases by which a group may list the member with `code` and `name`.
pub fn list_member_aliases(code: &str, name: &str) -> [String; 3] {
    let short_code = list_short_names(code).next().unwrap_or(code);
    [short_code, code, name].map(str::to_lowercase)
}
