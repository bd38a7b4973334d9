// What an application pays for hiding types, and for changing an input in each frame. An item is a
// frame.
#include <crowds.hpp>
#include <impetus/impetus.hpp>
#include <memory>

#include "harness.hpp"

using namespace impetus;
using crowds::Space;

namespace {

/// Each frame is a call of its own. All repetitions do the same frames, from a copy.
template <class F, class Options>
void add_hidden(const std::string& name, const Space& state, const F& force, Options stepper) {
  constexpr int frames = 200;
  const auto add = [&](const char* contender, auto start) {
    bench::add(name + ", N = " + std::to_string(state.size()) + contender, frames, [=] {
      return [=] {
        auto sim = start;
        for (int frame = 0; frame < frames; ++frame) sim.step();
      };
    });
  };
  add("/impetus", Simulation{state, force, stepper});
  add("/hidden types",
      AnySimulation<double, 3>(Simulation{state, AnyForce<double, 3>(force), stepper}));
}

void add_inputs() {
  const std::string name = "a frame of 10,976 atoms/";
  const auto melt = neighbors(2.5, LennardJones{.epsilon = 1, .sigma = 1}, {.skin = 0.3});
  const auto add = [&](const char* contender, auto field, auto change) {
    bench::add(name + contender, 20, [=] {
      Simulation sim{crowds::crystal(14, 0.8442, 1.44), melt + field,
                     VelocityVerlet{.step = 0.005}};
      sim.step(50);
      return [=]() mutable {
        for (int frame = 0; frame < 20; ++frame) {
          change(sim, frame / 1e3);
          sim.step();
        }
      };
    });
  };
  const UniformGravity weight{.acceleration = {0, 0, 0}};
  add("impetus", weight, [](auto& /*sim*/, double /*input*/) {});
  add("edit_force", weight, [](auto& sim, double input) {
    sim.edit_force([&](auto& force) { term<1>(force).acceleration = {input, 0, 0}; });
  });
  const auto push = std::make_shared<double>(0);
  add("captured input", per_body([push](const auto&) { return vec(*push, 0, 0); }),
      [push](auto& /*sim*/, double input) { *push = input; });
}

}  // namespace

int main(int argc, char** argv) {
  for (const int count : {64, 512}) {
    const Space cluster = crowds::plummer_sphere(count);
    const auto gravity = all_pairs(NewtonGravity{.G = 1, .softening = 0.05});
    add_hidden("gravity, Verlet", cluster, gravity, VelocityVerlet{.step = 1e-3});
    if (count == 64) add_hidden("gravity, Adaptive", cluster, gravity, Adaptive{});

    Space chain;
    std::vector<Bond> links;
    for (int i = 0; i < count; ++i) {
      chain.add({.position = {i, 0, 0}, .pinned = i == 0});
      if (i > 0) links.push_back({i - 1, i});
    }
    const auto hanging = bonds(links, Hooke{.stiffness = 1e3, .rest_length = 1}) +
                         UniformGravity{.acceleration = {0, -9.8, 0}} +
                         ViscousDrag{.coefficient = 0.1};
    add_hidden("chain, Verlet", chain, hanging, VelocityVerlet{.step = 1e-3});
    add_hidden("chain, Rk4", chain, hanging, Rk4{.step = 1e-3});
    if (count == 64) add_hidden("chain, Adaptive", chain, hanging, Adaptive{});
  }
  add_inputs();
  return bench::run(argc, argv);
}
