//! Reads a `#define`.

use std::cell::Cell;

use rustc_hash::FxHashMap;

use super::expander::{Expander, Expanding};
use super::texts::Texts;
use super::token::{Gap, Token};
use crate::source::Span;
use crate::wording::code;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Meaning {
    Itself,
    Parameter(usize),
    /// `#`, before a parameter or a `__VA_OPT__`.
    Quote,
    /// `##`.
    Paste,
    /// `__VA_OPT__`, and how many parts its parentheses hold. They are not parts themselves.
    Optional(usize),
}

#[derive(Clone, Copy)]
pub struct Part {
    pub meaning: Meaning,
    pub token: Token,
}

pub struct Definition {
    pub name: Span,
    /// How many it has, if it is called with parentheses.
    pub parameters: Option<usize>,
    pub is_variadic: bool,
    pub parts: Vec<Part>,
    pub body: Span,
    /// Whether its expansion is being read.
    pub is_active: Cell<bool>,
}

impl Definition {
    pub fn is_same_as(&self, other: &Self, texts: &Texts) -> bool {
        let spelling = |part: &Part| match part.meaning {
            Meaning::Itself => texts.get(part.token.text),
            _ => b"",
        };
        let is_alike =
            |(a, b): (&Part, &Part)| a.meaning == b.meaning && spelling(a) == spelling(b);
        (self.parameters, self.parts.len()) == (other.parameters, other.parts.len())
            && self.parts.iter().zip(&other.parts).all(is_alike)
    }
}

type Parameters = FxHashMap<Box<[u8]>, usize>;

impl Expander<'_> {
    /// `rest` is what follows the name on its line.
    pub(super) fn definition(&mut self, name: Token, mut rest: &[Token]) -> Expanding<Definition> {
        let (mut parameters, mut is_variadic) = (Parameters::default(), false);
        let is_function = rest.first().is_some_and(|it| it.gap == Gap::None && self.is(it, b"("));
        if is_function {
            (is_variadic, rest) = self.parameters(rest, &mut parameters)?;
        }
        let body = match rest {
            [] => Span::at(name.origin.end),
            [first, ..] => first.origin.to(rest[rest.len() - 1].origin),
        };
        let meaning = |token: &Token| match self.text(token) {
            b"#" if is_function => Meaning::Quote,
            b"##" => Meaning::Paste,
            b"__VA_OPT__" if is_variadic => Meaning::Optional(0),
            text => parameters.get(text).map_or(Meaning::Itself, |&it| Meaning::Parameter(it)),
        };
        let parts = rest.iter().map(|&token| Part { meaning: meaning(&token), token }).collect();
        let mut parts = self.group_optionals(parts)?;
        if let Some(first) = parts.first_mut() {
            first.token.gap = Gap::None;
        }
        self.check_operators(&parts)?;
        let parameters = is_function.then_some(parameters.len());
        let is_active = Cell::new(false);
        Ok(Definition { name: name.origin, parameters, is_variadic, parts, body, is_active })
    }

    /// Gives whether the macro is variadic, and its body.
    fn parameters<'t>(
        &mut self,
        mut tokens: &'t [Token],
        names: &mut Parameters,
    ) -> Expanding<(bool, &'t [Token])> {
        loop {
            let before = tokens[0];
            let (name, mut is_variadic): (Box<[u8]>, _) = match tokens.get(1) {
                Some(it) if self.is(it, b")") && names.is_empty() => {
                    return Ok((false, &tokens[2..]));
                }
                Some(it) if self.is(it, b"...") => (b"__VA_ARGS__"[..].into(), true),
                Some(it) if it.is_name() => (self.text(it).into(), false),
                other => {
                    let place = other.unwrap_or(&before).place();
                    return self.fail(place, "expected the name of a parameter");
                }
            };
            let mut last = tokens[1];
            if names.contains_key(&name) {
                let message = format!("there are two parameters named {}", code(&*name));
                return self.fail(last.place(), message);
            }
            names.insert(name, names.len());
            tokens = &tokens[2..];
            if !is_variadic && tokens.first().is_some_and(|it| self.is(it, b"...")) {
                (is_variadic, last, tokens) = (true, tokens[0], &tokens[1..]);
            }
            match tokens.first() {
                Some(it) if self.is(it, b")") => return Ok((is_variadic, &tokens[1..])),
                Some(it) if self.is(it, b",") && !is_variadic => {}
                other => {
                    let place = other.unwrap_or(&last).place();
                    return self.fail(place, "expected `,` or `)` after a parameter");
                }
            }
        }
    }

    fn group_optionals(&mut self, parts: Vec<Part>) -> Expanding<Vec<Part>> {
        let (mut grouped, mut parts) = (Vec::with_capacity(parts.len()), parts.into_iter());
        while let Some(part) = parts.next() {
            grouped.push(part);
            if part.meaning != Meaning::Optional(0) {
                continue;
            }
            let (start, mut depth) = (grouped.len(), 0_usize);
            let mut next =
                parts.next().filter(|it| self.is(&it.token, b"(")).and_then(|_| parts.next());
            loop {
                let Some(inner) = next.filter(|it| it.meaning != Meaning::Optional(0)) else {
                    let message = "`__VA_OPT__` needs parentheses, with no other in them";
                    return self.fail(part.token.place(), message);
                };
                match self.text(&inner.token) {
                    b")" if depth == 0 => break,
                    b")" => depth -= 1,
                    b"(" => depth += 1,
                    _ => {}
                }
                grouped.push(inner);
                next = parts.next();
            }
            self.check_operators(&grouped[start..])?;
            grouped[start - 1].meaning = Meaning::Optional(grouped.len() - start);
        }
        Ok(grouped)
    }

    fn check_operators(&mut self, parts: &[Part]) -> Expanding {
        for (index, part) in parts.iter().enumerate() {
            let message = match (part.meaning, parts.get(index + 1).map(|it| it.meaning)) {
                (Meaning::Paste, next) if index == 0 || next.is_none() => {
                    "`##` needs a token on each side"
                }
                (Meaning::Quote, Some(Meaning::Parameter(_) | Meaning::Optional(_))) => continue,
                (Meaning::Quote, _) => "`#` must be followed by a parameter of the macro",
                _ => continue,
            };
            return self.fail(part.token.place(), message);
        }
        Ok(())
    }
}
