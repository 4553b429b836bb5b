//! What is known of a kernel's launch: from its directives, or from the user's word.

use bstr::ByteSlice;

use super::context::FunctionContext;
use super::reach;
use super::suppress::Suppressions;
use crate::analysis::run::{BlockSize, Subject};
use crate::ast::Module;
use crate::ast::item::DirectiveKind;
use crate::demangle::{last_part, plain_name};
use crate::launch::{MOST_THREADS, NamedLaunches, StatedLaunch};
use crate::preprocessor::Expansion;
use crate::source::Span;
use crate::wording::closest;

const REGISTERS_IN_MULTIPROCESSOR: u64 = 1 << 16;
const FIRST_WITH_INDEPENDENT_LANES: u16 = 70;

/// Where the user may have stated launches, besides the text of the module.
#[derive(Clone, Copy, Default)]
pub struct LaunchSources<'a> {
    pub named: Option<&'a NamedLaunches>,
    /// What the module was expanded from, which alone has its comments.
    pub expansion: Option<&'a Expansion<'a>>,
}

/// The launches in comments, each with the end of the function that it is in or stands before.
pub(super) type Commented = Vec<(u32, StatedLaunch)>;

impl LaunchSources<'_> {
    pub(super) fn commented(self, module: &Module, has_comments: bool) -> Commented {
        let launches = match self.expansion {
            Some(expansion) => written(expansion),
            None if has_comments => reach::suppressions(module).launches,
            None => Vec::new(),
        };
        let ends: Vec<u32> =
            module.functions().filter_map(|it| Some(it.body.as_ref()?.span.end)).collect();
        let end_after = |at| ends.get(ends.partition_point(|&end| end <= at)).copied();
        launches.into_iter().filter_map(|(at, it)| Some((end_after(at)?, it))).collect()
    }

    /// For each setting, the most exact name that gives it holds.
    fn of_name(self, name: &[u8]) -> StatedLaunch {
        let Some(named) = self.named.filter(|it| !it.is_empty()) else {
            return StatedLaunch::default();
        };
        let plain = plain_name(name);
        let names = [name.to_str().ok(), plain.as_deref(), plain.as_deref().map(last_part)];
        let stated = names.into_iter().filter_map(|it| named.get(it?).copied());
        stated.fold(StatedLaunch::default(), StatedLaunch::or)
    }
}

/// The launches in the comments of a source and its headers, by their place in the expanded text.
fn written(expansion: &Expansion) -> Vec<(u32, StatedLaunch)> {
    // One in a macro's definition does not belong to the function that follows the definition.
    let comments = expansion.comments.iter();
    let free = comments.filter(|it| it.directive.is_none_or(|line| it.span.start < line.start));
    free.filter_map(|comment| {
        let text = expansion.written(comment.span);
        let mut reader = Suppressions::new(text);
        reader.read(Span::of(0..text.len()), Span::default);
        Some((comment.offset, reader.launches.pop()?.1))
    })
    .collect()
}

/// Reads what follows `ptxfmt:` in a comment. There is nothing if it is not about a launch.
pub(super) fn parse(mut text: &[u8]) -> Option<Result<StatedLaunch, String>> {
    const COMMANDS: [&str; 2] = ["block", "dynamic-shared"];
    const FORM: &str = "write a launch as `block(16, 16) dynamic-shared(1024)`, with whole numbers";
    let mut launch = None;
    loop {
        let is_in_word = |it: char| it.is_ascii_alphabetic() || matches!(it, '-' | '_');
        let rest = text.trim_start_with(is_in_word);
        let (command, rest) = (text[..text.len() - rest.len()].to_str().ok()?, rest.trim_start());
        let is_known = COMMANDS.contains(&command);
        let list = rest.strip_prefix(b"(").and_then(|it| it.split_once_str(")"));
        let Some((list, rest)) = list.filter(|_| is_known) else {
            // Prose may start with such a word too, but goes on with neither a list nor a number.
            let is_meant = (is_known || closest(command, COMMANDS).is_some())
                && matches!(rest, [b'(' | b'=' | b'[' | b'0'..=b'9', ..]);
            return if is_meant { Some(Err(FORM.into())) } else { launch.map(Ok) };
        };
        let numbers = list.split_str(",").map(|it| it.trim_ascii().to_str().ok()?.parse().ok());
        let launch: &mut StatedLaunch = launch.get_or_insert_default();
        match numbers.collect::<Option<Vec<u64>>>().as_deref() {
            Some(sides) if command == "block" => match StatedLaunch::block_of(sides) {
                Ok(block) => launch.block = Some(block),
                Err(why) => return Some(Err(why)),
            },
            Some(&[bytes]) => launch.dynamic_shared = Some(bytes),
            _ => return Some(Err(FORM.into())),
        }
        text = rest.trim_start_with(|it| it == ',' || it.is_whitespace());
    }
}

impl FunctionContext<'_> {
    /// A comment wins over the configuration, and a later comment over an earlier one.
    fn stated_launch(&self) -> StatedLaunch {
        let (all, end) = (self.commented_launches(), self.body.span.end);
        let own = all[all.partition_point(|it| it.0 < end)..].iter().take_while(|it| it.0 == end);
        let named = self.launch_sources.of_name(self.text(self.function.name));
        own.fold(named, |all, it| it.1.or(all))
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
