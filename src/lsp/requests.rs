//! What the server can do, and the function that answers each request.

use gen_lsp_types::{self as lsp, LspRequestMethod as Method, TextDocumentSyncKind, Uri};
use lsp_server::ErrorCode;
use serde_json::{Value, json};

use super::client::Client;
use super::code_actions::{self, FIX_ALL, QUICK_FIX};
use super::document::View;
use super::transport::{Answer, error, success};
use super::workspace::Workspace;
use super::{
    completion, folding, formatting, hover, navigation, outline, rename, semantic_tokens,
    signature_help, survive,
};
use crate::config::Language;

/// The answer to `initialize`.
pub fn introduction(client: Client) -> Value {
    let mut capabilities = json!({
        "documentFormattingProvider": true,
        "documentRangeFormattingProvider": true,
        "hoverProvider": true,
        "definitionProvider": true,
        "referencesProvider": true,
        "documentHighlightProvider": true,
        "renameProvider": { "prepareProvider": true },
        "documentSymbolProvider": true,
        "foldingRangeProvider": true,
        "completionProvider": { "triggerCharacters": [".", "%", "$", "[", "@"] },
        "signatureHelpProvider": { "triggerCharacters": [" ", ","] },
        "semanticTokensProvider": {
            "legend": {
                "tokenTypes": semantic_tokens::TYPES,
                "tokenModifiers": semantic_tokens::MODIFIERS,
            },
            "full": true,
            "range": true,
        },
    });
    if client.lint_only {
        capabilities = json!({});
    }
    capabilities["positionEncoding"] = client.position_encoding().into();
    capabilities["textDocumentSync"] =
        json!({ "openClose": true, "change": TextDocumentSyncKind::Incremental, "save": true });
    capabilities["codeActionProvider"] = json!({ "codeActionKinds": [QUICK_FIX, FIX_ALL] });
    let server = json!({ "name": "ptxfmt", "version": env!("CARGO_PKG_VERSION") });
    json!({ "serverInfo": server, "capabilities": capabilities })
}

pub fn answer(workspace: &Workspace, method: &str, params: Value) -> Answer {
    let call = Call { workspace, params };
    match Method::from(method) {
        Method::TextDocumentFormatting => {
            call.on_ptx::<lsp::DocumentFormattingRequest>(|view, _| formatting::format(view, None))
        }
        Method::TextDocumentRangeFormatting => {
            call.on_ptx::<lsp::DocumentRangeFormattingRequest>(|view, params| {
                formatting::format(view, Some(params.range))
            })
        }
        Method::TextDocumentCodeAction => call.on_any::<lsp::CodeActionRequest>(|view, params| {
            Ok(Some(code_actions::code_actions(view, &params)))
        }),
        Method::TextDocumentHover => call.on_ptx::<lsp::HoverRequest>(|view, params| {
            Ok(hover::hover(view, view.offset(&params.text_document_position_params)))
        }),
        Method::TextDocumentDefinition => call.on_ptx::<lsp::DefinitionRequest>(|view, params| {
            Ok(navigation::definition(view, view.offset(&params.text_document_position_params)))
        }),
        Method::TextDocumentReferences => call.on_ptx::<lsp::ReferencesRequest>(|view, params| {
            let offset = view.offset(&params.text_document_position_params);
            Ok(navigation::references(view, offset, params.context.include_declaration))
        }),
        Method::TextDocumentDocumentHighlight => {
            call.on_ptx::<lsp::DocumentHighlightRequest>(|view, params| {
                Ok(navigation::highlights(view, view.offset(&params.text_document_position_params)))
            })
        }
        Method::TextDocumentPrepareRename => {
            call.on_ptx::<lsp::PrepareRenameRequest>(|view, params| {
                rename::prepare(view, view.offset(&params.text_document_position_params))
            })
        }
        Method::TextDocumentRename => call.on_ptx::<lsp::RenameRequest>(|view, params| {
            rename::rename(
                view,
                view.offset(&params.text_document_position_params),
                &params.new_name,
            )
        }),
        Method::TextDocumentDocumentSymbol => {
            call.on_ptx::<lsp::DocumentSymbolRequest>(|view, _| Ok(Some(outline::symbols(view))))
        }
        Method::TextDocumentFoldingRange => {
            call.on_ptx::<lsp::FoldingRangeRequest>(|view, _| Ok(Some(folding::ranges(view))))
        }
        Method::TextDocumentCompletion => call.on_ptx::<lsp::CompletionRequest>(|view, params| {
            Ok(Some(
                completion::complete(view, view.offset(&params.text_document_position_params))
                    .into(),
            ))
        }),
        Method::TextDocumentSignatureHelp => {
            call.on_ptx::<lsp::SignatureHelpRequest>(|view, params| {
                Ok(signature_help::signature_help(
                    view,
                    view.offset(&params.text_document_position_params),
                ))
            })
        }
        Method::TextDocumentSemanticTokensFull => {
            call.on_ptx::<lsp::SemanticTokensRequest>(|view, _| {
                Ok(Some(semantic_tokens::tokens(view, None)))
            })
        }
        Method::TextDocumentSemanticTokensRange => {
            call.on_ptx::<lsp::SemanticTokensRangeRequest>(|view, params| {
                Ok(Some(semantic_tokens::tokens(view, Some(params.range))))
            })
        }
        _ => Err(error(ErrorCode::MethodNotFound, format!("ptxfmt has no method `{method}`"))),
    }
}

struct Call<'a> {
    workspace: &'a Workspace<'a>,
    params: Value,
}

impl Call<'_> {
    /// A document in another language gets `null`, which leaves the answer to its own language server.
    fn on_ptx<R: lsp::Request<Result: Default>>(
        self,
        handle: impl FnOnce(&View, R::Params) -> Result<R::Result, String>,
    ) -> Answer {
        self.on_any::<R>(|view, params| match view.document.language {
            Language::Ptx => handle(view, params),
            Language::Host(_) => Ok(R::Result::default()),
        })
    }

    fn on_any<R: lsp::Request>(
        self,
        handle: impl FnOnce(&View, R::Params) -> Result<R::Result, String>,
    ) -> Answer {
        let uri = Uri::from(self.params["textDocument"]["uri"].as_str().unwrap_or_default());
        let params = serde_json::from_value(self.params)
            .map_err(|cause| error(ErrorCode::InvalidParams, cause))?;
        let document = (self.workspace.document(&uri))
            .ok_or_else(|| error(ErrorCode::InvalidParams, format!("{uri} is not open")))?;
        let result = survive(|| handle(&document.view(), params))
            .map_err(|failure| error(ErrorCode::InternalError, failure))?
            .map_err(|reason| error(ErrorCode::RequestFailed, reason))?;
        success(result)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lint::Selection;
    use crate::lsp::Overrides;

    #[test]
    fn a_panic_fails_only_its_request() {
        let (current_folder, config, selected) = Default::default();
        let overrides = Overrides {
            environment: Default::default(),
            deployment: Default::default(),
            current_folder,
            config,
            selected,
            added: Selection::none(),
            ignored: Selection::none(),
        };
        let mut workspace = Workspace::new(&Value::Null, &overrides);
        workspace.open(lsp::TextDocumentItem::new(
            "a".into(),
            "ptx".to_owned().into(),
            1,
            String::new(),
        ));
        let params = json!({ "textDocument": { "uri": "a" } });
        let call = Call { workspace: &workspace, params: params.clone() };
        let failure = call.on_any::<lsp::FoldingRangeRequest>(|_, _| panic!("bug")).unwrap_err();
        assert_eq!(failure.code, ErrorCode::InternalError as i32);
        assert_eq!(answer(&workspace, "textDocument/foldingRange", params).unwrap(), "[]");
    }
}
