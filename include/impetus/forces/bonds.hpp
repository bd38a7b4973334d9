#pragma once

#include <impetus/forces/kernels/central.hpp>

namespace impetus {

/// Two bodies, by their indices.
struct Bond {
  Index a;
  Index b;
};

namespace detail {

template <class Laws>
struct LawOfBond {
  using Type = Laws;
  static const Laws& at(const Laws* law, Index /*bond*/) { return *law; }
};
template <class Law>
struct LawOfBond<std::vector<Law>> {
  using Type = Law;
  static const Law& at(const std::vector<Law>* laws, Index bond) { return (*laws)[bond]; }
};

}  // namespace detail

/// A central law between chosen pairs. `bonds` makes it.
template <class Laws>
struct Bonds : ForceBase {
  using Law = typename detail::LawOfBond<Laws>::Type;

  /// A bond that loses a body keeps its place here, with both ends set to `broken`.
  std::vector<Bond> list;
  Laws law;  ///< one law, or a `std::vector` with one for each bond

  static constexpr Index broken = std::numeric_limits<Index>::min();

  template <class T, int Dim>
  static constexpr ForceTraits traits = detail::law_traits<Law, Pair, T, Dim>;
  template <class T, int Dim>
  static constexpr bool has_energy = detail::StatesItsEnergy<Law, Pair<T, Dim>>;

  template <class S>
  void prepare(const S& state) const {
    if constexpr (std::same_as<Law, Laws>) {
      detail::check_law(law, S::dimensions);
    } else {
      if (law.size() != list.size()) {
        detail::refuse("bonds has ", list.size(), " pairs but ", law.size(), " laws.");
      }
      for (const Law& each : law) detail::check_law(each, S::dimensions);
    }
    for (const Bond& bond : list) {
      if (bond.a == broken) continue;
      for (const Index end : {bond.a, bond.b}) {
        detail::require_body("a bond", end, state.size());
        detail::check_mass<Law>(state, end);
      }
      if (bond.a == bond.b) detail::refuse("a bond joins body ", bond.a, " to itself.");
      detail::check_range<Law>(state, state.position(bond.a), state.position(bond.b));
    }
  }

  template <class V, class Out>
  void accelerate(const V& view, Out& out) const {
    const auto run = [&](auto periodic) {
      for_each_pair(view, [&](const Law& each, Index i, Index j, Index bond) {
        detail::accelerate_pair<periodic>(each, view, out, i, j, bond);
      });
    };
    view.properties().periodic() ? run(std::true_type{}) : run(std::false_type{});
  }

  template <class V>
  auto potential(const V& view) const {
    return detail::sum_pair_potentials(*this, view);
  }

  /// Calls `visit(law, i, j, bond)` for each bond that acts.
  template <class V, class Visit>
  void for_each_pair(const V& view, Visit&& visit) const {
    if constexpr (detail::VectorsOf<V>::capacity != 1) {
      for (Index bond = 0, count = std::ssize(list); bond < count; ++bond) {
        const auto [i, j] = list[bond];
        if (i == broken || (V::hides && !(view.includes(i) && view.includes(j)))) continue;
        visit(detail::LawOfBond<Laws>::at(&law, bond), i, j, bond);
      }
    }
  }

  void renumber(const Renumbering& renumbering) {
    for (Bond& bond : list) {
      if (bond.a == broken) continue;
      const auto a = renumbering(bond.a);
      const auto b = renumbering(bond.b);
      bond = a && b ? Bond{*a, *b} : Bond{broken, broken};
    }
  }
};

/// A central law between each listed pair. `law` may be a `std::vector` with a law for each bond.
template <class Laws>
Bonds<Laws> bonds(std::vector<Bond> list, Laws law) {
  return {{}, std::move(list), std::move(law)};
}

}  // namespace impetus
