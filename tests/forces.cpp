// What every built-in force promises. A new force joins by a case here and an entry in the list.
#include "support.hpp"

namespace {

constexpr Index assorted = 11;

// Each case makes its force from a parameter k of any scalar type, and gives the force on body i
// by the textbook's formula.

template <class Formula>
Vec3 sum_over_others(const Space& s, Index i, Formula force_between) {
  Vec3 sum = Vec3::Zero();
  for (Index j = 0; j < s.size(); ++j) {
    if (j != i) sum += force_between(j, Vec3(s.position(i) - s.position(j)));
  }
  return sum;
}

std::vector<Bond> chain() {
  std::vector<Bond> list;
  for (Index i = 1; i < assorted; ++i) list.push_back({i - 1, i});
  return list;
}

struct AnchoredSpring {
  template <class S>
  static auto make(S k) {
    return tether(3, {1, 2, 3}, Hooke<S>{.stiffness = k, .rest_length = 0.5});
  }
  static Vec3 force(const Space& s, Index i, double k) {
    const Vec3 d = s.position(i) - Vec3{1, 2, 3};
    return (i == 3 ? -k * (d.norm() - 0.5) : 0) * d.normalized();
  }
};

struct BondedSprings {
  static constexpr bool internal = true;
  template <class S>
  static auto make(S k) {
    return bonds(chain(), Hooke<S>{.stiffness = 3, .rest_length = k});
  }
  static Vec3 force(const Space& s, Index i, double k) {
    return sum_over_others(s, i, [&](Index j, const Vec3& d) -> Vec3 {
      return (std::abs(i - j) == 1 ? -3 * (d.norm() - k) : 0) * d.normalized();
    });
  }
};

struct BondedDampers {
  static constexpr bool internal = true;
  static constexpr bool dissipative = true;
  template <class S>
  static auto make(S k) {
    return bonds(chain(), Damper<S>{.coefficient = k});
  }
  static Vec3 force(const Space& s, Index i, double k) {
    return sum_over_others(s, i, [&](Index j, const Vec3& d) -> Vec3 {
      const double opening = (s.velocity(i) - s.velocity(j)).dot(d.normalized());
      return (std::abs(i - j) == 1 ? -k * opening : 0) * d.normalized();
    });
  }
};

struct Weight {
  template <class S>
  static auto make(S k) {
    return UniformGravity<S>{.acceleration = {1, -k, 2}};
  }
  static Vec3 force(const Space& s, Index i, double k) { return s.mass(i) * Vec3{1, -k, 2}; }
};

struct Viscosity {
  static constexpr bool dissipative = true;
  template <class S>
  static auto make(S k) {
    return ViscousDrag<S>{.coefficient = k};
  }
  static Vec3 force(const Space& s, Index i, double k) { return -k * s.velocity(i); }
};

struct Air {
  static constexpr bool dissipative = true;
  template <class S>
  static auto make(S k) {
    return QuadraticDrag<S>{.area = k};
  }
  static Vec3 force(const Space& s, Index i, double k) {
    return -0.5 * 1.225 * 0.47 * k * s.velocity(i).norm() * s.velocity(i);
  }
};

struct Rough {
  static constexpr bool dissipative = true;
  template <class S>
  static auto make(S k) {
    return DryFriction<S>{.kinetic = k};
  }
  static Vec3 force(const Space& s, Index i, double k) { return -k * s.velocity(i).normalized(); }
};

struct Drive {
  static constexpr bool dissipative = true;
  template <class S>
  static auto make(S k) {
    return PeriodicDrive<S>{.amplitude = {1, k, 0}, .angular_frequency = k, .phase = 0.3};
  }
  static Vec3 force(const Space& s, Index /*i*/, double k) {
    return Vec3{1, k, 0} * std::cos(k * s.time() + 0.3);
  }
};

struct Fields {
  template <class S>
  static auto make(S k) {
    return Lorentz<S>{.electric = {1, -k, 2}, .magnetic = {k, 0.5, -1}};
  }
  static Vec3 force(const Space& s, Index i, double k) {
    return s.charge(i) * (Vec3{1, -k, 2} + s.velocity(i).cross(Vec3{k, 0.5, -1}));
  }
};

struct Gravitation {
  static constexpr bool internal = true;
  template <class S>
  static auto make(S k) {
    return all_pairs(NewtonGravity<S>{.G = k, .softening = k / 10});
  }
  static Vec3 force(const Space& s, Index i, double k) {
    return sum_over_others(s, i, [&](Index j, const Vec3& d) -> Vec3 {
      return -k * s.mass(i) * s.mass(j) * d / std::pow(d.squaredNorm() + k * k / 100, 1.5);
    });
  }
};

struct Electrostatics {
  static constexpr bool internal = true;
  template <class S>
  static auto make(S k) {
    return all_pairs(Coulomb<S>{.k = k});
  }
  static Vec3 force(const Space& s, Index i, double k) {
    return sum_over_others(s, i, [&](Index j, const Vec3& d) -> Vec3 {
      return k * s.charge(i) * s.charge(j) * d / std::pow(d.norm(), 3);
    });
  }
};

struct SoftContact {
  static constexpr bool internal = true;
  template <class S>
  static auto make(S k) {
    return all_pairs(Hertz<S>{.modulus = k});
  }
  static Vec3 force(const Space& s, Index i, double k) {
    return sum_over_others(s, i, [&](Index j, const Vec3& d) -> Vec3 {
      const double depth = std::max(0.0, s.radius(i) + s.radius(j) - d.norm());
      return 4 * k / 3 * std::pow(depth, 1.5) / std::sqrt(1 / s.radius(i) + 1 / s.radius(j)) *
             d.normalized();
    });
  }
};

struct Atoms {
  static constexpr bool internal = true;
  template <class S>
  static auto make(S k) {
    return all_pairs(LennardJones<S>{.epsilon = k / 100, .sigma = k / 10});
  }
  static Vec3 force(const Space& s, Index i, double k) {
    return sum_over_others(s, i, [&](Index /*j*/, const Vec3& d) -> Vec3 {
      const double ratio = k / 10 / d.norm();
      return 0.24 * k * (2 * std::pow(ratio, 12) - std::pow(ratio, 6)) * d / d.squaredNorm();
    });
  }
};

Space bodies(unsigned seed) {
  auto state = random_state<Space>(assorted, seed);
  state.set_time(0.7 * seed);
  for (Index i = 0; i < assorted; ++i) state.set_radius(i, 10 * state.radius(i));
  return state;
}

}  // namespace

#define ALL_FORCES                                                                          \
  AnchoredSpring, BondedSprings, BondedDampers, Weight, Viscosity, Air, Drive, Gravitation, \
      Electrostatics, SoftContact, Atoms, Fields, Rough

TYPE_TO_STRING(AnchoredSpring);
TYPE_TO_STRING(BondedSprings);
TYPE_TO_STRING(BondedDampers);
TYPE_TO_STRING(Weight);
TYPE_TO_STRING(Viscosity);
TYPE_TO_STRING(Rough);
TYPE_TO_STRING(Air);
TYPE_TO_STRING(Drive);
TYPE_TO_STRING(Gravitation);
TYPE_TO_STRING(Electrostatics);
TYPE_TO_STRING(SoftContact);
TYPE_TO_STRING(Atoms);
TYPE_TO_STRING(Fields);

TEST_SUITE_BEGIN("accuracy");

TEST_CASE_TEMPLATE("A force follows its formula, and leaves a pinned body alone", Case,
                   ALL_FORCES) {
  Space state = bodies(1);
  state.pin(5);
  const auto a = accelerations(state, Case::make(1.5));
  for (Index i = 0; i < assorted; ++i) {
    const Vec3 right = (i == 5 ? 0 : 1 / state.mass(i)) * Case::force(state, i, 1.5);
    CHECK((a.row(i).transpose() - right).norm() <= 4e-15 * right.norm());
  }
}

TEST_CASE_TEMPLATE("A force is minus the gradient of its potential, or has none", Case,
                   ALL_FORCES) {
  Space state = bodies(2);
  const auto force = Case::make(1.5);
  if constexpr (requires { Case::dissipative; }) {
    CHECK(energy(state, force).potential == 0);
  } else {
    // At rest, since a magnetic force has no part in the potential.
    for (Index i = 0; i < assorted; ++i) state.set_velocity(i, {});
    const auto a = accelerations(state, force);
    for (Index k = 0; k < 3 * assorted; ++k) {
      const auto potential = [&](double shift) {
        Space moved = state;
        moved.set_position(k / 3, state.position(k / 3) + shift * Vec3::Unit(k % 3));
        return energy(moved, force).potential;
      };
      const double slope = (potential(1e-5) - potential(-1e-5)) / 2e-5;
      CHECK(state.mass(k / 3) * a(k / 3, k % 3) == near(-slope, 1e-7));
    }
  }
}

TEST_CASE_TEMPLATE("Forces between bodies balance, and others do not", Case, ALL_FORCES) {
  const Space state = bodies(3);
  const auto force = Case::make(1.5);
  const auto a = accelerations(state, force);
  Vec3 net = Vec3::Zero();
  for (Index i = 0; i < assorted; ++i) net += state.mass(i) * a.row(i).transpose();
  if constexpr (requires { Case::internal; }) {
    CHECK(net.norm() < 1e-13);
    const auto table = pair_forces(state, force);
    for (Index i = 0; i < assorted; ++i)
      CHECK((table.net(i) - Case::force(state, i, 1.5)).norm() < 1e-13);
  } else {
    CHECK(net.norm() > 0.01);
  }
}

TEST_CASE_TEMPLATE("A force runs with packs as its state and its parameters", Case, ALL_FORCES) {
  using P = Pack<double>;
  std::vector<Space> lanes;
  lanes.reserve(P::size);
  for (int lane = 0; lane < P::size; ++lane) lanes.push_back(bodies(lane + 1));
  const auto packed = [&](auto read) {
    return P::generate([&](int lane) { return read(lanes[lane]); });
  };
  State<P, 3> state;
  state.set_time(packed([](const Space& s) { return s.time(); }));
  for (Index i = 0; i < assorted; ++i) {
    Vec<P, 3> x;
    Vec<P, 3> v;
    for (int axis = 0; axis < 3; ++axis) {
      x[axis] = packed([&](const Space& s) { return s.position(i)[axis]; });
      v[axis] = packed([&](const Space& s) { return s.velocity(i)[axis]; });
    }
    state.add({packed([&](const Space& s) { return s.mass(i); }), x, v,
               packed([&](const Space& s) { return s.charge(i); }),
               packed([&](const Space& s) { return s.radius(i); })});
  }
  const P k = P::generate([](int lane) { return 1.5 + lane; });
  const auto a = accelerations(state, Case::make(k));
  for (int lane = 0; lane < P::size; ++lane) {
    for (Index i = 0; i < assorted; ++i) {
      const Vec3 right = Case::force(lanes[lane], i, k[lane]) / lanes[lane].mass(i);
      const Vec3 found{a(i, 0)[lane], a(i, 1)[lane], a(i, 2)[lane]};
      CHECK((found - right).norm() <= 1e-13 * (1 + right.norm()));
    }
  }
}

TEST_SUITE_END();

TEST_CASE_TEMPLATE("A force is finite for resting bodies at one point", Case, ALL_FORCES) {
  Space state;
  for (Index i = 0; i < assorted; ++i) state.add({.position = {1, 2, 3}, .charge = 1, .radius = 1});
  const auto a = accelerations(state, Case::make(1.5));
  for (Index i = 0; i < assorted; ++i) CHECK(a.row(i).allFinite());
  if constexpr (requires { Case::internal; }) CHECK(a(0, 0) == 0);
}

TEST_CASE_TEMPLATE("A force refuses a parameter that is not a number", Case, ALL_FORCES) {
  CHECK_REFUSED("nan, but must be finite", accelerations(bodies(1), Case::make(not_a_number)));
}
