//! What a name was declared as.

use bstr::ByteSlice;

use crate::ast::{Function, Module, Variable};
use crate::demangle::demangle;
use crate::isa::StateSpace;
use crate::isa::gate::Demand;
use crate::isa::reference::needs;
use crate::isa::schema::SpecialRegister;
use crate::lexer::{Lexer, TokenKind};
use crate::lsp::markup::Markup;
use crate::lsp::occurrences::{Meaning, Occurrence};
use crate::source::Span;
use crate::wording::counted;

/// The most that is shown of an initializer, in bytes.
const LONGEST_INITIALIZER: usize = 60;
/// How far from a name its comments are looked for, in bytes.
const COMMENT_REACH: usize = 2000;

pub fn describe(module: &Module, occurrence: &Occurrence, markup: &mut Markup) {
    let name = module.text(occurrence.span);
    let declaration = match occurrence.meaning {
        Meaning::Variable(it) | Meaning::Parameter(it) => variable(module, it),
        Meaning::Function(it) => function(module, it),
        Meaning::Label => format!("{}:", name.as_bstr()),
        Meaning::Special(it) => format!(".sreg {} {}", special_type(it), it.name),
    };
    let comments = occurrence.defined_at.map(|name| comments(module.source, name));
    markup.code("ptx", &(comments.unwrap_or_default() + &declaration));
    match occurrence.meaning {
        Meaning::Special(special) => {
            markup.prose(special.summary);
            needs(&[Demand::Gate(special.gate)]).into_iter().for_each(|it| markup.prose(it));
        }
        Meaning::Variable(it) | Meaning::Parameter(it)
            if it.specifiers.space != StateSpace::Reg =>
        {
            if let Some(size) = it.size() {
                markup.prose(format!("{}, aligned to {}.", counted(size, "byte"), it.alignment()));
            }
        }
        _ => {}
    }
    if let Some(demangled) = demangle(name) {
        markup.code("cpp", &demangled);
    }
}

pub fn special_type(special: &SpecialRegister) -> String {
    format!("{}{}", if special.vector { ".v4 " } else { "" }, special.ty)
}

/// All that comes before a variable's name: `.shared .align 4 .b8`.
pub fn specifiers(module: &Module, variable: &Variable) -> String {
    let it = &variable.specifiers;
    let text = |span| one_line(module.text(span));
    let pointer = it.rare.as_ref().and_then(|rare| rare.pointer);
    let words = [
        it.linkage.map(|(_, span)| text(span)),
        Some(it.space.to_string()),
        it.align.map(|align| format!(".align {}", align.value)),
        (it.vector > 1).then(|| format!(".v{}", it.vector)),
        Some(it.ty.to_string()),
        pointer.map(|(span, _)| text(span)).filter(|text| text.starts_with('.')),
    ];
    words.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

/// One variable, without the others that share its declaration.
fn variable(module: &Module, variable: &Variable) -> String {
    let name = module.text(variable.name).as_bstr();
    let mut text = format!("{} {name}", specifiers(module, variable));
    text.extend(variable.count.map(|count| format!("<{}>", count.value)));
    text.extend(variable.dimensions.iter().map(|&length| match length {
        0 => "[]".to_owned(),
        _ => format!("[{length}]"),
    }));
    if let Some(initializer) = &variable.initializer {
        let value = module.text(initializer.span);
        let is_short = value.len() <= LONGEST_INITIALIZER;
        text += &format!(" = {}", if is_short { one_line(value) } else { "…".into() });
    }
    text
}

fn function(module: &Module, function: &Function) -> String {
    let prototype = &function.prototype;
    let list = |all: &[Variable]| all.iter().map(|it| variable(module, it)).collect::<Vec<_>>();
    let words = [
        function.linkage.map(|(_, span)| one_line(module.text(span))),
        Some(keyword(function).to_owned()),
        (!prototype.results.is_empty())
            .then(|| format!("({})", list(&prototype.results).join(", "))),
        Some(one_line(module.text(function.name))),
    ];
    let head = words.into_iter().flatten().collect::<Vec<_>>().join(" ");
    let mut text = match list(&prototype.parameters).join(",\n    ") {
        none if none.is_empty() => format!("{head}()"),
        parameters => format!("{head}(\n    {parameters}\n)"),
    };
    for directive in &prototype.directives {
        text = format!("{text}\n{}", one_line(module.text(directive.span)));
    }
    text
}

pub fn keyword(function: &Function) -> &'static str {
    if function.is_kernel() { ".entry" } else { ".func" }
}

fn one_line(text: &[u8]) -> String {
    text.to_str_lossy().split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The `//` lines just above the line of a name and the comment at its end, each on a line.
fn comments(source: &[u8], name: Span) -> String {
    let (before, after) = source.split_at(name.start as usize);
    let before = before[before.len().saturating_sub(COMMENT_REACH)..].rsplit_str("\n").skip(1);
    let mut lines: Vec<&[u8]> =
        before.map(<[u8]>::trim_ascii).take_while(|line| line.starts_with(b"//")).collect();
    lines.reverse();
    let rest = after.lines().next().filter(|line| line.len() < COMMENT_REACH).unwrap_or_default();
    let last = Lexer::new(rest, Span::of(0..rest.len())).last();
    let trailing =
        last.filter(|it| matches!(it.0, TokenKind::LineComment | TokenKind::BlockComment));
    lines.extend(trailing.map(|(_, span)| &rest[span.range()]));
    lines.iter().map(|line| format!("{}\n", line.as_bstr())).collect()
}
