//! The files in `tests/fixtures/inline` are C++, with the marks of the lint fixtures.

use ptxfmt::{InlineReport, Selection};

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
