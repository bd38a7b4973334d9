#pragma once

#include <impetus/steppers/body_errors.hpp>
#include <impetus/steppers/gauss_rules.hpp>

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
  using Size = SizeOf<T>;
  using Table = GaussTable<Base<T>>;
  using Nodes = typename Table::Nodes;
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
        between_(make_fields<Group, 2>(bodies)),
        changes_(bodies),
        weights_(bodies),
        single_(make_fields<Vectors, 3>(bodies)) {}

  template <class Problem, class P>
  IMPETUS_DETAIL_INLINE Error step(Problem& f, const Interval<T>& interval, const P& from, P& to) {
    LargestErrors<T> errors;
    errors.largest.converged = step(f, interval, from, to, errors).converged;
    return errors.largest;
  }

  template <class Problem, class P, class Errors>
  IMPETUS_DETAIL_INLINE Error step(Problem& f, const Interval<T>& interval, const P& from, P& to,
                                   Errors& errors) {
    // A few packs stay in registers, if they are local.
    std::conditional_t<Vectors::tiny, GaussWorker, GaussWorker&> self = *this;
    self.predict(interval.length, from);
    self.weigh(interval, from, errors);
    const Ending ending = self.iterate(f, interval, from, errors);
    if (interval.tolerance > 0) self.look_between(f, interval, from);
    self.finish(f, interval, from, to);
    if (interval.tolerance > 0) self.estimate(interval.length, from, to, ending, errors);
    return {.converged = ending != Ending::failed};
  }

 private:
  /// How an iteration ended. If it `stalled`, its last changes are left as errors.
  enum class Ending : std::uint8_t { converged, stalled, failed };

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
  IMPETUS_DETAIL_INLINE void for_bodies(Body&& body) const {
    if constexpr (Vectors::tiny) {
      for_axes<Vectors::capacity>(body);
    } else {
      for (Index i = 0; i < bodies_; ++i) body(i);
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
      const W weight = load(table().gauss.b, group) * W(h);
      const W u = load(table().gauss.c, group) * W(h * rate);
      for_components([&](Index i, int axis) {
        const auto term = [&](int k) { return of_stage(from.memory.onward, i, axis, k); };
        impulses_[group](i, axis) =
            weight * mul_add(W(rate), onward_terms(u, term), W(from.a(i, axis)));
      });
    });
  }

  /// Sets `a_` to the accelerations at a group of nodes.
  template <class Problem>
  IMPETUS_DETAIL_INLINE void evaluate(Problem& f, const Interval<T>& interval, const Nodes& nodes,
                                      int group) {
    // The force may jump just after the step's end.
    const bool has_end = &nodes == &table().lobatto && group == groups - 1;
    const auto time = [&](int lane) {
      return has_end && lane % width == width - 1 ? interval.end
                                                  : interval.at(nodes.c[group * width + lane]);
    };
    if constexpr (width == 1) {
      f(time(0), q_[group], v_[group], a_);
    } else {
      constexpr bool always_packs =
          Problem::traits.accepts_packs && Vectors::tiny && !Problem::traits.chosen_at_run_time;
      if constexpr (Problem::traits.accepts_packs) {
        if (always_packs || f.packs_pay()) {
          if constexpr (std::same_as<T, Time<T>>) {
            const W c = load(nodes.c, group);
            const W t = mul_add(c, W(interval.length), W(interval.begin));
            return f(has_end ? select(c == W(1), W(interval.end), t) : t, q_[group], v_[group], a_);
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

  /// Sets `q_` and `v_` to the nodes, from the present impulses.
  template <class Problem, class P>
  IMPETUS_DETAIL_INLINE void place(const Nodes& nodes, const W& h, const P& from) {
    for_groups([&](int group) {
      for_components([&](Index i, int axis) {
        const W v = from.v(i, axis);
        const W mean = product(nodes.eta, group, i, axis, load(nodes.c, group) * v);
        q_[group](i, axis) = W(from.q(i, axis)) + mul_add(h, mean, W(from.memory.q(i, axis)));
        if constexpr (Problem::uses_velocity) {
          v_[group](i, axis) = v + product(nodes.mu, group, i, axis, W(from.memory.v(i, axis)));
        }
      });
    });
  }

  IMPETUS_DETAIL_INLINE static Size size_of(const Vectors& field, Index i) {
    return largest_axis<dim>([&](int axis) { return field(i, axis); });
  }

  /// The change of an impulse that the rounding of a body's own state may cause.
  template <class P>
  IMPETUS_DETAIL_INLINE static Size rounding(const Size& h, const P& from, Index i) {
    return as_size<Size>(64 * epsilon<T>) *
           (size_of(from.v, i) + h * size_of(from.a, i) + size_of(from.q, i) / h);
  }

  /// What noise may add to a sum of impulses.
  template <class Errors>
  IMPETUS_DETAIL_INLINE static Size blur(const T& h, const Errors& errors, Index i) {
    return gauss_noise_gain * magnitude(h) * errors.noise(i);
  }

  /// Each body's changes count in units of its own allowed error, or at a fixed step of its
  /// rounding.
  template <class P, class Errors>
  IMPETUS_DETAIL_INLINE void weigh(const Interval<T>& interval, const P& from,
                                   [[maybe_unused]] const Errors& errors) {
    const Size h = magnitude(interval.length);
    const Size tolerance = as_size<Size>(interval.tolerance);
    for_bodies([&](Index i) {
      Size unit = tolerance * h * size_of(from.a, i);
      if (interval.tolerance == 0) {
        unit = rounding(h, from, i);
      } else if constexpr (std::same_as<Errors, LargestErrors<T>>) {
        unit += tolerance * size_of(from.v, i);
      } else {
        unit += errors.allowed(i);
      }
      weights_(i) = 1 / (unit + as_size<Size>(tiny_size<T>));
    });
  }

  /// Evaluates every stage once, and returns the largest weighted change of an impulse.
  template <class Problem, class P>
  IMPETUS_DETAIL_INLINE R sweep(Problem& f, const Interval<T>& interval, const P& from) {
    const W h = interval.length;
    place<Problem>(table().gauss, h, from);
    Largest<T, W> largest;
    for_groups([&](int group) {
      evaluate(f, interval, table().gauss, group);
      const W weight = load(table().gauss.b, group) * h;
      for_bodies([&](Index i) {
        const SizeOf<W> change = largest_axis<dim>([&](int axis) {
          const W impulse = weight * a_(i, axis);
          return W(impulse - std::exchange(impulses_[group](i, axis), impulse));
        });
        changes_(i) = group == 0 ? change : max(changes_(i), change);
        largest.add_magnitude(change * SizeOf<W>(weights_(i)));
      });
    });
    return largest.value();
  }

  /// Sweeps until the tolerance is met, or at a fixed step until only rounding is left.
  template <class Problem, class P, class Errors>
  IMPETUS_DETAIL_INLINE Ending iterate(Problem& f, const Interval<T>& interval, const P& from,
                                       const Errors& errors) {
    const bool adapts = interval.tolerance > 0;
    const double enough = adapts ? 0.01 : 0;
    const bool one_more = ends_on_lobatto(interval);
    const int most_sweeps = (adapts ? 1 : 4) * std::max(24, Limits<T>::digits / 2);
    // An iteration may pause on its way. Only at a fixed step would no estimate notice.
    const int patience = adapts ? 2 : 8;

    R first = 0;
    R last = 0;
    R least = std::numeric_limits<double>::infinity();
    int idle = 0;
    auto converged = R(0) > R(0);
    auto done = converged;
    for (int count = 0; count < most_sweeps; ++count) {
      const R change = sweep(f, interval, from);
      if (count == 0) first = change;
      converged = converged || sweeps_suffice(change, last, enough, one_more);
      if (all(converged)) return Ending::converged;
      done = done || converged || (R(count) > R(0) && change >= last && change <= R(1));
      idle = any(!done && change < least) ? 0 : idle + 1;
      if (idle >= patience || 2 * count >= most_sweeps) {
        const auto [left, noise] = change_and_noise(interval, from, errors);
        // A force that is not finite is the driver's to report.
        if (!all(left <= R(std::numeric_limits<double>::max())))
          return any(last > first) ? Ending::failed : Ending::converged;
        done = done || left <= noise;
      }
      if (all(done)) return Ending::stalled;
      least = min(least, change);
      if (all(change <= R(std::numeric_limits<double>::max()))) last = change;
    }
    return Ending::failed;
  }

  /// The last sweep's largest change, and that which any body's rounding may cause in another.
  template <class P, class Errors>
  IMPETUS_DETAIL_INLINE std::pair<R, R> change_and_noise(const Interval<T>& interval, const P& from,
                                                         const Errors& errors) const {
    Largest<T, W> change;
    Largest<T, W> noise;
    for_bodies([&](Index i) {
      change.add_magnitude(changes_(i));
      noise.add_magnitude(
          rounding(magnitude(interval.length), from, i) + blur(interval.length, errors, i) +
          as_size<SizeOf<W>>(64 * epsilon<T>) *
              largest_axis<dim>([&](int axis) { return impulses_[groups / 2](i, axis); }));
    });
    return {change.value(), noise.value()};
  }

  /// Sums the force at the nodes of Lobatto's rule.
  template <class Problem, class P>
  IMPETUS_DETAIL_INLINE void look_between(Problem& f, const Interval<T>& interval, const P& from) {
    place<Problem>(table().lobatto, W(interval.length), from);
    for_groups([&](int group) {
      evaluate(f, interval, table().lobatto, group);
      const W weight = load(table().lobatto.b, group);
      const std::array weights{weight, W(weight - weight * load(table().lobatto.c, group))};
      for_components([&](Index i, int axis) {
        for_axes<2>([&](int which) {
          W& total = between_[which](i, axis);
          total = mul_add(weights[which], a_(i, axis), group == 0 ? W(0) : total);
        });
      });
    });
  }

  /// Sums the step.
  template <class Problem, class P>
  IMPETUS_DETAIL_INLINE void finish(Problem& f, const Interval<T>& interval, const P& from, P& to) {
    const bool by_lobatto = ends_on_lobatto(interval);
    const T h = interval.length;
    for_components([&](Index i, int axis) {
      for_groups([&](int group) {
        q_[group](i, axis) = product(table().summary, group, i, axis, W(0));
        to.memory.onward[group](i, axis) = product(table().onward, group, i, axis, W(0));
      });
      const auto total = [&](int which) {
        return by_lobatto ? lobatto_sum(h, from, i, axis, which) : sum(i, axis, which);
      };
      const T drift = h * (from.v(i, axis) + (from.memory.v(i, axis) + total(Table::drift)));
      to.q(i, axis) =
          add_with_carry(from.q(i, axis), T(drift + from.memory.q(i, axis)), to.memory.q(i, axis));
      to.v(i, axis) = add_with_carry(
          from.v(i, axis), T(total(Table::kick) + from.memory.v(i, axis)), to.memory.v(i, axis));
    });
    to.memory.rate = 1 / h;
    f(interval.end, to.q, to.v, to.a);
  }

  template <class P, class Errors>
  IMPETUS_DETAIL_INLINE void estimate(const T& h, const P& from, const P& to, Ending ending,
                                      Errors& errors) const {
    for_bodies([&](Index i) {
      const Size excused = blur(h, errors, i);
      Size worst = 0;
      for_axes<dim>([&](int axis) {
        worst = max(
            worst, gauss_error(
                       T(h * from.a(i, axis)), T(h * to.a(i, axis)),
                       [&](int which) { return sum(i, axis, which); },
                       lobatto_sum(h, from, i, axis, Table::kick), excused, Size(1 / weights_(i))));
      });
      const Size position = worst * magnitude(h) / 4;
      if (ending == Ending::stalled)
        worst += max(excused, as_size<Size>(overall<T>(changes_(i)))) - excused;
      errors.set(i, position, worst);
    });
  }

  template <class P>
  IMPETUS_DETAIL_INLINE T lobatto_sum(const T& h, const P& from, Index i, int axis,
                                      int which) const {
    const T first = from.a(i, axis) * (T(1) / Table::per_end_weight);
    if constexpr (width > 1) {
      return h * (first + sum_of_lanes(between_[which](i, axis)));
    } else {
      return h * (first + between_[which](i, axis));
    }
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
  std::array<Group, 2> between_;  ///< Lobatto's terms of the kick and of the drift
  Field<SizeOf<W>, 1, Vectors::capacity> changes_;  ///< of each body's impulses, in the last sweep
  Sizes<Vectors> weights_;
  std::array<Vectors, 3> single_;  ///< q, v and a of one stage, for a force that takes no packs
};

struct GaussMethod {
  static constexpr int order = 16;
  static constexpr int error_order = 16;
  static constexpr double noise_gain = 0;
  static constexpr bool accepts_velocity = true;

  /// A step that is projected onto constraints is no longer symplectic.
  static void check_force(const ForceTraits& force, bool at_fixed_step) {
    if (!force.constrains || !at_fixed_step) return;
    refuse(
        "at a fixed step, GaussLegendre would not keep the energy of rods or constraints bounded. "
        "Use Symplectic8 or VelocityVerlet, or give it a tolerance.");
  }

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
