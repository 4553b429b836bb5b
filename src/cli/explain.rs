//! The documentation that the tool prints: its rules, the instructions and its man page.

use std::io::{self, Write};

use crate::isa::reference::{Block, reference};
use crate::isa::tables::ops_under;
use crate::isa::{Mnemonic, Split};
use crate::lint::{self, Rule, Selection};
use crate::report::{UNFORMATTED, UNFORMATTED_HELP};

/// Explains the rule or the instruction called `name`, or lists a group, or every rule.
pub(super) fn explain(out: &mut Vec<u8>, name: Option<&str>) -> io::Result<()> {
    let name = name.unwrap_or("all");
    if name == UNFORMATTED {
        return writeln!(out, "{UNFORMATTED}\n\n{}", wrapped(UNFORMATTED_HELP, "", ""));
    }
    if let Some(rule) = lint::rules().find(|rule| rule.name == name) {
        return describe(out, rule);
    }
    if let Err(unknown) = Selection::named(name) {
        let mnemonic = Mnemonic::new(name.as_bytes());
        let blocks = instruction(&mnemonic).ok_or_else(|| {
            // The name of a rule has no dot, and that of an instruction no hyphen.
            let error = mnemonic.error();
            let is_instruction = name.contains('.')
                || (!name.contains('-')
                    && !unknown.to_string().ends_with('?')
                    && error.replacement.is_some());
            io::Error::other(if is_instruction { error.to_string() } else { unknown.to_string() })
        })?;
        return print(out, &blocks);
    }
    let listed = |rule: &&Rule| name == "all" || rule.group.name() == name;
    list(out, lint::rules().filter(listed).collect())
}

/// The reference for an instruction, and the instructions whose names start with its name.
fn instruction(mnemonic: &Mnemonic) -> Option<Vec<Block>> {
    let longer = ops_under(&mnemonic.text).filter(|op| op.name != &*mnemonic.text);
    let longer: Vec<_> = longer.map(|op| (op.name.to_owned(), op.summary.to_owned())).collect();
    let is_known = |split: Split| {
        split.modifiers().is_some_and(|all| all.iter().all(|it| split.op.modifiers().contains(it)))
    };
    let is_known = mnemonic.decoded.is_some() || Split::of(&mnemonic.text).is_some_and(is_known);
    let mut blocks = reference(mnemonic, None).filter(|_| is_known).unwrap_or_default();
    if !longer.is_empty() {
        blocks.extend([Block::Prose(format!("Under `{}`:", mnemonic.text)), Block::Terms(longer)]);
    }
    (!blocks.is_empty()).then_some(blocks)
}

fn print(out: &mut Vec<u8>, blocks: &[Block]) -> io::Result<()> {
    const WIDEST_TERM: usize = 24;
    let render = |block: &Block| match block {
        Block::Prose(text) => wrapped(text, "", ""),
        Block::Ptx(text) => text.clone(),
        Block::Notation(text) => {
            let lines = text.lines().map(|it| {
                wrapped(it, &" ".repeat(2 + it.len() - it.trim_start().len()), "          ")
            });
            lines.collect::<Vec<_>>().join("\n")
        }
        Block::Terms(terms) => {
            let widths = terms.iter().map(|(term, _)| term.len());
            let width = widths.filter(|&it| it <= WIDEST_TERM).max().unwrap_or(0);
            let under = " ".repeat(width + 4);
            let lines = terms.iter().map(|(term, meaning)| match term.len() <= width {
                true => wrapped(meaning, &format!("  {term:width$}  "), &under),
                false => format!("  {term}\n{}", wrapped(meaning, &under, &under)),
            });
            lines.collect::<Vec<_>>().join("\n")
        }
    };
    writeln!(out, "{}", blocks.iter().map(render).collect::<Vec<_>>().join("\n\n"))
}

fn wrapped(prose: &str, first_indent: &str, later_indent: &str) -> String {
    let options = textwrap::Options::new(80).word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::fill(
        prose.trim(),
        options.break_words(false).initial_indent(first_indent).subsequent_indent(later_indent),
    )
}

fn describe(out: &mut Vec<u8>, rule: &Rule) -> io::Result<()> {
    writeln!(out, "{} ({})\n\n{}\n", rule.name, group(rule), wrapped(rule.summary, "", ""))?;
    writeln!(out, "{}", wrapped(rule.explanation, "", ""))?;
    for (heading, example) in [("Bad", rule.bad), ("Good", rule.good)] {
        writeln!(out, "\n{heading}:\n")?;
        for line in example.trim_matches('\n').lines() {
            writeln!(out, "{}", format!("    {line}").trim_end())?;
        }
    }
    Ok(())
}

fn list(out: &mut Vec<u8>, mut rules: Vec<&Rule>) -> io::Result<()> {
    rules.sort_by_key(|rule| (rule.group as usize, rule.name));
    let width = rules.iter().map(|rule| rule.name.len()).max().unwrap_or(0);
    for members in rules.chunk_by(|one, next| one.group == next.group) {
        writeln!(out, "{}", group(members[0]))?;
        for rule in members {
            writeln!(out, "  {:width$}  {}", rule.name, rule.summary)?;
        }
        writeln!(out)?;
    }
    writeln!(
        out,
        "`ptxfmt explain RULE` gives the details of a rule, and `ptxfmt explain shfl.sync` those of an instruction."
    )
}

fn group(rule: &Rule) -> String {
    let is_default = rule.group.is_default();
    format!("{}, {} by default", rule.group.name(), if is_default { "on" } else { "off" })
}

/// One page, with the commands and their own options in it rather than on pages of their own.
pub(super) fn man_page(out: &mut Vec<u8>, command: clap::Command) -> io::Result<()> {
    let page = clap_mangen::Man::new(command.clone());
    page.render_title(out)?;
    page.render_name_section(out)?;
    page.render_synopsis_section(out)?;
    page.render_description_section(out)?;
    page.render_options_section(out)?;
    writeln!(out, ".SH COMMANDS")?;
    for subcommand in command.get_subcommands() {
        let subcommand = subcommand.clone().disable_help_flag(true);
        let name = format!("ptxfmt {}", subcommand.get_name());
        let help = subcommand
            .bin_name(name)
            .help_template("{usage}\n{about}\n{positionals}\n{options}")
            .render_help();
        let help = help.to_string().replace('-', "\\-");
        let mut lines = help.lines().map(str::trim).filter(|line| !line.is_empty());
        writeln!(out, ".TP\n.B {}", lines.next().unwrap_or_default())?;
        lines.try_for_each(|line| writeln!(out, "{line}\n.br"))?;
    }
    page.render_extra_section(out)
}
