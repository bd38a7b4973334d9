// Dual numbers, and what is built on them.
#include "naive.hpp"
#include "stepper_list.hpp"

namespace {

using Point1 = State<double, 1, 1>;

Point1 start_at(double x, double v) {
  Point1 state;
  state.add({.position = {x}, .velocity = {v}});
  return state;
}

const auto oscillator = []<class S>(S k) { return tether(0, {0}, Hooke<S>{.stiffness = k}); };

/// x = x0 cos wt + v0 sin(wt) / w with w^2 = k: the derivatives of (x, v) by (x0, v0, k).
Eigen::Matrix<double, 2, 3> oscillator_slopes(double x0, double v0, double k, double t) {
  const double w = std::sqrt(k);
  const double c = std::cos(w * t);
  const double s = std::sin(w * t);
  const double x_by_w = -x0 * t * s + v0 * (t * c - s / w) / w;
  const double v_by_w = -x0 * (s + w * t * c) - v0 * t * s;
  return Eigen::Matrix<double, 2, 3>{{c, s / w, x_by_w / (2 * w)}, {-w * s, c, v_by_w / (2 * w)}};
}

template <class D>
Event<State<D, 1, 1>> turn_back_at(const D& place) {
  return {.when = [=](const auto& s) { return s.position(0)[0] - place; },
          .then = [](auto& s) { s.set_velocity(0, -s.velocity(0)); }};
}

template <class Found>
Eigen::MatrixXd joined(const Found& found) {
  return (Eigen::MatrixXd(found.to_start.rows(), found.to_start.cols() + found.to_parameters.cols())
              << found.to_start,
          found.to_parameters)
      .finished();
}

}  // namespace

TEST_SUITE_BEGIN("accuracy");

TEST_CASE("Each function of a dual number has the slope of its difference quotient") {
  const auto all = [](const auto& x) {
    return std::array{abs(-x),
                      floor(x),
                      sqrt(x),
                      cbrt(x),
                      rsqrt(x),
                      rsqrt_cubed(x),
                      exp(x),
                      expm1(x),
                      log(x),
                      log1p(x),
                      erf(x),
                      erfc(x),
                      sin(x),
                      cos(x),
                      tan(x),
                      asin(x),
                      acos(x),
                      atan(x),
                      sinh(x),
                      cosh(x),
                      tanh(x),
                      pow(x, 2.5),
                      pow(-x, 3),
                      pow(x, -2),
                      pow(x, 0),
                      pow(2, x),
                      pow(x, x),
                      atan2(x, 1 - x * x),
                      min(x, x * x),
                      max(x, x * x),
                      select(x > 0.5, x, 2 * x),
                      x / (1 + x),
                      3 / x,
                      x / 3,
                      (2 - x) * (x - 5)};
  };
  const double x = 0.3;
  const auto dual = all(Dual<>::variable(x));
  const auto above = all(x + 1e-6L);
  const auto below = all(x - 1e-6L);
  for (std::size_t k = 0; k < dual.size(); ++k) {
    CAPTURE(k);
    const auto slope = static_cast<double>((above[k] - below[k]) / 2e-6L);
    CHECK(dual[k].value == near(all(x)[k], 1e-14));
    CHECK(dual[k].derivatives[0] == near(slope, 1e-10 * (1 + std::abs(slope))));
  }
  CHECK(sqrt(Dual<>(0)).derivatives[0] == 0);
  CHECK(sqrt(Dual<>::variable(0)).derivatives[0] == infinity);
  CHECK(pow(Dual<>::variable(0), 2).derivatives[0] == 0);
}

TEST_CASE("A potential gives the force and the energy of the law that was derived by hand") {
  const Space s = random_state<Space>(21);
  std::vector<double> own(21);
  std::iota(own.begin(), own.end(), 1);
  const auto yukawa = [&](const auto& p) {
    return p.a.of(own) * p.b.of(own) * exp(-p.r) * p.inv_r + p.r2;
  };
  const auto right = naive_sums(s, [&](Index i, Index j, const Vec3& d) {
    const double r = d.norm();
    return Vec3((own[i] * own[j] * std::exp(-r) * (1 + r) / (r * r * r) - 2) / s.mass(i) * d);
  });
  CHECK(mismatch(accelerations(s, all_pairs(from_potential(yukawa))), right) < 1e-14);
  const auto branching = scalar([&](const auto& p) { return p.r > 0 ? yukawa(p) : p.r; });
  CHECK(mismatch(accelerations(s, all_pairs(from_potential(branching))), right) < 1e-14);

  const auto newton = all_pairs(NewtonGravity{.G = 1});
  const auto well = [](const auto& p) { return -1 / p.r; };
  const auto derived = all_pairs(per_unit_mass(from_potential(well)));
  CHECK(mismatch(accelerations(s, derived), accelerations(s, newton)) < 1e-14);
  CHECK(energy(s, derived).potential / energy(s, newton).potential == near(1, 1e-14));

  const auto trap = per_body(from_potential([](const auto& b) {
    return b.mass * b.position.x() * (2.0 * b.position - Vec3{0, 1, 0}).squaredNorm();
  }));
  const Vec3 u = 2 * s.position(9) - Vec3{0, 1, 0};
  CHECK(mismatch(accelerations(s, trap).row(9).transpose(),
                 -u.squaredNorm() * Vec3::UnitX() - 4 * s.position(9).x() * u) < 1e-14);

  const auto quartic =
      per_body(from_potential([](const auto& b) { return pow(b.position[0], 4) / 4; }));
  CHECK(energy(start_at(2, 1), quartic).total() == 4.5);
}

TEST_CASE("A force that disagrees with its potential is found out") {
  const Space state = random_state<Space>(5);
  const auto law = [](double power) {
    return all_pairs(with_potential([=](const auto& p) { return -power * p.r2; },
                                    [](const auto& p) { return p.r * p.r2; }));
  };
  CHECK(check_potential(state, law(3) + UniformGravity{.acceleration = {1, 2, 3}}).ok(1e-14));
  const PotentialCheck wrong = check_potential(state, law(2));
  CHECK_FALSE(wrong.ok());
  CHECK(wrong.error == near(1.0 / 3, 1e-14));
  CHECK(holds(wrong.message(), "its potential gives"));
  CHECK_REFUSED("nothing to check", check_potential(random_state<Space>(1), law(3)));
}

TEST_CASE_TEMPLATE("Sensitivities pass through every stepper" * slow, S, ALL_STEPPERS) {
  // The second start lies on the anchor, and in the third nothing moves but the derivatives.
  for (const auto& [x, v] : {std::pair{1.0, 0.5}, {0.0, 1.0}, {0.0, 0.0}}) {
    const auto found = sensitivities(start_at(x, v), oscillator, accurate<S>(), 2, 1.5);
    const auto right = oscillator_slopes(x, v, 1.5, 2);
    CHECK(mismatch(joined(found), right) < accuracy<S>);
    CHECK(found.state.position(0)[0] == near(x * right(0, 0) + v * right(0, 1), accuracy<S>));
  }
}

TEST_CASE_TEMPLATE("Derivatives pass through an event with every stepper" * slow, S, ALL_STEPPERS) {
  // It swings in from 1, and is turned back at q, which it meets at the time acos(q).
  using D = Dual<double, 4>;
  const auto force = tether(0, {0}, Hooke<D>{.stiffness = 1});
  Simulation sim{cast<D>(start_at(1, 0)), force, accurate<S>()};
  sim.on(turn_back_at(D::variable(0.5)));
  sim.advance_to(2);
  CHECK(sim.state().position(0)[0].derivatives[0] ==
        near(4 / std::sqrt(3) * std::sin(2 * pi / 3 - 2), 4 * accuracy<S>));
}

TEST_CASE("Sensitivities do not depend on units, and rounding does not make them crawl") {
  const auto found =
      sensitivities(start_at(1e-12, 0), oscillator, Dop853{.tolerance = 1e-12}, 3e-15, 1e30);
  CHECK((joined(found).array() / oscillator_slopes(1e-12, 0, 1e30, 3e-15).array() - 1)
            .abs()
            .maxCoeff() < 1e-9);

  const auto idle = []<class S>(S k) {
    return tether(0, {0}, Hooke<S>{.stiffness = sqrt(k * k) / k});
  };
  CHECK(sensitivities(start_at(1, 0), idle, Dop853{.max_steps = 100}, 3, 0.7).to_parameters.norm() <
        1e-14);
}

TEST_CASE("Sensitivities of several bodies to several parameters, by a potential and from rest") {
  State<double, 2> state;
  state.add({.position = {5, 5}, .pinned = true});
  state.add({.mass = 2, .position = {6, 5}});
  const auto factory = []<class S>(S k, S area) {
    return all_pairs(from_potential([=](const auto& p) { return k * p.r2; })) +
           QuadraticDrag<S>{.area = area};
  };
  const auto found = sensitivities(state, factory, Dop853{.tolerance = 1e-12}, 1, 3, 0);
  const auto right = oscillator_slopes(1, 0, 3, 1);
  CHECK(found.to_start(2, 2) == near(right(0, 0), 1e-10));
  CHECK(found.to_start(2, 0) == near(1 - right(0, 0), 1e-10));
  CHECK(found.to_start(3, 7) == near(right(0, 1), 1e-10));
  CHECK(found.to_start.col(4).norm() == 0);
  CHECK(found.to_parameters(6, 0) == near(right(1, 2), 1e-10));
  // The response to the drag c v^2 = 3 c sin^2(wt) is c (1 - cos wt)^2 / 3.
  CHECK(found.to_parameters(2, 1) ==
        near(1.225 * 0.47 / 4 * std::pow(1 - std::cos(std::sqrt(3)), 2) / 3, 1e-10));
}

TEST_CASE("The Jacobian of pairs gives the matrix that dual numbers do" * slow) {
  State<double, 2> state;
  state.add({.mass = 2, .position = {0, 0}, .pinned = true});
  for (int k = 1; k <= 4; ++k) state.add({1.0 / k, {k, std::sin(k)}, {0, 1 / std::sqrt(k)}});
  const auto check = [&](const auto& law) {
    auto force = all_pairs(NewtonGravity{.G = 1, .softening = 0.1}) +
                 bonds({{1, 3}, {4, 0}}, self_contained(law));
    const Dop853 stepper{.tolerance = 1e-11};
    const auto found = sensitivities(state, force, stepper, -2);
    CHECK(mismatch(found.to_start,
                   sensitivities(state, [&] { return force; }, stepper, -2).to_start) < 1e-9);
    CHECK(found.to_start.col(10).norm() == 0);
  };
  // With a share, it depends on where the pair lies, and is left to dual numbers.
  const auto spring = [](double share) {
    return [=](const auto& p) {
      return cos(p.time) * p.direction.x() - p.r + share * p.a.position.x();
    };
  };
  check(spring(0));
  check(spring(0.5));

  // At an equilibrium the steps of the run say nothing of those that the derivatives need.
  state = {};
  state.add({.pinned = true});
  state.add({.position = {1, 0}});
  const auto resting = sensitivities(state, bonds({{0, 1}}, Hooke{100, 1}), Dop853{}, 30);
  CHECK(resting.to_start(2, 2) == near(std::cos(300), 1e-8));
}

TEST_CASE("A derivative that is not finite is a failure") {
  const auto cusp = []<class S>(S k) { return tether(0, {0}, Hooke<S>{.stiffness = sqrt(k)}); };
  CHECK_REFUSED("Hooke.stiffness is 0, with a derivative that is not finite",
                sensitivities(start_at(1, 0), cusp, Dop853{}, 1, 0));
  const auto hidden = []<class S>(S k) { return per_body([k](const auto&) { return sqrt(k); }); };
  CHECK(holds(error_of<IntegrationError>(
                  [&] { sensitivities(start_at(1, 0), hidden, Rk4{.step = 1}, 1, 0); }),
              "NaN or infinite at t = 0 "));
}

TEST_CASE("A second derivative through norm() at the origin is refused, and elsewhere right") {
  const auto well =
      per_body(from_potential([](const auto& b) { return pow(b.position.norm(), 2) / 2; }));
  CHECK_THROWS_AS(sensitivities(start_at(0, 0), well, Rk4{.step = 1}, 1), IntegrationError);
  CHECK(sensitivities(start_at(1, 0), well, Rk4{.step = 0.01}, 1).to_start(0, 0) ==
        near(std::cos(1), 1e-9));
}

TEST_CASE("A Lyapunov exponent stays right long after the motion has died" * slow) {
  const auto damped = oscillator(1.0) + ViscousDrag{.coefficient = 0.5};
  CHECK(lyapunov_exponent(start_at(1, 0), damped, Dop853{}, {.duration = 4000}) ==
        near(-0.25, 2e-3));
}

TEST_CASE("The driven pendulum has its Lyapunov exponents" * slow) {
  const auto exponent = [](double amplitude) {
    const auto force = PendulumGravity{.g = 1, .length = 1} + ViscousDrag{.coefficient = 0.5} +
                       PeriodicDrive{.amplitude = {amplitude}, .angular_frequency = 2.0 / 3};
    return lyapunov_exponent(start_at(0.2, 0), force, Dop853{.tolerance = 1e-7},
                             {.duration = 400 * 3 * pi, .transient = 50 * 3 * pi});
  };
  CHECK(exponent(0.9) == near(-0.25, 5e-4));
  CHECK(exponent(1.07) == near(-0.0399307, 1e-5));
  CHECK(exponent(1.2) == near(0.1314, 0.025));
  CHECK_REFUSED("duration of lyapunov_exponent() is nan",
                lyapunov_exponent(start_at(0, 0), oscillator(1.0), Dop853{}, {}));
}

TEST_CASE("A Lyapunov exponent does not depend on the unit of time") {
  for (const double w : {1e-15, 1.0, 1e13}) {
    const double found = lyapunov_exponent(start_at(1, 0), oscillator(w * w), Dop853{}, {100 / w});
    CHECK(found / w == near(0, 1e-3));
  }
}

TEST_CASE("A quotient has its derivative where the square of the divisor is out of range") {
  const Dual<float> tiny = 1e-30F * Dual<float>::variable(2);
  CHECK((1 / tiny).derivatives[0] / 1e30F == near(-0.25, 1e-6));
  CHECK((Dual<float>(1) / tiny).derivatives[0] / 1e30F == near(-0.25, 1e-6));
}

TEST_CASE("A Lyapunov exponent is found at an equilibrium, far past the range of a double") {
  const auto hill = per_body([](const auto& b) { return 9 * b.position[0]; });
  CHECK(lyapunov_exponent(start_at(0, 0), hill, Dop853{}, {.duration = 300, .transient = 10}) ==
        near(3, 1e-8));
}

TEST_SUITE_END();
