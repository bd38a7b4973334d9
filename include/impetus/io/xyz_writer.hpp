#pragma once

#include <impetus/io/columns.hpp>
#include <impetus/io/elements.hpp>
#include <impetus/io/recorder.hpp>

namespace impetus {
namespace detail {

/// The names of bodies, as an XYZ file has them. ASE takes only chemical symbols for species.
class XyzNames {
 public:
  struct Name {
    std::string symbol = "X";
    std::string whole = "X";
  };

  XyzNames(const std::vector<std::string>& names, bool of_species) : by_species(of_species) {
    for (const std::string& name : names) {
      if (name.empty() && !of_species) refuse("a species has no name.");
      // "Na+" and "C1" are still sodium and carbon.
      const auto letters = std::ranges::find_if_not(name, is_letter);
      const std::string stem(name.begin(), letters);
      names_.push_back(name.empty() ? Name{}
                                    : Name{element_of(stem) ? stem : "X", percent_encoded(name)});
      exceed_symbols = exceed_symbols || names_.back().symbol != names_.back().whole;
    }
  }

  const Name& of(std::int64_t id, int species) const {
    const std::int64_t k = by_species ? species : id;
    return k < std::ssize(names_) ? names_[k] : unnamed_;
  }

  bool by_species;
  bool exceed_symbols = false;

 private:
  std::vector<Name> names_;
  Name unnamed_;
};

/// The keys of quantities. The format has no escapes on which its readers agree, so other
/// characters than letters and digits become underscores. One more follows a key that a reader
/// would take for its own.
inline std::vector<std::string> xyz_keys(std::vector<std::string> names) {
  constexpr std::array<std::string_view, 7> taken{"properties", "lattice", "origin", "pbc",
                                                  "time",       "stress",  "virial"};
  for (std::string& name : names) {
    for (char& c : name) c = is_letter(c) || (c >= '0' && c <= '9') ? c : '_';
    if (std::ranges::count(taken, lowercase(name)) > 0 || variable_of(name)) name += '_';
  }
  require_distinct(names);
  return names;
}

}  // namespace detail

/// A block for each sample, as OVITO and ASE read it. Missing axes are zero.
template <class S>
class XyzWriter {
  using T = typename S::Value;

 public:
  /// `species` has a name, such as a chemical symbol, for each body's id. Without one a body is an
  /// "X".
  XyzWriter(const std::filesystem::path& path, const S& /*like*/,
            std::vector<Quantity<Param<S>>> quantities = {},
            const std::vector<std::string>& species = {})
      : XyzWriter(path, std::move(quantities), {species, false}) {}

  /// The same with a name for each species.
  XyzWriter(const std::filesystem::path& path, const S& /*like*/,
            std::vector<Quantity<Param<S>>> quantities,
            const std::same_as<SpeciesNames> auto& names)
      : XyzWriter(path, std::move(quantities), {names, true}) {}

  void operator()(const S& state) { write({state, quantities_}); }

 private:
  friend struct detail::Access;

  XyzWriter(const std::filesystem::path& path, std::vector<Quantity<S>>&& quantities,
            detail::XyzNames names)
      : quantities_(detail::checked(std::move(quantities))),
        keys_(keys()),
        names_(std::move(names)),
        file_(path, "wb") {}

  std::vector<std::string> keys() const {
    std::vector<std::string> names(quantities_.size());
    std::ranges::transform(quantities_, names.begin(), [](const auto& each) { return each.name; });
    return detail::xyz_keys(std::move(names));
  }

  /// OVITO reads no other key without a cell that has a volume. So along an open axis the cell
  /// spans the bodies, and is at least a tenth as long as along any other.
  static std::string cell(const detail::Frame<S>& frame) {
    using detail::exact_text;
    std::array<T, 3> low{};
    std::array<T, 3> length{};
    const auto repeats = [&](int axis) { return axis < S::dimensions && frame.box[axis] > 0; };
    for (int axis = 0; axis < S::dimensions; ++axis) {
      length[axis] = frame.box[axis];
      if (repeats(axis) || frame.bodies.empty()) continue;
      const auto along = [&](const auto& body) { return body.position[axis]; };
      const auto [least, most] = std::ranges::minmax_element(frame.bodies, {}, along);
      low[axis] = along(*least);
      length[axis] = min(T(along(*most) - low[axis]), std::numeric_limits<T>::max());
    }
    const T tenth = *std::ranges::max_element(length) / 10;
    std::string lattice, origin, periodic;
    for (int axis = 0; axis < 3; ++axis) {
      const T side = repeats(axis) ? length[axis] : tenth > 0 ? max(length[axis], tenth) : T(1);
      const char* const gap = axis > 0 ? " " : "";
      lattice.append(axis > 0 ? " 0 0 0 " : "").append(exact_text(side));
      origin.append(gap).append(exact_text(T(low[axis] - (side - length[axis]) / 2)));
      periodic.append(gap).append(repeats(axis) ? "T" : "F");
    }
    return detail::joined("Lattice=\"", lattice, "\" Origin=\"", origin, "\" pbc=\"", periodic,
                          '"');
  }

  void write(const detail::Frame<S>& frame) {
    using detail::exact_text;
    using Row = typename detail::Frame<S>::Row;
    const bool pins = std::ranges::any_of(frame.bodies, &Row::pinned);
    // Once they are given, the names no longer tell the species.
    numbers_ = numbers_ || names_.by_species || std::ranges::any_of(frame.bodies, &Row::species);
    // ASE knows `masses` and `momenta`, and OVITO `mass` and `velo`.
    std::string text = detail::joined(
        frame.bodies.size(), "\n", cell(frame),
        " Properties=species:S:1:pos:R:3:velo:R:3:masses:R:1:charge:R:1:radius:R:1:id:I:1",
        ":mass:R:1:momenta:R:3", pins ? ":move_mask:L:1" : "",
        numbers_ ? ":species_number:I:1" : "", names_.exceed_symbols ? ":species_name:S:1" : "",
        " Time=", exact_text(frame.time));
    for (std::size_t k = 0; k < frame.values.size(); ++k)
      detail::append(text, {" ", keys_[k], "=", exact_text(frame.values[k])});
    for (std::size_t k = 0; k < frame.variables.size(); ++k)
      detail::append(text, {" variable_", k, "=", exact_text(frame.variables[k])});
    text += '\n';
    const auto add = [&](const auto& value) { (text += ' ') += exact_text(value); };
    const auto add_vector = [&](const typename S::Vector& vector) {
      for (int axis = 0; axis < 3; ++axis) add(axis < S::dimensions ? vector[axis] : T(0));
    };
    for (const Row& body : frame.bodies) {
      const auto& name = names_.of(body.id, body.species);
      text += name.symbol;
      add_vector(body.position);
      add_vector(body.velocity);
      for (const T& value : {body.mass, body.charge, body.radius}) add(value);
      add(body.id);
      add(body.mass);
      add_vector(body.mass * body.velocity);
      if (pins) text += body.pinned ? " F" : " T";
      if (numbers_) add(body.species);
      if (names_.exceed_symbols) (text += ' ') += name.whole;
      text += '\n';
    }
    file_.write(text);
  }

  std::vector<Quantity<S>> quantities_;
  std::vector<std::string> keys_;
  detail::XyzNames names_;
  detail::File file_;
  bool numbers_ = false;  ///< whether frames have the numbers of the species
};

/// What an `XyzWriter` would have written for the recorder's samples. `names` is a list of them by
/// id, or `SpeciesNames`.
template <class S, std::convertible_to<std::vector<std::string>> Names = std::vector<std::string>>
void write_xyz(const std::filesystem::path& path, const Recorder<S>& recorder,
               const Names& names = {}) {
  XyzWriter<S> writer(path, S{}, recorder.quantities(), names);
  for (const auto& frame : detail::Access::frames(recorder)) detail::Access::write(writer, frame);
}

}  // namespace impetus
