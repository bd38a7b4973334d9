// Four gravitating bodies: the force between each two, the net force on each, and their motion.
#include <impetus/impetus.hpp>
#include <impetus/io/page.hpp>
#include <numbers>

#include "checks.hpp"

using namespace impetus;

int main() {
  // Unit masses on a square that turns rigidly: each is pulled inward by 1/4 + 1/sqrt(2).
  const double pull = 0.25 + 1 / std::numbers::sqrt2;
  const double speed = std::sqrt(pull);
  State<double, 2> state;
  for (const Vec2& corner : {Vec2{1, 0}, Vec2{0, 1}, Vec2{-1, 0}, Vec2{0, -1}}) {
    state.add(
        {.position = corner, .velocity = speed * Vec2{-corner.y(), corner.x()}, .radius = 0.08});
  }
  const auto gravity = all_pairs(NewtonGravity{.G = 1});

  Checks checks;
  std::puts("F_ij, the force on body i from body j, and the sum of each row:");
  const auto table = pair_forces(state, gravity);
  bool antisymmetric = true;
  for (Index i = 0; i < table.size(); ++i) {
    for (Index j = 0; j < table.size(); ++j) {
      std::printf("  (%7.4f, %7.4f)", table(i, j).x(), table(i, j).y());
      antisymmetric = antisymmetric && table(i, j) == -table(j, i);
    }
    std::printf("  |  (%7.4f, %7.4f)\n", table.net(i).x(), table.net(i).y());
  }
  checks.claim("The table is antisymmetric, so its diagonal is zero.", antisymmetric);
  checks.compare("net force on body 0, along x", table.net(0).x(), -pull, 1e-15);

  std::puts("One turn later:");
  Simulation sim{state, gravity, Adaptive{.tolerance = 1e-13}};
  const double energy = sim.energy().total();
  Recorder recorder{state};
  sim.advance_to(2 * std::numbers::pi / speed, every(0.02, recorder));
  checks.compare("x of body 0", sim.state().position(0).x(), 1, 1e-10);
  checks.compare("y of body 0", sim.state().position(0).y(), 0, 1e-10);
  checks.compare("energy", sim.energy().total(), energy, 1e-11);
  checks.compare("angular momentum", angular_momentum(sim.state()), 4 * speed, 1e-11);

  sim.edit([](auto& s) { s.set_velocity(0, 1.01 * s.velocity(0)); });
  sim.advance_to(14, every(0.02, recorder));
  write_html(
      "n_bodies.html",
      {.title = "Four bodies",
       .text =
           "The square turns rigidly, but is unstable: after one turn, one body is nudged by 1%.",
       .animations = {{recorder, {.trail = 2}}}});
  return checks.exit_code();
}
