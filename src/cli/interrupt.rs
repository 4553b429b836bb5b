//! Holds back Ctrl-C, a hang-up and `kill` while temporary files exist, so that none is left behind.

use std::io;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use signal_hook::consts::signal::*;
use signal_hook::{flag, low_level};

/// The signals that come from outside and end a process.
#[cfg(unix)]
const FATAL: &[i32] =
    &[SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGALRM, SIGVTALRM, SIGUSR1, SIGUSR2, SIGXCPU];
#[cfg(not(unix))]
const FATAL: &[i32] = &[SIGINT, SIGTERM];

#[derive(Default)]
struct State {
    writers: Mutex<usize>,
    is_idle: Arc<AtomicBool>,
    pending_signal: Arc<AtomicUsize>,
}

static STATE: LazyLock<State> = LazyLock::new(|| {
    let state = State::default();
    // Without these handlers every file is still whole, so a failure to set them is no reason to stop.
    let ignored = ignored_signals();
    for &signal in FATAL.iter().filter(|&signal| ignored >> (signal - 1) & 1 == 0) {
        let _ = flag::register_usize(signal, state.pending_signal.clone(), signal as usize);
        let _ = flag::register_conditional_default(signal, state.is_idle.clone());
    }
    // With any handler, a write past `ulimit -f` fails instead of ending the process.
    #[cfg(unix)]
    let _ = flag::register(SIGXFSZ, Arc::default());
    state
});

/// A bit for each signal that `nohup` or a shell has told this process to ignore, and that a
/// handler would make fatal again. Only Linux tells.
fn ignored_signals() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok()).unwrap_or(0)
}

/// A signal that comes while any of these exists takes effect when the last is dropped.
pub(super) struct Deferral(());

pub(super) fn defer() -> io::Result<Deferral> {
    count_writers(|writers| writers + 1);
    let deferral = Deferral(());
    match STATE.pending_signal.load(SeqCst) {
        0 => Ok(deferral),
        _ => Err(io::ErrorKind::Interrupted.into()),
    }
}

impl Drop for Deferral {
    fn drop(&mut self) {
        count_writers(|writers| writers - 1);
    }
}

fn count_writers(change: fn(usize) -> usize) {
    let mut writers = STATE.writers.lock().unwrap_or_else(PoisonError::into_inner);
    *writers = change(*writers);
    STATE.is_idle.store(*writers == 0, SeqCst);
    let signal = STATE.pending_signal.load(SeqCst);
    if *writers == 0 && signal != 0 {
        let _ = low_level::emulate_default_handler(signal as i32);
    }
}
