#pragma once

#include <impetus/stepping/clock.hpp>
#include <impetus/stepping/controller.hpp>
#include <impetus/stepping/pace.hpp>
#include <impetus/stepping/report.hpp>
#include <impetus/stepping/settings.hpp>

namespace impetus::detail {

/// One request for steps.
template <class C>
struct Leg {
  C target;            ///< land here and return; may be infinite
  C pause;             ///< return after the step that reaches this, without shortening it
  std::int64_t steps;  ///< return once the report counts this many
  int direction;
  bool leaves_jump = false;  ///< the force jumps at the start
  bool meets_jump = false;   ///< the force jumps at the target
};

/// A time just to one side of t, even once it is rounded to T.
template <class T>
Time<T> just_beside(const Time<T>& t, int side) {
  using C = Time<T>;
  return t + side * (C(2 * epsilon<T>) * abs(t) + static_cast<C>(std::numeric_limits<T>::min()));
}

/// Where to evaluate the force for the end of a step that lands on a leg's target.
template <class T>
Time<T> landing_time(const Leg<Time<T>>& leg) {
  return leg.meets_jump ? just_beside<T>(leg.target, -leg.direction) : leg.target;
}

/// Zero times a finite number is zero, and times any other is NaN.
template <class P>
IMPETUS_DETAIL_INLINE auto zero_if_finite(const P& point) {
  using L = typename decltype(P::q)::Element;
  L probe(0);
  point.q.for_each(
      [&](Index e) { probe = mul_add(L(0), L(point.q[e] + point.v[e] + point.a[e]), probe); });
  return probe;
}

/// The loop of one method over one shape of field. Every step of a simulation is taken by the same
/// compiled function, so that no observer can change a rounding.
template <Method M, class Vectors, bool Fixed, bool Adapts>
class Engine {
  using T = typename Vectors::Value;
  using C = Time<T>;
  using R = Measure<T>;
  using Error = StepErrorOf<T>;
  using Worker = typename M::template Worker<Vectors>;
  using P = Point<Vectors, typename MemoryOf<Worker>::Type>;
  static constexpr int error_order = [] {
    if constexpr (Adapts) {
      static_assert(M::error_order > 0,
                    "impetus: this method has no error estimate: give it a step.");
      return M::error_order;
    }
    return 1;
  }();

  static constexpr bool dense =
      !Fixed && requires(Worker& worker, P& point) { worker.interpolate(T(), T(), point, point); };

 public:
  static constexpr int order = M::order;

  Engine(const StepSettings<C>& settings, Index bodies)
      : settings_(settings),
        bodies_(bodies),
        worker_(bodies),
        blank_(bodies),
        now_(bodies),
        other_(bodies),
        sample_(bodies),
        controller_(
            {settings.tolerance, settings.position_tolerance, settings.velocity_tolerance}) {}

  /// Starts again from these values. The length of an adaptive step may be kept as a first guess.
  template <class Source>
  void restart(const C& time, const Source& q, const Source& v, bool keep_step) {
    now_.q.assign(q, bodies_);
    now_.v.assign(v, bodies_);
    now_.memory = blank_;
    if (!keep_step) {
      wanted_ = settings_.first_step;
    } else if (time_ != begin_) {
      wanted_ = min(wanted_, abs(C(time_ - begin_)));
    }
    begin_ = time_ = time;
    direction_ = 0;
  }

  double tolerance() const { return settings_.tolerance; }
  const C& time() const { return time_; }
  /// The start of the last step.
  const C& begin() const { return begin_; }

  template <class System>
  Status run(System& f, const Leg<C>& leg, Report& report) {
    if ((direction_ != leg.direction || leg.leaves_jump) && !prime(f, leg))
      return Status::non_finite;
    if constexpr (Fixed) {
      if (!Adapts || settings_.step > 0)
        return as_kernel<T>([&] { return run_fixed(f, leg, report); });
    }
    if constexpr (Adapts) return as_kernel<T>([&] { return run_adaptive(f, leg, report); });
  }

  /// All that the next step reads, beside the state.
  template <class Archive>
  void archive(Archive& ar) {
    static_assert(
        requires { now_.memory.archive(ar); },
        "impetus: for checkpoints, a method's Memory needs a member "
        "`void archive(auto& ar) { ar(its, members); }`.");
    if (settings_.step == 0) {
      double tolerance = settings_.tolerance;
      ar.line("pace");
      ar(tolerance);
      ar.require(tolerance > 0 && tolerance < 1, "its tolerance is out of range");
      set_tolerance(tolerance);
      pace_.archive(ar);
    }
    ar.line("step");
    ar(direction_, begin_, wanted_);
    ar.require(direction_ >= -1 && direction_ <= 1 && wanted_ >= 0, "its next step makes no sense");
    if (direction_ == 0) return;
    if (settings_.step > 0) {
      ar(grid_.origin, grid_.count);
      grid_.step = direction_ * settings_.step;
      ar.require(grid_.count >= 0 && grid_.count < std::int64_t{1} << 62 &&
                     abs(C(grid_.after(grid_.count) - time_)) <= settings_.step,
                 "its count of steps does not match its time");
    } else {
      ar(clock_.carry);
      ar.require(abs(clock_.carry) <= 4 * time_slack(begin_, time_),
                 "its clock's carry is too large");
      controller_.archive(ar);
    }
    ar.line("accelerations");
    ar(now_.a);
    ar.line("memory");
    now_.memory.archive(ar);
  }

  /// The point at the end of the last step.
  const P& end() const { return now_; }

  /// The point at a time within the last step: from the method's dense output, or else a shorter
  /// step from the same start, which is as accurate. Nothing that the next step reads is touched.
  template <class System>
  const P& at(System& f, const C& t) {
    const C slack = min(time_slack(t, t), C(abs(C(time_ - begin_)) / 1024));
    if (abs(C(t - time_)) <= slack) return now_;
    if (abs(C(t - begin_)) <= slack) return other_;
    const T length = static_cast<T>((t - begin_) - begin_carry_);
    if constexpr (dense) {
      const T h = static_cast<T>(last_length_);
      if (!prepared_) worker_.prepare_samples(f, {begin_, time_, h}, other_, now_, sample_);
      prepared_ = true;
      worker_.interpolate(length, h, other_, sample_);
    }
    const Error error =
        dense ? Error{} : attempt(f, {begin_, t, length, settings_.tolerance}, other_, sample_);
    if (!error.converged || !finite(sample_)) {
      throw IntegrationError(
          {.status = error.converged ? Status::non_finite : Status::no_convergence,
           .time = static_cast<double>(t)});
    }
    return sample_;
  }

 private:
  IMPETUS_DETAIL_INLINE static bool finite(const P& point) {
    const auto probe = zero_if_finite(point);
    return is_dual<T> ? is_finite(probe) : all(probe == 0);
  }

  template <class System>
  IMPETUS_DETAIL_COLD bool prime(System& f, const Leg<C>& leg) {
    now_.memory = blank_;
    f(leg.leaves_jump ? just_beside<T>(time_, leg.direction) : time_, now_.q, now_.v, now_.a);
    if (!finite(now_)) return false;
    direction_ = leg.direction;
    grid_ = {time_, leg.direction * settings_.step, 0};
    clock_ = {};
    if constexpr (Adapts) {
      other_.a.fill(0);
      const Magnitudes start = magnitudes(now_, other_);
      controller_.restart(start);
      if (wanted_ == 0) {
        const C guess(least_of(
            controller_.first_step(start, static_cast<double>(abs(C(leg.target - time_))))));
        wanted_ = max(guess, C(1024 * shortest()));
      }
    }
    return true;
  }

  /// The shortest step that the clock resolves.
  C shortest() const { return 2 * time_slack(time_, time_) + C(1e-290); }

  template <class System>
  Error attempt(System& f, const Interval<T>& interval, const P& from, P& to) {
    return as_kernel<T>([&]() -> Error {
      const auto [position, velocity, converged] = worker_.step(f, interval, from, to);
      return {position, velocity, converged};
    });
  }

  template <class System>
  IMPETUS_DETAIL_INLINE Status run_fixed(System& f, const Leg<C> leg, Report& report) {
    if (settings_.step < shortest()) return Status::step_underflow;
    const auto landing = grid_.landing(leg.target);
    const C last = landing_time<T>(leg);
    // Tiny fields are worked on as local copies, which stay in registers from step to step.
    std::conditional_t<Vectors::tiny, Worker, Worker&> worker = worker_;
    std::conditional_t<Vectors::tiny, P, P&> now = now_;
    std::conditional_t<Vectors::tiny, P, P&> next = other_;
    do {
      const Stride<C> stride = grid_.count == landing.count
                                   ? landing.stride
                                   : Stride<C>{grid_.after(grid_.count + 1), grid_.step, false};
      const Interval<T> interval{time_, stride.lands ? last : stride.end,
                                 static_cast<T>(stride.length)};
      if (!worker.step(f, interval, std::as_const(now), next).converged)
        return Status::no_convergence;
      if (!finite(next)) return Status::non_finite;
      if constexpr (Vectors::tiny) {
        other_ = now;
        now_ = now = next;
      } else {
        std::swap(now, next);
      }
      begin_ = std::exchange(time_, stride.end);
      ++grid_.count;
      ++report.steps;
      if (stride.lands) {
        if (!landing.on_grid) grid_ = {time_, grid_.step, 0};
        break;
      }
    } while (report.steps < leg.steps && leg.direction * (leg.pause - time_) > 0);
    return Status::finished;
  }

  template <class System>
  IMPETUS_DETAIL_INLINE Status run_adaptive(System& f, const Leg<C> leg, Report& report) {
    while (true) {
      if (report.steps + report.rejected_steps >= settings_.max_steps) return Status::step_limit;
      if constexpr (System::traits.noisy) {
        if (crawls(f) && !yield()) return Status::noisy_force;
      }
      const C least = max(settings_.min_step, shortest());
      wanted_ = min(max(wanted_, least), settings_.max_step);
      if (wanted_ < least) return Status::step_underflow;
      const Stride<C> stride = clock_.template next<T>(
          time_, leg.target, C(leg.direction * wanted_), settings_.max_step);
      const C length = abs(stride.length);
      const auto h = static_cast<double>(length);
      const Error error = attempt(f,
                                  {time_, stride.lands ? landing_time<T>(leg) : stride.end,
                                   static_cast<T>(stride.length), controller_.tolerance()},
                                  now_, other_);
      const Magnitudes end = magnitudes(other_, now_);
      const bool usable = finite(other_) && is_finite(stride.end);
      R excess = usable && error.converged
                     ? controller_.excess(error, end, h, static_cast<double>(time_))
                     : R(unset);
      // From rest, a first motion has no scale but its own, which no short step can beat.
      if (any(excess > R(1)) &&
          length < 1024 * time_slack(time_, is_finite(leg.target) ? leg.target : C(1))) {
        excess = select(controller_.at_rest(), min(excess, R(1)), excess);
      }
      if (!all(excess <= R(1))) {
        ++report.rejected_steps;
        if (min(length, wanted_) <= least)
          return usable ? Status::step_underflow : Status::non_finite;
        wanted_ = min(length, wanted_) * C(least_of(controller_.reject(excess)));
        continue;
      }
      const bool shortened = length < wanted_ * C(0.99);
      if (shortened) controller_.break_trend();
      if constexpr (System::traits.noisy) {
        if (!shortened && wanted_ < settings_.max_step) pace_.note(h, other_);
      }
      const C factor(least_of(controller_.accept(excess, end, h, static_cast<double>(stride.end))));
      wanted_ = shortened && factor > 1 ? max(wanted_, C(length * factor)) : C(length * factor);
      begin_carry_ = clock_.carry;
      last_length_ = stride.length;
      prepared_ = false;
      clock_.advance(time_, stride);
      std::swap(now_, other_);
      begin_ = std::exchange(time_, stride.end);
      if (++report.steps >= leg.steps || stride.lands || leg.direction * (leg.pause - time_) <= 0) {
        return Status::finished;
      }
    }
  }

  template <class System>
  IMPETUS_DETAIL_NOINLINE bool crawls(System& f) {
    return pace_.crawls(bodies_, controller_, settings_.yields ? 2 : 20,
                        [&] { return f.noise(static_cast<T>(time_), now_.q, now_.v); });
  }

  /// Loosens a tolerance that the user did not name, as far as makes sense.
  bool yield() {
    if (settings_.yields) set_tolerance(std::min(100 * settings_.tolerance, 1e-2));
    return settings_.yields;
  }

  void set_tolerance(double tolerance) {
    settings_.tolerance = tolerance;
    controller_ = controller_.with_tolerance(tolerance);
  }

  StepSettings<C> settings_;
  Index bodies_;
  Worker worker_;
  typename MemoryOf<Worker>::Type blank_;
  P now_;
  P other_;  ///< the trial during a step, and after it the step's start
  P sample_;
  C time_ = 0;
  C begin_ = 0;
  C begin_carry_ = 0;
  C last_length_ = 0;
  bool prepared_ = false;  ///< whether the dense output is that of the last step
  int direction_ = 0;      ///< 0 until `now_` has its accelerations
  FixedClock<C> grid_;
  AdaptiveClock<C> clock_;
  C wanted_ = 0;  ///< the length of the next adaptive step
  Controller<T, error_order> controller_;
  Pace pace_;
};

}  // namespace impetus::detail
