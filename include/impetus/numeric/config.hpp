#pragma once

// GCC 12 mistakes the don't-care operands of its own AVX-512 intrinsics for uninitialized values.
#if defined(__AVX512F__) && defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#include <immintrin.h>
#pragma GCC diagnostic pop
#endif

#include <Eigen/Core>
// Laws call cross(), and released programs count on the modules that this one brings, such as LU.
#include <Eigen/Geometry>

#if !EIGEN_VERSION_AT_LEAST(3, 4, 0)
#error "impetus: this Eigen is too old. It needs 3.4 or later."
#endif

#if !defined(__cpp_exceptions) && !defined(_CPPUNWIND)
#error "impetus: it reports errors by exceptions. Build without -fno-exceptions, or with /EHsc."
#endif

#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error \
    "impetus: -ffast-math would remove the NaN checks and the compensated sums. Build without it."
#elif defined(__ASSOCIATIVE_MATH__)
#error \
    "impetus: -funsafe-math-optimizations and -fassociative-math would remove the compensated sums. Build without them."
#elif defined(__clang__) && !defined(__CUDACC__)
// Clang has no macro for those flags. So this asks whether its optimizer takes (x + c) - c for x.
namespace impetus::detail {
__attribute__((
    error("impetus: -funsafe-math-optimizations and -fassociative-math would remove the "
          "compensated sums. Build without them."))) void
refuse_reassociation();
__attribute__((used)) static void detect_reassociation(double x) {
  const bool same =
      __builtin_bit_cast(long long, (x + 0x1p52) - 0x1p52) == __builtin_bit_cast(long long, x);
  if (__builtin_constant_p(same) != 0) refuse_reassociation();
}
}  // namespace impetus::detail
#endif

/// Marks a function that both a CPU and a CUDA device may call.
#ifdef __CUDACC__
#define IMPETUS_HD __host__ __device__
#else
#define IMPETUS_HD
#endif

// A kernel is compiled once, with all that it calls inlined. That keeps packs in registers at -O2,
// and gives every caller the same rounding.
#ifdef __GNUC__
#ifndef IMPETUS_DETAIL_KERNEL
#define IMPETUS_DETAIL_KERNEL __attribute__((noinline, flatten))
#endif
#define IMPETUS_DETAIL_COLD __attribute__((noinline, cold))
#define IMPETUS_DETAIL_NOINLINE __attribute__((noinline))
#define IMPETUS_DETAIL_UNROLL _Pragma("GCC unroll 64")
#else
#define IMPETUS_DETAIL_UNROLL
#define IMPETUS_DETAIL_KERNEL
#define IMPETUS_DETAIL_COLD
#define IMPETUS_DETAIL_NOINLINE
#endif

// Clang flattens only one level of calls. GCC flattens all, but stops short after an always_inline.
#ifdef __clang__
#define IMPETUS_DETAIL_INLINE __attribute__((always_inline)) inline
#else
#define IMPETUS_DETAIL_INLINE inline
#endif

namespace impetus {

using Eigen::Dynamic;
/// It is `Eigen::Index`, unless a program has made that narrower.
using Index = std::ptrdiff_t;

}  // namespace impetus
