/* The C interface of the pragmalift runtime.
 *
 * A directive becomes pl_begin, a call for each clause, its body or launch, and pl_end. Each host thread has a stack
 * of open constructs, and every call here acts on the innermost. An error prints the construct's file and line and
 * ends the program with status 1. A `file` is a string literal, and a `name` lasts until pl_end. */
#ifndef PRAGMALIFT_H
#define PRAGMALIFT_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { PL_INTERFACE_VERSION = 1 };

/* How data moves. With no flag, it is allocated on entry and released on exit. */
enum {
  PL_ALLOCATE = 0,
  PL_TO = 1,
  PL_FROM = 2,
  PL_TO_FROM = 3,
  PL_PRESENT = 4,    /* absent data is an error */
  PL_IF_PRESENT = 8, /* absent data is passed over */
  PL_ZERO = 16,
  PL_ALWAYS = 32,
  PL_FINALIZE = 64,
  PL_LINK = 128,       /* pl_declare: no device copy until it is mapped, or declared again without this */
  PL_ONE_COUNT = 256,  /* pl_enter and pl_exit: OpenMP's single count, which one construct changes once */
  PL_DESCRIPTOR = 512, /* pl_declare: a pointer or descriptor, whose device copy follows the host's at each launch */
  PL_UNCHANGED = 2048, /* pl_map: nothing writes it, so a copy that this construct made need not come back */
  PL_MAY_BE_END = 1024, /* pl_device_address: without PL_PRESENT, the pointer may point just past present data */
  PL_AS_VALUE = 4096,   /* pl_device_address: the kernel may compare, keep or pass on the pointer */
  PL_READ_ONLY = 8192,  /* pl_device_address, pl_map_implicitly: tasks that only read the data too may run meanwhile */
  PL_WHOLE = 16384,     /* the same two: the kernel uses members of the object besides those that clauses name */
  PL_TO_OBJECT = 32768  /* pl_device_address, pl_map: `base` points to structs, of which only some members may be present */
};

enum { PL_DEFAULT_QUEUE = -1, PL_SYNCHRONOUS = -2 };

/* An array whose shape is known at run time. The fastest dimension comes first and strides are in bytes. `first` is
 * null for an absent or unallocated array, and the last extent is -1 where it is unknown. Only `rank` dimensions are
 * read. */
typedef struct pl_dimension { long long lower, extent, stride; } pl_dimension;
typedef struct pl_array { void *first; long long element_bytes, rank; pl_dimension dimensions[15]; } pl_array;

/* ---- Constructs. Conditions and the device come first, then the queue and the waits, then data. ---- */

void pl_begin(const char *file, int line);
/* When false, the construct's later calls do nothing. */
void pl_if(int condition);
/* The number of devices, or -1, names the host. */
void pl_device(int number);
void pl_async(int queue);
/* The construct stays synchronous, but uses a stream that belongs to this thread, so that several threads overlap. */
void pl_own_queue(void);
/* OpenMP's nowait. Where the program includes pragmalift/tasks.h, the construct is asynchronous and completes as a task
 * of the host's would; elsewhere this is pl_own_queue. For dependences, call pl_depend before pl_begin, and then make an
 * empty, undeferred task that has them. */
void pl_nowait(void);
void pl_depend(void);
/* The waits that follow name the queues of this device. */
void pl_wait_device(int number);
/* The construct's queue, or the host for a synchronous one, waits for `queue`. */
void pl_wait(int queue);
void pl_wait_all(void);
/* False when the construct's body must run on the host. */
int pl_offloaded(void);
/* Undoes pl_map, pl_attach and pl_preserve in reverse order, then waits if the construct is synchronous. */
void pl_end(void);

/* Between these, which nest and stand outside any one directive's calls, the host does nothing by which it could tell
 * that a kernel is still running. A synchronous construct that brings nothing back then skips its wait. Later work on
 * any queue is still ordered after it, and the outermost release waits. */
void pl_hold_waits(void);
void pl_release_waits(void);

/* ---- init, shutdown and set, for the acc_device_t given to pl_select and the number given to pl_device. ---- */

void pl_select(int device_type);
void pl_init(void);
void pl_shutdown(void);
void pl_set_device(void);
void pl_set_default_queue(int queue);

/* ---- Data. `base` is the address that device code will subscript from: `a` for `a[5:n]`, where `first` is `&a[5]`.
 * A null `first` does nothing, and an empty section may be absent. Data that a construct creates or frees obeys all
 * of that construct's clauses, so pl_exit takes effect at pl_end. ---- */

void pl_map(int flags, const char *name, const volatile void *base, const volatile void *first, size_t bytes);
void pl_enter(int flags, const char *name, const volatile void *base, const volatile void *first, size_t bytes);
void pl_exit(int flags, const char *name, const volatile void *first, size_t bytes);
void pl_update(int flags, const char *name, const volatile void *first, size_t bytes);

/* Members of this object that the construct goes on to put on the device keep their places in it, as do any that come
 * later. While only some are present, a clause or the implicit rule on the object acts on its parts. Objects with one
 * `base` are kept together too. */
void pl_keep_together(const volatile void *base, const volatile void *first, size_t bytes);

/* Where the `bytes` at `pointer` (a pointer, or a descriptor that starts with one) and their target are both present,
 * gives the device copy the host's bytes with the target's device address. pl_attach lasts until pl_end. */
void pl_attach(const char *name, const volatile void *pointer, size_t bytes);
void pl_enter_attach(const char *name, const volatile void *pointer, size_t bytes);
void pl_exit_detach(int flags, const char *name, const volatile void *pointer, size_t bytes);

/* pl_end puts these bytes back as they are now: a private variable on the host path. */
void pl_preserve(const volatile void *first, size_t bytes);

/* The device address for a pointer: by a `base` that an open construct mapped, else by present data that holds it or
 * was mapped from it. Absent data is an error under PL_PRESENT, and otherwise the pointer comes back unchanged.
 * Under PL_MAY_BE_END | PL_IF_PRESENT without PL_AS_VALUE, the emulator gives one that faults instead. */
void *pl_device_address(int flags, const char *name, const volatile void *base);

/* ---- Globals. These may run before main and outside any construct, and start no device. ---- */

/* Gives a global a copy on each device from that device's first use. `key` is the same in every file.
 * Under PL_TO the copy starts with the bytes that the global holds now. */
void pl_declare(int flags, const char *key, const volatile void *first, size_t bytes);
/* Before a launch, `bind` is called with the global's device address (null when absent) if that has changed. */
void pl_link(const char *key, void (*bind)(void *device_address));
/* From now on devices use the host's data in place. A device that cannot is an error at its first use. */
void pl_require_shared_memory(const char *file, int line);
/* The same, asked for by a flag. */
void pl_require_unified_memory(void);
/* Memory that the host and the devices all use in place, and that `free` and `realloc` take. Null if there is none. */
void *pl_managed_allocate(size_t bytes, size_t alignment);

/* ---- For launchers ---- */

/* The implicit data rule: where any of these bytes are present it uses that data as it is, and otherwise it acts as
 * pl_map does. Gives the device address that matches `first`. */
void *pl_map_implicitly(int flags, const char *name, const volatile void *first, size_t bytes);
/* The same for the global that pl_declare calls `key`. */
void pl_map_global(int flags, const char *name, const char *key);
/* Where a reduction reads its first value and leaves its result: the device copy if there is one, else pinned memory
 * that holds the host's value now and is copied back when the construct's work is done. */
void *pl_result(const char *name, volatile void *first, size_t bytes);
/* Whether the latest pl_result gave new pinned memory, so that the host may read the first value there now. */
int pl_result_is_on_host(void);
/* The host does not use this scalar until the innermost hold is released, which delivers what pl_result gives for it. It
 * has only been assigned since an earlier reduction, if `is_reset`. */
void pl_keep_result(volatile void *first, size_t bytes, int is_reset);
/* In place of pl_result for a scalar, in a construct whose one kernel does nothing after it posts the result: a zeroed
 * word for each four bytes, to be stored with those bytes below a mark. Null where pl_result must be used. */
unsigned long long *pl_mailbox(const char *name, volatile void *first, size_t bytes);
/* Copies a variable to `value`: the device's, in queue order, where it is present, else the host's. */
void pl_current(void *value, const volatile void *host, size_t bytes);
/* Device memory that lives until the construct's work is done, filled from `initial` unless that is null. */
void *pl_scratch(const volatile void *initial, size_t bytes);
/* The bytes that each thread gets for automatic arrays whose sizes only the device can work out. */
size_t pl_spare_scratch(void);
/* PL_COUNTERS words of the construct's queue, zero at each launch provided that each kernel leaves them so. */
enum { PL_COUNTERS = 1024 };
unsigned *pl_counters(void);
/* The present data or device allocation that holds `device_address`, or that pl_device_address or pl_map_implicitly
 * gave it for in this construct. Empty if there is none. */
typedef struct pl_extent { const char *begin, *end; } pl_extent;
pl_extent pl_extent_of(const volatile void *device_address);
/* Also makes the device current on this thread. */
int pl_multiprocessors(void);
int pl_device_number(void);
/* Announces a kernel that comes from `line`, makes the device current on this thread, and gives the stream to use. */
void *pl_launch(int line, const unsigned grid[3], const unsigned block[3]);
/* Whether the runtime would rather start a kernel of so many threads itself, along with others. */
int pl_gathers(unsigned long long threads);
/* Then this takes the place of pl_launch and the launch. `shape` is the grid and then the block. */
void pl_gather(int line, const unsigned shape[6], void *function, const void *arguments, size_t bytes);
/* Ends the program with `message` at the construct's file and line. */
void pl_fail(const char *message);
/* The same for a launch that gave this cudaError_t. */
void pl_fail_launch(int error, const char *message);
/* Warns, once, of an error that the program's own CUDA call left behind and that a launcher has cleared. */
void pl_note_cuda_error(const char *message);

#include "pragmalift/host.h"
#include "pragmalift/verify.h"

#ifdef __cplusplus
}
#endif
#endif
