#pragma once

#include <impetus/numeric/trigonometry.hpp>
#include <limits>

namespace impetus {

/// A real number: `float`, `double`, `long double`, a pack, or a class that acts like them and
/// specializes `std::numeric_limits`.
template <class T>
concept Scalar = std::floating_point<T> || detail::is_pack<T> ||
                 (std::is_class_v<T> && std::numeric_limits<T>::is_specialized &&
                  !std::numeric_limits<T>::is_integer);

/// The type of a parameter in a law or a stepper. It takes no part in deduction, so
/// `Hooke{.stiffness = 50}` holds a `double`.
template <class T>
using Param = std::type_identity_t<T>;

template <Scalar T, int N>
class Dual;

namespace detail {

template <class S>
inline constexpr bool is_dual = false;
template <class T, int N>
inline constexpr bool is_dual<Dual<T, N>> = true;

/// The scalar in which several columns of a Jacobian are found at once.
template <class T>
using JacobianDual = std::conditional_t<std::floating_point<T>, Dual<T, 4>, T>;

template <class T>
struct TimeType {
  using Type = std::conditional_t<std::same_as<T, float>, double, T>;
};
template <class T, int N>
struct TimeType<Dual<T, N>> : TimeType<T> {};

}  // namespace detail

/// The type in which a state of T keeps its time: at least a `double`, and without derivatives.
template <class T>
using Time = typename detail::TimeType<T>::Type;

namespace detail {

template <class T>
concept Number = Scalar<T> || std::integral<T>;

template <class A, class B>
concept Mixable = Number<A> && Number<B> && (Scalar<A> || Scalar<B>);

}  // namespace detail

// Each function keeps the precision of its argument, and finds a class's own by its namespace.
// Those of two arguments take them by value, as <math.h> does, and so win over its templates.
#define IMPETUS_DETAIL_UNARY(name) \
  template <Scalar T>              \
  IMPETUS_HD T name(const T& x) {  \
    using std::name;               \
    return name(x);                \
  }
#define IMPETUS_DETAIL_BINARY(name)                              \
  template <class A, class B>                                    \
    requires detail::Mixable<A, B>                               \
  IMPETUS_HD std::common_type_t<A, B> name(A x, B y) {           \
    using std::name;                                             \
    using Common = std::common_type_t<A, B>;                     \
    return name(static_cast<Common>(x), static_cast<Common>(y)); \
  }
IMPETUS_DETAIL_UNARY(sin)
IMPETUS_DETAIL_UNARY(cos)
IMPETUS_DETAIL_FOR_UNARY_MATH(IMPETUS_DETAIL_UNARY)
IMPETUS_DETAIL_FOR_BINARY_MATH(IMPETUS_DETAIL_BINARY)
#undef IMPETUS_DETAIL_UNARY
#undef IMPETUS_DETAIL_BINARY

/// A whole power of a pack, by multiplication: faster than the general one, and more precise.
template <class P, class Exponent>
  requires detail::Mixable<P, Exponent> && detail::is_pack<P> && std::integral<Exponent>
P pow(P x, Exponent exponent) {
  P result = 1;
  P square = x;
  for (Exponent rest = exponent; rest != 0; rest /= 2) {
    if (rest % 2 != 0) result *= square;
    square *= square;
  }
  return exponent >= 0 ? result : 1 / result;
}

/// `condition ? a : b`, lane by lane. Both branches are evaluated.
template <detail::Number A, detail::Number B>
IMPETUS_HD std::common_type_t<A, B> select(bool condition, const A& a, const B& b) {
  using Common = std::common_type_t<A, B>;
  return condition ? static_cast<Common>(a) : static_cast<Common>(b);
}
template <class T>
Pack<T> select(Mask<T> condition, Param<Pack<T>> a, Param<Pack<T>> b) {
  return detail::PackKernels::blend(condition, a, b);
}

namespace detail {

/// The type of one lane of S.
template <class S>
struct LaneType {
  using Type = S;
};
template <class S>
  requires is_pack<S>
struct LaneType<S> {
  using Type = typename S::value_type;
};
template <class S>
using Lane = typename LaneType<S>::Type;

/// The number that S is made of, without lanes or derivatives.
template <class S>
struct BaseType : LaneType<S> {};
template <class T, int N>
struct BaseType<Dual<T, N>> : BaseType<T> {};
template <class S>
using Base = typename BaseType<S>::Type;

template <class S, std::integral Exponent>
S raised(const S& x, Exponent exponent) {
  return pow(x, exponent);
}

template <class S>
using Limits = std::numeric_limits<Lane<S>>;

template <class S>
inline constexpr double epsilon = [] {
  double value = 2;
  for (int bit = 0; bit < Limits<S>::digits; ++bit) value /= Limits<S>::radix;
  return Limits<S>::radix == 2 ? value : value * Limits<S>::radix / 2;
}();

template <class S>
inline constexpr bool has_rsqrt_estimate = is_pack<S> && PackKernels::has_estimate<Lane<S>>;
template <class S>
  requires(!is_pack<S>)
inline constexpr bool has_rsqrt_estimate<S> = false;

/// a b + c, fused wherever the processor can.
template <class S>
IMPETUS_HD IMPETUS_DETAIL_INLINE S mul_add(const Param<S>& a, const S& b, const Param<S>& c) {
  if constexpr (is_dual<S>) {
    S sum;
    sum.value = mul_add(a.value, b.value, c.value);
    IMPETUS_DETAIL_UNROLL
    for (int k = 0; k < S::variables; ++k) {
      sum.derivatives[k] =
          mul_add(a.value, b.derivatives[k], mul_add(a.derivatives[k], b.value, c.derivatives[k]));
    }
    return sum;
  } else if constexpr (is_pack<S>) {
    return fused(a, b, c);
  } else {
    return a * b + c;
  }
}

template <class S>
IMPETUS_HD bool is_finite(const S& x) {
  if constexpr (is_dual<S>) {
    return is_finite(x.value) && std::ranges::all_of(x.derivatives, is_finite<typename S::Value>);
  } else {
    return all(x * S(0) == S(0));
  }
}

/// Lane by lane.
template <class S>
IMPETUS_DETAIL_INLINE auto is_nan(const S& x) {
  return x != x;  // NOLINT(misc-redundant-expression)
}

/// Whether a number is zero with all its derivatives, lane by lane.
template <class S>
auto is_zero(const S& x) {
  if constexpr (is_dual<S>) {
    auto zero = is_zero(x.value);
    for (const auto& slope : x.derivatives) zero = zero && is_zero(slope);
    return zero;
  } else {
    return x == S(0);
  }
}

/// Whether two numbers are equal in every lane and every derivative.
template <class S>
bool identical(const S& a, const S& b) {
  if constexpr (is_dual<S>) {
    return identical(a.value, b.value) &&
           std::ranges::equal(a.derivatives, b.derivatives, identical<typename S::Value>);
  } else {
    return all(a == b);
  }
}

template <class S>
S pi() {
  return impetus::acos(S(-1));
}

}  // namespace detail

/// 1 / sqrt(x), for x > 0, to the full precision of the type.
template <Scalar S>
IMPETUS_HD S rsqrt(const S& x) {
  using detail::mul_add;
  if constexpr (detail::is_bundle<S>) {
    return detail::each_part<S>([](const auto& part) { return rsqrt(part); }, x);
  } else if constexpr (detail::has_rsqrt_estimate<S>) {
    // With y the estimate and e = 1 - x y^2 < 2^-13, the result is y (1 - e)^(-1/2), as a series.
    const S y = detail::PackKernels::rsqrt_estimate(x);
    const S e = mul_add(-x * y, y, 1);
    S series = 0.5;
    if constexpr (std::same_as<S, Pack<double>>) {
      series = mul_add(mul_add(5.0 / 16, e, 3.0 / 8), e, series);
    }
    return mul_add(y * e, series, y);
  } else {
    return S(1) / impetus::sqrt(x);
  }
}

/// 1 / sqrt(x)^3, for x > 0: an inverse-square force over r, from r^2.
template <Scalar S>
IMPETUS_HD S rsqrt_cubed(const S& x) {
  using detail::mul_add;
  if constexpr (detail::is_bundle<S>) {
    return detail::each_part<S>([](const auto& part) { return rsqrt_cubed(part); }, x);
  } else if constexpr (detail::has_rsqrt_estimate<S>) {
    // As in rsqrt, with the series of (1 - e)^(-3/2).
    const S y = detail::PackKernels::rsqrt_estimate(x);
    const S y2 = y * y;
    const S y3 = y2 * y;
    const S e = mul_add(-x, y2, 1);
    S series = 1.5;
    if constexpr (std::same_as<S, Pack<double>>) {
      series = mul_add(mul_add(35.0 / 16, e, 15.0 / 8), e, series);
    }
    return mul_add(y3 * e, series, y3);
  } else {
    const S inverse = S(1) / x;  // The division and the root do not wait for each other.
    return impetus::sqrt(x) * inverse * inverse;
  }
}

}  // namespace impetus

/// Lets Eigen's vectors hold packs, and mix them with vectors of plain numbers.
template <class P>
  requires impetus::detail::is_pack<P>
struct Eigen::NumTraits<P> : Eigen::NumTraits<typename P::value_type> {
  using Real = P;
  using NonInteger = P;
  using Nested = P;
  using Literal = P;
};
template <class P, std::floating_point T, class Operation>
  requires impetus::detail::is_pack<P>
struct Eigen::ScalarBinaryOpTraits<P, T, Operation> {
  using ReturnType = P;
};
template <std::floating_point T, class P, class Operation>
  requires impetus::detail::is_pack<P>
struct Eigen::ScalarBinaryOpTraits<T, P, Operation> {
  using ReturnType = P;
};
