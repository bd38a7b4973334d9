// The Sun and the five outer planets for 200,000 days, through the vectorized all-pairs loop.
#include <impetus/impetus.hpp>
#include <impetus/io/page.hpp>

#include "checks.hpp"
#include "problems.hpp"

using namespace impetus;

int main() {
  const auto& problem = problems::outer_solar_system;
  const std::vector<std::string> names{"Sun", "Jupiter", "Saturn", "Uranus", "Neptune", "Pluto"};

  State<double, 3> state;
  for (const auto& [mass, x, v] : problem.bodies) {
    state.add({.mass = mass, .position = Vec3(x.data()), .velocity = Vec3(v.data())});
  }
  Simulation sim{state, all_pairs(NewtonGravity{.G = problem.G}), Adaptive{.tolerance = 1e-14}};
  const double energy = sim.energy().total();
  const auto error = [&](const auto&) { return sim.energy().total() / energy - 1; };
  Recorder recorder{state, {{"error", "", error}}};
  const Report report = sim.advance_to(problem.end_time, every(100, recorder));
  std::printf("%s\n", report.message().c_str());

  Checks checks;
  for (Index i = 0; i < state.size(); ++i) {
    const Vec3 right(problem.end_positions[i].data());
    checks.compare(names[i] + ": distance from its true place, AU",
                   (sim.state().position(i) - right).norm(), 0, 1e-10);
  }
  checks.compare("energy over its first value", sim.energy().total() / energy, 1, 1e-13);

  for (Index i = 1; i < state.size(); ++i) {
    const auto orbit = orbital_elements(sim.state(), i, 0, problem.G);
    std::printf("  %-8s a = %7.3f AU, e = %.4f\n", names[i].c_str(), orbit.semi_major_axis,
                orbit.eccentricity);
  }

  write_html("outer_solar_system.html",
             {.title = "The outer solar system",
              .text = "548 years, in equatorial coordinates. Drag to turn, and scroll to zoom.",
              .animations = {{recorder,
                              {.trail = 30000,
                               .names = names,
                               .colors = {"#f0a818"},
                               .length_unit = "AU",
                               .up = 2}}},
              .plots = {{"Energy",
                         time_axis("days"),
                         {"relative error"},
                         {{"", recorder.times(), recorder.values("error")}}}},
              .time_unit = "days"});
  return checks.exit_code();
}
