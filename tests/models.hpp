#pragma once

#include "support.hpp"

// One law with many terms serves most tests, since each new type of force compiles a new stepper.

/// F = constant + ramp t - stiffness x + drive sin 2t, in one dimension.
struct Model {
  double constant = 0;
  double ramp = 0;
  double stiffness = 0;
  double drive = 0;
  /// Adds a nonlinear, time-dependent term whose exact solution is x = m cos t.
  bool contrived = false;
  /// The force acts from `on` up to `off`.
  double on = -infinity;
  double off = infinity;
  /// It throws when asked outside these times.
  double earliest = -infinity;
  double latest = infinity;
  /// It is NaN beyond this |x|.
  double reach = infinity;

  static constexpr bool on_each_body = true;
  static constexpr bool conservative = false;

  template <class S>
  S operator()(const BodyState<S, 1>& body) const {
    const S& t = body.time;
    const S& x = body.position[0];
    if (any(t < earliest || t > latest)) throw std::domain_error("outside the allowed times");
    S force = constant + ramp * t - stiffness * x;
    if (drive != 0) force += drive * sin(2 * t);
    if (contrived) {
      const S exact = body.mass * cos(t);
      force += exact * exact * exact - x * x * x - body.mass * exact;
    }
    return select(abs(x) > reach, S(not_a_number), select(t >= on && t < off, force, S(0)));
  }
};

/// The same, less damping times the velocity's excess over that of the contrived solution.
struct DampedModel {
  Model model;
  double damping = 0;

  static constexpr bool on_each_body = true;
  static constexpr bool conservative = false;

  template <class S>
  S operator()(const BodyState<S, 1>& body, const Vec<S, 1>& v) const {
    return model(body) - damping * (model.contrived ? S(v[0] + body.mass * sin(body.time)) : v[0]);
  }
};

/// Room for two bodies keeps the fields in plain numbers, which compile fastest.
using Line = State<double, 1, 2>;

inline Line one_body(double x, double v, double mass = 1) {
  Line state;
  state.add({.mass = mass, .position = {x}, .velocity = {v}});
  return state;
}

inline double x_of(const auto& state, Index i = 0) { return state.position(i)[0]; }
inline double v_of(const auto& state, Index i = 0) { return state.velocity(i)[0]; }
