// Regions in member functions, in and outside their class, that use what only the class can name.
// test-flags: -fopenacc -fopenmp
#include <algorithm>
#include <cstdio>
#include <vector>

constexpr int n = 643;

class Grid {
 protected:
  enum Mode { coarse = 1, fine = 4 };
  struct Cell {
    double value;
    int tag;
  };
  static const int halo = 2;
  double scale = 3;
  Cell *cells = new Cell[n];

  static double twice(double v) { return 2 * v; }
  template <int k> double multiple() const { return k * scale; }

 public:
  Grid() {
#pragma acc enter data copyin(this[0:1]) create(cells[0:n])
  }
  ~Grid() {
#pragma acc exit data delete(cells[0:n], this[0:1])
    delete[] cells;
  }

  void fill() {
#pragma acc parallel loop present(cells[0:n])
    for (int i = 0; i < n; i++) {
      const Mode mode = coarse;
      const auto height = [&](int k) { return twice(k) + multiple<2>(); };
      cells[i] = Cell{height(i), mode + fine + halo};
    }
  }
  void add(const Grid &other);

  double sum_at(int i) {
#pragma acc update self(cells[0:n])
    return cells[i].value + cells[i].tag;
  }
};

void Grid::add(const Grid &other) {
#pragma acc parallel loop present(this, other)
  for (int i = 0; i < n; i++) {
    Cell &cell = this->cells[i];
    cell.value += other.cells[i].value + Grid::twice(other.scale) + std::max(halo, 1);
    cell.tag = Mode(fine);
  }
}

struct Refined : Grid {
  void refine() {
#pragma acc parallel loop present(cells[0:n])
    for (int i = 0; i < n; i++) {
      const Cell old = cells[i];
      cells[i].value = twice(old.value) + multiple<1>();
    }
  }
};

// Nothing maps the object, and its pointer is followed only in a function that the region calls.
class Field {
  double weights[3] = {1, 2, 3};
  double *cells;
  long visits = 0;

  double &at(int i) { return cells[i]; }

 public:
  explicit Field(double *cells) : cells(cells) {}

  void weigh() {
#pragma omp target teams distribute parallel for map(cells[0:n])
    for (int i = 0; i < n; i++) at(i) = weights[i % 3];
  }

  long count_heavy() {
    const auto visit = [this](int i) {
#pragma omp atomic
      visits += at(i) > 1;
    };
#pragma omp target teams distribute parallel for map(to: cells[0:n])
    for (int i = 0; i < n; i++) visit(i);
    return visits;
  }
};

template <class Derived> struct Model {
  double evaluate(int i) const { return static_cast<const Derived *>(this)->term(i) + 1; }

  double total() const {
    double sum = 0;
    const Derived &model = static_cast<const Derived &>(*this);
#pragma acc parallel loop reduction(+: sum)
    for (int i = 0; i < n; i++) sum += model.evaluate(i);
    return sum;
  }
};

struct Linear : Model<Linear> {
  int slope = 2;
  double term(int i) const { return slope * i; }
};

int main() {
  Refined grid;
  Grid other;
  grid.fill(), other.fill();
  int wrong = grid.sum_at(600) != 1206 + 7;
  grid.add(other), grid.refine();
  wrong += grid.sum_at(600) != 2 * (2412 + 6 + 2) + 3 + 4;

  std::vector<double> values(n);
  Field field(values.data());
  field.weigh();
  wrong += values[n - 2] != 3 || field.count_heavy() != 428;

  wrong += Linear().total() != n * n;
  if (wrong) return std::printf("%d wrong\n", wrong), 1;
  std::puts("ok");
}
