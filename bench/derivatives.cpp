// The derivatives of the Pleiades' end by their start, in space: 42 by 42. Each run prints a line
// of contender, tolerance, error and seconds, which derivatives.py reads. The reference goes to a
// file, for heyoka's program.
#include <fstream>
#include <impetus/impetus.hpp>
#include <iomanip>

#include "costs.hpp"
#include "sweep.hpp"

using namespace impetus;

int main() {
  const auto& system = problems::pleiades;
  State<double, 3> start;
  for (const auto& body : system.bodies)
    start.add({body.mass, Vec3(body.position.data()), Vec3(body.velocity.data())});
  const auto gravity = all_pairs(NewtonGravity{.G = system.G});

  const auto exact =
      sensitivities(cast<long double>(start), gravity, Rkn12{.tolerance = 1e-18}, system.end_time);
  const Eigen::MatrixXd right = exact.to_start.cast<double>();
  std::ofstream("pleiades_matrix.txt") << std::setprecision(17) << right;
  const auto error_of = [&](const Eigen::MatrixXd& found) {
    return (found - right).cwiseAbs().maxCoeff() / right.cwiseAbs().maxCoeff();
  };

  for (const double tolerance : trials::settings(1e-5, 1e-12)) {
    const Adaptive stepper{.tolerance = tolerance};
    double error = 0;
    const auto print = [&](const char* contender, double seconds) {
      std::printf("%s,%g,%g,%g\n", contender, tolerance, error, seconds);
    };
    double plain = 1e9;
    for (int k = 0; k < 100; ++k) {
      Simulation sim{start, gravity, stepper};
      plain = std::min(plain, least_seconds(1, [&] { sim.advance_to(system.end_time); }));
      error =
          (sim.state().positions() - exact.state.positions().cast<double>()).cwiseAbs().maxCoeff();
    }
    print("plain run", plain);
    print("impetus", least_seconds(20, [&] {
            error = error_of(sensitivities(start, gravity, stepper, system.end_time).to_start);
          }));
    print("by dual numbers", least_seconds(2, [&] {
            error = error_of(
                sensitivities(start, [&] { return gravity; }, stepper, system.end_time).to_start);
          }));
  }
}
