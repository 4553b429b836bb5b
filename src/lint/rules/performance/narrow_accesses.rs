use rustc_hash::FxHashMap;

use crate::ast::Instruction;
use crate::flow::{Base, Flow, Value, Version, state_space};
use crate::isa::modifier::Type;
use crate::isa::{Effects, Op, StateSpace};
use crate::lint::rules::prelude::*;
use crate::sema::EntityId;

pub const RULE: Rule = Rule {
    name: "narrow-accesses",
    group: Group::Performance,
    summary: "Loads or stores of adjacent addresses that could be one vector access.",
    explanation: "\
One access of up to 16 bytes takes fewer instructions and memory transactions than several narrow \
ones. It has to be aligned to its whole width, and `ptxas` merges accesses only where it can prove \
that, as in a `.shared` variable. Those are left to it. Accesses are also not reported if their \
offsets or their stride rule out the alignment, if their guards differ, or if something \
between them may touch the same memory.",
    bad: "ld.global.u64 %rd2, [%rd1];\nld.global.f32 %f1, [%rd2];\nld.global.f32 %f2, [%rd2+4];\n",
    good: "ld.global.u64 %rd2, [%rd1];\nld.global.v2.f32 {%f1, %f2}, [%rd2];\n",
    checks: &[Check::Function(check)],
};

const WIDEST_BYTES: i64 = 16;
const MOST_ELEMENTS: i64 = 4;

/// A plain `ld` or `st`.
#[derive(Clone, Copy)]
struct Access<'a> {
    instruction: Instruction<'a>,
    address: Value,
    bytes: i64,
    ty: Type,
    space: Option<StateSpace>,
    /// Whether no store can change what it loads.
    is_read_only: bool,
}

/// What accesses have in common that differ only in their offsets.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Kind {
    mnemonic: u32,
    guard: Option<(Option<EntityId>, Version, bool)>,
    base: Base,
    index: u64,
}

impl<'a> Access<'a> {
    fn of(flow: &Flow<'a>, instruction: Instruction<'a>) -> Option<Self> {
        let (space, ty, is_read_only) = match *instruction.op()? {
            Op::Ld(it) if it.sem.is_none() => (it.space, it.ty, it.nc),
            Op::St(it) if it.sem.is_none() => (it.space, it.ty, false),
            _ => return None,
        };
        let space = space.map(state_space);
        if !matches!(space, None | Some(StateSpace::Global | StateSpace::Shared)) {
            return None;
        }
        let mut operands = flow.typing.operands(instruction);
        let (address, bytes) = operands.find_map(|(it, expected)| Some((it, expected.bytes?)))?;
        let address = flow.value(address);
        Some(Self { instruction, address, bytes: bytes.into(), ty, space, is_read_only })
    }

    fn kind(&self, flow: &Flow) -> Kind {
        let guard = self.instruction.guard();
        Kind {
            mnemonic: self.instruction.mnemonic,
            guard: guard.map(|it| (flow.names.id(it), flow.ssa().seen_by(it), it.is_inverted())),
            base: self.address.base,
            index: self.address.index,
        }
    }

    fn stores(&self) -> bool {
        self.instruction.effects().contains(Effects::STORE)
    }

    fn is_laid_out_by_ptxas(&self) -> bool {
        matches!(self.address.base, Base::Variable(_))
            && matches!(self.address.pointer.space(), Some(StateSpace::Shared | StateSpace::Local))
    }

    /// Whether it can start a vector of `width` bytes, given a base that is aligned.
    fn may_be_aligned(&self, width: i64) -> bool {
        let zeros = u32::from(self.address.index_zeros);
        // Too few zeros for the access itself mean that the index hides a pointer.
        let suits = zeros >= width.trailing_zeros() || zeros < self.bytes.trailing_zeros();
        suits && self.address.offset % width == 0
    }
}

/// Splits the accesses of a function into sets, each of which could stand in one place.
#[derive(Default)]
struct Sets<'a> {
    all: Vec<Vec<Access<'a>>>,
    /// For each kind, its latest set and when that was last added to.
    latest: FxHashMap<Kind, (usize, u32)>,
    /// The last statement that no access can be moved across.
    fence: u32,
    /// The last statements that loaded and stored, for global and for shared memory.
    loaded: [u32; 2],
    stored: [u32; 2],
}

impl<'a> Sets<'a> {
    fn add(&mut self, kind: Kind, access: Access<'a>) {
        let memories = match access.space {
            Some(StateSpace::Global) => 0..1,
            Some(_) => 1..2,
            None => 0..2,
        };
        let last = |times: &[u32; 2]| times[memories.clone()].iter().copied().max().unwrap_or(0);
        let obstacle = match access.stores() {
            true => last(&self.stored).max(last(&self.loaded)),
            false if access.is_read_only => 0,
            false => last(&self.stored),
        };
        let now = access.instruction.index;
        let open = self.latest.get(&kind).filter(|&&(_, time)| time >= obstacle.max(self.fence));
        let set = open.map_or(self.all.len(), |&(set, _)| set);
        self.all.resize_with(self.all.len().max(set + 1), Vec::new);
        self.all[set].push(access);
        self.latest.insert(kind, (set, now));
        if access.stores() {
            self.stored[memories].fill(now);
        } else if !access.is_read_only {
            self.loaded[memories].fill(now);
        }
    }
}

fn check(context: &FunctionContext, report: &mut Report) {
    const ORDERING: Effects =
        Effects::FENCE.union(Effects::BARRIER).union(Effects::CALL).union(Effects::VOLATILE);
    let Some(flow) = context.flow() else { return };
    let mut sets = Sets::default();
    for &block in flow.cfg().order() {
        // Blocks do not come in the order of the text, so times start anew.
        sets = Sets { all: sets.all, ..Sets::default() };
        for instruction in flow.instructions(block) {
            if let Some(access) = Access::of(&flow, instruction) {
                sets.add(access.kind(&flow), access);
            } else if instruction.effects().intersects(ORDERING | Effects::LOAD | Effects::STORE)
                && !is_private(instruction)
            {
                sets.fence = instruction.index;
            }
        }
    }
    for mut set in sets.all.into_iter().filter(|set| !set[0].is_laid_out_by_ptxas()) {
        set.sort_by_key(|it| it.address.offset);
        set.dedup_by_key(|it| it.address.offset);
        for run in
            set.chunk_by(|one, next| next.address.distance_from(&one.address) == Some(one.bytes))
        {
            if let Some(vector) = widest_vector(run) {
                describe(context, run, vector, report);
            }
        }
    }
}

/// Whether it loads or stores what is neither global nor shared memory.
fn is_private(instruction: Instruction) -> bool {
    let space = match instruction.op() {
        Some(Op::Ld(it)) => it.space,
        Some(Op::St(it)) => it.space,
        _ => None,
    };
    space.is_some_and(|it| !matches!(state_space(it), StateSpace::Global | StateSpace::Shared))
}

/// The most accesses of a run that one vector could replace.
fn widest_vector<'r, 'a>(run: &'r [Access<'a>]) -> Option<&'r [Access<'a>]> {
    let Access { bytes, ty, .. } = run[0];
    let widest = WIDEST_BYTES.min(MOST_ELEMENTS * i64::from(ty.bits() / 8));
    [4, 2].into_iter().filter(|count| count * bytes <= widest).find_map(|count| {
        run.windows(count as usize).find(|it| it[0].may_be_aligned(count * bytes))
    })
}

fn describe(context: &FunctionContext, run: &[Access], vector: &[Access], report: &mut Report) {
    let span_of = |it: &Access| it.instruction.mnemonic_span(context.module.source);
    let (first, width) = (&vector[0], vector.len() as i64 * vector[0].bytes);
    let elements = width / i64::from(first.ty.bits() / 8);
    let modifiers = format!("`.v{elements}.{}`", first.ty.modifier().name());
    let accesses = if first.stores() { "stores" } else { "loads" };
    let message = if run.len() == vector.len() {
        format!("{} adjacent {accesses} could be one {modifiers}", run.len())
    } else {
        format!("{} adjacent {accesses} could be fewer with {modifiers}", run.len())
    };
    let finding = report.warning(span_of(first), message);
    for next in &vector[1..] {
        let distance = next.address.offset - first.address.offset;
        finding.label(span_of(next), format!("at that address plus {distance}"));
    }
    finding.help(format!("use a vector, if the address can be kept a multiple of {width}"));
}
