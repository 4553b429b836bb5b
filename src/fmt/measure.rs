//! How wide tokens are on one line.

use crate::ast::line::{Role, Token};
use crate::lexer::{Gap, TokenKind};

/// The spaces before `token` when it shares a line with `previous`.
#[inline(always)]
pub fn spacing(previous: &Token, token: &Token) -> usize {
    let is_attached = (token.role == Role::Attached) | (previous.kind == TokenKind::OpenBrace);
    let stays_attached = token.role == Role::Modifier && previous.span.end == token.span.start;
    usize::from(!is_attached && !stays_attached)
}

/// A gap that shows a token to be in place whatever is before it, by the token's role.
#[inline(always)]
pub fn has_usual_gap(token: &Token) -> bool {
    const USUAL: [Gap; Role::COUNT] = {
        let mut usual = [Gap::NEVER; Role::COUNT];
        usual[Role::Attached as usize] = Gap::NONE;
        usual[Role::Word as usize] = Gap::SPACE;
        usual[Role::Mnemonic as usize] = Gap::SPACE;
        usual[Role::NextOperand as usize] = Gap::SPACE;
        usual
    };
    token.gap == USUAL[token.role as usize]
}

/// The gap that `token` has if it is already in place on the line of `previous`.
#[inline(always)]
pub fn flat_gap(previous: &Token, token: &Token) -> Gap {
    match token.role {
        Role::Modifier | Role::Parameter | Role::Clause => Gap::NEVER,
        _ => Gap::new(0, spacing(previous, token)).unwrap_or(Gap::NEVER),
    }
}

/// The width of `tokens` without any space between them.
#[inline]
pub fn least_width(tokens: &[Token]) -> usize {
    tokens.iter().map(|token| token.span.end - token.span.start).sum::<u32>() as usize
}

/// The width of `tokens` on one line. A mnemonic that `is_respelt` loses the spaces in it.
pub fn flat_width(tokens: &[Token], is_respelt: bool, operand_column: usize) -> usize {
    tokens.array_windows().fold(tokens[0].span.range().len(), |width, [previous, token]| {
        let start = match token.role {
            Role::FirstOperand => operand_column.max(width + 1),
            Role::Modifier if is_respelt => width,
            _ => width + spacing(previous, token),
        };
        start + token.span.range().len()
    })
}

/// Whether only blanks follow `token` on its line of the source.
#[inline]
pub fn ends_line(source: &[u8], token: &Token) -> bool {
    let mut rest = source[token.span.end as usize..].iter();
    rest.find(|&&byte| byte == b'\n' || byte > b' ').is_none_or(|&byte| byte == b'\n')
}

/// Whether the source has a line break in the blanks before `token`.
#[inline]
pub fn follows_break(source: &[u8], token: &Token) -> bool {
    let before = source[..token.span.start as usize].iter().rev();
    let scan = || before.take_while(|&&byte| byte <= b' ').any(|&byte| byte == b'\n');
    token.gap.breaks().map_or_else(scan, |breaks| breaks > 0)
}

/// Whether the source starts a later row of a list with the element at `index`. The line may be
/// broken on either side of the comma.
#[inline]
pub fn starts_row(source: &[u8], tokens: &[Token], index: usize) -> bool {
    if tokens[index].role != Role::Element {
        return false;
    }
    let (before, own) = tokens[..=index].split_at(index - comments_before(tokens, index));
    match before {
        [.., opening] if opening.kind != TokenKind::Comma => false,
        [.., last, comma] if !last.kind.is_trivia() && follows_break(source, comma) => true,
        _ => own.iter().any(|token| follows_break(source, token)),
    }
}

#[inline]
pub fn comments_before(tokens: &[Token], index: usize) -> usize {
    tokens[..index].iter().rev().take_while(|token| token.kind.is_trivia()).count()
}

/// A row of a list, as the source has it.
pub struct SourceRow {
    pub tokens: usize,
    /// Its width without comments, unless a list in it takes several lines.
    pub width: Option<usize>,
    /// Whether another row follows.
    pub is_followed: bool,
}

/// The row that `tokens` start with.
pub fn source_row(source: &[u8], tokens: &[Token]) -> SourceRow {
    let mut row = SourceRow { tokens: tokens.len(), width: None, is_followed: false };
    let (mut width, mut depth, mut is_flat) = (0, 0_usize, true);
    let mut previous: Option<&Token> = None;
    let mut rest = tokens.iter().enumerate();
    while let Some((index, token)) = rest.next() {
        // Most rows of a large table are in place, and so as wide as their text.
        if let count @ 1.. = elements_in_place(&tokens[index..], usize::MAX)
            && let Some((_, last)) = rest.nth(2 * count - 2)
        {
            (width, previous) = (width + token.span.to(last.span).range().len(), Some(last));
            continue;
        } else if depth > 0 {
            is_flat &=
                !follows_break(source, token) && !forces_break(source, &tokens[index - 1], token);
        } else if token.kind == TokenKind::CloseBrace
            || (index > 0 && starts_row(source, tokens, index))
        {
            (row.tokens, row.is_followed) = (index, token.role == Role::Element);
            break;
        }
        match token.kind {
            TokenKind::OpenBrace => depth += 1,
            TokenKind::CloseBrace => depth -= 1,
            kind if kind.is_trivia() => continue,
            _ => {}
        }
        width += previous.map_or(0, |previous| spacing(previous, token)) + token.span.range().len();
        previous = Some(token);
    }
    SourceRow { width: (is_flat && depth == 0).then_some(width), ..row }
}

/// Whether `tokens` have to take several lines, however short they are.
pub fn must_break(source: &[u8], tokens: &[Token]) -> bool {
    (1..tokens.len()).any(|index| {
        forces_break(source, &tokens[index - 1], &tokens[index])
            || starts_row(source, tokens, index)
    })
}

/// How many times, up to `most`, `tokens` start with a comma and an element that are in place.
#[inline]
pub fn elements_in_place(tokens: &[Token], most: usize) -> usize {
    let is_in_place = |[comma, element]: &&[Token; 2]| {
        (comma.kind, comma.gap) == (TokenKind::Comma, Gap::NONE)
            && (element.role, element.gap) == (Role::Element, Gap::SPACE)
            && element.kind != TokenKind::OpenBrace
    };
    tokens.as_chunks().0.iter().take(most).take_while(is_in_place).count()
}

/// Whether `token` cannot share a line with what is around it.
#[inline]
fn forces_break(source: &[u8], previous: &Token, token: &Token) -> bool {
    match token.kind {
        TokenKind::LineComment | TokenKind::HashLine => true,
        TokenKind::BlockComment => {
            source[previous.span.end as usize..token.span.end as usize].contains(&b'\n')
        }
        _ => matches!(token.role, Role::Parameter | Role::Clause),
    }
}

/// How many of `tokens` make up the element or entry that they start with, and its width without
/// comments. It stops once the width passes `limit`.
pub fn item(tokens: &[Token], limit: usize) -> (usize, usize) {
    let (mut width, mut depth, mut previous) = (0, 0_usize, None);
    for (index, token) in tokens.iter().enumerate().filter(|(_, token)| !token.kind.is_trivia()) {
        let starts_another =
            previous.is_some() && !matches!(token.role, Role::Word | Role::Attached);
        if width > limit || (depth == 0 && (starts_another || token.kind == TokenKind::CloseBrace))
        {
            return (index, width);
        }
        match token.kind {
            TokenKind::OpenBrace => depth += 1,
            TokenKind::CloseBrace => depth -= 1,
            _ => {}
        }
        width += previous.map_or(0, |previous| spacing(previous, token)) + token.span.range().len();
        previous = Some(token);
    }
    (tokens.len(), width)
}

/// The elements in a row of the list whose elements start `tokens`: `most`, halved until any row
/// fits in `room`. A list of lists has one a row.
pub fn row_length(tokens: &[Token], most: usize, room: usize) -> usize {
    let (mut widest, mut width) = (0, 0);
    // Most lists are of single integers.
    let is_plain = |[element, comma]: &&[Token; 2]| {
        (element.kind, element.role, comma.kind)
            == (TokenKind::Int, Role::Element, TokenKind::Comma)
    };
    let mut plain = 0;
    for [element, _] in tokens.as_chunks().0.iter().take_while(is_plain) {
        (widest, plain) = (widest.max(element.span.range().len() + 1), plain + 2);
    }
    for token in &tokens[plain..] {
        match token.kind {
            TokenKind::OpenBrace => return 1,
            TokenKind::CloseBrace => break,
            kind if kind.is_trivia() => continue,
            _ => {}
        }
        let before = if token.role == Role::Element {
            0
        } else {
            width + usize::from(token.role == Role::Word)
        };
        width = before + (token.span.end - token.span.start) as usize;
        widest = widest.max(width);
    }
    let mut length = most;
    while length > 1 && length * (widest + 1) - 1 > room {
        length /= 2;
    }
    length
}
