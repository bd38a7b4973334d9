#pragma once

#include <bit>
#include <impetus/core/method.hpp>

// How long each adaptive step is.
namespace impetus::detail {

/// log2(x) to about 0.01, for x > 0. Step lengths need no more, and std::pow would cost a tenth of
/// a small system's step.
inline double rough_log2(double x) {
  const auto bits = std::bit_cast<std::int64_t>(x);
  const double fraction = static_cast<double>(bits & ((std::int64_t{1} << 52) - 1)) * 0x1p-52;
  return static_cast<double>((bits >> 52) - 1023) + fraction * (1.3466 - 0.3466 * fraction);
}

/// 2^x to about 0.3%, for |x| <= 4.
inline double rough_exp2(double x) {
  const double y = x * (0.6931471805599453 / 4);
  const double root = (1 + y) + y * y * (0.5 + y * (1.0 / 6) + y * y * (1.0 / 24));
  return (root * root) * (root * root);
}

/// The largest components at one end of a step.
struct Magnitudes {
  double q = 0;
  double v = 0;
  double a = 0;
  double a_change = 0;  ///< over the step
};

template <class P>
IMPETUS_DETAIL_INLINE Magnitudes magnitudes(const P& point, const P& before) {
  using L = typename decltype(P::q)::Element;
  L q(0);
  L v(0);
  L a_change(0);
  point.q.for_each([&](Index e) {
    q = max(q, abs(point.q[e]));
    v = max(v, abs(point.v[e]));
    a_change = max(a_change, abs(L(point.a[e] - before.a[e])));
  });
  return {.q = largest_lane(q), .v = largest_lane(v), .a_change = largest_lane(a_change)};
}

/// Judges each step, and proposes the next by Gustafsson's predictive rule
/// (ACM Trans. Math. Software 20 (1994) 496-517).
template <class T, int ErrorOrder>
class Controller {
 public:
  struct Tolerances {
    double relative = 0;
    double position = 0;
    double velocity = 0;
  };

  explicit Controller(const Tolerances& tolerances)
      : tolerances_(tolerances),
        // Motion is tiny if it covers a few thousandths of the positions in its own time. That is
        // one step of a high order, and many of a low one.
        still_below_(4e-3 / epsilon<T> *
                     std::min(1.0, 10 * std::pow(tolerances.relative, exponent))) {}

  double tolerance() const { return tolerances_.relative; }

  Controller with_tolerance(double relative) const {
    Controller other({relative, tolerances_.position, tolerances_.velocity});
    other.history_ = history_;
    return other;
  }

  /// Forgets the past, and takes the sizes of a new start.
  void restart(const Magnitudes& start) {
    history_ = {.q_scale = start.q, .v_scale = start.v, .q_peak = start.q};
  }

  bool at_rest() const { return history_.v_scale == 0; }

  /// A first step, from the time in which the motion changes much. `span` may be infinite.
  double first_step(const Magnitudes& start, double span) const {
    const double blind = std::isfinite(span) ? span / 16 : 1e-6;
    const double scale =
        start.a > 0 ? std::max(start.v / start.a, std::sqrt(start.q / start.a)) : 0;
    if (!(scale > 0 && std::isfinite(scale))) return blind;
    return scale * std::pow(tolerances_.relative, 1.0 / ErrorOrder) / 2;
  }

  /// The error over what is allowed. Above 1, the step is to be rejected.
  double excess(const StepError& error, const Magnitudes& end, double h, double time) const {
    const double q = std::max(history_.q_scale, end.q);
    const double v = std::max(history_.v_scale, end.v);
    constexpr double tiny = std::max(1e-290, static_cast<double>(smallest) / epsilon<T>);
    // Rounded positions make the force noisy, by its gradient times their last place. No step can
    // be asked to beat that, or a system near equilibrium would crawl. The bound keeps that excuse
    // from a plunge into a singularity, where steps have become far shorter than they were.
    const double last_place = epsilon<T> / 2 * std::max(history_.q_peak, end.q);
    const double creep = last_place / std::max(h, history_.longest);  // A last place in a step.
    double noise = std::min(end.a_change * std::min(h, last_place / (v + tiny)), 4096 * creep);
    // Where all motion is tiny beside the positions, that noise is all that an estimate can see.
    const double stillness = std::min(1.0, still_below_ * creep / (v + tiny));
    noise += 128 * stillness * stillness * creep;
    // Just after a force has set in on bodies at rest, the rounding of the time matters likewise.
    if (std::abs(time - history_.rested_at) < 1e-4 * std::abs(time)) {
      noise += end.a_change * std::min(h, 64 * epsilon<Time<T>> * std::abs(time));
    }
    return std::max(error.position / (tolerance() * q + tolerances_.position + h * noise + tiny),
                    error.velocity / (tolerance() * v + tolerances_.velocity + noise + tiny));
  }

  /// Records a good step of length h up to `time`, and returns the factor for the next.
  double accept(double excess, const Magnitudes& end, double h, double time) {
    const double log_error = rough_log2(std::max(excess, 1e-30));
    const double log_step = rough_log2(h);
    double change = log_safety - log_error * exponent;
    // An error far below the tolerance is often rounding or luck, and tells of no trend.
    const double trend_error = std::max(log_error, log_safety * ErrorOrder - 7);
    if (history_.has_trend) {
      const double trend =
          log_step - history_.log_step + (history_.log_error - trend_error) * exponent;
      change += std::min(trend, 0.0);
      // An error that dips is often about to rise again.
      if (change > 0) change /= 2;
    }
    change = std::clamp(change, -2.0, history_.rejected ? 0.0 : 2.0);
    // The scales fade slowly, so that they do not collapse where an oscillation passes zero.
    history_ = {.q_scale = std::max(end.q, 0.75 * history_.q_scale),
                .v_scale = std::max(end.v, 0.75 * history_.v_scale),
                .q_peak = std::max(end.q, history_.q_peak),
                .longest = std::max(h, history_.longest),
                .rested_at = end.v == 0 && end.a_change == 0 ? time : history_.rested_at,
                .log_error = trend_error,
                .log_step = log_step,
                .has_trend = true};
    return rough_exp2(change);
  }

  /// Records a failed step, and returns the factor for the next try. `excess` may be NaN.
  double reject(double excess) {
    history_.rejected = true;
    if (!(excess < 1e100)) return 0.25;
    return rough_exp2(std::clamp(log_safety - rough_log2(excess) * exponent, -3.0, log_safety));
  }

  /// The next step is shortened for the clock's sake, which says nothing about the motion.
  void break_trend() { history_.has_trend = false; }

  template <class Archive>
  void archive(Archive& ar) {
    History& h = history_;
    ar(h.q_scale, h.v_scale, h.q_peak, h.longest, h.rested_at, h.log_error, h.log_step, h.has_trend,
       h.rejected);
  }

 private:
  static constexpr double exponent = 1.0 / ErrorOrder;
  /// A shorter step costs little at high order, and a rejected one costs a whole step.
  static constexpr double log_safety = -0.4;
  static constexpr auto smallest =
      std::numeric_limits<std::conditional_t<std::same_as<T, float>, float, double>>::min();

  struct History {
    double q_scale = 0;
    double v_scale = 0;
    double q_peak = 0;
    double longest = 0;    ///< step
    double rested_at = 0;  ///< the last time at which nothing moved
    double log_error = 0;
    double log_step = 0;
    bool has_trend = false;
    bool rejected = false;
  };

  Tolerances tolerances_;
  double still_below_;
  History history_;
};

}  // namespace impetus::detail
