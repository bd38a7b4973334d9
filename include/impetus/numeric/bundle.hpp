#pragma once

#include <functional>
#include <impetus/numeric/link_check.hpp>
#include <impetus/numeric/pack.hpp>

// Several packs that act like one. Their chains of operations overlap, so a step that would wait
// for each sine in turn keeps the processor busy.
namespace impetus::detail {

/// The array of `function(a[k]...)`, as a `Result`.
template <class Result, class Function, class... Arguments>
IMPETUS_DETAIL_INLINE Result each_part(const Function& function, const Arguments&... arguments) {
  Result result;
  IMPETUS_DETAIL_UNROLL
  for (std::size_t k = 0; k < result.parts.size(); ++k)
    result.parts[k] = function(arguments.parts[k]...);
  return result;
}

template <bool Shifted, class P>
IMPETUS_DETAIL_INLINE P sine(const P& x);

template <int Count>
class Bundle;

template <int Count>
struct BundleMask {
  using Part = Mask<double>;
  using B = Bundle<Count>;
  std::array<Part, Count> parts;

  friend BundleMask operator&&(const BundleMask& a, const BundleMask& b) {
    return each_part<BundleMask>(std::logical_and{}, a, b);
  }
  friend BundleMask operator||(const BundleMask& a, const BundleMask& b) {
    return each_part<BundleMask>(std::logical_or{}, a, b);
  }
  friend BundleMask operator!(const BundleMask& a) {
    return each_part<BundleMask>(std::logical_not{}, a);
  }

  friend bool any(const BundleMask& a) {
    Part some = a.parts[0];
    for (int k = 1; k < Count; ++k) some = some || a.parts[k];
    return any(some);
  }
  friend bool all(const BundleMask& a) { return !any(!a); }

  friend B select(const BundleMask& condition, const B& a, const B& b) {
    return each_part<B>([](const auto&... x) { return PackKernels::blend(x...); }, condition, a, b);
  }

  /// Refused with the message of a pack's mask, and only where it is used.
  template <class Never = void>
  explicit operator bool() const {
    return static_cast<bool>(
        static_cast<std::conditional_t<std::is_void_v<Never>, Part, Never>>(parts[0]));
  }
};

template <int Count>
class Bundle {
  using Part = Pack<double>;
  using Flags = BundleMask<Count>;

 public:
  using value_type = double;
  static constexpr int size = Count * Part::size;

  Bundle() = default;
  // Pack by pack: a copy of bytes would force them out of registers.
  Bundle(const Bundle& other) noexcept { *this = other; }
  Bundle& operator=(const Bundle& other) noexcept {
    IMPETUS_DETAIL_UNROLL
    for (int k = 0; k < Count; ++k) parts[k] = other.parts[k];
    return *this;
  }
  ~Bundle() = default;

  template <class U>
    requires std::is_arithmetic_v<U>
  Bundle(U value) {
    IMPETUS_DETAIL_UNROLL
    for (int k = 0; k < Count; ++k) parts[k] = value;
  }

  template <std::invocable<int> Function>
  static Bundle generate(Function&& value_of) {
    Bundle result;
    for (int k = 0; k < Count; ++k) {
      result.parts[k] = Part::generate([&](int lane) { return value_of(k * Part::size + lane); });
    }
    return result;
  }
  double operator[](int lane) const { return parts[lane / Part::size][lane % Part::size]; }

  friend Bundle sin(const Bundle& a) { return sine<false>(a); }
  friend Bundle cos(const Bundle& a) { return sine<true>(a); }
  friend Bundle operator+(const Bundle& a) { return a; }
  friend Bundle operator-(const Bundle& a) { return a * -1; }

#define IMPETUS_DETAIL_OPERATOR(Result, op)                                \
  friend Result operator op(const Bundle& a, const Bundle& b) {            \
    return each_part<Result>([](Part x, Part y) { return x op y; }, a, b); \
  }
#define IMPETUS_DETAIL_ARITHMETIC(op) \
  IMPETUS_DETAIL_OPERATOR(Bundle, op) \
  Bundle& operator op##=(const Bundle & b) { return *this = *this op b; }
#define IMPETUS_DETAIL_UNARY(name)                               \
  friend Bundle name(const Bundle& a) {                          \
    return each_part<Bundle>([](Part x) { return name(x); }, a); \
  }
#define IMPETUS_DETAIL_BINARY(name)                                            \
  friend Bundle name(const Bundle& a, const Bundle& b) {                       \
    return each_part<Bundle>([](Part x, Part y) { return name(x, y); }, a, b); \
  }
  // clang-format off
  IMPETUS_DETAIL_ARITHMETIC(+) IMPETUS_DETAIL_ARITHMETIC(-)
  IMPETUS_DETAIL_ARITHMETIC(*) IMPETUS_DETAIL_ARITHMETIC(/)
  IMPETUS_DETAIL_OPERATOR(Flags, <) IMPETUS_DETAIL_OPERATOR(Flags, <=)
  IMPETUS_DETAIL_OPERATOR(Flags, >) IMPETUS_DETAIL_OPERATOR(Flags, >=)
  IMPETUS_DETAIL_OPERATOR(Flags, ==) IMPETUS_DETAIL_OPERATOR(Flags, !=)
  IMPETUS_DETAIL_FOR_UNARY_MATH(IMPETUS_DETAIL_UNARY)
  IMPETUS_DETAIL_FOR_BINARY_MATH(IMPETUS_DETAIL_BINARY)
// clang-format on
#undef IMPETUS_DETAIL_OPERATOR
#undef IMPETUS_DETAIL_ARITHMETIC
#undef IMPETUS_DETAIL_UNARY
#undef IMPETUS_DETAIL_BINARY

                          std::array<Part, Count> parts;
};

template <class S>
inline constexpr bool is_bundle = false;
template <int Count>
inline constexpr bool is_bundle<Bundle<Count>> = true;
template <int Count>
inline constexpr bool is_pack<Bundle<Count>> = true;
template <int Count>
inline constexpr bool is_mask<BundleMask<Count>> = true;

/// a b + c for a pack or a bundle, fused wherever the processor can.
template <class P>
IMPETUS_DETAIL_INLINE P fused(const P& a, const P& b, const P& c) {
  if constexpr (is_bundle<P>) {
    return each_part<P>([](auto... x) { return PackKernels::multiply_add(x...); }, a, b, c);
  } else {
    return PackKernels::multiply_add(a, b, c);
  }
}

}  // namespace impetus::detail
