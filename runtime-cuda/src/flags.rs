//! How data moves: the `PL_*` flags of `pragmalift.h`.

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq)]
    #[repr(transparent)]
    pub struct Flags: std::ffi::c_int {
        const TO = 1;
        const FROM = 2;
        const PRESENT = 4;
        const IF_PRESENT = 8;
        const ZERO = 16;
        const ALWAYS = 32;
        const FINALIZE = 64;
        const LINK = 128;
        const ONE_COUNT = 256;
        const DESCRIPTOR = 512;
        const MAY_BE_END = 1024;
        const UNCHANGED = 2048;
        const AS_VALUE = 4096;
        const READ_ONLY = 8192;
        const WHOLE = 16384;
        const TO_OBJECT = 32768;
    }
}
