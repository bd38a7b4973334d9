// A ball is dropped from 1 m. It bounces infinitely often in 4.06 s, and then lies on the floor.
#include <impetus/impetus.hpp>
#include <impetus/io/page.hpp>

#include "checks.hpp"

using namespace impetus;

int main() {
  constexpr double g = 9.81;
  constexpr double e = 0.8;
  constexpr double radius = 0.05;
  State<double, 1, 1> state;
  state.add({.position = {1 + radius}, .radius = radius});

  std::vector<double> times;
  Simulation sim{
      state, UniformGravity{.acceleration = {-g}}, Adaptive{},
      Collisions{.restitution = e,
                 .walls = {{.normal = {1}}},
                 .on_impact = [&](const Impact<>& impact) { times.push_back(impact.time); }}};
  Ledger ledger{sim};
  Recorder recorder{state, {{"energy", "J", [&](const auto&) { return sim.energy().total(); }}}};
  sim.advance_to(5, ledger, every(0.005, recorder));
  const Eigen::ArrayXd heights = recorder.positions(0).array() - radius;

  Checks checks;
  const double fall = std::sqrt(2 / g);
  for (const int n : {1, 2, 3, 10, 30}) {
    checks.compare("time of impact " + std::to_string(n), times.at(n - 1),
                   fall * (1 + 2 * e * (1 - std::pow(e, n - 1)) / (1 - e)), 1e-10);
  }
  checks.compare("time of the last one", times.back(), fall * (1 + e) / (1 - e), 1e-4);
  const std::array right{
      1.0, 0.4680044525260363, 0.2607417283270572, 0.06870746096576572, 7.767499142788777e-05, 0.0};
  for (std::size_t t = 1; t < right.size(); ++t) {
    checks.compare("height at " + std::to_string(t) + " s", heights(200 * static_cast<Index>(t)),
                   right[t], 1e-12);
  }
  checks.compare("speed at 5 s", sim.state().velocity(0)[0], 0, 0);
  checks.compare("energy lost in impacts", ledger.lost_in_impacts(), g, 1e-12);

  const Scene scene{.walls = {{.normal = {0, 1}}},
                    .place = [](const auto& q, Index i) { return Vec2{0, q(i)}; }};
  write_html("bouncing_ball.html",
             {.title = "A bouncing ball",
              .text = "It keeps 80% of its speed at each impact, and is at rest after 4.06 s.",
              .animations = {{recorder, scene}},
              .plots = {{"Height", time_axis(), {"height", "m"}, {{"", recorder.times(), heights}}},
                        {"Energy",
                         time_axis(),
                         {"energy", "J"},
                         {{"", recorder.times(), recorder.values("energy")}}}}});
  return checks.exit_code();
}
