//! Path patterns, which read as the lines of a `.gitignore` do.

use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use schemars::JsonSchema;
use serde::Deserialize;

/// A pattern as in .gitignore, relative to the folder of ptxfmt.toml.
#[derive(PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub(super) struct Pattern(String);

impl TryFrom<String> for Pattern {
    type Error = String;

    /// Refuses what would match nothing in silence, since excluded files would then be rewritten.
    fn try_from(text: String) -> Result<Self, String> {
        if text.contains('\\') {
            return Err("write `/` between folders, on Windows too".into());
        }
        if text.contains(char::REPLACEMENT_CHARACTER) {
            return Err("this pattern is not valid UTF-8; save the file as UTF-8".into());
        }
        let (negation, path) = text.split_at(usize::from(text.starts_with('!')));
        if path.split('/').any(|part| part == "..") {
            return Err("a pattern cannot reach above the folder of its configuration file".into());
        }
        let anchored = path.strip_prefix('.').filter(|rest| rest.starts_with('/'));
        let pattern = format!("{negation}{}", anchored.unwrap_or(path));
        builder().add_line(None, &pattern).map_err(|cause| cause.to_string())?;
        Ok(Self(pattern))
    }
}

fn builder() -> GitignoreBuilder {
    let mut builder = GitignoreBuilder::new(".");
    builder.allow_unclosed_class(false);
    builder
}

#[derive(Default)]
pub(super) struct Patterns {
    matcher: Option<Gitignore>,
    roots: Vec<PathBuf>,
}

impl Patterns {
    pub fn new(patterns: &[Pattern], roots: &[&Path]) -> Result<Self, ignore::Error> {
        if patterns.is_empty() {
            return Ok(Self::default());
        }
        let mut builder = builder();
        for Pattern(pattern) in patterns {
            builder.add_line(None, pattern)?;
        }
        Ok(Self { matcher: Some(builder.build()?), roots: roots.iter().map(Into::into).collect() })
    }

    /// Whether they match a path or a folder above it. Outside the roots, only its name counts.
    pub fn cover(&self, path: &Path, is_folder: bool) -> bool {
        self.match_within(path, is_folder, usize::MAX)
    }

    /// Whether they match a file itself.
    pub fn name(&self, file: &Path) -> bool {
        self.match_within(file, false, 1)
    }

    fn match_within(&self, path: &Path, is_folder: bool, levels: usize) -> bool {
        let Some(matcher) = &self.matcher else { return false };
        let within = self.roots.iter().find_map(|root| path.strip_prefix(root).ok());
        let relative = within.unwrap_or_else(|| Path::new(path.file_name().unwrap_or_default()));
        (relative.ancestors().take(levels).enumerate())
            .take_while(|(_, path)| !path.as_os_str().is_empty())
            .any(|(height, path)| matcher.matched(path, is_folder || height > 0).is_ignore())
    }
}
