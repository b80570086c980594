// Regions in the body of a class, whose kernels stand above it, that use other objects of that class.
// test-flags: -fopenacc -fopenmp
#include <cstdio>
#include <vector>

constexpr int n = 300;

class Vector;
using Handle = const Vector *;
struct Pair {
  const Vector *first;
  double weight;
};

class Vector {
  double *cells;
  const Vector *next = nullptr;

 public:
  explicit Vector(double *cells) : cells(cells) {}
  double at(int i) const { return cells[i]; }

  void add(const Vector &other, double scale) {
#pragma acc parallel loop copy(cells[0:n]) copyin(other.cells[0:n])
    for (int i = 0; i < n; i++) cells[i] += scale * other.cells[i];
  }
  void add(Handle other) {
#pragma omp target teams distribute parallel for map(cells[0:n]) map(to: other[0:1], other->cells[0:n])
    for (int i = 0; i < n; i++) cells[i] += other->at(i);
  }
  void add(Pair pair) {
#pragma acc parallel loop copy(cells[0:n]) copyin(pair, pair.first[0:1], pair.first->cells[0:n])
    for (int i = 0; i < n; i++) cells[i] += pair.weight * pair.first->at(i);
  }
  void add_next(const Vector &other) {
    next = &other;
#pragma acc parallel loop copy(cells[0:n]) copyin(next[0:1], next->cells[0:n])
    for (int i = 0; i < n; i++) cells[i] += next->cells[i];
  }
  friend double dot(const Vector &left, const Vector &right) {
    double sum = 0;
#pragma acc parallel loop reduction(+: sum) copyin(left.cells[0:n], right.cells[0:n])
    for (int i = 0; i < n; i++) sum += left.cells[i] * right.cells[i];
    return sum;
  }
};

namespace grids {
template <class T> struct Field {
  T *cells;
  T offset;

  void copy(const Field<T> &other) {
#pragma acc parallel loop copyout(cells[0:n]) copyin(other.cells[0:n])
    for (int i = 0; i < n; i++) {
      const Field<T> own = other;
      cells[i] = own.cells[i] + own.offset;
    }
  }
  template <class U> void add(const Field<U> other) {
#pragma acc parallel loop copy(cells[0:n]) copyin(other.cells[0:n])
    for (int i = 0; i < n; i++) cells[i] += other.cells[i];
  }
  friend T total(const Field &field) {
    T sum = 0;
#pragma acc parallel loop reduction(+: sum) copyin(field.cells[0:n])
    for (int i = 0; i < n; i++) sum += T(field.cells[i]);
    return sum;
  }
};

struct Point {
  double x;
  static void shift(Point *points, Point by) {
#pragma acc parallel loop copy(points[0:n])
    for (int i = 0; i < n; i++) points[i] = Point{points[i].x + by.x};
  }
};
}  // namespace grids

class Mesh {
  static constexpr int width = 3;
  enum { ghost = 2 };
  static double twice(double value) { return 2 * value; }

 public:
  struct Cell {
    double value;
  };
  struct Sweep {
    void run(Cell *cells) const {
#pragma acc parallel loop copy(cells[0:n])
      for (int i = 0; i < n; i++) {
        const Cell old = cells[i];
        cells[i].value = twice(old.value) + width + ghost;
      }
    }
  };
};

struct Base {
  double *cells;
  int count;
};
template <class T> struct Middle : Base {};
template <class T> struct Derived : Middle<T> {
  void step() {
#pragma acc parallel loop copy(this->cells[0:this->count])
    for (int i = 0; i < this->count; i++) this->cells[i] += 1;
  }
};

int main() {
  std::vector<double> a(n, 1), b(n, 2);
  Vector x(a.data()), y(b.data());
  x.add(y, 2), x.add(&y), x.add(Pair{&y, 3}), x.add_next(y);
  int wrong = a[7] != 15 || dot(x, y) != 30 * n;

  std::vector<float> c(n, 4);
  grids::Field<double> to{a.data(), 0}, from{b.data(), 1};
  to.copy(from), to.add(grids::Field<float>{c.data(), 0});
  wrong += total(to) != 7 * n;

  std::vector<grids::Point> points(n, {1});
  grids::Point::shift(points.data(), {2});
  wrong += points[5].x != 3;

  std::vector<Mesh::Cell> cells(n, {1});
  Mesh::Sweep().run(cells.data());
  wrong += cells[5].value != 7;

  Derived<int> derived;
  derived.cells = b.data(), derived.count = n;
  derived.step();
  wrong += b[9] != 3;
  if (wrong) return std::printf("%d wrong\n", wrong), 1;
  std::puts("ok");
}
