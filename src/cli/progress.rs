//! A line on the terminal that shows that a long run is alive.

use std::io::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use crate::wording::counted;

const DELAY: Duration = Duration::from_secs(1);
const INTERVAL: Duration = Duration::from_millis(100);

#[derive(Default)]
pub(super) struct Progress(Arc<Mutex<Line>>);

#[derive(Default)]
pub(super) struct Line {
    done: usize,
    /// Unknown until the walk ends.
    total: Option<usize>,
    /// The columns that it takes on the screen now.
    width: usize,
    is_over: bool,
}

fn lock(line: &Mutex<Line>) -> MutexGuard<'_, Line> {
    line.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Progress {
    /// Draws the line on stderr from a second after now until [`Self::finish`].
    pub fn show(&self) {
        let (shared, started) = (self.0.clone(), Instant::now());
        // The run goes on without the line if there is no thread to be had.
        let _ = thread::Builder::new().spawn(move || {
            thread::sleep(DELAY);
            while lock(&shared).draw(started.elapsed()) {
                thread::sleep(INTERVAL);
            }
        });
    }

    pub fn set_total(&self, files: usize) {
        lock(&self.0).total = Some(files);
    }

    pub fn advance(&self) {
        lock(&self.0).done += 1;
    }

    /// Takes the line off the screen for as long as the guard lives.
    pub fn hide(&self) -> MutexGuard<'_, Line> {
        let mut line = lock(&self.0);
        if line.width > 0 {
            let _ = write!(io::stderr(), "\r{}\r", " ".repeat(line.width));
            line.width = 0;
        }
        line
    }

    pub fn finish(&self) {
        self.hide().is_over = true;
    }
}

impl Line {
    fn draw(&mut self, elapsed: Duration) -> bool {
        if self.is_over {
            return false;
        }
        let stage = match self.total {
            Some(total) => format!("{} of {}", self.done, counted(total, "file")),
            None => "looking for files".into(),
        };
        let text = format!("{stage}, {} s", elapsed.as_secs());
        self.width = self.width.max(text.len());
        io::stderr().write_all(format!("\r{text:0$}", self.width).as_bytes()).is_ok()
    }
}
