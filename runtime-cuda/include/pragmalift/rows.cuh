// C's variable-length arrays, which C++ lacks: `a[i][j]` on a pointer and strides.
#pragma once

#include "base.cuh"

namespace pl {

template <class Element, int rank> struct Rows {
  Element *first;
  long long strides[rank - 1];  // in elements, outermost first

  Rows() = default;

  // `lengths` are those of every dimension but the outermost.
  template <class... Lengths, class = std::enable_if_t<sizeof...(Lengths) == rank - 1>>
  __host__ __device__ Rows(const volatile void *first, Lengths... lengths) : first((Element *)first), strides{(long long)lengths...} {
    for (int outer = rank - 3; outer >= 0; outer--) strides[outer] *= strides[outer + 1];
  }

  template <class Other> __host__ __device__ Rows(const Rows<Other, rank> &other) : first(other.first) {
    for (int dimension = 0; dimension < rank - 1; dimension++) strides[dimension] = other.strides[dimension];
  }

  // From an array whose lengths are constants.
  template <class Row, class = std::enable_if_t<std::rank_v<Row> == rank - 1>> __host__ __device__ Rows(Row *rows) : first((Element *)rows) {
    take_strides<Row>(0);
  }

  explicit Rows(const pl_array &array) : first(static_cast<Element *>(array.first)) {
    for (int outer = 0; outer < rank - 1; outer++) strides[outer] = array.dimensions[rank - 1 - outer].stride / (long long)sizeof(Element);
  }

  __host__ __device__ Element *data() const { return first; }

  __host__ __device__ Rows at(Element *other) const {
    Rows moved = *this;
    moved.first = other;
    return moved;
  }

  __host__ __device__ auto operator[](long long index) const {
    if constexpr (rank == 2) {
      return first + index * strides[0];
    } else {
      Rows<Element, rank - 1> row;
      row.first = first + index * strides[0];
      for (int dimension = 1; dimension < rank - 1; dimension++) row.strides[dimension - 1] = strides[dimension];
      return row;
    }
  }
  __host__ __device__ auto operator*() const { return (*this)[0]; }
  __host__ __device__ Rows operator+(long long rows) const { return at(first + rows * strides[0]); }

 private:
  template <class Row> __host__ __device__ void take_strides(int dimension) {
    if constexpr (std::is_array_v<Row>) {
      strides[dimension] = sizeof(Row) / sizeof(Element);
      take_strides<std::remove_extent_t<Row>>(dimension + 1);
    }
  }
};

}  // namespace pl
