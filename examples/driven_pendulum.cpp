// theta'' = -sin theta - theta' / 2 + A cos(2 t / 3), seen once in each period of the drive.
// As A grows, one point becomes two, and then a strange attractor.
#include <impetus/impetus.hpp>
#include <impetus/io/page.hpp>
#include <numbers>
#include <set>

#include "checks.hpp"

using namespace impetus;
using std::numbers::pi;

namespace {

constexpr double period = 3 * pi;

auto pendulum(double amplitude) {
  State<double, 1, 1> state;
  state.add({.position = {0.2}, .radius = 0.08});
  return Simulation{state,
                    PendulumGravity{.g = 1, .length = 1} + ViscousDrag{.coefficient = 0.5} +
                        PeriodicDrive{.amplitude = {amplitude}, .angular_frequency = 2.0 / 3}};
}

/// Points (theta, omega) of the Poincare section, after 100 periods in which the start is
/// forgotten.
std::vector<Vec2> section(double amplitude, int count) {
  auto sim = pendulum(amplitude);
  sim.advance_to(100 * period);
  std::vector<Vec2> points;
  for (const auto& s : poincare_section(sim, (99 + count) * period, period)) {
    points.emplace_back(std::remainder(s.position(0)[0], 2 * pi), s.velocity(0)[0]);
  }
  return points;
}

double distinct(const std::vector<Vec2>& points) {
  std::set<std::pair<long, long>> cells;
  for (const Vec2& p : points) cells.emplace(std::lround(1e5 * p.x()), std::lround(1e5 * p.y()));
  return static_cast<double>(cells.size());
}

Series dots(const char* name, const std::vector<Vec2>& points, Index count) {
  const Eigen::Map<const Eigen::Matrix2Xd> columns(points[0].data(), 2, count);
  return {name, columns.row(0), columns.row(1), Style::scatter};
}

}  // namespace

int main() {
  Checks checks;
  std::puts("A = 0.9: period 1");
  const auto one = section(0.9, 100);
  checks.compare("distinct points among 100", distinct(one), 1, 0);
  checks.compare("theta", one[0].x(), -0.560228329065075, 1e-8);
  checks.compare("omega", one[0].y(), 1.9335855133168072, 1e-8);

  std::puts("A = 1.07: period 2");
  const auto two = section(1.07, 100);
  checks.compare("distinct points among 100", distinct(two), 2, 0);
  checks.compare("theta after an even number of periods", two[0].x(), -2.2076947449637117, 1e-7);
  checks.compare("theta after an odd number", two[1].x(), -2.4769932255586, 1e-7);

  std::puts("A = 1.2: chaos");
  const auto many = section(1.2, 5000);
  checks.compare("distinct points among 5,000", distinct(many), 5000, 50);
  const auto [low, high] = std::ranges::minmax(many, {}, [](const Vec2& p) { return p.y(); });
  checks.compare("least omega", low.y(), -0.32, 0.02);
  checks.compare("greatest omega", high.y(), 2.22, 0.02);

  const Axis angle{"angle", "rad"};
  const Axis spin{"angular velocity", "rad/s"};
  Page page{
      .title = "The driven pendulum",
      .text =
          "The section shows the pendulum once in each period of the drive, whose amplitude is A.",
      .plots = {{"Poincaré section",
                 angle,
                 spin,
                 {dots("A = 1.2", many, 5000), dots("A = 0.9", one, 1), dots("A = 1.07", two, 2)}},
                {"Angle", time_axis(), angle}}};
  for (const auto& [title, amplitude] :
       {std::pair{"A = 1.2", 1.2}, {"A = 0.9", 0.9}, {"A = 1.07", 1.07}}) {
    auto sim = pendulum(amplitude);
    Recorder recorder{sim.state()};
    sim.advance_to(12 * period, every(0.05, recorder));
    const auto bob = [](const auto& q, Index i) { return Vec2{std::sin(q(i)), -std::cos(q(i))}; };
    page.animations.push_back(
        {recorder, {.title = title, .rods = {{.body = 0}}, .trail = 1, .place = bob}});
    page.plots[1].series.push_back({title, recorder.times(), recorder.positions(0)});
  }
  write_html("driven_pendulum.html", page);
  write_svg("poincare_section.svg", page.plots[0]);
  return checks.exit_code();
}
