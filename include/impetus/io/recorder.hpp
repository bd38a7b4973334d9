#pragma once

#include <impetus/numeric/open_header.hpp>
// It must come first.

#include <impetus/io/frame.hpp>

namespace impetus {

/// Keeps samples in memory. Give it to `every`, `at_times` or `each_step`.
///
/// A body is named by its `id`, which is its index until a body is removed. Where it did not exist,
/// its entries are NaN.
template <class S>
class Recorder {
  using T = typename S::Value;
  using Frame = detail::Frame<S>;

 public:
  /// A row for each sample, and a column for each axis.
  using Path = Eigen::Matrix<T, Dynamic, S::dimensions>;

  /// `like` only gives the type of the state.
  explicit Recorder(const S& /*like*/, std::vector<Quantity<Param<S>>> quantities = {})
      : quantities_(detail::checked(std::move(quantities))) {}

  void operator()(const S& state) { frames_.emplace_back(state, quantities_); }

  /// The number of samples.
  Index size() const { return std::ssize(frames_); }
  const std::vector<Quantity<S>>& quantities() const { return quantities_; }

  Vec<Time<T>, Dynamic> times() const {
    return Vec<Time<T>, Dynamic>::NullaryExpr(size(), [&](Index k) { return frames_[k].time; });
  }
  Path positions(std::int64_t body) const { return path(body, &Frame::Row::position); }
  Path velocities(std::int64_t body) const { return path(body, &Frame::Row::velocity); }

  /// Those of variable k.
  Vec<T, Dynamic> variable(Index k) const {
    const auto holds = [&](const Frame& frame) {
      return k >= 0 && k < std::ssize(frame.variables);
    };
    if (!frames_.empty() && std::ranges::none_of(frames_, holds))
      detail::refuse("no sample holds variable ", k, ".");
    return Vec<T, Dynamic>::NullaryExpr(size(), [&](Index row) {
      return holds(frames_[row]) ? frames_[row].variables[k] : std::numeric_limits<T>::quiet_NaN();
    });
  }

  /// Those of the quantity with this name.
  Vec<T, Dynamic> values(const std::string& name) const {
    const auto found = std::ranges::find(quantities_, name, &Quantity<S>::name);
    if (found == quantities_.end())
      detail::refuse("the recorder has no quantity named \"", name, "\".");
    const auto column = found - quantities_.begin();
    return Vec<T, Dynamic>::NullaryExpr(size(), [&](Index k) { return frames_[k].values[column]; });
  }

 private:
  friend struct detail::Access;

  Path path(std::int64_t body, Vec<T, S::dimensions> Frame::Row::* member) const {
    Path rows(size(), S::dimensions);
    bool seen = frames_.empty();
    for (Index k = 0; k < size(); ++k) {
      const auto* row = frames_[k].find(body);
      seen = seen || row != nullptr;
      for (int axis = 0; axis < S::dimensions; ++axis) {
        rows(k, axis) = row != nullptr ? (row->*member)[axis] : std::numeric_limits<T>::quiet_NaN();
      }
    }
    if (!seen) detail::refuse("no sample holds body ", body, ".");
    return rows;
  }

  std::vector<Quantity<S>> quantities_;
  std::vector<Frame> frames_;
};

}  // namespace impetus

// It must come last.
#include <impetus/numeric/close_header.hpp>
