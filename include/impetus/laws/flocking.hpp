#pragma once

#include <impetus/laws/law.hpp>

// The rules of Reynolds's boids (Computer Graphics 21 (1987) 25-34). Each gives an acceleration, so
// masses play no part. The first three are rules for `swarm`.
namespace impetus {

/// Keeps a distance: a = K / r away from each neighbor.
template <Scalar T = double>
struct Separation {
  Param<T> repulsion = detail::unset;  ///< K, m^2/s^2

  using SelfContained = Separation;
  static constexpr Coupling coupling = Coupling::mass;

  IMPETUS_HD T strength() const { return repulsion; }

  template <class S, int Dim>
  IMPETUS_HD Vec<S, Dim> operator()(const Pair<S, Dim>& p, const Vec<S, Dim>& /*va*/,
                                    const Vec<S, Dim>& /*vb*/) const {
    return detail::scaled(p.inv_r, p.direction);
  }

  void check(int /*dimensions*/) const {
    detail::require_non_negative("Separation.repulsion", repulsion);
  }
};

/// Matches velocities: a = k (the mean velocity of the neighbors - v).
template <Scalar T = double>
struct Alignment {
  Param<T> rate = detail::unset;  ///< k, 1/s

  using SelfContained = Alignment;
  static constexpr Coupling coupling = Coupling::mass;

  IMPETUS_HD T strength() const { return rate; }

  template <class S, int Dim>
  IMPETUS_HD Vec<S, Dim> operator()(const Pair<S, Dim>& /*p*/, const Vec<S, Dim>& va,
                                    const Vec<S, Dim>& vb) const {
    return detail::difference(vb, va);
  }

  auto respond(const auto& /*body*/, const auto& /*v*/, const auto& seen) const {
    return seen.mean();
  }

  void check(int /*dimensions*/) const { detail::require_non_negative("Alignment.rate", rate); }
};

/// Stays together: a = k (the mean position of the neighbors - x).
template <Scalar T = double>
struct Cohesion {
  Param<T> attraction = detail::unset;  ///< k, 1/s^2

  using SelfContained = Cohesion;
  static constexpr Coupling coupling = Coupling::mass;

  IMPETUS_HD T strength() const { return attraction; }

  template <class S, int Dim>
  IMPETUS_HD Vec<S, Dim> operator()(const Pair<S, Dim>& p, const Vec<S, Dim>& /*va*/,
                                    const Vec<S, Dim>& /*vb*/) const {
    return detail::difference(p.b.position, p.a.position);
  }

  auto respond(const auto& /*body*/, const auto& /*v*/, const auto& seen) const {
    return seen.mean();
  }

  void check(int /*dimensions*/) const {
    detail::require_non_negative("Cohesion.attraction", attraction);
  }
};

/// Cruises, on each body: a = k (v0 - |v|) along v. Zero at rest, where it has no direction.
template <Scalar T = double>
struct PreferredSpeed {
  Param<T> speed = detail::unset;  ///< v0, m/s
  Param<T> rate = detail::unset;   ///< k, 1/s

  using SelfContained = PreferredSpeed;
  static constexpr bool on_each_body = true;
  static constexpr bool conservative = false;
  static constexpr Coupling coupling = Coupling::mass;

  IMPETUS_HD T strength() const { return rate; }

  template <class S, int Dim>
  IMPETUS_HD Vec<S, Dim> operator()(const BodyState<S, Dim>& /*body*/, const Vec<S, Dim>& v) const {
    const S square = detail::dot(v, v);
    return detail::scaled(S(S(speed) * rsqrt(S(select(square > S(0), square, S(1)))) - 1), v);
  }

  void check(int /*dimensions*/) const {
    detail::require_non_negative("PreferredSpeed.speed", speed);
    detail::require_non_negative("PreferredSpeed.rate", rate);
  }
};

}  // namespace impetus
