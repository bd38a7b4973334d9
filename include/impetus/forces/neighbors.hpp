#pragma once

#include <impetus/forces/kernels/neighbor_sums.hpp>

namespace impetus {

/// The further settings of `neighbors`.
struct NeighborOptions {
  /// Whether each pair's potential is shifted to zero at the cutoff. Only then is energy conserved
  /// as pairs cross it. The force stays the same.
  bool shift = false;
  /// How far past the cutoff the list reaches, m. It changes only the speed: a thicker skin makes
  /// the list longer, and lets it last longer. The default is 0.12 times the cutoff.
  std::optional<double> skin = std::nullopt;
  std::vector<Bond> exclude = {};  ///< pairs that do not act on each other, such as bonded ones
};

/// A central law between all bodies closer than a cutoff. `neighbors` makes it.
template <class Law, Scalar T = double, bool InFloat = false>
struct Neighbors : ForceBase {
  T cutoff;
  Law law;
  NeighborOptions options;
  detail::LostEntries<2> lost = {};  ///< of the excluded ones

  template <class U, int Dim>
  static constexpr ForceTraits traits{
      .uses_velocity = detail::law_traits<Law, Pair, U, Dim>.uses_velocity,
      .conservative = !detail::DeclaredNonConservative<Law>,
      .noisy = true,
      .self_contained = detail::DeclaredSelfContained<Law>};
  template <class U, int Dim>
  static constexpr bool has_energy = detail::StatesItsEnergy<Law, Pair<U, Dim>>;

  template <class U, int Dim, int N>
  auto prepare(const State<U, Dim, N>& state) const {
    detail::check_law(law, Dim);
    detail::check_bodies(law, state);
    for (Index i = 0; i < state.size(); ++i) detail::check_mass<Law>(state, i);
    using K = std::conditional_t<InFloat, float, U>;
    detail::NeighborSums<U, Dim, Dim, K> sums(list_for<K>(detail::view_of(state), skin()));
    detail::check_symmetry(law, state, static_cast<double>(cutoff));
    return sums;
  }

  template <class V, class Out, class Scratch>
  void accelerate(const V& view, Out& out, Scratch& scratch) const {
    using namespace detail;
    if constexpr (VectorsOf<V>::capacity != 1) {
      using S = typename V::Value;

      const auto meet = [held = Held<Law>{law}](const auto& a, const auto& b, const auto& r2,
                                                const auto& wanted, auto& on_a, auto& on_b) {
        const auto effect = interaction<Law>(a, b, intensity(held.law, a, b, r2, 0, wanted));
        for_axes<V::dimensions>([&](int axis) {
          on_a[axis] = mul_add(effect.on_a, effect.apart.data()[axis], on_a[axis]);
          on_b[axis] = mul_add(-effect.on_b, effect.apart.data()[axis], on_b[axis]);
        });
      };
      scratch.template gather<traits<S, V::dimensions>.uses_velocity>(
          view, out, meet, [&](Index i, const auto& sums) {
            add_response(law, view, out, i,
                         make_vec<S, V::dimensions>([&](int axis) { return sums[axis]; }));
          });
    }
  }

  template <class V>
  auto potential(const V& view) const {
    using namespace detail;
    Total<typename V::Value> total;
    for_each_pair(view, [&](const Law&, Index i, Index j, Index) {
      const auto a = one_body(view, i).body;
      auto b = image_near(view, i, j).body;
      total.add(pair_potential(law, a, b, 0));
      if (!options.shift) return;
      move_to_cutoff(b, a);
      total.add(-pair_potential(law, a, b, 0));
    });
    return total.sum;
  }

  template <class V, class Scratch, class Matrix>
  void add_virial(const V& view, const Scratch& scratch, Matrix& sum) const {
    using S = typename V::Value;
    if constexpr (detail::VectorsOf<V>::capacity != 1) {
      scratch.for_shifted([&](Index i, const typename V::Vector& shift, const auto& sums) {
        const S factor = view.mass(i) * detail::response<S, false>(law, view.properties(), i);
        sum += factor * shift * Eigen::Map<const typename V::Vector>(sums.data()).transpose();
      });
    }
  }

  /// Calls `visit(law, i, j, 0)` for each pair that acts.
  template <class V, class Visit>
  void for_each_pair(const V& view, Visit&& visit) const {
    auto pairs = list_for<typename V::Value>(view, 0);
    pairs.template update<false>(view);
    pairs.list().for_pairs_within_cutoff([&](Index i, Index j) { visit(law, i, j, 0); });
  }

  /// The largest acceleration that the law gives at the cutoff, over a sample of pairs.
  template <class V>
  Noise noise(const V& view) const {
    using namespace detail;
    using S = typename V::Value;

    S jump = 0;
    for (Index i = 0; i < view.size(); ++i) {
      const auto a = one_body(view, i);
      auto b = one_body(view, (i + 1) % view.size());
      move_to_cutoff(b.body, a.body);
      const S factor = response<S, false>(law, view.properties(), i);
      const auto effect = interact(law, a, b, 0);
      jump = max(jump, abs(S(effect.on_a * factor * sqrt(dot(effect.apart, effect.apart)))));
    }
    Noise found{.jump = static_cast<double>(jump)};
    if constexpr (InFloat) {
      // A position has the rounding of the extent. Laws as steep as r^-13 amplify that.
      const auto extent =
          static_cast<double>(extent_of(view.positions(), view.properties()).longest);
      found.relative = 16 * epsilon<float> * std::max(1.0, extent / static_cast<double>(cutoff));
    }
    return found;
  }

  void renumber(const Renumbering& renumbering) {
    std::vector<Bond> kept;
    const auto keep = [&](Index /*place*/, const auto& pair) {
      kept.push_back({pair[0], pair[1]});
    };
    for (const auto& [a, b] : options.exclude) {
      if (std::array pair{a, b}; lost.follow(pair, 0, renumbering)) keep(0, pair);
    }
    lost.recover(renumbering, keep);
    options.exclude = std::move(kept);
    detail::renumber(law, renumbering);
  }

 private:
  double skin() const { return options.skin.value_or(0.12 * static_cast<double>(cutoff)); }

  template <class K, class V>
  auto list_for(const V& view, double thickness) const {
    using S = typename V::Value;
    return detail::ShortRange<S, V::dimensions, K>("the cutoff of neighbors()", view.properties(),
                                                   static_cast<S>(cutoff), S(thickness),
                                                   options.exclude);
  }

  /// Moves `b` along the line from `a` to the cutoff.
  template <class S, int Dim>
  void move_to_cutoff(BodyState<S, Dim>& b, const BodyState<S, Dim>& a) const {
    Vec<S, Dim> line = b.position - a.position;
    if (detail::dot(line, line) == 0) line[0] = 1;
    b.position = a.position + line * S(static_cast<S>(cutoff) / sqrt(detail::dot(line, line)));
  }
};

/// A central law between all bodies closer than `cutoff`, in O(N): vectorized, threaded, and by a
/// list that renews itself. In a periodic box it acts between the nearest images.
template <detail::Number T, class Law>
auto neighbors(T cutoff, Law law, NeighborOptions options = {}) {
  using Length = std::conditional_t<std::integral<T>, double, T>;
  return Neighbors<Law, Length>{
      {}, static_cast<Length>(cutoff), std::move(law), std::move(options)};
}

/// The same force with its pairs in `float`, which has twice the lanes. The state, the sum with
/// other terms and the energy keep their own precision.
template <class Law, class T>
Neighbors<Law, T, true> in_float(Neighbors<Law, T> force) {
  return {{}, force.cutoff, std::move(force.law), std::move(force.options), std::move(force.lost)};
}

}  // namespace impetus
