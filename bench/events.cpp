// An adaptive run with one cheap event, against the same run without. An item is a run.
#include "harness.hpp"
#include "models.hpp"

using namespace impetus;

namespace {

template <class Options, class S, class F, class When>
void add(const std::string& name, const trials::Problem& problem, const S& state, const F& force,
         When when) {
  for (const bool watched : {false, true}) {
    bench::add(name + (watched ? "/with the event" : "/impetus"), 1, [=] {
      Simulation start{state, force, Options{.tolerance = 1e-13}};
      if (watched)
        start.on({.when = when, .crossing = Crossing::rising, .then = [](const S& s) {
                    benchmark::DoNotOptimize(s.time());
                  }});
      return [start, end = problem.end_time] { decltype(start)(start).advance_to(end); };
    });
  }
}

}  // namespace

int main(int argc, char** argv) {
  trials::for_each_model(
      []<class S, class F>(const trials::Problem& problem, const S& state, const F& force) {
        if (&problem == &trials::long_run) return;
        // A Poincare section: the first body that orbits or swings passes a plane.
        const auto when = [i = state.size() > 1 ? 1 : 0](const S& s) { return s.position(i)[0]; };
        add<Adaptive<>>("event, " + problem.name, problem, state, force, when);
        add<Dop853<>>("event, Dop853, " + problem.name, problem, state, force, when);
      });
  return bench::run(argc, argv);
}
