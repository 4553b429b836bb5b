//! Definitions, references, highlights and renaming.

use serde_json::{Value, json};

use super::{Editor, HEADER, kernel, list};

/// `«` and `»` stand around the occurrences of the name at the cursor. `⟦` starts its definition.
#[track_caller]
fn check(marked: &str) {
    let mut editor = Editor::with(&marked.replace(['«', '⟦', '»'], ""));
    let definition = editor.ask("definition", json!({}));
    let found = editor.ask("references", json!({ "context": { "includeDeclaration": true } }));
    let mark = |it: &Value| {
        let opening = if it["range"] == definition["range"] { '⟦' } else { '«' };
        json!({ "range": it["range"], "newText": format!("{opening}{}»", editor.covered(&it["range"])) })
    };
    let edits = list(found).iter().map(mark).collect();
    assert_eq!(editor.edited(&edits), marked.replace('‸', ""));
}

fn rename(text: &str, name: &str) -> Result<String, String> {
    let mut editor = Editor::with(text);
    let response = editor.try_to("rename", json!({ "newName": name }));
    match response["error"]["message"].as_str() {
        Some(message) => Err(message.into()),
        None => Ok(editor.after(&response["result"])),
    }
}

#[test]
fn an_inner_declaration_hides_an_outer_one() {
    check(&kernel(
        ".reg .b32 ⟦a»; { mov.b32 «a», 1; .reg .b32 a; mov.b32 a, 2; } mov.b32 «‸a», 3;",
    ));
    check(&kernel("{ bra L; L: ret; } { bra «L‸»; ⟦L»: ret; }"));
    check(
        &(kernel(".reg .b32 ⟦a»; mov.b32 «‸a», 1;") + ".func f() { .reg .b32 a; mov.b32 a, 1; }"),
    );
}

#[test]
fn a_member_of_a_range_is_a_name_of_its_own() {
    check(&kernel(
        ".reg .b32 ⟦%r»<12>; add.u32 «%r‸1», %r11, «%r1»; { .reg .b32 %r1; not.b32 %r1, %r2; }",
    ));
    check(&kernel(".reg .b32 ⟦%‸r»<12>, %rd<2>; { .reg .b32 %r<2>; add.u32 %r1, «%r2», %rd1; }"));
}

#[test]
fn globals_are_followed_through_the_module() {
    check(&format!(
        "{HEADER}.func «f»(); .global .u64 p = «f»; .func g(); .entry k() {{ call «‸f»; \
         t: .calltargets «f»; }} .func ⟦f»() {{ ret; }} .alias g, «f»;"
    ));
    check(&kernel(".reg .b32 a; mov.b32 a, «%tid».x; mov.b32 a, «%t‸id».y; mov.b32 a, %ntid.x;"));
}

#[test]
fn debug_data_names_labels() {
    check(&(kernel("⟦$L‸1»: ret;") + ".section .debug_info { .b64 «$L1»\n.b32 $L2-«$L1» }"));
    let body = ".loc 1 1 1, function_name «‸s», inlined_at 1 2 3\nret;";
    check(&(kernel(body) + ".section .debug_str { ⟦s»: .b8 0 }"));
}

#[test]
fn names_in_a_half_typed_statement_count() {
    check(&kernel(".reg .b32 ⟦add»;\nadd.u32 «a‸dd», «add», [\nmov.b32 «add», 1;"));
    check(&format!("{HEADER}.entry k(.param .u32 ⟦n») {{\n  ld.param.u32 a, [«n‸»"));
}

#[test]
fn highlights_tell_writes_from_reads() {
    let mut editor = Editor::with(&kernel(".reg .b32 a; add.u32 ‸a, a, 1;"));
    let found = list(editor.ask("documentHighlight", json!({})));
    assert_eq!(found.iter().map(|it| &it["kind"]).collect::<Vec<_>>(), [1, 3, 2]);
    let uses = editor.ask("references", json!({ "context": { "includeDeclaration": false } }));
    assert_eq!(list(uses).len(), 2);
}

#[test]
fn a_name_a_range_or_one_member_is_renamed() {
    let renamed = |body: &str, name, expected: &str| {
        assert_eq!(rename(&kernel(body), name), Ok(kernel(expected)));
    };
    renamed(
        ".reg .v2 .b32 v; mov.b32 ‸v.x, v.y; // v",
        "%w",
        ".reg .v2 .b32 %w; mov.b32 %w.x, %w.y; // v",
    );
    renamed(
        ".reg .b32 ‸%r<11>; not.b32 %r1, %r10;",
        "acc",
        ".reg .b32 acc<11>; not.b32 acc1, acc10;",
    );
    renamed(
        ".reg .b32 %r<3>, b; add.u32 ‸%r1, %r1, %r2;",
        "%sum",
        ".reg .b32 %r<3>, %sum, b; add.u32 %sum, %sum, %r2;",
    );
    renamed("bra ‸A; A: bra A; bra B;", "B", "bra B; B: bra B; bra B;");
}

#[test]
fn a_rename_that_would_change_the_program_is_refused() {
    for (body, name, why) in [
        (".reg .b32 ‸a, b;", "b", "clash"),
        (".reg .b32 ‸a; { .reg .b32 b; mov.b32 a, 1; }", "b", "clash"),
        (".reg .b32 b; { .reg .b32 ‸a; mov.b32 b, 1; }", "b", "clash"),
        (".reg .b32 %r<4>; mov.b32 ‸%r1, 1;", "%r2", "clash"),
        (".reg .b32 ‸%r<4>, %s1; mov.b32 %r1, 1;", "%s", "clash"),
        ("t: .branchtargets L<2>; L0: ‸L1: ret;", "M", "clash"),
        (".reg .b32 ‸%r<4>;", "%r2", "ends in a digit"),
        (".reg .b32 ‸a;", "a b", "not a valid name"),
        (".reg .b32 ‸a;", "", "not a valid name"),
        (".reg .b32 ‸a;", "%tid", "part of PTX"),
        (".reg .b32 a; mov.b32 a, ‸%laneid;", "b", "part of PTX"),
        ("#define ZERO mov.b32 a, 0\n.reg .b32 ‸a;", "b", "preprocessor"),
    ] {
        let refusal = rename(&kernel(body), name).expect_err(body);
        assert!(refusal.contains(why), "{body}: {refusal}");
    }
    let branch = ".reg .b32 r; t: .branchtargets L<2>; brx.idx r, t; L0: L1: ret;";
    let argument = "{ .param .b32 ‸b; st.param.b32 [b], 1; }";
    for (items, name, why) in [
        (".entry k() { .reg .b32 ‸%r<4>; }".into(), "%pm", "part of PTX"),
        (".global .b32 ‸g<2>;".into(), "%envreg", "part of PTX"),
        (".entry k() { .reg .b32 ‸r<8>; }".into(), "A", "part of PTX"),
        (".global .b32 ‸g;".into(), "A7", "part of PTX"),
        (format!(".global .b32 ‸g; .entry k() {{ {branch} }}"), "L1", "of this range"),
        (format!(".entry k(.param .b32 a) {{ {argument} }}"), "a", "cannot be written"),
    ] {
        let refusal = rename(&format!("{HEADER}{items}"), name).expect_err(&items);
        assert!(refusal.contains(why), "{items}: {refusal}");
    }
    assert_eq!(Editor::with(&kernel("r‸et;")).ask("prepareRename", json!({})), Value::Null);
}
