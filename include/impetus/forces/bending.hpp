#pragma once

#include <impetus/forces/bonds.hpp>
#include <impetus/forces/kernels/bends.hpp>

namespace impetus {

/// Three bodies, by their indices, with the vertex in the middle.
struct BondAngle {
  Index a, b, c;
};

/// Four bodies along a chain, which twists about the bond from b to c.
struct Dihedral {
  Index a, b, c, d;
};

/// A potential in the angle of each listed chain. `angles` and `dihedrals` make it.
template <class Chain, class Potentials>
  requires std::same_as<Chain, BondAngle> || std::same_as<Chain, Dihedral>
struct Bending : ForceBase {
 private:
  using Potential = typename detail::LawOfBond<Potentials>::Type;
  static constexpr int size = std::same_as<Chain, BondAngle> ? 3 : 4;
  using Bodies = std::array<Index, size>;
  static constexpr const char* name = size == 3 ? "an angle" : "a dihedral";

 public:
  /// A chain that loses a body keeps its place here, with all set to `broken` until it is back.
  std::vector<Chain> list;
  Potentials energy;  ///< one function of the angle, or a `std::vector` with one for each chain
  detail::LostEntries<size> lost = {};

  static constexpr Index broken = detail::broken_index;

  template <class T, int Dim>
  static constexpr ForceTraits traits{.accepts_packs = !detail::DeclaredScalar<Potential>,
                                      .self_contained = detail::DeclaredSelfContained<Potential>};

  template <class S>
  void prepare(const S& state) const {
    static_assert(S::dimensions >= size - 1,
                  "impetus: angles() need 2 or 3 dimensions, and dihedrals() need 3.");
    if constexpr (!std::same_as<Potential, Potentials>) {
      if (energy.size() != list.size())
        detail::refuse("there are ", list.size(), " chains but ", energy.size(), " potentials.");
    }
    for (const Chain& chain : list) {
      const auto bodies = std::bit_cast<Bodies>(chain);
      for (int k = 0; k < size && chain.a != broken; ++k) {
        detail::require_body(name, bodies[k], state.size());
        detail::check_mass<Potential>(state, bodies[k]);
        if (std::ranges::count(bodies, bodies[k]) > 1)
          detail::refuse(name, " names body ", bodies[k], " twice.");
      }
    }
  }

  template <class V, class Out>
  void accelerate(const V& view, Out& out) const {
    using S = typename V::Value;
    for_chains(view, [&](const Potential& potential, const Bodies& bodies, const auto& shape) {
      const auto forces = shape.forces(potential);
      for (int k = 0; k < size; ++k) {
        detail::add_scaled(
            out.sums(), bodies[k], S(view.properties().inverse_mass(bodies[k])),
            detail::make_vec<S, V::dimensions>([&](int axis) { return forces[k][axis]; }));
      }
    });
  }

  template <class V>
  auto potential(const V& view) const {
    detail::Total<typename V::Value> total;
    for_chains(view, [&](const Potential& potential, const Bodies&, const auto& shape) {
      total.add(static_cast<typename V::Value>(potential(shape.angle())));
    });
    return total.sum;
  }

  /// Each body counts where its chain has it, on from the first.
  template <class V, class Matrix>
  void add_virial(const V& view, const auto& /*scratch*/, Matrix& sum) const {
    if (!view.properties().periodic()) return;
    for_chains(view, [&](const Potential& potential, const Bodies& bodies, const auto& shape) {
      typename V::Vector shift = V::Vector::Zero();
      for (int k = 1; k < size; ++k) {
        shift += detail::image_shift(view, bodies[k], bodies[k - 1]);
        if (!shift.isZero(0))
          sum += shift * shape.forces(potential)[k].template head<V::dimensions>().transpose();
      }
    });
  }

  void renumber(const Renumbering& renumbering) { lost.renumber(list, renumbering); }

 private:
  /// Calls `visit(potential, bodies, shape)` for each chain that acts.
  template <class V, class Visit>
  IMPETUS_DETAIL_INLINE void for_chains(const V& view, const Visit& visit) const {
    using S = typename V::Value;
    if constexpr (!detail::VectorsOf<V>::tiny) {
      for (Index place = 0; place < std::ssize(list); ++place) {
        const auto bodies = std::bit_cast<Bodies>(list[place]);
        if (bodies[0] == broken ||
            (V::hides && !std::ranges::all_of(bodies, [&](Index i) { return view.includes(i); })))
          continue;
        std::array<Vec<S, 3>, size - 1> links;
        for (int k = 1; k < size; ++k)
          links[k - 1] = detail::in_space(view.separation(bodies[k], bodies[k - 1]));
        S extent = 0;
        detail::for_axes<V::dimensions>([&](int axis) {
          extent += abs(view.position(bodies[1])[axis]) + abs(links[0][axis]) + abs(links[1][axis]);
        });
        using Shape = std::conditional_t<size == 3, detail::Corner<S>, detail::Twist<S>>;
        visit(detail::LawOfBond<Potentials>::at(&energy, place), bodies,
              Shape(links, S(S(4 * detail::epsilon<S>) * extent)));
      }
    }
  }
};

/// The potential `energy(theta)` for each three bodies, with theta from 0 to pi at the middle one.
/// It may be a `std::vector` with a function for each.
template <class Potentials>
Bending<BondAngle, Potentials> angles(std::vector<BondAngle> list, Potentials energy) {
  return {{}, std::move(list), std::move(energy)};
}

/// The potential `energy(phi)` for each four, with phi from -pi to pi as IUPAC has it: 0 for cis.
template <class Potentials>
Bending<Dihedral, Potentials> dihedrals(std::vector<Dihedral> list, Potentials energy) {
  return {{}, std::move(list), std::move(energy)};
}

}  // namespace impetus
