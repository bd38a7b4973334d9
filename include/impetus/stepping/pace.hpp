#pragma once

#include <impetus/forces/force.hpp>
#include <impetus/stepping/controller.hpp>

namespace impetus::detail {

/// Tells when an adaptive stepper crawls on a noisy force.
///
/// A few jumps are best resolved, at some tens of short steps each. So it judges only a long run of
/// steps, the longer the cheaper they are.
class Pace {
 public:
  /// Records a step of length h, to `point`.
  template <class P>
  void note(double h, const P& point) {
    const auto largest = [](const auto& field) {
      typename std::remove_cvref_t<decltype(field)>::Element found(0);
      field.for_each([&](Index e) { found = max(found, abs(field[e])); });
      return largest_lane(found);
    };
    speed_ = std::max(speed_, largest(point.v));
    acceleration_ = std::max(acceleration_, largest(point.a));
    covered_ += h;
    ++steps_;
  }

  /// Whether a whole run of steps has been `patience` times shorter than smooth motion would need,
  /// and `noise()` is large enough to be the cause.
  template <class Controller, class GetNoise>
  bool crawls(Index bodies, const Controller& controller, double patience, const GetNoise& noise) {
    if (steps_ < std::max<Index>(50, 50'000 / std::max<Index>(bodies, 1))) return false;
    const Pace run = std::exchange(*this, {});
    const double mean = run.covered_ / static_cast<double>(run.steps_);
    if (patience * mean >=
        controller.first_step({.v = run.speed_, .a_change = run.acceleration_}, 0))
      return false;
    const Noise found = noise();
    return 100 * mean * (found.jump + found.relative * run.acceleration_) >
           controller.tolerance() * run.speed_;
  }

  void archive(auto& ar) { ar(steps_, covered_, speed_, acceleration_); }

 private:
  Index steps_ = 0;
  double covered_ = 0;
  double speed_ = 0;
  double acceleration_ = 0;
};

}  // namespace impetus::detail
