#pragma once

#include <charconv>
#include <impetus/numeric/lanes.hpp>
#include <stdexcept>
#include <string>
#include <string_view>

namespace impetus::detail {

inline void append(std::string& text, std::string_view part) { text += part; }

template <Number T>
void append(std::string& text, const T& value) {
  if constexpr (is_pack<T>) {
    for (int lane = 0; lane < T::size; ++lane) {
      text += lane == 0 ? "[" : ", ";
      append(text, value[lane]);
    }
    text += "]";
  } else if constexpr (std::integral<T> || std::same_as<T, float> || std::same_as<T, double>) {
    std::array<char, 32> digits{};
    text.append(digits.data(), std::to_chars(digits.data(), &digits.back(), value).ptr);
  } else {
    append(text, static_cast<double>(value));
  }
}

/// Joins text and numbers into a message.
template <class... Parts>
IMPETUS_DETAIL_COLD std::string message(Parts... parts) {
  std::string text = "impetus: ";
  (append(text, parts), ...);
  return text;
}

/// Refuses a bad set-up.
template <class... Parts>
[[noreturn]] IMPETUS_DETAIL_COLD void refuse(Parts... parts) {
  throw std::invalid_argument(message(parts...));
}

template <class T>
void require_finite(const char* name, const T& value) {
  if (!is_finite(value)) refuse(name, " is ", value, ", but must be ", "finite.");
}

template <class T>
void require_non_negative(const char* name, const T& value) {
  require_finite(name, value);
  if (any(value < T(0))) refuse(name, " is ", value, ", but must be ", "zero or more.");
}

template <class T>
void require_positive(const char* name, const T& value) {
  require_finite(name, value);
  if (any(value <= T(0))) refuse(name, " is ", value, ", but must be ", "above zero.");
}

/// Refuses an index that names no body. `user` says who gave it.
inline void require_body(const char* user, Index body, Index count) {
  if (body < 0 || body >= count) {
    refuse(user, " names body ", body, ", but the state has ", count, " bodies, counted from 0.");
  }
}

/// The default of a parameter that has no sensible one: set-up refuses it by name.
inline constexpr double unset = std::numeric_limits<double>::quiet_NaN();

}  // namespace impetus::detail
