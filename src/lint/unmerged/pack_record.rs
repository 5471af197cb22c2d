//! Merges the two sides of a git conflict in a pack record.

use std::collections::{BTreeMap, BTreeSet};

use super::{Versions, add_edited_file_help, is_manually_edited, read_conflict_versions};
use crate::{
    bmad::{OverrideLayer, SourceFile},
    document::{Document, FileContent},
    lint::{Diagnostic, Fix, Rule},
    merge::{MergeScope, ThreeWayMerge},
    project::{PackRecord, Project, RecordedOverride},
};

/// Adds the fix to a `diagnostic` about the record of the pack `name` in `layer`, if git's index
/// contains both sides of a conflict.
pub fn add_pack_record_fix(
    project: &Project,
    name: &str,
    layer: OverrideLayer,
    diagnostic: Diagnostic,
) -> Diagnostic {
    let Some(versions) = read_conflict_versions(project, &diagnostic.file) else {
        return diagnostic;
    };
    if is_manually_edited(&diagnostic.file.text(), &versions) {
        return add_edited_file_help(diagnostic);
    }
    let parse_record = |text: &String| match text.as_str() {
        "" => Some(PackRecord::default()),
        _ => {
            let file = SourceFile::new(
                diagnostic.file.path.clone(),
                layer,
                FileContent::Bytes(text.clone().into_bytes()),
            );
            PackRecord::from_file(&file, name, layer).ok()
        }
    };
    let Some(text) =
        versions.try_map(parse_record).and_then(|records| merge_records(records).serialize().ok())
    else {
        return diagnostic;
    };
    let help = "Merge the two sides, and then update the pack.".into();
    Diagnostic { rule: Rule::MergeConflict, help, cause: None, ..diagnostic }
        .with_fix(Fix::ResolveConflict(text))
}

/// Merges the records in the same way as the overrides that they describe, so that the next update
/// can still remove what either side added. Where both sides changed a value, ours is kept.
fn merge_records(Versions { base, ours, theirs }: Versions<PackRecord>) -> PackRecord {
    let mut merged = ours.clone();
    if (&ours.origin, &ours.commit) == (&base.origin, &base.commit) {
        (merged.origin, merged.commit) = (theirs.origin, theirs.commit);
    }
    merged.files = merge_maps(&base.files, ours.files, theirs.files);
    merged.overridden_files =
        merge_maps(&base.overridden_files, ours.overridden_files, theirs.overridden_files);
    for (ids_by_file, their_ids) in [
        (&mut merged.preexisting, theirs.preexisting),
        (&mut merged.conflicts, theirs.conflicts),
        (&mut merged.accepted, theirs.accepted),
    ] {
        for (file_name, ids) in their_ids {
            ids_by_file.entry(file_name).or_default().extend(ids);
        }
    }
    let is_deleted_by_theirs = |recorded: &RecordedOverride| {
        base.overrides.contains(recorded)
            && theirs.overrides.iter().all(|other| other.name != recorded.name)
    };
    merged.overrides.retain(|recorded| !is_deleted_by_theirs(recorded));
    for their_override in
        theirs.overrides.iter().filter(|recorded| !base.overrides.contains(recorded))
    {
        let Some(our_override) =
            merged.overrides.iter_mut().find(|other| other.name == their_override.name)
        else {
            merged.overrides.push(their_override.clone());
            continue;
        };
        let base_text = base
            .overrides
            .iter()
            .find(|other| other.name == their_override.name)
            .map_or("", |other| &other.text);
        if let Some(text) = merge_override_texts(
            &Versions { base: base_text, ours: &our_override.text, theirs: &their_override.text },
            ours.layer,
        ) {
            our_override.text = text;
        }
        our_override.add_applications(their_override.applications.clone());
    }
    merged
}

fn merge_override_texts(texts: &Versions<&str>, layer: OverrideLayer) -> Option<String> {
    let Versions { base, ours, theirs } =
        &texts.try_map(|text| Document::parse((*text).to_owned(), layer).ok())?;
    Some(
        ThreeWayMerge { ours, base, theirs, scope: MergeScope::WholeFile }
            .run()
            .ok()?
            .document
            .text()
            .to_owned(),
    )
}

/// Takes each entry of `theirs`, or its absence, that `ours` has not changed since `base`.
fn merge_maps<T: PartialEq>(
    base: &BTreeMap<String, T>,
    mut ours: BTreeMap<String, T>,
    mut theirs: BTreeMap<String, T>,
) -> BTreeMap<String, T> {
    let names: BTreeSet<String> = ours.keys().chain(theirs.keys()).cloned().collect();
    for name in names {
        if ours.get(&name) == base.get(&name) {
            ours.remove(&name);
            ours.extend(theirs.remove_entry(&name));
        }
    }
    ours
}
