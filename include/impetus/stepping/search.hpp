#pragma once

#include <impetus/stepping/knot.hpp>
#include <impetus/stepping/track.hpp>

namespace impetus::detail {

/// Finds the roots of several functions within one step, in order.
///
/// Functions are sampled on an interpolant, which costs no force evaluation. Where that leaves
/// doubt, and at each root, the stepper supplies a new knot. A root is accepted only so near a knot
/// that the interpolant is as good as the stepper.
template <class S>
class RootSearch {
  using T = typename S::Value;
  using C = Time<T>;

 public:
  enum class Outcome : std::uint8_t { end_of_step, root, too_rough, overflow };

  explicit RootSearch(const S& state) : left_(state), ahead_(4, left_), interpolant_(state) {}

  /// Makes room for other bodies, and forgets the step.
  void resize(const S& state) {
    left_ = Knot<S>(state);
    ahead_.assign(4, left_);
    interpolant_ = Interpolant<S>(state);
  }

  /// The point that the search has reached: all roots before it have been reported.
  Knot<S>& reached() { return left_; }
  const Knot<S>& end() const { return ahead_.front(); }
  const C& step() const { return step_; }

  /// Takes the order of a method, and its tolerance (0 for a fixed step).
  void calibrate(int order, double tolerance) {
    order_ = order;
    // The interpolant's error is a small multiple of the squared distance from a knot.
    closeness_ = 16 * std::sqrt(std::min(std::max(tolerance, epsilon<T>), 1e-7));
  }

  /// Starts on a step, which `continues` if the last one was searched to its end and nothing has
  /// changed since. `exact(t, knot)` sets a knot from the stepper.
  template <class Exact>
  void start(const C& begin, const C& end, bool continues, Exact& exact) {
    if (!continues) exact(begin, left_);
    exact(end, ahead_.front());
    depth_ = 1;
    splits_ = 0;
    step_ = abs(C(end - begin));
    close_ = step_ * C(closeness_) + 8 * time_slack(begin, end);
  }

  /// Goes on to the next root, where it leaves `state` and marks the tracks that are due.
  /// `value(k, state)` is the function of track k.
  template <class Value, class Exact>
  Outcome find(std::vector<Track<T>>& tracks, S& state, Value& value, Exact& exact) {
    while (depth_ > 0) {
      const Knot<S>& right = ahead_[depth_ - 1];
      if (right.t == left_.t) {
        --depth_;
        continue;
      }
      if (splits_ > most_splits) return Outcome::too_rough;
      if (!as_kernel<T>([&] { return sample(tracks, state, value); })) {
        split(left_.t + (right.t - left_.t) / 2, exact);
        continue;
      }
      const bool crossed = std::ranges::any_of(tracks, &Track<T>::crosses);
      const std::optional<C> first =
          crossed ? as_kernel<T>([&] { return first_root(tracks, state, value); }) : std::nullopt;
      if (!first) {
        for (Track<T>& track : tracks) {
          track.note(track.samples[1]);
          track.pass(right.t, track.samples[3]);
        }
        left_.swap(ahead_[--depth_]);
      } else if (far_from_knots(*first)) {
        split(*first, exact);
      } else {
        write(*first, state);
        if (!Access::positions(state).finite() || !Access::velocities(state).finite())
          return Outcome::overflow;
        arrive(*first, tracks, state, value);
        return Outcome::root;
      }
    }
    return Outcome::end_of_step;
  }

 private:
  static constexpr int most_splits = 100'000;

  const Knot<S>& right() const { return ahead_[depth_ - 1]; }
  void write(const C& t, S& state) const { interpolant_.write(left_, right(), t, state); }
  bool far_from_knots(const C& t) const {
    return min(abs(C(t - left_.t)), abs(C(t - right().t))) > close_;
  }

  /// Samples the next stretch, and says whether its ends tell all.
  template <class Value>
  IMPETUS_DETAIL_INLINE bool sample(std::vector<Track<T>>& tracks, S& state, Value& value) {
    constexpr std::array nodes{0.14644660940672624, 0.5, 0.85355339059327376};
    const C length = right().t - left_.t;
    interpolant_.fit(left_, right(), order_);
    unroll<4>([&](auto node) {
      if constexpr (node < 3) {
        interpolant_.write_part(left_, right(), nodes[node], state);
      } else {
        right().write(state);
      }
      for (std::size_t k = 0; k < tracks.size(); ++k) tracks[k].samples[node] = value(k, state);
    });
    const auto settled = [&](const Track<T>& track) {
      return track.settled(track.rebounding(left_.t, step_));
    };
    if (std::all_of(tracks.begin(), tracks.end(), settled)) return true;
    // Many splits mean that a function lingers in its own rounding, where finer ones tell nothing.
    const C finest = step_ * C(splits_ < 256 ? epsilon<T> : std::sqrt(epsilon<T>));
    return abs(length) <= finest + 16 * time_slack(left_.t, right().t);
  }

  template <class Exact>
  void split(const C t, Exact& exact) {
    if (depth_ == ahead_.size()) ahead_.push_back(left_);
    exact(t, ahead_[depth_]);
    ++depth_;
    ++splits_;
  }

  template <class Value>
  std::optional<C> first_root(std::vector<Track<T>>& tracks, S& state, Value& value) {
    std::optional<C> first;
    for (std::size_t k = 0; k < tracks.size(); ++k) {
      Track<T>& track = tracks[k];
      if (!track.crosses()) continue;
      solve(track, [&](const C& t) {
        write(t, state);
        return T(track.side * value(k, state));
      });
      if (!first || abs(C(track.root - left_.t)) < abs(C(*first - left_.t))) first = track.root;
    }
    return first;
  }

  /// The secant method within a bracket, on a function g that falls through zero.
  template <class Function>
  void solve(Track<T>& track, Function g) const {
    struct Sample {
      C t;
      T g;
    };
    Sample before{left_.t, max(T(track.side * track.value), T(0))};
    Sample after{right().t, track.side * track.samples[3]};
    const C length = abs(C(after.t - before.t));
    const T drop = before.g - after.g;
    const int direction = sign_of(C(after.t - before.t));
    const C finest = time_slack(before.t, after.t) + C(epsilon<T> / 4) * length;
    Sample last = before.g < -after.g ? before : after;
    Sample older = before.g < -after.g ? after : before;
    C nudge = finest / 2;
    for (int round = 0; abs(C(after.t - before.t)) > finest; ++round) {
      const C width = abs(C(after.t - before.t));
      const C guess = last.t + (older.t - last.t) * static_cast<C>(last.g / (last.g - older.g));
      C offset = direction * (guess - before.t);
      if (!(offset >= 0 && offset <= width) || (round > 8 && round % 2 == 0)) offset = width / 2;
      // A guess on an end of the bracket is pushed inward, further each time.
      if (min(offset, C(width - offset)) < nudge) {
        offset = 2 * nudge >= width ? C(width / 2) : offset < nudge ? nudge : C(width - nudge);
        nudge *= 4;
      }
      const C t = before.t + direction * offset;
      if (round > 0 && abs(C(t - last.t)) < close_ / 4 && far_from_knots(t)) {
        track.root = t;  // Good enough for a new knot.
        return;
      }
      older = std::exchange(last, {t, g(t)});
      (last.g >= 0 ? before : after) = last;
    }
    track.root = before.t;
    track.jump = before.g - after.g;
    track.lag = length * static_cast<C>(track.jump / drop);
  }

  /// Moves to a root, at which `state` stands. Others that lie there to within rounding are due as
  /// well.
  template <class Value>
  void arrive(const C t, std::vector<Track<T>>& tracks, S& state, Value& value) {
    const C slack = 16 * time_slack(t, t) + C(4 * epsilon<T>) * step_;
    for (std::size_t k = 0; k < tracks.size(); ++k) {
      Track<T>& track = tracks[k];
      const T g = value(k, state);
      track.due = track.crosses() && (abs(C(track.root - t)) <= slack || track.side * g < 0);
      if (track.due) {
        track.value = g;
      } else {
        track.pass(t, g);
      }
    }
    left_.read(state);
  }

  Knot<S> left_;
  std::vector<Knot<S>> ahead_;  ///< a stack of knots, with the step's end at its bottom
  std::size_t depth_ = 0;
  Interpolant<S> interpolant_;
  int splits_ = 0;
  int order_ = 0;
  double closeness_ = 0;
  C step_ = 0;
  C close_ = 0;
};

}  // namespace impetus::detail
