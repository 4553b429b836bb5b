//! Every part of a parsed module, to read and to print.
//!
//! The parts are small views of the tree. They give names as [`Span`]s, whose text is in
//! the [`Module`].
//!
//! ```
//! use ptxfmt::view::ItemKind;
//! use ptxfmt::{Selection, Style};
//!
//! let module = ptxfmt::parse(b".version 8.0 .target sm_80 .global .u32 table[2] = {7,1<<3};
//!     .entry k(.param .u64 out) { .reg .b32 x; ld.u32.global x,[table+4]; }");
//! let style = Style::default();
//! assert_eq!(module.header().target.unwrap().to_string(), "sm_80");
//!
//! // Variables and their initial values.
//! let table = module.variables().next().unwrap();
//! let values = module.initial_value(table).unwrap();
//! assert_eq!(values.leaves().filter_map(|it| it.int()).collect::<Vec<_>>(), [7, 8]);
//!
//! // Parameters, and operands under the names that the manual gives them.
//! let kernel = module.functions().next().unwrap();
//! let parameter = kernel.prototype().parameters().next().unwrap();
//! assert_eq!(module.text(parameter.name()), b"out");
//! let symbols = module.symbols();
//! let scope = symbols.scope(kernel).unwrap();
//! let load = kernel.instructions().next().unwrap();
//! assert_eq!(module.print_part(scope.operand(load, "a").unwrap(), &style)?, b"[table+4]");
//!
//! // Any part, or the whole, in canonical form. Nothing is parsed again for linting.
//! assert_eq!(module.print_part(load, &style)?, b"ld.global.u32       x, [table+4];");
//! assert!(module.print(&style)?.starts_with(b".version 8.0\n.target sm_80\n"));
//! assert!(module.lint(Selection::default()).is_empty());
//! assert!(matches!(module.items().last().unwrap().kind(), ItemKind::Function(_)));
//! # Ok::<(), ptxfmt::Refusal>(())
//! ```

mod function;
mod item;
mod print;
mod symbols;
mod variable;

pub use function::{Directive, Location, Prototype, Statement};
pub use item::{Header, Item, ItemKind};
pub use print::Part;
pub(crate) use print::UNLIMITED_WIDTH;
pub use symbols::{Declaration, NamedOperand, Scope, Symbol, Symbols};
pub use variable::Variable;

use crate::ast::Module;
pub use crate::ast::initial_value::{InitialValue, InitialValueKind};
pub use crate::ast::item::{AttributeKind as Attribute, Linkage};
use crate::diagnostic::Finding;
use crate::lexer::Lexer;
use crate::lint::Selection;
use crate::source::Span;

impl<'s> Module<'s> {
    /// Runs the selected rules, and gives their findings in the order of the source.
    pub fn lint(&self, rules: Selection) -> Vec<Finding> {
        match self.preprocessed {
            Some(_) => crate::engine::lint(self.source, rules),
            None => crate::engine::lint_plain(self, rules, crate::Environment::NONE).findings,
        }
    }

    /// Whether the tree holds all that the text says. It does not after a syntax error, a constant
    /// that has no value, or a directive that is newer than ptxfmt.
    pub fn is_whole(&self) -> bool {
        self.syntax_errors.is_empty()
            && self.constant_errors.is_empty()
            && self.preprocessed.is_none()
            && !self.damaged
            && self.functions().flat_map(|it| &it.body).all(|body| !body.damaged)
    }

    /// The tokens that a span covers, without comments. The rows of a `.section` are read this way.
    pub fn tokens(&self, span: Span) -> impl Iterator<Item = &'s [u8]> + use<'s> {
        let source = self.source;
        Lexer::new(source, span).code().map(move |(_, span)| &source[span.range()])
    }
}
