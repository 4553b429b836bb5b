//! Rust's `asm!`.

use bstr::ByteSlice;
use ra_ap_rustc_lexer::{FrontmatterAllowed, LiteralKind, TokenKind as Kind, tokenize};
use rustc_hash::FxHashMap;

use super::{Host, Lexeme, Scan, as_text};
use crate::inline_asm::dialect::Dialect;
use crate::inline_asm::literal::{HOLE, is_hole, is_name_byte, leading, leading_number, unescape};
use crate::inline_asm::statement::{
    AsmOperand, AsmStatement, Constraint, Direction, Element, MustWrite, Processor, Promise,
};
use crate::inline_asm::template::{Escape, Sequence, Template};
use crate::isa::DataType;
use crate::source::Span;
use crate::source::map::MappedText;

const DIALECT: Dialect = Dialect {
    sigil: '$',
    is_numbered: false,
    chooser: "register class",
    registers: &[("reg16", DataType::B16), ("reg32", DataType::B32), ("reg64", DataType::B64)],
    has_untyped_floats: true,
    for_constant: "use a `const` operand",
    for_volatile: "remove the option `pure`",
    for_clobber: "remove the option `nomem`",
    for_output: "make it `out` or `inout`",
    for_update: "make it `inout`",
    respell: |text, direction, _| {
        let keyword = if direction == Direction::Out { "out" } else { "inout" };
        Some(format!("{keyword}{}", &text[text.find('(')?..]))
    },
};

/// How deep `concat!` is followed.
const MOST_NESTED: usize = 16;

#[derive(Clone, Copy)]
struct Token<'s> {
    kind: Kind,
    text: &'s str,
    span: Span,
}

fn tokens(source: &str) -> impl Iterator<Item = Token<'_>> {
    let mut end = 0;
    let tokens = tokenize(source, FrontmatterAllowed::No).map(move |token| {
        let span = Span::new(end, end + token.len);
        end = span.end;
        Token { kind: token.kind, text: &source[span.range()], span }
    });
    tokens.filter(|token| token.kind != Kind::Whitespace)
}

impl Token<'_> {
    fn is_comment(&self) -> bool {
        matches!(self.kind, Kind::LineComment { .. } | Kind::BlockComment { .. })
    }

    /// What it adds to the number of open brackets.
    fn nesting(&self) -> isize {
        match self.kind {
            Kind::OpenParen | Kind::OpenBracket | Kind::OpenBrace => 1,
            Kind::CloseParen | Kind::CloseBracket | Kind::CloseBrace => -1,
            _ => 0,
        }
    }
}

pub fn lexemes(source: &[u8]) -> Vec<(Lexeme, Span)> {
    let lexeme =
        |it: Token| (if it.is_comment() { Lexeme::Comment } else { Lexeme::Code }, it.span);
    tokens(&as_text(source)).map(lexeme).collect()
}

pub fn scan(source: &[u8]) -> Scan {
    let mut scan = Scan::default();
    if !source.contains_str("asm!") {
        return scan;
    }
    let is_for_gpu =
        ["nvptx", "ptx-kernel", "cuda", "gpu_only"].iter().any(|it| source.contains_str(it));
    let in_file = if is_for_gpu { Processor::MaybeGpu } else { Processor::Unknown };
    let text = as_text(source);
    let mut tokens = tokens(&text).filter(|it| !it.is_comment()).peekable();
    let mut processor = in_file;
    while let Some(token) = tokens.next() {
        // The last architecture that was named is the best guess for a statement without operands.
        if token.text == "target_arch" && tokens.next_if(|it| it.kind == Kind::Eq).is_some() {
            let is_nvptx = tokens.peek().is_some_and(|it| it.text.contains("nvptx"));
            processor = if is_nvptx { in_file } else { Processor::Unknown };
        } else if token.text == "asm"
            && tokens.next_if(|it| it.kind == Kind::Bang).is_some()
            && tokens.next_if(|it| it.nesting() > 0).is_some()
        {
            let (mut inside, mut depth) = (Vec::new(), 1);
            let close = tokens.find(|&it| {
                depth += it.nesting();
                inside.extend((depth > 0).then_some(it));
                depth == 0
            });
            let span = token.span.to(close.unwrap_or(token).span);
            scan.places.push(span);
            scan.statements.extend(close.and_then(|_| statement(source, span, &inside, processor)));
        }
    }
    scan
}

fn arguments<'t, 's>(tokens: &'t [Token<'s>]) -> impl Iterator<Item = &'t [Token<'s>]> {
    let mut depth = 0;
    let parts = tokens.split(move |token| {
        depth += token.nesting();
        depth == 0 && token.kind == Kind::Comma
    });
    parts.filter(|part| !part.is_empty())
}

fn statement(
    source: &[u8],
    span: Span,
    tokens: &[Token],
    mut processor: Processor,
) -> Option<AsmStatement> {
    let (mut raw, mut operands, mut names) = (MappedText::default(), vec![], FxHashMap::default());
    let (mut options, mut knows_operands) = (Vec::new(), true);
    for argument in arguments(tokens) {
        let (name, rest) = match argument {
            [name, Token { kind: Kind::Eq, .. }, rest @ ..] => (Some(name.text), rest),
            _ => (None, argument),
        };
        match rest.first()?.text {
            // An attribute may leave out any part.
            "#" | "clobber_abi" => return None,
            "options" => options.extend(rest.iter().map(|it| it.text)),
            _ if let Some(operand) = operand(rest) => {
                names.extend(
                    name.map(|name| (name.trim_start_matches("r#").as_bytes(), operands.len())),
                );
                operands.push(operand);
            }
            // An argument of the macro around it.
            _ if !operands.is_empty() => knows_operands = false,
            _ => {
                if raw.end() > 0 {
                    raw.push(b"\n", Span::at(raw.origin(raw.end()).0.end));
                }
                knows_operands &= add_text(&mut raw, source, argument, 0);
            }
        }
    }
    if operands.iter().any(|it| it.constraint == Constraint::Foreign) {
        return None;
    } else if operands.iter().any(|it| matches!(it.constraint, Constraint::Register(_))) {
        processor = Processor::Nvptx;
    }
    if !knows_operands {
        operands.clear();
    }
    let (special, mut next): (&[u8], _) = (if options.contains(&"raw") { b"" } else { b"{}" }, 0..);
    let template = Template::of(&raw, &DIALECT, &operands, special, |text| {
        sequence(text, |name| match leading_number(name) {
            _ if name.is_empty() => next.next().unwrap_or_default(),
            Some((index, _)) => index,
            None => names.get(name).copied().unwrap_or(operands.len()),
        })
    });
    Some(AsmStatement {
        span,
        dialect: &DIALECT,
        processor,
        template,
        operands,
        knows_operands,
        volatile: Promise::made_if(!options.contains(&"pure")),
        clobber: Promise::made_if(!options.contains(&"nomem")),
        unsupported: Vec::new(),
    })
}

/// Adds a part of a template. False means that it has a hole that may hold operands.
fn add_text(raw: &mut MappedText, source: &[u8], tokens: &[Token], depth: usize) -> bool {
    let span = tokens[0].span.to(tokens[tokens.len() - 1].span);
    let path = tokens.iter().take_while(|it| matches!(it.kind, Kind::Ident | Kind::Colon)).count();
    match &tokens[path.saturating_sub(1)..] {
        [Token { kind: Kind::Literal { kind, suffix_start }, .. }] => {
            let inside =
                |open, close| Span::new(span.start + open, span.start + suffix_start - close);
            match *kind {
                LiteralKind::Str { terminated: true } | LiteralKind::Char { terminated: true } => {
                    unescape(raw, Host::Rust, source, inside(1, 1));
                }
                LiteralKind::RawStr { n_hashes: Some(hashes) } => {
                    raw.copy(source, inside(u32::from(hashes) + 2, u32::from(hashes) + 1));
                }
                _ if let Some(value) = integer(tokens) => {
                    _ = raw.push(value.to_string().as_bytes(), span)
                }
                _ => _ = raw.push(&[HOLE], span),
            }
            true
        }
        [Token { text: "concat", .. }, Token { text: "!", .. }, _, parts @ .., _]
            if depth < MOST_NESTED =>
        {
            let unknown = arguments(parts).filter(|part| !add_text(raw, source, part, depth + 1));
            unknown.count() == 0
        }
        [Token { text: "stringify", .. }, Token { text: "!", .. }, _, inside @ .., _] => {
            match inside {
                [word] => raw.copy(source, word.span),
                _ => raw.push(&[HOLE], span),
            };
            true
        }
        _ => {
            raw.push(&[HOLE], span);
            false
        }
    }
}

fn integer(tokens: &[Token]) -> Option<u64> {
    let [Token { kind: Kind::Literal { suffix_start, .. }, text, .. }] = tokens else {
        return None;
    };
    text[..*suffix_start as usize].replace('_', "").parse().ok()
}

fn operand(tokens: &[Token]) -> Option<AsmOperand> {
    let (keyword, span) = (tokens[0].text, tokens[0].span.to(tokens[tokens.len() - 1].span));
    let direction = match keyword {
        "const" => {
            let operand = AsmOperand::new(span, Constraint::Integer, Direction::In);
            return Some(AsmOperand { literal: integer(&tokens[1..]), ..operand });
        }
        "sym" | "label" => return Some(AsmOperand::new(span, Constraint::Any, Direction::In)),
        "in" => Direction::In,
        "out" | "lateout" => Direction::Out,
        "inout" | "inlateout" => Direction::InOut,
        _ => return None,
    };
    let close = tokens.iter().position(|it| it.kind == Kind::CloseParen)?;
    let constraint = match tokens.get(2..close)? {
        [class] => DIALECT
            .register(class.text.as_bytes())
            .map_or(Constraint::Foreign, Constraint::Register),
        _ => Constraint::Any,
    };
    let value = &tokens[close + 1..];
    let is_scratch = matches!(value, [Token { text: "_", .. }]);
    Some(AsmOperand {
        constraint_span: span.to(tokens[close].span),
        is_early_clobber: !keyword.contains("late"),
        literal: integer(value),
        element: Element::of(value.iter().map(|it| it.text).collect::<String>().as_bytes()),
        // rustc itself warns of a value that is assigned and never read.
        must_write: if is_scratch { MustWrite::Never } else { MustWrite::Sometimes },
        ..AsmOperand::new(span, constraint, direction)
    })
}

/// Reads what starts with a brace. `number` gives the operand for what stands before any `:`.
fn sequence(text: &[u8], number: impl FnOnce(&[u8]) -> usize) -> (Sequence<'_>, usize) {
    if text.get(1) == text.first() {
        return (Sequence::Text(&text[..1]), 2);
    }
    let inside =
        leading(&text[1..], |it| is_name_byte(it) || !it.is_ascii() || b": ".contains(&it));
    if text[0] != b'{' || text.get(1 + inside.len()) != Some(&b'}') {
        return (Sequence::Slip(&text[..1], Escape::Stray), 1);
    }
    let operand = match inside.iter().any(|&byte| is_hole(byte)) {
        true => Sequence::Unknown,
        false => Sequence::Operand(number(leading(inside, |byte| byte != b':').trim_ascii())),
    };
    (operand, inside.len() + 2)
}
