#pragma once

#include <impetus/analysis/sensitivities.hpp>
#include <impetus/stepping/roots/stretch.hpp>

namespace impetus {

/// The times of `lyapunov_exponent` and `megno`, s.
struct LyapunovOptions {
  double duration = detail::unset;  ///< over which the growth is averaged
  double transient = 0;             ///< before that, in which the motion and the tangent settle
};

namespace detail {

/// A variable that has no rate is a parameter. A change of it would never fade, and so hide every
/// negative exponent.
template <class S>
void drop_constants(S& state, const S& before) {
  for (Index k = 0; k < state.variable_count(); ++k) {
    if (is_zero(typename S::Value(state.variable(k) - before.variable(k))))
      state.set_variable(k, state.variable(k).value);
  }
}

/// The change of velocity that counts as much as the change `length` of position, so that no result
/// depends on the unit of time. That change has given one of `gain` in the short time `stretch`.
template <class T>
T unit_of_speed(T length, T gain, double stretch, double span) {
  return std::max(std::sqrt(gain / static_cast<T>(stretch)) * std::sqrt(length),
                  length / static_cast<T>(span));
}

/// A run that carries an infinitesimal change of its start, and keeps that within range.
template <class T, int Dim, int N, class F, class Options>
class TangentRun {
  using Varied = State<Dual<T>, Dim, N>;

 public:
  /// It runs through the transient. `caller` is for messages.
  TangentRun(const char* caller, const State<T, Dim, N>& start, const F& force,
             const Options& stepper, const LyapunovOptions& options)
      : caller_(caller),
        units_(units_of(start)),
        first_(cast<Dual<T>>(start)),
        sim_{first_, force, stepper} {
    require_positive(joined("the duration of ", caller).c_str(), options.duration);
    require_non_negative(joined("the transient of ", caller).c_str(), options.transient);
    const double span = options.transient + options.duration;
    stretch_ = span * 0x1p-24;
    survey(span);
    seed();
    rescale();
    advance_by(options.transient);
    growth_ = 0;
  }

  Time<T> time() const { return sim_.state().time(); }

  /// The logarithm of the tangent's growth since the transient, at the present state or a sample.
  T growth() const { return growth_ + std::log(square(sim_.state())) / 2; }

  /// In stretches as long as keep the tangent well within range.
  void advance_by(double span, auto&&... observers) {
    for (const Time<T> end = time() + span; time() < end;) {
      sim_.advance_to(std::min<Time<T>>(end, time() + stretch_), observers...);
      const T gain = rescale();
      growth_ += gain;
      stretch_ *= std::abs(gain) > 8 ? 0.5 : std::abs(gain) < 2 ? 2 : 1;
    }
  }

 private:
  /// The first tangent shares no symmetry with the system.
  void seed() {
    T phase = 0;
    for_tangent(first_, [&](T& x, const T& unit) {
      phase += 1;
      x = unit * std::sin(phase * phase);
    });
    if (phase == 0) refuse(caller_, " needs a variable, or a body that is free to move.");
    // The tangent comes by an edit, so that it changes no rod's length.
    sim_.edit([&](Varied& state) { state = first_; });
  }

  /// Finds the unit of the velocities from a short run.
  void survey(double span) {
    const Index half = Dim * first_.size();
    if (half == 0) return;
    units_.segment(half, half).setZero();
    seed();
    const Varied before = sim_.state();
    const double stretch = std::max<double>(stretch_, 64 * time_slack(time(), time()));
    sim_.advance_to(time() + stretch);
    T gain = 0;
    for (Index k = half; k < 2 * half; ++k)
      gain = std::max(
          gain, std::abs((coordinate(sim_.state(), k) - coordinate(before, k)).derivatives[0]));
    units_.segment(half, half).setConstant(unit_of_speed(units_[0], gain, stretch, span));
  }

  /// Calls `visit(entry, unit)`.
  void for_tangent(auto& state, const auto& visit) const {
    const Index half = Dim * state.size();
    for (Index k = 0; k < 2 * half + state.variable_count(); ++k) {
      if (k >= 2 * half || !state.pinned(k % half / Dim))
        visit(coordinate(state, k).derivatives[0], units_[k]);
    }
  }

  T square(const Varied& state) const {
    T sum = 0;
    for_tangent(state, [&](const T& x, const T& unit) { sum += (x / unit) * (x / unit); });
    return sum;
  }

  /// Returns the logarithm of the tangent's length, and makes that 1.
  T rescale() {
    T length = 0;
    sim_.edit([&](Varied& state) {
      if (state.time() != first_.time() && !std::exchange(moved_, true))
        drop_constants(state, first_);
      length = std::sqrt(square(state));
      if (length == 0) refuse(caller_, " finds that nothing moves.");
      for_tangent(state, [&](T& x, const T& /*unit*/) { x /= length; });
      if (!moved_) first_ = state;
    });
    return std::log(length);
  }

  const char* caller_;
  Vec<T, Dynamic> units_;  ///< in which each coordinate's change counts
  Varied first_;
  Simulation<Varied, F, Options> sim_;
  bool moved_ = false;
  double stretch_ = 0;
  T growth_ = 0;
};

}  // namespace detail

/// The largest Lyapunov exponent, 1/s: the mean rate at which the logarithm of an infinitesimal
/// change of the start grows (G. Benettin et al., Meccanica 15 (1980) 9-30).
template <std::floating_point T, int Dim, int N, ForceLike F, Stepper Options>
T lyapunov_exponent(const State<T, Dim, N>& start, const F& force, const Options& stepper,
                    const LyapunovOptions& options) {
  detail::TangentRun run("lyapunov_exponent()", start, force, stepper, options);
  run.advance_by(options.duration);
  return run.growth() / static_cast<T>(options.duration);
}

/// The mean exponential growth of nearby orbits, averaged over time (P. Cincotta and C. Simo,
/// Astron. Astrophys. Suppl. 147 (2000) 205). It tends to 2 for quasi-periodic motion, to 0 where
/// all periods are the same, and in chaos grows as half the Lyapunov exponent times the duration.
template <std::floating_point T, int Dim, int N, ForceLike F, Stepper Options>
T megno(const State<T, Dim, N>& start, const F& force, const Options& stepper,
        const LyapunovOptions& options) {
  detail::TangentRun run("megno()", start, force, stepper, options);
  // By parts, the two integrals of its definition are one of the growth, with the weight
  // d(2 u log u) at the fraction u of the duration. Each of these cells has one sample, at a place
  // that keeps time with no orbit. They leave a scatter of about 0.01.
  constexpr int cells = 4096;
  const auto edge = [](double k) { return k * k / cells / cells; };
  const auto weight_up_to = [&](int k) { return k == 0 ? 0 : 2 * edge(k) * std::log(edge(k)); };
  detail::Scatter scatter;
  std::vector<Time<T>> times(cells);
  for (int k = 0; k < cells; ++k) times[k] = run.time() + edge(k + scatter()) * options.duration;
  double sum = 0;
  int taken = 0;
  const auto add = [&](const auto& state) {
    for (; taken < cells && times[taken] <= state.time(); ++taken)
      sum += (weight_up_to(taken + 1) - weight_up_to(taken)) * static_cast<double>(run.growth());
  };
  run.advance_by(options.duration, at_times<Time<T>>(times, add));
  return static_cast<T>(sum);
}

}  // namespace impetus
