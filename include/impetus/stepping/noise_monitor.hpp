#pragma once

#include <impetus/forces/force.hpp>
#include <impetus/stepping/controller.hpp>

namespace impetus::detail {

/// Tells when a noisy force has slowed an adaptive stepper down.
///
/// A few jumps are best resolved, at some tens of short steps each. So it judges only a long run of
/// steps, the longer the cheaper they are.
class NoiseMonitor {
 public:
  /// Records a step of length h, with the largest velocity and acceleration at its end.
  void note(double h, const Magnitudes<double>& end) {
    speed_ = std::max(speed_, end.v);
    acceleration_ = std::max(acceleration_, end.a);
    covered_ += h;
    ++steps_;
  }

  /// Whether a whole run of steps has been `patience` times shorter than smooth motion would need,
  /// and `noise()` is large enough to be the cause.
  template <class Controller, class GetNoise>
  bool has_slowed(Index bodies, const Controller& controller, double tolerance, double patience,
                  const GetNoise& noise) {
    if (steps_ < std::max<Index>(50, 50'000 / std::max<Index>(bodies, 1))) return false;
    const NoiseMonitor run = std::exchange(*this, {});
    const double mean = run.covered_ / static_cast<double>(run.steps_);
    if (patience * mean >=
        controller.first_step({.v = run.speed_, .a = run.acceleration_}, tolerance, 0))
      return false;
    const Noise found = noise();
    return 100 * mean * (found.jump + found.relative * run.acceleration_) > tolerance * run.speed_;
  }

  void archive(auto& ar) {
    ar.line("noise");
    ar(steps_, covered_, speed_, acceleration_);
  }

 private:
  Index steps_ = 0;
  double covered_ = 0;
  double speed_ = 0;
  double acceleration_ = 0;
};

}  // namespace impetus::detail
