#pragma once

#include <impetus/laws/law.hpp>

namespace impetus {

/// Coulomb's law with Plummer softening, a central law: the potential is
/// k q_a q_b / sqrt(r^2 + e^2), so like charges repel.
template <Scalar T = double>
struct Coulomb {
  Param<T> k = 8.9875517862e9;  ///< 1 / (4 pi epsilon_0), N m^2 / C^2
  Param<T> softening = 0;       ///< e, m

  using SelfContained = Coulomb;
  static constexpr Coupling coupling = Coupling::charge;
  static constexpr bool inverse_square = true;

  IMPETUS_HD T strength() const { return k; }

  template <class S, int Dim>
  IMPETUS_HD S operator()(const Pair<S, Dim>& p) const {
    return rsqrt_cubed(S(p.r2 + S(softening * softening)));
  }

  template <class S, int Dim>
  IMPETUS_HD S potential(const Pair<S, Dim>& p) const {
    return S(1) / impetus::sqrt(S(p.r2 + S(softening * softening)));
  }

  void check(int /*dimensions*/) const {
    detail::require_non_negative("Coulomb.k", k);
    detail::require_non_negative("Coulomb.softening", softening);
  }
};

}  // namespace impetus
