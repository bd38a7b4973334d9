#pragma once

#include <impetus/numeric/lanes.hpp>

namespace impetus::detail {

/// The multi-indices k of a Taylor series, numbered by rising degree. So a series begins with each
/// of a lower order.
template <int Dim>
struct MultiIndices {
  static constexpr int highest_order = 8;

  static constexpr int up_to(int degree) {
    const int line = degree + 1;
    return Dim == 1 ? line : Dim == 2 ? line * (line + 1) / 2 : line * (line + 1) * (line + 2) / 6;
  }
  static constexpr int count = up_to(highest_order);

  /// A term is its parent times one more coordinate.
  struct Term {
    int axis = 0;
    int power = 0;  ///< of that coordinate
    int parent = 0;
    int grandparent = 0;
    int degree = 0;
    double inverse = 0;  ///< of the power
  };

  constexpr MultiIndices() {
    std::array<std::array<int, Dim>, count> child{};
    for (int parent = 0, k = 1; k < count; ++parent) {
      const Term from = terms[parent];
      for (int axis = 0; axis < from.axis; ++axis)
        child[parent][axis] = child[child[from.parent][axis]][from.axis];
      for (int axis = from.axis; axis < Dim; ++axis) {
        const int power = axis == from.axis ? from.power + 1 : 1;
        child[parent][axis] = k;
        terms[k++] = {axis,       power, parent, power > 1 ? from.parent : 0, from.degree + 1,
                      1.0 / power};
      }
    }
    for (int n = 0; n < count; ++n) {
      sum[n][0] = static_cast<std::uint8_t>(n);
      for (int m = 1; m < up_to(highest_order - terms[n].degree); ++m) {
        sum[n][m] = static_cast<std::uint8_t>(child[sum[n][terms[m].parent]][terms[m].axis]);
      }
    }
  }

  std::array<Term, count> terms{};
  std::array<std::array<std::uint8_t, count>, count> sum{};  ///< the number of n + m
};

/// Cartesian Taylor series of the potential f(x) = 1 / sqrt(x^2 + e^2), up to an order p.
///
/// With D_k the derivatives of f, sources q at y about a center c have the moments
/// M_m = sum q (c - y)^m / m!, and their potential has the derivatives L_n = sum_m M_m D_(n+m).
/// Cutting that at |n| + |m| <= p treats source and target alike, and so keeps the third law.
template <int Dim>
class Expansion {
  using Indices = MultiIndices<Dim>;
  using L = Pack<double>;
  static constexpr Indices table{};

 public:
  /// Room for a series of any order.
  template <class S>
  using Series = std::array<S, Indices::count>;
  /// The order whose two hottest loops are compiled in full, which makes them three times faster.
  static constexpr int usual_order = 5;

  explicit constexpr Expansion(int order) : order_(order) {}

  int order() const { return order_; }
  int terms() const { return Indices::up_to(order_); }
  /// The terms that a source needs: those below the highest degree.
  int moments() const { return Indices::up_to(order_ - 1); }

  /// Sets `out` to d^m / m!, for the terms of a source.
  template <class S>
  IMPETUS_DETAIL_INLINE void powers(const std::array<S, Dim>& d, S* out) const {
    out[0] = 1;
    for (int m = 1; m < moments(); ++m) {
      const auto& term = table.terms[m];
      out[m] = out[term.parent] * (d[term.axis] * term.inverse);
    }
  }

  /// Sets `out` to the derivatives of f at x.
  IMPETUS_DETAIL_KERNEL void derivatives(const std::array<L, Dim>& x, double softening2,
                                         L* out) const {
    if (order_ == usual_order)
      return Expansion(usual_order).differentiate<true>(x, softening2, out);
    differentiate<false>(x, softening2, out);
  }

  /// Adds L_n to `sums`, for n > 0.
  IMPETUS_DETAIL_KERNEL void translate(const L* moments, const L* derivatives,
                                       L* __restrict sums) const {
    const auto run = [&](const Expansion& self, auto unrolled) {
      repeat<unrolled>(self.terms() - 1, [&](int n) {
        sums[n + 1] = self.template contract<unrolled>(n + 1, moments, derivatives, sums[n + 1]);
      });
    };
    order_ == usual_order ? run(Expansion(usual_order), std::true_type{})
                          : run(*this, std::false_type{});
  }

  /// Adds the sum of weights[m] series[n + m]. Term 1 + axis gives a gradient.
  template <bool Unrolled = false, class S, class W, class V>
  IMPETUS_DETAIL_INLINE S contract(int n, const W* weights, const V* series, S sum) const {
    repeat<Unrolled>(Indices::up_to(order_ - std::max(1, table.terms[n].degree)),
                     [&](int m) { sum = mul_add(S(weights[m]), S(series[table.sum[n][m]]), sum); });
    return sum;
  }

  /// Adds to `to` the moments `from`, taken about a center that lies `by` further.
  void add_moved(const double* from, const std::array<double, Dim>& by, double* to) const {
    Series<double> factors;
    powers(by, factors.data());
    for (int n = 0; n < moments(); ++n) {
      repeat<false>(Indices::up_to(order_ - 1 - table.terms[n].degree),
                    [&](int m) { to[table.sum[n][m]] += factors[n] * from[m]; });
    }
  }

 private:
  /// Calls `body(k)` for k from count - 1 down to 0.
  template <bool Unrolled, class Body>
  IMPETUS_DETAIL_INLINE static void repeat(int count, const Body& body) {
    if constexpr (Unrolled) {
      constexpr int most = Indices::up_to(usual_order);
      IMPETUS_DETAIL_UNROLL
      for (int k = most - 1; k >= 0; --k) {
        if (k < count) body(k);
      }
    } else {
      for (int k = count - 1; k >= 0; --k) body(k);
    }
  }

  /// The recurrence of McMurchie and Davidson (J. Comput. Phys. 26 (1978) 218), scaled so that only
  /// the results grow as x shrinks.
  template <bool Unrolled>
  IMPETUS_DETAIL_INLINE void differentiate(std::array<L, Dim> x, double softening2,
                                           L* __restrict out) const {
    L r2 = softening2;
    for_axes<Dim>([&](int axis) { r2 = mul_add(x[axis], x[axis], r2); });
    const L inverse = rsqrt(r2);
    const L inverse2 = inverse * inverse;
    for_axes<Dim>([&](int axis) { x[axis] *= inverse2; });
    constexpr std::array seeds{1., -1., 3., -15., 105., -945., 10395., -135135., 2027025.};
    repeat<Unrolled>(order_ + 1, [&](int level) {
      repeat<Unrolled>(Indices::up_to(order_ - level) - 1, [&](int before) {
        const auto& term = table.terms[before + 1];
        L next = x[term.axis] * out[term.parent];
        if (!Unrolled || term.power > 1)
          next = mul_add((term.power - 1) * inverse2, out[term.grandparent], next);
        out[before + 1] = next;
      });
      out[0] = seeds[level] * inverse;
    });
  }

  int order_;
};

}  // namespace impetus::detail
