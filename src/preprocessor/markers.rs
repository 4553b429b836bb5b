//! Line markers, by which text that went through `cpp` says where it came from.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use bstr::ByteSlice;

use crate::diagnostic::Finding;
use crate::source::{SourceFile, Span};

/// The lines that one marker speaks for.
struct Region<'s> {
    span: Span,
    path: &'s [u8],
    first_line: u32,
    file: OnceLock<Arc<SourceFile>>,
}

/// The line and the file of `# 1 "file"`, with any flags, or of `#line 1 "file"`.
pub fn line_marker(line: &[u8]) -> Option<(u32, &[u8])> {
    let rest = line.strip_prefix(b"#")?.trim_ascii_start();
    let (number, rest) = rest.strip_prefix(b"line").unwrap_or(rest).split_once_str("\"")?;
    let (path, flags) = rest.split_once_str("\"")?;
    let digits = number.trim_ascii();
    let is_marker = !digits.is_empty()
        && digits.iter().all(u8::is_ascii_digit)
        && flags.iter().all(|byte| matches!(byte, b'0'..=b'9' | b' ' | b'\t'));
    is_marker.then(|| (digits.to_str().ok().and_then(|it| it.parse().ok()).unwrap_or(1), path))
}

/// Moves findings in `source` to the places that its markers name. `lines` are its `#` lines.
pub fn follow(source: &[u8], lines: impl Iterator<Item = Span>, findings: &mut [Finding]) {
    /// Room is left for counting on.
    const LAST_LINE: u32 = u32::MAX / 2;
    let mut regions: Vec<Region> = Vec::new();
    for line in lines {
        let Some((number, path)) = line_marker(&source[line.range()]) else { continue };
        let start = source[line.end as usize..].find_byte(b'\n').map(|at| line.end + at as u32 + 1);
        let span = Span::new(start.unwrap_or(line.end), source.len() as u32);
        if let Some(before) = regions.last_mut() {
            before.span.end = line.start.max(before.span.start);
        }
        let first_line = number.clamp(1, LAST_LINE);
        regions.push(Region { span, path, first_line, file: OnceLock::new() });
    }
    let relocate = |file: &mut Option<Arc<SourceFile>>, span: &mut Span| {
        let started = &regions[..regions.partition_point(|it| it.span.start <= span.start)];
        let region = started.last().filter(|it| file.is_none() && it.span.touches(span.start))?;
        let Span { start, end } = region.span;
        *span = Span::new(span.start - start, span.end.min(end) - start);
        let named = region.file.get_or_init(|| {
            let path = PathBuf::from(region.path.replace(r"\\", r"\").to_str_lossy().into_owned());
            let text = source[region.span.range()].to_vec();
            Arc::new(SourceFile { path, text, first_line: region.first_line })
        });
        *file = Some(named.clone());
        Some(())
    };
    for finding in findings {
        // Columns are those of the expanded text, so an edit would not fit the named file.
        if relocate(&mut finding.file, &mut finding.span).is_some() {
            finding.fix = None;
        }
        for label in &mut finding.labels {
            relocate(&mut label.file, &mut label.span);
        }
    }
}
