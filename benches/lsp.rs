//! Times the language server through its pipes, beside `ptxas`.
//!
//! `cargo bench --bench lsp`

#[allow(dead_code)]
#[path = "../tests/suite/lsp/connection.rs"]
mod connection;
mod support;

use std::path::Path;

use connection::Connection;
use serde_json::{Value, json};
use support::process::{self, Trial};
use support::{inputs, timing};

const ROUNDS: usize = 11;
const URI: &str = "untitled:a.ptx";

struct Session {
    server: Connection,
    text: String,
    version: usize,
}

impl Session {
    fn open(folder: &Path, text: String) -> Self {
        let mut server = Connection::start(folder, &[]);
        server.request("initialize", json!({ "capabilities": {} }));
        let item = json!({ "uri": URI, "languageId": "ptx", "version": 0, "text": text });
        server.notify("textDocument/didOpen", json!({ "textDocument": item }));
        let mut session = Self { server, text, version: 0 };
        assert_eq!(session.errors(), 0);
        session
    }

    fn errors(&mut self) -> usize {
        let published = self.server.wait_for(|it| it["params"]["version"] == self.version);
        let diagnostics = published["params"]["diagnostics"].as_array().unwrap();
        diagnostics.iter().filter(|diagnostic| diagnostic["severity"] == 1).count()
    }

    /// Where `needle` first ends after the middle of the text.
    fn after(&self, needle: &str) -> (usize, usize) {
        let middle = self.text.len() / 2;
        let before =
            &self.text[..middle + self.text[middle..].find(needle).unwrap() + needle.len()];
        (before.matches('\n').count(), before.len() - before.rfind('\n').unwrap() - 1)
    }

    /// Seconds from typing a stray character to its error, and from deleting it to none.
    fn edit(&mut self) -> [f64; 2] {
        let (line, column) = self.after(",");
        [(0, "?", 1), (1, "", 0)].map(|(deleted, text, errors)| {
            self.version += 1;
            let range = json!({ "start": at(line, column), "end": at(line, column + deleted) });
            let params = json!({
                "textDocument": { "uri": URI, "version": self.version },
                "contentChanges": [{ "range": range, "text": text }],
            });
            timing::seconds(|| {
                self.server.notify("textDocument/didChange", params);
                assert_eq!(self.errors().min(1), errors);
            })
        })
    }

    fn request(&mut self, method: &str, needle: &str) -> f64 {
        let (line, column) = self.after(needle);
        let params = json!({
            "textDocument": { "uri": URI },
            "position": at(line, column),
            "range": { "start": at(line, 0), "end": at(line + 60, 0) },
            "context": { "includeDeclaration": true, "diagnostics": [], "triggerKind": 1 },
            "options": { "tabSize": 4, "insertSpaces": true },
            "newName": "%renamed",
        });
        let method = format!("textDocument/{method}");
        let mut ask = || {
            let response = self.server.request(&method, params.clone());
            assert!(!response["result"].is_null(), "{method}: {response}");
        };
        timing::median((0..ROUNDS).map(|_| timing::seconds(&mut ask)).collect())
    }
}

fn at(line: usize, column: usize) -> Value {
    json!({ "line": line, "character": column })
}

fn main() {
    if process::launch_if_asked() {
        return;
    }
    let (folder, path) = (tempfile::tempdir().unwrap(), &inputs::typical(1_000_000));
    let mut session = Session::open(folder.path(), std::fs::read_to_string(path).unwrap());
    let [ptxas] = process::race(ROUNDS, [Trial::ptxas(path)]);
    let row = |name: &str, seconds: f64| {
        println!("| {name} | {:.1} | {:.1}× |", seconds * 1e3, ptxas.wall / seconds);
    };
    println!("| On {:.1} MB | ms | `ptxas` wall |\n|---|--:|--:|", inputs::size(path) as f64 / 1e6);
    let edits: Vec<[f64; 2]> = (0..ROUNDS).map(|_| session.edit()).collect();
    let slower = edits.iter().map(|[breaking, mending]| breaking.max(*mending));
    row("From an edit to its diagnostics", timing::median(slower.collect()));
    for method in ["hover", "completion", "rename", "semanticTokens/full", "formatting"] {
        row(&format!("`{method}`"), session.request(method, ", %r"));
    }
}
