//! Suppression in a source for the preprocessor, whose comments are not in the expanded text.

use super::reach::Reach;
use super::registry::Selection;
use super::rules::style::unused_suppression;
use super::suppress::{Suppressions, may_suppress, retain};
use crate::ast::Module;
use crate::preprocessor::{Expansion, Traced};
use crate::source::Span;

/// Applies the comments of the source and of its headers. A comment covers a finding at any of its
/// places: in a macro, at the call, or at the `#include`.
pub fn suppress_written(
    expansion: &Expansion,
    module: Option<&Module>,
    selection: Selection,
    findings: &mut Vec<Traced>,
) {
    let mut reach = module.map(Reach::new);
    for file in expansion.files().filter(|&file| may_suppress(expansion.written(file))) {
        let local = |span: Span| Span::new(span.start - file.start, span.end - file.start);
        let mut suppressions = Suppressions::new(expansion.written(file));
        for comment in expansion.comments.iter().filter(|it| file.touches(it.span.start)) {
            suppressions.read(local(comment.span), || {
                let statement = || reach.as_mut()?.of(comment.offset, comment.is_trailing);
                let covered =
                    comment.directive.or_else(|| expansion.in_file(file, { statement }()?));
                local(covered.unwrap_or(comment.span))
            });
        }
        let (mut places, mut owners) = (Vec::new(), Vec::new());
        for (index, traced) in findings.iter().enumerate() {
            let own = expansion.offsets(traced).filter(|&offset| file.touches(offset));
            places.extend(own.map(|offset| (traced.finding.rule, offset - file.start)));
            owners.resize(places.len(), index);
        }
        // Another includer, or other definitions, may need a comment that is idle here.
        let sees_all = module.is_some() && file.start == 0 && !expansion.has_skipped;
        let idle = Selection::named(unused_suppression::RULE.name).ok().filter(|_| !sees_all);
        let ran = idle.map_or(selection, |idle| selection.without(idle));
        let (kept_places, own) = suppressions.judge(ran, &places);
        let mut kept = vec![true; findings.len()];
        owners.iter().zip(kept_places).for_each(|(&owner, is_kept)| kept[owner] &= is_kept);
        retain(findings, kept);
        findings.extend(own.into_iter().map(|mut finding| {
            let fix = finding.fix.iter_mut().map(|fix| &mut fix.span);
            for span in fix.chain([&mut finding.span]) {
                *span = Span::new(span.start + file.start, span.end + file.start);
            }
            Traced::written(finding)
        }));
    }
}
