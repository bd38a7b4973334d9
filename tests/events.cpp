// Events and breakpoints. What every stepper promises comes first.
#include "stepper_list.hpp"

namespace {

const auto height = [](const Line& s) { return x_of(s); };

/// A bounce of body i on x = 0.
Event<Line> bounce(double restitution, std::vector<double>& times, Index i = 0) {
  return {.when = [=](const Line& s) { return x_of(s, i); },
          .crossing = Crossing::falling,
          .then =
              [=, &times](Line& s) {
                times.push_back(s.time());
                s.set_velocity(i, -restitution * s.velocity(i));
              }};
}

Event<Line> recorder(std::vector<double>& times, double level = 0,
                     Crossing crossing = Crossing::either) {
  return {.when = [=](const Line& s) { return x_of(s) - level; },
          .crossing = crossing,
          .then = [&times](const Line& s) { times.push_back(s.time()); }};
}

void check_times(const std::vector<double>& found, const std::vector<double>& right,
                 double tolerance) {
  REQUIRE(found.size() == right.size());
  for (std::size_t k = 0; k < right.size(); ++k) CHECK(found[k] == near(right[k], tolerance));
}

/// One long step where the stepper is exact for a cubic, and otherwise short ones.
template <class S>
S long_steps(double h) {
  return order_of<S> >= 4 ? at_step<S>(h) : accurate<S>();
}

/// What the stepper then reaches on polynomials.
template <class S>
constexpr double exactness = order_of<S> >= 4 ? 1e-12 : 10 * accuracy<S>;

}  // namespace

TEST_SUITE_BEGIN("accuracy");

TEST_CASE_TEMPLATE("Three roots are found within one step, forwards and backwards", S,
                   ALL_STEPPERS) {
  Simulation sim{one_body(-6, 11), Model{.constant = -12, .ramp = 6}, long_steps<S>(4)};
  std::vector<double> all;
  std::vector<double> rising;
  sim.on(recorder(all));
  sim.on(recorder(rising, 0, Crossing::rising));
  CHECK(sim.advance_to(4).events == 5);
  sim.advance_to(0);
  check_times(all, {1, 2, 3, 3, 2, 1}, exactness<S>);
  check_times(rising, {1, 3, 3, 1}, exactness<S>);
}

TEST_CASE_TEMPLATE("Recording roots is as accurate as the stepper, and changes nothing", S,
                   ALL_STEPPERS) {
  Simulation sim{one_body(1, 0), Model{.stiffness = 1}, accurate<S>()};
  auto unwatched = sim;
  std::vector<double> times;
  sim.on(recorder(times, 0.5));
  sim.advance_to(8);
  unwatched.advance_to(8);
  check_times(times, {pi / 3, 5 * pi / 3, 7 * pi / 3}, accuracy<S>);
  CHECK(x_of(sim.state()) == x_of(unwatched.state()));
}

TEST_CASE_TEMPLATE("An elastic ball bounces at the right times" * slow, S, ALL_STEPPERS) {
  Simulation sim{one_body(50, 0), Model{.constant = -9.8}, long_steps<S>(1)};
  std::vector<double> times;
  sim.on(bounce(1, times));
  sim.advance_to(50);
  std::vector<double> right;
  for (int n = 1; n < 16; n += 2) right.push_back(n * std::sqrt(100 / 9.8));
  check_times(times, right, 5 * exactness<S>);
}

TEST_CASE_TEMPLATE("Samples on both sides of a bounce are right", S, ALL_STEPPERS) {
  Simulation sim{one_body(50, 0), Model{.constant = -9.8}, long_steps<S>(1)};
  std::vector<double> times;
  std::vector<double> heights;
  sim.on(bounce(0.8, times));
  const Watcher<Line> note = [&](const Line& s) { heights.push_back(x_of(s)); };
  sim.advance_to(4, at_times({3.19, 3.2, 4}, note));
  check_times(heights, {0.13711, 0.140521706, 16.995652132}, 1e-9 + exactness<S>);
}

TEST_CASE_TEMPLATE("A launch from zero fires at the landing alone", S, ALL_STEPPERS) {
  for (const double speed : {1.0, 0.01}) {
    Simulation sim{one_body(0, speed), Model{.constant = -10}, long_steps<S>(1)};
    std::vector<double> times;
    sim.on(recorder(times));
    sim.advance_to(1);
    check_times(times, {speed / 5}, exactness<S>);
  }
}

TEST_CASE_TEMPLATE("Two balls that land together both bounce", S, ALL_STEPPERS) {
  Line state = one_body(5, 0);
  state.add({.position = {5}});
  Simulation sim{state, Model{.constant = -10}, long_steps<S>(0.5)};
  std::vector<double> times;
  sim.on(bounce(1, times, 0));
  sim.on(bounce(1, times, 1));
  sim.advance_to(2);
  check_times(times, {1, 1}, exactness<S>);
  CHECK(x_of(sim.state(), 1) == near(5, exactness<S>));
}

TEST_CASE_TEMPLATE("A bouncing ball never falls through the floor", S, ALL_STEPPERS) {
  for (const double restitution : {0.5, 0.0}) {
    Simulation sim{one_body(1, 0), Model{.constant = -9.81}, long_steps<S>(0.1)};
    std::vector<double> times;
    sim.on(bounce(restitution, times));
    double lowest = 0;
    const Watcher<Line> note = [&](const Line& s) { lowest = std::min(lowest, x_of(s)); };
    const Report report = sim.try_advance_to(3, every(1e-3, note));
    CHECK(lowest > -1e-15);
    // Explicit Euler's own gain in energy keeps a ball hopping.
    if (std::same_as<S, ExplicitEuler<>>) continue;
    CHECK(report.status == Status::zeno);
    CHECK(report.stopped_by == 0);
    const double end = std::sqrt(2 / 9.81) * (1 + restitution) / (1 - restitution);
    CHECK(report.time == near(end, 1e-8 + exactness<S>));
    CHECK(x_of(sim.state()) >= 0);
  }
}

TEST_CASE_TEMPLATE("Each step sees its own side of a breakpoint", S, ALL_STEPPERS) {
  Simulation sim{one_body(0, 0), Model{.constant = 100, .on = 5, .off = 5.001}, at_step<S>(0.3)};
  sim.add_breakpoint(5.001);
  sim.add_breakpoint(5);
  const double slack = order_of<S> == 1 ? 6e-5 : 1e-12;
  sim.advance_to(10);
  CHECK(v_of(sim.state()) == near(0.1, 1e-13));
  CHECK(x_of(sim.state()) == near(0.49995, slack));
  sim.advance_to(5.001);
  sim.advance_to(0);
  CHECK(v_of(sim.state()) == near(0, 1e-13));
  CHECK(x_of(sim.state()) == near(0, 2 * slack));
}

TEST_CASE("A grazing pair of roots is found, and a near miss is not") {
  for (const double depth : {1e-3, 1e-6, 1e-9, -1e-9}) {
    Simulation sim{one_body(0, 1), Model{.stiffness = 1}, Adaptive{.tolerance = 1e-13}};
    std::vector<double> times;
    sim.on(recorder(times, 1 - depth));
    sim.advance_to(3);
    const double half = std::acos(1 - std::abs(depth));
    check_times(times,
                depth > 0 ? std::vector{pi / 2 - half, pi / 2 + half} : std::vector<double>{},
                1e-12 / half);
  }
}

TEST_CASE("Many roots within one step are all found") {
  Simulation sim{one_body(0.5, 1), Model{}, Rk4{.step = 100}};
  sim.on({.when = [](const Line& s) { return std::sin(x_of(s)); }});
  sim.on({.when = [](const Line& s) { return std::abs(x_of(s) - 32.5) - 0.01; }});
  CHECK(sim.advance_to(100).events == 31 + 2);
}

TEST_SUITE_END();

TEST_CASE("No event fires on a rejected step") {
  Simulation sim{one_body(1, 0), Model{.stiffness = 1}, Dopri5{.first_step = 10}};
  sim.on({.when = [](const Line& s) { return x_of(s) - 1.5; }});
  const Report report = sim.advance_to(20);
  CHECK(report.rejected_steps > 0);
  CHECK(report.events == 0);
}

TEST_CASE("An event stops the run, says so, and does not fire again") {
  Simulation sim{one_body(1, 0), Model{.stiffness = 1}, Dopri5{}};
  sim.on({.when = [](const Line& s) { return s.time() - 100; }, .stop = true});
  const Index zero = sim.on({.when = height, .stop = true});
  for (const double right : {pi / 2, 3 * pi / 2}) {
    const Report report = sim.advance_to(10);
    CHECK(report.status == Status::stopped);
    CHECK(report.stopped_by == zero);
    CHECK(report.message().starts_with("impetus: stopped by event 1"));
    CHECK(sim.state().time() == near(right, 1e-9));
  }
  // Nor does it fire for turning round, in space or in time.
  sim.edit([](Line& s) { s.set_velocity(0, -s.velocity(0)); });
  CHECK(sim.advance_to(10).time == near(5 * pi / 2, 1e-9));
  CHECK(sim.advance_to(0).time == near(3 * pi / 2, 1e-9));
  sim.off(zero);
  CHECK(sim.advance_to(10).status == Status::finished);
  CHECK_REFUSED("there is no event 1", sim.off(zero));
}

TEST_CASE("Simultaneous events fire in the order that they were added, and are checked again") {
  Simulation sim{one_body(1, 0), Model{.constant = -2}, Rk4{.step = 0.3}};
  std::string order;
  std::vector<double> times;
  sim.on({.when = height, .then = [&](Line&) { order += 'a'; }, .stop = true});
  sim.on(bounce(1, times));
  sim.on({.when = height, .then = [&](Line&) { order += 'b'; }});
  sim.on({.when = height, .then = [&](Line& s) { s.set_position(0, {7}); }});
  sim.on({.when = height, .then = [&](Line&) { order += 'c'; }});
  CHECK(sim.advance_to(5).events == 4);
  CHECK(order == "ab");
  CHECK(v_of(sim.state()) == near(2, 1e-14));
  CHECK(sim.advance_to(2).events == 0);
}

TEST_CASE("An action may change the force, directly or through what a law refers to") {
  Simulation sim{one_body(-1, 1), Model{}, Rk4{.step = 10}};
  sim.on(
      {.when = height, .then = [&](Line&) { sim.edit_force([](Model& m) { m.constant = 2; }); }});
  sim.advance_to(3);
  CHECK(x_of(sim.state()) == near(6, 1e-13));

  double push = 0;
  Simulation other{one_body(-1, 1), per_body([&](const auto&) { return push; }), Rk4{.step = 10}};
  other.on({.when = height, .then = [&](Line&) { push = 2; }});
  other.advance_to(3);
  CHECK(x_of(other.state()) == near(6, 1e-13));
}

TEST_CASE("An action may add and remove bodies") {
  State<double, 1> state;
  state.add({.position = {-1}, .velocity = {1}});
  Simulation sim{state, Model{}, Rk4{.step = 0.7}};
  sim.on({.when = [](const auto& s) { return x_of(s); },
          .then =
              [](auto& s) {
                for (int i = 0; i < 20; ++i) s.add({.position = {-1}, .velocity = {1}});
                s.remove(0);
              }});
  CHECK(sim.advance_to(2.5).events == 2);
  CHECK(sim.state().size() == 39);
  CHECK(x_of(sim.state(), 38) == near(-0.5, 1e-14));
}

TEST_CASE("An action that throws leaves the state before it, and its event pending") {
  Simulation sim{one_body(1, 0), Model{.constant = -2}, Rk4{.step = 5}};
  std::function<void(Line&)> mistake = [](Line& s) { s.set_time(9); };
  sim.on({.when = height, .then = [&](Line& s) {
            s.set_velocity(0, -s.velocity(0));
            mistake(s);
          }});
  CHECK_REFUSED("cannot change the time", sim.advance_to(2));
  CHECK(sim.state().time() == near(1, 1e-14));
  CHECK(v_of(sim.state()) == near(-2, 1e-14));
  mistake = [&](Line&) { sim.edit([](Line&) {}); };
  CHECK_THROWS_AS(sim.advance_to(2), std::logic_error);
  mistake = [](Line&) {};
  sim.advance_to(2);
  CHECK(x_of(sim.state()) == near(1, 1e-14));
}

TEST_CASE("Bounces on a floor away from zero end in a Zeno failure too") {
  Simulation sim{one_body(1001, 0), Model{.constant = -9.81}};
  sim.on({.when = [](const Line& s) { return x_of(s) - 1000; },
          .then = [](Line& s) { s.set_velocity(0, -0.99 * s.velocity(0)); }});
  const std::string said = error_of<IntegrationError>([&] { sim.advance_to(1000); });
  CHECK(said.starts_with("impetus: event 0 accumulates (Zeno behavior)"));
  CHECK(sim.state().time() == near(199 * std::sqrt(2 / 9.81), 0.02));
}

TEST_CASE("A function that leaps through zero fires once for each leap") {
  Simulation sim{one_body(1, 0), Model{.stiffness = 1}};
  std::vector<double> times;
  sim.on({.when = [](const Line& s) { return x_of(s) > 0 ? 1 : -1; },
          .then =
              [&](Line& s) {
                times.push_back(s.time());
                s.set_charge(0, s.charge(0) + 1);
              }});
  sim.advance_to(9);
  check_times(times, {pi / 2, 3 * pi / 2, 5 * pi / 2}, 1e-9);
}

TEST_CASE("A bad event is refused, and one that cannot be searched fails") {
  Simulation sim{one_body(1, -1), Model{}, Rk4{.step = 0.3}};
  CHECK_REFUSED("needs a function `when`", sim.on({}));
  CHECK_REFUSED("a breakpoint is nan", sim.add_breakpoint(not_a_number));
  sim.on({.when = [](const Line& s) { return std::sqrt(x_of(s)) + 1; }});
  CHECK_REFUSED("`when` of event 0 is", sim.advance_to(2));
  CHECK(sim.state().time() <= 1);
  sim.off(0);
  sim.on({.when = [](const Line& s) { return std::sin(1e9 * s.time()); }});
  CHECK(sim.try_advance_to(2).status == Status::unresolved_event);
}

TEST_CASE("Steps with events allocate nothing") {
  Simulation sim{one_body(1, 0), Model{.stiffness = 1}};
  sim.on({.when = height, .then = [](Line& s) { s.set_velocity(0, -s.velocity(0)); }});
  sim.advance_to(10);
  const long before = allocations();
  CHECK(sim.advance_to(100).events == 29);
  CHECK(allocations() == before);
}
