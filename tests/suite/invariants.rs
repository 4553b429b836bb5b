//! What has to hold for any input. The property tests and the fuzz targets both check it.

use ptxfmt::{Finding, Refusal, Selection, Style};

/// The formatted text, unless there is a syntax error. The proof may never fail.
pub fn format(source: &[u8], style: &Style) -> Option<Vec<u8>> {
    match ptxfmt::format(source, style, Selection::none()).text {
        Ok(text) => Some(text.unwrap_or_else(|| source.to_vec())),
        Err(Refusal::Syntax | Refusal::NonAscii { .. }) => None,
        // A macro can give a space a meaning, and then the proof is right to fail.
        Err(Refusal::Unproven { .. }) if source.windows(6).any(|it| it == b"define") => None,
        Err(refusal) => panic!("{refusal}"),
    }
}

/// A style that depends on `seed`. 0 gives the default.
pub fn style(seed: u8) -> Style {
    let (mut style, bit) = (Style::default(), |index: u8| seed >> index & 1 == 1);
    style.use_tabs = bit(0);
    style.indent_width = [4, 2, 8, 0][usize::from(seed >> 1 & 3)];
    style.line_width = [100, 40, 12, 0][usize::from(seed >> 3 & 3)];
    style.operand_column *= usize::from(!bit(5));
    style.comment_column *= usize::from(!bit(6));
    if bit(7) {
        style.modifier_order = ptxfmt::ModifierOrder::Keep;
    }
    // Both come with any other choice, since 3 and 5 divide no power of two.
    if seed % 3 == 1 {
        style.instruction_rows = ptxfmt::InstructionRows::Keep;
    }
    if seed % 5 % 2 == 1 {
        style.loop_indent = ptxfmt::LoopIndent::Keep;
    }
    style
}

pub fn formatting_settles(source: &[u8], style: &Style) {
    let difference = ptxfmt::check(source, style, Selection::none()).first_difference;
    let Some(once) = format(source, style) else {
        return assert!(difference.is_none() || ptxfmt::parse(source).syntax_errors().is_empty());
    };
    assert_eq!(difference.is_some(), once != source, "checking and formatting disagree");
    let twice = format(&once, style).expect("formatting made a syntax error");
    assert!(
        once == twice,
        "not idempotent:\n{}\n----\n{}",
        once.escape_ascii(),
        twice.escape_ascii()
    );
}

/// Wherever the comment lands, the text is either refused or formatted with the comment in it.
pub fn comment_survives(source: &[u8], place: usize, is_line_comment: bool, style: &Style) {
    const MARK: &[u8] = b"kept by ptxfmt";
    let (before, after) = source.split_at(place % (source.len() + 1));
    let (open, close): (&[u8], &[u8]) =
        if is_line_comment { (b" // ", b"\n") } else { (b" /* ", b" */") };
    let commented = [before, open, MARK, close, after].concat();
    formatting_settles(&commented, style);
    if let Some(text) = format(&commented, style) {
        assert!(text.windows(MARK.len()).any(|window| window == MARK), "the comment is lost");
    }
}

pub fn findings_are_in_place(source: &[u8], findings: &[Finding]) {
    for finding in findings {
        let related = (finding.labels.iter().map(|label| (&label.file, label.span)))
            .chain(finding.fix.iter().map(|fix| (&finding.file, fix.span)));
        for (file, span) in related.chain([(&finding.file, finding.span)]) {
            let text = file.as_ref().map_or(source, |file| &file.text);
            assert!(text.get(span.range()).is_some(), "{finding:?} is outside its file");
        }
    }
}

/// Whatever macros do, findings lie in written text, and formatting makes no syntax error.
pub fn expansion_is_in_place(text: &[u8]) {
    let source = &[b"#define TWICE(a) a a\n", text].concat();
    let mut environment = ptxfmt::Environment::default();
    environment.defines = vec!["N=4".into(), "R(n)=%r##n".into()];
    let findings = ptxfmt::lint_in(source, Selection::named("all").unwrap(), &environment);
    findings_are_in_place(source, &findings);
    let unit = ptxfmt::Unit::read(source, &environment);
    if let Some((None, span)) = unit.definition_at(source.len() as u32 / 2) {
        assert!(source.get(span.range()).is_some());
    }
    let formatted = ptxfmt::format_in(source, &Style::default(), Selection::none(), &environment);
    if let Ok(Some(text)) = formatted.text {
        let after = ptxfmt::lint_in(&text, Selection::none(), &environment);
        assert_eq!(after, [], "formatting made a syntax error");
    }
}

pub fn fixes_settle(source: &[u8]) {
    let all = Selection::named("all").unwrap();
    let fixed = ptxfmt::fix(source, all);
    let text = fixed.text.as_deref().unwrap_or(source);
    findings_are_in_place(text, &fixed.findings);
    let is_fixable = |finding: &&Finding| finding.fix.as_ref().is_some_and(|fix| fix.certain);
    assert_eq!(fixed.findings.iter().find(is_fixable), None);
    if !ptxfmt::parse(text).syntax_errors().is_empty() {
        assert_eq!(fixed.text, None, "a text with a syntax error was fixed");
    }
}

pub fn parsing_is_in_place(source: &[u8]) {
    let module = ptxfmt::parse(source);
    findings_are_in_place(source, module.syntax_errors());
    let mut end = 0;
    for instruction in module.functions().flat_map(|function| function.instructions()) {
        let span = instruction.span();
        assert!(end <= span.start && source.get(span.range()).is_some(), "{span:?} is misplaced");
        for operand in instruction.guard().into_iter().chain(instruction.operands()) {
            let part = operand.span();
            assert!(
                span.start <= part.start && part.end <= span.end,
                "{part:?} is not in {span:?}"
            );
        }
        end = span.end;
    }
}

/// In each host, the findings lie in the source, and move along when a line is put before it.
pub fn asm_findings_are_in_place(source: &[u8]) {
    // A byte order mark is one only at the start.
    let source = source.strip_prefix("\u{feff}".as_bytes()).unwrap_or(source);
    findings_of_host_are_in_place(ptxfmt::Host::Cpp, b"int asm_free; // asm\n", source);
    findings_of_host_are_in_place(ptxfmt::Host::Python, b"# inline_asm\n", source);
    findings_of_host_are_in_place(ptxfmt::Host::Rust, b"// asm!\n", source);
}

fn findings_of_host_are_in_place(host: ptxfmt::Host, line: &[u8], source: &[u8]) {
    let lint = |text| ptxfmt::lint_host(host, text, Selection::named("all").unwrap(), None, None);
    let longer = [line, source].concat();
    let (report, moved) = (lint(source), lint(&longer));
    findings_are_in_place(source, &report.findings);
    assert!(report.findings.is_sorted_by_key(|finding| finding.span.start));
    assert!(report.findings.iter().flat_map(|finding| &finding.fix).all(|fix| !fix.certain));
    assert_eq!((report.checked, report.skipped), (moved.checked, moved.skipped));
    let places = |findings: &[Finding], shift: usize| -> Vec<_> {
        findings.iter().map(|it| (it.rule, it.span.range().start + shift)).collect()
    };
    assert_eq!(places(&report.findings, line.len()), places(&moved.findings, 0));
}
