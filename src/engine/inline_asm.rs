//! Lints the inline PTX of a source in another language.

use rustc_hash::FxHashSet;

use super::MAX_SOURCE_BYTES;
use super::foreign::refusal;
use crate::diagnostic::Finding;
use crate::inline_asm::{Fragment, Host, USED_HERE, comments, lend_registers};
use crate::isa::gate::Platform;
use crate::isa::{Target, Version};
use crate::lint::suppress::{Suppressions, may_suppress};
use crate::lint::{self, Selection};
use crate::source::Span;

/// The result of [`lint_host`].
#[derive(Debug, Default)]
pub struct InlineReport {
    /// Located in the source, and in its order. None has a certain fix.
    pub findings: Vec<Finding>,
    /// How many `asm` statements were checked.
    pub checked: usize,
    /// How many were not, because they are not PTX or cannot be known from their text alone.
    pub skipped: usize,
}

/// As [`lint_host`], for CUDA or C++.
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
    lint_host(Host::Cpp, source, rules, version, target)
}

/// Runs the selected rules on the inline PTX of a source. Without a `version`, a `target` or a
/// [deployment](Selection::for_deployment), whatever some version or target has is accepted.
///
/// ```
/// let source = br#"llvm.inline_asm(None, [], "fence.sc.gl;", "")"#;
/// let report = ptxfmt::lint_host(ptxfmt::Host::Python, source, Default::default(), None, None);
/// assert_eq!(&source[report.findings[0].span.range()], b".gl");
/// ```
pub fn lint_host(
    host: Host,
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
    let scan = host.scan(source);
    if scan.places.is_empty() {
        return InlineReport::default();
    }
    let deployment = rules.deployment();
    let version = version.into_iter().chain(deployment.version()).min();
    let fits_gpu = |target: &Target| deployment.target.is_none_or(|gpu| target.runs_on(gpu));
    let target = target.filter(fits_gpu).or(deployment.target);
    let platform = Platform { version, target, ..Platform::default() };
    let mut fragments: Vec<_> =
        scan.statements.iter().map(|it| Fragment::of(it, platform)).collect();
    lend_registers(&mut fragments);
    let (mut findings, checked) = lint::run_asm(source, &fragments, rules, platform);
    if may_suppress(source) {
        let (mut suppressions, mut subjects) = (Suppressions::new(source), FxHashSet::default());
        for (comment, subject) in comments(host, source, &scan.places, &fragments) {
            suppressions.read(comment, || {
                subjects.insert(subject);
                subject
            });
        }
        exchange_places(&mut findings, &subjects);
        suppressions.apply(rules, &mut findings);
        exchange_places(&mut findings, &subjects);
    }
    findings.sort_by_key(|finding| finding.span.start);
    InlineReport { findings, checked, skipped: scan.places.len() - checked }
}

/// A comment on one of `statements` also covers the text that it takes from a macro or a variable.
/// This moves the findings there to the statement, or back again.
fn exchange_places(findings: &mut [Finding], statements: &FxHashSet<Span>) {
    for finding in findings {
        if let Some(label) = finding.labels.last_mut().filter(|it| it.message == USED_HERE)
            && (statements.contains(&label.span) || statements.contains(&finding.span))
        {
            std::mem::swap(&mut finding.span, &mut label.span);
        }
    }
}
