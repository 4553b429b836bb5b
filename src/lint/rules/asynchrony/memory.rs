//! The shared and global memory that the events of a timeline touch, and whether two places meet.

use std::cell::OnceCell;

use super::timeline::Timeline;
use super::touch::{is_on_mbarrier, takes_descriptors};
use crate::ast::item::DirectiveKind;
use crate::ast::{Instruction, Operand};
use crate::flow::{Base, Flow, Sample, Sampler, Value};
use crate::isa::schema::Role;
use crate::isa::signature::{AddressSpace, Shape};
use crate::isa::{Effects, Op, StateSpace};
use crate::sema::EntityId;

/// A box of a tensor, a matrix or a bulk copy is no shorter than this.
const LEAST_BYTES: i64 = 16;

/// A shared variable. All those without a size start at the same address.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Home {
    Dynamic,
    Static(EntityId),
}

pub struct Place<'a> {
    pub instruction: Instruction<'a>,
    pub operand: Operand<'a>,
    role: Role,
    pub is_mbarrier: bool,
    pub space: Option<StateSpace>,
    pub home: Option<Home>,
    /// There is none for a matrix descriptor.
    pub address: Option<Value>,
    pub bytes: Option<i64>,
    first_thread: OnceCell<Sample>,
    second_thread: OnceCell<Option<i64>>,
}

impl Place<'_> {
    pub fn reads(&self) -> bool {
        !self.is_mbarrier && self.role != Role::Write
    }

    pub fn writes(&self) -> bool {
        !self.is_mbarrier && self.role != Role::Read
    }

    pub fn is_shared(&self) -> bool {
        self.space == Some(StateSpace::Shared)
    }

    pub fn shares_home(&self, other: &Self) -> bool {
        self.home.is_some() && self.home == other.home
    }

    /// Its offset in its variable, if that is the same for all threads at all times.
    pub fn fixed_offset(&self) -> Option<i64> {
        self.address.filter(|it| it.is_exact() && self.home.is_some()).map(|it| it.offset)
    }

    pub fn has_address_of(&self, other: &Self) -> bool {
        self.distance_from(other) == Some(0)
    }

    fn distance_from(&self, other: &Self) -> Option<i64> {
        self.address?.distance_from(&other.address?)
    }

    /// False only if no thread ever has a byte in both.
    pub fn may_meet(&self, other: &Self) -> bool {
        fn differ<T: PartialEq>(a: Option<T>, b: Option<T>) -> bool {
            a.zip(b).is_some_and(|(a, b)| a != b)
        }
        let ends_before = |a: &Self, b: &Self| {
            let end = a.fixed_offset().zip(a.bytes).map(|it| it.0.saturating_add(it.1));
            let start = b.address.filter(|it| it.index_is_natural && it.base != Base::None);
            a.shares_home(b) && end.zip(start).is_some_and(|(end, start)| end <= start.offset)
        };
        !(differ(self.space, other.space)
            || differ(self.home, other.home)
            || ends_before(self, other)
            || ends_before(other, self))
    }

    /// Whether `other` has a byte in it, if it starts `distance` bytes later.
    fn covers(&self, other: &Self, distance: i64) -> bool {
        -other.bytes.unwrap_or(LEAST_BYTES) < distance
            && distance < self.bytes.unwrap_or(LEAST_BYTES)
    }
}

pub struct Memory<'a> {
    flow: Flow<'a>,
    /// In the order of the text.
    pub places: Vec<Place<'a>>,
    /// For each statement, its first place; then the number of places.
    starts: Vec<u32>,
    sampler: Sampler<'a>,
    /// How many values of `%tid.x` there are, or one warp if the kernel does not say.
    width: i64,
}

impl<'a> Memory<'a> {
    pub fn of(timeline: &Timeline<'a>) -> Self {
        let flow = timeline.flow;
        let required = flow.function.prototype.directive(DirectiveKind::ReqNtid);
        let width = required.and_then(|it| it.values.first()).map_or(32, |it| it.value.min(1024));
        let mut memory = Self {
            flow,
            places: Vec::with_capacity(timeline.events.len()),
            starts: Vec::with_capacity(flow.body.statements.len() + 1),
            sampler: Sampler::new(flow),
            width: width as i64,
        };
        for &event in &timeline.events {
            memory.starts.resize(event.index as usize + 1, memory.places.len() as u32);
            memory.add(event);
        }
        memory.starts.resize(flow.body.statements.len() + 1, memory.places.len() as u32);
        memory
    }

    #[inline]
    pub fn at(&self, event: Instruction) -> &[Place<'a>] {
        let at = event.index as usize;
        &self.places[self.starts[at] as usize..self.starts[at + 1] as usize]
    }

    pub fn mbarrier(&self, event: Instruction) -> Option<&Place<'a>> {
        self.at(event).iter().find(|it| it.is_mbarrier)
    }

    fn add(&mut self, instruction: Instruction<'a>) {
        let (flow, Some(op)) = (self.flow, instruction.op()) else { return };
        let is_async = instruction.effects().contains(Effects::ASYNC);
        for (position, (operand, expected)) in flow.typing.operands(instruction).enumerate() {
            let (space, address) = match expected.shape {
                Shape::Address(_) if expected.role == Role::Refer => continue,
                // Nothing waits for the source of a small copy.
                Shape::Address(_) if position > 0 && matches!(op, Op::CpAsync(_)) => break,
                Shape::Address(AddressSpace::In(space)) => (Some(space), Some(flow.value(operand))),
                Shape::Address(AddressSpace::Generic) => (None, Some(flow.value(operand))),
                Shape::Scalar
                    if takes_descriptors(op)
                        && expected.ty.is_some_and(|it| it.definition().bits == 64) =>
                {
                    (Some(StateSpace::Shared), None)
                }
                _ => continue,
            };
            let is_mbarrier =
                is_on_mbarrier(op) || is_async && position > 0 && expected.role == Role::ReadWrite;
            let stated = expected.bytes.map(i64::from).or(is_mbarrier.then_some(8));
            let mut place = Place {
                instruction,
                operand,
                role: expected.role,
                is_mbarrier,
                space: space.or(is_mbarrier.then_some(StateSpace::Shared)),
                home: None,
                address,
                bytes: stated.or_else(|| flow.value(size_operand(instruction)?).constant()),
                first_thread: OnceCell::new(),
                second_thread: OnceCell::new(),
            };
            place.bytes = place.bytes.map(|it| it.clamp(0, u32::MAX.into()));
            self.locate(&mut place);
            self.places.push(place);
        }
    }

    fn locate(&self, place: &mut Place<'a>) {
        let base = place.address.map_or(Base::None, |it| it.base);
        // The host cannot pass a kernel an address in shared memory.
        let is_from_host = matches!(base, Base::Argument(..)) && self.flow.function.is_kernel();
        let traced = place.address.and_then(|it| it.pointer.space());
        place.space = place.space.or(traced).or(is_from_host.then_some(StateSpace::Global));
        if place.space.is_none_or(|it| it == StateSpace::Shared) {
            let variable = match base {
                Base::Variable(variable) => Some(variable),
                _ => Some(self.sample(place)).filter(|it| !it.may_move).and_then(|it| it.variable),
            };
            place.home = variable.and_then(|it| self.home(it));
            place.space = place.space.or(place.home.map(|_| StateSpace::Shared));
        }
    }

    fn home(&self, id: EntityId) -> Option<Home> {
        let variable = self.flow.names.entities[id.index()].declaration.variable()?;
        let is_shared = variable.specifiers.space == StateSpace::Shared;
        is_shared.then(|| variable.size().map_or(Home::Dynamic, |_| Home::Static(id)))
    }

    /// Where it is for the first thread.
    pub fn sample(&self, place: &Place<'a>) -> Sample {
        *place.first_thread.get_or_init(|| self.sample_for(place, 0))
    }

    fn sample_for(&self, place: &Place<'a>, thread: u16) -> Sample {
        let sample = self.sampler.sample(place.operand, thread);
        // A descriptor starts with bits 4 to 17 of the address.
        let address = |it: i64| if place.address.is_none() { (it & 0x3fff) << 4 } else { it };
        Sample { number: sample.number.map(|it| (address(it) as i32).into()), ..sample }
    }

    /// Whether `later` touches a byte of `earlier` for certain, on a path that has `looped` or not.
    pub fn meets(&self, earlier: &Place<'a>, later: &Place<'a>, looped: bool) -> bool {
        if earlier.space.is_none() || earlier.space != later.space {
            return false;
        }
        let is_fixed = earlier.address.is_some_and(|it| it.is_exact());
        let distance = later.distance_from(earlier).filter(|_| is_fixed || !looped);
        if distance.is_some_and(|it| earlier.covers(later, it)) {
            return true;
        }
        // A first pass is real only for what runs on each pass, and only until the loop goes round.
        let holds = |place| {
            self.sample(place).latch.is_none_or(|latch| {
                let block = self.flow.cfg().block_of(later.instruction);
                !looped && self.flow.dominators().dominates(block, latch)
            })
        };
        earlier.is_shared() && self.meets_at_first(earlier, later) && holds(earlier) && holds(later)
    }

    /// Whether the first thread's `later` has a byte of any thread's `earlier`, on their first passes.
    pub fn meets_at_first(&self, earlier: &Place<'a>, later: &Place<'a>) -> bool {
        let (from, to) = (self.sample(earlier), self.sample(later));
        let (Some(start), Some(goal)) = (from.number, to.number) else { return false };
        let home = |it: Sample| self.home(it.variable?);
        if from.variable.is_none() || from.variable != to.variable && home(from) != home(to) {
            return false;
        }
        if earlier.covers(later, goal - start) {
            return true;
        }
        // The step between two threads suggests which one to try.
        let second = earlier.second_thread.get_or_init(|| self.sample_for(earlier, 1).number);
        let thread = second.and_then(|it| (goal - start).checked_div(it - start));
        let tried = thread.filter(|it| (1..self.width).contains(it));
        let start = tried.and_then(|it| self.sample_for(earlier, it as u16).number);
        start.is_some_and(|start| earlier.covers(later, goal - start))
    }

    /// The variable of a place, or its kind of memory, for a message.
    pub fn name(&self, place: &Place) -> String {
        match place.home {
            Some(Home::Static(id)) => {
                let name = self.flow.names.entities[id.index()].first_use;
                crate::wording::code(self.flow.module.text(name))
            }
            _ if place.is_shared() => "shared memory".into(),
            _ => "global memory".into(),
        }
    }
}

fn size_operand(instruction: Instruction) -> Option<Operand> {
    let position = match instruction.op()? {
        Op::CpAsync(_)
        | Op::CpAsyncBulk(_)
        | Op::CpReduceAsyncBulk(_)
        | Op::MultimemCpAsyncBulk(_)
        | Op::MultimemCpReduceAsyncBulk(_) => 2,
        Op::StBulk(_) => 1,
        _ => return None,
    };
    instruction.operands().nth(position)
}
