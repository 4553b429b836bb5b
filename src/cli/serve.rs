//! `ptxfmt lsp`.

use std::io;

use super::args::Options;
use super::{Status, schedule};
use crate::lsp;

pub(super) fn serve(options: &Options) -> io::Result<Status> {
    schedule::start_threads(options.jobs, std::iter::once(u64::MAX))?;
    // An editor may outlive the folder that it was started in.
    let current_folder = std::env::current_dir().unwrap_or_default();
    let overrides = lsp::Overrides {
        environment: options.environment(&current_folder),
        current_folder,
        config: options.config.clone(),
        selected: options.selected(),
        added: options.added(),
        ignored: options.ignored(),
        deployment: options.deployment(),
    };
    // The protocol asks for status 1 after an `exit` without a `shutdown`.
    Ok(match lsp::serve(&overrides)? {
        lsp::Ending::Orderly => Status::NothingToDo,
        lsp::Ending::Abrupt => Status::Findings,
    })
}
