#pragma once

#include <impetus/steppers/method.hpp>

namespace impetus::detail {

/// Solves v = u + k a(v) by substitution, until each body's velocity is right to its own rounding.
///
/// A sweep multiplies the error by the rate r = k |da/dv|. An explicit kick is stable for r < 1/2,
/// and all such rates converge here. Where the force jumps with the velocity, as dry friction does,
/// or is random, there may be no solution. The sweeps then stay within k times the jump, which is
/// what any fixed step errs by there, and the last is taken.
template <class Vectors>
class KickSolver {
  using T = typename Vectors::Value;
  using L = typename Vectors::Element;
  using Size = decltype(magnitude(std::declval<L>()));
  static constexpr int dim = Vectors::dimensions;

  /// Enough for all digits at a rate of 2^(-1/4) = 0.84.
  static constexpr int most_sweeps = 4 * Limits<T>::digits;
  /// The sum of the shares of a, its product with k and the sum with u each round by epsilon / 2,
  /// as does the force at the least. Two sweeps may err in opposite ways.
  static constexpr double rounding = 4 * epsilon<T>;
  /// How much further than the last change `is_stiff` looks. A jump then adds about 1 / 16 to the
  /// rate that it finds, so that 1/2 and 0.84 still lie on the two sides of `stiff_rate`.
  static constexpr int reach = 16;
  static constexpr double stiff_rate = 2.0 / 3;

 public:
  struct Kick {
    const Vectors& u;
    const Vectors& part;  ///< a share of a, whose rounding stays where the rest cancels it
    L k;
  };

  explicit KickSolver(Index bodies) : change_(bodies), trial_(bodies), probe_(bodies) {}

  /// Starts from the guess in `v`. `accelerate(v, a)` sets `a`. Returns false if the force is too
  /// stiff in the velocity. Lanes that start as NaN are left for the caller to find.
  template <class Accelerate>
  IMPETUS_DETAIL_INLINE bool solve(const Kick& kick, const Accelerate& accelerate, Vectors& v,
                                   Vectors& a) {
    bool doubted = false;
    int idle = 0;
    for (int sweep = 1;; ++sweep) {
      accelerate(std::as_const(v), a);
      const Progress progress = update(kick, a, v, sweep > 1);
      // An overflow ends all comparisons, and so looks like a solution.
      if (!progress.unsettled) return !doubted || v.finite();
      if (progress.slow && !std::exchange(doubted, true) && is_random(kick, accelerate, v, a))
        return true;
      idle = progress.moving ? 0 : idle + 1;
      // One change may equal the last by chance, but not two.
      if (idle == 2 || sweep == most_sweeps) return !is_stiff(kick, accelerate, a);
    }
  }

 private:
  /// What holds for some body.
  struct Progress {
    bool unsettled = false;  ///< its velocity changed by more than rounding
    bool slow = false;       ///< and by more than half its last change
    bool moving = false;     ///< and, unlike in a cycle, not by the same amount to within 1 / reach
  };

  /// Calls `visit(block)` for each block of a field.
  template <class Visit>
  IMPETUS_DETAIL_INLINE void for_blocks(const Visit& visit) const {
    if constexpr (Vectors::tiny) {
      unroll<Vectors::capacity>([&](int block) { visit(Index{block}); });
    } else {
      for (Index block = 0, end = change_.blocks(); block < end; ++block) visit(block);
    }
  }

  /// The size of the numbers from which one component of v is summed.
  IMPETUS_DETAIL_INLINE static Size terms(const Kick& kick, const Vectors& a, Index e) {
    return magnitude(kick.u[e]) + magnitude(L(kick.k * a[e])) + magnitude(L(kick.k * kick.part[e]));
  }

  /// Sets v = u + k a, and keeps the trial that gave `a`.
  IMPETUS_DETAIL_INLINE Progress update(const Kick& kick, const Vectors& a, Vectors& v,
                                        bool has_last) {
    using Flags = decltype(Size() < Size());
    Flags unsettled = Size(0) < Size(0);
    Flags slow = unsettled;
    Flags moving = unsettled;
    for_blocks([&](Index block) {
      Size change(0);
      Size last(0);
      Size scale(0);
      for_axes<dim>([&](int axis) {
        const Index e = axis * v.blocks() + block;
        trial_[e] = v[e];
        v[e] = mul_add(kick.k, a[e], kick.u[e]);
        last += magnitude(change_[e]);
        change_[e] = v[e] - trial_[e];
        change += magnitude(change_[e]);
        scale += terms(kick, a, e);
      });
      const Flags open = change > max(Size(scale * Size(rounding)), least());
      unsettled = unsettled || open;
      slow = slow || (open && change + change > last);
      moving = moving || (open && abs(Size(change - last)) * Size(reach) > last);
    });
    return {any(unsettled), has_last && any(slow), !has_last || any(moving)};
  }

  /// Below this, numbers lose digits.
  static Size least() { return Size(static_cast<Lane<Size>>(Limits<T>::min())); }

  /// The largest of `value(e)` among the bodies.
  template <class Value>
  Measure<T> largest(const Value& value) const {
    Largest<T, L> found;
    change_.for_each([&](Index e) { found.add_magnitude(value(e)); });
    return found.value();
  }

  Measure<T> largest_change() const {
    return largest([&](Index e) { return magnitude(change_[e]); });
  }

  /// How far the result moves if the last trial is shifted by so many times its change.
  template <class Accelerate>
  IMPETUS_DETAIL_NOINLINE Measure<T> response(const Kick& kick, const Accelerate& accelerate,
                                              const Vectors& a, int times) {
    trial_.for_each([&](Index e) { trial_[e] += L(times) * change_[e]; });
    accelerate(std::as_const(trial_), probe_);
    return largest([&](Index e) { return magnitude(L(kick.k * (probe_[e] - a[e]))); });
  }

  /// Whether the same trial gives another force. The sweeps have then looked at the last draw, so
  /// this takes a fresh one.
  template <class Accelerate>
  IMPETUS_DETAIL_NOINLINE bool is_random(const Kick& kick, const Accelerate& accelerate, Vectors& v,
                                         Vectors& a) {
    if (!any(response(kick, accelerate, a, 0) > noise(kick, a))) return false;
    a.for_each([&](Index e) {
      a[e] = probe_[e];
      v[e] = mul_add(kick.k, a[e], kick.u[e]);
    });
    return true;
  }

  /// Whether the changes that remain come from a steep force, and not from a jump or from rounding.
  template <class Accelerate>
  IMPETUS_DETAIL_NOINLINE bool is_stiff(const Kick& kick, const Accelerate& accelerate,
                                        const Vectors& a) {
    using R = Measure<T>;
    const R change = largest_change();
    const R moved = response(kick, accelerate, a, reach);
    return any(change > noise(kick, a) && !(moved <= R(stiff_rate * reach) * change));
  }

  /// What rounding can do to one body through its coupling to the fastest.
  Measure<T> noise(const Kick& kick, const Vectors& a) const {
    return Measure<T>(reach * rounding) * largest([&](Index e) { return terms(kick, a, e); });
  }

  Vectors change_;  ///< of v in the last sweep
  Vectors trial_;   ///< v before that sweep
  Vectors probe_;
};

}  // namespace impetus::detail
