#pragma once

#include <impetus/steppers/method.hpp>

namespace impetus::detail {

/// Solves v = u + k a(v) by substitution, until each body's velocity is right to its own rounding.
///
/// A sweep multiplies the error by the rate r = k |da/dv|. A kick with a predicted velocity is
/// stable for r < 1/2, and all such rates converge here. Where the force jumps with the velocity,
/// as dry friction does, or is random, there may be no solution. The sweeps then stay within k
/// times the jump, which is what any fixed step errs by there, and the last is taken.
template <class Vectors>
class KickSolver {
  using T = typename Vectors::Value;
  using L = typename Vectors::Element;
  using R = Measure<T>;
  using Size = decltype(magnitude(std::declval<L>()));

  /// The sweeps in which the changes must halve. That admits rates up to 2^(-1/4) = 0.84.
  static constexpr int patience = 4;
  /// The force, the sum of its shares, the product with k and the sum with u each round by
  /// epsilon / 2 at least, and two sweeps may err in opposite ways.
  static constexpr double rounding = 4 * epsilon<T>;
  /// `is_stiff` looks this many kicks away. A force that reverses in between then adds 2 / 16 to
  /// the rate that it finds, so that 1/2 and 0.84 still lie on the two sides of `stiff_rate`.
  static constexpr double reach = 16;
  static constexpr double stiff_rate = 2.0 / 3;

 public:
  struct Kick {
    const Vectors& u;
    const Vectors& fixed;  ///< the share of a that does not depend on v
    L k;
  };

  explicit KickSolver(Index bodies) : trial_(bodies), probe_(bodies) {}

  /// Starts from the guess in `v`. `accelerate(v, a)` sets `a`. Returns false if the force is too
  /// stiff in the velocity. A force that is NaN at the guess is left for the caller to find.
  template <class Accelerate>
  IMPETUS_DETAIL_INLINE bool solve(const Kick& kick, const Accelerate& accelerate, Vectors& v,
                                   Vectors& a) {
    R least(std::numeric_limits<double>::infinity());
    R last = least;
    bool doubted = false;
    for (int sweep = 0;; ++sweep) {
      accelerate(std::as_const(v), a);
      const R change = update(kick, a, v);
      // An overflow fails every comparison, and so looks like a solution.
      if (all(change == R(0))) return !doubted || v.finite();
      if (any(change + change > last) && !std::exchange(doubted, true) &&
          is_random(kick, accelerate, v, a))
        return true;
      last = change;
      if (sweep % patience != 0) continue;
      if (!any(change > R(0) && change + change <= least)) return !is_stiff(kick, accelerate, v, a);
      least = min(least, change);
    }
  }

 private:
  /// Below this, numbers lose digits.
  static Size smallest() {
    if constexpr (is_dual<T>) {
      return Size(std::max(static_cast<double>(Limits<T>::min()), Limits<double>::min()));
    } else {
      return Size(Limits<T>::min());
    }
  }

  /// The size of the numbers from which one component of v is summed.
  IMPETUS_DETAIL_INLINE static Size terms(const Kick& kick, const Vectors& a, Index e) {
    return magnitude(kick.u[e]) + magnitude(L(kick.k * a[e])) +
           magnitude(L(kick.k * kick.fixed[e]));
  }

  /// Sets v = u + k a, and keeps the trial that gave `a`. Returns the largest change of a body's
  /// velocity that is more than its rounding, or else 0.
  IMPETUS_DETAIL_INLINE R update(const Kick& kick, const Vectors& a, Vectors& v) {
    Largest<T, L> found;
    const auto update_block = [&](Index block) {
      Size change(0);
      Size scale(0);
      for_axes<Vectors::dimensions>([&](int axis) {
        const Index e = axis * v.blocks() + block;
        trial_[e] = v[e];
        v[e] = mul_add(kick.k, a[e], kick.u[e]);
        change += magnitude(L(v[e] - trial_[e]));
        scale += terms(kick, a, e);
      });
      const Size allowed = max(Size(scale * static_cast<Lane<Size>>(rounding)), smallest());
      found.add_magnitude(select(change > allowed, change, Size(0)));
    };
    if constexpr (Vectors::tiny) {
      unroll<Vectors::capacity>([&](int block) { update_block(block); });
    } else {
      for (Index block = 0, end = v.blocks(); block < end; ++block) update_block(block);
    }
    return found.value();
  }

  /// The greatest length of a body's vector with the components `size(e)`. No square can underflow.
  template <class SizeOf>
  R longest(const SizeOf& size) const {
    Largest<T, L> found;
    for (Index block = 0; block < trial_.blocks(); ++block) {
      Size unit = smallest();
      Size square(0);
      for (Index e = block; e < trial_.size(); e += trial_.blocks()) unit += size(e);
      for (Index e = block; e < trial_.size(); e += trial_.blocks()) {
        const Size part = size(e) / unit;
        square += part * part;
      }
      found.add_magnitude(unit * sqrt(square));
    }
    return found.value();
  }

  /// The greatest distance between the kicks of two accelerations.
  IMPETUS_DETAIL_NOINLINE R apart(const Kick& kick, const Vectors& a, const Vectors& b) const {
    return longest([&](Index e) { return magnitude(L(kick.k * (a[e] - b[e]))); });
  }

  /// What rounding can do to one body through its coupling to the fastest. Sweeps at the slowest
  /// rate pile up 1 / (1 - 0.84) = 6 roundings, and `update` adds those of up to 3 axes.
  IMPETUS_DETAIL_NOINLINE R noise(const Kick& kick, const Vectors& a) const {
    return R(6 * 3 * rounding) * longest([&](Index e) { return terms(kick, a, e); });
  }

  /// Whether the same trial gives another force. The sweeps have then judged the last draw, which
  /// would bias it, so this takes the new one.
  template <class Accelerate>
  IMPETUS_DETAIL_NOINLINE bool is_random(const Kick& kick, const Accelerate& accelerate, Vectors& v,
                                         Vectors& a) {
    accelerate(std::as_const(trial_), probe_);
    if (!any(apart(kick, probe_, a) > noise(kick, a))) return false;
    a.for_each([&](Index e) {
      a[e] = probe_[e];
      v[e] = mul_add(kick.k, a[e], kick.u[e]);
    });
    return true;
  }

  /// Whether the changes that remain come from a steep force, and not from a jump or from rounding.
  /// It measures the rate along the last change, over a distance at which a jump hardly counts.
  template <class Accelerate>
  IMPETUS_DETAIL_NOINLINE bool is_stiff(const Kick& kick, const Accelerate& accelerate,
                                        const Vectors& v, const Vectors& a) {
    if (!v.finite()) return true;
    const R change = longest([&](Index e) { return magnitude(L(v[e] - trial_[e])); });
    const auto matters = change > noise(kick, a);
    if (!any(matters)) return false;
    const R ratio = select(matters, max(R(1), R(apart(kick, a, kick.fixed) / change)), R(0));
    const auto times = [&] {
      if constexpr (is_pack<T>) {
        return R(reach) * ratio;
      } else {
        return reach * largest_lane(ratio);
      }
    }();
    trial_.for_each([&](Index e) { trial_[e] += L(static_cast<T>(times)) * (v[e] - trial_[e]); });
    accelerate(std::as_const(trial_), probe_);
    return !probe_.finite() ||
           any(matters && apart(kick, probe_, a) > R(stiff_rate * times) * change);
  }

  Vectors trial_;  ///< v before the last sweep
  Vectors probe_;
};

}  // namespace impetus::detail
