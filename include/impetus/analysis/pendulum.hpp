#pragma once

#include <impetus/laws/pendulum.hpp>

namespace impetus {

/// The period of a free swing up to `amplitude` radians, less than pi: 4 sqrt(L / g) K(k) with
/// k = sin(amplitude / 2), by the arithmetic-geometric mean.
template <Scalar T>
T pendulum_period(const PendulumGravity<T>& gravity, const Param<T>& amplitude) {
  gravity.check(1);
  detail::require_positive("PendulumGravity.g", gravity.g);
  if (!(abs(amplitude) < detail::pi<T>())) {
    detail::refuse("amplitude is ", amplitude, ", but a swing has less than pi radians.");
  }
  T arithmetic = 1;
  T geometric = cos(T(amplitude / 2));
  while (arithmetic - geometric > T(4 * detail::epsilon<T>) * arithmetic) {
    const T product = arithmetic * geometric;
    arithmetic = (arithmetic + geometric) / 2;
    geometric = sqrt(product);
  }
  return 4 * detail::pi<T>() * sqrt(T(gravity.length / gravity.g)) / (arithmetic + geometric);
}

/// The rod's pull on bob i, m (g cos theta + L theta'^2), where the body's mass is m L^2.
/// It is negative where the rod is compressed.
template <class T, int N, Scalar P>
T rod_tension(const State<T, 1, N>& state, Index i, const PendulumGravity<P>& gravity) {
  gravity.check(1);
  const T length = static_cast<T>(gravity.length);
  const T spin = state.velocity(i)[0];
  return state.mass(i) / (length * length) *
         (static_cast<T>(gravity.g) * cos(state.position(i)[0]) + length * spin * spin);
}

}  // namespace impetus
