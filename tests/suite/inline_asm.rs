//! The files in `tests/fixtures/inline` are C++, Python and Rust, with the marks of the lint fixtures.

use ptxfmt::{Host, InlineReport, Selection};

use crate::lint_fixtures::disagreements;
use crate::support::fixtures;

fn lint(source: &[u8], rules: Selection) -> InlineReport {
    ptxfmt::lint_inline_asm(source, rules, None, None)
}

#[test]
fn findings_are_those_marked_with_either_line_ending() {
    let mut faults = Vec::new();
    for path in fixtures("inline") {
        let text = std::fs::read_to_string(&path).unwrap();
        let host = Host::of_extension(path.extension().unwrap().to_str().unwrap()).unwrap();
        let lint = |source: &[u8], rules| ptxfmt::lint_host(host, source, rules, None, None);
        for text in [text.replace('\n', "\r\n"), text] {
            let found = disagreements(&text, |source, rules| lint(source, rules).findings);
            faults.extend(found.iter().map(|fault| format!("{}:{fault}", path.display())));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn what_cannot_be_known_is_counted_as_skipped() {
    let source = include_str!("../fixtures/inline/skipped.cu");
    let statements = source.lines().filter(|line| line.contains("asm")).count();
    let report = lint(source.as_bytes(), Selection::default());
    assert_eq!((report.checked, report.skipped), (0, statements));
}

#[test]
fn the_statements_without_a_mark_are_checked_too() {
    for source in [
        include_str!("../fixtures/inline/operands.cu"),
        include_str!("../fixtures/inline/outputs.cu"),
        include_str!("../fixtures/inline/suspicious.cu"),
        include_str!("../fixtures/inline/neighbours.cu"),
    ] {
        assert_eq!(lint(source.as_bytes(), Selection::default()).skipped, 0);
    }
}

#[test]
fn a_finding_covers_the_text_at_fault() {
    for (source, at_fault) in [
        (r#"asm("\t\"\" membar.gl;");"#, r#"\"\""#),
        (r#"asm("\tmembar.gl;\n" "\tld.globl.u32 %0, [%1];" : "=r"(x) : "l"(p));"#, ".globl"),
        (r#"asm("ld.glo" "bl.u32 %0, [%1];" : "=r"(x) : "l"(p));"#, r#".glo" "bl"#),
        (r#"asm(R"(add.u32 %[x], %[x], %[y];)" : [x] "+r"(x) : [y] "d"(y));"#, "%[y]"),
        (r#"asm("mov.u32 %%laneid, %0;" : : "r"(x));"#, "%%laneid"),
    ] {
        let findings = lint(source.as_bytes(), Selection::default()).findings;
        let places: Vec<_> = findings.iter().map(|it| &source[it.span.range()]).collect();
        assert_eq!(places, [at_fault], "{source}");
    }
}

#[test]
fn a_finding_points_into_the_literal_whatever_stands_before_it() {
    let sources: [(Host, &[u8]); 4] = [
        (
            Host::Python,
            b"\xef\xbb\xbf# caf\xe9\ninline_asm(None, [], f'{{\\n\\tmembar.gpu; }}', '')",
        ),
        (Host::Python, "s = 'é'; inline_ptx('''\\\r\nmembar.gpu;''')".as_bytes()),
        (Host::Rust, b"\xef\xbb\xbf/* /* \xe9 */ */ asm!(\"{{\\u{20}membar.gpu; }}\")"),
        (Host::Rust, br##"let c = '"'; asm![r#"membar.gpu;"#]"##),
    ];
    for (host, source) in sources {
        let findings = ptxfmt::lint_host(host, source, Selection::default(), None, None).findings;
        let places: Vec<_> = findings.iter().map(|it| &source[it.span.range()]).collect();
        assert_eq!(places, [b".gpu"], "{}", String::from_utf8_lossy(source));
    }
}

#[test]
fn texts_that_double_or_nest_without_end_are_skipped() {
    let doubling: String = (0..64).map(|it| format!("t{} = t{it} + t{it}\n", it + 1)).collect();
    for (host, source) in [
        (Host::Python, format!("t0 = ' '\n{doubling}inline_ptx(t64)")),
        (Host::Python, format!("inline_ptx({}'')", "'' + ".repeat(100_000))),
        (Host::Python, format!("inline_ptx({}{})", "[".repeat(20_000), "]".repeat(20_000))),
        (Host::Python, "inline_ptx(' ' * 10000000000)".to_owned()),
        (Host::Rust, format!("asm!({}\"trap;\"{})", "concat!(".repeat(5000), ")".repeat(5000))),
    ] {
        let report = ptxfmt::lint_host(host, source.as_bytes(), Selection::default(), None, None);
        assert_eq!((report.findings.len(), report.checked, report.skipped), (0, 0, 1));
    }
}
