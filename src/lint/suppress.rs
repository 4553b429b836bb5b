//! Comments that silence rules: `ptxfmt: allow(...)` and `ptxfmt: allow-file(...)`.
//!
//! This file knows nothing of the language around a comment. See `reach` for that of PTX.

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use super::launch;
use super::registry::Selection;
use super::rule::{Report, Rule};
use super::rules::spec::syntax;
use super::rules::style::{invalid_suppression, unused_suppression};
use crate::diagnostic::{Finding, Severity};
use crate::launch::StatedLaunch;
use crate::source::Span;
use crate::wording::{closest, code};

const MARKER: &[u8] = b"ptxfmt:";
const WHOLE_FILE: Span = Span::new(0, u32::MAX);

/// Whether `text` may hold a suppression. Most files are spared everything else.
pub fn may_suppress(text: &[u8]) -> bool {
    memchr::memmem::find(text, MARKER).is_some()
}

/// Whether the fault is in an `allow` comment itself.
pub fn is_about_suppression(finding: &Finding) -> bool {
    [invalid_suppression::RULE.name, unused_suppression::RULE.name].contains(&finding.rule)
}

/// One name in a comment.
struct Allowance {
    name: Span,
    rules: Selection,
    /// It silences the findings that start here.
    reach: Span,
}

/// The suppressions of one file.
pub struct Suppressions<'s> {
    source: &'s [u8],
    allowances: Vec<Allowance>,
    invalid: Vec<Finding>,
    /// The comments that state a launch, by their start.
    pub(super) launches: Vec<(u32, StatedLaunch)>,
}

impl<'s> Suppressions<'s> {
    pub fn new(source: &'s [u8]) -> Self {
        Self { source, allowances: Vec::new(), invalid: Vec::new(), launches: Vec::new() }
    }

    /// Takes in any `//` or `/* */` comment. `reach` gives the text that an `allow` in it covers.
    pub fn read(&mut self, comment: Span, reach: impl FnOnce() -> Span) {
        let text = &self.source[comment.range()];
        let text = text.trim_start_with(|it| matches!(it, '/' | '*' | '!')).trim_ascii_start();
        let Some(text) = text.strip_prefix(MARKER).map(<[u8]>::trim_ascii_start) else { return };
        let span_of = |tail: &[u8], length: usize| {
            let start = comment.end - tail.len() as u32;
            Span::new(start, start + length as u32)
        };
        let length =
            text.iter().take_while(|&&it| it.is_ascii_alphanumeric() || b"-_".contains(&it));
        let (command, rest) = text.split_at(length.count());
        let command_span = span_of(text, command.len());
        let reach = match command {
            b"allow" => reach(),
            b"allow-file" => WHOLE_FILE,
            _ => {
                return match launch::parse(text) {
                    Some(Ok(launch)) => self.launches.push((comment.start, launch)),
                    Some(Err(why)) => _ = self.complain(command_span, why),
                    None => self.other_command(command_span),
                };
            }
        };
        // It takes in the comment, where findings about the suppression itself are.
        let reach = Span::new(reach.start.min(comment.start), reach.end.max(comment.end));
        let list = rest.trim_ascii_start().strip_prefix(b"(").unwrap_or_default();
        let names = &list[..list.find_byte(b')').unwrap_or(0)];
        if names.iter().all(|&it| it == b',' || it.is_ascii_whitespace()) {
            let example = format!("{}(unused-label)", command.as_bstr());
            let message = format!("{} needs rules or groups in parentheses", code(command));
            self.complain(command_span, message).help(format!("for example, `{example}`"));
            return;
        }
        let mut tail = list;
        for entry in names.split_str(",") {
            self.name(span_of(tail.trim_ascii_start(), entry.trim_ascii().len()), reach);
            tail = &tail[entry.len() + 1..];
        }
    }

    /// Prose may start with the tool's name too, so only a near miss is reported.
    fn other_command(&mut self, command: Span) {
        let text = self.source[command.range()].to_str_lossy();
        if let Some(meant) = closest(&text, ["allow", "allow-file"]) {
            let message = format!("there is no command {}; did you mean `{meant}`?", code(&*text));
            self.complain(command, message);
        }
    }

    fn name(&mut self, name: Span, reach: Span) {
        let text = self.source[name.range()].to_str_lossy();
        match Selection::named(&text) {
            _ if text.is_empty() => {}
            _ if text == syntax::RULE.name => {
                self.complain(name, "a syntax error cannot be suppressed".to_owned());
            }
            Ok(rules) => self.allowances.push(Allowance { name, rules, reach }),
            Err(unknown) => _ = self.complain(name, unknown.to_string()),
        }
    }

    fn complain(&mut self, span: Span, message: String) -> &mut Finding {
        let rule = invalid_suppression::RULE.name;
        self.invalid.push_mut(Finding::new(rule, Severity::Warning, span, message))
    }

    /// Removes the findings that are allowed, adds those about the comments themselves, and sorts
    /// them. `ran` are the rules that have been run.
    pub fn apply(self, ran: Selection, findings: &mut Vec<Finding>) {
        let (kept, mut own) = self.judge(ran, &places(findings));
        retain(findings, kept);
        findings.append(&mut own);
        findings.sort_by_key(|finding| finding.span.start);
    }

    /// Tells for each place whether a finding there is kept, and gives the findings about the
    /// comments themselves.
    pub fn judge(mut self, ran: Selection, found: &[Place]) -> (Vec<bool>, Vec<Finding>) {
        let has_run = |rule: &Rule| ran.rules().any(|it| it.name == rule.name);
        let mut used = vec![false; self.allowances.len()];
        let kept = self.silence(found, &mut used);
        let mut own = std::mem::take(&mut self.invalid);
        own.retain(|_| has_run(&invalid_suppression::RULE));
        let kept_own = self.silence(&places(&own), &mut used);
        retain(&mut own, kept_own);
        // A syntax error keeps rules from seeing what the comment is there for.
        if has_run(&unused_suppression::RULE) && found.iter().all(|it| it.0 != syntax::RULE.name) {
            let rule = unused_suppression::RULE.name;
            let itself = Selection::named(rule).ok();
            let mut unused = Vec::new();
            for (allowance, _) in self.allowances.iter().zip(&used).filter(|(_, used)| !**used) {
                if allowance.rules.without(ran) == Selection::none()
                    && Some(allowance.rules) != itself
                {
                    let mut report = Report { rule, findings: &mut unused };
                    unused_suppression::report(&mut report, self.source, allowance.name);
                }
            }
            // Otherwise an idle `allow(style)` would hide the very finding about it.
            self.allowances.retain(|it| Some(it.rules) == itself);
            let kept = self.silence(&places(&unused), &mut used);
            retain(&mut unused, kept);
            own.append(&mut unused);
        }
        (kept, own)
    }

    /// Tells for each place whether it is kept, and marks each allowance that meets one as `used`.
    fn silence(&self, found: &[Place], used: &mut [bool]) -> Vec<bool> {
        let mut by_rule: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
        for (index, &(rule, _)) in found.iter().enumerate() {
            by_rule.entry(rule).or_default().push(index);
        }
        by_rule.remove(syntax::RULE.name);
        let mut kept = vec![true; found.len()];
        for (rule, mut indices) in by_rule {
            let Ok(rule) = Selection::named(rule) else { continue };
            indices.sort_by_key(|&it| found[it].1);
            let before = |offset| indices.partition_point(|&it| found[it].1 < offset);
            // For each finding, the end of the longest allowed run that starts with it.
            let mut run_ends = vec![0; indices.len()];
            for (allowance, used) in self.allowances.iter().zip(&mut *used) {
                if rule.without(allowance.rules) == Selection::none() {
                    let (first, end) = (before(allowance.reach.start), before(allowance.reach.end));
                    if first < end {
                        (*used, run_ends[first]) = (true, run_ends[first].max(end));
                    }
                }
            }
            let mut allowed_until = 0;
            for (position, &index) in indices.iter().enumerate() {
                allowed_until = allowed_until.max(run_ends[position]);
                kept[index] = position >= allowed_until;
            }
        }
        kept
    }
}

/// The rule of a finding, and where it starts.
pub type Place = (&'static str, u32);

fn places(findings: &[Finding]) -> Vec<Place> {
    findings.iter().map(|finding| (finding.rule, finding.span.start)).collect()
}

pub fn retain<T>(items: &mut Vec<T>, kept: Vec<bool>) {
    let mut kept = kept.into_iter();
    items.retain(|_| kept.next().unwrap_or(true));
}
