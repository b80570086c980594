fn main() -> std::process::ExitCode {
    pragmalift::driver::main()
}
