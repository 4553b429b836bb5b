//! Finds the least change to `.version` and `.target` that gives a module a feature.

use super::advice::Advice;
use crate::isa::gate::{Demand, Platform};
use crate::isa::{Target, Version};
use crate::lint::context::ModuleContext;
use crate::source::Span;

/// The target stays if it can. Another is the oldest that has all the old one had, if one does.
fn raised(own: Platform, version: Version, demands: &[Demand]) -> Option<(Version, Target)> {
    let old = own.target?;
    let mut targets: Vec<_> = Target::all().filter(|(target, _)| target.0 >= old.0).collect();
    // An unknown version passes every gate.
    let on = |target| Platform { version: None, target: Some(target), ..own };
    targets.retain(|&(target, _)| demands.iter().all(|&demand| on(target).meets(demand)));
    targets.sort_by_key(|&(target, _)| (target != old, target.0, !target.provides(old), target.1));
    targets.into_iter().find_map(|(target, since)| {
        let meets = |&version: &Version| {
            let platform = Platform { version: Some(version), ..on(target) };
            demands.iter().all(|&demand| platform.meets(demand))
        };
        Some((Version::all().filter(|&it| it >= version.max(since)).find(meets)?, target))
    })
}

pub fn advice(context: &ModuleContext, demands: &[Demand]) -> Option<Advice> {
    let header = &context.header;
    let (version_span, target_span) = header.version_span.zip(header.target_span)?;
    let (version, target) = raised(header.platform, header.version?, demands)?;
    let (change, fix) =
        match (Some(version) != header.version, Some(target) != header.platform.target) {
            (false, false) => return None,
            (true, false) => {
                (format!("`.version {version}`"), Some((version_span, version.to_string())))
            }
            (false, true) => {
                (format!("`.target {target}`"), Some((target_span, target.to_string())))
            }
            (true, true) => {
                let between = context
                    .module
                    .source
                    .get(version_span.end as usize..target_span.start as usize);
                let between = between
                    .filter(|it| it.len() <= MOST_BETWEEN)
                    .and_then(|it| str::from_utf8(it).ok());
                let span = Span::new(version_span.start, target_span.end.max(version_span.start));
                let fix = between.map(|between| (span, format!("{version}{between}{target}")));
                (format!("`.version {version}` and `.target {target}`"), fix)
            }
        };
    Some(Advice { help: format!("raise the header to {change}"), fix })
}

/// Every finding has its own copy of the text between the two directives.
const MOST_BETWEEN: usize = 400;
