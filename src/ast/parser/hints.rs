//! What the author most likely meant, for the syntax errors that newcomers often make.

use super::function::is_function_directive;
use crate::ast::line::Token;
use crate::isa::{DataType, StateSpace};
use crate::lexer::TokenKind;

/// The help for `found`, a token that cannot follow the statement so far, `taken`.
pub fn hint(source: &[u8], taken: &[Token], found: Token) -> Option<&'static str> {
    use TokenKind::*;
    let text = |token: &Token| &source[token.span.range()];
    let code = || taken.iter().filter(|token| !token.kind.is_trivia());
    let (first, previous) = (code().next().map(text), code().next_back());
    let before_previous = code().nth_back(1).map(text);
    let has = |kind| code().any(|token| token.kind == kind);
    let is_type = |word: &[u8]| word.strip_prefix(b".").and_then(DataType::named).is_some();
    let is_space = |word: &[u8]| word.strip_prefix(b".").and_then(StateSpace::named).is_some();
    let is_linkage = |word: &[u8]| matches!(word, b".extern" | b".visible" | b".weak" | b".common");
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
        (_, Decimal) if word.ends_with(b".") && !has(Assign) => "put a space before the `.`",
        (Some(Greater), Assign | OpenBracket) => {
            "a range of names takes no initial value and no size"
        }
        (Some(OpenBracket), CloseBracket) if !is_instruction => {
            "only the first size of an array can be left out"
        }
        (_, String) if has(Assign) => {
            "PTX has no string values; list the bytes, as in `{104, 105, 0}`"
        }
        (Some(Comma), CloseParen | CloseBrace | Semicolon) => "remove the `,` before it",
        (_, Directive) if word == b".align" && is_type(after) => "`.align` comes before the type",
        (_, Directive) if word == b".v3" => "a vector has 2 or 4 elements",
        (_, Directive) if is_linkage(word) && is_linkage(after) => "a declaration has one linkage",
        (_, Directive) if is_linkage(word) && is_space(after) => "the linkage comes first",
        (None, Directive) if word.starts_with(b".shared::") || word.starts_with(b".param::") => {
            "the part from `::` on is only for instructions"
        }
        (None, Directive) if is_type(word) => {
            "a declaration starts with a state space, such as `.reg`"
        }
        (None, Directive) if is_function_directive(word) => {
            "it belongs between a function's parameters and its `{`"
        }
        _ => return None,
    })
}
