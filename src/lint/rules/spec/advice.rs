//! Finds the changes to a mnemonic that would make a whole instruction valid, and words them.

use crate::ast::Instruction;
use crate::isa::schema::Modifier;
use crate::isa::{DataType, Edit};
use crate::lint::context::FunctionContext;
use crate::sema::operands::would_fit;
use crate::wording::either;

/// The edits after which the module's header and the operands suit the instruction.
pub fn fitting_edits(context: &FunctionContext, instruction: Instruction) -> Vec<Edit> {
    if !context.may_explain(instruction) {
        return Vec::new();
    }
    let platform = context.header.platform;
    let fitting = instruction.mnemonic().mendings().iter().filter(|mending| {
        mending.decoded.requirements.iter().all(|it| platform.meets(it.demand))
            && would_fit(context.module, &context.names, instruction, &mending.decoded.signatures)
    });
    fitting.map(|mending| mending.edit).collect()
}

/// Keeps the items that are `preferred`, if there are any.
fn prefer<T>(items: &mut Vec<T>, preferred: impl Fn(&T) -> bool) {
    if items.iter().any(&preferred) {
        items.retain(preferred);
    }
}

fn listed(mut modifiers: Vec<Modifier>) -> String {
    prefer(&mut modifiers, |it| DataType::named(it.name().as_bytes()).is_some() || !it.is_type());
    either(modifiers.into_iter().map(Modifier::code))
}

/// Words the likeliest kind of edit: a modifier is more often forgotten than surplus, and more
/// often surplus than wrong.
pub fn describe(instruction: Instruction, edits: &[Edit]) -> Option<String> {
    let words: Vec<_> = instruction.mnemonic().text.split('.').map(str::trim).collect();
    let (mut added, mut removed, mut replaced) = (Vec::new(), Vec::new(), Vec::new());
    for &edit in edits {
        match edit {
            Edit::Add(modifier) => added.push(modifier),
            Edit::Remove(position) => removed.push(format!("`.{}`", words[position])),
            Edit::Replace(position, modifier) => replaced.push((position, modifier)),
        }
    }
    if !added.is_empty() {
        return Some(format!("add {}", listed(added)));
    }
    removed.dedup();
    if !removed.is_empty() {
        return Some(format!("remove {}", either(removed)));
    }
    let bits = |modifier: Modifier| modifier.definition().bits;
    prefer(&mut replaced, |&(at, new)| Modifier::named(words[at]).map(bits) == Some(bits(new)));
    let distance = |&&(at, new): &&(usize, Modifier)| strsim::osa_distance(words[at], new.name());
    let &(position, _) = replaced.iter().min_by_key(distance)?;
    let choices = replaced.iter().filter(|it| it.0 == position).map(|it| it.1).collect();
    Some(format!("write {} in place of `.{}`", listed(choices), words[position]))
}

/// The help for a mnemonic that does not decode, unless its `message` has said as much.
pub fn for_invalid(instruction: Instruction, fitting: &[Edit], message: &str) -> Option<String> {
    let all: Vec<_> = instruction.mnemonic().mendings().iter().map(|it| it.edit).collect();
    let is_said = |edit: &&Edit| matches!(edit, Edit::Add(it) if message.contains(&it.code()));
    let [said, said_and_fitting] = [&all[..], fitting].map(|it| it.iter().filter(is_said).count());
    if said > 0 && (said_and_fitting == 0 || said_and_fitting == said) {
        return None;
    }
    describe(instruction, fitting).or_else(|| {
        Some(format!(
            "{}; the operands or the header must change too",
            describe(instruction, &all)?
        ))
    })
}
