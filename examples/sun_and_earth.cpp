// A planet goes 100 times round its sun. How far does each stepper stray from the true orbit?
#include <impetus/impetus.hpp>
#include <impetus/io/page.hpp>

#include "checks.hpp"

using namespace impetus;

namespace {

constexpr double G = 1;
const auto gravity = all_pairs(NewtonGravity{.G = G});

auto sun_and_earth(bool pinned, double speed = 10) {
  State<double, 2, 2> state;
  state.add({.mass = 10000, .radius = 10, .pinned = pinned});
  state.add({.mass = 10, .position = {100, 0}, .velocity = {0, speed}, .radius = 3});
  return state;
}

Vec2 from_sun(const auto& state) { return state.position(1) - state.position(0); }

/// About a pinned sun the true orbit is a circle. About a free one it is an ellipse of
/// eccentricity 1/1001, and the pair drifts along y. Neither is an error of the stepper.
template <class Options>
void compare(Checks& checks, Page& page, const Options& stepper, double allowed) {
  std::printf("  %-18s", Options::name);
  double worst = 0;
  for (const bool pinned : {true, false}) {
    const auto start = sun_and_earth(pinned);
    const double e = pinned ? 0 : 1.0 / 1001;
    const double period = orbital_period(start, 1, 0, G);
    Simulation sim{start, gravity, stepper};
    const auto deviation = [&](const auto& s) {
      const Vec2 r = from_sun(s);
      return std::abs(r.norm() - 100 * (1 - e) / (1 - e * r.x() / r.norm()));
    };
    double most_off = 0;
    double most_energy = 0;
    Recorder recorder{start,
                      {{"deviation", "",
                        [&](const auto& s) { return most_off = std::max(most_off, deviation(s)); }},
                       {"energy", "", [&](const auto&) {
                          return most_energy = std::max(most_energy,
                                                        std::abs(sim.energy().total() / -500 - 1));
                        }}}};
    sim.advance_to(100 * period, every(period / 23, recorder));
    std::printf("%12.2e%12.2e", most_off, (from_sun(sim.state()) - from_sun(start)).norm());
    worst = std::max(worst, most_off);
    if (!pinned) continue;
    page.plots[0].series.push_back({Options::name, recorder.times(), recorder.values("deviation")});
    page.plots[1].series.push_back({Options::name, recorder.times(), recorder.values("energy")});
  }
  checks.claim("", worst < allowed);
}

template <class Options>
Animation first_orbits(const Options& stepper) {
  Simulation sim{sun_and_earth(true), gravity, stepper};
  Recorder recorder{sim.state()};
  sim.advance_to(600, every(0.5, recorder));
  return {recorder,
          {.title = Options::name,
           .trail = 300,
           .names = {"sun", "earth"},
           .colors = {"#f0a818", "#2f7ed8"}}};
}

}  // namespace

int main() {
  Checks checks;
  Page page{
      .title = "Sun and earth",
      .text =
          "The true orbit is a circle of radius 100 m. The scenes show the first 600 s, at a step "
          "of 0.1 s that is coarse enough to see the error. The plots show 100 revolutions, and "
          "the largest error so far: at a step of 0.01 s for the first four steppers, 1 "
          "s for Symplectic6 and 5 s for GaussLegendre, and otherwise at a tolerance of 1e-12.",
      .animations = {first_orbits(ExplicitEuler{.step = 0.1}),
                     first_orbits(VelocityVerlet{.step = 0.1})},
      .plots = {{"Deviation from the circle", time_axis(), {"deviation", "m", true}},
                {"Energy by stepper", time_axis(), {"relative error", "", true}}}};
  std::puts(
      "The largest deviation from the true path, and the drift after 100 revolutions (both 0");
  std::puts(
      "when exact), at a radius of 100:\n                            pinned sun              free "
      "sun");
  compare(checks, page, ExplicitEuler{.step = 0.01}, 70);
  compare(checks, page, SemiImplicitEuler{.step = 0.01}, 0.06);
  compare(checks, page, VelocityVerlet{.step = 0.01}, 6e-5);
  compare(checks, page, Rk4{.step = 0.01}, 1e-9);
  compare(checks, page, Dopri5{.tolerance = 1e-12}, 1e-7);
  compare(checks, page, Symplectic6{.step = 1}, 2e-8);
  compare(checks, page, Rkn12{.tolerance = 1e-12}, 1e-9);
  compare(checks, page, GaussLegendre{.step = 5}, 1e-10);

  std::puts("The free pair's center of mass moves, as momentum demands:");
  Simulation free{sun_and_earth(false), gravity, Rk4{.step = 0.01}};
  free.advance_to(100 * orbital_period(free.state(), 1, 0, G));
  checks.compare("its y after 100 revolutions", center_of_mass(free.state()).y(), 62.64382765438966,
                 1e-9);

  std::puts("A planet released from rest falls in:");
  Simulation falling{sun_and_earth(true, 0), gravity};
  const Report crash = falling.try_advance_to(20);
  std::printf("  %s\n", crash.message().c_str());
  checks.compare("time of the fall", crash.time, 11.107207345395916, 1e-7);

  std::puts("One that starts at 15, above the escape speed of 14.14, never returns:");
  Simulation escaping{sun_and_earth(true, 15), gravity};
  escaping.advance_to(1e8);
  checks.compare("speed far away", escaping.state().velocity(1).norm(), 5, 1e-5);
  write_html("sun_and_earth.html", page);
  return checks.exit_code();
}
