// Memory that one thread allocates in a region is aligned as asked, and the whole team can use it.
#include <omp.h>
#include <stdint.h>

#include "check.h"

#pragma omp requires dynamic_allocators

enum { N = 777 };

int main(void) {
  long sum = 0;
  int misaligned = 0;
  const omp_alloctrait_t page_traits[1] = {{omp_atk_alignment, 4096}};
  omp_allocator_handle_t pages = omp_null_allocator;
#pragma omp target map(sum, misaligned) uses_allocators(pages(page_traits))
  {
    void *page = omp_alloc(1, pages);
    const omp_alloctrait_t traits[] = {{omp_atk_alignment, 256}};
    const omp_allocator_handle_t wide = omp_init_allocator(omp_default_mem_space, 1, traits);
    int *squares = omp_alloc(N * sizeof *squares, wide);
    int *zeros = omp_aligned_calloc(128, N, sizeof *zeros, omp_default_mem_alloc);
    misaligned = (uintptr_t)squares % 256 + (uintptr_t)zeros % 128 + (uintptr_t)page % 4096;
    omp_free(page, pages);
#pragma omp parallel for
    for (int i = 0; i < N; i++) squares[i] = i * i + zeros[i];
    for (int i = 0; i < N; i++) sum += squares[i];
    omp_free(zeros, omp_default_mem_alloc);
    omp_free(squares, wide);
    omp_destroy_allocator(wide);
  }
  EXPECT(misaligned == 0 && sum == (N - 1L) * N * (2 * N - 1) / 6);
  return verdict();
}
