// The Sun and the five outer planets for 200,000 days, through the vectorized all-pairs loop.
#include <impetus/impetus.hpp>

#include "checks.hpp"
#include "problems.hpp"

using namespace impetus;

int main() {
  const auto& problem = problems::outer_solar_system;
  const std::array names{"Sun", "Jupiter", "Saturn", "Uranus", "Neptune", "Pluto"};

  State<double, 3> state;
  for (const auto& [mass, x, v] : problem.bodies) {
    state.add({.mass = mass, .position = Vec3(x.data()), .velocity = Vec3(v.data())});
  }
  Simulation sim{state, all_pairs(NewtonGravity{.G = problem.G}), Adaptive{.tolerance = 1e-14}};
  const double energy = sim.energy().total();
  const Report report = sim.advance_to(problem.end_time);
  std::printf("%s\n", report.message().c_str());

  Checks checks;
  for (Index i = 0; i < state.size(); ++i) {
    const Vec3 right(problem.end_positions[i].data());
    checks.compare(std::string(names[i]) + ": distance from its true place, AU",
                   (sim.state().position(i) - right).norm(), 0, 1e-8);
  }
  checks.compare("energy over its first value", sim.energy().total() / energy, 1, 1e-10);

  for (Index i = 1; i < state.size(); ++i) {
    const auto orbit = orbital_elements(sim.state(), i, 0, problem.G);
    std::printf("  %-8s a = %7.3f AU, e = %.4f\n", names[i], orbit.semi_major_axis,
                orbit.eccentricity);
  }
  return checks.exit_code();
}
