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

/// Keeps only what is outside all brackets.
#[derive(Default)]
struct Unbracketed {
    kept: String,
    depth: usize,
    seen: usize,
}

impl fmt::Write for Unbracketed {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        /// Template arguments are dropped, so they may be far longer than a name that is shown.
        const LONGEST_SEEN: usize = 64 * LONGEST;
        for letter in text.chars() {
            match letter {
                '<' | '(' | '[' => self.depth += 1,
                '>' | ')' | ']' => self.depth = self.depth.saturating_sub(1),
                _ if self.depth == 0 => self.kept.push(letter),
                _ => {}
            }
        }
        self.seen += text.len();
        if self.seen > LONGEST_SEEN { Err(fmt::Error) } else { Ok(()) }
    }
}

/// The C++ name with its scopes, but no types or template arguments: `blas::gemm`.
pub fn plain_name(name: &[u8]) -> Option<String> {
    let symbol = Symbol::new(name.starts_with(b"_Z").then_some(name)?).ok()?;
    let mut out = Unbracketed::default();
    let options = DemangleOptions::new().no_params().no_return_type();
    symbol.structured_demangle(&mut out, &options).ok()?;
    // An anonymous namespace has left an empty scope.
    let scopes: Vec<&str> = out.kept.split("::").filter(|it| !it.is_empty()).collect();
    let is_identifier = scopes.last()?.chars().all(|it| it.is_alphanumeric() || it == '_');
    (is_identifier && out.depth == 0).then(|| scopes.join("::"))
}

/// `gemm` of `blas::gemm`.
pub fn last_part(plain_name: &str) -> &str {
    plain_name.rsplit_once("::").map_or(plain_name, |(_, last)| last)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plain_name_has_scopes_and_nothing_else() {
        for (mangled, plain) in [
            ("_Z6kernelPfi", Some("kernel")),
            ("_ZN4blas4gemmIfLi16EEEvPT_", Some("blas::gemm")),
            ("_ZN12_GLOBAL__N_14scanEPi", Some("scan")),
            ("_ZZ6kernelE4tile", Some("kernel::tile")),
            ("_ZZN4blas4gemmIfLi16EEEvPT_E4tile_0", Some("blas::gemm::tile")),
            ("_ZN1AltERKS_", None),
            ("_Z9cut", None),
            ("kernel", None),
        ] {
            assert_eq!(plain_name(mangled.as_bytes()).as_deref(), plain, "{mangled}");
        }
    }
}
