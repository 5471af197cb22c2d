//! The scope of an agent in the roster of `config`.

use super::{GapFix, GapKind, Recipients, Scope, ScopeGap};
use crate::{
    analysis::choices::list_member_aliases,
    bmad::{LayerStack, NodeExt, OverrideLayer, Target},
    document::{KeyPath, Node},
    edit::FieldAction,
    project::Project,
};

const PARTY_MODE: &str = "bmad-party-mode";

/// Returns the scope of `key`, which is in the roster, or `None` if party mode is not installed.
pub(super) fn compute_roster_scope(project: &Project, key: &KeyPath) -> Option<Scope> {
    let party_mode = project.get_stack(&project.install.get_skill(PARTY_MODE)?.target);
    let gaps = Vec::from_iter(find_default_party_gap(project, &party_mode, key));
    Some(Scope { recipients: Recipients::Party, stage: None, gaps })
}

/// Returns a gap if the default party is a group that omits the agent at `key`.
fn find_default_party_gap(
    project: &Project,
    party_mode: &LayerStack,
    key: &KeyPath,
) -> Option<ScopeGap> {
    let agent_code = key.get(1)?;
    let agent_key = &key[..2];
    let group_code = party_mode
        .get_field(OverrideLayer::User, "default_party")
        .and_then(Node::as_str)
        .unwrap_or_default();
    let groups = party_mode.get_entries(OverrideLayer::User, "party_groups");
    let group = groups.iter().find(|group| group.code() == Some(group_code))?;

    let config = project.get_stack(&Target::Config);
    let agent_name = config.merged().get_by_key(agent_key).and_then(|agent| agent.get_str("name"));
    let aliases = list_member_aliases(agent_code, agent_name.unwrap_or_default());
    let members = group.get("members")?.elements();
    if members.is_empty()
        || members.iter().any(|member| aliases.contains(&member.to_text().to_lowercase()))
    {
        return None;
    }
    // A team file must not refer to an agent or a group that exists only in the user layer.
    let layer = if config.get_local(OverrideLayer::Team, agent_key).is_some() {
        group.layer().as_override().unwrap_or(OverrideLayer::Team)
    } else {
        OverrideLayer::User
    };
    let members_key = KeyPath::from_iter(["workflow", "party_groups", group_code, "members"]);
    let change = FieldAction::Add(vec![agent_code.as_str().into()]).for_key(&members_key).into();
    let fix = GapFix::Edit { targets: vec![party_mode.target().clone()], layer, change };
    Some(ScopeGap { kind: GapKind::DefaultParty(group_code.to_owned()), fix: Some(fix) })
}
