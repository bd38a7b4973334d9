#pragma once

#include "stepper_list.hpp"

// What the tests of hard spheres share.
namespace spheres {

using Plane = State<double, 2>;

/// A uniform acceleration that may change with time, with gravity between the bodies.
inline auto pull(const Vec2& start, const Vec2& rate = {0, 0}, double G = 0) {
  return per_body(non_conservative(
             per_unit_mass([=](const auto& b) { return (start + b.time * rate).eval(); }))) +
         all_pairs(NewtonGravity{.G = G});
}

inline const auto weight = pull({0, -9.81});
inline const auto no_force = pull({0, 0});
inline const std::vector<Wall<>> ground{{.normal = {0, 1}}};

inline Plane bodies(std::initializer_list<Body<double, 2>> list) {
  Plane state;
  for (const auto& body : list) state.add(body);
  return state;
}

/// The deepest overlap of two bodies.
inline double overlap(const Plane& s) {
  double deepest = -infinity;
  for (Index i = 0; i < s.size(); ++i) {
    for (Index j = 0; j < i; ++j) {
      deepest =
          std::max(deepest, s.radius(i) + s.radius(j) - (s.position(i) - s.position(j)).norm());
    }
  }
  return deepest;
}

}  // namespace spheres
