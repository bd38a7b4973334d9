#pragma once

#include <impetus/laws/law.hpp>

namespace impetus {

/// A harmonic drive, on each body: F = A cos(W t + phase). It does work, so it has no potential.
template <Scalar T = double>
struct PeriodicDrive {
  Components<Param<T>> amplitude = detail::unset;  ///< A, N
  Param<T> angular_frequency = detail::unset;      ///< W, rad/s
  Param<T> phase = 0;                              ///< rad

  using SelfContained = PeriodicDrive;
  static constexpr bool on_each_body = true;
  static constexpr bool conservative = false;

  template <class S, int Dim>
  IMPETUS_HD Vec<S, Dim> operator()(const BodyState<S, Dim>& body) const {
    const S angle = S(angular_frequency) * body.time + S(phase);
    return detail::scaled(impetus::cos(angle), amplitude.template as<S, Dim>());
  }

  void check(int dimensions) const {
    amplitude.check("PeriodicDrive.amplitude", dimensions);
    detail::require_finite("PeriodicDrive.angular_frequency", angular_frequency);
    detail::require_finite("PeriodicDrive.phase", phase);
  }
};

}  // namespace impetus
