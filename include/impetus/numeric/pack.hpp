#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <impetus/numeric/config.hpp>
#include <type_traits>

// As in config.hpp, for a program that has included the intrinsics before.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

#if !defined(IMPETUS_NO_XSIMD) && __has_include(<xsimd/xsimd.hpp>)
#define IMPETUS_DETAIL_XSIMD
// Without optimization GCC has these as macros, to which xsimd 8 cannot pass its own types.
#if defined(_mm512_mask_blend_epi8) && !defined(__clang__)
#undef _mm512_mask_blend_epi8
#undef _mm512_mask_blend_epi16
#define _mm512_mask_blend_epi8(k, a, b) _mm512_mask_mov_epi8(a, k, b)
#define _mm512_mask_blend_epi16(k, a, b) _mm512_mask_mov_epi16(a, k, b)
#endif
#include <xsimd/xsimd.hpp>
#endif

// The math functions that every scalar offers, packs included, apart from sine and cosine.
// clang-format off
#define IMPETUS_DETAIL_FOR_UNARY_MATH(X) \
  X(abs) X(floor) X(sqrt) X(cbrt) X(exp) X(expm1) X(log) X(log1p) X(erf) X(erfc) \
  X(tan) X(asin) X(acos) X(atan) X(sinh) X(cosh) X(tanh)
#define IMPETUS_DETAIL_FOR_BINARY_MATH(X) X(pow) X(atan2) X(min) X(max)
// clang-format on

namespace impetus {
namespace detail {

struct PackKernels;

/// The widest register that holds values of type T.
template <class T>
struct Register {
  using Values = T;
  using Flags = bool;
  static constexpr int size = 1;
};

#ifdef IMPETUS_DETAIL_XSIMD
template <class T>
  requires std::same_as<T, float> || std::same_as<T, double>
struct Register<T> {
  using Values = xsimd::batch<T>;
  using Flags = xsimd::batch_bool<T>;
  static constexpr int size = static_cast<int>(Values::size);
};
#endif

/// For each lane of a result, the lane that it comes from.
template <class T>
using LaneOrder =
    std::array<std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>, Register<T>::size>;

template <class Condition>
inline constexpr bool is_mask = false;

}  // namespace detail

/// Whether a comparison holds in some lane, or in every lane. A plain number has one lane. A mask
/// has its own pair, which only an unqualified call finds.
template <class Condition>
  requires std::same_as<Condition, bool> || detail::is_mask<Condition>
IMPETUS_HD constexpr bool any(const Condition& condition) {
  if constexpr (std::same_as<Condition, bool>) {
    return condition;
  } else {
    return any(condition);
  }
}
template <class Condition>
  requires std::same_as<Condition, bool> || detail::is_mask<Condition>
IMPETUS_HD constexpr bool all(const Condition& condition) {
  return !any(!condition);
}

/// The result of comparing packs: a truth value in each lane. Use it with `select`, `any` or `all`.
template <std::floating_point T>
class Mask {
  using Raw = typename detail::Register<T>::Flags;

 public:
  Mask() = default;
  explicit Mask(Raw raw) : raw_(raw) {}

  friend Mask operator&&(Mask a, Mask b) { return Mask(Raw(a.raw_ & b.raw_)); }
  friend Mask operator||(Mask a, Mask b) { return Mask(Raw(a.raw_ | b.raw_)); }
  friend Mask operator!(Mask a) { return Mask(!a.raw_); }

  friend bool any(Mask a) {
    if constexpr (std::same_as<Raw, bool>) {
      return a.raw_;
    } else {
      return any(a.raw_);
    }
  }
  friend bool all(Mask a) { return !any(!a); }

  /// Lanes may disagree, so a mask cannot steer a branch.
  template <class Never = void>
  explicit operator bool() const {
    static_assert(!std::is_void_v<Never>,
                  "impetus: this law is called on SIMD packs, so it cannot branch on its "
                  "arguments. Use select(condition, a, b), x / x.norm() for x.normalized(), or "
                  "wrap the law in scalar(...).");
    return false;
  }

 private:
  template <std::floating_point>
  friend class Pack;
  Raw raw_;
};

/// As many numbers as one SIMD register holds, which together act like one scalar.
/// Without xsimd, and for `long double`, a pack has one lane.
template <std::floating_point T>
class Pack {
  using Raw = typename detail::Register<T>::Values;

 public:
  using value_type = T;
  static constexpr int size = detail::Register<T>::size;

  Pack() = default;
  /// The same value in every lane.
  template <class U>
    requires std::is_arithmetic_v<U>
  Pack(U value) : raw_(static_cast<T>(value)) {}

  /// Reads `size` consecutive values.
  static Pack load(const T* from) {
    if constexpr (size == 1) {
      return *from;
    } else {
      return wrap(Raw::load_unaligned(from));
    }
  }
  /// Writes `size` consecutive values.
  void store(T* to) const {
    if constexpr (size == 1) {
      *to = raw_;
    } else {
      raw_.store_unaligned(to);
    }
  }
  /// The pack whose lane `l` holds `value_of(l)`.
  template <std::invocable<int> Function>
  static Pack generate(Function&& value_of) {
    std::array<T, size> values;
    for (int lane = 0; lane < size; ++lane) values[lane] = static_cast<T>(value_of(lane));
    return load(values.data());
  }
  T operator[](int lane) const {
    std::array<T, size> values;
    store(values.data());
    return values[lane];
  }

  friend Pack operator+(Pack a) { return a; }
  // xsimd's own negation is 0 - a, which compilers cannot fold into a multiply-add.
  friend Pack operator-(Pack a) { return a * -1; }

#define IMPETUS_DETAIL_ARITHMETIC(op)                                        \
  friend Pack operator op(Pack a, Pack b) { return wrap(a.raw_ op b.raw_); } \
  Pack& operator op##=(Pack b) { return *this = *this op b; }
  IMPETUS_DETAIL_ARITHMETIC(+)
  IMPETUS_DETAIL_ARITHMETIC(-)
  IMPETUS_DETAIL_ARITHMETIC(*)
  IMPETUS_DETAIL_ARITHMETIC(/)
#undef IMPETUS_DETAIL_ARITHMETIC

  friend Mask<T> operator<(Pack a, Pack b) { return Mask<T>(a.raw_ < b.raw_); }
  friend Mask<T> operator<=(Pack a, Pack b) { return Mask<T>(a.raw_ <= b.raw_); }
  friend Mask<T> operator>(Pack a, Pack b) { return b < a; }
  friend Mask<T> operator>=(Pack a, Pack b) { return b <= a; }
  friend Mask<T> operator==(Pack a, Pack b) { return Mask<T>(a.raw_ == b.raw_); }
  friend Mask<T> operator!=(Pack a, Pack b) { return !(a == b); }

#define IMPETUS_DETAIL_PLAIN(name) \
  friend Pack name(Pack x) {       \
    using std::name;               \
    return wrap(name(x.raw_));     \
  }
#define IMPETUS_DETAIL_UNARY(name)                                                      \
  friend Pack name(Pack x) {                                                            \
    using std::name;                                                                    \
    return mended(wrap(name(x.raw_)), !usual(x), x, x, [](T a, T) { return name(a); }); \
  }
  // clang-format off
  IMPETUS_DETAIL_PLAIN(abs) IMPETUS_DETAIL_PLAIN(sqrt)
  IMPETUS_DETAIL_PLAIN(exp) IMPETUS_DETAIL_PLAIN(tan) IMPETUS_DETAIL_PLAIN(asin)
  IMPETUS_DETAIL_PLAIN(acos) IMPETUS_DETAIL_PLAIN(atan) IMPETUS_DETAIL_PLAIN(sinh)
  IMPETUS_DETAIL_PLAIN(cosh) IMPETUS_DETAIL_PLAIN(tanh)
  IMPETUS_DETAIL_UNARY(cbrt) IMPETUS_DETAIL_UNARY(expm1) IMPETUS_DETAIL_UNARY(log)
  IMPETUS_DETAIL_UNARY(log1p) IMPETUS_DETAIL_UNARY(erf) IMPETUS_DETAIL_UNARY(erfc)
#undef IMPETUS_DETAIL_PLAIN
#undef IMPETUS_DETAIL_UNARY

  friend Pack pow(Pack x, Pack y) {
    using std::pow;
    return mended(wrap(pow(x.raw_, y.raw_)), !(usual(x) && usual(y)), x, y,
                  [](T a, T b) { return pow(a, b); });
  }
  // clang-format on
  /// Without SSE4, xsimd's drops the sign of a zero.
  friend Pack floor(Pack x) {
    using std::floor;
    return first_if_less(0, abs(x), wrap(floor(x.raw_)), x);
  }
  friend Pack atan2(Pack y, Pack x) {
    using std::atan2;
    return mended(wrap(atan2(y.raw_, x.raw_)), !(usual(x) && usual(y)), y, x,
                  [](T a, T b) { return atan2(a, b); });
  }

  // As in the standard library, a tie or a NaN gives the first argument.
  friend Pack min(Pack x, Pack y) { return first_if_less(y, x, y, x); }
  friend Pack max(Pack x, Pack y) { return first_if_less(x, y, y, x); }

 private:
  friend struct detail::PackKernels;

  static Pack wrap(Raw raw) {
    Pack pack;
    pack.raw_ = raw;
    return pack;
  }
  static auto flags(Mask<T> mask) { return mask.raw_; }

  /// `a < b ? first : second`, in a form that compilers make one instruction of.
  static Pack first_if_less(Pack a, Pack b, Pack first, Pack second) {
    if constexpr (size == 1) {
      return a.raw_ < b.raw_ ? first : second;
    } else {
#ifdef __GNUC__
      return wrap(Raw(a.raw_.data < b.raw_.data ? first.raw_.data : second.raw_.data));
#else
      return wrap(select(a.raw_ < b.raw_, first.raw_, second.raw_));
#endif
    }
  }

  /// Some of xsimd's functions err at zero, and where a square would underflow or overflow.
  static Mask<T> usual(Pack x) {
    constexpr T huge = std::same_as<T, float> ? T(0x1p60) : T(0x1p500);
    return abs(x) >= 1 / huge && abs(x) <= huge;
  }

  /// `result`, with the standard library's `exact(x, y)` in the lanes that are in doubt.
  static Pack mended(Pack result, Mask<T> doubt, Pack x, Pack y, T (*exact)(T, T)) {
    if (size == 1 || !any(doubt)) [[likely]]
      return result;
    return mend(result, x, y, exact);
  }
  IMPETUS_DETAIL_NOINLINE static Pack mend(Pack result, Pack x, Pack y, T (*exact)(T, T)) {
    return generate([&](int lane) {
      return all(usual(x[lane]) && usual(y[lane])) ? result[lane] : exact(x[lane], y[lane]);
    });
  }

  Raw raw_;
};

namespace detail {

/// What the loops need of a pack beyond arithmetic. xsimd 8 has no permutation chosen at run time,
/// no reciprocal square root, and no multiply-add that is sure to be fused. Those name
/// instructions.
struct PackKernels {
#if defined(IMPETUS_DETAIL_XSIMD) && defined(__AVX512F__)
  template <class T>
  static constexpr bool has_estimate = Pack<T>::size > 1;

  /// 1 / sqrt(x) to 14 bits, over the whole range of the type.
  static Pack<double> rsqrt_estimate(Pack<double> x) {
    return Pack<double>::wrap(_mm512_maskz_rsqrt14_pd(0xFF, x.raw_));
  }
  static Pack<float> rsqrt_estimate(Pack<float> x) {
    return Pack<float>::wrap(_mm512_maskz_rsqrt14_ps(0xFFFF, x.raw_));
  }
  static Pack<double> permute(Pack<double> x, const LaneOrder<double>& order) {
    return Pack<double>::wrap(
        _mm512_maskz_permutexvar_pd(0xFF, _mm512_loadu_si512(order.data()), x.raw_));
  }
  static Pack<float> permute(Pack<float> x, const LaneOrder<float>& order) {
    return Pack<float>::wrap(
        _mm512_maskz_permutexvar_ps(0xFFFF, _mm512_loadu_si512(order.data()), x.raw_));
  }
#else
  template <class T>
  static constexpr bool has_estimate = false;
  template <class T>
  static Pack<T> rsqrt_estimate(Pack<T> x) = delete;
#endif

#if defined(IMPETUS_DETAIL_XSIMD) && defined(__AVX2__) && !defined(__AVX512F__)
  static Pack<float> permute(Pack<float> x, const LaneOrder<float>& order) {
    const __m256i from = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(order.data()));
    return Pack<float>::wrap(_mm256_permutevar8x32_ps(x.raw_, from));
  }
  static Pack<double> permute(Pack<double> x, const LaneOrder<double>& order) {
    // Double number i is the pair of floats 2i and 2i + 1.
    const __m256i from = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(order.data()));
    const __m256i halves =
        _mm256_or_si256(_mm256_or_si256(_mm256_slli_epi64(from, 1), _mm256_slli_epi64(from, 33)),
                        _mm256_set1_epi64x(std::int64_t{1} << 32));
    return Pack<double>::wrap(
        _mm256_castps_pd(_mm256_permutevar8x32_ps(_mm256_castpd_ps(x.raw_), halves)));
  }
  /// For a lane that the compiler knows, these two shuffles finish sooner than that one.
  IMPETUS_DETAIL_INLINE static Pack<double> spread(Pack<double> x, int lane) {
    const __m256d half = lane < 2 ? _mm256_permute2f128_pd(x.raw_, x.raw_, 0x00)
                                  : _mm256_permute2f128_pd(x.raw_, x.raw_, 0x11);
    return Pack<double>::wrap(lane % 2 == 0 ? _mm256_permute_pd(half, 0x0)
                                            : _mm256_permute_pd(half, 0xF));
  }
#endif

  template <class T>
  IMPETUS_DETAIL_INLINE static Pack<T> spread(Pack<T> x, int lane) {
    LaneOrder<T> order;
    order.fill(lane);
    return permute(x, order);
  }

  template <class T>
  static Pack<T> permute(Pack<T> x, const LaneOrder<T>& order) {
    return Pack<T>::generate([&](int lane) { return x[static_cast<int>(order[lane])]; });
  }

#ifdef IMPETUS_DETAIL_XSIMD
  /// -x where the last bit of `bits` is set, and otherwise x.
  static Pack<double> negate_if_odd(Pack<double> x, Pack<double> bits) {
    using Raw = xsimd::batch<double>;
    return Pack<double>::wrap(
        x.raw_ ^ std::bit_cast<Raw>(std::bit_cast<xsimd::batch<std::int64_t>>(bits.raw_) << 63));
  }
#endif

  /// A 64-bit word for each lane of a pack of doubles.
#ifdef IMPETUS_DETAIL_XSIMD
  using Words = xsimd::batch<std::uint64_t>;
#else
  using Words = std::uint64_t;
#endif
  static Words bits_of(Pack<double> x) { return std::bit_cast<Words>(x.raw_); }
  static Pack<double> with_bits(Words bits) {
    return Pack<double>::wrap(std::bit_cast<Register<double>::Values>(bits));
  }

  template <class T>
  IMPETUS_DETAIL_KERNEL static Pack<T> general_sine(Pack<T> x) {
    using std::sin;
    return Pack<T>::wrap(sin(x.raw_));
  }
  template <class T>
  IMPETUS_DETAIL_KERNEL static Pack<T> general_cosine(Pack<T> x) {
    using std::cos;
    return Pack<T>::wrap(cos(x.raw_));
  }

  template <class T>
  static Pack<T> blend(Mask<T> mask, Pack<T> a, Pack<T> b) {
    if constexpr (Pack<T>::size == 1) {
      return Pack<T>::flags(mask) ? a : b;
    } else {
      return Pack<T>::wrap(select(Pack<T>::flags(mask), a.raw_, b.raw_));
    }
  }

  template <class T>
  static T sum(Pack<T> x) {
    if constexpr (Pack<T>::size == 1) {
      return x.raw_;
    } else if constexpr (requires { reduce_add(x.raw_); }) {
      return reduce_add(x.raw_);
    } else {
      return hadd(x.raw_);  // Its name in xsimd 8.
    }
  }

  template <class T>
  static Pack<T> multiply_add(Pack<T> a, Pack<T> b, Pack<T> c) {
    if constexpr (Pack<T>::size == 1) {
      return a * b + c;
#if defined(IMPETUS_DETAIL_XSIMD) && defined(__AVX512F__)
    } else if constexpr (std::same_as<T, double>) {
      return Pack<T>::wrap(_mm512_fmadd_pd(a.raw_, b.raw_, c.raw_));
    } else if constexpr (std::same_as<T, float>) {
      return Pack<T>::wrap(_mm512_fmadd_ps(a.raw_, b.raw_, c.raw_));
#elif defined(IMPETUS_DETAIL_XSIMD) && defined(__FMA__)
    } else if constexpr (std::same_as<T, double>) {
      return Pack<T>::wrap(_mm256_fmadd_pd(a.raw_, b.raw_, c.raw_));
    } else if constexpr (std::same_as<T, float>) {
      return Pack<T>::wrap(_mm256_fmadd_ps(a.raw_, b.raw_, c.raw_));
#endif
    } else {
      return Pack<T>::wrap(fma(a.raw_, b.raw_, c.raw_));
    }
  }
};

template <class S>
inline constexpr bool is_pack = false;
template <class T>
inline constexpr bool is_pack<Pack<T>> = true;
template <class T>
inline constexpr bool is_mask<Mask<T>> = true;

}  // namespace detail
}  // namespace impetus

#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic pop
#endif
