use serde_json::{Value, json};

use super::{Editor, kernel};

/// The active signature, with its active parameter between `«` and `»`.
fn shown(body: &str) -> String {
    let support = json!({ "parameterInformation": { "labelOffsetSupport": true } });
    let document = json!({ "signatureHelp": { "signatureInformation": support } });
    let mut editor = Editor::start(json!({ "capabilities": { "textDocument": document } }), &[]);
    let help = editor.open("a.ptx", &kernel(body)).ask("signatureHelp", json!({}));
    let number = |value: &Value| value.as_u64().unwrap() as usize;
    let signature = &help["signatures"][number(&help["activeSignature"])];
    let place = &signature["parameters"][number(&help["activeParameter"])]["label"];
    let mut label = signature["label"].as_str().unwrap().to_owned();
    label.insert(number(&place[1]), '»');
    label.insert(number(&place[0]), '«');
    label
}

#[test]
fn the_operand_at_the_cursor_is_marked() {
    for (body, expected) in [
        ("add.f32 ‸", "add.f32 «d: .f32», a: .f32, b: .f32"),
        ("@p mul.wide.u32 a,‸\nret;", "mul.wide.u32 d: .u64, «a: .u32», b: .u32"),
        (
            "ld.global.v2.f32 {a, ‸b}, [c];",
            "ld.global.v2.f32 «{d0, d1}: .f32», [a]: .global address",
        ),
        ("st.u8 [a+4], /* , */\n ‸", "st.u8 [a]: generic address, «b: .u8»"),
        ("bar.sync ‸", "bar.sync «barrier: .u32»"),
        ("bar.sync 0, ‸", "bar.sync barrier: .u32, «threads: .u32»"),
    ] {
        assert_eq!(shown(body), expected);
    }
    assert!(shown("call (a), f, (b, ‸").contains("function, (arguments)»"));
}

#[test]
fn an_editor_without_offsets_gets_the_text() {
    let help = Editor::with(&kernel("bra ‸")).ask("signatureHelp", json!({}));
    assert_eq!(help["signatures"][0]["parameters"][0]["label"], "target: label");
}

#[test]
fn there_is_none_outside_operands() {
    for body in [
        "ad‸d.f32 a, b, c;",
        "add.f32 a, b, c; ‸",
        "// add.f32 ‸",
        ".reg .b32 a, ‸",
        "ret ‸",
        "no.such ‸",
    ] {
        assert_eq!(
            Editor::with(&kernel(body)).ask("signatureHelp", json!({})),
            Value::Null,
            "{body}"
        );
    }
}
