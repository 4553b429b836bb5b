//! The checked-in files that are made from the code. `SNAPSHOTS=overwrite cargo test` renews them.

use std::path::Path;
use std::process::Command;

use ptxfmt::{Group, Rule};
use snapbox::{Data, assert_data_eq};

/// What comes before this line in `docs/rules.md` is written by hand.
const MARK: &str =
    "<!-- The rest is generated from src/lint/rules by `SNAPSHOTS=overwrite cargo test`. -->\n";

fn assert_fresh(name: &str, generate: impl FnOnce(&str) -> String) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(name);
    let old = std::fs::read_to_string(&path).unwrap();
    assert_data_eq!(generate(&old), Data::read_from(&path, None).raw());
}

fn group_section(rules: &[&Rule]) -> String {
    let group: Group = rules[0].group;
    let state = if group.is_default() { "On" } else { "Off" };
    let mut text = format!("\n## The group `{}`\n\n{state} by default.\n\n", group.name());
    text += "| Rule | Finds |\n|---|---|\n";
    for Rule { name, summary, .. } in rules {
        text += &format!("| [`{name}`](#{name}) | {} |\n", summary.replace('|', "\\|"));
    }
    text
}

fn rule_section(rule: &Rule) -> String {
    let Rule { name, summary, explanation, group, .. } = rule;
    let language = if name.starts_with("asm-") { "cpp" } else { "ptx" };
    let mut text = format!("\n### {name}\n\n{summary} Group: `{}`.\n\n", group.name());
    text += explanation.trim();
    for (heading, example) in [("Bad", rule.bad), ("Good", rule.good)] {
        text += &format!("\n\n{heading}:\n\n```{language}\n{}\n```", example.trim_matches('\n'));
    }
    text + "\n"
}

#[test]
fn the_rule_reference_is_fresh() {
    let mut rules: Vec<&Rule> = ptxfmt::rules().collect();
    rules.sort_by_key(|rule| (rule.group as usize, rule.name));
    assert_fresh("docs/rules.md", |old| {
        let mut text = old.split_once(MARK).unwrap().0.to_owned() + MARK;
        text.extend(rules.chunk_by(|one, next| one.group == next.group).map(group_section));
        text += "\n## Each rule\n";
        rules.sort_by_key(|rule| rule.name);
        text.extend(rules.iter().copied().map(rule_section));
        text
    });
}

#[test]
fn the_schema_is_fresh() {
    let output = Command::new(env!("CARGO_BIN_EXE_ptxfmt")).arg("schema").output().unwrap();
    assert!(output.status.success());
    assert_fresh("ptxfmt.schema.json", |_| String::from_utf8(output.stdout).unwrap());
}
