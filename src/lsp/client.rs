//! What the editor has said that it can do.

use serde_json::Value;

use crate::source::lines::Unit;

/// Against the protocol, these editors show a stray carriage return as a character.
const SHOWING_CARRIAGE_RETURNS: [&str; 4] = ["Neovim", "helix", "Eglot", "vim-lsp"];

#[derive(Clone, Copy)]
pub struct Client {
    pub unit: Unit,
    pub shows_carriage_returns: bool,
    pub watches_files: bool,
    /// Whether it wants only diagnostics and fixes, since another server does the rest.
    pub lint_only: bool,
    pub markdown: bool,
    /// Whether a parameter of a signature may be given by where it is in the label.
    pub parameter_offsets: bool,
    pub nested_symbols: bool,
}

impl Client {
    /// Reads the parameters of `initialize`. What is missing or malformed counts as not supported.
    pub fn of(params: &Value) -> Self {
        let capabilities = &params["capabilities"];
        let encodings = capabilities["general"]["positionEncodings"].as_array();
        let unit = encodings.into_iter().flatten().find_map(|offered| {
            [Unit::Byte, Unit::Utf16, Unit::Character].into_iter().find(|&it| offered == name(it))
        });
        let document = &capabilities["textDocument"];
        let formats = document["hover"]["contentFormat"].as_array();
        let editor = &params["clientInfo"]["name"];
        Self {
            unit: unit.unwrap_or(Unit::Utf16),
            shows_carriage_returns: SHOWING_CARRIAGE_RETURNS.iter().any(|name| editor == name),
            lint_only: params["initializationOptions"]["lintOnly"] == true,
            markdown: formats.is_some_and(|formats| formats.iter().any(|it| it == "markdown")),
            parameter_offsets: document["signatureHelp"]["signatureInformation"]["parameterInformation"]
                ["labelOffsetSupport"]
                == true,
            nested_symbols: document["documentSymbol"]["hierarchicalDocumentSymbolSupport"] == true,
            watches_files: capabilities["workspace"]["didChangeWatchedFiles"]["dynamicRegistration"]
                == true,
        }
    }

    pub fn position_encoding(self) -> &'static str {
        name(self.unit)
    }
}

fn name(unit: Unit) -> &'static str {
    match unit {
        Unit::Byte => "utf-8",
        Unit::Utf16 => "utf-16",
        Unit::Character => "utf-32",
    }
}
