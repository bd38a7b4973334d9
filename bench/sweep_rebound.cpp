// Work against precision for REBOUND's IAS15, and on the long run for WHFast.
#include "rebound.hpp"
#include "sweep.hpp"

namespace {

void run(const trials::Problem& problem, const problems::Gravitating& system,
         const std::string& name, const trials::Values& settings, auto configure) {
  if (!trials::wanted(problem, name)) return;
  for (const double setting : settings) {
    const auto start = [=] {
      auto peer = bench::make_rebound(system.G, system.bodies);
      if (system.bodies.back().mass == 0) peer->N_active = 1;
      configure(*peer, setting);
      return peer;
    };
    const auto read = [=, &problem](const bench::Rebound& peer, trials::Values& q,
                                    trials::Values& v) {
      const std::size_t first = &problem == &trials::kepler ? 1 : 0;
      const std::size_t dim = q.size() / (system.bodies.size() - first);
      for (std::size_t k = 0; k < q.size(); ++k) {
        const reb_particle& p = peer->particles[first + k / dim];
        q[k] = std::array{p.x, p.y, p.z}[k % dim];
        v[k] = std::array{p.vx, p.vy, p.vz}[k % dim];
      }
    };
    trials::add(
        problem, name, setting, start,
        [](auto& peer, double t) { reb_simulation_integrate(peer.get(), t); }, read);
  }
}

}  // namespace

int main() {
  const auto ias15 = [](reb_simulation& peer, double epsilon) {
    static_cast<reb_integrator_ias15_state*>(reb_simulation_set_integrator(&peer, "ias15"))
        ->epsilon = epsilon;
  };
  // Its most accurate form: the lazy implementer's kernel, with correctors of order 17.
  const auto whfast = [](reb_simulation& peer, double step) {
    auto* method =
        static_cast<reb_integrator_whfast_state*>(reb_simulation_set_integrator(&peer, "whfast"));
    method->corrector = 17;
    method->kernel = static_cast<decltype(method->kernel)>(3);
    method->safe_mode = 0;
    peer.dt = step;
  };
  const problems::Gravitating kepler{
      1, {{1, {}, {}}, {0, {0.1, 0, 0}, {0, trials::kepler.v[1], 0}}}, 0, {}};
  const auto epsilons = trials::settings(1e-2, 1e-11, 1.778);
  run(trials::pleiades, problems::pleiades, "IAS15", epsilons, ias15);
  run(trials::outer, problems::outer_solar_system, "IAS15", epsilons, ias15);
  run(trials::kepler, kepler, "IAS15", epsilons, ias15);
  run(trials::long_run, problems::outer_solar_system, "IAS15", trials::settings(1e-3, 1e-7, 3.16),
      ias15);
  run(trials::long_run, problems::outer_solar_system, "WHFast", trials::settings(150, 30, 1.15),
      whfast);
  return trials::finish();
}
