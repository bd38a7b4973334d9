// WisdomHolman, against closed forms and a naive adaptive loop.
#include <solar_system.hpp>

#include "planetary.hpp"
#include "restarts.hpp"

namespace {

/// A drag on each body but the heaviest. It may be undefined after some time, or be an input.
struct GasDrag {
  double rate = 0;
  double until = infinity;
  const double* factor = nullptr;
  int* calls_left = nullptr;  ///< it throws when they are spent

  static constexpr bool on_each_body = true;
  static constexpr bool conservative = false;
  static constexpr Coupling coupling = Coupling::mass;

  template <class T>
  Vec<T, 3> operator()(const BodyState<T, 3>& body, const Vec<T, 3>& v) const {
    if (calls_left != nullptr && --*calls_left < 0) throw std::runtime_error("spent");
    const T own = select(body.mass < T(1), T(-rate * (factor != nullptr ? *factor : 1)), T(0));
    return select(body.time > T(until), T(not_a_number), own) * v;
  }
};

using Plain = Simulation<Space, std::remove_const_t<decltype(newton)>, WisdomHolman<>>;

/// Gravity with all other kinds of term, each of which can be nil.
auto perturbed(const Space& start, double step, const NaiveExtras& extras, double c = 1e100) {
  return Simulation{start,
                    all_pairs(NewtonGravity{.G = 1, .softening = extras.softening}) +
                        GasDrag{extras.drag} +
                        all_pairs(Oblateness{.G = 1, .j2 = extras.bulge, .radius = 1, .body = 1}) +
                        all_pairs(PostNewtonian{.G = 1, .c = c}),
                    WisdomHolman{.step = step}};
}

const Space calm = system_of({{1e-3, {1, 0.05, 0.02}},
                              {3e-4, {1.8, 0.05, 0.02, 1, 1, 1}},
                              {0, {2.9, 0.1, 0.1, 2, 2, 2}},
                              {0, {0.6, 0.1, 0.1, 2, 2, 2}}});

/// Body 2 passes body 1 at about 1e-3, between t = 0.5 and 1, and body 3 stays away.
Space flyby(double mass) {
  Space state = system_of({{1e-4, {1, 0.01, 0.01}}, {1e-4, {2, 0.1, 0.1, 1, 1, 1}}});
  const Body<double, 3> outer = state.body(2);
  state.remove(2);
  state.add({mass, state.position(1) + Vec3(1e-3, 0, 5e-4), state.velocity(1) + Vec3(0, 0.1, 0.6)});
  state.add(outer);
  state.set_time(0.73);
  return naively_at(state, 0);
}

/// Body 1 passes the star at 0.01, near t = 2.5.
Space comet(double mass) {
  return system_of({{mass, {1, 0.99, 0.3, 0, 0, -3.13}},
                    {1e-3, {4, 0.1, 0.1, 1, 1, 1}},
                    {0, {6.5, 0.1, 0.1, 1, 1, 3}}});
}

}  // namespace

TEST_SUITE_BEGIN("accuracy");

TEST_CASE("The Kepler drift is exact on any orbit, for any step, in both directions") {
  // Kepler's own equation, by bisection. The orbit has q = 1, and the time is from its periapsis.
  using Real = long double;
  const auto exact = [](Real e, Real t) {
    const Real a = 1 / std::abs(1 - e);
    const Real mean = e == 1 ? t / std::sqrt(2.0L) : t / (a * std::sqrt(a));
    const auto mean_at = [&](Real x) {
      // The series of x - sin x or sinh x - x, where their difference would cancel.
      Real excess = e < 1 ? x - std::sin(x) : std::sinh(x) - x;
      if (Real term = x; std::abs(x) < 1) {
        excess = 0;
        for (int n = 3; n < 25; n += 2)
          excess += term *= (e < 1 && n > 3 ? -x : x) * x / (n * (n - 1));
      }
      return e == 1 ? x + x * x * x / 3 : std::abs(1 - e) * x + e * excess;
    };
    Real low = -1e4, high = 1e4;
    for (int k = 0; k < 120; ++k)
      (mean_at((low + high) / 2) < mean ? low : high) = (low + high) / 2;
    const Real half = e < 1 ? std::sin(low / 2) : std::sinh(low / 2);
    const Real across =
        a * std::sqrt(std::abs(1 - e * e)) * (e < 1 ? std::sin(low) : std::sinh(low));
    return e == 1 ? Vec<Real, 3>(1 - low * low, 2 * low, 0)
                  : Vec<Real, 3>(1 - 2 * a * half * half, across, 0);
  };
  for (const double nominal : {0.0, 0.3, 0.999999, 1.0, 1000.0}) {
    // The parabola's speed is a sum of two exact squares.
    const Vec3 velocity = nominal == 1 ? Vec3(0, 1, 1) : Vec3(0, std::sqrt(1 + nominal), 0);
    const Real e = velocity.cast<Real>().squaredNorm() - 1;
    const double period = 2 * pi / (nominal == 1 ? 1 : std::pow(std::abs(1 - nominal), 1.5));
    for (const double periods : {0.001, 0.02, 0.1, 0.5, 1000.25, -0.001, -0.5, -1000.25}) {
      CAPTURE(nominal);
      CAPTURE(periods);
      Space state;
      state.add({.mass = 1});
      state.add({0, {1, 0, 0}, velocity});
      Plain sim{state, newton, {.step = std::abs(periods) * period}};
      const Report report = sim.advance_to(periods * period);
      CHECK(report.steps == 1);
      CHECK(report.encounters == 0);
      const Vec<Real, 3> right = exact(e, periods * period);
      const Vec3 found = sim.state().position(1);
      const Vec<Real, 3> in_plane(found.x(), found.dot(velocity.normalized()), 0);
      // Both sides know 1 - e only to the last place of a long double.
      const double blur = nominal == 0.999999 ? 1e-12 * std::abs(periods) : 0;
      CHECK((in_plane - right).norm() / right.norm() < 4e-15 + blur);
    }
  }
}

TEST_CASE("Both solvers in lanes agree with the safe one wherever they claim to" * slow) {
  std::mt19937 random(5);
  std::uniform_real_distribution<double> unit(-1, 1);
  int gentle = 0, solved = 0;
  double worst = 0;
  for (int trial = 0; trial < 20'000; ++trial) {
    const double spread = std::pow(unit(random), 2), t = unit(random);
    const detail::OrbitPoint<double, 2> start{{1, 0},
                                              {spread * unit(random), 1 + spread * unit(random)}};
    auto right = start, found = start;
    const bool resolved = detail::drift_safely(1.0, t, right);
    const auto check = [&] {
      worst = std::max({worst, (found.q - right.q).norm(), (found.v - right.v).norm()});
    };
    const detail::ShortDrift<double, 2> drift(1, t, start);
    if (const auto verdict = drift.move(found); verdict.solved) {
      ++solved;
      check();
      if (verdict.resolved != resolved) FAIL_CHECK("They differ on t = ", t);
    }
    if (!drift.is_gentle()) continue;
    ++gentle;
    found = drift.move_gently(start);
    check();
    if (!resolved) FAIL_CHECK("A gentle drift is not resolved, at t = ", t);
  }
  CHECK(gentle > 2'000);
  CHECK(solved > 15'000);
  CHECK(worst < 8e-16);
}

TEST_CASE("Many short drifts in lanes stay on their ellipses" * slow) {
  for (const double eccentricity : {0.02, 0.15, 0.5}) {
    std::vector<Orbiter> ring;
    ring.reserve(40);
    for (int k = 0; k < 40; ++k)
      ring.push_back({0, {.semi_major_axis = 1, .eccentricity = eccentricity, .mean_anomaly = k}});
    Plain sim{system_of(ring), newton, {.step = 0.3}};
    sim.step(1000);
    for (Orbiter& each : ring) *each.orbit.mean_anomaly += 300;
    CHECK(distance_between(sim.state(), system_of(ring)) < 2e-11);
  }
}

TEST_CASE("The star keeps its distance from the barycenter in samples between steps") {
  Plain sim{system_of({{1e-3, {1}}}), newton, {.step = 0.01}};
  int samples = 0;
  sim.advance_to(0.2, every(0.0137, Watcher<Space>([&](const Space& s) {
                              CHECK(s.position(0).norm() == near(1e-3 / 1.001, 1e-17));
                              ++samples;
                            })));
  CHECK(samples == 15);
}

TEST_CASE("The error is of order 2 in the step and in the perturbation, also between steps" *
          slow) {
  const auto error = [](double scale, double step, double end) {
    Space start = calm;
    for (const Index i : {1, 2}) start.set_mass(i, scale * calm.mass(i));
    Plain sim{start, newton, {.step = step}};
    Space shown;
    sim.advance_to(end * 1.1, at_times({end}, Watcher<Space>([&](const Space& s) { shown = s; })));
    return distance_between(shown, naively_at(start, end));
  };
  for (const double end : {10.03, -10.03}) {
    const double coarse = error(1, 0.1, end);
    CHECK(coarse < 2e-6);
    CHECK(coarse / error(1, 0.05, end) == near(4.3, 0.6));
    CHECK(coarse / error(0.1, 0.1, end) == near(100, 35));
  }
}

TEST_CASE("The eight planets keep their energy and their angular momentum" * slow) {
  Plain sim{solar::sun_and_planets(), all_pairs(NewtonGravity{.G = solar::G}), {.step = 5}};
  const double energy = sim.energy().total();
  const Vec3 spin = angular_momentum(sim.state());
  for (int leg = 1; leg <= 20; ++leg) {
    CHECK(sim.advance_to(leg * 10'001.0).encounters == 0);
    CHECK(sim.energy().total() / energy == near(1, 2e-12));
    CHECK((angular_momentum(sim.state()) - spin).norm() < 1e-13 * spin.norm());
  }
}

TEST_CASE("Any number of planets in any order moves rightly" * slow) {
  for (const int count : {2, 3, 4, 5, 8, 9, 16, 17, 20}) {
    CAPTURE(count);
    std::vector<Orbiter> planets;
    planets.reserve(count);
    for (int k = 0; k < count; ++k)
      planets.push_back({1e-5, {std::pow(1.4, k * 7 % count), 0.02, 0.01 * k, 0, 0, 2.4 * k}});
    Space start = system_of(planets);
    // The star goes into the middle of the list.
    const auto star = start.body(0);
    start.remove(0);
    start.add(star);
    start.add(body_in_orbit(start, count, 0, {0.7, 0.05}, 1));
    Plain sim{start, newton, {.step = 0.1}};
    CHECK(sim.advance_to(3).encounters == 0);
    CHECK(distance_between(sim.state(), naively_at(start, 3)) < 2e-9);
  }
}

TEST_CASE("Two equal stars, a pinned star and three stars in a tangle all move rightly" * slow) {
  Space binary = system_of({{1, {1, 0.1}}});
  binary.add(body_in_orbit(binary, {0, 1}, 1e-3, {5, 0.1, 0.2}, 1));
  binary.add(body_in_orbit(binary, {0, 1}, 0, {9, 0.1, 0.2, 1, 1, 1}, 1));
  Space pinned = calm;
  pinned.pin(0);
  Space inside = system_of({{1, {5, 0.1}}});
  inside.add(body_in_orbit(inside, 1, 1e-3, {0.5}, 1));
  for (const auto& [start, bound] :
       {std::pair(binary, 5e-6), std::pair(pinned, 2e-7), std::pair(inside, 1e-9),
        std::pair(system_of({{0.8, {1, 0.3}}, {0.6, {1.5, 0, 1, 0, 0, 2}}}), 4e-5)}) {
    Plain sim{start, newton, {.step = 0.05}};
    sim.advance_to(5);
    CHECK(distance_between(sim.state(), naively_at(start, 5)) < bound);
    if (start.pinned(0)) CHECK(sim.state().position(0) == start.position(0));
  }
}

TEST_CASE("A close encounter is handed over and counted, with the other terms still acting" *
          slow) {
  for (const double mass : {1e-4, 0.0}) {
    for (const NaiveExtras extras :
         {NaiveExtras{}, {.drag = 1e-4}, {.softening = 5e-4}, {.bulge = 1e-8}}) {
      CAPTURE(mass);
      const Space start = flyby(mass);
      const Space right = naively_at(start, 1.5, extras);
      auto sim = perturbed(start, 0.025, extras);
      const Report report = sim.advance_to(1.5);
      CHECK(report.encounters == 1);
      CHECK(report.encounter_steps > 5);
      CHECK(report.encounter_steps < report.steps);
      CHECK(distance_between(sim.state(), right) < 2e-6);
      // Each extra matters far more than that.
      if (extras.drag + extras.softening + extras.bulge > 0)
        CHECK(distance_between(naively_at(start, 1.5), right) > 1e-4);
      sim.advance_to(0);
      CHECK(distance_between(sim.state(), start) < 2e-6);
    }
  }
}

TEST_CASE("A periapsis that the step cannot resolve is handed over, and so is a step too long" *
          slow) {
  for (const double mass : {1e-4, 0.0}) {
    for (const double step : {0.1, 2.0, 4.0}) {
      CAPTURE(mass);
      CAPTURE(step);
      auto sim = perturbed(comet(mass), step, {.drag = 1e-4});
      const Report report = sim.advance_to(4);
      CHECK(report.encounters >= 1);
      CHECK(report.encounters <= 2);
      CHECK(holds(report.message(), "An adaptive method had a part in"));
      CHECK(distance_between(sim.state(), naively_at(comet(mass), 4, {.drag = 1e-4})) < 1e-7);
    }
  }
}

TEST_CASE("A pass at a billionth of the distance from the star keeps the energy") {
  Space start = system_of({{1e-3, {1}}});
  // Released from nearly rest beside the planet, it falls to within 1e-9 of it.
  start.add({1e-6, start.position(1) + Vec3(1e-3, 0, 0), start.velocity(1) + Vec3(0, 1.4e-3, 0)});
  Plain sim{start, newton, {.step = 0.1}};
  const double first = sim.energy().total();
  sim.advance_to(0.002);
  CHECK(sim.energy().total() / first == near(1, 1e-8));
}

TEST_CASE("Drag keeps order 2, and one too stiff for a kick is handed over" * slow) {
  const auto error = [](double drag, double step, int calls) {
    auto sim = perturbed(calm, step, {.drag = drag});
    for (int call = 1; call <= calls; ++call) sim.advance_to(0.5 * call / calls);
    return distance_between(sim.state(), naively_at(calm, 0.5, {.drag = drag}));
  };
  CHECK(error(0.1, 0.05, 1) / error(0.1, 0.025, 1) == near(4, 0.5));
  CHECK(error(0.1, 1, 10) / error(0.1, 1, 20) == near(4, 0.5));
  CHECK(error(100, 0.05, 1) < 1e-10);
  Space lone;
  lone.add({0.5, {}, {1, 0, 0}});
  lone.add({0, {1e3, 0, 0}});
  auto stopping = perturbed(lone, 1, {.drag = 20});
  stopping.advance_to(1);
  CHECK(stopping.state().position(0).x() == near(-std::expm1(-20) / 20, 1e-11));
}

TEST_CASE("Mercury's perihelion turns by 42.98 arcseconds a century" * slow) {
  // In units in which G is 1.
  const double day = std::sqrt(solar::G);
  const auto& mercury = solar::planets[0];
  const Space start =
      system_of({{1 / mercury.sun_over_mass, {mercury.semi_major_axis, mercury.eccentricity}}});
  auto sim = perturbed(start, 2 * day, {}, solar::c / day);
  const double time = 415 * orbital_period(start, 1, 0, 1);
  sim.advance_to(time);
  const double turn = orbital_elements(sim.state(), 1, 0, 1).argument_of_periapsis;
  CHECK(turn * 180 * 3600 / pi * 100 * solar::year * day / time == near(42.98, 0.005));
}

TEST_CASE("The same orbits come out in other units, far from the origin and in motion" * slow) {
  for (const Space& start : {calm, flyby(1e-4), flyby(0), comet(1e-4)}) {
    Plain plain{start, newton, {.step = 0.05}};
    plain.advance_to(3);
    const double length = 0x1p37, time = 0x1p22, mass = 0x1p100;
    const Vec3 shift(1e4, -2e4, 5e3), boost(30, 0, -40);
    Space moved;
    moved.set_time(1e3 * time);
    for (Index i = 0; i < start.size(); ++i) {
      moved.add({mass * start.mass(i), length * (start.position(i) + shift),
                 length / time * (start.velocity(i) + boost)});
    }
    const double gravity = length * length * length / (mass * time * time);
    Plain far{moved, all_pairs(NewtonGravity{.G = gravity}), {.step = 0.05 * time}};
    far.advance_to(1003 * time);
    const Space& end = far.state();
    for (Index i = 0; i < start.size(); ++i)
      CHECK((end.position(i) / length - shift - 3 * boost - plain.state().position(i)).norm() <
            2e-8);
  }
}

TEST_CASE("It works in a plane, in float and at a fixed capacity" * slow) {
  const Space start = system_of(
      {{1e-4, {1, 0.1}}, {1e-4, {0.96, 0, 0, 0, 0, 0.03}}, {0, {3, 0.99, 0, 0, 2, -2.7}}});
  State<float, 2, 4> flat;
  for (Index i = 0; i < start.size(); ++i) {
    flat.add({static_cast<float>(start.mass(i)), start.position(i).head<2>(),
              start.velocity(i).head<2>()});
  }
  Simulation sim{flat, newton, WisdomHolman{.step = 0.02}};
  CHECK(sim.advance_to(1).encounters == 2);
  const Space right = naively_at(start, 1);
  // The comet passes the star at 0.03, where each rounding of its speed changes its energy by up to
  // 2^-24 v^2 = 4e-6. That scatters its end by a few times as much.
  for (Index i = 0; i < start.size(); ++i) {
    CHECK((sim.state().position(i).cast<double>() - right.position(i).head<2>()).norm() <
          (i == 3 ? 2e-5 : 5e-6));
  }
}

TEST_SUITE_END();

TEST_CASE("Tracers leave the bits of the planets alone, whatever they meet") {
  for (const Space& start : {flyby(0), comet(0)}) {
    Space bare = start;
    for (Index i = start.size() - 1; i >= 0; --i) {
      if (start.mass(i) == 0) bare.remove(i);
    }
    auto with = perturbed(start, 0.1, {.drag = 1e-3});
    auto without = perturbed(bare, 0.1, {.drag = 1e-3});
    CHECK(with.advance_to(3).encounters > 0);
    without.advance_to(3);
    CHECK(with.state().position(0) == without.state().position(0));
  }
}

TEST_CASE("Watching and checkpoints change no bit of planets, tracers or encounters" * slow) {
  Space swarm = flyby(1e-4);
  for (int k = 0; k < 40; ++k)
    swarm.add(body_in_orbit(swarm, 0, 0, {1 + 0.02 * k, 0.02 * k, 0.01, 0, 0, 0.05 * k - 1}, 1));
  for (const Space& start : {calm, flyby(0), comet(1e-4), swarm}) {
    const auto check = [&](const auto& sim) {
      auto alone = sim;
      auto watched = sim;
      auto in_legs = sim;
      alone.advance_to(4);
      const Watcher<Space> nothing = [](const Space&) {};
      watched.advance_to(4, every(0.037, nothing), each_step(nothing));
      for (int leg = 1; leg <= 16; ++leg) in_legs.advance_to(leg / 4.0);
      CHECK(all_numbers(watched.state()) == all_numbers(alone.state()));
      CHECK(all_numbers(in_legs.state()) == all_numbers(alone.state()));
      for (const double interval : {0.7, 2.55}) check_restart(sim, interval, 1.9 * interval);
    };
    check(Plain{start, newton, {.step = 0.125}});
    check(perturbed(start, 0.125, {.drag = 1e-3}));
  }
}

TEST_CASE("A checkpoint of WisdomHolman goes on, and a damaged one is refused or harmless" * slow) {
  Space start = flyby(1e-4);
  start.add(body_in_orbit(start, 1, 0, {0.01}, 1));
  start.add(body_in_orbit(start, 0, 0, {3}, 1));
  const char* const path = SAMPLES "/version_2_planets.checkpoint";
  Plain sim{start, newton, {.step = 0.025}};
  check_damage(path, sim);
  Plain other{start, newton, {.step = 0.025, .encounter_radius = 4}};
  CHECK(holds(error_of<CheckpointError>([&] { load_checkpoint(path, other); }),
              "rule for encounters"));
  auto whole = sim;
  load_checkpoint(path, sim);
  CHECK(sim.state().time() == 0.7);
  sim.advance_to(1);
  whole.advance_to(1);
  CHECK(distance_between(sim.state(), whole.state()) < 1e-9);
}

TEST_CASE("An event sees into an encounter, and the ledger sums through it") {
  for (const double mass : {1e-4, 0.0}) {
    auto sim = perturbed(flyby(mass), 0.1, {.drag = 1e-5});
    std::vector<double> times;
    sim.on({.when = [](const Space& s) { return s.separation(1, 2).norm() - 2e-3; },
            .then = [&](Space& s) { times.push_back(s.time()); }});
    Ledger ledger{sim};
    sim.advance_to(1, ledger);
    REQUIRE(times.size() == 2);
    for (const double time : times)
      CHECK(naively_at(flyby(mass), time, {.drag = 1e-5}).separation(1, 2).norm() ==
            near(2e-3, 1e-6));
    CHECK(ledger.work() < -1e-9);
    CHECK(std::abs(ledger.imbalance()) < 1e-11);
  }
}

TEST_CASE("An input that changes between calls, and a force that fails, are both noticed") {
  const Space start = system_of({{1e-3, {1}}, {0, {2}}});
  double factor = 0;
  auto sim = perturbed(start, 0.05, {.drag = 1e-2});
  sim.edit_force([&](auto& force) { term<1>(force) = {1e-2, 1.07, &factor}; });
  sim.advance_to(0.5);
  factor = 1;
  const Report report = sim.try_advance_to(2);
  CHECK(report.status == Status::non_finite);
  CHECK(sim.state().time() == near(1.05, 1e-12));
  CHECK(distance_between(sim.state(), naively_at(naively_at(start, 0.5), 1.05, {.drag = 1e-2})) <
        1e-7);
}

TEST_CASE("A law that starts to throw, at whatever call, leaves a state that can go on" * slow) {
  const Space right = naively_at(flyby(0), 1, {.drag = 1e-3});
  for (int calls = 0; calls < 3000; calls += 1 + calls / 8) {
    CAPTURE(calls);
    int left = calls;
    auto sim = perturbed(flyby(0), 0.1, {});
    sim.edit_force([&](auto& force) { term<1>(force) = {1e-3, infinity, nullptr, &left}; });
    error_of<std::runtime_error>([&] { sim.advance_to(1); });
    left = 1'000'000;
    sim.edit([](Space&) {});
    sim.advance_to(1);
    CHECK(distance_between(sim.state(), right) < 2e-3);
  }
}

TEST_CASE("Tracers follow a lone planet that the step does not resolve, and a restart" * slow) {
  const Space hot = system_of({{1e-3, {0.05}}, {0, {5, 0.1}}});
  Plain sim{hot, newton, {.step = 0.2}};
  CHECK(sim.advance_to(1).encounters == 1);
  CHECK(distance_between(sim.state(), naively_at(hot, 1)) < 1e-8);

  // It stops in each step in turn, and the comet comes back a period later.
  for (double stop = 2.85; stop < 3.4; stop += 0.1) {
    Plain again{comet(0), newton, {.step = 0.1}};
    again.on({.when = [&](const Space& s) { return s.time() - stop; }, .stop = true});
    again.advance_to(10);
    again.off(0);
    again.advance_to(10);
    CHECK(distance_between(again.state(), naively_at(comet(0), 10)) < 1e-6);
  }
}

TEST_CASE("Points that meet head on end the run just before") {
  Space start;
  start.add({.mass = 1});
  start.add({1e-3, {1, 0, 0}});
  start.add({1e-3, {-50, 0, 0}});
  Plain sim{start, newton, {.step = 0.1}};
  CHECK(sim.try_advance_to(2).status == Status::step_underflow);
  CHECK(sim.state().time() == near(pi / std::sqrt(8 * 1.001), 1e-6));
}

TEST_CASE("Steps of WisdomHolman allocate nothing, once its lists have grown") {
  Plain sim{flyby(0), newton, {.step = 0.1}};
  for (const double end : {1.2, 0.0, 1.2, 0.0}) sim.advance_to(end);
  const long before = allocations();
  sim.advance_to(1.23);
  CHECK(allocations() == before);
}

TEST_CASE("WisdomHolman finds gravity in an AnyForce, and refuses what it cannot do") {
  const auto make = [](const Space& start, const AnyForce<double, 3>& force,
                       WisdomHolman<> stepper = {0.05}) {
    return Simulation{start, force, stepper};
  };
  const auto half = all_pairs(NewtonGravity{.G = 0.5});
  auto sim = make(calm, half + GasDrag{1e-3} + half);
  sim.advance_to(1);
  CHECK(distance_between(sim.state(), naively_at(calm, 1, {.drag = 1e-3})) < 3e-7);

  Space pinned = calm;
  pinned.pin(2);
  CHECK_REFUSED("needs all_pairs(NewtonGravity", make(calm, GasDrag{}));
  CHECK_REFUSED("body 2 is pinned", make(pinned, newton));
  CHECK_REFUSED("needs a body whose G times mass", make({}, newton));
  CHECK_REFUSED("differ in their softening", make(calm, newton + all_pairs(NewtonGravity{1, 0.1})));
  CHECK_REFUSED("splits the force", make(system_of({{1, {1}}}), newton + rods({{0, 1}})));
  CHECK_REFUSED("encounter_radius is -1", make(calm, newton, {0.1, -1}));
  CHECK_REFUSED("encounter_tolerance is 0", make(calm, newton, {0.1, 3, 0.0}));
}

TEST_CASE("Members of an ensemble agree with their own runs, whatever befalls the others" * slow) {
  std::vector<Space> starts;
  starts.reserve(40);
  for (int k = 0; k < 40; ++k) {
    // Some cross their neighbor's orbit or change places with it, and some graze the star.
    starts.push_back(
        system_of({{1e-4, {1, k % 7 == 3 ? 0.95 : 0.02, 0, 0, 0, 3}},
                   {1e-4 * k, {k % 5 == 4 ? 0.9 + 0.005 * k : 1.6, 0.02, 0.01, 0, 0, 3.1}},
                   {0, {k % 6 == 5 ? 1.03 : 3, 0.02, 0.01, 0, 0, 3}}}));
  }
  std::swap(starts[0], starts[1]);
  const auto ends =
      ensemble(starts, newton, WisdomHolman{.step = 0.1}, 4.03, [](const Space& s) { return s; });
  for (std::size_t k = 0; k < starts.size(); ++k) {
    CAPTURE(k);
    Plain alone{starts[k], newton, {.step = 0.1}};
    alone.advance_to(4.03);
    CHECK(distance_between(ends[k].value(), alone.state()) <
          (starts[k].mass(2) > 0 ? 1e-12 : 1e-6));
  }
}

TEST_CASE("Derivatives pass through the map and its encounters, and MEGNO tells chaos" * slow) {
  for (const Space& start : {calm, flyby(1e-4), flyby(0), comet(1e-4)}) {
    auto varied = cast<Dual<>>(start);
    varied.set_mass(0, Dual<>::variable(1));
    Simulation sim{varied, newton, WisdomHolman{.step = 0.025}};
    sim.advance_to(3);
    Space more = start, less = start;
    more.set_mass(0, 1 + 1e-7);
    less.set_mass(0, 1 - 1e-7);
    const BodyMatrix<double, 3> right =
        (naively_at(more, 3).positions() - naively_at(less, 3).positions()) / 2e-7;
    for (Index i = 0; i < start.size(); ++i)
      CHECK(sim.state().position(i)[0].derivatives[0] == near(right(i, 0), 1e-3 * right.norm()));
  }
  const auto megno_at = [](double outer) {
    return megno(system_of({{1e-3, {1, 0.05}}, {1e-3, {outer, 0.05, 0, 0, 1, 2}}}), newton,
                 WisdomHolman{.step = 0.2}, {.duration = 3000});
  };
  CHECK(megno_at(2.3) == near(2, 0.1));
  CHECK(megno_at(1.25) > 5);
}
