#pragma once

#include <impetus/laws/law.hpp>

namespace impetus {

/// Stokes drag, on each body: F = -b v. Dissipative, so it has no potential.
template <Scalar T = double>
struct ViscousDrag {
  Param<T> coefficient = detail::unset;  ///< b, N s/m

  using SelfContained = ViscousDrag;
  static constexpr bool on_each_body = true;
  static constexpr bool conservative = false;

  template <class S, int Dim>
  IMPETUS_HD Vec<S, Dim> operator()(const BodyState<S, Dim>& /*body*/, const Vec<S, Dim>& v) const {
    return detail::copy_of(v);
  }

  IMPETUS_HD T strength() const { return -coefficient; }

  void check(int /*dimensions*/) const {
    detail::require_non_negative("ViscousDrag.coefficient", coefficient);
  }
};

/// Air drag on a sphere or any blunt body, on each body: F = -(1/2) rho Cd A |v| v.
/// Zero at rest. Dissipative, so it has no potential.
template <Scalar T = double>
struct QuadraticDrag {
  Param<T> fluid_density = 1.225;    ///< rho, kg/m^3
  Param<T> drag_coefficient = 0.47;  ///< Cd
  Param<T> area = detail::unset;     ///< frontal area A, m^2

  using SelfContained = QuadraticDrag;
  static constexpr bool on_each_body = true;
  static constexpr bool conservative = false;

  template <class S, int Dim>
  IMPETUS_HD Vec<S, Dim> operator()(const BodyState<S, Dim>& /*body*/, const Vec<S, Dim>& v) const {
    return detail::scaled(Dim == 1 ? impetus::abs(v[0]) : impetus::sqrt(detail::dot(v, v)), v);
  }

  IMPETUS_HD T strength() const { return -fluid_density * drag_coefficient * area / 2; }

  void check(int /*dimensions*/) const {
    detail::require_non_negative("QuadraticDrag.fluid_density", fluid_density);
    detail::require_non_negative("QuadraticDrag.drag_coefficient", drag_coefficient);
    detail::require_non_negative("QuadraticDrag.area", area);
  }
};

}  // namespace impetus
