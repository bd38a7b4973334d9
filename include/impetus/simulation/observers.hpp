#pragma once

#include <impetus/stepping/clock.hpp>
#include <vector>

namespace impetus {

/// Something that watches a run. `observer.watch(begin, end)` is called as the run starts, with an
/// infinite `end` for single steps. What it returns has:
/// - `next()`: the next time that it needs, as a `std::optional`. A time already reached asks for
///   every step;
/// - `observe(step)`: called first with a step of no length at the start, and then at least for
///   each step that reaches `next()`. A step has `begin()`, `end()`, `reaches(t)`, `state_at(t)`.
template <class O, class C = double>
concept Observer = requires(O& observer, const C& time) {
  { observer.watch(time, time).next() } -> std::convertible_to<std::optional<C>>;
};

namespace detail {

/// Calls a function at each time of a schedule. `schedule(k)` gives time number k, or nothing.
template <class C, class Schedule, class Function>
class TimedWatch {
 public:
  TimedWatch(Schedule schedule, Function& function)
      : schedule_(std::move(schedule)), function_(function), next_(schedule_(0)) {}

  const std::optional<C>& next() const { return next_; }

  template <class Step>
  void observe(const Step& step) {
    for (; next_ && step.reaches(*next_); next_ = schedule_(++count_))
      function_(step.state_at(*next_));
  }

 private:
  Schedule schedule_;
  Function& function_;
  std::int64_t count_ = 0;
  std::optional<C> next_;
};

template <class C, class Schedule, class Function>
auto timed_watch(Schedule schedule, Function& function) {
  return TimedWatch<C, Schedule, Function>(std::move(schedule), function);
}

template <class T, class Function>
struct Every {
  T interval;
  Function function;

  template <class C>
  auto watch(const C& begin, const C& end) {
    const C spacing = end < begin ? -static_cast<C>(interval) : static_cast<C>(interval);
    const bool bounded = is_finite(end);
    if (abs(spacing) <= time_slack(begin, bounded ? end : begin)) {
      refuse("every()'s interval is ", interval, ", which the clock cannot resolve here.");
    }
    // The interval is rounded in its own type, and that adds up over the span.
    const C slack = !bounded ? C(0)
                             : min(C(abs(spacing) / 4), C(2 * time_slack(begin, end) +
                                                          C(2 * epsilon<T>) * abs(C(end - begin))));
    const auto schedule = [=](std::int64_t k) -> std::optional<C> {
      const C t = begin + static_cast<C>(k) * spacing;
      if (k > 0 && abs(C(t - end)) <= slack) return end;
      return t;
    };
    return timed_watch<C>(schedule, function);
  }
};

template <class T, class Function>
struct AtTimes {
  std::vector<T> times;  ///< rising
  Function function;

  template <class C>
  auto watch(const C& begin, const C& end) {
    const auto earlier = [](const T& a, const C& b) { return static_cast<C>(a) < b; };
    const auto later = [](const C& a, const T& b) { return a < static_cast<C>(b); };
    const auto first = std::lower_bound(times.begin(), times.end(), min(begin, end), earlier);
    const auto last = std::upper_bound(first, times.end(), max(begin, end), later);
    const auto schedule = [=, backward = end < begin](std::int64_t k) -> std::optional<C> {
      if (k >= last - first) return std::nullopt;
      return static_cast<C>(backward ? last[-1 - k] : first[k]);
    };
    return timed_watch<C>(schedule, function);
  }
};

template <class Function>
struct EachStep {
  Function function;

  template <class C>
  struct Watch {
    C begin;
    Function& function;

    std::optional<C> next() const { return begin; }
    template <class Step>
    void observe(const Step& step) {
      if (step.begin() != step.end()) function(step.state_at(step.end()));
    }
  };

  template <class C>
  Watch<C> watch(const C& begin, const C& /*end*/) {
    return {begin, function};
  }
};

}  // namespace detail

// Each of these calls `function(state)`. A function that is an lvalue is kept by reference.

/// At the start of the call and at each multiple of `interval` from there. The end is included
/// where it lies on that grid to within rounding.
template <detail::Number T, class Function>
auto every(T interval, Function&& function) {
  using Length = std::conditional_t<std::integral<T>, double, T>;
  detail::require_positive("every()'s interval", static_cast<Length>(interval));
  return detail::Every<Length, Function>{static_cast<Length>(interval),
                                         std::forward<Function>(function)};
}

/// At those of `times` that the call passes, its two ends included, in the order that it meets
/// them.
template <Scalar T = double, class Function>
auto at_times(std::vector<Param<T>> times, Function&& function) {
  for (const T& time : times) detail::require_finite("a time in at_times()", time);
  std::sort(times.begin(), times.end());
  return detail::AtTimes<T, Function>{std::move(times), std::forward<Function>(function)};
}

/// At the end of each step.
template <class Function>
auto each_step(Function&& function) {
  return detail::EachStep<Function>{std::forward<Function>(function)};
}

}  // namespace impetus
