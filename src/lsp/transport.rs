//! Reads and writes messages.
//!
//! The reader of `lsp_server` stops at the first message that is not strict JSON, and editors do
//! send such text. To drop an edit instead would leave the document out of step with the editor's.

use std::io::{self, BufRead, BufWriter, Read, Write};
use std::sync::mpsc::{self, Receiver};

use bstr::ByteSlice;
use gen_lsp_types::Notification;
use lsp_server::{ErrorCode, Message, ResponseError};
use serde::Serialize;
use serde_json::{Value, json};

/// A message, or the id and the error that answer something unreadable.
pub type Incoming = Result<Message, (Value, ResponseError)>;

/// A result is JSON text. As a [`Value`], a long one would take many times the memory and the time.
pub type Answer = Result<String, ResponseError>;

pub fn success(result: impl Serialize) -> Answer {
    serde_json::to_string(&result).map_err(|cause| error(ErrorCode::InternalError, cause))
}

pub fn error(code: ErrorCode, message: impl ToString) -> ResponseError {
    ResponseError { code: code as i32, message: message.to_string(), data: None }
}

/// Reads stdin on another thread, until it ends.
pub fn listen() -> io::Result<Receiver<Incoming>> {
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new().spawn(move || {
        let mut input = io::stdin().lock();
        while let Ok(Some(body)) = read_body(&mut input)
            && sender.send(decode(body)).is_ok()
        {}
    })?;
    Ok(receiver)
}

/// Passes over whatever stands before the next `Content-Length` header.
fn read_body(input: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let (mut line, mut length) = (Vec::new(), None);
    while input.read_until(b'\n', &mut line)? > 0 {
        line.make_ascii_lowercase();
        if let Some((_, value)) = line.rsplit_once_str("content-length:") {
            length = value.trim_ascii().to_str_lossy().parse::<u64>().ok();
        } else if let Some(length) = length.filter(|_| line.trim_ascii().is_empty()) {
            let mut body = Vec::new();
            let read = input.take(length).read_to_end(&mut body)?;
            return Ok((read as u64 == length).then_some(body));
        }
        line.clear();
    }
    Ok(None)
}

fn decode(mut body: Vec<u8>) -> Incoming {
    read_strictly(&body).or_else(|_| {
        mend_text(&mut body);
        read_strictly(&body)
    })
}

fn read_strictly(body: &[u8]) -> Incoming {
    let value: Value = serde_json::from_slice(body)
        .map_err(|cause| (Value::Null, error(ErrorCode::ParseError, cause)))?;
    let id = value.get("id").cloned();
    match serde_json::from_value(value) {
        // A request whose id is of no use would otherwise pass for a notification.
        Ok(Message::Notification(_)) if id.as_ref().is_some_and(|id| !id.is_null()) => None,
        message => message.ok(),
    }
    .ok_or_else(|| {
        let message = "this is not a request, a response or a notification";
        (id.unwrap_or_default(), error(ErrorCode::InvalidRequest, message))
    })
}

/// Replaces stray bytes and half surrogate pairs by characters of the same width.
fn mend_text(body: &mut [u8]) {
    let mut at = 0;
    while let Err(error) = str::from_utf8(&body[at..]) {
        at += error.valid_up_to();
        body[at] = b'?';
    }
    let escaped = |body: &[u8], at: usize| {
        u16::from_str_radix(body.get(at..at + 6)?.strip_prefix(b"\\u")?.to_str().ok()?, 16).ok()
    };
    at = 0;
    while let Some(ahead) = body.get(at..).and_then(|rest| rest.find_byte(b'\\')) {
        at += ahead;
        match (escaped(body, at), escaped(body, at + 6)) {
            (Some(0xD800..0xDC00), Some(0xDC00..0xE000)) => at += 6,
            (Some(0xD800..0xE000), _) => body[at..at + 6].copy_from_slice(b"\\ufffd"),
            _ => {}
        }
        at += 2;
    }
}

pub fn send(message: impl Into<Message>) -> io::Result<()> {
    message.into().write(&mut BufWriter::new(io::stdout().lock()))
}

pub fn notify<N: Notification>(params: N::Params) -> io::Result<()> {
    send(lsp_server::Notification::new(N::METHOD.into(), params))
}

/// `lsp_server` has no type for a result as text, or for an id that is `null`.
pub fn respond(id: &Value, answer: &Answer) -> io::Result<()> {
    let text = match answer {
        Ok(result) => format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{result}}}"#),
        Err(error) => json!({ "jsonrpc": "2.0", "id": id, "error": error }).to_string(),
    };
    let mut out = io::stdout().lock();
    write!(out, "Content-Length: {}\r\n\r\n{text}", text.len())?;
    out.flush()
}
