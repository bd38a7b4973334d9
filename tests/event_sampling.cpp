// The function of an event may vary far faster than the motion, or be only rounding.
#include <impetus/io.hpp>

#include "stepper_list.hpp"

namespace {

using OfTime = std::function<double(double)>;

/// The changes of sign among many points of [from, to].
std::int64_t scanned(const OfTime& g, double from, double to) {
  constexpr int points = 100'000;
  std::int64_t count = 0;
  bool above = g(from) > 0;
  for (int k = 1; k <= points; ++k)
    count += int{std::exchange(above, g(from + (to - from) * k / points) > 0) != above};
  return count;
}

/// The firings of g(x) on a free body with x = t, whose steps grow without bound.
template <class S = Adaptive<>>
std::int64_t fired(const OfTime& g, double from, double to, const S& stepper = {}) {
  Line state = one_body(from, 1);
  state.set_time(from);
  Simulation sim{state, Model{}, stepper};
  sim.on({.when = [&](const Line& s) { return g(x_of(s)); }});
  return sim.advance_to(to).events;
}

}  // namespace

TEST_CASE_TEMPLATE("A grating is crossed as often as it has lines", S, ALL_STEPPERS) {
  const auto grating = [](double x) { return std::cos(2 * pi * x); };
  // Steps of whole periods put the ends and the middle of each on the same value.
  for (const double h : {1.0, 2.0, 8.0, 32.0}) CHECK(fired(grating, 0, 32, at_step<S>(h)) == 64);
}

TEST_CASE("The count of an event's firings is that of a fine scan" * slow) {
  std::mt19937 random(7);
  std::uniform_real_distribution<double> unit(0, 1);
  for (int trial = 0; trial < 60; ++trial) {
    const double rate = std::pow(100, unit(random));
    const double ratio = 1 + 3 * unit(random);
    const double phase = 2 * pi * unit(random);
    const double level = 1.9 * unit(random) - 0.95;
    const double from = trial % 2 == 0 ? 0 : 1e6 * unit(random);
    const double size = std::pow(10, 40 * unit(random) - 20);
    const std::array<OfTime, 5> shapes{
        [=](double x) { return std::sin(rate * x + phase) + level; },
        [=](double x) {
          return std::sin(rate * x) + 0.6 * std::sin(ratio * rate * x + phase) + level;
        },
        [=](double x) { return std::sin(rate * x * x / 20 + phase) + level; },
        [=](double x) { return std::sin(rate * x + phase) + 3 * (x - 9); },
        [=](double x) { return std::abs(std::remainder(rate * x + phase, 4)) - 1 + 0.8 * level; }};
    const auto g = [&](double x) { return size * shapes.at(trial % 5)(x - from); };
    CAPTURE(trial);
    CHECK(fired(g, from, from + 20) == scanned(g, from, from + 20));
    CHECK(fired(g, from + 20, from) == scanned(g, from, from + 20));
  }
}

TEST_CASE("A function of time alone is followed through long steps") {
  Simulation sim{one_body(0, 0), Model{}};
  sim.on({.when = [](const Line& s) { return std::cos(s.time()) + 0.9; }});
  CHECK(sim.advance_to(1000).events == 318);
}

TEST_CASE("A projectile stops at the first hill that it meets") {
  const auto above_ground = [](double t, double y) { return y - 2 * std::sin(27.5 * t); };
  double first = 0;
  while (above_ground(first, 20 + 10 * first - 4.905 * first * first) > 0) first += 1e-5;
  Simulation sim{one_body(20, 10), Model{.constant = -9.81}};
  sim.on({.when = [&](const Line& s) { return above_ground(s.time(), x_of(s)); }, .stop = true});
  CHECK(sim.advance_to(10).time == near(first, 1e-5));
}

TEST_CASE("A pulse is seen if it lasts for a hundredth of the calm before it") {
  for (const double at : {100.0, 347.0, 611.0}) {
    const auto pulse = [=](double x) { return std::abs(x - at) < at / 200 ? 1.0 : -1.0; };
    CHECK(fired(pulse, 0, 1000) == 2);
  }
}

TEST_CASE("An event whose function is only rounding neither ends the run nor floods it") {
  // The energy of x = cos t, and a sum that cancels.
  const std::array<std::function<double(const Line&)>, 2> noises{
      [](const Line& s) { return x_of(s) * x_of(s) + v_of(s) * v_of(s) - 1; },
      [](const Line& s) { return (x_of(s) + 1000) - 1000 - x_of(s); }};
  for (const auto& noise : noises) {
    Simulation sim{one_body(1, 0), Model{.stiffness = 1}, Adaptive{.tolerance = 1e-14}};
    sim.on({.when = noise});
    const Report report = sim.advance_to(30);
    CHECK(report.time == 30);
    CHECK(report.events < 20 * report.steps);
  }
}

TEST_CASE("The search for fast events goes on from a checkpoint with the same bits") {
  std::vector<double> times;
  Simulation sim{one_body(0, 1), Model{}};
  sim.on({.when = [](const Line& s) { return std::cos(7 * x_of(s)) + 0.9; },
          .then = [&](const Line& s) { times.push_back(s.time()); }});
  auto loaded = sim;
  sim.advance_to(10);
  const ScratchFile file;
  save_checkpoint(file.path, sim);
  load_checkpoint(file.path, loaded);
  times.clear();
  sim.advance_to(100);
  const auto first = std::exchange(times, {});
  loaded.advance_to(100);
  CHECK(times == first);
  CHECK(std::ssize(times) == scanned([](double x) { return std::cos(7 * x) + 0.9; }, 10, 100));
}
