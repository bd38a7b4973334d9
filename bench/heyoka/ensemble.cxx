// The ensemble of pendulums.hpp in heyoka's batch mode. Its compile time is not counted.
#include <heyoka/heyoka.hpp>

#include "../pendulums.hpp"

int main() {
  namespace hy = heyoka;
  const auto [x, v] = hy::make_vars("x", "v");
  for (const unsigned width : {8U, 16U, 32U}) {
    for (const double tolerance : {1e-8, 1e-9}) {
      hy::taylor_adaptive_batch<double> solver(
          {prime(x) = v, prime(v) = hy::par[0] * cos(pendulums::frequency * hy::time) - sin(x) - 0.5 * v},
          std::vector<double>(2 * width), width, hy::kw::tol = tolerance);
      pendulums::report("heyoka in batches of " + std::to_string(width), tolerance, [&] {
        std::vector<double> angles(pendulums::count);
        for (int first = 0; first < pendulums::count; first += width) {
          solver.set_time(0.0);
          for (unsigned k = 0; k < width; ++k) {
            solver.get_state_data()[k] = pendulums::start;
            solver.get_state_data()[width + k] = 0;
            solver.get_pars_data()[k] = pendulums::amplitude(first + k);
          }
          solver.propagate_until(pendulums::end);
          std::copy_n(solver.get_state_data(), width, &angles[first]);
        }
        return angles;
      });
    }
  }
}
