//! Where each register, variable and label is named.

use super::Flow;
use super::lists::Lists;
use crate::ast::{Instruction, Operand};
use crate::isa::schema::Role;
use crate::sema::EntityId;

/// One name in a guard or an operand.
#[derive(Clone, Copy)]
pub struct Mention<'a> {
    pub instruction: Instruction<'a>,
    pub operand: Operand<'a>,
    pub entity: EntityId,
    pub role: Role,
}

impl Mention<'_> {
    pub fn reads(&self) -> bool {
        self.role != Role::Write
    }

    pub fn writes(&self) -> bool {
        matches!(self.role, Role::Write | Role::ReadWrite)
    }
}

impl<'a> Flow<'a> {
    /// The names in an instruction, from its guard on.
    #[inline]
    pub fn mentions_in(
        &self,
        instruction: Instruction<'a>,
    ) -> impl Iterator<Item = Mention<'a>> + use<'a> {
        let flow = *self;
        (instruction.first_node..instruction.end_node)
            .filter_map(move |node| flow.mention(instruction, node))
    }

    /// The mentions of one entity, in the order of the text. The first call lists them all.
    pub fn mentions_of(&self, entity: EntityId) -> impl Iterator<Item = Mention<'a>> + use<'a> {
        let lists = self.analyses.mentions.get_or_init(|| {
            let mut all = Vec::with_capacity(self.body.nodes.len());
            for instruction in self.body.instructions() {
                let mentions = self.mentions_in(instruction);
                mentions
                    .for_each(|it| all.push((it.entity.0, (instruction.index, it.operand.index))));
            }
            Lists::grouped(self.names.entities.len(), &all)
        });
        let flow = *self;
        lists.get(entity.index()).iter().filter_map(move |&(at, node)| flow.mention_at(at, node))
    }

    #[inline]
    pub(super) fn mention_at(&self, statement: u32, node: u32) -> Option<Mention<'a>> {
        self.mention(self.body.instruction(statement as usize)?, node)
    }

    #[inline]
    fn mention(&self, instruction: Instruction<'a>, index: u32) -> Option<Mention<'a>> {
        let operand = Operand { body: self.body, index };
        let entity = self.names.id(operand)?;
        Some(Mention { instruction, operand, entity, role: self.typing.role(operand) })
    }
}
