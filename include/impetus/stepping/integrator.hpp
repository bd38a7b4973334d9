#pragma once

#include <impetus/steppers/adaptive.hpp>
#include <impetus/stepping/engine.hpp>
#include <impetus/stepping/system.hpp>
#include <variant>

namespace impetus::detail {

/// The engine that suits a stepper and the present bodies, with the force's scratch.
/// With `Fixed`, it keeps to the shape of the state's own fields.
template <class S, ForceLike F, Stepper Options, bool Fixed>
class Integrator {
  using T = typename S::Value;
  using C = Time<T>;
  using M = typename Options::Method;
  using Function = System<F, S>;

  static_assert(
      M::accepts_velocity || !Function::uses_velocity,
      "impetus: this stepper would lose its order on a force that depends on velocity. Use "
      "Adaptive, or at a fixed step GaussLegendre, Rk4 or VelocityVerlet.");

  static_assert(
      !(is_dual<T> && Function::traits.noisy),
      "impetus: derivatives cannot pass through a force that jumps or is approximate. Use "
      "all_pairs() with a smooth law.");

  template <int N>
  using ChoiceFor = Choice<Options, T, N, Function::traits>;
  template <class Chosen, int N>
  using EngineFor =
      Engine<Chosen, Field<T, S::dimensions, N>, HasStep<Options>, HasTolerance<Options>>;

  /// A state of run-time size that holds one body runs as if its type said so, in the last engine.
  static constexpr bool narrows = S::capacity == Dynamic && !Fixed;
  template <class... Methods, class ForOne>
  static auto engines(MethodList<Methods...>, MethodList<ForOne>)
      -> std::conditional_t<narrows,
                            std::variant<EngineFor<Methods, S::capacity>..., EngineFor<ForOne, 1>>,
                            std::variant<EngineFor<Methods, S::capacity>...>>;
  using Engines = decltype(engines(typename ChoiceFor<S::capacity>::Methods{},
                                   typename ChoiceFor<1>::Methods{}));

 public:
  /// Checks the set-up, and starts at `state`.
  Integrator(const S& state, const F& force, const Options& options)
      : scratch_(prepare(as_force(force), state)),
        watcher_scratch_(scratch_),
        engine_(choose(settings_for(state, force, options), state.size())) {
    restart(state, false);
  }

  /// Starts again from new positions, velocities or time of the same bodies.
  void restart(const S& state, bool keep_step) {
    visit([&](auto& engine) {
      engine.restart(state.time(), Access::positions(state), Access::velocities(state), keep_step);
    });
  }

  Status run(const S& state, const F& force, const Leg<C>& leg, Report& report) {
    Function f{force, Access::properties(state), scratch_};
    const Status status = visit([&](auto& engine) { return engine.run(f, leg, report); });
    report.force_evaluations += f.evaluations;
    return status;
  }

  /// Returns `call()`. Scratch that other processes share has `conclude(failure)`, by which a call
  /// ends alike on all of them.
  template <class Call>
  Report concluded(const Call& call) {
    const auto conclude = [&](const std::exception_ptr& failure) {
      for_memories(
          [&](auto& memory) {
            if constexpr (requires { memory.conclude(failure); }) memory.conclude(failure);
          },
          scratch_);
    };
    Report report;
    try {
      report = call();
    } catch (...) {
      conclude(std::current_exception());
      throw;
    }
    conclude(nullptr);
    return report;
  }

  int order() {
    return visit([](auto& engine) { return engine.order; });
  }
  double tolerance() {
    return visit([](auto& engine) { return engine.tolerance(); });
  }
  C begin() {
    return visit([](auto& engine) { return engine.begin(); });
  }
  C time() {
    return visit([](auto& engine) { return engine.time(); });
  }

  template <class Archive>
  void archive(Archive& ar) {
    visit([&](auto& engine) { engine.archive(ar); });
    for_memories([&](auto& memory) { memory.archive(ar); }, scratch_);
  }

  /// Sets `state` to the end of the last step.
  void read(S& state) {
    visit([&](auto& engine) { write(state, engine.time(), engine.end()); });
  }

  /// Sets `state` to a time within the last step.
  void read(S& state, const F& force, const C& t) {
    Function f = watcher(state, force);
    visit([&](auto& engine) { write(state, t, engine.at(f, t)); });
  }

  /// Sets `knot` likewise.
  template <class Knot>
  void read(const S& state, const F& force, const C& t, Knot& knot) {
    Function f = watcher(state, force);
    visit([&](auto& engine) {
      const auto& point = engine.at(f, t);
      knot.t = t;
      knot.q.assign(point.q, state.size());
      knot.v.assign(point.v, state.size());
      knot.a.assign(point.a, state.size());
    });
  }

  /// The accelerations at `state`.
  void evaluate(const S& state, const F& force, Field<T, S::dimensions, S::capacity>& a) {
    Function f = watcher(state, force);
    f(state.time(), Access::positions(state), Access::velocities(state), a);
  }

 private:
  static StepSettings<C> settings_for(const S& state, const F& force, const Options& options) {
    StepSettings<C> settings = settings_of<T>(options);
    if constexpr (Function::traits.noisy && HasTolerance<Options>) {
      allow_for_noise(settings, noise_of(as_force(force), view_of(state)).relative);
    }
    return settings;
  }

  /// Each sample starts from what the steps remember, so no sample can change another's rounding.
  Function watcher(const S& state, const F& force) {
    for_memories([](auto& own, auto& steps) { own.follow(steps); }, watcher_scratch_, scratch_);
    return {force, Access::properties(state), watcher_scratch_};
  }

  template <std::size_t I = 0>
  static Engines choose(const StepSettings<C>& settings, Index bodies) {
    constexpr std::size_t last = std::variant_size_v<Engines> - 1;
    if constexpr (I < last) {
      if ((narrows && bodies == 1) ||
          ChoiceFor<S::capacity>::choose(bodies, settings.tolerance) != I) {
        return choose<I + 1>(settings, bodies);
      }
    }
    return Engines(std::in_place_index<I>, settings, bodies);
  }

  template <class Visit>
  decltype(auto) visit(Visit&& visitor) {
    return std::visit(visitor, engine_);
  }

  template <class P>
  static void write(S& state, const C& t, const P& point) {
    Access::time(state) = t;
    Access::positions(state).assign(point.q, state.size());
    Access::velocities(state).assign(point.v, state.size());
  }

  typename Function::Scratch scratch_;
  typename Function::Scratch watcher_scratch_;  ///< so that samples never disturb the steps' own
  Engines engine_;
};

}  // namespace impetus::detail
