#pragma once

#include "support.hpp"

/// The shapes of crowd on which each fast loop meets its naive one.
enum class Shape : std::uint8_t { random, clustered, flat, coincident };
inline constexpr std::array shapes{Shape::random, Shape::clustered, Shape::flat, Shape::coincident};

template <class S>
S crowd_of(Shape shape, Index count) {
  const S cloud = random_state<S>(count);
  S state = cloud;
  for (Index i = 0; i < count; ++i) {
    typename S::Vector x = cloud.position(i);
    if (shape == Shape::clustered) x = 4 * cloud.position(i % 7) + x / (1 << (2 * (i % 7)));
    if (shape == Shape::flat) x[S::dimensions - 1] = 1;
    if (shape == Shape::coincident) x = cloud.position(i % 2 == 0 ? i % 10 : i);
    state.set_position(i, x);
  }
  return state;
}

/// Row i is the sum over j of `term(i, j, vector from j to i)`, for bodies that are apart.
template <class S, class Term>
Eigen::MatrixXd naive_sums(const S& state, Term term) {
  constexpr int dim = S::dimensions;
  const Eigen::MatrixXd q = state.positions().template cast<double>();
  const Eigen::VectorXd box = state.box().template cast<double>();
  Eigen::MatrixXd sums = Eigen::MatrixXd::Zero(state.size(), dim);
  for (Index i = 0; i < state.size(); ++i) {
    for (Index j = 0; j < state.size(); ++j) {
      Vec<double, dim> d;
      for (int axis = 0; axis < dim; ++axis) {
        d[axis] = q(i, axis) - q(j, axis);
        if (box[axis] > 0) d[axis] = std::remainder(d[axis], box[axis]);
      }
      if (d.squaredNorm() > 0) sums.row(i) += Vec<double, dim>(term(i, j, d));
    }
  }
  return sums;
}

/// The largest difference, over the largest right value.
inline double mismatch(const Eigen::MatrixXd& found, const Eigen::MatrixXd& right) {
  REQUIRE(found.allFinite());
  return (found - right).cwiseAbs().maxCoeff() / (right.cwiseAbs().maxCoeff() + 1e-300);
}
