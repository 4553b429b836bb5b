//! What can be added to a mnemonic that is half written.

use super::decode::{Placement, Split};
use super::eval::Fields;
use super::explain::noun;
use super::schema::{Expr, Form, MAX_FIELDS, Modifier, Slot};

/// The modifiers that can stand between `before` and `after` in some valid instruction, which may
/// need more modifiers at its end. Each comes with what it is called, in the manual's order.
pub fn modifiers_between(before: &Split, after: &[Modifier]) -> Vec<(Modifier, String)> {
    let Some(written) = before.modifiers().filter(|it| it.len() + after.len() < MAX_FIELDS) else {
        return Vec::new();
    };
    let split = &Split { words: Vec::new(), adjacent: usize::MAX, ..*before };
    let mut found: Vec<(Modifier, String)> = Vec::new();
    for form in split.op.forms.0 {
        for slot in form.slots.0 {
            for &candidate in slot.values.0 {
                let modifiers = [&written, &[candidate][..], after].concat();
                let mut placement = Placement { split, form, fields: Fields::default() };
                if found.iter().all(|known| known.0 != candidate)
                    && can_place(&mut placement, &modifiers, 0, written.len())
                {
                    found.push((candidate, noun(split.op, slot)));
                }
            }
        }
    }
    found
}

/// The modifier at `new` has to get a slot. The others may also pass as `ptxas` lets them.
fn can_place(placement: &mut Placement, modifiers: &[Modifier], at: usize, new: usize) -> bool {
    let slots = placement.form.slots.0;
    let Some(&modifier) = modifiers.get(at) else {
        let is_open = |index: &usize| placement.admits(*index, slots[*index].values[0], at);
        let open: Vec<&Slot> = (0..slots.len()).filter(is_open).map(|it| &slots[it]).collect();
        return can_finish(placement.form, placement.fields, &open);
    };
    let is_placed = slots.iter().enumerate().any(|(index, slot)| {
        placement.admits(index, modifier, at) && {
            placement.fields.0[usize::from(slot.field)] = Some(modifier);
            let is_placed = can_place(placement, modifiers, at + 1, new);
            placement.fields.0[usize::from(slot.field)] = None;
            is_placed
        }
    });
    is_placed
        || (at != new
            && placement.excuse(modifier).is_some()
            && can_place(placement, modifiers, at + 1, new))
}

/// Whether filling some of the `open` slots gives an instance of `form`. It tries only the slots
/// that a broken rule asks about, since all the combinations would be millions.
fn can_finish(form: &Form, fields: Fields, open: &[&Slot]) -> bool {
    let asked = |expr| (0..open.len()).filter(move |&index| asks_about(expr, open[index]));
    let broken = fields.broken_rules(form, false);
    let next = match broken.min_by_key(|rule| asked(&rule.holds).count()) {
        Some(narrowest) => asked(&narrowest.holds).next(),
        None => open.iter().position(|slot| slot.required),
    };
    let Some(next) = next else { return fields.fill(form) };
    let (slot, rest) = (open[next], [&open[..next], &open[next + 1..]].concat());
    let choices = (!slot.required).then_some(None).into_iter();
    choices.chain(slot.values.iter().copied().map(Some)).any(|choice| {
        let mut fields = fields;
        fields.0[usize::from(slot.field)] = choice;
        can_finish(form, fields, &rest)
    })
}

fn asks_about(expr: &Expr, slot: &Slot) -> bool {
    match *expr {
        Expr::Number(_) | Expr::Literal(_) => false,
        Expr::Field(field) | Expr::Is(field, _) => field == slot.field,
        Expr::Has(any) => slot.values.iter().any(|value| any.contains(value)),
        Expr::Apply(_, of) => of.iter().any(|expr| asks_about(expr, slot)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::isa::decode::decode;
    use crate::isa::tables::tables;

    fn next(mnemonic: &str) -> Vec<&'static str> {
        let found = modifiers_between(&Split::of(mnemonic).unwrap(), &[]);
        found.into_iter().map(|(modifier, _)| modifier.name()).collect()
    }

    #[test]
    fn rules_and_filled_slots_narrow_the_choice() {
        assert!(next("add.sat").contains(&"s32") && !next("add.sat").contains(&"u64"));
        assert!(next("ld.global").contains(&"f32") && !next("ld.global").contains(&"shared"));
        assert!(next("mul").contains(&"wide") && !next("mul.wide").contains(&"u64"));
        assert_eq!(next("ret.uni"), [""; 0]);
    }

    #[test]
    fn any_path_through_the_offers_ends_in_a_valid_instruction() {
        let mut random = fastrand::Rng::with_seed(1);
        for op in tables().ops.iter().flat_map(|op| [op; 3]) {
            let mut mnemonic = op.name.to_owned();
            while let Some(modifier) = random.choice(next(&mnemonic)) {
                mnemonic = format!("{mnemonic}.{modifier}");
            }
            assert!(decode(&mnemonic).is_some(), "{mnemonic} is a dead end");
        }
    }
}
