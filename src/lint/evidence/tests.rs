//! Findings depend neither on the analyses' shortcuts nor on unrelated code. The inputs are the
//! kernels of the fixtures, as they are and with seeded slips.

use std::path::Path;

use fastrand::Rng;

use crate::lint::context::{FunctionContext, ModuleContext};
use crate::lint::rule::{Check, Group, Report};
use crate::lint::rules;

/// The line, the rule and the message of each finding.
fn findings(lines: &[String], takes_shortcuts: bool) -> Vec<(usize, &'static str, String)> {
    let text = lines.join("\n");
    let module = crate::parse(text.as_bytes());
    let (outer, mut findings) = (ModuleContext::new(&module), Vec::new());
    for mut context in module.functions().filter_map(|it| FunctionContext::new(&outer, it)) {
        context.takes_shortcuts = takes_shortcuts;
        for rule in rules().filter(|it| matches!(it.group, Group::Correctness | Group::Suspicious))
        {
            for check in rule.checks {
                if let Check::Function(check) = check {
                    check(&context, &mut Report { rule: rule.name, findings: &mut findings });
                }
            }
        }
    }
    let line = |offset: u32| text[..offset as usize].matches('\n').count() + 1;
    findings.into_iter().map(|it| (line(it.span.start), it.rule, it.message)).collect()
}

/// The lines of a module for each kernel, which has what comes before the first kernel of its file.
fn kernels() -> Vec<Vec<String>> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/lint");
    let folders = ["asynchrony", "divergence", "memory", "synchronization", "values"];
    let entries = folders.iter().flat_map(|it| root.join(it).read_dir().unwrap());
    let mut paths: Vec<_> = entries.map(|it| it.unwrap().path()).collect();
    paths.sort();
    let mut all = Vec::new();
    for path in paths {
        let text = std::fs::read_to_string(path).unwrap();
        let mut parts = text.split("\n.entry");
        let header = parts.next().unwrap();
        let modules = parts.map(|kernel| format!("{header}\n.entry{kernel}"));
        all.extend(modules.map(|it| it.lines().map(str::to_owned).collect()));
    }
    all
}

fn is_instruction(line: &str) -> bool {
    line.starts_with(' ') && !line.trim_start().starts_with('.')
}

/// Deletes, repeats or moves one instruction.
fn with_slip(mut lines: Vec<String>, random: &mut Rng) -> Vec<String> {
    let places: Vec<_> = (0..lines.len()).filter(|&it| is_instruction(&lines[it])).collect();
    let [from, to] = [(); 2].map(|()| *random.choice(&places).unwrap());
    match random.u8(..3) {
        0 => lines[from].clear(),
        1 => lines.insert(to, lines[from].clone()),
        _ => lines.swap(from, to),
    }
    lines
}

/// Puts arithmetic on a register of its own before some instructions, on their lines.
fn with_unrelated_code(lines: &[String], random: &mut Rng) -> Vec<String> {
    let pad = |line: &String| match line.as_str() {
        "{" => "{ .reg .b32 %other;".to_owned(),
        _ if is_instruction(line) => {
            "mov.u32 %other, %tid.x; shl.b32 %other, %other, 2; ".repeat(random.usize(..3)) + line
        }
        _ => line.clone(),
    };
    lines.iter().map(pad).collect()
}

#[test]
fn shortcuts_and_unrelated_code_change_no_finding() {
    let (mut random, mut compared) = (Rng::with_seed(1), 0);
    for kernel in kernels() {
        for lines in [with_slip(kernel.clone(), &mut random), kernel] {
            let expected = findings(&lines, true);
            assert_eq!(
                findings(&lines, false),
                expected,
                "with no shortcuts:\n{}",
                lines.join("\n")
            );
            let padded = with_unrelated_code(&lines, &mut random);
            assert_eq!(findings(&padded, true), expected, "\n{}", padded.join("\n"));
            compared += expected.len();
        }
    }
    assert!(compared > 300, "only {compared} findings");
}
