#pragma once

#include <impetus/laws/arguments.hpp>
#include <impetus/stepping/engine.hpp>

namespace impetus::detail {

/// The members that share a step. Four packs hide the latency of a force.
using Members = Bundle<4>;

/// The loop of one method over members in lanes. Each has its own time and step.
///
/// It knows only plain progress. A member that meets anything else is dropped, and is left to a
/// `Simulation`, which either finds a way or names the failure.
template <Method M, class Vectors>
class MemberEngine {
  using L = Members;
  using Flags = decltype(L() < L());
  using Worker = typename M::template Worker<Vectors>;
  using P = Point<Vectors, typename MemoryOf<Worker>::Type>;

 public:
  template <class S>
  MemberEngine(const StepSettings<double>& settings, const S& start)
      : settings_(settings),
        worker_(start.size()),
        now_(start.size()),
        next_(start.size()),
        time_(start.time()[0]),
        controller_({settings.tolerance, settings.position_tolerance, settings.velocity_tolerance}),
        wanted_(settings.first_step) {
    now_.q.assign(Access::positions(start), start.size());
    now_.v.assign(Access::velocities(start), start.size());
  }

  const P& point() const { return now_; }
  bool dropped(int lane) const { return !holds_in_lane(kept_, lane); }

  /// Lands each member that is kept on `target`.
  template <class System>
  void advance_to(System& f, double target) {
    if (target == time_) return;
    const int direction = target < time_ ? -1 : 1;
    if (std::exchange(direction_, direction) != direction) prime(f, target);
    if constexpr (requires { requires M::error_order > 0; }) {
      if (settings_.step == 0) run_adaptive(f, target);
    }
    if (settings_.step > 0) run_fixed(f, target);
    kept_ = kept_ && finite(now_);
    time_ = target;
  }

 private:
  static constexpr int error_order = [] {
    if constexpr (requires { requires M::error_order > 0; }) return M::error_order;
    return 1;
  }();

  static Flags finite(const P& point) { return zero_if_finite(point) == 0; }

  template <class System>
  IMPETUS_DETAIL_COLD void prime(System& f, double target) {
    f(L(time_), now_.q, now_.v, now_.a);
    kept_ = kept_ && finite(now_);
    grid_ = {time_, direction_ * settings_.step, 0};
    next_.a.fill(0);
    const Magnitudes start = magnitudes(now_, next_);
    controller_.restart(start);
    wanted_ = select(wanted_ > 0, wanted_,
                     max(controller_.first_step(start, std::abs(target - time_)),
                         2048 * time_slack(time_, time_)));
  }

  template <class System>
  IMPETUS_DETAIL_KERNEL auto attempt(System& f, const Interval<L>& interval) {
    return worker_.step(f, interval, std::as_const(now_), next_);
  }

  template <class System>
  void run_fixed(System& f, double target) {
    if (settings_.step < 2 * time_slack(time_, target)) kept_ = L(0) > 0;
    const auto landing = grid_.landing(target);
    for (double now = time_; grid_.count <= landing.count && any(kept_); ++grid_.count) {
      const auto stride = grid_.count == landing.count
                              ? landing.stride
                              : Stride<double>{grid_.after(grid_.count + 1), grid_.step, false};
      attempt(f, {std::exchange(now, stride.end), stride.end, stride.length});
      std::swap(now_, next_);
      if (grid_.count % 1024 == 0) kept_ = kept_ && finite(now_);
    }
    if (!landing.on_grid) grid_ = {target, grid_.step, 0};
  }

  /// As `Engine::run_adaptive`, with a mask for each branch.
  template <class System>
  IMPETUS_DETAIL_KERNEL void run_adaptive(System& f, double target) {
    const L sign = direction_;
    L time = time_;
    L carry = 0;
    Flags moving = kept_;
    for (std::int64_t count = 0; any(moving); ++count) {
      const L least = max(settings_.min_step, 4 * epsilon<double> * abs(time) + 1e-290);
      const L wanted = min(max(wanted_, least), settings_.max_step);
      const L remaining = sign * ((target - time) - carry);
      const Flags lands =
          remaining <= min(1.01 * wanted, settings_.max_step + 2 * epsilon<double> * abs(time));
      const L h = select(moving, select(lands, remaining, min(remaining / 2, wanted)), 0);
      const L end = select(lands, target, time + (sign * h + carry));
      const auto error =
          attempt(f, {time, select(moving, end, time), sign * h, settings_.tolerance});
      const Magnitudes sizes = magnitudes(next_, now_);
      const L excess = select(finite(next_), controller_.excess(error, sizes, h, time), 1e200);
      const Flags good = moving && excess <= 1;
      const Flags bad = moving && !good;

      if (any(bad))
        wanted_ = select(bad, min(h, wanted) * controller_.reject(excess, bad), wanted_);
      const Flags shortened = good && h < 0.99 * wanted;
      controller_.break_trend(shortened);
      const L factor = controller_.accept(excess, sizes, h, end, good);
      wanted_ = select(good, max(h * factor, select(shortened && factor > 1, wanted, 0)), wanted_);
      carry = select(good, (sign * h + carry) - (end - time), carry);
      time = select(good, end, time);
      take(good);

      const Flags stuck = (bad && min(h, wanted) <= least) ||
                          (moving && (wanted < least || L(count) >= L(settings_.max_steps)));
      kept_ = kept_ && !stuck;
      moving = moving && !stuck && !(good && lands);
    }
  }

  void take(const Flags& where) {
    const auto blend = [&](Vectors& to, const Vectors& from) {
      to.for_each([&](Index e) { to[e] = select(where, from[e], to[e]); });
    };
    blend(now_.q, next_.q);
    blend(now_.v, next_.v);
    blend(now_.a, next_.a);
    if constexpr (!std::same_as<decltype(P::memory), NoMemory>) {
      blend(now_.memory.q, next_.memory.q);
      blend(now_.memory.v, next_.memory.v);
    }
  }

  StepSettings<double> settings_;
  Worker worker_;
  P now_, next_;
  double time_;
  int direction_ = 0;
  Flags kept_ = L(0) == 0;
  FixedClock<double> grid_;
  Controller<L, error_order> controller_;
  L wanted_;
};

}  // namespace impetus::detail
