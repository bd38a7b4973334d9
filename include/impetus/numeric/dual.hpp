#pragma once

#include <impetus/numeric/lanes.hpp>
#include <numbers>

namespace impetus {
namespace detail {

/// What a dual number of T takes as a constant.
template <class U, class T>
concept ConstantFor = Number<U> && std::convertible_to<U, T>;

struct DualAccess {
  static auto power(const auto& x, const auto& exponent) { return x.power(exponent); }
  template <class D>
  static D choose(const auto& condition, const D& a, const D& b) {
    return D::choose(condition, a, b);
  }
  template <class D>
  static D fixed(const typename D::Value& constant) {
    return D::fixed(constant);
  }
};

}  // namespace detail

/// A number together with its derivatives by N variables, which arithmetic and the library's math
/// carry along exactly. Comparisons see only the value.
template <Scalar T = double, int N = 1>
class Dual {
  static_assert(N >= 1, "impetus: a dual number has at least one derivative.");
  using Condition = decltype(std::declval<T>() < std::declval<T>());

 public:
  using Value = T;
  static constexpr int variables = N;

  T value;
  std::array<T, N> derivatives;

  Dual() = default;
  /// A constant.
  template <detail::ConstantFor<T> U>
  IMPETUS_HD Dual(const U& constant) : value(static_cast<T>(constant)) {
    detail::unroll<N>([&](int k) { derivatives[k] = 0; });
  }

  /// Variable number `which`, at this value.
  static Dual variable(const T& at, int which = 0) {
    Dual x = at;
    x.derivatives.at(which) = 1;
    return x;
  }

  /// The value alone.
  template <std::floating_point U>
  explicit operator U() const {
    return static_cast<U>(value);
  }

  /// f(x), from the value and the slope of f there.
  IMPETUS_HD Dual chain(const T& result, const T& slope) const {
    return make(result, fixed_, [&](int k) { return slope * derivatives[k]; });
  }

  friend Dual operator+(const Dual& a) { return a; }
  friend Dual operator-(const Dual& a) { return a.chain(-a.value, -1); }
  friend Dual operator+(const Dual& a, const Dual& b) {
    return make(a.value + b.value, a.fixed_ && b.fixed_,
                [&](int k) { return a.derivatives[k] + b.derivatives[k]; });
  }
  friend Dual operator-(const Dual& a, const Dual& b) {
    return make(a.value - b.value, a.fixed_ && b.fixed_,
                [&](int k) { return a.derivatives[k] - b.derivatives[k]; });
  }
  friend Dual operator*(const Dual& a, const Dual& b) {
    return combine(a.value * b.value, b.value, a, a.value, b);
  }
  friend Dual operator/(const Dual& a, const Dual& b) {
    const T inverse = 1 / b.value;
    const T ratio = a.value / b.value;
    // The inverse comes last, since its square may overflow where the result does not.
    return combine(ratio, T(1), a, -ratio, b).chain(ratio, inverse);
  }

  // A constant's zeros are left out, since a compiler may not drop their products.
  template <detail::ConstantFor<T> U>
  friend Dual operator*(const Dual& a, const U& b) {
    return a.chain(a.value * T(b), T(b));
  }
  template <detail::ConstantFor<T> U>
  friend Dual operator*(const U& a, const Dual& b) {
    return b * a;
  }
  template <detail::ConstantFor<T> U>
  friend Dual operator/(const Dual& a, const U& b) {
    return a.chain(a.value / T(b), 1 / T(b));
  }
  template <detail::ConstantFor<T> U>
  friend Dual operator/(const U& a, const Dual& b) {
    const T inverse = 1 / b.value;
    const T ratio = T(a) * inverse;
    return b.chain(ratio, -ratio).chain(ratio, inverse);
  }

#define IMPETUS_DETAIL_ASSIGN(op)        \
  template <std::convertible_to<Dual> U> \
  Dual& operator op##=(const U & b) {    \
    return *this = *this op b;           \
  }
#define IMPETUS_DETAIL_COMPARE(op) \
  friend Condition operator op(const Dual& a, const Dual& b) { return a.value op b.value; }
  // x is the argument and y the result.
#define IMPETUS_DETAIL_RULE(name, chain, slope) \
  friend Dual name(const Dual& a) {             \
    const T& x = a.value;                       \
    const T y = impetus::name(x);               \
    return a.chain(y, slope);                   \
  }
  // clang-format off
  IMPETUS_DETAIL_ASSIGN(+) IMPETUS_DETAIL_ASSIGN(-) IMPETUS_DETAIL_ASSIGN(*) IMPETUS_DETAIL_ASSIGN(/)
  IMPETUS_DETAIL_COMPARE(<) IMPETUS_DETAIL_COMPARE(<=) IMPETUS_DETAIL_COMPARE(==)
  IMPETUS_DETAIL_COMPARE(>) IMPETUS_DETAIL_COMPARE(>=) IMPETUS_DETAIL_COMPARE(!=)
  IMPETUS_DETAIL_RULE(abs, chain, select(x < T(0), T(-1), T(1)))
  IMPETUS_DETAIL_RULE(floor, chain, 0)
  IMPETUS_DETAIL_RULE(sqrt, steep_chain, T(0.5) / y)
  IMPETUS_DETAIL_RULE(cbrt, steep_chain, 1 / (3 * y * y))
  IMPETUS_DETAIL_RULE(rsqrt, chain, y * y * y / -2)
  IMPETUS_DETAIL_RULE(rsqrt_cubed, chain, T(-1.5) * y / x)
  IMPETUS_DETAIL_RULE(exp, chain, y)
  IMPETUS_DETAIL_RULE(expm1, chain, impetus::exp(x))
  IMPETUS_DETAIL_RULE(log, chain, 1 / x)
  IMPETUS_DETAIL_RULE(log1p, chain, 1 / (1 + x))
  IMPETUS_DETAIL_RULE(erf, chain, bell(x))
  IMPETUS_DETAIL_RULE(erfc, chain, -bell(x))
  IMPETUS_DETAIL_RULE(sin, chain, impetus::cos(x))
  IMPETUS_DETAIL_RULE(cos, chain, -impetus::sin(x))
  IMPETUS_DETAIL_RULE(tan, chain, 1 + y * y)
  IMPETUS_DETAIL_RULE(asin, steep_chain, 1 / impetus::sqrt(T((1 - x) * (1 + x))))
  IMPETUS_DETAIL_RULE(acos, steep_chain, -1 / impetus::sqrt(T((1 - x) * (1 + x))))
  IMPETUS_DETAIL_RULE(atan, chain, 1 / (1 + x * x))
  IMPETUS_DETAIL_RULE(sinh, chain, impetus::cosh(x))
  IMPETUS_DETAIL_RULE(cosh, chain, impetus::sinh(x))
  IMPETUS_DETAIL_RULE(tanh, chain, 1 / (impetus::cosh(x) * impetus::cosh(x)))
// clang-format on
#undef IMPETUS_DETAIL_ASSIGN
#undef IMPETUS_DETAIL_COMPARE
#undef IMPETUS_DETAIL_RULE

                                                              friend Dual
      min(const Dual& a, const Dual& b) {
    return choose(b < a, b, a);
  }
  friend Dual max(const Dual& a, const Dual& b) { return choose(a < b, b, a); }
  friend Dual atan2(const Dual& y, const Dual& x) {
    const T square = x.value * x.value + y.value * y.value;
    return combine(impetus::atan2(y.value, x.value), x.value / square, y, -y.value / square, x);
  }
  friend Dual pow(const Dual& x, const Dual& y) {
    const Dual by_base = x.power(y.value);
    const T& result = by_base.value;
    return by_base +
           y.steep_chain(0, select(result == T(0), T(0), T(result * impetus::log(x.value))));
  }

 private:
  friend struct detail::DualAccess;

  /// This number to a constant power.
  template <detail::ConstantFor<T> U>
  Dual power(const U& exponent) const {
    if constexpr (std::integral<U>) {
      if (exponent == 0) return 1;
      const T lower = detail::raised(value, exponent - 1);
      return chain(exponent > 0 ? T(lower * value) : detail::raised(value, exponent),
                   T(exponent) * lower);
    } else {
      const T y = static_cast<T>(exponent);
      return steep_chain(impetus::pow(value, y),
                         select(y == T(0), T(0), T(y * impetus::pow(value, T(y - 1)))));
    }
  }

  static Dual choose(const Condition& condition, const Dual& a, const Dual& b) {
    return make(select(condition, a.value, b.value), false,
                [&](int k) { return select(condition, a.derivatives[k], b.derivatives[k]); });
  }

  static Dual fixed(const T& constant) {
    return make(constant, true, [](int) { return T(0); });
  }

  template <class Derivative>
  IMPETUS_HD IMPETUS_DETAIL_INLINE static Dual make(const T& result, [[maybe_unused]] bool fixed,
                                                    const Derivative& derivative) {
    Dual x;
    if constexpr (detail::is_pack<T>) x.fixed_ = fixed;
    x.value = result;
    detail::unroll<N>([&](int k) { x.derivatives[k] = derivative(k); });
    return x;
  }

  static Dual combine(const T& result, const T& by_a, const Dual& a, const T& by_b, const Dual& b) {
    if (a.fixed_) return b.chain(result, by_b);
    if (b.fixed_) return a.chain(result, by_a);
    return make(result, false, [&](int k) {
      return detail::mul_add(by_a, a.derivatives[k], T(by_b * b.derivatives[k]));
    });
  }

  /// For a slope that may be infinite. What does not vary keeps a derivative of zero. What varies
  /// only in a higher derivative, as x . x does at the origin, gives NaN.
  Dual steep_chain(const T& result, const T& slope) const {
    const auto infinite = !(slope * 0 == T(0));
    return make(result, fixed_, [&](int k) {
      return select(infinite && detail::is_zero(derivatives[k]), T(0), T(slope * derivatives[k]));
    });
  }

  static T bell(const T& x) {
    static const T height = 2 / impetus::sqrt(detail::pi<detail::Base<T>>());
    return height * impetus::exp(T(-x * x));
  }

  /// In a kernel, that the derivatives are zero, as those of a mass are. The compiler follows this
  /// flag, and drops all that the zeros would multiply.
  [[no_unique_address]] std::conditional_t<detail::is_pack<T>, bool, std::false_type> fixed_{};
};

template <class T, int N, detail::ConstantFor<T> U>
Dual<T, N> pow(const Dual<T, N>& x, const U& exponent) {
  return detail::DualAccess::power(x, exponent);
}

/// `select` between dual numbers of packs.
template <class Condition, class A, class B>
  requires(!std::same_as<Condition, bool> && (detail::is_dual<A> || detail::is_dual<B>))
std::common_type_t<A, B> select(const Condition& condition, const A& a, const B& b) {
  return detail::DualAccess::choose<std::common_type_t<A, B>>(condition, a, b);
}

}  // namespace impetus

template <class T, int N>
class std::numeric_limits<impetus::Dual<T, N>>
    : public std::numeric_limits<impetus::detail::Base<T>> {};

template <class T, int N>
struct Eigen::NumTraits<impetus::Dual<T, N>> : Eigen::NumTraits<impetus::detail::Base<T>> {
  using Real = impetus::Dual<T, N>;
  using NonInteger = Real;
  using Nested = Real;
  using Literal = Real;
  static constexpr int RequireInitialization = 1;
};
template <class T, int N, impetus::detail::ConstantFor<T> U, class Operation>
struct Eigen::ScalarBinaryOpTraits<impetus::Dual<T, N>, U, Operation> {
  using ReturnType = impetus::Dual<T, N>;
};
template <class T, int N, impetus::detail::ConstantFor<T> U, class Operation>
struct Eigen::ScalarBinaryOpTraits<U, impetus::Dual<T, N>, Operation> {
  using ReturnType = impetus::Dual<T, N>;
};
