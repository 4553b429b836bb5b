//! What the author most likely meant, for the syntax errors that newcomers often make.

use super::errors::is_statement_directive;
use super::function::is_function_directive;
use crate::ast::line::Token;
use crate::isa::tables::is_opcode;
use crate::isa::{DataType, StateSpace};
use crate::lexer::TokenKind;
use crate::source::Span;

/// The last token of an instruction that stops short, if the parser has run on into the next line.
/// That line may begin with `found`, or with a word that has been `taken` for an operand.
pub fn unfinished(source: &[u8], taken: &[Token], found: Token) -> Option<Span> {
    use TokenKind::*;
    let text = |token: &Token| &source[token.span.range()];
    let mut code = taken.iter().filter(|token| !token.kind.is_trivia());
    code.clone().next().filter(|first| first.kind == At || is_opcode(text(first)))?;
    let (last, before_last) = (code.next_back()?, code.next_back());
    let is_apart =
        |one: &Token, next: &Token| source[one.span.to(next.span).range()].contains(&b'\n');
    let is_mnemonic = |token: &Token| token.kind.is_word() && is_opcode(text(token));
    let closes_block = found.kind == CloseBrace && !taken.iter().any(|it| it.kind == OpenBrace);
    let is_labelled = source.get(found.span.end as usize) == Some(&b':');
    let starts_statement = found.kind == At
        || is_labelled
        || is_mnemonic(&found)
        || is_statement_directive(text(&found));
    if is_apart(last, &found) && (starts_statement || closes_block) {
        return Some(last.span);
    }
    let is_label = last.kind == Name && found.kind == Colon;
    before_last.filter(|it| is_apart(it, last) && (is_mnemonic(last) || is_label)).map(|it| it.span)
}

fn is_linkage(word: &[u8]) -> bool {
    matches!(word, b".extern" | b".visible" | b".weak" | b".common")
}

/// As [`hint`], for the slips that one replacement mends.
pub fn remedy(
    source: &[u8],
    taken: &[Token],
    found: Token,
) -> Option<(&'static str, Span, String)> {
    use TokenKind::{Assign, CloseBrace, CloseParen, Comma, Decimal, Directive, Semicolon};
    let text = |span: Span| String::from_utf8_lossy(&source[span.range()]);
    let (previous, word) = (taken.iter().rfind(|token| !token.kind.is_trivia()), text(found.span));
    let is_space = |span| {
        text(span).strip_prefix('.').and_then(|it| StateSpace::named(it.as_bytes())).is_some()
    };
    Some(match (previous, found.kind) {
        (_, Decimal) if word.ends_with('.') && taken.iter().all(|it| it.kind != Assign) => {
            ("put a space before the `.`", Span::at(found.span.end - 1), " ".into())
        }
        (Some(comma), CloseParen | CloseBrace | Semicolon) if comma.kind == Comma => {
            ("remove the `,` before it", comma.span, String::new())
        }
        (Some(space), Directive) if is_linkage(word.as_bytes()) && is_space(space.span) => {
            let between = text(Span::new(space.span.end, found.span.start));
            let swapped = format!("{word}{between}{}", text(space.span));
            ("the linkage comes first", space.span.to(found.span), swapped)
        }
        (None, Directive)
            if let Some((space @ (".shared" | ".param"), _)) = word.split_once("::") =>
        {
            ("the part from `::` on is only for instructions", found.span, space.into())
        }
        _ => return None,
    })
}

/// The help for `found`, a token that cannot follow the statement so far, `taken`.
pub fn hint(source: &[u8], taken: &[Token], found: Token) -> Option<&'static str> {
    use TokenKind::*;
    let text = |token: &Token| &source[token.span.range()];
    let code = || taken.iter().filter(|token| !token.kind.is_trivia());
    let (first, previous) = (code().next().map(text), code().next_back());
    let before_previous = code().nth_back(1).map(text);
    let has = |kind| code().any(|token| token.kind == kind);
    let is_type = |word: &[u8]| word.strip_prefix(b".").and_then(DataType::named).is_some();
    let in_brackets = code().rfind(|it| matches!(it.kind, OpenBracket | CloseBracket));
    let in_brackets = in_brackets.is_some_and(|it| it.kind == OpenBracket);
    let is_instruction = first.is_some_and(|word| !word.starts_with(b"."));
    let (word, after) = (text(&found), previous.map_or(&b""[..], text));
    Some(match (previous.map(|it| it.kind), found.kind) {
        (Some(Plus), Name) if in_brackets => {
            "an address is one register or variable, then `+` and a constant; compute any other with `add`"
        }
        (Some(Name), Star) if in_brackets => "an address has no scale; compute it with `mad`",
        (Some(Plus), Name) => "only a constant can follow `+`",
        (Some(Name), Name | Int) if is_instruction && before_previous.is_some() => {
            "operands are separated by `,`, and a statement ends with `;`"
        }
        (_, Colon) if first == Some(b"@") => "a label cannot have a guard; put the guard after it",
        (Some(Name), OpenBrace | At) if first == Some(b"@") && code().count() <= 3 => {
            "each instruction has its own guard, and only one; combine predicates with `and.pred`"
        }
        (Some(Int), Plus | Minus | Star | Slash | ShiftLeft) if !has(Assign) => {
            "only a plain number can stand here, not an expression"
        }
        (Some(Greater), Assign | OpenBracket) => {
            "a range of names takes no initial value and no size"
        }
        (Some(OpenBracket), CloseBracket) if !is_instruction => {
            "only the first size of an array can be left out"
        }
        (_, String) if has(Assign) => {
            "PTX has no string values; list the bytes, as in `{104, 105, 0}`"
        }
        (_, Directive) if word == b".align" && is_type(after) => "`.align` comes before the type",
        (_, Directive) if word == b".v3" => "a vector has 2 or 4 elements",
        (_, Directive) if is_linkage(word) && is_linkage(after) => "a declaration has one linkage",
        (None, Directive) if is_type(word) => {
            "a declaration starts with a state space, such as `.reg`"
        }
        (None, Directive) if is_function_directive(word) => {
            "it belongs between a function's parameters and its `{`"
        }
        _ => return None,
    })
}
