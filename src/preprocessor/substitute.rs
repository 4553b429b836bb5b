//! Puts arguments into the body of a macro, and does what `#` and `##` ask.

use super::definition::{Definition, Meaning, Part};
use super::expander::{Expander, Expanding, Stopped};
use super::token::{Gap, Kind, Token, lex};
use super::trace::{Place, Step};
use crate::source::Span;
use crate::wording::code;

struct Call<'c> {
    definition: &'c Definition,
    /// The call's text, with the step of its body.
    site: Place,
    arguments: &'c [Vec<Token>],
    /// Each argument with its macros replaced, once that is needed.
    expanded: Vec<Option<Vec<Token>>>,
}

impl Call<'_> {
    fn last_parameter(&self) -> usize {
        self.definition.parameters.unwrap_or(0).saturating_sub(1)
    }

    fn argument(&self, index: usize) -> &[Token] {
        self.arguments.get(index).map_or(&[], Vec::as_slice)
    }
}

impl Expander<'_> {
    /// The tokens that replace a call, and the gap that empty arguments leave after them.
    pub(super) fn substitute(
        &mut self,
        definition: &Definition,
        site: Place,
        arguments: &[Vec<Token>],
    ) -> Expanding<(Vec<Token>, Gap)> {
        let expanded = vec![None; definition.parameters.unwrap_or(0)];
        let mut tokens = Vec::with_capacity(definition.parts.len());
        let call = &mut Call { definition, site, arguments, expanded };
        self.spend(site, definition.parts.len() + 1, definition.body.range().len())?;
        let gap = self.parts(call, &definition.parts, &mut tokens)?;
        Ok((tokens, gap))
    }

    fn parts(
        &mut self,
        call: &mut Call,
        mut parts: &[Part],
        out: &mut Vec<Token>,
    ) -> Expanding<Gap> {
        // `left` is where the operands of a run of `##` start, in the output and in the body.
        let (mut gap, mut is_pasted, mut left) = (Gap::None, false, (0, Span::default()));
        while let Some(&Part { meaning, token }) = parts.first() {
            if meaning == Meaning::Paste {
                (is_pasted, parts) = (true, &parts[1..]);
                continue;
            }
            let (operand, rest) = parts.split_at(operand_length(parts));
            let start = out.len();
            if !is_pasted {
                (gap, left) = (gap.max(token.gap), (start, token.origin));
            }
            let is_raw = is_pasted || rest.first().is_some_and(|it| it.meaning == Meaning::Paste);
            self.operand(call, operand, is_raw, out)?;
            let is_after_comma = is_pasted
                && call.definition.is_variadic
                && meaning == Meaning::Parameter(call.last_parameter())
                && out[left.0..start].last().is_some_and(|it| self.is(it, b","));
            if is_after_comma {
                // As in GNU C, `, ## __VA_ARGS__` loses its comma if the arguments are left out.
                if call.arguments.len() <= call.last_parameter().max(1) && start == out.len() {
                    out.pop();
                }
            } else if is_pasted && left.0 < start && start < out.len() {
                let origin = left.1.to(operand[operand.len() - 1].token.origin);
                let place = Place { span: origin, ..call.site };
                out[start - 1] = self.paste(out[start - 1], out[start], place)?;
                out.remove(start);
            } else if let Some(first) = out.get_mut(start) {
                first.gap = std::mem::replace(&mut gap, Gap::None);
            }
            (is_pasted, parts) = (false, rest);
        }
        Ok(gap)
    }

    fn operand(
        &mut self,
        call: &mut Call,
        parts: &[Part],
        is_raw: bool,
        out: &mut Vec<Token>,
    ) -> Expanding {
        let token = Token { step: call.site.step, ..parts[0].token };
        match parts[0].meaning {
            Meaning::Itself | Meaning::Paste => out.push(token),
            Meaning::Parameter(index) if is_raw => self.pass(call.argument(index), token, out)?,
            Meaning::Parameter(index) => {
                let tokens = self.expanded(call, index)?;
                self.pass(tokens, token, out)?;
            }
            Meaning::Optional(_) => {
                if !self.expanded(call, call.last_parameter())?.is_empty() {
                    self.parts(call, &parts[1..], out)?;
                }
            }
            Meaning::Quote => {
                let mut quoted = Vec::new();
                self.operand(call, &parts[1..], true, &mut quoted)?;
                let origin = token.origin.to(parts[parts.len() - 1].token.origin);
                let text = self.quote(&quoted);
                out.push(self.make(Kind::Literal, &text, Token { origin, ..token })?);
            }
        }
        Ok(())
    }

    fn expanded<'c>(&mut self, call: &'c mut Call, index: usize) -> Expanding<&'c [Token]> {
        if call.expanded[index].is_none() {
            let site = self.trace[call.site.step].replaced().unwrap_or(call.site);
            call.expanded[index] = Some(self.expand(call.argument(index), site)?);
        }
        Ok(call.expanded[index].as_deref().unwrap_or_default())
    }

    /// Adds the tokens of an argument in place of `parameter`.
    fn pass(&mut self, tokens: &[Token], parameter: Token, out: &mut Vec<Token>) -> Expanding {
        let parameter = parameter.place();
        self.spend(parameter, tokens.len(), tokens.iter().map(|it| it.text.range().len()).sum())?;
        for run in tokens.chunk_by(|a, b| a.step == b.step) {
            let step = self.trace.add(Step::Argument { parameter, inner: run[0].step });
            out.extend(run.iter().map(|&token| Token { step, ..token }));
        }
        Ok(())
    }

    fn paste(&mut self, left: Token, right: Token, place: Place) -> Expanding<Token> {
        let text = [self.text(&left), self.text(&right)].concat();
        let lexeme = lex(&text, 0);
        if lexeme.end < text.len() || matches!(lexeme.kind, Kind::Comment | Kind::OpenComment) {
            let (left, right) = (code(self.text(&left)), code(self.text(&right)));
            self.error(place, format!("pasting {left} and {right} does not give one token of C"))
                .help("tokens that touch stay together, so `.` and `%` need no `##`");
            return Err(Stopped);
        }
        self.make(lexeme.kind, &text, Token { origin: place.span, step: place.step, ..left })
    }

    fn quote(&self, tokens: &[Token]) -> Vec<u8> {
        let mut text = vec![b'"'];
        for (index, token) in tokens.iter().enumerate() {
            text.extend((index > 0 && token.gap != Gap::None).then_some(b' '));
            for &byte in self.text(token) {
                match byte {
                    b'"' | b'\\' if token.kind == Kind::Literal => text.extend([b'\\', byte]),
                    b'\n' => text.extend(br"\n"),
                    _ => text.push(byte),
                }
            }
        }
        text.push(b'"');
        text
    }
}

/// How many parts the first operand has.
fn operand_length(parts: &[Part]) -> usize {
    match parts[0].meaning {
        Meaning::Quote => 1 + operand_length(&parts[1..]),
        Meaning::Optional(length) => 1 + length,
        _ => 1,
    }
}
