//! What an undeclared name was meant to be, or how to declare it. Both follow from how it is used.

use bstr::ByteSlice;

use crate::ast::{Instruction, Operand, OperandKind, StatementKind};
use crate::diagnostic::Finding;
use crate::isa::schema::Modifier;
use crate::isa::signature::{Expected, Shape};
use crate::isa::tables::{is_opcode, special_register, tables};
use crate::isa::{DataType, Kinds};
use crate::lexer::{Lexer, TokenKind};
use crate::lint::context::{FunctionContext, ModuleContext};
use crate::sema::suitability::{self, Suitability, expected_within, suitability};
use crate::sema::{Declaration, Declared, split_number};
use crate::source::Span;
use crate::wording::{closest, counted};

/// These bound the search for what was meant, which would otherwise be quadratic.
const MOST_LOCALS: usize = 2048;
const MOST_GLOBALS: usize = 256;
const MOST_USES: usize = 16;

/// What CUDA C++ calls the special registers.
const CUDA_NAMES: [(&str, &str); 4] =
    [("threadIdx", "%tid"), ("blockDim", "%ntid"), ("blockIdx", "%ctaid"), ("gridDim", "%nctaid")];

/// The uses of one undeclared name, or of the registers that one range would declare.
pub struct Missing {
    pub uses: Vec<Span>,
    pub highest: u64,
}

/// One use of the name.
enum Use<'m> {
    Guard,
    /// With the whole operand that it is, or is in.
    Operand {
        name: Operand<'m>,
        whole: Operand<'m>,
        expected: &'m Expected,
    },
}

pub fn instruction_at<'m>(context: &FunctionContext<'m>, name: Span) -> Option<Instruction<'m>> {
    let statements = &context.body.statements;
    let index = statements.partition_point(|it| it.span.end <= name.start);
    let instruction = (index < statements.len()).then(|| context.body.instruction(index))??;
    Some(instruction).filter(|it| it.span().start <= name.start)
}

impl<'m> Use<'m> {
    fn at(context: &FunctionContext<'m>, span: Span) -> Option<Self> {
        let instruction = instruction_at(context, span)?;
        if instruction.guard().is_some_and(|guard| guard.span() == span) {
            return Some(Self::Guard);
        }
        // Another operand may be at fault too.
        let count = instruction.operands().count();
        let mut alike =
            instruction.decoded()?.signatures.iter().filter(|it| it.operands.len() == count);
        let signature = context.typing.signature(instruction).or_else(|| alike.next())?;
        instruction.operands().zip(&signature.operands).find_map(|(whole, expected)| {
            let name = whole
                .descendants()
                .find(|it| it.kind() == OperandKind::Name && it.span() == span)?;
            Some(Self::Operand {
                name,
                whole,
                expected: expected_within(whole, expected, span.start),
            })
        })
    }

    fn admits(&self, declaration: Declaration) -> bool {
        let register = declaration.register().map(|it| &it.specifiers);
        match *self {
            Self::Guard => register.is_some_and(|it| it.ty == DataType::Pred),
            Self::Operand { name, expected, .. } => {
                match (name.selector(), register, declaration) {
                    (Some(_), Some(it), _) if it.vector > 1 => {
                        suitability::register_types(expected).has(it.ty)
                    }
                    (Some(_), Some(_), _) if expected.selectors.is_empty() => false,
                    (selector, _, Declaration::Special(it)) if it.vector != selector.is_some() => {
                        false
                    }
                    _ => suitability(expected, declaration) <= Suitability::Valid,
                }
            }
        }
    }

    fn writes(&self) -> bool {
        matches!(self, Self::Operand { expected, .. } if expected.ty.is_some() && expected.is_written())
    }

    /// The types of scalar register that could stand here.
    fn register_types(&self) -> Kinds {
        let Self::Operand { name, whole, expected } = *self else {
            return Kinds::of(DataType::Pred);
        };
        match expected.shape {
            Shape::Vector(_) | Shape::Fragment(_) if name.index == whole.index => Kinds::NONE,
            _ if name.selector().is_some() && expected.selectors.is_empty() => Kinds::NONE,
            Shape::Call => Kinds::REGISTERS,
            _ => suitability::register_types(expected),
        }
    }
}

/// The `,` that ends the line before `name`, if that is an instruction taken for an operand.
pub fn dangling_comma(context: &FunctionContext, name: Span) -> Option<Span> {
    let instruction = instruction_at(context, name).filter(|_| is_opcode(context.text(name)))?;
    let before = Lexer::new(context.module.source, Span::new(instruction.span().start, name.start));
    let (kind, comma) = before.code().last()?;
    let is_last = instruction.operands().last().is_some_and(|it| it.span() == name);
    (kind == TokenKind::Comma && is_last && context.text(comma.to(name)).contains(&b'\n'))
        .then_some(comma)
}

pub fn advise(
    context: &ModuleContext,
    function: Option<&FunctionContext>,
    finding: &mut Finding,
    missing: &Missing,
) {
    let (span, locals) = (missing.uses[0], function.map_or(&[][..], |it| &it.names.declared));
    let word = context.text(span).to_str_lossy();
    let uses = missing.uses.iter().take(MOST_USES).filter_map(|&span| Use::at(function?, span));
    let uses: Vec<Use> = uses.collect();
    let globals = context.globals.declared();
    let earlier = &globals[..globals.partition_point(|it| it.scope.start < span.start)];
    let visible = (locals.iter().filter(|it| it.scope.touches(span.start)).take(MOST_LOCALS))
        .chain(earlier.iter().rev().take(MOST_GLOBALS));
    let numbered = split_number(word.as_bytes());
    let mut candidates = Vec::new();
    for it in visible {
        let name = it.text.to_str_lossy();
        match (it.count, numbered.map_or(0, |(_, number)| number)) {
            (Some(count), _) if split_number(it.text).is_some() && word.starts_with(&*name) => {
                finding.label(it.name, format!("`{name}<{count}>` is declared here")).help(
                    "the name of a range cannot end in a digit, or its members cannot be used",
                );
                return;
            }
            (Some(count), number) if number >= count => {}
            (Some(_), number) => {
                candidates.push((format!("{name}{number}").into(), it.declaration))
            }
            (None, _) => candidates.push((name, it.declaration)),
        }
    }
    // Only an instruction can name a special register.
    let is_in_instruction = function.is_some_and(|it| instruction_at(it, span).is_some());
    let specials = tables().special_registers.0.iter().filter(|_| is_in_instruction);
    let available = specials.filter(|it| context.header.platform.passes(it.gate));
    candidates.extend(available.map(|it| (it.name.into(), Declaration::Special(it))));
    let fits = |declaration: Declaration| uses.iter().all(|it| it.admits(declaration));

    // The name itself is right, however it is used.
    let bare = word.strip_prefix('%').unwrap_or(&word);
    let translated = CUDA_NAMES.iter().find(|it| it.0 == bare).map(|it| it.1);
    let is_it =
        |name: &str| Some(name) == translated || name.strip_prefix('%').unwrap_or(name) == bare;
    if let Some((meant, declaration)) = candidates.iter().find(|(name, _)| is_it(name)) {
        let is_special = special_register(meant.as_bytes()).is_some();
        let selector = match uses.first() {
            Some(Use::Operand { name, .. }) if is_special => name.selector(),
            _ => None,
        };
        let selector = selector.map_or(&[][..], |it| context.text(it)).as_bstr();
        finding.message += &format!("; did you mean `{meant}{selector}`?");
        if uses.first().is_none_or(|it| it.admits(*declaration)) {
            finding.likely_fix(span, &**meant);
        } else if is_special && !uses.iter().any(Use::writes) {
            finding.help("a special register has to be copied to a register with `mov.u32` first");
        }
        return;
    }

    let fitting = candidates.iter().filter(|it| fits(it.1));
    let all = fitting.clone().map(|it| &*it.0).chain((bare == "warpSize").then_some("WARP_SZ"));
    let own = fitting.filter(|it| !matches!(it.1, Declaration::Special(_))).map(|it| &*it.0);
    // Many uses point to a missing declaration, rather than to a slip.
    let is_distinct = numbered.is_none() && (bare.len() > 3 || !uses.iter().any(Use::writes));
    let is_slip = missing.uses.len() == 1 || is_distinct;
    let meant = match bare {
        "warpSize" => all.last(),
        // Any one letter is a slip for any other.
        _ if bare.len() == 1 => {
            own.clone().find(|it| it.trim_start_matches('%').eq_ignore_ascii_case(bare))
        }
        _ => closest(&word, all).or_else(|| only_longer(&word, own)),
    };
    if let Some(meant) = meant.filter(|_| is_slip) {
        finding.message += &format!("; did you mean `{meant}`?");
        finding.likely_fix(span, meant);
    } else if let Some(function) = function
        && (word.starts_with('%') || uses.iter().any(|it| it.writes() || matches!(it, Use::Guard)))
    {
        declare(function, finding, missing, &uses);
    }
}

/// The one candidate that `word` is the start or the end of, as with a mangled name.
fn only_longer<'a>(word: &str, candidates: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    const SHORTEST: usize = 4;
    let mut longer = candidates.filter(|it| it.starts_with(word) || it.ends_with(word));
    longer.next().filter(|_| word.len() >= SHORTEST && longer.next().is_none())
}

fn declare(context: &FunctionContext, finding: &mut Finding, missing: &Missing, uses: &[Use]) {
    let (span, text) = (missing.uses[0], context.text(missing.uses[0]));
    let is_one_name = missing.uses.iter().all(|&it| context.text(it) == text);
    let stem = split_number(text).map(|(stem, _)| stem).filter(|_| text.starts_with(b"%"));
    // A range would clash with a member that is declared on its own.
    let is_member = |it: &Declared| split_number(it.text).map(|it| it.0) == stem;
    let (names, covers) = match stem.filter(|_| !context.names.declared.iter().any(is_member)) {
        Some(stem) => (format!("{}<{}>", stem.as_bstr(), missing.highest.saturating_add(1)), true),
        None => (text.to_str_lossy().into_owned(), is_one_name),
    };
    let types = uses.iter().map(Use::register_types).reduce(|all, own| Kinds(all.0 & own.0));
    let chosen = |it: &Use| match *it {
        Use::Guard => types.filter(|it| it.has(DataType::Pred)).map(|_| DataType::Pred),
        Use::Operand { expected, .. } if matches!(expected.shape, Shape::Call) => None,
        Use::Operand { expected, .. } => suitability::register_type(expected, types?),
    };
    // An instruction's type says more than an address or a move of bits does.
    let is_typed = |it: &&Use| matches!(it, Use::Operand { expected, .. } if expected.ty.map(Modifier::name).is_some_and(|it| !it.starts_with('b')));
    match uses.iter().filter(is_typed).chain(uses).find_map(chosen) {
        Some(ty) => {
            let declaration = format!(".reg {ty} {names};");
            finding.help(format!("declare it with `{declaration}`"));
            if let Some((at, before)) = place_to_declare(context, span) {
                finding.likely_fix(Span::at(at), before + &declaration);
            }
        }
        None if covers && types.is_none() => {
            let uses = counted(missing.uses.len(), "use");
            finding.help(format!("`.reg .TYPE {names};` would cover its {uses}"));
        }
        None => {}
    }
}

/// The place after the registers that the body starts with, and the space to put there first.
fn place_to_declare(context: &FunctionContext, first_use: Span) -> Option<(u32, String)> {
    let (body, source) = (context.body, context.module.source);
    if context.is_partial() {
        return None;
    }
    let items = body.statements.iter().take_while(|it| matches!(it.kind, StatementKind::Item(_)));
    let last = items.filter(|it| context.text(it.span).starts_with(b".reg")).last();
    let after = last.map_or(body.span.start, |it| it.span.end);
    let (_, closing) = Lexer::new(source, Span::new(after, body.span.end)).code().next()?;
    let mut rest = Lexer::new(source, Span::new(closing.end, body.span.end));
    let is_on_line = |span: Span| !context.text(closing.to(span)).contains(&b'\n');
    let end = match rest.next() {
        Some((TokenKind::LineComment, comment)) if is_on_line(comment) => comment.end,
        Some((_, next)) if is_on_line(Span::at(next.start)) => {
            return Some((closing.end, " ".into()));
        }
        _ => closing.end,
    };
    let model = &source[..last.map_or(first_use, |it| it.span).start as usize];
    let line = &model[model.rfind_byte(b'\n').map_or(0, |at| at + 1)..];
    let indent = &line[..line.len() - line.trim_ascii_start().len()];
    let is_crlf = source[end as usize..].lines_with_terminator().next()?.ends_with(b"\r\n");
    Some((end, format!("{}{}", if is_crlf { "\r\n" } else { "\n" }, indent.as_bstr())))
}
