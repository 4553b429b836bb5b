//! `register-pressure` needs more instructions than suit a fixture.

use crate::support::select;

/// `statement` for each number below `count`, with the number in place of `#`.
fn each(count: usize, statement: &str) -> String {
    (0..count).map(|number| statement.replace('#', &number.to_string())).collect()
}

fn loads(count: usize) -> String {
    each(count, "ld.global.u32 %r#, [%rd];\n")
}

fn stores(count: usize) -> String {
    each(count, "st.global.u32 [%rd], %r#;\n")
}

fn message(directives: &str, body: &str) -> Option<String> {
    let source = format!(
        ".version 8.0 .target sm_90a .address_size 64 .entry k(.param .u64 p) {directives} {{
         .reg .pred %p; .reg .b32 %r<99999>; .reg .b64 %rd; ld.param.u64 %rd, [p];
         setp.eq.u64 %p, %rd, 0; {body} }}"
    );
    let findings = ptxfmt::lint(source.as_bytes(), select("register-pressure"));
    findings.into_iter().map(|it| it.message).next()
}

#[test]
fn only_values_that_are_needed_together_count() {
    assert!(message("", &(loads(129) + &stores(129))).unwrap().contains("about 129 registers"));
    assert_eq!(message("", &(loads(128) + &stores(128))), None);
    assert_eq!(
        message("", &each(500, "ld.global.u32 %r#, [%rd]; st.global.u32 [%rd], %r#;")),
        None
    );
    assert_eq!(message("", &(each(500, "mov.u32 %r#, #;") + &stores(500))), None);
}

#[test]
fn a_loop_keeps_what_its_next_pass_reads() {
    let other = "ld.global.u32 %r500, [%rd]; st.global.u32 [%rd], %r500;";
    let body = format!("{} AGAIN: {} {other}", loads(128), stores(128));
    assert_eq!(message("", &body), None);
    assert!(message("", &format!("{body} @%p bra AGAIN;")).unwrap().contains("about 129"));
}

#[test]
fn a_loop_does_not_carry_what_was_unset_before_it() {
    let guarded = each(100, "@%p ld.global.u32 %r#, [%rd];") + &stores(100);
    let other = (loads(100) + &stores(100)).replace("u32 %r", "u32 %s").replace(", %r", ", %s");
    assert_eq!(message("", &format!(".reg .b32 %s<100>; L: {guarded} {other} @%p bra L;")), None);
}

#[test]
fn the_arms_of_a_branch_are_not_added_up() {
    let (one, other) = (loads(100) + &stores(100), loads(120) + &stores(120));
    assert_eq!(message("", &format!("@%p bra ELSE; {one} ret; ELSE: {other}")), None);
}

#[test]
fn the_limit_is_the_one_that_the_kernel_states() {
    let body = loads(70) + &stores(70);
    for directives in [".maxnreg 64", ".reqntid 32, 32", ".maxntid 256 .minnctapersm 4"] {
        assert!(message(directives, &body).unwrap().contains("past 64"), "{directives}");
    }
    assert_eq!(message(".maxntid 256", &body), None);
    let body = format!("setmaxnreg.inc.sync.aligned.u32 232; {}{}", loads(200), stores(200));
    assert_eq!(message(".maxnreg 168", &body), None);
}

#[test]
fn values_are_followed_across_blocks_until_the_budget_is_spent() {
    let body =
        |values, blocks| loads(values) + &each(blocks, "@%p bra L#; L#:\n") + &stores(values);
    assert!(message("", &body(200, 1000)).unwrap().contains("about 200"));
    assert_eq!(message("", &body(10_000, 10_000)), None);
}
