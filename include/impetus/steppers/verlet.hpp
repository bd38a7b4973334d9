#pragma once

#include <impetus/steppers/verlet_method.hpp>

namespace impetus {

/// Velocity Verlet: order 2, and symmetric in time. On a force that reads no velocity it is
/// symplectic, with one evaluation a step. On `Lorentz` it is Boris's method, also with one. Other
/// terms that read the velocity are evaluated until the last kick agrees with its own result.
template <Scalar T = double>
struct VelocityVerlet {
  Param<T> step = detail::unset;  ///< s
  using Method = detail::VerletMethod;
  static constexpr const char* name = "VelocityVerlet";
};

}  // namespace impetus
