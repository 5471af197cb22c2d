fn main() -> std::process::ExitCode {
    skilltailor::cli::main()
}
