#pragma once

#include <impetus/io/columns.hpp>
#include <impetus/io/csv_rows.hpp>

namespace impetus::detail {

/// The columns with which a `CsvWriter` begins each row. Variables and quantities follow.
inline std::vector<std::string> leading_columns(int dimensions) {
  std::vector<std::string> names{"time", "body", "mass", "charge", "radius"};
  for (const char* prefix : {"", "v"}) {
    for (int axis = 0; axis < dimensions; ++axis) names.push_back(joined(prefix, "xyz"[axis]));
  }
  return names;
}

/// Those with which it ends. They come last so that the others keep their places for good.
inline std::vector<std::string> trailing_columns(int dimensions) {
  std::vector<std::string> names{"pinned", "species"};
  for (int axis = 0; axis < dimensions; ++axis) names.push_back(joined("box ", "xyz"[axis]));
  return names;
}

/// The row of names in a CSV file, which may lie below a title.
class CsvHeader {
 public:
  /// Reads up to it, for a state of these dimensions.
  CsvHeader(Lines& lines, const ReadOptions& options, int dimensions) {
    CsvRow row;
    find(lines, options, row);
    line = lines.number();
    names.assign(row.cells.begin(), row.cells.end());
    const Layout layout = layout_of(names);
    const auto has = [&](const std::string& ours) {
      return std::ranges::count(names, bare_name(ours), bare_name) > 0;
    };
    is_ours = layout.dimensions == dimensions || layout.last_quantity > 0 ||
              (std::ranges::all_of(leading_columns(dimensions), has) &&
               std::ranges::all_of(trailing_columns(dimensions), has));
    int variables = 0;
    for (std::size_t k = 0; k < names.size(); ++k) {
      // pandas and R write the labels of the rows first, under no name.
      if (names[k].empty() && k > 0) continue;
      TableColumn column{.name = names[k], .cell = k};
      const bool is_quantity = k >= layout.first_quantity && k < layout.last_quantity &&
                               !options.columns.contains(names[k]);
      if (!is_quantity && !name(column, options) && !is_ours && !names[k].empty())
        refuse_unknown(lines, column, "time, body, mass, charge, radius, x, vx, pinned or species");
      variables += column.role == Role::variable ? 1 : 0;
      columns.push_back(std::move(column));
    }
    require_one_each(lines, columns);
    require_one_system(lines, columns);
    for (const TableColumn& column : columns) {
      if (column.role == Role::variable && column.axis >= variables)
        lines.fail("it has ", excerpt(column.name), ", but variables count from 0 without a gap.");
    }
  }

  char separator = ',';
  std::int64_t line = 0;
  std::vector<std::string> names;  ///< one for each cell
  std::vector<TableColumn> columns;
  /// Whether it has all the columns of a `CsvWriter`. Its others are then no misspellings.
  bool is_ours = false;

 private:
  static constexpr int last_line = 1000;

  /// Where a `CsvWriter` has put the quantities, whose names may be any.
  struct Layout {
    int dimensions = 0;
    std::size_t first_quantity = 0, last_quantity = 0;
  };

  static Layout layout_of(std::span<const std::string> all) {
    while (!all.empty() && all.back().empty()) all = all.first(all.size() - 1);
    const auto are = [](std::span<const std::string> some, const std::vector<std::string>& ours) {
      return std::ranges::equal(some, ours, {}, bare_name, bare_name);
    };
    for (int dimensions = 1; dimensions <= 3; ++dimensions) {
      const auto leading = leading_columns(dimensions);
      const auto trailing = trailing_columns(dimensions);
      if (all.size() < leading.size() || !are(all.first(leading.size()), leading)) continue;
      if (all.size() < leading.size() + trailing.size() ||
          !are(all.last(trailing.size()), trailing))
        return {dimensions};
      std::size_t first = leading.size();
      while (variable_of(all[first]) == static_cast<int>(first - leading.size())) ++first;
      return {dimensions, first, all.size() - trailing.size()};
    }
    return {};
  }

  static bool name(TableColumn& column, const ReadOptions& options) {
    static constexpr auto own = std::to_array<KnownColumn>({{"time", Role::time},
                                                            {"m", Role::mass},
                                                            {"boxx", Role::box, 0},
                                                            {"boxy", Role::box, 1},
                                                            {"boxz", Role::box, 2}});
    return recognize(column, own, options, true);
  }

  /// How many of a row's cells are our names, or 0 if it is more likely to be a title.
  static std::size_t likeness(const CsvRow& row, char separator, const ReadOptions& options) {
    std::size_t filled = 0;
    std::size_t known = 0;
    bool has_x = false;
    for (const std::string_view cell : row.cells) {
      if (cell.empty()) continue;
      TableColumn column{.name = std::string(cell)};
      ++filled;
      known += name(column, options) && column.role != Role::label ? 1 : 0;
      has_x = has_x || column.role == Role::position;
    }
    return (separator == ' ' ? 2 * known > filled : known >= 2 || known == filled || has_x) ? known
                                                                                            : 0;
  }

  void find(Lines& lines, const ReadOptions& options, CsvRow& row) {
    std::string above;
    std::int64_t above_line = 1;
    while (lines.number() < last_line) {
      const auto next = lines.next();
      if (!next) break;
      // NumPy writes the header as a comment.
      const std::string_view text =
          trimmed(*next).starts_with('#') ? trimmed(*next).substr(1) : *next;
      std::size_t best = 0;
      bool is_data = false;
      for (const char candidate : {',', ';', '\t', '|', ' '}) {
        row.split(text, candidate);
        const auto is_number = [](std::string_view cell) {
          double value = 0;
          return parse_number(cell, value);
        };
        is_data = is_data || (row.cells.size() > 1 && std::ranges::all_of(row.cells, is_number));
        if (const std::size_t score = likeness(row, candidate, options); score > best) {
          best = score;
          separator = candidate;
        }
      }
      if (best > 0) return row.split(text, separator, &lines);
      if (is_data && text.size() == next->size()) break;
      if (trimmed(text).empty()) continue;
      above = excerpt(text);
      above_line = lines.number();
    }
    lines.fail_at(
        above_line,
        above.empty() ? "it has no header" : joined("the names in ", above, " are not known"),
        ". A CSV file needs a row of names such as mass,x,y,z,vx,vy,vz. The option "
        "`columns` can map others to those.");
  }
};

}  // namespace impetus::detail
