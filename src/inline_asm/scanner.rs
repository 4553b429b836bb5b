//! Finds the `asm` statements of a C++ source, in one pass that never goes back.

use std::borrow::Cow;

use logos::Logos;
use memchr::memmem;
use smallvec::SmallVec;

use super::literal::MappedText;
use super::statement::{AsmOperand, AsmStatement, Constraint, Direction};
use super::token::Token;
use crate::source::Span;

#[derive(Default)]
pub struct Scan {
    pub statements: Vec<AsmStatement>,
    /// The place of each of those, and of each that a macro or an `#if` cuts or switches off.
    pub places: Vec<Span>,
}

struct Scanner<'s> {
    source: &'s [u8],
    lexer: logos::Lexer<'s, Token>,
    /// The next token. It is never a comment.
    token: Token,
    span: Span,
    previous: Span,
    /// How many conditionals are open from an `#if 0` on.
    disabled: usize,
}

pub fn scan(source: &[u8]) -> Scan {
    let mut scan = Scan::default();
    // Most files have no candidate, and nothing after the last one has to be read.
    let Some(last) = memmem::find_iter(source, b"asm").last() else { return scan };
    let (span, lexer) = (Span::default(), Token::lexer(source));
    let mut scanner =
        Scanner { source, lexer, token: Token::Other, span, previous: span, disabled: 0 };
    while scanner.span.start as usize <= last && scanner.token != Token::End {
        if scanner.token == Token::Directive {
            scanner.directive();
        }
        let is_keyword = scanner.token == Token::Asm;
        let keyword = scanner.bump();
        if is_keyword && let Some(says_volatile) = scanner.qualifiers() {
            let statement = scanner.statement(keyword, says_volatile);
            scan.statements.extend(statement.filter(|_| scanner.disabled == 0));
            scan.places.push(keyword.to(scanner.previous));
        }
    }
    scan
}

impl<'s> Scanner<'s> {
    fn bump(&mut self) -> Span {
        self.previous = self.span;
        loop {
            self.token = self.lexer.next().map_or(Token::End, |it| it.unwrap_or(Token::Other));
            if self.token != Token::Comment {
                self.span = Span::of(self.lexer.span());
                return self.previous;
            }
        }
    }

    fn eat(&mut self, token: Token) -> Option<Span> {
        (self.token == token).then(|| self.bump())
    }

    /// `#if 0` is the one condition that is known without a preprocessor.
    fn directive(&mut self) {
        let is_zero = || {
            let rest = self.source[self.span.end as usize..].trim_ascii_start();
            let mut after = rest.iter().skip(1).skip_while(|byte| b" \t".contains(byte));
            rest.starts_with(b"0") && after.next().is_none_or(|byte| b"/\r\n".contains(byte))
        };
        self.disabled = match (self.source[self.span.range()][1..].trim_ascii(), self.disabled) {
            (b"if", 0) => usize::from(is_zero()),
            (_, 0) | (b"else" | b"elif" | b"elifdef" | b"elifndef", 1) => 0,
            (b"if" | b"ifdef" | b"ifndef", depth) => depth + 1,
            (b"endif", depth) => depth - 1,
            (_, depth) => depth,
        };
    }

    /// Takes adjacent string literals. There is at least one.
    fn literals(&mut self) -> Option<SmallVec<[Span; 1]>> {
        let literals: SmallVec<_> = std::iter::from_fn(|| self.eat(Token::String)).collect();
        (!literals.is_empty()).then_some(literals)
    }

    /// Takes a constraint or a clobber, and gives its place and its text.
    fn short_string(&mut self) -> Option<(Span, Cow<'s, [u8]>)> {
        let literals = self.literals()?;
        let span = literals[0].to(self.previous);
        Some(match &self.source[span.range()] {
            [b'"', text @ .., b'"'] if !text.iter().any(|byte| b"\"\\".contains(byte)) => {
                (span, Cow::Borrowed(text))
            }
            _ => (span, Cow::Owned(MappedText::of_literals(self.source, &literals).bytes)),
        })
    }

    /// Takes all up to the `(`, if this is a statement, and says whether it is volatile.
    fn qualifiers(&mut self) -> Option<bool> {
        let mut is_volatile = false;
        while let Some(word) = self.eat(Token::Word) {
            is_volatile |=
                !matches!(&self.source[word.range()], b"inline" | b"__inline" | b"__inline__");
        }
        self.eat(Token::OpenParen).map(|_| is_volatile)
    }

    fn statement(&mut self, keyword: Span, says_volatile: bool) -> Option<AsmStatement> {
        let literals = self.literals()?.into_vec();
        let (mut operands, mut colons) = (Vec::new(), 0);
        let (mut clobbers_memory, mut clobbers_others) = (false, false);
        while colons < 3 && self.eat(Token::Colon).is_some() {
            colons += 1;
            let mut has_more = !matches!(self.token, Token::Colon | Token::CloseParen);
            while has_more {
                if colons < 3 {
                    operands.push(self.operand(colons == 1)?);
                } else if self.eat(Token::Word).is_some() || *self.short_string()?.1 == *b"memory" {
                    clobbers_memory = true;
                } else {
                    clobbers_others = true;
                }
                // nvcc does without the comma.
                has_more = self.eat(Token::Comma).is_some() || self.token == Token::String;
            }
        }
        let last_part_end = self.previous.end;
        let span = keyword.to(self.eat(Token::CloseParen)?);
        tie(&mut operands);
        Some(AsmStatement {
            span,
            keyword,
            says_volatile,
            literals,
            operands,
            colons,
            last_part_end,
            clobbers_memory,
            clobbers_others,
        })
    }

    fn operand(&mut self, is_among_outputs: bool) -> Option<AsmOperand> {
        let mut name = None;
        if self.eat(Token::OpenBracket).is_some() {
            name = Some(self.eat(Token::Word)?);
            self.eat(Token::CloseBracket)?;
        }
        let (constraint_span, text) = self.short_string()?;
        let (marks, letters) =
            text.split_at(text.iter().take_while(|byte| b"=+&".contains(byte)).count());
        let direction = match marks.iter().find(|&&mark| mark != b'&') {
            Some(b'=') => Direction::Out,
            Some(_) => Direction::InOut,
            None => Direction::In,
        };
        Some(AsmOperand {
            name,
            constraint_span,
            expression: self.parenthesised()?,
            constraint: Constraint::of(letters),
            direction,
            is_early_clobber: marks.contains(&b'&'),
            is_among_outputs,
        })
    }

    fn parenthesised(&mut self) -> Option<Span> {
        let (open, mut depth) = (self.eat(Token::OpenParen)?, 0_usize);
        loop {
            match self.token {
                Token::CloseParen if depth == 0 => {
                    return Some(Span::new(open.end, self.bump().start));
                }
                Token::CloseParen => depth -= 1,
                Token::OpenParen => depth += 1,
                Token::Semicolon | Token::Asm | Token::End => return None,
                _ => {}
            }
            self.bump();
        }
    }
}

/// An output that an input is tied to starts with a value.
fn tie(operands: &mut [AsmOperand]) {
    for index in 0..operands.len() {
        let Constraint::Tied(output) = operands[index].constraint else { continue };
        match operands[..index].get_mut(output).filter(|output| output.is_among_outputs) {
            Some(output) => output.direction = Direction::InOut,
            None => operands[index].constraint = Constraint::Foreign,
        }
    }
}
