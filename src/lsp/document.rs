//! One open document.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use gen_lsp_types::{
    Location, TextDocumentContentChangeEvent, TextDocumentItem, TextDocumentPositionParams,
    TextEdit, Uri, WorkspaceEdit,
};

use super::client::Client;
use super::edits::Edit;
use super::positions::{self, CarriageReturn, Positions};
use super::settings::Settings;
use super::uri;
use crate::config::Language;
use crate::diagnostic::Finding;
use crate::engine;
use crate::inline_asm::Host;
use crate::source::{SourceFile, Span};

pub struct Document {
    pub uri: Uri,
    /// Where it is or, if it is not a file, where a new file in the workspace would be.
    pub path: PathBuf,
    pub language: Language,
    /// Whether its name or the editor says that it is PTX.
    is_called_ptx: bool,
    pub version: i32,
    pub text: String,
    pub client: Client,
    pub settings: Settings,
    /// `None` while the editor has yet to hear of a change in them.
    pub findings: Option<Vec<Finding>>,
    /// See [`CarriageReturn::layout`], if that differs from the text.
    layout: Option<Vec<u8>>,
}

impl Document {
    pub fn open(item: TextDocumentItem, client: Client, root: &Path) -> Self {
        let announced = match item.language_id.to_string().as_str() {
            "c" | "cpp" | "c++" | "cuda" | "cuda-cpp" | "objective-c" | "objective-cpp" => {
                Language::Host(Host::Cpp)
            }
            "python" => Language::Host(Host::Python),
            "rust" => Language::Host(Host::Rust),
            _ => Language::Ptx,
        };
        let path = uri::to_path(&item.uri);
        let named = Language::of(path.as_deref().unwrap_or(Path::new(&item.uri.0)));
        let is_called_ptx = named == Some(Language::Ptx) || item.language_id.to_string() == "ptx";
        let mut document = Self {
            uri: item.uri,
            is_called_ptx,
            path: path.unwrap_or_else(|| root.join("untitled")),
            language: named.unwrap_or(announced),
            version: item.version,
            text: String::new(),
            client,
            settings: Settings::default(),
            findings: None,
            layout: None,
        };
        document.set_text(item.text);
        document
    }

    pub fn change(&mut self, version: i32, changes: &[TextDocumentContentChangeEvent]) {
        self.version = version;
        self.set_text(positions::apply(&self.text, changes, self.client));
    }

    fn set_text(&mut self, text: String) {
        self.layout = match CarriageReturn::of(&text, self.client).layout(&text) {
            Cow::Borrowed(_) => None,
            Cow::Owned(layout) => Some(layout),
        };
        (self.text, self.findings) = (text, None);
    }

    /// Whether it may be formatted or fixed as a whole, as an editor does unasked on saving.
    pub fn is_surely_ptx(&self) -> bool {
        self.is_called_ptx
            || self.settings.is_included
            || engine::starts_as_ptx(self.text.as_bytes())
    }

    pub fn view(&self) -> View<'_> {
        let source = self.text.as_bytes();
        let positions = Positions::new(self.layout.as_deref().unwrap_or(source), self.client.unit);
        View { document: self, source, positions }
    }
}

/// A document, for the time of one request.
pub struct View<'a> {
    pub document: &'a Document,
    pub source: &'a [u8],
    pub positions: Positions<'a>,
}

impl View<'_> {
    pub fn offset(&self, place: &TextDocumentPositionParams) -> u32 {
        self.positions.offset(place.position)
    }

    pub fn location(&self, span: Span) -> Location {
        Location::new(self.document.uri.clone(), self.positions.range(span))
    }

    /// A place in an included file, or else in the document.
    pub fn location_in(&self, file: Option<&SourceFile>, span: Span) -> Location {
        let Some(file) = file else { return self.location(span) };
        let positions = Positions::new(&file.text, self.document.client.unit);
        Location::new(uri::of_path(&file.path), positions.range(span))
    }

    pub fn text_edits<'e>(&self, edits: impl IntoIterator<Item = Edit<'e>>) -> Vec<TextEdit> {
        let convert = |edit: Edit| {
            TextEdit::new(self.positions.range(edit.span), String::from_utf8_lossy(edit.new).into())
        };
        edits.into_iter().map(convert).collect()
    }

    pub fn workspace_edit<'e>(&self, edits: impl IntoIterator<Item = Edit<'e>>) -> WorkspaceEdit {
        let changes = HashMap::from([(self.document.uri.clone(), self.text_edits(edits))]);
        WorkspaceEdit { changes: Some(changes), ..WorkspaceEdit::default() }
    }
}
