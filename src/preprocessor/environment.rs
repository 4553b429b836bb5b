//! What a source is preprocessed with, and the search for the files that it includes.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::MAX_MADE_BYTES;
use crate::launch::NamedLaunches;
use crate::source::SourceFile;

/// What a source is preprocessed with. By default, no file can be included.
///
/// Only a regular file can be, and only from under the source's folder or repository, the working
/// folder or an include path.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Environment {
    /// Where the source is. `#include "name"` looks beside it first.
    pub path: Option<PathBuf>,
    /// The folder that the tool runs in.
    pub working_folder: Option<PathBuf>,
    /// The folders that `#include` searches, in order.
    pub include_paths: Vec<PathBuf>,
    /// Macros, each as `NAME`, `NAME=VALUE` or `NAME(a,b)=VALUE`. The last of a name holds.
    pub defines: Vec<String>,
    /// Whether a source without a `.version` is a header, which is not linted on its own.
    pub may_be_header: bool,
    /// What the project states of its kernels. Only the rules read it.
    pub(crate) launches: NamedLaunches,
}

#[derive(Clone, Debug)]
pub enum NotIncluded {
    Missing,
    /// It is not where includes may be.
    Foreign,
    Unreadable(String),
}

/// Checks the form of one of [`Environment::defines`].
pub fn parse_define(define: &str) -> Result<String, &'static str> {
    defined_name(define)
        .map(|_| define.to_owned())
        .ok_or("expected NAME or NAME=VALUE, on one line")
}

/// The name in `NAME=VALUE` and its like, if it is well formed.
fn defined_name(define: &str) -> Option<&str> {
    let name = define.split(['=', '(']).next()?;
    let is_name = name.bytes().all(|it| it.is_ascii_alphanumeric() || matches!(it, b'_' | b'$'))
        && name.starts_with(|it: char| !it.is_ascii_digit());
    (is_name && !define.contains(['\r', '\n'])).then_some(name)
}

impl Environment {
    pub(crate) const NONE: &Self = &Self {
        path: None,
        working_folder: None,
        include_paths: Vec::new(),
        defines: Vec::new(),
        may_be_header: false,
        launches: NamedLaunches::new(),
    };

    /// Whether one of the defines may stand in `source`.
    pub(crate) fn may_expand(&self, source: &[u8]) -> bool {
        let is_word = |byte: Option<&u8>| byte.is_some_and(|&it| super::token::is_name_byte(it));
        self.defines.iter().filter_map(|define| defined_name(define)).any(|name| {
            memchr::memmem::find_iter(source, name)
                .any(|at| !is_word(source[..at].last()) && !is_word(source.get(at + name.len())))
        })
    }

    /// The defines as lines for the preprocessor.
    pub(super) fn prelude(&self) -> Vec<u8> {
        let lines = self.defines.iter().map(|define| {
            let (head, value) = define.split_once('=').unwrap_or((define, "1"));
            // The empty line ends a value that has a backslash last.
            format!("#undef {}\n#define {head} {value}\n\n", defined_name(define).unwrap_or(""))
        });
        lines.collect::<String>().into_bytes()
    }

    /// The real path of the file that `name` stands for in the file at `from`.
    pub(super) fn find(
        &self,
        name: &str,
        is_quoted: bool,
        from: Option<&Path>,
    ) -> Result<PathBuf, NotIncluded> {
        let beside = from.and_then(Path::parent).or(self.working_folder.as_deref());
        let folders = beside.filter(|_| is_quoted).into_iter();
        let mut found = (folders.chain(self.include_paths.iter().map(PathBuf::as_path)))
            .filter_map(|folder| folder.join(name).canonicalize().ok());
        let path = found.find(|path| !path.is_dir()).ok_or(NotIncluded::Missing)?;
        match self.admits(&path) {
            false => Err(NotIncluded::Foreign),
            true if path.is_file() => Ok(path),
            true => Err(NotIncluded::Unreadable("it is not a regular file".into())),
        }
    }

    fn admits(&self, real: &Path) -> bool {
        let folder = self.path.as_ref().and_then(|it| std::path::absolute(it).ok());
        let folder = folder.as_deref().and_then(Path::parent);
        let repository = folder.and_then(|it| it.ancestors().find(|it| it.join(".git").exists()));
        let roots = [folder, repository, self.working_folder.as_deref()].into_iter().flatten();
        // CI keeps its token in `.git`.
        !real.iter().any(|part| part.eq_ignore_ascii_case(".git"))
            && (roots.chain(self.include_paths.iter().map(PathBuf::as_path)))
                .any(|root| root.canonicalize().is_ok_and(|root| real.starts_with(root)))
    }
}

/// Reads to the end, or to just past the limit.
pub fn read(path: &Path) -> io::Result<SourceFile> {
    let mut text = Vec::new();
    File::open(path)?.take(MAX_MADE_BYTES as u64 + 1).read_to_end(&mut text)?;
    Ok(SourceFile { path: path.to_owned(), text, first_line: 1 })
}
