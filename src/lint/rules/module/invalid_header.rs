use bstr::ByteSlice;

use super::phrases::{either_word, first_word};
use crate::ast::item::{Item, Number};
use crate::ast::{FunctionKind, ItemKind};
use crate::isa::gate::Demand;
use crate::isa::{Cuda, Suffix, Target, Version};
use crate::lint::rules::prelude::*;
use crate::source::Span;
use crate::wording::{closest, either};

pub const RULE: Rule = Rule {
    name: "invalid-header",
    group: Group::Spec,
    summary: "A missing, misplaced or invalid `.version`, `.target` or `.address_size`.",
    explanation: "\
A module starts with `.version`, then `.target`, then, if it has one, `.address_size`. The target \
names an architecture that the version has, and then its options. For a file that is only a part of \
a module, ignore this rule: the others then check what they can.",
    bad: ".version 7.0\n.target sm_90\n",
    good: ".version 7.8\n.target sm_90\n",
    checks: &[Check::Module(order), Check::Module(values)],
};

const OPTIONS: [&str; 4] = ["texmode_unified", "texmode_independent", "debug", "map_f64_to_f32"];
const FIRST_WITH_DOUBLES: Target = Target(13, Suffix::Portable);

fn rank(item: &Item) -> Option<usize> {
    match item.kind {
        ItemKind::Version(..) => Some(0),
        ItemKind::Target(_) => Some(1),
        ItemKind::AddressSize(_) => Some(2),
        _ => None,
    }
}

fn order(context: &ModuleContext, report: &mut Report) {
    const NAMES: [&str; 3] = [".version", ".target", ".address_size"];
    let (module, header) = (context.module, &context.header);
    // A directive that could not be read has had its finding.
    if module.template || module.damaged {
        return;
    }
    let has_target = module.items.iter().any(|item| rank(item) == Some(1));
    let start = module.items.first().map_or(Span::at(0), |item| first_word(context, item));
    let Some(version) = header.version_span else {
        let is_fragment = module.functions().any(|it| it.kind == FunctionKind::Fragment);
        let message = match module.items.is_empty() {
            true => "this file has no code; a module needs at least `.version` and `.target`",
            false if has_target => "the module does not start with `.version`",
            false if is_fragment => "this is not a whole module: it has no header and no function",
            false => "the module does not start with `.version` and `.target`",
        };
        let version = header.platform.target.and_then(Target::since).unwrap_or(Version(8, 0));
        let target = if has_target { "" } else { " and `.target sm_80`" };
        let finding = report.error(start, message);
        finding.help(format!("start with, say, `.version {version}`{target}"));
        if has_target {
            finding.likely_fix(Span::at(start.start), format!(".version {version}\n"));
        }
        return;
    };
    if !has_target {
        report
            .error(version, "`.version` is not followed by `.target`")
            .help("name the oldest GPU that the code is for, as in `.target sm_80`");
        return;
    }
    let mut seen: [Option<Span>; 3] = [None; 3];
    let mut previous = None;
    for item in &module.items {
        let before = previous.replace(rank(item));
        let Some(rank) = rank(item) else { continue };
        let (name, span) = (NAMES[rank], first_word(context, item));
        let first = seen[rank].replace(span);
        let place = match (rank, before) {
            (0, None) | (1, Some(Some(0 | 1))) | (2, Some(Some(1))) => continue,
            (0, _) => "first in the module",
            (1, _) if seen[0].is_none() => continue,
            (1, _) => "right after `.version`",
            _ if seen[1].is_none() => continue,
            _ => "right after `.target`",
        };
        match first {
            Some(first) => report
                .error(span, format!("the module already has its `{name}`"))
                .label(first, "given here"),
            None => report.error(span, format!("`{name}` must come {place}")),
        };
        // Every directive of the header that follows is out of place with it.
        return;
    }
}

fn values(context: &ModuleContext, report: &mut Report) {
    let mut words = Vec::new();
    for item in context.module.all_items() {
        match &item.kind {
            ItemKind::Version(_, span) if context.header.version_span == Some(*span) => {
                version(context, report, *span)
            }
            ItemKind::Target(more) => words.extend(more),
            ItemKind::AddressSize(size) => address_size(report, *size),
            _ => {}
        }
    }
    target(context, report, &words);
}

fn version(context: &ModuleContext, report: &mut Report, span: Span) {
    let (text, written) = (context.code(span), context.text(span).to_str_lossy().parse().ok());
    match context.header.version {
        Some(read) if Some(read) == written || context.header.is_newer() => {}
        Some(read) => {
            report
                .warning(span, format!("there is no version {text}; `ptxas` takes it for {read}"));
        }
        None => {
            let minors = |Version(major, _)| (0..10).map(move |minor| Version(major, minor));
            let last = written.into_iter().flat_map(minors).rfind(|it| it.exists());
            let of_toolkit = written.and_then(|Version(major, minor)| Cuda(major, minor).version());
            let finding = report.error(span, format!("there is no PTX version {text}"));
            match (last, of_toolkit) {
                (Some(last), _) => finding
                    .help(format!("the last {}.x is {last}", last.0))
                    .likely_fix(span, last.to_string()),
                (_, Some(meant)) => finding
                    .help(format!("that is the number of a CUDA release, which has PTX {meant}"))
                    .likely_fix(span, meant.to_string()),
                _ => finding.help(format!(
                    "versions run from {} to {}",
                    Version::FIRST,
                    Version::LATEST
                )),
            };
        }
    }
}

fn address_size(report: &mut Report, size: Number) {
    if !matches!(size.value, 32 | 64) {
        report.error(size.span, format!("`.address_size` must be 32 or 64, not {}", size.value));
    }
}

fn target(context: &ModuleContext, report: &mut Report, words: &[Span]) {
    let mut architectures = Vec::new();
    let mut texture_mode = None;
    let header_end =
        context.module.items.iter().find(|it| rank(it).is_none()).map(|it| it.span.start);
    for (index, &word) in words.iter().enumerate() {
        let text = context.text(word).to_str_lossy();
        let target = text.parse::<Target>().ok();
        if let Some(since) = target.and_then(Target::since) {
            architectures.push((since, word));
        } else if !OPTIONS.contains(&&*text) {
            unknown_word(context, report, word, target, index == 0);
        } else if index == 0 {
            report
                .error(
                    word,
                    format!("`.target` must name an architecture before the option `{text}`"),
                )
                .help(format!("write, say, `.target sm_80, {text}`"))
                .likely_fix(Span::at(word.start), "sm_80, ");
        } else if text.starts_with("texmode") {
            if texture_mode.is_none()
                && text != "texmode_unified"
                && header_end.is_some_and(|end| end < word.start)
            {
                report.error(word, "the texture mode can only be set in the module's header");
            }
            let first = *texture_mode.get_or_insert(word);
            if context.text(first) != context.text(word) {
                report
                    .error(word, format!("`{text}` conflicts with {}", context.code(first)))
                    .label(first, "a module has one texture mode");
            }
        } else if text == "map_f64_to_f32"
            && !context.meets(word, Demand::below(FIRST_WITH_DOUBLES))
        {
            report
                .error(word, "`map_f64_to_f32` is only for targets before `sm_13`")
                .help("this target has `.f64` instructions, so remove the option");
        }
    }
    let Some((version, version_span)) = context.header.version.zip(context.header.version_span)
    else {
        return;
    };
    if let Some(&(since, word)) = architectures.iter().max().filter(|it| it.0 > version) {
        let target = context.code(word);
        let message =
            format!("{target} needs `.version {since}` or later; this module is version {version}");
        // `ptxas` checks this when it comes to the first item after the header.
        let finding = match context.module.items.iter().all(|item| rank(item).is_some()) {
            true => report.warning(word, message),
            false => report.error(word, message),
        };
        finding
            .label(version_span, "the version is set here")
            .likely_fix(version_span, since.to_string());
    }
}

fn unknown_word(
    context: &ModuleContext,
    report: &mut Report,
    word: Span,
    target: Option<Target>,
    is_first: bool,
) {
    if context.header.is_newer() {
        return;
    }
    let noun = if is_first || target.is_some() { "target" } else { "target or option" };
    let finding = report.error(word, format!("there is no {noun} {}", context.code(word)));
    let known = || Target::all().map(|(known, _)| known);
    if let Some(target) = target {
        let distance = |known: &Target| known.0.abs_diff(target.0);
        let nearest = known().map(|it| distance(&it)).min();
        let near: Vec<_> = known().filter(|it| Some(distance(it)) == nearest).collect();
        finding.help(format!("did you mean {}?", either(near.iter().map(|it| format!("`{it}`")))));
        if let [only] = near[..] {
            finding.likely_fix(word, only.to_string());
        }
        return;
    }
    let names: Vec<String> = known().map(|it| it.to_string()).collect();
    let candidates = names.iter().map(String::as_str).chain(OPTIONS);
    match closest(&context.text(word).to_str_lossy(), candidates) {
        Some(meant) => finding.help(format!("did you mean `{meant}`?")).likely_fix(word, meant),
        None if is_first => finding.help("a target is written like `sm_80` or `sm_90a`"),
        None => finding.help(format!("an option is {}", either_word(OPTIONS))),
    };
}
