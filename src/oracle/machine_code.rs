//! Whether the order of modifiers, which the formatter changes, is nothing to `ptxas`.

use fastrand::Rng;
use rayon::prelude::*;

use super::instance::{Instance, Subject};
use super::{ptxas, setting};
use crate::isa::Op;
use crate::{Selection, Style, format};

/// The same instruction as ptxfmt sees it, in another order if it finds one.
fn shuffled(instance: &Instance, dice: &mut Rng) -> Instance {
    let op = |instance: &Instance| instance.mnemonic().parse::<Op>().ok();
    let mut result = instance.clone();
    let count = instance.modifiers.len();
    for _ in 0..count * 4 {
        let mut next = result.clone();
        next.modifiers.swap(dice.usize(..count), dice.usize(..count));
        if op(&next) == op(instance) {
            result = next;
        }
    }
    result
}

fn formatted(module: &str) -> Vec<u8> {
    let text = format(module.as_bytes(), &Style::default(), Selection::none()).text;
    text.unwrap().expect("a case is not in the canonical style")
}

#[test]
fn formatting_restores_the_order_of_every_form() {
    for subject in Subject::all() {
        let mut dice = subject.dice(0);
        let instance = subject.instance(&mut dice);
        let unparsed = instance.mnemonic().parse::<Op>().unwrap().to_string();
        assert_eq!(unparsed, instance.mnemonic());
        let case = shuffled(&instance, &mut dice).case();
        assert!(formatted(&case.module()) == formatted(&instance.case().module()), "{case}");
    }
}

#[test]
#[ignore = "needs ptxas"]
fn formatting_keeps_the_machine_code() {
    let (seed, rounds) = (setting("SEED").unwrap_or(0), setting("ROUNDS").unwrap_or(1));
    // A statement that `ptxas` checks may still fail to compile, so a form gets several tries.
    let compare = |subject: &Subject, dice: &mut Rng| {
        (0..8).find_map(|_| {
            let instance = subject.instance(dice);
            let case = shuffled(&instance, dice).case();
            let after = ptxas::compile(&case, &formatted(&case.module())).ok()?;
            let before = ptxas::compile(&case, case.module().as_bytes()).ok();
            Some((case != instance.case(), before == Some(after), case))
        })
    };
    let results: Vec<_> = Subject::chosen()
        .par_iter()
        .flat_map_iter(|subject| {
            let mut dice = subject.dice(seed);
            (0..rounds).map(move |_| compare(subject, &mut dice).ok_or_else(|| subject.name()))
        })
        .collect();
    let faults: Vec<_> = results
        .iter()
        .filter_map(|result| match result {
            Ok((_, true, _)) => None,
            Ok((_, false, case)) => Some(format!("the order matters in {case}")),
            Err(name) => Some(format!("no statement of {name} compiles")),
        })
        .collect();
    let reordered = results.iter().flatten().filter(|result| result.0).count();
    println!("{} statements, {reordered} reordered, {} faults", results.len(), faults.len());
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
