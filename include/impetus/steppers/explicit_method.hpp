#pragma once

#include <bit>
#include <impetus/steppers/body_errors.hpp>
#include <impetus/steppers/tableau.hpp>

namespace impetus {
namespace detail {

template <const auto& Table>
struct DeriveTableau {
  template <class W, class T>
  static constexpr auto from() {
    return tableau_of<W, T>(Table);
  }
};

/// One step of an explicit table, unrolled, with its zeros skipped.
template <const auto& Table, class Vectors>
class ExplicitWorker {
  using T = typename Vectors::Value;
  using L = typename Vectors::Element;
  using B = Base<T>;
  using Size = SizeOf<L>;
  using Error = StepErrorOf<T>;
  static constexpr int stages = Table.stages;
  static constexpr int last = stages - 1;
  static constexpr const auto& shape = compiled_table<DeriveTableau<Table>, double>;
  /// Whether the last stage lies at the step's end, and so serves as the next step's first.
  static constexpr bool reuses_last =
      last > 0 && shape.c[last] == 1 && shape.stage[last].q == shape.step.q;
  static constexpr int inner = reuses_last ? last - 1 : last;
  /// Above order 4 a method reaches rounding level, where compensated sums repay their cost.
  static constexpr bool precise = Table.order > 4;

 public:
  static constexpr bool needs_only_accelerations = true;
  using Memory = std::conditional_t<precise, Carry<Vectors>, NoMemory>;

  explicit ExplicitWorker(Index bodies)
      : k_(make_fields<Vectors, inner>(bodies)), q_(bodies), v_(bodies), bodies_(bodies) {}

  template <class Problem, class P>
  IMPETUS_DETAIL_INLINE Error step(Problem& f, const Interval<T>& interval, const P& from, P& to) {
    LargestErrors<T> errors;
    step(f, interval, from, to, errors);
    return errors.largest;
  }

  template <class Problem, class P, class Errors>
  IMPETUS_DETAIL_INLINE Error step(Problem& f, const Interval<T>& interval, const P& from, P& to,
                                   [[maybe_unused]] Errors& errors) {
    const auto& table = table_in<DeriveTableau<Table>, B>();
    const T h = interval.length;
    const Stages<P> k{k_, from, to};

    const auto stage_velocities = [&]([[maybe_unused]] auto i) {
      if constexpr (Problem::uses_velocity) {
        v_.for_each([&](Index e) {
          v_[e] = advanced<shape.stage[i].v>(table.stage[i].v, h, from.v[e], k, e);
        });
      }
    };
    unroll<inner>([&](auto before) {
      constexpr std::integral_constant<int, before + 1> i;
      q_.for_each([&](Index e) {
        const auto moved = [&](const L& start) {
          const L drifted = mul_add(L(table.c[i] * h), from.v[e], start);
          return advanced<shape.stage[i].q>(table.stage[i].q, T(h * h), drifted, k, e);
        };
        if constexpr (precise) {
          q_[e] = from.q[e] + moved(from.memory.q[e]);
        } else {
          q_[e] = moved(from.q[e]);
        }
      });
      stage_velocities(i);
      f(shape.c[i] == 1 ? interval.end : interval.at(table.c[i]), q_, v_, k_[before]);
    });

    q_.for_each([&](Index e) {
      if constexpr (precise) {
        const L pull = balanced<shape.step.q>(table.step.q, table.step.q_sum, k, e);
        const L change = mul_add(L(h), mul_add(L(h), pull, from.v[e]), from.memory.q[e]);
        to.q[e] = add_with_carry(from.q[e], change, to.memory.q[e]);
      } else {
        to.q[e] = advanced<shape.step.q>(table.step.q, T(h * h),
                                         mul_add(L(h), from.v[e], from.q[e]), k, e);
      }
    });
    constexpr bool velocity_needs_end = reuses_last && shape.step.v[last] != 0;
    if constexpr (velocity_needs_end) {
      stage_velocities(std::integral_constant<int, last>{});
      f(interval.end, to.q, v_, to.a);
    }
    q_.for_each([&](Index e) {
      if constexpr (precise) {
        const L pull = balanced<shape.step.v>(table.step.v, table.step.v_sum, k, e);
        to.v[e] = add_with_carry(from.v[e], mul_add(L(h), pull, from.memory.v[e]), to.memory.v[e]);
      } else {
        to.v[e] = advanced<shape.step.v>(table.step.v, h, from.v[e], k, e);
      }
    });
    if constexpr (!velocity_needs_end) f(interval.end, to.q, to.v, to.a);

    if constexpr (Table.embedded_order > 0) {
      if (interval.tolerance > 0) estimate(h, k, errors);
    }
    return {};
  }

 protected:
  /// The accelerations of a stage that is neither the first nor the step's end.
  const Vectors& inner_stage(int i) const { return k_[i - 1]; }

 private:
  /// The accelerations of every stage, wherever they are kept.
  template <class P>
  struct Stages {
    const std::array<Vectors, inner>& inside;
    const P& from;
    const P& to;

    template <int I>
    IMPETUS_DETAIL_INLINE const L& at(Index e) const {
      if constexpr (I == 0) {
        return from.a[e];
      } else if constexpr (I <= inner) {
        return inside[I - 1][e];
      } else {
        return to.a[e];
      }
    }
  };

  /// A bit for each weight that is not zero.
  struct Used {
    std::uint64_t bits = 0;
    constexpr Used(const std::array<double, stages>& weights) {
      for (int j = 0; j < stages; ++j) bits |= std::uint64_t{weights[j] != 0} << j;
    }
  };

  /// start + scale * sum_j w_j k_j. The newest stage enters last, so that only one operation has
  /// to wait for it.
  template <Used U, class K>
  IMPETUS_DETAIL_INLINE static L advanced(const std::array<B, stages>& w, const T& scale, L start,
                                          const K& k, [[maybe_unused]] Index e) {
    constexpr int newest = static_cast<int>(std::bit_width(U.bits)) - 1;
    constexpr int oldest = std::countr_zero(U.bits);
    if constexpr (oldest < newest) {
      L sum = L(w[oldest]) * k.template at<oldest>(e);
      [&]<int... J>(std::integer_sequence<int, J...>) {
        ((J > oldest && (U.bits >> J & 1) ? void(sum = mul_add(L(w[J]), k.template at<J>(e), sum))
                                          : void()),
         ...);
      }(std::make_integer_sequence<int, newest>{});
      start = mul_add(L(scale), sum, start);
    }
    if constexpr (newest >= 0)
      start = mul_add(L(scale * w[newest]), k.template at<newest>(e), start);
    return start;
  }

  /// sum_j w_j k_j, from differences to the first stage. The weights then add up to `total`
  /// exactly, and their rounding leaves no drift.
  template <Used U, class K>
  IMPETUS_DETAIL_INLINE static L balanced(const std::array<B, stages>& w, const B& total,
                                          const K& k, Index e) {
    const L& first = k.template at<0>(e);
    L sum(0);
    [&]<int... J>(std::integer_sequence<int, J...>) {
      ((J > 0 && (U.bits >> J & 1)
            ? void(sum = mul_add(L(w[J]), L(k.template at<J>(e) - first), sum))
            : void()),
       ...);
    }(std::make_integer_sequence<int, stages>{});
    return mul_add(L(total), first, sum);
  }

  template <class K, class Errors>
  IMPETUS_DETAIL_INLINE void estimate(const T& h, const K& k, Errors& errors) const {
    const auto& table = table_in<DeriveTableau<Table>, B>();
    const Size length = magnitude(L(h));
    for_blocks<Vectors>(bodies_, [&](Index block) {
      const auto size = [&]<Used U>(const std::array<B, stages>& w, const B& total) {
        return largest_axis<Vectors::dimensions>(
            [&](int axis) { return balanced<U>(w, total, k, axis * q_.blocks() + block); });
      };
      const auto& fine = table.error;
      Size position = size.template operator()<shape.error.q>(fine.q, fine.q_sum);
      Size velocity = size.template operator()<shape.error.v>(fine.v, fine.v_sum);
      if constexpr (coarse_gap(Table) > 0) {
        const auto& coarse = table.coarse_error;
        position = sharpened(
            position, size.template operator()<shape.coarse_error.q>(coarse.q, coarse.q_sum));
        velocity = sharpened(
            velocity, size.template operator()<shape.coarse_error.v>(coarse.v, coarse.v_sum));
      }
      errors.set_block(block, Size(length * length * position), Size(length * velocity));
    });
  }

  /// Hairer's rule: fine^2 / sqrt(fine^2 + coarse^2 / 100).
  static Size sharpened(const Size& fine, const Size& coarse) {
    const Size ratio = coarse / select(fine == Size(0), Size(10), Size(10 * fine));
    return fine / sqrt(Size(1 + ratio * ratio));
  }

  std::array<Vectors, inner> k_;
  Vectors q_, v_;
  Index bodies_;
};

/// Half the sum of the sizes of the estimate's weights, which is near their norm.
template <const auto& Table>
constexpr double noise_gain_of() {
  const auto& error = compiled_table<DeriveTableau<Table>, double>.error;
  double sum = 0;
  for (int j = 0; j < Table.stages; ++j)
    sum += std::max({error.q[j], -error.q[j], error.v[j], -error.v[j]});
  return sum / 2;
}

}  // namespace detail

/// The method of a `RungeKuttaTable` or a `NystromTable`, which must be a `constexpr` variable.
template <const auto& Table>
struct ExplicitMethod {
  static_assert(Table.stages <= 64, "impetus: a table may have up to 64 stages.");
  static constexpr int order = Table.order;
  static constexpr int error_order = Table.embedded_order > 0
                                         ? Table.embedded_order + detail::coarse_gap(Table) + 1
                                         : 0;
  static constexpr double noise_gain = detail::noise_gain_of<Table>();
  static constexpr bool takes_members = true;
  static constexpr bool accepts_velocity = detail::accepts_velocity(Table);

  template <class Vectors>
  using Worker = detail::ExplicitWorker<Table, Vectors>;
};

}  // namespace impetus
