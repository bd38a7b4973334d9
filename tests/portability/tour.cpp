// A short pass through everything that depends on the width of a pack, the compiler or the versions
// of Eigen and xsimd. matrix.py builds it in each configuration.
#include <checks.hpp>
#include <cloth_model.hpp>
#include <crowds.hpp>
#include <impetus/io.hpp>
#include <solar_system.hpp>
#include <stiff_problems.hpp>

using namespace impetus;
using crowds::Space;

// A program's global may have the name of a parameter in the headers, under -Wshadow.
[[maybe_unused]] constexpr double h = 1;

namespace {

/// The largest error of the accelerations that `push(r)` gives, over the largest of them.
template <class S, class F, class Push>
double against_naive_loop(const S& state, const F& force, Push push) {
  const auto found = accelerations(state, force);
  double worst = 0;
  double largest = 0;
  for (Index i = 0; i < state.size(); ++i) {
    Vec3 right = Vec3::Zero();
    for (Index j = 0; j < state.size(); ++j) {
      const Vec3 d = state.separation(i, j).template cast<double>();
      if (i != j) right += push(d.norm()) * state.mass(j) * d.normalized();
    }
    const double error = (found.row(i).transpose().template cast<double>() - right).norm();
    worst = error <= worst ? worst : error;
    largest = (std::max)(largest, right.norm());
  }
  return worst / largest;
}

}  // namespace

int main() {
  Checks checks;
  const NewtonGravity gravity{.G = 1};
  const auto pull = [](double r) { return -1 / (r * r); };
  const Space cluster = crowds::plummer_sphere(2101, 0.9);
  checks.compare("all pairs", against_naive_loop(cluster, all_pairs(gravity), pull), 0, 1e-14);
  checks.compare("a few pairs",
                 against_naive_loop(crowds::plummer_sphere(3), all_pairs(gravity), pull), 0, 1e-14);
  checks.compare(
      "in float",
      against_naive_loop(cast<float>(crowds::plummer_sphere(37)), all_pairs(gravity), pull), 0,
      1e-5);
  checks.compare("multipoles", against_naive_loop(cluster, multipole(gravity), pull), 0, 1e-3);

  Space liquid = crowds::crystal(7, 0.8, 1);
  for (Index i = 0; i < liquid.size(); ++i)
    liquid.set_position(i, liquid.position(i) + liquid.velocity(i) / 10);
  const auto yukawa = from_potential([](const auto& p) { return exp(-p.r) * p.inv_r; });
  checks.compare(
      "neighbors, from a potential",
      against_naive_loop(liquid, neighbors(2.5, yukawa),
                         [](double r) { return r < 2.5 ? std::exp(-r) * (1 + r) / (r * r) : 0; }),
      0, 1e-13);

  State<double, 1, 1> bob;
  bob.add({.position = {2}});
  const auto pendulum = []<class S>(S g) { return PendulumGravity<S>{.g = g, .length = 1}; };
  const double period = pendulum_period(pendulum(1.0), 2.0);
  Simulation sim{bob, pendulum(1.0), GaussLegendre{.tolerance = 1e-13}};
  sim.on({.when = [](const auto& s) { return s.position(0)[0]; }, .stop = true});
  Recorder recorder{bob};
  checks.compare("an event", sim.advance_to(9, every(0.1, recorder)).time, period / 4, 1e-12);
  write_html("tour.html", {.animations = {{recorder}}});
  write_csv("tour.csv", recorder);
  write_xyz("tour.xyz", recorder);
  save_checkpoint("tour.checkpoint", sim);
  load_checkpoint("tour.checkpoint", sim);
  const double last = recorder.positions(0)(recorder.size() - 1);
  checks.compare("a table, read back", read_csv<double, 1>("tour.csv").states.back().position(0)[0],
                 last, 0);
  State<long double, 1> fine;
  fine.add({.position = {1 / 3.0L}});
  XyzWriter{u8"tour \u03c0.xyz", fine}(fine);
  checks.claim("A long double keeps its digits.",
               read_xyz<long double, 1>(u8"tour \u03c0.xyz").states[0].position(0)[0] == 1 / 3.0L);
  double least = 0;
  checks.claim("A subnormal number is read.", detail::parse_number("5e-324", least) && least > 0);

  std::vector<double> strengths(70, 1);
  strengths[68] = 4;
  strengths[69] = -1;
  const auto ends = ensemble(bob, sweep(pendulum, strengths), Dopri5{.tolerance = 1e-12},
                             period / 2, [](const auto& s) { return s.position(0)[0]; });
  checks.compare("an ensemble", ends[33].value() + 2 * ends[68].value(), 2, 1e-9);
  checks.claim("A bad member fails alone.", !ends[69].ok());

  // The angle depends on g and t through t sqrt(g).
  const auto slopes = sensitivities(bob, pendulum, Dopri5{.tolerance = 1e-12}, 1, 1);
  checks.compare("a sensitivity", slopes.to_parameters(0, 0), slopes.state.velocity(0)[0] / 2,
                 1e-10);

  const auto solve = [&]<class Problem>(const Problem& problem, auto stepper) {
    State<double, 1> start;
    for (const double value : Problem::start) start.add_variable(value);
    Simulation run{start, ode(problem), stepper};
    run.advance_to(Problem::end_time);
    checks.compare(Problem::name, run.state().variable(0) / Problem::end[0], 1, 1e-8);
  };
  solve(problems::Hires{}, Radau{});
  solve(problems::VanDerPol{}, Adaptive{});

  State<float, 1, 1> stiff;
  stiff.add({.position = {1}, .velocity = {-1}});
  Simulation creep{
      stiff, tether(0, {0}, Hooke{.stiffness = 1000}) + ViscousDrag{.coefficient = 1001}, Radau{}};
  creep.advance_to(1);
  checks.compare("Radau in float", creep.state().position(0)[0], std::exp(-1), 1e-5);

  const problems::Cloth cloth(6, 1e6);
  Simulation swing{cloth.state, cloth.force() + DryFriction{.kinetic = 1e-3},
                   ImplicitEuler{.step = 1.0 / 60}};
  swing.advance_to(1);
  checks.compare("a cloth", cloth.largest_strain(swing.state()), 0, 1e-3);

  // The same pendulum on a rod, on a rope and a wire, and from its Lagrangian.
  const auto half_swing = [&](const char* name, auto start, const auto& force, auto stepper,
                              double right) {
    Simulation run{start, force, stepper};
    run.advance_to(pendulum_period(pendulum(1.0), 1.0) / 2);
    checks.compare(name, run.state().position(0)[0], right,
                   sizeof(start.mass(0)) == 4 ? 1e-4 : 1e-8);
  };
  State<double, 2> leaning;
  leaning.add({.position = {std::sin(1.0), -std::cos(1.0)}});
  const UniformGravity down{.acceleration = {0, -1}};
  const auto wire = constraint([](const auto& s) { return s.position(0).norm() - 1; });
  half_swing("a rod in float", cast<float>(leaning), down + rod(0, {0, 0}),
             Symplectic4{.step = 0.05}, -std::sin(1.0));
  half_swing("a rope", leaning, down + rope(0, {0, 0}), Dop853{}, -std::sin(1.0));
  half_swing("a wire", leaning, down + wire, GaussLegendre{}, -std::sin(1.0));
  bob.set_position(0, {1});
  half_swing("a Lagrangian", bob, lagrangian([](const auto&, const auto& q, const auto& v) {
               return v(0) * v(0) / 2 + cos(q(0));
             }),
             GaussLegendre{}, -1);

  // Planets in one pack or several, a comet that grazes the Sun, and a moon that falls.
  const auto orbit_for_years = [&](const char* name, auto start) {
    const auto pulls = all_pairs(NewtonGravity{.G = solar::G});
    Simulation mapped{start, pulls, WisdomHolman{.step = 2}, Collisions{.merge = true}};
    Simulation adapted{start, pulls, Dop853{.tolerance = 1e-14}, Collisions{.merge = true}};
    const auto mergers = mapped.advance_to(1000).mergers;
    checks.claim("The same bodies merge.", mergers == adapted.advance_to(1000).mergers);
    const auto apart = (mapped.state().positions() - adapted.state().positions()).eval();
    checks.compare(name, static_cast<double>(apart.norm()), 0, 1e-7);
  };
  auto planets = solar::with_ring(solar::sun_and_planets(), {40, 2.1, 3.2, 0.2});
  orbit_for_years("eight planets and a belt", planets);
  planets.add(body_in_orbit(planets, 0, 0, {1, 0.99, 1, 0, 0, 3}, solar::G));
  planets.add(body_in_orbit(planets, 5, 1e-8, {0.05, 0.995, 1, 0, 0, 3.14}, solar::G));
  planets.set_radius(5, 4.8e-4);
  orbit_for_years("a comet and a moon", planets);
  orbit_for_years("the same in long double", cast<long double>(planets));
  const auto reached = ensemble(std::vector(40, solar::sun_and_planets(4, 8)),
                                all_pairs(NewtonGravity{.G = solar::G}), WisdomHolman{.step = 100},
                                1e5, [](const auto& s) { return momentum(s).norm(); });
  checks.compare("planets in an ensemble", reached[35].value(), 0, 1e-19);

  // In long double nothing but the random numbers is in packs.
  Space mixture = crowds::crystal(3, 0.8, 1);
  for (Index i = 0; i < mixture.size(); i += 3) mixture.set_species(i, 1);
  thermalize(mixture, 1, 7);
  auto wide = cast<long double>(mixture);
  thermalize(wide, 1, 7);
  checks.compare("a random velocity", mixture.velocity(107).z(),
                 static_cast<double>(wide.velocity(107).z()), 1e-15);
  const LennardJones like{1, 1}, unlike{1.5, 0.8};
  const auto two_kinds = neighbors(2.5, by_species({{like, unlike}, {unlike, like}}));
  Simulation heated{mixture, two_kinds, Langevin{0.005, 1, 1, 7}};
  Simulation precise{wide, two_kinds, Langevin<long double>{0.005, 1, 1, 7}};
  heated.step(20);
  precise.step(20);
  checks.compare("pressure of a mixture in a bath", pressure(heated),
                 static_cast<double>(pressure(precise)), 1e-10);
  return checks.exit_code();
}
