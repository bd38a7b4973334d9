#pragma once

#include <bit>
#include <charconv>
#include <impetus/numeric/text.hpp>
#include <vector>

// Numbers and users' text, as files need them. Nothing here depends on the locale.
namespace impetus::detail {

inline std::string rounded_text(double value, int digits,
                                std::chars_format format = std::chars_format::general) {
  std::array<char, 400> text{};
  return {text.data(), std::to_chars(text.data(), &text.back(), value, format, digits).ptr};
}

inline bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

/// The bytes of the character with which `text` starts, or 0 if XML has no such one in UTF-8.
inline std::size_t character_length(std::string_view text) {
  const auto byte = [&](std::size_t k) { return static_cast<unsigned char>(text[k]); };
  const auto length = static_cast<std::size_t>(std::countl_one(byte(0)));
  if (length == 0) return 1;
  if (length == 1 || length > std::min<std::size_t>(4, text.size())) return 0;
  std::uint32_t code = byte(0) & (0x7FU >> length);
  for (std::size_t k = 1; k < length; ++k) {
    if (byte(k) >> 6 != 2) return 0;
    code = code << 6 | (byte(k) & 0x3FU);
  }
  const std::uint32_t least = length == 2 ? 0x80 : length == 3 ? 0x800 : 0x10000;
  const bool is_surrogate = code >> 11 == 0xD800 >> 11;
  return code >= least && code <= 0x10FFFF && !is_surrogate && (code | 1) != 0xFFFF ? length : 0;
}

/// Control characters become spaces, and bytes that are not UTF-8 the replacement character.
inline std::string printable(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const std::size_t length = character_length(text);
    safe += length == 0                                 ? "\xEF\xBF\xBD"
            : static_cast<unsigned char>(text[0]) < ' ' ? " "
                                                        : text.substr(0, length);
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return safe;
}

/// For the content or an attribute of HTML or SVG.
inline std::string markup_text(std::string_view text) {
  std::string safe;
  for (const char c : printable(text)) {
    if (std::string_view("<>&\"'").find(c) != std::string_view::npos) {
      append(safe, {"&#", int{c}, ";"});
    } else {
      safe += c;
    }
  }
  return safe;
}

/// One word of printable ASCII. Other bytes are written as in a URL: a space is %20.
inline std::string percent_encoded(std::string_view text) {
  std::string word;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte > ' ' && byte < 0x7F && c != '%') {
      word += c;
    } else {
      word += {'%', "0123456789ABCDEF"[byte / 16], "0123456789ABCDEF"[byte % 16]};
    }
  }
  return word;
}

inline std::string percent_decoded(std::string_view word) {
  std::string text;
  for (std::size_t k = 0; k < word.size(); ++k) {
    const char* const digits = word.data() + k + 1;
    unsigned char byte = 0;
    const bool is_code = word[k] == '%' && k + 2 < word.size() &&
                         std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    text += is_code ? static_cast<char>(byte) : word[k];
    k += is_code ? 2 : 0;
  }
  return text;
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

/// A JSON string of the numbers as `Stored`: little-endian, in base 64 without padding.
template <std::floating_point Stored>
std::string json_binary(const std::vector<double>& numbers) {
  constexpr std::string_view digits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  using Word = std::conditional_t<sizeof(Stored) == 4, std::uint32_t, std::uint64_t>;
  std::string text = "\"";
  Word pending = 0;
  int bits = 0;
  for (const double number : numbers) {
    const auto word = std::bit_cast<Word>(static_cast<Stored>(number));
    for (std::size_t shift = 0; shift < 8 * sizeof(Word); shift += 8) {
      pending = pending << 8 | (word >> shift & 0xFF);
      for (bits += 8; bits >= 6; bits -= 6) text += digits[pending >> (bits - 6) & 63];
    }
  }
  if (bits > 0) text += digits[pending << (6 - bits) & 63];
  return text + '"';
}

inline std::string json_number(double value) {
  return std::isfinite(value) ? exact_text(value) : "null";
}

inline std::string with_unit(const std::string& name, const std::string& unit) {
  return unit.empty() ? name : name + " (" + unit + ")";
}

}  // namespace impetus::detail
