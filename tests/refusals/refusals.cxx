// Mistakes that must not compile, each with words that its error must hold.
#include <impetus/impetus.hpp>

using namespace impetus;

struct WithoutPotential : ForceBase {
  void accelerate(const auto& /*view*/, auto& /*out*/) const {}
};

struct HiddenDrag : ForceBase {
  void accelerate(const auto& view, auto& out) const { out.add_force(0, -view.velocity(0)); }
};

struct HiddenRate : ForceBase {
  void accelerate(const auto& view, auto& out) const { out.add_rate(0, view.time()); }
};

inline constexpr SplittingTable<2> lopsided{.order = 2, .first = Operation::kick, .weights = {"1/3", "1"}};

void mistakes(State<double, 3>& state) {
  // Refused: one component for each dimension of the state
  state.add({.position = {0, -10}});

  // Refused: this law returns a lazy Eigen expression, which can dangle. Add .eval()
  accelerations(state, per_body([](const auto& b) {
                  const auto d = b.position;
                  return -d;
                }));

  // Refused: these equations return a lazy Eigen expression
  accelerations(state, equations([](const auto& /*t*/, const auto& q) { return -q; }));

  // Refused: this stepper would lose its order on variables
  Simulation{state, rate(0, [](const auto& s) { return s.time(); }), Rkn12{}};

  // Refused: a force that adds to rates must say so
  accelerations(state, HiddenRate{});

  // Refused: returns a vector, not a number
  accelerations(state, per_body([](const auto& b) { return b.mass; }));

  // Refused: with one component for each dimension
  accelerations(state, tether(0, {0, 0, 0}, [](const auto& p) { return vec(p.r, p.r); }));

  // Refused: WisdomHolman needs all_pairs(NewtonGravity
  Simulation{state, multipole(NewtonGravity{}), WisdomHolman{.step = 1}};

  // Refused: cannot branch on its arguments. Use select(condition, a, b)
  accelerations(state, all_pairs([](const auto& p) { return p.r < 1 ? p.r : p.r2; }));

  // Refused: Write with_potential(law, potential), or non_conservative(law)
  energy(state, all_pairs([](const auto& p) { return p.r; }));

  // Refused: Give this force a member potential(view)
  energy(state, WithoutPotential{});

  // Refused: the kinetic energy of equations() need not be m v^2 / 2
  energy(state, equations([](const auto& /*t*/, const auto& q) { return q.eval(); }));

  // Refused: a force that reads velocities must say so
  accelerations(state, HiddenDrag{});

  // Refused: multipole() takes NewtonGravity or Coulomb
  multipole(Hooke{.stiffness = 1});

  // Refused: only first derivatives pass through events and contacts
  Simulation{State<Dual<Dual<>>, 1, 1>{}, NoForce{}, ExplicitEuler{.step = 1}}.off(0);

  // Refused: an AnyForce<T, Dim, N> acts only on a State<T, Dim, N>
  AnyForce<double, 2>{}.prepare(state);

  // Refused: multipole() would drop the derivatives
  multipole(Coulomb{}).prepare(State<Dual<>, 1, 1>{});

  // Refused: In place of y < 0, return y
  Event<State<double, 1>>{.when = [](const auto& s) { return s.time() < 1; }};

  // Refused: pair_potential_depends_on_r_so_use_per_body_for_a_field
  accelerations(state, all_pairs(from_potential([](const auto& p) { return p.a.position[0]; })));

  // Refused: this is a law, not yet a force
  Simulation{state, Hooke{.stiffness = 1}};

  // Refused: law_runs_on_packs_so_write_sin_not_std_sin
  accelerations(state, all_pairs([](const auto& p) { return std::sin(p.r); }));

  // Refused: the kicks of a splitting method must add up to 1
  static_assert(SplittingMethod<lopsided>::order == 2);

  // Refused: would lose its order on these rods, ropes or constraints
  Simulation{state, rod(0, 1), Rkn12{}};

  // Refused: a constraint is a function of positions and time
  accelerations(State<double, 1, 1>{}, constraint([](const auto& s) { return s.velocity(0)[0]; }));

  // Refused: only() cannot limit lagrangian()
  const auto free = lagrangian(scalar([](const auto&, const auto&, const auto& v) { return v(0) * v(0); }));
  accelerations(State<double, 1, 1>{}, only({0}, free));

  // Refused: act on bodies in space, and not on the coordinates of a lagrangian()
  Simulation{State<double, 1, 1>{}, free + DryFriction{}, ExplicitEuler{.step = 1}};

  // Refused: one account for all terms of an AnyForce
  Ledger{AnySimulation<double, 1>{}}.work<0>();

  // Refused: would lose its order on a force that depends on velocity. Use Adaptive
  Simulation{state, ViscousDrag{.coefficient = 1}, Symplectic6{.step = 0.1}};
}
