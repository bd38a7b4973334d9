// First-order variables, alone and beside bodies.
#include <atomic>

#include "ode_models.hpp"

namespace {

/// A rocket of 100 kg with its fuel, which leaves at 2,000 m/s. The second variable is the rate at
/// which it burns, and never changes.
auto rocket() {
  return rate(0, [](const auto& s) { return -s.variable(1); }) +
         per_body(per_unit_mass(non_conservative(
             [](const auto& b) { return 2000 * b.variable(1) / (100 + b.variable(0)); })));
}

Plain on_the_pad() {
  Plain state = body_at(0, 0);
  state.add_variable(500);
  state.add_variable(10);
  return state;
}

/// Tsiolkovsky's equation.
double rocket_speed(double t) { return 2000 * std::log(600 / (600 - 10 * t)); }

/// y0 = sin t and y1 = cos t, from (0, 1). Further variables stay.
void circle(double /*t*/, Numbers y, Rates dy) {
  dy[0] += y[1];
  dy[1] -= y[0];
}

/// A loop of a user's: each body's drag heats variable 0.
struct Heater : ForceBase {
  template <class T, int Dim>
  static constexpr ForceTraits traits{
      .uses_velocity = true, .conservative = false, .moves_variables = true};

  void accelerate(const auto& view, auto& out) const {
    for (Index i = 0; i < view.size(); ++i) {
      if (!view.includes(i)) continue;
      out.add_force(i, -view.variable(1) * view.velocity(i));
      out.add_rate(0, view.variable(1) * view.velocity(i).squaredNorm());
    }
  }
};

}  // namespace

TEST_CASE("A state keeps its variables through edits of its bodies, and checks them") {
  State<double, 2, 1> state;
  CHECK(state.add_variable(3) == 0);
  state.add({});
  for (int k = 1; k < 40; ++k) CHECK(state.add_variable(k) == k);
  state.remove(0);
  state.set_variable(1, -2);
  CHECK(state.variable_count() == 40);
  CHECK(state.variables().sum() == 3 - 2 + 779);
  CHECK(cast<float>(state).variable(39) == 39);
  CHECK_REFUSED("names variable 40, but the state has 40", state.variable(40));
  CHECK_REFUSED("names variable -1", state.set_variable(-1, 0));
  CHECK_REFUSED("variable 40 is nan", state.add_variable(not_a_number));
  CHECK_REFUSED("variable 1 is inf", state.set_variable(1, infinity));
  CHECK(state.variable_count() == 40);
  CHECK(state.variable(1) == -2);
}

TEST_CASE("A force that names a variable or a body which is not there is refused") {
  CHECK_REFUSED("rate() names variable 0, but the state has 0",
                Simulation(body_at(0, 0), rocket()));
  Plain state = body_at(0, 0);
  state.add_variable(1);
  CHECK_REFUSED("names variable 1, but the state has 1", Simulation(state, rocket()).step());
  CHECK_REFUSED("ode() names variable 1", Simulation(state, ode(TestOde{TestOde::lorenz})).step());
  const AnyForce<double, 1> odometer = rate(0, [](const auto& s) { return s.velocity(1)[0]; });
  CHECK_REFUSED("rate() names body 1", accelerations(state, odometer));
  CHECK_REFUSED("would lose its order on variables",
                Simulation(state, odometer, Symplectic4{.step = 1}));
  CHECK_REFUSED("variable_tolerance is -1",
                Simulation(state, rocket(), Adaptive{.variable_tolerance = -1}));
}

TEST_SUITE_BEGIN("accuracy");

TEST_CASE_TEMPLATE("A rocket follows Tsiolkovsky's equation, in samples too", S, Adaptive<>,
                   Dopri5<>, Radau<>) {
  Simulation sim{on_the_pad(), rocket(), S{.tolerance = 1e-11}};
  const Report report =
      sim.advance_to(50, every(0.7, Watcher<Plain>([](const Plain& s) {
                                 CHECK(s.velocity(0)[0] == near(rocket_speed(s.time()), 2e-7));
                                 CHECK(s.variable(0) == near(500 - 10 * s.time(), 1e-9));
                                 CHECK(s.variable(1) == 10);
                               })));
  CHECK(report.stiff_steps == 0);
  CHECK_FALSE(report.loosened());
  CHECK(sim.state().position(0)[0] == near(2000 * (50 - 10 * std::log(6.0)), 2e-6));
  sim.advance_to(0);
  CHECK(sim.state().variable(0) == near(500, 1e-9));
  CHECK(sim.state().velocity(0)[0] == near(0, 1e-6));
}

TEST_CASE_TEMPLATE("A fixed step keeps its order on variables", S, SemiImplicitEuler<>,
                   VelocityVerlet<>, Rk4<>, ImplicitEuler<>) {
  // y' = -2 t y^2 has the solution 1 / (1 + t^2).
  const auto error = [](double h) {
    Simulation sim{variables_of({1}),
                   any_ode([](double t, Numbers y, Rates dy) { dy[0] = -2 * t * y[0] * y[0]; }),
                   S{.step = h}};
    sim.advance_to(2);
    return sim.state().variable(0) - 0.2;
  };
  CHECK(std::log2(error(1.0 / 64) / error(1.0 / 128)) == near(S::Method::order, 0.06));
}

TEST_CASE("Lorenz's system follows its Taylor series, and has its Lyapunov exponent") {
  const auto force = ode(TestOde{TestOde::lorenz});
  Plain state = start_of<problems::Lorenz>();
  for (const int variables : {3, 4, 9}) {
    while (state.variable_count() < variables) state.add_variable(7);
    Simulation sim{state, force, Adaptive{.tolerance = 1e-13}};
    CHECK(sim.advance_to(20).stiff_steps == 0);
    for (int k = 0; k < 3; ++k)
      CHECK(sim.state().variable(k) == near(problems::Lorenz::end[k], 5e-9));
  }
  // D. Viswanath, Lyapunov exponents from random Fibonacci sequences to the Lorenz equations
  // (1998).
  CHECK(lyapunov_exponent(start_of<problems::Lorenz>(), ode(problems::Lorenz{}), Rk4{.step = 0.01},
                          {.duration = 2000, .transient = 20}) == near(0.9056, 0.015));
}

TEST_CASE("A constant variable does not hide a negative Lyapunov exponent") {
  const auto decay = rate(0, [](const auto& s) { return 1 - s.variable(1) * s.variable(0); });
  CHECK(lyapunov_exponent(variables_of({0, 3}), decay, Rk4{.step = 0.01},
                          {.duration = 20, .transient = 1}) == near(-3, 1e-6));
}

TEST_CASE_TEMPLATE("A variable's tolerance is its own", S, Adaptive<>, Dopri5<>, Radau<>) {
  const S stepper{.tolerance = 1e-10, .max_steps = 20'000};
  SUBCASE("beside a huge one, and in any units") {
    for (const double unit : {1e-200, 1.0, 1e200}) {
      const auto beside = any_ode([](double t, Numbers y, Rates dy) {
        circle(t, y, dy);
        dy[2] = 1e250;
      });
      Simulation sim{variables_of({0, unit, 1e250}), beside, stepper};
      CHECK_FALSE(sim.advance_to(10).loosened());
      CHECK(sim.state().variable(0) / unit == near(std::sin(10.0), 2e-9));
    }
  }
  SUBCASE("far from zero") {
    Simulation sim{variables_of({1e6}),
                   any_ode([](double t, Numbers, Rates dy) { dy[0] = std::cos(t); }), stepper};
    sim.advance_to(10);
    CHECK(sim.state().variable(0) - 1e6 == near(std::sin(10.0), 2e-8));
  }
  SUBCASE("as it starts from zero, stays there, or decays through the denormals") {
    const auto force = any_ode([](double t, Numbers y, Rates dy) {
      dy[0] = -y[0];
      dy[2] = std::pow(std::max(t - 1, 0.0), 3);
      dy[3] = std::pow(t, 20);
    });
    Simulation sim{variables_of({1, 0, 0, 0}), force, S{.tolerance = 1e-8, .max_steps = 20'000}};
    sim.advance_to(600);
    CHECK(sim.state().variable(0) / std::exp(-600.0) == near(1, 1e-5));
    CHECK(sim.state().variable(2) / std::pow(599.0, 4) == near(0.25, 1e-8));
    CHECK(sim.state().variable(3) / std::pow(600.0, 21) == near(1.0 / 21, 1e-8));
    sim.advance_to(2000);
    CHECK(sim.state().variable(0) == near(0, 1e-280));
    CHECK(sim.state().variable(1) == 0);
  }
  SUBCASE("as it runs out") {
    const auto tank =
        any_ode([](double, Numbers y, Rates dy) { dy[0] = -std::sqrt(std::max(y[0], 0.0)); });
    Simulation sim{variables_of({1}), tank, stepper};
    sim.advance_to(3);
    CHECK(sim.state().variable(0) == near(0, 1e-15));
  }
  SUBCASE("as it decays into the rounding of another") {
    const auto force = any_ode([](double, Numbers y, Rates dy) {
      dy[0] = 0.1 - 0.3 * y[0];
      dy[1] = (3 * y[0] - 1) - y[1];
    });
    Simulation sim{variables_of({0, 0}), force, stepper};
    sim.advance_to(1000);
    CHECK(sim.state().variable(1) == near(0, 1e-12));
  }
}

TEST_CASE("An absolute tolerance spares the steps of a variable that has died out") {
  const auto steps = [](double absolute) {
    Simulation sim{variables_of({1}), any_ode([](double, Numbers y, Rates dy) { dy = -y; }),
                   Radau{.variable_tolerance = absolute}};
    const Report report = sim.advance_to(500);
    CHECK(sim.state().variable(0) == near(0, 1e-12));
    return report.steps;
  };
  CHECK(4 * steps(1e-12) < steps(0));
}

TEST_CASE_TEMPLATE("Events see variables, and change them", S, Adaptive<>, Radau<>) {
  SUBCASE("at a peak that barely crosses") {
    Simulation sim{variables_of({0, 1}), any_ode(circle), S{}};
    std::vector<double> times;
    sim.on({.when = [](const Plain& s) { return s.variable(0) - 0.9999; },
            .crossing = Crossing::rising,
            .then = [&](Plain& s) { times.push_back(s.time()); }});
    sim.advance_to(200);
    REQUIRE(times.size() == 32);
    CHECK(times.back() == near(std::asin(0.9999) + 62 * pi, 1e-6));
  }
  SUBCASE("by a reset") {
    Simulation sim{variables_of({10}), any_ode([](double, Numbers y, Rates dy) { dy = -y; }), S{}};
    sim.on({.when = [](const Plain& s) { return s.time() - 4; },
            .then = [](Plain& s) { s.set_variable(0, 10); }});
    Recorder recorder{sim.state()};
    sim.advance_to(5, at_times({3.999, 4.001}, recorder));
    CHECK(recorder.variable(0)[0] == near(0.183339637, 1e-9));
    CHECK(recorder.variable(0)[1] == near(9.990004998, 1e-9));
  }
  SUBCASE("by shutting an engine off") {
    Simulation sim{on_the_pad(), rocket(), S{}};
    sim.on({.when = [](const Plain& s) { return s.variable(0); },
            .then = [](Plain& s) { s.set_variable(1, 0); }});
    CHECK(sim.advance_to(55).events == 1);
    CHECK(sim.state().velocity(0)[0] == near(rocket_speed(50), 1e-5));
  }
}

TEST_CASE("Rates add, also where an ode() assigns them") {
  AnyForce<double, 1> force = any_ode([](double, Numbers, Rates dy) { dy[0] = 2; });
  force += any_ode([](double t, Numbers, Rates dy) { dy[0] = t; });
  Simulation sim{variables_of({1}), force};
  sim.advance_to(4);
  CHECK(sim.state().variable(0) == near(1 + 8 + 8, 1e-12));
  sim.edit_force([](auto& terms) { terms = NoForce{}; });
  sim.advance_to(5);
  CHECK(sim.state().variable(0) == near(17, 1e-12));
}

TEST_CASE("A rate that refers to an input follows it from call to call") {
  double inflow = 1;
  Simulation sim{variables_of({0}), any_ode([&](double, Numbers, Rates dy) { dy[0] = inflow; }),
                 Rk4{.step = 0.5}};
  sim.advance_to(1);
  inflow = -3;
  sim.advance_to(2);
  CHECK(sim.state().variable(0) == near(-2, 1e-15));
}

TEST_CASE("A user's loop reads variables and adds to their rates, in a state of fixed size") {
  State<double, 2, 2> state;
  state.add({.mass = 2, .velocity = {3, 4}});
  state.add({.velocity = {1, 0}});
  state.add_variable(0);
  state.add_variable(0.5);
  Simulation sim{state, only({0}, Heater{}), Rk4{.step = 1.0 / 64}};
  Ledger ledger{sim};
  sim.advance_to(2, ledger);
  CHECK(sim.state().variable(0) == near(25 * (1 - std::exp(-1.0)), 1e-9));
  CHECK(ledger.work() == near(-sim.state().variable(0), 1e-9));
  CHECK(sim.state().position(1) == Vec2(2, 0));
}

TEST_CASE("Laws read a variable in every loop") {
  auto state = random_state<Space>(11);
  state.add_variable(0);
  const Index k = state.add_variable(3);
  const auto law = [=](const auto& p) { return p.variable(k) * p.inv_r; };
  const auto fixed = [](const auto& p) { return 3 * p.inv_r; };
  const auto right = accelerations(state, all_pairs(fixed));
  CHECK(accelerations(state, all_pairs(law)).isApprox(right));
  CHECK(accelerations(state, all_pairs(scalar(law))).isApprox(right));
  CHECK(accelerations(state, neighbors(100, law)).isApprox(right));
  CHECK(accelerations(state, all_pairs(from_potential(
                                 [=](const auto& p) { return -p.variable(k) * log(p.r); })))
            .isApprox(right));
}

TEST_CASE("Derivatives pass through variables") {
  const auto factory = []<class S>(S k) {
    return rate(0, [=](const auto& s) { return -k * s.variable(0) * s.variable(0); });
  };
  // y = y0 / (1 + k y0 t).
  const auto found = sensitivities(variables_of({2}), factory, Radau{}, 3, 0.5);
  CHECK(found.state.variable(0) == near(0.5, 1e-10));
  CHECK(found.to_start(0, 0) == near(1.0 / 16, 1e-10));
  CHECK(found.to_parameters(0, 0) == near(-0.75, 1e-9));
}

TEST_SUITE_END();

TEST_CASE("Variables go on from a checkpoint with the same bits") {
  check_restart(Simulation{on_the_pad(), rocket()}, 20, 50);
  check_restart(Simulation{start_of<problems::Lorenz>(), ode(TestOde{TestOde::lorenz})}, 3, 5);
  check_restart(Simulation{variables_of({0, 1}), any_ode(circle), Rk4{.step = 0.1}}, 3, 5);

  const ScratchFile file;
  save_checkpoint(file.path, Simulation{variables_of({1, 2, 3}), ode(TestOde{TestOde::lorenz})});
  Simulation other{variables_of({1, 2, 3}), ode(TestOde{TestOde::oregonator})};
  CHECK(holds(error_of<CheckpointError>([&] { load_checkpoint(file.path, other); }),
              "another force"));
}

TEST_CASE("Tables have a column for each variable") {
  const ScratchFile file;
  Recorder recorder{Plain{}};
  recorder(variables_of({1.5}));
  recorder(variables_of({2, -3}));
  write_csv(file.path, recorder);
  CHECK(file.read() ==
        "time,body,mass,charge,radius,x,vx,variable 0,variable 1,pinned,species,box x\n"
        "0,,,,,,,1.5,,,,0\n0,,,,,,,2,-3,,,0\n");
  write_xyz(file.path, recorder);
  CHECK(holds(file.read(), " variable_0=2 variable_1=-3\n"));
  CHECK(std::isnan(recorder.variable(1)[0]));
  CHECK_REFUSED("no sample holds variable 2", recorder.variable(2));
  CHECK_REFUSED("a sample has 1 variables", CsvWriter(file.path, Plain{})(variables_of({1})));
}

TEST_CASE("Members of an ensemble move variables in lanes, and a stiff one leaves them") {
  // y' = -k (y - cos t) - sin t has the solution cos t.
  std::atomic<int> alone = 0;
  const auto factory = [&]<class S>(S k) {
    alone += std::same_as<S, double>;
    return ode([=](const auto& t, const auto& y, auto& dy) {
      dy[0] = -k * (y[0] - cos(t)) - sin(t);
      dy[1] = k / (1 + k);
    });
  };
  const auto read = [](const Plain& s) { return s.variables(); };
  const auto run = [&](const std::vector<double>& ks, double end) {
    return ensemble(variables_of({1, 0}), sweep(factory, ks), Adaptive{.max_steps = 10'000}, end,
                    read);
  };
  // A peak of the rate is no stiffness.
  std::vector<double> mild(64);
  for (int i = 0; i < 64; ++i) mild[i] = 1.5 + i / 64.0;
  run(mild, 500);
  CHECK(alone == (Pack<double>::size > 1 ? 0 : 64));

  const std::vector<double> rates{0, 1, 3, 1e9, 7, 1e5};
  const auto outcomes = run(rates, 10);
  for (std::size_t i = 0; i < rates.size(); ++i) {
    CHECK(outcomes[i].value()[0] == near(std::cos(10.0), 1e-9));
    CHECK(outcomes[i].value()[1] == near(10 * rates[i] / (1 + rates[i]), 1e-12));
  }
}
