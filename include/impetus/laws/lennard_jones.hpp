#pragma once

#include <impetus/laws/law.hpp>

namespace impetus {

/// The Lennard-Jones law of two atoms, a central law: the potential is
/// 4 e ((s / r)^12 - (s / r)^6). `neighbors` cuts it off, and can shift it to zero there.
template <Scalar T = double>
struct LennardJones {
  Param<T> epsilon = detail::unset;  ///< e, the depth of the well, J
  Param<T> sigma = detail::unset;    ///< s, where the potential is zero, m

  using SelfContained = LennardJones;
  static constexpr Coupling coupling = Coupling::unit;

  IMPETUS_HD T strength() const { return 48 * epsilon; }

  template <class S, int Dim>
  IMPETUS_HD S operator()(const Pair<S, Dim>& p) const {
    const S inverse = S(1) / p.r2;
    const S sixth = sixth_power(inverse);
    return (sixth - S(0.5)) * S(sixth * inverse);
  }

  template <class S, int Dim>
  IMPETUS_HD S potential(const Pair<S, Dim>& p) const {
    const S sixth = sixth_power(S(S(1) / p.r2));
    return sixth * (sixth - 1) / 12;
  }

  void check(int /*dimensions*/) const {
    detail::require_non_negative("LennardJones.epsilon", epsilon);
    detail::require_positive("LennardJones.sigma", sigma);
  }

 private:
  /// Of s / r, from 1 / r^2.
  template <class S>
  IMPETUS_HD S sixth_power(const S& inverse) const {
    const S square = S(sigma * sigma) * inverse;
    return square * square * square;
  }
};

}  // namespace impetus
