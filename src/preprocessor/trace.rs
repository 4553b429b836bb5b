//! How each token came to stand where it does.

use std::ops::Index;

use crate::source::Span;

/// A step is always later than those that it names. The default is [`Step::Source`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StepId(u32);

/// Written text, on one of its ways into the expansion.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Place {
    pub span: Span,
    pub step: StepId,
}

#[derive(Clone, Copy)]
pub enum Step {
    /// It is in the file itself.
    Source,
    /// It is in the file that starts at `file`.
    Include { file: u32, site: Place },
    /// It is in the body of a macro. `name` is in the definition. An empty argument is lacking.
    Body { name: Span, body: Span, site: Place, lacks_argument: bool },
    /// It came by `inner` into an argument, and took the place of a parameter.
    Argument { parameter: Place, inner: StepId },
}

impl Step {
    /// What the text of this step replaced.
    pub fn replaced(self) -> Option<Place> {
        match self {
            Self::Source => None,
            Self::Include { site, .. } | Self::Body { site, .. } => Some(site),
            Self::Argument { parameter, .. } => Some(parameter),
        }
    }
}

pub struct Trace(Vec<Step>);

impl Default for Trace {
    fn default() -> Self {
        Self(vec![Step::Source])
    }
}

impl Trace {
    pub fn add(&mut self, step: Step) -> StepId {
        self.0.push(step);
        self.last()
    }

    pub fn last(&self) -> StepId {
        StepId(self.0.len() as u32 - 1)
    }

    pub fn forget_after(&mut self, last: StepId) {
        self.0.truncate(last.0 as usize + 1);
    }

    pub fn steps(&self) -> &[Step] {
        &self.0
    }
}

impl Index<StepId> for Trace {
    type Output = Step;

    fn index(&self, id: StepId) -> &Step {
        &self.0[id.0 as usize]
    }
}
