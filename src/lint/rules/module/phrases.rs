//! Pieces of messages that the rules of this folder share.

use crate::ast::item::Item;
use crate::ast::{Function, Variable};
use crate::lint::rules::prelude::*;
use crate::source::Span;
use crate::wording::either;

/// The word that an item starts with.
pub fn first_word(context: &ModuleContext, item: &Item) -> Span {
    let length = context.text(item.span).iter().take_while(|it| it.is_ascii_graphic()).count();
    Span::new(item.span.start, item.span.start + length as u32)
}

/// A variable's type in backticks, such as `.v2 .f32` or `.b8[16]`.
pub fn type_of(variable: &Variable) -> String {
    let vector = match variable.specifiers.vector {
        1 => String::new(),
        length => format!(".v{length} "),
    };
    let size = |&size: &u64| if size == 0 { "[]".to_owned() } else { format!("[{size}]") };
    let sizes: String = variable.dimensions.iter().map(size).collect();
    format!("`{vector}{}{sizes}`", variable.specifiers.ty)
}

/// "`a`, `b` or `c`".
pub fn either_word<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    either(words.into_iter().map(|word| format!("`{word}`")))
}

/// Says that `kernel` and those after it are checked without the functions that they call.
pub fn calls_not_followed(report: &mut Report, kernel: &Function) {
    let message = "the call graph is too large to follow for this kernel and those after it";
    report.note(kernel.name, message);
}
