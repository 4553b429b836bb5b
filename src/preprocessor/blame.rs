//! Moves findings from the expanded text to what the user wrote.
//!
//! A token may have several written places: a macro's body or an argument, the parameter that it
//! replaced, and the call. A fault that every use of a macro has is the macro's, and is reported
//! there once. Any other is the call's.

use std::collections::hash_map::Entry;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Fault;
use super::expansion::Expansion;
use super::trace::{Place, Step, StepId};
use crate::diagnostic::{Finding, Fix, SYNTAX, Severity};
use crate::source::Span;
use crate::wording::{code, counted};

/// The rules whose fault is in how a word is spelled, wherever it is used.
const SPELLING: [&str; 4] =
    ["undeclared-name", "unknown-instruction", "invalid-modifier", "invalid-constant"];
const EXPANDED: &str = "is expanded here";
/// How many places of one finding are weighed.
const MOST_PLACES: usize = 64;

/// How a written place relates to the text at fault.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// The text is the argument for this parameter.
    Parameter,
    /// It is a body that gives a piece of the word at fault, as in `add.TYPE`.
    Piece,
    /// It is all of a body, or its edge, so the fault may well be in what surrounds the call.
    WholeBody,
    PartOfBody,
    /// It names a macro with no body, which stands where something is missing.
    Empty,
    /// It is in no macro.
    File,
}

/// A finding with its written places, from the inside out. Its labels are in written text.
pub struct Traced {
    pub finding: Finding,
    places: Vec<(Place, Role)>,
    /// Whether the text at fault is as it stands in the first body or file among them.
    is_verbatim: bool,
    /// Whether nothing can be missing before it, as after a sign that asks for more.
    is_due: bool,
}

impl Traced {
    /// A finding that is in written text, outside any macro.
    pub fn written(finding: Finding) -> Self {
        let places = vec![(Place { span: finding.span, step: StepId::default() }, Role::File)];
        Self { finding, places, is_verbatim: true, is_due: false }
    }
}

impl Expansion<'_> {
    /// The preprocessor's own findings.
    pub fn faults(&self) -> impl Iterator<Item = Traced> {
        self.faults.iter().map(|Fault { finding, step }| {
            let place = Place { span: finding.span, step: *step };
            Traced {
                finding: finding.clone(),
                places: self.places([place; 2], false),
                is_verbatim: true,
                is_due: true,
            }
        })
    }

    /// Takes a finding in the expanded text.
    pub fn trace(&self, mut finding: Finding) -> Traced {
        let before = self.expanded(Span::new(0, finding.span.start)).trim_ascii_end();
        let is_due = before.last().is_some_and(|byte| b",;[({<+-*/=".contains(byte));
        let mut places = self.places_of(finding.span);
        let empty = self.empty_uses.binary_search_by_key(&(before.len() as u32), |it| it.0);
        if let Some(index) = empty.ok().filter(|_| finding.rule == SYNTAX && is_due)
            && !before.ends_with(b";")
        {
            let name = self.empty_uses[index].1;
            finding.help(format!("the macro {} is empty", code(self.written(name.span))));
            places.insert(0, (name, Role::Empty));
        }
        let own = places.iter().find(|it| !matches!(it.1, Role::Parameter | Role::Piece));
        let is_verbatim =
            own.is_some_and(|it| self.written(it.0.span) == self.expanded(finding.span));
        finding.labels.iter_mut().for_each(|label| label.span = self.origin(label.span));
        finding.fix = finding.fix.take().and_then(|fix| self.written_fix(fix));
        Traced { finding, places, is_verbatim, is_due }
    }

    /// Where a span of the expanded text is written.
    pub fn origin(&self, expanded: Span) -> Span {
        let places = self.places_of(expanded);
        let own = places.iter().find(|it| matches!(it.1, Role::PartOfBody | Role::File));
        own.or(places.last()).map_or(Span::default(), |it| it.0.span)
    }

    /// Each written offset at which a comment may allow the finding.
    pub fn offsets<'t>(&'t self, traced: &'t Traced) -> impl Iterator<Item = u32> {
        let includes = traced.places.last().into_iter().flat_map(|it| self.outwards(it.0).skip(1));
        traced.places.iter().map(|it| it.0).chain(includes).map(|it| it.span.start)
    }

    fn expanded(&self, span: Span) -> &[u8] {
        self.text().get(span.range()).unwrap_or_default()
    }

    fn places_of(&self, expanded: Span) -> Vec<(Place, Role)> {
        let is_word = !self.expanded(expanded).iter().take(256).any(u8::is_ascii_whitespace);
        self.places(self.output.ends(expanded).map(|(span, step)| Place { span, step }), is_word)
    }

    fn places(&self, [mut first, mut last]: [Place; 2], is_word: bool) -> Vec<(Place, Role)> {
        // What is missing after an argument or a call is missing from the text around it.
        let is_point = first == last && first.span.start == first.span.end;
        let lift = |place: Place| {
            let outer = self.trace[place.step].replaced().unwrap_or(place);
            Place { span: if is_point { Span::at(outer.span.end) } else { outer.span }, ..outer }
        };
        let mut places = Vec::new();
        while places.len() < MOST_PLACES {
            match (self.trace[first.step], self.trace[last.step]) {
                (Step::Argument { .. }, _) if is_point => [first, last] = [lift(first); 2],
                (
                    Step::Argument { parameter, inner },
                    Step::Argument { parameter: other, inner: end },
                ) if parameter == other => {
                    places.push((parameter, Role::Parameter));
                    (first.step, last.step) = (inner, end);
                }
                (step, _) if first.step == last.step => {
                    let (start, end) = (first.span.min(last.span), first.span.max(last.span));
                    let place =
                        Place { span: Span::new(start.start, start.end.max(end.end)), ..first };
                    let Step::Body { body, .. } = step else {
                        places.push((place, Role::File));
                        break;
                    };
                    let is_whole = place.span == body
                        || (place.span == Span::at(body.end)
                            && !self.written(body).contains(&b';'));
                    places.push((place, if is_whole { Role::WholeBody } else { Role::PartOfBody }));
                    [first, last] = [lift(place); 2];
                }
                _ => {
                    let later = if first.step > last.step { &mut first } else { &mut last };
                    match self.trace[later.step] {
                        Step::Body { body, .. } if is_word => {
                            places.push((Place { span: body, ..*later }, Role::Piece));
                        }
                        _ => {}
                    }
                    *later = lift(*later);
                }
            }
        }
        places
    }

    /// A fix holds only for text that is written as it is expanded, and is certain only outside
    /// macros and headers.
    fn written_fix(&self, fix: Fix) -> Option<Fix> {
        let text = self.expanded(fix.span);
        let start = fix.span.end - text.trim_ascii_start().len() as u32;
        let trimmed = Span::new(start, start + text.trim_ascii().len() as u32);
        let is_removal = fix.replacement.is_empty() && !text.trim_ascii().is_empty();
        [fix.span].into_iter().chain(is_removal.then_some(trimmed)).find_map(|expanded| {
            let places = self.places_of(expanded);
            let &(place, _) = places.iter().find(|it| match it.1 {
                Role::WholeBody => expanded.start < expanded.end,
                role => matches!(role, Role::PartOfBody | Role::File),
            })?;
            // What seems unused may be used in a branch that was left out.
            let certain = fix.certain
                && places.len() == 1
                && place.step == StepId::default()
                && !(self.has_skipped && (is_removal || text.contains(&b',')));
            (self.written(place.span) == self.expanded(expanded)).then(|| Fix {
                span: place.span,
                certain,
                replacement: fix.replacement.clone(),
            })
        })
    }

    /// The name in the definition of the macro whose body `place` is in.
    fn macro_of(&self, place: Place) -> Option<Span> {
        match self.trace[place.step] {
            Step::Body { name, .. } => Some(name),
            _ => None,
        }
    }

    /// Gives each fault one finding, in its file. Those of the source come first.
    pub fn blame(&self, traced: Vec<Traced>) -> Vec<Finding> {
        if traced.is_empty() {
            return Vec::new();
        }
        let tally = Tally::of(self, &traced);
        let (mut findings, mut known) = (Vec::<(Finding, usize)>::new(), FxHashMap::default());
        for traced in traced {
            let index = tally.culprit(self, &traced);
            let (place, role) = traced.places[index];
            let is_direct = traced.places.len() == 1 && place.step == StepId::default();
            let message = if is_direct { traced.finding.message.clone() } else { String::new() };
            match known.entry((traced.finding.rule, traced.finding.severity, place.span, message)) {
                Entry::Vacant(entry) => {
                    entry.insert((findings.len(), place.step));
                    findings.push((self.placed(traced, index), 0));
                }
                Entry::Occupied(mut entry) => {
                    let (first, step) = entry.get_mut();
                    let is_other_use = std::mem::replace(step, place.step) != place.step;
                    findings[*first].1 += usize::from(is_other_use && role != Role::File);
                }
            }
        }
        findings.sort_by_key(|(finding, _)| finding.span.start);
        findings.into_iter().map(|(finding, more)| self.in_files(finding, more)).collect()
    }

    /// The finding at one of its places, with labels at the innermost other, the call and the `#include`.
    fn placed(&self, Traced { mut finding, places, .. }: Traced, index: usize) -> Finding {
        let place = places[index].0;
        let named = |place| self.macro_of(place).map(|name| code(self.written(name)));
        finding.span = place.span;
        if let Some(&(inner, _)) = places[..index].first()
            && let Some(name) = named(inner)
        {
            finding.label(inner.span, format!("in the definition of {name}"));
        }
        let call = places.last().map(|it| it.0);
        if let (Some(name), Some(call)) = (named(place), call) {
            finding.label(call.span, format!("{name} {EXPANDED}"));
        }
        let include = call.and_then(|call| self.outwards(call).skip(1).last());
        if let Some(include) = include.filter(|_| !self.prelude.touches(place.span.start)) {
            finding.label(include.span, "included here");
        }
        finding
    }

    /// `more` is how many other uses of its macro have the same fault.
    fn in_files(&self, mut finding: Finding, more: usize) -> Finding {
        let call = finding.labels.iter_mut().rfind(|it| it.message.ends_with(EXPANDED));
        if let Some(call) = call.filter(|_| more > 0) {
            call.message += &format!(", and at {}", counted(more, "other place"));
        }
        (finding.file, finding.span) = self.file_of(finding.span);
        for label in &mut finding.labels {
            (label.file, label.span) = self.file_of(label.span);
        }
        finding.fix = finding.fix.take().and_then(|fix| {
            let (file, span) = self.file_of(fix.span);
            let path = |file: &Option<std::sync::Arc<_>>| file.as_ref().map(std::sync::Arc::as_ptr);
            (path(&file) == path(&finding.file)).then_some(Fix { span, ..fix })
        });
        finding
    }
}

struct Tally {
    /// How often each macro is expanded.
    uses: FxHashMap<Span, usize>,
    /// In how many of those a rule finds a fault at a place in its body.
    faulty: FxHashMap<(&'static str, Span), usize>,
}

impl Tally {
    fn of(expansion: &Expansion, traced: &[Traced]) -> Self {
        let mut tally = Self { uses: FxHashMap::default(), faulty: FxHashMap::default() };
        for step in expansion.trace.steps() {
            if let Step::Body { name, .. } = step {
                *tally.uses.entry(*name).or_default() += 1;
            }
        }
        let mut counted = FxHashSet::default();
        for Traced { finding, places, .. } in traced {
            for &(place, role) in places {
                if role != Role::File && counted.insert((finding.rule, place)) {
                    *tally.faulty.entry((finding.rule, place.span)).or_default() += 1;
                }
            }
        }
        tally
    }

    /// The index of the place to report.
    fn culprit(&self, expansion: &Expansion, traced: &Traced) -> usize {
        let Finding { rule, severity, .. } = traced.finding;
        let (is_error, is_spelling) = (severity == Severity::Error, SPELLING.contains(&rule));
        let mut is_verbatim = traced.is_verbatim;
        let is_culprit = |&(place, role): &(Place, Role)| {
            let Step::Body { name, body, lacks_argument, .. } = expansion.trace[place.step] else {
                return true;
            };
            let uses = self.uses[&name];
            let is_always = self.faulty[&(rule, place.span)] == uses;
            let is_repeated = is_always && uses > 1;
            let is_own =
                !matches!(role, Role::Parameter | Role::Piece) && std::mem::take(&mut is_verbatim);
            let starts_body = body.start == place.span.start;
            match role {
                _ if expansion.prelude.touches(name.start) => false,
                Role::Empty => true,
                _ if rule == SYNTAX && lacks_argument => is_repeated,
                // What is missing before a call is not the macro's fault.
                _ if rule == SYNTAX && starts_body => is_repeated || (is_always && traced.is_due),
                Role::Parameter if rule == SYNTAX => is_always,
                Role::Parameter => is_repeated && !is_spelling,
                Role::Piece | Role::WholeBody => {
                    is_error && (is_repeated || (is_spelling && is_own))
                }
                _ if is_error => is_always || is_own,
                _ => is_repeated,
            }
        };
        traced.places.iter().position(is_culprit).unwrap_or(traced.places.len() - 1)
    }
}
