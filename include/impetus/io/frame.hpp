#pragma once

#include <functional>
#include <impetus/state/state.hpp>

namespace impetus {

/// A number to keep with each sample.
template <class S>
struct Quantity {
  std::string name;
  std::string unit;  ///< may be empty
  std::function<typename S::Value(const S&)> value;
};

/// A name for each species. Where a writer takes a plain list, that names each body.
struct SpeciesNames : std::vector<std::string> {
  using std::vector<std::string>::vector;
};

namespace detail {

/// What output keeps of one sample.
template <class S>
struct Frame {
  using T = typename S::Value;

  struct Row {
    std::int64_t id;
    T mass, charge, radius;
    Vec<T, S::dimensions> position, velocity;
    int species;
    bool pinned;
  };

  Frame(const S& state, const std::vector<Quantity<S>>& quantities)
      : time(state.time()), box(state.box()) {
    for (Index k = 0; k < state.variable_count(); ++k) variables.push_back(state.variable(k));
    bodies.reserve(state.size());
    for (Index i = 0; i < state.size(); ++i) {
      bodies.push_back({state.id(i), state.mass(i), state.charge(i), state.radius(i),
                        state.position(i), state.velocity(i), state.species(i), state.pinned(i)});
    }
    for (const Quantity<S>& quantity : quantities) values.push_back(quantity.value(state));
  }

  const Row* find(std::int64_t id) const {
    const auto row = std::ranges::lower_bound(bodies, id, {}, &Row::id);
    return row != bodies.end() && row->id == id ? &*row : nullptr;
  }

  Time<T> time;
  Vec<T, S::dimensions> box;
  std::vector<Row> bodies;  ///< by rising id
  std::vector<T> variables;
  std::vector<T> values;  ///< of the quantities
};

inline void require_distinct(std::vector<std::string> names) {
  std::ranges::sort(names);
  if (const auto name = std::ranges::adjacent_find(names); name != names.end())
    refuse("two columns would be named \"", *name, "\". Rename the quantity.");
}

template <class S>
std::vector<Quantity<S>> checked(std::vector<Quantity<S>> quantities) {
  std::vector<std::string> names;
  for (const Quantity<S>& quantity : quantities) {
    if (quantity.name.empty() || !quantity.value) refuse("a quantity needs a name and a function.");
    names.push_back(quantity.name);
  }
  require_distinct(names);
  return quantities;
}

}  // namespace detail
}  // namespace impetus
