//! `file:` URIs to paths, and back.

use std::path::{Path, PathBuf};

use bstr::ByteVec;
use gen_lsp_types::Uri;
use percent_encoding::percent_decode_str;

use crate::{config, report};

/// The absolute path that a URI names, if it names a file.
pub fn to_path(uri: &Uri) -> Option<PathBuf> {
    let (_, rest) = uri.0.split_once(':').filter(|it| it.0.eq_ignore_ascii_case("file"))?;
    let local = rest.strip_prefix("//localhost").or(rest.strip_prefix("//"));
    let mut bytes: Vec<u8> =
        percent_decode_str(local.filter(|path| path.starts_with('/')).unwrap_or(rest)).collect();
    if cfg!(windows) && matches!(bytes[..], [b'/', _, b':', ..]) {
        bytes.remove(0);
    }
    let path = bytes.into_path_buf().ok().filter(|path| path.is_absolute())?;
    Some(config::absolute(Path::new(""), &path))
}

pub fn of_path(path: &Path) -> Uri {
    Uri(report::sarif::uri(path))
}
