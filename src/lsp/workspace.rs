//! The open documents, and what the editor has been told of them.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use gen_lsp_types::{
    Diagnostic, DidChangeTextDocumentParams, MessageType, PublishDiagnosticsNotification,
    PublishDiagnosticsParams, ShowMessageNotification, ShowMessageParams, TextDocumentItem, Uri,
};
use serde_json::Value;

use super::client::Client;
use super::document::Document;
use super::settings::{Configuration, Overrides};
use super::transport::notify;
use super::{diagnostics, survive, uri};
use crate::config::{self, Language};
use crate::report::text::visible_message;

pub struct Workspace<'a> {
    pub client: Client,
    overrides: &'a Overrides,
    root: PathBuf,
    documents: HashMap<Uri, Document>,
    bad_configs: BTreeMap<PathBuf, Arc<config::Error>>,
}

impl<'a> Workspace<'a> {
    /// From the parameters of `initialize`.
    pub fn new(params: &Value, overrides: &'a Overrides) -> Self {
        let root = params["workspaceFolders"][0]["uri"].as_str().or(params["rootUri"].as_str());
        let root = root.and_then(|root| uri::to_path(&root.into()));
        Self {
            client: Client::of(params),
            overrides,
            root: root.unwrap_or_else(|| overrides.current_folder.clone()),
            documents: HashMap::new(),
            bad_configs: BTreeMap::new(),
        }
    }

    pub fn document(&self, uri: &Uri) -> Option<&Document> {
        self.documents.get(uri)
    }

    pub fn open(&mut self, item: TextDocumentItem) {
        self.documents.insert(item.uri.clone(), Document::open(item, self.client, &self.root));
    }

    pub fn change(&mut self, params: &DidChangeTextDocumentParams) -> io::Result<()> {
        let uri = &params.text_document.text_document_identifier.uri;
        let Some(document) = self.documents.get_mut(uri) else { return Ok(()) };
        let change = || document.change(params.text_document.version, &params.content_changes);
        // Edits to a text that is out of step would spoil the editor's.
        survive(change).or_else(|failure| {
            show_error(&format!("open {uri} again: {failure}"))?;
            self.close(uri.clone())
        })
    }

    pub fn close(&mut self, uri: Uri) -> io::Result<()> {
        self.documents.remove(&uri).map_or(Ok(()), |_| publish(uri, None, Vec::new()))
    }

    /// A file has changed, and any document that includes one may have other findings.
    pub fn forget_headers(&mut self) {
        let is_includer =
            |it: &&mut Document| it.language == Language::Ptx && it.text.contains("include");
        self.documents.values_mut().filter(is_includer).for_each(|it| it.findings = None);
    }

    /// Reads the configuration again, and publishes the diagnostics that may have changed.
    pub fn refresh(&mut self) -> io::Result<()> {
        let mut configuration = Configuration::read(self.overrides);
        for document in self.documents.values_mut() {
            let settings = configuration.settings(&document.path);
            if settings.is_included {
                document.language = Language::Ptx;
            }
            if settings != document.settings {
                (document.settings, document.findings) = (settings, None);
            }
        }
        self.report_bad_configs()?;
        for document in self.documents.values_mut().filter(|it| it.findings.is_none()) {
            let (findings, shown) = survive(|| {
                let findings = diagnostics::find(document);
                let shown = diagnostics::of_findings(&document.view(), &findings);
                (findings, shown)
            })
            .unwrap_or_else(|failure| (Vec::new(), vec![diagnostics::of_failure(failure)]));
            document.findings = Some(findings);
            publish(document.uri.clone(), Some(document.version), shown)?;
        }
        Ok(())
    }

    /// Each error is shown once, and stays as a diagnostic of its file until it is mended.
    fn report_bad_configs(&mut self) -> io::Result<()> {
        let errors = self.documents.values().filter_map(|document| document.settings.error.clone());
        let located = |path| config::absolute(&self.overrides.current_folder, path);
        let errors: Vec<_> = errors.collect();
        let now: BTreeMap<_, _> = errors.iter().map(|it| (located(&it.path), it.clone())).collect();
        for path in self.bad_configs.keys().filter(|&path| !now.contains_key(path)) {
            publish(uri::of_path(path), None, Vec::new())?;
        }
        for (path, error) in now.iter().filter(|it| self.bad_configs.get(it.0) != Some(it.1)) {
            show_error(&error.to_string())?;
            publish(uri::of_path(path), None, vec![diagnostics::of_config(error, self.client)])?;
        }
        self.bad_configs = now;
        Ok(())
    }
}

fn publish(uri: Uri, version: Option<i32>, diagnostics: Vec<Diagnostic>) -> io::Result<()> {
    notify::<PublishDiagnosticsNotification>(PublishDiagnosticsParams { uri, version, diagnostics })
}

fn show_error(message: &str) -> io::Result<()> {
    let message = visible_message(message).into();
    notify::<ShowMessageNotification>(ShowMessageParams::new(MessageType::Error, message))
}
