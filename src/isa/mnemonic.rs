//! Decodes each distinct mnemonic once.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::decode::{Decoded, Split, decode};
use super::error::DecodeError;
use super::mend::{Mending, mendings};

pub struct Mnemonic {
    /// As written, but with one space, where the source first separates the modifiers.
    pub text: Box<str>,
    pub decoded: Option<Decoded>,
    /// No other mnemonic of this process has it.
    pub serial: u64,
    canonical: OnceLock<Option<Box<str>>>,
    error: OnceLock<DecodeError>,
    mendings: OnceLock<Vec<Mending>>,
}

impl Mnemonic {
    pub fn new(text: &[u8]) -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let text: Box<str> = String::from_utf8_lossy(text).into();
        Self {
            decoded: decode(&text),
            text,
            serial: COUNT.fetch_add(1, Ordering::Relaxed),
            canonical: OnceLock::new(),
            error: OnceLock::new(),
            mendings: OnceLock::new(),
        }
    }

    /// The unparser's spelling, if it differs and means the same.
    #[inline]
    pub fn canonical(&self) -> Option<&str> {
        let unparse = || {
            self.same_as(self.decoded.as_ref().filter(|decoded| decoded.is_exact())?.op.to_string())
        };
        let spell =
            || unparse().or_else(|| self.joined()).filter(|spelling| *spelling != self.text);
        self.canonical.get_or_init(spell).as_deref()
    }

    /// The author's spelling without spaces, if it means the same.
    pub fn joined(&self) -> Option<Box<str>> {
        self.same_as(self.text.replace(' ', ""))
    }

    fn same_as(&self, spelling: String) -> Option<Box<str>> {
        let op = self.decoded.as_ref()?.op;
        (*spelling == *self.text || decode(&spelling)?.op == op).then(|| spelling.into())
    }

    /// The valid mnemonics that differ from this one by one modifier.
    pub fn mendings(&self) -> &[Mending] {
        self.mendings.get_or_init(|| mendings(&self.text))
    }

    pub fn has_unknown_name(&self) -> bool {
        self.decoded.is_none() && Split::of(&self.text).is_none() && self.joined_is_invalid()
    }

    fn joined_is_invalid(&self) -> bool {
        !self.text.contains(' ') || decode(&self.text.replace(' ', "")).is_none()
    }

    /// Why it does not decode.
    pub fn error(&self) -> &DecodeError {
        self.error.get_or_init(|| DecodeError::of(&self.text))
    }
}

struct Entry {
    mnemonic: Arc<Mnemonic>,
    /// The list that it was last added to, and its index there.
    listed: (u64, u32),
}

/// The mnemonics that this thread has decoded. It lists the distinct ones of each function.
#[derive(Default)]
pub struct MnemonicCache {
    numbers: FxHashMap<Box<[u8]>, u32>,
    entries: Vec<Entry>,
    list_number: u64,
}

thread_local! {
    static CACHE: Cell<MnemonicCache> = Cell::default();
}

impl MnemonicCache {
    /// More than real code uses, so that only garbage empties the cache.
    const CAPACITY: usize = 8192;

    pub fn take() -> Self {
        CACHE.take()
    }

    pub fn give_back(self) {
        CACHE.set(self);
    }

    pub fn is_full(&self) -> bool {
        self.entries.len() > Self::CAPACITY
    }

    pub fn start_list(&mut self) {
        self.list_number += 1;
    }

    /// The number that stands for the mnemonic in this cache.
    #[inline]
    pub fn intern(&mut self, text: &[u8]) -> u32 {
        self.numbers.get(text).copied().unwrap_or_else(|| {
            let number = self.entries.len() as u32;
            self.entries.push(Entry { mnemonic: Arc::new(Mnemonic::new(text)), listed: (0, 0) });
            self.numbers.insert(text.into(), number);
            number
        })
    }

    #[inline(always)]
    pub fn get(&self, number: u32) -> &Mnemonic {
        &self.entries[number as usize].mnemonic
    }

    /// The index of the mnemonic in `list`, where it is added if it is new.
    #[inline(always)]
    pub fn index_in(&mut self, list: &mut Vec<Arc<Mnemonic>>, number: u32) -> u32 {
        let entry = &mut self.entries[number as usize];
        if entry.listed.0 != self.list_number {
            entry.listed = (self.list_number, list.len() as u32);
            list.push(Arc::clone(&entry.mnemonic));
        }
        entry.listed.1
    }
}
