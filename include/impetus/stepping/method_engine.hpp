#pragma once

#include <impetus/stepping/engine.hpp>
#include <impetus/stepping/newton_part.hpp>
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
  static constexpr bool on_slots = requires { requires Posed::on_slots; };
  static constexpr Newton newton = newton_of<M>;
  static constexpr bool works = has_worker<M>;
  using Scales = BodyScales<Fields, on_slots, newton != Newton::never && !members>;
  using Workspace = SlotWorkspace<S, Posed::traits.accepts_packs>;
  /// Whether fixed steps are taken on local copies, which stay in registers from step to step.
  static constexpr bool in_registers =
      inlines_force<Fields, Posed::traits> && !Adapts && !RandomMethod<M>;
  static constexpr bool may_constrain =
      (Posed::traits.constrains || Posed::traits.chosen_at_run_time) && !members;

 public:
  /// `for_worker` is what the worker is made from.
  template <class... Arguments>
  IMPETUS_DETAIL_COLD MethodEngine(const StepSettings<Shared>& settings, const Situation& situation,
                                   Arguments&&... for_worker)
      : Base(settings, situation, M::order, error_order,
             inlines_force<Fields, Posed::traits> || newton != Newton::never),
        worker_(for_worker...),
        blank_(slots()),
        points_{P(slots()), P(slots()), P(slots())},
        scales_(slots(), situation.variables, Adapts ? this->noise_allowance(noise_gain) : 0),
        probe_(slots(), bodies()),
        workspace_(bodies()),
        newton_(situation) {
    this->is_random = RandomMethod<M>;
    if constexpr (requires { requires M::is_overdamped; }) this->order = 0;
  }

  Cloned<Base> clone(Room* rooms) const override { return clone_of<Base>(*this, rooms); }

  Status run(const Context<S>& context, const StepRequest<Shared>& request,
             Report& report) override {
    if (!this->template start<Adapts>(context, request, report)) return Status::non_finite;
    prepared_ = false;
    if (members && request.steps == 0) return Status::finished;  // That only starts them.
    if constexpr (Fixed) {
      if (!Adapts || settings_.step > 0) return run_fixed(context, request, report);
    }
    if constexpr (Adapts) return this->run_adaptive(context, request, report, probe_);
  }

  void sample(const Context<S>& context, const C& t, Vectors& q, Vectors& v, Vectors* a,
              [[maybe_unused]] T* variables, [[maybe_unused]] T* rates) override {
    const P* point = &present();
    if constexpr (!members) {
      if (t != span_.end) point = &point_at(context, t);
    }
    copy_bodies(point->q, q);
    copy_bodies(point->v, v);
    if (a != nullptr) copy_bodies(point->a, *a);
    if constexpr (on_slots) {
      for (Index i = bodies(); i < slots(); ++i) {
        variables[i - bodies()] = point->v(i);
        if (rates != nullptr) rates[i - bodies()] = point->a(i);
      }
    }
  }

  T heat([[maybe_unused]] const Context<S>& context, [[maybe_unused]] const C& t) override {
    if constexpr (RandomMethod<M> && !members) {
      if (t == span_.begin) return 0;
      const P& point = t == span_.end ? present() : point_at(context, t);
      if (&point != &other()) return point.memory.heat;
    }
    return 0;
  }

  void replace_accelerations(const Vectors& a) override {
    copy_bodies(a, present().a);
    forget();
    if constexpr (Adapts) this->controller_.break_trend();
  }

  /// All that the next step reads, beside the state. It is not virtual, so that only a program with
  /// checkpoints compiles it.
  void archive(Archive& ar) {
    // Another method, or a file of version 1, may leave some of these unread.
    for (const char* name : {"clock", "step-control", "scales", "memory", "newton"})
      ar.section(name, false);
    if constexpr (RandomMethod<M>) {
      ar.require(ar.section("random"), "it has no count of steps");
      ar.line("steps");
      ar(this->draws.steps);
    }
    ar.require(ar.section("method"), "it names no method");
    int saved = M::order;
    ar.line("order");
    ar(saved);
    // A stepper may choose another method in another build. It then starts afresh from the state.
    if (saved != M::order) return;
    const Index real_bodies = std::exchange(ar.bodies, slots());
    const AtExit as_before([&] { ar.bodies = real_bodies; });
    if constexpr (newton != Newton::never) {
      if (ar.section("newton")) {
        Pace pace{this->controller_.error_order()};
        ar.line("error-order");
        ar(pace.error_order);
        ar.require(pace.error_order > 0, "its error has no order");
        this->controller_.set_pace(pace);
        newton_.archive(present_, ar);
      }
    }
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
  Index slots() const { return on_slots ? this->chosen_for.slots() : bodies(); }
  P& present() { return points_[present_]; }
  /// The trial during a step, and after it the step's start.
  P& other() { return points_[1 - present_]; }
  P& spare() { return points_[2]; }

  template <class From, class To>
  IMPETUS_DETAIL_INLINE void copy_bodies(const From& from, To& to) const {
    if constexpr (on_slots) {
      for (Index i = 0; i < bodies(); ++i)
        for_axes<S::dimensions>([&](int axis) { to(i, axis) = from(i, axis); });
    } else {
      to.assign(from, bodies());
    }
  }

  IMPETUS_DETAIL_INLINE Posed pose(const Context<S>& context, Purpose purpose) {
    if constexpr (on_slots) {
      return Posed(context, purpose, workspace_);
    } else {
      return Posed(context, purpose);
    }
  }

  /// Steps and samples from this point keep the constraints' rows that serve there.
  IMPETUS_DETAIL_INLINE static void choose_rows([[maybe_unused]] const Context<S>& context,
                                                [[maybe_unused]] const C& t,
                                                [[maybe_unused]] const P& point) {
    if constexpr (may_constrain) {
      if (context.force.joints) choose_rows_at(*context.force.joints, t, point.q, point.v);
    }
  }

  /// Takes the end of a step back onto the constraints, and says whether it could.
  IMPETUS_DETAIL_INLINE bool project([[maybe_unused]] const Context<S>& context,
                                     [[maybe_unused]] const Interval<T>& interval,
                                     [[maybe_unused]] P& point,
                                     [[maybe_unused]] Projecting how = Projecting::plainly) const {
    if constexpr (may_constrain) {
      if constexpr (requires { requires M::keeps_constraints; }) how = Projecting::again;
      if (context.force.joints)
        return project_step(*context.force.joints, settings_, interval, how, point.q, point.v);
    }
    return true;
  }

  /// The method's memory of the steps before the present point.
  void forget() {
    present().memory = blank_;
    if constexpr (newton != Newton::never) newton_.forget(present_);
  }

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
    copy_bodies(Access::positions(state), present().q);
    copy_bodies(Access::velocities(state), present().v);
    for (Index i = bodies(); i < slots(); ++i)
      present().v(i) = Access::variables(state)[i - bodies()];
  }

  IMPETUS_DETAIL_COLD Flags evaluate_start(const Context<S>& context, const C& t,
                                           Report& report) override {
    P& point = present();
    forget();
    choose_rows(context, t, point);
    Posed f = pose(context, Purpose::step);
    f(t, point.q, point.v, point.a);
    report.force_evaluations += f.evaluations;
    restart_scales();
    return finite(point);
  }

  Magnitudes<R> present_magnitudes() const override {
    if constexpr (Adapts) return magnitudes(points_[present_]);
    return {};
  }

  void describe([[maybe_unused]] const U& length) override {
    if constexpr (Adapts) {
      auto& site = probe_.site;
      site.q.assign(present().q, slots());
      site.v.assign(present().v, slots());
      site.a.assign(present().a, slots());
      scales_.describe(present_, this->tolerances(), length, site);
    }
  }

  Flags take_noise([[maybe_unused]] const Flags& which, [[maybe_unused]] const U& length) override {
    if constexpr (Adapts)
      return scales_.take_noise(present_, probe_.noise, which, this->times_of(length));
    return which;
  }

  PerMember<T> take_loosest() override {
    if constexpr (Adapts) return scales_.take_loosest(present_, this->longest_);
    return 0;
  }

  /// Every step and sample is taken by one compiled function, so no observer can change a rounding.
  Error step(const Context<S>& context, Purpose purpose, const Interval<T>& interval, const P& from,
             P& to, std::int64_t& evaluations) {
    if constexpr (newton == Newton::euler) {
      this->solved = true;
      return {.converged = newton_.step(context, purpose, interval, from, to, evaluations)};
    } else if constexpr (works) {
      return work(context, purpose, interval, from, to, evaluations);
    }
    return {};
  }

  Error work(const Context<S>& context, Purpose purpose, const Interval<T>& interval, const P& from,
             P& to, std::int64_t& evaluations) {
    return as_kernel<T>([&]() -> Error {
      Posed f = pose(context, purpose);
      // A sample is a shorter step with the same random numbers.
      if constexpr (RandomMethod<M>)
        worker_.bath.draws = {this->draws.steps - (purpose == Purpose::sample), this->draws.member};
      const auto [position, velocity, converged] = [&] {
        if constexpr (by_body) {
          BodyErrors<Fields> errors = scales_.errors(&from == &points_[0] ? 0 : 1);
          return worker_.step(f, interval, from, to, errors);
        } else {
          return worker_.step(f, interval, from, to);
        }
      }();
      evaluations += f.evaluations;
      for (Index i = bodies(); i < slots(); ++i) to.q(i) = 0;
      return {position, velocity, converged};
    });
  }

  Trial attempt([[maybe_unused]] const Context<S>& context,
                [[maybe_unused]] const Interval<T>& interval,
                [[maybe_unused]] Report& report) override {
    if constexpr (Adapts) {
      const P& from = present();
      P& to = other();
      choose_rows(context, interval.begin, from);
      if constexpr (newton != Newton::never && !members) {
        scales_.solved = this->solved =
            newton_.step(context, interval, present_, from, to, scales_, report);
        if (this->solved) to.memory = blank_;
      }
      const Error error =
          this->solved ? Error{}
                       : step(context, Purpose::step, interval, from, to, report.force_evaluations);
      Trial trial = as_kernel<T>([&]() -> Trial {
        const U length = Base::measured(abs(static_cast<C>(interval.length)));
        constexpr bool each = by_body || !works;
        return {scales_.template judge<each>(present_, from, to, error, this->tolerances(),
                                             this->times_of(length)),
                finite(to), error.converged};
      });
      if constexpr (may_constrain) {
        if (trial.converged && all(trial.excess <= R(1)))
          trial.converged = project(context, interval, to, Projecting::with_judgment);
      }
      if constexpr (newton != Newton::never) review(context, interval, trial, report);
      return trial;
    }
    return {};
  }

  /// Lets Newton's part set the pace, and look for stiffness.
  IMPETUS_DETAIL_INLINE void review(const Context<S>& context, const Interval<T>& interval,
                                    Trial& trial, Report& report) {
    const bool passes =
        members || (trial.converged && all(trial.finite) && all(trial.excess <= R(1)));
    if constexpr (!members) {
      this->controller_.set_pace(this->solved ? newton_.pace(most_of(trial.excess))
                                              : Pace{error_order});
      this->order = this->solved ? newton_.order() : M::order;
    }
    if constexpr (works) {
      report.stiff_steps += passes && this->solved;
      if (context.force.traits.noisy) return;
      if (passes ? newton_.is_due() : !this->solved)
        look_for_stiffness(context, interval, passes, trial, report);
    }
  }

  IMPETUS_DETAIL_COLD void look_for_stiffness(const Context<S>& context,
                                              const Interval<T>& interval, bool passes,
                                              Trial& trial, Report& report) {
    const double ticks = most_of(Base::measured(abs(static_cast<C>(interval.length)) /
                                                time_slack(interval.begin, interval.end)));
    if (!passes && ticks >= newton_.fewest_ticks) return;
    context.force.begin_sample();
    Posed f = pose(context, Purpose::sample);
    const StiffnessGauge<P> gauge(this->chosen_for, present(), passes ? other() : present(),
                                  interval.length);
    const auto accelerate = [&](const Fields& q, const Fields& v, Fields& a) {
      f(passes ? interval.end : interval.begin, q, v, a);
    };
    if constexpr (!members) {
      if (!passes) {
        // Radau starts with a step that is far above the clock's rounding.
        if (newton_.rescue(most_of(gauge.reach(accelerate, spare())), report))
          this->controller_.set_pace({.error_order = error_order, .least_factor = 0x1p16});
        return;
      }
    }
    const auto allowed = [&](Index b) {
      return scales_.allowed(1 - present_, b, this->tolerances());
    };
    const auto stiff = newton_.look(gauge, allowed, accelerate, spare(), ticks, report);
    if constexpr (members) trial.stiff = stiff && trial.excess <= R(1);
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
        choose_rows(context, interval.begin, present());
        if (!step(context, Purpose::step, interval, present(), other(), report.force_evaluations)
                 .converged ||
            !project(context, interval, other()))
          return Status::no_convergence;
        // A member that fails is run again from its start, so it need not be noticed at once.
        const bool checks = !members || is_last || report.steps % 1024 == 0;
        Flags good = checks ? finite(other()) : this->going_;
        if constexpr (members) good = this->going_ = this->going_ && good;
        if (!any(good)) return Status::non_finite;
        present_ = 1 - present_;
        if constexpr (RandomMethod<M>) ++this->draws.steps;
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

  /// A shorter step may meet a kink that the whole one passed, and is then taken in halves.
  bool step_to_spare(const Context<S>& context, const Interval<T>& part, const P& from,
                     int halvings) {
    std::int64_t evaluations = 0;
    if (step(context, Purpose::sample, part, from, spare(), evaluations).converged) return true;
    const T half = part.length / 2;
    const C middle = part.at(T(0.5));
    return halvings > 0 &&
           step_to_spare(context, {part.begin, middle, half, part.tolerance}, from, halvings - 1) &&
           step_to_spare(context, {middle, part.end, half, part.tolerance}, P(spare()),
                         halvings - 1);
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
    const Interval<T> part{span_.begin, t, static_cast<T>(length), settings_.tolerance};
    choose_rows(context, span_.begin, other());
    if (Adapts && this->solved) {
      if constexpr (Adapts && newton != Newton::never) {
        if (!newton_.sample(context, part, 1 - present_, other(), spare(), scales_))
          report.status = Status::no_convergence;
      }
    } else if constexpr (dense) {
      const T h = static_cast<T>(this->last_length_);
      Posed f = pose(context, Purpose::sample);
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
    } else if (!step_to_spare(context, part, other(), Adapts ? 8 : 0)) {
      report.status = Status::no_convergence;
    }
    if (report.ok() && !project(context, part, spare()))
      report.status = Status::singular_constraints;
    if (report.ok() && !finite(spare())) report.status = Status::non_finite;
    if (!report.ok()) fail({.status = report.status, .time = static_cast<double>(t)});
    return spare();
  }

  Worker worker_;
  [[no_unique_address]] Memory blank_;
  std::array<P, 3> points_;
  [[no_unique_address]] UsedIf<Adapts, Scales> scales_;
  [[no_unique_address]] UsedIf<Adapts, ForceProbe<S, on_slots>> probe_;
  [[no_unique_address]] UsedIf<on_slots, Workspace> workspace_;
  [[no_unique_address]] NewtonPart<S, newton> newton_;
  bool prepared_ = false;  ///< whether the dense output is that of the last step
};

}  // namespace impetus::detail
