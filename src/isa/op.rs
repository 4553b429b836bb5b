//! One typed variant for each instruction, with its modifiers as fields.

use std::fmt;
use std::str::FromStr;

use super::decode::decode;
use super::error::DecodeError;
use super::eval::Fields;
use super::schema::{MAX_FIELDS, Modifier};
use super::tables::tables;

/// Converts a typed field from and to its entry in the tables.
trait Field: Sized {
    fn from_table(modifier: Option<Modifier>) -> Option<Self>;
    fn to_table(self) -> Entry;
}

#[derive(Clone, Copy)]
enum Entry {
    Absent,
    Flag,
    Value(Modifier),
}

impl Field for bool {
    fn from_table(modifier: Option<Modifier>) -> Option<Self> {
        Some(modifier.is_some())
    }

    fn to_table(self) -> Entry {
        if self { Entry::Flag } else { Entry::Absent }
    }
}

impl<T: Field> Field for Option<T> {
    fn from_table(modifier: Option<Modifier>) -> Option<Self> {
        Some(T::from_table(modifier))
    }

    fn to_table(self) -> Entry {
        self.map_or(Entry::Absent, T::to_table)
    }
}

macro_rules! classes {
    ($($class:ident { $($variant:ident $name:literal $id:literal,)* })*) => {
        /// The classes of modifiers, each an enum.
        pub mod modifier {
            use super::{Entry, Modifier, fmt};
            $(
                #[doc = concat!("The modifiers of the class `", stringify!($class), "`.")]
                #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
                #[non_exhaustive]
                pub enum $class {
                    $(#[doc = concat!("`.", $name, "`")] $variant,)*
                }

                impl $class {
                    const MEMBERS: &[(Self, u16)] = &[$((Self::$variant, $id),)*];

                    pub(crate) fn modifier(self) -> Modifier {
                        Modifier(Self::MEMBERS[self as usize].1)
                    }
                }

                impl super::Field for $class {
                    #[inline(never)]
                    fn from_table(modifier: Option<Modifier>) -> Option<Self> {
                        let id = modifier?.0;
                        Self::MEMBERS.iter().find(|member| member.1 == id).map(|member| member.0)
                    }

                    fn to_table(self) -> Entry {
                        Entry::Value(self.modifier())
                    }
                }

                impl fmt::Display for $class {
                    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                        write!(f, ".{}", self.modifier().name())
                    }
                }
            )*
        }
    };
}

macro_rules! ops {
    ($($index:literal $op:ident $name:literal $summary:literal { $($at:literal $field:ident $doc:literal: $ty:ty,)* })*) => {
        /// An instruction's name and modifiers. It parses from a mnemonic such as `ld.global.u32`,
        /// and displays as one, with the modifiers in the manual's order.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Op {
            $(#[doc = concat!("`", $name, "`")] $op($op),)*
        }

        $(
            #[doc = concat!("`", $name, "`: ", $summary)]
            #[derive(Clone, Copy, Debug, PartialEq, Eq)]
            #[non_exhaustive]
            pub struct $op {
                $(#[doc = $doc] pub $field: $ty,)*
            }
        )*

        impl Op {
            pub(super) fn from_table(index: usize, fields: &Fields) -> Option<Self> {
                Some(match index {
                    $($index => Self::$op($op { $($field: Field::from_table(fields.0[$at])?,)* }),)*
                    _ => return None,
                })
            }

            fn to_table(self, entries: &mut [Entry; MAX_FIELDS]) -> usize {
                match self {
                    $(Self::$op($op { $($field,)* }) => {
                        $(entries[$at] = $field.to_table();)*
                        $index
                    })*
                }
            }
        }
    };
}

include!(concat!(env!("OUT_DIR"), "/typed.rs"));

impl Op {
    /// The instruction's name, without modifiers.
    pub fn name(self) -> &'static str {
        tables().ops[self.to_table(&mut [Entry::Absent; MAX_FIELDS])].name
    }
}

impl modifier::Type {
    /// The width.
    pub fn bits(self) -> u32 {
        self.modifier().definition().bits.into()
    }
}

/// The unparser.
impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut entries = [Entry::Absent; MAX_FIELDS];
        let op = &tables().ops[self.to_table(&mut entries)];
        let mut fields = Fields::default();
        for (index, field) in op.fields.iter().enumerate() {
            fields.0[index] = match entries[index] {
                Entry::Absent => None,
                Entry::Flag => Modifier::named(field.name),
                Entry::Value(modifier) => Some(modifier),
            };
        }
        f.write_str(op.name)?;
        let mut print =
            |modifier: Modifier| f.write_str(".").and_then(|()| f.write_str(modifier.name()));
        match op.forms.iter().find(|form| fields.fill(form)) {
            Some(form) => {
                form.slots.iter().filter_map(|slot| fields.get(slot.field)).try_for_each(&mut print)
            }
            // A caller has set fields that no form has together.
            None => fields.present().try_for_each(&mut print),
        }
    }
}

impl FromStr for Op {
    type Err = DecodeError;

    fn from_str(mnemonic: &str) -> Result<Self, DecodeError> {
        decode(mnemonic).map(|decoded| decoded.op).ok_or_else(|| DecodeError::of(mnemonic))
    }
}
