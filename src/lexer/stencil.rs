//! A table of statements in which some digits are left open.
//!
//! `add.s32 %r12, %r7, 4;` and `add.s32 %r31, %r9, 1;` fit one stencil. Their tokens are of the same
//! kinds and in the same places, and a compiler's output has few stencils for many statements.

use std::ops::Range;

use wide::{u8x32, u8x64};

const BLOCK_BYTES: usize = 64;
const MOST_BLOCKS: usize = 8;
const SLOT_BITS: u32 = 14;
/// How many slots a stencil may be in.
const WAYS: usize = 4;

type Bytes = [u8; BLOCK_BYTES];

/// A bit for each digit.
#[inline(always)]
fn digits(bytes: &Bytes) -> u64 {
    let values = u8x64::from_array(*bytes) ^ u8x64::splat(b'0');
    values.min(u8x64::splat(9)).simd_eq(values).to_bitmask()
}

#[inline(always)]
fn mix(left: u64, right: u64) -> u64 {
    let product =
        u128::from(left ^ 0x243F_6A88_85A3_08D3) * u128::from(right ^ 0x1319_8A2E_0370_7344);
    product as u64 ^ (product >> 64) as u64
}

/// The eight bytes before `end`, or all of them if they are fewer.
#[inline(always)]
fn word_before(text: &[u8], end: usize) -> u64 {
    let word = |at: usize| text[at..].first_chunk().map_or(0, |it| u64::from_le_bytes(*it));
    end.checked_sub(8).map_or_else(|| word(0) & !(u64::MAX << (8 * end)), word)
}

/// Clears each digit, and some punctuation.
#[inline(always)]
fn letters(word: u64) -> u64 {
    word & ((word >> 6 & 0x0101_0101_0101_0101) * 0xFF)
}

/// The extent of a statement, and a hash that its numbers do not change.
#[derive(Clone, Copy)]
pub struct Fingerprint {
    pub length: usize,
    slot: usize,
    first_digits: u64,
}

impl Fingerprint {
    /// Of what `text` starts with, if it is short enough. What starts as an instruction does is
    /// read through its `;`, and anything else through the end of its line.
    #[inline(always)]
    pub fn of(text: &[u8]) -> Option<Self> {
        let first: &Bytes = text.first_chunk()?;
        let is_guarded = first[0] == b'@';
        let is_instruction = is_guarded | first[0].is_ascii_lowercase();
        let terminator = u8x64::splat(if is_instruction { b';' } else { b'\n' });
        let first_digits = digits(first);
        let (mut block, mut block_digits, mut length, mut hash) = (first, first_digits, 0, 0);
        loop {
            let ends = u8x64::from_array(*block).simd_eq(terminator).to_bitmask();
            hash ^= block_digits & (ends ^ ends.wrapping_sub(1));
            if ends != 0 {
                length += ends.trailing_zeros() as usize + 1;
                break;
            }
            length += BLOCK_BYTES;
            block = text[length..].first_chunk().filter(|_| length < MOST_BLOCKS * BLOCK_BYTES)?;
            (block_digits, hash) = (digits(block), mix(hash, 0));
        }

        // The digits of a mnemonic are no numbers, and its last eight bytes have most of them.
        let head = u8x32::from_array(*first.first_chunk()?);
        let blanks = head.min(u8x32::splat(b' ')).simd_eq(head).to_bitmask();
        let after_guard = blanks & blanks.wrapping_sub(is_guarded.into());
        let tail = word_before(first, (after_guard.trailing_zeros() as usize).min(length));
        let tail = if first[0].is_ascii_lowercase() { tail } else { letters(tail) };
        let start = u64::from(u16::from_le_bytes([first[0], first[1]])) << 16 | length as u64;
        let last = letters(word_before(text, length));
        let slot = mix(hash ^ tail, last ^ start) as usize % (1 << SLOT_BITS);
        Some(Self { length, slot, first_digits })
    }
}

struct Block {
    bytes: Bytes,
    /// A bit for each place where any digit fits.
    open: u64,
    /// A bit for each place past the end of the statement.
    past: u64,
}

impl Block {
    #[inline(always)]
    fn fits(&self, bytes: &Bytes, digits: u64) -> bool {
        let same = u8x64::from_array(self.bytes).simd_eq(u8x64::from_array(*bytes)).to_bitmask();
        same | self.past | (self.open & digits) == u64::MAX
    }
}

struct Stencil<T> {
    first: Block,
    /// Where its other blocks start in [`Stencils::blocks`].
    rest: u32,
    length: u32,
    value: T,
}

pub struct Stencils<T> {
    /// The index of a stencil, or one past all of them.
    slots: Vec<u16>,
    stencils: Vec<Stencil<T>>,
    blocks: Vec<Block>,
}

impl<T> Default for Stencils<T> {
    fn default() -> Self {
        Self { slots: Vec::new(), stencils: Vec::new(), blocks: Vec::new() }
    }
}

impl<T> Stencils<T> {
    /// Whether it has more than a large file needs, and would get slow with more.
    pub fn is_full(&self) -> bool {
        self.stencils.len() >= 1 << (SLOT_BITS - 1)
    }

    /// The value of the stencil that `text` fits.
    #[inline(always)]
    pub fn get_mut(&mut self, text: &[u8], print: Fingerprint) -> Option<&mut T> {
        let first = text.first_chunk()?;
        for &index in self.slots.get(print.slot..print.slot + WAYS)? {
            let stencil = self.stencils.get(usize::from(index))?;
            if stencil.length as usize == print.length
                && stencil.first.fits(first, print.first_digits)
                && (print.length <= BLOCK_BYTES || self.rest_fits(stencil, text))
            {
                return Some(&mut self.stencils[usize::from(index)].value);
            }
        }
        None
    }

    #[inline(never)]
    fn rest_fits(&self, stencil: &Stencil<T>, text: &[u8]) -> bool {
        let count = (stencil.length as usize).div_ceil(BLOCK_BYTES);
        let mut pairs =
            self.blocks[stencil.rest as usize..].iter().zip(&text.as_chunks().0[1..count]);
        pairs.all(|(block, bytes)| block.fits(bytes, digits(bytes)))
    }

    /// Adds the first `length` bytes of `text`, with the digits in the `open` ranges left open.
    pub fn insert(
        &mut self,
        text: &[u8],
        print: Fingerprint,
        length: usize,
        open: &[Range<usize>],
        value: T,
    ) {
        let block = |(index, bytes): (usize, &Bytes)| {
            let from =
                |at: usize| u64::MAX.unbounded_shl(at.saturating_sub(index * BLOCK_BYTES) as u32);
            let open =
                open.iter().fold(0, |bits, range| bits | (from(range.start) ^ from(range.end)));
            Block { bytes: *bytes, open: open & digits(bytes), past: from(length) }
        };
        let count = print.length.div_ceil(BLOCK_BYTES);
        let mut blocks = text.as_chunks().0[..count].iter().enumerate().map(block);
        let Some(first) = blocks.next() else { return };
        let (index, rest) = (self.stencils.len(), self.blocks.len() as u32);
        self.blocks.extend(blocks);
        if self.slots.is_empty() {
            self.slots = vec![u16::MAX; (1 << SLOT_BITS) + WAYS];
            // Memory that is never touched costs nothing, and growing would touch it twice.
            self.stencils.reserve((text.len() / BLOCK_BYTES).min(1 << (SLOT_BITS - 1)));
        }
        self.stencils.push(Stencil { first, rest, length: print.length as u32, value });
        let ways = &mut self.slots[print.slot..print.slot + WAYS];
        let way = ways.iter().position(|&slot| slot == u16::MAX).unwrap_or(index % WAYS);
        ways[way] = index as u16;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether `other` fits the stencil of `first`, in which all after the first space is open.
    fn fits(first: &str, other: &str) -> bool {
        let (open, length) = (first.find(' ').unwrap()..first.len(), first.len());
        let [first, other] = [first, other].map(|text| format!("{text:600}").into_bytes());
        let mut stencils = Stencils::default();
        stencils.insert(&first, Fingerprint::of(&first).unwrap(), length, &[open], ());
        stencils.get_mut(&other, Fingerprint::of(&other).unwrap()).is_some()
    }

    #[test]
    fn only_open_digits_may_differ() {
        assert!(fits("add.s32 %r12, 4;", "add.s32 %r90, 7; ret;"));
        for other in ["add.s64 %r12, 4;", "add.s32 %f12, 4;", "add.s32 %r1x, 4;", "add.s32 %r1, 4;"]
        {
            assert!(!fits("add.s32 %r12, 4;", other), "{other}");
        }
        let long = |middle: &str| format!("mov.b64 {0}{middle}{0};", "a".repeat(100));
        assert!(fits(&long("1b"), &long("2b")));
        assert!(!fits(&long("1b"), &long("1c")));
    }
}
