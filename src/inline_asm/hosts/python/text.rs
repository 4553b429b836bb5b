//! The text of a Python expression, with a hole for each part that only running it would tell.

use ruff_python_ast::{
    ConversionFlag, Expr, ExprCall, ExprIf, ExprSubscript, FStringPart, InterpolatedElement,
    InterpolatedStringElement, Number, Operator, StmtIf, StringLiteral,
};

use super::names::{Binding, Call, Meaning, Names, branches};
use super::span_of;
use crate::inline_asm::hosts::Host;
use crate::inline_asm::literal::{HOLE, INTEGER_HOLE, leading, unescape};
use crate::source::Span;
use crate::source::map::MappedText;

const MOST_NESTED: usize = 300;
const MOST_OUTCOMES: usize = 16;

enum Value {
    Text(MappedText),
    Integer(Option<u64>),
    Unknown,
}

/// A condition on which a template depends.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Condition<'a> {
    /// An `if` statement or a dictionary, by where it starts.
    At(u32),
    /// The text of the test in `a if test else b`.
    Test(&'a [u8]),
}

/// The first condition that a call meets is followed through each of its outcomes. Others leave
/// holes, since they may not be independent of it.
#[derive(Clone, Copy)]
struct Choice<'a> {
    condition: Condition<'a>,
    outcome: usize,
    outcomes: usize,
}

pub struct Evaluator<'a> {
    pub source: &'a [u8],
    names: &'a Names<'a>,
    /// Where the call starts, and the innermost branch around it.
    call: (u32, Option<Span>),
    scope: usize,
    depth: usize,
    choice: Option<Choice<'a>>,
    /// How many more steps and bytes the whole file may take, since names can double a text.
    budget: usize,
}

/// The elements of a list or tuple that is written out.
pub fn elements(expression: &Expr) -> Option<&[Expr]> {
    let elements = match expression {
        Expr::List(list) => &list.elts[..],
        Expr::Tuple(tuple) => &tuple.elts[..],
        Expr::NoneLiteral(_) => &[],
        _ => return None,
    };
    (!elements.iter().any(Expr::is_starred_expr)).then_some(elements)
}

impl<'a> Evaluator<'a> {
    pub fn new(source: &'a [u8], names: &'a Names<'a>) -> Self {
        let budget = 64 * source.len() + (1 << 18);
        Self { source, names, call: (0, None), scope: 0, depth: 0, choice: None, budget }
    }

    pub fn for_each_outcome(&mut self, call: &Call, mut read: impl FnMut(&mut Self)) {
        self.call = (span_of(call.node).start, call.place.branch.map(|it| it.0));
        (self.scope, self.choice) = (call.place.scope, None);
        read(self);
        let Some(choice) = self.choice else { return };
        for outcome in 1..choice.outcomes.min(MOST_OUTCOMES) {
            self.choice = Some(Choice { outcome, ..choice });
            read(self);
        }
    }

    pub fn text(&mut self, expression: &'a Expr) -> MappedText {
        let (mut text, value) = (MappedText::default(), self.value(expression));
        self.add(&mut text, value, span_of(expression));
        text
    }

    fn spend(&mut self, cost: usize) -> bool {
        self.budget = self.budget.saturating_sub(cost + 1);
        self.budget > 0
    }

    fn add(&mut self, text: &mut MappedText, value: Value, origin: Span) {
        match value {
            Value::Text(part) if text.end() == 0 => *text = part,
            Value::Text(part) if self.spend(part.bytes().len()) => {
                text.append(&part, 0..part.bytes().len())
            }
            Value::Integer(Some(value)) => _ = text.push(value.to_string().as_bytes(), origin),
            Value::Integer(None) => _ = text.push(&[INTEGER_HOLE], origin),
            _ => _ = text.push(&[HOLE], origin),
        }
    }

    fn value(&mut self, expression: &'a Expr) -> Value {
        self.within(self.scope, |this| this.evaluate(expression))
    }

    fn evaluate(&mut self, expression: &'a Expr) -> Option<Value> {
        let mut text = MappedText::default();
        match expression {
            Expr::StringLiteral(string) => {
                string.value.iter().for_each(|it| self.literal(&mut text, it))
            }
            Expr::FString(string) => {
                string.value.iter().for_each(|it| self.f_string(&mut text, it))
            }
            Expr::NumberLiteral(number) => {
                let Number::Int(value) = &number.value else { return None };
                return Some(Value::Integer(value.as_u64()));
            }
            Expr::Name(name) => return self.name(&name.id, span_of(name).start),
            Expr::If(node) => return self.either(node),
            Expr::Subscript(node) => return self.entry(node),
            Expr::Call(call) => return self.call(call),
            Expr::BinOp(node) => match (self.value(&node.left), node.op, self.value(&node.right)) {
                (Value::Text(part), Operator::Mult, Value::Integer(Some(count))) => {
                    for _ in 0..count {
                        self.spend(part.bytes().len())
                            .then(|| text.append(&part, 0..part.bytes().len()))?;
                    }
                }
                (left @ Value::Text(_), Operator::Add, right)
                | (left, Operator::Add, right @ Value::Text(_)) => {
                    self.add(&mut text, left, span_of(&*node.left));
                    self.add(&mut text, right, span_of(&*node.right));
                }
                (_, Operator::BitAnd | Operator::LShift | Operator::RShift, _)
                | (
                    Value::Integer(_),
                    Operator::Add | Operator::Sub | Operator::Mult,
                    Value::Integer(_),
                ) => {
                    return Some(Value::Integer(None));
                }
                _ => return None,
            },
            _ => return None,
        }
        Some(Value::Text(text))
    }

    fn piece(&mut self, text: &mut MappedText, content: Span, is_raw: bool) {
        if !self.spend(content.range().len()) {
            text.push(&[HOLE], content);
        } else if is_raw {
            text.copy(self.source, content);
        } else {
            unescape(text, Host::Python, self.source, content);
        }
    }

    fn literal(&mut self, text: &mut MappedText, literal: &StringLiteral) {
        self.piece(text, span_of(&literal.content_range()), literal.flags.prefix().is_raw());
    }

    fn f_string(&mut self, text: &mut MappedText, part: &'a FStringPart) {
        let string = match part {
            FStringPart::Literal(literal) => return self.literal(text, literal),
            FStringPart::FString(string) => string,
        };
        for element in &string.elements {
            match element {
                InterpolatedStringElement::Literal(literal) => {
                    let mut doubled = MappedText::default();
                    self.piece(&mut doubled, span_of(literal), string.flags.prefix().is_raw());
                    format(text, &doubled);
                }
                InterpolatedStringElement::Interpolation(field) => {
                    let value = self.field(field);
                    self.add(text, value, span_of(field));
                }
            }
        }
    }

    fn field(&mut self, field: &'a InterpolatedElement) -> Value {
        let format = field.format_spec.as_deref().map(|it| &self.source[span_of(it).range()]);
        match (format, field.conversion) {
            _ if field.debug_text.is_some() => Value::Unknown,
            (None, ConversionFlag::None | ConversionFlag::Str) => self.value(&field.expression),
            (Some([.., b'd'] | [b'#', .., b'x']), _) => Value::Integer(None),
            _ => Value::Unknown,
        }
    }

    fn binding(&mut self, name: &'a str, at: u32) -> Option<Binding<'a>> {
        match self.names.meaning(name, self.scope, at)? {
            Meaning::Bound(binding) => Some(binding),
            Meaning::Chosen(node, bindings) => self.chosen(node, bindings),
        }
    }

    /// Goes one level deeper, in `scope`.
    fn within(&mut self, scope: usize, evaluate: impl FnOnce(&mut Self) -> Option<Value>) -> Value {
        if self.depth == MOST_NESTED || !self.spend(0) {
            return Value::Unknown;
        }
        let outer = std::mem::replace(&mut self.scope, scope);
        self.depth += 1;
        let value = evaluate(self).unwrap_or(Value::Unknown);
        (self.scope, self.depth) = (outer, self.depth - 1);
        value
    }

    fn name(&mut self, name: &'a str, at: u32) -> Option<Value> {
        let binding = self.binding(name, at)?;
        let value = binding.value?;
        Some(self.within(binding.place.scope, |this| {
            let Some(start) = binding.added_at else { return this.evaluate(value) };
            let Value::Text(mut text) = this.name(name, start)? else { return None };
            let added = this.value(value);
            this.add(&mut text, added, span_of(value));
            Some(Value::Text(text))
        }))
    }

    /// Each entry of a dictionary that is written out is an outcome.
    fn entry(&mut self, node: &'a ExprSubscript) -> Option<Value> {
        let (scope, table) = match &*node.value {
            Expr::Name(name) => {
                let binding = self.binding(&name.id, span_of(name).start)?;
                (binding.place.scope, binding.value?)
            }
            table => (self.scope, table),
        };
        let (items, span) = (&table.as_dict_expr()?.items, span_of(table));
        let item = items.get(self.choose(Condition::At(span.start), span, items.len())?)?;
        let is_wanted = !node.slice.is_literal_expr() && item.key.is_some();
        is_wanted.then(|| self.within(scope, |this| this.evaluate(&item.value)))
    }

    fn chosen(&mut self, node: &StmtIf, bindings: &[Binding<'a>]) -> Option<Binding<'a>> {
        let (span, outcomes) = (span_of(node), node.elif_else_clauses.len() + 1);
        let branch =
            branches(node).nth(self.choose(Condition::At(span.start), span, outcomes)?)?;
        let last = bindings[..bindings.partition_point(|it| it.at <= branch.end)].last()?;
        Some(*last).filter(|it| it.is_directly_in(branch))
    }

    fn either(&mut self, node: &'a ExprIf) -> Option<Value> {
        let test = Condition::Test(&self.source[span_of(&*node.test).range()]);
        let outcome = self.choose(test, span_of(node), 2)?;
        Some(self.value(if outcome == 0 { &node.body } else { &node.orelse }))
    }

    /// The outcome to follow, of a condition at `span`. There is none if some may not reach the call.
    fn choose(&mut self, condition: Condition<'a>, span: Span, outcomes: usize) -> Option<usize> {
        let ((call, branch), returns) = (self.call, &self.names.returns);
        let next_return = returns.get(returns.partition_point(|&end| end <= span.end));
        if branch.is_some_and(|it| !it.touches(span.start))
            || next_return.is_some_and(|&end| end <= call)
        {
            return None;
        }
        let choice = self.choice.get_or_insert(Choice { condition, outcome: 0, outcomes });
        (choice.condition == condition).then_some(choice.outcome)
    }

    fn call(&mut self, call: &'a ExprCall) -> Option<Value> {
        let (receiver, name) = match &*call.func {
            Expr::Name(name) => (None, name.id.as_str()),
            Expr::Attribute(attribute) => (Some(&*attribute.value), attribute.attr.as_str()),
            _ => return None,
        };
        let mut text = MappedText::default();
        match (receiver, name, &call.arguments.args[..]) {
            (None, "int" | "hex" | "len", _) => return Some(Value::Integer(None)),
            // White space at the ends of lines means nothing in PTX.
            (_, "dedent", [whole]) | (None, "str", [whole]) => text = self.text(whole),
            (Some(whole), "strip", []) => {
                let whole = self.text(whole);
                let start = whole.bytes().len() - whole.bytes().trim_ascii_start().len();
                text.append(&whole, start..start + whole.bytes().trim_ascii().len());
            }
            (Some(whole), "format", _) => format(&mut text, &self.text(whole)),
            (Some(separator), "join", [list]) => {
                for (index, element) in self.list(list)?.into_iter().enumerate() {
                    for part in [separator, element].into_iter().skip(usize::from(index == 0)) {
                        let value = self.value(part);
                        self.add(&mut text, value, span_of(part));
                    }
                }
            }
            _ => return None,
        }
        Some(Value::Text(text))
    }

    /// A list that has a name may have been changed since, so none is followed.
    fn list(&mut self, expression: &'a Expr) -> Option<Vec<&'a Expr>> {
        let Expr::BinOp(node) = expression else {
            return Some(elements(expression)?.iter().collect());
        };
        let left = self.list(&node.left)?;
        match (node.op, self.value(&node.right)) {
            (Operator::Add, _) => Some([left, self.list(&node.right)?].concat()),
            (Operator::Mult, Value::Integer(Some(count))) => {
                let count = usize::from(u16::try_from(count).ok()?);
                self.spend(count.saturating_mul(left.len())).then(|| left.repeat(count))
            }
            _ => None,
        }
    }
}

/// Adds the text of a format string, with single braces and a hole for each field.
fn format(text: &mut MappedText, format: &MappedText) {
    let (bytes, mut at) = (format.bytes(), 0);
    while at < bytes.len() {
        let brace = at + leading(&bytes[at..], |byte| !b"{}".contains(&byte)).len();
        text.append(format, at..brace);
        at = match bytes[brace..] {
            [] => brace,
            [first, second, ..] if first == second => {
                text.push(&[first], format.locate(Span::of(brace..brace + 2)));
                brace + 2
            }
            _ => {
                let end =
                    bytes.len().min(brace + 1 + leading(&bytes[brace..], |it| it != b'}').len());
                text.push(&[HOLE], format.locate(Span::of(brace..end)));
                end
            }
        };
    }
}
