#pragma once

#include <impetus/io/lines.hpp>
#include <map>
#include <span>

// What the columns of a table mean.
namespace impetus {

struct ReadOptions {
  /// For a column of the file, the name of ours that it stands for: `{{"velocity_x", "vx"}}`. With
  /// an empty name it goes to the `extras`.
  std::map<std::string, std::string> columns = {};
  /// The names of the first species. Others are numbered as they appear.
  std::vector<std::string> species = {};
};

/// What a frame holds beside its state, as text, by name. A column has an entry for each body, and
/// a key of an XYZ frame has one.
using FrameExtras = std::map<std::string, std::vector<std::string>>;

namespace detail {

enum class Role : std::uint8_t {
  extra,
  time,
  id,
  mass,
  charge,
  radius,
  position,
  velocity,
  momentum,
  pinned,
  mobile,
  symbol,  ///< the name of a species, unless there is a `species_name`
  species_name,
  species_number,
  label,  ///< an extra, which names the species if nothing else does
  box,
  variable,
};

struct TableColumn {
  std::string name;  ///< as the file has it
  Role role = Role::extra;
  int axis = 0;          ///< or the number of a variable
  std::size_t cell = 0;  ///< its place in a row
  std::size_t width = 1;
  std::string unit = {};

  bool is_extra() const { return role == Role::extra || role == Role::label; }
};

/// A name without capitals or punctuation, and what it means.
struct KnownColumn {
  std::string_view name;
  Role role;
  int axis = 0;
};

/// "Box_X" becomes "boxx".
inline std::string bare_name(std::string_view name) {
  std::string bare = lowercase(trimmed(name));
  std::erase_if(bare, [](char c) { return c == ' ' || c == '_' || c == '.'; });
  return bare;
}

/// The number in a name such as "variable 7". A last underscore marks a quantity of that name.
inline std::optional<int> variable_of(std::string_view name) {
  constexpr std::string_view stem = "variable";
  const std::string bare = bare_name(name);
  int number = 0;
  const bool is_one = !name.ends_with('_') && bare.starts_with(stem) &&
                      parse_number(std::string_view(bare).substr(stem.size()), number);
  return is_one && number >= 0 ? std::optional(number) : std::nullopt;
}

/// Takes the unit off a name such as "x (m)" or "x [m]".
inline std::string_view split_unit(std::string_view& name) {
  const std::size_t open = name.find_first_of("([");
  if (open == std::string_view::npos || name.back() != (name[open] == '(' ? ')' : ']')) return {};
  const std::string_view unit = trimmed(name.substr(open + 1, name.size() - open - 2));
  name = name.substr(0, open);
  return unit;
}

/// Gives a column its role and unit, and says whether its name has a meaning. `own` has the names
/// of one format, which come before those of both.
inline bool recognize(TableColumn& column, std::span<const KnownColumn> own,
                      const ReadOptions& options, bool may_be_variable) {
  static constexpr auto common = std::to_array<KnownColumn>({{"id", Role::id},
                                                             {"body", Role::id},
                                                             {"mass", Role::mass},
                                                             {"charge", Role::charge},
                                                             {"radius", Role::radius},
                                                             {"pinned", Role::pinned},
                                                             {"x", Role::position, 0},
                                                             {"y", Role::position, 1},
                                                             {"z", Role::position, 2},
                                                             {"vx", Role::velocity, 0},
                                                             {"vy", Role::velocity, 1},
                                                             {"vz", Role::velocity, 2},
                                                             {"species", Role::symbol},
                                                             {"element", Role::label},
                                                             {"symbol", Role::label},
                                                             {"name", Role::label},
                                                             {"label", Role::label},
                                                             {"type", Role::label}});
  std::string_view name = column.name;
  column.unit = split_unit(name);
  for (const auto& [theirs, ours] : options.columns) {
    if (bare_name(theirs) != bare_name(column.name) && bare_name(theirs) != bare_name(name))
      continue;
    if (ours.empty()) return true;
    name = ours;
    if (const std::string_view unit = split_unit(name); !unit.empty()) column.unit = unit;
    break;
  }
  const std::string bare = bare_name(name);
  for (const auto known : {own, std::span<const KnownColumn>(common)}) {
    if (const auto found = std::ranges::find(known, bare, &KnownColumn::name);
        found != known.end()) {
      column.role = found->role;
      column.axis = found->axis;
      return true;
    }
  }
  const std::optional<int> variable = may_be_variable ? variable_of(name) : std::nullopt;
  if (variable) std::tie(column.role, column.axis) = std::pair(Role::variable, *variable);
  return variable.has_value();
}

[[noreturn]] inline void refuse_unknown(const Lines& lines, const TableColumn& column,
                                        const char* examples) {
  lines.fail("the column ", excerpt(column.name), " is unknown. Give it a name such as ", examples,
             ", in the file or by the option {.columns = {{", excerpt(column.name),
             ", \"that name\"}}}. With an empty one it goes to the extras.");
}

/// Refuses two columns of one meaning, unless they `may_repeat` and so are compared, and two extras
/// of one name.
inline void require_one_each(const Lines& lines, const std::vector<TableColumn>& columns,
                             std::initializer_list<Role> may_repeat = {}) {
  constexpr std::size_t longest_name = 1000;
  std::map<std::tuple<Role, int, std::string_view>, const TableColumn*> seen;
  for (const TableColumn& column : columns) {
    if (column.name.size() > longest_name)
      lines.fail("the name ", excerpt(column.name), " is longer than the limit of 1,000 bytes.");
    if (std::ranges::count(may_repeat, column.role) > 0) continue;
    const std::string_view name = column.is_extra() ? column.name : std::string_view();
    const auto [first, is_new] = seen.try_emplace({column.role, column.axis, name}, &column);
    if (!is_new) {
      lines.fail("the columns ", excerpt(first->second->name), " and ", excerpt(column.name),
                 " give the same thing. Remove one.");
    }
  }
}

/// Numbers are taken as they stand, so the units that a header states must agree with each other.
inline void require_one_system(const Lines& lines, const std::vector<TableColumn>& columns) {
  struct Stated {
    std::string_view unit;
    const TableColumn* by = nullptr;
  };
  const auto agree = [&](Stated& first, std::string_view unit, const TableColumn& column) {
    if (first.by == nullptr) first = {trimmed(unit), &column};
    if (first.unit == trimmed(unit)) return;
    lines.fail("the units of ", excerpt(first.by->name), " and ", excerpt(column.name),
               " differ, and nothing is converted. Write all columns in one system of units.");
  };
  Stated length, duration, speed;
  for (const TableColumn& column : columns) {
    const std::string_view unit = column.unit;
    const Role role = column.role;
    if (unit.empty()) continue;
    if (role == Role::position || role == Role::radius || role == Role::box)
      agree(length, unit, column);
    if (role == Role::time) agree(duration, unit, column);
    if (role != Role::velocity) continue;
    agree(speed, unit, column);
    if (const auto over = unit.find('/'); over != std::string_view::npos) {
      agree(length, unit.substr(0, over), column);
      agree(duration, unit.substr(over + 1), column);
    }
  }
}

}  // namespace detail
}  // namespace impetus
