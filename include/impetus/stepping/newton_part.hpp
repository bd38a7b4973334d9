#pragma once

#include <impetus/steppers/implicit.hpp>
#include <impetus/stepping/newton_steps.hpp>
#include <impetus/stepping/stiffness.hpp>

namespace impetus::detail {

/// The part of an engine that takes Newton's steps, and decides when. It has none for `never`.
template <class S, Newton When>
struct NewtonPart {
  explicit NewtonPart(const Situation& /*situation*/) {}
};

template <class S>
struct NewtonPart<S, Newton::euler> : EulerSteps<S> {
  explicit NewtonPart(const Situation& situation)
      : EulerSteps<S>(situation.bodies, situation.variables) {}
  void forget(int /*end*/) {}
};

/// `end` and `begin` say which of the engine's two points is meant.
template <class S, Newton When>
  requires(When == Newton::radau || When == Newton::when_stiff)
class NewtonPart<S, When> {
  using T = typename S::Value;
  static constexpr bool always = When == Newton::radau;
  /// The members of an ensemble only leave their lanes when they turn stiff.
  static constexpr bool solves = !is_pack<T>;

 public:
  /// An explicit method needs steps of this many last places of the time, to have room to adapt.
  static constexpr double fewest_ticks = 256;

  explicit NewtonPart(const Situation& situation)
      : bodies_(situation.bodies), variables_(situation.variables) {
    if constexpr (always) enter();
  }

  void forget([[maybe_unused]] int end) {
    if constexpr (solves) {
      if (!radau_.empty()) radau_[0].restart(end);
    }
  }

  /// Tries a step if it is Radau's turn, and says whether it was.
  template <class P, class Scales>
  IMPETUS_DETAIL_INLINE bool step(const Context<S>& context, const Interval<T>& interval, int begin,
                                  const P& from, P& to, Scales& scales, Report& report) {
    if (!stiff_) return false;
    if (std::exchange(arrived_, false)) forget(begin);
    if (radau_[0].step(context, interval, begin, from, to, scales, report.force_evaluations))
      return true;
    if (always) radau_[0].linear().refuse_density("Radau");
    --report.method_changes;
    gap_ = rarest_gap;
    leave();
    return false;
  }

  Pace pace(double excess) { return radau_[0].pace(excess); }
  int order() const { return radau_[0].order(); }
  template <class... Arguments>
  bool sample(Arguments&&... arguments) {
    return radau_[0].sample(arguments...);
  }

  /// An explicit step has failed that the clock hardly resolves. `reach` is as in `look`.
  /// Returns whether Radau takes over.
  bool rescue(double reach, Report& report) {
    if (!(reach > 1)) return false;
    ++report.method_changes;
    explicit_reach_ = 1;
    enter();
    return true;
  }

  /// Counts a step that has passed.
  bool is_due() { return --wait_ <= 0; }

  /// Looks at that step, and changes the method if that pays. It returns whether the step was held
  /// back by stiffness. The step is `ticks` last places of the time long, and the
  /// other arguments are those of the gauge.
  template <class Gauge, class Allowed, class Accelerate, class P>
  auto look(const Gauge& gauge, const Allowed& allowed, const Accelerate& accelerate, P& scratch,
            [[maybe_unused]] double ticks, [[maybe_unused]] Report& report) {
    using R = Measure<T>;
    if constexpr (solves) {
      if (stiff_) {
        // A step of Radau's costs about three others, and more if its factors fill in.
        auto& linear = radau_[0].linear();
        const double cost =
            3 + linear.factors.work() / (32.0 * std::max(linear.jacobian.entries.size(), 1));
        const double reach = linear.reach();
        if (reach > cost * explicit_reach_ || ticks < fewest_ticks * reach) {
          gap_ = shortest_gap / 4;
          wait_ = stiff_gap;
        } else {
          ++report.method_changes;
          leave();
        }
        return R(0) < R(0);
      }
    }
    wait_ = gap_ = std::max(gap_, std::min(2 * gap_, longest_gap));
    const R roughness = gauge.roughness(allowed);
    // No explicit step reaches beyond about 8, so rougher motion would not let Radau's be longer.
    const R earlier_signs = std::exchange(signs_, R(0));
    if (!any(roughness < R(0.25))) return R(0) < R(0);
    const R reach = gauge.reach(accelerate, scratch);
    const auto held_back = reach > R(least_reach) && 32 * roughness < reach;
    if constexpr (solves) {
      if (all(held_back)) {
        ++report.method_changes;
        explicit_reach_ = std::min(most_of(reach), 8.0);
        enter();
      }
      return held_back;
    } else {
      // Any motion looks smooth in a step that meets a peak of the force. That costs a simulation a
      // few of Radau's steps, but a member its lane for good. So it takes three looks in a row.
      signs_ = select(held_back, R(earlier_signs + 1), R(0));
      if (any(held_back)) wait_ = suspicious_gap;
      return signs_ >= R(3);
    }
  }

  void archive(int end, Archive& ar) {
    bool made = !radau_.empty();
    ar.line("stiffness");
    ar(stiff_, arrived_, made, wait_, gap_, explicit_reach_);
    ar.require(
        gap_ > 0 && gap_ <= rarest_gap && wait_ >= 0 && (made || !stiff_) && (stiff_ || !always),
        "its choice of method makes no sense");
    if (!made) return;
    make();
    radau_[0].archive(end, ar);
  }

 private:
  /// At tight tolerances a fast decay holds an explicit method to a tenth of its time scale, far
  /// below the limit of stability. A member of an ensemble cannot return, and needs a surer sign.
  static constexpr double least_reach = solves ? 0.0625 : 0.25;
  /// Between looks, in steps. One costs up to 6 evaluations.
  static constexpr int shortest_gap = 16;
  static constexpr int longest_gap = 512;
  /// A change that did not pay is tried again ever more rarely, down to this.
  static constexpr int rarest_gap = 1 << 20;
  /// Radau's steps have time to grow in this many.
  static constexpr int stiff_gap = 8;
  /// After a sign of a member's stiffness. A peak of the force has passed in this many.
  static constexpr int suspicious_gap = 3;

  IMPETUS_DETAIL_COLD void make() {
    if (!radau_.empty()) return;
    radau_.emplace_back(bodies_, variables_);
    // Unasked, it takes on no more than a tenth of a second for each step.
    if (!always) radau_[0].linear().most_work = 1e8;
  }

  void enter() {
    make();
    stiff_ = arrived_ = true;
    wait_ = stiff_gap;
  }

  void leave() {
    stiff_ = false;
    wait_ = gap_ = std::min(4 * gap_, rarest_gap);
  }

  Index bodies_, variables_;
  /// None until it is first needed.
  [[no_unique_address]] UsedIf<solves, std::vector<RadauSteps<S>>> radau_{};
  bool stiff_ = false;
  bool arrived_ = false;  ///< Radau's memory is of an earlier stretch
  Measure<T> signs_ = 0;  ///< the looks in a row at which each member of an ensemble seemed stiff
  int wait_ = shortest_gap;
  int gap_ = shortest_gap;
  double explicit_reach_ = 0;  ///< the other method's last step times the largest eigenvalue
};

}  // namespace impetus::detail
