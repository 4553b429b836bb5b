//! Parses a file and prints it in the same pass. A large file is cut between functions, and the
//! parts are read in parallel.

use memchr::memmem;

use super::foreign;
use crate::ast::Module;
use crate::ast::dialect::Dialect;
use crate::ast::line::LineSink;
use crate::ast::parser::Workspace;
use crate::fmt::{Goal, LineEnding, Printed, Printer, Style, prove};
use crate::lexer::Lexer;
use crate::source::Span;
use crate::threads;

/// Each thread has to learn the file's statements anew, which less text than this does not repay.
const BYTES_A_THREAD: usize = 256 << 10;
/// With less, starting a thread saves no time that anyone would notice.
const BYTES_A_NEW_THREAD: usize = 4 << 20;
/// Parts are of uneven cost, so each thread gets several.
const PARTS_A_THREAD: usize = 8;

pub struct Reading<'s> {
    pub module: Module<'s>,
    pub first_difference: Option<u32>,
    /// The new text, if it was asked for and differs, or else where its proof fails.
    pub text: Result<Option<Vec<u8>>, u32>,
}

struct Part<'s> {
    span: Span,
    module: Module<'s>,
    printed: Option<Printed>,
    proof: Result<(), u32>,
}

impl Part<'_> {
    /// Whether the next part really starts at module level.
    fn ends_cleanly(&self) -> bool {
        self.module.syntax_errors.is_empty()
            && !self.module.damaged
            && self.printed.as_ref().is_none_or(|printed| !printed.fenced)
    }
}

pub fn read<'s>(
    source: &'s [u8],
    dialect: Dialect,
    printing: Option<(&Style, Goal)>,
) -> Reading<'s> {
    if let Some(finding) = foreign::refusal(source) {
        return Reading {
            module: Module::refused(source, finding),
            first_difference: None,
            text: Ok(None),
        };
    }
    let ending = LineEnding::of(source, dialect.code);
    let read_part = |workspace: &mut Workspace, &span: &Span| {
        let mut printer =
            printing.map(|(style, goal)| Printer::new(source, dialect, span, style, ending, goal));
        let module = workspace.parse(
            source,
            dialect,
            span,
            printer.as_mut().map(|it| it as &mut dyn LineSink),
        );
        let printed = printer.map(Printer::finish);
        let text = printed
            .as_ref()
            .and_then(|printed| printed.text.as_ref())
            .filter(|_| module.syntax_errors.is_empty());
        Part { span, proof: text.map_or(Ok(()), |text| prove(source, span, text)), module, printed }
    };
    // Printing and proving new text is several times the work.
    let wants_text = printing.is_some_and(|(_, goal)| goal == Goal::Text);
    let is_eager = wants_text || threads::are_started();
    let threads = threads::worth_using(
        source.len() / if is_eager { BYTES_A_THREAD } else { BYTES_A_NEW_THREAD },
    );
    let mut parts =
        threads::map(&cut(source, dialect, threads), threads, Workspace::new, read_part);
    if let Some(unclean) = parts[..parts.len() - 1].iter().position(|part| !part.ends_cleanly()) {
        let rest = parts[unclean].span.to(dialect.code);
        parts.truncate(unclean);
        parts.push(read_part(&mut Workspace::new(), &rest));
    }
    join(source, dialect.code, parts, wants_text)
}

/// Cuts after lines that hold only `}`. Whether each closes a function is seen once it is parsed.
fn cut(source: &[u8], dialect: Dialect, threads: usize) -> Vec<Span> {
    let code = dialect.code.range();
    if threads == 1 || dialect.fragment || dialect.preprocessed.is_some() {
        return vec![dialect.code];
    }
    let length = code.len() / (PARTS_A_THREAD * threads);
    let (mut spans, mut start) = (Vec::new(), code.start);
    while let Some(ahead) = source.get(start + length..code.end - 1) {
        let mut ends = memmem::find_iter(ahead, b"\n}").map(|at| start + length + at + 2);
        let Some(end) = ends.find(|&end| is_before_item(&source[end..code.end])) else { break };
        spans.push(Span::of(start..end));
        start = end;
    }
    spans.push(Span::of(start..code.end));
    spans
}

/// Whether `rest`, which follows a `}`, looks like module level rather than like a function's body.
fn is_before_item(rest: &[u8]) -> bool {
    let next = Lexer::new(rest, Span::of(0..rest.len().min(1 << 16))).code().next();
    let starts_item = |span: Span| {
        matches!(
            &rest[span.range()],
            b".visible" | b".entry" | b".func" | b".weak" | b".extern" | b".section" | b".file"
        )
    };
    (rest.starts_with(b"\n") || rest.starts_with(b"\r\n"))
        && next.is_some_and(|(_, span)| starts_item(span))
}

fn join<'s>(source: &'s [u8], code: Span, parts: Vec<Part<'s>>, wants_text: bool) -> Reading<'s> {
    let has_mark = code.start > 0 && parts[0].printed.is_some();
    let first_difference = has_mark
        .then_some(0)
        .or_else(|| parts.iter().find_map(|part| part.printed.as_ref()?.first_difference));
    let proof = parts.iter().try_for_each(|part| part.proof);
    let mut text = first_difference.filter(|_| wants_text).map(|_| Vec::new());
    let mut module = Module::new(source, parts[0].module.preprocessed);
    for part in parts {
        match (&mut text, part.printed.and_then(|printed| printed.text)) {
            (Some(text), Some(new)) if text.is_empty() => *text = new,
            (Some(text), new) => {
                text.extend_from_slice(new.as_deref().unwrap_or(&source[part.span.range()]))
            }
            (None, _) => {}
        }
        module.append(part.module);
    }
    if let Some(text) = &mut text {
        text.extend_from_slice(&source[code.end as usize..]);
    }
    Reading { module, first_difference, text: proof.map(|()| text) }
}
