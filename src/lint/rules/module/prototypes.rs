//! Compares two headers that must agree: those of one function, or of a function and its alias.

use super::phrases::type_of;
use crate::ast::item::DirectiveKind;
use crate::ast::{Function, Variable};
use crate::source::Span;
use crate::wording::counted;

/// The first thing that two headers say differently.
pub struct Difference {
    /// What differs: "the function", "parameter 2".
    pub subject: String,
    /// For each header, where it says what. The words continue a sentence about the subject.
    pub sides: [(Span, String); 2],
}

pub fn difference(functions: [&Function; 2]) -> Option<Difference> {
    let of_function = |describe: &dyn Fn(&Function) -> String| Difference {
        subject: "it".to_owned(),
        sides: functions.map(|it| (it.name, describe(it))),
    };
    let [first, second] = functions.map(|it| &it.prototype);
    let never_returns = |it: &Function| it.prototype.directive(DirectiveKind::NoReturn).is_some();
    if first.results.len() != second.results.len() {
        return Some(of_function(&|it| {
            format!("has {}", counted(it.prototype.results.len(), "result"))
        }));
    }
    if first.parameters.len() != second.parameters.len() {
        return Some(of_function(&|it| {
            format!("has {}", counted(it.prototype.parameters.len(), "parameter"))
        }));
    }
    if never_returns(functions[0]) != never_returns(functions[1]) {
        return Some(of_function(&|it| {
            if never_returns(it) { "is `.noreturn`" } else { "is not `.noreturn`" }.to_owned()
        }));
    }
    let lists = [
        ("result", &first.results, &second.results),
        ("parameter", &first.parameters, &second.parameters),
    ];
    lists.into_iter().find_map(|(noun, first, second)| {
        (1..).zip(first.iter().zip(second)).find_map(|(number, (first, second))| {
            let describe = differing_aspect(first, second)?;
            let sides = [first, second].map(|it| (it.name, describe(it)));
            Some(Difference { subject: format!("{noun} {number}"), sides })
        })
    })
}

fn differing_aspect(first: &Variable, second: &Variable) -> Option<fn(&Variable) -> String> {
    if !first.has_element_type_of(second) || first.dimensions != second.dimensions {
        Some(|it| format!("is {}", type_of(it)))
    } else if first.specifiers.space != second.specifiers.space {
        Some(|it| format!("is in `{}`", it.specifiers.space))
    } else if first.alignment() != second.alignment() {
        Some(|it| format!("is aligned to {}", counted(it.alignment(), "byte")))
    } else {
        None
    }
}
