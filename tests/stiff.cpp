// Radau's method, the implicit Euler method, and the change of method in Adaptive.
#include <cloth_model.hpp>
#include <numeric>

#include "ode_models.hpp"

namespace {

/// x = sin t from (0, 1), with the decay rates 1 and 1,000.
constexpr Oscillator forced_stiffly{
    .sine = 999, .cosine = 1001, .stiffness = 1000, .damping = 1001};
constexpr Oscillator relaxing{.stiffness = 1, .damping = -1000, .growth = 1000};

template <class Problem, class S>
void check_problem(TestOde::Which which, const S& stepper, std::int64_t most_steps) {
  CAPTURE(Problem::name);
  const auto check = [&](const auto& force) {
    Simulation sim{start_of<Problem>(), force, stepper};
    const Report report = sim.advance_to(Problem::end_time);
    CHECK(error_at_end<Problem>(sim.state()) < 3e-9);
    CHECK(report.steps + report.rejected_steps < most_steps);
    CHECK_FALSE(report.loosened());
  };
  check(ode(TestOde{which}));
  check(any_ode([](double t, Numbers y, Rates dy) { Problem{}(t, y, dy); }));
}

/// Heat flows between neighbors in a ring, whose cells lie in this order in the state.
auto ring_of(const std::vector<Index>& cells, double rate) {
  return any_ode([=](double, Numbers y, Rates dy) {
    for (std::size_t k = 0; k < cells.size(); ++k) {
      const Index next = cells[(k + 1) % cells.size()];
      const double flow = rate * (y[next] - y[cells[k]]);
      dy[cells[k]] += flow;
      dy[next] -= flow;
    }
  });
}

}  // namespace

TEST_SUITE_BEGIN("accuracy");

TEST_CASE("Radau's tables meet the conditions of their order") {
  for (const int s : {3, 5, 7}) {
    const auto& table = detail::radau_table<double>(s);
    for (int k = 0; k < 2 * s - 1; ++k) {
      const auto powers =
          detail::Stages<double>::generate([&](int j) { return std::pow(table.nodes[j], k); });
      const auto integrals = table.once * powers;
      // The last stage is a quadrature of the full order, and the others are of the order s.
      for (int j = k < s ? 0 : s - 1; j < s; ++j)
        CHECK(integrals[j] == near(powers[j] * table.nodes[j] / (k + 1), 3e-16));
    }
  }
  CHECK(detail::radau_table<double>(3).nodes[0] == near((4 - std::sqrt(6.0)) / 10, 1e-16));
}

TEST_CASE_TEMPLATE("Four problems of the Test Set are solved by dual numbers and by differences", S,
                   Radau<>, Adaptive<>) {
  const S stepper{.tolerance = 1e-10, .max_steps = 10'000};
  const int factor = std::same_as<S, Radau<>> ? 1 : 4;
  check_problem<problems::Robertson>(TestOde::robertson, stepper, factor * 250);
  check_problem<problems::VanDerPol>(TestOde::van_der_pol, stepper, factor * 450);
  check_problem<problems::Oregonator>(TestOde::oregonator, stepper, factor * 600);
  check_problem<problems::Hires>(TestOde::hires, stepper, factor * 160);
}

TEST_CASE_TEMPLATE("A stiff body is followed in long steps", S, Radau<>, Adaptive<>) {
  SUBCASE("under a drive") {
    Simulation sim{body_at(0, 1), forced_stiffly, S{}};
    const Report report =
        sim.advance_to(10, every(0.01, Watcher<Plain>([](const Plain& s) {
                                   CHECK(s.position(0)[0] == near(std::sin(s.time()), 2e-10));
                                   CHECK(s.velocity(0)[0] == near(std::cos(s.time()), 1e-9));
                                 })));
    CHECK(report.steps < 150);
  }
  SUBCASE("as it decays") {
    Simulation sim{body_at(1, -1), Oscillator{.stiffness = 1000, .damping = 1001}, S{}};
    const Report report =
        sim.advance_to(10, every(0.01, Watcher<Plain>([](const Plain& s) {
                                   CHECK(s.position(0)[0] * std::exp(s.time()) == near(1, 2e-9));
                                 })));
    CHECK(report.steps < 150);
  }
  SUBCASE("through van der Pol's jumps, which events find") {
    Simulation sim{body_at(2, 0), relaxing, S{}};
    sim.on({.when = [](const Plain& s) { return s.position(0)[0]; }});
    const Report report = sim.advance_to(2000);
    CHECK(report.events == 2);
    CHECK(report.steps < 1500);
    CHECK(sim.state().position(0)[0] == near(1.706167732170469, 1e-9));
    CHECK(sim.state().velocity(0)[0] == near(-8.928097010248125e-4, 1e-12));
  }
  SUBCASE("far from the origin, at the floor that this sets") {
    Oscillator far = forced_stiffly;
    far.center = 1e9;
    Simulation sim{body_at(1e9, 1), far, S{}};
    const Report report = sim.advance_to(10);
    CHECK(report.steps < 2000);
    CHECK(report.loosened());
    CHECK(sim.state().position(0)[0] - 1e9 == near(std::sin(10.0), 1e-5));
  }
}

TEST_CASE("Adaptive notices stiffness soon, however the start is rounded") {
  for (int k = 0; k < 300; ++k) {
    Simulation sim{body_at(0, 1 + k * 0x1p-52), forced_stiffly};
    CHECK(sim.advance_to(10).steps < 150);
  }
}

TEST_CASE("Adaptive changes to Radau and back, says so, and is not moved by watching") {
  Simulation sim{body_at(2, 0), relaxing};
  Simulation watched = sim;
  const Report report = sim.advance_to(2000);
  CHECK(report.method_changes >= 5);
  CHECK(report.stiff_steps > 50);
  CHECK(report.stiff_steps < report.steps - 50);
  CHECK(holds(report.message(), "stiff, and Radau took"));
  watched.advance_to(2000, every(0.37, Watcher<Plain>([](const Plain&) {})));
  CHECK(all_numbers(watched.state()) == all_numbers(sim.state()));

  for (const double tolerance : {1e-3, 1e-7, 1e-13}) {
    Simulation gentle{body_at(1, 0), Oscillator{.sine = 1, .stiffness = 4, .damping = 1e-3},
                      Adaptive{.tolerance = tolerance}};
    CHECK(gentle.advance_to(3000).method_changes == 0);
  }
}

TEST_CASE("Adaptive leaves to Radau what has died out or settled") {
  Simulation decay{variables_of({1}), any_ode([](double, Numbers y, Rates dy) { dy = -1e6 * y; }),
                   Adaptive{.max_steps = 5000}};
  decay.advance_to(1000);
  CHECK(decay.state().variable(0) == near(0, 1e-280));
  for (const double damping : {30.0, 100.0, 1000.0}) {
    Simulation sim{
        body_at(-1, 0),
        Oscillator{.constant = -9.81, .stiffness = 1e4, .damping = damping, .center = -1},
        Adaptive{.tolerance = 1e-8, .max_steps = 1000}};
    sim.advance_to(1e4);
    CHECK(sim.state().position(0)[0] == near(-1 - 9.81e-4, 1e-13));
  }
}

TEST_CASE("A guess far up an exponential excuses no error") {
  // A rectifier, with a diode that is 1e170 times as stiff at the peak of the source as at rest.
  const auto rectifier = any_ode([](double t, Numbers y, Rates dy) {
    dy[0] = 1e-8 * std::expm1((10 * std::sin(100 * pi * t) - y[0]) / 0.025) - 1000 * y[0];
  });
  Simulation right{variables_of({0}), rectifier, Rk4{.step = 2e-7}};
  right.advance_to(0.03);
  for (const double tolerance : {1e-3, 1e-4, 1e-6, 1e-8}) {
    Simulation sim{variables_of({0}), rectifier, Radau{.tolerance = tolerance}};
    sim.advance_to(0.11);  // Four periods later.
    CHECK(sim.state().variable(0) == near(right.state().variable(0), 10 * tolerance));
  }
}

TEST_CASE("One step of Radau's integrates a cubic exactly") {
  Simulation sim{body_at(0, 0), Oscillator{.ramp = 6}, Radau{.first_step = 1}};
  CHECK(sim.advance_to(1).steps == 1);
  CHECK(sim.state().position(0)[0] == near(1, 1e-14));
  CHECK(sim.state().velocity(0)[0] == near(3, 1e-14));
}

TEST_CASE("Radau starts where the force has no derivative") {
  for (const double g : {0.0, 1.0}) {
    Space state;
    state.add({});
    const auto force = per_body(
        [=](const auto& /*body*/, const auto& v) { return (vec(0, 0, -g) - v.norm() * v).eval(); });
    Simulation sim{state, force, Radau{}};
    sim.advance_to(2);
    CHECK(sim.state().velocity(0).z() == near(-g * std::tanh(2.0), 1e-10 * g));
  }
}

TEST_CASE("Radau resolves a jump of the force, and names a blow-up") {
  const auto kicked = any_ode([](double t, Numbers y, Rates dy) {
    dy[0] = t > 0.7 ? -1 : 2;
    dy[1] = 1e6 * (y[0] - y[1]);
  });
  Simulation sim{variables_of({0, 0}), kicked, Radau{}};
  sim.advance_to(1);
  CHECK(sim.state().variable(1) == near(1.1 + 1e-6, 2e-9));

  Simulation runaway{variables_of({1}),
                     any_ode([](double, Numbers y, Rates dy) { dy[0] = y[0] * y[0]; }), Radau{}};
  const Report report = runaway.try_advance_to(2);
  CHECK_FALSE(report.ok());
  CHECK(report.time == near(1, 1e-6));
}

TEST_CASE_TEMPLATE("A sparse system costs few evaluations, in whatever order it lies", S, Radau<>,
                   Adaptive<>) {
  constexpr Index size = 600;
  constexpr double rate = 1e6;
  std::vector<Index> cells(size);
  std::iota(cells.begin(), cells.end(), 0);
  std::shuffle(cells.begin(), cells.end(), std::mt19937(5));
  const auto wave = [](Index k) { return std::sin(2 * pi * static_cast<double>(k) / size + 0.1); };
  Plain state = variables_of(std::vector(size, 0.0));
  for (Index k = 0; k < size; ++k) state.set_variable(cells[k], 2 + wave(k));
  Simulation sim{state, ring_of(cells, rate), S{.tolerance = 1e-8}};
  check_restart(sim, 0.06, 0.119);
  // One dense Jacobian alone would take 600.
  CHECK(sim.advance_to(0.02).force_evaluations < 3000);
  const double left = std::exp(-0.02 * 4 * rate * std::pow(std::sin(pi / size), 2));
  for (Index k = 0; k < size; ++k)
    CHECK(sim.state().variable(cells[k]) == near(2 + left * wave(k), 1e-8));
}

TEST_CASE("The Jacobian's pattern grows where a coupling sets in later") {
  // From t = 1, each of the last 20 variables follows one of the first, which are cos t.
  const auto force = any_ode([](double t, Numbers y, Rates dy) {
    dy.head(20).array() = -std::sin(t);
    if (t > 1) dy.tail(20) = 1e7 * (t - 1) * (y.head(20).reverse() - y.tail(20));
  });
  Simulation sim{variables_of(std::vector(40, 1.0)), force,
                 Radau{.tolerance = 1e-8, .max_steps = 400}};
  sim.advance_to(5);
  CHECK(sim.state().variable(39) == near(std::cos(5.0) + std::sin(5.0) / 4e7, 1e-8));
}

TEST_CASE("A system too dense to factor is refused at once" * slow) {
  const auto force = any_ode([](double, Numbers y, Rates dy) {
    std::fill_n(dy.data(), dy.size(), -std::accumulate(y.data(), y.data() + y.size(), 0.0));
  });
  Simulation sim{variables_of(std::vector(2000, 1.0)), force, Radau{}};
  CHECK_REFUSED("too many of these 2000 unknowns depend on each other", sim.advance_to(1));
  CHECK(sim.state().time() == 0);
}

TEST_CASE("ImplicitEuler solves its equation, at any step") {
  SUBCASE("on a spring") {
    // Each step divides x + i v / w by 1 + i w h.
    Simulation sim{body_at(1, 0), Oscillator{.stiffness = 1e6}, ImplicitEuler{.step = 0.01}};
    sim.step(5);
    const std::complex right = std::pow(std::complex(1.0, 10.0), -5);
    CHECK(sim.state().position(0)[0] / right.real() == near(1, 1e-12));
    CHECK(sim.state().velocity(0)[0] / right.imag() == near(1000, 1e-9));
  }
  const auto one_step = [](double start, const std::function<double(double)>& slope) {
    Simulation sim{variables_of({start, 1e30}), any_ode([=](double, Numbers y, Rates dy) {
                     dy[0] = slope(y[0]);
                     dy[1] = 1e30;
                   }),
                   ImplicitEuler{.step = 1}};
    const Status status = sim.try_advance_to(1).status;
    return status == Status::no_convergence ? not_a_number : sim.state().variable(0);
  };
  CHECK(one_step(1002, [](double y) { return -1000 * y * y * y - 1; }) == near(1, 1e-12));
  SUBCASE("under a force that saturates") {
    const double y = one_step(1, [](double x) { return -10 * std::tanh(100 * x); });
    CHECK(y + 10 * std::tanh(100 * y) == near(1, 1e-10));
  }
  SUBCASE("under one that is NaN beyond the solution") {
    CHECK(one_step(1.01, [](double y) { return -10 * std::sqrt(y); }) == near(0.01, 1e-13));
  }
  SUBCASE("or says that there is none") {
    CHECK(std::isnan(one_step(1, [](double y) { return y * y; })));
  }
}

TEST_CASE("A stiff cloth falls, swings and hangs at 60 steps a second" * slow) {
  const problems::Cloth cloth(8, 1e6);
  Simulation sim{cloth.state, cloth.force(), ImplicitEuler{.step = 1.0 / 60}};
  check_restart(sim, 0.2, 0.3);
  double last = sim.energy().total();
  sim.advance_to(12, every(1.0 / 60, Watcher<Space>([&](const Space& s) {
                             const double now = energy(s, cloth.force()).total();
                             CHECK(now <= std::exchange(last, now) + 1e-4);
                           })));
  CHECK(cloth.largest_strain(sim.state()) < 1e-3);
  CHECK(center_of_mass(sim.state()).y() == near(-0.5, 0.01));
}

TEST_CASE("A cloth swings alike far from the origin") {
  const auto tip = [](double offset) {
    problems::Cloth cloth(4, 1e6);
    for (Index i = 0; i < cloth.state.size(); ++i)
      cloth.state.set_position(i, cloth.state.position(i) + Vec3::Constant(offset));
    Simulation sim{cloth.state, cloth.force(), ImplicitEuler{.step = 1.0 / 60}};
    sim.advance_to(0.5);
    return sim.state().separation(15, 0);
  };
  CHECK((tip(1e5) - tip(0)).norm() < 1e-4);
}

TEST_SUITE_END();

TEST_CASE("Stiff runs go on from a checkpoint with the same bits") {
  check_restart(Simulation{start_of<problems::Hires>(), ode(TestOde{TestOde::hires}), Radau{}}, 200,
                321);
  for (const double interval : {700.0, 807.08, 807.09})
    check_restart(Simulation{body_at(2, 0), relaxing}, interval, 1000);
}

TEST_CASE("A stored stiff run loads and goes on, and a damaged one is refused or stays finite") {
  const auto hires = [] {
    return Simulation{start_of<problems::Hires>(), ode(TestOde{TestOde::hires})};
  };
  auto sim = hires();
  load_checkpoint(SAMPLES "/version_2_stiff.checkpoint", sim);
  CHECK(sim.state().time() == 200);
  const Report report = sim.advance_to(problems::Hires::end_time);
  CHECK(report.stiff_steps > report.steps / 2);
  CHECK(error_at_end<problems::Hires>(sim.state()) < 1e-9);
  check_damage(SAMPLES "/version_2_stiff.checkpoint", hires());
}

TEST_CASE("Radau's steps allocate nothing, once it knows its pattern") {
  Plain state;
  for (int k = 0; k < 40; ++k) state.add_variable(problems::Brusselator{20}.start(k));
  Simulation sim{state, ode(TestOde{TestOde::brusselator}), Radau{}};
  sim.step();
  const long before = allocations();
  sim.advance_to(10);
  CHECK(allocations() == before);
}
