//! Function headers and call prototypes.

use smallvec::SmallVec;

use super::block::Enclosure;
use super::{Parsed, Parser};
use crate::ast::item::{
    DirectiveKind, Function, FunctionDirective, FunctionKind, Item, ItemKind, Linkage, Prototype,
    Variable,
};
use crate::ast::line::{LineKind, Role};
use crate::lexer::TokenKind;
use crate::source::Span;
use crate::wording::{code, counted};

/// Each directive, the most numbers that it takes, and the kind of function that it is for.
pub const DIRECTIVES: &[(&str, DirectiveKind, usize, Option<FunctionKind>)] = {
    use DirectiveKind::*;
    const KERNEL: Option<FunctionKind> = Some(FunctionKind::Kernel);
    const DEVICE: Option<FunctionKind> = Some(FunctionKind::Device);
    &[
        (".maxntid", MaxNtid, 3, KERNEL),
        (".reqntid", ReqNtid, 3, KERNEL),
        (".minnctapersm", MinNctaPerSm, 1, KERNEL),
        (".maxnctapersm", MaxNctaPerSm, 1, KERNEL),
        (".maxnreg", MaxNreg, 1, KERNEL),
        (".minperctamemory", MinPerCtaMemory, 1, KERNEL),
        (".reqnctapercluster", ReqNctaPerCluster, 3, KERNEL),
        (".maxclusterrank", MaxClusterRank, 1, KERNEL),
        (".explicitcluster", ExplicitCluster, 0, KERNEL),
        (".blocksareclusters", BlocksAreClusters, 0, KERNEL),
        (".pragma", Pragma, 0, KERNEL),
        (".noreturn", NoReturn, 0, DEVICE),
        (".abi_preserve", AbiPreserve, 1, DEVICE),
        (".abi_preserve_control", AbiPreserveControl, 1, DEVICE),
        (".local_maxnreg", LocalMaxNreg, 1, None),
        (".language", Language, usize::MAX, None),
    ]
};

pub fn is_function_directive(word: &[u8]) -> bool {
    DIRECTIVES.iter().any(|directive| directive.0.as_bytes() == word)
}

impl Parser<'_, '_> {
    pub(super) fn function(
        &mut self,
        start: Span,
        linkage: Option<(Linkage, Span)>,
        in_body: bool,
    ) -> Parsed<Item> {
        let kind =
            if self.directive() == b"entry" { FunctionKind::Kernel } else { FunctionKind::Device };
        let name = Span::at(self.bump().end);
        let mut function = Function {
            kind,
            linkage,
            attributes: Vec::new(),
            name,
            prototype: Prototype::default(),
            body: None,
        };
        let spoilt = self.function_header(&mut function, in_body).is_err();
        if spoilt {
            self.module.damaged = true;
            while !matches!(
                self.token.kind,
                TokenKind::OpenBrace | TokenKind::Semicolon | TokenKind::End
            ) && !matches!(self.directive(), b"entry" | b"func")
            {
                self.skip_token();
            }
        }
        // The declaration of a device function needs no `;`.
        let has_body = !self.eat_attached(TokenKind::Semicolon) && self.at(TokenKind::OpenBrace);
        if has_body && in_body {
            return self.fail(
                start,
                "a function cannot be defined inside another; is there a `}` missing before it?",
            );
        }
        self.end_line(if spoilt { LineKind::Opaque } else { LineKind::Directive });
        function.body = has_body.then(|| self.block(Enclosure::Braced));
        Ok(Item { span: self.since(start), kind: ItemKind::Function(Box::new(function)) })
    }

    fn function_header(&mut self, function: &mut Function, in_body: bool) -> Parsed {
        while function.kind == FunctionKind::Device && self.directive() == b"attribute" {
            self.attribute(&mut function.attributes)?;
        }
        if function.kind == FunctionKind::Device && self.at(TokenKind::OpenParen) {
            self.parameters(&mut function.prototype.results, Role::Entry)?;
        }
        function.name = self.name("the function's name")?;
        if self.at(TokenKind::OpenParen) {
            self.attached().parameters(&mut function.prototype.parameters, Role::Parameter)?;
        }
        self.function_directives(function.kind, &mut function.prototype, Role::Clause)?;
        self.end_of_header(function, in_body)
    }

    fn end_of_header(&mut self, function: &Function, in_body: bool) -> Parsed {
        let needs_body = function.prototype.directives.iter().find(|directive| {
            function.is_kernel()
                || matches!(directive.kind, DirectiveKind::Language | DirectiveKind::LocalMaxNreg)
        });
        match (self.token.kind, needs_body) {
            (TokenKind::OpenBrace, _) | (TokenKind::Semicolon, None) => return Ok(()),
            (TokenKind::Semicolon, Some(_)) if self.peek().0 == TokenKind::OpenBrace => {
                let semicolon = self.bump();
                self.error(semicolon, "no `;` may stand between a function's header and its body");
                return Ok(());
            }
            (TokenKind::Semicolon, Some(directive)) => {
                let message =
                    format!("`{}` must be followed by a body, and takes no `;`", directive.name);
                return self.fail(self.token.span, message);
            }
            _ => {}
        }
        if self.at_unopened_parameters() {
            return self.fail(Span::at(self.previous.end), "missing `(` before the parameters");
        }
        let at_next = matches!(self.token.kind, TokenKind::End | TokenKind::DwarfLine)
            || self.at_declaration()
            || self.at_statement_directive()
            || self.starts_statement()
            || self.at_unspaced_item();
        if !at_next {
            let spellings: Vec<&str> = DIRECTIVES.iter().map(|directive| directive.0).collect();
            return self.expected_one_of("`{` or `;`", &spellings);
        }
        let at_body =
            self.at_body_statement() || matches!(self.directive(), b"reg" | b"local" | b"param");
        if in_body {
            self.error(Span::at(self.previous.end), "missing `;` at the end of this statement");
        } else if function.is_kernel() || needs_body.is_some() || at_body {
            self.error(
                Span::at(self.previous.end),
                "missing `{` or `;` after this function's header",
            );
            self.module.damaged = true;
        }
        Ok(())
    }

    fn at_unopened_parameters(&self) -> bool {
        use TokenKind::{CloseParen, OpenBrace, OpenParen, Semicolon};
        let mut rest = self.window.lexer_at(self.token.span.end).code().map(|(kind, _)| kind);
        matches!(self.directive(), b"param" | b"reg")
            && rest.find(|kind| matches!(kind, OpenParen | CloseParen | OpenBrace | Semicolon))
                == Some(CloseParen)
    }

    fn at_unspaced_item(&self) -> bool {
        matches!(
            self.directive(),
            b"entry"
                | b"func"
                | b"visible"
                | b"extern"
                | b"weak"
                | b"common"
                | b"file"
                | b"section"
                | b"alias"
                | b"pragma"
        )
    }

    /// What follows `name: .callprototype`.
    pub(super) fn call_prototype(&mut self) -> Parsed<Prototype> {
        let mut prototype = Prototype::default();
        if self.at(TokenKind::OpenParen) {
            self.parameters(&mut prototype.results, Role::Entry)?;
        }
        self.expect(TokenKind::Underscore, "`_` in place of the function")?;
        if self.at(TokenKind::OpenParen) {
            self.parameters(&mut prototype.parameters, Role::Entry)?;
        }
        self.function_directives(FunctionKind::Device, &mut prototype, Role::Word)?;
        Ok(prototype)
    }

    fn parameters(&mut self, parameters: &mut Vec<Variable>, role: Role) -> Parsed {
        self.bump_prefix();
        if self.eat_attached(TokenKind::CloseParen) {
            return Ok(());
        }
        let (first, close) = if role == Role::Parameter {
            (role, Role::Clause)
        } else {
            (Role::Attached, Role::Attached)
        };
        self.role(first).comma_separated(role, |parser| {
            parser.parameter().map(|parameter| parameters.push(parameter))
        })?;
        self.role(close).expect(TokenKind::CloseParen, "`,` or `)`").map(drop)
    }

    fn function_directives(
        &mut self,
        function: FunctionKind,
        prototype: &mut Prototype,
        role: Role,
    ) -> Parsed {
        while let Some(&(name, kind, most, owner)) =
            DIRECTIVES.iter().find(|directive| directive.0.as_bytes() == self.text())
        {
            let start = self.role(role).token.span;
            match owner.filter(|&owner| owner != function) {
                None => {}
                // It follows a declaration that has no `;`.
                Some(_) if kind == DirectiveKind::Pragma => {
                    self.role(Role::Word);
                    break;
                }
                Some(FunctionKind::Kernel) => {
                    return self.fail(
                        start,
                        format!("{} is only for a kernel (`.entry`)", code(self.text())),
                    );
                }
                Some(_) => {
                    return self.fail(
                        start,
                        format!("{} is only for a device function (`.func`)", code(self.text())),
                    );
                }
            }
            let (mut values, mut strings) = (SmallVec::new(), Vec::new());
            if kind == DirectiveKind::Pragma {
                strings = self.pragma()?;
            } else {
                self.bump();
                if most > 0 {
                    self.comma_separated(Role::Word, |parser| {
                        if values.len() == most {
                            let numbers = counted(most, "number");
                            return parser.fail(
                                parser.token.span,
                                format!("`{name}` takes at most {numbers}"),
                            );
                        } else if kind == DirectiveKind::Language && parser.at(TokenKind::String) {
                            strings.push(parser.bump());
                        } else {
                            values.push(parser.number_in_32_bits()?);
                        }
                        Ok(())
                    })?;
                }
            }
            prototype.directives.push(FunctionDirective {
                kind,
                name,
                span: self.since(start),
                values,
                strings,
            });
        }
        Ok(())
    }
}
