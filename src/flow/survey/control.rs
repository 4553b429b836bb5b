//! Whether a meeting may lie between a divergent branch and the place where its arms join.
//!
//! A condition holds sway until the walk has come to its label, and to the label of every jump that
//! it met on the way.

use crate::flow::{Meeting, Spread, WARP};

bitflags::bitflags! {
    /// The kinds of condition.
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    struct Sway: u8 {
        const LANES = 1;
        const THREADS = 1 << 1;
        /// One that does not follow from the thread's position.
        const OTHER = 1 << 2;
    }
}

impl Sway {
    #[inline]
    fn of(guard: Option<Spread>) -> Self {
        match guard {
            None => Self::empty(),
            Some(it) if it.differs_in_warp() => Self::LANES | Self::THREADS,
            Some(it) if it.differs() => Self::THREADS,
            Some(_) => Self::OTHER,
        }
    }
}

/// What is kept for a label.
#[derive(Clone, Copy, Default)]
pub struct Mark(Sway);

#[derive(Default)]
pub struct Control {
    /// For each kind, how many labels it is waiting for.
    open: [u32; 3],
    sway: Sway,
    /// The last meeting, and the last for more than a warp.
    meetings: [u32; 2],
    last_jump: u32,
    last_widening: u32,
    pub may_split: bool,
}

impl Control {
    /// How the threads that come here may have been picked.
    #[inline]
    pub fn spread(&self) -> Spread {
        if self.sway.contains(Sway::LANES) {
            Spread::SCATTERED
        } else if self.sway.contains(Sway::THREADS) {
            Spread::WARPS
        } else {
            Spread::UNIFORM
        }
    }

    /// Whether it may be that no thread comes here.
    pub fn is_conditional(&self) -> bool {
        self.sway.contains(Sway::OTHER)
    }

    #[inline]
    pub fn meet(&mut self, here: u32, meeting: Meeting, guard: Option<Spread>) {
        let is_wide = meeting.group() > WARP;
        self.meetings = [here, if is_wide { here } else { self.meetings[1] }];
        self.may_split |= (self.sway | Sway::of(guard)).contains(if is_wide {
            Sway::THREADS
        } else {
            Sway::LANES
        });
    }

    /// A register now differs more than it did, which a loop may carry round to a branch.
    #[inline]
    pub fn widen(&mut self, here: u32) {
        self.last_widening = here;
    }

    #[inline]
    pub fn jump_forward(&mut self, here: u32, label: &mut Mark, guard: Option<Spread>) {
        self.sway |= Sway::of(guard);
        let added = self.sway - label.0;
        label.0 |= added;
        self.last_jump = here;
        for (kind, open) in self.open.iter_mut().enumerate() {
            *open += u32::from(added.bits() >> kind & 1);
        }
    }

    /// From here on, the mark says which conditions go on past the label.
    #[inline]
    pub fn arrive(&mut self, label: &mut Mark) {
        let mut bits = 0;
        for (kind, open) in self.open.iter_mut().enumerate() {
            *open -= u32::from(label.0.bits() >> kind & 1);
            bits |= u8::from(*open > 0) << kind;
        }
        self.sway = Sway::from_bits_retain(bits);
        label.0 = self.sway;
    }

    pub fn jump_back(&mut self, (start, label): (u32, Mark), guard: Option<Spread>) {
        let sway = self.sway | label.0 | Sway::of(guard);
        // Without a guard here, the test of the loop came before what it has since widened.
        let is_tested_early = guard.is_none() && self.last_jump.min(self.last_widening) > start;
        for (meeting, kind) in self.meetings.into_iter().zip([Sway::LANES, Sway::THREADS]) {
            self.may_split |= meeting > start && (sway.contains(kind) || is_tested_early);
        }
    }
}
