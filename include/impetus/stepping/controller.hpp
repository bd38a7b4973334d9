#pragma once

#include <bit>
#include <impetus/state/archive.hpp>
#include <impetus/steppers/method.hpp>

// How long each adaptive step is.
namespace impetus::detail {

/// log2(x) to about 0.01, for x > 0. Step lengths need no more, and std::pow would cost a tenth of
/// a small system's step.
inline double rough_log2(double x) {
  const auto bits = std::bit_cast<std::uint64_t>(x);
  const double exponent = std::bit_cast<double>(bits >> 52 | 0x4330000000000000U) - (0x1p52 + 1023);
  const double fraction =
      std::bit_cast<double>((bits & 0xFFFFFFFFFFFFFU) | 0x3FF0000000000000U) - 1;
  return exponent + fraction * (1.3466 - 0.3466 * fraction);
}

template <int Count>
Bundle<Count> rough_log2(const Bundle<Count>& x) {
  const auto of_pack = [](const Pack<double>& pack) {
    std::array<double, Pack<double>::size> values;
    pack.store(values.data());
    for (double& value : values) value = rough_log2(value);
    return Pack<double>::load(values.data());
  };
  return each_part<Bundle<Count>>(of_pack, x);
}

/// 2^x to about 0.3%, for |x| <= 4.
template <class R>
R rough_exp2(const R& x) {
  const R y = x * (0.6931471805599453 / 4);
  const R root = (1 + y) + y * y * (0.5 + y * (1.0 / 6) + y * y * (1.0 / 24));
  return (root * root) * (root * root);
}

/// The largest components at one end of a step.
template <class R>
struct Magnitudes {
  R q = 0;
  R v = 0;
  R a_change = 0;  ///< over the step
};

/// `before(e)` is element e of the accelerations at the step's start.
template <class P, class Before>
IMPETUS_DETAIL_INLINE auto magnitudes(const P& point, const Before& before) {
  using T = typename decltype(P::q)::Value;
  Largest<T, typename decltype(P::q)::Element> q, v, a_change;
  point.q.for_each([&](Index e) {
    q.add(point.q[e]);
    v.add(point.v[e]);
    a_change.add(point.a[e] - before(e));
  });
  return Magnitudes<Measure<T>>{q.value(), v.value(), a_change.value()};
}

/// Judges each step, and proposes the next by Gustafsson's predictive rule
/// (ACM Trans. Math. Software 20 (1994) 496-517). It does so for each lane of T's `Measure`.
template <class T>
class Controller {
  using R = Measure<T>;
  using Flag = decltype(R() < R());

 public:
  struct Tolerances {
    double relative = 0;
    double position = 0;
    double velocity = 0;
  };

  /// The method's estimate of its error grows as the step to the power `error_order`.
  Controller(const Tolerances& tolerances, int error_order)
      : tolerances_(tolerances), error_order_(error_order), exponent_(1.0 / error_order) {
    set_tolerance(tolerances.relative);
  }

  double tolerance() const { return tolerances_.relative; }

  void set_tolerance(double relative) {
    tolerances_.relative = relative;
    // Motion is tiny if it covers a few thousandths of the positions in its own time. That is one
    // step of a high order, and many of a low one.
    still_below_ = 4e-3 / epsilon<T> * std::min(1.0, 10 * std::pow(relative, exponent_));
  }

  /// Forgets the past, and takes the sizes of a new start.
  void restart(const Magnitudes<R>& start) {
    history_ = {.q_scale = start.q, .v_scale = start.v, .q_peak = start.q};
  }

  Flag at_rest() const { return history_.v_scale == R(0); }

  /// A first step, from the time in which the motion changes much. `a_change` is here the whole
  /// acceleration. `span` may be infinite.
  R first_step(const Magnitudes<R>& start, double span) const {
    const R& a = start.a_change;
    const R scale = max(R(start.v / a), sqrt(R(start.q / a)));
    return select(a > R(0) && scale > R(0) && scale * 0 == R(0),
                  R(scale * std::pow(tolerances_.relative, exponent_) / 2),
                  R(std::isfinite(span) ? span / 16 : 1e-6));
  }

  /// The error over what is allowed. Above 1, the step is to be rejected.
  R excess(const StepErrorIn<R>& error, const Magnitudes<R>& end, const R& h, const R& time) const {
    const R q = max(history_.q_scale, end.q);
    const R v = max(history_.v_scale, end.v);
    constexpr double tiny = std::max(1e-290, static_cast<double>(smallest) / epsilon<T>);
    // Rounded positions make the force noisy, by its gradient times their last place. No step can
    // be asked to beat that, or a system near equilibrium would crawl. The bound keeps that excuse
    // from a plunge into a singularity, where steps have become far shorter than they were.
    const R last_place = epsilon<T> / 2 * max(history_.q_peak, end.q);
    const R creep = last_place / max(h, history_.longest);  // A last place in a step.
    const R slowness = 1 / (v + tiny);
    R noise = min(R(end.a_change * min(h, R(last_place * slowness))), R(4096 * creep));
    // Where all motion is tiny beside the positions, that noise is all that an estimate can see.
    const R stillness = min(R(1), R(still_below_ * creep * slowness));
    noise += 128 * stillness * stillness * creep;
    // Just after a force has set in on bodies at rest, the rounding of the time matters likewise.
    noise += select(abs(R(time - history_.rested_at)) < 1e-4 * abs(time),
                    R(end.a_change * min(h, R(64 * epsilon<Time<T>> * abs(time)))), R(0));
    return max(R(error.position / (tolerance() * q + tolerances_.position + h * noise + tiny)),
               R(error.velocity / (tolerance() * v + tolerances_.velocity + noise + tiny)));
  }

  /// Records a good step of length h up to `time`, and returns the factor for the next.
  R accept(const R& excess, const Magnitudes<R>& end, const R& h, const R& time,
           const Flag& where = everywhere()) {
    History& past = history_;
    const R log_error = rough_log2(max(excess, R(1e-30)));
    const R log_step = rough_log2(h);
    R change = log_safety - log_error * exponent_;
    // An error far below the tolerance is often rounding or luck, and tells of no trend.
    const R trend_error = max(log_error, R(log_safety * error_order_ - 7));
    const R trend = log_step - past.log_step + (past.log_error - trend_error) * exponent_;
    const R foreseen = change + min(trend, R(0));
    // An error that dips is often about to rise again.
    change = select(past.has_trend, min(foreseen, R(foreseen / 2)), change);
    change = min(max(change, R(-2)), select(past.rejected, R(0), R(2)));

    const auto set = [&](R& field, const R& value) { field = select(where, value, field); };
    // The scales fade slowly, so that they do not collapse where an oscillation passes zero.
    set(past.q_scale, max(end.q, R(0.75 * past.q_scale)));
    set(past.v_scale, max(end.v, R(0.75 * past.v_scale)));
    set(past.q_peak, max(end.q, past.q_peak));
    set(past.longest, max(h, past.longest));
    set(past.rested_at, select(end.v == R(0) && end.a_change == R(0), time, past.rested_at));
    set(past.log_error, trend_error);
    set(past.log_step, log_step);
    past.has_trend = past.has_trend || where;
    past.rejected = past.rejected && !where;
    return rough_exp2(change);
  }

  /// Records a failed step, and returns the factor for the next try. `excess` may be NaN.
  R reject(const R& excess, const Flag& where = everywhere()) {
    history_.rejected = history_.rejected || where;
    const R change = min(max(R(log_safety - rough_log2(excess) * exponent_), R(-3)), R(log_safety));
    return select(excess < R(1e100), rough_exp2(change), R(0.25));
  }

  /// The next step is shortened for the clock's sake, which says nothing about the motion.
  void break_trend(const Flag& where = everywhere()) {
    history_.has_trend = history_.has_trend && !where;
  }

  void archive(Archive& ar) {
    ar.line("history");
    History& h = history_;
    ar(h.q_scale, h.v_scale, h.q_peak, h.longest, h.rested_at, h.log_error, h.log_step, h.has_trend,
       h.rejected);
  }

 private:
  /// A shorter step costs little at high order, and a rejected one costs a whole step.
  static constexpr double log_safety = -0.4;
  static constexpr auto smallest =
      std::numeric_limits<std::conditional_t<std::same_as<Base<T>, float>, float, double>>::min();

  static Flag everywhere() { return R(0) == R(0); }

  struct History {
    R q_scale = 0;
    R v_scale = 0;
    R q_peak = 0;
    R longest = 0;    ///< step
    R rested_at = 0;  ///< the last time at which nothing moved
    R log_error = 0;
    R log_step = 0;
    Flag has_trend = !everywhere();
    Flag rejected = !everywhere();
  };

  Tolerances tolerances_;
  int error_order_;
  double exponent_;
  double still_below_ = 0;
  History history_;
};

}  // namespace impetus::detail
