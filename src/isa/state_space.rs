//! The state spaces that variables are declared in.

use std::fmt;

/// Where a variable lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StateSpace {
    /// `.reg`
    Reg,
    /// `.param`
    Param,
    /// `.global`
    Global,
    /// `.const`
    Const,
    /// `.shared`
    Shared,
    /// `.local`
    Local,
    /// `.tex`, of the first ISA versions.
    Tex,
}

impl StateSpace {
    pub(crate) const ALL: [Self; 7] =
        [Self::Reg, Self::Param, Self::Global, Self::Const, Self::Shared, Self::Local, Self::Tex];

    /// The name, without its dot.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Reg => "reg",
            Self::Param => "param",
            Self::Global => "global",
            Self::Const => "const",
            Self::Shared => "shared",
            Self::Local => "local",
            Self::Tex => "tex",
        }
    }

    /// Whether a variable here may be named where a generic address is expected.
    pub(crate) fn has_generic_names(self) -> bool {
        matches!(self, Self::Global | Self::Shared | Self::Local)
    }

    pub(crate) fn named(name: &[u8]) -> Option<Self> {
        Self::ALL.into_iter().find(|space| space.name().as_bytes() == name)
    }
}

impl fmt::Display for StateSpace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, ".{}", self.name())
    }
}
