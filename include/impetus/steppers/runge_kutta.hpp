#pragma once

#include <impetus/steppers/dense_method.hpp>
#include <impetus/steppers/tables/dop853.hpp>
#include <impetus/steppers/tables/dopri5.hpp>
#include <impetus/steppers/tables/rkn12.hpp>

namespace impetus {
namespace detail {

inline constexpr RungeKuttaTable<4> rk4{.order = 4,
                                        .c = {"0", "1/2", "1/2", "1"},
                                        .a = {{}, {"1/2"}, {"0", "1/2"}, {"0", "0", "1"}},
                                        .b = {"1/6", "1/3", "1/3", "1/6"}};

}  // namespace detail

/// The classical Runge-Kutta method: order 4, four force evaluations a step.
template <Scalar T = double>
struct Rk4 {
  Param<T> step = detail::unset;  ///< s
  using Method = ExplicitMethod<detail::rk4>;
  static constexpr const char* name = "Rk4";
};

/// Dormand and Prince's adaptive 5(4) pair: six force evaluations a step.
template <Scalar T = double>
struct Dopri5 {
  IMPETUS_DETAIL_TOLERANCE_FIELDS(T);
  using Method = ExplicitMethod<detail::dopri5>;
  static constexpr const char* name = "Dopri5";
};

/// Hairer's adaptive method of order 8: twelve force evaluations a step, and nine more for any
/// number of samples within one.
template <Scalar T = double>
struct Dop853 {
  IMPETUS_DETAIL_TOLERANCE_FIELDS(T);
  using Method = detail::DenseMethod<detail::dop853, detail::dop853_dense>;
  static constexpr const char* name = "Dop853";
};

/// The adaptive Runge-Kutta-Nystrom 12(10) pair, for forces that do not depend on velocity:
/// 17 force evaluations a step.
template <Scalar T = double>
struct Rkn12 {
  IMPETUS_DETAIL_TOLERANCE_FIELDS(T);
  using Method = ExplicitMethod<detail::rkn12>;
  static constexpr const char* name = "Rkn12";
};

}  // namespace impetus
