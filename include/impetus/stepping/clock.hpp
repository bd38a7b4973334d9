#pragma once

#include <cstdint>
#include <impetus/steppers/method.hpp>

// Where each step begins and ends.
namespace impetus::detail {

/// Times this close are the same time, rounded in two ways.
template <class C>
C time_slack(const C& a, const C& b) {
  return C(2 * epsilon<C>) * max(abs(a), abs(b));
}

/// A time just to one side of t, even once it is rounded to T.
template <class T, class C>
C just_beside(const C& t, int side) {
  return t + side * (C(2 * epsilon<T>) * abs(t) + static_cast<C>(Limits<T>::min()));
}

/// What the driver asks of an engine: steps, up to the first of three limits.
template <class C>
struct StepRequest {
  C target;            ///< land here and return; may be infinite
  C pause;             ///< return after the step that reaches this, without shortening it
  std::int64_t steps;  ///< return once the report counts this many
  int direction;
  bool leaves_jump = false;  ///< the force jumps at the start
  bool meets_jump = false;   ///< the force jumps at the target

  /// Where to evaluate the force, in the scalar T, for the end of a step that lands on the target.
  template <class T>
  C landing_time() const {
    return meets_jump ? just_beside<T>(target, -direction) : target;
  }
};

/// A step that a clock proposes. For the members of an ensemble, C is a pack.
template <class C>
struct PlannedStep {
  C end;
  C length;
  decltype(C() < C()) lands;  ///< on the target
};

/// Fixed steps: the time is origin + n h.
template <class C>
struct FixedClock {
  C origin = 0;
  C step = 0;  ///< with its sign
  std::int64_t count = 0;

  C after(std::int64_t steps) const { return origin + static_cast<C>(steps) * step; }

  /// The count at which the next step is the last before `target`, and that step.
  struct Landing {
    std::int64_t count;
    PlannedStep<C> last;
    bool on_grid;
  };

  /// A remainder of less than a thousandth of a step joins the last step.
  Landing landing(const C& target) const {
    constexpr std::int64_t never = std::int64_t{1} << 62;
    const C steps = (target - origin) / step;
    if (!(steps < static_cast<C>(never))) return {never, {target, step, true}, false};
    const C slack = time_slack(origin, target);
    const C stretch = min(C(0.5), max(C(1) / 1024, C(slack / abs(step))));
    const auto last = std::max(count, static_cast<std::int64_t>(floor(C(steps - stretch))));
    const C length = (target - origin) - static_cast<C>(last) * step;
    const bool on_grid = abs(C(length - step)) <= slack;
    return {last, {target, on_grid ? step : length, true}, on_grid};
  }
};

/// Steps of any length: the time is a compensated sum.
template <class C>
struct AdaptiveClock {
  C carry = 0;

  /// A step of about `wanted`. The last two share what remains, so that neither is a sliver.
  template <class T>
  PlannedStep<C> next(const C& now, const C& target, const C& wanted, const C& longest) const {
    const C remaining = (target - now) - carry;
    const auto lands =
        abs(remaining) <= min(C(abs(wanted) * C(1.01)), C(longest + time_slack(now, now)));
    if (all(lands)) return {target, remaining, lands};
    // The clock must advance by the very length that the method uses.
    const C length = static_cast<C>(
        static_cast<T>(select(abs(remaining) < 2 * abs(wanted), C(remaining / 2), wanted)));
    return {select(lands, target, C(now + (length + carry))), select(lands, remaining, length),
            lands};
  }

  C carry_after(const C& now, const PlannedStep<C>& step) const {
    return select(step.lands, C(0), C((step.length + carry) - (step.end - now)));
  }
};

}  // namespace impetus::detail
