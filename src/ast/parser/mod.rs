//! The parser. It reads one statement at a time, and recovers at the next after an error.

mod balance;
mod block;
mod constant;
mod debug_info;
mod declaration;
mod errors;
mod function;
mod hints;
mod initializer;
mod instruction;
mod macros;
mod memo;
mod top_level;
mod window;
mod workspace;

pub use self::initializer::parse_initial_value;
use self::window::Window;
pub use self::workspace::Workspace;
use super::body::Outline;
use super::dialect::{Dialect, is_line_marker};
use super::item::{FunctionKind, Module, Prototype, Variable};
use super::line::{Line, LineKind, LineSink, Role, Token};
use super::operand::Node;
use super::packed::PackedCode;
use crate::lexer::{Gap, TokenKind};
use crate::source::Span;

/// The directives that start a statement.
pub fn statement_directives() -> impl Iterator<Item = &'static str> {
    errors::STATEMENT_DIRECTIVES.iter().chain(errors::SPACE_DIRECTIVES).copied()
}

/// The directives that may follow the parameters of such a function.
pub fn function_directives(kind: FunctionKind) -> impl Iterator<Item = &'static str> {
    let fitting = function::DIRECTIVES.iter().filter(move |it| it.3.is_none_or(|own| own == kind));
    fitting.map(|directive| directive.0)
}

pub const INVALID_CONSTANT: &str = "invalid-constant";

/// How deep blocks may nest.
pub const MAX_BLOCK_DEPTH: usize = 4096;
/// How deep the parts of an expression or an initializer may nest.
pub const MAX_EXPRESSION_DEPTH: usize = 256;

/// A statement could not be read, and that has been reported.
struct Failed;

type Parsed<T = ()> = Result<T, Failed>;

struct Parser<'s, 'k> {
    dialect: Dialect,
    window: Window<'s>,
    /// The next token. It is never a comment.
    token: Token,
    /// The last token that was taken.
    previous: Span,
    /// The elements of lists among the tokens that have not been handed on.
    line_elements: usize,
    sink: Option<&'k mut dyn LineSink>,
    workspace: &'k mut Workspace,
    expression_depth: usize,
    /// Whether a limit was passed, so that the rest of the input is skipped.
    gave_up: bool,
    /// How many were passed over because the version is newer than the tables.
    unknown_directives: usize,
    module: Module<'s>,
    /// The body that is being read.
    outline: Outline,
    code: PackedCode,
    /// Those of the instruction that is being read.
    nodes: Vec<Node>,
}

/// Parses the template of an `asm` statement as one fragment, and says whether that is all of it.
pub fn parse_template(source: &[u8], code: Span, parameters: Vec<Variable>) -> (Module<'_>, bool) {
    let dialect = Dialect { code, fragment: true, template: true, ..Dialect::default() };
    let mut workspace = Workspace::new();
    let mut parser = Parser::new(source, dialect, code, None, &mut workspace);
    parser.fragment(Prototype { parameters, ..Prototype::default() });
    let is_read_whole = parser.at(TokenKind::End);
    (parser.module, is_read_whole)
}

impl<'s, 'k> Parser<'s, 'k> {
    fn new(
        source: &'s [u8],
        dialect: Dialect,
        span: Span,
        sink: Option<&'k mut dyn LineSink>,
        workspace: &'k mut Workspace,
    ) -> Self {
        let mut window = Window::new(source, span);
        let mut parser = Parser {
            dialect,
            token: window.current(),
            window,
            previous: Span::at(span.start),
            line_elements: 0,
            sink,
            workspace,
            expression_depth: 0,
            gave_up: false,
            unknown_directives: 0,
            module: Module {
                template: dialect.template,
                nul: dialect.nul,
                ..Module::new(source, dialect.preprocessed)
            },
            outline: Outline::default(),
            code: PackedCode::default(),
            nodes: Vec::new(),
        };
        parser.advance();
        parser.end_line(LineKind::Directive);
        parser
    }

    #[inline(always)]
    fn advance(&mut self) {
        self.token = self.window.current();
        if self.token.kind.is_free_text() {
            self.take_trivia();
        }
    }

    #[inline(never)]
    fn take_trivia(&mut self) {
        while self.token.kind.is_trivia() {
            if self.at(TokenKind::HashLine) && !is_line_marker(self.text()) {
                self.error(
                    self.token.span,
                    "a `#` line must be a line marker, such as `# 1 \"file\"`",
                );
            }
            if self.at(TokenKind::LineComment)
                && let Some(at) = memchr::memchr(b'\r', self.text())
            {
                self.module.lone_return.get_or_insert(self.token.span.start + at as u32);
            }
            self.window.current_mut().gap = Gap::OTHER;
            self.window.take();
            self.token = self.window.current();
        }
        if self.token.kind.is_free_text() {
            self.window.current_mut().gap = Gap::OTHER;
        }
    }

    #[inline(always)]
    fn bump(&mut self) -> Span {
        let span = self.token.span;
        self.previous = span;
        self.window.take();
        self.advance();
        span
    }

    /// Sets the role of the next token.
    #[inline]
    fn role(&mut self, role: Role) -> &mut Self {
        self.window.current_mut().role = role;
        self
    }

    #[inline]
    fn attached(&mut self) -> &mut Self {
        self.role(Role::Attached)
    }

    /// Takes a token that the next one belongs with, such as a sign or an opening bracket.
    #[inline]
    fn bump_prefix(&mut self) -> Span {
        let span = self.bump();
        self.attached();
        span
    }

    #[inline]
    fn at(&self, kind: TokenKind) -> bool {
        self.token.kind == kind
    }

    #[inline]
    fn text(&self) -> &'s [u8] {
        self.module.text(self.token.span)
    }

    /// The next token without its dot, if it is a directive.
    #[inline]
    fn directive(&self) -> &'s [u8] {
        if self.at(TokenKind::Directive) { &self.text()[1..] } else { b"" }
    }

    /// The token after the next.
    fn peek(&self) -> (TokenKind, Span) {
        self.window
            .lexer_at(self.token.span.end)
            .code()
            .next()
            .unwrap_or((TokenKind::End, self.token.span))
    }

    #[inline]
    fn eat_directive(&mut self, name: &[u8]) -> Option<Span> {
        (self.directive() == name).then(|| self.bump())
    }

    /// Takes punctuation that belongs with the token before, if it is there.
    #[inline]
    fn eat_attached(&mut self, kind: TokenKind) -> bool {
        let found = self.at(kind);
        if found {
            self.attached().bump();
        }
        found
    }

    #[inline]
    fn expect(&mut self, kind: TokenKind, wanted: &str) -> Parsed<Span> {
        if self.at(kind) { Ok(self.bump()) } else { self.expected(wanted) }
    }

    /// One or more of `item`, between commas. All but the first start with `role`.
    #[inline]
    fn comma_separated(&mut self, role: Role, mut item: impl FnMut(&mut Self) -> Parsed) -> Parsed {
        loop {
            item(self)?;
            if !self.eat_attached(TokenKind::Comma) {
                return Ok(());
            }
            self.role(role);
        }
    }

    fn collect<T>(&mut self, role: Role, item: impl Fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        self.comma_separated(role, |parser| item(parser).map(|item| items.push(item)))?;
        Ok(items)
    }

    /// A name that is declared or referred to.
    fn name(&mut self, wanted: &str) -> Parsed<Span> {
        if self.at(TokenKind::Name) && !is_reserved(self.text()) {
            Ok(self.bump())
        } else {
            self.expected(wanted)
        }
    }

    /// From `start` to the end of the last token taken.
    #[inline]
    fn since(&self, start: Span) -> Span {
        start.to(self.previous)
    }

    #[inline]
    fn end_line(&mut self, kind: LineKind) {
        if let Some(sink) = &mut self.sink {
            sink.line(&Line { kind, tokens: self.window.line(), unfinished: false });
        }
        self.window.clear_line();
        self.line_elements = 0;
    }

    /// Comes before each element of a list that may be huge, and hands on the tokens so far.
    #[inline]
    fn start_element(&mut self, index: u64) {
        const ELEMENTS_KEPT: usize = 1024;
        self.line_elements += 1;
        // Rows are at most 16 long, so none is split.
        if self.line_elements > ELEMENTS_KEPT && index.is_multiple_of(16) {
            if let Some(sink) = &mut self.sink {
                sink.line(&Line {
                    kind: LineKind::Directive,
                    tokens: self.window.line(),
                    unfinished: true,
                });
            }
            self.window.clear_line();
            self.line_elements = 0;
        }
        self.role(Role::Element);
    }

    /// Runs `inner` one level deeper, unless that passes the limit.
    fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.expression_depth == MAX_EXPRESSION_DEPTH {
            return self.give_up(format!(
                "expressions and initializers may nest only {MAX_EXPRESSION_DEPTH} deep"
            ));
        }
        self.expression_depth += 1;
        let result = inner(self);
        self.expression_depth -= 1;
        result
    }
}

#[inline]
pub fn is_reserved(name: &[u8]) -> bool {
    matches!(name, b"WARP_SZ" | b"function_name" | b"inlined_at")
}
