#pragma once

#include <benchmark/benchmark.h>

#include <string>

#ifdef _OPENMP
#include <omp.h>
#endif

// Benchmarks are named "case/contender", and run.py makes a row of ratios for each case.
namespace bench {

inline void use_threads([[maybe_unused]] int threads) {
#ifdef _OPENMP
  omp_set_num_threads(threads);
#endif
}

/// Registers a benchmark. `make()` sets up, and returns what is timed. One call of that does
/// `items` units of work.
template <class Make>
void add(const std::string& name, double items, Make make, int threads = 1) {
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the library owns what it registers.
  benchmark::RegisterBenchmark(name.c_str(), [=](benchmark::State& state) {
    use_threads(threads);
    auto work = make();
    for ([[maybe_unused]] auto iteration : state) {
      work();
      benchmark::ClobberMemory();
    }
    state.counters["items"] = items;
  })->UseRealTime();
}

inline int run(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
  return 0;
}

}  // namespace bench
