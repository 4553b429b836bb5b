//! Version and target gates: whether a module passes one and, if not, what it would take.

use super::schema::{Alternative, Gate, Modifier};
use super::target::{Suffix, Target, TextureMode, Version};
use crate::wording::either;

/// What a module is written for. What is not known passes every gate.
#[derive(Clone, Copy, Default)]
pub struct Platform {
    pub version: Option<Version>,
    pub target: Option<Target>,
    pub texture_mode: Option<TextureMode>,
}

#[derive(Clone, Copy)]
pub struct Requirement {
    pub demand: Demand,
    /// The modifier that brings the demand, if it is not the instruction itself.
    pub blame: Option<Modifier>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Demand {
    Gate(Gate),
    /// A gate that `ptxas` does not enforce.
    ManualGate(Gate),
    /// Removed from this version on, for this target and later ones.
    Before(Version, Option<Target>),
}

impl Demand {
    /// Met only by the targets before `target`.
    pub const fn below(target: Target) -> Self {
        Self::Before(Version::FIRST, Some(target))
    }
}

/// Why a platform does not meet a demand.
pub struct Shortfall {
    /// The end of a sentence whose subject is the feature.
    pub predicate: String,
    pub lacks: Lack,
    pub demand: Demand,
}

/// The header directive that is at fault, the hardest to change first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lack {
    Target,
    Version,
}

impl Platform {
    pub fn passes(self, gate: Gate) -> bool {
        gate.is_empty()
            || gate.iter().any(|way| {
                self.has_version(way) && self.has_target(way) && self.has_texture_mode(way)
            })
    }

    pub fn meets(self, demand: Demand) -> bool {
        match demand {
            Demand::Gate(gate) | Demand::ManualGate(gate) => self.passes(gate),
            Demand::Before(version, target) => {
                self.version.is_none_or(|own| own < version)
                    || target
                        .is_some_and(|target| self.target.is_none_or(|own| !own.provides(target)))
            }
        }
    }

    fn has_version(self, way: &Alternative) -> bool {
        self.version.is_none_or(|version| version >= way.version)
    }

    fn has_target(self, way: &Alternative) -> bool {
        way.targets.is_empty()
            || self.target.is_none_or(|own| way.targets.iter().any(|&target| own.provides(target)))
    }

    fn has_texture_mode(self, way: &Alternative) -> bool {
        way.texture_mode.zip(self.texture_mode).is_none_or(|(wanted, own)| wanted == own)
    }

    pub fn shortfall(self, demand: Demand) -> Option<Shortfall> {
        if self.meets(demand) {
            return None;
        }
        let gate = match demand {
            Demand::Gate(gate) | Demand::ManualGate(gate) => gate,
            Demand::Before(version, target) => {
                let targets =
                    target.map_or(String::new(), |target| format!(" for `{target}` and later"));
                return Some(Shortfall {
                    predicate: format!("was removed in PTX ISA {version}{targets}"),
                    lacks: Lack::Version,
                    demand,
                });
            }
        };
        let on_target = || gate.iter().filter(|way| self.has_target(way));
        let lowest =
            on_target().filter(|way| self.has_texture_mode(way)).map(|way| way.version).min();
        Some(if let Some((needed, own)) = lowest.zip(self.version) {
            Shortfall {
                predicate: format!(
                    "needs `.version {needed}` or later; this module is version {own}"
                ),
                lacks: Lack::Version,
                demand,
            }
        } else if on_target().next().is_some() {
            let mode = if self.texture_mode == Some(TextureMode::Unified) {
                "independent"
            } else {
                "unified"
            };
            Shortfall {
                predicate: format!("needs the `.target` option `texmode_{mode}`"),
                lacks: Lack::Target,
                demand,
            }
        } else {
            Shortfall {
                predicate: format!(
                    "needs {}; this module targets `{}`",
                    describe_targets(gate),
                    self.target?
                ),
                lacks: Lack::Target,
                demand,
            }
        })
    }
}

/// The targets that a gate names, without those that another of them covers.
pub fn describe_targets(gate: Gate) -> String {
    describe_lowest(gate.iter().flat_map(|way| way.targets.iter().copied()).collect())
}

/// The targets in a list that no other of them covers.
pub fn describe_lowest(mut named: Vec<Target>) -> String {
    named.sort();
    named.dedup();
    let is_covered =
        |target: Target| named.iter().any(|&other| other != target && target.provides(other));
    let (families, others): (Vec<Target>, Vec<Target>) =
        named.iter().filter(|&&it| !is_covered(it)).partition(|it| it.1 == Suffix::Family);
    let described = others.iter().chain(&families).enumerate().map(|(index, target)| {
        let directive = if index == 0 { ".target " } else { "" };
        let beyond = if target.1 == Suffix::Portable { " or later" } else { "" };
        format!("`{directive}{target}`{beyond}")
    });
    let relatives = match families.len() {
        0 => "",
        1 => " (or an `a` or `f` target of its family)",
        _ => " (or an `a` or `f` target of such a family)",
    };
    either(described) + relatives
}
