//! The life of a session, bad input, and keeping in step with the editor.

use serde_json::{Value, json};

use super::connection::Connection;
use super::{Editor, kernel};
use crate::support::{CLEAN, fixtures};

#[test]
fn a_session_has_its_order() {
    let mut server = Connection::start(&std::env::temp_dir(), &["--stdio"]);
    assert_eq!(server.request("shutdown", Value::Null)["error"]["code"], -32002);
    assert_eq!(server.request("initialize", json!({}))["result"]["serverInfo"]["name"], "ptxfmt");
    assert_eq!(server.request("initialize", json!({}))["error"]["code"], -32600);
    assert_eq!(server.request("shutdown", Value::Null).get("result"), Some(&Value::Null));
    assert_eq!(server.request("textDocument/hover", json!({}))["error"]["code"], -32600);
    server.notify("exit", Value::Null);
    assert_eq!(server.finish(), Some(0));
}

#[test]
fn a_server_that_only_lints_claims_nothing_else() {
    let editor = Editor::start(json!({ "initializationOptions": { "lintOnly": true } }), &[]);
    let claimed: Vec<_> = editor.introduction["capabilities"].as_object().unwrap().keys().collect();
    assert_eq!(
        claimed.iter().filter(|it| it.ends_with("Provider")).collect::<Vec<_>>(),
        [&"codeActionProvider"]
    );
}

#[test]
fn it_ends_with_its_input_even_within_a_message() {
    let mut editor = Editor::new();
    editor.server.write(b"Content-Length: 99999999999999\r\n\r\n{");
    assert_eq!(editor.server.finish(), Some(1));
}

#[test]
fn bad_requests_get_errors_and_the_session_goes_on() {
    let mut editor = Editor::with(CLEAN);
    let server = &mut editor.server;
    assert_eq!(server.request("no/such", json!({}))["error"]["code"], -32601);
    assert_eq!(server.request("textDocument/hover", json!([1]))["error"]["code"], -32602);
    let closed = json!({ "textDocument": { "uri": "file:///b.ptx" } });
    assert_eq!(server.request("textDocument/foldingRange", closed)["error"]["code"], -32602);
    for (body, code) in [(&b"{\"id\": "[..], -32700), (b"7", -32600), (b"{\"id\":\"x\"}", -32600)] {
        server.send(body);
        server.wait_for(|message| message["error"]["code"] == code);
    }
    server.notify("textDocument/didChange", json!({ "textDocument": 3 }));
    server.wait_for(|message| message["method"] == "window/logMessage");
    server.notify("$/cancelRequest", json!({ "id": 99 }));
    server.write(b"noise\r\n\r\nContent-Length: many\r\n\r\n{}");
    let far = json!({ "line": u32::MAX, "character": u32::MAX });
    let params = json!({ "textDocument": { "uri": editor.uri }, "position": far });
    assert_eq!(server.request("textDocument/hover", params).get("result"), Some(&Value::Null));
    assert_eq!(editor.format(), json!([]));
}

#[test]
fn a_change_with_a_malformed_range_is_not_taken_for_the_whole_text() {
    let mut editor = Editor::with(CLEAN);
    editor.change(json!([{ "range": { "start": { "line": -1 } }, "text": "ret ;" }]));
    assert_eq!(editor.format(), json!([]));
}

#[test]
fn text_that_is_not_unicode_keeps_its_width() {
    let mut editor = Editor::with("");
    let message = json!({ "method": "textDocument/didChange", "params": {
        "textDocument": { "uri": editor.uri, "version": 2 },
        "contentChanges": [{ "text": kernel("/*HALF*/ rte;") }],
    }});
    let message = message.to_string();
    let (before, after) = message.split_once("HALF").unwrap();
    editor
        .server
        .send(&[before.as_bytes(), b"\\ud83d\xe9\\ud83d\\ude00", after.as_bytes()].concat());
    editor.version = 2;
    let found = editor.diagnostics();
    assert_eq!(found.last().unwrap()["range"]["start"], json!({ "line": 6, "character": 9 }));
}

#[test]
fn the_position_encoding_is_negotiated() {
    for (offered, chosen, column) in [
        (json!(null), "utf-16", 8),
        (json!(["utf-7", "utf-8", "utf-16"]), "utf-8", 11),
        (json!(["utf-32"]), "utf-32", 7),
    ] {
        let capabilities = json!({ "general": { "positionEncodings": offered } });
        let mut editor = Editor::start(json!({ "capabilities": capabilities }), &[]);
        assert_eq!(editor.introduction["capabilities"]["positionEncoding"], chosen);
        let unknown = |it: &Value| it["code"] == "unknown-instruction";
        let found = editor.open("a.ptx", &kernel("/*é😀*/ rte;")).diagnostics();
        let range = &found.iter().find(|it| unknown(it)).unwrap()["range"];
        assert_eq!(range["start"]["character"], column);
        editor.change(json!([{ "range": range, "text": "ret" }]));
        assert!(!editor.diagnostics().iter().any(unknown));
    }
}

/// The edits that format the server's text have to format the editor's.
#[test]
fn random_edits_keep_the_server_in_step() {
    const PIECES: &[&str] = &["", " ", "\n", "\r", "\r\n", "\n\n ", "é", "😀", "x", "\t"];
    let mut random = fastrand::Rng::with_seed(4);
    let mut editor = Editor::with("/*\n*/ret ;");
    for _ in 0..200 {
        let mut changes = Vec::new();
        for _ in 0..random.usize(1..5) {
            let text = &editor.text;
            let is_position =
                |&at: &usize| text.is_char_boundary(at) && text.as_bytes()[at - 1..=at] != *b"\r\n";
            let places: Vec<usize> = (2..=text.len() - 7).filter(is_position).collect();
            let start = random.usize(..places.len());
            let range = places[start]..places[(start + random.usize(..3)).min(places.len() - 1)];
            let new = PIECES[random.usize(..PIECES.len())].repeat(random.usize(1..3));
            changes.push(json!({ "range": editor.range(range.clone()), "text": new }));
            editor.text.replace_range(range, &new);
        }
        editor.change(changes.into());
        let edits = editor.format();
        assert_eq!(editor.edited(&edits), super::formatting::formatted(&editor.text));
    }
}

#[test]
fn a_stray_carriage_return_ends_no_line_in_editors_that_show_it() {
    let mut editor = Editor::start(json!({ "clientInfo": { "name": "Neovim" } }), &[]);
    editor.open("a.ptx", &kernel("\r ret;\r"));
    let end = json!({ "line": 6, "character": 7 });
    editor.change(json!([{ "range": { "start": end, "end": end }, "text": "rte;" }]));
    let found = editor.diagnostics();
    let unknown = found.iter().find(|it| it["code"] == "unknown-instruction").unwrap();
    assert_eq!(unknown["range"]["start"], end);
}

#[test]
fn every_request_is_answered_on_half_typed_code() {
    let (mut editor, mut random) = (Editor::new(), fastrand::Rng::with_seed(9));
    for path in fixtures("") {
        let whole = String::from_utf8_lossy(&std::fs::read(path).unwrap()).into_owned();
        let cut = whole.floor_char_boundary(random.usize(..=whole.len().min(3000)));
        let resumed = whole.floor_char_boundary(cut + random.usize(..40));
        let end = whole.floor_char_boundary(resumed + random.usize(..1000));
        editor.open("a.ptx", &format!("{}‸{}", &whole[..cut], &whole[resumed..end]));
        let params = json!({
            "range": editor.range(0..editor.cursor),
            "context": { "diagnostics": [], "includeDeclaration": true, "triggerKind": 1, "isRetrigger": false },
            "options": { "tabSize": 4, "insertSpaces": true },
            "newName": "%new",
        });
        let methods = "hover definition references documentHighlight documentSymbol foldingRange \
            completion signatureHelp semanticTokens/full semanticTokens/range codeAction rangeFormatting";
        for method in methods.split(' ') {
            editor.ask(method, params.clone());
        }
        assert_ne!(editor.try_to("rename", params)["error"]["code"], -32603, "{}", editor.text);
        assert!(editor.diagnostics().iter().all(|it| it["code"].is_string()), "{}", editor.text);
    }
}
