//! The settings that govern a document.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::config::{self, Config, Resolver};
use crate::fmt::Style;
use crate::isa::{Deployment, Target, Version};
use crate::lint::Selection;
use crate::preprocessor::Environment;

/// What the command line says.
pub struct Overrides {
    pub current_folder: PathBuf,
    pub config: Option<PathBuf>,
    pub selected: Option<Selection>,
    pub added: Selection,
    pub ignored: Selection,
    pub environment: Environment,
    pub deployment: Deployment,
}

/// All that findings and formatting depend on, besides the text.
#[derive(Clone, Default, PartialEq)]
pub struct Settings {
    pub style: Style,
    pub rules: Selection,
    pub asm_version: Option<Version>,
    pub asm_target: Option<Target>,
    pub environment: Environment,
    /// Whether `include` makes it PTX.
    pub is_included: bool,
    pub excluded: bool,
    /// Why the configuration cannot be used. The rest is then the default.
    pub error: Option<Arc<config::Error>>,
}

/// The configuration files as they are now.
pub struct Configuration<'a> {
    overrides: &'a Overrides,
    resolver: Result<Resolver, Arc<config::Error>>,
}

impl<'a> Configuration<'a> {
    pub fn read(overrides: &'a Overrides) -> Self {
        let fixed = |path| Resolver::fixed(path, &overrides.current_folder).map_err(Arc::new);
        let resolver = overrides.config.as_deref().map_or_else(|| Ok(Resolver::default()), fixed);
        Self { overrides, resolver }
    }

    pub fn settings(&mut self, file: &Path) -> Settings {
        let resolver = self.resolver.as_mut().map_err(|error| error.clone());
        let (config, error) = match resolver.and_then(|resolver| resolver.for_file(file)) {
            Ok(config) => (config, None),
            Err(error) => (Arc::<Config>::default(), Some(error)),
        };
        let mut environment = config.environment(file, &self.overrides.environment);
        // The editor may take more files for PTX than `include` names.
        environment.may_be_header |= file.extension().is_some() && config.language(file).is_none();
        Settings {
            environment,
            is_included: config.includes(file),
            style: config.style.clone(),
            rules: config
                .selection(file, self.overrides.selected, self.overrides.added)
                .without(self.overrides.ignored)
                .for_deployment(self.overrides.deployment),
            asm_version: config.asm_version,
            asm_target: config.asm_target,
            excluded: config.excludes(file, false),
            error,
        }
    }
}
