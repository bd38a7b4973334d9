// The real pendulum, at any amplitude: theta'' = -(g/L) sin theta - b theta' - k |theta'| theta'.
#include <impetus/impetus.hpp>
#include <impetus/io/page.hpp>
#include <numbers>

#include "checks.hpp"

using namespace impetus;
using std::numbers::pi;

namespace {

using Angle = State<double, 1, 1>;
constexpr double g = 9.81;
constexpr double degree = pi / 180;
constexpr double step = 5e-4;
const PendulumGravity gravity{.g = g, .length = 1};

double theta(const Angle& s) { return s.position(0)[0]; }
double omega(const Angle& s) { return s.velocity(0)[0]; }

/// With L = 1 m, the bob's mass is its moment of inertia, and its drag is the drag's torque.
template <class Options = Rk4<>>
auto pendulum(double angle, double spin = 0, double b = 0, double mass = 1, double radius = 0) {
  Angle state;
  state.add({.mass = mass, .position = {angle}, .velocity = {spin}, .radius = 0.06});
  const auto force =
      gravity + ViscousDrag{.coefficient = b * mass} + QuadraticDrag{.area = pi * radius * radius};
  return Simulation{state, force, Options{.step = step}};
}

double period(double degrees) {
  auto sim = pendulum(degrees * degree);
  return measure_period(sim, 100, theta);
}

/// The last and the largest relative change of the energy over 20 s.
template <class Options>
std::pair<double, double> energy_drift() {
  auto sim = pendulum<Options>(90 * degree);
  double largest = 0;
  sim.advance_to(20, each_step([&](const Angle&) {
                   largest = std::max(largest, std::abs(sim.energy().total() / g - 1));
                 }));
  return {sim.energy().total() / g - 1, largest};
}

void write_page() {
  Page page{.title = "The real pendulum",
            .text =
                "A wide swing takes longer, and is no sine wave. Above 90 degrees the rod must "
                "push as well as pull.",
            .plots = {{"Angle", time_axis(), {"angle", "degrees"}},
                      {"Phase portrait", {"angle", "rad"}, {"angular velocity", "rad/s"}},
                      {"Tension on 1 kg", time_axis(), {"tension", "N"}},
                      {"Period", {"amplitude", "degrees"}, {"period", "s"}}}};
  const auto swing = [&](const char* title, auto sim) {
    Recorder r{sim.state(),
               {{"tension", "N", [](const Angle& s) { return rod_tension(s, 0, gravity); }}}};
    sim.advance_to(10, every(0.01, r));
    const auto bob = [](const auto& q, Index i) { return Vec2{std::sin(q(i)), -std::cos(q(i))}; };
    page.animations.push_back(
        {r, {.title = title, .rods = {{.body = 0}}, .trail = 0.4, .place = bob}});
    page.plots[0].series.push_back({title, r.times(), r.positions(0) / degree});
    page.plots[1].series.push_back(
        {title, r.positions(0), r.velocities(0), Style::line, r.times()});
    page.plots[2].series.push_back({title, r.times(), r.values("tension")});
  };
  swing("30 degrees", pendulum(30 * degree));
  swing("170 degrees", pendulum(170 * degree));
  swing("120 degrees, damped", pendulum(120 * degree, 0, 0.4));

  const Eigen::ArrayXd fine = Eigen::ArrayXd::LinSpaced(180, 0, 179);
  const Eigen::ArrayXd coarse = Eigen::ArrayXd::LinSpaced(9, 10, 170);
  page.plots[3].series = {
      {"exact", fine,
       fine.unaryExpr([](double x) { return pendulum_period(gravity, x * degree); })},
      {"measured", coarse, coarse.unaryExpr([](double x) { return period(x); }), Style::scatter}};
  write_html("pendulum.html", page);
}

}  // namespace

int main() {
  Checks checks;
  const double small = 2 * pi / std::sqrt(g);

  std::puts(
      "The measured period, against the exact one. It grows without bound toward 180 degrees.");
  for (const int degrees : {10, 90, 150, 170, 179}) {
    checks.compare("at " + std::to_string(degrees) + " degrees", period(degrees),
                   pendulum_period(gravity, degrees * degree), degrees <= 150 ? 1e-12 : 1e-9);
  }
  checks.compare("at 0.5 degrees, against 2 pi sqrt(L/g)", period(0.5), small, 1e-5);
  const double square = std::pow(60 * degree, 2);
  checks.compare("at 60 degrees, against the series", period(60),
                 small * (1 + square / 16 + 11 * square * square / 3072), 7e-4);

  std::puts("The relative change of the energy in 20 s, from 90 degrees:");
  checks.compare("RK4", energy_drift<Rk4<>>().first, 0, 2e-13);
  checks.compare("explicit Euler gains", energy_drift<ExplicitEuler<>>().first, 0.0665683, 1e-7);
  checks.compare("semi-implicit Euler stays within", energy_drift<SemiImplicitEuler<>>().second,
                 0.000687352, 1e-9);

  std::puts("Damping with b = 0.2 / s, from 0.5 degrees:");
  auto damped = pendulum(0.5 * degree, 0, 0.2);
  const Angle turn = poincare_section(damped, 20, omega, Crossing::falling).back();
  checks.compare("last turning point over exp(-b t / 2)",
                 theta(turn) / (0.5 * degree * std::exp(-0.1 * turn.time())), 1, 2e-6);

  std::puts("Air drag on a bob of 50 g and 10 cm radius, from 60 degrees:");
  auto light = pendulum(60 * degree, 0, 0, 0.05, 0.1);
  const double back = -theta(poincare_section(light, 1.5, omega).front());
  // Over a half swing the equation is linear in omega^2, which ties each turning point to the last.
  const double k = 1.225 * 0.47 * pi * 0.01 / (2 * 0.05);
  const auto level = [&](double x) {
    return std::exp(-2 * k * x) * (std::cos(x) + 2 * k * std::sin(x));
  };
  std::printf("  It turns at %.4f degrees.\n", back / degree);
  checks.compare("the invariant of that half swing", level(-back), level(60 * degree), 1e-12);

  std::puts("The rod's tension on 1 kg, N:");
  const auto tension_at = [&](double degrees, auto sim) {
    sim.on({.when = [=](const Angle& s) { return theta(s) - degrees * degree; }, .stop = true});
    sim.advance_to(100);
    return rod_tension(sim.state(), 0, gravity);
  };
  for (const int degrees : {60, 30, 0}) {
    checks.compare("from 90 degrees, passing " + std::to_string(degrees),
                   tension_at(degrees, pendulum(90 * degree)), 3 * g * std::cos(degrees * degree),
                   1e-11);
  }
  checks.compare("over the top, from omega^2 = 5 g / L",
                 tension_at(180, pendulum(0, std::sqrt(5 * g))), 0, 1e-10);
  checks.compare("barely over the top: compression",
                 tension_at(180, pendulum(0, std::sqrt(4.01 * g))), -0.99 * g, 1e-10);
  write_page();
  return checks.exit_code();
}
