#pragma once

#include <impetus/steppers/explicit_method.hpp>
#include <impetus/steppers/tables/dopri5.hpp>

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
};

/// Dormand and Prince's adaptive 5(4) pair: six force evaluations a step.
template <Scalar T = double>
struct Dopri5 {
  IMPETUS_DETAIL_TOLERANCE_FIELDS(T);
  using Method = ExplicitMethod<detail::dopri5>;
};

}  // namespace impetus
