// The hooks that the host compiler calls before each load and store under -fsanitize=kernel-address.
#ifndef PRAGMALIFT_EMULATOR_ACCESS_H
#define PRAGMALIFT_EMULATOR_ACCESS_H

#include <stddef.h>
#include <stdlib.h>

#include <new>

#define PL_HOOK extern "C" __attribute__((weak, no_sanitize_address)) void
#define PL_CHECK(address, bytes, is_write) \
  if (const size_t left = pl::emulator::checks_left) pl::emulator::checks_left = left - 1, pl_emulator_check(address, bytes, is_write)
#define PL_HOOKS(bytes)                                                                    \
  PL_HOOK __asan_load##bytes##_noabort(void *address) { PL_CHECK(address, bytes, false); } \
  PL_HOOK __asan_store##bytes##_noabort(void *address) { PL_CHECK(address, bytes, true); }

extern "C" void pl_emulator_check(void *address, size_t bytes, bool is_write);

PL_HOOKS(1) PL_HOOKS(2) PL_HOOKS(4) PL_HOOKS(8) PL_HOOKS(16)
PL_HOOK __asan_loadN_noabort(void *address, long bytes) { PL_CHECK(address, bytes, false); }
PL_HOOK __asan_storeN_noabort(void *address, long bytes) { PL_CHECK(address, bytes, true); }

// These serve checks on the host's own stack and globals, which are off.
PL_HOOK __asan_handle_no_return() {}
PL_HOOK __asan_before_dynamic_init(const void *) {}
PL_HOOK __asan_after_dynamic_init() {}

// What a kernel allocates is device memory, so this file's `malloc`, `new` and `new[]` report it.
extern "C" void *pl_emulator_allocated(void *address, size_t bytes);

// The form that does not throw leads to any replacement that another file defines.
#define PL_NEW(symbol, form, parameters, ...)                                  \
  PL_HOOK *pl_checked##symbol parameters {                                     \
    void *address = ::operator form(__VA_ARGS__, std::nothrow);                \
    if (!address) std::__throw_bad_alloc();                                    \
    return pl_emulator_allocated(address, bytes);                              \
  }                                                                            \
  __asm__(".set " #symbol ", pl_checked" #symbol);

PL_NEW(_Znwm, new, (size_t bytes), bytes)
PL_NEW(_Znam, new[], (size_t bytes), bytes)
PL_NEW(_ZnwmSt11align_val_t, new, (size_t bytes, std::align_val_t alignment), bytes, alignment)
PL_NEW(_ZnamSt11align_val_t, new[], (size_t bytes, std::align_val_t alignment), bytes, alignment)

PL_HOOK *pl_checked_malloc(size_t bytes) { return pl_emulator_allocated(aligned_alloc(16, bytes), bytes); }
__asm__(".set malloc, pl_checked_malloc");

#undef PL_NEW
#undef PL_CHECK
#undef PL_HOOKS
#undef PL_HOOK

#endif
