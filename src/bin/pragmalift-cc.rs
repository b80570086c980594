fn main() -> std::process::ExitCode {
    pragmalift::driver::compiler_main(pragmalift::source::Language::C)
}
