// The adaptive and implicit steppers on published problems.
#include <problems.hpp>

#include "stepper_list.hpp"

namespace {

using Flat = State<double, 2>;

template <class S>
double end_error(const problems::Gravitating& problem, const S& stepper) {
  Flat state;
  for (const auto& [mass, x, v] : problem.bodies) state.add({mass, {x[0], x[1]}, {v[0], v[1]}});
  Simulation sim{state, all_pairs(NewtonGravity{.G = problem.G}), stepper};
  sim.advance_to(problem.end_time);
  double error = 0;
  for (Index i = 0; i < state.size(); ++i) {
    error =
        std::max(error, (sim.state().position(i) - Vec2(problem.end_positions[i].data())).norm());
  }
  return error;
}

/// A light body on an orbit of eccentricity 0.5 about a pinned one.
Flat ellipse(double G, double mass, double size) {
  Flat state;
  state.add({.mass = mass, .pinned = true});
  state.add(body_in_orbit(state, 0, 1e-6 * mass, {size, 0.5}, G));
  return state;
}

}  // namespace

TEST_SUITE_BEGIN("accuracy");

TEST_CASE("The Pleiades end where the test set says") {
  CHECK(end_error(problems::pleiades, Adaptive{}) < 1e-8);
  CHECK(end_error(problems::pleiades, Adaptive{.tolerance = 1e-15}) < 1e-12);
  CHECK(end_error(problems::pleiades, GaussLegendre{.tolerance = 1e-15}) < 1e-12);
}

TEST_CASE("The close encounters of the Pythagorean problem are followed to t = 30") {
  CHECK(end_error(problems::pythagorean, GaussLegendre{.tolerance = 1e-15}) < 1e-7);
  CHECK(end_error(problems::pythagorean, Adaptive{.tolerance = 1e-15}) < 1e-7);
}

TEST_CASE("The default tolerance serves any units alike") {
  const auto orbit = [](double G, double mass, double size) {
    const Flat state = ellipse(G, mass, size);
    Simulation sim{state, all_pairs(NewtonGravity{.G = G})};
    const Report report = sim.advance_to(10 * orbital_period(state, 1, 0, G));
    CHECK((sim.state().position(1) - state.position(1)).norm() < 1e-8 * size);
    return static_cast<double>(report.steps);
  };
  const double steps = orbit(1, 1, 1);
  CHECK(orbit(1.5e29, 1.67e-27, 5.3e-11) == near(steps, 2));  // An electron about a proton.
  CHECK(orbit(6.6743e-11, 2e30, 1.5e11) == near(steps, 2));   // A planet.
  CHECK(orbit(6.6743e-11, 2e42, 1e22) == near(steps, 2));     // A galaxy.
}

TEST_CASE("Gauss-Legendre at a fixed step loses only a random walk of rounding" * slow) {
  const Flat state = ellipse(1, 1, 1);
  Simulation sim{state, all_pairs(NewtonGravity{.G = 1}), GaussLegendre{.step = pi / 16}};
  const double energy = sim.energy().total();
  // 64,000 steps: a bias of a tenth of a last place in each would add up to 7e-13.
  sim.advance_to(2000 * 2 * pi);
  CHECK(sim.energy().total() / energy == near(1, 1e-13));
  CHECK(angular_momentum(sim.state()) / angular_momentum(state) == near(1, 5e-14));
}

TEST_CASE("Gauss-Legendre gives the same motion whether or not the lanes hold its stages") {
  // The pair loop keeps the lanes of this many bodies for itself.
  const auto state = random_state<Flat>(40);
  const auto gravity = all_pairs(NewtonGravity{.G = 1, .softening = 0.5});
  Simulation gauss{state, gravity, GaussLegendre{.tolerance = 1e-13}};
  Simulation nystrom{state, gravity, Adaptive{.tolerance = 1e-13}};
  gauss.advance_to(0.5);
  nystrom.advance_to(0.5);
  for (Index i = 0; i < 40; ++i)
    CHECK((gauss.state().position(i) - nystrom.state().position(i)).norm() < 1e-12);

  State<float, 1, 1> single;
  single.add({.position = {1}});
  const auto spring = [](const auto& /*t*/, const auto& q) { return -q(0); };
  Simulation packed{single, equations(spring), GaussLegendre{.step = 1}};
  Simulation plain{single, equations(scalar(spring)), GaussLegendre{.step = 1}};
  packed.advance_to(10);
  plain.advance_to(10);
  CHECK(packed.state().position(0)[0] == near(std::cos(10), 1e-6));
  CHECK(plain.state().position(0)[0] == near(std::cos(10), 1e-6));
}

TEST_CASE("Adaptive steppers keep their accuracy where the force has a kink") {
  // x'' = -x - k |v| v from (1, 0). Each half swing keeps exp(-2 k x) (x + 1 / 2k), with x toward
  // its start.
  const double k = 0.05;
  double turn = 1;
  for (int swing = 0; swing < 4; ++swing) {
    const double level = std::exp(-2 * k * turn) * (turn + 0.5 / k);
    for (int round = 0; round < 20; ++round)
      turn += (0.5 / k - turn - level * std::exp(-2 * k * turn)) / (2 * k * turn);
  }
  const auto check = [&](auto stepper) {
    Simulation sim{one_body(1, 0), tether(0, {0}, Hooke{.stiffness = 1}) + QuadraticDrag{2, 1, k},
                   stepper};
    sim.advance_to(4 * pi + 0.5);
    const double x = x_of(sim.state());
    const double v = v_of(sim.state());
    CHECK(std::exp(-2 * k * x) * (x + 0.5 / k - k * v * v) ==
          near(std::exp(-2 * k * turn) * (turn + 0.5 / k), 2e-10));
  };
  check(GaussLegendre{.tolerance = 1e-10});
  check(Dop853{.tolerance = 1e-10});
}

TEST_SUITE_END();

TEST_CASE("An iteration that does not converge shortens the step, or fails loudly") {
  const auto gravity = all_pairs(NewtonGravity{.G = 1});
  Simulation fixed{ellipse(1, 1, 1), gravity, GaussLegendre{.step = 20}};
  CHECK(fixed.try_advance_to(100).status == Status::no_convergence);
  CHECK(fixed.state().time() == 0);

  Simulation adaptive{ellipse(1, 1, 1), gravity, GaussLegendre{.first_step = 20}};
  CHECK(adaptive.advance_to(10 * pi).rejected_steps > 0);
  CHECK(adaptive.state().position(1).x() == near(0.5, 1e-8));
  CHECK_REFUSED("a step or a tolerance, not both",
                Simulation(Flat{}, gravity, GaussLegendre{.step = 1, .tolerance = 1e-9}));
}
