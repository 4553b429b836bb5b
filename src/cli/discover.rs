//! Turns the paths on the command line into the files to work on.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::{IncrementalIgnore, WalkBuilder};
use walkdir::{DirEntry, WalkDir};

use super::args::Arguments;
use super::tracked::{self, Tracked};
use crate::config::{self, Config, Language, Resolver};
use crate::report::summary::{Count, Summary};

pub(super) struct Input {
    /// As the user named it, or the folder that it is in.
    pub path: PathBuf,
    pub absolute: PathBuf,
    pub size: u64,
    /// What its name says that it holds. If that says nothing, its text has to show it to be PTX.
    pub language: Option<Language>,
    pub config: Arc<Config>,
}

pub(super) struct Discovery<'a> {
    arguments: &'a Arguments,
    current_folder: &'a Path,
    resolver: Resolver,
    tracked: Tracked,
    /// The paths that cannot be read, and why.
    pub failures: Vec<(PathBuf, String)>,
    pub bad_configs: BTreeMap<PathBuf, Arc<config::Error>>,
    /// What was passed over.
    pub summary: Summary,
}

impl<'a> Discovery<'a> {
    pub fn new(arguments: &'a Arguments, current_folder: &'a Path, resolver: Resolver) -> Self {
        let (tracked, failures, bad_configs, summary) = Default::default();
        Self { arguments, current_folder, resolver, tracked, failures, bad_configs, summary }
    }

    /// Each file once, in the order of the arguments and then by name.
    pub fn inputs(&mut self) -> Vec<Input> {
        let mut inputs = Vec::new();
        let paths = self.arguments.inputs();
        if paths.is_empty() {
            self.walk(Path::new(""), &mut inputs);
        }
        for path in paths {
            match fs::metadata(path) {
                Ok(metadata) if metadata.is_dir() => self.walk(path, &mut inputs),
                Ok(metadata) if metadata.is_file() => {
                    inputs.extend(self.named(path, metadata.len()))
                }
                Ok(_) => {
                    self.fail(path, "not a regular file; to read a stream, pipe it to `ptxfmt -`")
                }
                Err(cause) => self.fail(path, cause),
            }
        }
        if paths.len() > 1 {
            let mut seen = HashSet::new();
            inputs.retain(|input| seen.insert(input.absolute.clone()));
        }
        inputs
    }

    /// A file that the user named. It gets an answer whatever its extension, unless it is excluded.
    pub fn named(&mut self, path: &Path, size: u64) -> Option<Input> {
        let absolute = config::absolute(self.current_folder, path);
        let config = self.config(&absolute)?;
        let language = config.language(&absolute);
        if config.excludes(&absolute, false) {
            return self.skip(Count::Excluded);
        }
        if matches!(language, Some(Language::Host(_))) && self.arguments.no_lint {
            return self.skip(Count::HostFiles);
        }
        Some(Input { path: path.to_owned(), absolute, size, language, config })
    }

    fn walk(&mut self, root: &Path, inputs: &mut Vec<Input>) {
        let absolute = config::absolute(self.current_folder, root);
        // Reports a bad configuration even if the folder turns out to hold no PTX.
        self.config(&absolute.join(config::FILE_NAME));

        let start = Path::new(".").join(root);
        let shown = if root == Path::new(".") { Path::new("") } else { root };
        let gitignore = (!self.arguments.options.no_ignore).then(|| gitignore(&start, &absolute));
        let mut tree = Tree { shown, absolute, gitignore: gitignore.flatten() };
        let mut entries = WalkDir::new(&start).min_depth(1).sort_by_file_name().into_iter();
        while let Some(entry) = entries.next() {
            match entry {
                Ok(entry) if entry.file_type().is_dir() => {
                    if self.admit(&mut tree, &entry).is_none() {
                        entries.skip_current_dir();
                    }
                }
                Ok(entry) => inputs.extend(self.found(&mut tree, &entry)),
                Err(error) => {
                    let within = error.path().and_then(|path| path.strip_prefix(&start).ok());
                    let cause = error.io_error().map_or(error.to_string(), ToString::to_string);
                    let path = within.filter(|it| *it != Path::new("")).map(|it| shown.join(it));
                    self.fail(path.as_deref().unwrap_or(&start), cause);
                }
            }
        }
    }

    fn found(&mut self, tree: &mut Tree<'_>, entry: &DirEntry) -> Option<Input> {
        let path = tree.absolute.join(entry.relative_path());
        let config = self.resolver.for_file(&path);
        let language = config.map_or(Language::of(&path), |config| config.language(&path))?;
        let absolute = self.admit(tree, entry)?;
        let config = self.config(&absolute)?;
        let lints_hosts = self.arguments.options.inline_asm || config.inline_asm;
        if matches!(language, Language::Host(_)) && (!lints_hosts || self.arguments.no_lint) {
            return self.skip(Count::HostFiles);
        }
        // A link could lead out of the tree, and opening a FIFO would block.
        if !entry.file_type().is_file() {
            return self.skip(Count::NotRegular);
        }
        let path = tree.shown.join(entry.relative_path());
        let metadata = entry.metadata().map_err(|cause| self.fail(&path, cause)).ok()?;
        Some(Input { path, absolute, size: metadata.len(), language: Some(language), config })
    }

    /// The absolute path of an entry, unless it is hidden, ignored or excluded.
    fn admit(&mut self, tree: &mut Tree<'_>, entry: &DirEntry) -> Option<PathBuf> {
        let (relative, is_folder) = (entry.relative_path(), entry.file_type().is_dir());
        if entry.file_name() == ".git" {
            return None;
        }
        if tree.gitignore.is_some() && entry.is_hidden() {
            return self.skip(Count::Hidden);
        }
        let absolute = tree.absolute.join(relative);
        if self.config(&absolute).is_some_and(|config| config.excludes(&absolute, is_folder)) {
            return self.skip(Count::Excluded);
        }
        let matched = tree.gitignore.as_mut().map(|it| it.matched(relative, is_folder));
        if !matched.is_some_and(|it| it.is_ignore()) {
            return Some(absolute);
        }
        match self.tracked.covers(&absolute) {
            Ok(true) => Some(absolute),
            Ok(false) => self.skip(Count::Ignored),
            Err(cause) if !is_folder && Language::of(relative) == Some(Language::Ptx) => {
                let message = format!(
                    ".gitignore lists it, and git cannot say if it is tracked ({cause}); \
                     name it, or add it to `exclude` in ptxfmt.toml"
                );
                self.fail(&tree.shown.join(relative), message);
                None
            }
            Err(_) => self.skip(Count::IgnoredUnasked),
        }
    }

    fn config(&mut self, absolute: &Path) -> Option<Arc<Config>> {
        let loaded = self.resolver.for_file(absolute);
        loaded.map_err(|error| self.bad_configs.insert(error.path.clone(), error)).ok()
    }

    fn skip<T>(&mut self, reason: Count) -> Option<T> {
        self.summary.add(reason, 1);
        None
    }

    fn fail(&mut self, path: &Path, cause: impl ToString) {
        self.failures.push((path.to_owned(), cause.to_string()));
    }
}

/// A folder that is being walked.
struct Tree<'a> {
    shown: &'a Path,
    absolute: PathBuf,
    gitignore: Option<IncrementalIgnore>,
}

fn gitignore(root: &Path, absolute: &Path) -> Option<IncrementalIgnore> {
    // Inside a repository, a .gitignore above its root does not count. Outside one, all of them do.
    let in_repository = tracked::repository(absolute).is_some();
    // Like git, it does not look the user up: a static C library can crash in that lookup.
    let has_home = !cfg!(unix) || std::env::var_os("HOME").is_some_and(|home| !home.is_empty());
    let mut builder = WalkBuilder::new(root);
    builder.git_global(has_home);
    builder.hidden(false).ignore(false).require_git(in_repository).build_matchers().pop()
}
