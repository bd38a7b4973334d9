#include "world.hpp"

int main() {
  World world;
  world.sim.edit([](auto& s) { s.remove(0); });
  world.sim.advance_to(2, impetus::every(0.3, [](const auto&) {}));
  return world.sim.state().position(3).x() == 8 && world.sim.energy().total() == 15 ? 0 : 1;
}
