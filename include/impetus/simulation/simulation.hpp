#pragma once

#include <impetus/events/breakpoints.hpp>
#include <impetus/events/dispatcher.hpp>
#include <impetus/forces/evaluate.hpp>
#include <impetus/simulation/observers.hpp>
#include <impetus/steppers/adaptive.hpp>
#include <impetus/stepping/motion.hpp>
#include <tuple>

namespace impetus {

/// A state that moves under a force. It owns copies of both.
template <class S, ForceLike F, Stepper Options = Adaptive<>,
          detail::CollisionOptions Hard = detail::NoCollisions>
class Simulation {
  using T = typename S::Value;
  using C = Time<T>;
  using Motion = detail::Motion<S, F, Options, Hard>;
  using Phase = detail::Phase;

 public:
  /// With `Collisions`, bodies are hard spheres. Throws `std::invalid_argument` for a bad set-up.
  Simulation(S state, F force, Options stepper = {}, const Hard& collisions = {})
      : motion_(std::move(state), std::move(force), std::move(stepper), collisions) {
    if constexpr (Motion::Contacts::any) watch_for_events();
  }

  /// The present state. Inside an observer it is the sample.
  const S& state() const { return motion_.current(); }
  const F& force() const { return *motion_.force; }
  const Options& stepper() const { return motion_.stepper; }
  Energy<T> energy() const { return detail::checked_energy(state(), force()); }

  /// Lands exactly on `end`, forwards or backwards, unless an event stops it.
  /// Throws `IntegrationError` on a numerical failure.
  template <Observer<C>... Observers>
  Report advance_to(const C& end, Observers&&... observers) {
    return checked(try_advance_to(end, observers...));
  }

  /// The same, but a numerical failure is only reported.
  template <Observer<C>... Observers>
  [[nodiscard]] Report try_advance_to(const C& end, Observers&&... observers) {
    require_phase("advancing");
    return motion_.integrator.concluded([&] {
      detail::require_finite("the end time", end);
      return run(end, std::numeric_limits<std::int64_t>::max(), observers...);
    });
  }

  /// Takes `count` steps forwards. An event that changes the motion ends its step.
  template <Observer<C>... Observers>
  Report step(std::int64_t count = 1, Observers&&... observers) {
    require_phase("advancing");
    return checked(motion_.integrator.concluded([&] {
      if (count < 0)
        detail::refuse("the number of steps is ", count, ", but must be zero or more.");
      return run(std::numeric_limits<C>::infinity(), count, observers...);
    }));
  }

  /// Calls `change(state)`, and restarts the stepper from the result. If bodies are removed, the
  /// force follows the others to their new indices. If anything throws, nothing changes.
  template <std::invocable<S&> Change>
  void edit(Change&& change) {
    require_phase("edit", Phase::reporting_impact);
    S next = state();
    change(next);
    if (motion_.phase != Phase::idle && next.time() != state().time()) {
      detail::refuse("an edit during a run cannot change the time.");
    }
    motion_.set_state(next);
  }

  /// Calls `change(force)`, and restarts the stepper. If anything throws, nothing changes.
  template <std::invocable<F&> Change>
  void edit_force(Change&& change) {
    if (motion_.phase != Phase::acting) require_phase("edit_force", Phase::reporting_impact);
    F next = force();
    change(next);
    motion_.set_force(std::move(next));
  }

  /// Adds an event, and returns its number: 0 for the first, and so on.
  Index on(Event<S> event) {
    require_phase("adding an event");
    watch_for_events();
    return events_->add(std::move(event));
  }

  /// Removes an event. The others keep their numbers.
  void off(Index event) {
    require_phase("removing an event");
    watch_for_events();
    events_->remove(event);
  }

  /// Declares that the force jumps at this time. Steps land there, and each sees its own side.
  void add_breakpoint(const C& time) {
    if (motion_.phase != Phase::acting) require_phase("add_breakpoint", Phase::reporting_impact);
    breakpoints_.add(time);
    if (motion_.phase != Phase::idle) motion_.restart();
  }

 private:
  friend struct detail::Access;
  using Knot = detail::Knot<S>;
  using Show = std::function<void(const C&, const C&, const Knot*)>;

  /// The step, or the part of one up to or from an event, that observers are shown.
  class Step {
   public:
    Step(Motion& motion, const C& begin, const C& end, int direction, const Knot* event)
        : motion_(motion), begin_(begin), end_(end), direction_(direction), event_(event) {}
    const C& begin() const { return begin_; }
    const C& end() const { return end_; }
    /// Whether its end lies inside the stepper's step, as where an event is about to happen.
    bool ends_at_event() const { return event_ != nullptr || motion_.flying; }
    int order() const { return motion_.integrator.order(); }
    bool reaches(const C& t) const { return direction_ * (end_ - t) >= 0; }
    /// Valid until the next call.
    const S& state_at(const C& t) const {
      if (!(reaches(t) && direction_ * (t - begin_) >= 0)) {
        detail::refuse("t = ", t, " lies outside the step from ", begin_, " to ", end_, ".");
      }
      if (event_ != nullptr && t == end_) {
        event_->write(motion_.state);
      } else {
        motion_.move_to(t);
      }
      return motion_.state;
    }

   private:
    Motion& motion_;
    C begin_, end_;
    int direction_;
    const Knot* event_;
  };

  /// Marks a run, and however that ends leaves the last good state in place.
  class Running : detail::InPhase {
   public:
    explicit Running(Motion& motion) : InPhase(motion.phase, Phase::stepping), motion_(motion) {}
    ~Running() { motion_.integrator.read(motion_.state); }

   private:
    Motion& motion_;
  };

  template <class... Observers>
  Report run(const C end, std::int64_t steps, Observers&... observers) {
    auto& integrator = motion_.integrator;
    const C begin = state().time();
    const int direction = end < begin ? -1 : 1;
    std::tuple watches{observers.watch(begin, end)...};
    const auto for_watches = [&](auto visit) {
      std::apply([&](auto&... watch) { (visit(watch), ...); }, watches);
    };
    const auto show = [&](const C& from, const C& to, const Knot* event) {
      const Step step(motion_, from, to, direction, event);
      for_watches([&](auto& watch) { watch.observe(step); });
    };

    const Running running(motion_);
    Report report;
    show(begin, begin, nullptr);
    const bool scans = Motion::Contacts::any || (events_ && !events_->empty());
    const Show erased = scans ? Show(std::cref(show)) : Show();
    if (scans && begin != end) (this->*begin_events_)(erased, direction, report);
    while (report.status == Status::finished && report.steps < steps && integrator.time() != end) {
      const C now = integrator.time();
      detail::Leg<C> leg{
          .target = end, .pause = scans ? now : end, .steps = steps, .direction = direction};
      breakpoints_.limit(leg, now);
      for_watches([&](auto& watch) {
        const std::optional<C> next = watch.next();
        if (next && direction * (leg.pause - *next) > 0) leg.pause = *next;
      });
      report.status = motion_.run(leg, report);
      if (!report.ok()) break;
      if (scans) {
        (this->*scan_events_)(erased, report);
      } else {
        show(integrator.begin(), integrator.time(), nullptr);
      }
    }
    report.time = static_cast<double>(integrator.time());
    report.tolerance = integrator.tolerance();
    return report;
  }

  /// `run` reaches events through pointers, so that a program without any does not compile them.
  void watch_for_events() {
    static_assert(
        !detail::is_dual<T>,
        "impetus: derivatives cannot pass through events or collisions, whose times would move "
        "with the variables. Use a smooth force such as Hertz, or finite differences.");
    if (!events_) events_.emplace(state());
    begin_events_ = &Simulation::begin_events;
    scan_events_ = &Simulation::scan_events;
  }
  void begin_events(const Show& show, int direction, Report& report) {
    events_->begin(motion_, direction, report);
    if (report.impacts > 0) show(state().time(), state().time(), nullptr);
  }
  void scan_events(const Show& show, Report& report) { events_->scan(motion_, show, report); }

  static Report checked(const Report& report) {
    if (!report.ok()) throw IntegrationError(report);
    return report;
  }

  /// Throws unless the simulation is idle, or in the phase `allowed`.
  void require_phase(const char* what, Phase allowed = Phase::idle) const {
    if (motion_.phase == Phase::idle || motion_.phase == allowed) return;
    throw std::logic_error(detail::message(
        what, motion_.phase == Phase::stepping
                  ? " is not possible inside an observer."
                  : " is not possible inside this callback. An event's action changes the state "
                    "that it is given, or stops the run."));
  }

  Motion motion_;
  detail::Breakpoints<C> breakpoints_;
  std::optional<detail::Dispatcher<S>> events_;
  void (Simulation::*begin_events_)(const Show&, int, Report&) = nullptr;
  void (Simulation::*scan_events_)(const Show&, Report&) = nullptr;
};

/// Only here for its message.
template <class S, class F, class... Rest>
  requires(!ForceLike<F>)
Simulation(S, F, Rest...) -> Simulation<S, typename detail::NotAForce<F>::Type>;

}  // namespace impetus
