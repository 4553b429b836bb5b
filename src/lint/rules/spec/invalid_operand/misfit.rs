//! Says why an operand does not fit, and what would.

use super::nouns;
use crate::ast::{Instruction, Operand, OperandKind};
use crate::diagnostic::Severity;
use crate::isa::schema::Allowed;
use crate::isa::signature::{Expected, LAYER, Shape};
use crate::isa::{DataType, Edit, Kinds, StateSpace};
use crate::lint::rules::prelude::*;
use crate::lint::rules::spec::advice::{self, Advice};
use crate::sema::Declaration;
use crate::sema::operands::{Misfit, Problem};
use crate::source::Span;
use crate::wording::{code, counted, either};

pub struct Fault<'c, 'm> {
    pub context: &'c FunctionContext<'m>,
    pub instruction: Instruction<'m>,
    pub operand: Operand<'m>,
    pub expected: &'m Expected,
    problem: Problem,
    is_element: bool,
    /// The operand's text, in backticks.
    pub text: String,
    /// "operand 2 of `add.s64`"
    pub place: String,
}

pub struct Wording {
    message: String,
    help: Option<String>,
    /// What the operand was probably meant to be.
    replacement: Option<String>,
    /// A change elsewhere in the instruction that would do.
    other_fix: Option<(Span, String)>,
}

impl Wording {
    pub fn new(message: String) -> Self {
        Self { message, help: None, replacement: None, other_fix: None }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub fn replace(self, replacement: String) -> Self {
        Self { replacement: Some(replacement), ..self }
    }

    pub fn or_fix(self, other_fix: Option<(Span, String)>) -> Self {
        Self { other_fix, ..self }
    }

    pub fn write(self, replacement: String) -> Self {
        self.help(format!("write {}", code(&replacement))).replace(replacement)
    }
}

impl<'c, 'm> Fault<'c, 'm> {
    pub fn new(
        context: &'c FunctionContext<'m>,
        instruction: Instruction<'m>,
        misfit: Misfit<'m>,
    ) -> Self {
        let Misfit { operand, expected, problem } = misfit;
        let position = misfit.position(instruction);
        let outer = instruction.operands().nth(position).unwrap_or(operand);
        let whole = format!("operand {} of {}", position + 1, nouns::instruction(instruction));
        let holds_it = |part: Operand| {
            part.kind() == OperandKind::Vector && part.parts().any(|it| it.index == operand.index)
        };
        let is_element = outer.descendants().any(holds_it);
        let place = if is_element && expected.name != LAYER {
            format!("each element of {whole}")
        } else if outer.index == operand.index || outer.parts().count() == 1 {
            whole
        } else {
            format!("`{}` in {whole}", expected.name)
        };
        let text = context.code(operand.full_span());
        Self { context, instruction, operand, expected, problem, is_element, text, place }
    }

    pub fn report(&self, report: &mut Report, severity: Severity) {
        let Wording { message, help, replacement, other_fix } = self.wording();
        let span = match (self.problem, self.operand.selector()) {
            (Problem::Selector, Some(selector)) => selector,
            (Problem::Sign, _) => nouns::signed_span(self.context, self.operand),
            _ => self.operand.full_span(),
        };
        let finding = report.add(severity, span, message);
        let own =
            help.map(|help| Advice { help, fix: replacement.map(|it| (span, it)).or(other_fix) });
        if let Some(advice) = self.other_vector_size().or(own) {
            advice.give(finding);
        }
        match self.problem {
            Problem::MixedElements(other) => _ = finding.label(other, "the element before it"),
            Problem::Exceeds(bound) => _ = finding.label(bound, "it is a part of this"),
            Problem::Sign | Problem::Offset => return,
            _ => {}
        }
        let array = self.operand.parts().next().filter(|_| self.problem == Problem::NotAnArray);
        nouns::label_declaration(self.context, finding, array.unwrap_or(self.operand));
    }

    /// The advice, if another vector size in the mnemonic would make the operands fit.
    fn other_vector_size(&self) -> Option<Advice> {
        let is_about_length = matches!(self.problem, Problem::Length(_))
            || (self.problem == Problem::Shape && self.operand.parts().nth(1).is_some());
        let mut mendings =
            is_about_length.then(|| advice::fitting(self.context, self.instruction))?;
        mendings.retain(|it| !matches!(it.edit, Edit::Exchange(..)));
        advice::describe(self.context, self.instruction, mendings)
    }

    pub fn declaration(&self) -> Option<Declaration<'m>> {
        self.context.names.declaration(self.operand)
    }

    pub fn source(&self) -> String {
        String::from_utf8_lossy(self.context.text(self.operand.full_span())).into_owned()
    }

    /// "`x` is a label, but operand 2 of `add.s32` must be `wanted`"
    pub fn must_be(&self, wanted: &str) -> Wording {
        let Self { text, place, .. } = self;
        let actual = nouns::actual(self.context, self.operand);
        Wording::new(format!("{text} is {actual}, but {place} must be {wanted}"))
    }

    fn wording(&self) -> Wording {
        let Self { text, place, .. } = self;
        match self.problem {
            Problem::Shape | Problem::Address(_) => self.shape(),
            Problem::Type => self.mistyped(),
            Problem::Length(length) => self.length(length),
            Problem::MixedElements(other) => Wording::new(format!(
                "{text} is {}, which cannot be in one vector with {}",
                nouns::actual(self.context, self.operand),
                self.context.code(other)
            ))
            .help("the elements of a vector have one width, and are not both integers and floats"),
            Problem::OnlySinks => Wording::new(format!("{place} discards every result"))
                .help("replace at least one `_` with a register"),
            Problem::Value => self.value(),
            Problem::Exceeds(bound) => Wording::new(format!(
                "`{}` is {text}, but may be at most {}",
                self.expected.name,
                self.context.code(bound)
            )),
            Problem::NotWritable => self.not_writable(),
            Problem::Sign => self.sign(),
            Problem::Selector => self.selector(),
            Problem::MissingSelector => {
                Wording::new(format!("{text} has several components, but {place} takes one"))
                    .help(format!("select one, as in `{}.x`", self.source()))
            }
            Problem::Offset => Wording::new(format!("{place} cannot have an offset"))
                .help("compute the sum with `add` first"),
            Problem::Special => {
                Wording::new(format!("the special register {text} cannot be {place}"))
                    .help("copy it to a register with `mov` first")
            }
            Problem::Variable => self.variable(),
            Problem::NotAnArray => {
                let name = self.operand.parts().next().unwrap_or(self.operand).span();
                Wording::new(format!("{} is not an array", self.context.code(name)))
                    .help("an address with an offset is written `[base+4]`")
            }
        }
    }

    fn shape(&self) -> Wording {
        let Self { expected, operand, place, .. } = self;
        let is_element = self.is_element;
        let is_vector = matches!(expected.shape, Shape::Vector(_) | Shape::Fragment(_));
        let register = self.declaration().and_then(Declaration::register);
        let is_vector_register = register.is_some_and(|it| it.specifiers.vector > 1);
        let wanted = if is_element { nouns::value(expected) } else { nouns::expected(expected) };
        let wording = self.must_be(&wanted);
        let has_storage = self.declaration().and_then(Declaration::variable).is_some();
        match (&expected.shape, operand.kind()) {
            (_, OperandKind::Int | OperandKind::Single | OperandKind::Double)
                if expected.allows(Allowed::Broadcast) =>
            {
                self.must_be(&format!(
                    "a register, or {} in braces",
                    counted(expected.length(), "element")
                ))
            }
            _ if expected.is_discarded() => {
                Wording::new(format!("{place} must be `_`, for this form has no result"))
                    .write("_".to_owned())
            }
            (_, OperandKind::Sink) if expected.is_written() => {
                Wording::new(format!("{place} cannot be discarded with `_`"))
                    .help("write the result to a spare register")
            }
            (Shape::Address(_), OperandKind::Name) if has_storage && !is_vector_register => {
                wording.write(format!("[{}]", self.source()))
            }
            (Shape::Address(_), OperandKind::Address) => Wording::new(format!(
                "{place} is one address, but {} has {}",
                self.text,
                counted(operand.parts().count(), "part")
            ))
            .help("an address with an offset is written `[base+4]`"),
            (Shape::Scalar, OperandKind::Vector)
                if let [only] = operand.parts().collect::<Vec<_>>()[..] =>
            {
                wording.write(String::from_utf8_lossy(self.context.text(only.full_span())).into())
            }
            (Shape::Scalar, OperandKind::Address) if expected.is_written() => {
                wording.help("write the result to a register, and store that with `st`")
            }
            (Shape::Scalar, OperandKind::Address | OperandKind::Index) => {
                wording.help("load the value into a register with `ld` first")
            }
            (_, OperandKind::Name) if is_vector_register && (is_element || !is_vector) => {
                match self.takes_element()
                    && register.is_some_and(|it| expected.kinds.has(it.specifiers.ty))
                {
                    true => {
                        wording.help(format!("select one element, as in `{}.x`", self.source()))
                    }
                    false => wording,
                }
            }
            (_, OperandKind::Name) if is_vector && expected.length() == 1 && register.is_some() => {
                wording.write(format!("{{{}}}", self.source()))
            }
            _ => wording,
        }
    }

    fn length(&self, length: usize) -> Wording {
        let Self { expected, place, .. } = self;
        if matches!(expected.shape, Shape::Tuple(_) | Shape::Pair(_)) {
            let parts = counted(length, "part");
            return Wording::new(format!("{place} has {parts}, but must be `{expected}`"));
        }
        let padded = (1..=4).filter(|&it| it > expected.length() && expected.takes_length(it));
        let lengths = either([expected.length()].into_iter().chain(padded));
        Wording::new(format!("{place} has {}, but needs {lengths}", counted(length, "element")))
    }

    fn value(&self) -> Wording {
        let Self { expected, place, text, .. } = self;
        let mut ranges = expected.ranges.clone();
        ranges.dedup();
        let ranges = either(ranges.into_iter().map(|(low, high)| match high.abs_diff(low) {
            _ if high == i64::MAX => format!("from {low} up"),
            0 => low.to_string(),
            1 => format!("{low} or {high}"),
            _ => format!("from {low} to {high}"),
        }));
        let wanted = match expected.step {
            _ if expected.allows(Allowed::Fraction) => "above 0 and at most 1".to_owned(),
            1 => ranges,
            step => format!("a multiple of {step} {ranges}"),
        };
        Wording::new(format!("{place} must be {}, not {text}", wanted.trim_end()))
    }

    fn not_writable(&self) -> Wording {
        let Self { place, text, .. } = self;
        let what = match self.declaration() {
            Some(Declaration::Special(_)) => "read-only".to_owned(),
            _ if self.operand.offset().is_some() => "a sum".to_owned(),
            _ => nouns::actual(self.context, self.operand),
        };
        Wording::new(format!("{text} is {what}, but {place} receives the result"))
            .help("the destination comes first, and is a register declared with `.reg`")
    }

    fn sign(&self) -> Wording {
        let place = &self.place;
        let is_predicate = self.expected.kinds.has(DataType::Pred);
        let (sign, help) = match (self.operand.is_inverted(), self.expected.is_written()) {
            (true, true) => ("inverted with `!`", "invert the result with `not` afterwards"),
            (false, true) => ("negated", "negate the result with `neg` afterwards"),
            (true, false) if is_predicate => {
                ("inverted with `!`", "invert it with `not.pred` first")
            }
            (true, false) => ("inverted with `!`", "`not` inverts the bits, and `cnot` is C's `!`"),
            (false, false) if is_predicate => ("negated", "a predicate is inverted with `!`"),
            (false, false) => ("negated", "negate it with `neg` first"),
        };
        Wording::new(format!("{place} cannot be {sign} here")).help(help)
    }

    fn takes_element(&self) -> bool {
        let expected = self.expected;
        expected.ty.is_some()
            && expected.selectors.is_empty()
            && !expected.allows(Allowed::NoElement)
    }

    fn selector(&self) -> Wording {
        let Self { context, expected, operand, place, .. } = self;
        let name = context.code(operand.span());
        let selector = context.code(operand.selector().unwrap_or(operand.span()));
        let length = match self.declaration() {
            Some(Declaration::Special(special)) if special.vector => 4,
            other => other.and_then(Declaration::register).map_or(1, |it| it.specifiers.vector),
        };
        if length > 1 && !self.takes_element() {
            Wording::new(format!("{place} cannot be an element of a vector register"))
                .help("copy it to a register of its own with `mov` first")
        } else if length > 1 {
            let elements = ["`.x`", "`.y`", "`.z`", "`.w`"].into_iter().take(length.into());
            Wording::new(format!("{name} has no element {selector}"))
                .help(format!("select {}", either(elements)))
        } else if expected.selectors.is_empty() {
            Wording::new(format!("{name} is not a vector, and {place} takes no {selector}"))
        } else {
            let patterns = expected.selectors.iter().map(|pattern| format!("`.{pattern}`"));
            Wording::new(format!("{selector} is not a selector of {place}"))
                .help(format!("it takes {}", either(patterns)))
        }
    }

    fn variable(&self) -> Wording {
        let wording = self.must_be(&nouns::value(self.expected));
        let variable = self.declaration().and_then(Declaration::variable);
        let takes_register = self.expected.kinds.meets(Kinds::REGISTERS);
        match variable.filter(|it| takes_register && !it.specifiers.ty.is_opaque()) {
            None => wording,
            Some(it) if self.expected.is_written() && it.specifiers.space == StateSpace::Const => {
                wording
            }
            Some(it) if self.expected.is_written() => wording.help(format!(
                "write the result to a register, and store that with `st{}`",
                it.specifiers.space
            )),
            Some(it) => wording.help(format!(
                "load its value with `ld{}`, or take its address with `mov.u{}`",
                it.specifiers.space,
                self.context.header.address_size.unwrap_or(64)
            )),
        }
    }
}
