//! `lint --fix` makes only safe edits, and they settle.

use ptxfmt::Severity;

use crate::support::{fixtures, select};

const HEADER: &str = ".version 8.0\n.target sm_90\n.entry k()\n{\n";

/// The body of a kernel after fixing.
fn fixed(body: &str, rules: &str) -> String {
    let source = format!("{HEADER}{body}}}\n");
    let text = ptxfmt::fix(source.as_bytes(), select(rules)).text;
    let text = text.map_or(source, |text| String::from_utf8(text).unwrap());
    text[HEADER.len()..text.len() - 2].to_owned()
}

#[test]
fn fixes_settle_and_keep_comments_and_validity() {
    let mut applied = 0;
    for path in fixtures("lint") {
        let source = std::fs::read(&path).unwrap();
        let once = ptxfmt::fix(&source, select("all"));
        let Some(text) = &once.text else { continue };
        applied += once.applied;
        let comments =
            |text: &[u8]| text.windows(2).filter(|it| matches!(it, [b'/', b'/' | b'*'])).count();
        let errors = |text: &[u8]| {
            ptxfmt::lint(text, select("spec"))
                .iter()
                .filter(|it| it.severity == Severity::Error)
                .count()
        };
        assert_eq!(ptxfmt::fix(text, select("all")).text, None, "{}", path.display());
        assert_eq!(comments(text), comments(&source), "{}", path.display());
        assert!(errors(text) <= errors(&source), "{}", path.display());
    }
    assert!(applied > 0);
}

#[test]
fn a_line_goes_with_its_only_statement() {
    assert_eq!(fixed("    .reg .b32 %r<4>;\r\nIDLE:\n    ret;\n", "style"), "    ret;\n");
    assert_eq!(fixed("    IDLE: ret; .reg .b32 %r;\n", "style"), "    ret;\n");
}

#[test]
fn a_list_keeps_its_used_names() {
    let body = ".reg .b32 %a, %b, %c, %d<2>, %e;\nnot.b32 %c, %c;\n";
    assert_eq!(fixed(body, "unused-register"), ".reg .b32 %c;\nnot.b32 %c, %c;\n");
    assert_eq!(fixed(".reg .b32 %a, %b, %c;\n", "unused-register"), "");
}

#[test]
fn tokens_stay_apart() {
    let body = ".reg .b32%a, b;\nnot.b32 b, b;\n";
    assert_eq!(fixed(body, "unused-register"), ".reg .b32 b;\nnot.b32 b, b;\n");
}

#[test]
fn what_may_be_the_sign_of_a_fault_stays() {
    let body = ".reg .b32 %r;\nmov.b32 %r, 1;\nret;\nbar.sync 0;\n";
    assert_eq!(fixed(body, "style"), body);
}

#[test]
fn what_shapes_the_machine_code_stays() {
    for body in [
        ".local .b32 spare;\nret;\n",
        ".shared .b32 spare[8];\nret;\n",
        "HEAD:\n.pragma \"nounroll\";\nret;\n",
        "brkpt;\nMIDDLE:\nbrkpt;\n",
    ] {
        assert_eq!(fixed(body, "style"), body);
    }
    for source in [
        ".version 8.0\n.target sm_90\n.shared .b32 spare[8];\n",
        ".version 2.3\n.target sm_20\n.reg .b32 spare;\n",
        ".version 1.3\n.target sm_10\n.entry k { .param .u32 first; }\n",
    ] {
        let fixed = ptxfmt::fix(source.as_bytes(), select("style"));
        assert_eq!((fixed.text, fixed.findings.len()), (None, 1), "{source}");
    }
    let debug = b".version 8.0\n.target sm_90, debug\n.entry k() { STOP: ret; }\n";
    let fixed = ptxfmt::fix(debug, select("style"));
    assert_eq!((fixed.text, fixed.findings.len()), (None, 1));
}

#[test]
fn comments_stay() {
    assert_eq!(fixed("    .reg .b32 %r; // why\n", "style"), "    // why\n");
    let inside = ".reg .b32 /* why */ %r;\n";
    assert_eq!(fixed(inside, "style"), inside);
}

#[test]
fn a_suppression_never_passes_to_another_statement() {
    let body = "// ptxfmt: allow(spec)\n.reg .b32 %r;\nret;\n";
    assert_eq!(fixed(body, "style"), body);
}

#[test]
fn what_the_host_can_name_stays() {
    let source = b".version 8.0\n.target sm_90\n.global .b32 counter;\n";
    let fixed = ptxfmt::fix(source, select("style"));
    assert_eq!((fixed.text, fixed.findings.len()), (None, 1));
}
