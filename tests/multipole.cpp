// The fast multipole method delivers its tolerance.
#include <crowds.hpp>

#include "naive.hpp"

namespace {

template <class S>
Eigen::MatrixXd naive_gravity(const S& s, double softening) {
  const Eigen::VectorXd m = s.masses().template cast<double>();
  return naive_sums(s, [&](Index, Index j, const auto& d) {
    const double r2 = d.squaredNorm() + softening * softening;
    return (-2 * m[j] / (r2 * std::sqrt(r2)) * d).eval();
  });
}

double rms_relative_error(const Eigen::MatrixXd& found, const Eigen::MatrixXd& right) {
  return std::sqrt(
      ((found - right).rowwise().squaredNorm().array() / right.rowwise().squaredNorm().array())
          .mean());
}

constexpr Index many = 2500;

}  // namespace

TEST_SUITE_BEGIN("accuracy");

TEST_CASE_TEMPLATE("Gravity by multipoles has its tolerance, and keeps momentum" * slow, S, Space,
                   State<double, 2>) {
  for (const Shape shape : shapes) {
    S state = crowd_of<S>(shape, many);
    for (Index i = 0; i < many; i += 5) state.set_mass(i, 0);
    const NewtonGravity law{
        .G = 2, .softening = shape == Shape::flat || shape == Shape::coincident ? 0.1 : 0};
    const auto right = naive_gravity(state, law.softening);
    const double stored = energy(state, all_pairs(law)).potential;
    for (const double tolerance : {1e-2, 1e-3, 1e-4, 1e-6}) {
      CAPTURE(tolerance);
      const auto force = multipole(law, {.tolerance = tolerance});
      const Eigen::MatrixXd found = accelerations(state, force);
      CHECK(rms_relative_error(found, right) < tolerance);
      CHECK(rms_relative_error(found, right) > tolerance / 1000);
      CHECK((state.masses().transpose() * found).norm() <
            1e-13 * (state.masses().transpose() * found.cwiseAbs()).norm());
      CHECK(energy(state, force).potential / stored == near(1, tolerance));
    }
  }
}

TEST_CASE("Charges of both signs, and of none, have their tolerance" * slow) {
  for (const Shape shape : shapes) {
    Space s = crowd_of<Space>(shape, many);
    for (Index i = 0; i < many; i += 9) s.set_charge(i, 0);
    const auto right = naive_sums(s, [&](Index i, Index j, const Vec3& d) {
      return Vec3(3 * s.charge(i) * s.charge(j) / std::pow(d.squaredNorm() + 0.01, 1.5) * d);
    });
    for (const double tolerance : {1e-2, 1e-5}) {
      const auto found =
          accelerations(s, multipole(Coulomb{.k = 3, .softening = 0.1}, {.tolerance = tolerance}));
      CHECK((s.masses().asDiagonal() * found - right).norm() < tolerance * right.norm());
    }
  }
}

TEST_CASE("A tree ends with a pile at one point and an outlier") {
  for (const Index count : {100, 1050}) {
    Space state;
    for (Index i = 0; i < count; ++i) state.add({});
    state.add({.position = {1e12, 0, 0}});
    for (const double softening : {0.01, 0.0}) {
      const auto found =
          accelerations(state, multipole(NewtonGravity{.G = 2, .softening = softening}));
      CHECK(rms_relative_error(found, naive_gravity(state, softening)) < 1e-9);
    }
  }
}

TEST_CASE("Multipoles work in any units, in float, and on few bodies" * slow) {
  const Space cloud = random_state<Space>(many);
  const auto right = naive_gravity(cloud, 0);
  for (const auto& [length, mass] : {std::pair{1e-15, 1e-27}, {1e22, 1e40}}) {
    const Space state(mass * cloud.masses(), length * cloud.positions(), cloud.velocities());
    CHECK(rms_relative_error(
              accelerations(state, multipole(NewtonGravity{.G = 2})) * (length * length / mass),
              right) < 1e-3);
  }
  const auto small = random_state<State<float, 3>>(many);
  CHECK(rms_relative_error(accelerations(small, multipole(NewtonGravity{.G = 2})).cast<double>(),
                           right) < 1e-3);

  CHECK(accelerations(Space{}, multipole(NewtonGravity{})).size() == 0);
  CHECK(accelerations(random_state<Space>(1), multipole(NewtonGravity{})).norm() == 0);
  const Space few = random_state<Space>(11);
  CHECK(mismatch(accelerations(few, only({1, 4, 9}, multipole(NewtonGravity{}))),
                 accelerations(few, only({1, 4, 9}, all_pairs(NewtonGravity{})))) < 1e-10);
}

TEST_SUITE_END();

TEST_CASE("An adaptive stepper allows for a tree's error, or refuses" * slow) {
  const Space state = crowds::plummer_sphere(1200, 0.9);
  const auto force = multipole(NewtonGravity{.G = 1, .softening = 0.05});
  CHECK_REFUSED("the force is only right to 0.001",
                Simulation{state, force, Dopri5{.tolerance = 1e-9}});
  Simulation sim{state, force, Dopri5{}};
  const double start = sim.energy().total();
  CHECK(sim.advance_to(0.5).steps < 30);
  CHECK(sim.energy().total() / start == near(1, 1e-3));
}

TEST_CASE("A small tree is near the direct sum") {
  const auto state = crowd_of<Space>(Shape::clustered, 1050);
  const NewtonGravity law{.G = 2, .softening = 0.01};
  const auto force = multipole(law, {.tolerance = 1e-2});
  CHECK(rms_relative_error(accelerations(state, force), accelerations(state, all_pairs(law))) <
        1e-2);
}

TEST_CASE("A bad set-up of multipoles is refused by name") {
  Space state = random_state<Space>(3);
  CHECK_REFUSED("tolerance of multipole() is 1e-07",
                accelerations(state, multipole(Coulomb{}, {.tolerance = 1e-7})));
  state.set_box({9, 9, 9});
  CHECK_REFUSED("cannot act in a periodic box", accelerations(state, multipole(Coulomb{})));
}
