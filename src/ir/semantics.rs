//! What a mnemonic does, in the terms that the analyses model.
//!
//! An instruction that is not named here still has its operands, accesses and effects from the ISA
//! description. Only its results are unknown.

use super::arithmetic::{Arithmetic, Comparison, Operator, Scalar};
use crate::isa::modifier::{self, Action, Cmp, Completion, Direction, Mode, Space, Type};
use crate::isa::{Decoded, Effects, Op, StateSpace};

#[derive(Clone, Copy)]
pub struct Semantics {
    /// Without its modifiers.
    pub name: &'static str,
    pub operation: Operation,
    pub effects: Effects,
    /// Whether it can signal an mbarrier, or deliver data, in another block.
    pub reaches_other_blocks: bool,
    /// Whether it only computes, loads or stores, and does so for each thread alone.
    pub is_plain: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    Other,
    /// `mov`. With several operands on a side it packs or unpacks values of this whole type.
    Move(Scalar),
    Compute(Arithmetic),
    /// `setp`, with the operator that combines the outcome with a further predicate.
    Test(Arithmetic, Option<Operator>),
    ToGeneric(StateSpace),
    FromGeneric(StateSpace),
    IsInSpace(StateSpace),
    /// Gives an address in another block of the cluster.
    MapToBlock,
    Load(Element),
    Store(Element),
    /// Loads or stores rows of a matrix. The first so many lanes each give the address of one.
    MatrixRows(u8),
    /// Asynchronous work, which joins a group of this queue or else signals an mbarrier.
    Copy {
        queue: Option<Queue>,
        is_tensor: bool,
    },
    /// `wgmma.mma_async`, with its shape.
    WarpgroupProduct(modifier::Shape),
    WarpgroupFence,
    Commit(Queue),
    /// Without an operand, it commits first and leaves no group pending.
    Wait {
        queue: Queue,
        only_reads: bool,
    },
    /// `fence.proxy.async`, for one state space or for all.
    AsyncProxyFence(Option<StateSpace>),
    Barrier(Barrier),
    Mbarrier(Mbarrier),
    Collective(Collective),
    TensorMemory(TensorMemory),
    SetRegisterCount,
    GridWait,
    /// A branch, or what is left of a callee's `ret`.
    Jump,
    Call,
    Return,
    Exit,
    Trap,
}

/// The type of one loaded or stored element.
pub type Element = Type;

/// The kinds of asynchronous work that are committed and awaited in groups, each on its own.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Queue {
    Copy,
    Bulk,
    Wgmma,
    TensorLoad,
    TensorStore,
    /// `tcgen05.mma` and its kin, whose commit hands them to an mbarrier.
    TensorCore,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Barrier {
    Sync,
    Arrive,
    ClusterArrive,
    ClusterWait,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mbarrier {
    Init,
    Invalidate,
    Expect,
    Complete,
    Arrive {
        drops: bool,
    },
    /// Arrives once the thread's earlier work in the queue is complete.
    ArriveAfter {
        queue: Queue,
        counts: bool,
    },
    Test,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Collective {
    Shuffle(Mode),
    Vote(Mode),
    Elect,
    ActiveMask,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TensorMemory {
    Allocate,
    Free,
    Relinquish,
    Access(Queue),
}

pub fn state_space(space: Space) -> StateSpace {
    match space {
        Space::Const => StateSpace::Const,
        Space::Global => StateSpace::Global,
        Space::Local => StateSpace::Local,
        Space::Param | Space::ParamEntry | Space::ParamFunc => StateSpace::Param,
        Space::Shared | Space::SharedCluster | Space::SharedCta => StateSpace::Shared,
    }
}

impl Semantics {
    pub(super) const fn synthetic(operation: Operation) -> Self {
        let (effects, is_plain) = (Effects::empty(), is_plain(operation));
        Self { name: "call", operation, effects, reaches_other_blocks: false, is_plain }
    }

    pub(super) fn of(decoded: &Decoded) -> Self {
        let (op, effects) = (&decoded.op, decoded.effects);
        let operation = arithmetic(op).map(Operation::Compute).or_else(|| modelled(op));
        let operation = operation.unwrap_or(match effects {
            _ if effects.contains(Effects::BRANCH) => Operation::Jump,
            _ if effects.contains(Effects::CALL) => Operation::Call,
            _ if effects.contains(Effects::RETURN) => Operation::Return,
            _ if effects.contains(Effects::EXIT) => Operation::Exit,
            _ => Operation::Other,
        });
        let pairs = |group| group == modifier::Group::CtaGroup2;
        let reaches_other_blocks = match *op {
            Op::CpAsyncBulk(it) => it.multicast.is_some(),
            Op::CpAsyncBulkTensor(it) => it.multicast.is_some() || it.cta_group.is_some_and(pairs),
            Op::Tcgen05Commit(it) => it.multicast.is_some() || pairs(it.group),
            Op::MbarrierArrive(it) => it.space == Some(Space::SharedCluster),
            _ => operation == Operation::MapToBlock,
        };
        let is_plain =
            is_plain(operation) && !effects.intersects(Effects::ALIGNED | Effects::COLLECTIVE);
        Self { name: decoded.definition.name, operation, effects, reaches_other_blocks, is_plain }
    }
}

const fn is_plain(operation: Operation) -> bool {
    use Operation::*;
    matches!(operation, Other | Move(_) | Compute(_) | Test(..) | Load(_) | Store(_))
}

/// The integer or predicate that a type stands for.
pub fn integer(ty: Type) -> Option<Scalar> {
    use Type::*;
    match ty {
        Pred => Some(Scalar::PREDICATE),
        S8 | S16 | S32 | S64 => Some(Scalar::signed(ty.bits() as u8)),
        U8 | U16 | U32 | U64 | B8 | B16 | B32 | B64 => Some(Scalar::unsigned(ty.bits() as u8)),
        _ => None,
    }
}

/// As [`integer`], with a float as its bits.
fn bits_of(ty: Type) -> Option<Scalar> {
    let is_float = matches!(ty, Type::F32 | Type::F64);
    integer(ty).or_else(|| is_float.then(|| Scalar::unsigned(ty.bits() as u8)))
}

fn arithmetic(op: &Op) -> Option<Arithmetic> {
    let same = |operator, ty| Some(Arithmetic::new(operator, integer(ty)?));
    let counting =
        |operator, ty| Some(Arithmetic { output: Scalar::unsigned(32), ..same(operator, ty)? });
    let product = |mode, ty| {
        let narrow =
            same(if mode == Some(Mode::Hi) { Operator::MulHi } else { Operator::Mul }, ty)?;
        let bits = narrow.input.bits << u8::from(mode == Some(Mode::Wide));
        Some(Arithmetic { output: Scalar { bits, ..narrow.input }, ..narrow })
    };
    match *op {
        Op::Add(it) if !it.sat => same(Operator::Add, it.ty),
        Op::Sub(it) if !it.sat => same(Operator::Sub, it.ty),
        Op::Mul(it) => product(it.mode, it.ty),
        Op::Mad(it) if !it.sat => product(it.mode, it.ty),
        Op::Mul24(it) if it.mode == Mode::Lo => product(None, it.ty).map(low_24_bits),
        Op::Mad24(it) if it.mode == Mode::Lo => product(None, it.ty).map(low_24_bits),
        Op::Div(it) => same(Operator::Div, it.ty),
        Op::Rem(it) => same(Operator::Rem, it.ty),
        Op::Abs(it) => same(Operator::Abs, it.ty),
        Op::Neg(it) => same(Operator::Neg, it.ty),
        Op::Min(it) if !it.relu => same(Operator::Min, it.ty),
        Op::Max(it) if !it.relu => same(Operator::Max, it.ty),
        Op::And(it) => same(Operator::And, it.ty),
        Op::Or(it) => same(Operator::Or, it.ty),
        Op::Xor(it) => same(Operator::Xor, it.ty),
        Op::Not(it) => same(Operator::Not, it.ty),
        Op::Cnot(it) => same(Operator::IsZero, it.ty),
        Op::Lop3(it) if it.bool_op.is_none() => same(Operator::TruthTable, it.ty),
        Op::Shl(it) => same(Operator::Shl, it.ty),
        Op::Shr(it) => same(Operator::Shr, it.ty),
        Op::Shf(it) => {
            let (is_left, clamps) = (it.direction == Direction::L, it.mode == Mode::Clamp);
            same(Operator::FunnelShift { is_left, clamps }, it.ty)
        }
        Op::Prmt(it) if it.mode.is_none() => same(Operator::Permute, it.ty),
        Op::Popc(it) => counting(Operator::PopCount, it.ty),
        Op::Clz(it) => counting(Operator::LeadingZeros, it.ty),
        Op::Bfind(it) => counting(Operator::HighestBit { as_shift: it.shiftamt }, it.ty),
        Op::Brev(it) => same(Operator::Reverse, it.ty),
        Op::Bfe(it) => same(Operator::ExtractBits, it.ty),
        Op::Bfi(it) => same(Operator::InsertBits, it.ty),
        Op::Selp(it) => Some(Arithmetic::new(Operator::Select, bits_of(it.ty)?)),
        Op::Cvt(it) if !it.sat => {
            Some(Arithmetic { output: integer(it.dst_ty)?, ..same(Operator::Convert, it.src_ty)? })
        }
        _ => None,
    }
}

fn low_24_bits(product: Arithmetic) -> Arithmetic {
    Arithmetic { input: Scalar { bits: 24, ..product.input }, ..product }
}

fn test(cmp: Cmp, ty: Type, combiner: Option<modifier::Operation>) -> Option<Operation> {
    let comparison = match cmp {
        Cmp::Eq | Cmp::Equ => Comparison::Eq,
        Cmp::Ne | Cmp::Neu => Comparison::Ne,
        Cmp::Lt | Cmp::Ltu | Cmp::Lo => Comparison::Lt,
        Cmp::Le | Cmp::Leu | Cmp::Ls => Comparison::Le,
        Cmp::Gt | Cmp::Gtu | Cmp::Hi => Comparison::Gt,
        Cmp::Ge | Cmp::Geu | Cmp::Hs => Comparison::Ge,
        Cmp::Nan | Cmp::Num => return None,
    };
    let if_unordered =
        matches!(cmp, Cmp::Equ | Cmp::Neu | Cmp::Ltu | Cmp::Leu | Cmp::Gtu | Cmp::Geu);
    let operator = match integer(ty) {
        Some(_) => Operator::Compare(comparison),
        None => Operator::CompareFloats(comparison, if_unordered),
    };
    let combiner = combiner.map(|it| match it {
        modifier::Operation::And => Operator::And,
        modifier::Operation::Or => Operator::Or,
        _ => Operator::Xor,
    });
    Some(Operation::Test(
        Arithmetic { operator, input: bits_of(ty)?, output: Scalar::PREDICATE },
        combiner,
    ))
}

fn modelled(op: &Op) -> Option<Operation> {
    use Operation::*;
    let barrier = |mode| match mode {
        Mode::Arrive => self::Barrier::Arrive,
        _ => self::Barrier::Sync,
    };
    let bulk = |completion, is_tensor| Copy {
        queue: (completion == Completion::BulkGroup).then_some(Queue::Bulk),
        is_tensor,
    };
    let rows = |count| match count {
        modifier::Count::X1 => 8,
        modifier::Count::X2 => 16,
        _ => 32,
    };
    let wait = |queue| Wait { queue, only_reads: false };
    let tensor = |queue| TensorMemory(self::TensorMemory::Access(queue));
    Some(match *op {
        Op::Mov(it) if it.vec.is_none() => Move(bits_of(it.ty)?),
        Op::Setp(it) => test(it.cmp, it.ty, it.bool_op)?,
        Op::Cvta(it) => ToGeneric(state_space(it.space)),
        Op::CvtaTo(it) => FromGeneric(state_space(it.space)),
        Op::Isspacep(it) => IsInSpace(state_space(it.space)),
        Op::Mapa(_) => MapToBlock,
        Op::Ld(it) => Load(it.ty),
        Op::Ldu(it) => Load(it.ty),
        Op::St(it) => Store(it.ty),
        Op::Ldmatrix(it) => MatrixRows(rows(it.count)),
        Op::Stmatrix(it) => MatrixRows(rows(it.count)),
        Op::WmmaLoad(_) | Op::WmmaStoreD(_) => MatrixRows(1),
        Op::CpAsync(_) => Copy { queue: Some(Queue::Copy), is_tensor: false },
        Op::CpAsyncBulk(it) => bulk(it.completion, false),
        Op::CpReduceAsyncBulk(it) => bulk(it.completion, false),
        Op::CpAsyncBulkTensor(it) => bulk(it.completion, true),
        Op::CpReduceAsyncBulkTensor(it) => bulk(it.completion, true),
        Op::WgmmaMmaAsync(it) => WarpgroupProduct(it.shape),
        Op::WgmmaFence(_) => WarpgroupFence,
        Op::CpAsyncCommitGroup(_) => Commit(Queue::Copy),
        Op::CpAsyncBulkCommitGroup(_) => Commit(Queue::Bulk),
        Op::WgmmaCommitGroup(_) => Commit(Queue::Wgmma),
        Op::CpAsyncWaitGroup(_) | Op::CpAsyncWaitAll(_) => wait(Queue::Copy),
        Op::CpAsyncBulkWaitGroup(it) => Wait { queue: Queue::Bulk, only_reads: it.read },
        Op::WgmmaWaitGroup(_) => wait(Queue::Wgmma),
        Op::Tcgen05WaitLd(_) => wait(Queue::TensorLoad),
        Op::Tcgen05WaitSt(_) => wait(Queue::TensorStore),
        Op::FenceProxy(it) if it.r#async || it.proxy == Some(modifier::Proxy::AsyncGeneric) => {
            AsyncProxyFence(it.space.map(state_space))
        }
        Op::MembarProxy(it) if it.proxy == modifier::Proxy::Async => AsyncProxyFence(None),
        Op::Bar(it) => Barrier(barrier(it.mode)),
        Op::Barrier(it) => Barrier(barrier(it.mode)),
        Op::BarrierClusterArrive(_) => Barrier(self::Barrier::ClusterArrive),
        Op::BarrierClusterWait(_) => Barrier(self::Barrier::ClusterWait),
        Op::MbarrierInit(_) => Mbarrier(self::Mbarrier::Init),
        Op::MbarrierInval(_) => Mbarrier(self::Mbarrier::Invalidate),
        Op::MbarrierExpectTx(_) => Mbarrier(self::Mbarrier::Expect),
        Op::MbarrierCompleteTx(_) => Mbarrier(self::Mbarrier::Complete),
        Op::MbarrierArrive(_) => Mbarrier(self::Mbarrier::Arrive { drops: false }),
        Op::MbarrierArriveDrop(_) => Mbarrier(self::Mbarrier::Arrive { drops: true }),
        Op::MbarrierTestWait(_) | Op::MbarrierTryWait(_) => Mbarrier(self::Mbarrier::Test),
        Op::CpAsyncMbarrierArrive(it) => {
            Mbarrier(self::Mbarrier::ArriveAfter { queue: Queue::Copy, counts: it.noinc })
        }
        Op::Tcgen05Commit(_) => {
            Mbarrier(self::Mbarrier::ArriveAfter { queue: Queue::TensorCore, counts: true })
        }
        Op::Shfl(it) => Collective(self::Collective::Shuffle(it.mode)),
        Op::Vote(it) => Collective(self::Collective::Vote(it.mode)),
        Op::Elect(_) => Collective(self::Collective::Elect),
        Op::Activemask(_) => Collective(self::Collective::ActiveMask),
        Op::Tcgen05Alloc(_) => TensorMemory(self::TensorMemory::Allocate),
        Op::Tcgen05Dealloc(_) => TensorMemory(self::TensorMemory::Free),
        Op::Tcgen05RelinquishAllocPermit(_) => TensorMemory(self::TensorMemory::Relinquish),
        Op::Tcgen05Ld(_)
        | Op::Tcgen05LdRed(_)
        | Op::Tcgen05LdSpcompress(_)
        | Op::Tcgen05LdRedSpcompress(_) => tensor(Queue::TensorLoad),
        Op::Tcgen05St(_) => tensor(Queue::TensorStore),
        Op::Tcgen05Mma(_) | Op::Tcgen05MmaWs(_) | Op::Tcgen05Cp(_) | Op::Tcgen05Shift(_) => {
            tensor(Queue::TensorCore)
        }
        Op::Setmaxnreg(_) => SetRegisterCount,
        Op::Griddepcontrol(it) if it.action == Action::Wait => GridWait,
        Op::Trap(_) => Trap,
        _ => return None,
    })
}
