//! Diagnostics, and their fixes.

use serde_json::{Value, json};

use super::{Editor, kernel, list, strings};

fn actions(editor: &mut Editor, only: Value) -> Vec<Value> {
    let range = editor.range(editor.cursor..editor.cursor);
    let context = json!({ "diagnostics": [], "only": only });
    list(editor.ask("codeAction", json!({ "range": range, "context": context })))
}

#[test]
fn diagnostics_follow_the_text_and_go_with_the_document() {
    let mut editor = Editor::with(&kernel("wgmma.fence.sync.aligned;"));
    let found = editor.diagnostics().into_iter().find(|it| it["severity"] == 1).unwrap();
    assert_eq!(
        (&found["code"], &found["source"]),
        (&json!("unsupported-feature"), &json!("ptxfmt"))
    );
    assert_eq!(editor.covered(&found["range"]), "wgmma.fence.sync.aligned");
    let related = &found["relatedInformation"][0]["location"];
    assert_eq!(editor.covered(&related["range"]), "sm_90");

    editor.change(json!([{ "range": related["range"], "text": "sm_90a" }]));
    assert!(!editor.rules().contains(&"unsupported-feature".into()));
    editor.change(json!([{ "text": kernel("rte;") }]));
    assert_eq!(editor.rules(), ["unknown-instruction"]);

    editor.server.notify("textDocument/didClose", json!({ "textDocument": { "uri": editor.uri } }));
    editor.server.wait_for(|it| it["params"] == json!({ "uri": editor.uri, "diagnostics": [] }));
}

#[test]
fn inline_asm_is_checked_in_cuda_and_cpp() {
    let source = "// é\r\nvoid f() { asm(\"add.u64 %0, %1, 1;\" : \"=l\"(sum) : \"r\"(x)); }";
    let mut editor = Editor::new();
    for (uri, language) in [(editor.uri_of("a.cuh"), "text"), (editor.uri_of("atomic"), "cpp")] {
        let found = editor.open_as(&uri, language, source).diagnostics();
        assert_eq!(strings(&found, "code"), ["asm-constraint"]);
        assert_eq!(editor.covered(&found[0]["range"]), "%1");
        assert_eq!(editor.ask("semanticTokens/full", json!({})), Value::Null);
    }
}

#[test]
fn inline_ptx_is_checked_in_python_and_rust() {
    let mut editor = Editor::new();
    for (name, language, source) in [
        ("a.py", "text", "é = inline_ptx('membar.gpu;')"),
        ("cell", "python", "inline_ptx('membar.gpu;')"),
        ("a.rs", "rust", "asm!(\"membar.gpu;\");"),
    ] {
        let uri = editor.uri_of(name);
        let found = editor.open_as(&uri, language, source).diagnostics();
        assert_eq!(editor.covered(&found[0]["range"]), ".gpu");
        assert_eq!(editor.ask("semanticTokens/full", json!({})), Value::Null);
    }
}

#[test]
fn a_flood_of_findings_is_cut_short() {
    let found = Editor::with(&kernel(&"rte;\n".repeat(1005))).diagnostics();
    assert_eq!(found.len(), 1001);
    assert!(found[1000]["message"].as_str().unwrap().starts_with("5 more findings not shown"));
}

#[test]
fn a_likely_fix_is_offered_but_not_preferred() {
    let mut editor = Editor::with(&kernel("‸  rte;\n  exti;"));
    let [fix] = &actions(&mut editor, Value::Null)[..] else { panic!("one fix a line") };
    assert_eq!(
        (&fix["title"], &fix["isPreferred"]),
        (&json!("Replace `rte` with `ret`"), &json!(false))
    );
    assert_eq!(editor.after(&fix["edit"]), kernel("  ret;\n  exti;"));
    assert!(actions(&mut editor, json!(["source.fixAll", "refactor"])).is_empty());
}

#[test]
fn certain_fixes_are_offered_singly_and_all_at_once() {
    let mut editor = Editor::with(&kernel("brkpt;‸;\nexti;\nret;;"));
    let [one, all] = &actions(&mut editor, Value::Null)[..] else { panic!("two actions") };
    assert_eq!(one["isPreferred"], true);
    assert_eq!(editor.after(&one["edit"]), kernel("brkpt;\nexti;\nret;;"));
    assert_eq!(editor.after(&all["edit"]), kernel("brkpt;\nexti;\nret;"));
    editor.cursor = 0;
    assert_eq!(strings(&actions(&mut editor, json!(["source"])), "kind"), ["source.fixAll.ptxfmt"]);
}

#[test]
fn a_diagnostic_leads_to_the_source_that_was_compiled() {
    let body = ".loc 1 20 5\n.loc 2 7 0, function_name name, inlined_at 1 20 5\nrte;";
    let files = ".file 1 \"k.cu\"\n.file 2 \"a/../b.h\"\n.section .debug_str { name: .b8 0 }\n";
    let mut editor = Editor::with(&(kernel(body) + files));
    let found = editor.diagnostics().remove(0);
    assert!(found["message"].as_str().unwrap().contains("b.h:7, inlined at k.cu:20:5"));
    let places = list(found["relatedInformation"].clone()).into_iter().map(|mut it| {
        json!([it["location"]["uri"].take(), it["location"]["range"]["start"].take()])
    });
    let expected = [
        json!([editor.uri_of("b.h"), { "line": 6, "character": 0 }]),
        json!([editor.uri_of("k.cu"), { "line": 19, "character": 4 }]),
    ];
    assert_eq!(places.collect::<Vec<_>>(), expected);
}

#[test]
fn what_nothing_shows_to_be_ptx_is_not_edited_as_a_whole() {
    let mut editor = Editor::new();
    editor.open_as(&editor.uri_of("ci.yml"), "yaml", "on:\n  push:\n");
    assert_eq!(editor.format(), Value::Null);
    editor.open_as(&editor.uri_of("a.csv"), "text", "a;;b;\n").diagnostics();
    assert!(actions(&mut editor, json!(["source.fixAll"])).is_empty());
}
