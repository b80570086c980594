//! Flags, finding compilers, compiling and linking: the only code that starts processes.
