//! The options `--require SOURCE [--ref REF]` of `check`, and the packs that they name.

use clap::{
    Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, ValueHint, error::ErrorKind,
};

use crate::{
    bmad::OverrideLayer,
    cli::output::Output,
    error::Result,
    lint::Diagnostic,
    pack::{PackSourceCache, check_required_packs, normalize_source},
    project::{PackOrigin, Project},
};

const SOURCE_OPTION: &str = "require";
const REFERENCE_OPTION: &str = "ref";

/// Clap's derive cannot pair each `--ref` with the `--require` before it.
#[derive(Debug, Default)]
pub struct RequiredPacks(Vec<PackOrigin>);

impl Args for RequiredPacks {
    fn augment_args(command: Command) -> Command {
        let create_option =
            |name: &'static str| Arg::new(name).long(name).action(ArgAction::Append);
        command
            .arg(
                create_option(SOURCE_OPTION)
                    .value_name("SOURCE")
                    .value_hint(ValueHint::DirPath)
                    .help("Fail unless the team layer loads all of this pack (can be repeated)"),
            )
            .arg(
                create_option(REFERENCE_OPTION)
                    .value_name("REF")
                    .requires(SOURCE_OPTION)
                    .help("The branch, tag or full commit ID of the preceding --require"),
            )
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for RequiredPacks {
    fn from_arg_matches(matches: &ArgMatches) -> clap::error::Result<Self> {
        let list_values = |name| {
            matches
                .indices_of(name)
                .into_iter()
                .flatten()
                .zip(matches.get_many::<String>(name).into_iter().flatten().cloned())
        };
        let mut origins: Vec<(usize, PackOrigin)> = list_values(SOURCE_OPTION)
            .map(|(index, source)| (index, PackOrigin { source, reference: None }))
            .collect();
        for (index, reference) in list_values(REFERENCE_OPTION) {
            match origins.iter_mut().rfind(|(source_index, _)| *source_index < index) {
                Some((_, origin)) if origin.reference.is_none() => {
                    origin.reference = Some(reference)
                }
                _ => {
                    return Err(clap::Error::raw(
                        ErrorKind::ArgumentConflict,
                        "each `--ref` must follow its own `--require`\n",
                    ));
                }
            }
        }
        Ok(Self(origins.into_iter().map(|(_, origin)| origin).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> clap::error::Result<()> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

impl RequiredPacks {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Reads the packs, and returns the violations in `project`. Fails if a source cannot be read.
    pub fn check_project(&self, output: &mut Output, project: &Project) -> Result<Vec<Diagnostic>> {
        let mut source_cache = PackSourceCache::default();
        let mut packs = Vec::new();
        for origin in &self.0 {
            output.print_note(&format!(
                "reading the required pack from {}",
                origin.without_credentials()
            ));
            let source = normalize_source(
                &origin.source,
                &project.install.options.environment,
                &project.install.root,
            );
            packs.push(source_cache.read_contents(
                project,
                &PackOrigin { source, ..origin.clone() },
                OverrideLayer::Team,
            )?);
        }
        check_required_packs(project, &packs)
    }
}
