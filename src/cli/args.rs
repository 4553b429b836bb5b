//! The command line. The doc comments here are its help and its man page.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use clap::error::ErrorKind;
use clap::{
    Args, ColorChoice, CommandFactory, FromArgMatches, Parser, Subcommand, ValueHint, value_parser,
};

use super::review::Mode;
use crate::isa::{Cuda, Deployment, Target, Version};
use crate::lint::{Selection, UnknownRule};
use crate::preprocessor::{Environment, parse_define};
use crate::report::Format;

static VERSION: LazyLock<String> =
    LazyLock::new(|| format!("{} (PTX ISA {})", env!("CARGO_PKG_VERSION"), Version::LATEST));

const EXIT_STATUS: &str = "\
Exit status: 0 when nothing is left to do; 1 for an error, a warning, or an unformatted file under \
--check; 2 for misuse, a bad configuration or an I/O failure.";

/// A fast formatter and linter for NVIDIA PTX
///
/// Without a command, formats files in place and then reports what is wrong in them.
#[derive(Parser)]
#[command(name = "ptxfmt", version = VERSION.as_str(), after_help = EXIT_STATUS)]
#[command(args_override_self = true, max_term_width = 100)]
#[command(override_usage = "ptxfmt [OPTIONS] [PATH]...\n       ptxfmt <COMMAND>")]
pub(super) struct Arguments {
    #[arg(skip)]
    pub command: Option<Command>,

    /// Files and folders, or `-` for stdin [default: the current folder]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,

    /// Write nothing; report unformatted files and findings
    #[arg(long)]
    check: bool,

    /// As --check, with a unified diff on stdout
    #[arg(long)]
    diff: bool,

    /// Format only; report nothing but syntax errors
    #[arg(long)]
    pub no_lint: bool,

    #[command(flatten)]
    pub options: Options,
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Report findings, without formatting
    Lint {
        /// Files and folders, or `-` for stdin [default: the current folder]
        #[arg(value_name = "PATH")]
        paths: Vec<PathBuf>,

        /// Apply the fixes that are certainly right
        #[arg(long)]
        fix: bool,

        /// Write the comments that allow today's warnings and notes
        #[arg(long, conflicts_with = "fix")]
        add_allows: bool,

        /// Print a count for each rule in place of the findings
        #[arg(long)]
        statistics: bool,
    },
    /// Print the lowest .version, CUDA release and targets that each module allows
    Requires {
        /// Files and folders, or `-` for stdin [default: the current folder]
        #[arg(value_name = "PATH")]
        paths: Vec<PathBuf>,
    },
    /// Show how two modules differ as programs; exit 1 if they do
    Compare {
        /// The module as it was, or `-` for stdin
        old: PathBuf,
        /// The module as it is, or `-` for stdin
        new: PathBuf,
    },
    /// Run the language server on stdin and stdout
    #[cfg(feature = "lsp")]
    Lsp {
        /// Some editors pass this to every server
        #[arg(long, hide = true)]
        stdio: bool,

        /// Likewise. The server ends with its input, so it need not watch that process
        #[arg(long = "clientProcessId", hide = true, value_name = "PID")]
        client_process_id: Option<String>,
    },
    /// Explain a rule or an instruction, or list the rules
    Explain {
        /// A rule, a group to list, or an instruction such as `shfl.sync`
        #[arg(value_name = "NAME")]
        rule: Option<String>,
    },
    /// Print a completion script for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the man page
    Man,
    /// Print the JSON schema of ptxfmt.toml
    Schema,
}

// These are global so that `ptxfmt --quiet lint a.ptx` cannot be read as a request to rewrite a.ptx.
#[derive(Args)]
#[command(next_help_heading = "Common options")]
pub(super) struct Options {
    /// Run these rules or groups (comma-separated) in place of the default ones
    #[arg(long, global = true, value_name = "RULES", value_delimiter = ',', value_parser = rules)]
    select: Vec<Selection>,

    /// Run these rules or groups (comma-separated) as well
    #[arg(long, global = true, value_name = "RULES", value_delimiter = ',', value_parser = rules)]
    extend_select: Vec<Selection>,

    /// Do not run these rules or groups (comma-separated)
    #[arg(long, global = true, value_name = "RULES", value_delimiter = ',', value_parser = rules)]
    ignore: Vec<Selection>,

    /// Report what this CUDA release, such as 12.4, would refuse
    #[arg(long, global = true, value_name = "RELEASE")]
    cuda: Option<Cuda>,

    /// Report what this GPU, such as sm_89, could not run
    #[arg(long, global = true, value_name = "GPU", value_parser = Target::known)]
    target: Option<Target>,

    /// Also lint the inline PTX of the C++, Python and Rust files in folders
    #[arg(long, global = true)]
    pub inline_asm: bool,

    /// Search this folder for `#include` files
    #[arg(short = 'I', long = "include-path", global = true, value_name = "DIR", value_hint = ValueHint::DirPath)]
    include_paths: Vec<PathBuf>,

    /// Define a macro for the C preprocessor
    #[arg(short = 'D', long = "define", global = true, value_name = "NAME[=VALUE]", value_parser = parse_define)]
    defines: Vec<String>,

    /// Use this configuration instead of the nearest ptxfmt.toml
    #[arg(long, global = true, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub config: Option<PathBuf>,

    /// Also take hidden files, and those that .gitignore lists
    #[arg(long, global = true)]
    pub no_ignore: bool,

    /// The name of the text on stdin, which picks its configuration
    #[arg(long, global = true, value_name = "PATH")]
    pub stdin_filename: Option<PathBuf>,

    /// How to print findings
    #[arg(long, global = true, value_name = "FORMAT", default_value = "human")]
    pub output_format: Format,

    /// When to use colour
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    pub color: ColorChoice,

    /// How many threads to use [default: one a core]
    #[arg(short, long, global = true, value_name = "N", value_parser = value_parser!(u16).range(..=1024))]
    pub jobs: Option<u16>,

    /// Print only what fails the run: no notes, progress or summary
    #[arg(short, long, global = true)]
    pub quiet: bool,
}

fn rules(name: &str) -> Result<Selection, UnknownRule> {
    Selection::named(name.trim())
}

impl Options {
    pub fn environment(&self, current_folder: &Path) -> Environment {
        Environment {
            working_folder: Some(current_folder.to_owned()),
            include_paths: self.include_paths.iter().map(|it| current_folder.join(it)).collect(),
            defines: self.defines.clone(),
            ..Environment::default()
        }
    }

    pub fn selected(&self) -> Option<Selection> {
        self.select.iter().copied().reduce(Selection::union)
    }

    pub fn added(&self) -> Selection {
        self.extend_select.iter().copied().fold(Selection::none(), Selection::union)
    }

    pub fn deployment(&self) -> Deployment {
        Deployment { cuda: self.cuda, target: self.target }
    }

    pub fn ignored(&self) -> Selection {
        self.ignore.iter().copied().fold(Selection::none(), Selection::union)
    }
}

impl Arguments {
    pub fn read() -> Result<Self, clap::Error> {
        // Setting up the commands takes longer than checking a small file, and few runs name one.
        let is_command = |word: &str| word == "help" || Command::has_subcommand(word);
        let has_command = std::env::args_os().any(|word| word.to_str().is_some_and(is_command));
        let plain = (!has_command).then(|| Self::try_parse().ok()).flatten();
        let arguments = plain.map_or_else(Self::with_command, Ok)?;
        match arguments.misuse() {
            Some(message) => Err(Self::grammar().error(ErrorKind::ArgumentConflict, message)),
            None => Ok(arguments),
        }
    }

    /// The whole command line, with its commands.
    pub fn grammar() -> clap::Command {
        Command::augment_subcommands(Self::command())
    }

    fn with_command() -> Result<Self, clap::Error> {
        let matches = Self::grammar().try_get_matches()?;
        let command = matches.subcommand().map(|_| Command::from_arg_matches(&matches));
        Ok(Self { command: command.transpose()?, ..Self::from_arg_matches(&matches)? })
    }

    fn misuse(&self) -> Option<&'static str> {
        if self.command.is_some() && (self.check || self.diff || self.no_lint) {
            return Some(
                "--check, --diff and --no-lint do not go with a command; \
                 write a path that has a command's name as in `./lint`",
            );
        }
        if self.command.is_some() && !self.paths.is_empty() {
            return Some("the command comes before the paths");
        }
        if self.wants_statistics()
            && matches!(self.options.output_format, Format::Github | Format::Sarif)
        {
            return Some("--statistics prints a table, or JSON with `--output-format json`");
        }
        if matches!(self.command, Some(Command::Requires { .. } | Command::Compare { .. }))
            && matches!(self.options.output_format, Format::Github | Format::Sarif)
        {
            return Some("this command has the formats `human`, `concise` and `json`");
        }
        if matches!(&self.command, Some(Command::Compare { old, new }) if is_dash(old) && is_dash(new))
        {
            return Some("only one of the modules can come from stdin");
        }
        // Someone who means to check must not have the other paths rewritten.
        let is_mistaken_command = |path: &PathBuf| {
            matches!(path.to_str(), Some("check" | "diff" | "fix" | "format" | "fmt"))
                && !path.exists()
        };
        if self.paths.first().is_some_and(is_mistaken_command) {
            return Some(
                "no such command or path; `ptxfmt` formats, `ptxfmt --check` and `ptxfmt --diff` \
                 check, and `ptxfmt lint --fix` fixes",
            );
        }
        let is_only_stdin = matches!(self.inputs(), [] | [_] if self.inputs().iter().all(is_dash));
        (self.reads_stdin() && !is_only_stdin)
            .then_some("stdin (`-` or --stdin-filename) cannot be mixed with other paths")
    }

    /// The paths to format or lint.
    pub fn inputs(&self) -> &[PathBuf] {
        match &self.command {
            Some(Command::Lint { paths, .. } | Command::Requires { paths }) => paths,
            _ => &self.paths,
        }
    }

    pub fn reads_stdin(&self) -> bool {
        self.options.stdin_filename.is_some() || self.inputs().iter().any(is_dash)
    }

    pub fn wants_statistics(&self) -> bool {
        matches!(self.command, Some(Command::Lint { statistics: true, .. }))
    }

    pub fn wants_requirements(&self) -> bool {
        matches!(self.command, Some(Command::Requires { .. }))
    }

    pub fn mode(&self) -> Mode {
        match self.command {
            Some(Command::Lint { fix: true, .. }) => Mode::Fix,
            Some(Command::Lint { add_allows: true, .. }) => Mode::AddAllows,
            Some(_) => Mode::Lint,
            None if self.diff => Mode::Diff,
            None if self.check => Mode::Check,
            None => Mode::Format,
        }
    }
}

fn is_dash(path: impl AsRef<Path>) -> bool {
    path.as_ref().as_os_str() == "-"
}
