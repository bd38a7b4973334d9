#pragma once

#include <impetus/forces/per_body.hpp>

namespace impetus {

/// A force limited to chosen bodies. `only` makes it.
template <ForceLike F>
struct Only : ForceBase {
  std::vector<Index> bodies;
  F force;

  template <class T, int Dim>
  static constexpr ForceTraits traits = detail::traits_of<detail::AsForce<F>, T, Dim>;

  template <class T, int Dim, int N>
  auto prepare(const State<T, Dim, N>& state) const {
    for (const Index i : bodies) detail::require_body("only()", i, state.size());
    auto properties = restricted(detail::Access::properties(state));
    auto visible = state;
    detail::Access::properties(visible) = properties;
    return std::pair(std::move(properties), detail::prepare(detail::as_force(force), visible));
  }

  template <class V, class Out, class Scratch>
  IMPETUS_DETAIL_INLINE void accelerate(const V& view, Out& out, Scratch& scratch) const {
    Accelerations limited(detail::Access::sums(out), scratch.first);
    detail::accelerate(detail::as_force(force), detail::recast<true>(view, scratch.first), limited,
                       scratch.second);
  }

  template <class V>
  auto potential(const V& view) const {
    const auto properties = restricted(detail::Access::properties(view));
    return detail::potential(detail::as_force(force), detail::recast<true>(view, properties));
  }

  template <class V>
  auto kinetic_energy(const V& view) const {
    return detail::own_kinetic_energy(detail::as_force(force), view);
  }

  template <class V, class Visit>
  void for_each_pair(const V& view, Visit&& visit) const {
    const auto properties = restricted(detail::Access::properties(view));
    detail::for_each_pair(detail::as_force(force), detail::recast<true>(view, properties), visit);
  }

  template <class V>
  Noise noise(const V& view) const {
    const auto properties = restricted(detail::Access::properties(view));
    return detail::noise_of(detail::as_force(force), detail::recast<true>(view, properties));
  }

  void renumber(const Renumbering& renumbering) {
    std::vector<Index> kept;
    for (const Index i : bodies) {
      if (const auto moved = renumbering(i)) kept.push_back(*moved);
    }
    bodies = std::move(kept);
    detail::renumber(force, renumbering);
  }

 private:
  template <class P>
  detail::Restricted<P> restricted(const P& all) const {
    detail::Restricted<P> some{all};
    for (const auto column : {&P::inverse_mass, &P::mobile, &P::included}) {
      (some.*column).fill(0);
      for (const Index i : bodies) (some.*column)(i) = (all.*column)(i);
    }
    return some;
  }
};

/// `force`, as if the listed bodies were the only ones: the others neither feel it nor exert it.
/// Indices inside `force` still count all bodies.
template <ForceLike F>
Only<F> only(std::vector<Index> bodies, F force) {
  return {{}, std::move(bodies), std::move(force)};
}

}  // namespace impetus
