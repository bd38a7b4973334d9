#pragma once

#include <impetus/state/archive.hpp>
#include <stdexcept>
#include <vector>

namespace impetus {

/// A file that is not a checkpoint, is damaged, or does not fit the simulation.
class CheckpointError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The text of a checkpoint's sections. Each opens with a line "[name]".
namespace detail {

class ArchiveWriter final : public Archive {
 public:
  std::string text;

  bool reading() const override { return false; }

  bool section(std::string_view name, bool needed = true) override {
    if (needed) line(joined('[', name, ']'));
    return needed;
  }
  void line(std::string_view keyword) override { append(text, {"\n", keyword}); }
  void count(Index& items, const char* /*what*/) override { word(exact_text(items)); }
  void same(std::string_view what, std::string_view content) override {
    line(joined(what, ": ", content));
  }
  void require(bool /*holds*/, std::string_view /*damage*/) override {}

 private:
  std::string_view word(std::string_view written) override {
    (text += ' ') += written;
    return {};
  }
};

template <class... Parts>
[[noreturn]] void refuse_checkpoint(std::string_view file, Parts... parts) {
  throw CheckpointError(message("cannot load ", file, ": ", parts...));
}

/// It refers to the text, and to the name of its file.
class ArchiveReader final : public Archive {
 public:
  ArchiveReader(std::string_view text, std::string_view file) : file_(file) {
    constexpr auto none = std::string_view::npos;
    for (std::size_t at = text.find("\n["); at != none;) {
      const std::size_t next = text.find("\n[", at + 1);
      const std::string_view whole = text.substr(at + 2, next == none ? none : next - at - 2);
      const std::size_t close = whole.find(']');
      require(close != none, "a section has no name");
      require(sections_.size() < most_sections, "it has too many sections");
      require(find(whole.substr(0, close)) == nullptr, "it has a section twice");
      sections_.push_back({whole.substr(0, close), whole.substr(close + 1)});
      at = next;
    }
  }

  template <class... Parts>
  [[noreturn]] void fail(Parts... parts) const {
    refuse_checkpoint(file_, parts...);
  }

  bool reading() const override { return true; }

  bool section(std::string_view name, bool /*needed*/ = true) override {
    Section* const found = find(name);
    if (found != nullptr) found->claimed = true;
    rest_ = found != nullptr ? found->text : std::string_view();
    return found != nullptr;
  }

  void line(std::string_view keyword) override {
    if (word({}) != keyword) fail("it is damaged: the line \"", keyword, "\" is missing.");
  }

  void count(Index& items, const char* what) override {
    (*this)(items);
    if (items < 0 || items > std::ssize(rest_) / 2)
      fail("it claims ", items, " ", what, ", which its size rules out.");
  }

  void same(std::string_view what, std::string_view content) override {
    const Statement saved = statement();
    if (!saved.what.empty() && saved.what != what) fail("it is damaged: it lacks its ", what, ".");
    if (saved.content != content) differs({what, saved.content}, content);
  }

  void require(bool holds, std::string_view damage) override {
    if (!holds) fail("it is damaged: ", damage, ".");
  }

  /// Refuses a part of the set-up that nothing has asked for.
  void refuse_unclaimed_set_up() {
    for (const Section& each : sections_) {
      rest_ = each.text;
      if (const Statement saved = statement(); !each.claimed && !saved.what.empty())
        differs(saved, "none");
    }
  }

  /// Likewise any section, since what it holds would be lost.
  void refuse_unclaimed() const {
    for (const Section& each : sections_) {
      if (each.claimed) continue;
      fail("this simulation has no use for its section \"", each.name.substr(0, longest_quote),
           "\".");
    }
  }

 private:
  static constexpr std::size_t most_sections = 1000;
  static constexpr std::size_t longest_quote = 200;

  struct Section {
    std::string_view name, text;
    bool claimed = false;
  };

  /// A line "what: content".
  struct Statement {
    std::string_view what, content = "none";
  };

  Section* find(std::string_view name) {
    for (Section& each : sections_) {
      if (each.name == name) return &each;
    }
    return nullptr;
  }

  /// The next run of characters up to one of `ends`.
  std::string_view take_until(std::string_view ends) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \r\n"), rest_.size()));
    const std::string_view found = rest_.substr(0, rest_.find_first_of(ends));
    rest_.remove_prefix(found.size());
    return found;
  }

  std::string_view word(std::string_view /*written*/) override { return take_until(" \r\n"); }

  Statement statement() {
    const std::string_view text = take_until("\r\n");
    const std::size_t colon = text.find(": ");
    if (colon == std::string_view::npos) return {};
    return {text.substr(0, colon), text.substr(colon + 2)};
  }

  [[noreturn]] void differs(const Statement& saved, std::string_view own) const {
    fail("its ", saved.what.substr(0, longest_quote), " is \"",
         saved.content.substr(0, longest_quote), "\", but the simulation's is \"", own, "\".");
  }

  std::vector<Section> sections_;
  std::string_view rest_;
  std::string_view file_;
};

}  // namespace detail
}  // namespace impetus
