#pragma once

#include <impetus/stepping/engine.hpp>

namespace impetus::detail {

/// The times at which the force is known to jump.
template <class C>
class Breakpoints {
 public:
  void add(const C& time) {
    require_finite("a breakpoint", time);
    const auto place = std::lower_bound(times_.begin(), times_.end(), time);
    if (place == times_.end() || *place != time) times_.insert(place, time);
  }

  /// Ends a leg that starts at `now` at the next breakpoint, and marks those at its two ends.
  void limit(Leg<C>& leg, const C& now) const {
    if (times_.empty()) return;
    const auto [here, later] = std::equal_range(times_.begin(), times_.end(), now);
    leg.leaves_jump = here != later;
    if (leg.direction > 0 ? later == times_.end() : here == times_.begin()) return;
    const C& next = leg.direction > 0 ? *later : here[-1];
    leg.meets_jump = leg.direction * (leg.target - next) >= 0;
    if (leg.meets_jump) leg.target = next;
  }

  template <class Archive>
  void archive(Archive& ar) {
    ar.line("breakpoints");
    ar.length_of(times_);
    for (C& time : times_) ar(time);
    ar.require(std::is_sorted(times_.begin(), times_.end()), "its breakpoints are out of order");
  }

 private:
  std::vector<C> times_;  ///< rising
};

}  // namespace impetus::detail
