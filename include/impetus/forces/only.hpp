#pragma once

#include <impetus/forces/kernels/central.hpp>

namespace impetus {

/// A force limited to chosen bodies. `only` makes it.
template <ForceLike F>
struct Only : ForceBase {
  std::vector<Index> bodies;
  F force;
  detail::LostEntries<1> lost = {};

  template <class T, int Dim>
  static constexpr ForceTraits traits = detail::traits_of<detail::AsForce<F>, T, Dim>;

  template <class T, int Dim>
  static constexpr bool has_energy = detail::has_energy<detail::AsForce<F>, T, Dim>;

  template <class T, int Dim>
  ForceTraits present_traits() const {
    ForceTraits inner = detail::present_traits<T, Dim>(detail::as_force(force));
    inner.accepts_packs = traits<T, Dim>.accepts_packs;
    return inner;
  }

  template <class T, int Dim, int N>
  auto prepare(const State<T, Dim, N>& state) const {
    for (const Index i : bodies) detail::require_body("only()", i, state.size());
    auto properties = restricted(detail::properties_of(state));
    auto inner =
        detail::prepare(detail::as_force(force), detail::with_properties(state, properties));
    return std::pair(std::move(properties), std::move(inner));
  }

  template <class V, class Out, class Scratch>
  IMPETUS_DETAIL_INLINE void accelerate(const V& view, Out& out, Scratch& scratch) const {
    Accelerations limited(out.sums(), scratch.first);
    detail::accelerate(detail::as_force(force), view.with(scratch.first), limited, scratch.second);
  }

  template <class V>
  auto potential(const V& view) const {
    const auto properties = restricted(view.properties());
    return detail::potential(detail::as_force(force), view.with(properties));
  }

  template <class V>
  auto kinetic_energy(const V& view) const {
    return detail::own_kinetic_energy(detail::as_force(force), view);
  }

  template <class V, class Visit>
  void for_each_pair(const V& view, Visit&& visit) const {
    const auto properties = restricted(view.properties());
    detail::for_each_pair(detail::as_force(force), view.with(properties), visit);
  }

  template <class V, class Scratch, class Matrix>
  void add_virial(const V& view, const Scratch& scratch, Matrix& sum) const {
    detail::add_virial(detail::as_force(force), view.with(scratch.first), scratch.second, sum);
  }

  template <class V>
  Noise noise(const V& view) const {
    const auto properties = restricted(view.properties());
    return detail::noise_of(detail::as_force(force), view.with(properties));
  }

  template <class Path, class P>
  void extend(Path& trajectory, const P& all) const {
    detail::extend(detail::as_force(force), trajectory, restricted(all));
  }

  template <class S, class P>
  void describe(detail::Parts<S>& parts, const P& all) const {
    const detail::Properties<typename S::Value, S::capacity>& some = restricted(all);
    detail::describe(detail::as_force(force), parts, some);
  }

  void renumber(const Renumbering& renumbering) {
    for (const Index i : std::exchange(bodies, {})) {
      if (std::array body{i}; lost.follow(body, 0, renumbering)) bodies.push_back(body[0]);
    }
    lost.recover(renumbering,
                 [&](Index /*place*/, const auto& body) { bodies.push_back(body[0]); });
    detail::renumber(force, renumbering);
  }

 private:
  template <class T, int N>
  detail::Restricted<T, N> restricted(const detail::Properties<T, N>& all) const {
    return {all, bodies};
  }
};

/// `force`, as if the listed bodies were the only ones: the others neither feel it nor exert it.
/// Indices inside `force` still count all bodies.
template <ForceLike F>
Only<F> only(std::vector<Index> bodies, F force) {
  return {{}, std::move(bodies), std::move(force)};
}

}  // namespace impetus
