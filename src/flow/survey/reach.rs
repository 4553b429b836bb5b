//! Which earlier statements have a path to the current one, in the order of the walk.
//!
//! It knows only of forward jumps, and may miss a path but never makes one up. Places count from 1,
//! so that 0 reaches nothing.

/// Longer lists are shortened by joining gaps.
const MOST_GAPS: u32 = 32;

/// A run of statements that do not reach, as the head of a list that goes back to the start.
#[derive(Clone, Copy, Default)]
struct Gap {
    first: u32,
    last: u32,
    next: u32,
    length: u32,
}

/// The last jump to a label so far, and the gaps that all the jumps to it have in common.
#[derive(Clone, Copy, Default)]
pub struct Jump {
    from: u32,
    gaps: u32,
}

impl Jump {
    #[inline]
    pub fn exists(self) -> bool {
        self.from != 0
    }
}

pub struct Reach {
    /// The first ends every list.
    gaps: Vec<Gap>,
    current: u32,
    last_in_gap: u32,
}

impl Reach {
    pub fn new() -> Self {
        Self { gaps: vec![Gap::default()], current: 0, last_in_gap: 0 }
    }

    #[inline(always)]
    pub fn comes_from(&self, place: u32) -> bool {
        place > self.last_in_gap || self.is_between_gaps(place)
    }

    #[inline]
    fn is_between_gaps(&self, place: u32) -> bool {
        let mut gap = &self.gaps[self.current as usize];
        while place < gap.first {
            gap = &self.gaps[gap.next as usize];
        }
        place > gap.last
    }

    /// Control does not pass on from `here` to the next statement.
    pub fn stop(&mut self, here: u32) {
        let gaps = self.push(1, here, 0);
        self.set(gaps);
    }

    #[inline]
    pub fn jump(&mut self, here: u32, label: &mut Jump) {
        *label = Jump { from: here, gaps: self.joined(*label, here) };
    }

    #[inline]
    pub fn arrive(&mut self, here: u32, jump: Jump) {
        let gaps = self.joined(jump, here);
        if gaps != self.current {
            self.set(gaps);
        }
    }

    fn set(&mut self, gaps: u32) {
        (self.current, self.last_in_gap) = (gaps, self.gaps[gaps as usize].last);
    }

    /// The gaps that the current path has in common with the jumps to a label.
    #[inline]
    fn joined(&mut self, Jump { from, gaps }: Jump, here: u32) -> u32 {
        if from == 0 || gaps == self.current {
            return self.current;
        }
        let skipping = self.push(from + 1, here, gaps);
        self.common(self.current, skipping)
    }

    fn common(&mut self, one: u32, other: u32) -> u32 {
        if one == other || one == 0 || other == 0 {
            return one.min(other);
        }
        let (a, b) = (self.gaps[one as usize], self.gaps[other as usize]);
        let rest =
            if a.first >= b.first { self.common(a.next, other) } else { self.common(one, b.next) };
        let (first, last) = (a.first.max(b.first), a.last.min(b.last));
        match (first, last, rest) {
            _ if first > last => rest,
            same if same == (a.first, a.last, a.next) => one,
            same if same == (b.first, b.last, b.next) => other,
            _ => self.push(first, last, rest),
        }
    }

    fn push(&mut self, first: u32, last: u32, next: u32) -> u32 {
        let above = self.gaps[next as usize];
        self.gaps.push(match above.length {
            MOST_GAPS => Gap { last, ..above },
            length => Gap { first, last, next, length: length + 1 },
        });
        self.gaps.len() as u32 - 1
    }
}
