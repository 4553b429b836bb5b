use super::phrases::either_word;
use super::pragmas::{Pragma, PragmaUse, for_each_pragma, unknown_module_pragmas};
use crate::ast::item::{AttributeKind, DirectiveKind, FunctionDirective, Prototype};
use crate::ast::{Function, FunctionKind, ItemKind};
use crate::isa::Version;
use crate::lint::rules::prelude::*;
use crate::sema::Declaration;
use crate::source::Span;

pub const RULE: Rule = Rule {
    name: "invalid-directive",
    group: Group::Spec,
    summary: "A function's directive, or a pragma, that is out of range or at odds with another.",
    explanation: "\
A kernel has `.maxntid` or `.reqntid` but not both, and `.maxclusterrank` or `.reqnctapercluster` \
but not both. A function that is `.noreturn` has no result. Some pragmas belong in a body. A \
directive that `ptxas` takes but ignores gets a warning.",
    bad: ".entry k() .maxntid 256 .reqntid 128\n{\n}\n",
    good: ".entry k() .reqntid 128\n{\n}\n",
    checks: &[Check::Module(check), Check::Function(per_cta_memory)],
};

const LANGUAGES: [&str; 9] = [
    "unknown",
    "ptx",
    "nvvm",
    "cuda c++",
    "cuda c++ tile",
    "tile ir",
    "python-cutile",
    "fortran",
    "optix",
];
const PER_CTA_MEMORY: Version = Version(9, 4);
const LAST_LANGUAGE: u64 = 10;
/// In a whole program. Code for linking has room for a few less.
const MOST_PRESERVED_REGISTERS: u64 = 239;
const MOST_CONTROL_REGISTERS: u64 = 11;

fn check(context: &ModuleContext, report: &mut Report) {
    for item in context.module.all_items() {
        let (function, prototype) = match &item.kind {
            ItemKind::Function(function) => (Some(&**function), &function.prototype),
            ItemKind::CallPrototype { prototype, .. } => (None, &**prototype),
            _ => continue,
        };
        for &(kind, span) in function.iter().flat_map(|it| &it.attributes) {
            if kind == AttributeKind::Managed {
                report.error(span, "only a `.global` variable can be `.managed`");
            }
        }
        if !prototype.directives.is_empty() {
            prototype.directives.iter().for_each(|it| values(context, report, it));
            order(report, function, prototype);
            combination(report, prototype);
        }
    }
    for_each_pragma(context, |it| pragma(context, report, &it));
    for span in unknown_module_pragmas(context) {
        let message =
            format!("`ptxas` generates no code with {} outside a function", context.code(span));
        report.warning(span, message).help("only `\"nounroll\"` can apply to a whole module");
    }
}

fn values(context: &ModuleContext, report: &mut Report, directive: &FunctionDirective) {
    use DirectiveKind::*;
    let name = directive.name;
    let zero = directive.values.iter().find(|it| it.value == 0);
    let largest = match (directive.kind, zero) {
        (MaxNtid | ReqNtid | MinNctaPerSm | MaxNreg | LocalMaxNreg, Some(zero)) => {
            report.error(zero.span, format!("a value of `{name}` must be at least 1"));
            return;
        }
        (ReqNctaPerCluster, Some(zero)) => {
            report.warning(zero.span, "a cluster has at least 1 block in each dimension");
            return;
        }
        _ if context.header.is_newer() => return,
        (Language, _) => LAST_LANGUAGE,
        (AbiPreserve, _) => MOST_PRESERVED_REGISTERS,
        (AbiPreserveControl, _) => MOST_CONTROL_REGISTERS,
        _ => return,
    };
    if let Some(value) = directive.values.iter().find(|it| it.value > largest) {
        report.error(value.span, format!("a value of `{name}` can be at most {largest}"));
    }
    for &span in &directive.strings {
        let text = context.text(Span::new(span.start + 1, span.end - 1));
        if !LANGUAGES.iter().any(|known| text.eq_ignore_ascii_case(known.as_bytes())) {
            report
                .error(span, format!("{} is not a language that `ptxas` knows", context.code(span)))
                .help(format!("use {}", either_word(LANGUAGES)));
        }
    }
}

fn order(report: &mut Report, function: Option<&Function>, prototype: &Prototype) {
    use DirectiveKind::*;
    let is_kernel = function.is_some_and(Function::is_kernel);
    let mut distinct: Vec<&FunctionDirective> = Vec::new();
    for directive in prototype.directives.iter().filter(|it| it.kind != Pragma) {
        let (name, span) = (directive.name, directive.span);
        let misplaced = |earlier: &&&FunctionDirective| {
            !is_kernel
                && (directive.kind == NoReturn
                    || earlier.kind == Language
                    || (earlier.kind == LocalMaxNreg && directive.kind != Language))
        };
        if let Some(first) = distinct.iter().find(|it| it.kind == directive.kind) {
            let message = format!("`{name}` is given twice");
            let finding =
                if is_kernel { report.warning(span, message) } else { report.error(span, message) };
            finding.label(first.span, "first given here");
            continue;
        }
        if let Some(earlier) = distinct.iter().find(misplaced) {
            report.error(span, format!("`{name}` must come before `{}`", earlier.name));
        } else if matches!(directive.kind, Language | LocalMaxNreg) && function.is_none() {
            report.error(span, format!("`{name}` is only for a function with a body"));
        }
        distinct.push(directive);
    }
}

fn combination(report: &mut Report, prototype: &Prototype) {
    use DirectiveKind::*;
    let has = |kind| prototype.directive(kind);
    for (bound, exact) in [(MaxNtid, ReqNtid), (MaxClusterRank, ReqNctaPerCluster)] {
        if let Some((bound, exact)) = has(bound).zip(has(exact)) {
            let message =
                format!("a kernel cannot have both `{}` and `{}`", bound.name, exact.name);
            report
                .error(bound.span.max(exact.span), message)
                .label(bound.span.min(exact.span), "the other is here")
                .help(format!("`{}` fixes the size, so remove `{}`", exact.name, bound.name))
                .likely_fix(bound.span, "");
        }
    }
    if let Some(directive) =
        has(BlocksAreClusters).filter(|_| has(ReqNtid).and(has(ReqNctaPerCluster)).is_none())
    {
        report.error(
            directive.span,
            "`.blocksareclusters` needs both `.reqntid` and `.reqnctapercluster`",
        );
    }
    if let Some(directive) = has(MinNctaPerSm).filter(|_| has(MaxNtid).or(has(ReqNtid)).is_none()) {
        report
            .warning(directive.span, "`.minnctapersm` is ignored without `.maxntid` or `.reqntid`");
    }
    if let Some((directive, result)) = has(NoReturn).zip(prototype.results.first()) {
        report
            .error(directive.span, "a function with a result cannot be `.noreturn`")
            .label(result.name, "its result");
    }
}

fn per_cta_memory(context: &FunctionContext, report: &mut Report) {
    let function = context.function;
    // Looking through the names is not worth it where the registers do not exist.
    if !function.is_kernel()
        || context.header.platform.version.is_none_or(|it| it < PER_CTA_MEMORY)
        || function.prototype.directive(DirectiveKind::MinPerCtaMemory).is_some()
        || context.module.damaged
    {
        return;
    }
    let user = context.names.entities.iter().find(|entity| {
        matches!(entity.declaration, Declaration::Special(it) if it.name.starts_with("%perctamemory"))
    });
    if let Some(span) = user.map(|it| it.first_use) {
        report
            .error(
                span,
                format!("{} needs the kernel to have `.minperctamemory`", context.code(span)),
            )
            .label(function.name, "add it after the parameters of this kernel");
    }
}

fn pragma(context: &ModuleContext, report: &mut Report, it: &PragmaUse) {
    let name = it.name;
    let problem = match it.within.map(|function| function.kind) {
        None if context.header.version_span.is_none() || context.module.damaged => return,
        None => "can only stand in a function's body",
        Some(FunctionKind::Device) if it.pragma == Pragma::EnableSmemSpilling => {
            "is only for kernels"
        }
        _ if it.pragma == Pragma::Frequency && !is_positive(it.argument) => {
            "needs an integer above 0, as in `\"frequency 32\"`"
        }
        _ if it.pragma == Pragma::UsedBytesMask
            && digits(it.argument.strip_prefix(b"-").unwrap_or(it.argument)).is_none() =>
        {
            "needs an integer, as in `\"used_bytes_mask 0xff\"`"
        }
        _ => return,
    };
    report.error(it.span, format!("the pragma `{name}` {problem}"));
}

fn is_positive(number: &[u8]) -> bool {
    digits(number).is_some_and(|digits| digits.iter().any(|&it| it != b'0'))
}

/// The digits of an integer, if it is one.
fn digits(number: &[u8]) -> Option<&[u8]> {
    let number = number.strip_prefix(b"+").unwrap_or(number);
    let (digits, radix) = match number {
        [b'0', b'x' | b'X', digits @ ..] => (digits, 16),
        digits => (digits, 10),
    };
    (!digits.is_empty() && digits.iter().all(|&it| char::from(it).is_digit(radix)))
        .then_some(digits)
}
