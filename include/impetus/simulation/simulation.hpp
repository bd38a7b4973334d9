#pragma once

#include <impetus/forces/evaluate.hpp>
#include <impetus/simulation/integrator.hpp>
#include <impetus/simulation/observers.hpp>
#include <impetus/steppers/adaptive.hpp>
#include <tuple>

namespace impetus {

/// A state that moves under a force. It owns copies of both.
template <class S, ForceLike F, Stepper Options = Adaptive<>>
class Simulation {
  using T = typename S::Value;
  using C = Time<T>;
  using Integrator = detail::Integrator<S, F, Options>;

 public:
  /// Throws `std::invalid_argument` for a bad set-up.
  Simulation(S state, F force, Options stepper = {})
      : state_(std::move(state)),
        force_(std::move(force)),
        stepper_(std::move(stepper)),
        integrator_(state_, *force_, stepper_) {}

  /// The present state. Inside an observer it is the sample.
  const S& state() const { return state_; }
  const F& force() const { return *force_; }
  const Options& stepper() const { return stepper_; }
  Energy<T> energy() const { return detail::checked_energy(state_, *force_); }

  /// Lands exactly on `end`, forwards or backwards. Throws `IntegrationError` on a numerical
  /// failure.
  template <Observer<C>... Observers>
  Report advance_to(const C& end, Observers&&... observers) {
    return checked(try_advance_to(end, observers...));
  }

  /// The same, but a numerical failure is only reported.
  template <Observer<C>... Observers>
  [[nodiscard]] Report try_advance_to(const C& end, Observers&&... observers) {
    detail::require_finite("the end time", end);
    return run(end, std::numeric_limits<std::int64_t>::max(), observers...);
  }

  /// Takes `count` steps forwards.
  template <Observer<C>... Observers>
  Report step(std::int64_t count = 1, Observers&&... observers) {
    if (count < 0) detail::refuse("the number of steps is ", count, ", but must be zero or more.");
    return checked(run(std::numeric_limits<C>::infinity(), count, observers...));
  }

  /// Calls `change(state)`, and restarts the stepper from the result. If bodies are removed, the
  /// force follows the others to their new indices. If anything throws, nothing changes.
  template <std::invocable<S&> Change>
  void edit(Change&& change) {
    require_idle("edit");
    S state = state_;
    change(state);
    if (same_bodies(state)) {
      integrator_ = Integrator(state, *force_, stepper_);
    } else {
      F force = *force_;
      detail::renumber(force, Renumbering(state_, state));
      adopt(state, std::move(force));
    }
    state_ = std::move(state);
  }

  /// Calls `change(force)`, and restarts the stepper. If anything throws, nothing changes.
  template <std::invocable<F&> Change>
  void edit_force(Change&& change) {
    require_idle("edit_force");
    F force = *force_;
    change(force);
    adopt(state_, std::move(force));
  }

 private:
  /// The step that observers are shown.
  class Step {
   public:
    Step(Simulation& owner, const C& begin, const C& end, int direction)
        : owner_(owner), begin_(begin), end_(end), direction_(direction) {}
    const C& begin() const { return begin_; }
    const C& end() const { return end_; }
    bool reaches(const C& t) const { return direction_ * (end_ - t) >= 0; }
    /// Valid until the next call.
    const S& state_at(const C& t) const {
      if (!(reaches(t) && direction_ * (t - begin_) >= 0)) {
        detail::refuse("t = ", t, " lies outside the step from ", begin_, " to ", end_, ".");
      }
      owner_.integrator_.read(owner_.state_, *owner_.force_, t);
      return owner_.state_;
    }

   private:
    Simulation& owner_;
    C begin_, end_;
    int direction_;
  };

  /// Marks a run, and however that ends leaves the last good state in place.
  class Running {
   public:
    explicit Running(Simulation& owner) : owner_(owner) { owner_.running_ = true; }
    Running(const Running&) = delete;
    Running& operator=(const Running&) = delete;
    ~Running() {
      owner_.integrator_.read(owner_.state_);
      owner_.running_ = false;
    }

   private:
    Simulation& owner_;
  };

  template <class... Observers>
  Report run(const C end, std::int64_t steps, Observers&... observers) {
    require_idle("advancing");
    const C begin = state_.time();
    const int direction = end < begin ? -1 : 1;
    std::tuple watches{observers.watch(begin, end)...};
    const auto for_watches = [&](auto visit) {
      std::apply([&](auto&... watch) { (visit(watch), ...); }, watches);
    };
    const auto show = [&](const Step& step) {
      for_watches([&](auto& watch) { watch.observe(step); });
    };

    const Running running(*this);
    Report report;
    show(Step(*this, begin, begin, direction));
    while (report.steps < steps && integrator_.time() != end) {
      C pause = end;
      for_watches([&](auto& watch) {
        const std::optional<C> next = watch.next();
        if (next && direction * (pause - *next) > 0) pause = *next;
      });
      report.status = integrator_.run(state_, *force_, {end, pause, steps, direction}, report);
      if (!report.ok()) break;
      show(Step(*this, integrator_.begin(), integrator_.time(), direction));
    }
    report.time = static_cast<double>(integrator_.time());
    return report;
  }

  static Report checked(const Report& report) {
    if (!report.ok()) throw IntegrationError(report);
    return report;
  }

  void require_idle(const char* what) const {
    if (running_)
      throw std::logic_error(detail::message(what, " is not possible inside an observer."));
  }

  /// Whether each body still has its index.
  bool same_bodies(const S& state) const {
    const Index count = state_.size();
    return count == 0 || (state.size() >= count && state.id(count - 1) == state_.id(count - 1));
  }

  void adopt(const S& state, F force) {
    integrator_ = Integrator(state, force, stepper_);
    force_.emplace(std::move(force));
  }

  S state_;
  std::optional<F> force_;  // Never empty: a lambda cannot be assigned, but can be made anew.
  Options stepper_;
  Integrator integrator_;
  bool running_ = false;
};

}  // namespace impetus
