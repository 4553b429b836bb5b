//! Whether a meeting may lie between a divergent branch and the place where its arms join, during
//! one pass down the text.

use crate::flow::{Meeting, Spread, WARP};

/// The stretch of text in which threads may have parted in one way.
#[derive(Default)]
struct Parting {
    start: u32,
    end: u32,
    /// The last meeting that such a parting would spoil.
    meeting: u32,
    /// The starts and ends of the stretches before this one.
    earlier: Vec<(u32, u32)>,
}

#[derive(Default)]
pub struct Control {
    /// Within a warp, and in any way.
    partings: [Parting; 2],
    /// The last forward jump, and its label.
    last_jump: (u32, u32),
    last_widening: u32,
    pub may_split: bool,
}

fn parts(spread: Spread) -> [bool; 2] {
    [spread.differs_in_warp(), spread.differs()]
}

impl Control {
    /// How the threads that come to `here` may have been picked.
    #[inline]
    pub fn spread(&self, here: u32) -> Spread {
        match &self.partings {
            [_, any] if here >= any.end => Spread::UNIFORM,
            [lanes, _] if here >= lanes.end => Spread::WARPS,
            _ => Spread::SCATTERED,
        }
    }

    #[inline]
    pub fn meet(&mut self, here: u32, meeting: Meeting, guard: Spread) {
        let [lanes, any] = &mut self.partings;
        let is_wide = meeting.group() > WARP;
        lanes.meeting = here;
        if is_wide {
            any.meeting = here;
        }
        self.may_split |= here < if is_wide { any.end } else { lanes.end } || parts(guard)[usize::from(is_wide)];
    }

    /// A register now differs more than it did, which a loop may carry back up the text.
    #[inline]
    pub fn widen(&mut self, here: u32) {
        self.last_widening = here;
    }

    #[inline]
    pub fn jump_forward(&mut self, here: u32, label: u32, guard: Spread) {
        if label >= self.last_jump.1 {
            self.last_jump = (here, label);
        }
        for (parting, parts) in self.partings.iter_mut().zip(parts(guard)) {
            if here < parting.end {
                parting.end = parting.end.max(label);
            } else if parts {
                parting.earlier.push((parting.start, parting.end));
                (parting.start, parting.end) = (here, label);
            }
        }
    }

    pub fn jump_back(&mut self, here: u32, label: u32, guard: Spread) {
        let is_left_early = self.last_jump.0 > label && self.last_jump.1 > here;
        for (parting, parts) in self.partings.iter().zip(parts(guard)) {
            let enters = |&(start, end): &(u32, u32)| start < label && label < end;
            let earlier = &parting.earlier[parting.earlier.partition_point(|it| it.1 <= label)..];
            self.may_split |= parting.meeting > label
                && (parts
                    || here < parting.end
                    || enters(&(parting.start, parting.end))
                    || earlier.first().is_some_and(enters)
                    || (is_left_early && self.last_widening > label));
        }
    }
}
