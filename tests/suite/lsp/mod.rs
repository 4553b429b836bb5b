//! The language server, driven over stdio as an editor drives it.

mod completion;
mod configuration;
mod connection;
mod diagnostics;
mod formatting;
mod hover;
mod navigation;
mod preprocessor;
mod protocol;
mod signature_help;
mod structure;

use std::fs;

use serde_json::{Value, json};

use self::connection::Connection;

const HEADER: &str = ".version 8.5\n.target sm_90\n.address_size 64\n\n";
/// Marks the cursor in a test's text.
const CURSOR: char = '‸';

/// A module of one kernel, whose body starts on line 6, counted from 0.
fn kernel(body: &str) -> String {
    format!("{HEADER}.entry k()\n{{\n{body}\n}}\n")
}

/// An editor with one document. It counts in UTF-16, with code of its own.
struct Editor {
    server: Connection,
    folder: tempfile::TempDir,
    introduction: Value,
    uri: String,
    text: String,
    cursor: usize,
    version: i32,
}

impl Editor {
    fn start(params: Value, options: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut server = Connection::start(folder.path(), options);
        let introduction = server.request("initialize", params)["result"].take();
        server.notify("initialized", json!({}));
        let (uri, text) = Default::default();
        Self { server, folder, introduction, uri, text, cursor: 0, version: 0 }
    }

    fn new() -> Self {
        let document = json!({
            "hover": { "contentFormat": ["markdown"] },
            "documentSymbol": { "hierarchicalDocumentSymbolSupport": true },
        });
        Self::start(json!({ "capabilities": { "textDocument": document } }), &[])
    }

    fn with(text: &str) -> Self {
        let mut editor = Self::new();
        editor.open("a.ptx", text);
        editor
    }

    fn uri_of(&self, name: &str) -> String {
        let folder = self.folder.path().to_str().unwrap().replace('\\', "/");
        format!("file:///{}/{name}", folder.trim_start_matches('/'))
    }

    fn write(&self, name: &str, text: &str) {
        // All at once, since the server may look at any time.
        let draft = self.folder.path().join("draft");
        fs::write(&draft, text).unwrap();
        fs::rename(draft, self.folder.path().join(name)).unwrap();
    }

    fn open(&mut self, name: &str, text: &str) -> &mut Self {
        self.open_as(&self.uri_of(name), "ptx", text)
    }

    fn open_as(&mut self, uri: &str, language: &str, text: &str) -> &mut Self {
        self.version += 1;
        (self.uri, self.cursor) = (uri.into(), text.find(CURSOR).unwrap_or(0));
        self.text = text.replace(CURSOR, "");
        let item = json!({ "uri": uri, "languageId": language, "version": self.version, "text": self.text });
        self.server.notify("textDocument/didOpen", json!({ "textDocument": item }));
        self
    }

    fn change(&mut self, changes: Value) {
        self.version += 1;
        let document = json!({ "uri": self.uri, "version": self.version });
        let params = json!({ "textDocument": document, "contentChanges": changes });
        self.server.notify("textDocument/didChange", params);
    }

    /// The next ones for the current version.
    fn diagnostics(&mut self) -> Vec<Value> {
        let is_it =
            |it: &Value| it["params"]["uri"] == self.uri && it["params"]["version"] == self.version;
        list(self.server.wait_for(is_it)["params"]["diagnostics"].take())
    }

    fn rules(&mut self) -> Vec<String> {
        strings(&self.diagnostics(), "code")
    }

    /// The response to a request about the document and the cursor.
    fn try_to(&mut self, method: &str, mut params: Value) -> Value {
        params["textDocument"] = json!({ "uri": self.uri });
        params["position"] = self.position(self.cursor);
        self.server.request(&format!("textDocument/{method}"), params)
    }

    #[track_caller]
    fn ask(&mut self, method: &str, params: Value) -> Value {
        let mut response = self.try_to(method, params);
        assert!(response.get("result").is_some(), "{method}: {response}\n{}", self.text);
        response["result"].take()
    }

    fn format(&mut self) -> Value {
        self.ask("formatting", json!({ "options": { "tabSize": 8, "insertSpaces": false } }))
    }

    fn line_starts(&self) -> Vec<usize> {
        let ends = self.text.match_indices(['\r', '\n']).map(|(at, _)| at);
        let ends = ends.filter(|&at| !self.text[at..].starts_with("\r\n"));
        std::iter::once(0).chain(ends.map(|at| at + 1)).collect()
    }

    fn position(&self, offset: usize) -> Value {
        let starts = self.line_starts();
        let line = starts.partition_point(|&start| start <= offset) - 1;
        json!({ "line": line, "character": self.text[starts[line]..offset].encode_utf16().count() })
    }

    fn range(&self, range: std::ops::Range<usize>) -> Value {
        json!({ "start": self.position(range.start), "end": self.position(range.end) })
    }

    /// It insists on positions that lie in the text.
    fn bytes(&self, range: &Value) -> std::ops::Range<usize> {
        let starts = self.line_starts();
        let offset = |position: &Value| {
            let start = starts[position["line"].as_u64().unwrap() as usize];
            let line = self.text[start..].split(['\r', '\n']).next().unwrap();
            let units: Vec<u16> = line.encode_utf16().collect();
            let before = &units[..position["character"].as_u64().unwrap() as usize];
            start + String::from_utf16(before).unwrap().len()
        };
        offset(&range["start"])..offset(&range["end"])
    }

    fn covered(&self, range: &Value) -> &str {
        &self.text[self.bytes(range)]
    }

    fn edited(&self, edits: &Value) -> String {
        let (mut text, mut copied) = (String::new(), 0);
        for edit in edits.as_array().unwrap() {
            let range = self.bytes(&edit["range"]);
            text = text + &self.text[copied..range.start] + edit["newText"].as_str().unwrap();
            copied = range.end;
        }
        text + &self.text[copied..]
    }

    fn after(&self, workspace_edit: &Value) -> String {
        self.edited(&workspace_edit["changes"][&self.uri])
    }
}

fn list(value: Value) -> Vec<Value> {
    serde_json::from_value(value).unwrap()
}

fn strings(values: &[Value], key: &str) -> Vec<String> {
    values.iter().map(|value| value[key].as_str().unwrap_or_default().into()).collect()
}
