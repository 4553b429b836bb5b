//! Colours, for editors that have no grammar for PTX.

use gen_lsp_types::{Range, SemanticToken, SemanticTokens};
use rustc_hash::FxHashMap;

use super::document::View;
use super::occurrences::{Index, Meaning, Occurrence, Usage};
use super::places::{Place, Places, Token};
use crate::ast::parser::is_reserved;
use crate::engine;
use crate::isa::schema::Modifier;
use crate::isa::{DataType, Split, StateSpace, Target};
use crate::lexer::TokenKind;
use crate::source::Span;

/// In the order of [`TYPES`].
#[derive(Clone, Copy)]
enum Class {
    Comment,
    String,
    Number,
    Instruction,
    Modifier,
    Type,
    Directive,
    Variable,
    Parameter,
    Function,
    Label,
    Constant,
}

pub const TYPES: [&str; 12] = [
    "comment",
    "string",
    "number",
    "keyword",
    "modifier",
    "type",
    "macro",
    "variable",
    "parameter",
    "function",
    "label",
    "enumMember",
];
pub const MODIFIERS: [&str; 3] = ["declaration", "readonly", "defaultLibrary"];
const DECLARATION: u32 = 1;
const READ_ONLY: u32 = 1 << 1;
const BUILT_IN: u32 = 1 << 2;

pub fn tokens(view: &View, range: Option<Range>) -> SemanticTokens {
    let (module, source) = (engine::parse(view.source), view.source);
    let wanted = range.map_or(Span::of(0..source.len()), |range| view.positions.span(range));
    let overlaps = |span: Span| span.start < wanted.end && wanted.start < span.end;
    let names = Index::new(&module).occurrences(|item| overlaps(item.span));
    let mut names = names.iter().peekable();
    let (data, last, line, mnemonics) = Default::default();
    let mut painter = Painter { view, wanted, data, last, line, mnemonics };
    painter.enter_line(0);
    for token in Places::around(&module, wanted.start)
        .take_while(|token| token.span.start < wanted.end)
        .filter(|token| overlaps(token.span))
    {
        while names.next_if(|name| name.span.start < token.span.start).is_some() {}
        match names.next_if(|name| name.span.start == token.span.start) {
            Some(name) => painter.name(name, token),
            None => painter.token(token),
        }
    }
    SemanticTokens::new(None, painter.data)
}

struct Painter<'a, 'v> {
    view: &'a View<'v>,
    wanted: Span,
    data: Vec<SemanticToken>,
    /// The line and column of the last token.
    last: (u32, u32),
    /// The number and the bytes of a line, and whether it is ASCII, so that columns are bytes.
    line: (u32, Span, bool),
    /// For each mnemonic, the length and the class of each part.
    mnemonics: FxHashMap<&'a [u8], Vec<(u32, Class)>>,
}

impl Painter<'_, '_> {
    fn name(&mut self, name: &Occurrence, token: Token) {
        let (class, modifiers) = match name.meaning {
            Meaning::Variable(it) if it.specifiers.space == StateSpace::Const => {
                (Class::Variable, READ_ONLY)
            }
            Meaning::Variable(_) => (Class::Variable, 0),
            Meaning::Parameter(_) => (Class::Parameter, 0),
            Meaning::Function(_) => (Class::Function, 0),
            Meaning::Label => (Class::Label, 0),
            Meaning::Special(_) => (Class::Variable, READ_ONLY | BUILT_IN),
        };
        let declares = if name.usage == Usage::Declares { DECLARATION } else { 0 };
        self.paint(token.span, class, modifiers | declares);
    }

    fn token(&mut self, token: Token) {
        use TokenKind::*;
        let text = &self.view.source[token.span.range()];
        let is_target = || str::from_utf8(text).is_ok_and(|it| it.parse::<Target>().is_ok());
        let class = match token.kind {
            LineComment | BlockComment => Class::Comment,
            String | RawSource => Class::String,
            Int | HexSingle | HexDouble | Decimal => Class::Number,
            HashLine | DwarfLine => Class::Directive,
            Directive if token.place == Place::Mnemonic => part_class(&text[1..]),
            Directive if DataType::named(&text[1..]).is_some() => Class::Type,
            Directive => Class::Directive,
            Name | Dotted if text.starts_with(b"%") => Class::Variable,
            Name | Dotted if token.place == Place::Mnemonic => return self.mnemonic(token.span),
            Name if is_reserved(text) || is_target() => Class::Constant,
            _ => return,
        };
        self.paint(token.span, class, 0);
    }

    fn mnemonic(&mut self, span: Span) {
        let text = &self.view.source[span.range()];
        let parts = self.mnemonics.remove(text).unwrap_or_else(|| mnemonic_parts(text));
        parts.iter().fold(span.start, |start, &(length, class)| {
            self.paint(Span::new(start, start + length), class, 0);
            start + length
        });
        self.mnemonics.insert(text, parts);
    }

    /// Most editors want a token for each line of a comment.
    fn paint(&mut self, span: Span, class: Class, modifiers: u32) {
        let (positions, mut start) = (&self.view.positions, span.start);
        while start < span.end {
            if !self.line.1.touches(start) {
                self.enter_line(positions.position(start).line);
            }
            let (line, bytes, is_ascii) = self.line;
            let column = |at: u32| {
                if is_ascii { at - bytes.start } else { positions.position(at).character }
            };
            let end = span.end.min(bytes.end);
            if start < end && self.wanted.start < end && start < self.wanted.end {
                let first = column(start);
                self.data.push(SemanticToken {
                    delta_line: line - self.last.0,
                    delta_start: if line == self.last.0 { first - self.last.1 } else { first },
                    length: column(end) - first,
                    token_type: class as u32,
                    token_modifiers_bitset: modifiers,
                });
                self.last = (line, first);
            }
            start = positions.lines().range(line + 1).start as u32;
        }
    }

    fn enter_line(&mut self, line: u32) {
        let bytes = self.view.positions.lines().range(line);
        self.line = (line, Span::of(bytes.clone()), self.view.source[bytes].is_ascii());
    }
}

/// An instruction that the tables lack is taken to have a name of one part.
fn mnemonic_parts(text: &[u8]) -> Vec<(u32, Class)> {
    let text = str::from_utf8(text).unwrap_or_default();
    let name = Split::of(text).map_or(text.find('.').unwrap_or(text.len()), |it| it.op.name.len());
    let modifiers = text[name..].split('.').skip(1);
    let modifiers = modifiers.map(|part| (part.len() as u32 + 1, part_class(part.as_bytes())));
    std::iter::once((name as u32, Class::Instruction)).chain(modifiers).collect()
}

fn part_class(part: &[u8]) -> Class {
    let modifier = str::from_utf8(part).ok().and_then(Modifier::named);
    if modifier.is_some_and(|it| it.definition().bits > 0) { Class::Type } else { Class::Modifier }
}
