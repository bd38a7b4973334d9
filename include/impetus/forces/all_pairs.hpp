#pragma once

#include <impetus/forces/kernels/pair_kernel.hpp>
#include <impetus/numeric/threads.hpp>

namespace impetus {
namespace detail {

/// Below this many bodies, waking a second thread costs more than it saves.
inline constexpr Index bodies_for_threads = 256;

/// Each thread's own sums. They are added in order, so a result does not depend on timing.
template <class Vectors>
struct PairSums {
  using Sums = Vectors;

  explicit PairSums(Index bodies)
      : first(bodies), others(threads_for(bodies, bodies_for_threads / 2) - 1, first) {}

  /// Calls `work(sums, part, parts)` for each part, and leaves the total in `first`.
  template <class Work>
  void gather(Work&& work, const auto& /*time*/, const Vectors& /*positions*/) {
    if (others.empty()) return work(first, 0, 1);
    const int parts = static_cast<int>(others.size()) + 1;
    in_parallel(parts, [&](int part) { work(part == 0 ? first : others[part - 1], part, parts); });
    for (const Vectors& other : others) first.for_each([&](Index k) { first[k] += other[k]; });
  }

  Vectors first;
  std::vector<Vectors> others;
};

}  // namespace detail

/// A central law between every two bodies. `all_pairs` makes it.
template <class Law>
struct AllPairs : ForceBase {
  Law law;

  template <class T, int Dim>
  static constexpr ForceTraits traits = [] {
    ForceTraits of_law = detail::law_traits<Law, Pair, T, Dim>;
    of_law.packs_pay_up_to = 32;
    return of_law;
  }();
  template <class T, int Dim>
  static constexpr bool has_energy = detail::StatesItsEnergy<Law, Pair<T, Dim>>;

  template <class T, int Dim, int N>
  auto prepare(const State<T, Dim, N>& state) const {
    detail::check_law(law, Dim);
    detail::require_open_space("all_pairs()", state);
    for (Index i = 0; i < state.size(); ++i) {
      detail::check_mass<Law>(state, i);
      detail::check_range<Law>(state, state.position(i), state.position(0));
    }
    detail::check_symmetry(law, state);
    return detail::PairSums<Field<T, Dim, N>>(state.size());
  }

  template <class V, class Out, class Scratch>
  IMPETUS_DETAIL_INLINE void accelerate(const V& view, Out& out, Scratch& sums) const {
    using namespace detail;
    using Vectors = typename Scratch::Sums;
    if constexpr (std::same_as<Vectors, VectorsOf<V>> && !Vectors::tiny &&
                  std::floating_point<typename V::Value>) {
      const PairKernel<Law, V> kernel(law, view);
      constexpr bool one_block =
          Vectors::capacity != Dynamic && Vectors::capacity <= Vectors::width;
      if (one_block || kernel.blocks() == 1) return respond(view, out, 0, kernel.within(0));
      if constexpr (!one_block) {
        accelerate_many<V, Out>(view.time(), view.positions(), velocities_of(view),
                                view.properties(), out.sums(), sums);
      }
    } else {
      for_each_pair(view, [&](const Law&, Index i, Index j, Index) {
        accelerate_pair(law, view, out, i, j, 0);
      });
    }
  }

  template <class V>
  auto potential(const V& view) const {
    return detail::sum_pair_potentials(*this, view);
  }

  /// Calls `visit(law, i, j, 0)` for each pair that acts.
  template <class V, class Visit>
  IMPETUS_DETAIL_INLINE void for_each_pair(const V& view, Visit&& visit) const {
    if constexpr (detail::VectorsOf<V>::capacity != 1) {
      detail::for_bodies(view, [&](Index j) {
        if (!view.includes(j)) return;
        for (Index i = 0; i < j; ++i) {
          if (view.includes(i)) visit(law, i, j, 0);
        }
      });
    }
  }

 private:
  template <class V, class Out, class Sum>
  IMPETUS_DETAIL_INLINE void respond(const V& view, Out& out, Index block, const Sum& sum) const {
    using namespace detail;
    const auto factor =
        response<Across<V>, (VectorsOf<V>::width > 1)>(law, view.properties(), block);
    add_scaled(out.sums(), block, factor, sum);
  }

  /// Takes the view in parts, so that the few-body path never has to store it.
  template <class V, class Out, class Vectors, class P, class Scratch>
  IMPETUS_DETAIL_KERNEL void accelerate_many(typename V::Value time, const Vectors& q,
                                             const Vectors& v, const P& properties, Vectors& a,
                                             Scratch& sums) const {
    const V view(time, q, v, properties);
    Out out(a, properties);
    const detail::PairKernel<Law, V> kernel(law, view);
    // Wider packs would spend too many turns on a second block that is nearly empty.
    if constexpr (Vectors::width == 2 || Vectors::width == 4) {
      if (kernel.blocks() == 2) {
        const auto both = kernel.two_blocks();
        respond(view, out, 0, both[0]);
        return respond(view, out, 1, both[1]);
      }
    }
    sums.gather(
        [&](auto& part_sums, Index part, Index parts) { kernel.run(part_sums, part, parts); }, time,
        q);
    for (Index block = 0; block < kernel.blocks(); ++block) {
      respond(view, out, block, detail::read_vec<detail::Across<V>>(sums.first, block));
    }
  }
};

/// A central law between every two bodies: vectorized, threaded, and each pair met once.
template <class Law>
AllPairs<Law> all_pairs(Law law) {
  return {{}, std::move(law)};
}

}  // namespace impetus
