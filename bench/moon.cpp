// The Sun, Neptune and Triton for 100 orbits of Triton, whose radius is 1/12,700 of Neptune's.
#include <chrono>
#include <cstdio>
#include <impetus/impetus.hpp>
#include <problems.hpp>
#ifdef HAVE_REBOUND
#include "rebound.hpp"
#endif

namespace {

using namespace impetus;

// In AU, solar masses and years / 2 pi, so G = 1.
constexpr double planet = 5.15e-5;
constexpr double radius = 2.37e-3;
constexpr double end = 10.11;

problems::Gravitating moon_system() {
  const double around_sun = 1 / std::sqrt(30.07);
  const double around_planet = std::sqrt(planet / radius);
  return {1,
          {{1, {}, {}},
           {planet, {30.07, 0, 0}, {0, around_sun, 0}},
           {1.08e-8,
            {30.07 + radius, 0, 0},
            {0, around_sun - 0.9 * around_planet, 0.4 * around_planet}}},
          end,
          {}};
}

template <class T>
State<T, 3> start() {
  State<T, 3> state;
  for (const auto& [mass, x, v] : moon_system().bodies)
    state.add({mass, {x[0], x[1], x[2]}, {v[0], v[1], v[2]}});
  return state;
}

/// `run()` returns the moon's place from its planet.
template <class Run>
void print(const char* name, double setting, const Vec3& right, const Run& run) {
  double least = 1e9;
  Vec3 found;
  for (int round = 0; round < 20; ++round) {
    const auto before = std::chrono::steady_clock::now();
    found = run();
    least = std::min(
        least, std::chrono::duration<double>(std::chrono::steady_clock::now() - before).count());
  }
  std::printf("a distant moon, %-8s at %-6g error %.1e of its orbit, %.2f ms\n", name, setting,
              (found - right).norm() / radius, 1e3 * least);
}

}  // namespace

int main() {
  const auto gravity = all_pairs(NewtonGravity{.G = 1});
  Simulation reference{start<long double>(), gravity, GaussLegendre{.step = 2e-3}};
  reference.advance_to(end);
  const Vec3 right = reference.state().separation(2, 1).cast<double>();
  for (const double tolerance : {1e-10, 1e-12, 1e-14, 1e-15, 3e-16, 1e-16}) {
    print("Adaptive", tolerance, right, [&] {
      Simulation sim{start<double>(), gravity, Adaptive{.tolerance = tolerance}};
      sim.advance_to(end);
      return sim.state().separation(2, 1);
    });
  }
#ifdef HAVE_REBOUND
  for (const double epsilon : {1e-7, 1e-8, 1e-9, 1e-10, 1e-11}) {
    print("IAS15", epsilon, right, [&] {
      const auto peer = bench::make_rebound(1, moon_system().bodies);
      static_cast<reb_integrator_ias15_state*>(reb_simulation_set_integrator(peer.get(), "ias15"))
          ->epsilon = epsilon;
      reb_simulation_integrate(peer.get(), end);
      const reb_particle* const p = peer->particles;
      return Vec3(p[2].x - p[1].x, p[2].y - p[1].y, p[2].z - p[1].z);
    });
  }
#endif
}
