// A pair law of one's own: the Morse bond of a diatomic molecule. The same line of physics runs on
// SIMD packs and on threads when there are many atoms.
#include <impetus/impetus.hpp>
#include <numbers>

#include "checks.hpp"

using namespace impetus;

int main() {
  constexpr double depth = 4;
  constexpr double width = 1.5;
  const auto decay = [=](const auto& p) { return exp(-width * (p.r - 1)); };
  const auto morse =
      with_potential([=](const auto& p) { return 2 * width * depth * decay(p) * (decay(p) - 1); },
                     [=](const auto& p) { return depth * pow(1 - decay(p), 2); });

  State<double, 3> state;
  state.add({.mass = 2});
  state.add({.mass = 2, .position = {1.5, 0, 0}});
  Simulation sim{state, all_pairs(morse), Adaptive{.tolerance = 1e-12}};
  const double energy = sim.energy().total();

  // With a reduced mass of 1, the exact angular frequency is width sqrt(2 (depth - energy)).
  sim.advance_to(10 * 2 * std::numbers::pi / (width * std::sqrt(2 * (depth - energy))));

  Checks checks;
  std::puts("After ten vibrations:");
  const auto& s = sim.state();
  checks.compare("length of the bond", (s.position(1) - s.position(0)).norm(), 1.5, 1e-9);
  checks.compare("speed of an atom", s.velocity(1).x(), 0, 1e-8);
  checks.compare("energy", sim.energy().total(), energy, 1e-9);
  return checks.exit_code();
}
