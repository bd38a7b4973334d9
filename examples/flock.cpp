// Boids in a periodic square. Each keeps its distance, matches its neighbors and stays with them,
// and from random headings they come to fly as one.
#include <impetus/impetus.hpp>
#include <impetus/io/page.hpp>
#include <numbers>
#include <random>

#include "checks.hpp"

using namespace impetus;
using std::numbers::pi;
using Sky = State<double, 2>;

/// The length of the mean heading: 1 if all fly one way, and about 1 / sqrt(N) at random.
double order(const Sky& sky) {
  return sky.velocities().rowwise().normalized().colwise().mean().norm();
}

int main() {
  constexpr int count = 400;
  constexpr double side = 20;
  std::mt19937 random(1);
  std::uniform_real_distribution<double> unit;
  Sky sky;
  sky.set_box({side, side});
  for (int i = 0; i < count; ++i) {
    const double heading = 2 * pi * unit(random);
    sky.add({.position = {side * unit(random), side * unit(random)},
             .velocity = {std::cos(heading), std::sin(heading)},
             .radius = 0.1});
  }

  const SwarmOptions sight{.field_of_view = 1.5 * pi};
  const auto rules =
      swarm(0.6, Separation{.repulsion = 0.3}) + swarm(2, Alignment{.rate = 1}, sight) +
      swarm(2, Cohesion{.attraction = 0.3}, sight) + PreferredSpeed{.speed = 1, .rate = 1};

  Simulation sim{sky, rules, VelocityVerlet{.step = 0.05}};
  Recorder recorder{sky, {{"order", "", order}}};
  sim.advance_to(100, every(0.25, recorder));

  Checks checks;
  checks.compare("order at the start", order(sky), 0, 3 / std::sqrt(count));
  checks.compare("order at the end", order(sim.state()), 1, 0.1);

  write_html("flock.html",
             {.title = "A flock",
              .text = "No boid leads. The order parameter is the length of the mean heading.",
              .animations = {{recorder, {.trail = 0.75}}},
              .plots = {{"Order",
                         time_axis(),
                         {"order parameter"},
                         {{"order", recorder.times(), recorder.values("order")}}}}});
  return checks.exit_code();
}
