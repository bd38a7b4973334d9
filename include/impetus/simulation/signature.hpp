#pragma once

#include <impetus/steppers/choice.hpp>
#include <impetus/stepping/problem.hpp>
#include <impetus/stepping/settings.hpp>

// Code cannot be saved, so a checkpoint recognizes its stepper and its force by these.
namespace impetus::detail {

/// A stepper's name, and its settings that are above zero.
template <class T, class Options>
std::string stepper_text(const Options& options) {
  std::string text;
  if constexpr (requires { Options::name; }) {
    text = Options::name;
  } else {
    text = joined("order-", int{Options::Method::order});
  }
  const auto settings = settings_of<T>(options);
  const auto add = [&](const char* name, const auto& value) { text += setting_text(name, value); };
  add("step", settings.step);
  add("tolerance", settings.tolerance);
  add("position_tolerance", settings.position_tolerance);
  add("velocity_tolerance", settings.velocity_tolerance);
  add("variable_tolerance", settings.variable_tolerance);
  add("min_step", settings.min_step);
  add("max_step", settings.max_step);
  if constexpr (requires { Options::Method::settings_text(options); })
    text += Options::Method::settings_text(options);
  return text;
}

/// The accelerations at a state, body by body, and then the rates of its variables.
template <class S, class F>
std::vector<typename S::Value> fingerprint(const S& state, const F& force) {
  auto scratch = prepare(as_force(force), state);
  VectorsFor<S> a(state.size());
  std::vector<typename S::Value> rates(state.variable_count());
  evaluate_force(force, properties_of(state), scratch, static_cast<typename S::Value>(state.time()),
                 Access::positions(state), Access::velocities(state), a,
                 {Access::variables(state).data(), rates.data()});
  std::vector<typename S::Value> numbers;
  for (Index i = 0; i < state.size(); ++i) {
    for (int axis = 0; axis < S::dimensions; ++axis)
      numbers.push_back(is_finite(a(i, axis)) ? a(i, axis) : 0);
  }
  for (const auto& rate : rates) numbers.push_back(is_finite(rate) ? rate : 0);
  return numbers;
}

}  // namespace impetus::detail
