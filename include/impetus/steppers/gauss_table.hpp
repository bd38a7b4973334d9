#pragma once

#include <impetus/steppers/tables/gauss_legendre.hpp>

namespace impetus::detail {

/// The Gauss-Legendre method in terms of the impulses L_j = h b_j k_j of its stages:
///   V_i = v + sum_j mu_ij L_j,    Q_i = q + h (c_i v + sum_j eta_ij L_j).
/// It is symplectic if mu_ij + mu_ji = 1 and eta_ij + c_j = eta_ji + c_i. The table is rounded so
/// that both hold exactly, or the energy would drift (M. Antonana, J. Makazaga and A. Murua, Numer.
/// Algorithms 76 (2017) 861-880).
template <class T>
struct GaussTable {
  static constexpr int stages = 8;
  /// A value for each lane. A pack of 16 holds each twice.
  using Lanes = std::array<T, std::size_t{2} * stages>;
  /// For each impulse, its weight in each lane's sum.
  using Matrix = std::array<Lanes, stages>;

  /// The lanes of `summary`. All but the first two are h times a property of the polynomial through
  /// the stages' accelerations: its values at the step's ends, and four Legendre coefficients.
  enum Sum : std::uint8_t { kick, drift, at_begin, at_end, first, second, fifth, sixth };

  alignas(64) Lanes c{}, b{};
  alignas(64) Matrix eta{}, mu{}, summary{};
  /// Lane k: h times the coefficient of u^k in that polynomial, at u steps past the end.
  alignas(64) Matrix onward{};
};

struct DeriveGauss {
  static constexpr int stages = 8;

  template <class W, class T>
  static constexpr GaussTable<T> from() {
    const auto c = row_in<W, stages>(gauss_legendre.c);
    const auto b = row_in<W, stages>(gauss_legendre.b);
    std::array<Row<W, stages>, stages> a{};
    for (int i = 0; i < stages; ++i) a[i] = row_in<W, stages>(gauss_legendre.a[i]);
    // Rounds to the spacing of the numbers above `base`, where sums and differences are exact.
    const auto on_grid = [](const W& x, double base) {
      return T(static_cast<T>(x + W(base)) - T(base));
    };

    GaussTable<T> table;
    T rest = 0.5;
    for (int i = 0; i < stages / 2; ++i) {
      table.c[i] = on_grid(c[i], 0.5);
      table.c[stages - 1 - i] = 1 - table.c[i];
      table.b[i] = table.b[stages - 1 - i] = i == stages / 2 - 1 ? rest : on_grid(b[i], 0.125);
      rest -= table.b[i];
    }
    for (int i = 0; i < stages; ++i) {
      for (int j = 0; j <= i; ++j) {
        W squared(0);
        for (int k = 0; k < stages; ++k) squared = squared + a[j][k] * a[k][i];
        table.eta[i][j] = on_grid(squared / b[i], 0.75);
        table.eta[j][i] = table.eta[i][j] + (table.c[i] - table.c[j]);
        table.mu[j][i] = i == j ? T(0.5) : static_cast<T>(a[i][j] / b[j]);
        table.mu[i][j] = 1 - table.mu[j][i];
      }
      add_polynomial(table, i, c[i]);
    }
    for (int i = 0; i < stages; ++i) {
      table.c[stages + i] = table.c[i];
      table.b[stages + i] = table.b[i];
      for (auto* matrix : {&table.eta, &table.mu, &table.summary, &table.onward}) {
        for (auto& lanes : *matrix) lanes[stages + i] = lanes[i];
      }
    }
    return table;
  }

  /// Legendre coefficient n of the polynomial is (2n + 1) sum_j P_n(2 c_j - 1) b_j k_j.
  template <class W, class T>
  static constexpr void add_polynomial(GaussTable<T>& table, int j, const W& node) {
    const W x = W(2) * node - W(1);
    Row<W, stages> p{W(1), x};
    for (int n = 2; n < stages; ++n)
      p[n] = (W(2 * n - 1) * x * p[n - 1] - W(n - 1) * p[n - 2]) / W(n);
    W at_begin(0);
    Row<W, stages> onward{};
    for (int n = 0; n < stages; ++n) {
      p[n] = W(2 * n + 1) * p[n];
      at_begin = n % 2 == 0 ? at_begin + p[n] : at_begin - p[n];
      double factor = 1;  // Of u^k in P_n(1 + 2u).
      for (int k = 0; k <= n; ++k) {
        onward[k] = onward[k] + W(factor) * p[n];
        factor = factor * (n - k) * (n + k + 1) / ((k + 1) * (k + 1));
      }
    }
    const Row<W, stages> sums{W(1), W(0), at_begin, onward[0], p[1], p[2], p[5], p[6]};
    for (int k = 0; k < stages; ++k) {
      table.summary[j][k] = static_cast<T>(sums[k]);
      table.onward[j][k] = static_cast<T>(onward[k]);
    }
    table.summary[j][GaussTable<T>::drift] = 1 - table.c[j];
  }
};

}  // namespace impetus::detail
