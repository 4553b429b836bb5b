//! The one limit on work. It counts steps and never time, so every machine gives the same findings.

use std::cell::Cell;

/// A step is about as much work as one instruction for one warp.
const STEPS_FOR_ANY_FUNCTION: usize = 1 << 19;
const STEPS_PER_INSTRUCTION: usize = 256;

/// What one analysis of one function may still spend.
pub struct Budget<'a> {
    left: Cell<usize>,
    is_partial: &'a Cell<bool>,
}

impl<'a> Budget<'a> {
    pub fn new(instructions: usize, is_partial: &'a Cell<bool>) -> Self {
        let left = Cell::new(STEPS_FOR_ANY_FUNCTION + STEPS_PER_INSTRUCTION * instructions);
        Self { left, is_partial }
    }

    /// Whether there were that many steps left. If not, the function counts as checked in part.
    #[inline]
    pub fn spend(&self, steps: usize) -> bool {
        self.left.set(self.left.get().saturating_sub(steps));
        if self.is_spent() {
            self.is_partial.set(true);
        }
        !self.is_spent()
    }

    #[inline]
    pub fn is_spent(&self) -> bool {
        self.left.get() == 0
    }
}
