//! The `gpu-expect` command.

fn main() -> std::process::ExitCode {
    gpu_expect::command_main()
}
