//! Settings: what a `ptxfmt.toml` says, and which one governs a file.

mod error;
mod file;
mod patterns;
mod resolver;

use std::fs;
use std::path::{Path, PathBuf};

pub use error::Error;
pub use file::schema;
use patterns::Patterns;
pub use resolver::{Resolver, absolute};

use crate::fmt::Style;
use crate::inline_asm::Host;
use crate::isa::{Deployment, Target, Version};
use crate::launch::NamedLaunches;
use crate::lint::Selection;
use crate::preprocessor::Environment;

/// The name of the configuration file.
pub const FILE_NAME: &str = "ptxfmt.toml";

/// The settings of one `ptxfmt.toml`, or the defaults. Its methods take [`absolute`] paths.
#[derive(Default)]
pub struct Config {
    /// How to format.
    pub style: Style,
    /// Whether a walk takes C++, Python and Rust sources too.
    pub inline_asm: bool,
    /// The ISA version that `asm` statements are checked against, if any.
    pub asm_version: Option<Version>,
    /// The target that `asm` statements are checked against, if any.
    pub asm_target: Option<Target>,
    exclude: Patterns,
    include: Patterns,
    include_paths: Vec<PathBuf>,
    defines: Vec<String>,
    launches: NamedLaunches,
    selection: Selection,
    deployment: Deployment,
    per_file_ignores: Vec<(Patterns, Selection)>,
}

impl Config {
    /// Reads a configuration file, whose patterns are relative to the first of `roots` that holds
    /// the path in question.
    fn load(path: &Path, roots: &[&Path]) -> Result<Self, Error> {
        let bytes = fs::read(path).map_err(|cause| Error::new(path, cause))?;
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        let file: file::File =
            toml::from_str(&text).map_err(|cause| Error::in_toml(path, &text, &cause))?;

        let compile = |patterns: &[patterns::Pattern]| {
            Patterns::new(patterns, roots).map_err(|cause| Error::new(path, cause))
        };
        let per_file_ignores = (file.lint.per_file_ignores.into_iter())
            .map(|(pattern, rules)| Ok((compile(&[pattern])?, rules.selection())))
            .collect::<Result<_, Error>>()?;
        let selected = file.lint.select.map_or_else(Selection::default, |rules| rules.selection());
        Ok(Self {
            style: file.format.style(),
            inline_asm: file.lint.inline_asm,
            asm_version: file.lint.asm_version.map(|version| version.0),
            asm_target: file.lint.asm_target.map(|target| target.0),
            exclude: compile(&file.exclude)?,
            include: compile(&file.include)?,
            include_paths: file
                .preprocessor
                .include_paths
                .iter()
                .map(|it| roots[0].join(it))
                .collect(),
            defines: file.preprocessor.defines.into_iter().map(|define| define.0).collect(),
            launches: file.launch.into_iter().map(|(name, it)| (name, it.stated())).collect(),
            selection: selected
                .union(file.lint.extend_select.selection())
                .without(file.lint.ignore.selection()),
            deployment: Deployment {
                cuda: file.lint.cuda.map(|release| release.0),
                target: file.lint.target.map(|target| target.0),
            },
            per_file_ignores,
        })
    }

    /// Whether `exclude` covers a path, or a folder above it.
    pub fn excludes(&self, path: &Path, is_folder: bool) -> bool {
        self.exclude.cover(path, is_folder)
    }

    /// Whether `include` makes a file PTX.
    pub fn includes(&self, file: &Path) -> bool {
        self.include.name(file)
    }

    /// What a file holds, going by its name.
    pub fn language(&self, file: &Path) -> Option<Language> {
        if self.includes(file) { Some(Language::Ptx) } else { Language::of(file) }
    }

    /// What a file is preprocessed with. What is `given` on the command line goes first.
    pub fn environment(&self, file: &Path, given: &Environment) -> Environment {
        Environment {
            path: Some(file.to_owned()),
            working_folder: given.working_folder.clone(),
            include_paths: [&given.include_paths[..], &self.include_paths].concat(),
            defines: [&self.defines[..], &given.defines].concat(),
            may_be_header: self.includes(file),
            launches: self.launches.clone(),
        }
    }

    /// The rules for a file. `selected`, if given, takes the place of `select`, `extend-select` and
    /// `ignore`. The rules that are `added` run either way.
    pub fn selection(
        &self,
        file: &Path,
        selected: Option<Selection>,
        added: Selection,
    ) -> Selection {
        (self.per_file_ignores.iter())
            .filter(|(patterns, _)| patterns.cover(file, false))
            .fold(selected.unwrap_or(self.selection).union(added), |rules, (_, ignored)| {
                rules.without(*ignored)
            })
            .for_deployment(self.deployment)
    }
}

/// What a file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// PTX, which is formatted and linted.
    Ptx,
    /// Another language, whose inline PTX is linted.
    Host(Host),
}

impl Language {
    /// The language that a path's extension stands for.
    pub fn of(path: &Path) -> Option<Self> {
        let extension = path.extension()?;
        if extension.eq_ignore_ascii_case("ptx") {
            return Some(Self::Ptx);
        }
        Host::of_extension(extension.to_str()?).map(Self::Host)
    }
}
