//! The tokens of the C preprocessor, which are not those of PTX: `add.u32` is three.

use memchr::{memchr2, memmem};

use super::trace::{Place, StepId};
use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Name,
    /// A name that was met in its own expansion, and so is never replaced.
    Painted,
    Number,
    /// A string or a character.
    Literal,
    /// A quote that its line does not close, with the rest of the line.
    OpenLiteral,
    Punctuator,
    Comment,
    OpenComment,
    /// Follows the tokens of an expansion.
    EndOfMacro,
    End,
}

/// What stands between a token and the one before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    None,
    Space,
    Line,
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    pub gap: Gap,
    /// Where its spelling is. That is its origin, unless it was pasted, quoted or continued.
    pub text: Span,
    pub origin: Span,
    pub step: StepId,
}

impl Token {
    pub fn place(&self) -> Place {
        Place { span: self.origin, step: self.step }
    }

    pub fn is_name(&self) -> bool {
        matches!(self.kind, Kind::Name | Kind::Painted)
    }
}

/// A token as it stands in its text.
pub struct Lexeme {
    pub kind: Kind,
    pub gap: Gap,
    pub start: usize,
    pub end: usize,
    /// Whether a backslash continues it on the next line.
    pub is_continued: bool,
}

/// The length of the backslash and line break that `text` starts with.
fn splice(text: &[u8]) -> Option<usize> {
    let rest = text.strip_prefix(b"\\")?;
    let blanks = rest.iter().take_while(|byte| matches!(byte, b' ' | b'\t' | 0x0b | 0x0c)).count();
    match rest[blanks..] {
        [b'\r', b'\n', ..] => Some(blanks + 3),
        [b'\r' | b'\n', ..] => Some(blanks + 2),
        _ => None,
    }
}

pub fn without_splices(mut text: &[u8]) -> Vec<u8> {
    let mut joined = Vec::with_capacity(text.len());
    while let Some(&byte) = text.first() {
        let length = splice(text);
        joined.extend(length.is_none().then_some(byte));
        text = &text[length.unwrap_or(1)..];
    }
    joined
}

pub const fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

/// Reads bytes as if continued lines were one.
#[derive(Clone, Copy)]
struct Cursor<'t> {
    text: &'t [u8],
    at: usize,
    is_continued: bool,
}

impl Cursor<'_> {
    #[inline]
    fn take_if(&mut self, is_wanted: impl Fn(u8) -> bool) -> Option<u8> {
        let mut at = self.at;
        while let Some(length) = splice(&self.text[at..]) {
            at += length;
        }
        let byte = self.text.get(at).copied().filter(|&byte| is_wanted(byte))?;
        self.is_continued |= at > self.at;
        self.at = at + 1;
        Some(byte)
    }

    fn take(&mut self, any_of: &[u8]) -> bool {
        self.take_if(|byte| any_of.contains(&byte)).is_some()
    }

    fn take_in_line(&mut self) -> Option<u8> {
        self.take_if(|byte| !matches!(byte, b'\r' | b'\n'))
    }

    fn name(&mut self, start: usize) -> Kind {
        self.at += self.text[self.at..].iter().take_while(|&&it| is_name_byte(it)).count();
        while self.take_if(is_name_byte).is_some() {}
        match (&self.text[start..self.at], self.text.get(self.at)) {
            (b"R" | b"LR" | b"uR" | b"UR" | b"u8R", Some(b'"')) => self.raw_string(),
            (b"L" | b"u" | b"U" | b"u8", Some(&quote @ (b'"' | b'\''))) => {
                self.at += 1;
                self.quoted(quote)
            }
            _ => Kind::Name,
        }
    }

    fn raw_string(&mut self) -> Kind {
        const LONGEST_DELIMITER: usize = 16;
        let rest = &self.text[self.at + 1..];
        let Some(open) = rest.iter().take(LONGEST_DELIMITER + 1).position(|&it| it == b'(') else {
            return Kind::Name;
        };
        let closer = [b")", &rest[..open], b"\""].concat();
        let length = memmem::find(&rest[open..], &closer).map(|at| open + at + closer.len());
        self.at += 1 + length.unwrap_or(rest.len());
        length.map_or(Kind::OpenLiteral, |_| Kind::Literal)
    }

    fn number(&mut self) -> Kind {
        loop {
            let mut ahead = *self;
            match ahead.take_if(|byte| is_name_byte(byte) || matches!(byte, b'.' | b'\'')) {
                Some(b'e' | b'E' | b'p' | b'P') => _ = ahead.take(b"+-"),
                Some(b'\'') if ahead.take_if(is_name_byte).is_none() => return Kind::Number,
                Some(_) => {}
                None => return Kind::Number,
            }
            *self = ahead;
        }
    }

    fn quoted(&mut self, quote: u8) -> Kind {
        while let Some(byte) = self.take_in_line() {
            if byte == quote {
                return Kind::Literal;
            } else if byte == b'\\' {
                self.take_in_line();
            }
        }
        Kind::OpenLiteral
    }

    fn line_comment(&mut self) -> Kind {
        while let Some(length) = memchr2(b'\r', b'\n', &self.text[self.at..]) {
            let backslash = self.at + self.text[self.at..][..length].trim_ascii_end().len() - 1;
            match splice(&self.text[backslash..]) {
                Some(length) => self.at = backslash + length,
                None => {
                    self.at += length;
                    return Kind::Comment;
                }
            }
        }
        self.at = self.text.len();
        Kind::Comment
    }

    fn block_comment(&mut self) -> Kind {
        while let Some(star) = memchr::memchr(b'*', &self.text[self.at..]) {
            self.at += star + 1;
            if self.take(b"/") {
                return Kind::Comment;
            }
        }
        self.at = self.text.len();
        Kind::OpenComment
    }

    fn punctuator(&mut self, first: u8) -> Kind {
        match first {
            b'<' | b'>' => _ = (self.take(&[first]), self.take(b"=")),
            b'+' | b'&' | b'|' => _ = self.take(&[first, b'=']),
            b'-' => _ = self.take(b"-=>"),
            b'*' | b'/' | b'%' | b'^' | b'!' | b'=' => _ = self.take(b"="),
            b'#' | b':' => _ = self.take(&[first]),
            b'.' => {
                let mut ahead = *self;
                if ahead.take(b".") && ahead.take(b".") {
                    *self = ahead;
                }
            }
            _ => {}
        }
        Kind::Punctuator
    }
}

/// The first token or comment from `at` on.
pub fn lex(text: &[u8], at: usize) -> Lexeme {
    let (mut start, mut gap) = (at, Gap::None);
    let first = loop {
        match text.get(start) {
            None => return Lexeme { kind: Kind::End, gap, start, end: start, is_continued: false },
            Some(b' ' | b'\t' | 0x0b | 0x0c | 0) => gap = gap.max(Gap::Space),
            Some(b'\r' | b'\n') => gap = Gap::Line,
            Some(&byte) => match splice(&text[start..]) {
                Some(length) => start += length - 1,
                None => break byte,
            },
        }
        start += 1;
    };
    let mut cursor = Cursor { text, at: start + 1, is_continued: false };
    let kind = match first {
        b'0'..=b'9' => cursor.number(),
        b'.' if cursor.take(b"0123456789") => cursor.number(),
        b'"' | b'\'' => cursor.quoted(first),
        b'/' if cursor.take(b"/") => cursor.line_comment(),
        b'/' if cursor.take(b"*") => cursor.block_comment(),
        _ if is_name_byte(first) => cursor.name(start),
        _ => cursor.punctuator(first),
    };
    let is_continued = cursor.is_continued && !matches!(kind, Kind::Comment | Kind::OpenComment);
    Lexeme { kind, gap, start, end: cursor.at, is_continued }
}

/// The length of the text up to the last `;` before a comment, a quote, a directive, a backslash,
/// a shift, an odd byte or a name that `is_special`. Its tokens would come out just as they stand.
pub fn plain_statements(text: &[u8], is_special: impl Fn(&[u8]) -> bool) -> Option<usize> {
    static IN_NAME: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0);
        while byte < table.len() {
            table[byte] = is_name_byte(byte as u8);
            byte += 1;
        }
        table
    };
    let (mut at, mut length) = (0, None);
    while let Some(&byte) = text.get(at) {
        let word = text[at..].iter().take_while(|&&it| IN_NAME[usize::from(it)]).count();
        match byte {
            _ if word > 0 && (byte.is_ascii_digit() || !is_special(&text[at..at + word])) => {}
            b';' => length = Some(at + 1),
            b'<' if text.get(at + 1) == Some(&b'<') => break,
            b'/' | b'"' | b'\'' | b'#' | b'\\' => break,
            b' '..=b'~' | b'\t' | b'\r' | b'\n' if word == 0 => {}
            _ => break,
        }
        at += word.max(1);
    }
    length
}

/// Whether `cpp` puts a space between two tokens that a macro brings together. That decides where
/// the words of PTX end: `add.` and `u32` make one, and `.` and `16x64b` do not.
pub fn needs_space((kind, text): (Kind, &[u8]), (next_kind, next): (Kind, &[u8])) -> bool {
    let is_word = matches!(next_kind, Kind::Name | Kind::Painted);
    let is_number = next_kind == Kind::Number;
    let sign = next.first().filter(|_| next_kind == Kind::Punctuator);
    match (kind, text) {
        (Kind::Name | Kind::Painted, _) => {
            is_word
                || next_kind == Kind::Literal
                || (is_number && next.iter().all(|&it| is_name_byte(it)))
        }
        (Kind::Number, _) => is_word || is_number || matches!(sign, Some(b'.' | b'+' | b'-')),
        (Kind::Punctuator, b".") if is_number => true,
        (Kind::Punctuator, b"\\") => is_word,
        (Kind::Punctuator, _) => sign.is_some_and(|sign| {
            let joining: &[u8] = match text {
                b"=" | b"!" | b"*" | b"^" | b"<<" | b">>" => b"=",
                b">" => b">=",
                b"<" => b"<%:=",
                b"+" => b"+=",
                b"-" => b"->=",
                b"/" => b"/*=",
                b"%" => b":%=",
                b"&" => b"&=",
                b"|" => b"|=",
                b":" => b":>",
                b"." => b".%",
                b"#" => b"#%",
                _ => b"",
            };
            joining.contains(sign)
        }),
        _ => false,
    }
}
