//! Replaces macros in a stream of tokens.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::definition::Definition;
use super::include::{Inclusions, OpenFile};
use super::texts::Texts;
use super::token::{Gap, Kind, Token, lex, needs_space, plain_statements, without_splices};
use super::trace::{Place, Step, StepId, Trace};
use super::{Comment, Environment, Fault, MAX_DEPTH, MAX_MADE_BYTES, MAX_MADE_TOKENS};
use crate::diagnostic::{Finding, SYNTAX, Severity};
use crate::source::Span;
use crate::source::map::MappedText;
use crate::wording::{code, counted};

/// There is no going on, and the fault has been noted.
pub struct Stopped;

pub type Expanding<T = ()> = Result<T, Stopped>;

/// How much is known of the macros that the text sees.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Knowledge {
    All,
    /// Some header is missing. What that may explain is no fault.
    Partial,
    /// A name that was neither defined nor undefined may be anything.
    Open,
}

pub struct Expander<'s> {
    pub texts: Texts<'s>,
    pub trace: Trace,
    pub knowledge: Knowledge,
    /// `None` for a name that was undefined.
    pub macros: FxHashMap<Box<[u8]>, Option<Rc<Definition>>>,
    /// Those that `#pragma push_macro` keeps.
    pub saved: FxHashMap<Box<[u8]>, Vec<Option<Rc<Definition>>>>,
    /// The name in each `#define` that was read.
    pub defined: Vec<Span>,
    pub file: OpenFile,
    pub inclusions: Inclusions<'s>,
    pub output: MappedText<StepId>,
    pub faults: Vec<Fault>,
    pub comments: Vec<Comment>,
    /// Whether a condition left out text that other definitions would take.
    pub has_skipped: bool,
    pub counts_lines: bool,
    /// Where in the output a macro with no body was used.
    pub empty_uses: Vec<(u32, Place)>,
    /// Tokens to read before the file goes on. The last is next.
    pub pending: Vec<Token>,
    /// The macro of each [`Kind::EndOfMacro`] among them.
    active: Vec<Rc<Definition>>,
    pub depth: usize,
    counter: u32,
    /// How many more tokens and bytes may be made.
    allowance: (usize, usize),
}

impl<'s> Expander<'s> {
    pub fn new(source: &'s [u8], environment: &'s Environment, knowledge: Knowledge) -> Self {
        Self {
            texts: Texts::new(source),
            trace: Trace::default(),
            knowledge,
            macros: FxHashMap::default(),
            saved: FxHashMap::default(),
            defined: Vec::new(),
            file: OpenFile::new(Span::of(0..source.len()), StepId::default()),
            inclusions: Inclusions::new(environment),
            output: MappedText::default(),
            faults: Vec::new(),
            comments: Vec::new(),
            has_skipped: false,
            counts_lines: false,
            empty_uses: Vec::new(),
            pending: Vec::new(),
            active: Vec::new(),
            depth: 0,
            counter: 0,
            allowance: (MAX_MADE_TOKENS, MAX_MADE_BYTES),
        }
    }

    /// Goes on with another part of the source, and with the macros as they are.
    pub fn restart(&mut self, span: Span) {
        self.file = OpenFile::new(span, StepId::default());
        self.active.drain(..).for_each(|definition| definition.is_active.set(false));
        self.pending.clear();
        self.faults.clear();
        self.comments.clear();
        self.empty_uses.clear();
        self.depth = 0;
    }

    #[inline]
    pub fn text(&self, token: &Token) -> &[u8] {
        self.texts.get(token.text)
    }

    #[inline]
    pub fn is(&self, token: &Token, text: &[u8]) -> bool {
        self.text(token) == text
    }

    pub fn report(
        &mut self,
        (rule, severity): (&'static str, Severity),
        place: Place,
        message: impl Into<String>,
    ) -> &mut Finding {
        let finding = Finding::new(rule, severity, place.span, message);
        &mut self.faults.push_mut(Fault { finding, step: place.step }).finding
    }

    pub fn error(&mut self, place: Place, message: impl Into<String>) -> &mut Finding {
        self.report((SYNTAX, Severity::Error), place, message)
    }

    pub fn fail<T>(&mut self, place: Place, message: impl Into<String>) -> Expanding<T> {
        self.error(place, message);
        Err(Stopped)
    }

    /// Counts what is made on behalf of `place` against the limits.
    #[inline]
    pub fn spend(&mut self, place: Place, tokens: usize, bytes: usize) -> Expanding {
        match (self.allowance.0.checked_sub(tokens), self.allowance.1.checked_sub(bytes)) {
            (Some(tokens), Some(bytes)) => self.allowance = (tokens, bytes),
            (Some(_), None) => {
                return self.too_large(place, format!("{} MiB", MAX_MADE_BYTES >> 20));
            }
            (None, _) => {
                let limit = format!("{} million tokens", MAX_MADE_TOKENS / 1_000_000);
                return self.too_large(place, limit);
            }
        }
        Ok(())
    }

    #[cold]
    fn too_large(&mut self, mut place: Place, limit: String) -> Expanding {
        while let Some(outer) = self.trace[place.step].replaced() {
            place = outer;
        }
        self.fail(place, format!("macros and includes expand to more than the limit of {limit}"))
    }

    /// A token like `model` that is spelled `text`.
    pub fn make(&mut self, kind: Kind, text: &[u8], model: Token) -> Expanding<Token> {
        self.spend(model.place(), 1, text.len())?;
        Ok(Token { kind, text: self.texts.add(text), ..model })
    }

    /// The next token or comment of the open file, without taking it.
    #[inline]
    pub fn peek_in_file(&mut self) -> Token {
        let OpenFile { whole, at, step, .. } = self.file;
        let text = self.texts.get(whole);
        let lexeme = lex(text, (at - whole.start) as usize);
        let origin = Span::new(whole.start + lexeme.start as u32, whole.start + lexeme.end as u32);
        let text = match lexeme.is_continued {
            true => self.texts.add(&without_splices(self.texts.get(origin))),
            false => origin,
        };
        Token { kind: lexeme.kind, gap: lexeme.gap.max(self.file.gap), text, origin, step }
    }

    /// Takes the token or comment that was peeked at.
    #[inline]
    pub fn take_in_file(&mut self, token: Token) -> Expanding {
        (self.file.at, self.file.gap) = (token.origin.end, Gap::None);
        match token.kind {
            Kind::OpenComment => {
                let span = Span::new(token.origin.start, token.origin.start + 2);
                self.fail(Place { span, ..token.place() }, "this comment is never closed")
            }
            Kind::Punctuator if self.is(&token, b"<<") && self.is_conflict_marker(token.origin) => {
                self.fail(token.place(), "this is a merge conflict marker")
            }
            Kind::Comment => {
                self.file.gap = token.gap.max(Gap::Space);
                if self.file.is_taken() {
                    let (span, is_trailing) = (token.origin, token.gap != Gap::Line);
                    let offset = self.output.end();
                    self.comments.push(Comment { span, offset, is_trailing, directive: None });
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn is_conflict_marker(&self, start: Span) -> bool {
        let whole = self.file.whole;
        let (before, rest) = self.texts.get(whole).split_at((start.start - whole.start) as usize);
        matches!(before, [] | [.., b'\n']) && rest.starts_with(b"<<<<<<<")
    }

    /// The next token of the file that is not in a directive, nor left out by one.
    fn next_in_file(&mut self) -> Expanding<Token> {
        loop {
            let token = self.peek_in_file();
            self.take_in_file(token)?;
            match token.kind {
                Kind::Comment => {}
                Kind::End => return Ok(token),
                Kind::Punctuator if token.gap == Gap::Line && self.is(&token, b"#") => {
                    self.directive(token)?;
                }
                _ if self.file.is_taken() => return Ok(token),
                _ => self.has_skipped |= !self.file.is_repeated,
            }
        }
    }

    /// Passes the ends of expansions, and gives the gap that they leave.
    fn leave_macros(&mut self) -> Gap {
        let mut gap = Gap::None;
        while let Some(end) = self.pending.pop_if(|it| it.kind == Kind::EndOfMacro) {
            gap = gap.max(end.gap);
            self.active.pop().inspect(|definition| definition.is_active.set(false));
        }
        gap
    }

    /// The next token as it is, and the macro that it may call.
    pub fn next_unexpanded(&mut self) -> Expanding<(Token, Option<Rc<Definition>>)> {
        let gap = self.leave_macros();
        let mut token = match self.pending.last() {
            Some(&end) if end.kind == Kind::End => end,
            Some(_) => self.pending.swap_remove(self.pending.len() - 1),
            None => self.next_in_file()?,
        };
        token.gap = token.gap.max(gap);
        let named = || self.macros.get(self.text(&token))?.clone();
        match (token.kind == Kind::Name).then(named).flatten() {
            Some(it) if it.is_active.get() => Ok((Token { kind: Kind::Painted, ..token }, None)),
            definition => Ok((token, definition)),
        }
    }

    /// The next token that is left when macros have been replaced.
    pub fn next(&mut self) -> Expanding<Token> {
        loop {
            match self.next_unexpanded()? {
                (name, Some(it)) if it.parameters.is_none() || self.is_at_arguments()? => {
                    self.call(name, it)?;
                }
                (name, None) if name.kind == Kind::Name && self.text(&name).starts_with(b"__") => {
                    return self.predefined(name);
                }
                (token, _) => return Ok(token),
            }
        }
    }

    fn predefined(&mut self, name: Token) -> Expanding<Token> {
        let (kind, text) = match self.text(&name) {
            _ if self.knowledge == Knowledge::Open => return Ok(name),
            b"__LINE__" => (Kind::Number, self.line().to_string()),
            b"__FILE__" => (Kind::Literal, format!("{:?}", self.path().unwrap_or("-".as_ref()))),
            b"__COUNTER__" => {
                self.counter += 1;
                (Kind::Number, (self.counter - 1).to_string())
            }
            _ => return Ok(name),
        };
        self.make(kind, text.as_bytes(), name)
    }

    /// Whether `name` is a macro, if that can be known.
    pub fn is_defined(&self, name: &[u8]) -> Option<bool> {
        let is_predefined =
            matches!(name, b"__LINE__" | b"__FILE__" | b"__COUNTER__" | b"__has_include");
        let known = self.macros.get(name).map(Option::is_some);
        known.or((self.knowledge != Knowledge::Open).then_some(is_predefined))
    }

    fn is_at_arguments(&mut self) -> Expanding<bool> {
        let gap = self.leave_macros();
        if let Some(next) = self.pending.last_mut() {
            next.gap = next.gap.max(gap);
            return Ok(self.texts.get(next.text) == b"(");
        }
        loop {
            let next = self.peek_in_file();
            if next.kind != Kind::Comment {
                self.file.gap = self.file.gap.max(gap.min(Gap::Space));
                return Ok(self.is(&next, b"("));
            }
            self.take_in_file(next)?;
        }
    }

    fn call(&mut self, name: Token, definition: Rc<Definition>) -> Expanding {
        let (mut site, mut arguments) = (name.place(), Vec::new());
        if let Some(count) = definition.parameters {
            let close = self.arguments(name, &definition, &mut arguments)?;
            if close.step == name.step && close.origin.end > name.origin.end {
                site.span = name.origin.to(close.origin);
            }
            let is_empty = matches!(&arguments[..], [only] if only.is_empty());
            let given = if is_empty && count == 0 { 0 } else { arguments.len() };
            let least = count - usize::from(definition.is_variadic);
            if given < least || given > count {
                let more = if definition.is_variadic { "at least " } else { "" };
                let (name, wanted) = (code(self.text(&name)), counted(least, "argument"));
                self.error(site, format!("the macro {name} takes {more}{wanted}, but has {given}"))
                    .label(definition.name, "it is defined here");
                return Err(Stopped);
            }
        }
        let required = definition.parameters.unwrap_or(0) - usize::from(definition.is_variadic);
        let lacks_argument = arguments.iter().take(required).any(Vec::is_empty);
        let Definition { name: defined, body, .. } = *definition;
        let step = self.trace.add(Step::Body { name: defined, body, site, lacks_argument });
        if definition.parts.is_empty() && self.depth == 0 {
            self.empty_uses.push((self.output.end(), Place { span: definition.name, step }));
        }
        let (mut tokens, gap) = self.substitute(&definition, Place { step, ..site }, &arguments)?;
        let gap = match tokens.first_mut() {
            Some(first) => {
                first.gap = first.gap.max(name.gap);
                gap
            }
            None => name.gap,
        };
        self.pending.push(Token { kind: Kind::EndOfMacro, gap, ..name });
        self.pending.extend(tokens.iter().rev());
        self.active.push_mut(definition).is_active.set(true);
        Ok(())
    }

    /// Reads from `(` to `)`, and gives the latter.
    fn arguments(
        &mut self,
        name: Token,
        definition: &Definition,
        arguments: &mut Vec<Vec<Token>>,
    ) -> Expanding<Token> {
        self.next_unexpanded()?;
        let (mut argument, mut depth) = (Vec::new(), 0_usize);
        loop {
            let (token, _) = self.next_unexpanded()?;
            self.spend(name.place(), 1, 0)?;
            let takes_rest =
                definition.is_variadic && definition.parameters == Some(arguments.len() + 1);
            match self.text(&token) {
                _ if token.kind == Kind::End => {
                    let name_text = code(self.text(&name));
                    return self
                        .fail(name.place(), format!("the arguments of {name_text} need a `)`"));
                }
                b")" if depth == 0 => {
                    arguments.push(argument);
                    return Ok(token);
                }
                b"," if depth == 0 && !takes_rest => {
                    arguments.push(std::mem::take(&mut argument));
                    continue;
                }
                b")" => depth -= 1,
                b"(" => depth += 1,
                _ => {}
            }
            argument.push(token);
        }
    }

    /// Runs `read` on `tokens`, as if nothing came after them.
    pub fn reading<T>(
        &mut self,
        tokens: &[Token],
        place: Place,
        read: impl FnOnce(&mut Self) -> Expanding<T>,
    ) -> Expanding<T> {
        if self.depth == MAX_DEPTH {
            return self.fail(place, format!("macro arguments may nest only {MAX_DEPTH} deep"));
        }
        let (origin, base) = (Span::at(place.span.end), self.pending.len());
        let end = Token { kind: Kind::End, gap: Gap::None, text: origin, origin, step: place.step };
        self.pending.push(end);
        self.pending.extend(tokens.iter().rev());
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        while self.pending.len() > base {
            self.leave_macros();
            self.pending.pop();
        }
        result
    }

    /// `tokens` with their macros replaced.
    pub fn expand(&mut self, tokens: &[Token], place: Place) -> Expanding<Vec<Token>> {
        self.reading(tokens, place, |this| {
            let mut expanded = Vec::with_capacity(tokens.len());
            loop {
                match this.next()? {
                    end if end.kind == Kind::End => return Ok(expanded),
                    token => expanded.push(token),
                }
            }
        })
    }

    /// Expands the rest of the source into the output.
    pub fn run(&mut self) -> Expanding {
        let mut last = None;
        loop {
            let token = self.next()?;
            if token.kind != Kind::End {
                self.write_gap(last.replace(token), token);
                self.output.push_via(self.texts.get(token.text), token.origin, token.step);
                if self.is(&token, b";")
                    && self.pending.is_empty()
                    && token.origin.end == self.file.at
                {
                    last = self.copy_plain_statements(token).or(last);
                }
            } else if !self.close_file()? {
                return Ok(());
            }
        }
    }

    /// Passes on the statements after `end` that have nothing to expand, and gives their last `;`.
    fn copy_plain_statements(&mut self, end: Token) -> Option<Token> {
        let rest = self.texts.get(Span::new(self.file.at, self.file.whole.end));
        let is_special = |name: &[u8]| name.starts_with(b"__") || self.macros.contains_key(name);
        let length = plain_statements(rest, is_special).filter(|_| end.step == self.file.step)?;
        let span = Span::new(self.file.at, self.file.at + length as u32);
        self.output.push_via(&rest[..length], span, end.step);
        self.file.at = span.end;
        let origin = Span::new(span.end - 1, span.end);
        Some(Token { text: origin, origin, ..end })
    }

    /// Text between neighbours becomes blanks of the same length, so that they stay one range.
    fn write_gap(&mut self, last: Option<Token>, token: Token) {
        const LONGEST_KEPT: u32 = 128;
        let Some(last) = last else { return };
        let (start, end) = (last.origin.end, token.origin.start);
        let is_next = last.step == token.step && start <= end;
        if token.gap != Gap::None && is_next && (1..=LONGEST_KEPT).contains(&(end - start)) {
            let mut buffer = [b' '; LONGEST_KEPT as usize];
            let blanks = &mut buffer[..(end - start) as usize];
            for (blank, &byte) in blanks.iter_mut().zip(self.texts.get(Span::new(start, end))) {
                if matches!(byte, b'\t' | b'\r' | b'\n') {
                    *blank = byte;
                }
            }
            self.output.push_via(blanks, Span::new(start, end), token.step);
            return;
        }
        let is_adjacent = is_next && start == end && last.text == last.origin;
        let spelling = |token: &Token| (token.kind, self.texts.get(token.text));
        let gap: &[u8] = match token.gap {
            Gap::Line => b"\n",
            Gap::None if is_adjacent || !needs_space(spelling(&last), spelling(&token)) => b"",
            _ => b" ",
        };
        self.output.push_via(gap, Span::at(start), last.step);
    }
}
