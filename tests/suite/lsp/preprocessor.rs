//! Macros and includes.

use serde_json::json;

use super::{Editor, kernel};

#[test]
fn definitions_of_macros_and_includes_are_found() {
    let mut editor = Editor::new();
    editor.write("m.h", "\n#define STOP ret;\n");
    for (text, file, line) in [
        (format!("#include \"m.h\"\n{}", kernel("ST‸OP")), "m.h", 1),
        (format!("#include \"m‸.h\"\n{}", kernel("STOP")), "m.h", 0),
        (format!("\n\n#define A\n#ifdef ‸A\n#endif\n{}", kernel("ret;")), "k.ptx", 2),
    ] {
        let found = editor.open("k.ptx", &text).ask("definition", json!({}));
        assert!(found["uri"].as_str().unwrap().ends_with(file), "{found}");
        assert_eq!(found["range"]["start"]["line"], line);
    }
}

#[test]
fn a_fault_in_a_header_is_shown_at_the_call_until_the_header_is_saved() {
    let mut editor = Editor::new();
    editor.write("m.h", "#define STOP rte;\n");
    let found =
        editor.open("k.ptx", &format!("#include \"m.h\"\n{}", kernel("STOP"))).diagnostics();
    assert_eq!(editor.covered(&found[0]["range"]), "STOP");
    let related = &found[0]["relatedInformation"][0]["location"];
    assert!(related["uri"].as_str().unwrap().ends_with("m.h"), "{related}");

    editor.write("m.h", "#define STOP ret;\n");
    let header = json!({ "textDocument": { "uri": editor.uri_of("m.h") } });
    editor.server.notify("textDocument/didSave", header);
    assert!(editor.rules().is_empty());
}
