#pragma once

#include <impetus/io/text.hpp>
#include <impetus/state/field.hpp>

namespace impetus {

/// A file that is not a checkpoint, is damaged, or does not fit the simulation.
class CheckpointError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The text of a checkpoint: lines of a keyword and numbers. A class lists its members once, in a
// member `archive(ar)`, for the writer and the reader alike.
namespace detail {

/// The CRC-32 of zip and PNG. Carriage returns are left out, so that line ends may be converted.
inline std::uint32_t checksum(std::string_view text) {
  static constexpr auto table = [] {
    std::array<std::uint32_t, 256> entries{};
    for (std::uint32_t byte = 0; byte < 256; ++byte) {
      entries[byte] = byte;
      for (int bit = 0; bit < 8; ++bit)
        entries[byte] = (entries[byte] >> 1) ^ (entries[byte] % 2 * 0xEDB88320U);
    }
    return entries;
  }();
  std::uint32_t sum = ~0U;
  for (const char c : text) {
    if (c != '\r') sum = table[(sum ^ static_cast<unsigned char>(c)) & 0xFF] ^ (sum >> 8);
  }
  return ~sum;
}

template <class Derived>
class Archive {
 public:
  Index bodies = 0;

  /// Numbers, truth values, and fields of `bodies` vectors.
  template <class... Items>
  void operator()(Items&... items) {
    (item(items), ...);
  }

 private:
  friend Derived;
  Archive() = default;

  template <class T, int Dim, int N>
  void item(Field<T, Dim, N>& field) {
    for (Index i = 0; i < bodies; ++i) {
      for (int axis = 0; axis < Dim; ++axis) item(field(i, axis));
    }
  }
  void item(bool& flag) {
    int value = flag ? 1 : 0;
    item(value);
    flag = value != 0;
  }
  template <Number T>
  void item(T& value) {
    static_cast<Derived&>(*this).number(value);
  }
};

class ArchiveWriter : public Archive<ArchiveWriter> {
 public:
  std::string text;

  void line(std::string_view keyword) {
    if (!text.empty()) text += '\n';
    text += keyword;
  }
  template <Number T>
  void number(const T& value) {
    text += ' ' + exact_text(value);
  }
  template <class T>
  void length_of(const std::vector<T>& list) {
    number(list.size());
  }

  /// A line that must be the same when it is read.
  void same(std::string_view keyword, const std::string& content, const char* /*what*/) {
    line(keyword);
    if (!content.empty()) text += ' ' + content;
  }
  void require(bool /*holds*/, const char* /*what*/) {}
};

class ArchiveReader : public Archive<ArchiveReader> {
 public:
  ArchiveReader(std::string_view text, std::string file) : rest_(text), file_(std::move(file)) {}

  template <class... Parts>
  [[noreturn]] void fail(Parts... parts) const {
    throw CheckpointError(message("cannot load ", file_, ": ", parts...));
  }
  void require(bool holds, const char* what) const {
    if (!holds) fail("it is damaged: ", what, ".");
  }

  void line(std::string_view keyword) {
    if (word() != keyword) fail("it is damaged: the line \"", keyword, "\" is missing.");
  }
  template <Number T>
  void number(T& value) {
    const std::string_view text = word();
    bool good = parse_number(text, value);
    if constexpr (Scalar<T>) good = good && is_finite(value);
    if (!good) fail("it is damaged: \"", text.substr(0, 40), "\" is not a number that fits there.");
  }

  /// A number of items, which the rest of the file must have room for.
  Index count(const char* what) {
    Index claimed = 0;
    number(claimed);
    if (claimed < 0 || claimed > std::ssize(rest_) / 2)
      fail("it claims ", claimed, " ", what, ", which its size rules out.");
    return claimed;
  }
  template <class T>
  void length_of(std::vector<T>& list) {
    list.resize(count("entries"));
  }

  std::string_view rest_of_line() {
    std::string_view content = rest_.substr(0, rest_.find_first_of("\r\n"));
    rest_.remove_prefix(content.size());
    if (content.starts_with(' ')) content.remove_prefix(1);
    return content;
  }

  void same(std::string_view keyword, const std::string& content, const char* what) {
    line(keyword);
    const std::string_view saved = rest_of_line();
    if (saved != content) {
      fail("its ", what, " is \"", saved.substr(0, 200), "\", but the simulation's is \"", content,
           "\".");
    }
  }

 private:
  std::string_view word() {
    constexpr std::string_view blanks = " \r\n";
    rest_.remove_prefix(std::min(rest_.find_first_not_of(blanks), rest_.size()));
    const std::string_view found = rest_.substr(0, rest_.find_first_of(blanks));
    rest_.remove_prefix(found.size());
    return found;
  }

  std::string_view rest_;
  std::string file_;
};

}  // namespace detail
}  // namespace impetus
