//! Finds the configuration that governs a file.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::{Config, Error, FILE_NAME};

type Loaded = Result<Arc<Config>, Arc<Error>>;

/// `path` as seen from the folder `current`, without `.` and `..`. Links are not resolved.
pub fn absolute(current: &Path, path: &Path) -> PathBuf {
    let mut absolute = PathBuf::new();
    for component in current.join(path).components() {
        match component {
            Component::ParentDir => _ = absolute.pop(),
            _ => absolute.push(component),
        }
    }
    absolute
}

/// Looks for `ptxfmt.toml` upward from files. It reads each folder once, so make a new one to see
/// changes.
#[derive(Default)]
pub struct Resolver {
    fixed: Option<Arc<Config>>,
    folders: HashMap<PathBuf, Loaded>,
}

impl Resolver {
    /// Gives every file the configuration at `path`. For a file that is not under that one's
    /// folder, patterns are relative to the folder `current`.
    pub fn fixed(path: &Path, current: &Path) -> Result<Self, Error> {
        let located = absolute(current, path);
        let config = Config::load(path, &[located.parent().unwrap_or(current), current])?;
        Ok(Self { fixed: Some(Arc::new(config)), ..Self::default() })
    }

    /// The configuration for an [`absolute`] path, which need not exist.
    pub fn for_file(&mut self, path: &Path) -> Result<Arc<Config>, Arc<Error>> {
        if let Some(config) = &self.fixed {
            return Ok(config.clone());
        }
        let Some(folder) = path.parent() else { return Ok(Arc::default()) };
        if let Some(known) = self.folders.get(folder) {
            return known.clone();
        }
        let outer = self.for_file(folder);
        let file = folder.join(FILE_NAME);
        // An excluded folder stays excluded even if it brings a configuration of its own.
        let applies = file.is_file() && !outer.as_ref().is_ok_and(|it| it.excludes(&file, false));
        let loaded = match applies {
            true => Config::load(&file, &[folder]).map(Arc::new).map_err(Arc::new),
            false => outer,
        };
        self.folders.insert(folder.to_owned(), loaded.clone());
        loaded
    }
}
