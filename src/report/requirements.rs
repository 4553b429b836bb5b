//! What `ptxfmt requires` prints of one module.

use std::io::{self, Write};

use serde::Serialize;

use super::text::{visible, visible_message, visible_path};
use super::{File, Format, json};
use crate::isa::{Target, Version};
use crate::lint::Requirements;
use crate::source::Span;
use crate::view::Header;

/// A line that forces a requirement.
#[derive(Serialize)]
pub(crate) struct Reason {
    path: String,
    line: u32,
    text: String,
}

impl Reason {
    pub fn at(file: &File<'_>, span: Span) -> Self {
        const LONGEST: usize = 100;
        let line = file.lines.position(span.start).line;
        let whole = file.lines.range(line);
        // A module may be all on one line.
        let start = if span.range().start - whole.start > LONGEST {
            span.start as usize
        } else {
            whole.start
        };
        let text = String::from_utf8_lossy(&file.source[start..whole.end.max(start)]);
        let words = text.split_whitespace().flat_map(|word| word.chars().chain([' ']));
        let mut text: String = words.take(LONGEST + 2).collect();
        text.pop();
        if text.chars().count() > LONGEST {
            text.pop();
            text.push('…');
        }
        Self { path: file.path.to_string_lossy().into_owned(), line: line + 1, text }
    }
}

pub(crate) struct Answer<'a> {
    pub needs: &'a Requirements,
    pub header: Header,
    pub version_forced_by: Option<Reason>,
    pub targets_forced_by: Vec<Reason>,
}

#[derive(Serialize)]
struct Element<'a> {
    path: &'a str,
    version: String,
    cuda: String,
    targets: Vec<String>,
    version_for_own_target: Option<String>,
    version_forced_by: &'a Option<Reason>,
    targets_forced_by: &'a [Reason],
}

impl Answer<'_> {
    pub fn write(&self, out: &mut Vec<u8>, file: &File<'_>, format: Format) -> io::Result<()> {
        let Requirements { version, cuda, target, .. } = *self.needs;
        let (path, targets) = (visible_path(file.path), describe(&self.needs.targets));
        match format {
            Format::Json => return self.json(out, file),
            Format::Human => {}
            _ => return writeln!(out, "{path}: .version {version}, CUDA {cuda}, {targets}"),
        }
        let reasons = |out: &mut Vec<u8>, reasons: &[Reason]| {
            reasons.iter().try_for_each(|Reason { path, line, text }| {
                let path = visible(path.as_bytes());
                writeln!(out, "             {path}:{line}: {}", visible_message(text))
            })
        };
        writeln!(out, "{path}\n  version  {version}, from CUDA {cuda} on")?;
        reasons(out, self.version_forced_by.as_slice())?;
        writeln!(out, "  targets  {targets}")?;
        reasons(out, &self.targets_forced_by)?;
        write!(out, "  header   .version {version} with .target {target}")?;
        match self.header.target.filter(|&own| own != target).map(|own| (own, self.own_version())) {
            Some((own, Some(version))) => writeln!(out, ", or {version} with its own {own}"),
            Some((own, None)) => writeln!(out, "; its own {own} will not do"),
            None => writeln!(out),
        }
    }

    fn own_version(&self) -> Option<Version> {
        self.needs.version_for(self.header.target?)
    }

    fn json(&self, out: &mut Vec<u8>, file: &File<'_>) -> io::Result<()> {
        let Requirements { version, cuda, target, targets, .. } = self.needs;
        // With `version`, the first makes a header.
        let others = targets.iter().map(|it| &it.0).filter(|&it| it != target);
        let element = Element {
            path: &file.path.to_string_lossy(),
            version: version.to_string(),
            cuda: cuda.to_string(),
            targets: [target].into_iter().chain(others).map(Target::to_string).collect(),
            version_for_own_target: self.own_version().map(|it| it.to_string()),
            version_forced_by: &self.version_forced_by,
            targets_forced_by: &self.targets_forced_by,
        };
        json::append_element(out, &element)
    }
}

fn describe(targets: &[(Target, Version)]) -> String {
    let (Some(&(first, _)), Some(&(last, _))) = (targets.first(), targets.last()) else {
        return String::new();
    };
    let count = |to| Target::released().filter(|it| (first.0..=to).contains(&it.0.0)).count();
    if targets.len() == count(u16::MAX) {
        format!("{first} and later")
    } else if targets.len() == count(last.0) && targets.len() > 2 {
        format!("{first} to {last}")
    } else {
        targets.iter().map(|it| it.0.to_string()).collect::<Vec<_>>().join(", ")
    }
}
