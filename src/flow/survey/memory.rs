//! The doubts that addresses raise.

use super::Doubts;
use super::plan::Conversion;
use super::root::Root;
use super::sketch::Sketch;
use crate::ast::Function;
use crate::flow::access::Demand;
use crate::flow::{BlockShape, Flow, Pointer};
use crate::isa::StateSpace;
use crate::sema::Declaration;

/// A [`Demand`], ready for comparing.
#[derive(Clone, Copy)]
pub struct Need {
    demand: Demand,
    /// The kind of pointer that is right at a glance.
    pointer: Root,
    changes_global: bool,
}

impl Need {
    #[inline]
    pub fn new(demand: Demand, writes: bool) -> Self {
        let pointer = Root::NONE.with_pointer(demand.space.map_or(Pointer::Unknown, Pointer::In));
        Self { demand, pointer, changes_global: writes && demand.may_be_global() }
    }
}

/// The size and the alignment of a variable, as far as they can matter.
#[derive(Clone, Copy)]
struct Limits {
    size: u32,
    alignment: u32,
}

pub struct Memory {
    is_kernel: bool,
    variables: Vec<Limits>,
    /// 0 unless the size of a block is known.
    last_thread: i64,
    /// The bases of global stores, and of non-coherent loads.
    stored: u64,
    cached: u64,
    doubts: Doubts,
}

impl Memory {
    pub fn new(function: &Function) -> Self {
        let (shape, is_kernel) = (BlockShape::of(function), function.is_kernel());
        let last_thread = shape.sides.map_or(0, |_| shape.count as i64 - 1);
        Self {
            is_kernel,
            variables: Vec::new(),
            last_thread,
            stored: 0,
            cached: 0,
            doubts: Doubts::empty(),
        }
    }

    /// The argument of a kernel is likely to point to global memory.
    #[inline]
    fn pointer(&self, root: Root) -> Pointer {
        match root.pointer() {
            Pointer::Unknown
                if self.is_kernel && root != Root::NONE && root.variable_number().is_none() =>
            {
                Pointer::Generic(StateSpace::Global)
            }
            pointer => pointer,
        }
    }

    pub fn doubts(&self) -> Doubts {
        self.doubts
            | if self.stored & self.cached == 0 { Doubts::empty() } else { Doubts::COHERENCE }
    }

    /// The address of a variable in memory.
    pub fn declare(&mut self, flow: &Flow, declaration: Declaration) -> Option<Sketch> {
        let pointer = flow.pointer_to(declaration)?;
        let narrow = |it: u64| it.min(i32::MAX as u64) as u32;
        let size = narrow(declaration.known_size().unwrap_or(u64::MAX));
        let root = Root::variable(self.variables.len()).unwrap_or_else(|| {
            self.doubts = Doubts::all();
            Root::NONE
        });
        self.variables.push(Limits { size, alignment: narrow(declaration.known_alignment()) });
        Some(Sketch::address(root.with_pointer(pointer)))
    }

    #[inline]
    pub fn convert(&mut self, address: Root, (wanted, result): Conversion) -> Root {
        if !self.pointer(address).converts(wanted, result) {
            self.doubts |= Doubts::SPACE;
        }
        address.with_pointer(result)
    }

    #[inline]
    pub fn cache(&mut self, address: Sketch) {
        self.cached |= address.root.bit();
    }

    #[inline(always)]
    pub fn access(&mut self, address: Sketch, need: &Need, may_not_run: impl Fn() -> bool) {
        let (root, Demand { space, alignment, size }) = (address.root, need.demand);
        if need.changes_global {
            self.stored |= root.bit();
        }
        if root == Root::NONE {
            return;
        }
        if root.without_base() != need.pointer && !self.pointer(root).suits(space) {
            self.doubt(Doubts::SPACE);
        }
        let step = address.lane_step();
        if (address.offset as u32 | step) & (alignment - 1) != 0 {
            self.doubt(Doubts::ALIGNMENT);
        }
        if let Some(&limits) = root.variable_number().and_then(|it| self.variables.get(it)) {
            let end =
                i64::from(address.offset) + i64::from(step) * self.last_thread + i64::from(size);
            if end > limits.size.into() || (address.offset < 0 && address.is_exact()) {
                let is_sure = address.is_exact() || !may_not_run();
                self.doubt(if is_sure { Doubts::BOUNDS } else { Doubts::CONDITIONAL_BOUNDS });
            }
            if limits.alignment < alignment {
                self.doubt(Doubts::ALIGNMENT);
            }
        }
    }

    #[cold]
    fn doubt(&mut self, doubt: Doubts) {
        self.doubts |= doubt;
    }
}
