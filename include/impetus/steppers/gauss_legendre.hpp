#pragma once

#include <impetus/steppers/gauss_table.hpp>
#include <impetus/steppers/method.hpp>

namespace impetus {
namespace detail {

/// One step of the Gauss-Legendre method, by fixed-point iteration. The stages lie in the lanes of
/// packs, so one call of the force evaluates as many of them as a pack holds.
template <class Vectors>
class GaussWorker {
  using T = typename Vectors::Value;
  using W = Wide<T>;
  using R = Measure<T>;
  using Error = StepErrorOf<T>;
  using Table = GaussTable<Base<T>>;
  static constexpr int dim = Vectors::dimensions;
  static constexpr int stages = Table::stages;
  static constexpr int width = std::min(lanes<T>, stages);
  static constexpr int groups = stages / width;
  /// Each component of each body, at `width` stages.
  using Group = Field<W, dim, Vectors::capacity>;
  using Stages = std::array<Group, groups>;

 public:
  static constexpr bool needs_only_accelerations = true;
  static constexpr bool evaluates_packs = width > 1;

  struct Memory : Carry<Vectors> {
    explicit Memory(Index bodies)
        : Carry<Vectors>(bodies), onward(make_fields<Group, groups>(bodies)) {}

    /// Stage by stage, so that it does not depend on the width of a pack.
    void archive(auto& ar) {
      ar(this->q, this->v, rate);
      for (Index k = 0; k < ar.bodies * dim * groups; ++k) {
        W& pack = onward[k % groups](k / groups / dim, static_cast<int>(k / groups % dim));
        std::array<T, width> values;
        for (int lane = 0; lane < width; ++lane) ar(values[lane] = lane_of(pack, lane));
        if constexpr (width > 1) {
          pack = W::generate([&](int lane) { return values[lane % width]; });
        } else {
          pack = values[0];
        }
      }
    }

    Stages onward;  ///< the last step's polynomial, from which the iteration starts
    T rate = 0;     ///< one over that step's length, or 0 if there was none
  };

  explicit GaussWorker(Index bodies)
      : bodies_(bodies),
        impulses_(make_fields<Group, groups>(bodies)),
        q_(impulses_),
        v_(impulses_),
        a_(bodies),
        single_(make_fields<Vectors, 3>(bodies)) {}

  template <class Problem, class P>
  IMPETUS_DETAIL_INLINE Error step(Problem& f, const Interval<T>& interval, const P& from, P& to) {
    // A few packs stay in registers, if they are local.
    std::conditional_t<Vectors::tiny, GaussWorker, GaussWorker&> self = *this;
    self.predict(interval.length, from);
    const Iteration result = self.iterate(f, interval, from);
    Error error = self.finish(f, interval, from, to);
    error.velocity += result.residual;
    error.converged = result.converged;
    return error;
  }

 private:
  struct Iteration {
    bool converged;
    R residual;  ///< the error left in a velocity
  };

  static const Table& table() { return table_in<DeriveGauss, Base<T>>(); }

  IMPETUS_DETAIL_INLINE static W load(const typename Table::Lanes& values, int group) {
    if constexpr (width > 1) {
      return W::load(&values[group * width]);
    } else {
      return values[group];
    }
  }

  /// One stage's value of a component, in every lane.
  IMPETUS_DETAIL_INLINE static W of_stage(const Stages& all, Index i, int axis, int stage) {
    if constexpr (width > 1) {
      return spread(all[stage / width](i, axis), stage % width);
    } else {
      return all[stage](i, axis);
    }
  }

  /// `start` plus a matrix times the impulses of one component. Short chains finish sooner.
  IMPETUS_DETAIL_INLINE W product(const typename Table::Matrix& matrix, int group, Index i,
                                  int axis, const W& start) const {
    const auto two = [&](int j, const W& sum) {
      return mul_add(load(matrix[j + 1], group), of_stage(impulses_, i, axis, j + 1), sum);
    };
    const auto one = [&](int j) {
      return W(load(matrix[j], group) * of_stage(impulses_, i, axis, j));
    };
    const W first = mul_add(load(matrix[0], group), of_stage(impulses_, i, axis, 0), start);
    return (two(0, first) + two(2, one(2))) + (two(4, one(4)) + two(6, one(6)));
  }

  template <class Body>
  IMPETUS_DETAIL_INLINE void for_components(Body&& body) const {
    if constexpr (Vectors::tiny) {
      for_axes<dim>([&](int axis) {
        body(Index{0}, axis);
        if constexpr (Vectors::capacity == 2) body(Index{1}, axis);
      });
    } else {
      for (int axis = 0; axis < dim; ++axis) {
        for (Index i = 0; i < bodies_; ++i) body(i, axis);
      }
    }
  }

  template <class Body>
  IMPETUS_DETAIL_INLINE static void for_groups(Body&& body) {
    if constexpr (groups <= 2) {
      for_axes<groups>(body);
    } else {
      for (int group = 0; group < groups; ++group) body(group);
    }
  }

  template <class P>
  IMPETUS_DETAIL_INLINE void predict(const T& h, const P& from) {
    const T& rate = from.memory.rate;
    for_groups([&](int group) {
      const W weight = load(table().b, group) * W(h);
      const W u = load(table().c, group) * W(h * rate);
      const W u2 = u * u;
      for_components([&](Index i, int axis) {
        const auto term = [&](int k) { return of_stage(from.memory.onward, i, axis, k); };
        const auto pair = [&](int k) { return mul_add(u, term(k + 1), term(k)); };
        const W rest = mul_add(W(u2 * u2), mul_add(u2, pair(6), pair(4)),
                               mul_add(u2, pair(2), W(u * term(1))));
        impulses_[group](i, axis) = weight * mul_add(W(rate), rest, W(from.a(i, axis)));
      });
    });
  }

  /// Sets `a_` to the accelerations of a group of stages.
  template <class Problem>
  IMPETUS_DETAIL_INLINE void evaluate(Problem& f, const Interval<T>& interval, int group) {
    const auto time = [&](int lane) { return interval.at(table().c[group * width + lane]); };
    if constexpr (width == 1) {
      f(time(0), q_[group], v_[group], a_);
    } else {
      constexpr bool always_packs =
          Problem::traits.accepts_packs && Vectors::tiny && !Problem::traits.chosen_at_run_time;
      if constexpr (Problem::traits.accepts_packs) {
        if (always_packs || f.packs_pay()) {
          if constexpr (std::same_as<T, Time<T>>) {
            return f(mul_add(load(table().c, group), W(interval.length), W(interval.begin)),
                     q_[group], v_[group], a_);
          } else {
            return f(W::generate(time), q_[group], v_[group], a_);
          }
        }
      }
      if constexpr (!always_packs) {
        for (int lane = 0; lane < width; ++lane) evaluate_lane(f, time(lane), group, lane);
      }
    }
  }

  template <class Problem>
  IMPETUS_DETAIL_KERNEL void evaluate_lane(Problem& f, const Time<T>& t, int group, int lane) {
    Vectors& q = single_[0];
    Vectors& v = single_[1];
    Vectors& a = single_[2];
    for_components([&](Index i, int axis) {
      q(i, axis) = q_[group](i, axis)[lane];
      v(i, axis) = v_[group](i, axis)[lane];
    });
    f(t, q, v, a);
    const auto chosen = W::generate([](int l) { return l % stages; }) == W(lane);
    for_components(
        [&](Index i, int axis) { a_(i, axis) = select(chosen, W(a(i, axis)), a_(i, axis)); });
  }

  /// Evaluates every stage once, and returns the largest change of an impulse.
  template <class Problem, class P>
  IMPETUS_DETAIL_INLINE R sweep(Problem& f, const Interval<T>& interval, const P& from) {
    const W h = interval.length;
    for_groups([&](int group) {
      for_components([&](Index i, int axis) {
        const W v = from.v(i, axis);
        const W mean = product(table().eta, group, i, axis, load(table().c, group) * v);
        q_[group](i, axis) = W(from.q(i, axis)) + mul_add(h, mean, W(from.memory.q(i, axis)));
        if constexpr (Problem::uses_velocity) {
          v_[group](i, axis) = v + product(table().mu, group, i, axis, W(from.memory.v(i, axis)));
        }
      });
    });
    Largest<T, W> change;
    for_groups([&](int group) {
      evaluate(f, interval, group);
      const W weight = load(table().b, group) * h;
      for_components([&](Index i, int axis) {
        const W impulse = weight * a_(i, axis);
        change.add(impulse - impulses_[group](i, axis));
        impulses_[group](i, axis) = impulse;
      });
    });
    return change.value();
  }

  /// Sweeps until the tolerance is met, or at a fixed step until only rounding is left.
  template <class Problem, class P>
  IMPETUS_DETAIL_INLINE Iteration iterate(Problem& f, const Interval<T>& interval, const P& from) {
    using L = typename Vectors::Element;
    Largest<T, L> speed;
    Largest<T, L> reach;
    from.q.for_each([&](Index e) {
      speed.add_magnitude(magnitude(from.v[e]) + magnitude(L(L(interval.length) * from.a[e])));
      reach.add(from.q[e]);
    });
    const R enough = interval.tolerance * speed.value() / 100;
    const R rounding = 64 * epsilon<T> * (speed.value() + reach.value() / measure(interval.length));
    const int most_sweeps = (interval.tolerance > 0 ? 1 : 4) * std::max(24, Limits<T>::digits / 2);

    R first = 0;
    R last = 0;
    auto done = R(0) > R(0);
    R residual = 0;
    for (int count = 0; count < most_sweeps; ++count) {
      const R change = sweep(f, interval, from);
      if (count == 0) first = change;
      // The next change would be smaller by about the same factor as this one.
      done = done || change * change <= enough * max(last, change);
      if (all(done)) return {true, residual};
      if (count > 0) {
        const auto stalls = !done && change >= last && change <= rounding + 64 * epsilon<T> * first;
        residual = select(stalls, change, residual);
        done = done || stalls;
        if (all(done)) return {true, residual};
      }
      // A force that is not finite is the driver's to report.
      if (!all(change <= R(std::numeric_limits<double>::max()))) return {!any(last > first), 0};
      last = change;
    }
    return {false, 0};
  }

  /// Sums the step. Its error is estimated from how the stages' polynomial misses the force at both
  /// ends, a term of degree 8, extrapolated to degree 16 at the rate at which the terms fall.
  template <class Problem, class P>
  IMPETUS_DETAIL_INLINE Error finish(Problem& f, const Interval<T>& interval, const P& from,
                                     P& to) {
    const T h = interval.length;
    for_components([&](Index i, int axis) {
      for_groups([&](int group) {
        q_[group](i, axis) = product(table().summary, group, i, axis, W(0));
        to.memory.onward[group](i, axis) = product(table().onward, group, i, axis, W(0));
      });
      const T drift = h * (from.v(i, axis) + (from.memory.v(i, axis) + sum(i, axis, Table::drift)));
      to.q(i, axis) =
          add_with_carry(from.q(i, axis), T(drift + from.memory.q(i, axis)), to.memory.q(i, axis));
      to.v(i, axis) =
          add_with_carry(from.v(i, axis), T(sum(i, axis, Table::kick) + from.memory.v(i, axis)),
                         to.memory.v(i, axis));
    });
    to.memory.rate = 1 / h;
    f(interval.end, to.q, to.v, to.a);
    if (interval.tolerance == 0) return {};

    Largest<T> worst;
    for_components([&](Index i, int axis) {
      using M = decltype(magnitude(h));
      const auto size = [&](int which) { return magnitude(sum(i, axis, which)); };
      const M miss = max(magnitude(T(h * from.a(i, axis) - sum(i, axis, Table::at_begin))),
                         magnitude(T(h * to.a(i, axis) - sum(i, axis, Table::at_end))));
      const M least = miss + Limits<M>::min();
      const M overall = miss / (size(Table::first) + size(Table::second) + least);
      // Where the force has a kink the last terms hardly fall, though the first ones do.
      const M lately = miss / (size(Table::fifth) + size(Table::sixth) + least);
      worst.add_magnitude(M(miss * max(overall, M(lately * lately * lately * lately))));
    });
    return {worst.value() * measure(h) / 4, worst.value()};
  }

  /// An entry of the summary, which `finish` keeps in place of the stages' positions.
  IMPETUS_DETAIL_INLINE T sum(Index i, int axis, int which) const {
    if constexpr (width > 1) {
      return q_[which / width](i, axis)[which % width];
    } else {
      return q_[which](i, axis);
    }
  }

  Index bodies_;
  Stages impulses_, q_, v_;
  Group a_;
  std::array<Vectors, 3> single_;  ///< q, v and a of one stage, for a force that takes no packs
};

struct GaussMethod {
  static constexpr int order = 16;
  static constexpr int error_order = 16;
  static constexpr bool accepts_velocity = true;

  template <class Vectors>
  using Worker = GaussWorker<Vectors>;
};

}  // namespace detail

/// The implicit Gauss-Legendre method of order 16, with its 8 stages evaluated together in SIMD
/// lanes. With a `step` it is symplectic. Without one it adapts, like `Adaptive`.
template <Scalar T = double>
struct GaussLegendre {
  std::optional<Param<T>> step = std::nullopt;  ///< s
  IMPETUS_DETAIL_TOLERANCE_FIELDS(T);
  using Method = detail::GaussMethod;
  static constexpr const char* name = "GaussLegendre";
};

}  // namespace impetus
