// Users' own laws and forces, and how forces combine.
#include "models.hpp"

namespace {

/// A force written against the public concepts alone: a pull toward the mean position.
struct Huddle : ForceBase {
  void accelerate(const auto& view, auto& out) const {
    const auto mean = ((view.position(0) + view.position(1)) / 2).eval();
    for (Index i = 0; i < view.size(); ++i) out.add_force(i, mean - view.position(i));
  }
};

Line two_bodies() {
  Line state = one_body(1, 3, 2);
  state.add({.mass = 4, .position = {5}, .velocity = {-1}});
  return state;
}

}  // namespace

TEST_CASE("A law on one body sees its time, properties, position and velocity") {
  auto state = random_state<State<double, 2>>(11);
  state.set_time(3);
  const auto law = [](const auto& b, const auto& v) {
    return (b.time * b.charge * b.position - b.radius * b.mass * v).eval();
  };
  const auto wide = accelerations(state, per_body(law));
  const auto lane_by_lane = accelerations(state, per_body(scalar(law)));
  for (Index i = 0; i < state.size(); ++i) {
    const Vec2 right = 3 * state.charge(i) * state.position(i) / state.mass(i) -
                       state.radius(i) * state.velocity(i);
    CHECK((wide.row(i).transpose() - right).norm() < 2e-15);
    CHECK((lane_by_lane.row(i).transpose() - right).norm() < 2e-15);
  }
}

TEST_CASE("A user's potential counts in the energy, and a declared drag does not") {
  const auto quartic = with_potential([](const auto& b) { return -pow(b.position[0], 3); },
                                      [](const auto& b) { return pow(b.position[0], 4) / 4; });
  const auto drag = non_conservative([](const auto& /*b*/, const auto& v) { return (-v).eval(); });
  const auto force = per_body(quartic) + per_body(drag);
  CHECK(energy(one_body(2, 1), force).total() == 4.5);
  CHECK(accelerations(one_body(2, 1), force)(0) == -9);
}

TEST_CASE("Forces add, and each can be asked for on its own") {
  const auto force =
      Huddle{} + (UniformGravity{.acceleration = {10}} + only({1}, ViscousDrag{.coefficient = 2}));
  CHECK(accelerations(two_bodies(), force) == Vec2{11, 10});
  CHECK(accelerations(two_bodies(), term<0>(force)) == Vec2{1, -0.5});
  CHECK(accelerations(two_bodies(), term<2>(force)) == Vec2{0, 0.5});
}

TEST_CASE("Each bond may have its own law, or read its own data") {
  State<double, 1, 3> state;
  for (const double x : {0, 2, 5}) state.add({.position = {x}});
  const std::vector<Hooke<>> springs{{.stiffness = 1}, {.stiffness = 10}};
  CHECK(accelerations(state, bonds({{0, 1}, {1, 2}}, springs)) == Vec3{2, 28, -30});
  const auto lookup = [&](const auto& p) { return -springs[p.bond].stiffness * p.r; };
  CHECK(accelerations(state, bonds({{0, 1}, {1, 2}}, lookup)) == Vec3{2, 28, -30});
  CHECK_REFUSED("1 pairs but 2 laws", accelerations(state, bonds({{0, 1}}, springs)));
}

TEST_CASE("equations takes a coupled system, and its own energy") {
  const auto f = [](const auto& t, const auto& q, const auto& v) {
    return Vec<std::remove_cvref_t<decltype(t)>, 2>{q(1) - v(0), t + q(0) * v(1)};
  };
  const auto total = [](const auto& /*t*/, const auto& q, const auto& v) {
    return q(0) + v(0) * v(1);
  };
  CHECK(accelerations(two_bodies(), equations(f)) == Vec2{2, -1});
  const auto parts = energy(two_bodies(), equations(f, total));
  CHECK(parts.kinetic == -3);
  CHECK(parts.potential == 1);
  const auto short_result = equations([](const auto& t, const auto& /*q*/) { return t; });
  CHECK_REFUSED("returned 1 by 1", accelerations(two_bodies(), short_result));
}

TEST_CASE("A Lorentz force is written with vec and cross") {
  const Space state = random_state<Space>(9);
  const auto lorentz = per_body([](const auto& b, const auto& v) {
    return (b.charge * v).cross(vec(0, 0, 2 * b.position.x())).eval();
  });
  const Vec3 v = state.velocity(8);
  const Vec3 right =
      2 * state.position(8).x() * state.charge(8) / state.mass(8) * Vec3{v.y(), -v.x(), 0};
  CHECK((accelerations(state, lorentz).row(8).transpose() - right).norm() < 1e-15);
}

TEST_CASE("A tracer at the place of another body adds nothing to the energy") {
  Space state;
  state.add({.mass = 2});
  state.add({.mass = 0});
  state.add({.mass = 3, .position = {2, 0, 0}});
  CHECK(energy(state, all_pairs(NewtonGravity{.G = 1})).potential == near(-3, 1e-15));
}

TEST_CASE("A law that tells its two bodies apart is refused") {
  const auto one_sided = [](const auto& p) { return -p.b.mass / p.r2; };
  CHECK_REFUSED("the same with a and b exchanged",
                accelerations(random_state<Space>(2), all_pairs(one_sided)));
}

TEST_CASE("A force that does not fit its state is refused by name") {
  const Hooke hooke{.stiffness = 1};
  Line state = two_bodies();
  CHECK_REFUSED("a bond names body 2", accelerations(state, bonds({{0, 2}}, hooke)));
  CHECK_REFUSED("joins body 1 to itself", accelerations(state, bonds({{1, 1}}, hooke)));
  CHECK_REFUSED("a tether names body -1", accelerations(state, tether(-1, {0}, hooke)));
  CHECK_REFUSED("anchor has 2 components", accelerations(state, tether(0, {0, 0}, hooke)));
  CHECK_REFUSED("only() names body 7",
                accelerations(state, only({7}, ViscousDrag{.coefficient = 1})));
  CHECK_REFUSED("acceleration has 2 components",
                accelerations(state, UniformGravity{.acceleration = {0, -9.8}}));

  state.set_mass(1, 0);
  CHECK_REFUSED("mass of body 1 is 0", accelerations(state, bonds({{0, 1}}, hooke)));
  CHECK_REFUSED("mass of body 1 is 0", accelerations(state, ViscousDrag{.coefficient = 1}));
  CHECK_REFUSED("mass of body 1 is 0", accelerations(state, Huddle{}));
  CHECK(accelerations(state, only({0}, ViscousDrag{.coefficient = 2})) == Vec2{-3, 0});
  CHECK(accelerations(state, UniformGravity{.acceleration = {2}}) == Vec2{2, 2});
}
