//! Times the language server through its pipes, beside `ptxas`, which must be on the PATH.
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

const BYTES: usize = 1 << 20;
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

fn diagnostics(folder: &Path) {
    println!("| Edit to diagnostics | Breaking, ms | Mending, ms | `ptxas`, ms | Ratio |");
    println!("|---|--:|--:|--:|--:|");
    for (name, make) in inputs::SHAPES {
        let (path, text) = (folder.join("a.ptx"), make(BYTES));
        std::fs::write(&path, &text).unwrap();
        let mut session = Session::open(folder, text);
        let mut round = || {
            let [ptxas] = process::race(1, [Trial::ptxas(&path)]);
            let [breaking, mending] = session.edit();
            [breaking, mending, ptxas.wall]
        };
        let rounds: Vec<[f64; 3]> = (0..ROUNDS).map(|_| round()).collect();
        let [breaking, mending, ptxas] =
            [0, 1, 2].map(|part| 1e3 * timing::median(rounds.iter().map(|it| it[part]).collect()));
        let ratio = breaking.max(mending) / ptxas;
        println!("| {name} | {breaking:.1} | {mending:.1} | {ptxas:.0} | {ratio:.3} |");
    }
}

fn requests(folder: &Path) {
    const REGISTER: &str = "mul.wide.u32 \t%rd";
    println!("\n| Request, ms | Compiler output | One huge function |\n|---|--:|--:|");
    let mut sessions =
        [inputs::compiled, inputs::one_function].map(|make| Session::open(folder, make(BYTES)));
    for (method, subject, needle) in [
        ("hover", " of a register", REGISTER),
        ("hover", " of an instruction", "ld.global"),
        ("completion", " of a name", REGISTER),
        ("completion", " of a modifier", "ld.global."),
        ("definition", "", REGISTER),
        ("references", "", REGISTER),
        ("documentHighlight", "", REGISTER),
        ("rename", "", REGISTER),
        ("codeAction", "", REGISTER),
        ("documentSymbol", "", REGISTER),
        ("foldingRange", "", REGISTER),
        ("semanticTokens/range", ", 60 lines", REGISTER),
        ("semanticTokens/full", "", REGISTER),
        ("rangeFormatting", ", 60 lines", REGISTER),
        ("formatting", ", every line changed", REGISTER),
    ] {
        let [many, one] = sessions.each_mut().map(|it| 1e3 * it.request(method, needle));
        println!("| `{method}`{subject} | {many:.1} | {one:.1} |");
    }
}

fn main() {
    if !process::launch_if_asked() {
        let folder = tempfile::tempdir().unwrap();
        diagnostics(folder.path());
        requests(folder.path());
    }
}
