#pragma once

#include <impetus/forces/kernels/strands.hpp>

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

/// The scratch of `Bonds`.
template <class T, int Dim, bool InStrands>
struct BondPlan {
  /// In a periodic box, the whole periods that lie between each bond's ends.
  Buffer<T> periods;
  [[no_unique_address]] UsedIf<InStrands, Strands<T, Dim>> strands{};

  template <class V>
  static constexpr bool serves =
      InStrands && !V::hides && std::same_as<VectorsOf<V>, Field<T, Dim>>;
};

}  // namespace detail

/// A central law between chosen pairs. `bonds` makes it.
template <class Laws>
struct Bonds : ForceBase {
  using Law = typename detail::LawOfBond<Laws>::Type;

  /// A bond that loses a body keeps its place here, with both ends set to `broken` until it is
  /// back.
  std::vector<Bond> list;
  Laws law;  ///< one law, or a `std::vector` with one for each bond
  detail::LostEntries<2> lost = {};

  static constexpr Index broken = detail::broken_index;

  template <class T, int Dim>
  static constexpr ForceTraits traits = detail::law_traits<Law, Pair, T, Dim>;
  template <class T, int Dim>
  static constexpr bool has_energy = detail::StatesItsEnergy<Law, Pair<T, Dim>>;

  template <class S>
  auto prepare(const S& state) const {
    const auto& bodies = detail::properties_of(state);
    using T = typename S::Value;
    constexpr bool in_strands = [] {
      if constexpr (S::capacity == Dynamic && detail::lanes<T> >= 4)
        return !detail::gives_vector<Law, T, S::dimensions>;
      return false;
    }();
    detail::BondPlan<T, S::dimensions, in_strands> plan{
        detail::Buffer<T>(bodies.periodic() ? std::ssize(list) * S::dimensions : 0)};
    auto& periods = plan.periods;
    const auto check = [&](const Law& one) {
      detail::check_law(one, S::dimensions);
      detail::check_bodies(one, state);
    };
    if constexpr (std::same_as<Law, Laws>) {
      check(law);
    } else {
      if (law.size() != list.size()) {
        detail::refuse("bonds has ", list.size(), " pairs but ", law.size(), " laws.");
      }
      for (const Law& each : law) check(each);
    }
    for (Index place = 0; place < std::ssize(list); ++place) {
      const Bond& bond = list[place];
      if (bond.a == broken) continue;
      for (const Index end : {bond.a, bond.b}) {
        detail::require_body("a bond", end, state.size());
        detail::check_mass<Law>(state, end);
      }
      if (bond.a == bond.b) detail::refuse("a bond joins body ", bond.a, " to itself.");
      detail::check_range<Law>(state, state.position(bond.a), state.position(bond.b));
      for (int axis = 0; axis < S::dimensions && periods.size() > 0; ++axis) {
        periods[place * S::dimensions + axis] = detail::nearest_periods(
            typename S::Value(state.position(bond.a)[axis] - state.position(bond.b)[axis]),
            bodies.box[axis]);
      }
    }
    if constexpr (in_strands) find_strands(state, plan);
    return plan;
  }

  template <class V, class Out, class Scratch = detail::BondPlan<double, 1, false>>
  void accelerate(const V& view, Out& out, const Scratch& plan = {}) const {
    using S = typename V::Value;
    const auto& periods = plan.periods;
    const bool periodic = view.properties().periodic();
    const S surely_near = periodic ? squared_safe_length(view) : 0;
    const auto law_of = [&](Index bond) -> auto& {
      return detail::LawOfBond<Laws>::at(&law, bond);
    };
    const auto one = [&](auto wraps, Index bond) {
      const auto [i, j] = list[bond];
      const auto a = detail::one_body(view, i);
      auto b = detail::one_body(view, j);
      if constexpr (wraps) {
        const auto* const known = periods.size() > 0 ? &periods[bond * V::dimensions] : nullptr;
        detail::for_axes<V::dimensions>([&](int axis) {
          if (known) b.body.position.data()[axis] += S(known[axis]);
        });
        // Nearly always the periods of the set-up still give the nearest image.
        if (!all(detail::squared_distance(a, b) < surely_near)) [[unlikely]] {
          b = detail::image_near(view, i, j);
          if (known)
            out.sums()(i) =
                select(changed_image(view, i, j, known), S(detail::unset), out.sums()(i));
        }
      }
      detail::add_interaction(law_of(bond), view, out, i, j,
                              detail::interact(law_of(bond), a, b, bond));
    };

    // The bonds that are left: those of this list, or else all.
    const Index* some = nullptr;
    Index count = std::ssize(list);
    if constexpr (Scratch::template serves<V>) {
      if (!plan.strands.empty()) {
        const auto across = [&](Index bond) { one(std::true_type{}, bond); };
        plan.strands.template accelerate<std::same_as<Law, Laws>>(view, out.sums(), law_of,
                                                                  surely_near, across);
        some = plan.strands.loose.data();
        count = std::ssize(plan.strands.loose);
      }
    }
    const auto run = [&](auto wraps) {
      for (Index k = 0; k < count; ++k) {
        const Index bond = some != nullptr ? some[k] : k;
        if (acts(view, list[bond])) one(wraps, bond);
      }
    };
    if constexpr (detail::VectorsOf<V>::capacity != 1)
      periodic ? run(std::true_type{}) : run(std::false_type{});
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
        if (acts(view, list[bond])) visit(detail::LawOfBond<Laws>::at(&law, bond), i, j, bond);
      }
    }
  }

  template <class S, class P>
  void describe(detail::Parts<S>& parts, const P& bodies) const {
    if (!parts.wants_springs) return;
    for (const auto& [a, b] : list) {
      if (a != broken) parts.add_spring(bodies, a, b);
    }
  }

  void renumber(const Renumbering& renumbering) {
    lost.renumber(list, renumbering);
    if constexpr (std::same_as<Law, Laws>) {
      detail::renumber(law, renumbering);
    } else {
      for (Law& each : law) detail::renumber(each, renumbering);
    }
  }

 private:
  template <class V>
  IMPETUS_DETAIL_INLINE static bool acts(const V& view, const Bond& bond) {
    return bond.a != broken && (!V::hides || (view.includes(bond.a) && view.includes(bond.b)));
  }

  template <class S, class Plan>
  void find_strands(const S& state, Plan& plan) const {
    if (state.size() <= detail::lanes<typename S::Value>) return;
    std::vector<detail::BondKey> keys;
    keys.reserve(list.size());
    for (Index bond = 0; bond < std::ssize(list); ++bond) {
      if (const auto [a, b] = list[bond]; a != broken) keys.push_back({b - a, a, bond});
    }
    plan.strands.find(std::move(keys), detail::properties_of(state), detail::coupling_of<Law>,
                      plan.periods.size() > 0 ? plan.periods.data() : nullptr);
  }

  /// A bond within 0.45 of the shortest period is too short for `changed_image`.
  template <class V, class S = typename V::Value>
  static S squared_safe_length(const V& view) {
    S least(std::numeric_limits<double>::infinity());
    detail::for_axes<V::dimensions>([&](int axis) {
      const S length = S(0.45) * S(view.properties().box[axis]);
      least = select(length > S(0), min(least, S(length * length)), least);
    });
    return least;
  }

  /// A bond acts between the nearest images, so past half the box it would silently change
  /// partners. It has just done so if its `periods` have changed and it is still nearly that long;
  /// no step that resolves it jumps that twentieth of the box. A short one was only moved by whole
  /// periods.
  template <class V, class T>
  IMPETUS_DETAIL_INLINE static auto changed_image(const V& view, Index i, Index j,
                                                  const T* periods) {
    using S = typename V::Value;
    const auto apart = detail::difference(view.position(i), view.position(j));
    const auto nearest = view.properties().shortest(apart);
    auto found = S(0) > S(0);
    detail::for_axes<V::dimensions>([&](int axis) {
      const S half = S(view.properties().box[axis]) / 2;
      found = found || (half > S(0) && abs(nearest[axis]) > S(0.9) * half &&
                        abs(S(apart[axis] - nearest[axis] - S(periods[axis]))) > half);
    });
    return found;
  }
};

/// A central law between each listed pair. `law` may be a `std::vector` with a law for each bond.
template <class Laws>
Bonds<Laws> bonds(std::vector<Bond> list, Laws law) {
  return {{}, std::move(list), std::move(law)};
}

}  // namespace impetus
