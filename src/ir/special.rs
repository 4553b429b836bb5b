//! The special registers that the analyses tell apart.

use super::Comparison;
use crate::isa::schema::SpecialRegister;

/// An axis is 0 for `x`, up to 3 for the unused `w`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Special {
    Thread(u8),
    BlockSize(u8),
    Lane,
    /// The lanes that stand in this relation to the thread's own.
    LaneMask(Comparison),
    DynamicSharedBytes,
    /// A block's or a cluster's position, which is 0 in the first block. The number tells them apart.
    Position(u16),
    GridSize(u16),
    /// Any other value that the threads of a block agree on.
    Uniform(u16),
    Varying,
}

impl Special {
    pub(super) fn of(register: &SpecialRegister, selector: Option<&[u8]>) -> Self {
        let axis = match selector.and_then(<[u8]>::last) {
            None if register.vector => return Self::Varying,
            Some(b'y' | b'g') => 1,
            Some(b'z' | b'b') => 2,
            Some(b'w' | b'a') => 3,
            _ => 0,
        };
        let key = register.name.bytes().fold(0u16, |key, it| key.wrapping_mul(31) ^ u16::from(it));
        let key = key << 2 | u16::from(axis);
        match register.name {
            "%tid" => Self::Thread(axis),
            "%ntid" => Self::BlockSize(axis),
            "%laneid" => Self::Lane,
            "%lanemask_eq" => Self::LaneMask(Comparison::Eq),
            "%lanemask_le" => Self::LaneMask(Comparison::Le),
            "%lanemask_lt" => Self::LaneMask(Comparison::Lt),
            "%lanemask_ge" => Self::LaneMask(Comparison::Ge),
            "%lanemask_gt" => Self::LaneMask(Comparison::Gt),
            "%nctaid" | "%nclusterid" => Self::GridSize(key),
            "%dynamic_smem_size" => Self::DynamicSharedBytes,
            "%ctaid" | "%clusterid" | "%cluster_ctaid" | "%cluster_ctarank" => Self::Position(key),
            _ if register.varying || register.volatile => Self::Varying,
            _ => Self::Uniform(key),
        }
    }
}
