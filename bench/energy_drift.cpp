// The energy error of Gauss-Legendre at a fixed step, over a million orbits of eccentricity 0.5.
// A random walk grows 3.2 times in each decade, and a drift 10 times.
#include <cstdio>
#include <impetus/impetus.hpp>
#include <numbers>

using namespace impetus;

int main() {
  constexpr int members = 8;
  constexpr int decades = 4;
  constexpr double period = 2 * std::numbers::pi;
  std::array<double, decades> squares{};
  for (int member = 0; member < members; ++member) {
    State<double, 2, 1> center;
    center.add({.pinned = true});
    State<double, 2, 1> state;
    state.add(body_in_orbit(center, 0, 1, {1, 0.5, 0, 0, 0.7 * member, std::numbers::pi}, 1));
    Simulation sim{state, tether(0, {0, 0}, NewtonGravity{.G = 1}),
                   GaussLegendre{.step = period / 32}};
    const double energy = sim.energy().total();
    for (int k = 0; k < decades; ++k) {
      sim.advance_to(std::pow(10, k + 3) * period);
      squares[k] += std::pow(sim.energy().total() / energy - 1, 2) / members;
    }
  }
  std::printf("\nRelative energy error of GaussLegendre at 32 steps an orbit, rms of %d orbits\n",
              members);
  for (int k = 0; k < decades; ++k)
    std::printf("after 1e%d revolutions: %.1e\n", k + 3, std::sqrt(squares[k]));
}
