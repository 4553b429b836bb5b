use super::phrases::type_of;
use super::prototypes::{Difference, difference};
use crate::ast::item::{AttributeKind, DirectiveKind, Linkage};
use crate::ast::{Function, Variable};
use crate::lint::rules::prelude::*;
use crate::sema::Declaration;
use crate::source::Span;

pub const RULE: Rule = Rule {
    name: "conflicting-declaration",
    group: Group::Spec,
    summary: "A function or variable that is declared again in another way.",
    explanation: "\
A function may be declared before it is defined, with the same parameters, results and linkage. \
`.extern` says that another module defines it, so it then has no body in this one. An `.extern` \
variable may be defined later, with the same type and with a linkage such as `.visible`.",
    bad: ".func f(.param .b32 a);\n.func f(.param .b64 a)\n{\n}\n",
    good: ".func f(.param .b64 a);\n.func f(.param .b64 a)\n{\n}\n",
    checks: &[Check::Module(check)],
};

fn check(context: &ModuleContext, report: &mut Report) {
    // A header that could not be read lacks some of its parameters.
    if context.module.damaged {
        return;
    }
    for function in context.module.functions().filter(|it| it.body.is_some()) {
        if let Some((Linkage::Extern, span)) = function.linkage {
            report
                .error(span, "an `.extern` function cannot have a body")
                .help("to let other modules use this one, make it `.visible`");
        }
    }
    for duplicate in context.globals.redeclared.iter().filter(|it| it.is_redeclaration()) {
        match (duplicate.first.declaration, duplicate.second.declaration) {
            (Declaration::Function(first), Declaration::Function(second)) => {
                functions(context, report, first, second)
            }
            (Declaration::Variable(first), Declaration::Variable(second)) => {
                variables(context, report, first, second)
            }
            _ => {}
        }
    }
}

fn conflict(context: &ModuleContext, report: &mut Report, name: Span, difference: Difference) {
    let Difference { subject, sides: [(earlier, was), (span, is)] } = difference;
    let name = context.code(name);
    report
        .error(span, format!("{name} does not match its earlier declaration: here {subject} {is}, but there it {was}"))
        .label(earlier, "declared here");
}

fn is_linked(linkage: Option<Linkage>) -> String {
    linkage.map_or("has no linkage".to_owned(), |it| format!("is `{}`", it.name()))
}

fn preserved(function: &Function, kind: DirectiveKind) -> Option<u64> {
    Some(function.prototype.directive(kind)?.values.first()?.value)
}

fn functions(context: &ModuleContext, report: &mut Report, first: &Function, second: &Function) {
    let both = |describe: &dyn Fn(&Function) -> String| {
        Some(Difference {
            subject: "it".to_owned(),
            sides: [first, second].map(|it| (it.name, describe(it))),
        })
    };
    let linkage = |it: &Function| it.linkage.map(|(linkage, _)| linkage);
    let identifier = |it: &Function| {
        it.attributes.iter().map(|it| it.0).find(|it| matches!(it, AttributeKind::Unified(_)))
    };
    let difference = if first.body.is_some() {
        report
            .error(
                second.name,
                format!("{} is declared after its definition", context.code(second.name)),
            )
            .label(first.name, "defined here")
            .help("remove this declaration, or move it up");
        None
    } else if first.kind != second.kind {
        both(&|it| format!("is a {}", Declaration::Function(it).noun()))
    } else if second.body.is_some() && linkage(second) == Some(Linkage::Extern) {
        None
    } else if linkage(first) != linkage(second)
        && (linkage(second).is_some() || linkage(first) == Some(Linkage::Extern))
    {
        both(&|it| is_linked(linkage(it)))
    } else if identifier(first).zip(identifier(second)).is_some_and(|(one, other)| one != other) {
        both(&|it| format!("has {}", context.code(it.attributes[0].1)))
    } else if let Some(kind) = [DirectiveKind::AbiPreserve, DirectiveKind::AbiPreserveControl]
        .into_iter()
        .find(|&kind| preserved(first, kind) != preserved(second, kind))
    {
        both(&|it| match it.prototype.directive(kind) {
            Some(directive) => format!("has {}", context.code(directive.span)),
            None => "has no such directive".to_owned(),
        })
    } else {
        difference([first, second])
    };
    if let Some(difference) = difference {
        conflict(context, report, second.name, difference);
    }
}

fn variables(context: &ModuleContext, report: &mut Report, first: &Variable, second: &Variable) {
    let both = |describe: &dyn Fn(&Variable) -> String| Difference {
        subject: "it".to_owned(),
        sides: [first, second].map(|it| (it.name, describe(it))),
    };
    let is_same_type = first.has_element_type_of(second)
        && first.dimensions.get(1..) == second.dimensions.get(1..)
        && first.size().zip(second.size()).is_none_or(|(one, other)| one == other);
    if !is_same_type {
        conflict(context, report, second.name, both(&|it| format!("is {}", type_of(it))));
    } else if second.linkage().is_none() {
        report
            .error(
                second.name,
                format!(
                    "{} is `.extern`, so its definition needs a linkage",
                    context.code(second.name)
                ),
            )
            .label(first.name, "declared here")
            .help("make the definition `.visible`");
    } else if first.specifiers.space != second.specifiers.space {
        let [was, is] = [first, second].map(|it| it.specifiers.space);
        report
            .warning(
                second.specifiers.space_span,
                format!("{} is `{is}` here, but was declared `{was}`", context.code(second.name)),
            )
            .label(first.name, "declared here");
    }
}
