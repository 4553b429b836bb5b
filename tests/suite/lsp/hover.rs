use serde_json::{Value, json};

use super::{Editor, HEADER, kernel};

fn hover(text: &str) -> String {
    Editor::with(text).ask("hover", json!({}))["contents"]["value"].as_str().unwrap().into()
}

#[track_caller]
fn check(text: &str, parts: &[&str]) {
    let shown = hover(text);
    parts.iter().for_each(|part| assert!(shown.contains(part), "no {part:?} in:\n{shown}"));
}

#[test]
fn a_name_shows_its_declaration() {
    check(&kernel(".reg .b32 a, %r<4>;\nmov.b32 a, %r‸2;"), &["```ptx\n.reg .b32 %r<4>\n```"]);
    check(
        &kernel(
            "// One row.\n.shared .align 8 .f32 tile[4][8]; // padded\nst.shared.f32 [‸tile], 0;",
        ),
        &["// One row.\n// padded\n.shared .align 8 .f32 tile[4][8]", "128 bytes, aligned to 8"],
    );
    check(&kernel("mov.b32 a, %cluster‸id.x;"), &[".sreg .v4", "`.version 7.8`", "sm_90"]);
}

#[test]
fn a_function_shows_its_cpp_name() {
    check(
        &format!("{HEADER}.visible .entry _ZN4demo5sca‸leEPfi(.param .u64 p) .maxntid 32 {{ }}"),
        &[".param .u64 p\n)\n.maxntid 32", "demo::scale(float*, int)"],
    );
}

#[test]
fn an_instruction_shows_its_forms_and_needs() {
    check(
        &kernel("@p redux.sync .ad‸d.u32 a, b, -1;"),
        &[
            "redux.sync.add.u32 d",
            "Needs `.version 7.0` or later, and `.target sm_80` or later",
            ".op = .add .min",
        ],
    );
    check(&kernel("‸add.u32 a, b, c;"), &["`.version 1.0` or later, and any target"]);
    check(
        &kernel("tcgen05.wait::l‸d.sync.aligned;"),
        &["`.version 8.6` or later, and `.target sm_100a`", "later versions, `.target sm_100f`"],
    );
    check(&kernel("‸ld.global.nc.f32 a, [b];"), &["3.1` or later, and `.target sm_32` or later."]);
    check(&kernel("sh‸fl.up.b32 a, b, 1, 0;"), &["was removed in PTX ISA 6.4"]);
    check(&kernel("wgmma.fe‸nce\nret;"), &["wgmma.fence.sync", "sm_90a"]);
}

#[test]
fn each_written_modifier_is_explained_and_no_other_form_shown() {
    check(
        &kernel("‸shfl.sync.bfly.b32 a, b, 1, 31, -1;"),
        &["- `.bfly`: reads from the lane whose"],
    );
    check(&kernel("‸ld.global.cg.f32 a, [b];"), &["- `.cg`: caches the data in L2 but not in L1"]);
    check(&kernel("‸setp.ltu.f32 p, a, b;"), &["- `.ltu`: less than, or either is NaN"]);
    check(&kernel("‸setp.lo.u32 p, a, b;"), &["- `.lo`: less than, as unsigned"]);
    let cvt = hover(&kernel("‸cvt.s32.f32.rni a, b;"));
    assert!(cvt.contains("- `.rni`: rounds to the nearest whole"), "{cvt}");
    assert!(cvt.contains("- `.f32`: the source type: a single"), "{cvt}");
    assert_eq!(cvt.matches("\ncvt").count(), 2, "{cvt}");
    let shuffle = hover(&kernel("‸shfl.sync.up.b32 a|p, b, 1, 0, -1;"));
    assert!(
        shuffle.starts_with("```ptx\nshfl.sync.up.b32 d|p, ") && !shuffle.contains(" d, "),
        "{shuffle}"
    );
}

#[test]
fn a_hexadecimal_constant_shows_its_value() {
    for (constant, value) in [
        ("0f3FB8‸AA3B", "The `.f32` `1.442695`, which is `log2(e)`"),
        ("‸0fFF800000", "The `.f32` `-inf`"),
        ("0dBFE0000000000000‸", "The `.f64` `-0.5`"),
        ("0x‸1f", "`31`"),
        (
            "0x‸BF800000",
            "`3212836864`, `-1082130432` as an `.s32`, or the bits of the `.f32` `-1.0`",
        ),
    ] {
        assert_eq!(hover(&kernel(&format!("mov.b32 a, {constant};"))), value);
    }
}

#[test]
fn there_is_nothing_to_say_elsewhere() {
    for body in ["// r‸et", "no‸thing;", "ret;  ‸ ", "mov.b32 a, 1‸2;"] {
        assert_eq!(Editor::with(&kernel(body)).ask("hover", json!({})), Value::Null, "{body}");
    }
}

#[test]
fn the_text_of_a_document_stays_text() {
    let text = kernel(".reg .b32 ‸a; // ```` [x](y) \u{1b}");
    assert_eq!(hover(&text), "`````ptx\n// ```` [x](y) \\u{1b}\n.reg .b32 a\n`````");
    let plain = Editor::start(json!({}), &[]).open("a.ptx", &text).ask("hover", json!({}));
    let expected = json!({ "kind": "plaintext", "value": "// ```` [x](y) \\u{1b}\n.reg .b32 a" });
    assert_eq!(plain["contents"], expected);
}
