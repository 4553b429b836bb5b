//! Formats a document, or some of its lines.

use gen_lsp_types::{Position, Range, TextEdit};

use super::document::View;
use super::edits;
use crate::engine::{self, Refusal};
use crate::lint::Selection;
use crate::non_ascii::held_back;

/// There are no edits for a document that is excluded, or whose diagnostics show a syntax error.
pub fn format(view: &View, range: Option<Range>) -> Result<Option<Vec<TextEdit>>, String> {
    let settings = &view.document.settings;
    if let Some(error) = &settings.error {
        return Err(format!("not formatted, since the configuration is invalid: {error}"));
    }
    if settings.excluded || !view.document.is_surely_ptx() {
        return Ok(None);
    }
    let new = match engine::format_in(
        view.source,
        &settings.style,
        Selection::none(),
        &settings.environment,
    )
    .text
    {
        Ok(Some(new)) => new,
        Ok(None) => return Ok(Some(Vec::new())),
        Err(Refusal::Syntax) => return Ok(None),
        Err(Refusal::NonAscii { offset }) => {
            let line = view.positions.position(offset).line + 1;
            return Err(format!("line {line}: {}", held_back(offset).message));
        }
        Err(Refusal::Unproven { offset }) => return Err(Refusal::explain(view.source, offset)),
    };
    let within = range.map_or(0..usize::MAX, |range| whole_lines(view, range));
    Ok(Some(view.text_edits(edits::between_layouts(view.source, &new, within))))
}

fn whole_lines(view: &View, range: Range) -> std::ops::Range<usize> {
    let (start, end) = (range.start.min(range.end), range.start.max(range.end));
    let stops_before_line = end.character == 0 && end.line > start.line;
    let next_line = end.line.saturating_add(u32::from(!stops_before_line));
    let [start, end] =
        [start.line, next_line].map(|line| view.positions.offset(Position::new(line, 0)) as usize);
    start..if end == view.source.len() { usize::MAX } else { end }
}
