// Bodies that merge, and events that each body has for itself.
#include "planetary.hpp"
#include "restarts.hpp"

namespace {

using Merging = AnySimulation<double, 3>;

/// With each kind of engine: one that knows who is near, and one that leaves that to the search.
std::vector<Merging> merging(const Space& start, double step, Collisions<> rules = {}) {
  rules.merge = true;
  return {Simulation{start, newton, WisdomHolman{.step = step}, rules},
          Simulation{start, newton, Dop853{.tolerance = 1e-12}, rules}};
}

Merging coasting(const Space& start, Collisions<> rules = {.merge = true}) {
  return Simulation{start, all_pairs(NewtonGravity{.G = 0}), Dop853{}, rules};
}

}  // namespace

TEST_CASE("A point falls into a star at the time of free fall, and both rest at their barycenter") {
  // The time to fall from 1 to x.
  const auto fall = [](double x, double mass) {
    return (std::sqrt(x * (1 - x)) + std::acos(std::sqrt(x))) / std::sqrt(2 * (1 + mass));
  };
  CHECK(fall(0.1, 1e-3) == near(1.094793510, 1e-9));
  for (const double mass : {1e-3, 0.0}) {
    for (const double step : {0.01, 7.0}) {
      for (const bool perturbed : {false, true}) {
        Space start;
        start.add({mass, {1, 0, 0}});
        start.add({.mass = 1, .radius = 0.1});
        if (perturbed) start.add({1e-3, {-1e5, 0, 0}});
        std::vector<Impact<>> impacts;
        for (Merging& sim : merging(
                 start, step, {.on_impact = [&](const Impact<>& i) { impacts.push_back(i); }})) {
          impacts.clear();
          const Report report = sim.advance_to(2);
          CHECK(report.mergers == 1);
          REQUIRE(impacts.size() == 1);
          CHECK(impacts[0].time == near(fall(0.1, mass), 1e-10));
          CHECK(impacts[0].merged == 0);
          CHECK(impacts[0].speed == near(std::sqrt(18 * (1 + mass)), 1e-9));
          CHECK(impacts[0].energy_lost == near(9 * mass, 1e-9));
          CHECK(sim.state().id(0) == 1);
          CHECK(sim.state().position(0).x() == near(mass / (1 + mass), 1e-11));
          CHECK(sim.state().velocity(0).norm() < 1e-11);
        }
      }
    }
  }
}

TEST_CASE(
    "No merger is lost in softening, or in a step that leaps over the periapsis of two stars") {
  Space soft = system_of({{1e-9, {1}, 1e-5}});
  soft.add(
      {1e-9, soft.position(1) - Vec3(0, 0, 1e-3), soft.velocity(1) + Vec3(0, 0, 0.37), 0, 1e-5});
  Simulation sim{soft, all_pairs(NewtonGravity{1, 0.01}), WisdomHolman{.step = 0.1},
                 Collisions{.merge = true}};
  CHECK(sim.advance_to(0.1).mergers == 1);
  const Space stars = system_of({{1, {1, 0.981, 0, 0, 0, 3.14}, 0.01}}, 0.01);
  for (Merging& each : merging(stars, 4.4)) CHECK(each.advance_to(4.4).mergers == 1);
}

TEST_CASE("A merger keeps mass, momentum, charge and volume, and takes in whom it then overlaps") {
  Space start;
  start.add({1, {-2, 0, 0}, {1, 0, 0}, 3, 1});
  start.add({.mass = 3, .position = {1, 0, 0}, .charge = -1, .radius = 1});
  start.add({.mass = 2, .position = {0, 1.2, 0}, .charge = 0.5, .radius = 0.25});
  // These two pass through each other.
  start.add({0, {5, 0, 0}, {1, 0, 0}, 0, 0.5});
  start.add({0, {7, 0, 0}, {-1, 0, 0}, 0, 0.5});
  Merging sim;
  std::vector<Impact<>> impacts;
  const auto shed = [&](const Impact<>& impact) {
    impacts.push_back(impact);
    if (impacts.size() == 1) sim.edit([](Space& s) { s.add({1, {0, -9, 0}, {0, 0, 2}}); });
  };
  sim = coasting(start, {.on_impact = shed, .merge = true});
  Ledger ledger{sim};
  CHECK(sim.advance_to(3, ledger).mergers == 2);
  const Space& end = sim.state();
  REQUIRE(end.size() == 4);
  CHECK(end.id(0) == 1);
  CHECK(end.mass(0) == 6);
  CHECK(end.charge(0) == 2.5);
  CHECK(end.radius(0) == near(std::cbrt(2 + 1.0 / 64), 1e-15));
  CHECK((end.position(0) - Vec3(4.0 / 6, 0.4, 0)).norm() < 1e-12);
  CHECK((end.velocity(0) - Vec3(1.0 / 6, 0, 0)).norm() < 1e-15);
  CHECK((end.position(3) - Vec3(0, -9, 4)).norm() < 1e-12);
  REQUIRE(impacts.size() == 2);
  CHECK(impacts[1].time == near(1, 1e-12));
  CHECK((impacts[0].a == 0 && impacts[1].b == 0 && impacts[1].merged == 2));
  CHECK(impacts[0].energy_lost + impacts[1].energy_lost == near(0.5 - 1.0 / 12, 1e-14));
  // The new body brings an energy of 2.
  CHECK(ledger.lost_in_impacts() == near(0.5 - 1.0 / 12 - 2, 1e-14));
  CHECK_REFUSED("cannot run backwards", sim.advance_to(0));
}

TEST_CASE("A chain of mergers is one instant, also where no callback edits the state") {
  // The third body touches neither of the two, but overlaps the one that they become.
  Space start;
  start.add({1, {-2, 0, 0}, {1, 0, 0}, 0, 1});
  start.add({.mass = 1, .position = {1, 0, 0}, .radius = 1});
  start.add({.mass = 1, .position = {0, 1.2, 0}, .radius = 0.25});
  std::vector<Index> left;
  Merging sim;
  sim = coasting(start, {.on_impact = [&](const Impact<>&) { left.push_back(sim.state().size()); },
                         .merge = true});
  CHECK(sim.advance_to(3).mergers == 2);
  CHECK(left == std::vector<Index>{1, 1});
  CHECK((sim.state().position(0) - Vec3(2.0 / 3, 0.4, 0)).norm() < 1e-12);
}

TEST_CASE("Bodies merge across a periodic box, into a pinned one, at the start and beside a wall") {
  Space ring;
  ring.set_box({10, 0, 0});
  ring.add({1, {1, 0, 0}, {-1, 0, 0}, 0, 0.5});
  ring.add({3, {8, 0, 0}, {}, 0, 0.5});
  ring.add({.mass = 1e-3, .position = {5, 0, 0}, .radius = 0.5, .pinned = true});
  ring.add({1, {5, 0.7, 0}, {0, 1, 0}, 0, 0.5});
  Merging sim = Simulation{ring, NoForce{}, Dop853{}, Collisions{.merge = true}};
  CHECK(sim.advance_to(3).mergers == 2);
  CHECK(sim.state().position(0).x() == near(8, 1e-12));
  CHECK(sim.state().pinned(1));
  CHECK(sim.state().position(1) == Vec3(5, 0, 0));

  Space low;
  low.add({1, {-2, 2.2, 0}, {1, -1, 0}, 0, 1});
  low.add({1, {2, 2.2, 0}, {-1, -1, 0}, 0, 1});
  sim = coasting(low, {.walls = {{.normal = {0, 1, 0}}}, .merge = true});
  CHECK(sim.advance_to(2).impacts == 2);
  CHECK((sim.state().position(0) - Vec3(0, std::cbrt(2) + 1, 0)).norm() < 1e-9);
}

TEST_CASE("Embryos merge alike under both engines, and the ledger has what they lose" * slow) {
  std::vector<Orbiter> disk;
  disk.reserve(30);
  for (int k = 0; k < 30; ++k)
    disk.push_back(
        {k % 3 == 2 ? 0 : 1e-8, {1 + 0.003 * k, 0.1, 0.001 * k, 0, 2.4 * k, -2.35 * k}, 0.01});
  std::vector<Merging> sims = merging(system_of(disk), 0.1);
  for (Merging& sim : sims) {
    check_restart(sim, 3.3, 6);
    Ledger ledger{sim};
    CHECK(sim.advance_to(6, ledger).mergers >= 4);
    CHECK(ledger.lost_in_impacts() > 1e-12);
    CHECK(std::abs(ledger.imbalance()) < 1e-4 * ledger.lost_in_impacts());
    CHECK(momentum(sim.state()).norm() < 1e-20);
  }
  CHECK(distance_between(sims[0].state(), sims[1].state()) < 1e-6);
}

TEST_CASE("Hard spheres rebound and rest on a planet under WisdomHolman" * slow) {
  Space start = system_of({{1e-3, {1}, 0.01}});
  start.add({1e-6, start.position(1) + Vec3(0, 0, 0.012), start.velocity(1), 0, 1e-3});
  const Collisions rules{.restitution = 0.3};
  Simulation mapped{start, newton, WisdomHolman{.step = 0.05}, rules};
  Simulation adapted{start, newton, Dop853{.tolerance = 1e-12}, rules};
  CHECK(mapped.advance_to(0.2).impacts > 3);
  adapted.advance_to(0.2);
  CHECK(mapped.state().separation(1, 2).norm() == near(0.011, 1e-10));
  CHECK(distance_between(mapped.state(), adapted.state()) < 1e-7);
}

TEST_CASE("Each body leaves at its own time, also one that an action has added") {
  Space start;
  // The last two leave at one instant.
  for (const double speed : {1.0, 4.0, 0.01, 2.0, -2.0})
    start.add({1, {0, speed, 0}, {speed, 0, 0}});
  Merging sim = coasting(start);
  std::vector<std::pair<double, std::int64_t>> gone;
  const Index leaving =
      sim.on_each_body({.when = [](const auto& b) { return abs(b.position.x()) - 8; },
                        .crossing = Crossing::rising,
                        .then =
                            [&](Space& s, Index i) {
                              gone.emplace_back(s.time(), s.id(i));
                              if (s.id(i) == 1) s.add({1, {0, 9, 0}, {8, 0, 0}});
                              s.remove(i);
                            }});
  const Index late =
      sim.on_each_body({.when =
                            [](const auto& b, const auto& v) {
                              return b.time * abs(v.x()) - 0.1 * b.mass * b.velocity.x() / v.x();
                            },
                        .crossing = Crossing::falling,
                        .stop = true});
  CHECK(late == leaving + 1);
  check_restart(sim, 3.5, 6);
  gone.clear();
  CHECK(sim.advance_to(9).events == 5);
  const std::vector<std::pair<double, std::int64_t>> right{{2, 1}, {3, 5}, {4, 3}, {4, 4}, {8, 0}};
  REQUIRE(gone.size() == right.size());
  for (std::size_t k = 0; k < right.size(); ++k) {
    CHECK(gone[k].first == near(right[k].first, 1e-13));
    CHECK(gone[k].second == right[k].second);
  }
  sim.off(late);
  const Index stop =
      sim.on_each_body({.when = [](const auto& b) { return b.position.x() - 0.5; }, .stop = true});
  CHECK(sim.advance_to(100).stopped_by == stop);
  CHECK(sim.state().time() == near(50, 1e-11));
  sim.on_each_body({.when = [](const auto& b) { return sqrt(-b.mass); }});
  CHECK_REFUSED("for body 0", sim.advance_to(60));
}

TEST_CASE("Comets leave at the times of their hyperbolas, however long the step" * slow) {
  std::vector<Orbiter> comets;
  comets.reserve(50);
  for (int k = 0; k < 50; ++k) {
    comets.push_back({0,
                      {.eccentricity = 1.1 + k * 7 % 50 * 0.02,
                       .ascending_node = 1.0 * k,
                       .periapsis_distance = 1,
                       .mean_anomaly = -0.1}});
  }
  for (Merging& sim : merging(system_of(comets), 1000)) {
    sim.on_each_body({.when = [](const auto& b) { return b.position.norm() - 100; },
                      .then =
                          [&](Space& s, Index i) {
                            const double e = comets[s.id(i) - 1].orbit.eccentricity;
                            const double anomaly = std::acosh((1 + 100 * (e - 1)) / e);
                            const double time =
                                (e * std::sinh(anomaly) - anomaly + 0.1) / std::pow(e - 1, 1.5);
                            CHECK(s.time() == near(time, 1e-8));
                            s.remove(i);
                          }});
    CHECK(sim.advance_to(400).events == 50);
  }
}
