//! The life of a session, from `initialize` to `exit`.

use std::io;
use std::sync::mpsc::RecvTimeoutError;
use std::time::Duration;

use gen_lsp_types::{
    self as lsp, LspNotificationMethod as Notice, LspRequestMethod as Method, MessageType,
};
use lsp_server::{ErrorCode, Message, Notification, Request};
use serde::Deserialize;
use serde_json::{Value, from_value, json};

use super::requests;
use super::settings::Overrides;
use super::transport::{self, Answer, error, notify, send, success};
use super::workspace::Workspace;
use crate::config;

/// How often an idle server reads the configuration. Some editors watch no files, and none watches
/// those above its workspace.
const POLL: Duration = Duration::from_secs(1);

/// How a session ends.
pub enum Ending {
    /// After `shutdown`.
    Orderly,
    Abrupt,
}

enum State<'a> {
    Starting,
    Serving(Workspace<'a>),
    ShutDown,
}

/// Serves one editor on stdin and stdout.
pub fn serve(overrides: &Overrides) -> io::Result<Ending> {
    let incoming = transport::listen()?;
    let mut state = State::Starting;
    loop {
        // Of a burst of edits, only the last is checked.
        let next = match incoming.try_recv() {
            Ok(next) => Ok(next),
            Err(_) => state.refresh().map(|()| incoming.recv_timeout(POLL))?,
        };
        match next {
            Ok(Ok(Message::Request(Request { id, method, params }))) => {
                state.refresh()?;
                transport::respond(&json!(id), &state.answer(&method, params, overrides))?;
            }
            Ok(Ok(Message::Notification(Notification { method, params }))) => {
                match (Notice::from(method.as_str()), &mut state) {
                    (Notice::Exit, _) => break,
                    (notice, State::Serving(workspace)) => take_notice(workspace, notice, params)?,
                    _ => {}
                }
            }
            Ok(Err((id, refusal))) => transport::respond(&id, &Err(refusal))?,
            Ok(Ok(Message::Response(_))) | Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => break,
        }
    }
    Ok(if matches!(state, State::ShutDown) { Ending::Orderly } else { Ending::Abrupt })
}

impl<'a> State<'a> {
    fn refresh(&mut self) -> io::Result<()> {
        if let Self::Serving(workspace) = self { workspace.refresh() } else { Ok(()) }
    }

    fn answer(&mut self, method: &str, params: Value, overrides: &'a Overrides) -> Answer {
        match (&*self, Method::from(method)) {
            (Self::Starting, Method::Initialize) => {
                let workspace = Workspace::new(&params, overrides);
                let introduction = requests::introduction(workspace.client);
                *self = Self::Serving(workspace);
                success(introduction)
            }
            (Self::Starting, _) => {
                Err(error(ErrorCode::ServerNotInitialized, "`initialize` comes first"))
            }
            (Self::Serving(_), Method::Initialize) => {
                Err(error(ErrorCode::InvalidRequest, "the server is initialized already"))
            }
            (Self::Serving(_), Method::Shutdown) => {
                *self = Self::ShutDown;
                success(())
            }
            (Self::Serving(workspace), _) => requests::answer(workspace, method, params),
            (Self::ShutDown, _) => Err(error(ErrorCode::InvalidRequest, "the server is shut down")),
        }
    }
}

/// Any other notification brings a refresh and nothing more.
fn take_notice(workspace: &mut Workspace, notice: Notice, params: Value) -> io::Result<()> {
    let taken = match notice {
        Notice::Initialized if workspace.client.watches_files => Ok(watch_configuration()),
        Notice::TextDocumentDidOpen => from_value(params)
            .map(|params: lsp::DidOpenTextDocumentParams| workspace.open(params.text_document))
            .map(Ok),
        Notice::TextDocumentDidChange => check_ranges(&params)
            .and_then(|()| from_value(params))
            .map(|params| workspace.change(&params)),
        Notice::TextDocumentDidClose => {
            from_value(params).map(|params: lsp::DidCloseTextDocumentParams| {
                workspace.close(params.text_document.uri)
            })
        }
        Notice::TextDocumentDidSave | Notice::WorkspaceDidChangeWatchedFiles => {
            workspace.forget_headers();
            return Ok(());
        }
        _ => return Ok(()),
    };
    taken.unwrap_or_else(|cause| {
        let message = format!("ignored a malformed {notice}: {cause}");
        notify::<lsp::LogMessageNotification>(lsp::LogMessageParams::new(
            MessageType::Error,
            message,
        ))
    })
}

/// A change whose range is malformed would be read as one that replaces the whole text.
fn check_ranges(params: &Value) -> serde_json::Result<()> {
    let mut changes = params["contentChanges"].as_array().into_iter().flatten();
    changes.try_for_each(|change| Option::<lsp::Range>::deserialize(&change["range"]).map(drop))
}

fn watch_configuration() -> io::Result<()> {
    let registration = json!({
        "id": config::FILE_NAME,
        "method": Notice::WorkspaceDidChangeWatchedFiles.to_string(),
        "registerOptions": { "watchers": [{ "globPattern": format!("**/{}", config::FILE_NAME) }] },
    });
    let params = json!({ "registrations": [registration] });
    send(Request::new(0.into(), Method::ClientRegisterCapability.into(), params))
}
