use rustc_hash::FxHashMap;

use super::and_more;
use crate::analysis::{Analysis, Base, Fact};
use crate::ir::{Inst, InstId, Memory, Operation, Source};
use crate::isa::modifier::Type;
use crate::isa::{Effects, StateSpace};
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "narrow-accesses",
    group: Group::Performance,
    summary: "Loads or stores of adjacent addresses that could be one vector access.",
    explanation: "\
One access of up to 16 bytes takes fewer instructions and memory transactions than several narrow \
ones. It has to be aligned to its whole width, and `ptxas` merges accesses only where it can prove \
that, as in a `.shared` variable. Those are left to it. Accesses are also not reported if their \
offsets or their stride rule out the alignment, if their guards differ, or if something \
between them may touch the same memory. A function is reported once, at its first such accesses.",
    bad: "ld.global.u64 %rd2, [%rd1];\nld.global.f32 %f1, [%rd2];\nld.global.f32 %f2, [%rd2+4];\n",
    good: "ld.global.u64 %rd2, [%rd1];\nld.global.v2.f32 {%f1, %f2}, [%rd2];\n",
    checks: &[Check::Function(check)],
};

const WIDEST_BYTES: i64 = 16;
const MOST_ELEMENTS: i64 = 4;

/// A plain `ld` or `st`.
#[derive(Clone, Copy)]
struct Access<'a> {
    instruction: Inst<'a>,
    address: Fact,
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
    guard: Option<(Source, Option<InstId>, bool)>,
    base: Base,
    index: u32,
}

impl<'a> Access<'a> {
    fn of(analysis: &Analysis, instruction: Inst<'a>) -> Option<Self> {
        let (Operation::Load(ty) | Operation::Store(ty)) = instruction.operation() else {
            return None;
        };
        let access = instruction.accesses().next().filter(|_| {
            !is_private(instruction) && !instruction.effects().contains(Effects::STRONG)
        })?;
        let space = if let Memory::In(space) = access.memory { Some(space) } else { None };
        let is_read_only = instruction.effects().contains(Effects::NONCOHERENT);
        Some(Self {
            instruction,
            address: analysis.fact(access.address),
            bytes: access.size.into(),
            ty,
            space,
            is_read_only,
        })
    }

    fn kind(&self, analysis: &Analysis) -> Kind {
        let (guard, first) = (self.instruction.guard(), self.instruction.indices().start);
        Kind {
            mnemonic: self.instruction.mnemonic(),
            guard: guard
                .map(|it| (it.source, analysis.writer(first).map(|it| it.id), it.is_inverted())),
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
        let zeros = u32::from(self.address.zeros);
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
        let now = access.instruction.id;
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
    let Some(analysis) = context.analysis() else { return };
    let mut sets = Sets::default();
    for block in analysis.ir.cfg.blocks() {
        // Blocks do not come in the order of the text, so times start anew.
        sets = Sets { all: sets.all, ..Sets::default() };
        for instruction in analysis.ir.insts_in(block) {
            if let Some(access) = Access::of(analysis, instruction) {
                sets.add(access.kind(analysis), access);
            } else if instruction.effects().intersects(ORDERING | Effects::LOAD | Effects::STORE)
                && !is_private(instruction)
            {
                sets.fence = instruction.id;
            }
        }
    }
    // Unrolled code repeats one pattern, so each pointer counts once.
    let (mut counted, mut vectors) = (rustc_hash::FxHashSet::default(), Vec::new());
    for mut set in sets.all.into_iter().filter(|set| !set[0].is_laid_out_by_ptxas()) {
        set.sort_by_key(|it| it.address.offset);
        set.dedup_by_key(|it| it.address.offset);
        for run in set
            .chunk_by(|one, next| next.address.offset.wrapping_sub(one.address.offset) == one.bytes)
        {
            if let Some(vector) =
                widest_vector(run).filter(|it| counted.insert((it[0].address.base, it[0].stores())))
            {
                vectors.push((vector.to_vec(), run.len()));
            }
        }
    }
    if let Some((vector, run)) = vectors.iter().min_by_key(|it| it.0[0].instruction.id) {
        describe(context, *run, vector, &and_more(vectors.len() - 1, "group"), report);
    }
}

/// Whether it loads or stores what is neither global nor shared memory.
fn is_private(instruction: Inst) -> bool {
    matches!(instruction.operation(), Operation::Load(_) | Operation::Store(_))
        && instruction
            .accesses()
            .all(|it| !it.may_be_in(StateSpace::Global) && !it.may_be_in(StateSpace::Shared))
}

/// The most accesses of a run that one vector could replace.
fn widest_vector<'r, 'a>(run: &'r [Access<'a>]) -> Option<&'r [Access<'a>]> {
    let Access { bytes, ty, .. } = run[0];
    let widest = WIDEST_BYTES.min(MOST_ELEMENTS * i64::from(ty.bits() / 8));
    [4, 2].into_iter().filter(|count| count * bytes <= widest).find_map(|count| {
        run.windows(count as usize).find(|it| it[0].may_be_aligned(count * bytes))
    })
}

/// `vector` is among `run` adjacent accesses.
fn describe(
    context: &FunctionContext,
    run: usize,
    vector: &[Access],
    others: &str,
    report: &mut Report,
) {
    let span_of = |it: &Access| it.instruction.mnemonic_span(context.module.source);
    let (first, width) = (&vector[0], vector.len() as i64 * vector[0].bytes);
    let elements = width / i64::from(first.ty.bits() / 8);
    let modifiers = format!("`.v{elements}.{}`", first.ty.modifier().name());
    let accesses = if first.stores() { "stores" } else { "loads" };
    let message = if run == vector.len() {
        format!("{run} adjacent {accesses} could be one {modifiers}{others}")
    } else {
        format!("{run} adjacent {accesses} could be fewer with {modifiers}{others}")
    };
    let finding = report.warning(span_of(first), message);
    for next in &vector[1..] {
        let distance = next.address.offset - first.address.offset;
        finding.label(span_of(next), format!("at that address plus {distance}"));
    }
    finding.help(format!("use a vector, if the address can be kept a multiple of {width}"));
}
