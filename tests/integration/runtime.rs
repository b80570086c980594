//! What a built program does under the runtime's environment variables, and when it goes wrong.

use crate::project::Project;

/// Builds `body` as `main`, which starts on line 6.
fn built(suffix: &str, globals: &str, body: &str) -> Project {
    let headers = "#include <assert.h>\n#include <omp.h>\n#include <openacc.h>";
    let name = format!("a.{suffix}");
    let project =
        Project::new(&[(&name, &format!("{headers}\n{globals}\nint main(int count, char **words) {{\n{body}\n}}\n"))]);
    project.run(&format!("pragmalift run --emulate --save a.out -fopenacc -fopenmp {name}")).succeeds();
    project
}

#[test]
fn each_device_has_its_own_data_and_its_own_globals() {
    let globals = "int scale = 2;\n#pragma acc declare copyin(scale)\n#pragma acc routine seq\nint scaled(int x) { return x * scale; }";
    let body = "int a[3] = {0, 0, 0}, last = acc_get_num_devices(acc_device_nvidia) - 1;
  acc_set_device_num(last, acc_device_nvidia);
  scale = 5;
#pragma acc update device(scale)
  for (int device = 0; device <= last; device++) {
    acc_set_device_num(device, acc_device_nvidia);
    assert(!acc_is_present(a, sizeof a));
#pragma acc enter data copyin(a)
#pragma acc serial present(a) async
    a[0] = scaled(10);
  }
  for (int device = 0; device <= last; device++) acc_wait_all_device(device);
  if (last) acc_memcpy_d2d(a + 1, a, sizeof *a, last, 0);
#pragma acc update self(a)
  assert(a[0] == 50 && a[1] == (last ? 20 : 0));";
    built("c", globals, body).run("env PRAGMALIFT_EMULATOR_DEVICES=3 ./a.out").succeeds();
}

#[test]
fn the_environment_chooses_the_device_and_what_is_printed() {
    let body = "int a[5] = {0};\n#pragma acc parallel loop copy(a) async(3)\nfor (int i = 0; i < 5; i++) a[i] += i;
acc_wait(3);\nassert(a[4] == 4);";
    let project = built("c", "", body);
    let events = |variables: &str| {
        let ran = project.run(&format!("env {variables} ./a.out"));
        assert_eq!(ran.code, Some(0), "{ran:?}");
        ran.stderr.lines().map(|line| line.split(" grid").next().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(events("NVCOMPILER_ACC_NOTIFY=1"), ["launch a.c:7"]);
    assert_eq!(
        events("PRAGMALIFT_NOTIFY=3"),
        ["upload a.c:7 variable=a bytes=20 queue=3", "launch a.c:7", "download a.c:7 variable=a bytes=20 queue=3"]
    );
    let profile = project.run("env PRAGMALIFT_PROFILE=1 ./a.out").stderr;
    let mut rows: Vec<_> = profile.lines().skip(1).map(|row| row.split_once("a.c:7").unwrap().1.trim()).collect();
    rows.sort_unstable();
    assert_eq!(rows, ["download of a", "kernel", "upload of a"]);
    for host in ["ACC_DEVICE_TYPE=Host", "OMP_TARGET_OFFLOAD=DISABLED", "OMP_DEFAULT_DEVICE=1"] {
        assert!(events(&format!("PRAGMALIFT_NOTIFY=3 {host}")).is_empty(), "{host}");
    }
    project.run("env ACC_DEVICE_NUM=1 ./a.out").fails_with(&["a.c:7", "no device 1"]);
    project.run("env ACC_DEVICE_TYPE=radeon ./a.out").fails_with(&["ACC_DEVICE_TYPE", "nvidia or host"]);
    project.run("env PRAGMALIFT_EMULATOR_DEVICES=0 OMP_TARGET_OFFLOAD=mandatory ./a.out").fails_with(&["no device"]);
}

#[test]
fn a_device_number_past_the_last_wraps_with_one_warning() {
    let body = "for (int rank = 0; rank < 5; rank++) {
    acc_set_device_num(rank, acc_device_nvidia);
    assert(acc_get_device_num(acc_device_nvidia) == rank % acc_get_num_devices(acc_device_nvidia));
  }";
    let ran = built("c", "", body).run("env PRAGMALIFT_EMULATOR_DEVICES=2 ./a.out");
    assert_eq!(ran.stderr, "pragmalift: warning: there is no device 2; using device 0\n");
    ran.succeeds();
}

#[test]
fn a_small_device_gets_its_memory_back_from_the_pool_and_the_queues() {
    let body = "for (int i = 1; i <= 200; i++) {
    acc_copyin_async(a, i * 4999, i % 3);
    acc_delete_async(a, i * 4999, i % 3);
  }
  void *all = acc_malloc(1 << 20);
  assert(all);
  if (count > 1) acc_create(a, 1);";
    let project = built("c", "static char a[1 << 20];", body).with("PRAGMALIFT_EMULATOR_MEMORY", "1M");
    project.run("./a.out").succeeds();
    project.run("./a.out more").fails_with(&["acc_create", "out of device memory", "0 of its 1048576 free"]);
}

#[test]
fn a_misused_routine_is_named_and_destructors_still_run() {
    let globals =
        "#include <cstdio>\nstruct Last { ~Last() { acc_delete(this, 1), acc_wait_all(), std::puts(\"end\"); } } last;";
    let body = "char a[8];\nacc_create(&last, 1), acc_create(a, 4);\nswitch (count > 1 ? *words[1] : 0) {
  case 'p': acc_copyin(a, 8);
  case 'u': acc_update_self(a + 4, 4);
  case 'f': acc_free(a);
  case 'm': acc_unmap_data(a);
  case 'q': acc_wait(-9);
  case 'd': omp_target_alloc(1, 2);
}";
    let project = built("cpp", globals, body);
    for (case, parts) in [
        ("p", ["acc_copyin", "only partly present"]),
        ("u", ["acc_update_self", "not present"]),
        ("f", ["acc_free", "was not allocated"]),
        ("m", ["acc_unmap_data", "not the start"]),
        ("q", ["acc_wait", "-9 is not a queue"]),
        ("d", ["omp_target_alloc", "no device 2"]),
    ] {
        let ran = project.run(&format!("./a.out {case}"));
        ran.fails_with(&parts);
        assert_eq!((ran.stdout.as_str(), ran.stderr.matches("error:").count()), ("end\n", 1));
    }
}

#[test]
fn the_emulator_shows_a_missing_update_and_a_missing_wait() {
    let body = "int a = 1, b = 1;
  acc_create(&a, sizeof a), acc_update_self(&a, sizeof a);
  assert(a != 0 && a != 1);
  acc_copyin(&b, sizeof b), b = 2;
  acc_update_self_async(&b, sizeof b, 1), acc_wait(2);
  assert(b == 2);
  acc_wait(1);
  assert(b == 1);";
    built("c", "", body);
}

#[test]
fn memcheck_stops_a_kernel_that_leaves_device_memory() {
    let source = "#include <stdlib.h>
int global[300];
int main(int count, char **words) {
  struct { int *data; } holder = {count == 2 ? global : calloc(300, sizeof(int))};
#pragma acc enter data copyin(global)
#pragma acc parallel loop copyin(holder)
  for (int i = 0; i < 300; i++) {
    int own[2] = {i, 1};
    global[count == 4 ? i + 100 : i] = count == 2 || count == 3 ? holder.data[i] : own[i % 2];
  }
}
";
    let project = Project::new(&[("a.c", source)]);
    project.run("pragmalift run --emulate -gpu=memcheck --save a.out a.c").succeeds();
    project.run("./a.out").succeeds();
    project.run("./a.out 2").fails_with(&["a.c:6", "read 4 bytes", "the host's copy of `global`"]);
    project.run("./a.out 2 3").fails_with(&["a.c:6", "read 4 bytes", "outside device memory"]);
    project.run("./a.out 2 3 4").fails_with(&["a.c:6", "wrote 4 bytes", "outside device memory"]);
}

#[test]
fn the_emulator_stops_a_kernel_that_follows_a_shallow_copy() {
    let in_c = "#include <stdlib.h>\nint main(void) {\nstruct { int *data; } holder = {calloc(300, sizeof(int))};
#pragma acc parallel loop copy(holder)\nfor (int i = 0; i < 300; i++) holder.data[i] = i;\n}\n";
    let in_cxx = "struct View { int *data = new int[300]; int &operator[](int i) { return data[i]; } };\nint main() {\nView view;
#pragma acc parallel loop copy(view)\nfor (int i = 0; i < 300; i++) view[i] = i;\n}\n";
    let in_fortran = "type grid\nreal, allocatable :: u(:)\nend type\ntype(grid) :: all(2)\nallocate(all(2)%u(300))
!$acc parallel loop copy(all)\ndo i = 1, 300\nall(2)%u(i) = i\nend do\nend\n";
    let project = Project::new(&[("a.c", in_c), ("a.cpp", in_cxx), ("a.f90", in_fortran)]);
    project.run("pragmalift run --emulate a.c").fails_with(&["a.c:4", "outside device memory", "a member too"]);
    project.run("pragmalift run --emulate a.cpp").fails_with(&["a.cpp:4", "outside device memory"]);
    project.run("pragmalift run --emulate a.f90").fails_with(&["a.f90:6", "a component of `all`"]);
    project.run("pragmalift run --emulate -gpu=nomemcheck a.c").succeeds();
}

#[test]
fn a_routine_that_misses_a_global_names_it() {
    let source = "module tables\nreal, allocatable :: weights(:)\ncontains\nreal function weight(i)\nweight = weights(i)\nend\nend
use tables\nreal :: a(9)\nallocate(weights(9))\n!$acc parallel loop\ndo i = 1, 9\na(i) = weight(i)\nend do\nend\n";
    let ran = Project::new(&[("a.f90", source)]).run("pragmalift run --emulate a.f90");
    ran.fails_with(&["a.f90:11", "null pointer", "`tables::weights`", "declare"]);
}

#[test]
fn an_array_that_was_never_allocated_is_named() {
    let source = "real, allocatable :: a(:)\n!$acc parallel loop\ndo i = 1, 9\na(i) = i\nend do\nend\n";
    let ran = Project::new(&[("a.f90", source)]).run("pragmalift run --emulate a.f90");
    ran.fails_with(&["null pointer", "`a` at a.f90:2"]);
}

#[test]
fn elements_that_lie_apart_on_the_device_stop_a_region() {
    let body = "struct Block *b = all;\nfor (int k = 0; k < 2; k++) {\n#pragma acc enter data copyin(b[k].u)\n}
#pragma acc serial present(b[0].u, b[1].u)\nb[1].u[0] = b[0].u[0];";
    let project = built("c", "struct Block { int n, u[4]; } all[2];", body);
    project.run("./a.out").fails_with(&["`b[1].u`", "lie apart", "one section"]);
}

#[test]
fn a_section_that_leaves_the_hosts_memory_is_named() {
    let body = "char *a = mmap(0, 3 << 16, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
acc_init(acc_device_default), acc_create(a, 3 << 16), munmap(a + (1 << 16), 1 << 16);
#pragma acc update device(a[0:1 << 17]) if(count == 1)
#pragma acc exit data copyout(a[1 << 16:5000])";
    let project = built("c", "#include <sys/mman.h>", body);
    project.run("./a.out").fails_with(&["`a[0:1 << 17]` has 131072 bytes", "ends after 65536", "Check its bounds"]);
    project.run("./a.out freed").fails_with(&["`a[1 << 16:5000]`", "where the host has no memory"]);
}

#[test]
fn the_emulator_stops_a_kernel_that_traps_or_whose_warp_splits() {
    let kernel = "__global__ void k(int mode) {\nif (mode == 2) __trap();\nif (threadIdx.x < 5 && mode == 3) __syncwarp();\n__syncthreads(); }";
    let project = built("cu", kernel, "k<<<2, 40>>>(count);\nreturn cudaDeviceSynchronize();");
    project.run("./a.out trap").fails_with(&["a.cu:5", "trap"]);
    project.run("./a.out split warp").fails_with(&["a.cu:6", "a.cu:7", "divergent"]);
}

#[test]
fn a_wait_omitted_at_either_end_of_a_lifetime_is_made_with_a_warning() {
    let used_early = "#pragma acc enter data copyin(a) async\n#pragma acc serial present(a)\na[0] += 6;
#pragma acc exit data copyout(a)";
    let freed_early = "#pragma acc data copy(a)\n#pragma acc serial async\na[0] += 6;";
    let detached_early = "struct Holder holder = {a};\n#pragma acc data copyin(holder) copy(holder.values[0:1])
#pragma acc serial async\nholder.values[0] += 6;";
    for (statements, fault) in [
        (used_early, "`a` is used before its queue has copied it in"),
        (freed_early, "`a` is freed while a queue uses it"),
        (detached_early, "`holder` has a pointer detached while a queue uses it"),
    ] {
        let body = format!("int a[1] = {{1}};\n{statements}\nassert(a[0] == 7);");
        let ran = built("c", "struct Holder { int *values; };", &body).run("./a.out");
        assert_eq!(ran.code, Some(0), "{ran:?}");
        assert!(ran.stderr.contains(fault), "{ran:?}");
    }
}
