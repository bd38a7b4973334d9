#pragma once

#include <impetus/io/lines.hpp>

namespace impetus::detail {

/// Reads the numbers of one file, as programs, people and spreadsheets write them.
class Numerals {
 public:
  /// Whether 1,234 is sure to be a little over one, as it is between semicolons.
  bool expects_commas = false;

  /// `what` names the column or key.
  template <Number T>
  T number(const Lines& lines, std::string_view what, std::string_view text) {
    T value = 0;
    if (!parse_number(plain(lines, what, text), value) || !is_finite(value)) {
      if (text.empty()) lines.fail(excerpt(what), " is empty, but needs a number.");
      lines.fail(excerpt(what), " is ", excerpt(text),
                 ", which is not a finite number in the range of the scalar.");
    }
    return value;
  }

  /// Tables that have passed through floating point have "3.0" for 3.
  std::int64_t whole(const Lines& lines, std::string_view what, std::string_view text) {
    std::int64_t value = -1;
    if (double real = 0; !parse_number(text, value)) {
      const bool is_whole = parse_number(plain(lines, what, text), real) &&
                            std::abs(real) < 0x1p53 && real == std::floor(real);
      value = is_whole ? static_cast<std::int64_t>(real) : -1;
    }
    if (value < 0 || value >= std::int64_t{1} << 62)
      lines.fail(excerpt(what), " is ", excerpt(text), ", but must be a whole number from 0 on.");
    return value;
  }

  bool truth(const Lines& lines, std::string_view what, std::string_view text) {
    const std::string word = lowercase(text);
    if (word == "t" || word == "true" || word == "yes") return true;
    if (word == "f" || word == "false" || word == "no" || word.empty()) return false;
    double value = 0;
    if (!parse_number(plain(lines, what, text), value) || (value != 0 && value != 1))
      lines.fail(excerpt(what), " is ", excerpt(text), ", but must be 1 or 0, or true or false.");
    return value == 1;
  }

 private:
  /// Without a plus sign, a typographer's minus, Fortran's exponent or a decimal comma.
  std::string_view plain(const Lines& lines, std::string_view what, std::string_view text) {
    constexpr std::string_view minus = "\xE2\x88\x92";
    plain_ = text;
    if (text.starts_with(minus)) plain_.replace(0, minus.size(), 1, '-');
    if (text.starts_with('+') && !text.starts_with("+-")) plain_.erase(0, 1);
    for (char& c : plain_) {
      if (c == 'd' || c == 'D') c = 'e';
      if (c != ',' && c != '.') continue;
      if (c != mark_) take_mark(lines, what, text, c);
      c = '.';
    }
    return plain_;
  }

  /// The first decimal mark holds for the whole file.
  void take_mark(const Lines& lines, std::string_view what, std::string_view text, char mark) {
    const std::size_t place = text.find(mark);
    const std::size_t first = text.find_first_of("0123456789");
    const bool may_group = mark == ',' && !expects_commas && text.size() == place + 4 &&
                           first < place && place - first <= 3 && text[first] != '0';
    if (mark_ != 0 || may_group) {
      lines.fail(excerpt(what), " is ", excerpt(text),
                 ", where a mark may separate thousands or decimals. Write all numbers with the "
                 "same decimal mark, and without separators of thousands.");
    }
    mark_ = mark;
  }

  std::string plain_;
  char mark_ = 0;
};

}  // namespace impetus::detail
