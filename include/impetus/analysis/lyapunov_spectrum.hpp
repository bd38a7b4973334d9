#pragma once

#include <impetus/analysis/lyapunov.hpp>

namespace impetus {
namespace detail {

/// A run that carries as many infinitesimal changes as its motion has directions, and keeps them
/// orthogonal. Each stretch is taken once for every few of them, from one start, since separate
/// runs of a chaotic motion would part.
template <class T, int Dim, int N, class F, class Options, class Contacts>
class TangentFrame {
  using D = Dual<T, columns_together>;
  using Varied = State<D, Dim, N>;
  using Run = Simulation<Varied, F, Options, Contacts>;
  using Matrix = Eigen::Matrix<T, Dynamic, Dynamic>;
  using C = Time<T>;

 public:
  /// `span` is the whole time that it will run.
  TangentFrame(const State<T, Dim, N>& start, const F& force, const Options& stepper,
               const Contacts& collisions, double span)
      : run_(std::in_place, cast<D>(start), force, stepper, collisions),
        units_(units_of(start)),
        span_(span),
        stretch_(span * 0x1p-24) {
    const Index half = Dim * start.size();
    const auto is_pinned = [&](Index k) { return k < 2 * half && start.pinned(k % half / Dim); };
    Scatter scatter;
    tangents_ = Matrix::NullaryExpr(units_.size(), units_.size(), [&](Index k, Index /*column*/) {
      return is_pinned(k) ? T(0) : static_cast<T>(2 * scatter() - 1);
    });
    survey(half);
    // An edit puts the tangents on the constraints, which leaves fewer of them independent.
    tangents_ = advanced(run_->state().time()).second;
    const Vec<T, Dynamic> sizes = tangents_.colwise().norm();
    drop_lost((orthonormalize(tangents_).array() - sizes.array().max(tiny_size<T>).log()).eval());
    if (tangents_.cols() == 0) refuse("lyapunov_spectrum() finds that nothing moves.");
    growth = Vec<T, Dynamic>::Zero(tangents_.cols());
  }

  /// The logarithms of the tangents' growth. Those that have vanished come last.
  Vec<T, Dynamic> growth;

  void advance_by(double duration) {
    const C finest = span_ * 0x1p-36;
    for (const C end = run_->state().time() + duration; run_->state().time() < end;) {
      const C now = run_->state().time();
      const C least = std::max(finest, 64 * time_slack(now, now));
      const C reached = std::min(end, now + std::max<C>(stretch_, least));
      require_pace(now);
      auto [run, tangents] = advanced(reached);
      const Vec<T, Dynamic> gains = orthonormalize(tangents);
      const T spread = std::max(gains.maxCoeff(), T(0)) - std::min(gains.minCoeff(), T(0));
      // The weakest tangent's error is about e^spread times that of a step.
      const T widest = -std::log(T(epsilon<T>)) / 4;
      if (!(spread <= widest) && stretch_ > least) {
        stretch_ = (reached - now) / 2;
        continue;
      }
      stretch_ *= spread < widest / 4 ? 2 : spread > widest * T(0.75) ? 0.75 : 1;
      run_.emplace(*run);
      tangents_ = std::move(tangents);
      growth.head(gains.size()) += gains;
      drop_lost(gains);
      if (tangents_.cols() == 0) return;
    }
  }

 private:
  /// Finds from a short run how fast a change of position becomes one of velocity, which gives the
  /// unit of those. It also takes out the variables that have no rate: they are parameters.
  void survey(Index half) {
    Matrix kept = tangents_.leftCols(std::min<Index>(1, tangents_.cols()));
    kept.middleRows(half, half).setZero();
    kept.swap(tangents_);
    const Varied before = advanced(run_->state().time()).first->state();
    const Varied after = advanced(before.time() + stretch_).first->state();
    kept.swap(tangents_);
    T gain = 0;
    for (Index k = half; k < units_.size(); ++k) {
      const D change = coordinate(after, k) - coordinate(before, k);
      if (k < 2 * half) gain = std::max(gain, std::abs(change.derivatives[0]));
      if (k >= 2 * half && is_zero(change)) tangents_.row(k).setZero();
    }
    if (gain > 0)
      units_.segment(half, half).setConstant(unit_of_speed(units_[0], gain, stretch_, span_));
  }

  /// The run and the tangents at a later time.
  std::pair<std::optional<Run>, Matrix> advanced(const C& end) const {
    std::pair<std::optional<Run>, Matrix> found{std::nullopt, tangents_};
    auto& [run, tangents] = found;
    const Vec<T, Dynamic> ones = Vec<T, Dynamic>::Ones(tangents.cols());
    for (Index first = 0; first == 0 || first < tangents.cols(); first += columns_together) {
      run.emplace(*run_).edit([&](Varied& state) {
        for (Index k = 0; k < units_.size(); ++k) {
          for (Index j = first; j < first + columns_together; ++j) {
            coordinate(state, k).derivatives[j - first] =
                j < tangents_.cols() ? units_[k] * tangents_(k, j) : 0;
          }
        }
      });
      if (run->advance_to(end).mergers > 0)
        refuse("lyapunov_spectrum() needs the same bodies throughout, but two have merged.");
      read_columns(run->state(), first, ones, tangents);
    }
    tangents.array().colwise() /= units_.array();
    return found;
  }

  /// Gram and Schmidt's method, twice over for its rounding. Returns the logarithms of the lengths
  /// that it has divided by. Unlike Householder's, it lets a lost column disturb no other.
  static Vec<T, Dynamic> orthonormalize(Matrix& columns) {
    Vec<T, Dynamic> gains(columns.cols());
    for (Index k = 0; k < columns.cols(); ++k) {
      const T before = columns.col(k).norm();
      for (Index j = 0; j < 2 * k; ++j)
        columns.col(k) -= columns.col(j % k).dot(columns.col(k)) * columns.col(j % k);
      const T length = columns.col(k).norm();
      const bool lost = !(length > std::sqrt(T(epsilon<T>)) * before);
      columns.col(k) *= lost ? 0 : 1 / length;
      gains[k] = lost ? -std::numeric_limits<T>::infinity() : std::log(length);
    }
    return gains;
  }

  /// Leaves out the tangents that have fallen to rounding at once, as when a body comes to rest.
  void drop_lost(const auto& gains) {
    Index kept = 0;
    for (Index k = 0; k < gains.size(); ++k) {
      if (!(gains[k] > std::log(T(epsilon<T>)) / 2)) continue;
      if (growth.size() > 0) growth[kept] = growth[k];
      tangents_.col(kept++) = tangents_.col(k);
    }
    tangents_.conservativeResize(Eigen::NoChange, kept);
    if (growth.size() > 0)
      growth.tail(growth.size() - kept).setConstant(-std::numeric_limits<T>::infinity());
  }

  /// Refuses a run that would need more than about 2^26 stretches.
  void require_pace(const C& now) {
    if (stretches_++ % 4096 != 0) return;
    if (stretches_ > 1 && now - last_look_ < span_ * 0x1p-14) {
      refuse("at t = ", now, " some change grows or fades by e in about ", stretch_ / 4,
             " s, which lyapunov_spectrum() cannot follow for so long. Shorten the duration, or "
             "use lyapunov_exponent().");
    }
    last_look_ = now;
  }

  std::optional<Run> run_;  ///< never empty
  Vec<T, Dynamic> units_;
  Matrix tangents_;  ///< in those units
  C span_;
  C stretch_;
  std::int64_t stretches_ = 0;
  C last_look_ = 0;
};

}  // namespace detail

/// All Lyapunov exponents, 1/s, from the largest down (G. Benettin et al., Meccanica 15 (1980)
/// 21-30). There is one for each coordinate, less those that pins and constraints fix, and less the
/// variables that have no rate. That of a change which vanishes in a finite time is -infinity.
template <std::floating_point T, int Dim, int N, ForceLike F, Stepper Options,
          detail::ExtensionOptions Contacts = detail::NoExtension>
Vec<T, Dynamic> lyapunov_spectrum(const State<T, Dim, N>& start, const F& force,
                                  const Options& stepper, const LyapunovOptions& options,
                                  const Contacts& collisions = {}) {
  detail::require_positive("the duration of lyapunov_spectrum()", options.duration);
  detail::require_non_negative("the transient of lyapunov_spectrum()", options.transient);
  detail::TangentFrame frame(start, force, stepper, collisions,
                             options.transient + options.duration);
  frame.advance_by(options.transient);
  for (T& growth : frame.growth) growth = std::isfinite(growth) ? 0 : growth;
  if (std::isfinite(frame.growth[0])) frame.advance_by(options.duration);
  std::sort(frame.growth.begin(), frame.growth.end(), std::greater());
  return frame.growth / static_cast<T>(options.duration);
}

}  // namespace impetus
