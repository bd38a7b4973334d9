// The tolerance means the same for each body, and rough forces are followed or named.
#include <impetus/io.hpp>

#include "stepper_list.hpp"

namespace {

#define ADAPTIVE_STEPPERS Dopri5<>, Dop853<>, Rkn12<>, GaussLegendre<>

using Few = State<double, 2, 6>;
using Field2 = std::function<Vec2(const BodyState<double, 2>&)>;

/// Gravity with this constant, and any field. One type serves all tests.
auto world(double G, Field2 field = [](const BodyState<double, 2>&) { return Vec2(0, 0); }) {
  return all_pairs(NewtonGravity{.G = G}) + per_body(per_unit_mass(std::move(field)));
}

Few states_of(std::initializer_list<Body<double, 2>> bodies) {
  Few state;
  for (const auto& body : bodies) state.add(body);
  return state;
}

/// A spring for which the body's charge is the stiffness.
Vec2 spring(const BodyState<double, 2>& body) { return -body.charge * body.position; }

}  // namespace

TEST_SUITE_BEGIN("accuracy");

TEST_CASE_TEMPLATE("A far or a fast body does not loosen a close orbit", S, ADAPTIVE_STEPPERS) {
  Few state = states_of({{.mass = 1}, {.mass = 0, .position = {1, 0}, .velocity = {0, 1.2}}});
  const double period = orbital_period(state, 1, 0, 1.0);
  state.add({.mass = 0, .position = {1e12, 0}});
  state.add({.mass = 0, .position = {0, 1e9}, .velocity = {0, 1e9}});
  Simulation sim{state, world(1), S{.tolerance = 1e-12}};
  CHECK_FALSE(sim.advance_to(5 * period).loosened());
  CHECK((sim.state().position(1) - Vec2(1, 0)).norm() < 1e-8);
}

TEST_CASE_TEMPLATE("A small oscillator beside a large one is controlled", S, ADAPTIVE_STEPPERS) {
  const Few state =
      states_of({{.position = {1e6, 0}, .charge = 1}, {.position = {0, 1e-9}, .charge = 400}});
  Simulation sim{state, world(0, spring), S{}};
  sim.advance_to(3);
  CHECK(sim.state().position(1).y() / 1e-9 == near(std::cos(60), 1e-8));
}

TEST_CASE_TEMPLATE("A moon is judged by its orbit, and not by its planet's", S, ADAPTIVE_STEPPERS) {
  // The pair moves 10,000 times as fast as its moon circles, and 1,000 of its orbits away.
  const Vec2 drift(0, 1e4);
  const Few state =
      states_of({{.mass = 1, .position = {1e3, 0}, .velocity = drift},
                 {.mass = 0, .position = {1e3 + 1, 0}, .velocity = drift + Vec2(0, 1)}});
  Simulation sim{state, world(1), S{.tolerance = 1e-9}};
  CHECK(sim.advance_to(2 * pi).steps < 300);
  CHECK((sim.state().separation(1, 0) - Vec2(1, 0)).norm() < 1e-7);
}

TEST_CASE_TEMPLATE("Origin, clock, units, order and a bystander change no motion", S,
                   ADAPTIVE_STEPPERS) {
  struct Frame {
    double origin = 0, clock = 0, length = 1, time = 1;
    bool reversed = false, bystander = false;
  };
  for (unsigned seed = 1; seed <= 4; ++seed) {
    const Few start = random_state<Few>(3, seed);
    // The end of the first body, in the plain frame, and the count of steps.
    const auto run = [&](const Frame& frame) {
      const Vec2 origin(frame.origin, -frame.origin);
      Few state;
      for (Index k = 0; k < 3; ++k) {
        const Index i = frame.reversed ? 2 - k : k;
        state.add({start.mass(i), origin + frame.length * start.position(i),
                   frame.length / frame.time * start.velocity(i)});
      }
      if (frame.bystander) state.add({.mass = 0, .position = {1e15, 0}, .velocity = {1e8, 0}});
      state.set_time(frame.clock);
      auto force = world(std::pow(frame.length, 3) / std::pow(frame.time, 2));
      term<0>(force).law.softening = 0.3 * frame.length;
      Simulation sim{state, force, S{}};
      const auto steps = static_cast<double>(sim.advance_to(frame.clock + 3 * frame.time).steps);
      return std::pair{Vec2((sim.state().position(frame.reversed ? 2 : 0) - origin) / frame.length),
                       steps};
    };
    const auto [end, steps] = run({});
    for (const Frame& frame :
         {Frame{.origin = 1e3}, Frame{.clock = 1.7e9}, Frame{.length = 1e-15, .time = 1e-20},
          Frame{.length = 1e20, .time = 1e9}, Frame{.reversed = true}, Frame{.bystander = true}}) {
      const auto [other_end, other_steps] = run(frame);
      CHECK((other_end - end).norm() < 1e-7);
      CHECK(other_steps == near(steps, 5 + steps / 10));
    }
  }
}

TEST_CASE_TEMPLATE("A small jump of the force is resolved, wherever it lies" * slow, S,
                   ADAPTIVE_STEPPERS) {
  // x'' = -x + J for x < c, from x = 1 at rest. The turn at -a follows from the energy.
  for (const double jump : {1e-2, 1e-5, 1e-8}) {
    double worst = 0;
    for (int place = 0; place < 40; ++place) {
      const double edge = 0.95 - 0.047 * place;
      const auto field = [=](const BodyState<double, 2>& b) {
        return Vec2((b.position.x() < edge ? jump : 0) - b.position.x(), 0);
      };
      Simulation sim{states_of({{.position = {1, 0}}}), world(0, field), S{.tolerance = 1e-13}};
      sim.advance_to(3.1);
      const double x = sim.state().position(0).x();
      const double energy = (x * x + sim.state().velocity(0).squaredNorm()) / 2 + jump * (edge - x);
      worst = std::max(worst, std::abs(energy - 0.5));
    }
    // Dop853 extrapolates an estimate of lower order, which hides more.
    CHECK(worst < (std::same_as<S, Dop853<>> ? 1e-9 : 5e-11));
  }
}

TEST_CASE_TEMPLATE("A drive at a Unix time goes on at its floor, and says so", S,
                   ADAPTIVE_STEPPERS) {
  const auto drive = [](const BodyState<double, 2>& b) {
    return Vec2(std::sin(2 * b.time) - b.position.x(), 0);
  };
  const auto steps_from = [&](double start) {
    // It starts on the solution x = -sin(2 t) / 3.
    Few state = states_of({{.position = {-std::sin(2 * start) / 3, 0},
                            .velocity = {-std::cos(2 * start) * 2 / 3, 0}}});
    state.set_time(start);
    Simulation sim{state, world(0, drive), S{}};
    const Report report = sim.advance_to(start + 100);
    CHECK(sim.state().position(0).x() ==
          near(-std::sin(2 * (start + 100)) / 3, start > 0 ? 2e-5 : 1e-8));
    CHECK(report.loosened() == (start > 0));
    CHECK(holds(report.message(), "loosened the tolerance from 1e-10") == (start > 0));
    return report.steps;
  };
  CHECK(steps_from(1.7e9) < 5 * steps_from(0));
}

TEST_CASE_TEMPLATE("A force that was rounded to float does not crawl" * slow, S,
                   ADAPTIVE_STEPPERS) {
  const auto rounded = [](const BodyState<double, 2>& b) {
    return Vec2(-static_cast<float>(b.position.x()), 0);
  };
  Simulation sim{states_of({{.position = {1, 0}}}), world(0, rounded), S{.tolerance = 1e-13}};
  const Report report = sim.advance_to(100);
  CHECK(report.steps < 30'000);
  CHECK(report.tolerance > 1e-12);
  CHECK(report.tolerance < 1e-5);
  CHECK(sim.state().position(0).x() == near(std::cos(100), 1e-5));
}

TEST_CASE_TEMPLATE("A fine ripple is followed, and is not taken for noise", S, ADAPTIVE_STEPPERS) {
  const auto rippled = [](const BodyState<double, 2>& b) {
    return Vec2(1e-4 * std::cos(3000 * b.position.x()) - b.position.x(), 0);
  };
  Simulation sim{states_of({{.velocity = {1, 0}}}), world(0, rippled), S{.tolerance = 1e-12}};
  CHECK_FALSE(sim.advance_to(1).loosened());
  const double x = sim.state().position(0).x();
  CHECK((x * x + sim.state().velocity(0).squaredNorm()) / 2 - 1e-4 * std::sin(3000 * x) / 3000 ==
        near(0.5, 1e-9));
}

TEST_SUITE_END();

TEST_CASE_TEMPLATE("A force that chatters ends a run quickly, by its name", S, Dopri5<>, Dop853<>,
                   GaussLegendre<>) {
  const auto friction = [](const auto& /*body*/, const auto& v) {
    return vec(select(v[0] > 0, -1.0, 1.0));
  };
  Simulation sim{one_body(0, 1), per_body(friction), S{}};
  const Report report = sim.try_advance_to(5);
  CHECK(report.status == Status::noisy_force);
  CHECK(holds(report.message(), "chatters"));
  CHECK(report.steps < 10'000);
  CHECK(report.time == near(1, 1e-3));
  CHECK(x_of(sim.state()) == near(0.5, 1e-8));
}

TEST_CASE("A run at its floor of noise goes on from a checkpoint with the same bits") {
  const auto rounded = [](const BodyState<double, 2>& b) {
    return Vec2(-b.position.cast<float>().cast<double>());
  };
  Simulation sim{states_of({{.position = {1, 0}, .velocity = {0, 0.5}}}), world(0, rounded),
                 Dop853{.tolerance = 1e-13}};
  auto loaded = sim;
  REQUIRE(sim.advance_to(10).loosened());
  const ScratchFile file;
  save_checkpoint(file.path, sim);
  load_checkpoint(file.path, loaded);
  CHECK(loaded.advance_to(200).steps == sim.advance_to(200).steps);
  CHECK(loaded.state().position(0) == sim.state().position(0));
}

namespace {

/// Heun's method, which tells each body's difference from Euler's.
struct HeunByBody {
  static constexpr int order = 2;
  static constexpr int error_order = 2;
  static constexpr bool accepts_velocity = true;

  template <class Vectors>
  struct Worker {
    explicit Worker(Index /*bodies*/) {}

    template <class P>
    StepError step(auto& f, const Interval<double>& interval, const P& from, P& to,
                   BodyErrors<Vectors>& errors) {
      const double h = interval.length;
      to.q.for_each([&](Index e) {
        to.q[e] = from.q[e] + h * (from.v[e] + h / 2 * from.a[e]);
        to.v[e] = from.v[e] + h * from.a[e];
      });
      f(interval.end, to.q, to.v, to.a);
      to.v.for_each([&](Index e) { to.v[e] += h / 2 * (to.a[e] - from.a[e]); });
      for (Index i = 0; i < f.size(); ++i)
        errors.set(i, 0, std::abs(h / 2 * (to.a(i, 1) - from.a(i, 1))));
      return {};
    }
  };
};

}  // namespace

TEST_CASE("A user's method can tell each body's error") {
  const Few state =
      states_of({{.position = {0, 1e6}, .charge = 1}, {.position = {0, 1e-9}, .charge = 400}});
  Simulation sim{state, world(0, spring), WithTolerance<HeunByBody>{.tolerance = 1e-5}};
  sim.advance_to(1);
  CHECK(sim.state().position(1).y() / 1e-9 == near(std::cos(20), 1e-4));
}

TEST_CASE_TEMPLATE("A wave runs into bodies at rest, far from the origin, and does not crawl" *
                       slow,
                   S, Dop853<>, GaussLegendre<>) {
  // On a long chain with unit springs, a kick of the first body gives body n the velocity
  // J_2n(2t) + J_(2n+2)(2t).
  State<double, 1> state;
  std::vector<Bond> links;
  for (int i = 0; i < 60; ++i) {
    state.add({.position = {100 + 10 * i}, .velocity = {i == 0 ? 1 : 0}});
    if (i > 0) links.push_back({i - 1, i});
  }
  Simulation sim{state, bonds(links, Hooke{.stiffness = 1, .rest_length = 10}), S{}};
  CHECK(sim.advance_to(30).steps < 1000);
  for (const int n : {0, 20, 35})
    CHECK(v_of(sim.state(), n) ==
          near(std::cyl_bessel_j(2 * n, 60) + std::cyl_bessel_j(2 * n + 2, 60), 1e-9));
}
