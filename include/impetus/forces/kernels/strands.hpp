#pragma once

#include <impetus/forces/joints.hpp>
#include <impetus/forces/kernels/central.hpp>

// The vectorized loop over bonds. Those of a chain or a cloth join bodies whose indices advance in
// step, so a pack of them needs only plain loads.
namespace impetus::detail {

/// A law of this very type that reads nothing but the distance. Any other may read `bond`, which a
/// pack cannot hold, and so is called lane by lane.
template <class Law>
concept DeclaredByDistance = DeclaredSelfContained<Law> && Law::by_distance;

/// A bond, in the order in which strands are found.
struct BondKey {
  Index offset;  ///< from its first body to its second
  Index first;
  Index bond;
  friend auto operator<=>(const BondKey&, const BondKey&) = default;
};

/// The bonds that fill at least half a pack with others of their offset, and the rest.
template <class T, int Dim>
class Strands {
  using P = Pack<T>;
  static constexpr int width = P::size;

 public:
  std::vector<Index> loose;  ///< in the order of their list
  bool empty() const { return strands_.empty(); }

  /// `periods` has those of each bond, or is null in open space.
  IMPETUS_DETAIL_COLD void find(std::vector<BondKey> keys, const Properties<T, Dynamic>& bodies,
                                Coupling coupling, const T* periods) {
    // What turns a law's result between two bodies into an acceleration.
    const auto weight = [&](Index on, Index from) {
      if (coupling == Coupling::mass) return bodies.mobile(on) * bodies.mass(from);
      return bodies.inverse_mass(on) *
             (coupling == Coupling::charge ? bodies.charge(on) * bodies.charge(from) : 1);
    };
    std::sort(keys.begin(), keys.end());
    for (auto key = keys.begin(); key != keys.end();) {
      const Index offset = key->offset;
      const Index first = std::min(key->first, bodies.count - width - std::max<Index>(offset, 0));
      std::array<const BondKey*, width> taken{};
      auto end = key;
      for (; first >= std::max<Index>(-offset, 0) && end != keys.end() && end->offset == offset &&
             end->first < first + width && taken[end->first - first] == nullptr;
           ++end)
        taken[end->first - first] = &*end;
      if (end - key < std::max(2, width / 2)) {
        loose.push_back(key++->bond);
        continue;
      }
      key = end;
      const auto of_bonds = [&](const auto& value) {
        return P::generate([&](int lane) { return taken[lane] ? T(value(*taken[lane])) : T(0); });
      };
      strands_.push_back({of_bonds([](const BondKey&) { return 1; }),
                          of_bonds([&](auto& k) { return weight(k.first, k.first + offset); }),
                          of_bonds([&](auto& k) { return -weight(k.first + offset, k.first); })});
      Ends& ends = ends_.emplace_back(Ends{first, first + offset, {}});
      for (int lane = 0; lane < width; ++lane)
        ends.bonds[lane] = taken[lane] ? taken[lane]->bond : -1;
      for (int axis = 0; axis < Dim && periods != nullptr; ++axis)
        periods_.push_back(of_bonds([&](auto& k) { return periods[k.bond * Dim + axis]; }));
    }
    std::sort(loose.begin(), loose.end());
  }

  /// Adds the accelerations of the strands. `law_of(bond)` gives a law. In a periodic box, a strand
  /// with a bond whose squared length reaches `surely_near` is left to `one_by_one(bond)`.
  template <bool OneLaw, class V, class Vectors, class LawOf, class OneByOne>
  IMPETUS_DETAIL_INLINE void accelerate(const V& view, Vectors& a, const LawOf& law_of,
                                        const T surely_near, const OneByOne& one_by_one) const {
    using Law = std::decay_t<decltype(law_of(0))>;
    const Axes<const T> q = axes_of(view.positions());
    const Axes<T> sums = axes_of(a);
    for (std::size_t start = 0; start < strands_.size(); start += together) {
      const std::size_t count = std::min(together, strands_.size() - start);
      const Strand* const strands = &strands_[start];
      const Ends* const ends = &ends_[start];
      std::array<Measured, together> measured;
      std::array<P, together> pulls;
      const auto add = [&](std::size_t k, Index body, const P& weight) {
        const P factor = pulls[k] * weight;
        for_axes<Dim>([&](int axis) {
          T* const sum = &sums(body, axis);
          mul_add(factor, measured[k].apart[axis], P::load(sum)).store(sum);
        });
      };

      for (std::size_t k = 0; k < count; ++k) {
        Measured& m = measured[k];
        for_axes<Dim>([&](int axis) {
          P other = P::load(&q(ends[k].second, axis));
          if (!periods_.empty()) other += periods_[(start + k) * Dim + axis];
          m.apart[axis] = P::load(&q(ends[k].first, axis)) - other;
        });
        const P r2 = dot(m.apart, m.apart);
        auto acts = strands[k].present > 0 && r2 > 0;
        if (!periods_.empty() && any(acts && !(r2 < surely_near))) [[unlikely]] {
          leave(ends[k], one_by_one);
          acts = r2 < 0;
        }
        if constexpr (OneLaw && DeclaredByDistance<Law>) {
          Measured own;
          own.measure(r2);
          const BodyState<P, Dim> nobody{};
          const P found =
              law_of(0)(Pair<P, Dim>{own.r, r2, own.inv_r, m.apart, nobody, nobody, 0, 0});
          pulls[k] = select(acts, over_distance(law_of(0), found, own.inv_r), 0);
          add(k, ends[k].first, strands[k].on_first);
        } else {
          m.measure(select(acts, r2, 0));
        }
      }
      if constexpr (!(OneLaw && DeclaredByDistance<Law>)) {
        for (std::size_t k = 0; k < count; ++k) {
          for (int lane = 0; lane < width; ++lane)
            lane_at(pulls[k], lane) = pull_in_lane(view, law_of, ends[k], measured[k], lane);
        }
        for (std::size_t k = 0; k < count; ++k) add(k, ends[k].first, strands[k].on_first);
      }

      // The two ends of a chain's pack overlap, and a load of what has just been stored would
      // stall.
      for (std::size_t k = 0; k < count; ++k) add(k, ends[k].second, strands[k].on_second);
    }
  }

 private:
  /// Strands whose measures stay in the fastest cache.
  static constexpr std::size_t together = 32;

  struct Strand {
    P present;  ///< 1 in the lanes that hold a bond
    P on_first, on_second;
  };
  /// The bodies of lane 0, and the bond of each lane or -1.
  struct Ends {
    Index first, second;
    std::array<Index, width> bonds;
  };
  struct Measured {
    Vec<P, Dim> apart;
    P r, r2, inv_r;

    IMPETUS_DETAIL_INLINE void measure(const P& square) {
      r2 = square;
      if constexpr (has_rsqrt_estimate<P>) {
        inv_r = rsqrt(r2);
        // A stiff spring amplifies the last place, which one step of Newton's method puts right.
        const P rough = r2 * inv_r;
        r = mul_add(mul_add(-rough, rough, r2), P(inv_r / 2), rough);
      } else {
        r = impetus::sqrt(r2);
        inv_r = r * (1 / r2);  // The division and the root do not wait for each other.
      }
    }
  };

  template <class OneByOne>
  IMPETUS_DETAIL_COLD static void leave(const Ends& ends, const OneByOne& one_by_one) {
    for (const Index bond : ends.bonds) {
      if (bond >= 0) one_by_one(bond);
    }
  }

  template <class Law, class S>
  IMPETUS_DETAIL_INLINE static S over_distance(const Law& law, const S& found, const S& inv_r) {
    return times_strength(law, coupling_of<Law> == Coupling::none ? S(found * inv_r) : found);
  }

  template <class V, class LawOf>
  IMPETUS_DETAIL_INLINE static T pull_in_lane(const V& view, const LawOf& law_of, const Ends& ends,
                                              Measured& m, int lane) {
    if (!(lane_at(m.r2, lane) > 0)) return 0;
    const auto apart = make_vec<T, Dim>([&](int axis) { return lane_at(m.apart[axis], lane); });
    const auto a = one_body(view, ends.first + lane);
    const auto b = image_near(view, ends.first + lane, ends.second + lane);
    const Index bond = ends.bonds[lane];
    const T inv_r = lane_at(m.inv_r, lane);
    const Pair<T, Dim> pair{lane_at(m.r, lane),
                            lane_at(m.r2, lane),
                            inv_r,
                            scaled(inv_r, apart),
                            a.body,
                            b.body,
                            a.body.time,
                            bond};
    const auto found = call_law(law_of(bond), pair, difference(a.velocity, b.velocity));
    return over_distance(law_of(bond), static_cast<T>(found), inv_r);
  }

  std::vector<Strand> strands_;
  std::vector<Ends> ends_;
  std::vector<P> periods_;  ///< Dim for each strand
};

}  // namespace impetus::detail
