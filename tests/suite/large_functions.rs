//! Functions of 200,000 blocks. An analysis that is not near linear shows as a test that never ends.
//!
//! Each starts with one fault for every rule that follows the flow, so that all the analyses run.

use crate::support::select;

const BLOCKS: usize = 200_000;

const FAULTS: [(&str, &str); 9] = [
    ("unwritten-register", "st.shared.u32 [tile], %never;"),
    ("unset-carry", "addc.u32 %x, %t, 0;"),
    ("out-of-bounds", "st.shared.u32 [tile+64], %t;"),
    ("misaligned-access", "st.shared.u32 [tile+2], %t;"),
    ("wrong-address-space", "mov.u64 %a, tile; st.u32 [%a], %t;"),
    ("stale-load", "st.global.u32 [cell], %t; ld.global.nc.u32 %x, [cell];"),
    ("divergent-barrier", "@%odd bar.sync 0;"),
    ("divergent-aligned", "@%odd bar.sync 1, 32;"),
    ("member-mask", "bar.warp.sync 1;"),
];

/// The faults are found, and nothing in `body`.
fn check(body: String) {
    let faults = FAULTS.map(|it| it.1).join("\n");
    let text = format!(
        ".version 8.0 .target sm_80 .address_size 64
        .global .u32 cell; .shared .align 4 .b8 tile[64];
        .entry k() {{
        .reg .pred %odd, %p; .reg .b32 %t, %x, %never; .reg .b64 %a;
        mov.u32 %t, %tid.x; and.b32 %x, %t, 1; setp.eq.u32 %odd, %x, 1; setp.eq.u32 %p, %t, 7;
        {faults}
        {body}
        bar.sync 0; st.shared.u32 [tile], %x; }}"
    );
    let rules = FAULTS.map(|it| it.0);
    let findings = ptxfmt::lint(text.as_bytes(), select(&format!("spec,{}", rules.join(","))));
    assert_eq!(findings.iter().map(|it| it.rule).collect::<Vec<_>>(), rules);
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
