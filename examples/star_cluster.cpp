// A Plummer sphere of 2,000 stars, by the fast multipole method. It stays in virial equilibrium:
// twice its kinetic energy balances its potential energy.
#include <impetus/impetus.hpp>
#include <impetus/io/page.hpp>

#include "checks.hpp"
#include "crowds.hpp"

using namespace impetus;
using crowds::Space;

double half_mass_radius(const Space& stars) {
  Eigen::VectorXd radii =
      (stars.positions().rowwise() - center_of_mass(stars).transpose()).rowwise().norm();
  std::nth_element(radii.begin(), radii.begin() + radii.size() / 2, radii.end());
  return radii[radii.size() / 2];
}

int main() {
  // G, the mass and the scale radius are 1, so a star crosses the cluster in a time of about 6.
  const Space stars = crowds::plummer_sphere(2000, 0.98);
  const auto gravity = multipole(NewtonGravity{.G = 1, .softening = 0.05}, {.tolerance = 1e-3});
  Simulation sim{stars, gravity, VelocityVerlet{.step = 0.025}};

  const auto virial = [&](const Space& s) {
    const auto [kinetic, potential] = energy(s, gravity);
    return -2 * kinetic / potential;
  };
  Recorder recorder{stars,
                    {{"virial ratio", "", virial}, {"half-mass radius", "", half_mass_radius}}};
  const double start = sim.energy().total();
  sim.advance_to(18, every(0.2, recorder));

  Checks checks;
  const Eigen::VectorXd ratio = recorder.values("virial ratio");
  const Eigen::VectorXd radius = recorder.values("half-mass radius");
  checks.compare("mean of -2 K / W", ratio.mean(), 1, 0.02);
  checks.compare("its largest departure from 1", (ratio.array() - 1).abs().maxCoeff(), 0, 0.08);
  checks.compare("half-mass radius at the end", radius[radius.size() - 1],
                 1 / std::sqrt(std::cbrt(4) - 1), 0.15);
  checks.compare("energy", sim.energy().total(), start, 1e-4);
  checks.compare("change of momentum", (momentum(sim.state()) - momentum(stars)).norm(), 0, 1e-14);

  write_html(
      "star_cluster.html",
      {.title = "A star cluster",
       .text = "Every star moves, and the cluster keeps its shape. Lengths are in scale radii.",
       .animations = {{recorder, {.length_unit = ""}}},
       .plots = {{"Equilibrium",
                  time_axis(""),
                  {"value"},
                  {{"-2 K / W", recorder.times(), ratio},
                   {"half-mass radius", recorder.times(), radius}}}},
       .time_unit = ""});
  return checks.exit_code();
}
