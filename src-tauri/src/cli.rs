//! The `perigee` binary. It is in this package so that one install gives both programs.

mod viewer;

fn main() -> std::process::ExitCode {
    perigee_cli::main(viewer::PAGE)
}
