#pragma once

#include <impetus/numeric/bundle.hpp>
#include <numbers>

// Sine and cosine of packs of doubles. A step that waits for one of them waits half as long as for
// xsimd's, which chooses among several reductions and evaluates two polynomials.
namespace impetus::detail {

#if defined(IMPETUS_DETAIL_XSIMD) && (defined(__FMA__) || defined(__AVX512F__))

/// sin(x + shift pi), for a shift of 0 or 1/2 and |x| < 1e9, within 3 units in the last place.
template <class P>
IMPETUS_DETAIL_INLINE P shifted_sine(const P& x, double shift) {
  const auto fma = [](const P& a, const P& b, const P& c) { return fused(a, b, c); };
  const P whole = 0x1.8p52;  // Adding it rounds to an integer.
  const P rounded = shift == 0 ? fma(x, std::numbers::inv_pi, whole)
                               : fma(x, std::numbers::inv_pi, shift) + whole;
  const P n = rounded - whole;
  const P back = shift - n;
  // Pi in three parts.
  const P r = fma(back, -2.9947698097183397e-33,
                  fma(back, 1.2246467991473532e-16, fma(back, 3.141592653589793, x)));
  P signed_r;
  if constexpr (is_bundle<P>) {
    signed_r = each_part<P>([](auto... a) { return PackKernels::negate_if_odd(a...); }, r, rounded);
  } else {
    signed_r = PackKernels::negate_if_odd(r, rounded);
  }
  // The Chebyshev economization of (sin r - r) / r^3, in s = r^2 from 0 to 2.48.
  constexpr std::array c{-0.16666666666666666,   0.008333333333333316,    -0.00019841269841254527,
                         2.755731921904261e-06,  -2.5052107601636044e-08, 1.6058976317088252e-10,
                         -7.643938543289934e-13, 2.7310492597414305e-15};
  const P s = r * r;
  const P s2 = s * s;
  const P low = fma(fma(c[3], s, c[2]), s2, fma(c[1], s, c[0]));
  const P high = fma(fma(c[7], s, c[6]), s2, fma(c[5], s, c[4]));
  return fma(signed_r * s, fma(high, s2 * s2, low), signed_r);
}

#endif

/// sin(x), or with `Shifted` cos(x). A bundle takes each operation for all its packs in turn.
template <bool Shifted, class P>
IMPETUS_DETAIL_INLINE P sine(const P& x) {
#if defined(IMPETUS_DETAIL_XSIMD) && (defined(__FMA__) || defined(__AVX512F__))
  if constexpr (std::same_as<typename P::value_type, double>) {
    if (!any(abs(x) > 1e9)) [[likely]] {
      const P result = shifted_sine(x, Shifted ? 0.5 : 0);
      if constexpr (Shifted || is_bundle<P>) {
        return result;
      } else {
        // This keeps the sign of a zero. It would cost an ensemble's bundles a tenth of their
        // speed.
        return PackKernels::blend(x == 0, x, result);
      }
    }
  }
#endif
  if constexpr (is_bundle<P>) {
    return each_part<P>(
        Shifted ? PackKernels::general_cosine<double> : PackKernels::general_sine<double>, x);
  } else {
    return Shifted ? PackKernels::general_cosine(x) : PackKernels::general_sine(x);
  }
}

}  // namespace impetus::detail

namespace impetus {

template <class T>
IMPETUS_DETAIL_INLINE Pack<T> sin(const Pack<T>& x) {
  return detail::sine<false>(x);
}
template <class T>
IMPETUS_DETAIL_INLINE Pack<T> cos(const Pack<T>& x) {
  return detail::sine<true>(x);
}

}  // namespace impetus
