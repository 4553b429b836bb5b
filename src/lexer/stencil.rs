//! The text of a statement with its numbers blanked.
//!
//! `add.s32 %r12, %r7, 4;` and `add.s32 %r31, %r9, 1;` have one stencil. Their tokens are of the same
//! kinds and in the same places, and a compiler's output has few stencils for many statements.

use std::ops::Range;

use wide::u8x64;

const BLOCK_BYTES: usize = 64;
const MOST_BLOCKS: usize = 8;

pub type Block = [u8; BLOCK_BYTES];

pub struct Stencil {
    blocks: [Block; MOST_BLOCKS],
    length: usize,
    kept: Range<usize>,
    hash: u64,
}

impl Default for Stencil {
    fn default() -> Self {
        Self { blocks: [[0; BLOCK_BYTES]; MOST_BLOCKS], length: 0, kept: 0..0, hash: 0 }
    }
}

/// All ones in the first `count` bytes, of at most a block.
#[inline(always)]
fn first_bytes(count: usize) -> u8x64 {
    static EDGE: [u8; 2 * BLOCK_BYTES] = {
        let mut edge = [0; 2 * BLOCK_BYTES];
        *edge.first_chunk_mut().unwrap() = [0xFF; BLOCK_BYTES];
        edge
    };
    let window = EDGE[BLOCK_BYTES - count.min(BLOCK_BYTES)..].first_chunk();
    window.copied().map_or(u8x64::ZERO, u8x64::from_array)
}

#[inline(always)]
fn mix(hash: u64, block: &Block) -> u64 {
    let word = |index: usize| u64::from_le_bytes(block.as_chunks().0[index]);
    let fold = |left: u64, right: u64| {
        let product = u128::from(left) * u128::from(right ^ 0x1319_8A2E_0370_7344);
        product as u64 ^ (product >> 64) as u64
    };
    let head = fold(word(0) ^ hash, word(1)) ^ fold(word(2) ^ 0xA409_3822_299F_31D0, word(3));
    fold(fold(head ^ word(4), word(5)) ^ word(6), word(7))
}

impl Stencil {
    /// Reads what `text` starts with, and says whether it is short enough. What starts as an
    /// instruction does is read through its `;`, and anything else through the end of its line.
    #[inline(always)]
    pub fn read(&mut self, text: &[u8]) -> bool {
        let Some(first) = text.first_chunk::<BLOCK_BYTES>() else { return false };
        let is_guarded = first[0] == b'@';
        let is_instruction = is_guarded | first[0].is_ascii_lowercase();
        let terminator = u8x64::splat(if is_instruction { b';' } else { b'\n' });

        // The digits of a mnemonic are no numbers.
        let mut bytes = u8x64::from_array(*first);
        let blanks = bytes.min(u8x64::splat(b' ')).simd_eq(bytes).to_bitmask();
        let after_guard = blanks & blanks.wrapping_sub(is_guarded.into());
        let start = (blanks.trailing_zeros() as usize) * usize::from(is_guarded);
        let end = (after_guard.trailing_zeros() as usize) * usize::from(is_instruction);
        let mut kept = first_bytes(end) ^ first_bytes(start);
        (self.kept, self.hash) = (start..end, 0);

        for (index, block) in self.blocks.iter_mut().enumerate() {
            let length = bytes.simd_eq(terminator).to_bitmask().trailing_zeros() as usize + 1;
            let values = bytes ^ u8x64::splat(b'0');
            let digits = values.min(u8x64::splat(9)).simd_eq(values);
            *block = ((bytes ^ (values & digits & !kept)) & first_bytes(length)).to_array();
            self.hash = mix(self.hash, block);
            if length <= BLOCK_BYTES {
                self.length = index * BLOCK_BYTES + length;
                return true;
            }
            let Some(next) = text[(index + 1) * BLOCK_BYTES..].first_chunk() else { break };
            (bytes, kept) = (u8x64::from_array(*next), u8x64::ZERO);
        }
        false
    }

    /// How many bytes it covers.
    #[inline(always)]
    pub fn length(&self) -> usize {
        self.length
    }

    /// Whether the digits in `range` are as they were written.
    pub fn keeps(&self, range: Range<usize>) -> bool {
        self.kept.start <= range.start && range.end <= self.kept.end
    }

    #[inline(always)]
    pub fn hash(&self) -> u64 {
        self.hash
    }

    #[inline(always)]
    pub fn blocks(&self) -> &[Block] {
        &self.blocks[..self.length.div_ceil(BLOCK_BYTES)]
    }

    /// Whether `stored` starts with this stencil.
    #[inline(always)]
    pub fn starts(&self, stored: &[Block]) -> bool {
        let is_same = |index: usize| {
            u8x64::from_array(self.blocks[index]) == u8x64::from_array(stored[index])
        };
        // Only the last block of a stencil has its terminator, so a shorter one differs.
        is_same(0) && (self.length <= BLOCK_BYTES || (1..self.blocks().len()).all(is_same))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn blanked(text: &str) -> Option<String> {
        let mut stencil = Stencil::default();
        let is_read = stencil.read(format!("{text:1000}").as_bytes());
        let bytes = is_read.then(|| stencil.blocks().as_flattened()[..stencil.length()].to_vec());
        String::from_utf8(bytes?).ok()
    }

    #[test]
    fn digits_are_blanked_but_for_those_of_the_mnemonic() {
        assert_eq!(blanked("add.s32 %r12, 4; ret;").unwrap(), "add.s32 %r00, 0;");
        assert_eq!(blanked("@!%p7 ld.v2.u8\n[a+16];").unwrap(), "@!%p0 ld.v2.u8\n[a+00];");
        assert_eq!(blanked("$L__BB1_23:\nret;").unwrap(), "$L__BB0_00:\n");
        let long = |digit: &str| format!("mov.b64 a{};", digit.repeat(200));
        assert_eq!(blanked(&long("7")).unwrap(), long("0"));
        assert_eq!(blanked(&long("777")), None);
    }
}
