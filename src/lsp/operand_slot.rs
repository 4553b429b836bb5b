//! Which operand of an instruction is being written, and what may stand there.

use super::occurrences::Index;
use super::places::{Place, Token};
use crate::isa::gate::Platform;
use crate::isa::signature::{Expected, Shape, Signature};
use crate::isa::{Decoded, Edit, Mnemonic};
use crate::lexer::TokenKind;
use crate::sema::Declaration;
use crate::sema::suitability::{Suitability, suitability};

pub struct OperandSlot {
    pub mnemonic: Mnemonic,
    platform: Platform,
    /// The first token of each operand before this one, and of this one if it has begun.
    beginnings: Vec<TokenKind>,
    /// Counted from 0.
    pub position: usize,
    /// Which part of `[a, b]` or `d|p` it is.
    part: usize,
    is_nested: bool,
}

impl OperandSlot {
    /// The slot that follows the tokens of a `statement`, if that is an instruction.
    pub fn after(index: &Index, statement: &[Token]) -> Option<Self> {
        use TokenKind::*;
        let placed = |place| statement.iter().filter(move |token| token.place == place);
        let text: Vec<u8> =
            placed(Place::Mnemonic).flat_map(|it| index.module.text(it.span)).copied().collect();
        let (mut beginnings, mut open, mut position, mut part) = (Vec::new(), Vec::new(), 0, 0);
        for token in placed(Place::Operands) {
            if beginnings.len() == position {
                beginnings.push(token.kind);
            }
            match (token.kind, &open[..]) {
                (OpenBrace | OpenBracket | OpenParen, _) => open.push(token.kind),
                (CloseBrace | CloseBracket | CloseParen, _) => _ = open.pop(),
                (Comma, []) => (position, part) = (position + 1, 0),
                (Comma, [OpenBracket]) | (Bar, []) => part += 1,
                _ => {}
            }
        }
        let (platform, is_nested) = (index.header.platform, !open.is_empty());
        (!text.is_empty()).then(|| Self {
            mnemonic: Mnemonic::new(&text),
            platform,
            beginnings,
            position,
            part,
            is_nested,
        })
    }

    /// The documented operand lists of `decoded` that the header allows, or else all of them.
    pub fn signatures<'d>(&self, decoded: &'d Decoded) -> Vec<&'d Signature> {
        let documented = || decoded.signatures.iter().filter(|it| it.warning.is_none());
        let available: Vec<_> =
            documented().filter(|it| it.unmet_gate(self.platform).is_none()).collect();
        if available.is_empty() { documented().collect() } else { available }
    }

    /// The operand of `signature` that is being written, if those so far have the right shapes.
    pub fn operand_in<'s>(&self, signature: &'s Signature) -> Option<&'s Expected> {
        let has_shape = |(&first, expected): (&TokenKind, &Expected)| {
            let shape = match &expected.shape {
                Shape::Pair(parts) => &parts[0].shape,
                shape => shape,
            };
            match first {
                TokenKind::OpenBracket => matches!(shape, Shape::Address(_) | Shape::Tuple(_)),
                TokenKind::OpenBrace => !matches!(shape, Shape::Address(_) | Shape::Tuple(_)),
                _ => !matches!(shape, Shape::Address(_) | Shape::Tuple(_) | Shape::Fragment(_)),
            }
        };
        let call = signature.operands.first().filter(|it| matches!(it.shape, Shape::Call));
        let is_alike = self.beginnings.iter().zip(&signature.operands).all(has_shape);
        call.or(signature.operands.get(self.position).filter(|_| is_alike))
    }

    /// What may stand here. A mnemonic that lacks a modifier, such as its type, may become several.
    pub fn expected(&self) -> Vec<&Expected> {
        let decoded: Vec<&Decoded> = match &self.mnemonic.decoded {
            Some(decoded) => vec![decoded],
            None => {
                let completed =
                    self.mnemonic.mendings().iter().filter(|it| matches!(it.edit, Edit::Add(_)));
                completed.map(|it| &it.decoded).collect()
            }
        };
        let signatures = decoded.into_iter().flat_map(|it| self.signatures(it));
        let parts = signatures.filter_map(|it| {
            let operand = self.operand_in(it)?;
            match &operand.shape {
                Shape::Tuple(parts) | Shape::Pair(parts) => parts.get(self.part),
                _ => (self.part == 0).then_some(operand),
            }
        });
        parts.collect()
    }

    /// How well a name would do where one of `expected` stands, if it is worth offering. A register
    /// of another type is, since the mnemonic may be what has to change.
    pub fn rank(&self, expected: &[&Expected], declaration: Declaration) -> Option<Suitability> {
        let rank =
            |expected: &&Expected| match (suitability(expected, declaration), &expected.shape) {
                (Suitability::Foreign, _) | (Suitability::Mistyped, Shape::Address(_)) => None,
                (_, Shape::Call) if declaration.variable().is_none() => {
                    (!self.is_nested).then_some(Suitability::Natural)
                }
                (rank, _) => Some(rank),
            };
        if expected.is_empty() {
            Some(Suitability::Valid)
        } else {
            expected.iter().filter_map(rank).min()
        }
    }
}
