#pragma once

#include <concepts>
#include <cstdint>
#include <functional>

namespace impetus {

/// Which way a function passes through zero as time increases, whichever way a run goes.
enum class Crossing : std::int8_t { falling = -1, either = 0, rising = 1 };

namespace detail {

template <class S>
struct EventFunction : std::function<typename S::Value(const S&)> {
  EventFunction() = default;
  template <std::invocable<const S&> Function>
    requires(!std::same_as<Function, EventFunction>)
  EventFunction(Function given) : std::function<typename S::Value(const S&)>(std::move(given)) {
    static_assert(
        !std::unsigned_integral<std::remove_cvref_t<std::invoke_result_t<Function&, const S&>>>,
        "impetus: `when` returns a real number that passes through zero, not a truth "
        "value. In place of y < 0, return y.");
  }
};

}  // namespace detail

/// Something that happens where a function of the state changes sign.
template <class S>
struct Event {
  detail::EventFunction<S> when = {};  ///< a number from the state, smooth near its zeros
  Crossing crossing = Crossing::either;
  std::function<void(S&)> then = {};  ///< may record or change the state, but not its time
  bool stop = false;                  ///< ends the call, after `then`
};

}  // namespace impetus
