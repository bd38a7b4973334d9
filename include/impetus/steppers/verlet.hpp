#pragma once

#include <impetus/steppers/explicit_method.hpp>

namespace impetus {
namespace detail {

inline constexpr NystromTable<2> velocity_verlet{.order = 2,
                                                 .c = {"0", "1"},
                                                 .a = {{}, {"1/2"}},
                                                 .b = {"1/2"},
                                                 .bv = {"1/2", "1/2"},
                                                 .av = {{}, {"1"}}};

}  // namespace detail

/// Velocity Verlet: order 2, symplectic, one force evaluation a step.
/// A force that reads velocity sees the prediction v + a dt, which keeps the order.
template <Scalar T = double>
struct VelocityVerlet {
  Param<T> step = detail::unset;  ///< s
  using Method = ExplicitMethod<detail::velocity_verlet>;
  static constexpr const char* name = "VelocityVerlet";
};

}  // namespace impetus
