// Coulomb's law in SI units: a 5 MeV particle passes a gold nucleus, repelled or attracted.
#include <impetus/impetus.hpp>

#include "checks.hpp"

using namespace impetus;

int main() {
  constexpr double e = 1.602176634e-19;   // C
  constexpr double mass = 6.6446573e-27;  // an alpha particle's, kg
  constexpr double energy = 5e6 * e;      // J
  constexpr double far = 1e-6;            // m: in effect, infinity
  const double speed = std::sqrt(2 * energy / mass);
  const Coulomb law;

  Checks checks;
  for (const double charge : {2 * e, -2 * e}) {
    std::puts(charge > 0 ? "Like charges repel." : "Unlike charges attract.");
    for (const double offset : {1e-14, 3e-14, 1e-13}) {
      State<double, 2, 2> state;
      state.add({.mass = 3.27e-25, .charge = 79 * e, .pinned = true});
      state.add(
          {.mass = mass, .position = {-far, offset}, .velocity = {speed, 0}, .charge = charge});
      Simulation sim{state, all_pairs(law), Adaptive{.tolerance = 1e-12}};
      sim.advance_to(2 * far / speed);

      // Rutherford: tan(angle / 2) = k q1 q2 / (2 E b).
      const double rutherford = 2 * std::atan(law.k * 79 * e * charge / (2 * energy * offset));
      const Vec2 v = sim.state().velocity(1);
      checks.compare("deflection, aimed " + std::to_string(std::lround(offset * 1e15)) + " fm off",
                     std::atan2(v.y(), v.x()), rutherford, 1e-7);
    }
  }
  return checks.exit_code();
}
