#pragma once

#include <impetus/core/state.hpp>
#include <numbers>
#include <random>

/// Starts with many bodies, which the examples, tests and benchmarks share.
namespace crowds {

using impetus::Index;
using impetus::Vec3;
using Space = impetus::State<double, 3>;

/// A Plummer sphere in equilibrium, with G, its mass and its scale radius all 1. The recipe is that
/// of Aarseth, Henon and Wielen, Astron. Astrophys. 37 (1974) 183. It is cut off at `fraction` of
/// its mass.
inline Space plummer_sphere(Index count, double fraction = 1) {
  std::mt19937_64 random(1);
  std::uniform_real_distribution<double> unit;
  std::normal_distribution<double> normal;
  const auto direction = [&] {
    return Vec3{normal(random), normal(random), normal(random)}.normalized();
  };
  Space state;
  for (Index i = 0; i < count; ++i) {
    const double r = 1 / std::sqrt(std::pow(fraction * unit(random), -2.0 / 3) - 1);
    double part = unit(random);  // Of the speed of escape.
    while (unit(random) / 10 > part * part * std::pow(1 - part * part, 3.5)) part = unit(random);
    state.add({.mass = 1 / static_cast<double>(count),
               .position = r * direction(),
               .velocity = part * std::numbers::sqrt2 * std::pow(1 + r * r, -0.25) * direction()});
  }
  return state;
}

/// Unit masses on a face-centered cubic lattice of `cells`^3 cells, in a periodic box, with random
/// velocities at exactly this temperature and no momentum.
inline Space crystal(int cells, double density, double temperature, double radius = 0) {
  const Index count = Index{4} * cells * cells * cells;
  std::mt19937_64 random(1);
  std::normal_distribution<double> normal;
  Eigen::MatrixX3d v = Eigen::MatrixX3d::NullaryExpr(count, 3, [&] { return normal(random); });
  v.rowwise() -= v.colwise().mean().eval();
  v *= std::sqrt(3 * temperature * static_cast<double>(count - 1)) / v.norm();

  const double side = std::cbrt(4 / density);
  Space state;
  state.set_box(Vec3::Constant(cells * side));
  for (int i = 0; i < count; ++i) {
    const int cell = i / 4;
    const Vec3 corner =
        Eigen::Vector3i(cell % cells, cell / cells % cells, cell / cells / cells).cast<double>();
    Vec3 within = Vec3::Constant(i % 4 == 3 ? 0.25 : 0.75);
    if (i % 4 < 3) within[i % 4] = 0.25;
    state.add({.position = side * (corner + within), .velocity = v.row(i), .radius = radius});
  }
  return state;
}

}  // namespace crowds
