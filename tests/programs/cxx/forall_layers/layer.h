// A portability layer: execution policies, a launch object, and loops that macros spell.
#pragma once

#include <utility>

#define LAYER_LAMBDA [=]
#define FORALL(index, count, ...) layer::forall<layer::Device>(count, [=](int index) { __VA_ARGS__ })

namespace layer {

struct Host {};
struct Device {};

template <class T> class View {
  T *cells;
  int width;

 public:
  View(T *cells, int width) : cells(cells), width(width) {}
  T &operator()(int row, int column) const { return cells[row * width + column]; }
  template <int row> T &in_row(int column) const { return (*this)(row, column); }
};

// A function object of the layer's own around the user's closure.
template <class Body> struct Flattened {
  Body body;
  int width;
  void operator()(int k) const { body(k / width, k % width); }
};

template <class F, class... Arguments> void invoke(const F &f, Arguments... arguments) { f(arguments...); }

template <class Policy> struct Executor;

template <> struct Executor<Host> {
  template <class Body> static void run(int count, const Body &body) {
    for (int i = 0; i < count; i++) invoke(body, i);
  }
};

template <> struct Executor<Device> {
  template <class Body> static void run(int count, const Body &body) {
#pragma acc parallel loop gang vector
    for (int i = 0; i < count; i++) invoke(body, i);
  }
};

template <class Policy, class Body> void forall(int count, Body &&body) {
  Executor<Policy>::run(count, std::forward<Body>(body));
}

template <class Body> void forall_2d(int height, int width, Body body) {
  forall<Device>(height * width, Flattened<Body>{body, width});
}

template <class Functor> class Reduce {
  Functor functor;
  int count;

 public:
  Reduce(int count, const Functor &f) : functor(f), count(count) {}

  double execute() const {
    const auto local(functor);
    double total = 0;
#pragma acc parallel loop reduction(+: total) copyin(local)
    for (int i = 0; i < count; i++) local(i, total);
    return total;
  }
};

template <class Functor> double parallel_reduce(int count, const Functor &functor) {
  Reduce<Functor> launch(count, functor);
  return launch.execute();
}

}  // namespace layer
