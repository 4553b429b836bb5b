//! Lints the `asm` statements of a CUDA or C++ source.

use super::MAX_SOURCE_BYTES;
use super::foreign::refusal;
use crate::diagnostic::Finding;
use crate::inline_asm::{Fragment, Template, comments, scan};
use crate::isa::gate::Platform;
use crate::isa::{Target, Version};
use crate::lint::suppress::{Suppressions, may_suppress};
use crate::lint::{self, Selection};

/// The result of [`lint_inline_asm`].
#[derive(Debug, Default)]
pub struct InlineReport {
    /// Located in the C++ source, and in its order. None has a certain fix.
    pub findings: Vec<Finding>,
    /// How many `asm` statements were checked.
    pub checked: usize,
    /// How many were not, because they are not PTX or cannot be known from their text alone.
    pub skipped: usize,
}

/// Runs the selected rules on the PTX in the `asm` statements of a CUDA or C++ source. Without a
/// `version` or a `target`, whatever some version or target has is accepted.
///
/// ```
/// let source = br#"asm("add.u64 %0, %1, 1;" : "=l"(sum) : "r"(x));"#;
/// let report = ptxfmt::lint_inline_asm(source, Default::default(), None, None);
/// assert_eq!(report.findings[0].rule, "asm-constraint");
/// assert_eq!(&source[report.findings[0].span.range()], b"%1");
/// ```
pub fn lint_inline_asm(
    source: &[u8],
    rules: Selection,
    version: Option<Version>,
    target: Option<Target>,
) -> InlineReport {
    if source.len() > MAX_SOURCE_BYTES {
        return InlineReport {
            findings: refusal(source).into_iter().collect(),
            ..InlineReport::default()
        };
    }
    let scan = scan(source);
    if scan.places.is_empty() {
        return InlineReport::default();
    }
    let templates: Vec<_> = (scan.statements.iter())
        .filter_map(|statement| Some((statement, Template::of(source, statement)?)))
        .collect();
    let fragments: Vec<_> =
        templates.iter().map(|(statement, template)| Fragment::of(statement, template)).collect();
    let platform = Platform { version, target, ..Platform::default() };
    let (mut findings, checked) = lint::run_asm(source, &fragments, rules, platform);
    if may_suppress(source) {
        let mut suppressions = Suppressions::new(source);
        for (comment, subject) in comments(source, &scan.places, &fragments) {
            suppressions.read(comment, || subject);
        }
        suppressions.apply(rules, &mut findings);
    }
    findings.sort_by_key(|finding| finding.span.start);
    InlineReport { findings, checked, skipped: scan.places.len() - checked }
}
