#pragma once

#include <impetus/numeric/math.hpp>

namespace impetus {
namespace detail {

/// A sum of two doubles, about 31 digits, in which tables are worked out at compile time.
struct Twofold {
  double high = 0;
  double low = 0;

  constexpr Twofold() = default;
  constexpr Twofold(double value) : high(value) {}
  constexpr Twofold(double large, double small)
      : high(large + small), low(small - (high - large)) {}

  friend constexpr Twofold operator-(const Twofold& a) { return {-a.high, -a.low}; }
  friend constexpr Twofold operator+(const Twofold& a, const Twofold& b) {
    const double sum = a.high + b.high;
    const double part = sum - a.high;
    return {sum, (a.high - (sum - part)) + (b.high - part) + a.low + b.low};
  }
  friend constexpr Twofold operator-(const Twofold& a, const Twofold& b) { return a + -b; }
  friend constexpr Twofold operator*(const Twofold& a, const Twofold& b) {
    if (a.high == 0 || b.high == 0) return {};
    // Dekker's product: halves of 26 bits multiply without rounding.
    const double a_big = a.high * 134217729.0;
    const double b_big = b.high * 134217729.0;
    const double a1 = a_big - (a_big - a.high);
    const double b1 = b_big - (b_big - b.high);
    const double a2 = a.high - a1;
    const double b2 = b.high - b1;
    const double product = a.high * b.high;
    return {product,
            a1 * b1 - product + a1 * b2 + a2 * b1 + a2 * b2 + a.high * b.low + a.low * b.high};
  }
  friend constexpr Twofold operator/(const Twofold& a, const Twofold& b) {
    const double first = a.high / b.high;
    return {first, (a - b * first).high / b.high};
  }

  template <std::floating_point T>
  explicit constexpr operator T() const {
    using Sum = std::common_type_t<T, double>;
    return static_cast<T>(static_cast<Sum>(high) + static_cast<Sum>(low));
  }
};

}  // namespace detail

/// A number in a method's table, written as text so that no digit is lost to `double`: a decimal
/// such as "-0.0526", or a fraction such as "35/384". An entry that is left out is zero.
class Coefficient {
 public:
  constexpr Coefficient() = default;
  constexpr Coefficient(const char* text) : text_(text) {}

  constexpr bool given() const { return text_ != nullptr; }

  /// Its value, computed in the arithmetic of W.
  template <class W>
  constexpr W value() const {
    if (!given()) return W(0);
    const char* at = text_;
    const bool negative = *at == '-';
    if (negative) ++at;
    W number = decimal<W>(at);
    if (*at == '/') number = number / decimal<W>(++at);
    if (*at != '\0') malformed();
    return negative ? W(-number) : number;
  }

 private:
  /// Not constexpr, so that a table which reaches it does not compile.
  static void malformed() {}  // Write a coefficient as "-0.0526" or "35/384", with no exponent.

  /// Digits are gathered 15 at a time, which a double holds exactly.
  template <class W>
  static constexpr W decimal(const char*& at) {
    W digits(0);
    W scale(1);
    bool fraction = false;
    if (*at < '0' || *at > '9') malformed();
    for (bool more = true; more;) {
      double group = 0;
      double shift = 1;
      double places = 1;
      for (; shift < 1e15 && (more = *at >= '0' && *at <= '9'); ++at) {
        group = group * 10 + (*at - '0');
        shift *= 10;
      }
      if (fraction) places = shift;
      digits = digits * W(shift) + W(group);
      scale = scale * W(places);
      if (!fraction && *at == '.') {
        fraction = more = true;
        ++at;
      }
    }
    return digits / scale;
  }

  const char* text_ = nullptr;
};

namespace detail {

/// `Derive::from<W, T>()` works a table out in the arithmetic of W and rounds it to T. For the
/// built-in types that happens at compile time, and for others once.
template <class Derive, std::floating_point T>
inline constexpr auto compiled_table = Derive::template from<Twofold, T>();

template <class Derive, class T>
IMPETUS_DETAIL_INLINE const auto& table_in() {
  if constexpr (std::floating_point<T>) {
    return compiled_table<Derive, T>;
  } else {
    static const auto table = Derive::template from<T, T>();
    return table;
  }
}

}  // namespace detail
}  // namespace impetus
