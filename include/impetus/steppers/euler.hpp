#pragma once

#include <impetus/steppers/explicit_method.hpp>

namespace impetus {
namespace detail {

inline constexpr RungeKuttaTable<1> explicit_euler{.order = 1, .c = {}, .a = {}, .b = {"1"}};
inline constexpr NystromTable<1> semi_implicit_euler{
    .order = 1, .c = {}, .a = {}, .b = {"1"}, .bv = {"1"}};

}  // namespace detail

/// Euler's method, order 1: r += v dt and v += a dt, both from the start of the step.
/// It adds energy to every oscillation, and is here for teaching.
template <Scalar T = double>
struct ExplicitEuler {
  Param<T> step = detail::unset;  ///< s
  using Method = ExplicitMethod<detail::explicit_euler>;
  static constexpr const char* name = "ExplicitEuler";
};

/// The momentum update, order 1: p += F dt, then r += (p / m) dt.
/// Symplectic, so its energy error stays bounded.
template <Scalar T = double>
struct SemiImplicitEuler {
  Param<T> step = detail::unset;  ///< s
  using Method = ExplicitMethod<detail::semi_implicit_euler>;
  static constexpr const char* name = "SemiImplicitEuler";
};

}  // namespace impetus
