//! The token counts that depend on the content of other files, which the worker thread computes.

use std::collections::HashMap;

use crate::{
    analysis::count_tokens,
    bmad::{Layer, Target},
    customization::{Customization, list_customizations},
    fs::GlobMode,
    project::{Project, build_uncached_stack},
};

#[derive(Debug, Default)]
pub struct TokenTable {
    /// The tokens that each skill loads on activation.
    by_skill: HashMap<Target, u64>,
    /// The tokens of each customization that refers to files, by its text.
    by_reference: HashMap<String, u64>,
}

impl TokenTable {
    /// Expands the globs of `project` and reads the matching files.
    pub fn compute(project: &Project) -> Self {
        let mut table = Self::default();
        for skill in project.install.customizable_skills() {
            let stack = build_uncached_stack(project, &skill.target);
            let counts =
                count_tokens(project, &stack, [Layer::Default, Layer::User], GlobMode::AllMatches);
            table.by_skill.insert(skill.target.clone(), counts.total());
        }
        // The lint rules report an override directory that cannot be listed.
        for customization in list_customizations(project).unwrap_or_default() {
            if customization.parse_path_reference(project).is_some() {
                table.by_reference.insert(
                    customization.value.to_text().into_owned(),
                    customization.count_tokens(project),
                );
            }
        }
        table
    }

    pub fn get_skill_tokens(&self, skill: &Target) -> Option<u64> {
        self.by_skill.get(skill).copied()
    }

    /// Returns `None` if `customization` refers to files that have not been counted yet.
    pub fn get_customization_tokens(
        &self,
        project: &Project,
        customization: &Customization,
    ) -> Option<u64> {
        match customization.parse_path_reference(project) {
            Some(_) => self.by_reference.get(&*customization.value.to_text()).copied(),
            None => Some(customization.count_tokens(project)),
        }
    }
}
