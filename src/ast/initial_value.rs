//! The values of an initializer, for those who ask for them.

use super::operand::Constant;
use crate::source::Span;

/// What follows the `=` of a variable, or a part of that.
#[derive(Clone, Debug, PartialEq)]
pub struct InitialValue {
    /// Where it is.
    pub span: Span,
    /// What it is.
    pub kind: InitialValueKind,
}

/// The shape of an [`InitialValue`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum InitialValueKind {
    /// A constant expression, evaluated.
    Constant(Constant),
    /// `name+4` or `generic(name)+4`
    Address {
        /// A variable, a function or a label.
        name: Span,
        /// In bytes.
        offset: i64,
        /// Whether it is in `generic()`.
        generic: bool,
    },
    /// `0xff00(value)`: the byte of the value that the mask selects.
    Masked(u64, Box<InitialValue>),
    /// `name = value`, in a texture, sampler or surface.
    Field {
        /// Such as `filter_mode`.
        name: Span,
        /// A word or a number.
        value: Span,
    },
    /// `{a, b}`
    List(Vec<InitialValue>),
}

impl InitialValue {
    /// Its value, if it is an integer constant.
    pub fn int(&self) -> Option<i64> {
        match self.kind {
            InitialValueKind::Constant(Constant::Int(value)) => Some(value),
            _ => None,
        }
    }

    /// All that is in it but the lists, in order.
    pub fn leaves(&self) -> impl Iterator<Item = &Self> {
        let mut open = vec![std::slice::from_ref(self).iter()];
        std::iter::from_fn(move || {
            loop {
                match open.last_mut()?.next() {
                    Some(Self { kind: InitialValueKind::List(list), .. }) => open.push(list.iter()),
                    Some(leaf) => return Some(leaf),
                    None => drop(open.pop()),
                }
            }
        })
    }
}

/// Takes the values of an initializer as the parser finishes each. A check takes none.
pub trait ValueSink {
    fn value(&mut self, span: Span, kind: InitialValueKind);
    /// The last value is in a mask.
    fn mask(&mut self, span: Span, mask: u64);
    /// The last `length` values are a list.
    fn list(&mut self, span: Span, length: usize);
}

impl ValueSink for () {
    #[inline(always)]
    fn value(&mut self, _: Span, _: InitialValueKind) {}

    fn mask(&mut self, _: Span, _: u64) {}

    fn list(&mut self, _: Span, _: usize) {}
}

impl ValueSink for Vec<InitialValue> {
    fn value(&mut self, span: Span, kind: InitialValueKind) {
        self.push(InitialValue { span, kind });
    }

    fn mask(&mut self, span: Span, mask: u64) {
        if let Some(value) = self.pop() {
            self.value(span, InitialValueKind::Masked(mask, Box::new(value)));
        }
    }

    fn list(&mut self, span: Span, length: usize) {
        let list = self.split_off(self.len() - length);
        self.value(span, InitialValueKind::List(list));
    }
}
