#include <impetus/impetus.hpp>

int main() {
  impetus::State<double, 2, 3> state;
  state.add({.pinned = true});
  state.add({.mass = 0, .position = {1, 0}, .velocity = {0, 1}});
  impetus::Simulation sim{state, all_pairs(impetus::NewtonGravity{.G = 1}),
                          impetus::Rk4{.step = 1e-2}};
  sim.advance_to(1);
  return std::abs(sim.state().position(1).x() - std::cos(1.0)) < 1e-9 ? 0 : 1;
}
