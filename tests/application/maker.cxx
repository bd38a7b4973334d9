#include "world.hpp"

World::World() {
  impetus::State<double, 2> state;
  for (int i = 0; i < 5; ++i) state.add({.velocity = {i, 0}});
  sim = impetus::Simulation{state, impetus::NoForce{}, impetus::Rk4{.step = 0.25}};
}
