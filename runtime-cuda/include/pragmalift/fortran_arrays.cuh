// Fortran arrays: they keep their bounds, and the first subscript varies fastest.
//
// Every kind has operator()(i, j, ...), data(), size(), and lower(d), extent(d) and byte_stride(d) from d = 0.
#pragma once

#include <type_traits>

#include "../pragmalift.h"

#define PL_FORTRAN __host__ __device__ inline

namespace pl {

using Index = long long;

// The upper bound of an assumed-size array, whose last extent reads as -1.
constexpr Index unbounded = -0x7fffffffffffffff;

struct Bounds {
  Index lower, upper;

  PL_FORTRAN constexpr Index extent() const { return upper == unbounded ? -1 : upper < lower ? 0 : upper - lower + 1; }
};

namespace detail {

// Enables a constructor for arrays of the same rank whose elements are T, or T without its const.
template <class Other, class T, int Rank>
using IfViewable = std::enable_if_t<
    Other::rank == Rank && std::is_same<const std::remove_pointer_t<decltype(((Other *)nullptr)->data())>, const T>::value &&
    std::is_convertible<decltype(((Other *)nullptr)->data()), T *>::value>;

template <class T> PL_FORTRAN T *advance(T *first, Index bytes) {
  return reinterpret_cast<T *>(reinterpret_cast<std::conditional_t<std::is_const<T>::value, const char, char> *>(first) + bytes);
}

template <class Any> PL_FORTRAN Index count(const Any &array) {
  Index elements = 1;
  for (int d = 0; d < Any::rank; d++) elements *= array.extent(d);
  return elements;
}

// The host's description of an array, read as the other kinds are.
template <class T, int Rank> struct Described {
  static constexpr int rank = Rank;
  const pl_array &array;

  PL_FORTRAN T *data() const { return static_cast<T *>(array.first); }
  PL_FORTRAN Index lower(int d) const { return array.dimensions[d].lower; }
  PL_FORTRAN Index extent(int d) const { return array.dimensions[d].extent; }
  PL_FORTRAN Index byte_stride(int d) const { return array.dimensions[d].stride; }
};

}  // namespace detail

// A view of elements that lie elsewhere. In a dense one the first stride is 1 and strides count elements; in any other
// they count bytes, since a pointer can step through the components of a derived type.
template <class T, int Rank, bool Dense> struct View {
  using Element = T;
  static constexpr int rank = Rank;

  T *first;
  Index offset;  // from `first` to where the element with all subscripts 0 would be
  Index strides[Rank], lowers[Rank], extents[Rank];

  View() = default;

  explicit View(const pl_array &array) : View(detail::Described<T, Rank>{array}) {}

  template <class... More>
  PL_FORTRAN View(T *first_element, Bounds fastest, More... more) : first(first_element), offset(0) {
    static_assert(1 + sizeof...(More) == Rank, "one pair of bounds for each dimension");
    const Bounds bounds[] = {fastest, more...};
    for (int d = 0; d < Rank; d++) shape(d, bounds[d].lower, bounds[d].extent(), packed_stride(d));
  }

  template <class Other, class = detail::IfViewable<std::remove_reference_t<Other>, T, Rank>>
  PL_FORTRAN View(Other &&other) : first(other.data()), offset(0) {
    for (int d = 0; d < Rank; d++) {
      shape(d, other.lower(d), other.extent(d), !Dense ? other.byte_stride(d) : d ? other.byte_stride(d) / Index(sizeof(T)) : 1);
    }
  }

  template <class... Subscripts> PL_FORTRAN T &operator()(Index fastest, Subscripts... others) const {
    static_assert(1 + sizeof...(Subscripts) == Rank, "one subscript for each dimension");
    const Index place = offset + beyond<1>(others...);
    if constexpr (Dense) return first[place + fastest];
    else return *detail::advance(first, place + fastest * strides[0]);
  }

  PL_FORTRAN T *data() const { return first; }
  PL_FORTRAN Index size() const { return detail::count(*this); }
  PL_FORTRAN Index lower(int d) const { return lowers[d]; }
  PL_FORTRAN Index extent(int d) const { return extents[d]; }
  PL_FORTRAN Index byte_stride(int d) const { return Dense ? (d ? strides[d] : 1) * Index(sizeof(T)) : strides[d]; }

  // The same bounds and strides over other memory.
  template <class U> PL_FORTRAN View<U, Rank, Dense> at(U *first_element) const {
    View<U, Rank, Dense> moved;
    moved.first = first_element;
    moved.offset = offset;
    for (int d = 0; d < Rank; d++) moved.strides[d] = strides[d], moved.lowers[d] = lowers[d], moved.extents[d] = extents[d];
    return moved;
  }

  // The same bounds over other memory, with no gaps.
  template <class U> PL_FORTRAN View<U, Rank, true> packed(U *first_element) const {
    View<U, Rank, true> moved;
    moved.first = first_element;
    moved.offset = 0;
    for (int d = 0; d < Rank; d++) moved.shape(d, lowers[d], extents[d], moved.packed_stride(d));
    return moved;
  }

  // Sets a dimension of a view that is being built, whose offset began as 0.
  PL_FORTRAN void shape(int d, Index lower_bound, Index elements, Index stride) {
    lowers[d] = lower_bound;
    extents[d] = elements;
    strides[d] = stride;
    offset -= lower_bound * stride;
  }

  PL_FORTRAN Index packed_stride(int d) const { return d ? strides[d - 1] * extents[d - 1] : Dense ? 1 : Index(sizeof(T)); }

 private:
  template <int D> PL_FORTRAN Index beyond() const { return 0; }
  template <int D, class... Subscripts> PL_FORTRAN Index beyond(Index subscript, Subscripts... others) const {
    return subscript * strides[D] + beyond<D + 1>(others...);
  }
};

template <class T, int Rank> using Array = View<T, Rank, true>;
template <class T, int Rank> using Strided = View<T, Rank, false>;

// The descriptor that gfortran keeps for an allocatable array, or for a pointer, whose elements may lie `span` apart.
template <class T, int Rank, bool Spanned = false> struct Descriptor {
  using Element = T;
  static constexpr int rank = Rank;

  T *first;
  Index offset, element_bytes;
  int version;
  signed char dimension_count, type_code;
  short attribute;
  Index span;
  struct { Index stride, lower, upper; } dimensions[Rank];

  template <class... Subscripts> PL_FORTRAN T &operator()(Subscripts... subscripts) const {
    static_assert(sizeof...(Subscripts) == Rank, "one subscript for each dimension");
    Index place = offset;
    int d = 0;
    ((place += subscripts * dimensions[d++].stride), ...);
    T *const element = detail::advance(first, place * step());
#ifdef PL_EMULATOR
    emulator::follow(*this, element);
#endif
    return *element;
  }

  PL_FORTRAN T *data() const { return first; }
  PL_FORTRAN Index size() const { return detail::count(*this); }
  PL_FORTRAN Index lower(int d) const { return dimensions[d].lower; }
  PL_FORTRAN Index extent(int d) const { return Bounds{dimensions[d].lower, dimensions[d].upper}.extent(); }
  PL_FORTRAN Index byte_stride(int d) const { return dimensions[d].stride * step(); }
  PL_FORTRAN Index step() const { return Spanned ? span : Index(sizeof(T)); }
};

template <class T, int Rank> using Pointer = Descriptor<T, Rank, true>;

static_assert(sizeof(Descriptor<double, 1>) == 64 && sizeof(Descriptor<char, 3>) == 112, "gfortran 8 and later");

template <Index Lower, Index Upper> struct Dim {
  static constexpr Index lower = Lower, extent = Upper < Lower ? 0 : Upper - Lower + 1;
};

// An array that holds its elements.
template <class T, class... Dims> struct Fixed {
  using Element = T;
  static constexpr int rank = sizeof...(Dims);
  static constexpr Index count = (Dims::extent * ...);

  T elements[count ? count : 1];

  template <class... Subscripts> PL_FORTRAN constexpr T &operator()(Subscripts... subscripts) {
    return elements[place(subscripts...)];
  }
  template <class... Subscripts> PL_FORTRAN constexpr const T &operator()(Subscripts... subscripts) const {
    return elements[place(subscripts...)];
  }

  PL_FORTRAN T *data() { return elements; }
  PL_FORTRAN const T *data() const { return elements; }
  PL_FORTRAN constexpr Index size() const { return count; }
  PL_FORTRAN constexpr Index lower(int d) const { return pick(d, Dims::lower...); }
  PL_FORTRAN constexpr Index extent(int d) const { return pick(d, Dims::extent...); }
  PL_FORTRAN constexpr Index byte_stride(int d) const {
    Index bytes = sizeof(T);
    while (d > 0) bytes *= extent(--d);
    return bytes;
  }

 private:
  template <class... Values> PL_FORTRAN static constexpr Index pick(int d, Values... values) {
    const Index all[] = {values...};
    return all[d];
  }

  template <class... Subscripts> PL_FORTRAN static constexpr auto place(Subscripts... subscripts) {
    using Place = std::conditional_t<(count < 1 << 30), int, Index>;
    Place sum = 0, stride = 1;
    ((sum += Place(subscripts - Dims::lower) * stride, stride *= Place(Dims::extent)), ...);
    return sum;
  }
};

// Room for a component that device code cannot use.
template <int Bytes, int Alignment> struct alignas(Alignment) Unused { char bytes[Bytes]; };

}  // namespace pl
