#pragma once

#include <impetus/steppers/tables/splitting.hpp>

// Splitting methods, for forces that do not depend on velocity. Their energy error stays bounded.
namespace impetus {

/// Order 4, with 6 force evaluations a step.
template <Scalar T = double>
struct Symplectic4 {
  Param<T> step = detail::unset;  ///< s
  using Method = SplittingMethod<detail::srkn6b>;
  static constexpr const char* name = "Symplectic4";
};

/// Order 6, with 11 force evaluations a step.
template <Scalar T = double>
struct Symplectic6 {
  Param<T> step = detail::unset;  ///< s
  using Method = SplittingMethod<detail::srkn11b>;
  static constexpr const char* name = "Symplectic6";
};

/// Order 8, with 20 force evaluations a step.
template <Scalar T = double>
struct Symplectic8 {
  Param<T> step = detail::unset;  ///< s
  using Method = SplittingMethod<detail::a19>;
  static constexpr const char* name = "Symplectic8";
};

}  // namespace impetus
