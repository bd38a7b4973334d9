// VelocityVerlet on forces that read the velocity, and the Lorentz law.
#include <complex>
#include <impetus/io/checkpoint.hpp>

#include "support.hpp"

namespace {

using Sheet = State<double, 2>;
using Bead = State<double, 1, 1>;
using Charge = State<double, 2, 1>;
using SpaceTerms = AnyForce<double, 3>;
using Complex = std::complex<long double>;

/// A unit charge and mass that leaves the origin, after n of Boris's steps in uniform fields. Its
/// velocity turns about the drift E x B / B^2 by 2 atan(B h / 2) a step.
struct Gyration {
  Complex position, velocity;

  Gyration(Complex start, Complex electric, long double magnetic, long double h, int n) {
    const long double half = magnetic * h / 2;
    const Complex drift = electric / Complex(0, magnetic);
    const Complex turned = std::polar(1.0L, -2 * n * std::atan(half));
    velocity = drift + (start - drift) * turned;
    position = drift * (n * h) +
               (start - drift) * (1.0L - turned) * (1 + half * half) / Complex(0, magnetic);
  }

  double distance(const auto& state, Index i = 0) const {
    const auto flat = [](const auto& x) {
      return Complex(static_cast<long double>(x[0]), static_cast<long double>(x[1]));
    };
    return static_cast<double>(std::abs(flat(state.position(i)) - position) +
                               std::abs(flat(state.velocity(i)) - velocity));
  }
};

template <class S>
S launched() {
  S state;
  state.add({.velocity = {1, 0}, .charge = 1});
  return state;
}

/// v x B in a plane, as a user would write it.
template <class T>
auto by_hand(T magnetic) {
  return per_body(
      [=](const auto& /*b*/, const auto& v) { return vec(magnetic * v[1], -magnetic * v[0]); });
}

const auto bottle = [](const auto& b) {
  const auto& x = b.position;
  return vec(-0.1 * x[0] * x[2], -0.1 * x[1] * x[2], 2 + 0.1 * x[2] * x[2]);
};
const auto swelling = [](const auto& b) { return (-(1 + b.time) * b.position).eval(); };

double apart(const Space& a, const Space& b) {
  return (a.positions() - b.positions()).norm() + (a.velocities() - b.velocities()).norm();
}

Space run(const Space& start, const SpaceTerms& force, double h, double end) {
  Simulation sim{start, force, VelocityVerlet{.step = h}};
  sim.advance_to(end);
  return sim.state();
}

/// One type for all forces on a bead, so that one engine serves.
auto slide(double speed, double h, std::function<double(double)> force) {
  Bead state;
  state.add({.velocity = {speed}});
  return Simulation{state,
                    per_body([=](const BodyState<double, 1>& /*b*/, const Vec<double, 1>& v) {
                      return force(v[0]);
                    }),
                    VelocityVerlet{.step = h}};
}

}  // namespace

TEST_SUITE_BEGIN("accuracy");

TEST_CASE_TEMPLATE("Verlet has Boris's phase, radius and drift", T, float, double, long double) {
  const double rounding = 2000 * static_cast<double>(std::numeric_limits<T>::epsilon());
  const auto start = launched<State<T, 2, 1>>();
  for (const T magnetic : {T(0.5), T(-3), T(400)}) {
    Simulation sim{start, Lorentz<T>{.electric = {0.25, 0.5}, .magnetic = magnetic},
                   VelocityVerlet<T>{.step = 0.125}};
    CHECK(sim.step(100).force_evaluations == 101);
    CHECK(Gyration(1, {0.25, 0.5}, magnetic, 0.125, 100).distance(sim.state()) < rounding);
  }
  Simulation sim{start, by_hand(T(3)), VelocityVerlet<T>{.step = 0.125}};
  sim.step(100);
  CHECK(Gyration(1, 0, 3, 0.125, 100).distance(sim.state()) < rounding);
}

TEST_CASE("Verlet on Lorentz is Boris's loop, in whatever the law is wrapped") {
  Space start = random_state<Space>(11);
  start.pin(4);
  constexpr double h = 0.0625;
  // Velocities at the half steps, as in Birdsall and Langdon's Plasma Physics via Computer
  // Simulation.
  Space right = start;
  for (Index i = 0; i < start.size(); ++i) {
    if (start.pinned(i)) continue;
    const double k = start.charge(i) / start.mass(i) * h / 2;
    BodyState<double, 3> b;
    b.time = 0;
    b.position = start.position(i);
    Vec3 before;
    Vec3 v = start.velocity(i) + k * (swelling(b) + start.velocity(i).cross(bottle(b)));
    for (int n = 1; n <= 32; ++n) {
      b.time = n * h;
      b.position += h * v;
      before = v;
      const Vec3 t = k * bottle(b);
      v += k * swelling(b);
      v += (v + v.cross(t)).cross(2 * t / (1 + t.squaredNorm())) + k * swelling(b);
    }
    right.set_position(i, b.position);
    right.set_velocity(i, (before + v) / 2);
  }

  const auto check = [&](const auto& force, bool closed) {
    Simulation sim{start, force, VelocityVerlet{.step = h}};
    CHECK((sim.step(32).force_evaluations == 33) == closed);
    CHECK(apart(sim.state(), right) < 1e-13);
  };
  const Lorentz law{.electric = swelling, .magnetic = bottle};
  const Lorentz magnet{.magnetic = scalar(bottle)};
  const auto push = per_body(per_unit_charge(swelling));
  check(law, true);
  check(only({0, 1, 2, 3, 4}, magnet) + push + only({5, 6, 7, 8, 9, 10}, magnet), true);
  check(SpaceTerms(non_conservative(law)), true);
  check(SpaceTerms(only({0, 1, 2}, SpaceTerms(magnet)) + push +
                   only({3, 5, 6, 7, 8, 9, 10}, SpaceTerms(magnet))),
        true);
  check(SpaceTerms(
            per_body([=](const auto& b, const auto& v) { return (b.charge * law(b, v)).eval(); })),
        false);
}

TEST_CASE("Verlet retraces its steps under forces that read the velocity") {
  Space start = random_state<Space>(11);
  start.pin(4);
  const SpaceTerms force = Lorentz{.electric = swelling, .magnetic = bottle} +
                           QuadraticDrag{.area = 1} +
                           bonds({{0, 1}, {1, 4}}, Damper{.coefficient = 1});
  const Space end = run(start, force, 0.125, 2);
  CHECK(apart(end, start) > 1);
  CHECK(apart(run(end, force, 0.125, 0), start) < 1e-12);
}

TEST_CASE("A magnetic field does no work on a slow body beside a fast one") {
  Sheet start;
  start.add({.velocity = {1e-12, 0}});
  start.add({.velocity = {1e12, 0}});
  Simulation sim{start, only({0}, by_hand(1.0)), VelocityVerlet{.step = 0.5}};
  sim.step(1000);
  CHECK(sim.state().velocity(0).norm() == near(1e-12, 1e-24));
}

TEST_CASE("Linear drag follows the trapezoidal rule, or is too stiff and says so") {
  for (const double rate : {0.01, 0.99, 1.5}) {
    auto sim = slide(1, 1, [=](double v) { return -rate * v; });
    sim.step(5);
    CHECK(sim.state().velocity(0)[0] == near(std::pow((2 - rate) / (2 + rate), 5), 1e-14));
    // Through the numbers that have lost digits, to rest.
    CHECK(sim.try_advance_to(1500).ok());
  }
  for (const double rate : {1.9, 2.0, 2.1, 10.0, 1e9}) {
    auto sim = slide(1, 1, [=](double v) { return 0.3 - rate * v; });
    CHECK(sim.try_advance_to(9).status == Status::no_convergence);
    CHECK(sim.state().time() == 0);
    Simulation turning{launched<Charge>(), by_hand(rate), VelocityVerlet{.step = 1}};
    CHECK(turning.try_advance_to(9).status == Status::no_convergence);
  }
  CHECK(slide(1, 1, [](double v) { return -9 * v * std::abs(v); }).try_advance_to(9).status ==
        Status::no_convergence);
}

TEST_CASE("Dry friction, whose kick may have no solution, stops a block under Verlet") {
  for (const double h : {1.0 / 256, 0.003}) {
    for (const double width : {1e-300, 1e-9, 1e-4}) {
      auto sim = slide(1, h, [=](double v) { return -std::tanh(v / width); });
      sim.advance_to(2);
      CHECK(sim.state().position(0)[0] == near(0.5, h));
      CHECK(sim.state().velocity(0)[0] == near(0, h));
    }
  }
}

TEST_CASE("Friction against any direction of motion stops a puck that is pushed sideways") {
  Space start;
  start.add({.velocity = {0.3, 0.4, 0.5}});
  const auto friction =
      per_body([](const auto& /*b*/, const auto& v) { return (-v / v.norm()).eval(); });
  Simulation sim{start, SpaceTerms(friction + UniformGravity{.acceleration = {0.1, 0, 0}}),
                 VelocityVerlet{.step = 0.01}};
  CHECK(sim.advance_to(5).force_evaluations < 12 * 500);
  CHECK(sim.state().velocity(0).norm() < 0.01);
}

TEST_CASE("A slanted magnetic law is solved or refused, whatever its strength") {
  const auto check = [](const Vec3& field, unsigned seed) {
    const auto start = random_state<Space>(1, seed);
    const auto law = [=](const BodyState<double, 3>& b, const Vec3& v) {
      return Vec3(b.mass * v.cross(field));
    };
    Simulation sim{start, SpaceTerms(per_body(law)), VelocityVerlet{.step = 2}};
    const bool solved = sim.try_advance_to(2).ok();
    CHECK(solved == (field.norm() < 0.84));
    CHECK(sim.state().velocity(0).norm() == near(start.velocity(0).norm(), 1e-14));
  };
  for (unsigned seed = 1; seed <= 20; ++seed) {
    for (const double rate : {0.3, 0.8, 0.86, 1.0, 1.2})
      check(rate * random_state<Space>(1, seed).position(0).normalized(), seed);
  }
}

TEST_CASE("A law with drag and random kicks keeps its temperature under Verlet") {
  // dv = -v dt + sqrt(2) dW has <v^2> = 1. In a time of 2,000 the sampling error is 3%.
  constexpr double h = 0.05;
  std::mt19937 random(1);
  std::normal_distribution<double> kick(0, std::sqrt(2 / h));
  auto sim = slide(0, h, [&](double v) { return kick(random) - v; });
  double sum = 0;
  const Report report =
      sim.step(40'000, each_step([&](const Bead& s) { sum += s.velocity(0).squaredNorm(); }));
  CHECK(sum / 40'000 == near(1, 0.1));
  CHECK(report.force_evaluations < 6 * report.steps);
}

TEST_CASE("Derivatives pass through Boris's step and through the sweeps") {
  using D = Dual<>;
  const Complex slope = (Gyration(1, 0, 3 + 1e-6L, 0.125, 20).velocity -
                         Gyration(1, 0, 3 - 1e-6L, 0.125, 20).velocity) /
                        2e-6L;
  const auto check = [&](const auto& force) {
    Simulation sim{launched<State<D, 2, 1>>(), force, VelocityVerlet{.step = 0.125}};
    sim.step(20);
    CHECK(sim.state().velocity(0)[1].derivatives[0] ==
          near(static_cast<double>(slope.imag()), 1e-10));
  };
  check(Lorentz<D>{.magnetic = D::variable(3)});
  check(by_hand(D::variable(3)));

  // At rest the values agree at once, and only the derivatives need more sweeps.
  State<D, 2, 1> still;
  still.add({.velocity = {D::variable(0), 0}});
  Simulation sim{still, by_hand(D(3)), VelocityVerlet{.step = 0.125}};
  sim.step(20);
  CHECK(sim.state().velocity(0)[1].derivatives[0] ==
        near(static_cast<double>(Gyration(1, 0, 3, 0.125, 20).velocity.imag()), 1e-13));
}

TEST_CASE(
    "Members of an ensemble gyrate each at its own rate, and one that is too stiff fails alone") {
  int alone = 0;
  const auto fields = [&]<class S>(S closed, S swept) {
    if constexpr (std::same_as<S, double>) ++alone;
    return Lorentz<S>{.magnetic = closed} + by_hand(swept);
  };
  const std::vector<double> closed{1, 50, -2};
  for (const double last : {3.0, 100.0}) {
    const std::vector<double> swept{0, 1, last};
    const auto outcomes =
        ensemble(launched<Charge>(), sweep(fields, closed, swept), VelocityVerlet{.step = 0.125},
                 2.5, [](const Charge& s) { return s; });
    REQUIRE(outcomes[2].ok() == (last == 3));
    for (std::size_t k = 0; k < (last == 3 ? 3 : 2); ++k)
      CHECK(Gyration(1, 0, closed[k] + swept[k], 0.125, 20).distance(outcomes[k].value()) < 1e-13);
    if (last == 3 && Pack<double>::size > 1) CHECK(alone == 0);
  }
}

TEST_CASE("Samples, events and the ledger follow a gyration") {
  Simulation sim{launched<Charge>(), Lorentz{.electric = {0, 0.5}, .magnetic = {1}},
                 VelocityVerlet{.step = 0.01}};
  // v = 1/2 + exp(-i t) / 2, so that v_y first rises through zero at t = pi.
  sim.on({.when = [](const Charge& s) { return s.velocity(0).y(); },
          .crossing = Crossing::rising,
          .stop = true});
  Ledger ledger{sim};
  double worst = 0;
  sim.advance_to(9, ledger, every(0.0037, [&](const Charge& s) {
                   worst = std::max(worst, std::abs(s.velocity(0).y() + std::sin(s.time()) / 2));
                 }));
  CHECK(sim.state().time() == near(pi, 3e-5));
  CHECK(worst < 2e-5);
  CHECK(ledger.work() == 0);
  CHECK(ledger.imbalance() == near(0, 2e-5));
}

TEST_CASE("A charge gyrates on a floor, which takes the rest of a slanted field's force" * slow) {
  Space start;
  start.add({.position = {0, 0, 1}, .velocity = {1, 0, 0}, .charge = 1, .radius = 1});
  Simulation sim{start, Lorentz{.electric = {0, 0, -9}, .magnetic = {1, 2, 3}},
                 VelocityVerlet{.step = 0.125}, Collisions{.walls = {{.normal = {0, 0, 1}}}}};
  sim.step(100);
  CHECK(Gyration(1, 0, 3, 0.125, 100).distance(sim.state()) < 1e-11);
  CHECK(sim.state().position(0).z() == near(1, 1e-11));
}

TEST_SUITE_END();

TEST_CASE("Verlet sweeps only the terms that read the velocity, and allocates nothing") {
  int calls = 0;
  const auto costly = tether(0, {0, 0, 0}, [&](const Pair<double, 3>& p) { return ++calls, -p.r; });
  const auto check = [&](const auto& force) {
    Simulation sim{random_state<Space>(3), force, VelocityVerlet{.step = 0.1}};
    sim.step();
    const long before = allocations();
    calls = 0;
    CHECK(sim.step(100).force_evaluations > 300);
    CHECK(allocations() == before);
    // Two look for inputs, as the call starts and ends.
    CHECK(calls == 102);
  };
  check(only({0, 1}, costly + QuadraticDrag{.area = 1}));
  check(SpaceTerms(costly + QuadraticDrag{.area = 1}));
}

TEST_CASE("Verlet evaluates a swarm once a step") {
  Simulation sim{random_state<Space>(11), SpaceTerms(swarm(2, Alignment{.rate = 1})),
                 VelocityVerlet{.step = 0.1}};
  CHECK(sim.step(10).force_evaluations == 11);
}

TEST_CASE("Samples and checkpoints leave Verlet's sweeps the same, bit for bit") {
  const SpaceTerms force = Lorentz{.magnetic = bottle} + QuadraticDrag{.area = 1};
  Simulation sim{random_state<Space>(11), force, VelocityVerlet{.step = 0.125}};
  auto resumed = sim;
  const ScratchFile file;
  sim.step(3);
  save_checkpoint(file.path, sim);
  sim.advance_to(2);
  load_checkpoint(file.path, resumed);
  resumed.advance_to(2, every(0.03, [](const Space&) {}));
  CHECK(apart(resumed.state(), sim.state()) == 0);
}

TEST_CASE("A field is not asked at a pinned body, where it may be singular") {
  Space start;
  start.add({.charge = 1, .pinned = true});
  start.add({.position = {1, 0, 0}, .velocity = {0, -1, 0}, .charge = 1});
  const Lorentz law{.magnetic = [](const auto& b) { return vec(0, 0, 1 / b.position.norm()); }};
  const Space end = run(start, law, 0.01, 1);
  CHECK(end.position(0).norm() == 0);
  CHECK((end.position(1) - Vec3(std::cos(1), -std::sin(1), 0)).norm() < 1e-4);
}

TEST_CASE("Lorentz refuses fields that do not suit the state") {
  CHECK_REFUSED("in two dimensions is one number",
                accelerations(Sheet{}, Lorentz{.magnetic = {0, 0, 1}}));
  CHECK_REFUSED("Lorentz.magnetic has 1 components",
                accelerations(Space{}, Lorentz{.magnetic = {1}}));
  CHECK_REFUSED("cannot act in one dimension", accelerations(Bead{}, Lorentz{.magnetic = {1}}));
  CHECK_REFUSED("Lorentz.magnetic is inf", accelerations(Sheet{}, Lorentz{.magnetic = infinity}));
  Sheet ghost;
  ghost.add({.mass = 0, .charge = 1});
  CHECK_REFUSED("mass of body 0 is 0", accelerations(ghost, Lorentz{.magnetic = {1}}));
}

TEST_CASE("A field may be a lambda that captures") {
  const auto field = [strength = 2.0](const auto& /*body*/) { return strength; };
  Charge state;
  state.add({.velocity = {1, 0}, .charge = 1});
  Simulation sim{state, Lorentz{.magnetic = field} + NoForce{}, VelocityVerlet{.step = 1}};
  sim.step();
  // Boris's step turns by 2 atan(B h / 2), here a right angle.
  CHECK((sim.state().velocity(0) - Vec2(0, -1)).norm() < 1e-15);
}

TEST_CASE("Boris's step follows an edit of the field, of the charge and of its length") {
  Charge state;
  state.add({.velocity = {1, 0}, .charge = 1});
  Simulation sim{state, Lorentz{.magnetic = {2}}, VelocityVerlet{.step = 1}};
  sim.step();
  sim.edit_force([](auto& force) { force.magnetic = {-2}; });
  sim.step();
  CHECK((sim.state().velocity(0) - Vec2(1, 0)).norm() < 1e-15);
  sim.edit([](Charge& s) { s.set_charge(0, -2); });
  sim.advance_to(2.5);
  CHECK((sim.state().velocity(0) - Vec2(0, -1)).norm() < 1e-15);
}
