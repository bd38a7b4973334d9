#pragma once

#include <impetus/state/state.hpp>

namespace impetus {

/// What a force sees of a trial state. It owns nothing.
///
/// `Value` is the state's scalar, or a pack of it whose lanes are several trial states at once.
template <class Vectors, class Properties, bool WithVelocities>
class View {
 public:
  using Value = typename Vectors::Value;
  static constexpr int dimensions = Vectors::dimensions;
  using Vector = Vec<Value, dimensions>;
  /// Whether the force is inside `only`.
  static constexpr bool hides = Properties::hides;

  View(const Value& time, const Vectors& positions, const Vectors& velocities,
       const Properties& properties)
      : time_(time), positions_(positions), velocities_(velocities), properties_(properties) {}

  Index size() const { return properties_.count; }
  const Value& time() const { return time_; }
  Vector position(Index i) const { return detail::read_vec<Value>(positions_, i); }
  Vector velocity(Index i) const { return detail::read_vec<Value>(velocities(), i); }
  /// The vector from body j to body i: in a periodic box, the shortest between their images.
  Vector separation(Index i, Index j) const {
    return properties_.shortest(detail::difference(position(i), position(j)));
  }
  Value mass(Index i) const { return properties_.mass(i); }
  Value charge(Index i) const { return properties_.charge(i); }
  Value radius(Index i) const { return properties_.radius(i); }
  /// False for a body that `only` hides from this force.
  bool includes(Index i) const { return any(properties_.included(i) > 0); }

  /// For a loop that works on packs of bodies: each `Field` below has `element(block, axis)` for
  /// this many blocks.
  Index blocks() const { return (size() + Vectors::width - 1) / Vectors::width; }
  const Vectors& positions() const { return positions_; }
  const Vectors& velocities() const {
    static_assert(WithVelocities,
                  "impetus: a force that reads velocities must say so: give it the member "
                  "`template <class T, int Dim> static constexpr ForceTraits "
                  "traits{.uses_velocity = true};`");
    return velocities_;
  }
  /// A `Field` with one axis for each of `mass`, `charge`, `radius`, `inverse_mass`, `mobile` and
  /// `included`, and the lengths `box`. The last three fields are zero for a body that is hidden or
  /// past the end, and the two before `included` for a pinned one.
  const Properties& properties() const { return properties_; }

  /// The same trial state, with other properties or with the velocities withheld.
  template <bool Velocities = WithVelocities, class Other>
  IMPETUS_DETAIL_INLINE auto with(const Other& properties) const {
    return View<Vectors, Other, Velocities>(time_, positions_, velocities_, properties);
  }

 private:
  Value time_;
  const Vectors& positions_;
  const Vectors& velocities_;
  const Properties& properties_;
};

/// Where a force adds its effect. What it adds to a pinned or hidden body is dropped.
template <class Vectors, class Properties>
class Accelerations {
 public:
  using Value = typename Vectors::Value;
  using Vector = Vec<Value, Vectors::dimensions>;

  Accelerations(Vectors& sums, const Properties& properties)
      : sums_(sums), properties_(properties) {}

  void add_acceleration(Index i, const Vector& acceleration) {
    if (any(properties_.mobile(i) > 0)) detail::add_scaled(sums_, i, Value(1), acceleration);
  }

  /// Throws `std::invalid_argument` if the body is free and has no mass.
  void add_force(Index i, const Vector& force) {
    if (!any(properties_.mobile(i) > 0)) return;
    if (any(properties_.mass(i) == 0)) {
      detail::refuse("mass of body ", i, " is 0, so a force on it gives no acceleration.");
    }
    detail::add_scaled(sums_, i, Value(properties_.inverse_mass(i)), force);
  }

  /// The accelerations so far, as a `Field`. Whoever adds to it multiplies by `mobile` or by
  /// `inverse_mass`, which keeps pinned and hidden bodies still.
  Vectors& sums() const { return sums_; }

 private:
  Vectors& sums_;
  const Properties& properties_;
};

namespace detail {

template <class T, int Dim, int N>
auto view_of(const State<T, Dim, N>& state) {
  return View<Field<T, Dim, N>, Properties<T, N>, true>(
      static_cast<T>(state.time()), Access::positions(state), Access::velocities(state),
      Access::properties(state));
}

template <class T, int Dim, int N>
const Properties<T, N>& properties_of(const State<T, Dim, N>& state) {
  return Access::properties(state);
}

/// A copy of a state whose bodies have these properties.
template <class T, int Dim, int N>
State<T, Dim, N> with_properties(State<T, Dim, N> state, const Properties<T, N>& properties) {
  Access::properties(state) = properties;
  return state;
}

/// For a loop that passes velocities to a law, which itself says whether it reads them.
template <class V>
IMPETUS_DETAIL_INLINE const auto& velocities_of(const V& view) {
  return view.template with<true>(view.properties()).velocities();
}

template <class V>
using VectorsOf = std::remove_cvref_t<decltype(std::declval<const V&>().positions())>;

/// The type in which a loop over the bodies of a view works: a pack of neighbouring bodies where
/// the lanes are free, and otherwise the view's own scalar.
template <class V>
using Across = typename VectorsOf<V>::Element;

/// Calls `body(block)` for each element's worth of bodies. Blocks may hold unused slots.
template <class V, class Body>
IMPETUS_DETAIL_INLINE void for_blocks(const V& view, Body&& body) {
  using Vectors = VectorsOf<V>;
  if constexpr (Vectors::capacity != Dynamic && Vectors::capacity <= Vectors::width) {
    body(Index{0});
  } else if constexpr (Vectors::capacity == 2) {
    body(Index{0});
    body(Index{1});
  } else {
    for (Index block = 0, count = view.size(); block * Vectors::width < count; ++block) body(block);
  }
}

/// Calls `body(i)` for each body. A tiny fixed capacity is unrolled, unused slots included.
template <class V, class Body>
IMPETUS_DETAIL_INLINE void for_bodies(const V& view, Body&& body) {
  if constexpr (VectorsOf<V>::tiny) {
    for_blocks(view, body);
  } else {
    for (Index i = 0, count = view.size(); i < count; ++i) body(i);
  }
}

/// One entry of a column of properties, or with `Packed` one block of them.
template <bool Packed, class Column>
IMPETUS_DETAIL_INLINE auto property(const Column& column, Index block) {
  if constexpr (Packed) {
    return column[block];
  } else {
    return column(block);
  }
}

}  // namespace detail
}  // namespace impetus
