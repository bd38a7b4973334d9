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

  /// Points of the collocation polynomial, with their weights in a quadrature.
  struct Nodes {
    alignas(64) Lanes c{}, b{};
    alignas(64) Matrix eta{}, mu{};
  };

  Nodes gauss;
  /// The nodes of Lobatto's rule of the same order, which lie between the stages, less the first.
  /// Repeated lanes have no weight.
  Nodes lobatto;
  static constexpr int per_end_weight = 72;  ///< n (n - 1) for that rule's n = 9 nodes

  alignas(64) Matrix summary{};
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
    auto& gauss = table.gauss;
    T rest = 0.5;
    for (int i = 0; i < stages / 2; ++i) {
      gauss.c[i] = on_grid(c[i], 0.5);
      gauss.c[stages - 1 - i] = 1 - gauss.c[i];
      gauss.b[i] = gauss.b[stages - 1 - i] = i == stages / 2 - 1 ? rest : on_grid(b[i], 0.125);
      rest -= gauss.b[i];
    }
    for (int i = 0; i < stages; ++i) {
      for (int j = 0; j <= i; ++j) {
        W squared(0);
        for (int k = 0; k < stages; ++k) squared = squared + a[j][k] * a[k][i];
        gauss.eta[i][j] = on_grid(squared / b[i], 0.75);
        gauss.eta[j][i] = gauss.eta[i][j] + (gauss.c[i] - gauss.c[j]);
        gauss.mu[j][i] = i == j ? T(0.5) : static_cast<T>(a[i][j] / b[j]);
        gauss.mu[i][j] = 1 - gauss.mu[j][i];
      }
      add_polynomial(table, i, c[i]);
    }
    add_lobatto(table.lobatto, c, b, a);
    for (int i = 0; i < stages; ++i) {
      gauss.c[stages + i] = gauss.c[i];
      gauss.b[stages + i] = gauss.b[i];
      table.lobatto.c[stages + i] = table.lobatto.c[i];
      for (auto* matrix : {&gauss.eta, &gauss.mu, &table.lobatto.eta, &table.lobatto.mu,
                           &table.summary, &table.onward}) {
        for (auto& lanes : *matrix) lanes[stages + i] = lanes[i];
      }
    }
    return table;
  }

  /// P_n(2x - 1), for n up to 8.
  template <class W>
  static constexpr Row<W, stages + 1> legendre(const W& node) {
    const W x = W(2) * node - W(1);
    Row<W, stages + 1> p{W(1), x};
    for (int n = 2; n <= stages; ++n)
      p[n] = (W(2 * n - 1) * x * p[n - 1] - W(n - 1) * p[n - 2]) / W(n);
    return p;
  }

  /// The velocity at x is the integral of the polynomial through the accelerations, and the
  /// position is that of the one through the stages' velocities. (2n + 1) P_n has the integral
  /// (P_(n+1) - P_(n-1)) / 2.
  template <class Nodes, class W>
  static constexpr void add_lobatto(Nodes& nodes, const Row<W, stages>& c, const Row<W, stages>& b,
                                    const std::array<Row<W, stages>, stages>& a) {
    using T = typename decltype(nodes.c)::value_type;
    std::array<Row<W, stages + 1>, stages> at_stage{};
    for (int j = 0; j < stages; ++j) at_stage[j] = legendre(c[j]);
    for (int k = 0; k < stages; ++k) {
      const W lower = lobatto_nodes[k < 4 ? k : k < 7 ? 6 - k : 3].value<W>();
      const W x = k < 4 ? lower : k < 7 ? W(W(1) - lower) : W(1);
      const auto p = legendre(x);
      nodes.c[k] = static_cast<T>(x);
      nodes.b[k] = static_cast<T>(W(1) / (W(GaussTable<T>::per_end_weight) * p[8] * p[8]));
      Row<W, stages> eta{};
      for (int j = 0; j < stages; ++j) {
        W mu = x;
        for (int n = 1; n < stages; ++n) mu = mu + at_stage[j][n] * (p[n + 1] - p[n - 1]) * W(0.5);
        nodes.mu[j][k] = static_cast<T>(mu);
        for (int m = 0; m < stages; ++m) eta[m] = eta[m] + mu * b[j] * a[j][m];
      }
      for (int m = 0; m < stages; ++m) nodes.eta[m][k] = static_cast<T>(eta[m] / b[m]);
    }
  }

  /// Legendre coefficient n of the polynomial is (2n + 1) sum_j P_n(2 c_j - 1) b_j k_j.
  template <class W, class T>
  static constexpr void add_polynomial(GaussTable<T>& table, int j, const W& node) {
    auto p = legendre(node);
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
    table.summary[j][GaussTable<T>::drift] = 1 - table.gauss.c[j];
  }
};

}  // namespace impetus::detail
