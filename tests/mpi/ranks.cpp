// Started by mpirun with 1, 2 and 3 ranks. Each compares the shared result with its own.
#define DOCTEST_CONFIG_IMPLEMENT
#include <impetus/parallel/mpi.hpp>

#include "../naive.hpp"

namespace {

using Bead = State<double, 1, 1>;

bool is_last() { return Ranks().rank() == Ranks().size() - 1; }

std::string on_last_rank(const std::string& what) {
  return "impetus: rank " + std::to_string(Ranks().size() - 1) + " failed: " + what;
}

/// Softened gravity that throws on the last rank after a time.
struct Fragile : NewtonGravity<> {
  double until = infinity;

  template <class S, int Dim>
  S operator()(const Pair<S, Dim>& p) const {
    if (any(p.time > until) && is_last()) throw std::runtime_error("the law broke");
    return NewtonGravity::operator()(p);
  }
};
const Fragile gravity{{.G = 1, .softening = 0.1}};

}  // namespace

TEST_CASE("An ensemble gives each member the same bits on any number of ranks") {
  Bead start;
  start.add({.position = {1}});
  const auto springs = []<class S>(S k) { return tether(0, {0}, Hooke<S>{.stiffness = k}); };
  const auto read = [](const Bead& s) { return std::pair(s.time(), s.positions()); };
  for (const Index count : {0, 1, 2, 131}) {
    Eigen::VectorXd k = Eigen::VectorXd::LinSpaced(count, 1, 4);
    if (count > 50) k[50] = -1;
    const std::vector times{1.0, 2.0};
    const auto alone = ensemble(start, sweep(springs, k), Dopri5{}, times, read);
    const auto shared = ensemble(Ranks(), start, sweep(springs, k), Dopri5{}, times, read);
    REQUIRE(std::ssize(shared) == count);
    for (Index i = 0; i < count; ++i) {
      CHECK(shared[i].error == alone[i].error);
      CHECK(shared[i].tolerance == alone[i].tolerance);
      CHECK(shared[i].requested_tolerance == 1e-10);
      CHECK((shared[i].result == alone[i].result));
      if (k[i] > 0)
        CHECK(shared[i].value()[1].second(0) == near(std::cos(2 * std::sqrt(k[i])), 1e-8));
    }
  }
}

TEST_CASE("Members are dealt out in turn") {
  const auto where =
      ensemble(Ranks(), 5, [](Index /*i*/) { return std::to_string(Ranks().rank()); });
  for (int i = 0; i < 5; ++i) CHECK(where[i].value() == std::to_string(i % Ranks().size()));
}

TEST_CASE("All pairs over ranks agree with one rank, whoever watches") {
  for (const Index count : {1, 9, 17, 301}) {
    Space state = random_state<Space>(count);
    // Tracers have a loop of their own.
    for (Index i = 0; count > 9 && i < count; i += 3) state.set_mass(i, 0);
    Simulation alone{state, all_pairs(gravity), Rk4{.step = 0.02}};
    Simulation shared{state, all_pairs(Ranks(), gravity), Rk4{.step = 0.02}};
    alone.advance_to(0.1);
    if (is_last()) {
      shared.advance_to(
          0.1, every(0.013, [&](const Space&) { CHECK(std::isfinite(shared.energy().total())); }));
    } else {
      shared.advance_to(0.1);
    }
    CHECK(mismatch(shared.state().velocities(), alone.state().velocities()) < 1e-14);
  }
}

TEST_CASE("A failure on one rank ends the call on all") {
  const Space state = random_state<Space>(100);
  Simulation sim{state, all_pairs(Ranks(), Fragile{gravity, 0.35}), Rk4{.step = 0.1}};
  CHECK(error_of<RankError>([&] { sim.advance_to(1); }) == on_last_rank("the law broke"));
  CHECK(sim.state().time() == near(0.3, 1e-15));

  sim.edit_force([](auto& force) { force.law.until = infinity; });
  for (const double when : {0.5, 1.0}) {
    auto writer = at_times({when}, [](const Space&) {
      if (is_last()) throw std::runtime_error("the disk is full");
    });
    CHECK(error_of<RankError>([&] { sim.advance_to(1, writer); }) ==
          on_last_rank("the disk is full"));
  }
  CHECK(holds(error_of<RankError>([&] { sim.advance_to(is_last() ? infinity : 2); }),
              "the end time is inf"));

  const auto same = [](Index i) { return i; };
  CHECK(holds(error_of<RankError>([&] { ensemble(Ranks(), is_last() ? -1 : 3, same); }),
              Ranks().size() > 1 ? "not doing the same" : "is -1"));
  const EnsembleOptions broken{
      .progress = [](Index, Index) { throw std::runtime_error("no screen"); }};
  CHECK(error_of<RankError>([&] { ensemble(Ranks(), 3, same, broken); }) ==
        "impetus: rank 0 failed: no screen");
  if (Ranks().size() > 1) {
    CHECK(holds(error_of<RankError>([&] { sim.advance_to(is_last() ? 2 : 3); }),
                "not doing the same"));
  }
}

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  const int failed = doctest::Context(argc, argv).run();
  MPI_Finalize();
  return failed;
}
