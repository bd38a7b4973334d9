#pragma once

#include <impetus/steppers/explicit_method.hpp>

// Samples inside a step that cost no force evaluation, after the first.
namespace impetus::detail {

template <const auto& Table, const auto& Further>
struct DeriveDense {
  static constexpr int total = Table.stages + Further.stages;

  template <class W, class T>
  static constexpr auto from() {
    RungeKuttaTable<total> all{};
    for (int i = 0; i < total; ++i) {
      const int k = i - Table.stages;
      all.c[i] = k < 0 ? Table.c[i] : Further.c[k];
      for (int j = 0; j < i; ++j) all.a[i][j] = k < 0 ? Table.a[i][j] : Further.a[k][j];
    }
    return tableau_of<W, T>(all, Table.stages);
  }
};

/// A published dense output is one order below its method, which can make a sample 80 times worse
/// than the ends of its step. So it only places the force on an even grid, and the polynomial
/// through those accelerations is integrated. That gains the order.
template <const auto& Table, const auto& Further, class Vectors>
class DenseWorker : public ExplicitWorker<Table, Vectors> {
  using Base = ExplicitWorker<Table, Vectors>;
  using T = typename Vectors::Value;
  using L = typename Vectors::Element;
  static constexpr int degree = Further.nodes + 1;

 public:
  explicit DenseWorker(Index bodies)
      : Base(bodies),
        further_(make_fields<Vectors, Further.stages>(bodies)),
        differences_(make_fields<Vectors, degree + 1>(bodies)) {}

  /// Prepares samples of the step that this worker has just taken. `sample` is scratch.
  template <class Problem, class P>
  void prepare_samples(Problem& f, const Interval<T>& interval, const P& from, const P& to,
                       P& sample) {
    const auto& table = table_in<DeriveDense<Table, Further>, detail::Base<T>>();
    const T h = interval.length;
    const auto stage = [&](int j) -> const Vectors& {
      if (j >= Table.stages) return further_[j - Table.stages];
      return j == 0 ? from.a : j == Table.stages - 1 ? to.a : this->inner_stage(j);
    };
    for (int k = 0; k < Further.stages; ++k) {
      const int i = Table.stages + k;
      from.q.for_each([&](Index e) {
        // The large weights act on differences, or their rounding would show.
        L q = L(table.stage[i].q_sum) * from.a[e];
        L v = L(table.stage[i].v_sum) * from.a[e];
        for (int j = 1; j < i; ++j) {
          q += L(table.stage[i].q[j]) * (stage(j)[e] - from.a[e]);
          v += L(table.stage[i].v[j]) * (stage(j)[e] - from.a[e]);
        }
        sample.q[e] = from.q[e] + L(h) * (L(table.c[i]) * from.v[e] + L(h) * q);
        sample.v[e] = from.v[e] + L(h) * v;
      });
      f(interval.at(table.c[i]), sample.q, sample.v, further_[k]);
    }
    differences_.front() = from.a;
    std::copy(further_.end() - Further.nodes, further_.end(), differences_.begin() + 1);
    differences_.back() = to.a;
    for (int level = 1; level <= degree; ++level) {
      for (int k = degree; k >= level; --k) {
        from.q.for_each([&](Index e) { differences_[k][e] -= differences_[k - 1][e]; });
      }
    }
  }

  /// The point `elapsed` into that step, of length h, by Newton's forward formula.
  template <class P>
  void interpolate(const T& elapsed, const T& h, const P& from, P& sample) const {
    const T x = degree * elapsed / h;
    sample.q.fill(0);
    sample.v.fill(0);
    sample.a.fill(0);
    std::array<T, degree + 2> terms{};  // Those of the binomial coefficient (x over k), by power.
    terms[0] = 1;
    for (int k = 0; k <= degree; ++k) {
      T a = 0;
      T v = 0;
      T q = 0;
      for (int power = k; power >= 0; --power) {
        a += terms[power];
        v += terms[power] / (power + 1);
        q += terms[power] / ((power + 1) * (power + 2));
        terms[power + 1] += terms[power] * x / (k + 1);
        terms[power] *= T(-k) / (k + 1);
      }
      from.q.for_each([&](Index e) {
        sample.q[e] += L(q) * differences_[k][e];
        sample.v[e] += L(v) * differences_[k][e];
        sample.a[e] += L(a) * differences_[k][e];
      });
    }
    from.q.for_each([&](Index e) {
      sample.q[e] =
          from.q[e] + (from.memory.q[e] + L(elapsed) * (from.v[e] + L(elapsed) * sample.q[e]));
      sample.v[e] = from.v[e] + (from.memory.v[e] + L(elapsed) * sample.v[e]);
    });
  }

 private:
  std::array<Vectors, Further.stages> further_;
  std::array<Vectors, degree + 1> differences_;
};

/// A Runge-Kutta method whose last stage is the step's end, with a dense output.
template <const auto& Table, const auto& Further>
struct DenseMethod : ExplicitMethod<Table> {
  template <class Vectors>
  using Worker = DenseWorker<Table, Further, Vectors>;
};

}  // namespace impetus::detail
