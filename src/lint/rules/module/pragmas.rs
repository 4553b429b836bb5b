//! The `.pragma` strings that `ptxas` checks.

use super::unsupported_directive::{Needs, since};
use crate::ast::{Function, ItemKind};
use crate::lint::rules::prelude::*;
use crate::source::Span;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pragma {
    UsedBytesMask,
    EnableSmemSpilling,
    Frequency,
    MmaThroughput,
}

const PRAGMAS: [(&str, Pragma, Needs); 4] = [
    ("used_bytes_mask", Pragma::UsedBytesMask, since!(8, 3, 50)),
    ("enable_smem_spilling", Pragma::EnableSmemSpilling, since!(8, 7, 75)),
    ("frequency", Pragma::Frequency, since!(9, 0)),
    ("mma_throughput", Pragma::MmaThroughput, since!(9, 3)),
];

pub struct PragmaUse<'m> {
    pub pragma: Pragma,
    pub name: &'static str,
    pub needs: Needs,
    pub span: Span,
    pub argument: &'m [u8],
    /// The function whose body it is in.
    pub within: Option<&'m Function>,
}

pub fn for_each_pragma<'m>(context: &ModuleContext<'m>, mut visit: impl FnMut(PragmaUse<'m>)) {
    for (within, item) in context.module.nested_items() {
        let mut visit_string = |&span: &Span| {
            let text = context.text(Span::new(span.start + 1, span.end - 1));
            for (name, pragma, needs) in PRAGMAS {
                if let Some(argument) = text.strip_prefix(name.as_bytes()) {
                    visit(PragmaUse {
                        pragma,
                        name,
                        needs,
                        span,
                        argument: argument.trim_ascii(),
                        within,
                    });
                }
            }
        };
        match &item.kind {
            ItemKind::Pragma(strings) => strings.iter().for_each(visit_string),
            ItemKind::Function(function) => {
                let directives = function.prototype.directives.iter();
                directives.flat_map(|it| &it.strings).for_each(&mut visit_string);
            }
            _ => {}
        }
    }
}

/// In a function, `ptxas` only warns of a pragma that it does not know.
pub fn unknown_module_pragmas(context: &ModuleContext) -> impl Iterator<Item = Span> {
    const UNCHECKED: [&str; 3] = ["nounroll\"", "coroutine", "abi_"];
    let is_whole = context.header.version.is_some() && !context.module.damaged;
    let items = context.module.items.iter().filter(move |_| is_whole && !context.header.is_newer());
    let strings = items.flat_map(|item| match &item.kind {
        ItemKind::Pragma(strings) => &strings[..],
        _ => &[],
    });
    strings.copied().filter(|&span| {
        let mut known = PRAGMAS.iter().map(|it| it.0).chain(UNCHECKED);
        !known.any(|name| context.text(span)[1..].starts_with(name.as_bytes()))
    })
}
