//! Functions of 50,000 blocks. An analysis that is not near linear shows as a test that never ends.
//!
//! Each has one fault for every static rule that follows the flow, so that all the analyses run, and
//! ends with a race, which only a run that gets through the whole body finds.

use crate::support::select;

const BLOCKS: usize = 50_000;

const FAULTS: [(&str, &str); 5] = [
    ("unwritten-register", "st.global.u32 [out], %never;"),
    ("unset-carry", "addc.u32 %x, %t, 0;"),
    ("out-of-bounds", "st.shared.u32 [tile+64], 0;"),
    ("misaligned-access", "st.shared.u32 [tile+2], 0;"),
    ("wrong-address-space", "mov.u64 %a, tile; st.u32 [%a], 0;"),
];

fn kernel(body: &str) -> String {
    let faults = FAULTS.map(|it| it.1).join("\n");
    format!(
        ".version 8.0 .target sm_80 .address_size 64
        .shared .align 4 .b8 tile[64]; .shared .u32 cell; .global .u32 out;
        .entry k() .reqntid 64 {{
        .reg .pred %p; .reg .b32 %t, %x, %never; .reg .b64 %a;
        mov.u32 %t, %tid.x; setp.eq.u32 %p, %t, 77;
        {faults}
        {body}
        bar.sync 0; st.global.u32 [out], %x; st.shared.u32 [cell], %t; }}"
    )
}

/// The faults and the race are found, and nothing in `body`.
fn check(body: String) {
    let rules = [&FAULTS.map(|it| it.0)[..], &["shared-race"]].concat();
    let selection = select(&format!("spec,{}", rules.join(",")));
    let found =
        Vec::from_iter(ptxfmt::lint(kernel(&body).as_bytes(), selection).iter().map(|it| it.rule));
    assert_eq!(found, rules);
}

fn repeated(count: usize, part: impl Fn(usize) -> String) -> String {
    (0..count).map(part).collect()
}

#[test]
fn a_chain_of_exits() {
    check(repeated(BLOCKS, |_| "add.u32 %x, %x, %t; @%p bra END;\n".into()) + "END:");
}

#[test]
fn diamonds() {
    check(repeated(BLOCKS / 3, |n| {
        format!("@%p bra E{n}; add.u32 %x, %x, 1; bra J{n}; E{n}: setp.eq.u32 %p, %x, 0; J{n}:\n")
    }));
}

#[test]
fn nested_loops() {
    let depth = BLOCKS / 2;
    let heads = repeated(depth, |n| format!("L{n}: add.u32 %x, %x, 1;\n"));
    check(heads + &repeated(depth, |n| format!("@%p bra L{};\n", depth - 1 - n)));
}

#[test]
fn blocks_in_reverse_order() {
    let blocks = repeated(BLOCKS, |n| format!("B{}: add.u32 %x, %x, %t; bra B{n};\n", n + 1));
    check(format!("bra B{BLOCKS};\n{blocks}B0:"));
}

/// With an edge from each jump to each target, there would be 400 million.
#[test]
fn many_jumps_on_one_target_list() {
    const JUMPS: usize = 20_000;
    let targets = Vec::from_iter((0..JUMPS).map(|n| format!("T{n}"))).join(", ");
    let jumps = repeated(JUMPS, |n| format!("T{n}: add.u32 %x, %x, 1; @%p brx.idx %x, LIST;\n"));
    let text = kernel(&format!("LIST: .branchtargets {targets};\n{jumps}"));
    let findings = ptxfmt::lint(text.as_bytes(), select("all"));
    for (rule, _) in FAULTS {
        assert!(findings.iter().any(|it| it.rule == rule), "{rule}");
    }
}
