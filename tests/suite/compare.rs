//! `compare` passes over what is no part of the program, and over nothing else.

use ptxfmt::compare::{Change, NotWhole};

const MODULE: &str = r#".version 8.0 .target sm_80 .address_size 64
.const .u32 table[2][2] = {{1, 2}, {3, 4}};
.global .u64 where = table+4;
.func (.param .b32 out) twice(.param .b32 in) {
    .reg .b32 %t; ld.param.b32 %t, [in]; add.u32 %t, %t, %t; st.param.b32 [out], %t; ret; }
.visible .entry _Z4walkPi(.param .u64 .ptr .global data) .maxntid 64 {
    .reg .b32 %r<4>; .reg .b64 %d; .reg .pred %p; .reg .v2 .f32 %v; .local .b8 depot[8];
    ld.param.u64 %d, [data];
    mov.u32 %r1, %tid.x;
    ld.const.u32 %r2, [table+8];
    mov.f32 %v.x, 0f3F800000;
TOP:
    .pragma "nounroll";
    sub.u32 %r3, %r1, %r2;
    { .reg .b32 %r1; mov.u32 %r1, 16; st.local.u32 [depot], %r1; }
    { .param .b32 a; .param .b32 b; st.param.b32 [a], %r3; call (b), twice, (a); ld.param.b32 %r1, [b]; }
    setp.eq.u32 %p, %r1, 0;
    @!%p bra TOP;
    cases: .branchtargets TOP, END;
    brx.idx %r1, cases;
END:
    st.global.u32 [%d], %r3;
}
"#;

fn edited(text: &str, edits: &[(&str, &str)]) -> String {
    edits.iter().fold(text.to_owned(), |text, (old, new)| {
        assert!(text.contains(old), "no {old}");
        text.replace(old, new)
    })
}

fn changes(old: &str, new: &str) -> Vec<Change> {
    let (old, new) = (ptxfmt::parse(old.as_bytes()), ptxfmt::parse(new.as_bytes()));
    ptxfmt::compare(&old, &new).unwrap().changes
}

fn changed_lines(changes: &[Change]) -> Vec<String> {
    let lines = changes.iter().flat_map(|change| change.hunks.iter().flatten());
    let signed = lines.filter_map(|line| {
        let sign = line.old.map(|_| '-').xor(line.new.map(|_| '+'))?;
        Some(format!("{sign}{}", line.text.split_whitespace().collect::<Vec<_>>().join(" ")))
    });
    signed.collect()
}

#[test]
fn what_is_no_part_of_the_program_is_passed_over() {
    let (start, end) = (MODULE.find(".func").unwrap(), MODULE.find(".visible").unwrap());
    let twice = &MODULE[start..end];
    let reordered = MODULE.replace(twice, ".func (.param .b32 x) twice(.param .b32 y);") + twice;
    assert_eq!(changes(MODULE, &reordered), []);
    for edits in [
        &[("; ", " ; /* c */\r\n")][..],
        &[("%r1", "%r0"), ("%r3", "%r1"), ("%r<4>", "%r<99>"), ("32 %r0;", "32 %r0, spare;")],
        &[("TOP", "X"), ("END", "TOP"), ("cases", "END"), ("depot", "d7"), ("data", "p")],
        &[(
            "{ .reg .b32 %r1; mov.u32 %r1, 16; st.local.u32 [depot], %r1;",
            "{ .reg .b32 q; mov.u32 q, 0x10; st.u32.local [depot+0], q;",
        )],
        &[
            ("sub.u32", ".loc 1 2 3\n$tmp: sub.u32"),
            ("TOP:", "TOP: $tmp1:"),
            (".global .u64", ".file 1 \"a.cu\" .section .debug_info { .b64 $tmp } .global .u64"),
        ],
        &[("{3, 4}", "{1 + 2, 04}")],
    ] {
        assert_eq!(changes(MODULE, &edited(MODULE, edits)), [], "{edits:?}");
    }
}

#[test]
fn every_other_edit_is_a_change_of_a_few_lines() {
    for edit in [
        ("8.0", "8.1"),
        ("sm_80", "sm_80, debug"),
        ("{3, 4}", "{4, 3}"),
        ("{1, 2}, {3, 4}", "{1}, {2, 3, 4}"),
        ("table+4", "table+8"),
        (".const .u32", ".const .align 16 .u32"),
        (".visible ", ""),
        (".ptr .global", ".ptr .shared"),
        ("(.param .u64", "(.hidden .param .u64"),
        (".maxntid 64", ".maxntid 32"),
        (".reg .b64 %d", ".reg .u64 %d"),
        ("%r<4>", "%r<3>"),
        ("depot[8]", "depot[16]"),
        ("%tid.x", "%tid.y"),
        ("%v.x", "%v.y"),
        ("0f3F800000", "0fBF800000"),
        ("[table+8]", "[table+4]"),
        ("nounroll", "unroll"),
        ("%r3, %r1, %r2", "%r3, %r2, %r1"),
        ("%r2", "%r3"),
        ("{ .reg .b32 %r1;", "{"),
        ("(b), twice, (a)", "(a), twice, (b)"),
        ("@!%p", "@%p"),
        ("bra TOP", "bra END"),
        ("TOP, END", "END, TOP"),
        ("END:", "END: END:"),
        ("ret; }", "ret; } .extern .func other();"),
    ] {
        let new = edited(MODULE, &[edit]);
        for lines in [changes(MODULE, &new), changes(&new, MODULE)].map(|it| changed_lines(&it)) {
            assert!((1..=6).contains(&lines.len()), "{edit:?}: {lines:#?}");
        }
    }
}

#[test]
fn an_unused_label_counts_unless_it_may_be_debug_information() {
    let old = ".entry k() { .reg .b32 r; mov.b32 r, 0; L: .pragma \"nounroll\"; ret; }";
    assert_eq!(changed_lines(&changes(old, &old.replace("ret", "M: ret"))), ["+M:"]);
    assert_eq!(changes(old, &old.replace("ret", ".loc 1 1 1 M: ret")), []);
    // It starts the block that the pragma is about.
    assert_eq!(changed_lines(&changes(old, &old.replace("L:", ".loc 1 1 1"))), ["-L:"]);
}

#[test]
fn registers_outside_the_functions_may_be_renamed_but_not_mixed_up() {
    let old = ".version 2.0 .target sm_20 .reg .b32 g<2>;
        .func f() { mov.b32 g0, 1; mov.b32 g1, 2; } .func h() { mov.b32 g0, 3; }";
    assert_eq!(changes(old, &edited(old, &[("g<2>", "g<9>"), ("g0", "g7")])), []);
    assert_eq!(changes(old, &edited(old, &[("g0, 3", "g1, 3")])).len(), 1);
}

/// A chain of like instructions, whose registers a compiler would number in order.
fn unrolled(extra_at: &[usize]) -> String {
    let (mut body, mut last) = ("ld.param.u32 %r0, [p];\n".to_owned(), 0);
    for step in 0..200 {
        for _ in 0..=usize::from(extra_at.contains(&step)) {
            last += 1;
            body += &format!("add.u32 %r{last}, %r{}, %r0;\n", last - 1);
        }
        body += &format!("st.shared.u32 [{}], %r{last};\n", 4 * (step % 5));
    }
    format!(".entry k(.param .u32 p) {{ .reg .b32 %r<{}>;\n{body}}}", last + 1)
}

#[test]
fn inserted_instructions_do_not_show_as_a_renumbering() {
    let changes = changes(&unrolled(&[]), &unrolled(&[20, 90, 150]));
    assert_eq!(changes[0].added - changes[0].removed, 3);
    assert!(changed_lines(&changes).len() <= 9, "{:#?}", changed_lines(&changes));
}

#[test]
fn removed_lines_have_the_new_names() {
    let new = edited(MODULE, &[("%r3", "%r0"), ("sub.u32", "add.u32"), ("_Z4walkPi", "_Z4walkPj")]);
    let changes = changes(MODULE, &new);
    assert_eq!(changes[0].function.as_deref(), Some("walk(unsigned int*)"));
    let lines = changed_lines(&changes);
    assert_eq!(lines[2..], ["-sub.u32 %r0, %r1, %r2;", "+add.u32 %r0, %r1, %r2;"]);
}

#[test]
fn one_value_of_a_large_table_is_one_row() {
    let values: Vec<String> = (0..1000).map(|value| value.to_string()).collect();
    let old = format!(".global .u32 table[] = {{{}}};", values.join(", "));
    let lines = changed_lines(&changes(&old, &old.replace(" 500,", " 7,")));
    assert!(lines.len() == 2 && lines[1].starts_with("+496, 497, 498, 499, 7, 501"), "{lines:?}");
}

#[test]
fn text_that_was_not_read_is_never_called_the_same() {
    for spoilt in [
        edited(MODULE, &[("ret;", "ret [;")]),
        edited(MODULE, &[("%r1, 16", "%r1, 1 / 0")]),
        edited(MODULE, &[("8.0", "9.9"), ("ret;", ".future 1; ret;")]),
        edited(MODULE, &[("8.0", "9.9"), (".func", ".future 1; .func")]),
    ] {
        let (whole, spoilt) = (ptxfmt::parse(MODULE.as_bytes()), ptxfmt::parse(spoilt.as_bytes()));
        assert_eq!(ptxfmt::compare(&whole, &spoilt), Err(NotWhole::New));
    }
}
