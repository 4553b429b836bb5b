//! What the rules ask of a module's header, noted as they run.

use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;

use crate::isa::gate::Demand;
use crate::source::Span;

/// Each demand, with the first place that makes it.
#[derive(Default)]
pub struct Demands(Mutex<FxHashMap<Demand, Span>>);

impl Demands {
    pub fn note(&self, demands: impl IntoIterator<Item = (Span, Demand)>) {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        for (span, demand) in demands {
            known.entry(demand).and_modify(|first| *first = span.min(*first)).or_insert(span);
        }
    }

    /// In the order of the source.
    pub fn into_sorted(self) -> Vec<(Span, Demand)> {
        let known = self.0.into_inner().unwrap_or_else(PoisonError::into_inner);
        let mut demands: Vec<_> = known.into_iter().map(|(demand, span)| (span, demand)).collect();
        demands.sort_by_key(|it| it.0);
        demands
    }
}
