#pragma once

#include <impetus/stepping/bound_force.hpp>

namespace impetus::detail {

/// The motion at one time.
template <class S>
struct Snapshot {
  using Vectors = VectorsFor<S>;

  /// Its fields have the room of the state's own, so that their elements correspond.
  explicit Snapshot(const S& state) : q(Access::positions(state)), v(q), a(q) {
    for (Vectors* field : {&q, &v, &a}) field->fill(0);
  }

  void write(S& state) const {
    Access::time(state) = t;
    q.for_each([&](Index e) {
      Access::positions(state)[e] = q[e];
      Access::velocities(state)[e] = v[e];
    });
  }

  void swap(Snapshot& other) noexcept {
    std::swap(t, other.t);
    q.swap(other.q);
    v.swap(other.v);
    a.swap(other.a);
  }

  void read(const S& state) {
    t = state.time();
    q = Access::positions(state);
    v = Access::velocities(state);
  }

  Time<typename S::Value> t = 0;
  Vectors q, v, a;
};

}  // namespace impetus::detail
