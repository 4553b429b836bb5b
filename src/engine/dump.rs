//! The output of `cuobjdump -ptx`: modules between banners.

use bstr::ByteSlice;
use memchr::memmem;

use super::{Checked, Formatted, Refusal};
use crate::diagnostic::{Finding, SYNTAX, Severity};
use crate::fmt::Style;
use crate::lint::{Linted, Selection};
use crate::preprocessor::Environment;
use crate::source::{Span, replace_all};
use crate::threads;

/// Less than this is not worth handing to another thread.
const BYTES_A_THREAD: usize = 64 << 10;

pub struct Dump<'s> {
    source: &'s [u8],
    /// Whole lines, with no empty one at either end.
    pub modules: Vec<Span>,
    /// Compiled modules include nothing, so this holds only the launches.
    environment: Environment,
}

/// Whether `text` starts with `Fatbin ptx code:` or its like, or with the name of an archive's member.
fn starts_banner(text: &[u8]) -> bool {
    (text.starts_with(b"Fatbin ") || text.starts_with(b"member "))
        && text.lines().next().is_some_and(|line| line.ends_with(b":"))
}

pub fn is_dump(source: &[u8]) -> bool {
    let text = source.strip_prefix("\u{feff}".as_bytes()).unwrap_or(source).trim_ascii_start();
    starts_banner(text) && memmem::find(text, b" code:").is_some()
}

impl<'s> Dump<'s> {
    pub fn of(source: &'s [u8], environment: &Environment) -> Option<Self> {
        if !is_dump(source) {
            return None;
        }
        let is_banner = |&at: &usize| {
            matches!(source[..at], [] | [.., b'\n'] | [0xEF, 0xBB, 0xBF])
                && starts_banner(&source[at..])
        };
        let mut banners: Vec<usize> = ["Fatbin ", "member "]
            .iter()
            .flat_map(|word| memmem::find_iter(source, word).filter(is_banner))
            .chain([source.len()])
            .collect();
        banners.sort_unstable();
        let modules = banners.array_windows().filter_map(|&[start, end]| {
            let section = source[start..end].strip_prefix(b"Fatbin ptx code:")?;
            let is_empty = |line: &&[u8]| line.trim_ascii().is_empty();
            let lines = || section.lines_with_terminator().skip(1);
            let is_code = |line: &&[u8]| matches!(line.trim_ascii_start(), [b'.' | b'/', ..]);
            let code = lines().skip_while(|it| !is_empty(it) && !is_code(it)).skip_while(is_empty);
            let start = end - code.map(<[u8]>::len).sum::<usize>();
            let blank = source[start..end].lines_with_terminator().rev().take_while(is_empty);
            Some(Span::of(start..end - blank.map(<[u8]>::len).sum::<usize>()))
        });
        let environment =
            Environment { launches: environment.launches.clone(), ..Environment::default() };
        Some(Self { source, modules: modules.collect(), environment })
    }

    fn each<T: Send>(&self, work: impl Fn(&[u8]) -> T + Sync) -> Vec<T> {
        let threads = threads::worth_using(self.source.len() / BYTES_A_THREAD);
        threads::map(&self.modules, threads, || (), |(), module| work(&self.source[module.range()]))
    }

    /// What is wrong with the dump itself.
    pub fn faults(&self) -> Vec<Finding> {
        let mut finding =
            Finding::new(SYNTAX, Severity::Error, Span::at(0), "this dump holds no PTX");
        finding.help(
            "the binary has only machine code; `-gencode arch=compute_N,code=compute_N` adds PTX",
        );
        self.modules.is_empty().then_some(finding).into_iter().collect()
    }

    pub fn lint(&self, rules: Selection) -> Linted {
        let mut all = Linted::from(self.faults());
        let each = self.each(|it| super::linted(it, rules, &self.environment));
        for (own, module) in each.into_iter().zip(&self.modules) {
            all.findings.extend(moved(own.findings, module.start));
            all.checked_in_part += own.checked_in_part;
        }
        all
    }

    pub fn check(&self, style: &Style, rules: Selection) -> Checked {
        let mut all = Checked::new(None, self.faults().into());
        let each = self.each(|it| super::check_in(it, style, rules, &self.environment));
        for (own, module) in each.into_iter().zip(&self.modules) {
            all.checked_in_part += own.checked_in_part;
            let difference = own.first_difference.map(|offset| module.start + offset);
            all.first_difference = all.first_difference.or(difference);
            all.findings.extend(moved(own.findings, module.start));
        }
        all.first_difference.take_if(|_| all.findings.iter().any(|it| it.rule == SYNTAX));
        all
    }

    pub fn format(&self, style: &Style, rules: Selection) -> Formatted {
        let texts = self.each(|it| super::format(it, style, Selection::none()).text);
        let mut edits = Vec::new();
        let mut refusal = self.modules.is_empty().then_some(Refusal::Syntax);
        for (text, &module) in texts.iter().zip(&self.modules) {
            match text {
                Ok(new) => edits.extend(new.as_deref().map(|new| (module, new))),
                Err(Refusal::Unproven { offset }) => {
                    refusal.get_or_insert(Refusal::Unproven { offset: module.start + offset });
                }
                Err(Refusal::NonAscii { offset }) => {
                    refusal.get_or_insert(Refusal::NonAscii { offset: module.start + offset });
                }
                Err(syntax) => refusal = Some(*syntax),
            }
        }
        let text = match refusal {
            Some(refusal) => Err(refusal),
            None => Ok((!edits.is_empty()).then(|| replace_all(self.source, edits.into_iter()))),
        };
        let linted = match &text {
            Ok(_) if rules == Selection::none() => Linted::default(),
            Ok(Some(new)) => super::linted(new, rules, &self.environment),
            _ => self.lint(rules),
        };
        Formatted::new(text, linted)
    }
}

/// The findings of a module that starts at `offset`, in the dump.
fn moved(findings: Vec<Finding>, offset: u32) -> impl Iterator<Item = Finding> {
    findings.into_iter().map(move |mut finding| {
        let labels = finding.labels.iter_mut().map(|label| &mut label.span);
        let fix = finding.fix.iter_mut().map(|fix| &mut fix.span);
        for span in labels.chain(fix).chain([&mut finding.span]) {
            *span = Span::new(span.start + offset, span.end + offset);
        }
        finding
    })
}
