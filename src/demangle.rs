//! The C++ names behind mangled ones.

use std::fmt;

use cpp_demangle::{DemangleOptions, Symbol};

/// A short mangled name can stand for an exponentially long one.
const LONGEST: usize = 2000;

struct Bounded(String);

impl fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        if self.0.len() > LONGEST { Err(fmt::Error) } else { Ok(()) }
    }
}

pub fn demangle(name: &[u8]) -> Option<String> {
    let symbol = Symbol::new(name.starts_with(b"_Z").then_some(name)?).ok()?;
    let mut out = Bounded(String::new());
    match symbol.structured_demangle(&mut out, &DemangleOptions::new()) {
        Ok(()) => Some(out.0),
        Err(_) => (out.0.len() > LONGEST).then(|| out.0 + "…"),
    }
}
