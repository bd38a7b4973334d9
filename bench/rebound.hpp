#pragma once

#include <memory>
#include <problems.hpp>

// The header is C, and uses a keyword that C++ lacks.
#define restrict __restrict
extern "C" {
#include <rebound.h>
}
#undef restrict

namespace bench {

using Rebound = std::shared_ptr<reb_simulation>;

inline Rebound make_rebound(double G, const std::vector<problems::Particle>& bodies) {
  Rebound simulation(reb_simulation_create(), reb_simulation_free);
  simulation->G = G;
  for (const auto& [mass, x, v] : bodies) {
    reb_particle particle{};
    particle.m = mass;
    particle.x = x[0];
    particle.y = x[1];
    particle.z = x[2];
    particle.vx = v[0];
    particle.vy = v[1];
    particle.vz = v[2];
    reb_simulation_add(simulation.get(), particle);
  }
  return simulation;
}

}  // namespace bench
