// Fortran's character type: a fixed length, padded with blanks, and no terminator.
#pragma once

#include "fortran_arrays.cuh"

namespace pl {

// character(len=Length)
template <int Length> struct Text {
  char characters[Length ? Length : 1];
};

// Characters that lie elsewhere: a substring, a literal or a dummy argument.
struct Substring {
  char *characters;
  int length;

  PL_FORTRAN Substring(const char *first, int count) : characters(const_cast<char *>(first)), length(count < 0 ? 0 : count) {}
  template <int Length> PL_FORTRAN Substring(const Text<Length> &text) : Substring(text.characters, Length) {}
  template <int Length> PL_FORTRAN Substring(const Text<Length> *text) : Substring(*text) {}
  template <int Bytes> PL_FORTRAN Substring(const char (&literal)[Bytes]) : Substring(literal, Bytes - 1) {}

  PL_FORTRAN unsigned char operator[](int place) const { return place < length ? characters[place] : ' '; }
};

PL_FORTRAN Substring substring(Substring text, int first, int last) { return {text.characters + first - 1, last - first + 1}; }
PL_FORTRAN int len(Substring text) { return text.length; }
PL_FORTRAN int ichar(Substring text) { return text[0]; }
PL_FORTRAN Text<1> achar(int code) { return {{char(code)}}; }

PL_FORTRAN int len_trim(Substring text) {
  while (text.length > 0 && text[text.length - 1] == ' ') text.length--;
  return text.length;
}

PL_FORTRAN Substring trim(Substring text) { return {text.characters, len_trim(text)}; }

// Negative, zero or positive, as strcmp gives.
PL_FORTRAN int compare(Substring left, Substring right) {
  for (int place = 0; place < left.length || place < right.length; place++) {
    if (left[place] != right[place]) return left[place] - right[place];
  }
  return 0;
}

// The two may overlap.
PL_FORTRAN void assign(Substring target, Substring value) {
  const bool backward = target.characters > value.characters;
  for (int step = 0; step < target.length; step++) {
    const int place = backward ? target.length - 1 - step : step;
    target.characters[place] = value[place];
  }
}

template <int Length> PL_FORTRAN Text<Length> padded(Substring value) {
  Text<Length> text{};
  assign(text, value);
  return text;
}

// For printf's %s, since the device's printf takes no `*` precision. Longer text is cut.
PL_FORTRAN Text<256> terminated(Substring value) {
  Text<256> text{};
  assign({text.characters, value.length < 255 ? value.length : 255}, value);
  return text;
}

}  // namespace pl
