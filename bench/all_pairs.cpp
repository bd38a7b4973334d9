// One evaluation of gravity between all pairs. An item is an ordered pair.
#include <impetus/impetus.hpp>
#include <problems.hpp>
#include <random>

#include "harness.hpp"
#ifdef HAVE_REBOUND
#include "rebound.hpp"
#endif

using namespace impetus;
using problems::Particle;

namespace {

std::vector<Particle> cloud(int count) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> unit(0.1, 1.1);
  std::vector<Particle> bodies(count);
  for (auto& body : bodies) body = {unit(random), {unit(random), unit(random), unit(random)}, {}};
  return bodies;
}

/// What one would write by hand, with the third law.
[[gnu::noinline]] void plain_loop(const std::vector<Particle>& bodies, double G,
                                  std::vector<problems::Triple>& a) {
  std::fill(a.begin(), a.end(), problems::Triple{});
  for (std::size_t i = 0; i < bodies.size(); ++i) {
    const Particle one = bodies[i];
    problems::Triple sum{};
    for (std::size_t j = 0; j < i; ++j) {
      problems::Triple d{};
      for (int k = 0; k < 3; ++k) d[k] = bodies[j].position[k] - one.position[k];
      const double r2 = d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
      const double pull = G / (r2 * std::sqrt(r2));
      const double toward = pull * bodies[j].mass;
      const double back = pull * one.mass;
      for (int k = 0; k < 3; ++k) {
        sum[k] += toward * d[k];
        a[j][k] -= back * d[k];
      }
    }
    a[i] = sum;
  }
}

template <class S, class F>
void add_ours(const std::string& name, int count, F force, int threads = 1) {
  bench::add(
      name, count * (count - 1.0),
      [=] {
        S state;
        for (const auto& [mass, x, v] : cloud(count)) {
          state.add({.mass = static_cast<typename S::Value>(mass), .position = {x[0], x[1], x[2]}});
        }
        return [state, evaluate = Evaluator(state, force)]() mutable {
          benchmark::DoNotOptimize(evaluate(state).data());
        };
      },
      threads);
}

}  // namespace

int main(int argc, char** argv) {
  // GCC 12 can lose a double that is passed to DoNotOptimize.
  const volatile double unknown = 1.5;
  const double G = unknown;
  const auto gravity = all_pairs(NewtonGravity{.G = G});
  const auto lambda =
      all_pairs([G](const auto& p) { return -G * p.a.mass * p.b.mass * p.inv_r * p.inv_r; });

  for (const int count : {2, 3, 4, 8, 9, 16, 64, 256, 1024, 4096, 8192}) {
    const std::string name = "gravity, N = " + std::to_string(count);
    const double pairs = count * (count - 1.0);
    add_ours<State<double, 3>>(name + "/impetus", count, gravity);
    add_ours<State<double, 3>>(name + "/as a lambda", count, lambda);
    add_ours<State<float, 3>>(name + "/in float", count, gravity);
    if (count >= 256) add_ours<State<double, 3>>(name + "/two threads", count, gravity, 2);
    if (count == 2) add_ours<State<double, 3, 2>>(name + "/fixed size", count, gravity);
    if (count == 8) add_ours<State<double, 3, 8>>(name + "/fixed size", count, gravity);
    bench::add(name + "/plain loop", pairs, [=] {
      return [G, bodies = cloud(count), a = std::vector<problems::Triple>(count)]() mutable {
        plain_loop(bodies, G, a);
      };
    });
#ifdef HAVE_REBOUND
    bench::add(name + "/REBOUND", pairs, [=] {
      return [peer = bench::make_rebound(G, cloud(count))] {
        reb_simulation_update_acceleration(peer.get());
      };
    });
#endif
  }
  return bench::run(argc, argv);
}
