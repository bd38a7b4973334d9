// A loop, a method and an extension, each written from outside the library.
#include <impetus/io/checkpoint.hpp>

#include "models.hpp"
#include "naive.hpp"

namespace {

using Disc = State<double, 2>;

/// An embedded-atom force with rho_i = sum_j (1 - r^2)^4 within r = 1, and U = sum_i rho_i^2 / 2.
/// It also applies a central law to those pairs, and another force to all.
template <class Law, class Other>
struct Embedded : ForceBase {
  Law law;
  Other other;

  template <class T, int Dim>
  static constexpr ForceTraits traits =
      ForceTraits{.constant = false, .self_contained = true} +
      toolkit::pair_law_traits<Law, T, Dim> + toolkit::traits<Other, T, Dim>;

  /// The densities, and how many evaluations the steps have made.
  struct Own {
    Field<double, 1> density;
    std::int64_t evaluations = 0;
    std::int64_t* shown;

    void follow(const Own& /*steps*/) { shown = nullptr; }
    void reuse(const Own& old) { evaluations = old.evaluations; }
    void archive(auto& ar) { ar(evaluations); }
  };
  std::int64_t* evaluations;

  auto prepare(const Disc& state) const {
    toolkit::check_law(law, state);
    return std::tuple(toolkit::NearPairs<double, 2>(state, 1, 0.2),
                      Own{Field<double, 1>(state.size()), 0, evaluations},
                      toolkit::prepare(other, state));
  }

  void accelerate(const auto& view, auto& out, auto& scratch) const {
    Own& own = std::get<1>(scratch);
    if (++own.evaluations; own.shown != nullptr) *own.shown = own.evaluations;
    own.density.fill(0);
    std::get<0>(scratch).for_each(view, [&](Index i, Index j) {
      const double share = pow(1 - view.separation(i, j).squaredNorm(), 4);
      own.density(i) += share;
      own.density(j) += share;
    });
    std::get<0>(scratch).for_each(view, [&](Index i, Index j) {
      const Vec2 d = view.separation(i, j);
      const Vec2 force = 8 * (own.density(i) + own.density(j)) * pow(1 - d.squaredNorm(), 3) * d;
      out.add_force(i, force);
      out.add_force(j, -force);
      toolkit::apply_law(law, view, out, i, j);
    });
    toolkit::accelerate(other, view, out, std::get<2>(scratch));
  }

  double potential(const auto& view) const {
    double sum = toolkit::potential(other, view);
    for (Index i = 0; i < view.size(); ++i) {
      double density = 0;
      for (Index j = 0; j < view.size(); ++j) {
        const double r2 = view.separation(i, j).squaredNorm();
        if (j == i || r2 >= 1) continue;
        density += pow(1 - r2, 4);
        if (j < i) sum += toolkit::law_potential(law, view, i, j);
      }
      sum += density * density / 2;
    }
    return sum;
  }

  void renumber(const Renumbering& renumbering) { toolkit::renumber(other, renumbering); }
};

/// F = -k x on whole packs of bodies, and a law on the first body.
template <class Law>
struct PackedWell : ForceBase {
  double k;
  Law law;

  template <class T, int Dim>
  static constexpr ForceTraits traits = toolkit::body_law_traits<Law, T, Dim>;

  void accelerate(const auto& view, auto& out) const {
    const auto& inverse_mass = view.properties().inverse_mass;
    toolkit::in_shares(view.blocks(), 1000, [&](Index first, Index last) {
      for (Index block = first; block < last; ++block) {
        for (int axis = 0; axis < 2; ++axis)
          out.sums().element(block, axis) -=
              k * inverse_mass.element(block) * view.positions().element(block, axis);
      }
    });
    toolkit::apply_law(law, view, out, 0);
  }
};

/// For one coordinate: the linearly implicit Euler method, after a kick of the stepper's `impulse`.
struct KickedRosenbrock {
  double step;
  double impulse = 0;

  struct Method {
    static constexpr int order = 1;
    static constexpr bool accepts_velocity = true;

    template <class Vectors>
    struct Worker {
      Worker(const KickedRosenbrock& stepper, const auto& f) : kick(stepper.impulse / f.mass(0)) {}

      StepError step(auto& f, const auto& interval, const auto& from, auto& to) {
        const double h = interval.length;
        Field<Dual<double, 2>, 1, Vectors::capacity> q, v, a;
        q(0) = Dual<double, 2>::variable(from.q(0), 0);
        v(0) = Dual<double, 2>::variable(from.v(0) + kick, 1);
        f(interval.end, q, v, a);
        const auto [by_q, by_v] = a(0).derivatives;
        to.v(0) =
            v(0).value + h * (a(0).value + h * by_q * v(0).value) / (1 - h * by_v - h * h * by_q);
        to.q(0) = from.q(0) + h * to.v(0);
        f(interval.end, to.q, to.v, to.a);
        return {};
      }
      double kick;
    };
  };
};

/// Solves the drag of a sum exactly, and takes the other terms as one kick.
struct SplitDrag {
  static constexpr int order = 1;
  static constexpr bool accepts_velocity = true;

  template <class Vectors>
  struct Worker {
    explicit Worker(Index /*bodies*/) {}

    StepError step(auto& f, const auto& interval, const auto& from, auto& to) {
      double rate = 0;
      to.a.fill(0);
      f.for_each_term([&]<class Term>(const Term& term, const auto& add) {
        if constexpr (std::same_as<Term, ViscousDrag<>>) {
          rate = term.coefficient / f.mass(0);
        } else {
          add(interval.begin, from.q, from.v, to.a);
        }
      });
      to.v(0) = (from.v(0) + interval.length * to.a(0)) * std::exp(-rate * interval.length);
      to.q = from.q;
      return {};
    }
  };
};

/// Puts the first body back on the unit circle after each step, and counts how often.
struct OnCircle {
  std::int64_t* shown;
};

class Projection final : public detail::Extension<Disc> {
 public:
  explicit Projection(OnCircle options)
      : Extension(&detail::type_tag<Projection>), options_(options) {}
  detail::Cloned<Extension> clone(detail::Room* rooms) const override {
    return detail::clone_of<Extension>(*this, rooms);
  }

  bool inspects(const detail::Trajectory<Disc>& /*trajectory*/) const override { return true; }
  void inspect(detail::Trajectory<Disc>& trajectory, detail::Audience<Disc>& audience,
               Report& /*report*/) override {
    audience.show_until(trajectory.time());
    trajectory.write(trajectory.time(), trajectory.state);
    trajectory.state.set_position(0, trajectory.state.position(0).normalized());
    trajectory.restart();
    *options_.shown = ++count_;
  }

  void archive(detail::Archive& ar) override {
    ar.require(ar.section("projection"), "it has no projection");
    ar(count_);
  }

 private:
  OnCircle options_;
  std::int64_t count_ = 0;
};

}  // namespace

template <>
struct impetus::detail::ExtensionFor<OnCircle> {
  static constexpr bool reacts = false;
  template <ForceTraits>
  static void attach(Trajectory<Disc>& trajectory, OnCircle options, bool /*has_velocities*/) {
    trajectory.attach<Projection>(options);
  }
};

TEST_CASE("A user's loop has lists, laws, other forces and scratch that lasts") {
  const auto soft = from_potential([](const auto& p) { return pow(1 - p.r2, 4); });
  const auto bond = bonds({{1, 2}}, Hooke{.stiffness = 3});
  std::int64_t evaluations = 0;
  const Embedded<decltype(soft), decltype(bond)> force{{}, soft, bond, &evaluations};
  Disc start = random_state<Disc>(30);
  start.set_box({40, 9});
  const auto build = [&] { return Simulation{start, force, Rk4{.step = 2e-3}}; };

  auto sim = build();
  const double energy = sim.energy().total();
  sim.step(100);
  CHECK(sim.energy().total() == near(energy, 1e-6));
  CHECK(std::abs(sim.energy().kinetic - kinetic_energy(start)) > 0.1);

  const ScratchFile file;
  save_checkpoint(file.path, sim);
  auto loaded = build();
  load_checkpoint(file.path, loaded);
  sim.step(100);
  const std::int64_t unwatched = evaluations;
  loaded.step(100, every(3e-3, Watcher<Disc>([](const Disc&) {})));
  CHECK(loaded.state().velocities() == sim.state().velocities());
  CHECK(evaluations == unwatched);

  sim.edit_force([](auto&) {});
  sim.step();
  CHECK(evaluations > unwatched);
}

TEST_CASE("A user's loop works on packs of bodies") {
  Disc s = random_state<Disc>(11);
  s.pin(5);
  Eigen::MatrixX2d right = -3 * s.masses().cwiseInverse().asDiagonal() * s.positions();
  right.row(5).setZero();
  right.row(0) -= 2 / s.mass(0) * s.velocity(0);
  CHECK(mismatch(accelerations(s, PackedWell<ViscousDrag<>>{{}, 3, {.coefficient = 2}}), right) <
        1e-15);
}

TEST_CASE("A method is made from its stepper, and may ask for masses, a Jacobian and the terms") {
  State<double, 1, 1> state;
  state.add({.mass = 2, .position = {1}});
  const auto force = tether(0, {0}, Hooke{.stiffness = 2000}) + ViscousDrag{.coefficient = 6};
  // The force is linear, so the step is that of the implicit Euler method: v = 4 - 1000 x - 3 v.
  Simulation stiff{state, force, KickedRosenbrock{.step = 1, .impulse = 8}};
  stiff.step();
  CHECK(v_of(stiff.state()) == near(-996.0 / 1004, 1e-15));

  Simulation split{state, force, WithStep<SplitDrag>{.step = 0.5}};
  split.step();
  CHECK(v_of(split.state()) == near(-500 * std::exp(-1.5), 1e-12));
}

TEST_CASE("An extension inspects steps beside events, and has its own section of a checkpoint") {
  Disc state;
  state.add({.position = {1, 0}, .velocity = {0, 1}});
  std::int64_t projections = 0;
  const auto build = [&] {
    return Simulation{state, NoForce{}, Rk4{.step = 0.5}, OnCircle{&projections}};
  };
  auto sim = build();
  sim.step();
  CHECK(mismatch(sim.state().position(0), Vec2{2, 1} / std::sqrt(5)) < 1e-15);

  const ScratchFile file;
  save_checkpoint(file.path, sim);
  auto loaded = build();
  load_checkpoint(file.path, loaded);
  loaded.on({.when = [](const Disc& s) { return s.time() - 0.8; }});
  CHECK(loaded.step(2).events == 1);
  CHECK(projections == 3);

  Simulation plain{state, NoForce{}, Rk4{.step = 0.5}};
  CHECK(holds(error_of<CheckpointError>([&] { load_checkpoint(file.path, plain); }),
              "no use for its section \"projection\""));
}
