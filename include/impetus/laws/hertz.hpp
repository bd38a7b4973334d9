#pragma once

#include <impetus/laws/law.hpp>

namespace impetus {

/// Hertz's contact of two elastic spheres, a central law: F = (4/3) E sqrt(R) d^(3/2), where d is
/// their overlap and 1/R = 1/r_a + 1/r_b. Zero while they are apart, so an adaptive stepper needs a
/// `max_step` in which they cannot pass through each other.
template <Scalar T = double>
struct Hertz {
  /// E, Pa: 1/E = (1 - nu_a^2) / E_a + (1 - nu_b^2) / E_b
  Param<T> modulus = detail::unset;

  using SelfContained = Hertz;

  IMPETUS_HD T strength() const { return 4 * modulus / 3; }

  template <class S, int Dim>
  IMPETUS_HD S operator()(const Pair<S, Dim>& p) const {
    const S reach = p.a.radius + p.b.radius;
    const S depth = overlap(p);
    return depth *
           impetus::sqrt(S(depth * p.a.radius * p.b.radius / select(reach > S(0), reach, S(1))));
  }

  template <class S, int Dim>
  IMPETUS_HD S potential(const Pair<S, Dim>& p) const {
    return 2 * overlap(p) * (*this)(p) / 5;
  }

  void check(int /*dimensions*/) const { detail::require_non_negative("Hertz.modulus", modulus); }

 private:
  template <class S, int Dim>
  IMPETUS_HD static S overlap(const Pair<S, Dim>& p) {
    return impetus::max(S(p.a.radius + p.b.radius - p.r), S(0));
  }
};

}  // namespace impetus
