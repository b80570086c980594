// Closures reach regions through layers of templates in a header, and those for the host stay there.
#include <openacc.h>

#include <cstdio>
#include <string>
#include <vector>

#include "layer.h"

int main() {
  const int n = 911;
  std::vector<double> values(2 * n);
  const layer::View<double> view(static_cast<double *>(acc_copyin(values.data(), 2 * n * sizeof(double))), n);
  double *x = values.data();

#define AT(row, column) x[(row) * n + (column)]
  layer::forall_2d(2, n, LAYER_LAMBDA(int row, int i) { AT(row, i) = i - 1; });
#undef AT
  layer::forall<layer::Device>(n, LAYER_LAMBDA(int i) { view(0, i)++; });
  FORALL(i, n, const double a = view(0, i), b = 2; view.in_row<1>(i) = a * b;);
  const double total = layer::parallel_reduce(2 * n, LAYER_LAMBDA(int i, double &sum) { sum += x[i]; });
  acc_copyout(x, 2 * n * sizeof(double));

  std::string wrong;
  layer::forall<layer::Host>(n, [&](int i) {
    if (values[n + i] != 2 * i) wrong += std::to_string(i) + " ";
  });
  if (!wrong.empty() || total != 3.0 * n * (n - 1) / 2) return std::printf("total %g; %s\n", total, wrong.c_str()), 1;
  std::puts("ok");
}
