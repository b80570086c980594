fn main() -> std::process::ExitCode {
    pragmalift::driver::suite_main()
}
