// Many hard spheres: in free flight, and in a periodic box.
#include <crowds.hpp>
#include <impetus/io/checkpoint.hpp>

#include "support.hpp"

namespace {

using Impacts = std::vector<Impact<>>;

/// 32 spheres of unequal mass and size. With walls, the second axis is open.
Space spheres(bool with_walls) {
  Space state = crowds::crystal(2, 0.5, 1);
  for (Index i = 0; i < state.size(); ++i) {
    state.set_mass(i, 1 + static_cast<double>(i % 3));
    state.set_radius(i, 0.3 + 0.04 * static_cast<double>(i % 5));
  }
  if (with_walls) state.set_box({4, 0, 4});
  return state;
}

const std::vector<Wall<>> floor_and_lid{{.normal = {0, 1, 0}},
                                        {.normal = {0, -1, 0}, .point = {0, 4.5, 0}}};

auto gas(const Space& state, double g, const Collisions<>& rules, double step = 0.5) {
  return Simulation{state, UniformGravity{.acceleration = {0, -g, 0}}, VelocityVerlet{.step = step},
                    rules};
}

/// Any event makes a simulation use the general search.
void forbid_flight(auto& sim) {
  sim.on({.when = [](const Space&) { return 1.0; }});
}

double least_gap(const Space& s) {
  double least = infinity;
  for (Index i = 0; i < s.size(); ++i) {
    for (Index j = 0; j < i; ++j)
      least = std::min(least, s.separation(i, j).norm() - s.radius(i) - s.radius(j));
  }
  return least;
}

}  // namespace

TEST_SUITE_BEGIN("accuracy");

TEST_CASE("Free flight finds the same impacts as the general search") {
  for (const bool walled : {false, true}) {
    std::array<Impacts, 2> logs;
    for (Impacts& log : logs) {
      auto sim = gas(spheres(walled), walled ? 3 : 0,
                     {.restitution = 0.9,
                      .walls = walled ? floor_and_lid : std::vector<Wall<>>{},
                      .on_impact = [&](const Impact<>& impact) { log.push_back(impact); }},
                     10);
      if (&log == &logs[1]) forbid_flight(sim);
      CHECK((sim.advance_to(1.5).steps == 1) == (&log == logs.data()));
    }
    REQUIRE(logs[0].size() == logs[1].size());
    CHECK(logs[0].size() > 30);
    for (std::size_t k = 0; k < logs[0].size(); ++k) {
      const auto& [found, right] = std::tie(logs[0][k], logs[1][k]);
      CHECK(std::tie(found.a, found.b, found.wall) == std::tie(right.a, right.b, right.wall));
      CHECK(found.time == near(right.time, 1e-8));
      CHECK(found.energy_lost == near(right.energy_lost, 1e-7));
    }
  }
}

TEST_CASE("A gas collides at Enskog's rate, keeps its energy, and never overlaps") {
  const double packing = 0.2;
  const Space state = crowds::crystal(5, packing * 6 / pi, 1, 0.5);
  auto sim = gas(state, 0, {});
  sim.advance_to(1);
  double least = infinity;
  const Watcher<Space> note = [&](const Space& s) { least = std::min(least, least_gap(s)); };
  const auto impacts = static_cast<double>(sim.advance_to(11, every(2.6, note)).impacts);
  const double at_contact = (1 - packing / 2) / std::pow(1 - packing, 3);  // Carnahan and Starling.
  CHECK(2 * impacts / 500 / 10 / (24 * packing * at_contact / std::sqrt(pi)) == near(1, 0.03));
  CHECK(least > 0);
  CHECK(kinetic_energy(sim.state()) / kinetic_energy(state) == near(1, 1e-13));
  CHECK(momentum(sim.state()).norm() < 1e-11);
}

TEST_CASE("A flight runs backwards, balances its books, and lets bodies come to rest") {
  auto elastic = gas(spheres(true), 3, {.walls = floor_and_lid});
  const auto forward = elastic.advance_to(1).impacts;
  CHECK(elastic.advance_to(0).impacts == forward);
  CHECK((elastic.state().positions() - spheres(true).positions()).norm() < 1e-8);

  Space rain;
  for (int i = 0; i < 16; ++i) rain.add({.position = {i, 1 + 0.1 * i, 0}, .radius = 0.25});
  double lost = 0;
  auto sim = gas(
      rain, 8, {.restitution = 0.5, .walls = floor_and_lid, .on_impact = [&](const Impact<>& hit) {
                  lost += hit.energy_lost;
                }});
  Ledger ledger{sim};
  sim.advance_to(4, ledger);
  CHECK(kinetic_energy(sim.state()) == 0);
  CHECK(lost == near(8 * 16 * 1.5, 1e-6));
  CHECK(ledger.lost_in_impacts() == near(lost, 1e-6));
}

TEST_SUITE_END();

TEST_CASE("Samples and restarts leave a flight the same, bit for bit") {
  auto sim = gas(spheres(false), 0, {});
  auto watched = sim;
  auto resumed = sim;
  const ScratchFile file;
  sim.advance_to(10);
  const Watcher<Space> note = [](const Space& s) { CHECK(least_gap(s) > 0); };
  watched.advance_to(10, every(0.37, note), checkpoint_every(6, file.path, watched));
  CHECK(watched.state().positions() == sim.state().positions());
  load_checkpoint(file.path, resumed);
  CHECK(resumed.state().time() == near(6.25, 0.25));
  resumed.advance_to(10);
  CHECK(resumed.state().positions() == sim.state().positions());
}

TEST_CASE("A flight that fills one long step is saved on the way") {
  auto sim = gas(spheres(false), 0, {}, 100);
  auto resumed = sim;
  const ScratchFile file;
  const Watcher<Space> crash = [](const Space&) { throw std::domain_error("enough"); };
  CHECK_THROWS_AS(
      sim.advance_to(100, checkpoint_every(0.5, file.path, sim), at_times({1.9}, crash)),
      std::domain_error);
  load_checkpoint(file.path, resumed);
  CHECK(resumed.state().time() == near(1.6, 0.1));
  resumed.advance_to(sim.state().time());
  CHECK((resumed.state().positions() - sim.state().positions()).norm() < 1e-10);
}

TEST_CASE("A checkpoint that was made with other walls is refused") {
  const ScratchFile file;
  save_checkpoint(file.path, gas(spheres(true), 3, {.walls = floor_and_lid}));
  for (const Wall<>& lid : {Wall<>{{0, -1, 0}, {0, 5, 0}}, Wall<>{{0, -1, 0}, {0, 4.5, 0}, 0.5}}) {
    auto other = gas(spheres(true), 3, {.walls = {floor_and_lid[0], lid}});
    CHECK(holds(error_of<CheckpointError>([&] { load_checkpoint(file.path, other); }),
                "its wall 1 is \"normal 0 -1 0 point 0 4.5 0 restitution 1\""));
  }
}

TEST_CASE("A callback in flight sees the whole state, and may edit it or throw") {
  std::function<void(const Impact<>&)> react;
  auto sim = gas(spheres(false), 0, {.on_impact = [&](const Impact<>& hit) { react(hit); }});
  auto plain = gas(spheres(false), 0, {});
  int count = 0;
  react = [&](const Impact<>& hit) {
    if (++count < 5) return;
    plain.advance_to(hit.time);
    CHECK((sim.state().positions() - plain.state().positions()).norm() < 1e-12);
    throw std::domain_error("enough");
  };
  CHECK(error_of<std::domain_error>([&] { sim.advance_to(5); }) == "enough");
  CHECK(sim.state().time() == plain.state().time());

  react = [&](const Impact<>& hit) { sim.edit([&](Space& s) { s.remove(hit.b); }); };
  const Report report = sim.advance_to(2);
  CHECK(report.impacts > 5);
  CHECK(sim.state().size() == 32 - report.impacts);
}

TEST_CASE("Walls and spheres that do not fit a periodic box are refused") {
  Space state = spheres(false);
  CHECK_REFUSED("wall 0 lies across axis 1, which is periodic",
                gas(state, 0, {.walls = floor_and_lid}));
  state.set_radius(3, 1.1);
  CHECK_REFUSED("must not exceed a quarter of the periodic box", gas(state, 0, {}));
}
