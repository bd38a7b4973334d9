#pragma once

#include <impetus/steppers/tables/splitting.hpp>

// Splitting methods, for forces that do not depend on velocity. Their energy error stays bounded.
namespace impetus {

/// Order 4, with 6 force evaluations a step.
template <Scalar T = double>
struct Symplectic4 {
  Param<T> step = detail::unset;  ///< s
  using Method = SplittingMethod<detail::srkn6b>;
};

/// Order 6, with 11 force evaluations a step.
template <Scalar T = double>
struct Symplectic6 {
  Param<T> step = detail::unset;  ///< s
  using Method = SplittingMethod<detail::srkn11b>;
};

/// Order 8, with 20 force evaluations a step.
template <Scalar T = double>
struct Symplectic8 {
  Param<T> step = detail::unset;  ///< s
  using Method = SplittingMethod<detail::a19>;
};

}  // namespace impetus
