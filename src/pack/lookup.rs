//! Finds a project's pack by name.

use super::PackError;
use crate::{
    bmad::OverrideLayer,
    error::Result,
    project::{PackRecord, Project, load_packs},
};

/// Returns the pack named `name`. If both layers have a pack with that name, `NAME` selects the
/// team pack and `NAME.user` selects the user pack.
pub fn find_pack(project: &Project, name: &str) -> Result<PackRecord> {
    let mut packs = load_packs(project)?;
    packs.sort_by_key(|pack| pack.layer);
    let file_name = OverrideLayer::Team.format_file_name(name);
    for pack in &packs {
        if pack.name == name || pack.layer.format_file_name(&pack.name) == file_name {
            return Ok(pack.clone());
        }
    }
    let available_names = packs.into_iter().map(|pack| pack.name).collect();
    Err(PackError::UnknownPack { name: name.to_owned(), available_names }.into())
}
