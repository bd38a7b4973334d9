#pragma once

#include <impetus/stepping/engine.hpp>
#include <impetus/stepping/problem.hpp>

namespace impetus::detail {

/// An engine with its method. It keeps the points at both ends of a step, in `Fields` that may be
/// narrower than the state's own. `Fixed` and `Adapts` say which kinds of step it can take.
template <class S, Method M, class Fields, class Posed, bool Fixed, bool Adapts>
class MethodEngine final : public Engine<S> {
  using Base = Engine<S>;
  using Base::members;
  using Base::present_;
  using Base::settings_;
  using Base::span_;
  using typename Base::C;
  using typename Base::Flags;
  using typename Base::GridPlan;
  using typename Base::R;
  using typename Base::Shared;
  using typename Base::Span;
  using typename Base::T;
  using typename Base::Trial;
  using typename Base::U;
  using typename Base::Vectors;
  using Error = StepErrorOf<T>;
  using Worker = typename M::template Worker<Fields>;
  using Memory = typename MemoryOf<Worker>::Type;
  using P = Point<Fields, Memory>;

  static constexpr int error_order = [] {
    if constexpr (Adapts) {
      static_assert(M::error_order > 0,
                    "impetus: this method has no error estimate: give it a step.");
      return M::error_order;
    }
    return 1;
  }();
  static constexpr double noise_gain = [] {
    if constexpr (requires { M::noise_gain; }) return M::noise_gain;
    return 3.0;  // That of the built-in tables is at most this.
  }();
  static constexpr bool dense =
      !Fixed && requires(Worker& worker, P& point) { worker.interpolate(T(), T(), point, point); };
  /// Whether the method tells each body's error.
  static constexpr bool by_body =
      Adapts && requires(Worker& worker, Posed& f, const Interval<T>& interval, P& point,
                         BodyErrors<Fields>& errors) {
        worker.step(f, interval, std::as_const(point), point, errors);
      };
  struct Unused {
    explicit Unused(const auto&... /*arguments*/) {}
  };
  /// Whether fixed steps are taken on local copies, which stay in registers from step to step.
  static constexpr bool in_registers = inlines_force<Fields, Posed::traits> && !Adapts;

 public:
  /// `for_worker` is what the worker is made from.
  template <class... Arguments>
  IMPETUS_DETAIL_COLD MethodEngine(const StepSettings<Shared>& settings, const Situation& situation,
                                   Arguments&... for_worker)
      : Base(settings, situation, M::order, error_order, inlines_force<Fields, Posed::traits>),
        worker_(for_worker...),
        blank_(situation.bodies),
        points_{P(situation.bodies), P(situation.bodies), P(situation.bodies)},
        scales_(situation.bodies, Adapts ? this->noise_allowance(noise_gain) : 0),
        probe_(situation.bodies) {}

  Cloned<Base> clone(Room* rooms) const override { return clone_of<Base>(*this, rooms); }

  Status run(const Context<S>& context, const StepRequest<Shared>& request,
             Report& report) override {
    if (!this->template start<Adapts>(context, request, report)) return Status::non_finite;
    prepared_ = false;
    if constexpr (Fixed) {
      if (!Adapts || settings_.step > 0) return run_fixed(context, request, report);
    }
    if constexpr (Adapts) return this->run_adaptive(context, request, report, probe_);
  }

  void sample(const Context<S>& context, const C& t, Vectors& q, Vectors& v, Vectors* a) override {
    const P* point = &present();
    if constexpr (!members) {
      if (t != span_.end) point = &point_at(context, t);
    }
    q.assign(point->q, bodies());
    v.assign(point->v, bodies());
    if (a != nullptr) a->assign(point->a, bodies());
  }

  void replace_accelerations(const Vectors& a) override {
    present().a.assign(a, bodies());
    present().memory = blank_;
    if constexpr (Adapts) this->controller_.break_trend();
  }

  /// All that the next step reads, beside the state. It is not virtual, so that only a program with
  /// checkpoints compiles it.
  void archive(Archive& ar) {
    ar.require(ar.section("method"), "it names no method");
    int saved = M::order;
    ar.line("order");
    ar(saved);
    // A stepper may choose another method in another build. It then starts afresh from the state.
    if (saved != M::order) return;
    const bool started = this->archive_steps(ar);
    const bool has_scales = archive_scales(ar);
    if (!started) return;
    ar.require(ar.section("memory"), "it has no memory of its method");
    ar.line("accelerations");
    ar(present().a);
    if (!has_scales) restart_scales();
    ar.line("memory");
    if constexpr (can_archive) {
      present().memory.archive(ar);
    } else {
      refuse("for checkpoints, a method's Memory needs a member `archive(auto& ar)`.");
    }
  }

  static constexpr bool can_archive = requires(Memory& memory, Archive& ar) { memory.archive(ar); };

 private:
  Index bodies() const { return this->chosen_for.bodies; }
  P& present() { return points_[present_]; }
  /// The trial during a step, and after it the step's start.
  P& other() { return points_[1 - present_]; }
  P& spare() { return points_[2]; }

  /// A file of version 1 has none.
  bool archive_scales([[maybe_unused]] Archive& ar) {
    if constexpr (Adapts) {
      if (settings_.step == 0 && ar.section("scales")) {
        this->archive_stalls(ar);
        scales_.archive(present_, ar);
        return true;
      }
    }
    return false;
  }

  void restart_scales() {
    if constexpr (Adapts) scales_.restart(present_, present(), this->tolerances());
  }

  /// Zero times a finite number is zero, and times any other is NaN.
  IMPETUS_DETAIL_INLINE static Flags finite(const P& point) {
    using L = typename Fields::Element;
    L probe(0);
    point.q.for_each(
        [&](Index e) { probe = mul_add(L(0), L(point.q[e] + point.v[e] + point.a[e]), probe); });
    if constexpr (members) {
      return probe == 0;
    } else {
      return is_dual<T> ? is_finite(probe) : all(probe == 0);
    }
  }

  void load(const S& state) override {
    present().q.assign(Access::positions(state), bodies());
    present().v.assign(Access::velocities(state), bodies());
  }

  IMPETUS_DETAIL_COLD Flags evaluate_start(const Context<S>& context, const C& t,
                                           Report& report) override {
    P& point = present();
    point.memory = blank_;
    Posed f(context, Purpose::step);
    f(t, point.q, point.v, point.a);
    report.force_evaluations += f.evaluations;
    restart_scales();
    return finite(point);
  }

  Magnitudes<R> present_magnitudes() const override {
    if constexpr (Adapts) return magnitudes(points_[present_]);
    return {};
  }

  void describe([[maybe_unused]] typename ForceProbe<S>::Site& site,
                [[maybe_unused]] const U& length) const override {
    if constexpr (Adapts) {
      site.q.assign(points_[present_].q, bodies());
      site.v.assign(points_[present_].v, bodies());
      site.a.assign(points_[present_].a, bodies());
      scales_.describe(present_, this->tolerances(), length, site);
    }
  }

  Flags take_noise([[maybe_unused]] const Sizes<Vectors>& noise,
                   [[maybe_unused]] const Flags& which, [[maybe_unused]] const U& length) override {
    if constexpr (Adapts) return scales_.take_noise(present_, noise, which, this->times_of(length));
    return which;
  }

  PerMember<T> take_loosest() override {
    if constexpr (Adapts) return scales_.take_loosest(present_, this->longest_);
    return 0;
  }

  /// Every step and sample is taken by one compiled function, so no observer can change a rounding.
  Error step(const Context<S>& context, Purpose purpose, const Interval<T>& interval, const P& from,
             P& to, std::int64_t& evaluations) {
    return as_kernel<T>([&]() -> Error {
      Posed f(context, purpose);
      const auto [position, velocity, converged] = [&] {
        if constexpr (by_body) {
          BodyErrors<Fields> errors = scales_.errors(&from == &points_[0] ? 0 : 1);
          return worker_.step(f, interval, from, to, errors);
        } else {
          return worker_.step(f, interval, from, to);
        }
      }();
      evaluations += f.evaluations;
      return {position, velocity, converged};
    });
  }

  Trial attempt([[maybe_unused]] const Context<S>& context,
                [[maybe_unused]] const Interval<T>& interval,
                [[maybe_unused]] Report& report) override {
    if constexpr (Adapts) {
      const P& from = present();
      P& to = other();
      const Error error =
          step(context, Purpose::step, interval, from, to, report.force_evaluations);
      return as_kernel<T>([&]() -> Trial {
        const U length = Base::measured(abs(static_cast<C>(interval.length)));
        return {scales_.template judge<by_body>(present_, from, to, error, this->tolerances(),
                                                this->times_of(length)),
                finite(to), error.converged};
      });
    }
    return {};
  }

  void hold_back([[maybe_unused]] const Flags& which) override {
    if constexpr (members && Adapts) {
      const auto hold = [&](Fields& to, const Fields& from) {
        to.for_each([&](Index e) { to[e] = select(which, from[e], to[e]); });
      };
      for (const auto field : {&P::q, &P::v, &P::a}) hold(other().*field, present().*field);
      scales_.hold_back(present_, which);
      if constexpr (!std::same_as<Memory, NoMemory>) {
        hold(other().memory.q, present().memory.q);
        hold(other().memory.v, present().memory.v);
      }
    }
  }

  Status run_fixed(const Context<S>& context, const StepRequest<Shared>& request, Report& report) {
    if (!this->resolves_step()) return Status::step_underflow;
    if constexpr (in_registers) {
      return march(context, Purpose::step, this->plan_grid(request), this->grid_, span_, report,
                   present(), other());
    } else {
      const auto take = [&](const Interval<T>& interval, bool is_last) {
        if (!step(context, Purpose::step, interval, present(), other(), report.force_evaluations)
                 .converged)
          return Status::no_convergence;
        // A member that fails is run again from its start, so it need not be noticed at once.
        const bool checks = !members || is_last || report.steps % 1024 == 0;
        Flags good = checks ? finite(other()) : this->going_;
        if constexpr (members) good = this->going_ = this->going_ && good;
        if (!any(good)) return Status::non_finite;
        present_ = 1 - present_;
        return Status::finished;
      };
      return Base::follow_grid(this->plan_grid(request), this->grid_, span_, report.steps, take);
    }
  }

  /// A plain assignment would have the compiler keep the loop's numbers in vectors, and so lengthen
  /// the chain of operations that each step waits for.
  IMPETUS_DETAIL_INLINE static void store(const P& point, P& to) {
    if constexpr (std::floating_point<T>) {
      point.q.for_each([&](Index e) {
        static_cast<volatile T&>(to.q[e]) = point.q[e];
        static_cast<volatile T&>(to.v[e]) = point.v[e];
        static_cast<volatile T&>(to.a[e]) = point.a[e];
      });
      to.memory = point.memory;
    } else {
      to = point;
    }
  }

  /// Fixed steps from `last`, which then holds the end of the last good one. If all succeed,
  /// `before` holds the start of that one.
  Status march(const Context<S>& context, Purpose purpose, const GridPlan& plan,
               FixedClock<Shared>& grid, Span& span, Report& report, P& last, P& before) {
    return as_kernel<T>([&] {
      Posed f(context, purpose);
      Worker worker = worker_;
      P now = last;
      P next = last;
      const Status status = Base::follow_grid(
          plan, grid, span, report.steps, [&](const Interval<T>& interval, bool is_last) {
            if (is_last) before = last;
            if (!worker.step(f, interval, std::as_const(now), next).converged)
              return Status::no_convergence;
            if (!finite(next)) return Status::non_finite;
            now = next;
            store(now, last);
            return Status::finished;
          });
      report.force_evaluations += f.evaluations;
      return status;
    });
  }

  /// The point at a time within the last step: from the method's dense output, or else a shorter
  /// step from the same start, which is as accurate.
  const P& point_at(const Context<S>& context, const C& t) {
    const C slack = min(time_slack(t, t), C(abs(C(span_.end - span_.begin)) / 1024));
    if (abs(C(t - span_.end)) <= slack) return present();
    if (abs(C(t - span_.begin)) <= slack) return other();
    const C length = (t - span_.begin) - this->begin_carry_;
    context.force.begin_sample();
    Report report;
    if constexpr (dense) {
      const T h = static_cast<T>(this->last_length_);
      Posed f(context, Purpose::sample);
      if (!prepared_)
        worker_.prepare_samples(f, {span_.begin, span_.end, h}, other(), present(), spare());
      prepared_ = true;
      worker_.interpolate(static_cast<T>(length), h, other(), spare());
    } else if constexpr (in_registers) {
      FixedClock<Shared> grid;
      Span span{span_.begin, span_.begin};
      P before = spare() = other();
      report.status = march(context, Purpose::sample, {{0, {t, length, true}, true}, t, {}}, grid,
                            span, report, spare(), before);
    } else if (!step(context, Purpose::sample,
                     {span_.begin, t, static_cast<T>(length), settings_.tolerance}, other(),
                     spare(), report.force_evaluations)
                    .converged) {
      report.status = Status::no_convergence;
    }
    if (report.ok() && !finite(spare())) report.status = Status::non_finite;
    if (!report.ok()) fail({.status = report.status, .time = static_cast<double>(t)});
    return spare();
  }

  Worker worker_;
  [[no_unique_address]] Memory blank_;
  std::array<P, 3> points_;
  [[no_unique_address]] std::conditional_t<Adapts, BodyScales<Fields>, Unused> scales_;
  [[no_unique_address]] std::conditional_t<Adapts, ForceProbe<S>, Unused> probe_;
  bool prepared_ = false;  ///< whether the dense output is that of the last step
};

}  // namespace impetus::detail
