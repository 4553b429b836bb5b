//! The calls with which Python's GPU languages take inline PTX.

mod names;
mod text;

use bstr::ByteSlice;
use ruff_python_ast::token::TokenKind;
use ruff_python_ast::{Expr, ExprCall, PySourceType};
use ruff_python_parser::parse_unchecked_source;
use ruff_text_size::Ranged;

use self::names::{Call, Names};
use self::text::Evaluator;
use super::{Lexeme, Scan, as_text, llvm};
use crate::inline_asm::dialect::Dialect;
use crate::inline_asm::literal::{is_hole, is_name_byte, leading, leading_number};
use crate::inline_asm::statement::{
    AsmOperand, AsmStatement, Constraint, Direction, Element, MustWrite, Processor, Promise,
};
use crate::inline_asm::template::{Sequence, Template};
use crate::isa::DataType;
use crate::source::Span;

const LONGEST_NAME: usize = "inline_asm_elementwise".len();

const ELEMENTWISE: Dialect = Dialect { for_volatile: "pass `is_pure=False`", ..llvm::DIALECT };

const INLINE_PTX: Dialect = Dialect {
    is_numbered: false,
    chooser: "type",
    registers: &[
        ("Int16", DataType::B16),
        ("Int32", DataType::B32),
        ("Int64", DataType::B64),
        ("Float32", DataType::F32),
        ("Float64", DataType::F64),
        ("Boolean", DataType::Pred),
        ("Uint16", DataType::B16),
        ("Uint32", DataType::B32),
        ("Uint64", DataType::B64),
        ("Float16", DataType::B16),
        ("BFloat16", DataType::B16),
    ],
    for_constant: "pass a constant",
    for_output: "list it in `read_write_args`",
    for_update: "list it in `read_write_args`",
    respell: |_, _, _| None,
    ..llvm::DIALECT
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Function {
    /// MLIR's `llvm.inline_asm`, as in the CuTe DSL and Mosaic GPU.
    InlineAsm,
    /// That of Triton and Helion, and its twin in Pallas.
    Elementwise,
    /// The CuTe DSL's, which numbers each kind of operand on its own.
    InlinePtx,
}

impl Function {
    fn named(name: &str) -> Option<Self> {
        match name {
            "inline_asm" => Some(Self::InlineAsm),
            "inline_asm_elementwise" | "elementwise_inline_asm" => Some(Self::Elementwise),
            // Projects wrap it under longer names.
            _ if name.trim_end_matches("_hl").ends_with("inline_ptx") => Some(Self::InlinePtx),
            _ => None,
        }
    }
}

fn span_of(node: &impl Ranged) -> Span {
    Span::new(node.start().into(), node.end().into())
}

pub fn lexemes(source: &[u8]) -> Vec<(Lexeme, Span)> {
    let parsed = parse_unchecked_source(&as_text(source), PySourceType::Python);
    let lexemes = parsed.tokens().iter().filter_map(|token| {
        let span = span_of(token);
        match token.kind() {
            TokenKind::Comment => Some((Lexeme::Comment, Span::new(span.start + 1, span.end))),
            _ => (!source[span.range()].trim_ascii().is_empty()).then_some((Lexeme::Code, span)),
        }
    });
    let lexemes = lexemes.collect();
    if Names::of(parsed.suite()).is_too_deep {
        std::mem::forget(parsed);
    }
    lexemes
}

pub fn scan(source: &[u8]) -> Scan {
    let mut scan = Scan::default();
    let may_be_called = |at: usize| {
        let name = leading(&source[at..source.len().min(at + LONGEST_NAME)], is_name_byte);
        let rest = source[at + name.len()..].trim_ascii_start();
        matches!(name.get(7..10), Some(b"asm" | b"ptx"))
            && (rest.starts_with(b"(") || rest.starts_with(b"as "))
    };
    if !source.find_iter("inline_").any(may_be_called) {
        return scan;
    }
    let parsed = parse_unchecked_source(&as_text(source), PySourceType::Python);
    let names = Names::of(parsed.suite());
    scan.places.extend(names.calls.iter().map(|call| span_of(call.node)));
    if names.is_too_deep {
        // Dropping the tree would take a frame of the stack for each level.
        std::mem::forget(parsed);
    } else if parsed.errors().is_empty() {
        let mut evaluator = Evaluator::new(source, &names);
        for call in &names.calls {
            evaluator.for_each_outcome(call, |evaluator| {
                scan.statements.extend(match call.function {
                    Function::InlinePtx => inline_ptx(evaluator, call.node),
                    _ => inline_asm(evaluator, call),
                });
            });
        }
    }
    scan
}

fn inline_asm<'a>(evaluator: &mut Evaluator<'a>, call: &Call<'a>) -> Option<AsmStatement> {
    let arguments = &call.node.arguments;
    let flag = |name, position| {
        Some(
            arguments
                .find_argument_value(name, position)?
                .as_boolean_literal_expr()
                .map(|it| it.value),
        )
    };
    let (dialect, template, position, is_volatile) = match call.function {
        Function::Elementwise => (&ELEMENTWISE, "asm", 0, flag("is_pure", 4) != Some(Some(true))),
        _ => {
            let is_volatile = flag("has_side_effects", 4).is_some_and(|it| it != Some(false));
            (&llvm::DIALECT, "asm_string", 2, is_volatile)
        }
    };
    let raw = evaluator.text(arguments.find_argument_value(template, position)?);
    let constraints = arguments.find_argument_value("constraints", position + 1);
    let constraints = constraints.and_then(|it| llvm::constraints(&evaluator.text(it)));
    let knows_operands = constraints.is_some();
    let llvm::Constraints { mut operands, clobbers_memory } = constraints.unwrap_or_default();
    // An output is a new value, and Triton demands one even of a store.
    let is_dummy = call.function == Function::Elementwise || call.is_discarded;
    let must_write = if is_dummy { MustWrite::Never } else { MustWrite::Sometimes };
    operands.iter_mut().for_each(|operand| operand.must_write = must_write);
    let inputs = match call.function {
        Function::Elementwise => None,
        _ => arguments.find_argument_value("operands_", 1).and_then(text::elements),
    };
    let takers = operands.iter_mut().filter(|operand| !operand.is_among_outputs);
    for (operand, input) in takers.zip(inputs.unwrap_or_default()) {
        operand.span = span_of(input);
        operand.element = Element::of(&evaluator.source[operand.span.range()]);
    }
    Some(AsmStatement {
        span: span_of(call.node),
        dialect,
        processor: Processor::Gpu,
        template: Template::of(&raw, dialect, &operands, b"$", llvm::sequence),
        operands,
        knows_operands,
        volatile: Promise::made_if(is_volatile),
        clobber: Promise::made_if(clobbers_memory || !knows_operands),
        unsupported: Vec::new(),
    })
}

/// The keyword, the prefix in a template and the direction of each list of `inline_ptx`.
const LISTS: [(&str, &[u8], Direction); 3] = [
    ("read_write_args", b"rw", Direction::InOut),
    ("write_only_types", b"w", Direction::Out),
    ("read_only_args", b"r", Direction::In),
];

/// The operands in the order of [`LISTS`], unless a list is not written out.
fn inline_ptx_operands(source: &[u8], call: &ExprCall) -> Option<Vec<AsmOperand>> {
    let (arguments, mut operands) = (&call.arguments, Vec::new());
    let is_known = |name: &str| {
        LISTS.iter().any(|it| it.0 == name) || matches!(name, "ptx_code" | "loc" | "ip")
    };
    let mut keywords = arguments.keywords.iter();
    if arguments.args.len() > 1 || !keywords.all(|it| it.arg.as_deref().is_some_and(is_known)) {
        return None;
    }
    for (name, _, direction) in LISTS {
        let Some(list) = arguments.find_keyword(name) else { continue };
        for element in text::elements(&list.value)? {
            // A type, or a conversion to one. An input may become a constant all the same.
            let ty = span_of(element.as_call_expr().map_or(element, |call| &*call.func));
            let name = source[ty.range()].rsplit_str(".").next().unwrap_or_default();
            let ty = INLINE_PTX.register(name).filter(|_| direction != Direction::In);
            let constraint = ty.map_or(Constraint::Any, Constraint::Register);
            let operand = AsmOperand::new(span_of(element), constraint, direction);
            let element = Element::of(&source[operand.span.range()]);
            operands.push(AsmOperand { must_write: MustWrite::Sometimes, element, ..operand });
        }
    }
    Some(operands)
}

fn inline_ptx<'a>(evaluator: &mut Evaluator<'a>, call: &'a ExprCall) -> Option<AsmStatement> {
    // MLIR's own operation has the three lists first.
    let position = if call.arguments.args.len() > 3 { 3 } else { 0 };
    let code: &Expr = call.arguments.find_argument_value("ptx_code", position)?;
    let (raw, operands) = (evaluator.text(code), inline_ptx_operands(evaluator.source, call));
    let (knows_operands, operands) = (operands.is_some(), operands.unwrap_or_default());
    let starts = LISTS.map(|list| operands.iter().position(|it| it.direction == list.2));
    let number = |prefix: &[u8], index: usize| {
        let list = LISTS.iter().position(|it| it.1 == prefix)?;
        let number = starts[list].map(|start| start.saturating_add(index));
        let is_in_list =
            |&it: &usize| operands.get(it).is_some_and(|it| it.direction == LISTS[list].2);
        Some(number.filter(is_in_list).unwrap_or(operands.len()))
    };
    let template = Template::of(&raw, &INLINE_PTX, &operands, b"{$%", |text| match text {
        [b'{', b'$', rest @ ..] => {
            let prefix = leading(rest, |byte| byte.is_ascii_lowercase());
            match (&rest[prefix.len()..], leading_number(&rest[prefix.len()..])) {
                (rest, Some((index, length)))
                    if rest.get(length) == Some(&b'}')
                        && let Some(number) = number(prefix, index) =>
                {
                    (Sequence::Operand(number), prefix.len() + length + 3)
                }
                ([hole, b'}', ..], _) if is_hole(*hole) => (Sequence::Unknown, prefix.len() + 4),
                _ => (Sequence::Text(b"{"), 1),
            }
        }
        [b'$', ..] => llvm::sequence(text),
        [b'%', rest @ ..] if let Some((index, length)) = leading_number(rest) => {
            (Sequence::Operand(index), 1 + length)
        }
        _ => (Sequence::Text(&text[..1]), 1),
    });
    Some(AsmStatement {
        span: span_of(call),
        dialect: &INLINE_PTX,
        processor: Processor::Gpu,
        template,
        operands,
        knows_operands,
        volatile: Promise::made_if(true),
        clobber: Promise::made_if(true),
        unsupported: Vec::new(),
    })
}
