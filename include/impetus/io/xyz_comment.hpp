#pragma once

#include <impetus/io/columns.hpp>

// The second line of an XYZ frame: free text, or in the extended format pairs of key=value.
namespace impetus::detail {

class XyzComment {
 public:
  XyzComment(const Lines& lines, std::string_view text) : rest_(text) {
    const std::string lower = lowercase(text);
    while (skip(" \t,=")) {
      std::string key = word();
      if (!skip(" \t") || rest_[0] != '=') continue;
      rest_.remove_prefix(1);
      const std::string_view after_sign = rest_;
      std::string value = skip(" \t") ? word() : "";
      // In `note= Lattice="..."` that word is the next key.
      if (rest_.starts_with('=') && trimmed(after_sign.substr(0, 1)).empty()) {
        value.clear();
        rest_ = after_sign;
      }
      const std::string bare = bare_name(key);
      is_extended = is_extended || bare == "lattice" || bare == "properties";
      pairs.emplace_back(std::move(key), std::move(value));
    }
    if (unclosed_ && (is_extended || lower.find("lattice=") != std::string::npos ||
                      lower.find("properties=") != std::string::npos))
      lines.fail("a quotation mark or a bracket opens a value, and none closes it.");
  }

  std::vector<std::pair<std::string, std::string>> pairs;
  bool is_extended = false;  ///< it has a `Lattice` or `Properties`

 private:
  /// Says whether more follows.
  bool skip(std::string_view gaps) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(gaps), rest_.size()));
    return !rest_.empty();
  }

  /// A bare word, or what quotes or brackets enclose.
  std::string word() {
    constexpr std::string_view opening = "\"'{[";
    const std::size_t kind = opening.find(rest_[0]);
    if (kind == std::string_view::npos) {
      std::size_t end = rest_.find_first_of(" \t,=");
      const auto is_digit = [&](std::size_t k) {
        return k < rest_.size() && rest_[k] >= '0' && rest_[k] <= '9';
      };
      // A comma between digits is a decimal mark.
      if (end < rest_.size() && rest_[end] == ',' && is_digit(end - 1) && is_digit(end + 1))
        end = rest_.find_first_of(" \t,=", end + 1);
      std::string bare(rest_.substr(0, end));
      rest_.remove_prefix(bare.size());
      return bare;
    }
    std::string inside;
    std::size_t depth = 1;
    for (std::size_t k = 1; k < rest_.size(); ++k) {
      if (rest_[k] == '\\' && k + 1 < rest_.size()) {
        inside += rest_[++k] == 'n' ? '\n' : rest_[k];
        continue;
      }
      if (rest_[k] == "\"'}]"[kind]) {
        if (--depth == 0) {
          rest_.remove_prefix(k + 1);
          return inside;
        }
      } else if (rest_[k] == rest_[0]) {
        ++depth;
      }
      inside += rest_[k];
    }
    unclosed_ = true;
    rest_ = {};
    return inside;
  }

  std::string_view rest_;
  bool unclosed_ = false;
};

/// The columns that a value of `Properties` lists, as name:type:width for each. A vector becomes
/// one for each axis.
inline std::vector<TableColumn> xyz_columns(const Lines& lines, std::string_view properties,
                                            const ReadOptions& options) {
  // The extras are what ASE and OVITO write of their own results.
  static constexpr auto own = std::to_array<KnownColumn>({{"pos", Role::position},
                                                          {"position", Role::position},
                                                          {"positions", Role::position},
                                                          {"velo", Role::velocity},
                                                          {"vel", Role::velocity},
                                                          {"velocity", Role::velocity},
                                                          {"velocities", Role::velocity},
                                                          {"momenta", Role::momentum},
                                                          {"masses", Role::mass},
                                                          {"charges", Role::charge},
                                                          {"initialcharges", Role::charge},
                                                          {"movemask", Role::mobile},
                                                          {"speciesname", Role::species_name},
                                                          {"speciesnumber", Role::species_number},
                                                          {"force", Role::extra},
                                                          {"forces", Role::extra},
                                                          {"energies", Role::extra},
                                                          {"localenergy", Role::extra},
                                                          {"stresses", Role::extra},
                                                          {"magmoms", Role::extra},
                                                          {"initialmagmoms", Role::extra},
                                                          {"tags", Role::extra},
                                                          {"color", Role::extra},
                                                          {"selection", Role::extra},
                                                          {"spacegroupkinds", Role::extra}});
  constexpr std::size_t widest = 1'000'000;
  std::vector<std::string_view> words;
  split_words(properties, ":", words);
  if (words.empty() || words.size() % 3 != 0)
    lines.fail("Properties is ", excerpt(properties), ", but must be a list of name:type:width.");
  std::vector<TableColumn> columns;
  std::size_t cell = 0;
  for (std::size_t k = 0; k < words.size(); k += 3) {
    TableColumn column{.name = std::string(words[k]), .cell = cell};
    const std::string_view type = words[k + 1];
    if (type.size() != 1 || std::string_view("SRIL").find(type) == std::string_view::npos ||
        !parse_number(words[k + 2], column.width) || column.width == 0 || column.width > widest) {
      lines.fail("the column ", excerpt(column.name), " has the type ", excerpt(type),
                 " and the width ", excerpt(words[k + 2]),
                 ", but needs S, R, I or L, and 1 to 1,000,000.");
    }
    cell += column.width;
    if (column.name == "Z" && type == "I") {
      column.role = Role::label;  // The atomic number.
    } else if (!recognize(column, own, options, false)) {
      refuse_unknown(lines, column, "pos, velo, masses, charge, radius or id");
    }
    const Role role = column.role;
    const bool is_vector = column.axis == 0 && (role == Role::position || role == Role::velocity ||
                                                role == Role::momentum);
    if (!column.is_extra() && column.width > (is_vector ? 3 : 1))
      lines.fail("the column ", excerpt(column.name), " cannot be ", column.width, " wide.");
    const std::size_t axes = is_vector ? std::exchange(column.width, 1) : 1;
    for (std::size_t axis = 0; axis < axes; ++axis, ++column.cell, ++column.axis)
      columns.push_back(column);
  }
  if (std::ranges::count(columns, Role::position, &TableColumn::role) == 0)
    lines.fail("Properties has no column \"pos\".");
  require_one_each(lines, columns, {Role::mass});
  return columns;
}

}  // namespace impetus::detail
