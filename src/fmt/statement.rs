//! Lays out the tokens of one statement: on one line if it can, and otherwise broken.

use std::borrow::Cow;
use std::ops::Range;

use super::measure::{self, comments_before, follows_break, spacing, starts_row};
use super::output::Indent;
use super::printer::{Printer, Tail};
use super::style::ModifierOrder;
use crate::ast::line::{Line, LineKind, Role, Token};
use crate::isa::Mnemonic;
use crate::isa::tables::is_opcode;
use crate::lexer::TokenKind;
use crate::source::Span;

const VECTOR_ROW: usize = 8;
const DATA_ROW: usize = 16;

/// The tokens of a mnemonic, and what to print in their place.
pub(super) type Respelling<'m> = (Range<usize>, Cow<'m, str>);

/// The state of a statement that takes several lines.
pub(super) struct Broken {
    is_instruction: bool,
    base: Indent,
    /// Where the entries of a list of names go on.
    entries: Indent,
    /// The first name of a declaration that has comments between its names.
    first_name: Option<Span>,
    lists: Vec<List>,
    previous: Token,
}

struct List {
    rows: Indent,
    /// Where its `}` goes, if it has a line of its own.
    closing: Option<Indent>,
    /// `None` until it has been measured.
    row_length: Option<usize>,
    in_row: usize,
    /// Whether the source breaks it into rows.
    has_rows: bool,
    /// Whether it is, or is at, a row of the source that is known to fit.
    is_kept: bool,
}

/// Whether the name at `index` follows a comment, in a list of names.
fn is_commented_entry(tokens: &[Token], index: usize) -> bool {
    tokens[index].role == Role::Entry && comments_before(tokens, index) > 0
}

/// Whether the source has the name at `index` on the line after a comment.
fn follows_remark(source: &[u8], tokens: &[Token], index: usize) -> bool {
    is_commented_entry(tokens, index) && follows_break(source, &tokens[index])
}

fn first_name(tokens: &[Token]) -> Option<Span> {
    let specifiers = tokens.iter().skip_while(|token| token.kind != TokenKind::Directive);
    { specifiers }.find(|token| token.kind == TokenKind::Name).map(|token| token.span)
}

impl List {
    fn hanging(rows: Indent, row_length: Option<usize>) -> Self {
        Self { rows, closing: None, row_length, in_row: 0, has_rows: false, is_kept: false }
    }
}

impl Printer<'_> {
    /// The space before the first token is in place.
    #[inline]
    pub(super) fn statement(&mut self, line: &Line, tokens: &[Token]) {
        let respelling = match line.kind {
            LineKind::Open | LineKind::Close => {
                self.tail = Tail::Brace;
                return self.out.token(&tokens[0]);
            }
            LineKind::Opaque => return self.as_written(tokens),
            LineKind::Instruction(mnemonic) if mnemonic.canonical().is_some() => {
                self.respelling(mnemonic, tokens)
            }
            _ => None,
        };
        let is_instruction = matches!(line.kind, LineKind::Instruction(_));
        if line.unfinished || self.unfinished.is_some() {
            let state = self.broken(is_instruction, tokens, None);
            self.unfinished = line.unfinished.then_some(state);
        } else {
            self.whole(is_instruction, tokens, respelling.as_ref());
        }
    }

    /// Lays out a statement that has all its tokens here.
    #[inline(always)]
    pub(super) fn whole(
        &mut self,
        is_instruction: bool,
        tokens: &[Token],
        respelling: Option<&Respelling>,
    ) {
        if respelling.is_none() && self.is_in_place(tokens) {
            self.out.pass(tokens[tokens.len() - 1].span.end);
        } else if self.fits(is_instruction, tokens, respelling.is_some()) {
            self.flat(tokens, respelling, self.out.column + self.style.operand_column);
        } else {
            self.broken(is_instruction, tokens, respelling);
        }
    }

    /// Whether the source already has the statement on one line, as it should be.
    #[inline]
    fn is_in_place(&self, tokens: &[Token]) -> bool {
        let (start, end) = (tokens[0].span.start, tokens[tokens.len() - 1].span.end);
        let is_spaced = |[previous, token]: &[Token; 2]| {
            if token.role != Role::FirstOperand {
                return token.gap == measure::flat_gap(previous, token);
            }
            let written = (previous.span.end - start) as usize;
            token.gap.is(0, self.style.operand_column.saturating_sub(written).max(1))
        };
        self.out.column + (end - start) as usize <= self.style.line_width
            && !tokens[0].kind.is_free_text()
            && tokens
                .array_windows()
                .all(|pair| measure::has_usual_gap(&pair[1]) || is_spaced(pair))
    }

    #[inline(never)]
    fn as_written(&mut self, tokens: &[Token]) {
        self.unfinished = None;
        for token in tokens {
            self.out.keep(token.span.start);
            // A comment that is never closed has line endings too.
            if token.kind == TokenKind::Invalid {
                self.out.keep(token.span.end)
            } else {
                self.out.token(token)
            }
            self.follow_fences(token);
        }
        self.tail = Tail::Code;
    }

    /// A mnemonic with a comment in it keeps its order, so that the comment keeps its place.
    #[inline(never)]
    pub(super) fn respelling<'m>(
        &self,
        mnemonic: &'m Mnemonic,
        tokens: &[Token],
    ) -> Option<Respelling<'m>> {
        let canonical = mnemonic.canonical()?;
        let start = tokens.iter().position(|token| token.role == Role::Mnemonic)?;
        let end = start
            + 1
            + tokens[start + 1..].iter().take_while(|token| token.role == Role::Modifier).count();
        if tokens[end..].iter().find(|token| !token.kind.is_trivia())?.role == Role::Modifier {
            return None;
        }
        let spelling = match self.style.modifier_order {
            ModifierOrder::Canonical => Cow::Borrowed(canonical),
            ModifierOrder::Keep if end > start + 1 => Cow::Owned(mnemonic.joined()?.into()),
            ModifierOrder::Keep => return None,
        };
        Some((start..end, spelling))
    }

    #[inline(never)]
    fn fits(&self, is_instruction: bool, tokens: &[Token], is_respelt: bool) -> bool {
        let (source, style) = (self.out.source, self.style);
        measure::least_width(tokens) <= style.line_width
            && self.out.column + measure::flat_width(tokens, is_respelt, style.operand_column)
                <= style.line_width
            && !measure::must_break(source, tokens)
            && (is_instruction || !(0..tokens.len()).any(|at| follows_remark(source, tokens, at)))
    }

    /// Prints the token at `index`, or the mnemonic that it starts, and gives the next index.
    #[inline(always)]
    fn word(&mut self, tokens: &[Token], index: usize, respelling: Option<&Respelling>) -> usize {
        if let Some((range, spelling)) =
            respelling.filter(|it| it.0.start == index && !self.out.is_verbatim())
        {
            self.out.respell(tokens[range.end - 1].span.end, spelling.as_bytes());
            return range.end;
        }
        self.out.token(&tokens[index]);
        index + 1
    }

    #[inline(never)]
    pub(super) fn flat(
        &mut self,
        tokens: &[Token],
        respelling: Option<&Respelling>,
        operand_column: usize,
    ) {
        let mut index = self.word(tokens, 0, respelling);
        while let Some(token) = tokens.get(index) {
            match token.role {
                Role::FirstOperand => self.out.pad(token, operand_column),
                _ => self.out.spaces(token, spacing(&tokens[index - 1], token)),
            }
            index = self.word(tokens, index, respelling);
        }
    }

    #[inline(never)]
    fn broken(
        &mut self,
        is_instruction: bool,
        tokens: &[Token],
        respelling: Option<&Respelling>,
    ) -> Broken {
        let mut index = 0;
        let mut state = self.unfinished.take().unwrap_or_else(|| {
            index = self.word(tokens, 0, respelling);
            let base = Indent::levels(self.depth);
            let has_remarks =
                !is_instruction && (0..tokens.len()).any(|at| is_commented_entry(tokens, at));
            Broken {
                is_instruction,
                base,
                entries: base.deeper(),
                first_name: first_name(tokens).filter(|_| has_remarks),
                lists: Vec::new(),
                previous: tokens[index - 1],
            }
        });
        // Each part of a huge list is measured on its own.
        state.lists.iter_mut().for_each(|list| list.row_length = None);
        while index < tokens.len() {
            let comments =
                tokens[index..].iter().take_while(|token| token.kind.is_trivia()).count();
            let rest = &tokens[index + comments..];
            let is_own_row =
                !rest.is_empty() && self.is_own_row(&mut state, tokens, index + comments);
            let (starts_line, indent) = self.place(&mut state, rest);
            let starts_line = starts_line || is_own_row;
            // One before the `}` or `)` belongs with what is inside.
            let closes = rest.first().is_some_and(|token| {
                matches!(token.kind, TokenKind::CloseBrace | TokenKind::CloseParen)
            });
            for comment in &tokens[index..index + comments] {
                self.comment(
                    comment,
                    if closes && starts_line { indent.deeper() } else { indent },
                    starts_line,
                );
                state.previous = *comment;
            }
            let Some(token) = rest.first() else { break };
            let is_forced = self.tail == Tail::Closed || self.tail == Tail::LeadingComment;
            if self.follows_leading_comment(token) {
                self.out.spaces(token, 1);
            } else if token.role == Role::Parameter
                || ((is_forced || is_own_row) && token.role == Role::Element)
            {
                self.start_line(token, indent);
            } else if starts_line || is_forced {
                self.out.new_line(token, 1, indent);
            } else {
                self.out.spaces(token, spacing(&state.previous, token));
            }
            if let Some(list) = state.lists.last_mut().filter(|_| token.role == Role::Element) {
                list.in_row = if starts_line || is_forced { 1 } else { list.in_row + 1 };
            }
            if state.first_name == Some(token.span) {
                state.entries = self.out.hanging();
            }
            index = self.word(tokens, index + comments, respelling);
            (self.tail, self.trailing, state.previous) = (Tail::Code, None, tokens[index - 1]);
            self.follow_brackets(&mut state, rest);
            if let Some(list) = state.lists.last_mut() {
                index += self.rest_of_row(list, &tokens[index - 1..]);
                state.previous = tokens[index - 1];
            }
        }
        state
    }

    /// Whether the token at `index` starts a line in the source that is kept: a row of a list, or
    /// the name after a comment in a declaration.
    fn is_own_row(&self, state: &mut Broken, tokens: &[Token], index: usize) -> bool {
        let source = self.out.source;
        if tokens[index].role == Role::Entry {
            return state.first_name.is_some() && follows_remark(source, tokens, index);
        }
        let started = state.lists.last_mut().filter(|list| list.in_row > 0);
        let Some(list) = started.filter(|_| starts_row(source, tokens, index)) else {
            return false;
        };
        (list.has_rows, list.row_length) = (true, None);
        true
    }

    /// Prints what follows the first of `tokens` in its row, up to any comment or brace, and
    /// gives the number of tokens.
    #[inline(never)]
    fn rest_of_row(&mut self, list: &mut List, tokens: &[Token]) -> usize {
        let Some(row_length) = list.row_length else { return 0 };
        let in_place =
            measure::elements_in_place(&tokens[1..], row_length.saturating_sub(list.in_row));
        self.out.pass(tokens[2 * in_place].span.end);
        list.in_row += in_place;
        for (count, [previous, token]) in
            (2 * in_place..).zip(tokens[2 * in_place..].array_windows())
        {
            let is_element = token.role == Role::Element;
            let is_plain = !token.kind.is_free_text()
                && !matches!(token.kind, TokenKind::OpenBrace | TokenKind::CloseBrace);
            let ends_row =
                || list.in_row >= row_length || starts_row(self.out.source, tokens, count + 1);
            if !is_plain || (is_element && ends_row()) {
                return count;
            }
            list.in_row += usize::from(is_element);
            self.out.spaces(token, spacing(previous, token));
            self.out.pass(token.span.end);
        }
        tokens.len() - 1
    }

    /// Whether the first of `rest` starts a line, and where it goes if it does or has to.
    fn place(&self, state: &mut Broken, rest: &[Token]) -> (bool, Indent) {
        let inner = state.lists.last().map_or(state.base.deeper(), |list| list.rows);
        let Some(token) = rest.first() else { return (true, inner) };
        let line_width = self.style.line_width;
        match token.role {
            // Alone on its line, a macro would be read as a whole statement.
            Role::FirstOperand
                if state.previous.role == Role::Mnemonic
                    && !is_opcode(&self.out.source[state.previous.span.range()]) =>
            {
                (false, state.base.deeper())
            }
            Role::FirstOperand | Role::NextOperand | Role::Parameter => (true, state.base.deeper()),
            Role::Clause => (true, state.base),
            Role::Entry => (
                self.out.column + 1 + measure::item(rest, line_width).1 > line_width,
                state.entries,
            ),
            Role::Element => {
                if state.lists.is_empty() {
                    // Section data has no braces.
                    let mut rows = self.out.hanging();
                    rows.spaces += 1;
                    state.lists.push(List::hanging(rows, None));
                }
                let most = if state.is_instruction { VECTOR_ROW } else { DATA_ROW };
                let last = state.lists.len() - 1;
                let list = &mut state.lists[last];
                let room = line_width.saturating_sub(self.out.width_of(list.rows));
                let row_length = *list.row_length.get_or_insert_with(|| {
                    let row = measure::source_row(self.out.source, rest);
                    list.has_rows |= row.is_followed;
                    list.is_kept = list.has_rows && row.width.is_some_and(|width| width <= room);
                    if list.is_kept {
                        usize::MAX
                    } else {
                        measure::row_length(&rest[..row.tokens], most, room)
                    }
                });
                (
                    list.in_row >= row_length || (list.in_row == 0 && list.closing.is_some()),
                    list.rows,
                )
            }
            _ if token.kind == TokenKind::CloseBrace => state
                .lists
                .last()
                .and_then(|list| list.closing)
                .map_or((false, inner), |closing| (true, closing)),
            _ => (false, inner),
        }
    }

    /// The first of `rest` has just been printed.
    fn follow_brackets(&self, state: &mut Broken, rest: &[Token]) {
        match rest[0].kind {
            TokenKind::OpenBrace if state.is_instruction => {
                state.lists.push(List::hanging(self.out.hanging(), None))
            }
            TokenKind::OpenBrace => {
                let outer = state.lists.last().map_or(state.base, |list| list.rows);
                let is_empty = rest.get(1).is_some_and(|next| next.kind == TokenKind::CloseBrace);
                let is_kept = state.lists.last().is_some_and(|list| list.is_kept);
                state.lists.push(
                    if is_empty || is_kept || (!state.lists.is_empty() && self.list_fits(rest)) {
                        List { is_kept, ..List::hanging(outer, Some(usize::MAX)) }
                    } else {
                        List { closing: Some(outer), ..List::hanging(outer.deeper(), None) }
                    },
                );
            }
            TokenKind::CloseBrace => drop(state.lists.pop()),
            TokenKind::OpenParen
                if state.is_instruction
                    && matches!(rest[0].role, Role::FirstOperand | Role::NextOperand) =>
            {
                state.entries = self.out.hanging();
            }
            _ => {}
        }
    }

    /// Whether the list that `tokens` start with, whose `{` has been printed, fits on this line.
    fn list_fits(&self, tokens: &[Token]) -> bool {
        let room = (self.style.line_width + 1).saturating_sub(self.out.column);
        let (length, width) = measure::item(tokens, room);
        let Some(last) =
            tokens[..length].iter().rposition(|token| token.kind == TokenKind::CloseBrace)
        else {
            return false;
        };
        width <= room
            && length < tokens.len()
            && !measure::must_break(self.out.source, &tokens[..=last])
    }
}
