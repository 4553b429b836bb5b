//! The `ptxfmt` command.

/// It takes memory in huge pages. Faulting in small ones costs a fifth of a run.
#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    ptxfmt::cli::main()
}
