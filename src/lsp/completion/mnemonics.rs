//! The names of instructions, and the parts that can follow them.

use gen_lsp_types::CompletionItemKind as Kind;

use super::Offer;
use crate::isa::Split;
use crate::isa::follow::modifiers_between;
use crate::isa::meaning::meaning;
use crate::isa::schema::{Modifier, OpDef};
use crate::isa::tables::{ops_under, tables};

pub fn instructions() -> Vec<Offer> {
    tables().ops.iter().map(|op| instruction(op, op.name)).collect()
}

fn instruction(op: &OpDef, text: &str) -> Offer {
    Offer { summary: Some(op.summary.into()), ..Offer::new(text, Kind::Keyword) }
}

/// What can stand after `before` and a dot, with the parts `after` still to follow.
pub fn parts(before: &str, after: &str) -> Vec<Offer> {
    let after: Vec<Modifier> = after.split('.').filter_map(Modifier::named).collect();
    let split = Split::of(before);
    let modifiers = split.as_ref().map(|split| modifiers_between(split, &after));
    let mut offers: Vec<Offer> = (modifiers.into_iter().flatten())
        .map(|(modifier, noun)| {
            let is_type = modifier.definition().bits > 0;
            let kind = if is_type { Kind::TypeParameter } else { Kind::EnumMember };
            let detail = Some(noun).filter(|noun| noun != modifier.name());
            let summary = split.as_ref().and_then(|split| meaning(split.op, modifier));
            Offer { detail, summary, ..Offer::new(modifier.name(), kind) }
        })
        .collect();
    for op in ops_under(before) {
        let Some(rest) = op.name.get(before.len() + 1..) else { continue };
        let part = rest.split('.').next().unwrap_or(rest);
        if offers.iter().all(|offer| offer.text != part) {
            offers.push(match part == rest {
                true => instruction(op, part),
                false => Offer::new(part, Kind::Keyword),
            });
        }
    }
    offers
}
