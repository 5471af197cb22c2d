//! Follows the renames of skills and fields, so that one pack serves several releases of BMad.

use std::sync::Arc;

use super::stack::{collect_value_ids, format_leaf_id};
use crate::{
    bmad::{METADATA, Target},
    document::NodePath,
    error::Result,
    import::adapt_to_schema,
    merge::collect_all_leaf_values,
    project::{Install, PackRecord, Project, TargetValues, ValuesByTarget, combine_values},
};

/// Returns the installed targets that receive a pack's values for `name`: the skill itself, its
/// successor, or the skills that it replaces in a later release.
pub(super) fn resolve_skill_name(install: &Install, name: &Target) -> Vec<Target> {
    if let Some(successor) = find_active_successor(install, name) {
        return vec![successor.clone()];
    }
    if install.is_target(name) {
        return vec![name.clone()];
    }
    let skills = install.customizable_skills().filter(|skill| {
        install.list_later_names(&skill.target).any(|later| later == name.name())
            && !skill.is_deprecated()
    });
    let (renamed, merged): (Vec<_>, Vec<_>) = skills
        .map(|skill| skill.target.clone())
        .partition(|target| METADATA.only_renamed.iter().any(|old_name| old_name == target.name()));
    if renamed.is_empty() { merged } else { renamed }
}

/// Returns the successor of `name`, unless `name` itself is installed and is not deprecated.
fn find_active_successor<'a>(install: &'a Install, name: &Target) -> Option<&'a Target> {
    let successor =
        install.find_successor(name).filter(|successor| install.is_target(successor))?;
    let is_active = install.is_target(name)
        && install.get_skill(name).is_some_and(|skill| !skill.is_deprecated());
    if is_active { None } else { Some(successor) }
}

/// Returns the values of `record` at the targets and fields where `project` has them now. A value
/// that is missing from its recorded location is expected where a migration would have moved it.
/// The lists of value IDs in `record` are extended to those targets.
pub(super) fn follow_renames(project: &Project, record: &mut PackRecord) -> Result<ValuesByTarget> {
    let mut parts = Vec::new();
    for (target, values) in record.expand_values()? {
        let destination =
            find_active_successor(&project.install, &target).unwrap_or(&target).clone();
        let schema = project.install.get_schema(&destination);
        if destination == target
            && !METADATA.renamed_fields.keys().any(|name| schema.find_renamed_field(name).is_some())
        {
            parts.push((target, values));
            continue;
        }
        let [old_name, new_name] =
            [&target, &destination].map(|target| record.layer.format_file_name(target));
        let current_ids =
            project.get_file(&old_name).parsed().map(collect_value_ids).unwrap_or_default();
        let (mut present_paths, mut missing_paths): (Vec<NodePath>, Vec<NodePath>) =
            Default::default();
        for leaf in collect_all_leaf_values(&values.document) {
            let paths = if current_ids.contains(&format_leaf_id(&leaf)) {
                &mut present_paths
            } else {
                &mut missing_paths
            };
            paths.push(leaf.path);
        }
        let with_document = |document| {
            Arc::new(TargetValues { document, prompt_rules: values.prompt_rules.clone() })
        };
        if !present_paths.is_empty() {
            parts.push((target, with_document(values.document.remove_values(&missing_paths)?)));
        }
        if !missing_paths.is_empty() {
            parts.push((
                destination,
                with_document(adapt_to_schema(
                    &values.document.remove_values(&present_paths)?,
                    &schema,
                )),
            ));
        }
        for ids_by_file in [&mut record.preexisting, &mut record.conflicts, &mut record.accepted] {
            if let Some(ids) = ids_by_file.get(&old_name).cloned() {
                ids_by_file.entry(new_name.clone()).or_default().extend(ids);
            }
        }
    }
    combine_values(parts)
}
