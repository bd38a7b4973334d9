#pragma once

#include <impetus/stepping/roots/interpolant.hpp>

namespace impetus::detail {

/// The part of a step that the search has under test.
template <class S>
struct Stretch {
  using T = typename S::Value;
  using C = Time<T>;

  /// A step may take this many splits at once, and the second number more in proportion to the part
  /// of it that is done. So millions of roots in a step are found, and a hopeless search ends soon.
  static constexpr int free_splits = 100'000;
  static constexpr int most_splits = 50'000'000;

  const Snapshot<S>& left;
  const Snapshot<S>& right;
  const Interpolant<S>& interpolant;
  C step;      ///< the length of the whole step
  int splits;  ///< of that, so far

  C length() const { return abs(C(right.t - left.t)); }

  /// Sets a state to a time, or to a fraction of the way.
  IMPETUS_DETAIL_NOINLINE void write(const C& t, S& state) const {
    interpolant.write(left, right, t, state);
  }
  IMPETUS_DETAIL_NOINLINE void write_part(double part, S& state) const {
    as_kernel<T>([&] { interpolant.write_part(left, right, part, state); });
  }

  /// More than a few leaps would need, each of which takes one for each bit of a `double`.
  bool many_splits() const { return splits >= 256; }

  /// Whether a split would tell nothing. Where noise is not measured, many splits are taken to mean
  /// that a function lingers in its own rounding.
  bool too_short(bool unmeasured) const {
    const C part(unmeasured && many_splits() ? std::sqrt(epsilon<T>) : epsilon<T>);
    return length() <= step * part + 16 * time_slack(left.t, right.t);
  }
};

/// Numbers in [0, 1) with no period, and the same in every run: the minimal standard generator of
/// Park and Miller, with their later multiplier.
class Scatter {
 public:
  double operator()() {
    seed_ = seed_ * 48'271 % modulus;
    return static_cast<double>(seed_) * (1.0 / modulus);
  }

 private:
  static constexpr std::uint64_t modulus = 2'147'483'647;
  std::uint64_t seed_ = modulus / 3;
};

}  // namespace impetus::detail
