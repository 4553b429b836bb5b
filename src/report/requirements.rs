//! What `ptxfmt requires` prints of one module.

use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;

use super::places::Quote;
use super::text::{visible, visible_message, visible_path};
use super::{Format, json};
use crate::isa::{Target, Version};
use crate::lint::Requirements;
use crate::view::Header;

pub(crate) struct Answer<'a> {
    pub path: &'a Path,
    /// Its number from 1, in a dump of several.
    pub module: Option<usize>,
    pub needs: &'a Requirements,
    pub header: Header,
    pub version_forced_by: Option<Quote>,
    pub targets_forced_by: Vec<Quote>,
}

#[derive(Serialize)]
struct Element<'a> {
    path: &'a str,
    module: usize,
    version: String,
    cuda: String,
    targets: Vec<String>,
    version_for_own_target: Option<String>,
    version_forced_by: &'a Option<Quote>,
    targets_forced_by: &'a [Quote],
}

impl Answer<'_> {
    pub fn write(&self, out: &mut Vec<u8>, format: Format) -> io::Result<()> {
        let Requirements { version, cuda, target, .. } = *self.needs;
        let module = self.module.map_or(String::new(), |number| format!(" (module {number})"));
        let (path, targets) = (visible_path(self.path) + &module, describe(&self.needs.targets));
        match format {
            Format::Json => return self.json(out),
            Format::Human => {}
            _ => return writeln!(out, "{path}: .version {version}, CUDA {cuda}, {targets}"),
        }
        let reasons = |out: &mut Vec<u8>, reasons: &[Quote]| {
            reasons.iter().try_for_each(|Quote { path, line, text }| {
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

    fn json(&self, out: &mut Vec<u8>) -> io::Result<()> {
        let Requirements { version, cuda, target, targets, .. } = self.needs;
        // With `version`, the first makes a header.
        let others = targets.iter().map(|it| &it.0).filter(|&it| it != target);
        let element = Element {
            path: &self.path.to_string_lossy(),
            module: self.module.unwrap_or(1),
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
