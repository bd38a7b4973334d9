#pragma once

#include <impetus/laws/law.hpp>

namespace impetus {

/// A uniform field, on each body: F = m g, with potential -m g . x. Tracers fall too.
template <Scalar T = double>
struct UniformGravity {
  Components<Param<T>> acceleration = detail::unset;  ///< g, m/s^2

  using SelfContained = UniformGravity;
  static constexpr bool on_each_body = true;
  static constexpr bool constant_acceleration = true;
  static constexpr Coupling coupling = Coupling::mass;

  template <class S, int Dim>
  IMPETUS_HD Vec<S, Dim> operator()(const BodyState<S, Dim>& /*body*/) const {
    return acceleration.template as<S, Dim>();
  }

  template <class S, int Dim>
  IMPETUS_HD S potential(const BodyState<S, Dim>& body) const {
    return -detail::dot(acceleration.template as<S, Dim>(), body.position);
  }

  void check(int dimensions) const {
    acceleration.check("UniformGravity.acceleration", dimensions);
  }
};

/// Newton's gravity with Plummer softening, a central law: the potential is
/// -G m_a m_b / sqrt(r^2 + e^2). A massless body is a tracer, which feels it and exerts none.
template <Scalar T = double>
struct NewtonGravity {
  Param<T> G = 6.6743e-11;  ///< m^3 / (kg s^2)
  Param<T> softening = 0;   ///< e, m

  using SelfContained = NewtonGravity;
  static constexpr Coupling coupling = Coupling::mass;
  static constexpr bool inverse_square = true;

  IMPETUS_HD T strength() const { return -G; }

  template <class S, int Dim>
  IMPETUS_HD S operator()(const Pair<S, Dim>& p) const {
    return rsqrt_cubed(S(p.r2 + S(softening * softening)));
  }

  template <class S, int Dim>
  IMPETUS_HD S potential(const Pair<S, Dim>& p) const {
    return S(1) / impetus::sqrt(S(p.r2 + S(softening * softening)));
  }

  void check(int /*dimensions*/) const {
    detail::require_non_negative("NewtonGravity.G", G);
    detail::require_non_negative("NewtonGravity.softening", softening);
  }
};

}  // namespace impetus
