// Symmetries and conservation laws, on seeded random systems.
#include "naive.hpp"

namespace {

using Few = State<double, 3, 12>;

/// Lengths, times and masses in units that are this many times smaller.
struct Units {
  double length = 1;
  double time = 1;
  double mass = 1;
};

/// A ring of springs through the bodies in the given order, with gravity and charges.
template <class S>
auto system_of(const Few& state, const std::vector<Index>& order, const Units& u = {}) {
  std::vector<Bond> ring;
  ring.reserve(order.size());
  for (std::size_t k = 0; k < order.size(); ++k)
    ring.push_back({order[k], order[(k + 1) % order.size()]});
  const double cube = u.length * u.length * u.length / (u.time * u.time);
  const auto force =
      bonds(ring, Hooke{.stiffness = u.mass / (u.time * u.time), .rest_length = u.length / 2}) +
      all_pairs(NewtonGravity{.G = cube / u.mass, .softening = 0.4 * u.length}) +
      all_pairs(Coulomb{.k = cube * u.mass, .softening = 0.3 * u.length});
  if constexpr (requires(S stepper) { stepper.step; }) {
    return Simulation{state, force, S{.step = u.time / 256}};
  } else {
    return Simulation{state, force, S{.tolerance = 1e-12}};
  }
}

}  // namespace

TEST_SUITE_BEGIN("accuracy");

TEST_CASE_TEMPLATE("Random systems keep the symmetries and the conserved quantities of mechanics" *
                       slow,
                   S, Symplectic6<>, Dopri5<>) {
  for (unsigned seed = 1; seed <= 20; ++seed) {
    CAPTURE(seed);
    const Index count = 3 + seed % 10;
    const Few start = random_state<Few>(count, seed);
    std::vector<Index> order(count);
    std::iota(order.begin(), order.end(), 0);
    auto sim = system_of<S>(start, order);
    const double energy = sim.energy().total();
    sim.advance_to(1);
    const Few end = sim.state();
    CHECK(sim.energy().total() == near(energy, 1e-8));
    CHECK((momentum(end) - momentum(start)).norm() < 1e-12);
    CHECK((angular_momentum(end) - angular_momentum(start)).norm() < 1e-9);

    sim.edit([&](Few& s) {
      for (Index i = 0; i < count; ++i) s.set_velocity(i, -s.velocity(i));
    });
    sim.advance_to(2);
    CHECK(mismatch(sim.state().positions(), start.positions()) < 1e-9);

    // The same system, turned, moved, boosted, relabeled and in other units.
    std::mt19937 random(seed);
    std::uniform_real_distribution<double> unit(-1, 1);
    const auto vector = [&] { return Vec3{unit(random), unit(random), unit(random)}; };
    const Eigen::AngleAxisd turn(3 * unit(random), vector().normalized());
    const Vec3 shift = vector();
    const Vec3 boost = vector();
    const Units u{std::pow(10, 15 * unit(random)), std::pow(10, 15 * unit(random)),
                  std::pow(10, 25 * unit(random))};
    std::shuffle(order.begin(), order.end(), random);
    Few other = start;
    for (Index i = 0; i < count; ++i) {
      other.set_mass(order[i], u.mass * start.mass(i));
      other.set_charge(order[i], start.charge(i));
      other.set_position(order[i], u.length * (turn * start.position(i) + shift));
      other.set_velocity(order[i], u.length / u.time * (turn * start.velocity(i) + boost));
    }
    auto twin = system_of<S>(other, order, u);
    twin.advance_to(u.time);
    for (Index i = 0; i < count; ++i) {
      CHECK((twin.state().position(order[i]) / u.length - (turn * end.position(i) + shift + boost))
                .norm() < 1e-9);
    }
  }
}

TEST_SUITE_END();
