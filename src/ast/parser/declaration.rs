//! Declarations of variables and parameters.

use smallvec::SmallVec;

use super::{Parsed, Parser};
use crate::ast::item::{
    AttributeKind, Initializer, Item, ItemKind, Linkage, Number, RangedName, RareSpecifiers,
    Specifiers, Variable,
};
use crate::ast::line::{LineKind, Role};
use crate::isa::schema::Modifier;
use crate::isa::{DataType, StateSpace};
use crate::lexer::TokenKind;
use crate::source::Span;

/// Keeps the rules from judging values that were misread.
#[cold]
fn forget_values(item: &mut Item) {
    if let ItemKind::Variable(Variable { initializer: Some(initializer), .. }) = &mut item.kind {
        let addresses = std::mem::take(&mut initializer.addresses);
        **initializer = Initializer { span: initializer.span, addresses, ..Initializer::default() };
    }
}

impl Parser<'_, '_> {
    pub(super) fn at_declaration(&self) -> bool {
        matches!(self.directive(), b"align" | b"attribute")
            || StateSpace::named(self.directive()).is_some()
    }

    pub(super) fn declaration(
        &mut self,
        start: Span,
        linkage: Option<(Linkage, Span)>,
        items: &mut Vec<Item>,
    ) -> Parsed {
        let specifiers = Specifiers { linkage, ..self.specifiers()? };
        if self.eat_attached(TokenKind::Semicolon) {
            items.push(Item { span: self.since(start), kind: ItemKind::Nameless });
            self.end_line(LineKind::Directive);
            return Ok(());
        }
        let (first, constant_errors) = (items.len(), self.module.constant_errors.len());
        let read = self.comma_separated(Role::Entry, |parser| {
            let RangedName { name, count } = parser.ranged_name("the variable's name")?;
            let mut variable = Variable {
                specifiers: specifiers.clone(),
                name,
                count,
                dimensions: SmallVec::new(),
                initializer: None,
            };
            let rest = if count.is_some() {
                Ok(())
            } else {
                parser.dimensions_and_initializer(&mut variable)
            };
            items.push(Item { span: parser.since(start), kind: ItemKind::Variable(variable) });
            rest
        });
        let read = read.and_then(|()| self.semicolon("`,` or `;`"));
        if read.is_err() || self.module.constant_errors.len() > constant_errors {
            items[first..].iter_mut().for_each(forget_values);
        }
        read.map(|()| self.end_line(LineKind::Directive))
    }

    fn dimensions_and_initializer(&mut self, variable: &mut Variable) -> Parsed {
        variable.dimensions = self.dimensions()?;
        if self.at(TokenKind::Assign) {
            self.bump();
            // It stays, empty, if the values cannot be read.
            let span = self.token.span;
            let initializer = variable
                .initializer
                .insert(Box::new(Initializer { span, ..Initializer::default() }));
            **initializer = self.initializer()?;
        }
        Ok(())
    }

    pub(super) fn parameter(&mut self) -> Parsed<Variable> {
        let hidden = self.eat_directive(b"hidden");
        let mut specifiers = self.specifiers()?;
        if hidden.is_some() {
            specifiers.rare.get_or_insert_default().hidden = hidden;
        }
        if let Some(pointer) = self.eat_directive(b"ptr") {
            if matches!(
                self.directive(),
                b"global"
                    | b"shared"
                    | b"const"
                    | b"local"
                    | b"texref"
                    | b"samplerref"
                    | b"surfref"
            ) {
                self.bump();
            }
            let align = self.alignment()?;
            specifiers.rare.get_or_insert_default().pointer = Some((self.since(pointer), align));
        } else if let Some(align) = self.alignment()? {
            specifiers.rare.get_or_insert_default().pointer = Some((align.span, Some(align)));
        }
        let name = if self.at(TokenKind::Underscore) {
            self.bump()
        } else {
            self.name("the parameter's name")?
        };
        Ok(Variable {
            specifiers,
            name,
            count: None,
            dimensions: self.dimensions()?,
            initializer: None,
        })
    }

    fn specifiers(&mut self) -> Parsed<Specifiers> {
        let (mut align, mut rare) = (None, None);
        self.qualifiers(&mut align, &mut rare)?;
        let Some(space) = StateSpace::named(self.directive()) else {
            return self.expected_one_of(
                "a state space, such as `.param`",
                &[".param", ".reg", ".global", ".shared", ".local", ".const"],
            );
        };
        let space_span = self.bump();
        if space == StateSpace::Const && self.at(TokenKind::OpenBracket) {
            self.attached().bump_prefix();
            rare.get_or_insert_default().bank = Some(self.number()?);
            self.attached().expect(TokenKind::CloseBracket, "`]`")?;
        }
        self.qualifiers(&mut align, &mut rare)?;
        let vector = [(b"v2", 2), (b"v4", 4), (b"v8", 8)]
            .into_iter()
            .find(|(name, _)| self.eat_directive(*name).is_some());
        let ty = DataType::named(self.directive()).map_or_else(|| self.expected_type(), Ok)?;
        let vector = vector.map_or(1, |(_, length)| length);
        Ok(Specifiers {
            linkage: None,
            space,
            space_span,
            ty,
            ty_span: self.bump(),
            vector,
            align,
            rare,
        })
    }

    #[cold]
    fn expected_type(&mut self) -> Parsed<DataType> {
        let name = str::from_utf8(self.directive()).unwrap_or_default();
        if let Some(bits) = Modifier::named(name)
            .map(|ty| ty.definition().bits)
            .filter(|&bits| bits > 0 && !self.dialect.newer)
        {
            let holder = bits.next_power_of_two().max(8);
            return self.fail(
                self.token.span,
                format!("`.{name}` is only for instructions; declare the variable as `.b{holder}`"),
            );
        }
        let types: Vec<String> = DataType::ALL.iter().map(DataType::to_string).collect();
        self.expected_one_of(
            "a type, such as `.b32`",
            &types.iter().map(String::as_str).chain([".align"]).collect::<Vec<_>>(),
        )
    }

    fn qualifiers(
        &mut self,
        align: &mut Option<Number>,
        rare: &mut Option<Box<RareSpecifiers>>,
    ) -> Parsed {
        loop {
            match self.directive() {
                b"align" => {
                    // The last one holds, but an invalid one must not be lost.
                    let next = self.alignment()?;
                    *align = align.filter(|it| !it.value.is_power_of_two()).or(next);
                }
                b"attribute" => self.attribute(&mut rare.get_or_insert_default().attributes)?,
                _ => return Ok(()),
            }
        }
    }

    fn alignment(&mut self) -> Parsed<Option<Number>> {
        self.eat_directive(b"align").map(|_| self.number_in_32_bits()).transpose()
    }

    pub(super) fn attribute(&mut self, attributes: &mut Vec<(AttributeKind, Span)>) -> Parsed {
        self.bump();
        self.attached().expect(TokenKind::OpenParen, "`(`")?;
        self.attached().comma_separated(Role::Word, |parser| {
            let start = parser.token.span;
            // It is not in the manual, and only the linker reads it.
            if parser.eat_directive(b"unified_func_stub").is_some() {
                return Ok(());
            }
            let kind = if parser.eat_directive(b"managed").is_some() {
                AttributeKind::Managed
            } else if parser.eat_directive(b"unified").is_some() {
                parser.attached().expect(TokenKind::OpenParen, "`(`")?;
                let high = parser.attached().number()?.value;
                parser.attached().expect(TokenKind::Comma, "`,`")?;
                let low = parser.number()?.value;
                parser.attached().expect(TokenKind::CloseParen, "`)`")?;
                AttributeKind::Unified([high, low])
            } else {
                return parser
                    .expected_one_of("`.managed` or `.unified`", &[".managed", ".unified"]);
            };
            attributes.push((kind, parser.since(start)));
            Ok(())
        })?;
        self.attached().expect(TokenKind::CloseParen, "`)`").map(drop)
    }

    pub(super) fn ranged_name(&mut self, wanted: &str) -> Parsed<RangedName> {
        let name = self.name(wanted)?;
        if !self.eat_attached(TokenKind::Less) {
            return Ok(RangedName { name, count: None });
        }
        let count = Some(self.attached().number_in_32_bits()?);
        self.attached().expect(TokenKind::Greater, "`>`")?;
        Ok(RangedName { name, count })
    }

    fn dimensions(&mut self) -> Parsed<SmallVec<[u64; 1]>> {
        let mut dimensions = SmallVec::new();
        while self.eat_attached(TokenKind::OpenBracket) {
            let is_open = dimensions.is_empty() && self.at(TokenKind::CloseBracket);
            dimensions.push(if is_open { 0 } else { self.attached().number()?.value });
            self.attached()
                .expect(TokenKind::CloseBracket, "`]` (an array's size is a plain number)")?;
        }
        Ok(dimensions)
    }
}
