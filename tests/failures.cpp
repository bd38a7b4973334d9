// Bad set-ups and numerical failures are loud, and lose nothing.
#include "models.hpp"

TEST_CASE("A bad stepper or time is refused by name") {
  const Line state = one_body(1, 0);
  for (const double bad : {not_a_number, infinity, 0.0, -1.0}) {
    CHECK_REFUSED("step is", Simulation(state, Model{}, Rk4{.step = bad}));
    CHECK_REFUSED("tolerance is", Simulation(state, Model{}, Dopri5{.tolerance = bad}));
    CHECK_REFUSED("first_step is", Simulation(state, Model{}, Dopri5{.first_step = bad}));
    CHECK_REFUSED("max_step is", Simulation(state, Model{}, Dopri5{.max_step = bad}));
    CHECK_REFUSED("interval is", every(bad, [](const Line&) {}));
  }
  CHECK_REFUSED("step is nan", Simulation(state, Model{}, Rk4{}));
  CHECK_REFUSED("tolerance is 1e-30", Simulation(state, Model{}, Dopri5{.tolerance = 1e-30}));
  CHECK_REFUSED("min_step is 2", Simulation(state, Model{}, Dopri5{.min_step = 2, .max_step = 1}));
  Simulation sim{state, Model{}, Dopri5{}};
  CHECK_REFUSED("end time is nan", sim.advance_to(not_a_number));
  CHECK_REFUSED("end time is inf", sim.advance_to(infinity));
  CHECK_REFUSED("number of steps is -1", sim.step(-1));
}

TEST_CASE("A trial step that takes the force into NaN is tried again") {
  Simulation sim{one_body(1, 0), Model{.stiffness = 1, .reach = 1.1}, Dopri5{.first_step = 10}};
  CHECK(sim.advance_to(10).rejected_steps > 0);
  CHECK(x_of(sim.state()) == near(std::cos(10), 1e-8));
}

TEST_CASE("NaN in any one component is caught") {
  for (Index spoiled = 0; spoiled < 8; ++spoiled) {
    const auto force = equations([=](double t, const auto& q, const auto& /*v*/, auto& a) {
      a -= q;
      if (t > 0.5) a(spoiled % 4, spoiled / 4) = not_a_number;
    });
    const auto check = [&](auto stepper) {
      Simulation sim{random_state<State<double, 2, 4>>(4), force, stepper};
      const Report report = sim.try_advance_to(1);
      CHECK(report.status == Status::non_finite);
      CHECK(report.time == near(0.495, 0.005 + 1e-15));
      CHECK(sim.state().positions().allFinite());
      CHECK(sim.state().velocities().allFinite());
    };
    check(Dopri5{});
    check(VelocityVerlet{.step = 0.01});
  }
}

TEST_CASE("A fall onto a point mass ends in step underflow") {
  Line state = one_body(1, 0);
  state.add({.pinned = true});
  Simulation sim{state, all_pairs(NewtonGravity{.G = 1})};
  const std::string said = error_of<IntegrationError>([&] { sim.advance_to(2); });
  CHECK(said.starts_with("impetus: step size underflow at t = 1.1107207"));
  CHECK(said.find("add softening") != std::string::npos);
  CHECK(sim.state().time() == near(1.110720735, 2e-9));
  CHECK(x_of(sim.state()) > 0);
}

TEST_CASE("A fall far from the origin does not slip through the point mass" * slow) {
  for (const double offset : {1e3, 1e6}) {
    Line state = one_body(offset + 1, 0);
    state.add({.position = {offset}, .pinned = true});
    Simulation sim{state, all_pairs(NewtonGravity{.G = 1}), Adaptive{.max_steps = 100'000}};
    CHECK_FALSE(sim.try_advance_to(2).ok());
    CHECK(sim.state().time() == near(1.110720735, 1e-4));
  }
}

TEST_CASE("An adaptive stepper does not crawl as a system settles") {
  const auto check = [](auto stepper, std::int64_t most_steps) {
    for (const double damping : {2.0, 0.2}) {
      Simulation sim{one_body(0, 0), DampedModel{{.constant = 3, .stiffness = 7}, damping},
                     stepper};
      CHECK(sim.advance_to(1000).steps < most_steps);
      CHECK(x_of(sim.state()) == near(3.0 / 7, 1e-13));
    }
  };
  check(Adaptive{}, 6000);
  check(Dop853{}, 6000);
  check(Dopri5{}, 40'000);
}

TEST_CASE("A stiff spring is solved adaptively, and overflows loudly at a long fixed step") {
  const DampedModel stiff{{.stiffness = 1000}, 1001};
  Simulation adaptive{one_body(1, 0), stiff};
  adaptive.advance_to(1);
  CHECK(x_of(adaptive.state()) == near(0.368247689, 1e-9));

  Simulation fixed{one_body(1, 0), stiff, Rk4{.step = 0.01}};
  CHECK(fixed.try_advance_to(10).status == Status::non_finite);
  CHECK(std::isfinite(x_of(fixed.state())));
}

TEST_CASE("The step limit and the least step end a run, which can go on") {
  Simulation limited{one_body(1, 0), Model{.stiffness = 1}, Dopri5{.max_steps = 50}};
  const Report first = limited.try_advance_to(100);
  CHECK(first.status == Status::step_limit);
  CHECK(first.steps + first.rejected_steps == 50);
  CHECK(limited.try_advance_to(100).time > first.time);

  Simulation coarse{one_body(1, 0), Model{.stiffness = 1}, Dopri5{.min_step = 1}};
  CHECK(coarse.try_advance_to(100).status == Status::step_underflow);
}

TEST_CASE("A fixed step that the clock cannot resolve fails, and does not hang") {
  Line state = one_body(1, 0);
  state.set_time(1e17);
  Simulation sim{state, Model{}, Rk4{.step = 1}};
  CHECK(sim.try_advance_to(2e17).status == Status::step_underflow);
}
