//! The types that registers and variables are declared with. The build script includes this file.

use std::fmt;

macro_rules! data_types {
    ($($variant:ident $name:literal $bits:literal,)*) => {
        /// The type of a register or variable.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum DataType {
            $(#[doc = concat!("`.", $name, "`")] $variant,)*
        }

        impl DataType {
            pub(crate) const ALL: &[Self] = &[$(Self::$variant,)*];

            /// The name, without its dot.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            #[inline]
            pub(crate) fn named(name: &[u8]) -> Option<Self> {
                $(if name == $name.as_bytes() { return Some(Self::$variant); })*
                None
            }

            /// The width.
            pub const fn bits(self) -> u32 {
                match self { $(Self::$variant => $bits,)* }
            }
        }
    };
}

data_types! {
    Pred "pred" 1,
    B32 "b32" 32, B64 "b64" 64, B16 "b16" 16, B8 "b8" 8, B128 "b128" 128,
    U32 "u32" 32, U64 "u64" 64, U16 "u16" 16, U8 "u8" 8,
    S32 "s32" 32, S64 "s64" 64, S16 "s16" 16, S8 "s8" 8,
    F32 "f32" 32, F64 "f64" 64, F16 "f16" 16, F16x2 "f16x2" 32,
    Texref "texref" 64, Samplerref "samplerref" 64, Surfref "surfref" 64,
}

impl DataType {
    pub(crate) fn is_opaque(self) -> bool {
        matches!(self, Self::Texref | Self::Samplerref | Self::Surfref)
    }
}

impl fmt::Display for DataType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, ".{}", self.name())
    }
}

/// A set of register types and kinds of constant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Kinds(pub u32);

impl Kinds {
    pub const NONE: Self = Self(0);
    pub const INT: Self = Self(1 << 29);
    pub const SINGLE: Self = Self(1 << 30);
    pub const DOUBLE: Self = Self(1 << 31);
    pub const CONSTANTS: Self = Self::INT.with(Self::SINGLE).with(Self::DOUBLE);
    pub const REGISTERS: Self = Self(!Self::CONSTANTS.0);

    pub const UNTYPED: Self = {
        use DataType::*;
        Self::any_of(&[B8, B16, B32, B64, B128])
    };
    pub const INTEGERS: Self = {
        use DataType::*;
        Self::any_of(&[U8, U16, U32, U64, S8, S16, S32, S64])
    };
    /// The registers that can hold an address.
    pub const ADDRESSES: Self =
        Self(Self::UNTYPED.with(Self::INTEGERS).0 & !Self::of(DataType::B128).0);
    pub const FLOATS: Self = Self::any_of(&[DataType::F16, DataType::F32, DataType::F64]);

    pub const fn any_of(types: &[DataType]) -> Self {
        match types {
            [] => Self::NONE,
            [first, rest @ ..] => Self::of(*first).with(Self::any_of(rest)),
        }
    }

    pub const fn of(ty: DataType) -> Self {
        Self(1 << ty as u32)
    }

    pub const fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}
