use serde_json::{Value, json};

use super::{Editor, kernel};

const IGNORING: &str = "[lint]\nignore = [\"unknown-instruction\"]\n";

#[test]
fn the_nearest_file_governs_and_excludes() {
    let mut editor = Editor::new();
    editor.write("ptxfmt.toml", "exclude = [\"my gen/\"]\n[format]\nindent-width = 2\n");
    let edits = editor.open("src/a.ptx", &kernel("rte;")).format();
    assert_eq!(editor.edited(&edits), kernel("  rte;"));
    let edits = editor.open_as("untitled:Untitled-1", "ptx", &kernel("rte;")).format();
    assert_eq!(editor.edited(&edits), kernel("  rte;"));

    assert!(editor.open("my%20gen/a.ptx", &kernel("rte;")).diagnostics().is_empty());
    assert_eq!(editor.format(), Value::Null);
    assert_ne!(editor.ask("documentSymbol", json!({})), json!([]));
}

#[test]
fn a_change_is_seen_although_the_editor_says_nothing() {
    let mut editor = Editor::with(&kernel("rte;"));
    assert_eq!(editor.rules(), ["unknown-instruction"]);
    editor.write("ptxfmt.toml", IGNORING);
    assert!(editor.rules().is_empty());
    std::fs::remove_file(editor.folder.path().join("ptxfmt.toml")).unwrap();
    assert_eq!(editor.rules(), ["unknown-instruction"]);
    assert!(editor.server.unread.is_empty(), "it asked for a watcher that the editor lacks");
}

#[test]
fn an_editor_that_can_watch_is_asked_to() {
    let workspace = json!({ "didChangeWatchedFiles": { "dynamicRegistration": true } });
    let mut editor = Editor::start(json!({ "capabilities": { "workspace": workspace } }), &[]);
    let request = editor.server.wait_for(|it| it["method"] == "client/registerCapability");
    let options = &request["params"]["registrations"][0]["registerOptions"];
    assert_eq!(options["watchers"][0]["globPattern"], "**/ptxfmt.toml");
}

#[test]
fn a_bad_file_is_shown_once_and_stops_only_formatting() {
    let mut editor = Editor::new();
    editor.write("ptxfmt.toml", "[format]\nindent = 2\n");
    assert_eq!(editor.open("a.ptx", &kernel("rte;")).rules(), ["unknown-instruction"]);
    let shown = editor.server.wait_for(|it| it["method"] == "window/showMessage");
    assert!(
        shown["params"]["message"].as_str().unwrap().contains("ptxfmt.toml:2:1: unknown field")
    );
    let is_of_config =
        |it: &Value| it["params"]["uri"].as_str().is_some_and(|uri| uri.ends_with("ptxfmt.toml"));
    let published = editor.server.wait_for(is_of_config);
    assert_eq!(published["params"]["diagnostics"][0]["range"]["start"]["line"], 1);
    let options = json!({ "options": { "tabSize": 4, "insertSpaces": true } });
    assert_eq!(editor.try_to("formatting", options)["error"]["code"], -32803);
    assert!(editor.server.unread.is_empty());

    editor.write("ptxfmt.toml", IGNORING);
    assert_eq!(editor.server.wait_for(is_of_config)["params"]["diagnostics"], json!([]));
    assert!(editor.rules().is_empty());
}

#[test]
fn options_on_the_command_line_apply() {
    let mut editor = Editor::start(json!({}), &["--ignore", "spec", "--config", "other.toml"]);
    editor.write("other.toml", "[format]\nuse-tabs = true\n");
    assert!(editor.open("a.ptx", &kernel("rte;")).rules().is_empty());
    let edits = editor.format();
    assert_eq!(editor.edited(&edits), kernel("\trte;"));
}

#[test]
fn a_stated_launch_applies_and_a_race_shows_both_source_positions() {
    let mut editor = Editor::with(
        &kernel(
            ".reg .b32 %t; .reg .pred %p; .shared .b32 cell;\n\
         mov.u32 %t, %tid.x; setp.eq.u32 %p, %t, 0;\n\
         .loc 1 4 5\n@%p st.shared.u32 [cell], %t;\n.loc 1 9 3\nld.shared.u32 %t, [cell];",
        )
        .replace(".entry", ".file 1 \"k.cu\"\n.entry"),
    );
    editor.write("ptxfmt.toml", "[launch.k]\nblock = [96]\n");
    let message = editor.diagnostics()[0]["message"].to_string();
    let parts = ["in a block of 96", "k.cu:4:5", "k.cu:9:3"];
    assert!(parts.iter().all(|it| message.contains(it)), "{message}");
    editor.write("ptxfmt.toml", "[launch.k]\nblock = [1]\n");
    assert!(editor.rules().is_empty());
}
