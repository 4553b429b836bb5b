//! The headers that a module's contents allow.
//!
//! The `spec` rules run once with the header unknown, and note what they would have asked of it.
//! So no gate is stated a second time here.

use std::fmt;

use super::demands::Demands;
use super::registry::Selection;
use super::rule::Group;
use super::run::run_noting;
use crate::ast::Module;
use crate::diagnostic::{Finding, Severity};
use crate::isa::headers::Headers;
use crate::isa::{Cuda, Target, Version};
use crate::sema::Header;
use crate::source::Span;

/// The rules whose errors mark text that could need anything.
const UNREADABLE: [&str; 3] = ["syntax", "unknown-instruction", "invalid-modifier"];

/// What a module needs, whatever its header says.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Requirements {
    /// The lowest `.version` that it can have.
    pub version: Version,
    /// The first CUDA toolkit that takes that version.
    pub cuda: Cuda,
    /// The oldest `.target` that goes with that version.
    pub target: Target,
    /// Each `.target` that can take it, oldest first, with the lowest `.version` for that target.
    pub targets: Vec<(Target, Version)>,
    /// The first text that rules out every lower version, if there is one.
    pub version_forced_by: Option<Span>,
    /// The few places that together rule out the other targets.
    pub targets_forced_by: Vec<Span>,
}

impl Requirements {
    /// The lowest `.version` that does with `target`, if that can take the module.
    pub fn version_for(&self, target: Target) -> Option<Version> {
        self.targets.iter().find(|it| it.0 == target).map(|it| it.1)
    }
}

/// The errors that keep [`requires`] from an answer. There is at least one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NoHeader(pub Vec<Finding>);

impl fmt::Display for NoHeader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.first().map_or("no header suits the module", |it| &it.message))
    }
}

impl std::error::Error for NoHeader {}

/// Finds the lowest `.version` and the targets that a module's contents allow.
///
/// ```
/// use ptxfmt::isa::{Cuda, Version};
///
/// let module = ptxfmt::parse(b".version 8.7 .target sm_90 .entry k() { cp.async.wait_all; }");
/// let needs = ptxfmt::requires(&module)?;
/// assert_eq!((needs.version, needs.cuda), (Version(7, 0), Cuda(11, 0)));
/// assert_eq!(needs.target.to_string(), "sm_80");
/// # Ok::<(), ptxfmt::NoHeader>(())
/// ```
///
/// # Errors
/// If the module has a syntax error or an unknown instruction, or if no header allows all of it.
pub fn requires(module: &Module) -> Result<Requirements, NoHeader> {
    if let Some(line) = module.preprocessed {
        let message = "this text is for the C preprocessor; `Unit::modules` gives it expanded";
        return Err(NoHeader(vec![Finding::new("syntax", Severity::Error, line, message)]));
    }
    let demands = Demands::default();
    let mut errors =
        run_noting(module, Selection::of(Group::Spec), Default::default(), Some(&demands)).findings;
    errors.retain(|it| it.severity == Severity::Error && UNREADABLE.contains(&it.rule));
    errors = if module.syntax_errors.is_empty() { errors } else { module.syntax_errors.clone() };
    if !errors.is_empty() {
        return Err(NoHeader(errors));
    }

    let (all, texture_mode) = (Headers::all(), Header::of(module).platform.texture_mode);
    let limits: Vec<(Span, Headers)> = (demands.into_sorted().into_iter())
        .map(|(span, demand)| (span, all.meeting(demand, texture_mode)))
        .collect();
    let (mut allowed, mut version_forced_by) = (all.clone(), None);
    for (span, headers) in &limits {
        let before = allowed.lowest_version();
        allowed = allowed.intersection(headers);
        if allowed.lowest_version() != before {
            version_forced_by = Some(*span);
        }
    }
    let targets_forced_by = fewest_limits(all, &limits, allowed.target_count());
    let mut targets: Vec<_> = allowed.lowest().collect();
    // `sm_100a` is older than `sm_100f`.
    targets.sort_by_key(|&(target, _)| (target.0, target.since(), target.1));
    let Some(&(target, version)) = targets.iter().min_by_key(|it| it.1) else {
        return Err(NoHeader(vec![conflict(&targets_forced_by)]));
    };
    let cuda = Cuda::first_with(version).unwrap_or(Cuda::LATEST);
    Ok(Requirements { version, cuda, target, targets, version_forced_by, targets_forced_by })
}

/// The places whose limits leave `target_count` targets, chosen tightest first, in source order.
fn fewest_limits(mut left: Headers, limits: &[(Span, Headers)], target_count: usize) -> Vec<Span> {
    let mut chosen = Vec::new();
    while left.target_count() > target_count {
        let narrowed = limits.iter().map(|(span, headers)| (*span, left.intersection(headers)));
        // Where no limit drops a target on its own, two do so through their versions.
        let tightness = |(_, it): &(Span, Headers)| match it.target_count() {
            count if count < left.target_count() => (count, 0),
            count => (count, it.count()),
        };
        let Some((span, headers)) = narrowed.min_by_key(tightness) else { break };
        chosen.push(span);
        left = headers;
    }
    chosen.sort();
    chosen.dedup();
    chosen
}

fn conflict(places: &[Span]) -> Finding {
    let (&last, others) = places.split_last().unwrap_or((&Span { start: 0, end: 0 }, &[]));
    let message = match others {
        [] => "no `.version` and `.target` allow this",
        _ => "no `.version` and `.target` allow this together with the rest of the module",
    };
    let mut finding = Finding::new("unsupported-feature", Severity::Error, last, message);
    for &other in others {
        finding.label(other, "this needs another header");
    }
    finding
}
