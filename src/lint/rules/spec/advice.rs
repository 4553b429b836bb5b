//! Finds the changes to a mnemonic that would make a whole instruction valid, and words them.

use crate::ast::Instruction;
use crate::diagnostic::Finding;
use crate::isa::schema::Modifier;
use crate::isa::{DataType, Decoded, Edit, Kinds, Mending};
use crate::lint::context::FunctionContext;
use crate::sema::Declaration;
use crate::sema::operands::would_fit;
use crate::source::Span;
use crate::wording::{either, ordinal};

/// What to write, and the edit for it if that leaves no choice.
pub struct Advice {
    pub help: String,
    pub fix: Option<(Span, String)>,
}

impl Advice {
    pub fn give(self, finding: &mut Finding) {
        finding.help(self.help);
        if let Some((span, replacement)) = self.fix {
            finding.likely_fix(span, replacement);
        }
    }
}

/// Whether the module's header and the operands of `instruction` would suit `decoded`.
pub fn suits(context: &FunctionContext, instruction: Instruction, decoded: &Decoded) -> bool {
    let platform = context.header.platform;
    let mut available = decoded.signatures.iter().filter(|it| it.unmet_gate(platform).is_none());
    decoded.requirements.iter().all(|it| platform.meets(it.demand))
        && available.any(|it| {
            would_fit(context.module, &context.names, instruction, std::slice::from_ref(it))
        })
}

/// The changes of one modifier after which the instruction is valid.
pub fn fitting<'m>(context: &FunctionContext, instruction: Instruction<'m>) -> Vec<&'m Mending> {
    if !context.may_explain(instruction) {
        return Vec::new();
    }
    let mendings = instruction.mnemonic().mendings().iter();
    mendings.filter(|mending| suits(context, instruction, &mending.decoded)).collect()
}

/// The edit that puts `mnemonic` in place of the instruction's, unless a comment would go with it.
pub fn respelling(
    context: &FunctionContext,
    instruction: Instruction,
    mnemonic: String,
) -> Option<(Span, String)> {
    let span = instruction.mnemonic_span(context.module.source);
    (!context.text(span).iter().any(|byte| matches!(byte, b'/' | b'#'))).then_some((span, mnemonic))
}

/// Keeps the items that are `preferred`, if there are any.
fn prefer<T>(items: &mut Vec<T>, preferred: impl Fn(&T) -> bool) {
    if items.iter().any(&preferred) {
        items.retain(preferred);
    }
}

/// The modifier that an edit brings.
pub fn brought(edit: Edit) -> Option<Modifier> {
    match edit {
        Edit::Add(it) | Edit::Insert(_, it) | Edit::Replace(_, it) | Edit::Exchange(_, it) => {
            Some(it)
        }
        Edit::Remove(_) => None,
    }
}

/// The part of the mnemonic that an edit is at.
fn position(edit: Edit) -> Option<usize> {
    match edit {
        Edit::Insert(at, _) | Edit::Remove(at) | Edit::Replace(at, _) | Edit::Exchange(at, _) => {
            Some(at)
        }
        Edit::Add(_) => None,
    }
}

/// Keeps the likeliest edits, all of one kind. A modifier is more often forgotten than surplus, and
/// more often surplus than wrong.
fn narrow(
    context: &FunctionContext,
    instruction: Instruction,
    words: &[&str],
    mendings: &mut Vec<&Mending>,
) {
    let rank = |it: &&Mending| match it.edit {
        Edit::Add(_) | Edit::Insert(..) => 0,
        Edit::Remove(_) => 1,
        Edit::Replace(..) => 2,
        Edit::Exchange(..) => 3,
    };
    let best = mendings.iter().map(rank).min();
    mendings.retain(|it| Some(rank(it)) == best);
    let ty = |it: &&Mending| brought(it.edit).and_then(|it| DataType::named(it.name().as_bytes()));
    prefer(mendings, |it| ty(it).is_some() || brought(it.edit).is_some_and(|it| !it.is_type()));
    // Registers that are declared with a type say which is meant.
    let parts = instruction.operands().flat_map(|operand| operand.descendants());
    let registers =
        parts.filter_map(|it| context.names.declaration(it).and_then(Declaration::register));
    let declared = registers.map(|it| Kinds::of(it.specifiers.ty)).fold(Kinds::NONE, Kinds::with);
    if !declared.meets(Kinds::UNTYPED) {
        prefer(mendings, |it| ty(it).is_some_and(|ty| declared.has(ty)));
    }
    prefer(mendings, |it| matches!(it.edit, Edit::Add(_)));
    let change = |it: &Mending| position(it.edit).zip(brought(it.edit));
    let bits = |modifier: Modifier| modifier.definition().bits;
    prefer(mendings, |it| {
        change(it).is_some_and(|(at, new)| Modifier::named(words[at]).map(bits) == Some(bits(new)))
    });
    let changes = mendings.iter().filter_map(|it| change(it));
    if let Some((nearest, _)) =
        changes.min_by_key(|&(at, new)| strsim::osa_distance(words[at], new.name()))
    {
        mendings.retain(|it| position(it.edit) == Some(nearest));
    }
    mendings.dedup_by_key(|it| it.decoded.op);
}

/// The modifier at `position`, told apart from any other of its spelling.
fn named(words: &[&str], position: usize) -> String {
    let count = |words: &[&str]| words.iter().filter(|&&it| it == words[words.len() - 1]).count();
    let (word, number) = (words[position], count(&words[1.min(position)..=position]));
    if number > 1 || words[position + 1..].contains(&word) {
        format!("the {} `.{word}`", ordinal(number))
    } else {
        format!("`.{word}`")
    }
}

/// Words the likeliest of `mendings`.
pub fn describe(
    context: &FunctionContext,
    instruction: Instruction,
    mut mendings: Vec<&Mending>,
) -> Option<Advice> {
    let words: Vec<_> = instruction.mnemonic().text.split('.').map(str::trim).collect();
    narrow(context, instruction, &words, &mut mendings);
    let first = *mendings.first()?;
    let new = either(mendings.iter().filter_map(|it| brought(it.edit)).map(Modifier::code));
    let is_layout = |at: usize| matches!(words.get(at), Some(&("row" | "col")));
    let help = match first.edit {
        Edit::Add(_) => format!("add {new}"),
        Edit::Insert(at, _) => format!("add {new} before {}", named(&words, at)),
        Edit::Remove(at) if mendings.len() == 1 && words.get(at + 1) == Some(&words[at]) => {
            format!("remove one `.{}`", words[at])
        }
        Edit::Remove(_) => {
            let positions = mendings.iter().filter_map(|it| position(it.edit));
            format!("remove {}", either(positions.map(|at| named(&words, at))))
        }
        // The layouts of A and B are read as one word.
        Edit::Exchange(at, layout) if is_layout(at) && (is_layout(at - 1) || is_layout(at + 1)) => {
            let start = at - usize::from(is_layout(at - 1));
            let (old, mut new) =
                ([words[start], words[start + 1]], [words[start], words[start + 1]]);
            new[at - start] = layout.name();
            format!("write `.{}` in place of `.{}`", new.join("."), old.join("."))
        }
        Edit::Replace(at, _) | Edit::Exchange(at, _) => {
            format!("write {new} in place of {}", named(&words, at))
        }
    };
    let parts = instruction.mnemonic_parts(context.module.source);
    let fix = match first.edit {
        _ if mendings.len() > 1 => None,
        Edit::Add(_) | Edit::Insert(..) => {
            respelling(context, instruction, first.decoded.op.to_string())
        }
        Edit::Remove(at) => parts.get(at).map(|&part| (part, String::new())),
        Edit::Replace(at, new) | Edit::Exchange(at, new) => {
            parts.get(at).map(|&part| (part, format!(".{}", new.name())))
        }
    };
    Some(Advice { help, fix })
}

/// The advice for a mnemonic that does not decode, whose fault is worded as `message`.
pub fn for_invalid(
    context: &FunctionContext,
    instruction: Instruction,
    message: &str,
) -> Option<Advice> {
    let is_said = |it: &&Mending| brought(it.edit).is_some_and(|it| message.contains(&it.code()));
    let is_added = |it: &&Mending| matches!(it.edit, Edit::Add(_) | Edit::Insert(..));
    let all = instruction.mnemonic().mendings();
    let said = all.iter().filter(is_added).filter(is_said).count();
    let fitting = fitting(context, instruction);
    if fitting.is_empty() {
        // With the operands at odds too, another modifier in place of one would be a mere guess.
        let is_evident = |it: &&Mending| is_added(it) || is_said(it) || brought(it.edit).is_none();
        let evident = all.iter().filter(is_evident).filter(|_| said == 0).collect();
        let help = describe(context, instruction, evident)?.help;
        return Some(Advice {
            help: format!("{help}; the operands or the header must change too"),
            fix: None,
        });
    }
    let repeats_message =
        said > 1 && fitting.iter().filter(|it| is_added(it) && is_said(it)).count() == said;
    describe(context, instruction, fitting)
        .filter(|advice| advice.fix.is_some() || !repeats_message)
}
