//! How a built program reports a fault, to its user and to the user's tools.

use crate::project::Project;

fn built(name: &str, source: &str, flags: &str) -> Project {
    let project = Project::new(&[(name, source)]);
    let compiler = if name.ends_with(".c") { "pragmalift-cc" } else { "pragmalift-cxx" };
    project.run(&format!("{compiler} --emulate -fopenacc -fopenmp {name} {flags}")).succeeds();
    project
}

#[test]
fn an_error_about_data_shows_what_is_present() {
    let source = "char small[8], large[6000], absent[3000];
int main(int count, char **words) {
#pragma acc enter data copyin(small[0:4])
#pragma acc data copy(large)
  {
#pragma acc update self(absent) if(count == 1)
#pragma acc update self(small) if(count == 2)
#pragma acc enter data create(absent)
  }
}
";
    let project = built("a.c", source, "").with("PRAGMALIFT_EMULATOR_MEMORY", "8K");
    let rows = [" 6000      1 + 0  `large`, from a.c:4", " 4      0 + 1  `small[0:4]`, from a.c:3"];
    project.run("./a.out").fails_with(&[
        "a.c:6: error: `absent` is not present on device 0 (3000 bytes",
        rows[0],
        rows[1],
    ]);
    project.run("./a.out 2").fails_with(&["a.c:7: error: `small` is only partly present", rows[0], rows[1]]);
    let ran = project.run("./a.out 2 3");
    ran.fails_with(&["a.c:8: error: out of device memory: `absent`"]);
    assert!(ran.stderr.lines().nth(3).unwrap().ends_with(rows[0]), "{ran:?}");
}

const BAD_ACCESSES: &str = "#include <stdlib.h>
int down(int depth) { volatile char room[4096]; room[0] = depth; return depth ? down(depth + 1) + room[0] : 0; }
int main(int count, char **words) {
  int *host = calloc(300, sizeof(int)), *kept, mode = *words[1];
  struct { int *data; } holder = {0};
#pragma omp target map(from: kept)
  kept = host;
  if (kept != host) return 2;
#pragma omp target teams distribute parallel for
  for (int i = 0; i < 300; i++) if (mode == 'h') host[i] = i;
#pragma omp target enter data map(alloc: holder) if(mode == 'u')
#pragma omp target map(to: holder)
  if (mode == 'n' || mode == 'u') holder.data[3] = 1; else if (mode == 's') down(1); else if (mode == 'd') down(count / (count - 2));
  if (mode == 'o') *(volatile int *)holder.data = 1;
}
";

#[test]
fn the_emulator_names_a_kernels_bad_access_and_leaves_the_hosts_alone() {
    let project = built("a.c", BAD_ACCESSES, "");
    project.run("./a.out fine").succeeds();
    project.run("./a.out host").fails_with(&["a.c:9: error: a kernel followed `host`", "map(host[0:n])"]);
    project.run("./a.out null").fails_with(&["a.c:12: error: a kernel followed a null pointer"]);
    project.run("./a.out unset").fails_with(&["a.c:12: error: a kernel followed a pointer that was never set"]);
    project.run("./a.out stack").fails_with(&["a.c:12: error: a kernel ran out of stack"]);
    project.run("./a.out divide").fails_with(&["a.c:12: error: a kernel divided an integer by zero"]);
    let own = project.run("./a.out own");
    assert_eq!((own.code, own.stderr.as_str()), (None, ""));
}

const OVERRUNS: &str = "int main(int count, char **words) {
  int a[5], sum = 0;
#pragma acc parallel loop copyout(a) reduction(+: sum)
  for (int i = 0; i < 5; i++) {
    int own[2] = {i, 1};
    a[i + (count == 2)] = i;
    sum += own[i % 2 + (count == 3)];
  }
  return sum != 8;
}
";

#[test]
fn address_sanitizer_sees_overruns_at_the_users_lines() {
    for name in ["a.c", "a.cpp"] {
        // LeakSanitizer needs ptrace, which containers may forbid.
        let options = "detect_stack_use_after_return=1:detect_leaks=0";
        let project = built(name, OVERRUNS, "-g -fsanitize=address").with("ASAN_OPTIONS", options);
        assert_eq!(project.run("./a.out").stderr, "");
        project.run("./a.out 2").fails_with(&["heap-buffer-overflow", &format!("{name}:6 in main_3")]);
        project.run("./a.out 2 3").fails_with(&["stack-", &format!("{name}:7 in main_3")]);
    }
}

#[test]
fn a_map_that_leaves_a_declared_global_stale_gets_a_warning() {
    let source = "int changed = 1, same = 1, sent = 1;
#pragma omp declare target(changed, same, sent)
int main(void) {
  changed = sent = 2;
#pragma omp target update to(sent)
#pragma omp target map(to: changed, same, sent)
  same = changed + sent;
}
";
    let ran = built("a.c", source, "").run("./a.out");
    assert!(ran.stderr.starts_with("a.c:6: warning: `changed` is declared for the device"), "{ran:?}");
    assert_eq!((ran.code, ran.stderr.lines().count()), (Some(0), 1));
}

/// Sixteen threads allocate on a device that is mostly full, and launch. The launch numbered by the argument fails.
const FAILURES: &str = r#"#include <openacc.h>
#include <atomic>
#include <cassert>
#include <cstdio>
#include <cstdlib>
std::atomic<int> launches_left, refusals;
extern "C" void __real_pl_emulator_launch(pl::emulator::Kernel, cudaStream_t);
extern "C" void __wrap_pl_emulator_launch(pl::emulator::Kernel kernel, cudaStream_t stream) {
  if (--launches_left == 0) kernel.grid.x = 0;
  __real_pl_emulator_launch(kernel, stream);
}
struct Last { ~Last() { acc_wait_all(), std::puts("end"); } } last;
int main(int count, char **words) {
  launches_left = std::atoi(words[1]);
#pragma omp parallel num_threads(16)
  for (int round = 0; round < 200; round++) {
    const int n = (round % 5 + 1) * 4000;
    int *block = static_cast<int *>(acc_malloc(n * sizeof(int))), found = 0;
    refusals += !block;
    if (!block) continue;
#pragma acc serial deviceptr(block) async(round % 3)
    block[n - 1] = round;
    acc_memcpy_from_device_async(&found, block + n - 1, sizeof found, round % 3);
    acc_wait(round % 3), acc_free(block);
    assert(found == round);
  }
  void *all = acc_malloc(64 << 10), *more;
  assert(refusals >= 640 && all);
  assert(cudaMalloc(&more, 1) == cudaErrorMemoryAllocation);
#pragma acc serial deviceptr(all)
  *static_cast<int *>(all) = 1;
}
"#;

#[test]
fn refused_allocations_lose_nothing_and_a_failed_launch_ends_all_threads_with_one_message() {
    let project = built("a.cpp", FAILURES, "-Wl,--wrap=pl_emulator_launch").with("PRAGMALIFT_EMULATOR_MEMORY", "64K");
    let ran = project.run("./a.out 0");
    assert!(ran.stderr.starts_with("a.cpp:30: warning: an earlier CUDA call failed: out of memory"), "{ran:?}");
    assert_eq!(ran.succeeds(), "end\n");
    for launch in [1, 2, 17] {
        let ran = project.run(&format!("./a.out {launch}"));
        ran.fails_with(&["a.cpp:21: error: a kernel could not start"]);
        assert_eq!((ran.stdout.as_str(), ran.stderr.lines().count()), ("end\n", 1));
    }
}

/// A profiler that prints ranges. In NVTX's table of tables, 1 is the callbacks, whose module 1 has push at 9 and pop at 11.
const PROFILER: &str = r#"#include <stdio.h>
static int push(const char *name) { return printf("(%s ", name); }
static int pop(void) { return printf(")"); }
int InitializeInjectionNvtx2(void **(*tables)(unsigned)) {
  void ***slots;
  unsigned count;
  ((int (*)(int, void ****, unsigned *))tables(1)[1])(1, &slots, &count);
  *slots[9] = push, *slots[11] = pop;
  return 1;
}
"#;

#[test]
fn a_profiler_gets_a_range_for_each_directive() {
    let source = "int main(void) {\nint a[1];\n#pragma acc data create(a)\n#pragma acc serial\na[0] = 1;\n}\n";
    let project = built("a.c", source, "").holding(&[("profiler.c", PROFILER)]);
    project.run("gcc -shared -fPIC profiler.c -o profiler.so").succeeds();
    assert_eq!(project.run("env NVTX_INJECTION64_PATH=./profiler.so ./a.out").succeeds(), "(a.c:3 (a.c:4 ))");
}

/// As much of the CUDA driver as choosing a device takes. The thread has a context on device 1 if `CHOSEN` is set.
const DRIVER: &str = r#"#include <stdio.h>
#include <stdlib.h>
int cuDriverGetVersion(int *version) { return *version = 13000, 0; }
int cuInit(unsigned flags) { return 0; }
int cuDeviceGetCount(int *count) { return *count = 2, 0; }
int cuCtxGetCurrent(void **context) { return *context = getenv("CHOSEN"), 0; }
int cuCtxGetDevice(int *device) { return getenv("CHOSEN") ? (*device = 1, 0) : (printf("a call failed; "), 201); }
"#;

#[test]
fn finding_the_programs_device_makes_no_driver_call_fail_for_a_sanitizer_to_report() {
    let source = "#include <openacc.h>\n#include <stdio.h>\nint main(void) {\nacc_get_num_devices(acc_device_nvidia);
printf(\"device %d\", acc_get_device_num(acc_device_nvidia));\n}\n";
    let project = Project::new(&[("a.c", source), ("driver.c", DRIVER)]).with("LD_LIBRARY_PATH", ".");
    project.run("pragmalift run --gpu -gpu=cc80 --save a.out a.c -fopenacc").succeeds();
    project.run("gcc -shared -fPIC driver.c -o libcuda.so").succeeds();
    assert_eq!(project.run("./a.out").succeeds(), "device 0");
    assert_eq!(project.run("env CHOSEN=1 ./a.out").succeeds(), "device 1");
}

#[test]
fn the_first_device_is_the_one_that_the_program_has_chosen() {
    let source = "#include <openacc.h>\nint main() {\ncudaSetDevice(acc_get_num_devices(acc_device_nvidia) - 1);
int a[1], device;\nacc_create(a, sizeof a);\ncudaGetDevice(&device);\nreturn device;\n}\n";
    let project = built("a.cu", source, "").with("PRAGMALIFT_EMULATOR_DEVICES", "3");
    assert_eq!(project.run("./a.out").code, Some(2));
    assert_eq!(project.run("env ACC_DEVICE_NUM=1 ./a.out").code, Some(1));
}
