//! The `ptxfmt` command.

fn main() -> std::process::ExitCode {
    ptxfmt::cli::main()
}
