// Lists, trees and hard spheres. An item is a body, or for the chain a bond and for the gas an
// impact.
#include <crowds.hpp>
#include <impetus/impetus.hpp>

#include "harness.hpp"

using namespace impetus;
using crowds::Space;

namespace {

template <class F>
auto evaluation(const Space& state, const F& force) {
  return [state, evaluate = Evaluator(state, force)]() mutable {
    benchmark::DoNotOptimize(evaluate(state).data());
  };
}

/// The same run as melt.lammps, set-up included.
void add_melt(const std::string& contender, int cells, int threads = 1) {
  bench::add(
      "Lennard-Jones melt, N = 32000/" + contender, 4.0 * cells * cells * cells,
      [=] {
        return [state = crowds::crystal(cells, 0.8442, 1.44)] {
          Simulation sim{state,
                         neighbors(2.5, LennardJones{.epsilon = 1, .sigma = 1}, {.skin = 0.3}),
                         VelocityVerlet{.step = 0.005}};
          sim.step(100);
        };
      },
      threads);
}

template <class F>
void add_sphere(const std::string& name, int count, F force, int threads = 1) {
  bench::add(
      name, count, [=] { return evaluation(crowds::plummer_sphere(count), force); }, threads);
}

struct Chain {
  Space state;
  std::vector<Bond> pairs;
  std::vector<Hooke<>> springs;

  explicit Chain(Index links) {
    std::mt19937 random(1);
    std::uniform_real_distribution<double> unit(0.5, 1.5);
    for (Index i = 0; i <= links; ++i) {
      state.add(
          {.mass = unit(random), .position = {static_cast<double>(i), unit(random), unit(random)}});
      if (i == 0) continue;
      pairs.push_back({i - 1, i});
      springs.push_back({unit(random), unit(random)});
    }
  }
};

auto springs_by_hand(const Chain& chain) {
  using Rows = Eigen::Matrix<double, Dynamic, 3, Eigen::RowMajor>;
  return [chain, x = Rows(chain.state.positions()), a = Rows(chain.state.size(), 3),
          inverse_mass = chain.state.masses().cwiseInverse().eval()]() mutable {
    a.setZero();
    for (std::size_t k = 0; k < chain.pairs.size(); ++k) {
      const auto [i, j] = chain.pairs[k];
      std::array<double, 3> d{};
      for (int axis = 0; axis < 3; ++axis) d[axis] = x(i, axis) - x(j, axis);
      const double r = std::sqrt(d[0] * d[0] + d[1] * d[1] + d[2] * d[2]);
      const double push = chain.springs[k].stiffness * (chain.springs[k].rest_length - r) / r;
      const double on_i = push * inverse_mass[i];
      const double on_j = push * inverse_mass[j];
      for (int axis = 0; axis < 3; ++axis) {
        a(i, axis) += on_i * d[axis];
        a(j, axis) -= on_j * d[axis];
      }
    }
  };
}

/// About five impacts for each sphere, set-up included.
void add_gas(int cells) {
  const Space state = crowds::crystal(cells, 0.4, 1, 0.5);
  auto run = [state] {
    return Simulation{state, NoForce{}, VelocityVerlet{.step = 0.1}, Collisions{}}.advance_to(2);
  };
  bench::add("hard spheres, N = " + std::to_string(state.size()) + "/impetus",
             static_cast<double>(run().impacts), [=] { return run; });
}

}  // namespace

int main(int argc, char** argv) {
  add_melt("impetus", 20);
  add_melt("two threads", 20, 2);
  add_melt("at N = 318028", 43);

  const NewtonGravity gravity{.G = 1};
  add_sphere("Plummer sphere, N = 100000/impetus", 100'000, multipole(gravity));
  add_sphere("Plummer sphere, N = 100000/two threads", 100'000, multipole(gravity), 2);
  add_sphere("Plummer sphere, N = 100000/at N = 1000000", 1'000'000, multipole(gravity));
  for (const int count : {1500, 3000, 6000, 12'000, 24'000}) {
    const std::string name = "Plummer sphere, N = " + std::to_string(count);
    add_sphere(name + "/impetus", count, multipole(gravity));
    add_sphere(name + "/tolerance 1e-6", count, multipole(gravity, {.tolerance = 1e-6}));
    add_sphere(name + "/all_pairs", count, all_pairs(gravity));
  }

  for (const int links : {10'000, 1'000'000}) {
    const std::string name = "chain of " + std::to_string(links) + " springs";
    bench::add(name + "/impetus", links, [=] {
      const Chain chain(links);
      return evaluation(chain.state, bonds(chain.pairs, chain.springs));
    });
    bench::add(name + "/by hand", links, [=] { return springs_by_hand(Chain(links)); });
  }

  for (const int cells : {6, 14, 29}) add_gas(cells);
  return bench::run(argc, argv);
}
