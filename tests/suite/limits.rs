//! Input at and past the limits. A fault here shows as a crash, or as a test that never ends.

use ptxfmt::{Finding, Selection, Style};

use crate::invariants::format;
use crate::support::{CLEAN, select};

const MANY: usize = 200_000;

fn in_kernel(body: &str) -> Vec<u8> {
    CLEAN.replace("ret;", &format!(".reg .b32 %r; {body}")).into_bytes()
}

fn check(body: &str) -> Vec<Finding> {
    ptxfmt::check(&in_kernel(body), &Style::default(), select("spec,correctness,suspicious"))
        .findings
}

#[test]
fn nesting_past_the_limit_gets_one_error() {
    let nest = |open: &str, inner: &str, close: &str| {
        [open.repeat(MANY), inner.into(), close.repeat(MANY)].concat()
    };
    for body in [
        nest("{", "", "}"),
        format!("mov.u32 %r, {};", nest("(", "1", ")")),
        format!("mov.u32 %r, {};", nest("- ", "1", "")),
        format!("mov.u32 %r, {};", nest("(.s64)", "1", "")),
        format!("mov.u32 %r, {};", nest("1 ? 1 : ", "1", "")),
        format!(".global .u32 a[] = {};", nest("{", "1", "}")),
    ] {
        let findings = check(&body);
        assert!(
            matches!(&findings[..], [only] if only.message.contains("may nest only")),
            "{:?}",
            &findings[..findings.len().min(3)]
        );
    }
}

#[test]
fn nesting_that_ptxas_takes_is_formatted() {
    let body = ["{".repeat(1000), "ret;".into(), "}".repeat(1000)].concat();
    assert_eq!(check(&body), []);
    assert!(format(&in_kernel(&body), &Style::default()).is_some());
}

#[test]
fn constants_without_a_value_are_errors() {
    for constant in ["1 / 0", "1 % 0", "999999999999999999999999", "1e999"] {
        let findings = check(&format!("mov.u32 %r, {constant};"));
        assert!(findings.iter().any(|finding| finding.rule == "invalid-constant"), "{constant}");
    }
    assert_eq!(
        check("mov.u32 %r, (-9223372036854775807 - 1) / -1 + (1 << 200) * 9223372036854775807;"),
        []
    );
}

#[test]
fn a_line_of_megabytes_is_formatted() {
    let text =
        format(&in_kernel(&"mov.u32 %r, 1; /* c */ ".repeat(MANY / 2)), &Style::default()).unwrap();
    assert!(text.split(|&byte| byte == b'\n').all(|line| line.len() < 100));
}

#[test]
fn every_one_of_many_errors_is_found() {
    for fault in ["mov.u32 %r 1;\n", "mvo.u32 %r, 1;\n", "mov.u64 %r, 1;\n"] {
        assert_eq!(
            ptxfmt::lint(&in_kernel(&fault.repeat(MANY / 4)), Selection::default()).len(),
            MANY / 4,
            "{fault}"
        );
    }
}

#[test]
fn a_flood_of_distinct_errors_is_explained_only_at_first() {
    let body: String = (0..MANY / 10).map(|at| format!("ld.glo{at}.u32 %r, [0];\n")).collect();
    let findings = check(&body);
    assert_eq!(findings.len(), MANY / 10);
    assert!(findings[0].message.starts_with("unknown modifier `.glo0`"));
    assert!(findings[MANY / 10 - 1].message.ends_with("is not a valid instruction"));
}

#[test]
fn many_calls_through_a_long_list_are_checked() {
    let count = MANY / 10;
    let functions: String =
        (0..count).map(|at| format!(".extern .func f{at}(.reg .b32 a);\n")).collect();
    let list: String = (0..count).map(|at| format!("f{at}, ")).collect();
    let calls = "call %f, (1), few;\n".repeat(count);
    let source = format!(
        ".version 8.0 .target sm_80\n{functions}.extern .func odd(.reg .f32 a);\n\
         .entry k() {{ .reg .b64 %f;\nfew: .calltargets {list}f0;\nall: .calltargets {list}odd;\n\
         {calls}call %f, (1), all; }}"
    );
    let findings = ptxfmt::lint(source.as_bytes(), select("spec"));
    assert!(matches!(&findings[..], [only] if only.message.contains("`odd`")), "{findings:?}");
}

#[test]
fn a_call_graph_past_the_limit_gets_one_note() {
    let chain = (0..2000).map(|at| format!(".func f{}() {{ call f{at}; }}\n", at + 1));
    let kernels = (0..2000).map(|at| format!(".entry k{at}() {{ call f2000; }}\n"));
    let source = format!(
        ".version 8.0 .target sm_80 .shared .b8 idle[50000]; .func f0() {{}}\n{}\
         .entry last() {{ .shared .b8 own[300000]; }}",
        chain.chain(kernels).collect::<String>()
    );
    let findings = ptxfmt::lint(source.as_bytes(), select("spec"));
    let [note, error] = &findings[..] else { panic!("{findings:?}") };
    assert!(note.message.contains("too large to follow") && error.message.contains("`last` has"));
}
