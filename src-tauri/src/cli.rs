//! The `perigee` binary. It is in this package so that one install gives both programs.

fn main() -> std::process::ExitCode {
    perigee_cli::main()
}
