#pragma once

#include <impetus/contacts/geometry.hpp>

namespace impetus::detail {

/// Finds the pushes between touching bodies, none of them a pull, that change a field of
/// accelerations, velocities or displacements least and leave no contact closing.
///
/// That is a quadratic minimum with bounds. It is found by conjugate gradients on the contacts
/// that bear load, restarted whenever that set changes (B. T. Polyak, 1969).
template <class S>
class ContactSolver {
  using T = typename S::Value;
  static constexpr int dim = S::dimensions;
  using Vectors = VectorsFor<S>;
  using Bodies = Properties<T, S::capacity>;

 public:
  struct Row {
    Contact contact;
    Vec<T, dim> normal;
    T bias;               ///< the contact opens at this rate plus the field's own along the normal
    bool sticks = false;  ///< it may pull as well, and ends neither closing nor opening
    T push = 0;
    T heading = 0;
    bool loaded = false;
  };

  explicit ContactSolver(Index bodies) : change_(bodies), bodies_(bodies) {}

  void resize(Index bodies) {
    if (std::exchange(bodies_, bodies) != bodies) change_ = Vectors(bodies);
  }

  std::vector<Row> rows;

  static T opening(const Row& row, const Vectors& field) {
    return dot(row.normal, Geometry<S>::relative(row.contact, field)) + row.bias;
  }

  static T inverse_mass(const Contact& c, const Bodies& bodies) {
    return bodies.inverse_mass(c.a) + (c.wall ? T(0) : bodies.inverse_mass(c.b));
  }

  static void apply(const Row& row, const T& push, const Bodies& bodies, Vectors& field) {
    const auto& [wall, a, b] = row.contact;
    add_scaled<T>(field, a, push * bodies.inverse_mass(a), row.normal);
    if (!wall) add_scaled<T>(field, b, -push * bodies.inverse_mass(b), row.normal);
  }

  /// The largest component of a field among the bodies in contact.
  T largest(const Vectors& field) const {
    T found = 0;
    for_components([&](Index i, int axis) { found = max(found, abs(field(i, axis))); });
    return found;
  }

  void solve(const Bodies& bodies, Vectors& field) {
    T scale = largest(field);
    for (const Row& row : rows) scale = max(scale, T(-row.bias));
    const T rounding = T(4 * epsilon<T>) * scale;
    bool fresh = true;
    T last_size = 0;
    for (Index rounds = 100 + 20 * std::ssize(rows); rounds > 0; --rounds) {
      T size = 0;
      T worst = 0;
      for (Row& row : rows) {
        const T rate = opening(row, field);
        if (fresh) row.loaded = row.sticks || row.push > 0 || rate < -rounding;
        if (!row.loaded) continue;
        size += rate * rate / inverse_mass(row.contact, bodies);
        worst = max(worst, abs(rate));
      }
      if (worst <= rounding) {
        if (std::exchange(fresh, true)) break;
        continue;
      }
      for (Row& row : rows) {
        const T descent = -opening(row, field) / inverse_mass(row.contact, bodies);
        row.heading = !row.loaded ? T(0)
                      : fresh     ? descent
                                  : T(descent + size / last_size * row.heading);
      }
      last_size = size;
      fresh = !descend(size, bodies, field);
    }
    // Rest must be exact, or a stepper would chase the rounding.
    for_components([&](Index i, int axis) {
      if (abs(field(i, axis)) <= 4 * rounding) field(i, axis) = 0;
    });
  }

 private:
  template <class Visit>
  void for_components(Visit visit) const {
    for (const Row& row : rows) {
      for (int axis = 0; axis < dim; ++axis) {
        visit(row.contact.a, axis);
        if (!row.contact.wall) visit(row.contact.b, axis);
      }
    }
  }

  /// Goes along the heading to the minimum, or else until a push reaches zero and returns false.
  bool descend(const T& size, const Bodies& bodies, Vectors& field) {
    for_components([&](Index i, int axis) { change_(i, axis) = 0; });
    for (const Row& row : rows) apply(row, row.heading, bodies, change_);
    T stiffness = 0;
    for (const Row& row : rows)
      stiffness += row.heading * dot(row.normal, Geometry<S>::relative(row.contact, change_));
    T length = stiffness > 0 ? T(size / stiffness) : std::numeric_limits<T>::infinity();
    Row* freed = nullptr;
    for (Row& row : rows) {
      if (!row.sticks && row.heading < 0 && row.push < -length * row.heading) {
        length = -row.push / row.heading;
        freed = &row;
      }
    }
    if (!is_finite(length)) return false;
    for (Row& row : rows) {
      row.push = &row == freed ? T(0) : T(row.push + length * row.heading);
      apply(row, length * row.heading, bodies, field);
    }
    return freed == nullptr;
  }

  Vectors change_;
  Index bodies_;
};

}  // namespace impetus::detail
