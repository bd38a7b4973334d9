// Two classroom exercises in the momentum update: p += F dt, then r += (p / m) dt.
#include <impetus/impetus.hpp>

#include "checks.hpp"

using namespace impetus;

namespace {

template <int Dim>
void print(const char* name, const Vec<double, Dim>& vector) {
  std::printf("    %-14s", name);
  for (const double component : vector) std::printf("%12.6f", component);
  std::puts("");
}

/// Takes one step, and prints the forces at its start and the motion at its end.
template <class Sim>
void step_and_print(Sim& sim) {
  using Vector = decltype(sim.state().position(0));
  const double mass = sim.state().mass(0);
  const auto force_of = [&](const auto& part) -> Vector {
    return mass * accelerations(sim.state(), part).row(0).transpose();
  };
  std::printf("  step from t = %g\n", sim.state().time());
  print("spring force", force_of(term<0>(sim.force())));
  print("weight", force_of(term<1>(sim.force())));
  print("net force", force_of(sim.force()));
  sim.step();
  print("momentum", momentum(sim.state()));
  print("velocity", sim.state().velocity(0));
  print("position", sim.state().position(0));
}

}  // namespace

int main() {
  Checks checks;

  std::puts("10 kg hang from the ceiling on a spring of 40 N/m and 1 m, released at y = -1.5 m.");
  State<double, 1, 1> hanging;
  hanging.add({.mass = 10, .position = {-1.5}});
  Simulation vertical{hanging,
                      tether(0, {0}, Hooke{.stiffness = 40, .rest_length = 1}) +
                          UniformGravity{.acceleration = {-9.8}},
                      SemiImplicitEuler{.step = 0.1}};
  step_and_print(vertical);
  step_and_print(vertical);
  checks.compare("y after two steps", vertical.state().position(0).x(), -1.73088, 1e-14);
  std::puts("  The true motion is then at -1.653931: a step of 0.1 s is coarse.");
  std::puts(
      "  A textbook page prints -1.23 m: it takes 10 x 9.8 as 9.8, and drops dt in r += v dt.");

  std::puts("\n1.4 kg on a spring of 120 N/m and 0.5 m, in three dimensions.");
  State<double, 3, 1> thrown;
  thrown.add({.mass = 1.4, .position = {-0.3, 0.7, 0.2}, .velocity = {1.2, 0.8, -0.2}});
  Simulation spatial{thrown,
                     tether(0, {0, 0, 0}, Hooke{.stiffness = 120, .rest_length = 0.5}) +
                         UniformGravity{.acceleration = {0, -9.8, 0}},
                     SemiImplicitEuler{.step = 0.005}};
  step_and_print(spatial);
  const Vec3 v = spatial.state().velocity(0);
  checks.compare("v_x", v.x(), 1.246928489785592, 1e-14);
  checks.compare("v_y", v.y(), 0.6415001905002857, 1e-14);
  checks.compare("v_z", v.z(), -0.2312856598570612, 1e-14);
  std::puts(
      "  The page prints (1.2458, 0.7421, -0.2579): its spring force is 2.3% low, it adds the");
  std::puts("  weight with the wrong sign, and it updates z with the force along y.");
  return checks.exit_code();
}
