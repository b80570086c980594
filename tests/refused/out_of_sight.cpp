// Names that mean nothing where a kernel stands.
template <int size> struct Lattice {
  static double rate;
  static double scaled(double value) { return rate * value; }  // expect: the static variable `rate`
};

namespace grids {
template <class T> struct Field {
  T value;

  void fill(double *out) {
    auto zero = T();
#pragma acc parallel loop copyout(out[0:4])
    for (int i = 0; i < 4; i++) {
      Field<T> one{1};
      Field two{2};                  // expect: both with and without arguments
      grids::Field<T> three{3};      // expect: in the body of its class
      decltype(zero) four = 4;       // expect: which the region does not use
      out[i] = Lattice<3>::scaled(one.value + two.value + three.value + four);
    }
  }
};
}  // namespace grids
