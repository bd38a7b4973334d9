#pragma once

#include <impetus/numeric/lanes.hpp>

// The sizes by which steps are judged. A run on plain numbers has one size for each quantity.
// Members of an ensemble each have their own, and so has each derivative of a dual number.
namespace impetus::detail {

template <class T>
struct MeasureType {
  using Type = std::conditional_t<is_pack<T>, T, double>;
};
template <class T, int N>
struct MeasureType<Dual<T, N>> {
  using Type = Bundle<N / lanes<double> + 1>;
};
template <class T>
using Measure = typename MeasureType<T>::Type;

/// |x|. Of a dual number it is a lane for each derivative and then the value. A derivative counts
/// as no smaller than the value, so that one which is mere rounding cannot shorten the steps.
template <class L>
IMPETUS_DETAIL_INLINE auto magnitude(const L& x) {
  if constexpr (is_dual<L>) {
    const double value = std::abs(static_cast<double>(x.value));
    return Measure<L>::generate([&](int k) {
      return k < L::variables ? std::max(std::abs(static_cast<double>(x.derivatives[k])), value)
                              : value;
    });
  } else {
    return L(abs(x));
  }
}

/// A length of time or a count, which derivatives share and members do not.
template <class T>
using PerMember = std::conditional_t<is_pack<T>, T, double>;

/// Far below any size that T can resolve, yet with room for a factor of epsilon.
template <class T>
inline constexpr double tiny_size =
    std::same_as<Base<T>, float> ? double{std::numeric_limits<float>::min()} / epsilon<T> : 1e-290;

/// A `double`, a `PerMember` or a `Measure` as the magnitude of an element.
template <class Size, class X>
IMPETUS_DETAIL_INLINE Size as_size(const X& x) {
  if constexpr (std::same_as<Size, X>) {
    return x;
  } else {
    return Size(static_cast<Lane<Size>>(x));
  }
}

/// The largest of the bodies' magnitudes in an element of a field of T.
template <class T, class Size>
IMPETUS_DETAIL_INLINE Measure<T> overall(const Size& size) {
  if constexpr (is_pack<Measure<T>>) {
    return size;
  } else {
    return largest_lane(size);
  }
}

/// The largest magnitude so far, among the elements L of fields of T.
template <class T, class L = T>
class Largest {
  using Size = decltype(magnitude(std::declval<L>()));

 public:
  IMPETUS_DETAIL_INLINE void add(const L& x) { add_magnitude(magnitude(x)); }
  IMPETUS_DETAIL_INLINE void add_magnitude(const Size& size) { found_ = max(found_, size); }

  IMPETUS_DETAIL_INLINE Measure<T> value() const { return overall<T>(found_); }

 private:
  Size found_ = 0;
};

template <class T>
IMPETUS_DETAIL_INLINE Measure<T> measure(const T& x) {
  return static_cast<Measure<T>>(magnitude(x));
}

template <class R>
IMPETUS_DETAIL_INLINE double least_of(const R& x) {
  double least = lane_of(x, 0);
  for (int lane = 1; lane < lane_count<R>; ++lane) least = std::min(least, lane_of(x, lane));
  return least;
}

}  // namespace impetus::detail
