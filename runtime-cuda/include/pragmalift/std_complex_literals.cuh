// The suffixes of std::complex. Only a system header may declare suffixes that have no underscore.
#pragma once
#pragma GCC system_header

namespace std {
inline namespace literals {
inline namespace complex_literals {

constexpr complex<float> operator""if(long double value) { return {0, static_cast<float>(value)}; }
constexpr complex<float> operator""if(unsigned long long value) { return {0, static_cast<float>(value)}; }
constexpr complex<double> operator""i(long double value) { return {0, static_cast<double>(value)}; }
constexpr complex<double> operator""i(unsigned long long value) { return {0, static_cast<double>(value)}; }
constexpr complex<long double> operator""il(long double value) { return {0, value}; }
constexpr complex<long double> operator""il(unsigned long long value) { return {0, static_cast<long double>(value)}; }

}  // namespace complex_literals
}  // namespace literals
}  // namespace std
