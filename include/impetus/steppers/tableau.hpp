#pragma once

#include <impetus/steppers/coefficient.hpp>

// Tables of explicit methods, and the one form in which the loop takes them all.
namespace impetus {

// Built-in arrays let a table be written with one pair of braces for each row.
// NOLINTBEGIN(modernize-avoid-c-arrays)

/// An explicit Runge-Kutta method for y' = f(t, y):
/// k_i = f(t + c_i h, y + h sum_j a_ij k_j), and the step adds h sum_i b_i k_i.
template <int Stages>
struct RungeKuttaTable {
  static constexpr int stages = Stages;
  int order;
  Coefficient c[Stages];
  Coefficient a[Stages][Stages];
  Coefficient b[Stages];
  int embedded_order = 0;  ///< the order of `b_embedded`, if there is one
  Coefficient b_embedded[Stages] = {};
  /// A third formula of still lower order, if there is one. The ratio of the two error estimates
  /// then extrapolates them toward the method's own order.
  int coarse_order = 0;
  Coefficient b_coarse[Stages] = {};
};

/// An explicit Runge-Kutta-Nystrom method for q'' = f(t, q, v). Stage i is evaluated at
/// q + c_i h v + h^2 sum_j a_ij k_j. The step adds h v + h^2 sum_i b_i k_i to q, and
/// h sum_i bv_i k_i to v.
template <int Stages>
struct NystromTable {
  static constexpr int stages = Stages;
  int order;
  Coefficient c[Stages];
  Coefficient a[Stages][Stages];
  Coefficient b[Stages];
  Coefficient bv[Stages];
  int embedded_order = 0;  ///< the order of `b_embedded` and `bv_embedded`, if there are any
  Coefficient b_embedded[Stages] = {};
  Coefficient bv_embedded[Stages] = {};
  /// Stage i sees the velocity v + h sum_j av_ij k_j. Without it, f must not depend on velocity.
  Coefficient av[Stages][Stages] = {};
};

namespace detail {

/// Stages after the `Main` ones of a Runge-Kutta step. The last `nodes` divide the step evenly.
template <int Main, int Stages>
struct FurtherStages {
  static constexpr int stages = Stages;
  int nodes;
  Coefficient c[Stages];
  Coefficient a[Stages][Main + Stages];
};

}  // namespace detail

// NOLINTEND(modernize-avoid-c-arrays)

namespace detail {

/// Weights on the stages' accelerations, for a position (times h^2) and a velocity (times h).
template <class T, int Stages>
struct Weights {
  std::array<T, Stages> q{};
  std::array<T, Stages> v{};
  T q_sum = 0;
  T v_sum = 0;
};

template <class T, int Stages>
struct Tableau {
  std::array<T, Stages> c{};
  std::array<Weights<T, Stages>, Stages> stage{};
  Weights<T, Stages> step{};
  Weights<T, Stages> error{};
  Weights<T, Stages> coarse_error{};
};

template <class W, int Stages>
using Row = std::array<W, Stages>;

template <class W, int Stages>
constexpr Row<W, Stages> row_in(const Coefficient* entries) {
  Row<W, Stages> row{};
  for (int j = 0; j < Stages; ++j) {
    if (entries[j].given()) row[j] = entries[j].value<W>();
  }
  return row;
}

template <class W, std::size_t Stages>
constexpr std::array<W, Stages> minus(std::array<W, Stages> a, const std::array<W, Stages>& b) {
  for (std::size_t j = 0; j < Stages; ++j) a[j] = a[j] - b[j];
  return a;
}

template <class T, class W, std::size_t Stages>
constexpr Weights<T, Stages> rounded(const std::array<W, Stages>& q, const std::array<W, Stages>& v,
                                     std::size_t count = Stages) {
  Weights<T, Stages> weights;
  W q_sum(0);
  W v_sum(0);
  for (std::size_t j = 0; j < count; ++j) {
    weights.q[j] = static_cast<T>(q[j]);
    weights.v[j] = static_cast<T>(v[j]);
    q_sum = q_sum + q[j];
    v_sum = v_sum + v[j];
  }
  weights.q_sum = static_cast<T>(q_sum);
  weights.v_sum = static_cast<T>(v_sum);
  return weights;
}

/// On a second-order system, Runge-Kutta weights w on the stages' velocities are the weights w A on
/// their accelerations. So no stage velocity is stored, or even formed unless the force reads it.
/// The stages before `first` are left out, for those who have them already.
template <class W, class T, int Stages>
constexpr Tableau<T, Stages> tableau_of(const RungeKuttaTable<Stages>& table, int first = 0) {
  std::array<Row<W, Stages>, Stages> a{};
  for (int i = 0; i < Stages; ++i) a[i] = row_in<W, Stages>(table.a[i]);
  const auto weights = [&](const Row<W, Stages>& w, int count) {
    Row<W, Stages> q{};
    for (int i = 1; i < count; ++i) {
      for (int j = 0; j < i; ++j) {
        if (table.a[i][j].given()) q[j] = q[j] + w[i] * a[i][j];
      }
    }
    return rounded<T>(q, w, count);
  };
  Tableau<T, Stages> tableau;
  for (int i = first; i < Stages; ++i) {
    tableau.c[i] = static_cast<T>(table.c[i].template value<W>());
    tableau.stage[i] = weights(a[i], i);
  }
  if (first > 0) return tableau;
  const auto b = row_in<W, Stages>(table.b);
  tableau.step = weights(b, Stages);
  tableau.error = weights(minus(b, row_in<W, Stages>(table.b_embedded)), Stages);
  if (table.coarse_order > 0)
    tableau.coarse_error = weights(minus(b, row_in<W, Stages>(table.b_coarse)), Stages);
  return tableau;
}

template <class W, class T, int Stages>
constexpr Tableau<T, Stages> tableau_of(const NystromTable<Stages>& table) {
  Tableau<T, Stages> tableau;
  for (int i = 0; i < Stages; ++i) {
    tableau.c[i] = static_cast<T>(table.c[i].template value<W>());
    tableau.stage[i] = rounded<T>(row_in<W, Stages>(table.a[i]), row_in<W, Stages>(table.av[i]), i);
  }
  const auto b = row_in<W, Stages>(table.b);
  const auto bv = row_in<W, Stages>(table.bv);
  tableau.step = rounded<T>(b, bv);
  tableau.error = rounded<T>(minus(b, row_in<W, Stages>(table.b_embedded)),
                             minus(bv, row_in<W, Stages>(table.bv_embedded)));
  return tableau;
}

/// The orders between the embedded formula and the coarse one, or 0 without such a one.
constexpr int coarse_gap(const auto& table) {
  if constexpr (requires { table.coarse_order; }) {
    if (table.coarse_order > 0) return table.embedded_order - table.coarse_order;
  }
  return 0;
}

template <int Stages>
constexpr bool accepts_velocity(const RungeKuttaTable<Stages>& /*table*/) {
  return true;
}

template <int Stages>
constexpr bool accepts_velocity(const NystromTable<Stages>& table) {
  if constexpr (Stages > 1) return table.av[1][0].given();
  return true;
}

}  // namespace detail
}  // namespace impetus
