//! Matches each instruction's operands with one of its signatures.

mod address;
mod fit;
mod memo;
mod value;
mod vector;

use super::header::Header;
use super::names::Names;
use crate::ast::{Body, Instruction, Module, Operand, OperandKind};
use crate::isa::schema::Role;
use crate::isa::signature::{Expected, Shape, Signature};
use crate::source::Span;
pub use address::AddressFault;
use fit::Fitter;
use memo::{Key, MOST_NODES, Memo, Verdict};

/// Why an operand does not fit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Problem {
    /// It is another kind of thing altogether.
    Shape,
    Type,
    /// A vector or a bracket has this many parts.
    Length(usize),
    /// It does not go with the element that is here.
    MixedElements(Span),
    OnlySinks,
    Value,
    /// The constant is greater than the one that is here.
    Exceeds(Span),
    NotWritable,
    Sign,
    Selector,
    MissingSelector,
    Offset,
    Special,
    /// It is a variable in memory, where a value is wanted.
    Variable,
    Address(AddressFault),
    NotAnArray,
}

#[derive(Clone, Copy)]
pub struct Misfit<'m> {
    /// The operand, or the part of it, that is at fault.
    pub operand: Operand<'m>,
    pub expected: &'m Expected,
    pub problem: Problem,
}

impl Misfit<'_> {
    /// Which operand of `instruction` the fault is in, from 0.
    pub fn position(&self, instruction: Instruction) -> usize {
        instruction.operands().skip(1).take_while(|next| next.index <= self.operand.index).count()
    }
}

pub enum Mismatch<'m> {
    /// No signature has that many operands.
    Count,
    Operand(Misfit<'m>),
}

#[derive(Default)]
pub struct Typing<'m> {
    /// For each statement, the index of its signature.
    chosen: Vec<u8>,
    /// For each node, what its instruction does with the register that it names.
    roles: Vec<Role>,
    pub mismatches: Vec<(Instruction<'m>, Mismatch<'m>)>,
    /// The faults that only the manual forbids.
    pub tolerated: Vec<(Instruction<'m>, Misfit<'m>)>,
    /// The instructions with an operand list that only `ptxas` takes, and what is wrong with it.
    pub undocumented: Vec<(Instruction<'m>, &'static str)>,
    /// The instructions whose guard is not a predicate.
    pub bad_guards: Vec<Instruction<'m>>,
    /// The instructions whose operands fit only a signature that the module's header rules out.
    pub gated: Vec<(Instruction<'m>, &'m Signature)>,
}

const NO_SIGNATURE: u8 = u8::MAX;

impl<'m> Typing<'m> {
    pub fn of(module: &'m Module<'m>, header: &Header, body: &'m Body, names: &Names<'m>) -> Self {
        let chosen = vec![NO_SIGNATURE; body.statements.len()];
        let roles = vec![Role::Read; body.nodes.len() + MOST_NODES];
        let mut typing = Self { chosen, roles, ..Self::default() };
        let (fitter, mut memo) = (Fitter::new(module, names), Memo::take());
        for index in 0..body.statements.len() {
            let Some(instruction) = body.instruction(index) else { continue };
            let key = Key::of(instruction, names);
            let known = key.and_then(|key| memo.get(key));
            if let Some(verdict) = known {
                debug_assert!(typing.check(&fitter, header, instruction));
                debug_assert!(typing.verdict(instruction) == *verdict);
                typing.chosen[index] = verdict.signature;
                *typing.roles[instruction.first_node as usize..]
                    .first_chunk_mut()
                    .expect("it is padded") = verdict.roles;
            } else if typing.check(&fitter, header, instruction)
                && let Some(key) = key
            {
                memo.insert(key, instruction, names, typing.verdict(instruction));
            }
        }
        memo.give_back();
        typing.roles.truncate(body.nodes.len());
        typing
    }

    fn verdict(&self, instruction: Instruction) -> Verdict {
        let roles = std::array::from_fn(|node| self.roles[instruction.first_node as usize + node]);
        Verdict { signature: self.chosen[instruction.index as usize], roles }
    }

    /// Finds the signature of `instruction`. It says whether there is one that, in any module, fits
    /// all operands of the same classes without a remark.
    #[inline(never)]
    fn check(
        &mut self,
        fitter: &Fitter<'m, '_>,
        header: &Header,
        instruction: Instruction<'m>,
    ) -> bool {
        let Some(decoded) = instruction.decoded() else { return false };
        let has_bad_guard = instruction.guard().is_some_and(|guard| !fitter.is_predicate(guard));
        if has_bad_guard {
            self.bad_guards.push(instruction);
        }
        fitter.used_value.set(false);
        let signatures = decoded.signatures.iter().enumerate();
        let mut fitting = signatures.filter(|(_, it)| fitter.signature(instruction, it).is_ok());
        let Some(mut found) = fitting.next() else {
            let mismatch = nearest_mismatch(fitter, instruction, &decoded.signatures);
            self.mismatches.push((instruction, mismatch));
            return false;
        };
        let tolerated = fitter.tolerated.get();
        self.tolerated.extend(tolerated.map(|misfit| (instruction, misfit)));
        let has_gate = !found.1.gate.is_empty() || !found.1.operand_gates.is_empty();
        if has_gate && found.1.unmet_gate(header.platform).is_some() {
            match fitting.find(|(_, it)| it.unmet_gate(header.platform).is_none()) {
                Some(passing) => found = passing,
                None => self.gated.push((instruction, found.1)),
            }
        }
        let has_more = found.1.warning.is_some() || found.1.ordered.is_some();
        if has_more {
            self.check_whole_list(instruction, found.1);
        }
        self.chosen[instruction.index as usize] = found.0 as u8;
        for (operand, expected) in instruction.operands().zip(&found.1.operands) {
            self.mark_roles(operand, expected);
        }
        !(has_bad_guard || has_gate || has_more || tolerated.is_some() || fitter.used_value.get())
    }

    #[inline(never)]
    fn check_whole_list(&mut self, instruction: Instruction<'m>, signature: &'m Signature) {
        self.undocumented.extend(signature.warning.map(|warning| (instruction, warning)));
        let constant = |position| {
            let operand = instruction.operands().nth(position)?;
            Some((operand, operand.int()? as u32))
        };
        if let Some((lower, upper)) = signature.ordered
            && let Some(((operand, value), (bound, most))) = constant(lower).zip(constant(upper))
            && value > most
        {
            let (expected, problem) =
                (&signature.operands[lower], Problem::Exceeds(bound.full_span()));
            let misfit = Misfit { operand, expected, problem };
            self.mismatches.push((instruction, Mismatch::Operand(misfit)));
        }
    }

    #[inline]
    fn mark_roles(&mut self, operand: Operand, expected: &Expected) {
        let role = match &expected.shape {
            Shape::Scalar | Shape::Vector(_) | Shape::Fragment(_) if expected.is_written() => {
                expected.role
            }
            Shape::Call if operand.kind() == OperandKind::List => Role::Write,
            Shape::Pair(parts) => return self.mark_parts(operand, parts),
            _ => return,
        };
        operand.descendants().for_each(|part| self.roles[part.index as usize] = role);
    }

    #[inline(never)]
    fn mark_parts(&mut self, operand: Operand, parts: &[Expected]) {
        operand.parts().zip(parts).for_each(|(part, expected)| self.mark_roles(part, expected));
    }

    /// The signature that the operands fit, if there is one.
    #[inline]
    pub fn signature(&self, instruction: Instruction<'m>) -> Option<&'m Signature> {
        instruction.decoded()?.signatures.get(usize::from(self.chosen[instruction.index as usize]))
    }

    /// Each operand of a valid instruction, with what the ISA says of it. A call has only its first.
    #[inline]
    pub fn operands(
        &self,
        instruction: Instruction<'m>,
    ) -> impl Iterator<Item = (Operand<'m>, &'m Expected)> + use<'m> {
        instruction
            .operands()
            .zip(self.signature(instruction).map_or(&[][..], |signature| &signature.operands))
    }

    /// Whether the register that `name` stands for is read or written. One in an address is read.
    #[inline]
    pub fn role(&self, name: Operand) -> Role {
        self.roles[name.index as usize]
    }
}

/// Whether the operands of `instruction` would suit an instruction with these signatures.
pub fn would_fit<'m>(
    module: &'m Module<'m>,
    names: &Names<'m>,
    instruction: Instruction<'m>,
    signatures: &'m [Signature],
) -> bool {
    let fitter = Fitter::new(module, names);
    let mut documented = signatures.iter().filter(|signature| signature.warning.is_none());
    documented.any(|signature| fitter.signature(instruction, signature).is_ok())
}

/// The operands in an order that fits, if several misfit and moving one of them is enough.
pub fn fitting_order<'m>(
    module: &'m Module<'m>,
    names: &Names<'m>,
    instruction: Instruction<'m>,
) -> Option<Vec<Operand<'m>>> {
    let (fitter, written) =
        (Fitter::new(module, names), instruction.operands().collect::<Vec<_>>());
    let misfits = |operands: &[Operand<'m>], signature: &'m Signature| {
        let pairs = operands.iter().zip(&signature.operands);
        pairs.filter(|&(&operand, expected)| fitter.operand(operand, expected).is_err()).count()
    };
    let signature =
        instruction.decoded()?.signatures.iter().find(|signature| {
            signature.operands.len() == written.len() && signature.warning.is_none()
        });
    let signature = signature.filter(|signature| misfits(&written, signature) > 1)?;
    let moves = (0..written.len()).flat_map(|from| (0..written.len()).map(move |to| (from, to)));
    let mut orders = moves.map(|(from, to)| {
        let mut order = written.clone();
        let moved = order.remove(from);
        order.insert(to, moved);
        order
    });
    orders.find(|order| misfits(order, signature) == 0)
}

/// The mismatch with the signature that comes nearest.
#[cold]
fn nearest_mismatch<'m>(
    fitter: &Fitter<'m, '_>,
    instruction: Instruction<'m>,
    signatures: &'m [Signature],
) -> Mismatch<'m> {
    let count = instruction.operands().count();
    let candidates = signatures
        .iter()
        .filter(|signature| signature.operands.len() == count && signature.warning.is_none())
        .filter_map(|signature| {
            let pairs = instruction.operands().zip(&signature.operands);
            let misfits: Vec<_> = pairs
                .filter_map(|(operand, expected)| fitter.operand(operand, expected).err())
                .collect();
            let is_whole =
                |misfit: &Misfit| instruction.operands().any(|it| it.index == misfit.operand.index);
            let weight = |misfit: &Misfit| match misfit.problem {
                Problem::Shape if is_whole(misfit) => 4,
                Problem::Length(_) => 3,
                _ => 2,
            };
            Some((misfits.iter().map(weight).sum::<usize>(), *misfits.first()?))
        });
    candidates
        .min_by_key(|candidate| candidate.0)
        .map_or(Mismatch::Count, |(_, misfit)| Mismatch::Operand(misfit))
}
