// A force from its potential, against the same force derived by hand. An item is a pair or a body.
#include <crowds.hpp>
#include <impetus/impetus.hpp>

#include "harness.hpp"

using namespace impetus;

namespace {

template <class Derived, class ByHand>
void add_both(const std::string& name, double items, Derived derived, ByHand by_hand) {
  const auto add = [&](const std::string& contender, auto force) {
    bench::add(name + contender, items, [=] {
      const auto state = crowds::plummer_sphere(1024, 0.9);
      return [state, evaluate = Evaluator(state, force)]() mutable {
        benchmark::DoNotOptimize(evaluate(state).data());
      };
    });
  };
  add("/impetus", derived);
  add("/by hand", by_hand);
}

}  // namespace

int main(int argc, char** argv) {
  const auto pairs = [](const std::string& name, auto potential, auto law) {
    add_both("from_potential, " + name, 1024 * 1023, all_pairs(from_potential(potential)),
             all_pairs(law));
  };
  pairs(
      "gravity", [](const auto& p) { return -p.a.mass * p.b.mass * p.inv_r; },
      [](const auto& p) { return -p.a.mass * p.b.mass * p.inv_r * p.inv_r; });
  pairs(
      "Yukawa", [](const auto& p) { return p.a.mass * p.b.mass * exp(-p.r) * p.inv_r; },
      [](const auto& p) {
        return p.a.mass * p.b.mass * exp(-p.r) * (1 + p.r) * p.inv_r * p.inv_r;
      });
  pairs(
      "Lennard-Jones", [](const auto& p) { return 4 * (pow(p.inv_r, 12) - pow(p.inv_r, 6)); },
      [](const auto& p) { return (48 * pow(p.inv_r, 6) - 24) * pow(p.inv_r, 6) * p.inv_r; });

  const auto bodies = [](const std::string& name, auto potential, auto law) {
    add_both("from_potential, " + name, 1024, per_body(from_potential(potential)), per_body(law));
  };
  bodies(
      "quartic well", [](const auto& b) { return pow(b.position.squaredNorm(), 2) / 4; },
      [](const auto& b) { return (-b.position.squaredNorm() * b.position).eval(); });
  bodies(
      "galactic halo", [](const auto& b) { return b.mass * log(1 + b.position.squaredNorm()) / 2; },
      [](const auto& b) { return (-b.mass / (1 + b.position.squaredNorm()) * b.position).eval(); });
  return bench::run(argc, argv);
}
