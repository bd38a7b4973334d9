#include "support.hpp"

TEST_CASE("A state keeps what it is given, as it grows and shrinks") {
  State<double, 2> state;
  for (int i = 0; i < 40; ++i) {
    CHECK(state.add({1.0 + i, {i, -i}, Vec2{2, 1} * i, 0.5 * i, 0.25 * i}) == i);
  }
  state.remove(3);
  CHECK(state.size() == 39);
  CHECK(state.position(2) == Vec2{2, -2});
  CHECK(state.id(3) == 4);
  CHECK(state.mass(38) == 40);
  CHECK(state.velocity(38) == Vec2{78, 39});
  CHECK(state.charge(38) == 19.5);
  CHECK(state.radius(38) == 9.75);
}

TEST_CASE("A state is built from, and read as, Eigen matrices") {
  const Eigen::MatrixXd q{{1, 2}, {3, 4}, {5, 6}};
  const State<double, 2> state(Vec3{1, 2, 3}, q, -q);
  CHECK(state.position(1) == Vec2{3, 4});
  CHECK(state.positions() == q);
  CHECK(state.velocities() == -q);
  CHECK(state.masses() == Vec3{1, 2, 3});
  CHECK_REFUSED("positions is 2 by 3", State<double, 2>(Vec3{1, 2, 3}, q.transpose(), q));
}

TEST_CASE("A state of fixed size uses no heap, and says when it is full") {
  const long before = allocations();
  State<double, 3, 3> state;
  for (int i = 0; i < 3; ++i) state.add({.position = {i, 0, 0}});
  Simulation sim{state, all_pairs(NewtonGravity{}), VelocityVerlet{.step = 1}};
  sim.step(2);
  Simulation own{state, per_body([](const auto& b) { return b.position; }),
                 VelocityVerlet{.step = 1}};
  auto copy = own;
  copy.edit([](auto& s) { s.set_mass(0, 2); });
  copy.step(2);
  CHECK(allocations() == before);
  CHECK_REFUSED("holds 3 bodies", state.add({}));
}

TEST_CASE("A bad value is refused by name, and changes nothing") {
  State<double, 2> state;
  state.add({.position = {1, 2}, .velocity = {3, 4}});
  for (const double bad : {not_a_number, infinity}) {
    CHECK_REFUSED("mass of body 1", state.add({.mass = bad}));
    CHECK_REFUSED("position of body 0", state.set_position(0, {0, bad}));
    CHECK_REFUSED("velocity of body 0", state.set_velocity(0, {bad, 0}));
    CHECK_REFUSED("charge of body 0", state.set_charge(0, bad));
    CHECK_REFUSED("time is", state.set_time(bad));
  }
  CHECK_REFUSED("mass of body 0 is -1", state.set_mass(0, -1));
  CHECK_REFUSED("radius of body 0 is -1", state.set_radius(0, -1));
  CHECK_REFUSED("names body 1", state.position(1));
  CHECK_REFUSED("has 3 components", state.set_position(0, Eigen::VectorXd::Zero(3)));
  CHECK(state.size() == 1);
  CHECK(state.position(0) == Vec2{1, 2});

  state.pin(0);
  CHECK(state.velocity(0) == Vec2{0, 0});
  CHECK_REFUSED("while the body is pinned", state.set_velocity(0, {1, 0}));
  state.unpin(0);
  CHECK_FALSE(state.pinned(0));
}

TEST_CASE("The count of allocations sees Eigen's and the library's") {
  const Space state = random_state<Space>(3);
  const long before = allocations();
  const Eigen::MatrixX3d positions = state.positions();
  const long between = allocations();
  const Field<double, 3> field(positions.rows());
  CHECK(between > before);
  CHECK(allocations() > between);
  CHECK(positions(2, 1) == state.position(2).y() + field(2, 1));
}
