// Regions in member functions, templates and namespaces, with names that only their surroundings declare.
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <vector>

namespace physics {
using real = double;
constexpr real gravity = 9.75;
enum class Side { low, high };
inline real fall(real t) { return gravity * t * t / 2; }
inline int fall(int t) { return -t; }
struct Column {
  void drop(real *heights, int n);
  int lift = 2;
};
}  // namespace physics

void physics::Column::drop(real *heights, int n) {
#pragma acc parallel loop copyout(heights[0:n])
  for (int i = 0; i < n; i++) {
    Side side = i < n / 2 ? Side::low : Side::high;
    heights[i] = fall(real(i)) + fall(i) + (side == Side::high) * lift;
  }
}

template <class T, int Halo> class Field {
 public:
  using value_type = T;
  enum { PASSES = 3 };
  static constexpr int stride = 2;

  explicit Field(int n) : n(n), data(new T[n]) {
#pragma acc enter data copyin(this[0:1]) create(data[0:n])
  }
  ~Field() {
#pragma acc exit data delete(data[0:n], this[0:1])
    delete[] data;
  }
  void fill(T gain) {
    this->gain = gain;
#pragma acc update device(this->gain)
#pragma acc parallel loop present(data[0:n])
    for (int i = 0; i < this->n; i++) {
      value_type window[2 * Halo + 1];
      for (auto &cell : window) cell = this->gain + gain;
      data[i] = window[Halo] * PASSES + stride * offset(i);
    }
  }
  T sum() const;
  T offset(int i) const { return i % 5 + gain; }

 private:
  int n;
  T *data;
  T gain{};
};

template <class U, int H> U Field<U, H>::sum() const {
  U total = 0;
#pragma acc parallel loop reduction(+: total) present(data[0:n])
  for (int i = 0; i < n; i++) total += data[i];
  return total;
}

struct Pair { long first, second; };

static int misread(int n, int m) {
  using std::abs;
  typedef std::int64_t wide;
  constexpr int width = 4;
  const int depth = 3, base = n, blockDim = m - 17;
  std::vector<wide> store(n);
  auto out = store.data();
  auto value = [=](int i) { return wide(i < n && m > -1) + (i < (m + 9) && i > (m - 1)) + -i + abs(m - i) + 12 + base; };
#pragma acc parallel loop copyout(out[0:n])
  for (int i = 0; i < n; i++) {
    int box[width][depth] = {};
    auto [copy, spare] = Pair{i, 0};
    wide zero(spare);
    out[i] = (wide)(i<n&&m>-1) + (i < (m + 9) && i > (m - 1)) + (wide)-copy + abs(m - i);
    out[i] += static_cast<wide>(sizeof box / sizeof(int)) + box[1][1] + base + zero + blockDim;
  }
  int wrong = 0;
  for (int i = 0; i < n; i++) wrong += out[i] != value(i);
  return wrong;
}

int main() {
  const int n = 1009;
  std::vector<double> heights(n);
  physics::Column().drop(heights.data(), n);
  for (int i = 0; i < n; i++)
    if (heights[i] != 9.75 * i * i / 2 - i + 2 * (i >= n / 2)) return std::printf("height %d is %g\n", i, heights[i]), 1;

  Field<long, 1> field(n);
  field.fill(4);
  long want = 0;
  for (int i = 0; i < n; i++) want += 8 * 3 + 2 * (i % 5 + 4);
  if (field.sum() != want) return std::printf("sum is %ld, not %ld\n", field.sum(), want), 1;

  if (misread(n, 17)) return std::puts("a comparison or a cast was misread"), 1;
  std::puts("ok");
}
