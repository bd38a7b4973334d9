#pragma once

#include <impetus/steppers/runge_kutta.hpp>

namespace impetus {

/// The default stepper: the library chooses an adaptive method.
template <Scalar T = double>
struct Adaptive {
  IMPETUS_DETAIL_TOLERANCE_FIELDS(T);
  using Method = typename Dopri5<T>::Method;
};

}  // namespace impetus
