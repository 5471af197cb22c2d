//! The metadata of BMad 7 modules, each of which is in a directory `bmod-<code>`.

use std::{collections::BTreeMap, sync::Arc};

use crate::{
    bmad::{items::NodeExt, source_file::SourceFile},
    document::{Document, Node, Table},
};

pub const DIRECTORY_PREFIX: &str = "bmod-";
/// The metadata file of every BMad 7 skill. Only a module's file has a `[bmod]` table.
pub const RECORD_FILE: &str = "bmod.toml";
pub const RETIRED_FILE: &str = "retired.toml";
pub const ROSTER_FILE: &str = "roster.toml";

/// The modules whose version is the version of BMad itself.
const CORE_MODULES: [&str; 2] = ["method", "core-tools"];

#[derive(Debug, Default)]
pub struct Modules {
    pub version: Option<String>,
    /// The successor of each retired skill, or `""` if it has none.
    pub retired: BTreeMap<String, String>,
    /// The roster members of all modules.
    pub members: Vec<Node>,
    /// The party groups of all modules.
    pub groups: Vec<Node>,
    /// The files that do not parse.
    pub invalid_files: Vec<Arc<SourceFile>>,
}

impl Modules {
    /// Adds one module. `files` are its [`RECORD_FILE`], [`RETIRED_FILE`] and [`ROSTER_FILE`], in
    /// that order.
    pub fn add_module(&mut self, files: [SourceFile; 3]) {
        let empty = Node::from(Table::new());
        let [record, retired, roster] =
            files.each_ref().map(|file| file.parsed().map_or(&empty, Document::root));
        let record = record.get("bmod").unwrap_or(&empty);
        let get_elements =
            |file: &Node, name: &str| file.get(name).map_or(&[][..], Node::elements).to_vec();
        if record.get_str("code").is_some_and(|code| CORE_MODULES.contains(&code)) {
            self.version = record.get_str("version").map(str::to_owned);
        }
        for skill in get_elements(retired, "removed").iter().filter_map(Node::as_str) {
            self.retired.entry(skill.to_owned()).or_default();
        }
        for rename in get_elements(retired, "renamed") {
            if let Some((from, to)) = rename.get_str("from").zip(rename.get_str("to")) {
                self.retired.insert(from.to_owned(), to.to_owned());
            }
        }
        self.members.extend(get_elements(roster, "members"));
        self.groups.extend(get_elements(roster, "groups"));
        self.invalid_files
            .extend(files.into_iter().filter(|file| file.parsed().is_err()).map(Arc::new));
    }

    /// Returns the skill that defines the name, title and icon of the roster member `code`.
    pub fn find_member_skill(&self, code: &str) -> Option<&str> {
        self.members.iter().find(|member| member.code() == Some(code))?.get_str("skill")
    }
}
