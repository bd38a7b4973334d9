#pragma once

#include <impetus/io/columns.hpp>
#include <impetus/io/elements.hpp>
#include <impetus/io/frame.hpp>
#include <impetus/io/numerals.hpp>
#include <unordered_map>

namespace impetus::detail {

/// The species of a file, by their names or their numbers.
class SpeciesIndex {
 public:
  /// Higher numbers are read, but get no entry in `names`.
  static constexpr int most_named = 1 << 16;

  explicit SpeciesIndex(const std::vector<std::string>& first) {
    for (const std::string& name : first) {
      if (numbers_.contains(name)) refuse("ReadOptions.species has ", excerpt(name), " twice.");
      number_of(name);
    }
  }

  int number_of(std::string_view name) {
    const auto [entry, is_new] =
        numbers_.try_emplace(std::string(name), static_cast<int>(names.size()));
    if (is_new) names.emplace_back(name);
    return entry->second;
  }

  /// For a species whose number the file states. Says whether `names` now has this name for it.
  bool note(int number, std::string_view name) {
    if (number >= most_named) return false;
    if (number >= std::ssize(names)) names.resize(number + 1);
    if (names[number].empty()) {
      names[number] = name;
      numbers_.try_emplace(names[number], number);
    }
    return names[number] == name;
  }

  SpeciesNames names;

 private:
  std::unordered_map<std::string, int> numbers_;
};

/// Makes the states of a file from its rows. It is all that the formats share.
template <class S>
class FrameBuilder {
  using T = typename S::Value;
  static constexpr int dim = S::dimensions;
  static_assert(!is_dual<T> && !is_pack<T>,
                "impetus: a file holds no derivatives. Read plain numbers, and cast the state.");

 public:
  FrameBuilder(const std::filesystem::path& path, const ReadOptions& options)
      : lines(path), species(options.species) {}

  Lines lines;
  Numerals numerals;
  SpeciesIndex species;
  std::vector<TableColumn> columns;
  FrameExtras extras;  ///< of the last frame that was finished

  /// Reads the body in the last line.
  void add_body(std::span<const std::string_view> cells) {
    if (std::ssize(rows_) == most_bodies)
      lines.fail("its frame has more bodies than the state can take, which is ", most_bodies, ".");
    Row row{.id = std::ssize(rows_), .line = lines.number()};
    Given given;
    for (const TableColumn& column : columns) take(column, cells, row, given);
    name_species(row, given);
    set_motion(row.body, given);
    rows_.push_back(std::move(row));
  }

  /// Adds those bodies to a state, in the order of their ids.
  void finish(S& state) {
    const auto place = [](const Row& row) { return std::pair(row.id, row.line); };
    if (!std::ranges::is_sorted(rows_, {}, place)) std::ranges::sort(rows_, {}, place);
    for (const Row& row : rows_) {
      if (row.id < Access::next_id(state))
        lines.fail_at(row.line, "body ", row.id, " is in this frame twice.");
      Access::next_id(state) = row.id;
      try {
        state.add(row.body);
      } catch (const std::invalid_argument& refusal) {
        lines.fail_at(row.line, refusal.what() + message().size());
      }
    }
    extras.clear();
    std::size_t k = 0;
    for (const TableColumn& column : columns) {
      if (!column.is_extra()) continue;
      auto& entries = extras[column.name];
      for (Row& row : rows_) entries.push_back(std::move(row.extras[k]));
      ++k;
    }
    if (std::exchange(names_differ_, false)) {
      auto& entries = extras["species_name"] = {};
      for (Row& row : rows_) entries.push_back(std::move(row.name));
    }
    rows_.clear();
  }

 private:
  static constexpr Index most_bodies = S::capacity == Dynamic ? Index{1} << 30 : S::capacity;

  struct Row {
    std::int64_t id;
    std::int64_t line;
    Body<T, dim> body = {};
    std::string name = {};
    std::vector<std::string> extras = {};
  };

  /// What takes several columns of a row to settle.
  struct Given {
    std::optional<T> mass;
    std::array<std::optional<T>, 3> position, velocity, momentum;
    std::optional<std::string_view> symbol, name, label;
    std::optional<int> species;
  };

  void take(const TableColumn& column, std::span<const std::string_view> cells, Row& row,
            Given& given) {
    const std::string_view text = cells[column.cell];
    const auto number = [&] { return numerals.number<T>(lines, column.name, text); };
    const auto component = [&](std::array<std::optional<T>, 3>& vector) {
      vector[column.axis] = number();
      if (column.axis < dim || vector[column.axis] == T(0)) return;
      lines.fail(excerpt(column.name), " is ", excerpt(text), " along ", "xyz"[column.axis],
                 ", which a state of ", dim, dim == 1 ? " dimension" : " dimensions", " lacks.");
    };
    switch (column.role) {
      case Role::label:
        if (!given.label) given.label = text;
        [[fallthrough]];
      case Role::extra:
        row.extras.emplace_back(text);
        for (std::size_t k = 1; k < column.width; ++k)
          (row.extras.back() += ' ') += cells[column.cell + k];
        break;
      case Role::id:
        row.id = numerals.whole(lines, column.name, text);
        break;
      case Role::mass:
        if (given.mass) require_same("masses", *given.mass, number(), 1);
        if (!given.mass) given.mass = number();
        break;
      case Role::charge:
        row.body.charge = number();
        break;
      case Role::radius:
        row.body.radius = number();
        break;
      case Role::position:
        return component(given.position);
      case Role::velocity:
        return component(given.velocity);
      case Role::momentum:
        // That of a finite motion may overflow.
        if (!text.ends_with("inf") || !given.velocity[column.axis]) component(given.momentum);
        break;
      case Role::pinned:
      case Role::mobile:
        row.body.pinned |=
            numerals.truth(lines, column.name, text) == (column.role == Role::pinned);
        break;
      case Role::symbol:
        given.symbol = text;
        break;
      case Role::species_name:
        given.name = text;
        break;
      case Role::species_number:
        given.species = static_cast<int>(std::min<std::int64_t>(
            numerals.whole(lines, column.name, text), std::numeric_limits<int>::max()));
        break;
      default:  // The rest belong to the frame.
        break;
    }
  }

  void name_species(Row& row, const Given& given) {
    // A label need not be the same throughout a species that has a number.
    const auto found = given.symbol ? given.symbol : given.species ? std::nullopt : given.label;
    if (given.name || found) row.name = given.name ? percent_decoded(*given.name) : *found;
    if (!given.species) {
      if (given.name || found) row.body.species = species.number_of(row.name);
      return;
    }
    row.body.species = *given.species;
    if (row.name.empty()) {
      species.note(*given.species, exact_text(*given.species));
    } else if (!species.note(*given.species, row.name)) {
      names_differ_ = true;
    }
  }

  void set_motion(Body<T, dim>& body, const Given& given) const {
    body.mass = given.mass.value_or(T(1));
    if (!given.mass && given.momentum[0]) {
      const ChemicalElement* const element = element_of(given.symbol.value_or(""));
      if (element == nullptr) lines.fail("it has momenta, but neither a mass nor an element.");
      body.mass = static_cast<T>(element->weight);
    }
    body.position = make_vec<T, dim>([&](int axis) { return given.position[axis].value_or(T(0)); });
    body.velocity = make_vec<T, dim>([&](int axis) {
      const auto& v = given.velocity[axis];
      const auto& p = given.momentum[axis];
      if (v && p) require_same("velocities and momenta", *p, body.mass * *v, body.mass + abs(*v));
      return v ? *v : p ? T(*p / body.mass) : T(0);
    });
  }

  /// A program that knows only one of two such columns may have changed it. ASE rounds each number
  /// to 8 decimals, which moves `b` by up to `gain` times that.
  void require_same(const char* what, const T& a, const T& b, const T& gain) const {
    if (abs(T(a - b)) <= T(1e-6) * abs(a) + T(1e-8) * (1 + gain)) return;
    lines.fail("its columns of ", what, " disagree: ", a, " and ", b,
               ". Send the stale one to the extras, as by the option {.columns = {{\"velo\", "
               "\"\"}}}.");
  }

  std::vector<Row> rows_;
  bool names_differ_ = false;  ///< within a species of this frame
};

}  // namespace impetus::detail
