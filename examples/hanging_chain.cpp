// A chain of stiff springs hangs between two pins. Drag brings it to rest, on a catenary.
#include <impetus/impetus.hpp>
#include <impetus/io/page.hpp>

#include "checks.hpp"

using namespace impetus;

constexpr int links = 40;
constexpr double length = 2;      // m
constexpr double density = 0.5;   // kg/m
constexpr double rigidity = 5e3;  // The tension that would double its length, N.
constexpr double g = 9.81;

/// The elastic catenary of parameter a, at the unstretched length s from its lowest point.
Vec2 catenary(double s, double a = 0.5) {
  const double strain = density * g / rigidity;
  return {a * std::asinh(s / a) + strain * a * s, std::hypot(a, s) - a + strain * s * s / 2};
}

int main() {
  // It starts as a V between the ends of that curve.
  const double link = length / links;
  const Vec2 end = catenary(length / 2);
  const double depth = std::sqrt(length * length / 4 - end.x() * end.x());
  State<double, 2> chain;
  std::vector<Bond> pairs;
  Scene scene;
  Eigen::MatrixX2d curve(links + 1, 2);
  for (int i = 0; i <= links; ++i) {
    const double along = 2.0 * i / links - 1;
    curve.row(i) = catenary(along * length / 2);
    chain.add({.mass = density * link,
               .position = {along * end.x(), end.y() - depth * (1 - std::abs(along))},
               .radius = 0.01,
               .pinned = i == 0 || i == links});
    if (i == 0) continue;
    pairs.push_back({i - 1, i});
    scene.rods.push_back({.body = i - 1, .to = i});
  }

  const auto force = bonds(pairs, Hooke{.stiffness = rigidity / link, .rest_length = link}) +
                     UniformGravity{.acceleration = {0, -g}} +
                     ViscousDrag{.coefficient = 3 * density * link};
  Simulation sim{chain, force, VelocityVerlet{.step = 2.5e-4}};
  Recorder recorder{chain};
  sim.advance_to(8, every(0.02, recorder));

  Checks checks;
  const Eigen::MatrixX2d found = sim.state().positions();
  checks.compare("height of the lowest point, m", found(links / 2, 1), 0, 3e-4);
  checks.compare("largest distance from the catenary, m",
                 (found - curve).rowwise().norm().maxCoeff(), 0, 3e-4);
  checks.compare("kinetic energy, J", sim.energy().kinetic, 0, 1e-9);

  write_html("hanging_chain.html",
             {.title = "A hanging chain",
              .text = "Forty links fall from a V into the curve of a continuous chain.",
              .animations = {{recorder, scene}},
              .plots = {{"At rest",
                         {"x", "m"},
                         {"y", "m"},
                         {{"catenary", curve.col(0), curve.col(1)},
                          {"chain", found.col(0), found.col(1), Style::scatter}}}}});
  return checks.exit_code();
}
