#include "support.hpp"

namespace {

State<double, 2> sun_and_earth() {
  State<double, 2> state;
  state.add({.mass = 10000});
  state.add({.mass = 10, .position = {100, 0}, .velocity = {0, 10}});
  return state;
}

}  // namespace

TEST_CASE("The conserved quantities of a sun and a planet") {
  auto state = sun_and_earth();
  const auto parts = energy(state, all_pairs(NewtonGravity{.G = 1}));
  CHECK(parts.kinetic == 500);
  CHECK(parts.potential == near(-1000, 1e-12));
  CHECK(momentum(state) == Vec2{0, 100});
  CHECK(angular_momentum(state) == 10000);
  CHECK(center_of_mass(state).x() == near(100.0 / 1001, 1e-16));

  shift_to_center_of_mass(state);
  CHECK(state.position(0).x() == near(-100.0 / 1001, 1e-16));
  CHECK(state.velocity(0).y() == near(-10.0 / 1001, 1e-17));
  state.pin(0);
  CHECK_REFUSED("body 0 is pinned", shift_to_center_of_mass(state));
}

TEST_CASE("A free sun makes the orbit an ellipse, and a pinned one a circle") {
  auto state = sun_and_earth();
  const auto orbit = orbital_elements(state, 1, 0, 1);
  CHECK(orbit.eccentricity == near(1.0 / 1001, 1e-15));
  CHECK(orbit.semi_major_axis == near(99.9001996007984, 1e-12));
  CHECK(std::abs(orbit.true_anomaly) == near(pi, 1e-15));
  CHECK(orbital_period(state, 1, 0, 1) == near(62.70647148204405, 1e-12));
  state.pin(0);
  CHECK(orbital_period(state, 1, 0, 1) == near(20 * pi, 1e-12));
}

TEST_CASE("Orbital elements place a body as their definitions say") {
  State<double, 3> state;
  state.add({.position = {1, 1, 1}});
  // A polar orbit that rises through +y, with its periapsis over the north pole.
  state.add(body_in_orbit(state, 0, 0, {1, 0.9, pi / 2, pi / 2, pi / 2, 0}, 1));
  CHECK((state.position(1) - Vec3{1, 1, 1.1}).norm() < 1e-15);
  CHECK((state.velocity(1) - Vec3{0, -std::sqrt(19), 0}).norm() < 1e-14);
  CHECK_REFUSED("eccentricity is 2", body_in_orbit(state, 0, 0, {1, 2}, 1));
  CHECK_REFUSED("never reaches", body_in_orbit(state, 0, 0, {-1, 2, 0, 0, 0, 3}, 1));
}

TEST_CASE("Orbital elements survive the trip to a state and back") {
  std::mt19937 random(5);
  std::uniform_real_distribution<double> unit(0.1, 0.9);
  for (int trial = 0; trial < 50; ++trial) {
    const bool bound = trial % 2 == 0;
    const OrbitalElements<> given{(bound ? 5 : -5) * unit(random),
                                  unit(random) + (bound ? 0 : 1),
                                  pi * unit(random),
                                  6 * unit(random) - 3,
                                  6 * unit(random) - 3,
                                  3 * unit(random) - 1.5};
    auto state = random_state<State<double, 3>>(1, trial);
    state.add(body_in_orbit(state, 0, 0.3, given, 2));
    const auto found = orbital_elements(state, 1, 0, 2);
    CHECK(found.semi_major_axis == near(given.semi_major_axis, 1e-11));
    CHECK(found.eccentricity == near(given.eccentricity, 1e-12));
    CHECK(found.inclination == near(given.inclination, 1e-12));
    CHECK(found.ascending_node == near(given.ascending_node, 1e-12));
    CHECK(found.argument_of_periapsis == near(given.argument_of_periapsis, 1e-12));
    CHECK(found.true_anomaly == near(given.true_anomaly, 1e-12));
  }
}

TEST_CASE("The elements of an orbit near a parabola lead back to its body") {
  int parabolas = 0;
  for (const double excess : {0.0, 1e-15, -1e-13, 1e-9, -1e-5}) {
    for (int k = 1; k < 200; ++k) {
      State<double, 2> s;
      s.add({});
      const double r = 1 + 0.01 * k;
      const Vec2 velocity =
          std::sqrt(2 / r + excess) * Vec2{std::cos(0.01 * k), std::sin(0.01 * k)};
      s.add({.mass = 0, .position = {r, 0}, .velocity = velocity});
      const OrbitalElements<> orbit = orbital_elements(s, 1, 0, 1);
      parabolas += orbit.periapsis_distance ? 1 : 0;
      s.add(body_in_orbit(s, 0, 0, orbit, 1));
      REQUIRE((s.position(2) - s.position(1)).norm() + (s.velocity(2) - velocity).norm() < 1e-10);
    }
  }
  CHECK(parabolas > 0);
}

TEST_CASE("A parabola is given by its periapsis, and a nearly radial orbit keeps its size") {
  State<double, 2> s;
  s.add({});
  s.add(body_in_orbit(s, 0, 0, {.eccentricity = 1, .true_anomaly = pi / 2, .periapsis_distance = 3},
                      1));
  CHECK((s.position(1) - Vec2{0, 6}).norm() < 1e-14);
  CHECK_REFUSED("not both",
                body_in_orbit(s, 0, 0, {.semi_major_axis = 1, .periapsis_distance = 3}, 1));
  s.add({.mass = 0, .position = {1, 0}, .velocity = {0, 1e-9}});
  CHECK(orbital_elements(s, 2, 0, 1).semi_major_axis == near(0.5, 1e-15));
}
