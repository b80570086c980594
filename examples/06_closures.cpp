// A lambda that reaches a kernel becomes a function object. The kernel gets its own copy, with each captured pointer
// turned into a device address.
#include <cstdio>
#include <vector>

template <class Body> void for_each_index(int n, Body body) {
#pragma acc parallel loop
  for (int i = 0; i < n; i++) body(i);
}

int main() {
  const int n = 5000;
  std::vector<double> squares(n);
  double *out = squares.data();
  const double scale = 0.5;

#pragma acc data copyout(out[0:n])
  for_each_index(n, [=](int i) { out[i] = scale * i * i; });

  std::printf("squares[100] = %g\n", squares[100]);
  return squares[100] != 5000;
}
