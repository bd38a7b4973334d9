#pragma once

#include <charconv>
#include <impetus/numeric/errors.hpp>
#include <locale>
#include <sstream>

// Numbers and users' text, as files need them. Nothing here depends on the locale.
namespace impetus::detail {

/// The shortest text that reads back as the same number.
template <Number T>
std::string exact_text(const T& value) {
  static_assert(!is_dual<T>,
                "impetus: a file would drop the derivatives. Write their values yourself.");
  if constexpr (std::is_arithmetic_v<T>) {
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

/// Whether all of `text` is a number of this type.
template <Number T>
bool parse_number(std::string_view text, T& value) {
  if constexpr (std::is_arithmetic_v<T>) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    return error == std::errc{} && end == text.data() + text.size();
  } else {
    std::istringstream in{std::string(text)};
    in.imbue(std::locale::classic());
    try {
      return in >> value && in.eof();
    } catch (const std::runtime_error&) {
      return false;
    }
  }
}

inline std::string rounded_text(double value, int digits,
                                std::chars_format format = std::chars_format::general) {
  std::array<char, 400> text{};
  return {text.data(), std::to_chars(text.data(), &text.back(), value, format, digits).ptr};
}

/// For the content or an attribute of HTML or SVG. Control characters, which XML forbids, become
/// spaces.
inline std::string markup_text(std::string_view text) {
  std::string safe;
  for (const char c : text) {
    if (std::string_view("<>&\"'").find(c) != std::string_view::npos) {
      safe += "&#" + std::to_string(c) + ";";
    } else {
      safe += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
    }
  }
  return safe;
}

/// A JSON string that cannot end the script element that holds it.
inline std::string json_text(std::string_view text) {
  std::string safe = "\"";
  for (const char c : text) {
    if (static_cast<unsigned char>(c) < ' ' || c == '"' || c == '\\' || c == '<') {
      safe += {'\\', 'u', '0', '0', "0123456789abcdef"[c / 16], "0123456789abcdef"[c % 16]};
    } else {
      safe += c;
    }
  }
  return safe + '"';
}

/// A JSON array of `text_of(item)` for each item.
template <class Items, class TextOf>
std::string json_list(const Items& items, TextOf text_of) {
  std::string list = "[";
  for (const auto& item : items) list.append(list.size() > 1 ? "," : "").append(text_of(item));
  return list + "]";
}

inline std::string json_number(double value) {
  return std::isfinite(value) ? exact_text(value) : "null";
}

inline std::string with_unit(const std::string& name, const std::string& unit) {
  return unit.empty() ? name : name + " (" + unit + ")";
}

}  // namespace impetus::detail
