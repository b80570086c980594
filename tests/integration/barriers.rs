//! What `check` says of the barriers in hand-written kernels.

use crate::project::Project;

const HELPERS: &str = "#define SYNC __syncthreads()
#define TID threadIdx.x
__device__ void wait() { SYNC; }
__device__ void wait_if(bool wanted) { if (wanted) SYNC; }
__device__ int twice(int value) { return 2 * value; }
__device__ int sign(int value) { if (value < 0) return -1; return 1; }
__device__ void set(int &target, int value) { target = value; }
__device__ void store(int *target, int value) { *target = value; }
__device__ int descend(int depth) { SYNC; return depth ? descend(depth - 1) : 0; }
__global__ void child() { SYNC; }
";

/// The severity of each diagnostic for a kernel with this body.
fn verdicts(body: &str) -> Vec<String> {
    let source = format!("{HELPERS}__global__ void kernel(int *p, int n) {{\n{body}\n}}\n");
    let ran = Project::new(&[("kernel.cu", &source)]).run("pragmalift check kernel.cu");
    let headings = ran.stderr.lines().filter_map(|line| line.split_once("]: "));
    headings.map(|(heading, _)| heading.replace("[divergent-barrier", "")).collect()
}

fn assert_each(bodies: &[&str], expected: &[&str]) {
    bodies.iter().for_each(|body| assert_eq!(verdicts(body), expected, "{body}"));
}

#[test]
fn barriers_that_the_whole_block_reaches_pass() {
    assert_each(
        &[
            "if (TID < n) p[TID] = 1; SYNC;",
            "if (blockIdx.x < p[n]) SYNC;",
            "if (blockIdx.x > n) return; SYNC;",
            "for (int s = blockDim.x / 2; s > 0; s >>= 1) { if (TID < s) p[TID] += p[TID + s]; SYNC; }",
            "for (int i = TID; i < n; i += blockDim.x) { if (p[i]) break; } SYNC;",
            "for (int k = 0; k < n; k++) { SYNC; if (TID > k) continue; p[k] = 0; }",
            "int x = TID; p[x] = 0; x = n; if (x) SYNC;",
            "__shared__ int flag; if (TID == 0) flag = p[TID]; SYNC; if (flag) SYNC;",
            "while (__syncthreads_or(p[TID] > 0)) { p[TID]--; SYNC; }",
            "switch (TID % 3) { case 0: p[0] = 1; break; default: p[1] = 1; } SYNC;",
            "if (TID > n) goto done; p[TID] = 0; done: SYNC;",
            "again: if (--p[TID] > 0) goto again; SYNC;",
            "if (n) { if (TID) return; p[0] = 1; } else SYNC;",
            "if (TID < 32) { p[TID] = __shfl_down_sync(~0u, p[TID], 1); __syncwarp(); }",
            "int x = 0; set(x, n); p[twice(TID)] = 0; wait_if(twice(x) > 0); descend(n);",
            "int mine[4]; mine[0] = TID; printf(\"%d %d\", mine[0], n); if (sizeof mine > n) SYNC;",
            "int mine[2] = {int(TID), 1}; for (int each : mine) { p[each] = 0; SYNC; }",
            "if (TID == 0) child<<<1, 1>>>();",
        ],
        &[],
    );
}

#[test]
fn a_barrier_that_part_of_the_block_may_miss_is_an_error() {
    assert_each(
        &[
            "if (threadIdx.y) SYNC;",
            "if (TID / 32 == 0) SYNC;",
            "if (p[TID]) p[0] = 1; else SYNC;",
            "for (int i = TID; i < n; i += blockDim.x) SYNC;",
            "for (int k = 0; k < n; k++) { SYNC; if (TID == k) break; }",
            "for (int k = 0; k < n; k++) { if (TID == k) continue; SYNC; }",
            "int x = 0; do { SYNC; x += TID; } while (x < n);",
            "int x = 0; if (TID) x = 1; if (x) SYNC;",
            "int k = 0; while (p[TID] > k) k++; if (k) SYNC;",
            "switch (TID) { case 0: break; default: SYNC; }",
            "if (TID) goto done; SYNC; done: p[0] = 0;",
            "again: SYNC; if (--p[TID] > 0) goto again;",
            "if (TID) { SYNC; return; }",
            "p[0] = TID && __syncthreads_and(n);",
            "if (atomicAdd(p, 1) == n) SYNC;",
            "if (TID) wait();",
            "wait_if(TID < n);",
            "if (sign(p[TID]) > 0) SYNC;",
            "int x = 0; set(x, TID); if (x) SYNC;",
            "int x = 0; store(&x, TID); if (x) SYNC;",
            "int x = 0, *q = &x; *q = TID; if (x) SYNC;",
            "int mine[2] = {}; mine[TID % 2] = 1; if (mine[0]) SYNC;",
        ],
        &["error"],
    );
}

#[test]
fn a_return_before_a_barrier_is_a_warning() {
    assert_each(
        &[
            "if (TID >= n) return; SYNC;",
            "if (TID >= n) return; for (int s = 8; s > 0; s /= 2) wait();",
            "for (int k = 0; k < n; k++) { SYNC; if (p[TID] == k) return; }",
        ],
        &["warning"],
    );
}

#[test]
fn a_closure_is_checked_with_the_kernel_that_calls_it() {
    let source = "template <class F> __global__ void run(F f) { f(threadIdx.x); }
int main() {
  int count = 0;
  run<<<1, 64>>>([&](int i) { if (i < count) __syncthreads(); });
}
";
    let ran = Project::new(&[("closure.cu", source)]).run("pragmalift check closure.cu");
    ran.fails_with(&["may reach this barrier", "captures `count` by reference"]);
}
