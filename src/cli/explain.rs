//! The documentation that the tool prints: its rules and its man page.

use std::io::{self, Write};

use crate::lint::{self, Rule, Selection};
use crate::report::{UNFORMATTED, UNFORMATTED_HELP};

/// Explains the rule called `name`, or lists a group, or every rule.
pub(super) fn explain(out: &mut Vec<u8>, name: Option<&str>) -> io::Result<()> {
    let name = name.unwrap_or("all");
    if name == UNFORMATTED {
        return writeln!(out, "{UNFORMATTED}\n\n{}", wrapped(UNFORMATTED_HELP));
    }
    if let Some(rule) = lint::rules().find(|rule| rule.name == name) {
        return describe(out, rule);
    }
    Selection::named(name).map_err(|unknown| io::Error::other(unknown.to_string()))?;
    let listed = |rule: &&Rule| name == "all" || rule.group.name() == name;
    list(out, lint::rules().filter(listed).collect())
}

fn wrapped(prose: &str) -> String {
    let options = textwrap::Options::new(80).word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::fill(prose.trim(), options.break_words(false))
}

fn describe(out: &mut Vec<u8>, rule: &Rule) -> io::Result<()> {
    writeln!(out, "{} ({})\n\n{}\n", rule.name, group(rule), wrapped(rule.summary))?;
    writeln!(out, "{}", wrapped(rule.explanation))?;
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
    writeln!(out, "`ptxfmt explain RULE` gives the details of a rule.")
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
