//! The compiled description, and look-ups by name in it.

use super::data_type::{DataType, Kinds};
use super::schema::{Modifier, ModifierDef, OpDef, Slot, SpecialRegister, Tables};

#[allow(unused_imports, reason = "the description decides which variants the table names")]
static TABLES: Tables = {
    use super::data_type::DataType::*;
    use super::schema::{
        Allowed::*, Expr::*, Fact::*, OperandOption::*, Operator::*, Role::*, ShapeDef::*, *,
    };
    use super::target::{Suffix::*, TextureMode::*, *};
    include!(concat!(env!("OUT_DIR"), "/tables.rs"))
};

pub fn tables() -> &'static Tables {
    &TABLES
}

/// The index of the instruction with exactly this name.
pub fn op_index(name: &str) -> Option<usize> {
    tables().ops.binary_search_by(|op| op.name.cmp(name)).ok()
}

/// The instructions whose names start with the dotted parts of `prefix`.
pub fn ops_under(prefix: &str) -> impl Iterator<Item = &'static OpDef> {
    let ops = tables().ops.0;
    let from = ops.partition_point(|op| op.name < prefix);
    ops[from..].iter().take_while(move |op| {
        matches!(op.name.strip_prefix(prefix).map(str::as_bytes), Some([] | [b'.', ..]))
    })
}

/// Whether some instruction's name starts with the first part of `word`.
pub fn is_opcode(word: &[u8]) -> bool {
    let first = word.split(|&byte| byte == b'.').next().unwrap_or(word);
    str::from_utf8(first).is_ok_and(|first| ops_under(first).next().is_some())
}

pub fn special_register(name: &[u8]) -> Option<&'static SpecialRegister> {
    let registers = tables().special_registers.0;
    registers
        .binary_search_by(|register| register.name.as_bytes().cmp(name))
        .ok()
        .map(|index| &registers[index])
}

impl Modifier {
    pub fn named(name: &str) -> Option<Self> {
        let sorted = tables().modifiers_by_name.0;
        sorted
            .binary_search_by(|modifier| modifier.name().cmp(name))
            .ok()
            .map(|index| sorted[index])
    }

    pub fn definition(self) -> &'static ModifierDef {
        &tables().modifiers.0[usize::from(self.0)]
    }

    pub fn name(self) -> &'static str {
        self.definition().name
    }

    /// With its dot and in backticks, for a message.
    pub fn code(self) -> String {
        format!("`.{}`", self.name())
    }

    pub fn is_type(self) -> bool {
        self.definition().bits > 0
    }
}

impl OpDef {
    /// The slots of every form.
    pub fn slots(&self) -> impl Iterator<Item = &'static Slot> + use<> {
        self.forms.0.iter().flat_map(|form| form.slots.0)
    }

    /// Each modifier that has a slot, once.
    pub fn modifiers(&self) -> Vec<Modifier> {
        let mut modifiers = Vec::new();
        for &value in self.slots().flat_map(|slot| slot.values.0) {
            if !modifiers.contains(&value) {
                modifiers.push(value);
            }
        }
        modifiers
    }
}

impl Kinds {
    pub fn types(self) -> impl Iterator<Item = DataType> + Clone {
        DataType::ALL.iter().copied().filter(move |&ty| self.has(ty))
    }

    /// The `.b` type of a width.
    pub fn untyped(bits: u32) -> Self {
        Self::UNTYPED.types().find(|ty| ty.bits() == bits).map_or(Self::NONE, Self::of)
    }

    pub const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub const fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub const fn has(self, ty: DataType) -> bool {
        self.meets(Self::of(ty))
    }
}
