//! The order in which the survey takes the statements.
//!
//! It goes down the text, but passes over whatever no jump has led to yet, and comes back when one
//! does. A statement's place is its number in that order.

use super::control::{Control, Mark};
use super::reach::{Jump, Reach};
use super::steps::Step;

#[derive(Clone, Copy, Default)]
struct Label {
    /// 0 until the walk has come to it.
    place: u32,
    jump: Jump,
    mark: Mark,
}

pub struct Walk {
    /// By statement.
    labels: Vec<Label>,
    /// The first statement that has been neither taken nor passed over, as of the last stop.
    frontier: usize,
    /// The labels that were passed over, and that a jump has led to since.
    postponed: Vec<usize>,
    pub control: Control,
    /// The place of the last jump or label.
    pub run: u32,
}

impl Walk {
    pub fn new(statements: usize) -> Self {
        let labels = vec![Label::default(); statements];
        Self { labels, frontier: 0, postponed: Vec::new(), control: Control::default(), run: 0 }
    }

    /// Comes to a label from above, and says whether it is new.
    #[inline]
    pub fn arrive(&mut self, index: usize, place: u32, reach: &mut Reach) -> bool {
        let label = &mut self.labels[index];
        if label.place != 0 {
            self.control.jump_back((label.place, label.mark), None);
            return false;
        }
        (label.place, self.run) = (place, place);
        reach.arrive(place, label.jump);
        self.control.arrive(&mut label.mark);
        true
    }

    /// Threads that `only_exit` at the statement `to` do not count as parted.
    #[inline]
    pub fn jump(
        &mut self,
        &Step { index, place, guard, .. }: &Step,
        to: usize,
        only_exit: bool,
        reach: &mut Reach,
    ) {
        let label = &mut self.labels[to];
        self.run = place;
        if label.place != 0 {
            return self.control.jump_back((label.place, label.mark), guard);
        }
        if to < self.frontier.max(index as usize) {
            self.postponed.push(to);
        }
        reach.jump(place, &mut label.jump);
        if !only_exit {
            self.control.jump_forward(place, &mut label.mark, guard);
        }
    }

    /// Where to go on, after control has stopped short of the statement `next`.
    pub fn resume(&mut self, next: usize) -> Option<usize> {
        self.frontier = self.frontier.max(next);
        let postponed =
            std::iter::from_fn(|| self.postponed.pop()).find(|&it| self.labels[it].place == 0);
        postponed.or_else(|| {
            self.frontier += self.labels[self.frontier..].iter().position(|it| it.jump.exists())?;
            Some(self.frontier)
        })
    }
}
