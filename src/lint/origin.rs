//! Traces findings back to the source that was compiled, through `.loc` and `.file`.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::ast::{Function, ItemKind, Location, Module, SourcePosition};
use crate::diagnostic::{Finding, Origin};
use crate::source::Span;

/// The most positions that are given for one place. The outermost call is always among them.
const DEEPEST_INLINING: usize = 16;

/// Gives each finding, and each of its labels, its origin.
pub fn attach(module: &Module, findings: &mut [Finding]) {
    if findings.is_empty() {
        return;
    }
    let mut paths = FxHashMap::default();
    for item in &module.items {
        if let ItemKind::File { index, path, .. } = item.kind {
            let text = module.text(Span::new(path.start + 1, path.end - 1));
            paths.entry(index.value).or_insert_with(|| unescape(text));
        }
    }
    if paths.is_empty() {
        return;
    }
    let mut tracer = Tracer { module, paths, tables: FxHashMap::default() };
    for finding in findings {
        finding.origin = tracer.origin(finding.span, true);
        for label in &mut finding.labels {
            label.origin = tracer.origin(label.span, false);
        }
    }
}

/// Compilers double a backslash, and write the bytes of other alphabets in octal.
fn unescape(mut text: &[u8]) -> Arc<str> {
    let mut path = Vec::with_capacity(text.len());
    loop {
        let (byte, rest) = match *text {
            [] => return String::from_utf8_lossy(&path).into(),
            [b'\\', b'\\', ref rest @ ..] => (b'\\', rest),
            [b'\\', a @ b'2'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', ref rest @ ..] => {
                ((a & 7) << 6 | (b & 7) << 3 | c & 7, rest)
            }
            [byte, ref rest @ ..] => (byte, rest),
        };
        path.push(byte);
        text = rest;
    }
}

struct Tracer<'m> {
    module: &'m Module<'m>,
    paths: FxHashMap<u64, Arc<str>>,
    /// Those of the functions that have a finding, by the index of their item.
    tables: FxHashMap<usize, LineTable>,
}

impl Tracer<'_> {
    /// No `.loc` speaks of a declaration. With `approximate`, the code after it stands in.
    fn origin(&mut self, span: Span, approximate: bool) -> Vec<Origin> {
        let items = &self.module.items;
        let index = items.partition_point(|item| item.span.end <= span.start);
        let item = items.get(index).filter(|item| item.span.start <= span.start);
        let Some(function) = item.and_then(|item| item.function()) else { return Vec::new() };
        let table = self.tables.entry(index).or_insert_with(|| LineTable::of(function));
        let positions = table.row_at(span, approximate).map(|row| table.positions(row));
        // Line 0 marks code that the compiler made up, or merged from several lines.
        let known = positions.into_iter().flatten().filter(|&[_, line, _]| line > 0);
        let origin = |[file, line, column]: SourcePosition| {
            let path = self.paths.get(&u64::from(file))?.clone();
            Some(Origin { path, line, column: (column > 0).then_some(column) })
        };
        known.filter_map(origin).collect()
    }
}

/// The `.loc` directives of one function.
#[derive(Default)]
struct LineTable {
    rows: Vec<Location>,
    /// For each row, the one that its `inlined_at` names.
    callers: Vec<Option<usize>>,
    /// For each row, where its chain of callers ends.
    outermost: Vec<SourcePosition>,
    instructions: Vec<Span>,
}

impl LineTable {
    fn of(function: &Function) -> Self {
        let Some(body) = function.body.as_ref().filter(|body| !body.locations.is_empty()) else {
            return Self::default();
        };
        let instructions = function.instructions().map(|it| it.span()).collect();
        let mut table =
            Self { rows: body.locations.iter().collect(), instructions, ..Self::default() };
        // One position can be inlined in several places, and `inlined_at` means the latest.
        let mut latest: FxHashMap<SourcePosition, usize> = FxHashMap::default();
        for (index, row) in table.rows.iter().enumerate() {
            let call = row.inlined.map(|(_, call)| call);
            let caller = call.and_then(|call| latest.get(&call).copied());
            let outermost = caller.map_or(call.unwrap_or(row.position), |it| table.outermost[it]);
            table.callers.push(caller);
            table.outermost.push(outermost);
            latest.insert(row.position, index);
        }
        table
    }

    fn row_at(&self, span: Span, approximate: bool) -> Option<usize> {
        let next = self.instructions.partition_point(|it| it.end <= span.start);
        let offset = match self.instructions.get(next) {
            Some(instruction) if instruction.start <= span.start => instruction.start,
            _ if !approximate => return None,
            // A missing `;` is reported just past its instruction.
            _ if next > 0 && self.instructions[next - 1].end == span.start => span.start,
            instruction => instruction.map_or(span.start, |it| it.start),
        };
        self.rows.partition_point(|row| row.span.start < offset).checked_sub(1)
    }

    /// The position of a row, and then each call that it was inlined at.
    fn positions(&self, row: usize) -> Vec<SourcePosition> {
        let chain = std::iter::successors(Some(row), |&it| self.callers[it]);
        let calls = chain.map_while(|it| Some(self.rows[it].inlined?.1));
        let mut positions: Vec<_> =
            [self.rows[row].position].into_iter().chain(calls).take(DEEPEST_INLINING).collect();
        if let Some(last) = positions.last_mut() {
            *last = self.outermost[row];
        }
        positions
    }
}
