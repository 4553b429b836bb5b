use serde_json::json;

use super::{Editor, HEADER, kernel, list, strings};

fn labels(text: &str) -> Vec<String> {
    strings(&list(Editor::with(text).ask("completion", json!({}))["items"].take()), "label")
}

#[track_caller]
fn check(text: &str, offered: &str, not_offered: &str) {
    let labels = labels(text);
    let has = |word| labels.iter().any(|label| label == word);
    offered.split_whitespace().for_each(|word| assert!(has(word), "no {word} in {labels:?}"));
    not_offered.split_whitespace().for_each(|word| assert!(!has(word), "{word} in {labels:?}"));
}

#[test]
fn a_statement_starts_with_an_instruction_or_a_directive() {
    for body in
        ["‸", "ret; a‸", "L:‸", "@!p ‸", "mov.b32 a, b\n  ad‸\nret;", ".loc 1 2 3\n‸", "{ ‸ }"]
    {
        check(&kernel(body), "add cp.async.bulk", "%tid");
    }
    check(&kernel("ret;\n.‸"), "reg shared pragma", "f32 maxntid");
    check(&kernel(".reg .‸"), "b32 pred v2", "reg");
    check(&format!("{HEADER}.entry k(.‸)"), "param", "entry maxntid");
    check(&format!("{HEADER}.entry k()\n.‸\n{{ }}"), "maxntid", "noreturn");
    check(".version 8.5\n.target ‸", "sm_90a", "add");
}

#[test]
fn only_modifiers_that_can_still_follow_are_offered() {
    check(&kernel("ld.‸"), "global shared::cta f32 v4", "rn");
    check(&kernel("ld.global.‸\nret;"), "f32 L1::no_allocate", "global shared");
    check(&kernel("ld .global .‸"), "f32", "shared");
    check(&kernel("@p add.sat.‸"), "s32 f32", "u64 sat");
    check(&kernel("mul.‸.u64 a, b, c;"), "lo hi", "wide u32 rn");
    check(&kernel("cp.‸"), "async reduce", "global");
    check(&kernel("cp.async.‸"), "bulk ca commit_group", "async");
    assert!(labels(&kernel("ret.uni.‸")).is_empty());
}

#[test]
fn an_offer_replaces_the_part_that_is_typed() {
    for (body, label, expected) in [
        ("/*😀*/ ld.shared::c‸", "shared::cta", "/*😀*/ ld.shared::cta"),
        ("mov.b32 a, %la‸;", "%laneid", "mov.b32 a, %laneid;"),
    ] {
        let mut editor = Editor::with(&kernel(body));
        let items = list(editor.ask("completion", json!({}))["items"].take());
        let item = items.iter().find(|item| item["label"] == label).unwrap();
        assert_eq!(editor.edited(&json!([item["textEdit"]])), kernel(expected));
    }
}

#[test]
fn operands_are_the_names_in_scope() {
    let module = |typing: &str| {
        format!(
            "{HEADER}.global .b32 g; .func f(.param .b32 other) {{ }}\n.entry k(.param .b32 n) {{\n\
             .reg .b32 %r<3>; .reg .pred p; {{ .reg .b32 gone; }}\n{typing}"
        )
    };
    let rest = "\n.reg .b32 later;\nDONE: ret;\n}";
    check(&(module("add.u32 %r1, ‸") + rest), "%r0 %r2 n g %tid", "%r3 gone later other add DONE");
    check(&module("{ .reg .b32 inner;\nld.param.b32 %r1, [‸"), "inner n", "gone");
    check(&module("mov.b64 %r1, {%r0,\n  ‸"), "%r2", "add");
    assert_eq!(labels(&(module("@‸") + rest))[0], "p");
    check(&(module("@!‸") + rest), "p", "%r0 DONE");
    assert_eq!(labels(&module("mov.b32 %r1, %tid.‸")), ["x", "y", "z"]);
}

#[test]
fn the_operand_decides_what_is_offered_and_what_comes_first() {
    let offered = |typing: &str| {
        let labels = labels(&format!(
            "{HEADER}.global .b32 g; .func f() {{ }}\n.entry k(.param .b32 n, .param .b64 m) {{\n\
             .reg .u32 %r; .reg .f32 %f; .reg .pred %p; .reg .u64 %rd; .shared .b32 tile;\n\
             TOP: {typing}\nDONE: ret;\n}}"
        ));
        labels.join(" ")
    };
    assert_eq!(offered("@%p bra ‸"), "TOP DONE");
    assert_eq!(offered("ld.global.f32 %f, [‸"), "%rd g %r");
    assert_eq!(offered("st.shared.f32 [‸], %f;"), "%r tile %rd");
    for (typing, first) in [
        ("ld.param.u32 %r, [‸", "n m "),
        ("ld.param %r, [‸];", "n m "),
        ("add.f32 ‸", "%f "),
        ("add.u64 %rd,\n ‸", "%rd "),
        ("setp.lt.u32 ‸", "%p "),
        ("setp.lt.u32 %p, ‸", "%r "),
        ("shfl.sync.up.b32 %r|‸", "%p "),
        ("ld.global.v2.f32 {%f, ‸", "%f "),
        ("tex.1d.v4.u32.f32 {%r, %r, %r, %r}, [%rd, {‸", "%f "),
        ("mov.u32 %r, ‸", "%r "),
        ("call ‸", "f "),
    ] {
        assert!(offered(typing).starts_with(first), "{typing}: {}", offered(typing));
    }
}

#[test]
fn a_long_range_is_offered_as_it_is_typed() {
    let text = kernel(".reg .b32 %r<4000000000>;\nmov.b32 %r731‸");
    check(&text, "%r731 %r7310", "%r0 %r732");
    assert_eq!(Editor::with(&text).ask("completion", json!({}))["isIncomplete"], true);
}

#[test]
fn nothing_is_offered_in_comments_strings_numbers_or_new_names() {
    for body in
        ["// ld.‸", "//‸", "/* ‸ */", "/* ld.‸", ".pragma \"‸\";", "mov.f32 a, 1.‸", ".reg .b32 %‸"]
    {
        assert_eq!(labels(&kernel(body)), [""; 0], "{body}");
    }
}
