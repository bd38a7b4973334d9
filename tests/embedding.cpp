// A simulation inside an application: types that can be named, copies, and inputs.
#include <crowds.hpp>
#include <impetus/io/checkpoint.hpp>

#include "naive.hpp"
#include "stepper_list.hpp"

namespace {

using Flatland = State<double, 2>;
using Terms = AnyForce<double, 2>;
using Scene2 = AnySimulation<double, 2>;

/// Body i starts at rest at (1, i).
Flatland column(int count) {
  Flatland state;
  for (int i = 0; i < count; ++i) state.add({.position = {1, i}});
  return state;
}

/// Body i then moves as x = cos((i + 1) t).
Terms tethers(int count) {
  Terms force;
  for (int i = 0; i < count; ++i)
    force += tether(i, {0, i}, Hooke{.stiffness = (i + 1.0) * (i + 1)});
  return force;
}

void check_cosines(const Flatland& s, double tolerance) {
  for (Index i = 0; i < s.size(); ++i) {
    const auto frequency = static_cast<double>(s.id(i) + 1);
    CHECK(s.position(i).x() == near(std::cos(frequency * s.time()), tolerance));
  }
}

/// Pushes with whatever it points to.
struct Input {
  const double* push;
  static constexpr bool on_each_body = true;
  static constexpr bool conservative = false;
  template <class S, int Dim>
  Vec<S, Dim> operator()(const BodyState<S, Dim>& /*body*/) const {
    return Vec<S, Dim>::Unit(0) * S(*push);
  }
};

}  // namespace

TEST_CASE_TEMPLATE("Forces chosen at run time serve each family of stepper", S, Rk4<>,
                   Symplectic6<>, Adaptive<>) {
  for (const int count : {0, 1, 3}) {
    Simulation sim{column(count), tethers(count), accurate<S>()};
    sim.advance_to(2);
    check_cosines(sim.state(), 1e-8);
    CHECK(sim.energy().total() == near(count * (count + 1) * (2 * count + 1) / 12.0, 1e-8));
  }
  Terms damped = tethers(1) + ViscousDrag{.coefficient = 0.2};
  if constexpr (S::Method::accepts_velocity) {
    Simulation sim{column(1), damped, accurate<S>()};
    sim.advance_to(10);
    CHECK(sim.state().position(0).x() == near(-0.336851681, 1e-9));
  } else {
    CHECK_REFUSED("would lose its order", Simulation(column(1), damped, accurate<S>()));
  }
}

TEST_CASE("Adaptive chooses for an AnyForce as for its terms") {
  const auto gravity = all_pairs(NewtonGravity{.G = 1, .softening = 0.5});
  for (const int count : {2, 9}) {
    const auto state = random_state<Flatland>(count);
    CHECK(Simulation(state, Terms(gravity)).advance_to(1).force_evaluations ==
          Simulation(state, gravity).advance_to(1).force_evaluations);
  }
}

TEST_CASE("An AnyForce has the accelerations, pairs and energy of its terms, also inside only()") {
  const auto s = random_state<Flatland>(20);
  const Hooke spring{.stiffness = 2};
  Terms force = all_pairs(spring);
  force += UniformGravity{.acceleration = {0, -3}} + neighbors(100, spring);
  const Terms copy = force;
  force.get<UniformGravity<>>(1).acceleration = {0, 0};
  CHECK(copy.size() == 3);
  CHECK(copy.get<UniformGravity<>>(1).acceleration[1] == -3);
  const auto springs = [&](Index bodies) {
    return naive_sums(s, [&](Index i, Index j, const Vec2& d) {
      return Vec2(d * (i < bodies && j < bodies ? -4 / s.mass(i) : 0));
    });
  };
  CHECK(mismatch(accelerations(s, force), springs(20)) < 1e-14);
  CHECK(mismatch(accelerations(s, only({0, 1, 2}, force)), springs(3)) < 1e-14);
  CHECK(mismatch(pair_forces(s, force)(4, 7), -4 * s.separation(4, 7)) < 1e-15);
  CHECK(energy(s, only({4, 7}, force)).potential ==
        near(2 * s.separation(4, 7).squaredNorm(), 1e-13));
  CHECK_REFUSED("term 0 of this AnyForce has another type", force.get<UniformGravity<>>(0));
  CHECK_REFUSED("no term 3", force.get<UniformGravity<>>(3));
}

TEST_CASE("An energy that would be incomplete is refused at run time, with the term") {
  const auto vague = per_body([](const auto& b) { return b.position; });
  Terms force = tethers(2) + ViscousDrag{.coefficient = 1};
  CHECK(energy(column(2), force).potential == 2.5);
  force += vague;
  CHECK_REFUSED("term 3 of the force", energy(column(2), force));
  const Scene2 sim = Simulation{column(2), NoForce{} + vague, Rk4{.step = 1}};
  CHECK_REFUSED("term 1 of the force", sim.energy());
}

TEST_CASE("Simulations of any kind live in one vector") {
  std::vector<Scene2> all;
  all.emplace_back(Simulation{column(3), tethers(3), Rk4{.step = 1e-3}});
  all.emplace_back(Simulation{column(2), tethers(2)});
  all.emplace_back(Simulation{column(3), tethers(3)});
  for (Scene2& sim : all) sim.advance_to(1);
  all.erase(all.begin());
  all.push_back(all[1]);
  all[1].edit([](Flatland& s) { s.remove(0); });
  for (Scene2& sim : all) {
    sim.advance_to(
        2, every(0.3, Watcher<Flatland>([](const Flatland& s) { check_cosines(s, 1e-8); })));
  }
  CHECK(all[1].state().size() == 2);
  CHECK(all[2].energy().total() == near(7, 1e-8));

  Scene2 empty;
  CHECK(holds(error_of<std::logic_error>([&] { empty.step(); }), "is empty"));
  CHECK(holds(error_of<std::logic_error>([&] { empty.state(); }), "is empty"));
  empty = all[0];
  CHECK(empty.step().ok());
}

TEST_CASE("An AnySimulation takes events, edits of its force, a ledger and checkpoints") {
  const auto build = []() -> Scene2 {
    return Simulation{column(1), tethers(1), Adaptive{.tolerance = 1e-12}};
  };
  Scene2 sim = build();
  CHECK(measure_period(sim, 20, [](const Flatland& s) { return s.position(0).x(); }) ==
        near(2 * pi, 1e-10));
  sim = build();
  const auto add_drag = [](Terms& force) { force += ViscousDrag{.coefficient = 0.2}; };
  sim.edit_force(add_drag);
  CHECK(sim.force().size() == 2);
  CHECK_REFUSED("has another type", sim.force<NoForce>());
  Ledger ledger{sim};
  sim.advance_to(5, ledger);
  CHECK(ledger.work() == near(sim.energy().total() - 0.5, 1e-10));
  CHECK(ledger.work() < -0.3);

  const ScratchFile file;
  save_checkpoint(file.path, sim);
  Scene2 loaded = build();
  CHECK(holds(error_of<CheckpointError>([&] { load_checkpoint(file.path, loaded); }),
              "another force"));
  loaded.edit_force(add_drag);
  load_checkpoint(file.path, loaded);
  for (Scene2* each : {&sim, &loaded}) each->advance_to(10);
  CHECK(loaded.state().position(0) == sim.state().position(0));
  CHECK(sim.state().position(0).x() == near(-0.336851681, 1e-9));
}

TEST_CASE("A simulation with a capturing lambda can be assigned, but not while it runs") {
  const auto build = [](double k) {
    return Simulation{one_body(1, 0), per_body([k](const auto& b) { return -k * b.position[0]; }),
                      Rk4{.step = 1e-3}};
  };
  std::vector sims{build(1), build(4), build(9)};
  sims.erase(sims.begin());
  const auto* const force = &sims[1].force();
  sims[1] = sims[0];
  CHECK(force == &sims[1].force());
  sims[1].advance_to(1);
  CHECK(x_of(sims[1].state()) == near(std::cos(2), 1e-11));
  CHECK(sims[0].state().time() == 0);
  const Watcher<Line> replace = [&](const Line&) { sims[1] = sims[0]; };
  CHECK(holds(error_of<std::logic_error>([&] { sims[1].step(1, each_step(replace)); }),
              "assigning to a simulation is not possible"));
}

TEST_CASE_TEMPLATE("A copy that an observer makes goes on from what it saw", S, Rk4<>, Adaptive<>) {
  Simulation sim{one_body(1, 0), Model{.stiffness = 1}, accurate<S>()};
  sim.on({.when = [](const Line& s) { return x_of(s); },
          .then = [](Line& s) { s.set_velocity(0, -s.velocity(0)); }});
  std::vector<decltype(sim)> samples;
  std::vector<decltype(sim)> steps;
  const Watcher<Line> at_sample = [&](const Line& s) {
    samples.push_back(sim);
    CHECK(samples.back().state().time() == s.time());
  };
  const Watcher<Line> at_step = [&](const Line& s) {
    if (steps.empty() || std::abs(x_of(s)) < 1e-9) steps.push_back(sim);
  };
  sim.advance_to(3, every(0.26, at_sample), each_step(at_step));
  REQUIRE(steps.size() == 2);
  samples.push_back(steps[1]);  // Just before the bounce.
  for (auto& copy : samples) {
    copy.advance_to(3);
    CHECK(x_of(copy.state()) == near(-std::cos(3), 1e-9));
  }
  steps[0].advance_to(3);
  CHECK(x_of(steps[0].state()) == x_of(sim.state()));
}

TEST_CASE_TEMPLATE("An input acts from the next call on", S, ALL_STEPPERS) {
  double push = 0;
  Simulation sim{one_body(0, 0), Input{&push}, at_step<S>(0.5)};
  sim.advance_to(1);
  push = 1;
  const Watcher<Line> steer = [&](const Line& s) { push = s.time() == 2 ? 3 : push; };
  sim.advance_to(2, each_step(steer));
  CHECK(v_of(sim.state()) == near(1, 1e-14));
  sim.step();
  CHECK(v_of(sim.state()) == near(2.5, 1e-14));
}

TEST_CASE("An input costs the other terms nothing, and one that stays changes no bit") {
  double push = 0;
  int calls = 0;
  const auto counted = per_body(self_contained([&](const BodyState<double, 2>& /*body*/) {
    ++calls;
    return Vec2{1, 0};
  }));
  const auto run = [&](auto sim) {
    push = 2;
    auto whole = sim;
    whole.step(10);
    calls = 0;
    for (int frame = 0; frame < 10; ++frame) sim.step();
    CHECK(sim.state().positions() == whole.state().positions());
    for (int frame = 0; frame < 10; ++frame) {
      push = frame;
      sim.step();
    }
    CHECK(calls == 21 * 3);
    CHECK(sim.state().velocity(2).x() == near(0.1 * (10 * 3 + 10 + 45), 1e-13));

    // Taking this one out of the sum would leave only its rounding.
    push = 1e20;
    sim.step();
    sim.edit([](Flatland& s) { s.set_velocity(2, {}); });
    push = -1e20;
    sim.step();
    push = 1e20;
    sim.step();
    const double before = sim.state().velocity(2).x();
    push = 0;
    sim.step();
    CHECK(sim.state().velocity(2).x() == near(before + 0.1, 1e-15));
  };
  run(Simulation{column(3), counted + Input{&push}, VelocityVerlet{.step = 0.1}});
  run(Simulation{column(3), Terms(counted + Input{&push}), VelocityVerlet{.step = 0.1}});
}

TEST_CASE("An input that changed before a save, or after a failure, is not missed") {
  double push = 1;
  const auto build = [&] {
    return Simulation{one_body(0, 0), Input{&push}, VelocityVerlet<>{.step = 0.5}};
  };
  auto sim = build();
  sim.step(2);
  push = 4;
  const ScratchFile file;
  save_checkpoint(file.path, sim);
  auto loaded = build();
  load_checkpoint(file.path, loaded);
  loaded.step(2);
  CHECK(v_of(loaded.state()) == 5);

  push = not_a_number;
  CHECK(sim.try_advance_to(2).status == Status::non_finite);
  push = 2;
  sim.advance_to(2);
  CHECK(v_of(sim.state()) == 3);

  const Watcher<Line> interrupt = [](const Line&) { throw std::domain_error("enough"); };
  CHECK_THROWS_AS(sim.step(9, each_step(interrupt)), std::domain_error);
  push = 0;
  save_checkpoint(file.path, sim);
  load_checkpoint(file.path, loaded);
  loaded.step();
  CHECK(v_of(loaded.state()) == 4);
}

TEST_CASE("A change of an input's derivative alone is noticed") {
  using D = Dual<double, 2>;
  D push = D::variable(1, 0);
  Simulation sim{cast<D>(one_body(0, 0)), per_body([&](const auto&) { return push; }),
                 VelocityVerlet{.step = 0.5}};
  sim.step(2);
  push = D::variable(1, 1);
  sim.step(2);
  CHECK(sim.state().velocity(0)[0].derivatives == std::array{1.0, 1.0});
}

TEST_CASE("A random force keeps its variance, however its run is split into calls") {
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  Simulation sim{
      column(2000),
      Terms(per_body([&](const BodyState<double, 2>&) { return Vec2{normal(random), 0}; })),
      VelocityVerlet{.step = 1}};
  for (int frame = 0; frame < 20; ++frame) sim.step();
  // 19 whole kicks and two halves. The sampling error is 3%.
  CHECK(kinetic_energy(sim.state()) / 1000 == near(19.5, 2));
}

TEST_CASE("A list that outlives an edit serves the new bodies, box and law") {
  Flatland start = random_state<Flatland>(60);
  start.set_box({6, 7});
  std::vector<Index> chosen(40);
  std::iota(chosen.begin(), chosen.end(), 0);
  using Limited = Only<Neighbors<Hooke<>>>;
  Simulation sim{start, Terms(only(chosen, neighbors(2, Hooke{.stiffness = 1}))),
                 Rk4{.step = 1e-3}};
  const auto check = [&] {
    Simulation fresh{sim.state(), sim.force(), sim.stepper()};
    for (auto* each : {&sim, &fresh}) each->step(2);
    CHECK(mismatch(sim.state().velocities(), fresh.state().velocities()) < 1e-14);
  };
  const auto edit = [&](const std::function<void(Limited&)>& change) {
    sim.edit_force([&](Terms& force) { change(force.get<Limited>(0)); });
    check();
  };
  check();
  edit([](Limited& f) { f.force.law.stiffness = 5; });
  edit([](Limited& f) { f.force.cutoff = 2.5; });
  edit([](Limited& f) { f.force.options.exclude = {{0, 1}, {0, 2}, {0, 3}, {0, 4}}; });
  edit([](Limited& f) { f.bodies[0] = 50; });
  edit([](Limited& f) { f.bodies.resize(3); });
  edit([&](Limited& f) { f.bodies = chosen; });
  const std::vector<std::function<void(Flatland&)>> changes{
      [](Flatland& s) { s.set_mass(3, 9); }, [](Flatland& s) { s.set_box({5.5, 7}); },
      [](Flatland& s) { s.set_position(5, {0, 3}); }, [](Flatland& s) { s.remove(7); }};
  for (const auto& change : changes) {
    sim.edit(change);
    check();
  }
}
