// The driver: its clock, its observers, and changes between steps.
#include "models.hpp"

namespace {

std::vector<double> sample_times(double step, double interval, double end) {
  Simulation sim{one_body(1, 0), Model{.stiffness = 1}, Rk4{.step = step}};
  std::vector<double> times;
  sim.advance_to(end, every(interval, [&](const Line& s) { times.push_back(s.time()); }));
  return times;
}

}  // namespace

TEST_CASE("every reports the start, and the end where it lies on the grid") {
  const auto times = sample_times(0.25, 0.1, 0.7);
  CHECK(times.size() == 8);
  CHECK(times.front() == 0);
  CHECK(times.back() == 0.7);
  CHECK(sample_times(0.25, 0.5, 1.2) == std::vector<double>{0, 0.5, 1.0});
  CHECK(sample_times(0.25, 0.5, -1) == std::vector<double>{0, -0.5, -1.0});
}

TEST_CASE("Observers are taken by reference, and work together") {
  struct Counter {
    int calls = 0;
    void operator()(const Line& /*state*/) { ++calls; }
  } steps, chosen;
  Simulation sim{one_body(1, 0), Model{.stiffness = 1}, Rk4{.step = 0.1}};
  sim.advance_to(1, each_step(steps), at_times({0.95, 7, 0.25, -1}, chosen));
  CHECK(steps.calls == 10);
  CHECK(chosen.calls == 2);
}

TEST_CASE("An observer cannot edit or advance the simulation that it watches") {
  Simulation sim{one_body(1, 0), Model{.stiffness = 1}, Rk4{.step = 0.1}};
  Watcher<Line> meddle = [&](const Line&) { sim.edit([](Line&) {}); };
  CHECK_THROWS_AS(sim.advance_to(1, each_step(meddle)), std::logic_error);
  meddle = [&](const Line&) { sim.step(); };
  CHECK_THROWS_AS(sim.advance_to(1, each_step(meddle)), std::logic_error);
  CHECK(sim.state().time() == 0.2);
}

TEST_CASE("The time of fixed steps is t0 + n h") {
  Simulation sim{one_body(1, 0), Model{.stiffness = 1}, Rk4{.step = 0.1}};
  for (int call = 0; call < 1000; ++call) sim.step();
  CHECK(sim.state().time() == 1000 * 0.1);
  CHECK(sim.step(0).steps == 0);
}

TEST_CASE("The clock keeps rising past 2^31 steps") {
  const std::int64_t count = (std::int64_t{1} << 31) - 1;
  const detail::FixedClock<double> clock{.origin = 0, .step = 0.5, .count = count};
  CHECK(clock.after(count + 2) == 1073741824.5);
  CHECK(clock.landing(1e10).count == 19'999'999'999);
}

TEST_CASE("Verlet is exact for a constant force, at one evaluation a step") {
  Simulation sim{one_body(0, 3), Model{.constant = 2}, VelocityVerlet{.step = 0.5}};
  auto copy = sim;
  sim.step();
  CHECK(x_of(sim.state()) == 1.75);
  CHECK(v_of(sim.state()) == 4);
  CHECK(copy.step(100).force_evaluations == 101);
}

TEST_CASE("The momentum update matches the classroom's discrete run") {
  State<double, 3> state;
  state.add({.mass = 0.5, .position = {-0.1, -0.1, -0.1}, .velocity = {-0.1, 0.2, 0.4}});
  Simulation sim{state,
                 tether(0, Vec3{0, 0, 0}, Hooke{.stiffness = 50, .rest_length = 0.3}) +
                     UniformGravity{.acceleration = {0, -9.8, 0}} + ViscousDrag{.coefficient = 0.1},
                 SemiImplicitEuler{.step = 1e-3}};
  sim.step(1000);
  // The classroom's drag reads the velocity at the start of each step, as this stepper does.
  const Vec3 right{0.21652685869681199, -0.25177129669821335, 0.07898758940259454};
  CHECK((sim.state().position(0) - right).norm() < 1e-13);
}

TEST_CASE("An adaptive stepper obeys its limits on the step") {
  const auto lengths = [](const Dopri5<>& stepper, double end) {
    Simulation sim{one_body(1, 0), Model{.stiffness = 1}, stepper};
    std::vector<double> found;
    double last = 0;
    sim.advance_to(end, each_step([&](const Line& s) {
                     found.push_back(s.time() - std::exchange(last, s.time()));
                   }));
    CHECK(last == end);
    return found;
  };
  CHECK(lengths({.first_step = 1e-5}, 1).front() == 1e-5);
  CHECK(std::ranges::max(lengths({.max_step = 1e-3}, 1)) == near(1e-3, 1e-15));
  CHECK(lengths({.min_step = 1}, 1e-3) == std::vector<double>{1e-3});
  CHECK(lengths({.position_tolerance = 1e-4, .velocity_tolerance = 1e-4}, 10).size() * 10 <
        lengths({}, 10).size());
}

TEST_CASE("A force follows its bodies when one is removed, and takes in new ones") {
  State<double, 1, 4> state;
  for (const double x : {0, 1, 3, 7}) state.add({.position = {x}});
  const Hooke spring{.stiffness = 1};
  Simulation sim{state,
                 bonds({{0, 1}, {2, 3}}, spring) + tether(3, {0}, spring) + tether(1, {0}, spring) +
                     only({1, 2}, UniformGravity{.acceleration = {100}}),
                 ExplicitEuler{.step = 1}};
  sim.edit([](auto& s) {
    s.remove(1);
    CHECK(s.add({.position = {9}, .velocity = {1}}) == 3);
  });
  sim.step();
  CHECK(sim.state().velocities() == Eigen::Vector4d{0, 104, -11, 1});
  CHECK(sim.state().id(1) == 2);
  CHECK(sim.state().id(3) == 4);
}

TEST_CASE("A state from before a removal brings back all that held its bodies") {
  State<double, 1, 4> start;
  for (const double x : {0, 1, 3, 7}) start.add({.position = {x}});
  const Hooke spring{.stiffness = 1};
  Simulation sim{start,
                 bonds({{0, 1}, {2, 3}}, spring) + tether(3, {0}, spring) + tether(1, {0}, spring) +
                     only({1, 2}, UniformGravity{.acceleration = {100}}),
                 ExplicitEuler{.step = 1}};
  for (const Index removed : {3, 1}) sim.edit([&](auto& s) { s.remove(removed); });
  sim.edit_force([](auto& force) { term<0>(force).law.stiffness = 2; });
  sim.edit([&](auto& s) { s = start; });
  sim.step();
  CHECK(sim.state().velocities() == Eigen::Vector4d{2, 97, 108, -15});

  auto fewer = start;
  fewer.remove(1);
  auto excluding = neighbors(9, spring, {.exclude = {{1, 3}, {2, 3}}});
  excluding.renumber({start, fewer});
  excluding.renumber({fewer, start});
  CHECK(accelerations(start, excluding)(3, 0) == -7);
}

TEST_CASE("A state of run-time size runs with none, one and many bodies") {
  Simulation sim{State<double, 2>{}, all_pairs(NewtonGravity{.G = 1}), Dopri5{.tolerance = 1e-12}};
  CHECK(sim.advance_to(1).ok());
  sim.edit([](auto& s) { s.add({.position = {2, 3}}); });
  sim.advance_to(2);
  // A massless tracer goes round a unit circle, and the center does not move.
  sim.edit([](auto& s) { s.add({.mass = 0, .position = {3, 3}, .velocity = {0, 1}}); });
  sim.advance_to(2 + 2 * pi);
  CHECK((sim.state().position(1) - Vec2{3, 3}).norm() < 1e-9);
  CHECK(sim.state().position(0) == Vec2{2, 3});
}

TEST_CASE("A refused edit changes nothing") {
  Simulation sim{one_body(1, 0), tether(0, {0}, Hooke{.stiffness = 1}), ExplicitEuler{.step = 1}};
  CHECK_REFUSED("mass of body 0 is 0", sim.edit([](Line& s) {
    s.set_position(0, {5});
    s.set_mass(0, 0);
  }));
  CHECK_REFUSED("Hooke.stiffness is -1", sim.edit_force([](auto& f) { f.law.stiffness = -1; }));
  sim.step();
  CHECK(x_of(sim.state()) == 1);
  CHECK(v_of(sim.state()) == -1);
}
