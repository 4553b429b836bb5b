//! Finds the `asm` statements of a C++ source, in one pass that never goes back.

use std::iter::Peekable;

use bstr::ByteSlice;
use memchr::memmem;
use rustc_hash::FxHashSet;

use super::code;
use super::directives::Directives;
use super::statement::{Reader, Setting};
use super::token::{Token, line_length};
use crate::inline_asm::hosts::Scan;
use crate::inline_asm::literal::{is_name_byte, leading};
use crate::inline_asm::statement::{Processor, Promise};
use crate::source::Span;

/// Follows the braces of functions, to tell device code from the host code beside it.
#[derive(Default)]
struct Functions {
    /// How many braces are open from that of a device function on.
    depth_in_device: usize,
    /// What the declaration so far says.
    says_device: bool,
    says_host: bool,
}

impl Functions {
    fn pass(&mut self, token: Token, text: &[u8]) {
        match token {
            Token::Word => {
                let is_macro = text.ends_with(b"_DEVICE");
                self.says_device |= is_macro || matches!(text, b"__device__" | b"__global__");
                self.says_host |= text == b"__host__" || (is_macro && text.contains_str("HOST"));
                return;
            }
            Token::OpenBrace
                if self.depth_in_device > 0 || (self.says_device && !self.says_host) =>
            {
                self.depth_in_device += 1;
            }
            Token::CloseBrace => self.depth_in_device = self.depth_in_device.saturating_sub(1),
            Token::OpenBrace | Token::Semicolon => {}
            _ => return,
        }
        (self.says_device, self.says_host) = (false, false);
    }
}

/// What stands between a pair of parentheses.
#[derive(Default)]
struct Inside<'s> {
    tokens: Vec<(Token, Span)>,
    /// For each token, the branch that it is in, of an `#if` that may go either way.
    branches: Vec<Option<usize>>,
    /// The lines of that `#if`. Several may stand in one statement if they are all the same.
    conditions: Vec<&'s [u8]>,
}

struct Scanner<'s, Tokens: Iterator> {
    source: &'s [u8],
    tokens: Peekable<Tokens>,
    previous: Span,
    directives: Directives<'s>,
    functions: Functions,
    has_device_code: bool,
    /// Whether the file has a `#define asm asm volatile`.
    is_asm_volatile: bool,
    /// The name and the end of the last `#define`.
    definition: (&'s [u8], u32),
    /// The macros whose statements cannot be known without their arguments.
    generators: FxHashSet<&'s [u8]>,
    scan: Scan,
}

pub fn scan(source: &[u8]) -> Scan {
    let is_keyword = |&at: &usize| {
        let is_outside = |at| source.get(at).is_none_or(|it: &u8| !it.is_ascii_alphanumeric());
        is_outside(at.wrapping_sub(1)) && is_outside(at + "asm".len())
    };
    // Most files have no candidate, and as a rule nothing after the last one has to be read.
    let Some(last) = memmem::find_iter(source, b"asm").filter(is_keyword).last() else {
        return Scan::default();
    };
    let marks = ["__device__", "__global__", "_DEVICE ", "__CUDA_ARCH__"];
    let mut scanner = Scanner {
        source,
        tokens: code(source).peekable(),
        previous: Span::default(),
        directives: Directives::new(source),
        functions: Functions::default(),
        has_device_code: marks.iter().any(|mark| source.contains_str(mark)),
        is_asm_volatile: false,
        definition: (b"", 0),
        generators: FxHashSet::default(),
        scan: Scan::default(),
    };
    while (scanner.previous.start as usize <= last || !scanner.generators.is_empty())
        && let Some((token, span)) = scanner.next()
    {
        let text = &source[span.range()];
        match token {
            Token::Hash => _ = scanner.directive(span),
            Token::Asm => scanner.statement(span),
            Token::Word if !scanner.generators.is_empty() && scanner.generators.contains(text) => {
                scanner.call(span);
            }
            _ => scanner.functions.pass(token, text),
        }
    }
    scanner.scan
}

impl<'s, Tokens: Iterator<Item = (Token, Span)>> Scanner<'s, Tokens> {
    fn next(&mut self) -> Option<(Token, Span)> {
        self.tokens.next().inspect(|it| self.previous = it.1)
    }

    fn eat(&mut self, token: Token) -> Option<Span> {
        self.tokens.next_if(|it| it.0 == token).inspect(|it| self.previous = it.1).map(|it| it.1)
    }

    fn is_in_definition(&self) -> bool {
        self.previous.start < self.definition.1
    }

    /// Takes in the directive that a `#` starts, if it does, and gives its command and its line.
    fn directive(&mut self, hash: Span) -> Option<(&'s [u8], &'s [u8])> {
        if self.is_in_definition() {
            return None;
        }
        let text = &self.source[hash.end as usize..];
        let length = line_length(text);
        let (line, span) =
            (text[..length].trim_ascii(), Span::new(hash.start, hash.end + length as u32));
        let (command, rest) = line.split_at(leading(line, is_name_byte).len());
        self.directives.read(span, command, rest);
        if command == b"define" {
            self.eat(Token::Word);
            let name = self.next().map_or(&b""[..], |it| &self.source[it.1.range()]);
            self.is_asm_volatile |= name == b"asm" && rest.contains_str("volatile");
            self.definition = (name, span.end);
        } else {
            while self.tokens.next_if(|it| it.1.start < span.end).is_some() {}
        }
        Some((command, line))
    }

    /// Takes all up to and with the `)`, unless something shows that it is missing.
    fn inside(&mut self) -> Option<Inside<'s>> {
        let (mut inside, mut depth) = (Inside::default(), 0_usize);
        // The number of the open branch, and whether it is in doubt.
        let mut open: Option<(usize, bool)> = None;
        loop {
            self.tokens.peek().filter(|it| !matches!(it.0, Token::Asm | Token::Semicolon))?;
            let (token, span) = self.next()?;
            if token == Token::Hash
                && let Some((command, line)) = self.directive(span)
            {
                let branch = match (command, open) {
                    (b"if" | b"ifdef" | b"ifndef", None) => 0,
                    (b"elif" | b"else", Some((branch, _))) => branch + 1,
                    (b"endif", Some(_)) => {
                        open = None;
                        continue;
                    }
                    _ => return None,
                };
                let is_in_doubt = !self.directives.is_off() && !self.directives.is_certain();
                if is_in_doubt && inside.conditions.len() == branch {
                    inside.conditions.push(line);
                } else if is_in_doubt && inside.conditions.get(branch) != Some(&line) {
                    return None;
                }
                open = Some((branch, is_in_doubt));
                continue;
            }
            match token {
                _ if open.is_some() && self.directives.is_off() => continue,
                Token::CloseParen if depth == 0 => return open.is_none().then_some(inside),
                Token::CloseParen => depth -= 1,
                Token::OpenParen => depth += 1,
                _ => {}
            }
            inside.tokens.push((token, span));
            inside.branches.push(open.filter(|it| it.1).map(|it| it.0));
        }
    }

    fn setting(&self, span: Span, volatile: Promise) -> Setting {
        let processor = match () {
            () if self.directives.is_for_others() => Processor::Other,
            () if self.functions.depth_in_device > 0 => Processor::Gpu,
            () if self.has_device_code => Processor::MaybeGpu,
            () => Processor::Unknown,
        };
        Setting { span, volatile, processor, is_for_clang: self.directives.is_about_clang() }
    }

    fn statement(&mut self, keyword: Span) {
        const MOST_BRANCHES: usize = 8;
        let (source, mut is_made) = (self.source, self.is_asm_volatile);
        while let Some(word) = self.eat(Token::Word) {
            is_made |= says_volatile(&source[word.range()]);
        }
        let Some(open) = self.eat(Token::OpenParen) else { return };
        let inside = self.inside();
        let span = keyword.to(self.previous);
        self.scan.places.push(span);
        let Some(inside) = inside.filter(|_| !self.directives.is_off()) else { return };
        let setting =
            self.setting(span, Promise { is_made, insertion: Some((keyword.end, " volatile")) });
        let (mut reader, first) = (Reader { source, expansion: None }, self.scan.statements.len());
        let has = |wanted: &dyn Fn(Token, &[u8]) -> bool| {
            inside.tokens.iter().any(|&(token, span)| wanted(token, &source[span.range()]))
        };
        let between = Span::new(open.end, self.previous.start);
        if !inside.conditions.is_empty() {
            // A lone `#if` has an empty second branch. One with `#elif` may have no other case.
            for branch in 0..inside.conditions.len().clamp(2, MOST_BRANCHES) {
                let tokens = inside.tokens.iter().zip(&inside.branches);
                let taken = tokens.filter(|it| it.1.is_none_or(|own| own == branch));
                let taken: Vec<_> = taken.map(|it| *it.0).collect();
                self.scan.statements.extend(reader.statement(&taken, setting));
            }
        } else if has(&|token, text| token == Token::Word && self.directives.is_macro(text))
            && (self.is_in_definition() || !source[between.range()].contains(&b'#'))
            && let Some(expansion) = self.directives.expand(between)
        {
            let tokens: Vec<_> = code(expansion.bytes()).collect();
            reader.expansion = Some(&expansion);
            self.scan.statements.extend(reader.statement(&tokens, setting));
        } else {
            self.scan.statements.extend(reader.statement(&inside.tokens, setting));
        }
        let read = self.scan.statements.get(first);
        if self.is_in_definition()
            && read.is_none_or(|it| !it.knows_operands || !it.template.holes.is_empty())
        {
            self.generators.insert(self.definition.0);
        }
    }

    /// Reads the statements that a use of a macro gives. Each counts as one in the definition.
    fn call(&mut self, name: Span) {
        if self.is_in_definition() {
            self.generators.insert(self.definition.0);
            return;
        }
        if (self.eat(Token::OpenParen).is_some() && self.inside().is_none())
            || self.directives.is_off()
            || !self.directives.is_macro(&self.source[name.range()])
        {
            return;
        }
        let Some(expansion) = self.directives.expand(name.to(self.previous)) else { return };
        let tokens: Vec<_> = code(expansion.bytes()).collect();
        let reader = Reader { source: self.source, expansion: Some(&expansion) };
        for part in tokens.chunk_by(|_, next| next.0 != Token::Asm) {
            let [(Token::Asm, keyword), rest @ ..] = part else { continue };
            let (qualifiers, rest) =
                rest.split_at(rest.iter().take_while(|it| it.0 == Token::Word).count());
            let mut depth = 0;
            let close = rest.iter().position(|&(token, _)| {
                depth += token.nesting();
                depth == 0
            });
            let written = expansion.locate(*keyword).start;
            let place = self.scan.places.binary_search_by_key(&written, |it| it.start);
            if let (Some(close @ 1..), Ok(place)) = (close, place) {
                let mut words = qualifiers.iter().map(|it| &expansion.bytes()[it.1.range()]);
                let is_made = self.is_asm_volatile || words.any(says_volatile);
                let setting = self.setting(self.scan.places[place], Promise::made_if(is_made));
                self.scan.statements.extend(reader.statement(&rest[1..close], setting));
            }
        }
    }
}

/// Any word but `inline` is `volatile`, or a macro that may stand for it.
fn says_volatile(qualifier: &[u8]) -> bool {
    !matches!(qualifier, b"inline" | b"__inline" | b"__inline__")
}
