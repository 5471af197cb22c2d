//! The groups of targets that the guide offers, and the agents that run a workflow.

use crate::{
    analysis::list_menu_skills,
    bmad::{OverrideLayer, Target},
    project::{Project, TargetGroup},
};

/// Returns each group of which `targets` has at least two members, with those members. A group
/// that has the same members as an earlier group is omitted.
pub fn list_target_groups(
    project: &Project,
    targets: &[Target],
) -> Vec<(TargetGroup, Vec<Target>)> {
    let mut groups: Vec<(TargetGroup, Vec<Target>)> = Vec::new();
    for group in TargetGroup::ALL.into_iter().filter(|&group| group != TargetGroup::All) {
        let members: Vec<Target> = targets
            .iter()
            .filter(|target| group.contains_target(&project.install, target))
            .cloned()
            .collect();
        if members.len() > 1 && groups.iter().all(|(_, other)| *other != members) {
            groups.push((group, members));
        }
    }
    groups
}

/// Returns the persona names of the agents whose menu contains `workflow`.
pub fn list_agents_with_menu_skill(project: &Project, workflow: &Target) -> Vec<String> {
    let mut names = Vec::new();
    for agent in project.install.customizable_skills().filter(|skill| skill.has_table("agent")) {
        let stack = project.get_stack(&agent.target);
        if list_menu_skills(&stack, OverrideLayer::User).contains(workflow) {
            names.push(agent.agent_name().unwrap_or(&agent.target).to_owned());
        }
    }
    names
}
