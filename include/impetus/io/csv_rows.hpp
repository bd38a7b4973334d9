#pragma once

#include <impetus/io/lines.hpp>

namespace impetus::detail {

/// The cells of one row of a CSV file, without their quotes and the blanks around them.
class CsvRow {
 public:
  std::vector<std::string_view> cells;

  /// A space as `separator` stands for any run of blanks. If a quote is open at the end of the
  /// line, the row goes on in `more`, unless that is null.
  void split(std::string_view line, char separator, Lines* more = nullptr) {
    const std::int64_t first_line = more != nullptr ? more->number() : 0;
    text_.clear();
    fresh_ = true;
    quoted_ = false;
    add(separator == ' ' ? trimmed(line) : line, separator);
    while (quoted_ && more != nullptr) {
      const auto next = more->next();
      if (!next || text_.size() > Lines::longest)
        more->fail_at(first_line, "a quotation mark opens a cell, and none closes it.");
      text_ += '\n';
      add(*next, separator);
    }
    cells.clear();
    for (std::size_t first = 0; first <= text_.size();) {
      const std::size_t last = std::min(text_.find('\0', first), text_.size());
      cells.push_back(trimmed(std::string_view(text_.data() + first, last - first)));
      first = last + 1;
    }
  }

  bool blank() const { return std::ranges::all_of(cells, &std::string_view::empty); }

 private:
  void add(std::string_view line, char separator) {
    for (std::size_t k = 0; k < line.size(); ++k) {
      const char c = line[k];
      const bool is_blank = c == ' ' || c == '\t';
      if (quoted_) {
        const bool doubled = c == '"' && k + 1 < line.size() && line[k + 1] == '"';
        quoted_ = c != '"' || doubled;
        if (quoted_) text_ += c;
        k += doubled ? 1 : 0;
      } else if (separator == ' ' ? is_blank && !fresh_ : c == separator) {
        text_ += '\0';
        fresh_ = true;
      } else if (!fresh_) {
        text_ += c;
      } else if (!is_blank) {
        fresh_ = false;
        quoted_ = c == '"';
        if (!quoted_) text_ += c;
      }
    }
  }

  std::string text_;   ///< the cells, parted by zero bytes, which no line holds
  bool fresh_ = true;  ///< the last cell has had only blanks
  bool quoted_ = false;
};

}  // namespace impetus::detail
