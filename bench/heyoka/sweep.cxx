// Work against precision for heyoka. It is built by the compiler that heyoka's package was built with.
#include <heyoka/heyoka.hpp>

#include "../equations.hpp"

namespace hy = heyoka;
using System = std::vector<std::pair<hy::expression, hy::expression>>;

namespace {

/// `slot(k)` is the place in the system's state of coordinate k, and `offset` leads to its velocity.
void run(const trials::Problem& problem, const std::string& name, const System& system, auto slot, std::size_t offset) {
  if (!trials::wanted(problem, name)) return;
  trials::Values start(system.size());
  for (std::size_t k = 0; k < problem.q.size(); ++k) {
    start[slot(k)] = problem.q[k];
    start[slot(k) + offset] = problem.v[k];
  }
  // The tolerance only sets the order, which rises by one for each factor of e^2.
  const bool is_long = &problem == &trials::long_run;
  for (const double tolerance : trials::settings(is_long ? 1e-15 : 1e-5, 1e-19, 7.389)) {
    const auto solver = std::make_shared<hy::taylor_adaptive<double>>(
        system, start, hy::kw::tol = tolerance, hy::kw::high_accuracy = tolerance < 1e-17);
    const auto restart = [=] {
      solver->set_time(0);
      std::copy(start.begin(), start.end(), solver->get_state_data());
      return solver.get();
    };
    const auto read = [=](auto* peer, trials::Values& q, trials::Values& v) {
      for (std::size_t k = 0; k < q.size(); ++k) {
        q[k] = peer->get_state()[slot(k)];
        v[k] = peer->get_state()[slot(k) + offset];
      }
    };
    trials::add(problem, name, tolerance, restart, [](auto* peer, double t) { peer->propagate_until(t); }, read);
  }
}

}  // namespace

int main() {
  const auto inverse = [](const hy::expression& r2) { return pow(r2, -0.5); };
  const auto cube = [](const hy::expression& r2) { return pow(r2, -1.5); };
  trials::for_each_equation(inverse, cube, [](const trials::Problem& problem, std::size_t n, auto f) {
    std::vector<hy::expression> y;
    for (std::size_t k = 0; k < 2 * n; ++k) y.emplace_back("y" + std::to_string(k));
    std::vector<hy::expression> slope(y.begin() + n, y.end());
    slope.resize(2 * n);
    f(hy::expression(hy::time), y.data(), &y[n], &slope[n]);
    System system;
    for (std::size_t k = 0; k < 2 * n; ++k) system.emplace_back(y[k], slope[k]);
    run(problem, "heyoka", system, [](std::size_t k) { return k; }, n);
  });

  // Its own model of gravity, which is in three dimensions.
  const auto nbody = [](const trials::Problem& problem, const problems::Gravitating& given) {
    trials::Values masses;
    for (const auto& body : given.bodies) masses.push_back(body.mass);
    const std::size_t dim = problem.q.size() / masses.size();
    run(problem, "heyoka nbody", hy::model::nbody(masses.size(), hy::kw::masses = masses, hy::kw::Gconst = given.G),
        [=](std::size_t k) { return 6 * (k / dim) + k % dim; }, 3);
  };
  nbody(trials::pleiades, problems::pleiades);
  nbody(trials::outer, problems::outer_solar_system);
  nbody(trials::long_run, problems::outer_solar_system);
  return trials::finish();
}
