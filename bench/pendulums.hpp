#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <numbers>
#include <string>
#include <vector>

// The ensemble that each contender runs: 4,096 driven pendulums for 100 periods.
namespace pendulums {

inline constexpr int count = 4096;
inline constexpr double start = 0.2;
inline constexpr double frequency = 2.0 / 3;
inline constexpr double end = 300 * std::numbers::pi;

inline double amplitude(int i) { return 0.9 + 0.6 * i / (count - 1); }

/// Prints a name, the least time of `run()`, and the end angles that it returns, for ensembles.py.
template <class Run>
void report(const std::string& name, double setting, const Run& run) {
  std::vector<double> angles;
  double least = 1e300;
  for (double spent = 0; spent < 3;) {
    const auto begin = std::chrono::steady_clock::now();
    angles = run();
    const double seconds =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - begin).count();
    least = std::min(least, seconds);
    spent += seconds;
  }
  std::printf("%s,%g,%g", name.c_str(), setting, least);
  for (const double angle : angles) std::printf(",%.17g", angle);
  std::printf("\n");
}

}  // namespace pendulums
