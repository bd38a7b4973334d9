// Spheres that are poured into a box. Each case runs once, since it takes seconds.
#include <chrono>
#include <cstdio>
#include <impetus/impetus.hpp>

namespace {

using namespace impetus;

/// They start on a loose lattice, with `side` of them along each wall.
template <int Dim>
void pour(int count, int side, double end) {
  using Vector = Vec<double, Dim>;
  State<double, Dim> state;
  for (int i = 0; i < count; ++i) {
    Vector position;
    int rest = i;
    for (int axis = 1; axis < Dim; ++axis, rest /= side)
      position[axis] = 0.07 + 0.12 * (rest % side) + 0.01 * std::sin(axis * axis * i);
    position[0] = 0.1 + 0.12 * rest;
    state.add({.position = position, .radius = 0.05});
  }
  Collisions<> collisions{.restitution = 0.5};
  for (int axis = 0; axis < Dim; ++axis) {
    const Vector normal = Vector::Unit(axis);
    collisions.walls.push_back({.normal = normal});
    if (axis > 0)
      collisions.walls.push_back({Vector(-normal), Vector((0.12 * side + 0.04) * normal)});
  }
  Simulation sim{state, UniformGravity{.acceleration = Vector(-9.81 * Vector::Unit(0))}, Adaptive{},
                 collisions};
  const double before = sim.energy().total();
  const auto start = std::chrono::steady_clock::now();
  const Report report = sim.advance_to(end);
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  std::printf(
      "pile of %3d in %dD to t = %-4g %7.2f s, %6lld impacts, kinetic energy %.0e of that lost\n",
      count, Dim, end, taken.count(), static_cast<long long>(report.impacts),
      sim.energy().kinetic / (before - sim.energy().total()));
}

}  // namespace

int main() {
  pour<3>(18, 3, 10);
  pour<2>(60, 8, 10);
  pour<3>(60, 4, 10);
  pour<3>(500, 8, 2);
  pour<2>(500, 23, 2);
}
