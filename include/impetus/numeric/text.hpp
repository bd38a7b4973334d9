#pragma once

#include <charconv>
#include <impetus/numeric/errors.hpp>
#include <sstream>

// Numbers as text and back, with every bit. Nothing here depends on the locale.
namespace impetus::detail {

/// libc++ has no `from_chars` for some floating-point types, and its `to_chars` rounds a `long
/// double` to a `double`. Streams serve for those, as for classes.
template <class T>
concept HasFromChars = requires(const char* text, T& value) { std::from_chars(text, text, value); };

/// The shortest text that reads back as the same number.
template <Number T>
std::string exact_text(const T& value) {
  static_assert(!is_dual<T>,
                "impetus: a file would drop the derivatives. Write their values yourself.");
  if constexpr (std::same_as<T, long double> ? HasFromChars<T> : std::is_arithmetic_v<T>) {
    std::array<char, 64> digits{};
    char* const first = digits.data();
    if constexpr (std::floating_point<T>) {
      // Written out in full, it would look like an integer too large for its readers.
      if (std::abs(value) >= T(1e15)) {
        return {first,
                std::to_chars(first, &digits.back(), value, std::chars_format::scientific).ptr};
      }
    }
    return {first, std::to_chars(first, &digits.back(), value).ptr};
  } else {
    std::ostringstream out;
    out.imbue(std::locale::classic());
    out.precision(std::numeric_limits<T>::max_digits10);
    out << value;
    return out.str();
  }
}

/// A stepper's option as a checkpoint states it, which is only if it is above zero.
template <Number T>
std::string setting_text(const char* name, const T& value) {
  return value > 0 && is_finite(value) ? joined(' ', name, ' ', exact_text(value)) : "";
}

/// Whether all of `text` is a number of this type.
template <Number T>
bool parse_number(std::string_view text, T& value) {
  // MinGW's `from_chars` reads a `long double` as a `double`.
  if constexpr (HasFromChars<T> && !std::same_as<T, long double>) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    return error == std::errc{} && end == text.data() + text.size();
  } else {
    std::istringstream in{std::string(text)};
    in.imbue(std::locale::classic());
    try {
      value = 0;
      // libc++ reads a subnormal number, and calls that a failure.
      return (in >> value || (value != 0 && abs(value) < Limits<T>::min())) && in.eof();
    } catch (const std::runtime_error&) {
      return false;
    }
  }
}

}  // namespace impetus::detail
