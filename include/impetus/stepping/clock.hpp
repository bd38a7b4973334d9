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

/// A step that a clock proposes.
template <class C>
struct Stride {
  C end;
  C length;
  bool lands;  ///< on the target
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
    Stride<C> stride;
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
  Stride<C> next(const C& now, const C& target, const C& wanted, const C& longest) const {
    const C remaining = (target - now) - carry;
    if (abs(remaining) <= min(C(abs(wanted) * C(1.01)), C(longest + time_slack(now, now)))) {
      return {target, remaining, true};
    }
    // The clock must advance by the very length that the method uses.
    const C length = static_cast<C>(
        static_cast<T>(abs(remaining) < 2 * abs(wanted) ? C(remaining / 2) : wanted));
    return {now + (length + carry), length, false};
  }

  void advance(const C& now, const Stride<C>& stride) {
    carry = stride.lands ? C(0) : C((stride.length + carry) - (stride.end - now));
  }
};

}  // namespace impetus::detail
