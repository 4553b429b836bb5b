//! What the `#` lines of one file make certain: the macros that it defines once, and the branches
//! that are never compiled.

use bstr::ByteSlice;
use memchr::memmem;
use rustc_hash::FxHashMap;

use crate::inline_asm::literal::{is_name_byte, leading};
use crate::preprocessor::Macros;
use crate::source::Span;
use crate::source::map::MappedText;

/// Macros that only compilers for other processors define.
const OTHER_PROCESSORS: [&str; 10] = [
    "__x86_64",
    "__i386",
    "__aarch64",
    "__arm",
    "__riscv",
    "__powerpc",
    "__mips",
    "__loongarch",
    "__AMDGCN",
    "__gfx",
];

/// One `#if`, `#elif` or `#else` that is open.
#[derive(Clone, Copy, Default)]
struct Branch {
    /// Where it starts, which tells it from all others.
    start: u32,
    is_off: bool,
    /// Whether it is certainly compiled if what is around it is.
    is_certain: bool,
    /// Whether it or an earlier branch of its `#if` is taken, if that is known.
    is_settled: Option<bool>,
    is_for_others: bool,
    is_about_clang: bool,
}

pub struct Directives<'s> {
    source: &'s [u8],
    macros: Macros<'s>,
    /// How often each name is defined.
    definitions: FxHashMap<&'s [u8], usize>,
    /// For each macro so far, the depth and the start of the branch on which its state depends.
    scopes: FxHashMap<&'s [u8], Option<(usize, u32)>>,
    branches: Vec<Branch>,
    /// How many more bytes may be expanded, so that time stays linear.
    budget: usize,
}

fn first_word(text: &[u8]) -> &[u8] {
    leading(text.trim_ascii_start(), is_name_byte)
}

impl<'s> Directives<'s> {
    pub fn new(source: &'s [u8]) -> Self {
        let mut definitions = FxHashMap::default();
        for at in memmem::find_iter(source, b"define") {
            if source[..at].trim_ascii_end().ends_with(b"#") {
                *definitions.entry(first_word(&source[at + "define".len()..])).or_default() += 1;
            }
        }
        let (macros, budget) = (Macros::new(source), 16 * source.len() + (1 << 20));
        Self { source, macros, definitions, scopes: FxHashMap::default(), branches: vec![], budget }
    }

    fn innermost(&self) -> Branch {
        self.branches.last().copied().unwrap_or_default()
    }

    pub fn is_off(&self) -> bool {
        self.innermost().is_off
    }

    pub fn is_certain(&self) -> bool {
        self.innermost().is_certain
    }

    pub fn is_for_others(&self) -> bool {
        self.innermost().is_for_others
    }

    pub fn is_about_clang(&self) -> bool {
        self.innermost().is_about_clang
    }

    pub fn is_macro(&self, name: &[u8]) -> bool {
        self.scopes.contains_key(name) && self.macros.is_defined(name)
    }

    pub fn expand(&mut self, span: Span) -> Option<MappedText> {
        if self.budget == 0 {
            return None;
        }
        let text = self.macros.expand(span);
        // One that failed may have run into the expander's own limit.
        let cost = text.as_ref().map_or(1 << 18, |it| it.bytes().len() + span.range().len());
        self.budget = self.budget.saturating_sub(cost);
        text
    }

    /// Takes in the line of a directive, whose `command` is followed by `rest`.
    pub fn read(&mut self, line: Span, command: &[u8], rest: &'s [u8]) {
        match command {
            b"if" | b"ifdef" | b"ifndef" => {
                self.enter(line, command, rest, Branch::default(), Some(false))
            }
            b"elif" | b"elifdef" | b"elifndef" | b"else" => {
                let previous = self.branches.pop().unwrap_or_default();
                self.enter(line, command, rest, previous, previous.is_settled);
            }
            b"endif" => _ = self.branches.pop(),
            b"define" | b"undef" if !self.is_off() => {
                let name = first_word(rest);
                if self.definitions.get(name) != Some(&1) {
                    return;
                } else if command == b"undef" {
                    self.macros.undefine(name);
                } else if !self.macros.define(line.start) {
                    return;
                }
                self.scopes.insert(name, self.scope_of(name));
            }
            _ => {}
        }
    }

    /// The innermost branch that may be left out. A default, under `#ifndef` of its own name, holds
    /// unless the build says otherwise.
    fn scope_of(&self, name: &[u8]) -> Option<(usize, u32)> {
        const MOST_SKIPPED: usize = 8;
        const LONGEST_LINE: usize = 256;
        let is_default = |branch: &Branch| {
            let text = &self.source[branch.start as usize + 1..];
            let line = leading(&text[..text.len().min(LONGEST_LINE)], |it| !b"/\n".contains(&it));
            let words =
                line.split(|byte| b" \t\r()".contains(byte)).filter(|word| !word.is_empty());
            words.clone().eq([b"ifndef", name]) || words.eq([b"if", &b"!defined"[..], name])
        };
        let branches = self.branches.iter().enumerate().rev().enumerate();
        let mut open = branches.filter(|(skipped, (_, it))| {
            *skipped >= MOST_SKIPPED || !(it.is_certain || is_default(it))
        });
        open.next().map(|(_, (depth, branch))| (depth, branch.start))
    }

    fn condition(&mut self, line: Span, rest: &[u8]) -> Option<bool> {
        let is_in_doubt = |name: &[u8]| {
            let scope = self.scopes.get(name).copied().flatten();
            scope.is_some_and(|(depth, start)| {
                self.branches.get(depth).is_none_or(|it| it.start != start)
            })
        };
        let has_doubt = rest.split(|&byte| !is_name_byte(byte)).any(is_in_doubt);
        if has_doubt { None } else { self.macros.condition(line.start) }
    }

    /// `is_settled` says whether an earlier branch is taken.
    fn enter(
        &mut self,
        line: Span,
        command: &[u8],
        rest: &[u8],
        previous: Branch,
        is_settled: Option<bool>,
    ) {
        let outer = self.innermost();
        let holds = match command {
            b"else" => Some(true),
            _ if outer.is_off => Some(false),
            _ => self.condition(line, rest),
        };
        let is_positive =
            !command.ends_with(b"ndef") && !rest.contains(&b'!') && !rest.contains_str("CUDA");
        let is_for_others = is_positive && OTHER_PROCESSORS.iter().any(|it| rest.contains_str(it));
        self.branches.push(Branch {
            start: line.start,
            is_off: outer.is_off || is_settled == Some(true) || holds == Some(false),
            is_certain: is_settled == Some(false) && holds == Some(true),
            is_settled: match (is_settled, holds) {
                (Some(true), _) | (_, Some(true)) => Some(true),
                (earlier, own) => earlier.and(own),
            },
            is_for_others: outer.is_for_others || is_for_others,
            is_about_clang: outer.is_about_clang
                || previous.is_about_clang
                || rest.contains_str("__clang"),
        });
    }
}
