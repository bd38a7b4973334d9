#pragma once

#include <impetus/laws/law.hpp>

namespace impetus {

/// Gravity on a bob at the end of a rigid, massless rod: theta'' = -(g / L) sin theta.
///
/// The body is the angle from straight down, in one dimension. Its mass is the moment of inertia,
/// m L^2, so other forces on it are torques. The potential is zero at the bottom.
template <Scalar T = double>
struct PendulumGravity {
  Param<T> g = 9.80665;             ///< m/s^2
  Param<T> length = detail::unset;  ///< L, m

  using SelfContained = PendulumGravity;
  static constexpr bool on_each_body = true;
  static constexpr Coupling coupling = Coupling::mass;

  IMPETUS_HD T strength() const { return -g / length; }

  template <class S, int Dim>
  IMPETUS_HD S operator()(const BodyState<S, Dim>& body) const {
    static_assert(Dim == 1, "impetus: a pendulum's state is its angle: use State<T, 1>.");
    return impetus::sin(body.position[0]);
  }

  template <class S, int Dim>
  IMPETUS_HD S potential(const BodyState<S, Dim>& body) const {
    const S half = impetus::sin(S(body.position[0] / 2));
    return -2 * half * half;
  }

  void check(int /*dimensions*/) const {
    detail::require_non_negative("PendulumGravity.g", g);
    detail::require_positive("PendulumGravity.length", length);
  }
};

}  // namespace impetus
