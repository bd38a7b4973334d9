#pragma once

#include <impetus/io/frame_builder.hpp>
#include <impetus/io/xyz_comment.hpp>

namespace impetus::detail {

/// The frames of a plain or extended XYZ file: a count, a comment, and a line for each body.
template <class S>
class XyzFrames {
  using T = typename S::Value;

 public:
  XyzFrames(const std::filesystem::path& path, ReadOptions options)
      : builder(path, options), options_(std::move(options)) {}

  FrameBuilder<S> builder;

  std::optional<S> next() {
    Lines& lines = builder.lines;
    const std::optional<std::int64_t> count = read_count();
    if (!count) return std::nullopt;
    const auto text = lines.next();
    if (!text) lines.fail("the file ends after a count, where a comment must follow.");
    S state;
    Keys keys = read_comment(*text, state);
    for (std::int64_t i = 0; i < *count; ++i) {
      const auto line = lines.next();
      if (line) split_words(*line, " \t", cells_);
      if (!line || cells_.size() <= 1) {
        lines.fail("the frame ends after ", i, " bodies, but line ", count_line_, " announces ",
                   *count, ".");
      }
      if (i == 0 && !keys.properties) use_columns(plain_properties(cells_.size()));
      if (const std::size_t width = builder.columns.back().cell + builder.columns.back().width;
          cells_.size() != width)
        lines.fail("it has ", cells_.size(), " columns, but its frame has ", width, ".");
      builder.add_body(cells_);
    }
    if (*count == 0) {
      builder.columns.clear();
      properties_.clear();
    }
    builder.finish(state);
    for (auto& [key, value] : keys.others)
      builder.extras[builder.extras.contains(key) ? key + '=' : key] = {std::move(value)};
    return state;
  }

 private:
  struct Keys {
    std::optional<std::string> properties, lattice, pbc, time;
    std::map<int, std::string> variables;
    std::vector<std::pair<std::string, std::string>> others;
  };

  std::optional<std::int64_t> read_count() {
    Lines& lines = builder.lines;
    while (const auto line = lines.next()) {
      if (trimmed(*line).empty()) continue;
      std::int64_t count = 0;
      if (!parse_number(trimmed(*line), count) || count < 0) {
        lines.fail(
            "a frame begins with its count of bodies, but this is ", excerpt(*line), ".",
            count_line_ > 0 ? joined(" Is the count in line ", count_line_, " too low?") : "");
      }
      count_line_ = lines.number();
      return count;
    }
    return std::nullopt;
  }

  Keys read_comment(std::string_view text, S& state) {
    const Lines& lines = builder.lines;
    XyzComment comment(lines, text);
    Keys keys;
    for (auto& [key, value] : comment.pairs) {
      const std::string name = lowercase(key);
      // Free text may speak of a time that is no number.
      double time = 0;
      auto* const known = name == "properties" ? &keys.properties
                          : name == "lattice"  ? &keys.lattice
                          : name == "pbc"      ? &keys.pbc
                          : name == "time" && (comment.is_extended || parse_number(value, time))
                              ? &keys.time
                              : nullptr;
      const auto variable = variable_of(key);
      if (known != nullptr ? known->has_value() : variable && keys.variables.contains(*variable))
        lines.fail("it has the key ", excerpt(key), " twice.");
      if (known != nullptr) {
        *known = std::move(value);
      } else if (variable) {
        keys.variables[*variable] = std::move(value);
      } else {
        keys.others.emplace_back(std::move(key), std::move(value));
      }
    }
    if (!comment.is_extended && !trimmed(text).empty())
      keys.others.emplace_back("comment", trimmed(text));
    if (keys.properties) use_columns(*keys.properties);
    if (keys.time)
      state.set_time(builder.numerals.template number<Time<T>>(lines, "Time", *keys.time));
    for (const auto& [k, value] : keys.variables) {
      const std::string key = joined("variable_", k);
      if (state.add_variable(builder.numerals.template number<T>(lines, key, value)) != k)
        lines.fail("it has ", key, ", but variables count from 0 without a gap.");
    }
    state.set_box(box_of(keys));
    return keys;
  }

  /// Columns past the fourth have no names but their numbers.
  std::string plain_properties(std::size_t cells) const {
    if (cells < 4) {
      builder.lines.fail("it has ", cells, " columns, but a frame without Properties has a ",
                         "species, x, y and z.");
    }
    std::string properties = "species:S:1:pos:R:3";
    for (std::size_t k = 5; k <= cells; ++k) append(properties, {":", k, ":R:1"});
    return properties;
  }

  void use_columns(const std::string& properties) {
    if (properties == properties_ && !properties.empty()) return;
    builder.columns = xyz_columns(builder.lines, properties, options_);
    properties_ = properties;
  }

  /// The entries of an array, in any of the format's ways to write one.
  const std::vector<std::string_view>& entries(std::string_view array) {
    split_words(array, " \t,[]", cells_);
    return cells_;
  }

  /// A row for each edge of the cell.
  std::array<std::array<T, 3>, 3> edges_of(const std::string& lattice) {
    const auto& numbers = entries(lattice);
    std::array<std::array<T, 3>, 3> edges{};
    for (std::size_t k = 0; k < std::min<std::size_t>(numbers.size(), 9); ++k) {
      edges[numbers.size() == 3 ? k : k / 3][k % 3] =
          builder.numerals.template number<T>(builder.lines, "Lattice", numbers[k]);
    }
    if (numbers.size() != 9 && numbers.size() != 3)
      builder.lines.fail("Lattice has ", numbers.size(), " numbers, but needs 9.");
    return edges;
  }

  typename S::Vector box_of(const Keys& keys) {
    const Lines& lines = builder.lines;
    const auto edges = edges_of(keys.lattice.value_or("0 0 0"));
    const auto& flags = entries(keys.pbc.value_or("").empty() ? std::string_view() : *keys.pbc);
    if (keys.pbc && flags.size() != 3 && flags.size() != 1)
      lines.fail("pbc has ", flags.size(), " entries, but needs 3.");
    return make_vec<T, S::dimensions>([&](int axis) {
      const std::array<T, 3>& edge = edges[axis];
      const T length = abs(edge[axis]);
      const T slant = abs(edge[(axis + 1) % 3]) + abs(edge[(axis + 2) % 3]);
      if (keys.pbc && !builder.numerals.truth(lines, "pbc", flags[axis % flags.size()]))
        return T(0);
      // The cosine of a right angle is rounded, and may be 1e-16.
      if (slant > T(1e-14) * length)
        lines.fail("its Lattice is slanted, but a periodic box must lie along the axes.");
      if (keys.pbc && length == 0)
        lines.fail("pbc makes ", "xyz"[axis], " periodic, but no Lattice gives its length.");
      return length;
    });
  }

  ReadOptions options_;
  std::string properties_;  ///< of the builder's columns
  std::vector<std::string_view> cells_;
  std::int64_t count_line_ = 0;
};

}  // namespace impetus::detail
