//! Completion scripts for shells.

use clap::Command;
use clap_complete::Shell;

pub(super) fn script(shell: Shell, mut command: Command) -> Vec<u8> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "ptxfmt", &mut script);
    match shell {
        Shell::Zsh => with_paths_or_command(&String::from_utf8_lossy(&script), &command).into(),
        _ => script,
    }
}

/// clap's script for Zsh expects one path and then a command, so it would complete neither a second
/// path nor the options of a command.
fn with_paths_or_command(script: &str, command: &Command) -> String {
    let names: Vec<&str> = command.get_subcommands().map(Command::get_name).collect();
    let more_paths = format!("case $line[1] in\n(^({})) _files && ret=0 ;;", names.join("|"));
    let lines = script.split_inclusive('\n').filter(|line| !line.starts_with("'::paths "));
    lines
        .collect::<String>()
        .replace(":: :_ptxfmt_commands", ":: :{_ptxfmt_commands; _files}")
        .replace("case $line[2] in", &more_paths)
        .replace("$line[2]", "$line[1]")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cli::args::Arguments;

    #[test]
    fn clap_still_writes_the_lines_that_are_patched() {
        let script = String::from_utf8(script(Shell::Zsh, Arguments::grammar())).unwrap();
        assert!(script.contains("' \\\n\":: :{_ptxfmt_commands; _files}\""));
        assert!(script.contains("(^(lint|") && !script.contains("'::paths"));
    }
}
