#pragma once

#include <impetus/stepping/extension.hpp>
#include <vector>

namespace impetus::detail {

/// The times at which the force is known to jump.
template <class S>
class Breakpoints final : public Extension<S> {
  using C = Time<typename S::Value>;

 public:
  Breakpoints() : Extension<S>(&type_tag<Breakpoints>) {}
  Cloned<Extension<S>> clone(Room* rooms) const override {
    return clone_of<Extension<S>>(*this, rooms);
  }

  void add(const C& time) {
    require_finite("a breakpoint", time);
    const auto place = std::lower_bound(times_.begin(), times_.end(), time);
    if (place == times_.end() || *place != time) times_.insert(place, time);
  }

  /// Ends the steps at the next breakpoint, and marks those at their two ends.
  void limit(StepRequest<C>& request, const C& now) override {
    const auto [here, later] = std::equal_range(times_.begin(), times_.end(), now);
    request.leaves_jump = request.leaves_jump || here != later;
    if (request.direction > 0 ? later == times_.end() : here == times_.begin()) return;
    const C& coming = request.direction > 0 ? *later : here[-1];
    if (request.direction * (request.target - coming) < 0) return;
    request.meets_jump = true;
    request.target = coming;
  }

  void archive(Archive& ar) override {
    if (!ar.section("breakpoints", !times_.empty())) return times_.clear();
    ar.line("breakpoints");
    ar.length_of(times_);
    for (C& time : times_) ar(time);
    ar.require(std::is_sorted(times_.begin(), times_.end()), "its breakpoints are out of order");
  }

 private:
  std::vector<C> times_;  ///< rising
};

}  // namespace impetus::detail
