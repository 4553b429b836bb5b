//! The `.loc` directives of one body.

use crate::source::Span;

/// A file index, a line and a column.
pub type SourcePosition = [u32; 3];

/// A `.loc` directive.
#[derive(Clone, Copy)]
pub struct Location {
    pub span: Span,
    pub position: SourcePosition,
    /// The label after `function_name`, and the position after `inlined_at`.
    pub inlined: Option<(Span, SourcePosition)>,
}

/// Half the lines of a debug build are `.loc`, so the rarer long ones are kept apart.
#[derive(Default)]
pub struct Locations {
    pub(super) all: Vec<(Span, SourcePosition)>,
    pub(super) inlined: Vec<(Span, SourcePosition)>,
}

impl Locations {
    #[inline]
    pub fn push(&mut self, location: Location) {
        self.all.push((location.span, location.position));
        self.inlined.extend(location.inlined);
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// In the order of the source.
    pub fn iter(&self) -> impl Iterator<Item = Location> {
        let mut inlined = self.inlined.iter().copied().peekable();
        self.all.iter().map(move |&(span, position)| Location {
            span,
            position,
            inlined: inlined.next_if(|(label, _)| label.start < span.end),
        })
    }
}
