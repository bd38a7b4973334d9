#pragma once

#include <impetus/analysis/momentum.hpp>
#include <optional>

namespace impetus {

/// A Kepler orbit: an ellipse, or a hyperbola with a < 0 and e > 1. Angles are in radians.
///
/// The reference plane is x-y. An orbit in that plane has its node on the x axis, and a clockwise
/// one has inclination pi. On a circle the periapsis is arbitrary, and only the sum of the last two
/// angles has meaning.
template <Scalar T = double>
struct OrbitalElements {
  Param<T> semi_major_axis = detail::unset;  ///< a, m
  Param<T> eccentricity = 0;
  Param<T> inclination = 0;
  Param<T> ascending_node = 0;  ///< its longitude
  Param<T> argument_of_periapsis = 0;
  Param<T> true_anomaly = 0;
  /// q, m: the size of an orbit whose semi-major axis is infinite or left out, as a parabola's is.
  std::optional<Param<T>> periapsis_distance = std::nullopt;
};

namespace detail {

/// G times the mass that governs the relative orbit. A pinned primary does not recoil.
template <class T, int Dim, int N>
T gravitational_parameter(const State<T, Dim, N>& state, Index primary, const T& mass, const T& g) {
  static_assert(Dim >= 2, "impetus: an orbit needs 2 or 3 dimensions.");
  const T mu = g * (state.mass(primary) + (state.pinned(primary) ? T(0) : mass));
  require_positive("G times the mass of the orbit", mu);
  return mu;
}

/// The line of nodes, and the direction a quarter turn ahead of it in the orbit's plane.
template <class T>
std::array<Vec<T, 3>, 2> orbit_axes(const T& node, const T& inclination) {
  const T tilt = impetus::cos(inclination);
  return {
      Vec<T, 3>{impetus::cos(node), impetus::sin(node), T(0)},
      Vec<T, 3>{-impetus::sin(node) * tilt, impetus::cos(node) * tilt, impetus::sin(inclination)}};
}

}  // namespace detail

/// The osculating orbit of `body` about `primary`. A parabola has an infinite semi-major axis,
/// and it alone has a `periapsis_distance`.
/// Throws for motion straight toward or away from the primary, which lies in no plane.
template <class T, int Dim, int N>
OrbitalElements<T> orbital_elements(const State<T, Dim, N>& state, Index body, Index primary,
                                    const Param<T>& G) {
  const T mu = detail::gravitational_parameter(state, primary, state.mass(body), G);
  const auto x = detail::in_space<T, Dim>(state.position(body) - state.position(primary));
  const auto v = detail::in_space<T, Dim>(state.velocity(body) - state.velocity(primary));
  const Vec<T, 3> h = detail::cross(x, v);
  if (h.norm() == 0) {
    detail::refuse("body ", body, " has no angular momentum about body ", primary,
                   ", so it has no orbital elements.");
  }
  const T r = x.norm();
  const T tilt = h.template head<2>().norm();
  const T inclination = impetus::atan2(tilt, h.z());
  const T node = tilt > 0 ? impetus::atan2(h.x(), T(-h.y())) : T(0);
  const auto [along, ahead] = detail::orbit_axes(node, inclination);
  const T e_cos = h.squaredNorm() / (mu * r) - 1;
  const T e_sin = h.norm() * x.dot(v) / (mu * r);
  const T anomaly = impetus::atan2(e_sin, e_cos);
  const T periapsis = impetus::atan2(x.dot(ahead), x.dot(along)) - anomaly;
  const T e = impetus::sqrt(T(e_cos * e_cos + e_sin * e_sin));
  const T p = h.squaredNorm() / mu;
  // Near a parabola the energy and 1 - e are both mostly rounding, and must not disagree: a then
  // comes from e, so that the two give p back. On a nearly radial path only the energy is well
  // known.
  const T inverse_a = 2 / r - v.squaredNorm() / mu;
  const bool near_parabola = 4 * abs(inverse_a) * r * r < p;
  const bool parabola = near_parabola && e == 1;
  return {.semi_major_axis = near_parabola ? T(p / ((1 - e) * (1 + e))) : T(1 / inverse_a),
          .eccentricity = e,
          .inclination = inclination,
          .ascending_node = node,
          .argument_of_periapsis = impetus::atan2(impetus::sin(periapsis), impetus::cos(periapsis)),
          .true_anomaly = anomaly,
          .periapsis_distance = parabola ? std::optional<T>(p / 2) : std::nullopt};
}

/// A body of the given mass on an orbit about `primary`, ready for `State::add`.
template <class T, int Dim, int N>
Body<T, Dim> body_in_orbit(const State<T, Dim, N>& state, Index primary, const Param<T>& mass,
                           const OrbitalElements<Param<T>>& orbit, const Param<T>& G) {
  const T mu = detail::gravitational_parameter(state, primary, mass, G);
  const T& e = orbit.eccentricity;
  if (!orbit.periapsis_distance) {
    detail::require_finite("semi_major_axis", orbit.semi_major_axis);
  } else if (detail::is_finite(orbit.semi_major_axis)) {
    detail::refuse("give an orbit a semi_major_axis or a periapsis_distance, not both.");
  } else {
    detail::require_positive("periapsis_distance", *orbit.periapsis_distance);
  }
  detail::require_non_negative("eccentricity", e);
  const T p = orbit.periapsis_distance.value_or(T(orbit.semi_major_axis * (1 - e))) * (1 + e);
  if (p <= 0) {
    detail::refuse("semi_major_axis is ", orbit.semi_major_axis, " and eccentricity is ", e,
                   ", but an ellipse has a > 0 and e < 1, and a hyperbola a < 0 and e > 1.");
  }
  const T nearness = 1 + e * impetus::cos(orbit.true_anomaly);
  if (!(nearness > 0)) {
    detail::refuse("true_anomaly is ", orbit.true_anomaly, ", which this orbit never reaches.");
  }
  if (Dim == 2 && !(impetus::abs(impetus::sin(orbit.inclination)) < 4 * detail::epsilon<T>)) {
    detail::refuse("inclination is ", orbit.inclination, ", but must be 0 or pi in the plane.");
  }
  const auto [along, ahead] = detail::orbit_axes<T>(orbit.ascending_node, orbit.inclination);
  const T angle = orbit.argument_of_periapsis + orbit.true_anomaly;
  const Vec<T, 3> outward = impetus::cos(angle) * along + impetus::sin(angle) * ahead;
  const Vec<T, 3> forward = impetus::cos(angle) * ahead - impetus::sin(angle) * along;
  const Vec<T, 3> x = p / nearness * outward;
  const Vec<T, 3> v = impetus::sqrt(T(mu / p)) *
                      (e * impetus::sin(orbit.true_anomaly) * outward + nearness * forward);
  return {.mass = mass,
          .position = state.position(primary) + x.template head<Dim>(),
          .velocity = state.velocity(primary) + v.template head<Dim>()};
}

/// The period of `body` about `primary`, by Kepler's third law. Throws unless the orbit is bound.
template <class T, int Dim, int N>
T orbital_period(const State<T, Dim, N>& state, Index body, Index primary, const Param<T>& G) {
  const T mu = detail::gravitational_parameter(state, primary, state.mass(body), G);
  const T a = orbital_elements(state, body, primary, G).semi_major_axis;
  detail::require_positive("the semi-major axis of an orbit with a period", a);
  return 2 * detail::pi<T>() * a * impetus::sqrt(T(a / mu));
}

}  // namespace impetus
