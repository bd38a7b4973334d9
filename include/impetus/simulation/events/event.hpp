#pragma once

#include <cstdint>
#include <functional>

namespace impetus {

/// Which way a function passes through zero as time increases, whichever way a run goes.
enum class Crossing : std::int8_t { falling = -1, either = 0, rising = 1 };

/// Something that happens where a function of the state changes sign.
template <class S>
struct Event {
  std::function<typename S::Value(const S&)> when = {};  ///< smooth near its zeros
  Crossing crossing = Crossing::either;
  std::function<void(S&)> then = {};  ///< may record or change the state, but not its time
  bool stop = false;                  ///< ends the call, after `then`
};

}  // namespace impetus
