//! What a run did, in one line.

use std::fmt;
use std::ops::AddAssign;

use super::UNFORMATTED;
use crate::diagnostic::{Finding, Severity};
use crate::wording::counted;

/// What is counted, in the order of the summary.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Count {
    Checked,
    Reformatted,
    Unformatted,
    Unparsed,
    FixesApplied,
    Allowed,
    Errors,
    Warnings,
    Notes,
    Fixable,
    Failures,
    CheckedInPart,
    AsmChecked,
    AsmSkipped,
    NotRegular,
    Excluded,
    Ignored,
    IgnoredUnasked,
    Hidden,
    HostFiles,
}

#[derive(Clone, Default)]
pub(crate) struct Summary([usize; Count::HostFiles as usize + 1]);

impl Summary {
    pub fn add(&mut self, count: Count, amount: usize) {
        self.0[count as usize] += amount;
    }

    pub fn has(&self, count: Count) -> bool {
        self.0[count as usize] > 0
    }

    pub fn add_findings(&mut self, findings: &[Finding]) {
        for finding in findings {
            let count = match finding.severity {
                _ if finding.rule == UNFORMATTED => Count::Unformatted,
                Severity::Error => Count::Errors,
                Severity::Warning => Count::Warnings,
                Severity::Note => Count::Notes,
            };
            self.add(count, 1);
            self.add(Count::Fixable, finding.fix.as_ref().is_some_and(|fix| fix.certain).into());
        }
    }

    /// The counts that are not zero, in words.
    fn phrases(&self, counts: &[Count]) -> Option<String> {
        let counts = counts.iter().filter(|&&count| self.has(count));
        let phrases: Vec<_> = counts.map(|&count| self.phrase(count)).collect();
        (!phrases.is_empty()).then(|| phrases.join(", "))
    }

    fn phrase(&self, count: Count) -> String {
        let amount = self.0[count as usize];
        let of = |noun| counted(amount, noun);
        match count {
            Count::Checked => format!("{} checked", of("file")),
            Count::Reformatted => format!("{amount} reformatted"),
            Count::Unformatted => format!("{amount} not formatted"),
            Count::Unparsed => format!("{amount} left untouched"),
            Count::FixesApplied => format!("{} fixed", of("finding")),
            Count::Allowed => format!("{} allowed", of("finding")),
            Count::Errors => of("error"),
            Count::Warnings => of("warning"),
            Count::Notes => of("note"),
            Count::Fixable => format!("{amount} fixable with `ptxfmt lint --fix`"),
            Count::Failures => of("failure"),
            Count::CheckedInPart => format!("{} checked only in part", of("function")),
            Count::AsmChecked => format!("{} checked", of("asm statement")),
            Count::AsmSkipped => format!("{} skipped", of("asm statement")),
            Count::NotRegular => format!("{} skipped as a link or special file", of("path")),
            Count::Excluded => format!("{} excluded by ptxfmt.toml", of("path")),
            Count::Ignored => format!("{} ignored by .gitignore (see --no-ignore)", of("path")),
            Count::IgnoredUnasked => {
                format!("{} in .gitignore skipped, though git could not be asked", of("path"))
            }
            Count::Hidden => format!("{} (see --no-ignore)", of("hidden path")),
            Count::HostFiles => {
                format!("{} not linted (see --inline-asm)", of("C++, Python or Rust file"))
            }
        }
    }
}

impl AddAssign<&Self> for Summary {
    fn add_assign(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(total, amount)| *total += amount);
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        use Count::*;
        if !self.has(Checked) && !self.has(Failures) {
            let reasons =
                self.phrases(&[NotRegular, Excluded, Ignored, IgnoredUnasked, Hidden, HostFiles]);
            let reasons = reasons.as_deref().unwrap_or("none has a name that ends in .ptx");
            return write!(out, "no files found: {reasons}");
        }
        let of_files = self.phrases(&[Reformatted, Unformatted, Unparsed]);
        let of_findings =
            self.phrases(&[FixesApplied, Allowed, Errors, Warnings, Notes, Fixable, Failures]);
        let mut parts: Vec<String> = of_files.into_iter().chain(of_findings).collect();
        if parts.is_empty() {
            parts.push("nothing to do".into());
        }
        parts.extend(self.phrases(&[
            CheckedInPart,
            AsmChecked,
            AsmSkipped,
            NotRegular,
            IgnoredUnasked,
        ]));
        write!(out, "{}: {}", self.phrase(Checked), parts.join("; "))
    }
}
