//! The names that the description gives to operands.

macro_rules! operand_names {
    ($($variant:ident $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum OperandName {
            /// A guard, or an argument or a result of a call.
            Unnamed,
            $($variant,)*
        }

        impl OperandName {
            pub(super) fn of(name: &str) -> Self {
                match name {
                    $($name => Self::$variant,)*
                    _ => Self::Unnamed,
                }
            }
        }
    };
}

include!(concat!(env!("OUT_DIR"), "/operand_names.rs"));
