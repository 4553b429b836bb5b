//! What is known of a kernel's launch: from its directives, or from the user's word.

use bstr::ByteSlice;

use super::context::FunctionContext;
use crate::analysis::run::{BlockSize, Subject};
use crate::ast::item::DirectiveKind;
use crate::source::Span;

const REGISTERS_IN_MULTIPROCESSOR: u64 = 1 << 16;
const MOST_THREADS: u64 = 1024;
const FIRST_WITH_INDEPENDENT_LANES: u16 = 70;

/// How a kernel is launched, as far as the user has said.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct StatedLaunch {
    /// The threads along each axis.
    pub block: Option<[u32; 3]>,
    /// The bytes of dynamic shared memory.
    pub dynamic_shared: Option<u64>,
}

impl StatedLaunch {
    /// The sides of a block, which may leave out `y` and `z`.
    pub fn block_of(sides: &[u64]) -> Result<[u32; 3], String> {
        let threads = sides.iter().copied().fold(1, u64::saturating_mul);
        match (1..=3).contains(&sides.len()) && (1..=MOST_THREADS).contains(&threads) {
            true => Ok(std::array::from_fn(|axis| sides.get(axis).map_or(1, |&it| it as u32))),
            false => {
                Err(format!("a block has one to three sides, and 1 to {MOST_THREADS} threads"))
            }
        }
    }

    /// Reads what follows `ptxfmt:` in a comment. There is nothing if it is not about a launch.
    pub(super) fn parse(mut text: &[u8]) -> Option<Result<Self, String>> {
        let mut launch = None;
        while let Some((command, rest)) = text.split_once_str("(") {
            let is_block = command.trim_ascii() == b"block";
            if !is_block && command.trim_ascii() != b"dynamic-shared" {
                break;
            }
            let (list, rest) = rest.split_once_str(")").unwrap_or_default();
            let numbers = list.split_str(",").map(|it| it.trim_ascii().to_str().ok()?.parse().ok());
            let launch: &mut Self = launch.get_or_insert_default();
            match numbers.collect::<Option<Vec<u64>>>().as_deref() {
                Some(sides) if is_block => match Self::block_of(sides) {
                    Ok(block) => launch.block = Some(block),
                    Err(why) => return Some(Err(why)),
                },
                Some(&[bytes]) => launch.dynamic_shared = Some(bytes),
                _ => return Some(Err(
                    "write a launch as `block(16, 16) dynamic-shared(1024)`, with whole numbers"
                        .into(),
                )),
            }
            text = rest.trim_start_with(|it| it == ',' || it == ' ');
        }
        launch.map(Ok)
    }

    fn or(self, other: Self) -> Self {
        Self {
            block: self.block.or(other.block),
            dynamic_shared: self.dynamic_shared.or(other.dynamic_shared),
        }
    }
}

/// The launches in comments, each with the end of the function that it is in or stands before.
pub(super) type Commented = Vec<(u32, StatedLaunch)>;

impl FunctionContext<'_> {
    fn stated_launch(&self) -> StatedLaunch {
        let (all, end) = (self.commented_launches(), self.body.span.end);
        let own = all[all.partition_point(|it| it.0 < end)..].iter().take_while(|it| it.0 == end);
        own.fold(StatedLaunch::default(), |all, it| it.1.or(all))
    }

    /// The product of a directive's numbers, and where it is.
    pub fn directive_total(&self, kind: DirectiveKind) -> Option<(u64, Span)> {
        let directive = self.function.prototype.directive(kind)?;
        Some((
            directive.values.iter().map(|it| it.value).fold(1, u64::saturating_mul),
            directive.span,
        ))
    }

    /// The registers that the bound on a block's size leaves each thread, and the directive that says so.
    pub fn registers_by_block_size(&self) -> Option<(u64, Span)> {
        let (threads, cause) = self
            .directive_total(DirectiveKind::ReqNtid)
            .or_else(|| self.directive_total(DirectiveKind::MaxNtid))?;
        let (blocks, cause) =
            self.directive_total(DirectiveKind::MinNctaPerSm).unwrap_or((1, cause));
        // They are handed out in eights.
        Some((
            REGISTERS_IN_MULTIPROCESSOR.checked_div(threads.saturating_mul(blocks))? / 8 * 8,
            cause,
        ))
    }

    pub(super) fn subject(&self) -> Subject {
        let sides = |kind| {
            let values = &self.function.prototype.directive(kind)?.values;
            Some(std::array::from_fn(|axis| {
                values.get(axis).map_or(1, |it| it.value.min(MOST_THREADS + 1) as u32)
            }))
        };
        let (stated, is_kernel) = (self.stated_launch(), self.function.is_kernel());
        let block_size =
            match (sides(DirectiveKind::ReqNtid).or(stated.block), sides(DirectiveKind::MaxNtid)) {
                (Some(block), _) => BlockSize::Exactly(block),
                (None, Some(most)) => BlockSize::AtMost(most),
                (None, None) => BlockSize::Unknown,
            };
        let registers =
            self.directive_total(DirectiveKind::MaxNreg).or_else(|| self.registers_by_block_size());
        Subject {
            is_kernel,
            block_size,
            dynamic_shared: stated.dynamic_shared,
            runs_in_lockstep: self
                .header
                .platform
                .target
                .is_some_and(|it| it.0 < FIRST_WITH_INDEPENDENT_LANES),
            registers_at_launch: registers.map(|it| it.0),
        }
    }
}
