// The ledger, the pendulum's formulas, periods and sections.
#include "models.hpp"

TEST_SUITE_BEGIN("accuracy");

TEST_CASE("The ledger gives the work of a drag and of a drive") {
  // x = sin t is the steady answer of x'' = -x - b v + b cos t.
  const auto force =
      only({0}, tether(0, {0}, Hooke{.stiffness = 2}) + ViscousDrag{.coefficient = 0.6}) +
      PeriodicDrive{.amplitude = {0.6}, .angular_frequency = 1};
  Simulation sim{one_body(0, 1, 2), force, Adaptive{.tolerance = 1e-12}};
  Ledger ledger{sim};
  sim.advance_to(4, ledger);
  sim.edit([](Line&) {});
  sim.advance_to(10, ledger);
  const double right = 0.6 * (5 + std::sin(20) / 4);
  CHECK(ledger.work<0>() == near(-right, 1e-10));
  CHECK(ledger.work<1>() == near(right, 1e-10));
  CHECK(ledger.imbalance() == near(0, 1e-10));

  sim.edit([](Line& s) { s.set_velocity(0, {0}); });
  sim.advance_to(20, ledger);
  CHECK(ledger.added_between_calls() == near(-std::pow(std::cos(10), 2), 1e-10));
  CHECK(ledger.imbalance() == near(0, 1e-10));
}

TEST_CASE("The ledger balances a ball that bounces to rest in air") {
  double reported = 0;
  Simulation sim{
      one_body(1, 0, 2), UniformGravity{.acceleration = {-10}} + QuadraticDrag{.area = 1},
      Rk4{.step = 1e-3},
      Collisions{.restitution = 0.7,
                 .walls = {{.normal = {1}}},
                 .on_impact = [&](const Impact<>& impact) { reported += impact.energy_lost; }}};
  Ledger ledger{sim};
  sim.advance_to(5, ledger);
  CHECK(ledger.work<0>() == 0);
  CHECK(ledger.work() < -1);
  CHECK(ledger.lost_in_impacts() == near(reported, 1e-12));
  CHECK(ledger.lost_in_impacts() - ledger.work() == near(20, 1e-9));
}

TEST_CASE("The pendulum's period matches the elliptic integral") {
  const PendulumGravity gravity{.g = 9.81, .length = 1};
  CHECK(pendulum_period(gravity, 0) == near(2.0060666807106475, 1e-15));
  CHECK(pendulum_period(gravity, pi / 2) == near(2.3678419475762373, 1e-15));
  CHECK(pendulum_period(gravity, -179 * pi / 180) == near(7.825796837537682, 1e-13));
  CHECK_REFUSED("amplitude is 4", pendulum_period(gravity, 4));
}

TEST_CASE("A pendulum's mass is its moment of inertia") {
  const PendulumGravity gravity{.g = 10, .length = 2};
  const Line state = one_body(pi / 3, 0.5, 3 * 2 * 2);
  CHECK(energy(state, gravity).total() == near(3 * 10 * 1 + 3 * 1 * 1 / 2.0, 1e-13));
  CHECK(rod_tension(state, 0, gravity) == near(3 * (5 + 0.5), 1e-13));
  CHECK(accelerations(state, gravity)(0) == near(-5 * std::sin(pi / 3), 1e-15));
}

TEST_CASE("Periods and sections are read off crossings") {
  Simulation sim{one_body(1, 0), Model{.stiffness = 4}, Dopri5{.tolerance = 1e-12}};
  const auto position = [](const Line& s) { return x_of(s); };
  const auto section = poincare_section(sim, 10, position, Crossing::falling);
  CHECK(section.size() == 3);
  for (const Line& point : section) CHECK(v_of(point) == near(-2, 1e-10));
  CHECK(measure_period(sim, 100, position, 5) == near(pi, 1e-11));
  CHECK_REFUSED("needs 101 rising zeros", measure_period(sim, 100, position, 100));
  CHECK(sim.advance_to(110).events == 0);
}

TEST_SUITE_END();
