#pragma once

#include <impetus/io/file.hpp>
#include <impetus/io/text.hpp>
#include <optional>

namespace impetus {

/// A CSV or XYZ file that cannot be read. The message names the file, the line and the cause.
class ReadError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

namespace detail {

/// Without blanks at its ends. Spreadsheets also pad with the no-break space.
inline std::string_view trimmed(std::string_view text) {
  constexpr std::string_view no_break = "\xC2\xA0";
  while (!text.empty() && (text[0] == ' ' || text[0] == '\t' || text.starts_with(no_break)))
    text.remove_prefix(text[0] == no_break[0] ? 2 : 1);
  while (!text.empty() && (text.back() == ' ' || text.back() == '\t' || text.ends_with(no_break)))
    text.remove_suffix(text.back() == no_break[1] ? 2 : 1);
  return text;
}

inline std::string lowercase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

/// The runs of characters that lie between any of `gaps`.
inline void split_words(std::string_view text, std::string_view gaps,
                        std::vector<std::string_view>& words) {
  words.clear();
  const auto is_gap = [&](char c) { return std::ranges::count(gaps, c) > 0; };
  for (std::size_t first = 0, last = 0; last <= text.size(); ++last) {
    if (last < text.size() && !is_gap(text[last])) continue;
    if (last > first) words.push_back(text.substr(first, last - first));
    first = last + 1;
  }
}

/// The start of some text of a file, for a message.
inline std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 60;
  return '"' + printable(text.substr(0, longest)) + (text.size() > longest ? "...\"" : "\"");
}

/// A text file, a line at a time, whatever ends its lines.
class Lines {
 public:
  /// Room for a row of two million variables.
  static constexpr std::size_t longest = std::size_t{64} << 20;

  explicit Lines(const std::filesystem::path& path) : file_(path, "rb") {
    fill();
    if (text_.starts_with("\xFF\xFE") || text_.starts_with("\xFE\xFF"))
      fail_at(1, "it is saved as UTF-16. Save it as UTF-8.");
    if (text_.starts_with("\xEF\xBB\xBF")) next_ = 3;
  }

  /// Of the last line that was read, from 1.
  std::int64_t number() const { return number_; }

  /// It lasts until the next call.
  std::optional<std::string_view> next() {
    std::size_t length = 0;
    while (true) {
      const auto ends = [](char c) { return c == '\n' || c == '\r' || c == '\0'; };
      while (next_ + length < text_.size() && !ends(text_[next_ + length])) ++length;
      if (length > longest) fail_at(number_ + 1, "it is longer than the limit of 64 MiB.");
      // One more character tells CR from CRLF.
      if (next_ + length + 1 < text_.size() || ended_) break;
      fill();
    }
    if (next_ == text_.size()) return std::nullopt;
    const std::string_view line(&text_[next_], length);
    const std::string_view rest = std::string_view(text_).substr(next_ + length);
    ++number_;
    if (rest.starts_with('\0'))
      fail("it holds a zero byte, so this is no text in UTF-8. Is it compressed, or a workbook?");
    next_ += length + (rest.starts_with("\r\n") ? 2 : rest.empty() ? 0 : 1);
    return line;
  }

  template <class... Parts>
  [[noreturn]] void fail(const Parts&... parts) const {
    fail_at(std::max<std::int64_t>(number_, 1), parts...);
  }
  template <class... Parts>
  [[noreturn]] void fail_at(std::int64_t line, const Parts&... parts) const {
    throw ReadError(message("cannot read ", file_.name(), ", line ", line, ": ", parts...));
  }

 private:
  void fill() {
    text_.erase(0, std::exchange(next_, 0));
    ended_ = !file_.read(text_, 1 << 16);
  }

  File file_;
  std::string text_;
  std::size_t next_ = 0;  ///< where in that the next line starts
  std::int64_t number_ = 0;
  bool ended_ = false;
};

}  // namespace detail
}  // namespace impetus
