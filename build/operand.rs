//! Compiles the operand lists of `args`.

use super::cursor::{Cursor, Result, list};
use super::data_type::Kinds;
use super::expr::{Scope, TRUE};
use super::names::{data_type, kinds};
use super::schema::{Allowed, Expr, List, OperandDef, OperandOption, Role, ShapeDef};

const ROLES: [(&str, Role); 3] =
    [("out ", Role::Write), ("inout ", Role::ReadWrite), ("ref ", Role::Refer)];

const AFTER_OPERANDS: [&str; 2] = ["needs", "warns"];

impl Scope<'_> {
    pub fn operands(&mut self, cursor: &mut Cursor) -> Result<List<OperandDef>> {
        let mut operands = Vec::new();
        while !cursor.at_end()
            && !cursor.peek_word().is_some_and(|word| AFTER_OPERANDS.contains(&word))
            && (operands.is_empty() || cursor.eat(","))
        {
            let first = self.operand(cursor, Role::Read)?;
            operands.push(if cursor.eat("|") {
                let shape = ShapeDef::Pair(list(vec![first, self.operand(cursor, first.role)?]));
                OperandDef { shape, options: List(&[]), ..first }
            } else {
                first
            });
        }
        Ok(list(operands))
    }

    fn operand(&mut self, cursor: &mut Cursor, default_role: Role) -> Result<OperandDef> {
        let role = ROLES
            .into_iter()
            .find(|(word, _)| cursor.eat(word))
            .map_or(default_role, |(_, role)| role);
        let name = cursor.word()?;
        let optional = cursor.eat("?");
        cursor.expect(":")?;
        let mut options = Vec::new();
        let shape = match self.names.shape(cursor) {
            Some(mut named) => {
                let shape = self.shape(&mut named)?;
                self.options(&mut named, &mut options)?;
                named.finish().map(|()| shape)?
            }
            None => self.shape(cursor)?,
        };
        self.options(cursor, &mut options)?;
        let when = if cursor.keyword("if") { self.expr(cursor)? } else { TRUE };
        Ok(OperandDef { name, role, optional, when, shape, options: list(options) })
    }

    fn options(&mut self, cursor: &mut Cursor, into: &mut Vec<OperandOption>) -> Result<()> {
        let is_option = |word: &&str| *word != "if" && !AFTER_OPERANDS.contains(word);
        while let Some(word) = cursor.peek_word().filter(is_option) {
            cursor.word()?;
            into.push(self.option(word, cursor)?);
        }
        Ok(())
    }

    fn shape(&mut self, cursor: &mut Cursor) -> Result<ShapeDef> {
        if cursor.eat("[") {
            let mut ahead = *cursor;
            let is_tuple = ROLES.iter().any(|(word, _)| ahead.sees(word))
                || (ahead.word().is_ok() && (ahead.sees(":") || ahead.sees("?")));
            let shape = if is_tuple {
                ShapeDef::Tuple(self.operands(cursor)?)
            } else {
                ShapeDef::Address(self.expr(cursor)?)
            };
            return cursor.expect("]").map(|()| shape);
        }
        if cursor.eat("{") {
            let ty = self.atom(cursor)?;
            cursor.expect("*")?;
            let length = self.sum(cursor)?;
            return cursor.expect("}").map(|()| ShapeDef::Fragment(ty, length));
        }
        let keyword = match cursor.peek_word() {
            Some("label") => ShapeDef::Label,
            Some("targets") => ShapeDef::Targets,
            Some("call") => ShapeDef::Call,
            Some(name @ ("texref" | "samplerref" | "surfref")) => {
                ShapeDef::Opaque(data_type(cursor, name)?)
            }
            _ => {
                let ty = self.atom(cursor)?;
                return Ok(if cursor.eat("*") {
                    ShapeDef::Vector(ty, self.atom(cursor)?)
                } else {
                    ShapeDef::Scalar(ty)
                });
            }
        };
        cursor.word().map(|_| keyword)
    }

    fn option(&mut self, word: &str, cursor: &mut Cursor) -> Result<OperandOption> {
        Ok(match word {
            "reg" => OperandOption::But(Kinds::CONSTANTS),
            "imm" => OperandOption::But(Kinds::REGISTERS),
            "discarded" => OperandOption::Only(Kinds::NONE),
            "also" => OperandOption::Also(kinds(self.names, cursor)?),
            "but" => OperandOption::But(kinds(self.names, cursor)?),
            "only" => OperandOption::Only(kinds(self.names, cursor)?),
            "relaxed" => OperandOption::Relaxed,
            "sink" => OperandOption::Allows(Allowed::Sink),
            "not" => OperandOption::Allows(Allowed::Inverted),
            "neg" => OperandOption::Allows(Allowed::Negated),
            "sreg" => OperandOption::Allows(Allowed::Special),
            "symbol" => OperandOption::Allows(Allowed::Symbol),
            "braces" => OperandOption::Allows(Allowed::Braces),
            "padded" => OperandOption::Allows(Allowed::Padded),
            "scalar" => OperandOption::Allows(Allowed::Broadcast),
            "no_sreg" => OperandOption::Allows(Allowed::NoSpecial),
            "no_offset" => OperandOption::Allows(Allowed::NoOffset),
            "no_element" => OperandOption::Allows(Allowed::NoElement),
            "fixed" => OperandOption::Allows(Allowed::Fixed),
            "no_vreg" => OperandOption::Allows(Allowed::NoVectorRegister),
            "truncated" => OperandOption::Allows(Allowed::Truncated),
            "fraction" => OperandOption::Allows(Allowed::Fraction),
            "at_most" => OperandOption::AtMost(cursor.word()?),
            "layer" => OperandOption::Layer(self.atom(cursor)?),
            "each" => OperandOption::Allows(Allowed::EachElement),
            "must_neg" => OperandOption::MustNegate,
            "since" => {
                cursor.expect("(")?;
                let gate = self.names.gate(cursor)?;
                cursor.expect(")")?;
                OperandOption::Since(gate)
            }
            "indexed" => OperandOption::Allows(Allowed::Indexed),
            "bare" => OperandOption::Allows(Allowed::Bare),
            "of" => OperandOption::Home(self.atom(cursor)?),
            "last" => {
                let low = self.atom(cursor)?;
                cursor.expect("..")?;
                OperandOption::Last(low, self.atom(cursor)?)
            }
            "step" => OperandOption::Step(self.sum(cursor)?),
            "bytes" => OperandOption::Bytes(self.sum(cursor)?),
            "in" => {
                let mut ranges = Vec::new();
                while ranges.is_empty() || cursor.eat_adjacent("|") {
                    let low = self.atom(cursor)?;
                    let high = match cursor.eat("..") {
                        true if cursor.keyword("max") => Expr::Number(i64::MAX),
                        true => self.atom(cursor)?,
                        false => low,
                    };
                    ranges.push((low, high));
                }
                OperandOption::Within(list(ranges))
            }
            "select" => {
                let patterns = cursor.take_while(|c| c != ' ' && c != ',').split('|').collect();
                OperandOption::Select(list(patterns))
            }
            _ => return cursor.fail(format!("unknown option `{word}`")),
        })
    }
}
