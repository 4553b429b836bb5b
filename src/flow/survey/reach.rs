//! Which earlier statements have a path to the current one, during one pass down the text.
//!
//! It knows only of forward jumps, and may miss a path but never makes one up. Statements are
//! counted from 1 here, so that 0 is a place that reaches nothing.

/// Longer lists are shortened by joining gaps.
const MOST_GAPS: u32 = 32;

/// A run of statements that do not reach, as the head of a list that goes up the text.
#[derive(Clone, Copy, Default)]
struct Gap {
    first: u32,
    last: u32,
    next: u32,
    length: u32,
}

/// The last jump to a label so far, and the gaps that all the jumps to it have in common.
#[derive(Clone, Copy, Default)]
struct Jump {
    from: u32,
    gaps: u32,
}

pub struct Reach {
    /// The first ends every list.
    gaps: Vec<Gap>,
    current: u32,
    last_in_gap: u32,
    /// By the place of the label.
    jumps: Vec<Jump>,
}

impl Reach {
    pub fn new(statements: usize) -> Self {
        let jumps = vec![Jump::default(); statements + 1];
        Self { gaps: vec![Gap::default()], current: 0, last_in_gap: 0, jumps }
    }

    #[inline]
    pub fn follows_all_gaps(&self, place: u32) -> bool {
        place > self.last_in_gap
    }

    #[inline]
    pub fn comes_from(&self, place: u32) -> bool {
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
    pub fn jump(&mut self, here: u32, label: u32) {
        self.jumps[label as usize] = Jump { from: here, gaps: self.joined(label, here) };
    }

    #[inline]
pub fn arrive(&mut self, label: u32) {
        let gaps = self.joined(label, label);
        if gaps != self.current {
            self.set(gaps);
        }
        
    }

    fn set(&mut self, gaps: u32) {
        (self.current, self.last_in_gap) = (gaps, self.gaps[gaps as usize].last);
    }

    /// The gaps that the current path has in common with the jumps to `label`.
    #[inline]
    fn joined(&mut self, label: u32, here: u32) -> u32 {
        let Jump { from, gaps } = self.jumps[label as usize];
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
        let rest = if a.first >= b.first { self.common(a.next, other) } else { self.common(one, b.next) };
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
