#pragma once

#include <charconv>
#include <impetus/numeric/text.hpp>

// Numbers and users' text, as files need them. Nothing here depends on the locale.
namespace impetus::detail {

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
