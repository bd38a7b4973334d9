// Hard spheres and walls.
#include "spheres.hpp"

namespace {

using namespace spheres;

struct Log {
  std::vector<Impact<>> impacts;
  auto callback() {
    return [this](const Impact<>& impact) { impacts.push_back(impact); };
  }
};

}  // namespace

#define CONTACT_STEPPERS Adaptive<>, Rk4<>

template <class S>
S fine() {
  if constexpr (std::same_as<S, Rk4<>>) {
    return {.step = 1e-3};
  } else {
    return {.tolerance = 1e-12};
  }
}

TEST_SUITE_BEGIN("accuracy");

TEST_CASE("A fast body does not tunnel, and grazes at the right time") {
  Log log;
  const Plane state =
      bodies({{.velocity = {100, 0}, .radius = 0.1}, {.position = {5, 0.19}, .radius = 0.1}});
  Simulation sim{state, no_force, Rk4{.step = 0.1}, Collisions{.on_impact = log.callback()}};
  CHECK(sim.advance_to(1).impacts == 1);
  const double along = std::sqrt(0.04 - 0.19 * 0.19);
  CHECK(log.impacts.at(0).time == near((5 - along) / 100, 1e-16));
  CHECK((sim.state().velocity(1) - 100 * along / 0.04 * Vec2{along, 0.19}).norm() < 1e-11);
  sim.advance_to(0);
  CHECK((sim.state().velocity(0) - Vec2{100, 0}).norm() < 1e-9);
}

TEST_CASE("An impact follows Newton's rule for any masses, radii and restitution") {
  for (const double e : {0.0, 0.4, 1.0}) {
    Log log;
    const Plane state =
        bodies({{.mass = 1, .velocity = {3, 0}, .radius = 0.5},
                {.mass = 3, .position = {6, 0}, .velocity = {-1, 0}, .radius = 1.5}});
    Simulation sim{state, no_force, Adaptive{},
                   Collisions{.restitution = e, .on_impact = log.callback()}};
    sim.advance_to(5);
    CHECK(sim.state().velocity(0).x() == near(-3 * e, 1e-14));
    CHECK(sim.state().velocity(1).x() == near(e, 1e-14));
    REQUIRE(log.impacts.size() == 1);
    const Impact<>& impact = log.impacts[0];
    CHECK(std::tuple(impact.a, impact.b, impact.wall) == std::tuple(0, 1, false));
    CHECK(impact.time == near(1, 1e-14));
    CHECK(impact.speed == near(4, 1e-14));
    CHECK(impact.impulse == near(3 * (1 + e), 1e-14));
    CHECK(impact.energy_lost == near(6 * (1 - e * e), 1e-14));
  }
}

TEST_CASE("A pinned body and a wall with its own restitution send a body back") {
  const Plane state = bodies(
      {{.velocity = {1, 0}, .radius = 1}, {.position = {3, 0}, .radius = 1, .pinned = true}});
  Simulation sim{state, no_force, Adaptive{},
                 Collisions{.walls = {{.normal = {5, 0}, .point = {-2, 9}, .restitution = 0.5}}}};
  CHECK(sim.advance_to(5).impacts == 2);
  CHECK(sim.state().position(0).x() == near(0, 1e-14));
  CHECK(sim.state().position(1) == Vec2{3, 0});
  CHECK_REFUSED("cannot run backwards", sim.advance_to(0));
}

TEST_CASE_TEMPLATE("An impulse runs through a touching chain", S, CONTACT_STEPPERS) {
  for (const double gap : {0.0, 1e-12}) {
    Plane state = bodies({{.position = {-1.5, 0}, .velocity = {1, 0}, .radius = 0.5}});
    for (int i = 0; i < 4; ++i) state.add({.position = {i * (1 + gap), 0}, .radius = 0.5});
    Simulation sim{state, no_force, fine<S>(), Collisions{}};
    CHECK(sim.advance_to(2).impacts == 4);
    for (Index i = 0; i < 5; ++i) CHECK(sim.state().velocity(i).x() == near(i == 4 ? 1 : 0, 1e-15));
  }
}

TEST_CASE_TEMPLATE("A bouncing ball comes to rest, in bounded work", S, CONTACT_STEPPERS) {
  for (const double radius : {0.0, 0.1}) {
    Simulation sim{bodies({{.position = {0, 1 + radius}, .radius = radius}}), weight, fine<S>(),
                   Collisions{.restitution = 0.5, .walls = ground}};
    CHECK(sim.advance_to(3).impacts < 20);
    CHECK(sim.state().position(0).y() == near(radius, 1e-12));
    CHECK(sim.state().velocity(0).y() == 0);
  }
}

TEST_CASE_TEMPLATE("A stack stays stacked, even when a ball is dropped on it" * slow, S,
                   CONTACT_STEPPERS) {
  Plane state;
  for (int i = 0; i < 5; ++i)
    state.add({.mass = std::pow(3, i % 3), .position = {0, 0.5 + i}, .radius = 0.5});
  Simulation sim{state, weight, fine<S>(), Collisions{.restitution = 0.5, .walls = ground}};
  CHECK(sim.advance_to(5).impacts == 0);
  CHECK(sim.state().positions() == state.positions());
  sim.edit([](Plane& s) { s.add({.position = {0, 6}, .radius = 0.5}); });
  CHECK(sim.advance_to(15).steps < 20'000);
  for (Index i = 0; i < 6; ++i) {
    CHECK(sim.state().position(i).y() == near(0.5 + static_cast<double>(i), 3e-9));
    CHECK(sim.state().velocity(i).y() == near(0, 1e-9));
  }
}

TEST_CASE_TEMPLATE("A ball slides freely down a slope", S, CONTACT_STEPPERS) {
  Simulation sim{bodies({{.position = {0.6, 0.8}, .radius = 1}}), weight, fine<S>(),
                 Collisions{.walls = {{.normal = {3, 4}}}}};
  CHECK(sim.advance_to(10).impacts == 0);
  const Vec2 right = Vec2{0.6, 0.8} + 9.81 * 0.6 * 50 * Vec2{0.8, -0.6};
  CHECK((sim.state().position(0) - right).norm() < 1e-9);
}

TEST_CASE_TEMPLATE("A resting ball lifts off when its force reverses", S, CONTACT_STEPPERS) {
  for (const double radius : {0.0, 0.1}) {
    Simulation sim{bodies({{.position = {0, radius}, .radius = radius}}), pull({0, -7.7}, {0, 6}),
                   fine<S>(), Collisions{.walls = ground}};
    sim.advance_to(3);
    CHECK(sim.state().position(0).y() ==
          near(radius + std::pow(3 - 7.7 / 6, 3), Adapts<S> ? 1e-9 : 1e-6));
  }
}

TEST_CASE_TEMPLATE("A ball leaves a dome where the textbook says", S, CONTACT_STEPPERS) {
  const double angle = 0.1;
  Simulation sim{bodies({{.radius = 0.75, .pinned = true},
                         {.position = {std::sin(angle), std::cos(angle)}, .radius = 0.25}}),
                 weight, fine<S>(), Collisions{}};
  CHECK(sim.advance_to(3).impacts == 0);
  // It leaves at 2/3 of its first height, with v^2 = g y, and keeps its horizontal speed.
  const double y = 2 * std::cos(angle) / 3;
  CHECK(sim.state().velocity(1).x() == near(std::sqrt(9.81 * y) * y, Adapts<S> ? 1e-8 : 1e-5));
}

TEST_CASE_TEMPLATE("Two gravitating balls end at rest against each other" * slow, S,
                   CONTACT_STEPPERS) {
  Simulation sim{bodies({{.radius = 0.5}, {.position = {3, 0}, .radius = 0.5}}),
                 pull({0, 0}, {0, 0}, 1), fine<S>(), Collisions{.restitution = 0.5}};
  sim.advance_to(50);
  CHECK(sim.state().position(0).x() == near(1, 1e-9));
  CHECK(sim.state().position(1).x() == near(2, 1e-9));
  CHECK(sim.state().velocity(0).x() == near(0, 1e-12));
}

TEST_CASE("A gas in a box keeps its energy and never overlaps, and a lossy one settles" * slow) {
  Plane state = random_state<Plane>(16);
  for (int i = 0; i < 16; ++i) state.set_position(i, {i % 4 + 0.01 * i, i / 4});
  const std::vector<Wall<>> box{{{1, 0}, {-0.5, 0}}, {{-1, 0}, {3.7, 0}}, {{0, 1}, {0, -0.5}}};
  const auto total = [](const Plane& s) {
    return energy(s, UniformGravity{.acceleration = {0, -9.81}}).total();
  };
  double deepest = -infinity;
  const Watcher<Plane> note = [&](const Plane& s) { deepest = std::max(deepest, overlap(s)); };

  Simulation gas{state, weight, Adaptive{}, Collisions{.walls = box}};
  CHECK(gas.advance_to(10, every(0.01, note)).impacts > 300);
  CHECK(total(gas.state()) == near(total(state), 1e-9));
  CHECK(deepest < 0);

  Simulation sand{state, weight, Adaptive{},
                  Collisions{.restitution = 0.3, .walls = box, .resting_gap = 1e-6}};
  CHECK(sand.advance_to(20, every(0.01, note)).steps < 5000);
  CHECK(deepest < 2e-6);
  CHECK(kinetic_energy(sand.state()) < 1e-20);
}

TEST_CASE("Hertz's contact lasts as long as his formula says") {
  State<double, 1, 2> state;
  state.add({.mass = 2, .position = {-1}, .velocity = {1}, .radius = 1});
  state.add({.mass = 2, .position = {1}, .radius = 1});
  Simulation sim{state, all_pairs(Hertz{.modulus = 1e6}), Rk4{.step = 1e-6}};
  sim.on({.when = [](const auto& s) { return s.position(1)[0] - s.position(0)[0] - 2; },
          .stop = true});
  const double depth = std::pow(15 / (16 * 1e6 * std::sqrt(0.5)), 0.4);
  const double factor = 0.8 * std::sqrt(pi) * std::tgamma(0.4) / std::tgamma(0.9);
  CHECK(sim.advance_to(1).time == near(factor * depth, 1e-10));
  CHECK(sim.state().velocity(1)[0] == near(1, 1e-8));
}

TEST_SUITE_END();

TEST_CASE("A callback may merge the bodies of an impact") {
  std::function<void(const Impact<>&)> merge;
  Simulation sim{
      bodies({{.velocity = {1, 0}, .radius = 1}, {.position = {3, 0}, .radius = 1}}), no_force,
      Adaptive{},
      Collisions{.restitution = 0, .on_impact = [&](const Impact<>& impact) { merge(impact); }}};
  merge = [&](const Impact<>& impact) {
    sim.edit([&](Plane& s) {
      s.set_mass(impact.a, 2);
      s.remove(impact.b);
    });
  };
  sim.advance_to(3);
  CHECK(sim.state().size() == 1);
  CHECK(sim.state().position(0).x() == near(2, 1e-14));
}

TEST_CASE("A light ball between a wall and a heavy one counts the digits of pi") {
  const Plane state =
      bodies({{.position = {0.5, 0}, .radius = 0.5},
              {.mass = 1e6, .position = {2.5, 0}, .velocity = {-1, 0}, .radius = 0.5}});
  Simulation sim{state, no_force, Adaptive{}, Collisions{.walls = {{.normal = {1, 0}}}}};
  CHECK(sim.advance_to(3).impacts == 3141);
  CHECK(kinetic_energy(sim.state()) / 5e5 == near(1, 1e-11));
}

TEST_CASE("An elastic ball that is jammed between two walls fails, and keeps its energy" * slow) {
  Simulation sim{bodies({{.position = {0.5, 0}, .velocity = {1, 0}, .radius = 0.5}}), no_force,
                 Adaptive{},
                 Collisions{.walls = {{.normal = {1, 0}}, {.normal = {-1, 0}, .point = {1, 0}}}}};
  CHECK(sim.try_advance_to(1).status == Status::zeno);
  CHECK(kinetic_energy(sim.state()) == 0.5);
}

TEST_CASE("Each impact of an instant is reported with its own bodies, whatever a callback does") {
  Plane state;
  for (int i = 0; i < 4; ++i)
    state.add({.mass = 1.0 + i,
               .position = {3 * i, i < 3 ? 1.5 : 9},
               .velocity = {0, -1},
               .radius = 0.5});
  std::function<void(const Impact<>&)> react;
  Simulation sim{
      state, no_force, Adaptive{},
      Collisions{.walls = ground, .on_impact = [&](const Impact<>& hit) { react(hit); }}};
  std::vector<double> masses;
  react = [&](const Impact<>& hit) {
    masses.push_back(sim.state().mass(hit.a));
    if (masses.size() > 1) return;
    sim.edit([](Plane& s) { s.remove(1); });
    throw std::domain_error("enough");
  };
  CHECK_THROWS_AS(sim.advance_to(2), std::domain_error);
  CHECK(masses == std::vector<double>{1, 3});
}

TEST_CASE("In float, a bounce does not depend on how far along the floor it happens") {
  const auto height_at = [](float x) {
    State<float, 2, 1> state;
    state.add({.position = {x, 1.1}, .radius = 0.1F});
    Simulation sim{state, UniformGravity{.acceleration = {0, -8}}, VelocityVerlet{.step = 1.0 / 64},
                   Collisions{.restitution = 0.5, .walls = ground}};
    sim.advance_to(0.75);
    return sim.state().position(0).y();
  };
  CHECK(height_at(0) == near(0.35, 1e-5));
  CHECK(height_at(1e5) == near(0.35, 1e-5));
}

TEST_CASE("A bad set-up of collisions is refused by name") {
  const auto make = [](const Plane& state, const Collisions<>& collisions) {
    return Simulation{state, no_force, Adaptive{}, collisions};
  };
  const Plane one = bodies({{.position = {0, 1}, .radius = 1}});
  CHECK_REFUSED("restitution is 1.5", make(one, {.restitution = 1.5}));
  CHECK_REFUSED("Wall.restitution is -1",
                make(one, {.walls = {{.normal = {0, 1}, .restitution = -1}}}));
  CHECK_REFUSED("length of Wall.normal is 0", make(one, {.walls = {{.normal = {0, 0}}}}));
  CHECK_REFUSED("Wall.normal has 3 components", make(one, {.walls = {{.normal = {0, 1, 0}}}}));
  CHECK_REFUSED("body 0 overlaps wall 0 by 2", make(one, {.walls = {{.normal = {0, -1}}}}));
  CHECK_REFUSED("resting_gap is 0", make(one, {.resting_gap = 0}));
  auto sim = make(one, {});
  CHECK_REFUSED("body 0 overlaps body 1 by 1", sim.edit([](Plane& s) { s.add({.radius = 1}); }));
  CHECK_REFUSED("mass of body 0 is 0", sim.edit([](Plane& s) { s.set_mass(0, 0); }));
  CHECK(sim.state().size() == 1);
}
