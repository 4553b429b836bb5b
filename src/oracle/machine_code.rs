//! Whether the order of modifiers, which the formatter changes, is nothing to `ptxas`.

use std::cmp::Reverse;

use fastrand::Rng;
use rayon::iter::Either;
use rayon::prelude::*;

use super::case::Case;
use super::instance::{Instance, Subject};
use super::{ptxas, setting};
use crate::isa::{DataType, Op};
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

/// A module that loads the registers of `case`, runs `statement` and stores them.
/// `ptxas` would drop a statement whose results nothing reads.
fn observing(case: &Case, statement: &str) -> String {
    let (mut loads, mut stores) = (String::new(), String::new());
    for (index, (ty, name)) in case.registers().into_iter().enumerate() {
        let (place, bits) = (format!("[global_bytes+{}]", index % 64 * 16), ty.bits());
        if ty == DataType::Pred {
            loads += &format!("ld.global.b32 %b32_0, {place};\nsetp.ne.b32 {name}, %b32_0, 0;\n");
            stores += &format!("@{name} st.global.b32 {place}, 1;\n");
        } else {
            loads += &format!("ld.global.b{bits} {name}, {place};\n");
            stores += &format!("st.global.b{bits} {place}, {name};\n");
        }
    }
    Case { statement: format!("{loads}{statement}\n{stores}"), ..*case }.module()
}

/// One statement, compiled in a shuffled order and as the formatter writes it.
struct Comparison {
    case: Case,
    is_reordered: bool,
    /// Whether the code differs from that without the statement. If not, it proves little.
    has_code: bool,
    is_same: bool,
}

/// A statement that `ptxas` checks may still fail to compile, so a form gets several tries.
/// Those with the most modifiers come first.
fn compare(subject: Subject, dice: &mut Rng) -> Option<Comparison> {
    let mut instances: Vec<_> = (0..8).map(|_| subject.instance(dice)).collect();
    instances.sort_by_key(|instance| Reverse(instance.modifiers.len()));
    let mut without_code = None;
    for instance in instances {
        let case = shuffled(&instance, dice).case();
        let compile = |module: &[u8]| ptxas::compile(&case, module).ok();
        let module = observing(&case, &case.statement);
        let (before, after) = (compile(module.as_bytes()), compile(&formatted(&module)));
        if before.is_none() && after.is_none() {
            continue;
        }
        let empty = compile(observing(&case, "").as_bytes());
        let (is_reordered, is_same) = (case != instance.case(), before == after);
        let comparison = Comparison { case, is_reordered, has_code: before != empty, is_same };
        if comparison.has_code || !is_same || without_code.is_some() {
            return Some(comparison);
        }
        without_code = Some(comparison);
    }
    without_code
}

#[test]
#[ignore = "needs ptxas"]
fn formatting_keeps_the_machine_code() {
    let (seed, rounds) = (setting("SEED").unwrap_or(0), setting("ROUNDS").unwrap_or(1));
    let compare_each_round = |&subject: &Subject| {
        let mut dice = subject.dice(seed);
        (0..rounds).map(move |_| match compare(subject, &mut dice) {
            Some(comparison) if comparison.is_same => Either::Left(comparison),
            Some(comparison) => Either::Right(format!("the order matters in {}", comparison.case)),
            None => Either::Right(format!("no statement of {} compiles", subject.name())),
        })
    };
    let (same, faults): (Vec<_>, Vec<_>) =
        Subject::chosen().par_iter().flat_map_iter(compare_each_round).collect();
    let without_code: Vec<_> = same.iter().filter(|it| !it.has_code).collect();
    without_code.iter().for_each(|it| println!("no code: {}", it.case));
    println!(
        "{} statements keep their code; {} were reordered, and {} have no code",
        same.len(),
        same.iter().filter(|it| it.is_reordered).count(),
        without_code.len(),
    );
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(without_code.len() * 10 <= same.len(), "`ptxas` drops the statements");
}
